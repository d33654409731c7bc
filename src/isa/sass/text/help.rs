//! Says in plain words what an instruction does.

use super::{constants, logic};
use crate::isa::sass::table::opcodes;
use crate::model::{Inst, Kernel};

pub fn explain(kernel: &Kernel, inst: &Inst) -> Vec<String> {
    let row = opcodes::row(inst.opcode);
    let mut sentences = vec![format!("{}: {}.", inst.name(), opcodes::help(inst, row))];
    if let Some(expression) = logic::expression(inst, row) {
        sentences.push(format!("Computes {expression}."));
    }
    for operand in &inst.operands {
        if let Some(sentence) = constants::describe(kernel, operand) {
            sentences.push(sentence);
        }
    }
    if let Some(sentence) = constants::describe_literal(kernel, inst) {
        sentences.push(sentence);
    }
    sentences
}
