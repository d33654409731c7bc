//! What is outstanding at each instruction, and the waits that are missing.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};

use super::in_flight::Race;
use super::pending::Pending;
use super::wait_flow::{self, BlockNotes};
use crate::analysis::flow::cfg::Cfg;
use crate::model::{
    CounterSet, Finding, FindingKind, Generation, Hazard, InstId, Kernel, Queue, RegSet,
};

#[derive(Clone, Debug)]
pub struct Waits {
    /// For each instruction, the counters that may be above zero as it arrives, before it waits.
    pub outstanding: IndexVec<InstId, CounterSet>,
    /// Every counter that the kernel signals or waits on.
    pub used: CounterSet,
    /// Each instruction that waits, with each operand in flight that it waits out, in address order.
    waited_out: Vec<(InstId, Pending)>,
    /// The instructions that may wait for code that is not in view, in address order.
    waiting_for_unseen: Vec<InstId>,
    /// A finding for each instruction that races with an operation in flight, in address order.
    pub missing: Vec<Finding>,
    /// So much was in flight that not all of it was followed.
    pub is_incomplete: bool,
    /// The most operations that any wait leaves pending.
    pub(super) max_allowed: u8,
}

impl Waits {
    pub fn of(kernel: &Kernel, cfg: &Cfg) -> Waits {
        let mut waits = Waits {
            outstanding: index_vec![CounterSet::EMPTY; kernel.insts.len()],
            used: CounterSet::EMPTY,
            waited_out: Vec::new(),
            waiting_for_unseen: Vec::new(),
            missing: Vec::new(),
            is_incomplete: false,
            max_allowed: 0,
        };
        let mut any_is_known = false;
        let mut counter_limit = 0;
        for inst in &kernel.insts {
            let board = &inst.scoreboard;
            any_is_known |= board.is_known || board.ends_in == Some(Queue::WARPGROUP);
            waits.used |= board.signalled() | board.waited_on();
            counter_limit = counter_limit.max(board.counter_limit.unwrap_or(0));
            for wait in &board.waits {
                waits.max_allowed = waits.max_allowed.max(wait.allowed);
            }
        }
        // Up to Kepler, the hardware tracks results itself.
        let generation = kernel.target.generation();
        let needs_waits = generation.is_none_or(|generation| generation >= Generation::Maxwell);
        if needs_waits && any_is_known {
            let max_age = waits.max_allowed.max(counter_limit);
            let arrivals = wait_flow::solve(kernel, cfg, max_age);
            waits.outstanding = arrivals.outstanding;
            waits.is_incomplete = arrivals.has_dropped_operands;
            for notes in arrivals.blocks {
                waits.add_block(kernel, notes);
            }
        }
        waits
    }

    /// The operands in flight that an instruction waits out.
    pub(super) fn waited_out_by(&self, waiter: InstId) -> impl Iterator<Item = &Pending> {
        let start = self.waited_out.partition_point(|(by, _)| *by < waiter);
        let own = self.waited_out[start..]
            .iter()
            .take_while(move |(by, _)| *by == waiter);
        own.map(|(_, pending)| pending)
    }

    pub(super) fn may_wait_for_unseen_code(&self, waiter: InstId) -> bool {
        self.waiting_for_unseen.binary_search(&waiter).is_ok()
    }

    fn add_block(&mut self, kernel: &Kernel, notes: BlockNotes) {
        self.waited_out.extend(notes.waited_out);
        self.waiting_for_unseen.extend(notes.waiting_for_unseen);
        if kernel.target.is_listed() {
            for (at, races) in notes.races {
                self.missing.extend(missing_wait(kernel, at, &races));
            }
        }
    }
}

/// The finding for an instruction's races. Its message tells of the gravest, with the latest operation.
fn missing_wait(kernel: &Kernel, at: InstId, races: &[Race]) -> Option<Finding> {
    let gravest = races
        .iter()
        .min_by_key(|race| (race.hazard, Reverse(race.with.op)))?;
    let mut related: Vec<InstId> = races.iter().map(|race| race.with.op).collect();
    related.sort_unstable();
    related.dedup();
    let message = format!(
        "{} {}; {}",
        kernel.insts[at].name(),
        describe_race(kernel, at, gravest),
        describe_missing_cover(kernel, &gravest.with)
    );
    Some(Finding {
        kind: FindingKind::MissingWait,
        at,
        related,
        message,
    })
}

fn describe_race(kernel: &Kernel, at: InstId, race: &Race) -> String {
    let inst = &kernel.insts[at];
    let in_flight: RegSet = race.with.access.regs().collect();
    let read = in_flight & inst.uses();
    let written = in_flight & inst.defs();
    let op = kernel.mention(race.with.op);
    match race.hazard {
        Hazard::ReadAfterWrite => format!("reads {read}, which {op} may not have written yet"),
        Hazard::WriteAfterWrite => format!("writes {written}, which {op} may still overwrite"),
        Hazard::WriteAfterRead => format!("overwrites {written}, which {op} may not have read yet"),
    }
}

/// Names the counter that would cover an operand soonest, if its operation signals one.
fn describe_missing_cover(kernel: &Kernel, pending: &Pending) -> String {
    let signals = &kernel.insts[pending.op].scoreboard.signals;
    let covering = signals
        .iter()
        .filter(|signal| signal.event >= pending.cover.event);
    match covering.min_by_key(|signal| signal.event) {
        Some(signal) => format!("no wait on {} covers it", signal.counter),
        None => "it sets no barrier, and no wait for a later operation covers it".into(),
    }
}
