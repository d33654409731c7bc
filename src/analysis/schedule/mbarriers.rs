//! Groups the waits, arrivals and copies of an asynchronous pipeline by the mbarrier that they name.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::facts::Facts;
use crate::analysis::values::offsets::{Offset, Offsets};
use crate::isa::{self, BarrierUse};
use crate::model::InstId;

/// No pipeline has more stages than fit in this.
const LARGEST_ARRAY_BYTES: u32 = 16 * 8;

/// One mbarrier, or an array of them with one for each stage.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mbarrier {
    /// In shared memory.
    pub offset: u32,
    pub is_array: bool,
    /// These are in address order.
    pub waits: Vec<InstId>,
    /// Arrivals, and copies whose bytes it counts.
    pub signals: Vec<InstId>,
}

#[derive(Clone, Debug, Default)]
pub struct Mbarriers {
    /// By offset. An instruction whose address does not tell is in none.
    pub all: Vec<Mbarrier>,
    /// Some address took too many steps to follow.
    pub is_cut_short: bool,
}

impl Mbarriers {
    pub fn of(facts: &Facts) -> Mbarriers {
        let mut offsets = Offsets::new(facts);
        let mut by_offset = group_by_offset(facts, &mut offsets);
        merge_stages(&mut by_offset);
        Mbarriers {
            all: by_offset.into_values().collect(),
            is_cut_short: offsets.is_cut_short,
        }
    }

    pub fn waited_on_by(&self, at: InstId) -> Option<&Mbarrier> {
        self.all.iter().find(|it| it.waits.contains(&at))
    }

    pub fn signalled_by(&self, at: InstId) -> Option<&Mbarrier> {
        self.all.iter().find(|it| it.signals.contains(&at))
    }
}

fn group_by_offset(facts: &Facts, offsets: &mut Offsets) -> BTreeMap<u32, Mbarrier> {
    let mut by_offset: BTreeMap<u32, Mbarrier> = BTreeMap::new();
    for at in facts.kernel.code() {
        let inst = &facts.kernel.insts[at];
        let usage = match isa::barrier_use(inst) {
            None | Some(BarrierUse::Initialise) => continue,
            Some(usage) => usage,
        };
        let Some((code, address)) = isa::barrier_address(inst) else {
            continue;
        };
        let found = offsets.of_input(at, &code, address).within_block();
        let (Offset::Constant(offset) | Offset::Indexed(offset)) = found else {
            continue;
        };
        let barrier = by_offset.entry(offset).or_default();
        barrier.offset = offset;
        barrier.is_array |= found == Offset::Indexed(offset);
        if usage == BarrierUse::Wait {
            barrier.waits.push(at);
        } else {
            barrier.signals.push(at);
        }
    }
    by_offset
}

/// Where a loop's first iterations are peeled off, they name their stages by constants. A barrier needs both a
/// wait and a signal, so one that lacks either and lies just above an array's start is a stage of that array.
fn merge_stages(by_offset: &mut BTreeMap<u32, Mbarrier>) {
    let mut starts = BTreeSet::new();
    for barrier in std::mem::take(by_offset).into_values() {
        let is_half = barrier.waits.is_empty() || barrier.signals.is_empty();
        let start = starts
            .last()
            .filter(|&start| barrier.offset - start < LARGEST_ARRAY_BYTES);
        if is_half
            && !barrier.is_array
            && let Some(array) = start.and_then(|start| by_offset.get_mut(start))
            && array.is_array
        {
            array.waits.extend(barrier.waits);
            array.waits.sort_unstable();
            array.signals.extend(barrier.signals);
            array.signals.sort_unstable();
        } else {
            starts.insert(barrier.offset);
            by_offset.insert(barrier.offset, barrier);
        }
    }
}
