//! What one execution of an instruction asks of memory, of a barrier or of the tensor cores.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::value::{Lanes, Numbers, Source, each_lane};
use super::walk::Code;
use super::warp::Warp;
use crate::analysis::values::lanes::Memory;
use crate::isa::{self, After, Duty};
use crate::machine::{Banks, Cost, Request};
use crate::model::{AccessKind, InstId, MemoryAccess, Space, WARP_LANES};

pub const LINE_BYTES: u32 = 128;
/// The arrays of local memory are named from here on.
const LOCAL_ARRAYS: u64 = 1 << 28;

/// The words of one cache line that a request touches.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub key: u64,
    pub words: u32,
}

impl Line {
    /// A bit for each of its four sectors.
    pub fn sectors(self) -> u8 {
        let bytes = self.words.to_le_bytes();
        (0..4).fold(0, |sectors, it| sectors | u8::from(bytes[it] != 0) << it)
    }
}

/// What one execution of an instruction needs beyond its opcode.
#[derive(Clone, Debug)]
pub enum Detail {
    /// No lane takes part.
    Skipped,
    Shared {
        wavefronts: Cost,
    },
    Cached {
        /// Positions in `Requests::lines`.
        lines: Range<u32>,
        /// What its lanes move.
        bytes: u32,
        /// Those of the shared side of a copy.
        wavefronts: Cost,
        is_local: bool,
        /// For an atomic, the most lanes that have one address.
        crowd: u32,
    },
    Constants {
        different: u32,
    },
    /// `warps` is 0 for all that have not exited.
    Barrier {
        number: u8,
        warps: u32,
    },
    Initialise {
        address: u32,
        count: u32,
    },
    /// With no parity, it waits for the phase in which the warp arrived.
    Wait {
        address: u32,
        parity: Option<bool>,
    },
    Arrive {
        address: u32,
        count: u32,
        bytes: u32,
    },
    Mma {
        cycles: u32,
        flops: u32,
    },
}

impl Detail {
    pub fn global_lines<'a>(&self, all: &'a [Line]) -> &'a [Line] {
        match self {
            Detail::Cached {
                lines,
                is_local: false,
                ..
            } => &all[lines.start as usize..lines.end as usize],
            _ => &[],
        }
    }
}

/// Whether the trace has a `Detail` for each execution of an instruction.
pub fn has_detail(duty: Option<Duty>, accesses: &[MemoryAccess]) -> bool {
    let needs_none = |duty| {
        matches!(
            duty,
            Duty::Fence { .. } | Duty::CloseCopyGroup | Duty::BulkLoad | Duty::WarpgroupMma
        )
    };
    duty.map_or(!accesses.is_empty(), |it| !needs_none(it))
}

pub struct Requests<'a> {
    code: &'a Code<'a>,
    pub lines: Vec<Line>,
    /// The accesses whose addresses, and the copies and MMAs whose sizes, come from data.
    pub is_guessed: IndexVec<InstId, bool>,
    /// Tells the stack of the warp that is being traced from those of the other resident ones.
    pub stack: u32,
    /// The last request of each access to shared memory, without its base, and its wavefronts.
    last_shared: FxHashMap<InstId, (Lanes, Numbers, Cost)>,
}

