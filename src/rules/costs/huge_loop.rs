//! `huge-loop`: a loop that the instruction cache cannot hold.

use crate::estimate::{CACHED_INSTRUCTIONS, Relief};
use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "huge-loop",
    rank: Rank::Cost,
    help: Help {
        summary: "A loop is larger than the instruction cache.",
        advice: "A multiprocessor caches 128 KiB of code. A longer loop is fetched from L2 again in each \
                 iteration, and warps wait for their instructions. Unroll less, or keep a large function out of \
                 line.",
        scope: "Kernels that have an estimate of time. No measurement confirms the price.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_90",
            bad: "\
__global__ void churn(float *p, int n) {
    float x = p[threadIdx.x];
    for (int i = 0; i < n; i++)
#pragma unroll
        for (int j = 0; j < 9000; j++) x = x * x + 0.25f;
    p[threadIdx.x] = x;
}",
            good: "\
__global__ void churn(float *p, int n) {
    float x = p[threadIdx.x];
    for (int i = 0; i < n; i++)
#pragma unroll 8
        for (int j = 0; j < 9000; j++) x = x * x + 0.25f;
    p[threadIdx.x] = x;
}",
        },
    },
    hindered_by: &[],
    check,
};

const INSTRUCTION_BYTES: usize = 16;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let analysis = context.analysis;
    let mut outcome = Outcome::default();
    for (id, body) in analysis.structure.bodies.iter_enumerated() {
        let length = analysis.structure.own_length(&analysis.cfg, id);
        if length > CACHED_INSTRUCTIONS {
            let own: Vec<_> = body
                .own_blocks
                .iter()
                .flat_map(|&it| analysis.cfg.blocks[it].insts)
                .collect();
            // Its middle lies in the code that was unrolled.
            let finding = Finding::new(
                own[length / 2],
                Detail::HugeLoop {
                    bytes: length * INSTRUCTION_BYTES,
                },
            );
            outcome
                .findings
                .push(finding.with_changes(own.into_iter().map(|at| (at, Relief::Fetched))));
        }
    }
    Ok(outcome)
}
