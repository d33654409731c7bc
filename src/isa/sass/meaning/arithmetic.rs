//! What instructions compute, for those that take part in addresses and conditions from Volta on.
//! An opcode or a form that is not here is not followed: its result is unknown, never wrong.

mod bits;
mod integers;
mod operands;
mod warp;

use self::operands::Builder;
use crate::isa::sass::table::opcodes;
use crate::model::{Arithmetic, Inst, Target};

pub use self::operands::{address_low_half, register_word, source_of, word_of};

pub fn of(inst: &Inst, target: Target) -> Option<Arithmetic> {
    let row = opcodes::row(inst.opcode);
    let describe = describer(row.name)?;
    let mut builder = Builder::new(inst, row, target);
    describe(&mut builder)?;
    Some(builder.code)
}

/// Whether `of` can tell anything of this opcode. It is much quicker to ask.
pub fn exists(inst: &Inst) -> bool {
    describer(opcodes::row(inst.opcode).name).is_some()
}

fn describer(opcode: &str) -> Option<fn(&mut Builder) -> Option<()>> {
    Some(match opcode {
        "MOV" | "CS2R" | "CS2UR" | "S2R" | "S2UR" => bits::copy,
        "LDC" | "LDCU" | "ULDC" => bits::load_constant,
        "HFMA2" => bits::pair_of_halves,
        "SEL" => bits::select,
        "LOP3" => bits::logic,
        "PLOP3" => bits::predicate_logic,
        "SHF" => bits::funnel_shift,
        "PRMT" => bits::permute,
        "SGXT" => bits::extend,
        "BMSK" => bits::mask,
        "POPC" => bits::count,
        "FLO" => bits::highest,
        "BREV" => bits::reverse,
        "P2R" | "UP2UR" => bits::pack_predicates,
        "R2P" | "UR2UP" => bits::unpack_predicates,
        "IADD" | "IADD3" | "VIADD" => integers::add,
        "IMAD" => integers::multiply_add,
        "LEA" => integers::shift_add,
        "IABS" => integers::magnitude,
        "IMNMX" | "VIMNMX" | "VIMNMX3" => integers::extreme,
        "VIADDMNMX" => integers::add_then_extreme,
        "ISETP" => integers::compare,
        "I2F" => integers::to_float,
        "MUFU" => integers::reciprocal,
        "F2I" => integers::from_float,
        "SHFL" => warp::shuffle,
        "VOTE" | "VOTEU" => warp::vote,
        "R2UR" => warp::from_first_lane,
        "ELECT" => warp::elect,
        _ => return None,
    })
}
