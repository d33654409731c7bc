//! `cas-loop`: an atomic update that is a loop around a compare-and-swap.

use crate::analysis::flow::structure::LoopKind;
use crate::estimate::Relief;
use crate::isa;
use crate::model::{Effect, InstId, Operand, Space};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "cas-loop",
    rank: Rank::Cost,
    help: Help {
        summary: "An atomic update is a loop around a compare-and-swap.",
        advice: "The loop waits for memory in each try, and tries again whenever another thread came in between. \
                 A native atomic needs no answer. Use atomicAdd, atomicMax or their like where the type has one. \
                 For floats in shared memory the compiler makes such a loop itself, so add up within the warp \
                 first, or use integers.",
        scope: "AMD's kernels, and those that have an estimate of time. The price assumes two tries.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void add(float *sums, const float *in) {
    int *p = (int *)&sums[threadIdx.x], seen = *p, old;
    do {
        old = seen;
        seen = atomicCAS(p, old, __float_as_int(__int_as_float(old) + in[threadIdx.x]));
    } while (seen != old);
}",
            good: "\
__global__ void add(float *sums, const float *in) {
    atomicAdd(&sums[threadIdx.x], in[threadIdx.x]);
}",
        },
    },
    hindered_by: &[],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    if !analysis.kernel.target.is_amd() {
        context.require_prices()?;
    }
    let retry_loop_of = |at| {
        let innermost = analysis.loops.innermost(analysis.cfg.block_of(at));
        innermost.filter(|&id| analysis.structure.bodies[id].kind == LoopKind::Retry)
    };
    let swaps = context
        .accesses_where(isa::is_compare_and_swap)
        .filter(|&at| retry_loop_of(at).is_some());
    let findings = context.costs_by_line(swaps, |group| {
        let inst = &analysis.kernel.insts[group[0].at];
        let is_in_library = analysis
            .kernel
            .source_of(group[0].at)
            .first()
            .is_some_and(|it| it.is_in_library());
        let closing = retry_loop_of(group[0].at)
            .map(|id| analysis.cfg.blocks[analysis.loops.all[id].latch].last());
        Detail::CasLoop {
            is_shared: inst.effect == Effect::Atomic(Space::Shared),
            is_emulated: is_in_library
                && closing.is_some_and(|it| analysis.kernel.insts[it].source == inst.source),
        }
    });
    // Only the atomic is left, and nothing waits for its answer.
    let native = |at| {
        (
            at,
            if isa::is_compare_and_swap(&analysis.kernel.insts[at]) {
                Relief::Unanswered
            } else {
                Relief::Removed
            },
        )
    };
    let loads_of_old_value = |at: InstId| {
        let swap = &analysis.kernel.insts[at];
        let expected = swap
            .reads()
            .find(|it| swap.operand_of(it).is_some_and(Operand::is_data_register));
        let writers = expected
            .into_iter()
            .flat_map(move |it| analysis.ssa().writers(at, it.first));
        writers.filter(|&it| matches!(analysis.kernel.insts[it].effect, Effect::Load(_)))
    };
    let priced = findings.into_iter().map(|finding| {
        let loops: Vec<_> = finding.insts().filter_map(retry_loop_of).collect();
        let first_loads: Vec<_> = finding.insts().flat_map(loads_of_old_value).collect();
        let tries = loops.into_iter().flat_map(|id| context.insts_of_loop(id));
        finding.with_changes(tries.chain(first_loads).map(native))
    });
    Ok(Outcome::of(priced.collect()))
}
