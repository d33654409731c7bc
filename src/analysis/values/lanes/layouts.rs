//! Searches for a padding or an XOR swizzle that takes the bank conflicts out of an array in shared memory.
//!
//! A layout is *proved* if every request to the array, of every warp and iteration that was evaluated, is at
//! least as cheap under it, and stays aligned for its width.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::surveys::Requests;
use crate::analysis::facts::Facts;
use crate::interrupt;
use crate::isa::{self, Duty};
use crate::machine::{BANK_BYTES, Request};
use crate::model::{AccessKind, Inst, InstId, Space};

/// Layouts are ranked by so many of the requests that conflict. Only then is one held to all of them.
const RANKING_REQUESTS: usize = 24;
const MOST_PROOFS: usize = 12;

/// All sizes and positions are in bytes from the start of the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Padded {
        row: u32,
        padding: u32,
    },
    /// So many `bits` from `lowest` on are XORed with those that lie `shift` above them.
    Swizzled {
        bits: u32,
        lowest: u32,
        shift: u32,
    },
}

impl Layout {
    pub fn place_of(self, offset: u32) -> u32 {
        match self {
            Layout::Padded { row, padding } => {
                offset.wrapping_add((offset / row).wrapping_mul(padding))
            }
            Layout::Swizzled {
                bits,
                lowest,
                shift,
            } => offset ^ (offset >> shift & ((1 << bits) - 1) << lowest),
        }
    }

