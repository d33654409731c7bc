//! Puts into decoded instructions what the ELF holds and the word does not: names for branch targets,
//! and the symbols that the linker has yet to fill in.

use std::collections::BTreeMap;

use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::Transfer;
use crate::model::{Bank, Inst, Marks, Name, Offset, Operand, Style, Symbol, SymbolPart, Value};

pub const INSTRUCTION_BYTES: u32 = 16;
/// nvdisasm starts its labels with this, and numbers them by all that it prints in one run.
const LABEL_PREFIX: &str = ".L_x_";

/// What a cubin says about one kernel's code.
#[derive(Debug, Default)]
pub struct Links {
    /// The kernel and its subroutines, by address.
    pub functions: BTreeMap<u32, Name>,
    /// By the address of the instruction.
    pub relocations: BTreeMap<u32, Relocation>,
    /// The addresses that each indirect branch can go to.
    pub jump_tables: BTreeMap<u32, Vec<u32>>,
    /// The cubin is an object that has not been linked.
    pub is_relocatable: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// The ELF's number for its type.
    pub kind: u32,
    pub symbol: Name,
    /// The symbol's address, where it lies in this kernel's own code.
    pub symbol_addr: Option<u32>,
    /// `None` where the instruction holds it, in the field that is to be filled in.
    pub addend: Option<i64>,
}

/// The field of an instruction that a relocation fills in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LinkTarget {
    Immediate(SymbolPart),
    /// Half of a function's address in the table of functions that all GPUs share.
    UnifiedFunction(SymbolPart),
    CallTarget,
    /// Both the bank and the offset.
    Constant,
    AddressOffset,
}

impl LinkTarget {
    /// These are the types that nvcc 12.9 and 13.5 emit in code.
    fn of(kind: u32) -> Option<LinkTarget> {
        Some(match kind {
            55 | 59 => LinkTarget::Immediate(SymbolPart::Whole),
            56 => LinkTarget::Immediate(SymbolPart::Low32),
            57 => LinkTarget::Immediate(SymbolPart::High32),
            112 => LinkTarget::UnifiedFunction(SymbolPart::Low32),
            113 => LinkTarget::UnifiedFunction(SymbolPart::High32),
            58 | 75 | 114 => LinkTarget::CallTarget,
            64 | 66 | 115 => LinkTarget::Constant,
            74 => LinkTarget::AddressOffset,
            _ => return None,
        })
    }
}

/// A word as it was before the driver filled an address into it, by a relocation of this type.
/// Compilers keep an offset from the symbol in the relocation, so the field was zero.
pub fn without_loaded_address(word: u128, relocation_kind: u32) -> u128 {
    const FIELD_START: u32 = 32;
    const IMMEDIATE_BITS: u32 = 32;
    const CALL_TARGET_BITS: u32 = 50;
    let width = match LinkTarget::of(relocation_kind) {
        Some(LinkTarget::Immediate(_)) => IMMEDIATE_BITS,
        Some(LinkTarget::CallTarget) => CALL_TARGET_BITS,
        _ => return word,
    };
    let field = ((1 << width) - 1) << FIELD_START;
    word & !field
}

/// A label is numbered by the position of its instruction, so it does not depend on other kernels.
pub fn label(addr: u32) -> String {
    format!("{LABEL_PREFIX}{}", addr / INSTRUCTION_BYTES)
}

/// The address of a label that `label` has named.
pub fn label_addr(name: &str) -> Option<u32> {
    let position: u32 = name.strip_prefix(LABEL_PREFIX)?.parse().ok()?;
    position.checked_mul(INSTRUCTION_BYTES)
}

/// Gives each of nvdisasm's labels in a text the name that `label` has for its address.
pub fn with_own_labels(text: &str, addr_of: impl Fn(&str) -> Option<u32>) -> String {
    let mut renamed = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(LABEL_PREFIX) {
        let digits = rest[start + LABEL_PREFIX.len()..]
            .bytes()
            .take_while(u8::is_ascii_digit);
        let end = start + LABEL_PREFIX.len() + digits.count();
        renamed += &rest[..start];
        match addr_of(&rest[start..end]) {
            Some(addr) => renamed += &label(addr),
            // nvdisasm leaves out the label of a word for which it prints no line. Under its own
            // number, it could be taken for the label of another instruction.
            None => renamed += &rest[start..end].replace(LABEL_PREFIX, ".L_missing_"),
        }
        rest = &rest[end..];
    }
    renamed + rest
}

fn symbol(name: &str, part: SymbolPart) -> Symbol {
    Symbol {
        name: Name::new(name),
        part,
    }
}

