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
use crate::model::{AccessKind, Inst, InstId, Kernel, Space};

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

/// The bytes that some accesses reach.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    start: u32,
    end: u32,
    accesses: Vec<InstId>,
}

impl Span {
    const EMPTY: Span = Span {
        start: u32::MAX,
        end: 0,
        accesses: Vec::new(),
    };
}

/// A cubin does not tell where arrays lie. Accesses whose spans overlap are taken to be to one array.
fn spans(kernel: &Kernel, requests: &Requests) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut stores_by_line: BTreeMap<u32, usize> = BTreeMap::new();
    for (&at, own) in &requests.by_access {
        // The copies that unrolling makes of a store each fill a part of one array.
        let inst = &kernel.insts[at];
        let position = match inst.source.filter(|_| inst.effect.writes().is_some()) {
            Some(chain) => *stores_by_line.entry(chain).or_insert(spans.len()),
            None => spans.len(),
        };
        if position == spans.len() {
            spans.push(Span::EMPTY);
        }
        let span = &mut spans[position];
        span.accesses.push(at);
        for (_, request) in own {
            for address in request.active_lanes().map(|lane| request.addresses[lane]) {
                span.start = span.start.min(address);
                span.end = span.end.max(address.saturating_add(request.bytes));
            }
        }
    }
    spans.sort();
    spans.dedup_by(|next, span| {
        let overlaps = next.start < span.end;
        if overlaps {
            span.end = span.end.max(next.end);
            span.accesses.append(&mut next.accesses);
        }
        overlaps
    });
    spans
}