impl<'a> Requests<'a> {
    pub fn new(code: &'a Code) -> Requests<'a> {
        Requests {
            code,
            lines: Vec::new(),
            is_guessed: index_vec![false; code.analysis.kernel.insts.len()],
            stack: 0,
            last_shared: FxHashMap::default(),
        }
    }

    pub fn of_access(&mut self, at: InstId, warp: &mut Warp, lanes: Lanes) -> Detail {
        let mut wavefronts = Cost::default();
        for access in self.code.formulas.memory_accesses(at) {
            let address = warp.address_of(access, lanes);
            let enabled = warp.read(access.enabled);
            let lanes = match enabled.source {
                Source::Code => lanes & enabled.true_lanes(),
                _ => lanes,
            };
            self.is_guessed[at] |= address.source == Source::Data;
            let mut addresses = address.numbers();
            let first = self.lines.len();
            let space = warp.space_of(access);
            match space {
                Space::Shared => {
                    wavefronts = self.wavefronts(at, access, &addresses, lanes);
                    continue;
                }
                Space::Local => self.touch_stack(access, &addresses, lanes),
                _ => {
                    if self.is_waste_a_guess(at, Memory::Global) {
                        let base = addresses[0];
                        addresses = std::array::from_fn(|lane| {
                            base.wrapping_add(lane as u32 * access.bytes)
                        });
                    }
                    self.touch_array(access, address.array, &addresses, lanes);
                }
            }
            let is_broadcast = address.is_uniform() && space != Space::Local;
            return Detail::Cached {
                lines: first as u32..self.lines.len() as u32,
                bytes: access.bytes * if is_broadcast { 1 } else { lanes.count_ones() },
                wavefronts,
                is_local: space == Space::Local,
                crowd: if access.kind == AccessKind::Atomic {
                    crowd(&addresses, lanes)
                } else {
                    0
                },
            };
        }
        Detail::Shared { wavefronts }
    }

    /// Then it is taken to be ideal.
    fn is_waste_a_guess(&self, at: InstId, memory: Memory) -> bool {
        let predicted = self.code.analysis.lanes.at(at, memory);
        predicted
            .is_some_and(|it| it.rests_on_guess() && (memory == Memory::Shared || it.is_wasteful()))
    }

    fn wavefronts(
        &mut self,
        at: InstId,
        access: &MemoryAccess,
        addresses: &Numbers,
        lanes: Lanes,
    ) -> Cost {
        let base = addresses[lanes.trailing_zeros() as usize % WARP_LANES] & !15;
        let offsets = addresses.map(|it| it.wrapping_sub(base));
        if let Some((.., cost)) = self
            .last_shared
            .get(&at)
            .filter(|it| it.0 == lanes && it.1 == offsets)
        {
            return *cost;
        }
        let request = Request {
            kind: access.kind,
            bytes: access.bytes,
            banks: Banks::Nvidia,
            active: lanes.into(),
            addresses: (*addresses).into(),
            sources: None,
        };
        let mut cost = request.wavefronts();
        if self.is_waste_a_guess(at, Memory::Shared) {
            cost.actual = cost.actual.min(cost.ideal);
        }
        if access.kind == AccessKind::Atomic {
            // Lanes with one address take turns.
            cost.actual = cost.actual.max(crowd(addresses, lanes));
        }
        self.last_shared.insert(at, (lanes, offsets, cost));
        cost
    }

    fn touch_array(
        &mut self,
        access: &MemoryAccess,
        array: u32,
        addresses: &Numbers,
        lanes: Lanes,
    ) {
        let first = self.lines.len();
        let words = !u32::MAX.unbounded_shl(access.bytes.div_ceil(4));
        for lane in each_lane(lanes) {
            let key = u64::from(array) << 32 | u64::from(addresses[lane] / LINE_BYTES);
            self.touch(first, key, words << (addresses[lane] % LINE_BYTES / 4));
        }
    }

    /// In local memory, the words of a warp's lanes lie side by side.
    fn touch_stack(&mut self, access: &MemoryAccess, addresses: &Numbers, lanes: Lanes) {
        let first = self.lines.len();
        let array = LOCAL_ARRAYS + u64::from(self.stack);
        for word in 0..access.bytes.div_ceil(4) {
            for lane in each_lane(lanes) {
                self.touch(
                    first,
                    array << 32 | u64::from(addresses[lane] / 4 + word),
                    1 << lane,
                );
            }
        }
    }

    fn touch(&mut self, first: usize, key: u64, words: u32) {
        match self.lines[first..].iter_mut().rfind(|it| it.key == key) {
            Some(line) => line.words |= words,
            None => self.lines.push(Line { key, words }),
        }
    }

    pub fn of_duty(&mut self, at: InstId, duty: Duty, warp: &mut Warp, lanes: Lanes) -> Detail {
        /// What a stage of a pipeline is taken to hold, where its size is not in the code.
        const ASSUMED_STAGE_BYTES: u32 = 32 * 1024;
        /// 128 by 128.
        const ASSUMED_SHAPE: (u32, u32) = (128, 128);

        let inst = &self.code.analysis.kernel.insts[at];
        let address = isa::barrier_address(inst).map_or(0, |(steps, address)| {
            warp.run_steps(&steps, lanes);
            // The top byte names a block of the cluster, and each of those does for the others what they do for it.
            warp.read(address).in_first_of(lanes) & 0x00ff_ffff
        });
        let number = |input| warp.read(input).in_first_of(lanes);
        let known = |input| {
            Some(warp.read(input))
                .filter(|it| it.source == Source::Code)
                .map(|it| it.in_first_of(lanes))
        };
        match duty {
            Duty::Barrier {
                number: barrier,
                threads,
                ..
            } => Detail::Barrier {
                number: (number(barrier) % 16) as u8,
                warps: known(threads).unwrap_or(0) / WARP_LANES as u32,
            },
            Duty::LoadConstant { index } => {
                let indices = warp.read(index).numbers();
                let is_first = |&lane: &usize| {
                    each_lane(lanes).find(|&it| indices[it] == indices[lane]) == Some(lane)
                };
                let different = if warp.read(index).is_uniform() {
                    1
                } else {
                    each_lane(lanes).filter(is_first).count()
                };
                Detail::Constants {
                    different: different as u32,
                }
            }
            Duty::InitialiseMbarrier { state } => Detail::Initialise {
                address,
                count: isa::mbarrier_count(number(state)),
            },
            Duty::WaitOnMbarrier { parity } => {
                let is_token = warp.read(parity).source == Source::Data;
                Detail::Wait {
                    address,
                    parity: (!is_token).then(|| number(parity) >> 31 == 1),
                }
            }
            Duty::Arrive { count, bytes, .. } => {
                self.is_guessed[at] |= known(bytes).is_none();
                // A uniform instruction runs once for the warp.
                let threads = if matches!(
                    duty,
                    Duty::Arrive {
                        after: After::Mmas,
                        ..
                    }
                ) {
                    1
                } else {
                    lanes.count_ones()
                };
                Detail::Arrive {
                    address,
                    count: number(count).saturating_mul(threads),
                    bytes: known(bytes).unwrap_or(ASSUMED_STAGE_BYTES).min(1 << 20),
                }
            }
            Duty::TensorMemoryMma {
                descriptor,
                is_pair,
                has_a_in_shared,
            } => {
                self.is_guessed[at] |= known(descriptor).is_none();
                let (m, n) = known(descriptor).map_or(ASSUMED_SHAPE, isa::mma_shape);
                let blocks = 1 + u32::from(is_pair);
                let rows = m / blocks;
                // It takes the longer of multiplying and of reading its operands from shared memory. The rule
                // is from the measurements of SemiAnalysisAI/microbench-blackwell.
                let multiplying = if is_pair && m == 128 { n / 4 } else { n / 2 };
                let reading = (rows * u32::from(has_a_in_shared) + n / blocks) / 4;
                // The code does not tell K from the type, so this counts halves.
                Detail::Mma {
                    cycles: multiplying.max(reading),
                    flops: 2 * rows * n * 16,
                }
            }
            _ => Detail::Skipped,
        }
    }
}

/// The most lanes that have one address.
fn crowd(addresses: &Numbers, lanes: Lanes) -> u32 {
    let sharing = |lane: usize| {
        each_lane(lanes)
            .filter(|&it| addresses[it] == addresses[lane])
            .count()
    };
    each_lane(lanes).map(sharing).max().unwrap_or(0) as u32
}
