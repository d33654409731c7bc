//! Any register's numbers in the lanes of the first warp, for the explorer to tell of.

use index_vec::{IndexVec, index_vec};

use super::basis::Basis;
use super::execute::Executor;
use super::formulas::Formulas;
use super::launch::{self, Warp};
use super::path::Path;
use super::slice::Slice;
use super::walk::{Observer, Route};
use crate::analysis::facts::Facts;
use crate::model::{BlockId, IdRange, InstId, LaneNumbers, LaneSet, Reg};

/// A register in the lanes of the first warp, the first time that they come to an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    pub numbers: LaneNumbers,
    pub active: LaneSet,
    pub basis: Basis,
    pub pattern: Basis,
}

/// Which value of a register is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

/// The state at the start of each block, each time that the walk comes there. A block is replayed from those.
pub struct Samples {
    arrivals: IndexVec<BlockId, Vec<Path>>,
}

impl Samples {
    pub fn of(facts: &Facts) -> Samples {
        let mut recorder = Recorder {
            facts,
            arrivals: index_vec![Vec::new(); facts.cfg.blocks.len()],
        };
        if let Some(shape) = launch::evaluated_block(facts) {
            let warp = Warp::new(&facts.kernel, shape, 0, 0);
            Route::of(facts, Slice::whole(facts)).walk(&warp, &mut recorder);
        }
        Samples {
            arrivals: recorder.arrivals,
        }
    }

    /// `None` where it is unknown how the lanes differ, on any of the arrivals.
    pub fn of_register(
        &self,
        facts: &Facts,
        at: InstId,
        reg: Reg,
        moment: Moment,
    ) -> Option<Sample> {
        let warp = Warp::new(&facts.kernel, launch::evaluated_block(facts)?, 0, 0);
        let block = facts.cfg.block_of(at);
        let end = if moment == Moment::After { at + 1 } else { at };
        let formulas = Formulas::of(&facts.kernel);
        let mut first = None;
        for path in &self.arrivals[block] {
            let mut state = Executor::new(facts, &formulas, &warp, path.clone());
            for earlier in IdRange::new(facts.cfg.blocks[block].insts.start, end) {
                state.execute(earlier);
            }
            let value = state.register(reg, facts.kernel.insts[at].guard);
            if !value.is_known() {
                return None;
            }
            first.get_or_insert(Sample {
                numbers: value.numbers(state.path.width),
                active: state.path.lanes,
                basis: value.basis,
                pattern: value.pattern,
            });
        }
        first
    }
}

struct Recorder<'a> {
    facts: &'a Facts,
    arrivals: IndexVec<BlockId, Vec<Path>>,
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, at: InstId, state: &Executor) -> bool {
        let block = self.facts.cfg.block_of(at);
        if at == self.facts.cfg.blocks[block].insts.start {
            self.arrivals[block].push(state.path.clone());
        }
        false
    }
}
