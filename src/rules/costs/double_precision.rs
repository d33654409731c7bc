//! `double-precision`: floats that are widened by accident, and any doubles on a chip where they are slow.

use rustc_hash::FxHashMap;

use crate::estimate::Relief;
use crate::isa::Idiom;
use crate::model::{Access, BlockId, InstId, Reg, Unit};
use crate::rules::context::{Context, Item};
use crate::rules::coverage::Doubt;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "double-precision",
    rank: Rank::Cost,
    help: Help {
        summary: "A float is widened to a double and narrowed again, or doubles are used on a chip where they are slow.",
        advice: "In C++, 0.5 is a double, so x * 0.5 converts x, multiplies in the FP64 pipe and converts \
                 back. Most chips outside the data centre run doubles 32 or 64 times slower than floats. \
                 Write constants as 0.5f, and call the float forms of functions.",
        scope: "Round trips are found in all code. Whether doubles are slow is known for NVIDIA's chips from \
                 sm_70 on, but for sm_107.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__global__ void scale(float *p) {
    p[threadIdx.x] = p[threadIdx.x] * 0.3 + 0.1;
}",
            good: "\
__global__ void scale(float *p) {
    p[threadIdx.x] = p[threadIdx.x] * 0.3f + 0.1f;
}",
        },
    },
    hindered_by: &[],
    check,
};

/// For a chip whose rates are not known.
const ROUGH_CYCLES: u64 = 8;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let kernel = &context.analysis.kernel;
    let is_slow = kernel.running_chip().has_slow_fp64();
    let has_rates = kernel.running_chip().has_pipe_rates();
    let mut accidents = Vec::new();
    let mut last_block = None;
    for &(at, idiom) in &context.idioms {
        let block = context.analysis.cfg.block_of(at);
        if idiom == Idiom::WidensFloat && last_block.replace(block) != Some(block) {
            accidents.extend(round_trips(context, block));
        }
    }
    accidents.sort_unstable();

    let mut items = Vec::new();
    // All arithmetic on doubles holds its pipe for as long.
    let mut of_double = None;
    for at in kernel.code() {
        let is_accident = accidents.binary_search(&at).is_ok();
        let is_double = kernel.insts[at].unit == Unit::Double;
        if is_accident || (is_slow && is_double && !context.is_rare(at)) {
            let cycles = match is_double {
                true => *of_double.get_or_insert_with(|| pipe_cycles(context, at)),
                false => pipe_cycles(context, at),
            };
            items.push(Item {
                at,
                cycles: cycles as f64,
                detail: is_accident,
            });
        }
    }
    let mut outcome = Outcome::default();
    for group in context.by_line(items) {
        let cycles: f64 = group.iter().map(|item| item.cycles).sum();
        let detail = Detail::DoublePrecision {
            is_round_trip: group.iter().any(|item| item.detail),
            pipe_cycles: has_rates.then_some(cycles as u64),
        };
        // Floats need no conversions, and their arithmetic costs about what that of integers does.
        let relief = |at: InstId| match context.idiom_at(at) {
            Some(Idiom::WidensFloat | Idiom::NarrowsDouble) => (at, Relief::Removed),
            _ => (at, Relief::OnAlu),
        };
        let mut finding = context
            .cost(&group, detail)
            .with_changes(group.iter().map(|item| relief(item.at)));
        if !group.iter().any(|item| item.detail) {
            finding = finding.with_cause(0);
        }
        outcome.findings.push(finding);
    }
    if !has_rates {
        let doubles = context.insts_where(|inst| inst.unit == Unit::Double);
        outcome.doubt(
            Doubt::UnknownRate,
            doubles.filter(|&at| !context.is_rare(at)),
        );
    }
    Ok(outcome)
}

fn pipe_cycles(context: &Context, at: InstId) -> u64 {
    let timing = context.analysis.timing(at);
    timing.longest_pipe().unwrap_or(ROUGH_CYCLES)
}

/// The instructions of a block that take a float through doubles and back, within one source line.
/// A sum that is kept as a double on purpose is narrowed on another line, or in another block.
fn round_trips(context: &Context, block: BlockId) -> Vec<InstId> {
    let kernel = &context.analysis.kernel;
    // The instruction that wrote each register that holds a double made from a float.
    let mut widened: FxHashMap<Reg, InstId> = FxHashMap::default();
    let mut sources_of: FxHashMap<InstId, Vec<InstId>> = FxHashMap::default();
    let mut pending = Vec::new();
    for at in context.analysis.cfg.blocks[block].insts {
        let inst = &kernel.insts[at];
        let idiom = context.idiom_at(at);
        let mut sources = Vec::new();
        for source in inst.reads().filter_map(|read| widened.get(&read.first)) {
            if kernel.insts[*source].source == inst.source {
                sources.push(*source);
            }
        }
        for reg in inst.writes().flat_map(Access::regs) {
            widened.remove(&reg);
        }
        if idiom == Some(Idiom::NarrowsDouble) && !sources.is_empty() {
            pending.push(at);
        } else if idiom == Some(Idiom::WidensFloat)
            || (inst.unit == Unit::Double && !sources.is_empty())
        {
            widened.extend(inst.writes().map(|result| (result.first, at)));
        } else {
            continue;
        }
        sources_of.insert(at, sources);
    }
    let mut insts = Vec::new();
    while let Some(at) = pending.pop() {
        if let Some(sources) = sources_of.remove(&at) {
            insts.push(at);
            pending.extend(sources);
        }
    }
    insts
}
