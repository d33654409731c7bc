//! `uncoalesced-access`.

use super::accesses;
use crate::analysis::values::lanes::Memory;
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "uncoalesced-access",
    rank: Rank::Cost,
    help: Help {
        summary: "A global access takes many more sectors than its bytes need.",
        advice: "Global memory moves in sectors of 32 bytes. If a warp's threads read neighbouring floats, \
                 it takes 4 sectors. If each reads from another row, it takes 32, and most of their bytes go \
                 unused. Give neighbouring threads neighbouring elements, or go through shared memory.",
        scope: "Whole kernels from sm_70 on, for the launch that is given or assumed. An address that depends \
                on loaded data cannot be judged.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void scale(float (*m)[256]) {
    m[threadIdx.x][blockIdx.x] *= 2.0f;
}",
            good: "\
__global__ void scale(float (*m)[256]) {
    m[blockIdx.x][threadIdx.x] *= 2.0f;
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

/// Rough: the L2 cache gives a multiprocessor about a sector a cycle, for its four schedulers.
const CYCLES_PER_SECTOR: f64 = 4.0;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    accesses::wasteful(
        context,
        Memory::Global,
        CYCLES_PER_SECTOR,
        Detail::UncoalescedAccess,
    )
}
