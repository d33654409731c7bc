//! An instruction without what changes from build to build: register numbers and code addresses.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::constants;
use crate::isa::facts::Shape;
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Row, Traits, Transfer};
use crate::model::{
    Bank, FlowKind, Guard, IdRange, Inst, InstId, Kernel, Operand, OperandId, Register, Term, Value,
};

pub fn of(kernel: &Kernel, at: InstId) -> Shape {
    let inst = &kernel.insts[at];
    let row = opcodes::row(inst.opcode);
    let mut hasher = FxHasher::default();
    inst.name().hash(&mut hasher);
    inst.modifiers.spelled().hash(&mut hasher);
    match inst.guard {
        Some(Guard::If(predicate, value)) => (predicate.file(), value).hash(&mut hasher),
        other => other.hash(&mut hasher),
    }
    let mut holds_place = false;
    let mut operand_shapes: SmallVec<[u64; 8]> = SmallVec::new();
    for (position, operand) in inst.operands.iter().enumerate() {
        if is_code_address(kernel, at, row, position) {
            holds_place = true;
            operand_shapes.push(0);
        } else {
            operand_shapes.push(operand_shape(operand));
        }
    }
    operand_shapes.hash(&mut hasher);
    Shape {
        hash: hasher.finish(),
        commuting: commuting(inst, row, &operand_shapes),
        holds_place,
        literal: constants::literal(kernel, inst).map(|literal| literal.bits),
    }
}

/// A hash of all in an operand but its register numbers and its reuse flag.
fn operand_shape(operand: &Operand) -> u64 {
    let kind_of = |register: Register| (register.file, register.is_hard_wired());
    let term_of = |term: Term| (kind_of(term.register), term.usage);
    let hasher = &mut FxHasher::default();
    discriminant(&operand.value).hash(hasher);
    operand.marks_on_value().hash(hasher);
    operand.suffixes.spelled().hash(hasher);
    match operand.value {
        Value::Register(register) => kind_of(register).hash(hasher),
        Value::Integer(magnitude) => magnitude.hash(hasher),
        Value::Float(number) => number.to_bits().hash(hasher),
        Value::Constant(constant) => {
            match constant.bank {
                Bank::Bindless(pair) => kind_of(pair).hash(hasher),
                bank => bank.hash(hasher),
            }
            (constant.index.map(kind_of), constant.offset).hash(hasher);
        }
        Value::Address(address) => {
            (
                address.kind,
                address.descriptor.map(kind_of),
                address.offset,
            )
                .hash(hasher);
            (address.base.map(term_of), address.uniform.map(term_of)).hash(hasher);
        }
        Value::Symbol(symbol) => symbol.hash(hasher),
        Value::Counter(counter) => counter.hash(hasher),
        Value::Counters(counters) => counters.hash(hasher),
        Value::Keyword(text) | Value::Verbatim(text) => text.hash(hasher),
        // Only AMD has these.
        Value::Range { .. } | Value::Distance { .. } | Value::WaitCount { .. } => {}
    }
    hasher.finish()
}

/// Whether an operand changes whenever code moves.
fn is_code_address(kernel: &Kernel, at: InstId, row: &Row, position: usize) -> bool {
    let inst = &kernel.insts[at];
    let ends_in_address = !inst.flow.targets.is_empty()
        || row.has(Traits::TAKES_CODE_ADDRESS)
        || matches!(row.transfer, Transfer::Return | Transfer::Indirect);
    let is_target = ends_in_address && position + 1 == inst.operands.len();
    match inst.operands[position].value {
        Value::Symbol(symbol) => is_target || symbol.name.as_str().contains(".L_"),
        Value::Verbatim(text) => text.as_str().contains(".L_"),
        Value::Integer(number) => {
            is_target || (inst.copies.is_some() && is_return_address(kernel, at, number))
        }
        _ => false,
    }
}

/// Whether an immediate is the address that the call at the end of its block returns to.
fn is_return_address(kernel: &Kernel, at: InstId, number: u64) -> bool {
    let Ok(call_addr) = u32::try_from(number.wrapping_sub(16)) else {
        return false;
    };
    let Some(call) = kernel.at_or_after(call_addr) else {
        return false;
    };
    let is_call =
        kernel.insts[call].addr == call_addr && kernel.insts[call].flow.kind == FlowKind::Call;
    is_call
        && call > at
        && IdRange::new(at, call)
            .iter()
            .all(|between| !kernel.insts[between].flow.ends_block())
}

/// The sources that can trade places without changing the shape, since another has the same.
fn commuting(inst: &Inst, row: &Row, operand_shapes: &[u64]) -> Vec<OperandId> {
    let listed =
        (0..inst.operands.len()).filter(|&position| !inst.operands[position].is_predicate());
    let sources: SmallVec<[usize; 3]> = listed.skip(1).take(row.commuting).collect();
    let mut commuting = Vec::new();
    for &source in &sources {
        let is_alike =
            |&other: &usize| other != source && operand_shapes[other] == operand_shapes[source];
        if sources.iter().any(is_alike) {
            commuting.push(OperandId::at(source));
        }
    }
    commuting
}
