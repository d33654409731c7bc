//! Names what constant banks hold: launch sizes and kernel parameters in bank 0, and literals in bank 2.

use super::print;
use crate::isa::sass::meaning::widths::Widths;
use crate::isa::sass::meaning::widths::lists::listed_operands;
use crate::isa::sass::table::opcodes;
use crate::model::{Bank, Inst, Kernel, Offset, Operand, Value, demangle};

const LAUNCH_BANK: u8 = 0;
const LITERAL_BANK: u8 = 2;
const AXES: [char; 3] = ['x', 'y', 'z'];

/// 0x168 in `-c[0x0][0x168]`, where the operand reads a fixed place in that bank.
fn offset_in(operand: &Operand, bank: u8) -> Option<u32> {
    let Value::Constant(constant) = operand.value else {
        return None;
    };
    let is_fixed = constant.index.is_none_or(|index| index.is_hard_wired());
    match constant.offset {
        Offset::Bytes(bytes) if is_fixed && constant.bank == Bank::Number(bank) => {
            bytes.try_into().ok()
        }
        _ => None,
    }
}

/// `c[0x0][0x168] is parameter 1 (float*).`
pub fn describe(kernel: &Kernel, operand: &Operand) -> Option<String> {
    let offset = offset_in(operand, LAUNCH_BANK)?;
    let meaning = parameter(kernel, offset).or_else(|| by_layout(kernel, offset))?;
    let mut sentence = String::new();
    print::operand(&Operand::new(operand.value), &mut sentence);
    Some(format!("{sentence} is {meaning}."))
}

/// A number that fits in no instruction, and that the compiler keeps in a constant bank.
pub struct Literal {
    offset: u32,
    pub bits: u64,
    is_64_bit: bool,
}

/// The literal that one of the instruction's sources reads, where the input holds the bank.
pub fn literal(kernel: &Kernel, inst: &Inst) -> Option<Literal> {
    let mut listed = listed_operands(inst).enumerate();
    let (position, offset) =
        listed.find_map(|(at, operand)| Some((at, offset_in(operand, LITERAL_BANK)?)))?;
    let listed_results = if inst.operands[0].is_predicate() {
        0
    } else {
        1
    };
    let widths = Widths::of(inst, opcodes::row(inst.opcode), kernel.target);
    let is_64_bit = *widths.sources.get(position.checked_sub(listed_results)?)? >= 2;
    let bytes = kernel.resources.literals.get(offset as usize..)?;
    let bits = if is_64_bit {
        u64::from_le_bytes(*bytes.first_chunk()?)
    } else {
        u32::from_le_bytes(*bytes.first_chunk()?).into()
    };
    Some(Literal {
        offset,
        bits,
        is_64_bit,
    })
}

/// `c[0x2][0x8] holds 0x3ffb333333333333, or 1.7 as a double.`
pub fn describe_literal(kernel: &Kernel, inst: &Inst) -> Option<String> {
    let Literal {
        offset,
        bits,
        is_64_bit,
    } = literal(kernel, inst)?;
    let number = if is_64_bit {
        format!("{:?} as a double", f64::from_bits(bits))
    } else {
        format!("{:?} as a float", f32::from_bits(bits as u32))
    };
    Some(format!("c[0x2][{offset:#x}] holds {bits:#x}, or {number}."))
}

fn parameter(kernel: &Kernel, offset: u32) -> Option<String> {
    let params = &kernel.resources.params;
    let position = params
        .iter()
        .position(|param| offset >= param.offset && offset - param.offset < param.size)?;
    let mut name = format!("parameter {position}");
    let types = parameter_types(&demangle(&kernel.name));
    if types.len() == params.len() {
        name += &format!(" ({})", types[position]);
    }
    let param = params[position];
    Some(match offset - param.offset {
        0 => name,
        4 if param.size == 8 => format!("the high half of {name}"),
        byte => format!("byte {byte} of {name}"),
    })
}

/// What the driver puts at an offset of bank 0.
fn by_layout(kernel: &Kernel, offset: u32) -> Option<String> {
    let layout = kernel.target.chip().constants?;
    if let Some(axis) = layout.block_axis(offset) {
        Some(format!("blockDim.{}", AXES[axis]))
    } else if let Some(axis) = layout.grid_axis(offset) {
        Some(format!("gridDim.{}", AXES[axis]))
    } else if offset == layout.stack_top {
        Some("the top of the stack".into())
    } else if Some(offset) == layout.descriptor {
        Some("the descriptor for global memory".into())
    } else if offset >= layout.params && kernel.resources.params.is_empty() {
        Some(format!(
            "byte {} of the kernel's parameters",
            offset - layout.params
        ))
    } else {
        None
    }
}

/// The types in the last parentheses of a demangled signature, found from its end.
fn parameter_types(signature: &str) -> Vec<String> {
    let mut types = Vec::new();
    let Some(head) = signature.strip_suffix(')') else {
        return types;
    };
    let mut type_end = head.len();
    let mut depth = 0_u32;
    for (at, character) in head.char_indices().rev() {
        match character {
            ')' | '>' => depth += 1,
            '(' | ',' if depth == 0 => {
                types.push(head[at + 1..type_end].trim().into());
                type_end = at;
                if character == '(' {
                    break;
                }
            }
            '(' | '<' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    types.reverse();
    types
}
