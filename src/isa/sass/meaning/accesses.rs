//! The registers that one instruction reads and writes, printed or not.

use smallvec::SmallVec;

use super::widths::texture;
use super::widths::{self, Widths};
use crate::isa::sass::table::row::{Outputs, Row, Traits, Width};
use crate::isa::sass::text::parse;
use crate::model::{
    Access, Bank, Guard, Inst, Marks, Operand, OperandId, Reg, RegFile, Register, Role, Target,
    Unit, Value,
};

type Accesses = SmallVec<[Access; 4]>;

pub fn of(inst: &Inst, row: &Row, target: Target) -> Accesses {
    let mut accesses = Accesses::new();
    add_operands(&mut accesses, inst, row, target);
    if let Some(predicate) = inst.guard.and_then(Guard::predicate) {
        accesses.push(Access::named_by(
            OperandId::Guard,
            predicate,
            1,
            Role::Guard,
        ));
    }
    if row.unit != Unit::Unknown {
        add_condition_code(&mut accesses, inst, row);
    }
    add_predicate_file(&mut accesses, inst, row);
    add_convergence_barrier(&mut accesses, inst, row);
    accesses
}

/// How many of the leading operands are results.
pub fn result_count(inst: &Inst, row: &Row, target: Target) -> usize {
    let operands = &inst.operands;
    let count_from = |start: usize, is_counted: fn(&Operand) -> bool| {
        operands[start..]
            .iter()
            .take_while(|operand| is_counted(operand))
            .count()
    };
    match row.outputs {
        Outputs::None => 0,
        Outputs::All => operands.len(),
        Outputs::AllButLast => operands.len().saturating_sub(1),
        Outputs::Predicates => count_from(0, Operand::is_predicate).min(2),
        Outputs::Value => {
            let has_two_values = match row.width {
                Width::Texture => texture::has_two_results(row, target),
                _ => inst.modifiers.has_any(&["256", "STAT"]),
            };
            let most_values = if has_two_values { 2 } else { 1 };
            let predicates = count_from(0, Operand::is_predicate);
            let with_values =
                predicates + count_from(predicates, Operand::is_data_register).min(most_values);
            let with_carries = with_values + count_from(with_values, Operand::is_predicate);
            // Predicates with no source after them are sources themselves, as in `PSET R0, P1, PT, PT`.
            if with_carries < operands.len() {
                with_carries
            } else {
                with_values
            }
        }
    }
}

/// An operand's place among the results or among the sources, of which predicates take none.
struct OperandPosition {
    operand: OperandId,
    role: Role,
    position: usize,
    /// What `Widths` has for it.
    width: u8,
}

impl OperandPosition {
    /// `None` for a hard-wired register. A run of registers stops at the end of its file.
    fn access(&self, register: Register, width: u8) -> Option<Access> {
        let first = register.reg()?;
        let room = register.file.size() - first.number();
        let count = u16::from(width).clamp(1, room) as u8;
        Some(Access::named_by(self.operand, first, count, self.role))
    }
}

fn add_operands(accesses: &mut Accesses, inst: &Inst, row: &Row, target: Target) {
    let widths = Widths::of(inst, row, target);
    let results = result_count(inst, row, target);
    let mut position = 0;
    for (index, operand) in inst.operands.iter().enumerate() {
        if index == results {
            position = 0;
        }
        let (role, listed): (Role, &[u8]) = if index < results {
            (Role::Write, &widths.results)
        } else {
            (Role::Read, &widths.sources)
        };
        let place = OperandPosition {
            operand: OperandId::at(index),
            role,
            position,
            width: listed.get(position).copied().unwrap_or(1),
        };
        add_operand(accesses, inst, row, operand, &place);
        if !operand.is_predicate() {
            position += 1;
        }
    }
}

fn add_operand(
    accesses: &mut Accesses,
    inst: &Inst,
    row: &Row,
    operand: &Operand,
    place: &OperandPosition,
) {
    let mut add = |register: Register, width: u8| {
        if let Some(access) = place.access(register, width) {
            accesses.push(access);
        }
    };
    match &operand.value {
        Value::Register(register) => {
            if let Some(access) = register_access(inst, row, operand, *register, place) {
                accesses.push(access);
            }
        }
        Value::Constant(constant) => {
            if let Bank::Bindless(pair) = constant.bank {
                add(pair, 2);
            }
            if let Some(index) = constant.index {
                add(index, 1);
            }
        }
        Value::Address(address) => {
            if let Some(pair) = address.descriptor {
                add(pair, 2);
            }
            for term in [address.base, address.uniform].into_iter().flatten() {
                let width = widths::address(inst, row, address.kind, term, place.position);
                add(term.register, width.unwrap_or(place.width));
            }
        }
        Value::Verbatim(text) => {
            for register in parse::registers_in(text.as_str()) {
                add(register, 1);
            }
        }
        _ => {}
    }
}

