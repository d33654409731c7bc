//! `repeated-store`: a loop stores a running result in each iteration.

use std::collections::{BTreeMap, BTreeSet};

use crate::estimate::Relief;
use crate::isa::{self, Duty};
use crate::model::{Effect, Inst, InstId, LoopId, RegSet, Space};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "repeated-store",
    rank: Rank::Cost,
    help: Help {
        summary: "A loop stores to the same address of global memory in each iteration.",
        advice: "The compiler must assume that the loop's loads can see the store, so it keeps every store, and \
                 starts no load before the store above it. Keep the value in a local variable and store it after \
                 the loop, or declare the pointers __restrict__.",
        scope: "Kernels that have an estimate of time.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__global__ void columns(float *sums, const float *in, int rows) {
    for (int r = 0; r < rows; r++) sums[threadIdx.x] += in[r * 256 + threadIdx.x];
}",
            good: "\
__global__ void columns(float *sums, const float *in, int rows) {
    float sum = sums[threadIdx.x];
    for (int r = 0; r < rows; r++) sum += in[r * 256 + threadIdx.x];
    sums[threadIdx.x] = sum;
}",
        },
    },
    hindered_by: &[],
    check,
};

/// Without the stores, so many loads can be in flight.
const TOGETHER: u8 = 4;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let insts = &context.analysis.kernel.insts;
    let findings = context
        .costs_by_line(stores(context), |_| Detail::RepeatedStore)
        .into_iter();
    let priced = findings.map(|finding| {
        let loops: BTreeSet<LoopId> = finding
            .insts()
            .filter_map(|at| context.working_loop_of(at))
            .collect();
        let loads = loops
            .into_iter()
            .flat_map(|id| context.insts_of_loop(id))
            .filter(|&at| isa::is_global_load(&insts[at]));
        let removed = finding.insts().map(|at| (at, Relief::Removed));
        let changes: Vec<_> = removed
            .chain(loads.map(|at| (at, Relief::Overlapped(TOGETHER))))
            .collect();
        finding.with_changes(changes)
    });
    Ok(Outcome::of(priced.collect()))
}

pub fn loops_with_one(context: &Context) -> BTreeSet<LoopId> {
    stores(context)
        .into_iter()
        .filter_map(|at| context.working_loop_of(at))
        .collect()
}

fn stores(context: &Context) -> Vec<InstId> {
    let analysis = context.analysis;
    let insts = &analysis.kernel.insts;
    let is_plain_store = |it: &Inst| {
        it.effect == Effect::Store(Space::Global) && it.guard.is_none() && !isa::is_volatile(it)
    };
    let mut in_latches: BTreeMap<LoopId, Vec<InstId>> = BTreeMap::new();
    for at in context.accesses_where(is_plain_store) {
        if let Some(id) = context.working_loop_of(at)
            && analysis.structure.bodies[id].inner.is_empty()
            && analysis.loops.all[id].latch == analysis.cfg.block_of(at)
        {
            in_latches.entry(id).or_default().push(at);
        }
    }
    let mut stores = Vec::new();
    for (id, in_latch) in in_latches {
        // With a barrier, a fence or a call, another thread or function may be meant to see each store.
        let own = context.insts_of_loop(id);
        if own.clone().any(|at| {
            matches!(
                insts[at].effect,
                Effect::Fence | Effect::Atomic(_) | Effect::OrderedLoad(_)
            ) || insts[at].flow.has_call_opcode
                || isa::duty(&insts[at]).is_some_and(|it| matches!(it, Duty::Barrier { .. }))
        }) {
            continue;
        }
        let written = own.fold(RegSet::EMPTY, |regs, at| regs | insts[at].defs());
        stores.extend(in_latch.into_iter().filter(|&at| {
            let inst = &insts[at];
            let mut address = inst.reads().filter(|it| {
                inst.operand_of(it)
                    .is_some_and(|operand| operand.address().is_some())
            });
            !address.any(|it| written.contains(it.first))
        }));
    }
    stores
}
