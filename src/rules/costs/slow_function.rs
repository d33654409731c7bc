//! `slow-function`: a function of the math library that takes dozens of instructions to be exact.

use crate::estimate::Relief;
use crate::isa::Idiom;
use crate::model::{InstId, Unit};
use crate::rules::context::{Context, Item};
use crate::rules::finding::{Detail, Function};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "slow-function",
    rank: Rank::Cost,
    help: Help {
        summary: "The code calls powf, pow or an exact sine or cosine.",
        advice: "These are exact to an ulp or two for any argument, which takes 30 to 100 instructions. Multiply \
                 a small power out. With a base that is the same in all threads, use exp2f with its logarithm \
                 from the host. Where fewer digits will do, __powf, __sinf and __cosf take two or three.",
        scope: "Kernels that have an estimate of time. It is a finding only where its price counts.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__global__ void square(float *p) {
    int i = blockIdx.x * 256 + threadIdx.x;
    p[i] = powf(p[i], 4.0f);
}",
            good: "\
__global__ void square(float *p) {
    int i = blockIdx.x * 256 + threadIdx.x;
    p[i] = p[i] * p[i] * p[i] * p[i];
}",
        },
    },
    hindered_by: &[],
    check,
};

/// How far a function's instructions lie from the one that tells it, and how many a fast form keeps.
const REACH: usize = 120;
const KEPT: usize = 2;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let mut findings = Vec::new();
    for (marker, function) in [
        (Idiom::RaisesToPower, Function::Power),
        (Idiom::TestsLargeAngle, Function::Trigonometric),
    ] {
        let marked = context.idioms.iter().filter(|&&(_, idiom)| idiom == marker);
        for group in context.by_line(
            marked
                .map(|&(at, _)| Item {
                    at,
                    cycles: 1.0,
                    detail: (),
                })
                .collect(),
        ) {
            let mut steps: Vec<InstId> =
                group.iter().flat_map(|it| steps(context, it.at)).collect();
            steps.sort_unstable();
            steps.dedup();
            let detail = Detail::SlowFunction {
                function,
                instructions: steps.len() / group.len(),
            };
            let removed = steps
                .into_iter()
                .skip(KEPT * group.len())
                .map(|at| (at, Relief::Removed));
            findings.push(
                context
                    .cost(&group, detail)
                    .with_changes(removed)
                    .tentative(),
            );
        }
    }
    Ok(Outcome::of(findings))
}

/// The library has no lines of its own, so a function's instructions are the nearby ones of its caller's line.
/// With no line info, they are those that the marked one leads to.
fn steps(context: &Context, marked: InstId) -> Vec<InstId> {
    const LATER_STEPS: usize = 30;
    let facts = context.analysis;
    let insts = &facts.kernel.insts;
    let block = facts.cfg.block_around(marked);
    if let Some(callee) = block.callee.filter(|_| marked == block.last()) {
        return context.insts_of_routine(callee);
    } else if insts[marked].source.is_none() {
        return context.dependents(marked, LATER_STEPS);
    }
    let near = facts
        .kernel
        .code()
        .iter()
        .skip(marked.index().saturating_sub(REACH))
        .take(2 * REACH);
    near.filter(|&at| {
        insts[at].source == insts[marked].source
            && insts[at].unit != Unit::Memory
            && !context.is_rare(at)
    })
    .collect()
}
