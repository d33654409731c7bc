//! `redundant-copy`.

use crate::analysis::Facts;
use crate::analysis::values::copies;
use crate::analysis::values::copies::equalities::Equalities;
use crate::analysis::values::copies::substitute::Substitutes;
use crate::interrupt;
use crate::model::{Guard, IdRange, Inst, InstId};
use crate::rules::context::Context;
use crate::rules::coverage::HIDING_REGISTER_USES;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "redundant-copy",
    rank: Rank::Leftover,
    help: Help {
        summary: "The destination holds the value already, or every reader could read another register.",
        advice: "The copy can go, once its readers name the register that the finding gives. A part of a pair \
                 or a vector cannot be renamed alone, and is not reported. Each finding holds on its own, and \
                 acting on one can void another.",
        scope: "All code.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "\
MOV R2, R4 ;
FADD R0, R2, R3 ;
STS [R5], R0 ;
EXIT ;",
            good: "\
FADD R0, R4, R3 ;
STS [R5], R0 ;
EXIT ;",
        },
    },
    hindered_by: HIDING_REGISTER_USES,
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let facts = &context.analysis.facts;
    let Facts { kernel, cfg, .. } = facts;
    let at_block_starts = Equalities::at_block_starts(kernel, cfg);
    let mut search = Substitutes::new(facts, &at_block_starts);
    let mut findings = Vec::new();
    for (id, block) in cfg.blocks.iter_enumerated() {
        let Some(last_copy) = block.insts.iter().rfind(|&at| has_copy(&kernel.insts[at])) else {
            continue;
        };
        let mut equalities = at_block_starts[id].clone();
        for at in IdRange::new(block.insts.start, last_copy + 1) {
            interrupt::check();
            let operations = kernel.insts[at].operations();
            for (index, operation) in operations.iter().enumerate() {
                let later_half = operations.get(index + 1);
                if let Some(finding) = judge(&mut search, &equalities, at, operation, later_half) {
                    findings.push(finding);
                }
                equalities.step(operation);
            }
        }
    }
    // The two halves of a VOPD line get one finding between them.
    findings.dedup_by_key(|finding| finding.at);
    Ok(Outcome::of(findings))
}

fn has_copy(inst: &Inst) -> bool {
    inst.operations()
        .iter()
        .any(|operation| operation.copies.is_some())
}

/// The finding for an operation, if it is a copy that achieves nothing.
/// `later_half` is the operation that follows it on the same VOPD line.
fn judge(
    search: &mut Substitutes,
    before: &Equalities,
    at: InstId,
    copy: &Inst,
    later_half: Option<&Inst>,
) -> Option<Finding> {
    // A self-copy has a rule of its own.
    if copy.copies.is_none() || copy.guard == Some(Guard::Never) || copies::is_self_copy(copy) {
        return None;
    }
    let finding = |substitute| {
        let regs = copy.defs().iter().collect();
        Finding::new(at, Detail::RedundantCopy { regs, substitute })
    };
    let classes = before.under(copy.guard);
    let parts = copies::parts(copy);
    if parts
        .iter()
        .all(|part| classes.holds(part.reg, part.source))
    {
        return Some(finding(None));
    }
    let [part] = parts[..] else {
        return None;
    };
    let mut holders = classes.holders(part.source);
    if let Some(later_half) = later_half {
        holders -= later_half.defs();
    }
    let substitute = search.substitute(at, part, copy.guard, holders)?;
    Some(finding(Some(substitute.reg)).with_related(substitute.readers))
}