fn register_access(
    inst: &Inst,
    row: &Row,
    operand: &Operand,
    register: Register,
    place: &OperandPosition,
) -> Option<Access> {
    let width = if operand.is_data_register() {
        place.width
    } else {
        1
    };
    let mut access = place.access(register, width)?;
    access.reuse = operand.marks.contains(Marks::REUSE);
    access.carry = row.has(Traits::PREDICATE_CARRY) && register.file.is_predicate();
    if place.role == Role::Read && register.file == RegFile::General {
        // F2FP packs two sources, or unpacks one.
        let is_unpacking = row.name == "F2FP" && inst.operands.len() == 2;
        let slots = if is_unpacking && !row.slots.is_empty() {
            &[1]
        } else {
            row.slots
        };
        access.slot = slots.get(place.position).copied();
        access.tied_to_result = row.has(Traits::LONG_IMMEDIATE) && access.slot == Some(2);
    }
    Some(access)
}

/// Whether an operand is `CC`, or a test of it such as `CC.EQ`. The test `CC.T` is always true.
pub fn names_condition_code(operand: &Operand) -> bool {
    match operand.keyword() {
        Some("CC") => true,
        Some("CC.T") | None => false,
        Some(keyword) => keyword.starts_with("CC."),
    }
}

/// Before Volta, `R2.CC` writes the condition code, and `.X` and `CC.EQ` read it.
fn add_condition_code(accesses: &mut Accesses, inst: &Inst, row: &Row) {
    /// Modifiers with which an instruction takes a carry in.
    const EXTENDED: [&str; 4] = ["X", "XHI", "XMED", "XLO"];
    let access = |role: Role| Access::implicit(Reg::CC, 1, role);
    let sets_it = |operand: &Operand| operand.is_data_register() && operand.suffixes.has("CC");
    if inst.operands.iter().any(sets_it) {
        let carry = row.has(Traits::SUMS);
        accesses.push(Access {
            carry,
            ..access(Role::Write)
        });
    }
    if inst.operands.iter().any(names_condition_code) {
        // `R2P CC, R0` restores it.
        let role = if row.name == "R2P" {
            Role::Write
        } else {
            Role::Read
        };
        accesses.push(access(role));
        return;
    }
    // From Volta on, the carry is a predicate at the end.
    let carry_is_printed =
        row.has(Traits::PREDICATE_CARRY) && inst.operands.last().is_some_and(Operand::is_predicate);
    if !carry_is_printed && inst.modifiers.has_any(&EXTENDED) {
        let carry = row.has(Traits::SUMS) || row.has(Traits::COMPARES_WITH_CARRY);
        accesses.push(Access {
            carry,
            ..access(Role::Read)
        });
    }
}

/// `PR` stands for the predicates whose bits are set in the trailing mask.
fn add_predicate_file(accesses: &mut Accesses, inst: &Inst, row: &Row) {
    for (position, operand) in inst.operands.iter().enumerate() {
        let file = match operand.keyword() {
            Some("PR") => RegFile::Predicate,
            Some("UPR") => RegFile::UniformPredicate,
            _ => continue,
        };
        let is_result = position == 0 && row.outputs == Outputs::None;
        let role = if is_result { Role::Write } else { Role::Read };
        let mask = inst
            .operands
            .last()
            .and_then(Operand::integer)
            .unwrap_or(-1);
        for reg in file.regs().iter() {
            if mask & (1 << reg.number()) != 0 {
                accesses.push(Access::implicit(reg, 1, role));
            }
        }
        return;
    }
}

/// `BREAK` and `BMOV.CLEAR` change the barrier that they name.
fn add_convergence_barrier(accesses: &mut Accesses, inst: &Inst, row: &Row) {
    let changes_barrier =
        row.name == "BREAK" || (row.name == "BMOV" && inst.modifiers.has("CLEAR"));
    if !changes_barrier {
        return;
    }
    let is_barrier = |access: &Access| access.first.file() == RegFile::Convergence;
    let Some(read) = accesses.iter().position(is_barrier) else {
        return;
    };
    accesses.push(Access {
        role: Role::Write,
        ..accesses[read]
    });
    // Clearing into RZ throws the old state away unread.
    if inst.operands[0].is_zero_register() {
        accesses.remove(read);
    }
}
