//! Where an operand's register stands in the text, for highlighting.

use std::ops::Range;

use super::{registers, split};
use crate::model::{Inst, OperandId, Value};

/// `text` is the instruction's own.
pub fn register(inst: &Inst, text: &str, operand: OperandId) -> Option<Range<usize>> {
    let OperandId::At(position) = operand else {
        return None;
    };
    // The parser makes an operand of each register in the text, in order, so counting them finds it.
    let earlier = inst.operands.get(..position.into())?.iter();
    let mut to_skip = earlier
        .filter(|operand| matches!(operand.value, Value::Range { .. }))
        .count();
    let (_, words) = split::operation(text);
    for word in words {
        for mention in registers::mentions(word.text) {
            if mention.operand.is_none() {
                continue;
            }
            if to_skip == 0 {
                return Some(word.start + mention.span.start..word.start + mention.span.end);
            }
            to_skip -= 1;
        }
    }
    None
}
