//! How much of what a multiprocessor fetches has to come from DRAM, since no other block has brought it into L2.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::counts::Counts;
use super::launch::{Assumption, Launch};
use super::program::Statement;
use super::trace::{Traces, Work};
use super::value::{Lanes, Numbers};
use super::walk::Code;
use super::warp::Warp;
use crate::isa::{self, Duty};
use crate::model::{Access, InstId, Space, WARP_LANES};

/// The part of L2 that keeps what is read, and the part that keeps what is written until the end. Both are fitted.
const KEPT_READS: f64 = 0.75;
const KEPT_WRITES: f64 = 0.2;
/// The first addresses of so many blocks are compared, where the budget of steps allows.
const MOST_BLOCKS: u64 = 2048;
const STEP_BUDGET: usize = 24_000;

#[derive(Clone)]
pub struct Sharing {
    /// For each access, the part of its new sectors that go to DRAM or come from there.
    pub dram_shares: IndexVec<InstId, f32>,
    /// Whether other blocks share that part only by lying next to this one.
    pub is_shared_by_halo: IndexVec<InstId, bool>,
    /// For each atomic, how many multiprocessors have its addresses, over how many lines those are.
    pub contention: IndexVec<InstId, f32>,
    pub bulk_dram_share: f32,
    pub work: Work,
}

impl Sharing {
    pub fn of(code: &Code, launch: &Launch, counts: &Counts, traces: &Traces) -> Sharing {
        let insts = &code.analysis.kernel.insts;
        let new_bytes = traces.new_bytes(code, counts);
        let is_write = |at: InstId| insts[at].effect.reads().is_none();
        let bytes_where = |writes: bool| {
            new_bytes
                .iter_enumerated()
                .filter(|&(at, _)| is_write(at) == writes)
                .map(|(_, it)| it)
                .sum()
        };
        let work = Work {
            read_bytes: bytes_where(false),
            written_bytes: bytes_where(true),
        };

        let starts = Starts::of(code, launch, counts);
        let l2_bytes = f64::from(launch.figures.l2_kib) * 1024.0;
        let kept_bytes = l2_bytes * KEPT_READS / if launch.memory.has_split_l2 { 2.0 } else { 1.0 };
        // Blocks share data if they run at once, or if all that is read between them fits in L2.
        let footprint = |blocks: usize| -> f64 {
            starts
                .different
                .iter()
                .map(|(&at, different)| new_bytes[at] * f64::from(different[blocks - 1]))
                .sum()
        };
        let mut window = (launch.wave() as usize).min(starts.blocks);
        while window < starts.blocks && footprint((2 * window).min(starts.blocks)) <= kept_bytes {
            window = (2 * window).min(starts.blocks);
        }
        let users = |at: InstId| {
            starts
                .different
                .get(&at)
                .map_or(1.0, |it| window as f64 / f64::from(it[window - 1]))
        };

        // Blocks do not store to the same words. Where they seem to, it comes from a guess at a stride.
        let has_guessed_strides = launch
            .assumptions
            .iter()
            .any(|it| matches!(it, Assumption::Strides(_)));
        let writers = |at: InstId| if has_guessed_strides { 1.0 } else { users(at) };
        let is_own_load = |at: InstId| !is_write(at) && new_bytes[at] > 0.0 && users(at) < 1.5;
        let mut dram_shares = match insts.indices().any(is_own_load) {
            true => outside_halos(code, launch, counts, traces),
            false => index_vec![1.0; insts.len()],
        };
        let blocks = launch.grid.blocks() as f64;
        let written: f64 = insts
            .indices()
            .filter(|&at| is_write(at))
            .map(|at| new_bytes[at] * blocks / writers(at))
            .sum();
        let mut contention = index_vec![1.0; insts.len()];
        let (mut bulk_runs, mut bulk_from_dram) = (0.0, 0.0);
        for at in insts
            .indices()
            .filter(|at| starts.different.contains_key(at))
        {
            if is_write(at) {
                dram_shares[at] =
                    ((1.0 - KEPT_WRITES * l2_bytes / written).max(0.0) / writers(at)) as f32;
            } else if users(at) >= 1.5 {
                dram_shares[at] = (1.0 / users(at)) as f32;
            }
            let multiprocessors = users(at).min(launch.figures.multiprocessors.into());
            contention[at] = (multiprocessors / (new_bytes[at] / 32.0).max(1.0)) as f32;
            if code.duties[at] == Some(Duty::BulkLoad) {
                let runs = counts.blocks[code.analysis.cfg.block_of(at)];
                bulk_runs += runs;
                bulk_from_dram += runs / users(at);
            }
        }
        let bulk_dram_share = if bulk_runs > 0.0 {
            (bulk_from_dram / bulk_runs) as f32
        } else {
            1.0
        };
        Sharing {
            is_shared_by_halo: insts.indices().map(is_own_load).collect(),
            dram_shares,
            contention,
            bulk_dram_share,
            work,
        }
    }
}

