//! `serial-loads`: loads that do not depend on each other, and are still waited for one at a time.

use std::collections::BTreeMap;

use super::repeated_store;
use crate::analysis::Facts;
use crate::analysis::values::lanes::{Basis, Memory};
use crate::estimate::Relief;
use crate::isa::{self, Duty, is_global_load};
use crate::model::{Effect, FlowKind, IdRange, Inst, InstId, LoopId, RegSet, Space};
use crate::rules::context::{Context, FindingSite};
use crate::rules::finding::{Detail, Finding, Serialiser};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "serial-loads",
    rank: Rank::Cost,
    help: Help {
        summary: "Independent loads are each waited for before the next one starts.",
        advice: "A load from global memory takes hundreds of cycles, but many can be in flight. The compiler \
                 cannot start one above a store that may write the same address, above a branch, or in an \
                 earlier iteration of a loop that it has not unrolled. Declare pointers __restrict__, load into \
                 an array of registers first, or unroll.",
        scope: "Kernels that have an estimate of time. It is a finding only where its price counts.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_89",
            bad: "\
__global__ void negate(float *out, const float *in) {
    for (int j = 0; j < 8; j++) {
        int i = (blockIdx.x * 8 + j) * 256 + threadIdx.x;
        out[i] = -in[i];
    }
}",
            good: "\
__global__ void negate(float *__restrict__ out, const float *__restrict__ in) {
    for (int j = 0; j < 8; j++) {
        int i = (blockIdx.x * 8 + j) * 256 + threadIdx.x;
        out[i] = -in[i];
    }
}",
        },
    },
    hindered_by: &[],
    check,
};

const SERIAL_FROM: usize = 3;
/// What registers mostly allow in flight, and what unrolling mostly gives.
const MOST_TOGETHER: usize = 8;
const UNROLLED: u8 = 4;
/// Loads that lie further apart, and longer loops, have enough work between them.
const REACH: usize = 160;
const MOST_LOADS_OF_PLAIN_LOOP: usize = 3;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let launch = context.require_prices()?;
    let analysis = context.analysis;
    let with_own_finding = repeated_store::loops_with_one(context);
    let mut groups: BTreeMap<(FindingSite, Option<LoopId>), Vec<InstId>> = BTreeMap::new();
    for at in context.accesses_where(is_global_load) {
        let around = analysis.loops.innermost(analysis.cfg.block_of(at));
        // A loop that strides over an assumed grid may well run once.
        let strides_over_grid = analysis
            .lanes
            .at(at, Memory::Global)
            .is_some_and(|it| it.basis.contains(Basis::GRID));
        if around.is_none_or(|id| !with_own_finding.contains(&id))
            && (launch.has_stated_grid() || !strides_over_grid)
        {
            groups
                .entry((context.site_of(at), around))
                .or_default()
                .push(at);
        }
    }
    let mut by_site: BTreeMap<FindingSite, Finding> = BTreeMap::new();
    for ((site, around), loads) in groups {
        let Some(finding) =
            in_a_row(context, &loads).or_else(|| by_iteration(context, &loads, around?))
        else {
            continue;
        };
        // Unrolling leaves several loops of one line, and the first is the one that does most.
        by_site.entry(site).or_insert(finding.tentative());
    }
    Ok(Outcome::of(by_site.into_values().collect()))
}

fn in_a_row(context: &Context, loads: &[InstId]) -> Option<Finding> {
    let facts = context.analysis;
    let reasons: Vec<Serialiser> = loads
        .windows(2)
        .filter_map(|pair| serialiser(facts, pair[0], pair[1]))
        .collect();
    let rounds = reasons.len() + 1;
    if rounds < SERIAL_FROM || 4 * rounds < loads.len() {
        return None;
    }
    let detail = Detail::SerialLoads {
        reason: reasons[reasons.len() / 2],
        rounds: Some(rounds),
    };
    let finding = Finding::new(loads[0], detail).with_related(loads[1..].to_vec());
    Some(finding.relieved(Relief::Overlapped(rounds.min(MOST_TOGETHER) as u8)))
}

/// Why the second load starts only after the first has ended, if the source can change that.
fn serialiser(facts: &Facts, first: InstId, second: InstId) -> Option<Serialiser> {
    let insts = &facts.kernel.insts;
    let between = IdRange::new(first + 1, second + 1);
    if between.len() > REACH {
        return None;
    }
    let mut loaded = insts[first].defs();
    let (mut is_used, mut has_store) = (false, false);
    for at in between {
        let inst = &insts[at];
        let reads_loaded = !(inst.uses() & loaded).is_empty();
        let leads_away = inst.flow.kind == FlowKind::Call
            || (!inst.flow.falls_through()
                && inst.flow.jump_targets().iter().all(|&it| it > second));
        // A branch by the data may end before the second load, as those inside a function of the first do.
        let decides_second = at == second
            || inst.flow.kind == FlowKind::Exit
            || inst.flow.jump_targets().iter().any(|&it| it > second);
        if leads_away || is_barrier(inst) || (reads_loaded && decides_second) {
            return None;
        }
        is_used |= reads_loaded;
        has_store |= inst
            .effect
            .writes()
            .is_some_and(|it| it.may_alias(Space::Global));
        follow(&mut loaded, inst, reads_loaded);
    }
    if !is_used {
        None
    } else if has_store && insts[second].effect != Effect::Load(Space::ReadOnly) {
        Some(Serialiser::Aliasing)
    } else {
        (facts.cfg.block_of(first) != facts.cfg.block_of(second)).then_some(Serialiser::Branches)
    }
}

fn by_iteration(context: &Context, loads: &[InstId], id: LoopId) -> Option<Finding> {
    let facts = context.analysis;
    if !facts.structure.is_working(id)
        || !facts.structure.bodies[id].inner.is_empty()
        || facts.structure.own_length(&facts.cfg, id) > REACH / 2
    {
        return None;
    }
    let body = context.insts_of_loop(id).map(|at| &facts.kernel.insts[at]);
    if body.clone().filter(|it| is_global_load(it)).count() > MOST_LOADS_OF_PLAIN_LOOP {
        return None;
    }
    // Twice round, for what an iteration takes over from the one before.
    let mut loaded = RegSet::EMPTY;
    for inst in body.clone().chain(body) {
        let reads_loaded = !(inst.uses() & loaded).is_empty();
        let is_in_chain = reads_loaded && (is_global_load(inst) || inst.flow.conditional);
        if is_in_chain || is_barrier(inst) || inst.flow.kind == FlowKind::Call {
            return None;
        }
        follow(&mut loaded, inst, reads_loaded || is_global_load(inst));
    }
    let detail = Detail::SerialLoads {
        reason: Serialiser::NoUnrolling,
        rounds: None,
    };
    let finding = Finding::new(loads[0], detail).with_related(loads[1..].to_vec());
    Some(
        finding
            .relieved(Relief::Overlapped(UNROLLED))
            .with_cause(id.index()),
    )
}

fn is_barrier(inst: &Inst) -> bool {
    matches!(
        isa::duty(inst),
        Some(Duty::Barrier { .. } | Duty::Fence { .. } | Duty::WaitOnMbarrier { .. })
    )
}

/// Keeps the set of the registers whose values come from a load.
fn follow(loaded: &mut RegSet, inst: &Inst, is_from_load: bool) {
    if is_from_load {
        *loaded |= inst.defs();
    } else if inst.guard.is_none() {
        *loaded -= inst.defs();
    }
}
