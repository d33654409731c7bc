//! What a launch would take with some cost taken out. The paths and the addresses stay as they were traced.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::launch::Launch;
use super::model::{Model, Scenario, Setup};
use super::multiprocessor::Wanted;
use super::ops::{Gate, Kind, Op};
use super::requests::{LINE_BYTES, Line};
use super::totals::Totals;
use super::trace::Traces;
use crate::model::Resource;
use crate::model::{InstId, Pipe, PipeCycles};

/// A change to what one instruction costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relief {
    Removed,
    /// One execution does the work of so many.
    Merged(u8),
    /// So many of its kind are in flight together, and share one wait.
    Overlapped(u8),
    /// An atomic whose result nothing waits for.
    Unanswered,
    /// Its lanes' bytes lie side by side, and it also moves those of its neighbours that are removed.
    Coalesced {
        wider_by: u8,
    },
    /// No lanes take turns: at a bank, at an atomic's address or at the cache of constants.
    Uncontended,
    /// An integer instruction does its work.
    OnAlu,
    /// It is in the instruction cache.
    Fetched,
}

impl Relief {
    /// Whether a warp does not issue the instruction, at a position of its trace.
    pub(super) fn leaves_out(self, position: usize, warp: usize) -> bool {
        match self {
            Relief::Removed => true,
            Relief::Merged(count) => {
                // A hash, since a loop's length may be a multiple of the count.
                let mixed = ((position + 977 * warp) as u32).wrapping_mul(0x9e37_79b1);
                mixed > u32::MAX / u32::from(count)
            }
            _ => false,
        }
    }

    /// The share of its executions that are issued.
    pub(super) fn issued_share(self) -> f64 {
        match self {
            Relief::Removed => 0.0,
            Relief::Merged(count) => 1.0 / f64::from(count),
            _ => 1.0,
        }
    }

    fn apply(self, op: &mut Op) {
        op.relief = Some(self);
        match self {
            Relief::Unanswered => op.signals_done = None,
            Relief::Fetched => op.misses_cache = false,
            Relief::OnAlu => {
                const CYCLES: u32 = 2;
                op.kind = Kind::Plain;
                op.latency = 2 * CYCLES;
                op.gates = [(Gate::Alu, CYCLES), (Gate::Open, 0)];
                op.pipes = PipeCycles::default();
                op.pipes[Pipe::Alu] = CYCLES.into();
            }
            _ => {}
        }
    }
}

/// Lays the bytes of requests out anew, each request's side by side. One that is repeated finds its old place.
#[derive(Default)]
pub struct Packing {
    places: FxHashMap<(u64, u32), u64>,
    lines_used: u64,
}

impl Packing {
    pub fn pack(&mut self, lines: &[Line], lane_bytes: u32, wider_by: u8) -> SmallVec<[Line; 8]> {
        const PACKED_ARRAY: u64 = 1 << 62;
        const LINE_WORDS: u32 = LINE_BYTES / 4;
        let Some(first) = lines.first() else {
            return SmallVec::new();
        };
        let touched: u32 = lines.iter().map(|it| it.words.count_ones()).sum();
        let words = (lane_bytes.min(4 * touched) * u32::from(wider_by)).div_ceil(4);
        let count = words.div_ceil(LINE_WORDS);
        let place = *self
            .places
            .entry((first.key, first.words))
            .or_insert_with(|| {
                self.lines_used += u64::from(count);
                self.lines_used - u64::from(count)
            });
        let line = |number: u32| Line {
            key: PACKED_ARRAY + place + u64::from(number),
            words: !u32::MAX.unbounded_shl(words - number * LINE_WORDS),
        };
        (0..count).map(line).collect()
    }
}

/// A simulation of the code as it is, which what-ifs are held against.
pub struct Baseline<'a> {
    pub totals: Totals<'a>,
}

impl<'a> Baseline<'a> {
    pub fn of(model: &'a Model<'a>, scenario: Scenario) -> Baseline<'a> {
        let wanted = match scenario {
            Scenario::AsLaunched => Wanted::Reasons,
            _ => Wanted::TimeAlone,
        };
        Baseline {
            totals: Totals::of(model.setup(scenario), wanted),
        }
    }

    /// The share of the time that goes with some changes.
    pub fn saving(&self, changes: &[(InstId, Relief)]) -> f64 {
        let setup = self.totals.setup;
        let mut ops = setup.ops.clone();
        let mut sharing = setup.sharing.clone();
        for &(at, relief) in changes {
            relief.apply(&mut ops[at]);
            // No neighbour fetches the rest of its sectors any more, since they have no rest.
            if matches!(relief, Relief::Coalesced { .. }) && sharing.is_shared_by_halo[at] {
                sharing.dram_shares[at] = 1.0;
            }
        }
        self.saving_with(Setup {
            ops: &ops,
            sharing: &sharing,
            ..setup
        })
    }

    /// More warps only fill the cycles in which the busiest unit idles.
    pub fn most_saving_with_more_warps(&self) -> f64 {
        let totals = &self.totals;
        self.saving_at(totals.busiest_cycles() + totals.overhead())
    }

    pub fn saving_with_resident_blocks(&self, resident_blocks: u32) -> f64 {
        let setup = self.totals.setup;
        if setup.launch.blocks_on_busiest() <= setup.launch.resident_blocks.into() {
            return 0.0;
        }
        let launch = Launch {
            resident_blocks,
            ..setup.launch.clone()
        };
        let traces = Traces::of(setup.code, &launch, setup.counts);
        self.saving_with(Setup {
            launch: &launch,
            traces: &traces,
            ..setup
        })
    }

    fn saving_with(&self, setup: Setup) -> f64 {
        self.saving_at(Totals::of(setup, Wanted::TimeAlone).cycles())
    }

    fn saving_at(&self, cycles: f64) -> f64 {
        (1.0 - cycles / self.totals.cycles()).max(0.0)
    }

    /// If the work could be cut so that all multiprocessors stay as busy as the busiest is in its first wave.
    pub fn saving_with_even_spread(&self) -> f64 {
        let launch = self.totals.launch();
        let totals = &self.totals;
        let blocks_each = launch.grid.blocks() as f64 / f64::from(launch.figures.multiprocessors);
        let spread = totals.cycles_per_block_when_full() * blocks_each;
        let of_whole_chip = totals
            .busy_cycles
            .iter()
            .filter(|it| matches!(it.0, Resource::Dram | Resource::Atomics));
        let least = of_whole_chip
            .map(|&(_, cycles)| cycles)
            .fold(spread, f64::max);
        self.saving_at(least + totals.overhead())
    }
}
