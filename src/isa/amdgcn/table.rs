//! Every family of opcodes. To add an opcode, add a row, or its stem to a row that fits.

mod control;
mod memory;
pub mod modifiers;
pub mod opcodes;
pub mod row;
mod scalar;
pub mod slots;
mod vector;

use self::row::Row;

pub const FAMILIES: &[&[Row]] = &[
    scalar::ARITHMETIC,
    control::FLOW,
    control::WAITS,
    control::MACHINE_STATE,
    memory::SCALAR,
    memory::VECTOR,
    memory::LDS,
    vector::ARITHMETIC,
    vector::ACROSS_LANES,
];
