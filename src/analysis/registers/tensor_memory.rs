//! How much of Blackwell's tensor memory a block allocates.

use crate::analysis::facts::Facts;
use crate::analysis::values::offsets::{Offset, Offsets};
use crate::isa;

/// It is allocated in units of this many columns.
const COLUMNS_PER_UNIT: u32 = 32;
/// All that a multiprocessor has.
pub const ALL_COLUMNS: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorMemory {
    Unused,
    /// The largest allocation, where there are several.
    Columns(u32),
    /// The size of an allocation is not a constant.
    UnknownSize,
}

impl TensorMemory {
    pub fn of(facts: &Facts) -> TensorMemory {
        let mut offsets = Offsets::new(facts);
        let mut largest = None;
        for at in facts.kernel.code() {
            let Some(reg) = isa::tensor_memory_request(&facts.kernel.insts[at]) else {
                continue;
            };
            match offsets.before(at, reg) {
                Offset::Constant(units)
                    if (1..=ALL_COLUMNS / COLUMNS_PER_UNIT).contains(&units) =>
                {
                    largest = largest.max(Some(units * COLUMNS_PER_UNIT));
                }
                _ => return TensorMemory::UnknownSize,
            }
        }
        largest.map_or(TensorMemory::Unused, TensorMemory::Columns)
    }
}
