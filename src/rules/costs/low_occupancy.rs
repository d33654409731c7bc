//! `low-occupancy`: a few registers keep out a block that would hide latency.

use crate::analysis::registers::occupancy::Occupancy;
use crate::model::InstId;
use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding, WhatIf};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "low-occupancy",
    rank: Rank::Cost,
    help: Help {
        summary: "A few registers fewer would let more blocks run at once, and that would save time.",
        advice: "More warps hide more latency, but only a kernel that waits gains from them. Give \
                 __launch_bounds__ the number of blocks as its second argument, and see that nothing spills. The \
                 price assumes that the code stays as it is.",
        scope: "Kernels that have an estimate of time, and a block size that is given or is in their launch \
                 bounds.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__global__ void __launch_bounds__(1024, 1) chase(const int *next, int *out) {
    int at = blockIdx.x * 1024 + threadIdx.x, seen[28];
    for (int &s : seen) s = at = next[at];
    for (int i = 27; i >= 0; i--) at = at * 3 + seen[i];
    out[at] = 1;
}",
            good: "\
__global__ void __launch_bounds__(1024, 2) chase(const int *next, int *out) {
    int at = blockIdx.x * 1024 + threadIdx.x, seen[28];
    for (int &s : seen) s = at = next[at];
    for (int i = 27; i >= 0; i--) at = at * 3 + seen[i];
    out[at] = 1;
}",
        },
    },
    hindered_by: &[],
    check,
};

/// The compiler can mostly do with one part in so many less.
const SPARE_PART: u32 = 5;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let launch = context.require_prices()?;
    let resources = &context.analysis.kernel.resources;
    let finding = || {
        let registers = resources
            .registers
            .filter(|_| resources.block_size.is_some())?;
        let step = Occupancy::of(context.analysis)?
            .next_step
            .filter(|it| registers - it.registers <= registers / SPARE_PART)?;
        let detail = Detail::LowOccupancy {
            registers: [registers, step.registers],
            percent: [launch.occupancy(), step.residency.percent()],
        };
        Some(
            Finding {
                what_if: WhatIf::ResidentBlocks(step.residency.blocks?),
                ..Finding::new(InstId::FIRST, detail)
            }
            .tentative(),
        )
    };
    Ok(Outcome::of(Vec::from_iter(finding())))
}
