//! `few-blocks`: a grid that leaves multiprocessors without work.

use crate::model::InstId;
use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding, WhatIf};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "few-blocks",
    rank: Rank::Cost,
    help: Help {
        summary: "The grid has fewer blocks than the GPU has multiprocessors.",
        advice: "A block runs on one multiprocessor, so the others idle. Use smaller blocks or tiles, split a \
                 reduction over blocks as split-K does, or batch several jobs into one launch. The price assumes \
                 that the work can be cut finely.",
        scope: "Kernels that have an estimate of time, and a grid that is given or is in a report.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
// --grid 16 --block-size 1024
__global__ void iterate(float *p) {
    float x = p[blockIdx.x * blockDim.x + threadIdx.x];
    for (int i = 0; i < 4000; i++) x = x * x + 0.25f;
    p[blockIdx.x * blockDim.x + threadIdx.x] = x;
}",
            good: "\
// --grid 216 --block-size 64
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

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let launch = context.require_grid()?;
    let (blocks, multiprocessors) = (launch.grid.blocks(), launch.figures.multiprocessors);
    let finding = Finding {
        what_if: WhatIf::EvenSpread,
        ..Finding::new(
            InstId::FIRST,
            Detail::FewBlocks {
                blocks,
                multiprocessors,
            },
        )
    };
    Ok(Outcome::of(Vec::from_iter(
        (blocks < multiprocessors.into()).then(|| finding.tentative()),
    )))
}
