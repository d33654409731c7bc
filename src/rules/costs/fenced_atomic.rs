//! `fenced-atomic`: an atomic add that orders memory, though it only accumulates.

use crate::analysis::registers::def_use;
use crate::estimate::Relief;
use crate::isa::{self, Duty};
use crate::model::{Effect, IdRange, InstId};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "fenced-atomic",
    rank: Rank::Cost,
    help: Help {
        summary: "A fence surrounds an atomic add whose result nobody reads.",
        advice: "An atomic with acquire and release waits until all earlier stores can be seen, and then empties \
                 L1. A sum needs neither. Ask for relaxed order: sem='relaxed' in Triton, where acq_rel is the \
                 default, and cuda::memory_order_relaxed in C++.",
        scope: "Kernels that have an estimate of time. Atomics on integers may be flags or counters that need \
                 their fences, so they are not reported. On AMD's chips, any atomic in a loop that has a write-back \
                 of the cache before it and an invalidation after.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__global__ void scatter(float *sums, const float *in) {
    int i = blockIdx.x * 256 + threadIdx.x;
    __threadfence();
    atomicAdd(&sums[i], in[i]);
}",
            good: "\
__global__ void scatter(float *sums, const float *in) {
    int i = blockIdx.x * 256 + threadIdx.x;
    atomicAdd(&sums[i], in[i]);
}",
        },
    },
    hindered_by: &[],
    check,
};

/// A fence belongs to an atomic if no more than so many instructions lie between them.
const NEAR: usize = 16;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    let insts = &analysis.kernel.insts;
    let is_unread = |&at: &InstId| {
        insts[at]
            .writes()
            .all(|it| def_use::nearest_reader(analysis, at, it.first.into()).is_none())
    };
    if analysis.kernel.target.is_amd() {
        let atomics = context.accesses_where(|it| matches!(it.effect, Effect::Atomic(_)));
        let fenced = atomics
            .filter(|&at| is_between_cache_operations(context, at))
            .filter(is_unread);
        return Ok(Outcome::of(
            context.costs_by_line(fenced, |_| Detail::FencedAtomic),
        ));
    }
    context.require_prices()?;
    let is_fence = |at: InstId| {
        isa::duty(&insts[at])
            == Some(Duty::Fence {
                is_beyond_block: true,
            })
    };
    let before = |at: InstId| {
        let above = IdRange::new(InstId::FIRST, at).iter().rev().take(NEAR);
        above.take_while(move |&it| insts[it].effect.writes().is_none() || is_fence(it))
    };
    let atomics =
        context.accesses_where(|it| matches!(it.effect, Effect::Atomic(_)) && isa::adds_floats(it));
    let fenced = atomics
        .filter(|&at| before(at).any(is_fence))
        .filter(is_unread);
    let changes = |at: InstId| {
        let after = IdRange::new(at + 1, analysis.kernel.code().end)
            .iter()
            .take(NEAR);
        let of_order = before(at)
            .chain(after)
            .filter(|&it| is_fence(it) || isa::goes_with_fence(&insts[it]));
        of_order
            .map(|it| (it, Relief::Removed))
            .chain([(at, Relief::Unanswered)])
    };
    let findings = context
        .costs_by_line(fenced, |_| Detail::FencedAtomic)
        .into_iter();
    let priced = findings.map(|it| {
        let changes: Vec<_> = it.insts().flat_map(changes).collect();
        it.with_changes(changes)
    });
    Ok(Outcome::of(priced.collect()))
}

/// An atomic that signals a flag needs only the write-back, and seldom stands in a loop.
fn is_between_cache_operations(context: &Context, at: InstId) -> bool {
    let insts = &context.analysis.kernel.insts;
    let block = context.analysis.cfg.block_around(at).insts;
    let mut before = IdRange::new(block.start, at).iter().rev().take(NEAR);
    let mut after = IdRange::new(at, block.end).iter().take(NEAR);
    context.working_loop_of(at).is_some()
        && before.any(|it| isa::writes_cache_back(&insts[it]))
        && after.any(|it| isa::invalidates_cache(&insts[it]))
}
