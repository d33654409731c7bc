//! Finds the registers that hold one value between them, as an accumulator or a vector does.
//!
//! Registers are reused for other things elsewhere, so bundles hold within a *region*: the own blocks of a
//! working loop or, outside loops, one block.

use std::cmp::Reverse;

use crate::analysis::Analysis;
use crate::isa;
use crate::model::{Access, BlockId, Inst, InstId, LoopId, Reg, RegSet, Role};

/// Only an MMA or tensor memory takes so many registers in one operand. They are then worked on one by one.
const WIDE: u8 = 8;
/// Fewer sums are easy to follow in their own columns.
const LEAST_SUMS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    Loop(LoopId),
    Block(BlockId),
}

impl Region {
    pub fn around(analysis: &Analysis, at: InstId) -> Region {
        let block = analysis.cfg.block_of(at);
        let mut loops = analysis.loops.around(block);
        match loops.find(|&id| analysis.structure.is_working(id)) {
            Some(id) => Region::Loop(id),
            None => Region::Block(block),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Bundle {
    pub regs: RegSet,
    pub is_accumulator: bool,
}

/// No register is in two of them.
#[derive(Clone, Debug)]
pub struct Bundles {
    pub all: Vec<Bundle>,
    taken: RegSet,
}

impl Bundles {
    pub fn of(analysis: &Analysis, region: Region) -> Bundles {
        let (blocks, carried) = match region {
            Region::Block(id) => (vec![id], RegSet::EMPTY),
            Region::Loop(id) => {
                let header = analysis.loops.all[id].header;
                let blocks = analysis.structure.bodies[id].own_blocks.clone();
                (blocks, analysis.liveness.live_in[header])
            }
        };
        let mut uses = Uses::new();
        for block in blocks {
            for inst in analysis.kernel.insts_in(analysis.cfg.blocks[block].insts) {
                uses.note(inst);
            }
        }
        uses.operands
            .sort_unstable_by_key(|&(first, count)| (Reverse(count), first));
        uses.operands.dedup();

        let mut bundles = Bundles {
            all: Vec::new(),
            taken: RegSet::EMPTY,
        };
        for &(first, count) in uses.operands.iter().filter(|(_, count)| *count >= WIDE) {
            let regs: RegSet = first.run(count).collect();
            bundles.add(regs, uses.mma_results.contains(first));
        }
        // The many small MMAs of one product make one value. What the loop does not carry is another.
        let small_results = uses.mma_results - bundles.taken;
        bundles.add(small_results & carried, true);
        bundles.add(small_results - carried, true);
        let sums = (uses.sums & carried) - bundles.taken;
        if sums.len() >= LEAST_SUMS {
            bundles.add(sums, true);
        }
        for &(first, count) in &uses.operands {
            if uses.go_together(first, count) {
                bundles.add(first.run(count).collect(), false);
            }
        }
        bundles
    }

    fn add(&mut self, regs: RegSet, is_accumulator: bool) {
        if regs.len() > 1 && (regs & self.taken).is_empty() {
            self.taken |= regs;
            self.all.push(Bundle {
                regs,
                is_accumulator,
            });
        }
    }
}

/// How the instructions of a region use the registers.
struct Uses {
    /// The first register and the count of each operand that has several.
    operands: Vec<(Reg, u8)>,
    /// By register, the fewest that an operand reads, or writes, along with it.
    narrowest_read: Vec<Option<u8>>,
    narrowest_write: Vec<Option<u8>>,
    mma_results: RegSet,
    /// The results of multiply-adds.
    sums: RegSet,
}

impl Uses {
    fn new() -> Uses {
        Uses {
            operands: Vec::new(),
            narrowest_read: vec![None; Reg::COUNT],
            narrowest_write: vec![None; Reg::COUNT],
            mma_results: RegSet::EMPTY,
            sums: RegSet::EMPTY,
        }
    }

    fn note(&mut self, inst: &Inst) {
        for access in &inst.accesses {
            if access.count > 1 && !access.first.file().is_predicate() {
                self.operands.push((access.first, access.count));
            }
            let narrowest = match access.role {
                Role::Write => &mut self.narrowest_write,
                Role::Read | Role::Guard => &mut self.narrowest_read,
            };
            for reg in access.regs() {
                let so_far = narrowest[reg.index()].unwrap_or(u8::MAX);
                narrowest[reg.index()] = Some(so_far.min(access.count));
            }
        }
        let results = inst
            .writes()
            .flat_map(Access::regs)
            .filter(|&it| RegSet::PRESSURE.contains(it));
        if isa::is_mma(inst) {
            self.mma_results.extend(results);
        } else if isa::is_multiply_add(inst) {
            self.sums.extend(results);
        }
    }

    /// Whether the registers of an operand are only ever written together, or only ever read together.
    fn go_together(&self, first: Reg, count: u8) -> bool {
        let always_whole = |narrowest: &[Option<u8>]| {
            let mut regs = first.run(count);
            regs.all(|reg| narrowest[reg.index()].is_some_and(|it| it >= count))
        };
        always_whole(&self.narrowest_write) || always_whole(&self.narrowest_read)
    }
}
