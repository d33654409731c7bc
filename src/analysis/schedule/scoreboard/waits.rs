//! What is outstanding at each instruction, and the waits that are missing.

use std::cmp::Reverse;
use std::sync::OnceLock;

use index_vec::{IndexVec, index_vec};

pub use super::flow::Unfollowed;
use super::flow::{self, BlockNotes};
use super::in_flight::{InFlight, Race};
use super::pending::Pending;
use crate::analysis::flow::cfg::Cfg;
use crate::interrupt;
use crate::model::{
    Access, BlockId, Counter, CounterSet, Generation, Hazard, InstId, Kernel, Queue,
};

/// What an instruction should have waited for.
#[derive(Clone, Copy, Debug)]
pub enum MissingWait {
    Operand {
        hazard: Hazard,
        op: InstId,
        access: Access,
        /// The counter that would cover it soonest, if the operation signals one.
        counter: Option<Counter>,
    },
    /// A load into LDS.
    SharedRead { copy: InstId },
}

/// An instruction that touches registers which operations in flight are not done with.
#[derive(Clone, Debug)]
pub struct Racer {
    pub at: InstId,
    /// Those operations, in address order.
    pub with: Vec<InstId>,
    /// The gravest hazard, with the latest operation.
    pub gravest: MissingWait,
}

/// What the waits of one instruction end.
#[derive(Clone, Debug)]
pub struct WaitedOut {
    by: InstId,
    pub operands: Vec<Pending>,
    /// It may wait for code that is not in view.
    pub has_unseen: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Waits {
    /// For each instruction, the counters that may be above zero as it arrives, before it waits.
    pub outstanding: IndexVec<InstId, CounterSet>,
    /// Every counter that the kernel signals or waits on.
    pub used: CounterSet,
    pub blocks: IndexVec<BlockId, BlockNotes>,
    /// So much was in flight that not all of it was followed.
    pub is_incomplete: bool,
    /// The most operations that any wait leaves pending.
    pub max_allowed: u8,
    /// That of `Cover::age`.
    pub max_age: u8,
    /// For each block; empty where the kernel needs no waits.
    at_start: IndexVec<BlockId, InFlight>,
    /// Only swaps ask for these, so a block is replayed for them on first use.
    waited_out: IndexVec<BlockId, OnceLock<Vec<WaitedOut>>>,
}

impl Waits {
    pub fn of(kernel: &Kernel, cfg: &Cfg) -> Waits {
        let mut waits = Waits {
            outstanding: index_vec![CounterSet::EMPTY; kernel.insts.len()],
            blocks: index_vec![BlockNotes::default(); cfg.blocks.len()],
            ..Waits::default()
        };
        let mut any_is_known = false;
        for inst in &kernel.insts {
            let board = &inst.scoreboard;
            any_is_known |= board.is_known || board.ends_in == Some(Queue::WARPGROUP);
            waits.used |= board.signalled() | board.waited_on();
            waits.max_age = waits.max_age.max(board.counter_limit.unwrap_or(0));
            for wait in &board.waits {
                waits.max_allowed = waits.max_allowed.max(wait.allowed);
            }
        }
        // Up to Kepler, the hardware tracks results itself.
        let generation = kernel.target.generation();
        let needs_waits = generation.is_none_or(|generation| generation >= Generation::Maxwell);
        if needs_waits && any_is_known {
            waits.max_age = waits.max_age.max(waits.max_allowed);
            waits.at_start = flow::solve(kernel, cfg, &mut waits);
            waits.waited_out = index_vec![OnceLock::new(); cfg.blocks.len()];
        }
        waits
    }

    /// `None` for an instruction that does not wait, and where nothing in flight is followed.
    pub fn waited_out_by(&self, kernel: &Kernel, cfg: &Cfg, waiter: InstId) -> Option<&WaitedOut> {
        let block = cfg.block_of(waiter);
        let all = self.waited_out.get(block)?.get_or_init(|| {
            let (mut state, mut all) = (self.at_start[block].clone(), Vec::new());
            for by in cfg.blocks[block].insts {
                interrupt::check();
                let board = &kernel.insts[by].scoreboard;
                if !board.waits.is_empty() || board.drains.is_some() {
                    all.push(WaitedOut {
                        by,
                        operands: state.waited_out_by(board).collect(),
                        has_unseen: state.outstanding_unseen.intersects(board.waited_on()),
                    });
                }
                state.step(by, &kernel.insts[by], self.max_age);
            }
            all
        });
        all.get(all.binary_search_by_key(&waiter, |it| it.by).ok()?)
    }
}

impl Racer {
    /// `None` where there is no race.
    pub fn of(kernel: &Kernel, at: InstId, races: &[Race]) -> Option<Racer> {
        let gravest = races
            .iter()
            .min_by_key(|race| (race.hazard, Reverse(race.with.op)))?;
        let mut with: Vec<InstId> = races.iter().map(|race| race.with.op).collect();
        with.sort_unstable();
        with.dedup();
        let Pending {
            op, access, cover, ..
        } = gravest.with;
        let signals = kernel.insts[op].scoreboard.signals.iter();
        let covering = signals.filter(|signal| signal.event >= cover.event);
        let gravest = MissingWait::Operand {
            hazard: gravest.hazard,
            op,
            access,
            counter: covering
                .min_by_key(|signal| signal.event)
                .map(|signal| signal.counter),
        };
        Some(Racer { at, with, gravest })
    }
}
