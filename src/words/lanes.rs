//! Sentences about the lanes of a warp: what an access costs, how a register varies, whether a branch can diverge.

use crate::analysis::Analysis;
use crate::analysis::values::lanes::pattern::{self, Pattern};
use crate::analysis::values::lanes::{Basis, Memory, Moment, Samples};
use crate::isa;
use crate::model::{InstId, Reg, Space, WARP_LANES};

/// A clause for each memory that an instruction is predicted to use.
pub fn costs(analysis: &Analysis, at: InstId) -> Vec<String> {
    let mut clauses = Vec::new();
    for memory in [Memory::Global, Memory::Shared] {
        clauses.extend(analysis.lanes.at(at, memory).map(|it| it.words(memory)));
    }
    clauses
}

/// What all the predictions of an instruction take for granted.
pub fn assumptions(analysis: &Analysis, at: InstId) -> Vec<String> {
    let lanes = &analysis.lanes;
    let mut clauses = Vec::new();
    for memory in [Memory::Global, Memory::Shared] {
        let (Some(prediction), Some(block)) = (lanes.at(at, memory), lanes.block) else {
            continue;
        };
        for clause in prediction.assumptions(block) {
            if !clauses.contains(&clause) {
                clauses.push(clause);
            }
        }
    }
    clauses
}

/// `None` for an instruction that is no access, or in a kernel that is not evaluated.
pub fn access(analysis: &Analysis, at: InstId) -> Option<String> {
    analysis.lanes.block?;
    let costs = costs(analysis, at);
    if costs.is_empty() {
        let accesses = isa::memory_accesses(&analysis.kernel.insts[at]);
        accesses.iter().find(|it| it.space != Space::Local)?;
        return Some(
            "Its cost is unknown: the address depends on loaded data, or is not followed.".into(),
        );
    }
    let assumed = assuming(&assumptions(analysis, at));
    Some(format!("Predicted: {}{assumed}.", costs.join("; ")))
}

fn assuming(clauses: &[String]) -> String {
    match clauses {
        [] => String::new(),
        [only] => format!(", assuming that {only}"),
        [others @ .., last] => format!(", assuming that {} and {last}", others.join(", ")),
    }
}

/// `None` for an instruction that is no conditional branch.
pub fn branch(analysis: &Analysis, at: InstId) -> Option<&'static str> {
    Some(match analysis.uniformity()?.may_diverge(analysis, at)? {
        true => "It may diverge.",
        false => "It cannot diverge: all lanes go the same way.",
    })
}

/// How a register differs from lane to lane, after an instruction that writes it and else before.
pub fn register(analysis: &Analysis, samples: &Samples, at: InstId, reg: Reg) -> Option<String> {
    let moment = if analysis.kernel.insts[at].writes_reg(reg) {
        Moment::After
    } else {
        Moment::Before
    };
    let block = analysis.lanes.block?;
    let uniformity = analysis.uniformity();
    if uniformity.is_some_and(|it| it.is_uniform(analysis, at, reg, moment)) {
        return Some("It is uniform: all lanes hold the same.".into());
    }
    let Some(sample) = samples.of_register(analysis, at, reg, moment) else {
        return Some("It may differ from lane to lane, in a way that is not known.".into());
    };
    let active = (0..WARP_LANES).filter(|lane| sample.active >> lane & 1 == 1);
    let how = if reg.file().is_predicate() {
        if sample.basis.contains(Basis::DATA) {
            "all lanes agree".to_string()
        } else {
            let holding = active.clone().filter(|&lane| sample.numbers[lane] != 0);
            format!(
                "it holds in {} of {} lanes",
                holding.count(),
                active.count()
            )
        }
    } else {
        Pattern::of(&sample.numbers, active).words(sample.pattern, "")
    };
    let assumed = assuming(&pattern::assumptions(sample.pattern, block));
    Some(format!("In the first warp, {how}{assumed}."))
}