    /// `room` is what lies between the array's start and the next one's.
    fn extra_bytes(self, size: u32, room: u32) -> u32 {
        match self {
            Layout::Padded { row, padding } => size.div_ceil(row) * padding,
            Layout::Swizzled { bits, lowest, .. } => size
                .next_multiple_of(1 << (bits + lowest))
                .saturating_sub(room.max(size)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix {
    pub layout: Layout,
    pub extra_bytes: u32,
    /// The share of the array's excess wavefronts that stays.
    pub left: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Only those that remove as much as any; the swizzle first.
    Proved(Vec<Fix>),
    /// No layout removes half of the excess.
    NeitherHelps,
    /// This access may be to the array, and its addresses are not known.
    Unknown(InstId),
    /// No lane writes it, or none reads it, so a bulk copy or an MMA does.
    UsedInBulk,
}

#[derive(Clone, Debug)]
pub struct SharedArray {
    pub accesses: BTreeSet<InstId>,
    /// Those of its narrowest access.
    pub element_bytes: u32,
    pub remedy: Remedy,
}

/// A cubin does not tell where arrays lie. Accesses whose ranges overlap are taken to be to one array.
pub fn shared_arrays(facts: &Facts) -> Vec<SharedArray> {
    let requests = Requests::of(facts, Space::Shared);
    let mut ranges: Vec<(u32, u32, Vec<InstId>)> = Vec::new();
    let mut stores_by_line: BTreeMap<u32, usize> = BTreeMap::new();
    for (&at, own) in &requests.by_access {
        let addresses = own
            .iter()
            .flat_map(|(_, it)| it.active_lanes().map(|lane| (it.addresses[lane], it.bytes)));
        let start = addresses
            .clone()
            .map(|(address, _)| address)
            .min()
            .unwrap_or(u32::MAX);
        let end = addresses
            .map(|(address, bytes)| address.saturating_add(bytes))
            .max()
            .unwrap_or(0);
        // The copies that unrolling makes of a store each fill a part of one array.
        let inst = &facts.kernel.insts[at];
        let position = match inst.source.filter(|_| inst.effect.writes().is_some()) {
            Some(chain) => *stores_by_line.entry(chain).or_insert(ranges.len()),
            None => ranges.len(),
        };
        match ranges.get_mut(position) {
            Some(range) => {
                *range = (
                    range.0.min(start),
                    range.1.max(end),
                    [&range.2[..], &[at]].concat(),
                )
            }
            None => ranges.push((start, end, vec![at])),
        }
    }
    ranges.sort();
    ranges.dedup_by(|next, range| {
        let overlaps = next.0 < range.1;
        if overlaps {
            range.1 = range.1.max(next.1);
            range.2.append(&mut next.2);
        }
        overlaps
    });
    let mut lost = requests.uncertain.iter().copied();
    let lost = lost
        .find(|it| !requests.by_access.contains_key(it))
        .or_else(|| {
            let mut code = facts.kernel.code().iter();
            code.find(|&at| isa::has_unknown_banking(&facts.kernel.insts[at]))
        });
    let starts: Vec<u32> = ranges.iter().map(|it| it.0).collect();
    let resources = &facts.kernel.resources;
    let all_bytes = resources
        .shared_bytes
        .unwrap_or(0)
        .saturating_add(resources.dynamic_shared_bytes.unwrap_or(0));
    let array = |(start, end, accesses): (u32, u32, Vec<InstId>)| {
        let own = accesses.iter().flat_map(|at| &requests.by_access[at]);
        let search = Search {
            requests: own.map(|(_, it)| it).collect(),
            wavefronts: OnceCell::new(),
            start,
            size: end.saturating_sub(start),
            room: starts
                .iter()
                .copied()
                .find(|&it| it > start)
                .unwrap_or(all_bytes)
                .saturating_sub(start),
        };
        let effects = || accesses.iter().map(|&at| facts.kernel.insts[at].effect);
        let is_both_ways =
            effects().any(|it| it.writes().is_some()) && effects().any(|it| it.writes().is_none());
        let remedy = match accesses
            .iter()
            .copied()
            .find(|it| requests.uncertain.contains(it))
            .or(lost)
        {
            Some(at) => Remedy::Unknown(at),
            None if !is_both_ways && facts.kernel.insts.iter().any(uses_shared_in_bulk) => {
                Remedy::UsedInBulk
            }
            None => search.remedy(),
        };
        SharedArray {
            element_bytes: search.element_bytes(),
            remedy,
            accesses: accesses.into_iter().collect(),
        }
    };
    ranges.into_iter().map(array).collect()
}

fn uses_shared_in_bulk(inst: &Inst) -> bool {
    isa::bulk_copy(inst).is_some()
        || matches!(
            isa::duty(inst),
            Some(Duty::WarpgroupMma | Duty::TensorMemoryMma { .. })
        )
}

struct Search<'a> {
    requests: Vec<&'a Request>,
    /// Those that each takes as the array is.
    wavefronts: OnceCell<Vec<u32>>,
    start: u32,
    size: u32,
    room: u32,
}

impl Search<'_> {
    fn all_banks_bytes(&self) -> u32 {
        let banks = self.requests.first().map_or(1, |it| it.banks.count());
        banks * BANK_BYTES
    }

    fn element_bytes(&self) -> u32 {
        // The matrices of `ldmatrix` are of 16-bit elements, and wider accesses are mostly to vectors of floats.
        let bytes = |it: &&Request| match it.kind {
            AccessKind::Matrices(_) => 2,
            _ if it.bytes > 8 => 4,
            _ => it.bytes,
        };
        self.requests.iter().map(bytes).min().unwrap_or(4)
    }

    fn remedy(&self) -> Remedy {
        let excess = |it: &Request| {
            let cost = it.wavefronts();
            cost.actual.saturating_sub(cost.ideal)
        };
        let conflicting: Vec<&Request> = self
            .requests
            .iter()
            .copied()
            .filter(|it| excess(it) > 0)
            .collect();
        let step = conflicting.len().div_ceil(RANKING_REQUESTS).max(1) | 1;
        let few: Vec<&Request> = conflicting.iter().copied().step_by(step).collect();
        let all_excess: u32 = conflicting.iter().map(|it| excess(it)).sum();
        let widest = self
            .requests
            .iter()
            .map(|it| it.bytes.next_power_of_two())
            .fold(BANK_BYTES, u32::max);
        let best_of = |mut layouts: Vec<Layout>| {
            let left_of_few = |it: &Layout| {
                few.iter()
                    .map(|request| excess(&self.moved(request, *it)))
                    .sum::<u32>()
            };
            layouts.sort_by_cached_key(left_of_few);
            let mut best: Option<(u32, Layout)> = None;
            // Most layouts that harm another access do so at its first request, so a failure costs little.
            let proved = layouts
                .into_iter()
                .filter_map(|it| Some((self.prove(it)?, it)));
            for (left, layout) in proved.take(MOST_PROOFS) {
                if best.is_none_or(|it| left < it.0) {
                    best = Some((left, layout));
                }
                if left == 0 {
                    break;
                }
            }
            best.filter(|&(left, _)| 2 * left <= all_excess)
                .map(|(left, layout)| Fix {
                    layout,
                    extra_bytes: layout.extra_bytes(self.size, self.room),
                    left: f64::from(left) / f64::from(all_excess),
                })
        };
        if all_excess == 0 {
            return Remedy::NeitherHelps;
        }
        let mut fixes: Vec<Fix> = [
            swizzles(widest, self.all_banks_bytes()),
            self.paddings(&few, widest),
        ]
        .into_iter()
        .filter_map(best_of)
        .collect();
        let least = fixes.iter().map(|it| it.left).fold(1.0, f64::min);
        fixes.retain(|it| it.left == least);
        if fixes.is_empty() {
            Remedy::NeitherHelps
        } else {
            Remedy::Proved(fixes)
        }
    }

    fn moved(&self, request: &Request, layout: Layout) -> Request {
        let moved = |address: u32| {
            self.start
                .wrapping_add(layout.place_of(address.wrapping_sub(self.start)))
        };
        Request {
            addresses: request.addresses.iter().copied().map(moved).collect(),
            ..request.clone()
        }
    }

    /// The excess wavefronts that stay. `None` where some request gets costlier or loses its alignment.
    fn prove(&self, layout: Layout) -> Option<u32> {
        interrupt::check();
        let left = |(request, &before): (&&Request, &u32)| {
            let moved = self.moved(request, layout);
            let last_byte = |address: u32| {
                layout.place_of(
                    address
                        .wrapping_sub(self.start)
                        .wrapping_add(request.bytes - 1),
                )
            };
            let stays_whole = request.active_lanes().all(|lane| {
                let first_byte = moved.addresses[lane].wrapping_sub(self.start);
                moved.addresses[lane].is_multiple_of(request.bytes.next_power_of_two())
                    && last_byte(request.addresses[lane]).wrapping_sub(first_byte)
                        == request.bytes - 1
            });
            let cost = moved.wavefronts();
            (stays_whole && cost.actual <= before).then(|| cost.actual.saturating_sub(cost.ideal))
        };
        let as_it_is = || {
            self.requests
                .iter()
                .map(|it| it.wavefronts().actual)
                .collect()
        };
        self.requests
            .iter()
            .zip(self.wavefronts.get_or_init(as_it_is))
            .map(left)
            .sum()
    }

    /// The cheapest first. A row is as long as the distance between two lanes, or a part of that.
    fn paddings(&self, conflicting: &[&Request], widest: u32) -> Vec<Layout> {
        let mut rows = BTreeSet::from([self.all_banks_bytes()]);
        for request in conflicting {
            let addresses: Vec<u32> = request
                .active_lanes()
                .map(|it| request.addresses[it])
                .collect();
            for other in [1, 2, 4, 8, 16]
                .into_iter()
                .filter_map(|lane| addresses.get(lane))
            {
                let gap = other.abs_diff(addresses[0]);
                rows.extend(
                    [1, 2, 4, 8]
                        .into_iter()
                        .filter(|&it| gap.is_multiple_of(it))
                        .map(|it| gap / it),
                );
            }
        }
        rows.retain(|&row| row >= 2 * widest && row < self.size && row.is_multiple_of(widest));
        let paddings = (1..=8)
            .map(|count| count * widest)
            .filter(|&it| it < self.all_banks_bytes());
        let with_paddings = |&row: &u32| {
            paddings
                .clone()
                .filter(move |&it| 2 * it <= row)
                .map(move |padding| Layout::Padded { row, padding })
        };
        let mut layouts: Vec<Layout> = rows.iter().flat_map(with_paddings).collect();
        layouts.sort_by_key(|it| it.extra_bytes(self.size, self.room));
        layouts
    }
}

/// The simplest first. None parts the bytes of the widest access, and each moves them only among the banks.
fn swizzles(widest: u32, all_banks_bytes: u32) -> Vec<Layout> {
    const LONGEST_SHIFT: u32 = 10;
    let mut layouts = Vec::new();
    for bits in 1..=(all_banks_bytes / BANK_BYTES).ilog2() {
        for lowest in widest.ilog2()..=all_banks_bytes.ilog2() - bits {
            layouts.extend((bits..=LONGEST_SHIFT).map(|shift| Layout::Swizzled {
                bits,
                lowest,
                shift,
            }));
        }
    }
    layouts
}
