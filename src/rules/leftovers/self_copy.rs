//! `self-copy`.

use crate::analysis::values::copies;
use crate::model::Caveat;
use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "self-copy",
    rank: Rank::Leftover,
    help: Help {
        summary: "A register is copied onto itself, in any spelling.",
        advice: "It takes an issue slot and does nothing. A kernel with many was probably compiled with -G.",
        scope: "All code.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "IMAD.MOV.U32 R2, RZ, RZ, R2 ;\nSTS [R0], R2 ;",
            good: "STS [R0], R2 ;",
        },
    },
    hindered_by: &[Caveat::UnknownBank],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let mut findings = Vec::new();
    for (at, inst) in context.analysis.kernel.insts.iter_enumerated() {
        if let Some(copy) = inst.operations().iter().find(|it| copies::is_self_copy(it)) {
            let regs = copy.defs().iter().collect();
            findings.push(Finding::new(at, Detail::SelfCopy { regs }));
        }
    }
    Ok(Outcome::of(findings))
}