pub fn shared_arrays(facts: &Facts) -> Vec<SharedArray> {
    let kernel = &facts.kernel;
    let requests = Requests::of(facts, Space::Shared);
    let spans = spans(kernel, &requests);
    // An access with no known address may be to any array.
    let is_lost = |at: &InstId| !requests.by_access.contains_key(at);
    let has_unknown_banking = |&at: &InstId| isa::has_unknown_banking(&kernel.insts[at]);
    let lost = requests.uncertain.iter().copied().find(is_lost);
    let lost = lost.or_else(|| kernel.code().iter().find(has_unknown_banking));
    let static_bytes = kernel.resources.shared_bytes.unwrap_or(0);
    let all_bytes = static_bytes.saturating_add(kernel.resources.dynamic_shared_bytes.unwrap_or(0));
    let array = |span: &Span| {
        let mut accesses = span.accesses.iter().copied();
        let own = accesses.clone().flat_map(|at| &requests.by_access[&at]);
        let next_start = spans.iter().map(|it| it.start).find(|&it| it > span.start);
        let search = Search {
            requests: own.map(|(_, it)| it).collect(),
            wavefronts: OnceCell::new(),
            start: span.start,
            size: span.end.saturating_sub(span.start),
            room: next_start.unwrap_or(all_bytes).saturating_sub(span.start),
        };
        let is_store = |at: InstId| kernel.insts[at].effect.writes().is_some();
        let is_one_way = accesses.clone().all(is_store) || !accesses.clone().any(is_store);
        let remedy = match accesses.find(|it| requests.uncertain.contains(it)).or(lost) {
            Some(at) => Remedy::Unknown(at),
            None if is_one_way && kernel.insts.iter().any(uses_shared_in_bulk) => {
                Remedy::UsedInBulk
            }
            None => search.remedy(),
        };
        SharedArray {
            element_bytes: search.element_bytes(),
            remedy,
            accesses: span.accesses.iter().copied().collect(),
        }
    };
    spans.iter().map(array).collect()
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
        let mut conflicting = self.requests.clone();
        conflicting.retain(|it| excess(it) > 0);
        let all_excess: u32 = conflicting.iter().map(|it| excess(it)).sum();
        if all_excess == 0 {
            return Remedy::NeitherHelps;
        }
        let step = conflicting.len().div_ceil(RANKING_REQUESTS) | 1;
        let few: Vec<&Request> = conflicting.into_iter().step_by(step).collect();
        let widths = self.requests.iter().map(|it| it.bytes.next_power_of_two());
        let widest = widths.fold(BANK_BYTES, u32::max);
        let swizzle = self.best_of(swizzles(widest, self.all_banks_bytes()), &few);
        let padding = self.best_of(self.paddings(&few, widest), &few);
        let best = swizzle.into_iter().chain(padding);
        let least = best.clone().map(|(left, _)| left).min();
        let Some(least) = least.filter(|&left| 2 * left <= all_excess) else {
            return Remedy::NeitherHelps;
        };
        let fixes = best
            .filter(|&(left, _)| left == least)
            .map(|(_, layout)| Fix {
                layout,
                extra_bytes: layout.extra_bytes(self.size, self.room),
                left: f64::from(least) / f64::from(all_excess),
            });
        Remedy::Proved(fixes.collect())
    }

    /// The proved layout that leaves the fewest excess wavefronts, with their number. A `few` requests rank them.
    fn best_of(&self, mut layouts: Vec<Layout>, few: &[&Request]) -> Option<(u32, Layout)> {
        let left_of_few = |&layout: &Layout| -> u32 {
            few.iter().map(|it| excess(&self.moved(it, layout))).sum()
        };
        layouts.sort_by_cached_key(left_of_few);
        // Most layouts that harm another access do so at its first request, so a failure costs little.
        let proved = layouts.iter().filter_map(|&it| Some((self.prove(it)?, it)));
        let mut best: Option<(u32, Layout)> = None;
        for (left, layout) in proved.take(MOST_PROOFS) {
            if best.is_none_or(|it| left < it.0) {
                best = Some((left, layout));
            }
            if left == 0 {
                break;
            }
        }
        best
    }

    fn place_of(&self, address: u32, layout: Layout) -> u32 {
        let offset = layout.place_of(address.wrapping_sub(self.start));
        self.start.wrapping_add(offset)
    }

    fn moved(&self, request: &Request, layout: Layout) -> Request {
        let addresses = request.addresses.iter();
        Request {
            addresses: addresses.map(|&it| self.place_of(it, layout)).collect(),
            ..request.clone()
        }
    }

    /// The excess wavefronts that stay. `None` where some request gets costlier or loses its alignment.
    fn prove(&self, layout: Layout) -> Option<u32> {
        interrupt::check();
        let requests = self.requests.iter();
        let as_it_is = || requests.clone().map(|it| it.wavefronts().actual).collect();
        let mut left = 0;
        for (&before, request) in self.wavefronts.get_or_init(as_it_is).iter().zip(requests) {
            let moved = self.moved(request, layout);
            let stays_whole = request.active_lanes().all(|lane| {
                let first_byte = moved.addresses[lane];
                let last_byte = request.addresses[lane].wrapping_add(request.bytes - 1);
                first_byte.is_multiple_of(request.bytes.next_power_of_two())
                    && self.place_of(last_byte, layout).wrapping_sub(first_byte)
                        == request.bytes - 1
            });
            let cost = moved.wavefronts();
            if !stays_whole || cost.actual > before {
                return None;
            }
            left += cost.actual.saturating_sub(cost.ideal);
        }
        Some(left)
    }

    /// The cheapest first. A row is as long as the distance between two lanes, or a part of that.
    fn paddings(&self, conflicting: &[&Request], widest: u32) -> Vec<Layout> {
        let mut rows = BTreeSet::from([self.all_banks_bytes()]);
        for request in conflicting {
            let lanes = request.active_lanes();
            let addresses: Vec<u32> = lanes.map(|it| request.addresses[it]).collect();
            for other in [1, 2, 4, 8, 16].iter().filter_map(|&it| addresses.get(it)) {
                let gap = other.abs_diff(addresses[0]);
                let parts = [1, 2, 4, 8].iter().filter(|&&it| gap.is_multiple_of(it));
                rows.extend(parts.map(|it| gap / it));
            }
        }
        rows.retain(|&row| row >= 2 * widest && row < self.size && row.is_multiple_of(widest));
        let mut layouts = Vec::new();
        for row in rows {
            for padding in (1..=8).map(|count| count * widest) {
                if padding < self.all_banks_bytes() && 2 * padding <= row {
                    layouts.push(Layout::Padded { row, padding });
                }
            }
        }
        layouts.sort_by_key(|it| it.extra_bytes(self.size, self.room));
        layouts
    }
}

fn excess(request: &Request) -> u32 {
    let cost = request.wavefronts();
    cost.actual.saturating_sub(cost.ideal)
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
