//! AMD's machine code, from GCN 3 to CDNA 4, RDNA 4 and gfx1250.

pub(super) mod meaning;
pub(super) mod table;
pub(super) mod text;

pub use self::meaning::conditions::{scalar_test, taken_if_flag_is};
pub use self::meaning::convention::ABI;
pub use self::meaning::kernel::from_listing;
pub use self::table::opcodes::is_opcode;
pub use self::text::operands::number;
use super::text::normalise;
use crate::model::{RegSet, Target, Value};

/// Whether assemblers and linkers fill the space after a function with this line.
pub fn is_filler(text: &str) -> bool {
    let inst = text::parse::instruction(0, &normalise(text), &mut String::new());
    meaning::padding::is_filler(&inst)
}

pub fn is_register(word: &str) -> bool {
    text::operands::register(word).is_some()
}

/// The registers that the operands of an instruction name.
pub fn named_registers(text: &str) -> RegSet {
    let inst = text::parse::instruction(0, &normalise(text), &mut String::new());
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
