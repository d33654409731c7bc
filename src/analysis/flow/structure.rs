//! Which loops work and which only wait, and which one is the main loop.
//!
//! Trip counts are not known, so work is an estimate: an instruction counts `ASSUMED_TRIPS` times for
//! each working loop around it.

use index_vec::{IndexVec, index_vec};

use super::cfg::{Cfg, Reach};
use super::loops::Loops;
use super::wait_loops;
use crate::isa;
use crate::model::{BlockId, Inst, Kernel, LoopId, Profile};

const ASSUMED_TRIPS: f64 = 8.0;
/// A short loop that fetches a tile often lies inside the one that computes with it, and runs only a few
/// times. Counting arithmetic for more keeps the main loop where the arithmetic is.
const MULTIPLY_ADD_WEIGHT: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    Work,
    /// It only polls a barrier or a flag.
    Wait,
    /// The compiler made it to give each active lane its turn at a uniform instruction. It mostly runs once.
    OverLanes,
    /// It tries a compare-and-swap again until no other thread has come in between.
    Retry,
}

impl LoopKind {
    pub fn name(self) -> &'static str {
        match self {
            LoopKind::Work | LoopKind::OverLanes | LoopKind::Retry => "work",
            LoopKind::Wait => "wait",
        }
    }
}

/// The estimated work of one entry into a loop, with the loops inside it.
#[derive(Clone, Copy, Debug, Default)]
struct Work {
    insts: f64,
    mmas: f64,
}

#[derive(Clone, Debug)]
pub struct LoopBody {
    pub kind: LoopKind,
    /// Its blocks without those of the loops inside it, each before its successors. The header is first.
    pub own_blocks: Vec<BlockId>,
    /// The loops directly inside it.
    pub inner: Vec<LoopId>,
    work: Work,
}

#[derive(Clone, Debug)]
pub struct Structure {
    pub bodies: IndexVec<LoopId, LoopBody>,
    /// The innermost loop that holds most of the kernel's estimated work, or its MMAs if it has any.
    /// With a profile, it is the hottest.
    pub main_loop: Option<LoopId>,
}

impl Structure {
    pub fn of(kernel: &Kernel, cfg: &Cfg, loops: &Loops) -> Structure {
        let empty = LoopBody {
            kind: LoopKind::Work,
            own_blocks: Vec::new(),
            inner: Vec::new(),
            work: Work::default(),
        };
        let mut structure = Structure {
            bodies: index_vec![empty; loops.all.len()],
            main_loop: None,
        };
        for &block in &cfg.order {
            if let Some(id) = loops.innermost(block) {
                structure.bodies[id].own_blocks.push(block);
            }
        }
        let mut outermost = Vec::new();
        // Inner loops come first, so each is complete by the time that its parent is weighed.
        for (id, found) in loops.all.iter_enumerated() {
            let body = &structure.bodies[id];
            let closing_branch = &kernel.insts[cfg.blocks[found.latch].last()];
            // A loop with another inside it is none of these.
            let blocks = body.own_blocks.iter().filter(|_| body.inner.is_empty());
            let insts = blocks.flat_map(|&it| kernel.insts_in(cfg.blocks[it].insts));
            let insts: Vec<&Inst> = insts.collect();
            let is_waterfall = kernel.target.is_amd() && isa::is_waterfall(insts.iter().copied());
            if is_waterfall || isa::repeats_for_lanes(closing_branch) {
                structure.bodies[id].kind = LoopKind::OverLanes;
            } else if wait_loops::only_polls(&insts) {
                structure.bodies[id].kind = LoopKind::Wait;
            } else if wait_loops::retries(&insts) {
                structure.bodies[id].kind = LoopKind::Retry;
            }
            if !structure.is_wait(id) && cfg.blocks[found.header].reach == Reach::Reachable {
                structure.bodies[id].work = structure.weigh(kernel, cfg, id);
            }
            match found.parent {
                Some(parent) => structure.bodies[parent].inner.push(id),
                None => outermost.push(id),
            }
        }
        structure.main_loop = structure.main_loop_among(&outermost);
        structure
    }

    pub fn is_wait(&self, id: LoopId) -> bool {
        self.bodies[id].kind == LoopKind::Wait
    }

    /// Whether it is a loop of the source that does work.
    pub fn is_working(&self, id: LoopId) -> bool {
        self.bodies[id].kind == LoopKind::Work
    }

