//! AMD's machine code, from GCN 3 to CDNA 4, RDNA 4 and gfx1250.

mod accesses;
mod banks;
mod conditions;
mod convention;
mod copies;
mod effect;
pub(super) mod flaws;
pub(super) mod flow;
pub(super) mod frame;
pub(super) mod help;
pub(super) mod idioms;
mod indexing;
mod kernel;
mod local_calls;
mod long_jumps;
mod machine;
mod modifiers;
pub(super) mod opcodes;
mod operands;
mod padding;
pub(super) mod parse;
mod places;
pub(super) mod print;
mod registers;
mod row;
pub(super) mod shape;
mod slots;
pub(super) mod spans;
mod split;
mod table;
pub(super) mod vopd;
mod vopd3;
pub(super) mod waits;

pub use self::conditions::{scalar_test, taken_if_flag_is};
pub use self::convention::ABI;
pub use self::kernel::from_listing;
pub use self::opcodes::is_opcode;
pub use self::operands::number;
use crate::isa::text::normalise;
use crate::model::{RegSet, Target, Value};

/// Whether assemblers and linkers fill the space after a function with this line.
pub fn is_filler(text: &str) -> bool {
    let inst = parse::instruction(0, &normalise(text), &mut String::new());
    padding::is_filler(&inst)
}

pub fn is_register(word: &str) -> bool {
    operands::register(word).is_some()
}

/// The registers that the operands of an instruction name.
pub fn named_registers(text: &str) -> RegSet {
    let inst = parse::instruction(0, &normalise(text), &mut String::new());
    let mut named = RegSet::EMPTY;
    for operand in &inst.operands {
        if let Value::Range { first, count } = operand.value {
            named.extend(first.run(count));
        }
    }
    named
}

/// The size of the instruction that starts with this word, not counting a literal.
pub fn least_bytes(first_word: u32, target: Target) -> u64 {
    let is_gfx12 = target
        .amd_family()
        .is_some_and(|it| it.has_split_counters());
    // The top six bits tell the encoding.
    match first_word >> 26 {
        // Buffer, image, sample and flat instructions.
        0x31 | 0x34 | 0x39 | 0x3b if is_gfx12 => 12,
        0x30.. => 8,
        _ => 4,
    }
}
