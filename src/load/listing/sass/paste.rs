//! Finds the kernels in SASS that was pasted without headers, as from Compiler Explorer.

use rustc_hash::FxHashSet;

use super::line::{self, Line};
use crate::load::listing::section::Section;
use crate::load::listing::text::lines;
use crate::model::Target;

/// A label names a kernel where nothing branches or falls into it.
pub fn sections(text: &str, target: Option<Target>) -> Vec<Section> {
    let branch_targets = branch_targets(text);
    let mut sections = Vec::new();
    let mut section = Section::fragment(target);
    let mut falls_through = false;
    for (span, line) in lines(text) {
        match line::classify(line) {
            Line::Label(name) => {
                let is_local = name.starts_with(['.', '$']);
                if !is_local && !falls_through && !branch_targets.contains(name) {
                    sections.push(section);
                    section = Section::at(name, target, span.start);
                }
            }
            Line::Instruction(instruction) => {
                falls_through = !can_end_kernel(instruction.text);
                section.instructions += 1;
            }
            // Its error comes when the kernel is read.
            Line::Broken(_) => section.instructions += 1,
            _ => {}
        }
        section.body.end = span.end;
    }
    sections.push(section);
    sections.retain(|section| section.instructions > 0);
    sections
}

/// The last operand of every instruction, but for calls and returns, which name functions.
fn branch_targets(text: &str) -> FxHashSet<&str> {
    let mut targets = FxHashSet::default();
    for (_, line) in lines(text) {
        if let Line::Instruction(instruction) = line::classify(line)
            && !instruction.text.contains("RET")
            && !instruction.text.contains("CALL")
            && let Some(operand) = instruction.text.rsplit([' ', '\t', ',']).next()
        {
            targets.insert(operand.trim_start_matches("`(").trim_end_matches(')'));
        }
    }
    targets
}

/// An unguarded exit, return or branch, or the padding that follows one.
fn can_end_kernel(text: &str) -> bool {
    let is_guarded = text.starts_with('@');
    !is_guarded && matches!(line::opcode(text), Some("EXIT" | "RET" | "BRA" | "NOP"))
}