    /// The instructions of a loop, without those of the loops inside it.
    pub fn own_length(&self, cfg: &Cfg, id: LoopId) -> usize {
        let blocks = self.bodies[id].own_blocks.iter();
        blocks.map(|&it| cfg.blocks[it].insts.len()).sum()
    }

    /// The blocks of a loop and of the loops inside it, in address order.
    pub fn blocks(&self, id: LoopId) -> Vec<BlockId> {
        let mut blocks = Vec::new();
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            blocks.extend(&self.bodies[id].own_blocks);
            pending.extend(&self.bodies[id].inner);
        }
        blocks.sort_unstable();
        blocks
    }

    fn weigh(&self, kernel: &Kernel, cfg: &Cfg, id: LoopId) -> Work {
        let body = &self.bodies[id];
        let mut iteration = Work::default();
        for &block in &body.own_blocks {
            for inst in kernel.insts_in(cfg.blocks[block].insts) {
                iteration.insts += if isa::is_multiply_add(inst) {
                    MULTIPLY_ADD_WEIGHT
                } else {
                    1.0
                };
                if isa::is_mma(inst) {
                    iteration.mmas += 1.0;
                }
            }
        }
        for &inner in &body.inner {
            iteration.insts += self.bodies[inner].work.insts;
            iteration.mmas += self.bodies[inner].work.mmas;
        }
        if !self.is_working(id) {
            return iteration;
        }
        Work {
            insts: iteration.insts * ASSUMED_TRIPS,
            mmas: iteration.mmas * ASSUMED_TRIPS,
        }
    }

    /// In the loop's own blocks, or in a loop inside it.
    pub fn has_mma(&self, id: LoopId) -> bool {
        self.bodies[id].work.mmas > 0.0
    }

    /// The innermost working loop that has most of what the hottest outermost one has. `None` where none ran.
    pub fn hottest_loop(&self, cfg: &Cfg, loops: &Loops, profile: &Profile) -> Option<LoopId> {
        /// With fewer samples, the executed instructions tell more.
        const ENOUGH_SAMPLES: u64 = 200;
        let by_samples = profile.total_of(profile.inst_ids()).samples >= Some(ENOUGH_SAMPLES);
        let mut weights = index_vec![0_u64; loops.all.len()];
        for (id, block) in cfg
            .blocks
            .iter_enumerated()
            .filter(|&(id, _)| loops.innermost(id).is_some())
        {
            let heat = profile.total_of(block.insts);
            let weight = if by_samples {
                heat.samples
            } else {
                heat.executed.or(heat.samples)
            };
            for around in loops.around(id).filter(|_| !heat.never_ran()) {
                weights[around] = weights[around].saturating_add(weight.unwrap_or(0));
            }
        }
        let hottest_in = |parent: Option<LoopId>| {
            let inside = loops
                .all
                .indices()
                .filter(|&id| loops.all[id].parent == parent && self.is_working(id));
            inside
                .filter(|&id| weights[id] > 0)
                .max_by_key(|&id| weights[id])
        };
        let mut main = hottest_in(None)?;
        while let Some(inner) =
            hottest_in(Some(main)).filter(|&id| weights[id] >= weights[main] / 2)
        {
            main = inner;
        }
        Some(main)
    }

    /// Takes the heaviest of some loops, and goes inwards for as long as one loop holds most of an iteration.
    pub fn main_loop_among(&self, outermost: &[LoopId]) -> Option<LoopId> {
        let has_mmas = outermost
            .iter()
            .any(|&id| self.is_working(id) && self.has_mma(id));
        let weight = |id: LoopId| {
            let work = self.bodies[id].work;
            if !self.is_working(id) {
                0.0
            } else if has_mmas {
                work.mmas
            } else {
                work.insts
            }
        };
        // Of two loops with as many MMAs, the one with less besides is the fast path.
        let heaviest = |ids: &[LoopId]| {
            let insts = |id: LoopId| self.bodies[id].work.insts;
            let working = ids.iter().copied().filter(|&id| weight(id) > 0.0);
            working.max_by(|&a, &b| {
                weight(a)
                    .total_cmp(&weight(b))
                    .then(insts(b).total_cmp(&insts(a)))
            })
        };
        let mut main = heaviest(outermost)?;
        loop {
            let inner = &self.bodies[main].inner;
            let in_inner_loops: f64 = inner.iter().map(|&id| weight(id)).sum();
            let of_one_turn = weight(main) / ASSUMED_TRIPS;
            match heaviest(inner) {
                Some(id) if in_inner_loops * 2.0 >= of_one_turn => main = id,
                _ => return Some(main),
            }
        }
    }
}
