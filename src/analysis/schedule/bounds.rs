//! The cycles for which instructions and loops hold each pipe, and so a lower bound on a loop's time.

use index_vec::{IndexVec, index_vec};

use super::chains;
pub use super::chains::Recurrence;
use crate::analysis::facts::Facts;
use crate::analysis::registers::occupancy::Occupancy;
use crate::analysis::values::lanes::{Lanes, Memory, Reach};
use crate::isa::cdna::{self, CYCLES_PER_ISSUE, Cdna};
use crate::isa::wait_states;
use crate::machine::{CYCLES_PER_WAVEFRONT, SCHEDULERS};
use crate::model::{BlockId, InstId, LoopId, Pipe, PipeCycles, Space};

/// For one warp's execution, without its issue. `None` where it is not known.
pub fn of_inst(facts: &Facts, lanes: &Lanes, at: InstId) -> Option<PipeCycles> {
    let inst = &facts.kernel.insts[at];
    if let Some(chip) = Cdna::of(facts.kernel.target) {
        let mut cycles = cdna::pipes(chip, inst)?;
        if let Some(it) = lanes.at(at, Memory::Shared) {
            let is_sure = it.reach == Reach::Sampled && !it.rests_on_guess();
            cycles[Pipe::Shared] = if is_sure { it.actual() } else { it.ideal() } as u64;
        }
        return Some(cycles);
    }
    let mut cycles = facts.timing(at).pipes?;
    let spaces = [inst.effect.reads(), inst.effect.writes()];
    if spaces.contains(&Some(Space::Shared)) {
        // Where the addresses are unknown, all lanes may want the same word.
        let wavefronts = lanes.at(at, Memory::Shared).map_or(1.0, |it| it.actual());
        cycles[Pipe::Shared] = (wavefronts * CYCLES_PER_WAVEFRONT as f64) as u64;
    }
    Some(cycles)
}

/// What keeps a loop from going faster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Pipe(Pipe),
    /// Each iteration waits for the one before, for longer than the other warps can fill.
    Recurrence(Recurrence),
}

impl Limit {
    /// As the JSON spells it.
    pub fn name(&self) -> &'static str {
        match self {
            Limit::Pipe(pipe) => pipe.name(),
            Limit::Recurrence(_) => "chain",
        }
    }
}

/// One iteration of a loop by one warp. Inner loops count once, and subroutines not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoopBound {
    /// For each pipe, on the path through the loop that is cheapest for it.
    pub least: PipeCycles,
    /// On the costliest path.
    pub most: PipeCycles,
    /// Some instruction takes an unknown time, which may be the real limit.
    pub has_unknown_work: bool,
    /// The loop is too long to search for a chain of dependences.
    pub is_chain_unknown: bool,
    pub limit: Limit,
    /// The lower bound that the limit sets.
    pub cycles: u64,
}

/// Totals from the entry along forward edges. A header dominates its loop, so an iteration is a difference of two.
#[derive(Clone, Copy, Default)]
struct Totals {
    least: PipeCycles,
    most: PipeCycles,
}

impl Totals {
    fn combine(self, other: Totals, with: fn(u64, u64) -> u64) -> Totals {
        Totals {
            least: self.least.combine(other.least, with),
            most: self.most.combine(other.most, with),
        }
    }

    /// Of two paths to the same place.
    fn either(self, other: Totals) -> Totals {
        Totals {
            least: self.least.combine(other.least, u64::min),
            most: self.most.combine(other.most, u64::max),
        }
    }
}

/// `None` for each loop of a chip whose rates are not known, and for an irreducible loop.
pub fn of_loops(facts: &Facts, lanes: &Lanes) -> IndexVec<LoopId, Option<LoopBound>> {
    let Facts { cfg, loops, .. } = facts;
    let mut bounds = index_vec![None; loops.all.len()];
    let cdna = Cdna::of(facts.kernel.target);
    if !(facts.kernel.running_chip().has_pipe_rates() || cdna.is_some())
        || !facts.kernel.is_decoded()
        || loops.all.is_empty()
    {
        return bounds;
    }
    let mut at_start = index_vec![Totals::default(); cfg.blocks.len()];
    let mut at_end: IndexVec<BlockId, Option<Totals>> = index_vec![None; cfg.blocks.len()];
    let mut at_latches: IndexVec<LoopId, Option<Totals>> = index_vec![None; loops.all.len()];
    let mut has_unknown_work = index_vec![false; loops.all.len()];
    for &id in &cfg.order {
        let block = &cfg.blocks[id];
        let finished_preds = block.preds.iter().filter_map(|&pred| at_end[pred]);
        at_start[id] = finished_preds.reduce(Totals::either).unwrap_or_default();
        let mut own = PipeCycles::default();
        own[Pipe::Issue] = block.insts.len() as u64;
        if let Some(chip) = cdna {
            let insts = block.insts.iter().map(|at| &facts.kernel.insts[at]);
            let states: u32 = insts.clone().map(wait_states::given_by).sum();
            own[Pipe::Issue] = CYCLES_PER_ISSUE * u64::from(states);
            if loops
                .innermost(id)
                .is_some_and(|it| facts.structure.has_mma(it))
            {
                own[Pipe::Mma] = CYCLES_PER_ISSUE
                    * insts.filter(|it| cdna::waits_for_mfmas(chip, it)).count() as u64;
            }
        }
        for at in block.insts {
            match (of_inst(facts, lanes, at), loops.innermost(id)) {
                (Some(cycles), _) => own = own.combine(cycles, u64::saturating_add),
                (None, Some(around)) => has_unknown_work[around] = true,
                (None, None) => {}
            }
        }
        let own = Totals {
            least: own,
            most: own,
        };
        let total = at_start[id].combine(own, u64::saturating_add);
        at_end[id] = Some(total);
        for &succ in &block.succs {
            if at_end[succ].is_some()
                && let Some(closed) = loops.innermost(succ)
            {
                at_latches[closed] = Some(at_latches[closed].map_or(total, |it| it.either(total)));
            }
        }
    }

    let warps = Occupancy::of(facts).map_or(1, |it| it.now.warps.div_ceil(SCHEDULERS).max(1));
    let recurrences = chains::of_loops(facts);
    for (id, a_loop) in loops.all.iter_enumerated() {
        if let Some(parent) = a_loop.parent {
            has_unknown_work[parent] |= has_unknown_work[id];
        }
        let Some(total) = at_latches[id].filter(|_| !a_loop.irreducible) else {
            continue;
        };
        let iteration = total.combine(at_start[a_loop.header], u64::saturating_sub);
        let Some((pipe, pipe_cycles)) = iteration.least.busiest() else {
            continue;
        };
        let (limit, cycles) = match recurrences[id].clone() {
            Ok(Some(chain)) if cdna.is_none() && chain.cycles > pipe_cycles * u64::from(warps) => {
                let cycles = chain.cycles;
                (Limit::Recurrence(chain), cycles)
            }
            _ => (Limit::Pipe(pipe), pipe_cycles),
        };
        bounds[id] = Some(LoopBound {
            least: iteration.least,
            most: iteration.most,
            has_unknown_work: has_unknown_work[id],
            is_chain_unknown: recurrences[id].is_err(),
            limit,
            cycles,
        });
    }
    bounds
}
