//! How many warps of a kernel one of NVIDIA's multiprocessors can hold.

use super::{Features, Multiprocessor};
use crate::machine::residency::{
    self, ABSURD_REGISTERS, Limit, MAX_BLOCK_THREADS, Residency, Tightest,
};
use crate::model::{Resources, Target};

const WARP_THREADS: u32 = 32;
/// A warp's registers are rounded up to a multiple of this.
const REGISTER_GRANULE: u32 = 256;
/// Before Volta, no block can have more shared memory than this.
const OLD_BLOCK_SHARED_BYTES: u64 = 48 * 1024;

pub fn residency(target: Target, registers: u32, resources: &Resources) -> Option<Residency> {
    let thread_registers = registers.clamp(1, ABSURD_REGISTERS);
    let demand = Demand {
        target,
        multiprocessor: target.chip().multiprocessor?,
        warp_registers: (thread_registers * WARP_THREADS).next_multiple_of(REGISTER_GRANULE),
        resources,
    };
    match resources.block_size {
        Some(threads) => Some(demand.with_block_size(threads)),
        None => demand.with_best_block_size(),
    }
}

/// What a kernel asks of a multiprocessor.
struct Demand<'a> {
    target: Target,
    multiprocessor: Multiprocessor,
    warp_registers: u32,
    resources: &'a Resources,
}

impl Demand<'_> {
    fn with_block_size(&self, threads: u32) -> Residency {
        let multiprocessor = &self.multiprocessor;
        let block_warps = threads.div_ceil(WARP_THREADS).max(1);
        // The chip's own limits come first, so that they are named in a tie: no edit can lift them.
        let mut blocks = Tightest {
            count: multiprocessor.warps / block_warps,
            limit: Limit::Warps,
        };
        if threads > MAX_BLOCK_THREADS {
            blocks.count = 0;
        }
        blocks.apply(Limit::Blocks, multiprocessor.blocks);
        blocks.apply(Limit::Registers, self.blocks_by_registers(block_warps));
        if let Some(count) = self.blocks_by_shared_memory() {
            blocks.apply(Limit::SharedMemory, count);
        }
        if let Some(all) = multiprocessor.barriers
            && let Some(own @ 1..) = self.resources.barriers
        {
            blocks.apply(Limit::Barriers, all / own);
        }
        if let Some(all) = multiprocessor.virtual_resources
            && let Some(own @ 1..) = self.resources.virtual_resources
        {
            blocks.apply(Limit::TensorMemory, all / own);
        }
        Residency {
            warps: blocks.count * block_warps,
            max_warps: multiprocessor.warps,
            blocks: Some(blocks.count),
            limit: blocks.limit,
        }
    }

    /// The most that any block size reaches, which is a ceiling for the real launch.
    fn with_best_block_size(&self) -> Option<Residency> {
        let sizes = (WARP_THREADS..=MAX_BLOCK_THREADS).step_by(WARP_THREADS as usize);
        let mut best = sizes
            .map(|threads| self.with_block_size(threads))
            .max_by_key(|residency| residency.warps)?;
        best.blocks = None;
        if best.warps == self.warps_by_registers() && best.warps < best.max_warps {
            best.limit = Limit::Registers;
        }
        Some(best)
    }

    fn warps_by_registers(&self) -> u32 {
        let partitions = self.multiprocessor.partitions;
        self.multiprocessor.registers / partitions / self.warp_registers * partitions
    }

    fn blocks_by_registers(&self, block_warps: u32) -> u32 {
        // A block must fit as if it had the same number of warps in each of four partitions.
        let block_registers = block_warps
            .next_multiple_of(4)
            .saturating_mul(self.warp_registers);
        if block_registers > self.multiprocessor.block_registers {
            return 0;
        }
        self.warps_by_registers() / block_warps
    }

    /// `None` where a block needs none.
    fn blocks_by_shared_memory(&self) -> Option<u32> {
        let granule = if self.target.chip().has(Features::RESERVED_SHARED) {
            128
        } else {
            256
        };
        let wanted = residency::shared_bytes(self.resources)
            + u64::from(self.target.reserved_shared_bytes());
        let taken = wanted.next_multiple_of(granule);
        if self.target.is_before_volta() && taken > OLD_BLOCK_SHARED_BYTES {
            return Some(0);
        }
        let available = u64::from(self.multiprocessor.shared_kib) * 1024;
        Some(available.checked_div(taken)? as u32)
    }
}
