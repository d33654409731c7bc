//! Any register's numbers in the lanes of the first warp, for the explorer to tell of.

use rustc_hash::FxHashMap;

use super::basis::Basis;
use super::execute::Executor;
use super::formulas::Formulas;
use super::launch::{self, Warp};
use super::path::Path;
use super::slice::Slice;
use super::walk::{Observer, Route};
use crate::analysis::facts::Facts;
use crate::model::{BlockShape, IdRange, InstId, LaneNumbers, LaneSet, Reg};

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

/// In a long block, the state is also kept at each multiple of this.
const REPLAYED_AT_MOST: usize = 1024;

/// The state at the start of each block, each time that the walk comes there. A block is replayed from those.
pub struct Samples {
    block: Option<BlockShape>,
    arrivals: FxHashMap<InstId, Vec<Path>>,
}

/// Where the replay starts that leads to an instruction.
fn start_for(facts: &Facts, at: InstId) -> InstId {
    let checkpoint = InstId::new(at.index() / REPLAYED_AT_MOST * REPLAYED_AT_MOST);
    checkpoint.max(facts.cfg.block_around(at).insts.start)
}

impl Samples {
    pub fn of(facts: &Facts) -> Samples {
        let mut recorder = Recorder {
            facts,
            arrivals: FxHashMap::default(),
        };
        let block = launch::evaluated_block(facts);
        if let Some(shape) = block {
            let warp = Warp::new(&facts.kernel, shape, 0, 0);
            Route::of(facts, Slice::whole(facts)).walk(&warp, &mut recorder);
        }
        Samples {
            block,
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
        let warp = Warp::new(&facts.kernel, self.block?, 0, 0);
        let start = start_for(facts, at);
        let end = if moment == Moment::After { at + 1 } else { at };
        let formulas = Formulas::within(&facts.kernel, IdRange::new(start, end));
        let mut first = None;
        for path in self.arrivals.get(&start)? {
            let mut state = Executor::new(facts, &formulas, &warp, path.clone());
            for earlier in IdRange::new(start, end) {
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
    arrivals: FxHashMap<InstId, Vec<Path>>,
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, at: InstId, state: &Executor) -> bool {
        if at == start_for(self.facts, at) {
            self.arrivals
                .entry(at)
                .or_default()
                .push(state.path.clone());
        }
        false
    }
}
