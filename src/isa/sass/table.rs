//! Every opcode, one row each, in a file for each family.

mod asynchronous;
pub mod chips;
mod control;
mod convert;
mod fields;
mod float;
pub mod form;
mod integer;
mod matrix;
mod memory;
mod moves;
pub mod opcodes;
pub mod operands;
pub mod row;
pub mod special_registers;
mod textures;
mod vocabulary;

use self::row::Row;

pub const FAMILIES: &[&[Row]] = &[
    float::ROWS,
    integer::ROWS,
    convert::ROWS,
    moves::ROWS,
    matrix::ROWS,
    memory::ROWS,
    asynchronous::ROWS,
    textures::ROWS,
    control::ROWS,
];
