//! The way from one multiprocessor to memory: its L1, and its share of L2 and of DRAM.
//!
//! Each unit is a time at which it is next free, so the end of an access is known when it issues.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::model::Setup;
use super::ops::{Gate, Kind, Op};
use super::requests::{Detail, LINE_BYTES, Line};
use super::sharing::Sharing;
use super::what_if::{Packing, Relief};
use crate::machine::{Cost, SCHEDULERS, SECTOR_BYTES};
use crate::model::InstId;

// The latencies of shared memory and L1 are from sjfeng1999/gpu-arch-microbenchmark. The rest are fitted.
const SHARED_LATENCY: f64 = 22.0;
const L1_LATENCY: f64 = 30.0;
/// On top of L2's.
const DRAM_LATENCY_NS: f64 = 150.0;
/// What that grows by in the mean, under full load.
const DRAM_SPREAD: f64 = 0.25;
/// The part of its peak that DRAM reaches.
const DRAM_EFFICIENCY: f64 = 0.91;
/// What one multiprocessor can take in, or send out, in a cycle.
const PORT_BYTES: f64 = 64.0;
/// In sectors: the least that a line costs in L2, and what a written sector does.
const LEAST_FOR_LINE: f64 = 1.5;
const WRITTEN_SECTOR: f64 = 1.3;
/// The cycles for which a line of which only a part of some sector is written holds a slice of L2.
const PARTIAL_WRITE: f64 = 3.1;
/// L1 takes no more loads, or stores, when what lies beyond it is behind by so many cycles.
const LOAD_BACKLOG: f64 = 2000.0;
const STORE_BACKLOG: f64 = 300.0;
/// The cycles that the whole chip takes for each atomic on one address.
const ATOMIC_CYCLES: f64 = 3.0;

/// What one instruction has cost the units, in cycles, over all its simulated executions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub l1: f64,
    pub shared: f64,
    pub l2: f64,
    pub dram: f64,
    pub atomics: f64,
    pub dram_bytes: f64,
    /// The bytes that its loads ask of each level.
    pub read_from_l1: f64,
    pub read_from_l2: f64,
    pub read_from_dram: f64,
    /// From its issue to its result.
    pub latency: f64,
}

#[derive(Clone, Copy, Default)]
struct CachedLine {
    /// The sectors that this multiprocessor has fetched before, and those that L1 has.
    fetched: u8,
    in_l1: u8,
    written_words: u32,
    /// `Memory::allocations` at its last use.
    last_use: u32,
    ready: f64,
}

pub struct Memory<'a> {
    sharing: &'a Sharing,
    /// Those that the details of the traces refer to.
    requested: &'a [Line],
    packing: Packing,
    has_narrow_l1: bool,
    lines: FxHashMap<u64, CachedLine>,
    /// A line is gone once L1 has taken in as many others as it holds.
    allocations: u32,
    l1_lines: u32,
    l2_latency: f64,
    dram_latency: f64,
    l2_cycles_per_sector: f64,
    /// In sectors.
    partial_line: f64,
    dram_cycles_per_byte: f64,
    pub l1_free: f64,
    l2_free: f64,
    dram_free: f64,
    stores_free: f64,
    atomics_free: f64,
    /// Spreads the lines that come from DRAM evenly among those that do not.
    dram_credit: f32,
    random: u32,
    pub usage: IndexVec<InstId, Usage>,
}

