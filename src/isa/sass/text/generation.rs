//! Tells the generation of a listing that shows neither an architecture nor addresses.

use super::parse;
use crate::isa::sass::table::opcodes;
use crate::isa::text::normalise;
use crate::model::{Address, AddressKind, Generation, Inst};

/// `Volta` stands for Volta and all later generations.
pub fn by_opcodes<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Generation> {
    let mut found = None;
    for text in texts {
        match evidence(&parse::instruction(0, &normalise(text))) {
            Some(Generation::Volta) => return Some(Generation::Volta),
            // Kepler also has most of the opcodes that point to Maxwell.
            Some(generation) if found != Some(Generation::Kepler) => found = Some(generation),
            _ => {}
        }
    }
    found
}

fn evidence(inst: &Inst) -> Option<Generation> {
    let is_new_imad =
        inst.name() == "IMAD" && inst.modifiers.has_any(&["MOV", "WIDE", "SHL", "IADD"]);
    let mut addresses = inst.operands.iter().filter_map(|operand| operand.address());
    if is_new_imad || addresses.any(names_descriptor) {
        return Some(Generation::Volta);
    }
    if let Some(generation) = opcodes::row(inst.opcode).telltale_of {
        return Some(generation);
    }
    let sets_condition_code = inst
        .operands
        .iter()
        .any(|operand| operand.suffixes.has("CC"));
    sets_condition_code.then_some(Generation::Maxwell)
}

fn names_descriptor(address: &Address) -> bool {
    address.descriptor.is_some()
        || !matches!(address.kind, AddressKind::Memory | AddressKind::Attribute)
}
