//! `unknown-instruction`.

use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "unknown-instruction",
    rank: Rank::Fault,
    help: Help {
        summary: "An opcode is not known, a register does not exist, or some words could not be decoded.",
        advice: "All its operands count as read, it ends no live range, and nothing moves across it. It may \
                 hide any other finding, so no other kind is checked in full beside it. In code that was \
                 written by hand, look for a typing mistake. The words that could not be decoded get one \
                 finding for the kernel; a newer nvdisasm or LLVM may read them.",
        scope: "All code.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "FMAD R0, R1, R2, R3 ;\nEXIT ;",
            good: "FFMA R0, R1, R2, R3 ;\nEXIT ;",
        },
    },
    hindered_by: &[],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let finding =
        |at, undecoded_words| Finding::new(at, Detail::UnknownInstruction { undecoded_words });
    let mut findings: Vec<Finding> = context
        .unknown
        .iter()
        .map(|&at| finding(at, None))
        .collect();
    if let [first, others @ ..] = &context.undecoded[..] {
        let mut undecoded = finding(*first, Some(context.undecoded.len()));
        if context.undecoded.len() < context.analysis.kernel.insts.len() {
            undecoded.related = others.to_vec();
        }
        findings.push(undecoded);
    }
    Ok(Outcome::of(findings))
}