impl Sharing {
    /// As if an earlier kernel had left all the data in L2.
    pub fn with_all_in_l2(&self) -> Sharing {
        Sharing {
            dram_shares: index_vec![0.0; self.dram_shares.len()],
            is_shared_by_halo: index_vec![false; self.dram_shares.len()],
            bulk_dram_share: 0.0,
            ..self.clone()
        }
    }
}

/// Where the first thread of each of the grid's first blocks starts to read or write.
struct Starts {
    blocks: usize,
    /// For each access to global memory, how many different starts there are up to each block.
    different: FxHashMap<InstId, Vec<u32>>,
}

impl Starts {
    /// Goes once through all the code that runs, with a block in each lane.
    fn of(code: &Code, launch: &Launch, counts: &Counts) -> Starts {
        let analysis = code.analysis;
        let running = analysis
            .cfg
            .order
            .iter()
            .filter(|&&it| counts.blocks[it] > 0.0 && !code.is_rare[it]);
        let program: Vec<&Statement> = running
            .flat_map(|&it| &code.for_duties.blocks[it])
            .collect();
        let affordable = (STEP_BUDGET / program.len().max(1)).max(8) * WARP_LANES;
        let blocks = (launch.grid.blocks().min(MOST_BLOCKS) as usize).min(affordable);
        let mut starts: FxHashMap<InstId, Vec<u32>> = FxHashMap::default();
        let mut warp = code.new_warp(launch);
        for first in (0..blocks).step_by(WARP_LANES) {
            warp.start_across_blocks(first as u64);
            for statement in &program {
                if statement.is_observed
                    && let Some(numbers) = starts_of(code, &mut warp, statement.at)
                {
                    // A generic access can go to global memory in only some blocks. The others share nothing.
                    let all_different =
                        || (0..blocks.next_multiple_of(WARP_LANES) as u32).collect();
                    let of_blocks = starts.entry(statement.at).or_insert_with(all_different);
                    of_blocks[first..first + WARP_LANES].copy_from_slice(&numbers);
                }
                warp.execute(statement, Lanes::MAX);
            }
        }
        let mut seen = FxHashSet::default();
        for numbers in starts.values_mut() {
            seen.clear();
            for number in numbers {
                seen.insert(*number);
                *number = seen.len() as u32;
            }
        }
        Starts {
            blocks,
            different: starts,
        }
    }
}

/// In each lane, a number that tells where an access to global memory goes.
fn starts_of(code: &Code, warp: &mut Warp, at: InstId) -> Option<Numbers> {
    if let Some(access) = code.formulas.memory_accesses(at).last() {
        let is_global = warp.space_of(access) == Space::Global;
        return is_global.then(|| warp.address_of(access, Lanes::MAX).numbers());
    }
    let inst = &code.analysis.kernel.insts[at];
    isa::bulk_copy(inst)?;
    // Its coordinates are among its registers, and the rest are the same in all blocks.
    let mut mixed = [0_u32; WARP_LANES];
    for reg in inst.reads().flat_map(Access::regs) {
        for (mixed, number) in mixed.iter_mut().zip(warp.register(reg).numbers()) {
            *mixed = mixed.wrapping_mul(0x9e37_79b1).wrapping_add(number);
        }
    }
    Some(mixed)
}

/// For each load, the part of a block's sectors that the next block along no axis reads too, as a stencil's do.
fn outside_halos(
    code: &Code,
    launch: &Launch,
    counts: &Counts,
    traces: &Traces,
) -> IndexVec<InstId, f32> {
    let mut shared: FxHashMap<u64, u8> = FxHashMap::default();
    let own_index = launch.grid.index_of(traces.first_number);
    for axis in (0..3).filter(|&axis| launch.grid.sizes()[axis] > 1) {
        let mut index = own_index;
        index[axis] = if index[axis] + 1 < launch.grid.sizes()[axis] {
            index[axis] + 1
        } else {
            index[axis] - 1
        };
        let (warps, lines) = traces.of_neighbour(code, launch, counts, index);
        for (_, detail) in warps.iter().flat_map(|it| &it.details) {
            for line in detail.global_lines(&lines) {
                *shared.entry(line.key).or_default() |= line.sectors();
            }
        }
    }
    let mut sectors = index_vec![(0, 0); code.analysis.kernel.insts.len()];
    let mut seen: FxHashMap<u64, u8> = FxHashMap::default();
    for (at, detail) in traces.blocks[0].iter().flat_map(|it| &it.details) {
        for line in detail.global_lines(&traces.lines) {
            let known = seen.entry(line.key).or_default();
            let new = line.sectors() & !*known;
            *known |= new;
            sectors[*at].0 += (new & !shared.get(&line.key).unwrap_or(&0)).count_ones();
            sectors[*at].1 += new.count_ones();
        }
    }
    let (all_own, all) = sectors
        .iter()
        .fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    // An access that fetched nothing new in this order of the warps may do so in another.
    let share = |&(own, new): &(u32, u32)| {
        if new > 0 {
            own as f32 / new as f32
        } else {
            all_own as f32 / all.max(1) as f32
        }
    };
    sectors.iter().map(|it| share(it).max(0.05)).collect()
}