impl Links {
    /// Replaces the address at `position` by a name, if it is that of an instruction or of the code's end.
    pub fn name_target(&self, inst: &mut Inst, position: usize, code_bytes: usize) {
        let names_function = matches!(
            opcodes::row(inst.opcode).transfer,
            Transfer::Call | Transfer::Return
        );
        let operand = &mut inst.operands[position];
        let Some(addr) = operand.integer().and_then(|addr| u32::try_from(addr).ok()) else {
            return;
        };
        if addr as usize > code_bytes || !addr.is_multiple_of(INSTRUCTION_BYTES) {
            return;
        }
        let name = match self.functions.get(&addr) {
            Some(&function) if names_function => function,
            _ => Name::new(&label(addr)),
        };
        let part = SymbolPart::Whole;
        operand.value = Value::Symbol(Symbol { name, part });
    }

    /// In an object, nvdisasm spells the bias of a jump through a table as the way back to the section's start.
    /// It leaves that of a `BRXU` a number.
    pub fn name_bias(&self, inst: &mut Inst, section: &str) {
        let to_start = -i64::from(inst.addr + INSTRUCTION_BYTES);
        if self.is_relocatable
            && inst.name() != "BRXU"
            && let Some(bias) = inst.operands.last_mut()
            && bias.integer() == Some(to_start)
        {
            bias.marks = Marks::empty();
            bias.value = Value::Symbol(symbol(
                &format!("((.text.{section} - .) - 0x10)"),
                SymbolPart::Whole,
            ));
        }
    }
}

impl Relocation {
    /// Puts the symbol in place of the number that stands in for it. `None` for a type that is not known,
    /// or that does not fit the instruction.
    pub fn apply(&self, inst: &mut Inst) -> Option<()> {
        let place = LinkTarget::of(self.kind)?;
        // A call through a register prints no offset while that is zero.
        if place == LinkTarget::CallTarget && inst.operands.last()?.is_data_register() {
            let mut operands = inst.operands.to_vec();
            operands.push(Operand {
                style: Style::NO_COMMA,
                ..Operand::from_integer(0)
            });
            inst.operands = operands.into();
        }
        let mut operands = inst.operands.iter_mut();
        operands.find_map(|operand| self.apply_to(operand, place))
    }

    /// `None` where the operand is not the one that is filled in.
    fn apply_to(&self, operand: &mut Operand, place: LinkTarget) -> Option<()> {
        let held = operand.integer();
        match (place, &mut operand.value) {
            (LinkTarget::Constant, Value::Constant(constant)) => {
                constant.bank = Bank::Unlinked;
                constant.offset = self.offset(constant.offset);
                constant.index.take_if(|index| index.is_hard_wired());
                operand.style -= Style::SPACED_BANK;
            }
            (LinkTarget::AddressOffset, Value::Address(address)) => {
                address.offset = self.offset(address.offset);
                address.base.take_if(|base| base.register.is_hard_wired());
            }
            (LinkTarget::Immediate(part), value @ Value::Integer(_)) => {
                *value = Value::Symbol(symbol(&self.expression(held?), part));
                operand.marks = Marks::empty();
            }
            (LinkTarget::CallTarget, value @ Value::Integer(_)) => {
                *value = Value::Symbol(symbol(&self.expression(held?), SymbolPart::Whole));
                operand.marks = Marks::empty();
            }
            (LinkTarget::UnifiedFunction(part), value @ Value::Integer(0)) => {
                *value = Value::Symbol(symbol(&format!("fun@unified({})", self.symbol), part));
            }
            _ => return None,
        }
        Some(())
    }

    fn offset(&self, held: Offset) -> Offset {
        match held {
            Offset::Bytes(bytes) => {
                Offset::Symbol(symbol(&self.expression(bytes.into()), SymbolPart::Whole))
            }
            Offset::Symbol(_) => held,
        }
    }

    /// `table`, `(table + 0x10)`, or for a place in the kernel's code, `(kernel + .L_x_7@srel)`.
    fn expression(&self, held: i64) -> String {
        let symbol = self.symbol;
        let addend = self.addend.unwrap_or(held);
        let in_code = self
            .symbol_addr
            .and_then(|start| start.checked_add(addend.try_into().ok()?));
        match (addend, in_code) {
            (0, _) => symbol.to_string(),
            (_, Some(addr)) => format!("({symbol} + {}@srel)", label(addr)),
            (1.., None) => format!("({symbol} + {addend:#x})"),
            (_, None) => format!("({symbol} + -{:#x})", addend.unsigned_abs()),
        }
    }
}
