//! An instruction without what changes from build to build: register numbers and code addresses.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHasher;

use crate::isa::amdgcn::meaning::flow;
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Traits;
use crate::isa::facts::Shape;
use crate::model::{Inst, InstId, Kernel, Operand, OperandId, Reg, RegFile, Value};

/// How far behind its `s_getpc` a compiler puts the adds that make an address of it.
const MOST_AFTER_GETPC: usize = 4;

pub fn of(kernel: &Kernel, at: InstId) -> Shape {
    let inst = &kernel.insts[at];
    let holds_place = (flow::names_target(inst) && !inst.flow.targets.is_empty())
        || inst.operands.iter().any(names_local_label)
        || adds_to_program_counter(inst, &kernel.insts.raw[..at.index()]);
    let mut hasher = FxHasher::default();
    let mut commuting = Vec::new();
    let mut first_position = 0;
    for operation in inst.written_operations() {
        hash_operation(operation, holds_place, &mut hasher);
        if sources_commute(operation) {
            commuting.push(OperandId::at(first_position + 1));
            commuting.push(OperandId::at(first_position + 2));
        }
        first_position += operation.operands.len();
    }
    Shape {
        hash: hasher.finish(),
        commuting,
        holds_place,
        literal: None,
    }
}

fn hash_operation(inst: &Inst, holds_place: bool, hasher: &mut FxHasher) {
    // The encoding follows from which registers were picked.
    opcodes::bare_name(inst.opcode).hash(hasher);
    for (position, operand) in inst.operands.iter().enumerate() {
        let is_last = position + 1 == inst.operands.len();
        let is_place = holds_place && is_last && !matches!(operand.value, Value::Range { .. });
        is_place.hash(hasher);
        if !is_place {
            hash_operand(operand, hasher);
        }
    }
    inst.modifiers.hash(hasher);
    for setting in &inst.settings {
        (setting.name, setting.value).hash(hasher);
    }
}

fn hash_operand(operand: &Operand, hasher: &mut FxHasher) {
    (
        discriminant(&operand.value),
        operand.marks,
        operand.suffixes,
    )
        .hash(hasher);
    match operand.value {
        Value::Range { first, count } => (representative(first), count).hash(hasher),
        Value::Integer(magnitude) => magnitude.hash(hasher),
        Value::Float(number) => number.to_bits().hash(hasher),
        Value::WaitCount { counter, allowed } => (counter, allowed).hash(hasher),
        Value::Distance { to, from, part } => (to, from, part).hash(hasher),
        Value::Symbol(symbol) => symbol.hash(hasher),
        Value::Keyword(text) | Value::Verbatim(text) => text.hash(hasher),
        _ => debug_assert!(false, "only NVIDIA has an operand like {operand:?}"),
    }
}

/// One register that stands for all that the allocator could have picked in place of this one.
fn representative(reg: Reg) -> Reg {
    match reg.file() {
        // VCC is allocated like any pair of scalar registers.
        RegFile::WaveState if reg == Reg::VCC => RegFile::Scalar.first(),
        RegFile::WaveState => reg,
        file => file.first(),
    }
}

/// The compiler numbers such labels afresh in each build.
fn names_local_label(operand: &Operand) -> bool {
    let is_local = |name: &str| name.contains(".L");
    match operand.value {
        Value::Distance { to, from, .. } => is_local(to.as_str()) || is_local(from.as_str()),
        _ => operand.word().is_some_and(is_local),
    }
}

/// Whether a number is added to the program counter, to reach a function or a table.
fn adds_to_program_counter(inst: &Inst, earlier: &[Inst]) -> bool {
    let adds_number = opcodes::row(inst.opcode).has(Traits::ADDS)
        && inst.operands.last().and_then(Operand::integer).is_some();
    let supplies_program_counter = |source: &Inst| {
        opcodes::row(source.opcode).has(Traits::READS_PC) && inst.reads_result_of(source)
    };
    let mut recent = earlier.iter().rev().take(MOST_AFTER_GETPC);
    adds_number && recent.any(supplies_program_counter)
}

/// Whether the first two sources can trade places without changing the shape.
fn sources_commute(inst: &Inst) -> bool {
    let [_, a, b, ..] = &*inst.operands else {
        return false;
    };
    let (Some((a, _)), Some((b, _))) = (a.plain_range(), b.plain_range()) else {
        return false;
    };
    opcodes::row_by_name(inst.opcode).has(Traits::COMMUTES) && a.file() == b.file()
}