impl<'a> Memory<'a> {
    pub fn new(setup: &Setup<'a>) -> Memory<'a> {
        let &Setup {
            launch, sharing, ..
        } = setup;
        let figures = launch.figures;
        let share = launch.blocks_on_busiest() as f64 / launch.grid.blocks() as f64;
        let l2_bytes_per_cycle = f64::from(figures.l2_slices * launch.memory.slice_bytes) * share;
        let dram_bytes_per_cycle = f64::from(figures.dram_gb_per_s) * 1e3
            / f64::from(figures.clock_mhz)
            * DRAM_EFFICIENCY
            * share;
        let resident = u64::from(launch.resident_blocks).min(launch.blocks_on_busiest());
        let shared_kib = (resident * u64::from(launch.shared_bytes))
            .div_ceil(1024)
            .next_multiple_of(16) as u32;
        Memory {
            sharing,
            requested: &setup.traces.lines,
            packing: Packing::default(),
            has_narrow_l1: launch.memory.has_narrow_l1,
            lines: FxHashMap::default(),
            allocations: 0,
            l1_lines: launch.memory.l1_kib.saturating_sub(shared_kib).max(24) * 8,
            l2_latency: launch.memory.l2_latency.into(),
            dram_latency: DRAM_LATENCY_NS * f64::from(figures.clock_mhz) / 1e3,
            l2_cycles_per_sector: f64::from(SECTOR_BYTES) / l2_bytes_per_cycle.min(PORT_BYTES),
            partial_line: PARTIAL_WRITE * f64::from(launch.memory.slice_bytes / SECTOR_BYTES),
            dram_cycles_per_byte: 1.0 / dram_bytes_per_cycle,
            l1_free: 0.0,
            l2_free: 0.0,
            dram_free: 0.0,
            stores_free: 0.0,
            atomics_free: 0.0,
            dram_credit: 0.5,
            random: 1,
            usage: index_vec![Usage::default(); sharing.dram_shares.len()],
        }
    }

    /// When L1 takes an access that is there from `earliest`, and when it ends.
    pub fn access(&mut self, at: InstId, op: &Op, detail: &Detail, earliest: f64) -> (f64, f64) {
        let (gate, scheduler_cycles) = op.gates[0];
        let least = f64::from(scheduler_cycles) / f64::from(SCHEDULERS);
        let part = op.relief.map_or(1.0, Relief::issued_share);
        let &Detail::Cached {
            ref lines,
            mut bytes,
            wavefronts,
            is_local,
            mut crowd,
        } = detail
        else {
            let cycles = match *detail {
                Detail::Shared { wavefronts } => least.max(self.cycles_of(op, wavefronts)),
                _ => least,
            } * part;
            let start = self.take_l1(earliest, cycles);
            match gate {
                Gate::GlobalQueue => self.usage[at].l1 += cycles,
                _ => self.usage[at].shared += cycles,
            }
            return (start, start + cycles + SHARED_LATENCY - 2.0);
        };
        let mut lines = &self.requested[lines.start as usize..lines.end as usize];
        let packed;
        match op.relief {
            Some(Relief::Coalesced { wider_by }) => {
                packed = self.packing.pack(lines, bytes, wider_by);
                lines = &packed;
                bytes *= u32::from(wider_by);
            }
            Some(Relief::Uncontended) => crowd = crowd.min(1),
            _ => {}
        }
        let passes = if self.has_narrow_l1 { 2.0 } else { 1.0 };
        let for_lines = lines.len() as f64 * if lines.len() > 1 { passes } else { 1.0 };
        let for_data = (passes * f64::from(bytes) / f64::from(LINE_BYTES)).floor();
        let cycles = for_data.max(part * least.max(for_lines).max(self.cycles_of(op, wavefronts)));
        let is_load = matches!(op.kind, Kind::Load { .. });
        let start = self.take_l1(earliest.max(self.admits(!is_load)), cycles);
        self.usage[at].l1 += cycles;
        let end = match op.kind {
            Kind::Load { bypasses_l1, .. } => self.load(at, start, lines, is_local, bypasses_l1),
            Kind::Atomic => self.atomic(at, start, lines, crowd),
            _ => self.store(at, start, lines, is_local),
        };
        (start, end)
    }

    fn cycles_of(&self, op: &Op, wavefronts: Cost) -> f64 {
        let count = match op.relief {
            Some(Relief::Uncontended) => wavefronts.actual.min(wavefronts.ideal),
            // Lanes that read one word get 8 bytes a wavefront.
            Some(Relief::Coalesced { wider_by }) => {
                wavefronts.ideal * u32::from(wider_by).div_ceil(2)
            }
            _ => wavefronts.actual,
        };
        // An atomic reads and then writes.
        let passes = if self.has_narrow_l1 || op.kind == Kind::Atomic {
            2
        } else {
            1
        };
        f64::from(passes * count)
    }

    /// Holds L1 from `earliest` or as soon after as it is free, and gives that start.
    fn take_l1(&mut self, earliest: f64, cycles: f64) -> f64 {
        let start = earliest.max(self.l1_free);
        self.l1_free = start + cycles;
        start
    }

    /// The earliest time at which L1 takes a load from beyond it, or a store.
    fn admits(&self, is_store: bool) -> f64 {
        if is_store {
            self.stores_free.max(self.atomics_free) - STORE_BACKLOG
        } else {
            self.l2_free.max(self.dram_free) - LOAD_BACKLOG
        }
    }

    /// When the data is there.
    fn load(
        &mut self,
        at: InstId,
        start: f64,
        lines: &[Line],
        is_local: bool,
        bypasses_l1: bool,
    ) -> f64 {
        let mut end = start + L1_LATENCY + lines.len() as f64;
        for line in lines {
            let wanted = line.sectors();
            let cached = self.lines.entry(line.key).or_default();
            if cached.in_l1 == 0 || self.allocations - cached.last_use > self.l1_lines {
                cached.in_l1 = 0;
                self.allocations += u32::from(!bypasses_l1);
            }
            cached.last_use = self.allocations;
            let missing = if bypasses_l1 {
                wanted
            } else {
                wanted & !cached.in_l1
            };
            self.usage[at].read_from_l1 += f64::from(wanted.count_ones() * SECTOR_BYTES);
            self.usage[at].read_from_l2 += f64::from(missing.count_ones() * SECTOR_BYTES);
            if missing == 0 {
                end = end.max(cached.ready);
                continue;
            }
            let new = if is_local {
                0
            } else {
                missing & !cached.fetched
            };
            cached.fetched |= missing;
            cached.in_l1 |= if bypasses_l1 { 0 } else { missing };
            let sectors = f64::from(missing.count_ones()).max(LEAST_FOR_LINE);
            let ready = self.fetch(
                at,
                start,
                sectors,
                new.count_ones() * SECTOR_BYTES,
                self.sharing.dram_shares[at],
            );
            self.lines.entry(line.key).and_modify(|it| it.ready = ready);
            end = end.max(ready);
        }
        end
    }

    pub fn bulk_load(&mut self, at: InstId, start: f64, bytes: u32) -> f64 {
        /// What TMA takes over a plain load, by HPMLL/NVIDIA-Hopper-Benchmark.
        const TMA_LATENCY: f64 = 105.0;
        let sectors = f64::from(bytes / SECTOR_BYTES);
        self.usage[at].read_from_l1 += f64::from(bytes);
        self.usage[at].read_from_l2 += f64::from(bytes);
        self.fetch(
            at,
            start + TMA_LATENCY,
            sectors,
            bytes,
            self.sharing.bulk_dram_share,
        )
    }

    fn fetch(
        &mut self,
        at: InstId,
        start: f64,
        sectors: f64,
        new_bytes: u32,
        dram_share: f32,
    ) -> f64 {
        let mut ready = self.take_l2(at, start, sectors) + self.l2_latency;
        if new_bytes > 0 {
            self.usage[at].read_from_dram += f64::from(new_bytes) * f64::from(dram_share);
            let load = ((self.dram_free - start) / self.dram_latency).clamp(0.0, 1.0);
            let from_dram = self.take_dram(at, start, f64::from(new_bytes) * f64::from(dram_share));
            // Blocks that share data mostly ask for it at about the same time, and then all wait for DRAM.
            self.dram_credit += dram_share.sqrt();
            if self.dram_credit >= 1.0 {
                self.dram_credit -= 1.0;
                let latency = self.dram_latency * (1.0 + DRAM_SPREAD * load * self.exponential());
                ready = ready.max(from_dram + self.l2_latency + latency);
            }
        }
        ready
    }

    /// When it has left the multiprocessor.
    fn store(&mut self, at: InstId, start: f64, lines: &[Line], is_local: bool) -> f64 {
        let before = self.usage[at];
        for line in lines {
            let cached = self.lines.entry(line.key).or_default();
            let new_words = line.words & !cached.written_words;
            cached.written_words |= line.words;
            cached.fetched |= line.sectors();
            if is_local {
                self.allocations += u32::from(
                    cached.in_l1 == 0 || self.allocations - cached.last_use > self.l1_lines,
                );
                cached.in_l1 |= line.sectors();
                cached.last_use = self.allocations;
            }
            let sectors = WRITTEN_SECTOR * f64::from(line.sectors().count_ones());
            let is_partial = line
                .words
                .to_le_bytes()
                .iter()
                .any(|&it| it != 0 && it != u8::MAX);
            let least = if is_partial {
                self.partial_line
            } else {
                LEAST_FOR_LINE
            };
            self.take_l2(at, start, sectors.max(least));
            if !is_local {
                self.take_dram(
                    at,
                    start,
                    f64::from(4 * new_words.count_ones()) * f64::from(self.sharing.dram_shares[at]),
                );
            }
        }
        let after = self.usage[at];
        self.stores_free =
            self.stores_free.max(start) + (after.l2 - before.l2).max(after.dram - before.dram);
        self.stores_free
    }

    /// When its result is back.
    fn atomic(&mut self, at: InstId, start: f64, lines: &[Line], crowd: u32) -> f64 {
        let fetched = self.load(at, start, lines, false, true);
        let cycles = ATOMIC_CYCLES * f64::from(crowd) * f64::from(self.sharing.contention[at]);
        self.usage[at].atomics += cycles;
        self.atomics_free = self.atomics_free.max(start) + cycles;
        fetched.max(self.atomics_free + self.l2_latency)
    }

    /// When a fence that starts now has the answer of L2.
    pub fn fence(&self, start: f64) -> f64 {
        start + 2.0 * self.l2_latency
    }

    fn take_l2(&mut self, at: InstId, start: f64, sectors: f64) -> f64 {
        let cycles = sectors * self.l2_cycles_per_sector;
        self.usage[at].l2 += cycles;
        self.l2_free = self.l2_free.max(start) + cycles;
        self.l2_free
    }

    fn take_dram(&mut self, at: InstId, start: f64, bytes: f64) -> f64 {
        let cycles = bytes * self.dram_cycles_per_byte;
        self.usage[at].dram += cycles;
        self.usage[at].dram_bytes += bytes;
        self.dram_free = self.dram_free.max(start) + cycles;
        self.dram_free
    }

    /// With a mean of 1, and the same on every run.
    fn exponential(&mut self) -> f64 {
        self.random = self
            .random
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        -((f64::from(self.random >> 8) + 1.0) / f64::from(1 << 24)).ln()
    }
}
