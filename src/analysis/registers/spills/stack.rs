//! Every load and store of the stack, spill or not, and the slots that they touch.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::flow::cfg::Cfg;
use crate::isa::{self, StackUse};
use crate::model::{IdRange, InstId, Kernel};

const SLOT_BYTES: u32 = 4;

/// Four bytes of a stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// The entry of the subroutine that owns the frame.
    pub frame: InstId,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillKind {
    Store,
    Reload,
}

/// A store to the stack or a load from it. `Spills` keeps those that are spills.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spill {
    pub at: InstId,
    pub kind: SpillKind,
    pub bytes: u32,
    /// Positions in `Spills::slots`; empty where the address is computed.
    pub slots: Range<usize>,
}

/// How a kernel uses its stack.
pub struct Stack {
    /// In address order.
    pub accesses: Vec<Spill>,
    /// The slots that are accessed by a fixed address, by frame and then by offset.
    pub slots: Vec<Slot>,
    /// The highest offset that an address is computed from: an array or a struct starts there.
    pub highest_array_start: Option<u32>,
}

impl Stack {
    /// `None` where nothing is loaded from the stack or stored to it.
    pub fn of(kernel: &Kernel, cfg: &Cfg) -> Option<Stack> {
        let mut uses = Vec::new();
        for at in kernel.inst_ids() {
            if let Some(stack_use) = isa::stack_use(kernel, at) {
                uses.push((at, stack_use));
            }
        }
        if uses.is_empty() {
            return None;
        }
        let frames = Frames::of(kernel, cfg);
        let mut stack = Stack {
            accesses: Vec::new(),
            slots: Vec::new(),
            highest_array_start: None,
        };
        for &(at, stack_use) in &uses {
            if let StackUse::Slot { offset, bytes } = stack_use {
                stack.slots.extend(frames.slots(at, offset, bytes));
            }
        }
        stack.slots.sort_unstable();
        stack.slots.dedup();

        for (at, stack_use) in uses {
            match stack_use {
                StackUse::Slot { offset, bytes } => {
                    let slots = stack.positions_of(frames.slots(at, offset, bytes));
                    stack.add_access(kernel, at, bytes, slots);
                }
                StackUse::Indexed { bytes } => {
                    stack.add_access(kernel, at, bytes, 0..0);
                    stack.add_array_start(0);
                }
                StackUse::AddressTaken(offset) => stack.add_array_start(offset),
            }
        }
        debug_assert!(stack.accesses.is_sorted_by(|a, b| a.at < b.at));
        (!stack.accesses.is_empty()).then_some(stack)
    }

    /// Where consecutive slots stand in `self.slots`.
    fn positions_of(&self, mut slots: impl ExactSizeIterator<Item = Slot>) -> Range<usize> {
        let count = slots.len();
        let Some(first) = slots.next() else {
            return 0..0;
        };
        let start = self.slots.partition_point(|&slot| slot < first);
        start..start + count
    }

    fn add_access(&mut self, kernel: &Kernel, at: InstId, bytes: u8, slots: Range<usize>) {
        let is_store = kernel.insts[at].effect.writes().is_some();
        self.accesses.push(Spill {
            at,
            kind: if is_store {
                SpillKind::Store
            } else {
                SpillKind::Reload
            },
            bytes: bytes.into(),
            slots,
        });
    }

    fn add_array_start(&mut self, offset: u32) {
        self.highest_array_start = self.highest_array_start.max(Some(offset));
    }
}

/// Of accesses in address order, the one that an instruction makes.
pub fn access_at(accesses: &[Spill], at: InstId) -> Option<&Spill> {
    let index = accesses
        .binary_search_by_key(&at, |access| access.at)
        .ok()?;
    Some(&accesses[index])
}

/// Of accesses in address order, those that some instructions make.
pub fn accesses_in(accesses: &[Spill], insts: IdRange<InstId>) -> &[Spill] {
    let count_before = |at: InstId| accesses.partition_point(|access| access.at < at);
    &accesses[count_before(insts.start)..count_before(insts.end)]
}

/// Which frame each subroutine uses: its own if it moves the stack pointer, or else the kernel's.
struct Frames {
    /// From the entry of each subroutine to the entry of the one that owns its frame.
    owners: BTreeMap<InstId, InstId>,
}

impl Frames {
    fn of(kernel: &Kernel, cfg: &Cfg) -> Frames {
        let mut owners = BTreeMap::from([(InstId::FIRST, InstId::FIRST)]);
        for callee in cfg.callees() {
            owners.insert(cfg.blocks[callee].insts.start, InstId::FIRST);
        }
        if let Some(stack_pointer) = kernel.target.stack_pointer() {
            for (at, inst) in kernel.insts.iter_enumerated() {
                if inst.writes_reg(stack_pointer)
                    && let Some((&entry, owner)) = owners.range_mut(..=at).next_back()
                {
                    *owner = entry;
                }
            }
        }
        Frames { owners }
    }

    /// The slots that an instruction touches with an access of `bytes` at `offset`.
    fn slots(
        &self,
        at: InstId,
        offset: u32,
        bytes: u8,
    ) -> impl ExactSizeIterator<Item = Slot> + use<> {
        let subroutine = self.owners.range(..=at).next_back();
        let frame = subroutine.map_or(InstId::FIRST, |(_, &owner)| owner);
        let first = offset / SLOT_BYTES;
        let end = offset.saturating_add(bytes.into()).div_ceil(SLOT_BYTES);
        (first..end).map(move |number| Slot {
            frame,
            offset: number * SLOT_BYTES,
        })
    }
}
