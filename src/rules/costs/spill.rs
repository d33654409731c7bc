//! `spill`. `analysis::registers::spills` tells spills from other uses of the stack.

use crate::estimate::Relief;
use crate::isa;
use crate::rules::context::{Context, loop_weight};
use crate::rules::coverage::Doubt;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "spill",
    rank: Rank::Cost,
    help: Help {
        summary: "A register is stored to the stack, or reloaded from it, because there are too few.",
        advice: "Each store and each reload has a finding, which names the value and its partners. The costliest \
                 has the price of them all. Keep fewer values live at once, as with a smaller \
                 tile or less unrolling, or allow more registers through the launch bounds.",
        scope: "All code. Where the compiler has left no marks, spills are inferred from the use of the stack.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void __launch_bounds__(1024) sums(const float *in, float *out, int n) {
    float sum[96] = {};
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 96; i++) sum[i] += in[k * 96 + i];
    for (int i = 0; i < 96; i++) out[i * 1024 + threadIdx.x] = sum[i];
}",
            good: "\
__global__ void __launch_bounds__(256) sums(const float *in, float *out, int n) {
    float sum[96] = {};
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 96; i++) sum[i] += in[k * 96 + i];
    for (int i = 0; i < 96; i++) out[i * 1024 + threadIdx.x] = sum[i];
}",
        },
    },
    hindered_by: &[],
    check,
};

/// Rough: four sectors through the L1 cache.
const CYCLES: f64 = 16.0;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    let mut outcome = Outcome::default();
    for spill in &analysis.spills.all {
        let detail = Detail::Spill {
            kind: spill.kind,
            bytes: spill.bytes,
            is_inferred: analysis.spills.is_inferred,
        };
        outcome.findings.push(Finding {
            cycles: Some(CYCLES * loop_weight(analysis, spill.at)),
            ..Finding::new(spill.at, detail)
                .relieved(Relief::Removed)
                .with_cause(0)
        });
    }
    // AMD's scalar spills are known only from the compiler's count.
    if analysis.kernel.target.is_amd() && analysis.kernel.resources.scalar_spills.is_none() {
        outcome.doubt(Doubt::LaneWrite, context.insts_where(isa::writes_one_lane));
    }
    Ok(outcome)
}
