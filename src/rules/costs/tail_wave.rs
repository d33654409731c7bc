//! `tail-wave`: a grid whose last blocks run on a GPU that is nearly empty.

use crate::model::InstId;
use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding, WhatIf};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "tail-wave",
    rank: Rank::Cost,
    help: Help {
        summary: "The last wave of blocks leaves most of the GPU idle.",
        advice: "The launch ends when its busiest multiprocessor does. Choose a tile with which the blocks fill \
                 whole waves, use smaller blocks, or let persistent blocks share the rest as stream-K does. The \
                 price assumes that the work can be cut finely.",
        scope: "Kernels that have an estimate of time, and a grid that is given or is in a report.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
// --grid 220 --block-size 1024
__global__ void iterate(float *p) {
    float x = p[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < 4000; i++) x = x * x + 0.25f;
    p[blockIdx.x * blockDim.x + threadIdx.x] = x;
}",
            good: "\
// --grid 216 --block-size 1024
__global__ void iterate(float *p) {
    float x = p[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < 4000; i++) x = x * x + 0.25f;
    p[blockIdx.x * blockDim.x + threadIdx.x] = x;
}",
        },
    },
    hindered_by: &[],
    check,
};

/// After so many blocks on each multiprocessor, one more or less does not count.
const MANY_BLOCKS: u64 = 64;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let launch = context.require_grid()?;
    let (blocks, multiprocessors) = (
        launch.grid.blocks(),
        u64::from(launch.figures.multiprocessors),
    );
    let wave = if blocks > launch.wave() {
        launch.wave()
    } else {
        multiprocessors
    };
    let has_tail = blocks > wave
        && (1..wave * 3 / 4).contains(&(blocks % wave))
        && launch.blocks_on_busiest() < MANY_BLOCKS;
    let finding = Finding {
        what_if: WhatIf::EvenSpread,
        ..Finding::new(InstId::FIRST, Detail::TailWave { blocks, wave })
    };
    Ok(Outcome::of(Vec::from_iter(
        has_tail.then(|| finding.tentative()),
    )))
}
