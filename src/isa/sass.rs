//! NVIDIA's machine code, from Fermi to Blackwell.

mod accesses;
pub(super) mod arithmetic;
mod chips;
mod constants;
pub mod control;
mod convention;
pub(super) mod cooperation;
mod copies;
mod decode_address;
mod decode_immediate;
mod decode_operand;
mod decoder;
mod descriptor;
pub(super) mod flaws;
mod flow;
mod form;
mod form_operands;
pub(super) mod frame;
pub mod generation;
pub(super) mod help;
pub(super) mod idioms;
mod jump_tables;
pub(super) mod kernel;
mod link;
mod logic;
mod machine_code;
pub(super) mod memory_access;
mod mma;
pub(super) mod opcodes;
mod operand_widths;
mod parse;
pub(super) mod print;
mod row;
pub(super) mod shape;
mod site;
pub(super) mod spans;
mod special_registers;
mod split;
mod stack;
mod table;
mod texture;
mod timing;
mod waits;
mod widths;
mod word;
mod word_search;
pub(super) mod work;

pub use self::convention::ABI;
pub use self::decoder::Decoder;
pub use self::kernel::from_listing;
pub use self::link::{Links, Relocation, with_own_labels, without_loaded_address};
pub use self::machine_code::{DecodedCode, MachineCode};
pub use self::word_search::WordSearch;

pub fn is_opcode(name: &str) -> bool {
    opcodes::find(name).is_some()
}
