//! The facts about a kernel that every view needs, and that the other passes build on.

use std::sync::OnceLock;

use index_vec::{IndexVec, index_vec};

use super::flow::calls::Clobbers;
use super::flow::cfg::Cfg;
use super::flow::loops::Loops;
use super::flow::structure::Structure;
use super::registers::liveness::{Live, Liveness};
use super::registers::spills::Spills;
use super::schedule::dependence::Dependences;
use super::schedule::scoreboard::waits::Waits;
use super::values::ssa::{self, Ssa};
use crate::isa;
use crate::machine::Timing;
use crate::model::{BlockId, Caveat, IdRange, InstId, Kernel, LoopId, SearchLimit};

#[derive(Debug)]
pub struct Facts {
    pub kernel: Kernel,
    pub cfg: Cfg,
    pub loops: Loops,
    pub clobbers: Clobbers,
    pub structure: Structure,
    pub liveness: Liveness,
    pub waits: Waits,
    pub dependences: Dependences,
    pub spills: Spills,
    lazy: Lazy,
}

/// These are worked out once, on first use.
#[derive(Debug, Default)]
struct Lazy {
    timings: OnceLock<IndexVec<InstId, OnceLock<Box<Timing>>>>,
    dominators: OnceLock<IndexVec<BlockId, Option<BlockId>>>,
    post_dominators: OnceLock<IndexVec<BlockId, Option<BlockId>>>,
    ssa: OnceLock<ssa::Registers>,
}

impl Facts {
    pub fn of(mut kernel: Kernel) -> Facts {
        let cfg = Cfg::of(&kernel);
        let loops = Loops::of(&cfg);
        let clobbers = Clobbers::of(&kernel, &cfg);
        let waits = Waits::of(&kernel, &cfg);
        if waits.is_incomplete {
            kernel
                .caveats
                .insert(Caveat::Limit(SearchLimit::OperandsInFlight));
        }
        Facts {
            structure: Structure::of(&kernel, &cfg, &loops),
            loops,
            liveness: Liveness::of(&kernel, &cfg, &clobbers),
            clobbers,
            waits,
            dependences: Dependences::of(&kernel),
            spills: Spills::of(&kernel, &cfg),
            cfg,
            kernel,
            lazy: Lazy::default(),
        }
    }

    /// On the chip that runs the kernel. Only NVIDIA's instructions have any pipes.
    pub fn timing(&self, at: InstId) -> &Timing {
        let unresolved = || index_vec![OnceLock::new(); self.kernel.insts.len()];
        self.lazy.timings.get_or_init(unresolved)[at]
            .get_or_init(|| timing(&self.kernel, at).into())
    }

    /// For two instructions of one block, in either order.
    pub fn independent(&self, one: InstId, other: InstId) -> bool {
        self.dependences.independent(&self.kernel, one, other)
    }

    /// The nearest block that every path to this one passes.
    pub fn dominator(&self, block: BlockId) -> Option<BlockId> {
        self.lazy.dominators.get_or_init(|| self.cfg.dominators())[block]
    }

    /// Where the lanes that diverge at a block's branch all meet again; `None` where their paths end apart.
    pub fn reconvergence(&self, block: BlockId) -> Option<BlockId> {
        let work_out = || self.cfg.post_dominators(&self.kernel);
        self.lazy.post_dominators.get_or_init(work_out)[block]
    }

    pub fn ssa(&self) -> Ssa<'_> {
        Ssa {
            kernel: &self.kernel,
            cfg: &self.cfg,
            clobbers: &self.clobbers,
            registers: self
                .lazy
                .ssa
                .get_or_init(|| ssa::Registers::of(&self.kernel)),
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

fn timing(kernel: &Kernel, at: InstId) -> Timing {
    let inst = &kernel.insts[at];
    let is_geforce = kernel.resources.gpu.is_some_and(|it| it.is_geforce);
    kernel
        .running_chip()
        .timing(inst.unit, isa::pipe_work(inst), is_geforce)
}
