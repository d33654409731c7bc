//! `slow-division`: a division by a variable, in a loop. No GPU has an instruction for it.

use crate::analysis::registers::def_use;
use crate::isa::{self, Division, Idiom};
use crate::model::InstId;
use crate::rules::context::{Context, Item};
use crate::rules::coverage::Doubt;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "slow-division",
    rank: Rank::Cost,
    help: Help {
        summary: "A loop, or a line that was unrolled, divides by a variable.",
        advice: "No GPU has an instruction for division, so the compiler expands it to 10 to 70 others. Make \
                 the divisor a constant, as a template argument can, or work out its reciprocal once.",
        scope: "All code. NVIDIA's divisions of doubles and of 64-bit integers are subroutines, which are \
                 known by their names. cuobjdump prints no names.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void wrap(int *p, int n, int width) {
    for (int i = threadIdx.x; i < n; i += 256) p[i] %= width;
}",
            good: "\
__global__ void wrap(int *p, int n) {
    constexpr int width = 100;
    for (int i = threadIdx.x; i < n; i += 256) p[i] %= width;
}",
        },
    },
    hindered_by: &[],
    check,
};

/// So many divisions on one line are a loop that was unrolled.
const UNROLLED_FROM: usize = 4;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let facts = context.analysis;
    let mut items = Vec::new();
    for &(at, idiom) in &context.idioms {
        let Idiom::Divides(division) = idiom else {
            continue;
        };
        let mut places = Vec::new();
        if division == Division::Integer {
            places = quotients(context, at);
        }
        if places.is_empty() {
            places.push(at);
        }
        for at in places {
            items.push(Item {
                at,
                cycles: instructions(division).into(),
                detail: division,
            });
        }
    }
    let mut outcome = Outcome::default();
    for group in context.by_line(items) {
        let first = &group[0];
        let has_line = facts.kernel.insts[first.at].source.is_some();
        let is_unrolled = has_line && group.len() >= UNROLLED_FROM;
        if is_unrolled || facts.loop_depth(first.at) > 0 {
            let detail = Detail::SlowDivision {
                division: first.detail,
                instructions: instructions(first.detail),
            };
            outcome.findings.push(context.cost(&group, detail));
        }
    }
    let unnamed_calls = context.insts_where(|inst| isa::calls_unnamed_routine(&facts.kernel, inst));
    let in_loops = unnamed_calls.filter(|&at| facts.loop_depth(at) > 0 && !context.is_rare(at));
    outcome.doubt(Doubt::UnnamedCallee, in_loops);
    Ok(outcome)
}

/// The compiler works a divisor's reciprocal out once, if it can, and multiplies each dividend by it.
/// These are those multiplications, which follow one that refines the reciprocal.
fn quotients(context: &Context, start: InstId) -> Vec<InstId> {
    const MOST_STEPS_TO_REFINEMENT: usize = 7;
    let facts = context.analysis;
    let multiplies_high = |at: &InstId| context.idiom_at(*at) == Some(Idiom::MultipliesHigh);
    let mut at = start;
    for _ in 0..MOST_STEPS_TO_REFINEMENT {
        let Some(reader) =
            result_of(context, at).and_then(|it| def_use::nearest_reader(facts, at, it))
        else {
            break;
        };
        at = reader;
        if multiplies_high(&at) {
            break;
        }
    }
    if !multiplies_high(&at) {
        return Vec::new();
    }
    // AMD's code adds the refinement in a step of its own.
    for _ in 0..2 {
        let Some(result) = result_of(context, at) else {
            break;
        };
        let readers = def_use::readers(facts, at, result);
        match readers.as_slice() {
            &[only] if !multiplies_high(&only) => at = only,
            _ => return readers.into_iter().filter(multiplies_high).collect(),
        }
    }
    Vec::new()
}

fn result_of(context: &Context, at: InstId) -> Option<def_use::Location> {
    let result = context.analysis.kernel.insts[at].writes().next()?;
    Some(result.first.into())
}

/// About how many one division takes.
fn instructions(division: Division) -> u32 {
    match division {
        Division::Float => 10,
        Division::Integer | Division::Double => 20,
        Division::LongInteger => 70,
    }
}
