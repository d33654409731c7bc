//! Why a copy between registers is there.

use crate::analysis::Facts;
use crate::analysis::values::copies::{self, Purpose};
use crate::model::{InstId, RegSet};

pub fn purpose(facts: &Facts, copy: InstId) -> Option<String> {
    let mention = |at| facts.kernel.mention(at);
    Some(match copies::purpose(facts, copy)? {
        Purpose::ChangesFile { source } => {
            format!("The copy takes {source} into another register file.")
        }
        Purpose::Argument { call } => format!("The copy passes an argument to {}.", mention(call)),
        Purpose::FillsOperand { reader, operand } => {
            let shape = if operand.count == 2 { "pair" } else { "vector" };
            let regs: RegSet = operand.regs().collect();
            format!("The copy fills the {shape} {regs} for {}.", mention(reader))
        }
        Purpose::LoopCarried { reader } => {
            format!(
                "The copy is loop-carried: {} reads it in the next iteration.",
                mention(reader)
            )
        }
    })
}
