//! `slow-division`: a division by a variable. No GPU has an instruction for it.

use crate::analysis::registers::def_use;
use crate::estimate::Relief;
use crate::isa::{self, Division, Idiom};
use crate::model::{InstId, SourceLine};
use crate::rules::context::{Context, Item};
use crate::rules::coverage::Doubt;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "slow-division",
    rank: Rank::Cost,
    help: Help {
        summary: "The code divides by a variable.",
        advice: "No GPU has an instruction for division, so the compiler expands it to 10 to 70 others. Make \
                 the divisor a constant, as a template argument can, or work out its reciprocal once.",
        scope: "All code; outside loops, only where its price counts. NVIDIA's divisions of doubles and of 64-bit integers are subroutines, which are \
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
    for &(start, idiom) in &context.idioms {
        let Idiom::Divides(division) = idiom else {
            continue;
        };
        let mut places = Vec::new();
        if division == Division::Integer {
            places = quotients(context, start);
        }
        if places.is_empty() {
            places.push(start);
        }
        for at in places {
            items.push(Item {
                at,
                cycles: instructions(division).into(),
                detail: (division, start),
            });
        }
    }
    let mut outcome = Outcome::default();
    for group in context.by_line(items) {
        let first = &group[0];
        let (division, _) = first.detail;
        let is_unrolled = context.line_of(first.at).is_some() && group.len() >= UNROLLED_FROM;
        let is_repeated = is_unrolled || facts.loop_depth(first.at) > 0;
        // On the line of a loop, it is the compiler that counts the iterations.
        if !is_repeated && (context.launch.is_none() || is_line_of_loop(context, first.at)) {
            continue;
        }
        let detail = Detail::SlowDivision {
            division,
            instructions: instructions(division),
        };
        // Only a price needs them, and they can be a whole routine for each call.
        let priced = group.iter().filter(|_| context.launch.is_some());
        let steps = priced.flat_map(|item| steps(context, item));
        let mut finding = context
            .cost(&group, detail)
            .with_changes(steps.map(|at| (at, Relief::Removed)));
        finding.line = lost_line(context, first);
        // The divisions that take an index apart are replaced together.
        if matches!(division, Division::Integer | Division::LongInteger) {
            finding = finding.with_cause(
                context
                    .working_loop_of(first.at)
                    .map_or(0, |id| 1 + id.index()),
            );
        }
        outcome.findings.push(if is_repeated {
            finding
        } else {
            finding.tentative()
        });
    }
    let unnamed_calls = context.insts_where(|inst| isa::calls_unnamed_routine(&facts.kernel, inst));
    let in_loops = unnamed_calls.filter(|&at| facts.loop_depth(at) > 0 && !context.is_rare(at));
    outcome.doubt(Doubt::UnnamedCallee, in_loops);
    Ok(outcome)
}

/// The instructions that a multiplier and a shift, or a reciprocal, would replace.
fn steps(context: &Context, item: &Item<(Division, InstId)>) -> Vec<InstId> {
    const RECIPROCAL_STEPS: usize = 6;
    const CORRECTION_STEPS: usize = 7;
    let facts = context.analysis;
    let (division, start) = item.detail;
    let block = facts.cfg.block_around(start);
    let mut steps = vec![start];
    if let Some(callee) = block.callee.filter(|_| start == block.last()) {
        steps.extend(context.insts_of_routine(callee));
    } else if division == Division::Integer {
        steps.extend(context.dependents(start, RECIPROCAL_STEPS));
        steps.extend(context.dependents(item.at, CORRECTION_STEPS));
    } else {
        // Each has a block of its own, which ends in the branch around its slow path.
        let refines = |&at: &InstId| isa::is_multiply_add(&facts.kernel.insts[at]);
        steps.extend(
            block
                .insts
                .iter()
                .rev()
                .filter(refines)
                .take(5)
                .chain([block.last()]),
        );
    }
    steps
}

/// The line of the branch that closes a loop, which is mostly that of its `for`.
fn is_line_of_loop(context: &Context, at: InstId) -> bool {
    let facts = context.analysis;
    let mut closing = facts
        .loops
        .all
        .iter()
        .map(|it| facts.cfg.blocks[it.latch].last());
    context.line_of(at).is_some() && closing.any(|it| context.line_of(it) == context.line_of(at))
}

/// The compiler gives a 64-bit division a quick path for small numbers, and with it the line of the code before.
/// Where that is a loop's, the division is on the line before that of what follows, if no instruction is.
fn lost_line(context: &Context, item: &Item<(Division, InstId)>) -> Option<SourceLine> {
    if item.detail.0 != Division::LongInteger || !is_line_of_loop(context, item.at) {
        return None;
    }
    let stated = context.line_of(item.at)?;
    let all = context
        .analysis
        .kernel
        .code()
        .iter()
        .filter_map(|at| context.line_of(at));
    let next = all
        .filter(|it| it.file == stated.file && it.line > stated.line)
        .min()?;
    (next.line > stated.line + 1).then(|| SourceLine {
        line: next.line - 1,
        ..next.clone()
    })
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
