//! Typed positions of instructions, blocks and loops, so that one is never taken for another.

use index_vec::{Idx, IndexSlice, define_index_type};

define_index_type! {
    /// Position of an instruction in `Kernel::insts`, which is in address order.
    pub struct InstId = u32;
}

define_index_type! {
    /// Position of a block in `Cfg::blocks`, which is in address order.
    pub struct BlockId = u32;
    DISPLAY_FORMAT = "{}";
}

define_index_type! {
    /// Position of a loop in `Loops::all`. A loop comes before the loops around it.
    pub struct LoopId = u32;
}

impl InstId {
    pub const FIRST: InstId = InstId::from_raw_unchecked(0);

    /// The instruction just above; `None` for the first.
    pub fn previous(self) -> Option<InstId> {
        self.index().checked_sub(1).map(InstId::new)
    }
}

impl BlockId {
    pub const FIRST: BlockId = BlockId::from_raw_unchecked(0);

    /// The block just above, which need not be a predecessor; `None` for the first.
    pub fn previous(self) -> Option<BlockId> {
        self.index().checked_sub(1).map(BlockId::new)
    }
}

/// The ids from `start` up to `end`, without `end`. Rust's own ranges cannot step through newtypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IdRange<I> {
    pub start: I,
    pub end: I,
}

impl<I: Idx> IdRange<I> {
    pub fn new(start: I, end: I) -> IdRange<I> {
        IdRange { start, end }
    }

    /// Every id below `end`.
    pub fn up_to(end: I) -> IdRange<I> {
        IdRange::new(I::from_usize(0), end)
    }

    pub fn single(id: I) -> IdRange<I> {
        IdRange::new(id, I::from_usize(id.index() + 1))
    }

    pub fn len(self) -> usize {
        self.end.index().saturating_sub(self.start.index())
    }

    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    pub fn contains(self, id: I) -> bool {
        self.start <= id && id < self.end
    }

    pub fn iter(self) -> Ids<I> {
        Ids { left: self }
    }

    /// The entries that a table holds for these ids. The slice counts from 0, so it takes no ids.
    pub fn slice<T>(self, table: &IndexSlice<I, [T]>) -> &[T] {
        &table.raw[self.start.index()..self.end.index()]
    }
}

impl<I: Idx> IntoIterator for IdRange<I> {
    type Item = I;
    type IntoIter = Ids<I>;

    fn into_iter(self) -> Ids<I> {
        self.iter()
    }
}

/// Steps through an `IdRange`, from either end.
#[derive(Clone, Debug)]
pub struct Ids<I> {
    left: IdRange<I>,
}

impl<I: Idx> Iterator for Ids<I> {
    type Item = I;

    fn next(&mut self) -> Option<I> {
        if self.left.is_empty() {
            return None;
        }
        let id = self.left.start;
        self.left.start = I::from_usize(id.index() + 1);
        Some(id)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left.len(), Some(self.left.len()))
    }
}

impl<I: Idx> DoubleEndedIterator for Ids<I> {
    fn next_back(&mut self) -> Option<I> {
        if self.left.is_empty() {
            return None;
        }
        self.left.end = I::from_usize(self.left.end.index() - 1);
        Some(self.left.end)
    }
}

impl<I: Idx> ExactSizeIterator for Ids<I> {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_range_acts_as_a_range_of_numbers() {
        for (start, end) in [(0, 0), (0, 1), (2, 5), (5, 2)] {
            let ids = IdRange::new(InstId::new(start), InstId::new(end));
            assert!(ids.iter().map(InstId::index).eq(start..end));
            assert!(ids.iter().rev().map(InstId::index).eq((start..end).rev()));
            assert_eq!(ids.len(), (start..end).len());
            for at in 0..7 {
                assert_eq!(ids.contains(InstId::new(at)), (start..end).contains(&at));
            }
        }
    }
}
