//! Finds a register in an instruction's text, so that a view can highlight it.

use std::ops::Range;

use super::{parse, split};
use crate::model::{OperandId, Reg, Register};

pub fn register(text: &str, operand: OperandId, wanted: Reg) -> Option<Range<usize>> {
    let parts = split::parts(text);
    let within = match operand {
        OperandId::Guard => 1..1 + parts.guard?.len(),
        OperandId::At(position) => parts.operands.get(usize::from(position))?.clone(),
    };
    for word in split::word_spans(&text[within.clone()]) {
        let span = within.start + word.start..within.start + word.end;
        if parse::register(&text[span.clone()]).and_then(Register::reg) == Some(wanted) {
            return Some(span);
        }
    }
    None
}
