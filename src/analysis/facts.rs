//! The facts about a kernel that every view needs, and that the other passes build on.

use super::flow::cfg::Cfg;
use super::flow::loops::Loops;
use super::flow::structure::Structure;
use super::registers::liveness::{Live, Liveness};
use super::registers::spills::Spills;
use super::schedule::distances::Distances;
use super::schedule::waits::Waits;
use crate::model::{Caveat, IdRange, InstId, Kernel, LoopId, SearchLimit};

#[derive(Debug)]
pub struct Facts {
    pub kernel: Kernel,
    pub cfg: Cfg,
    pub loops: Loops,
    pub structure: Structure,
    pub liveness: Liveness,
    pub waits: Waits,
    pub distances: Distances,
    pub spills: Spills,
}

impl Facts {
    pub fn of(mut kernel: Kernel) -> Facts {
        let cfg = Cfg::of(&kernel);
        let loops = Loops::of(&cfg);
        let waits = Waits::of(&kernel, &cfg);
        if waits.is_incomplete {
            kernel
                .caveats
                .insert(Caveat::Limit(SearchLimit::OperandsInFlight));
        }
        Facts {
            structure: Structure::of(&kernel, &cfg, &loops),
            loops,
            liveness: Liveness::of(&kernel, &cfg),
            waits,
            distances: Distances::of(&kernel),
            spills: Spills::of(&kernel, &cfg),
            cfg,
            kernel,
        }
    }

    /// Every instruction with its live registers. The sets are large, so only a batch is held at a time.
    pub fn rows(&self) -> impl Iterator<Item = (InstId, Live)> {
        const BATCH: usize = 1024;

        let all = self.kernel.inst_ids();
        all.iter().step_by(BATCH).flat_map(move |start| {
            let batch = IdRange::new(start, all.end.min(start + BATCH));
            batch.iter().zip(self.liveness.rows(&self.kernel, batch))
        })
    }

    /// The first instruction of a loop's header.
    pub fn loop_start(&self, id: LoopId) -> InstId {
        self.cfg.blocks[self.loops.all[id].header].insts.start
    }

    /// How many loops lie around an instruction.
    pub fn loop_depth(&self, at: InstId) -> usize {
        self.loops.depth(self.cfg.block_of(at))
    }
}
