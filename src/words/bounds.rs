//! Sentences about what bounds a loop, and about how a rebuild has changed a kernel's costs.

use crate::analysis::Analysis;
use crate::analysis::schedule::bounds::{Limit, LoopBound};
use crate::explain::cost_change::{BoundChange, CostChange, KindChange};
use crate::model::{LoopId, Pipe};

/// A longer chain is cut off after so many instructions.
const MOST_LINKS: usize = 6;

/// For a sentence: `bound by the tensor cores`.
pub fn pipe_words(pipe: Pipe) -> &'static str {
    match pipe {
        Pipe::Issue => "issue",
        Pipe::Alu => "the integer pipe",
        Pipe::AluHeavy => "the pipe for shifts and logic",
        Pipe::Fma => "the FMA pipe",
        Pipe::FmaHeavy => "the integer multiplier",
        Pipe::Fp16 => "the FP16 pipe",
        Pipe::Fp64 => "the FP64 pipe",
        Pipe::Sfu => "the special-function unit",
        Pipe::Mma => "the tensor cores",
        Pipe::Lsu => "the load and store unit",
        Pipe::Shared => "shared memory",
    }
}

/// `at least 512 cycles an iteration, bound by the tensor cores`
pub fn headline(analysis: &Analysis, id: LoopId) -> Option<String> {
    let bound = analysis.bound(id)?;
    let cycles = bound.cycles;
    let is_amd = analysis.kernel.target.is_amd();
    let cause = match &bound.limit {
        _ if bound.has_unknown_work
            && bound.most[Pipe::Mma] == 0
            && analysis.structure.has_mma(id) =>
        {
            "beside MMAs whose time is not in the code".into()
        }
        _ if bound.has_unknown_work => "and some of its work takes an unknown time".into(),
        Limit::Pipe(Pipe::Alu) if is_amd => "bound by the VALU".into(),
        Limit::Pipe(Pipe::Mma) if is_amd => "bound by the matrix core".into(),
        Limit::Pipe(Pipe::Shared) if is_amd => "bound by LDS".into(),
        // Other waves issue meanwhile, so a pipe may limit the SIMD sooner.
        Limit::Pipe(Pipe::Issue) if is_amd => "bound by the issue of one wave".into(),
        Limit::Pipe(pipe) => format!("bound by {}", pipe_words(*pipe)),
        Limit::Recurrence(chain) => format!("bound by a chain of dependences on {}", chain.reg),
    };
    Some(format!("at least {cycles} cycles an iteration, {cause}"))
}

/// The headline, with the cycles of each pipe and with what the figure leaves out.
pub fn sentence(analysis: &Analysis, id: LoopId) -> Option<String> {
    let bound = analysis.bound(id)?;
    let mut sentence = format!(
        "A {} needs {} ({}).",
        if analysis.kernel.target.is_amd() {
            "wave"
        } else {
            "warp"
        },
        headline(analysis, id)?,
        pipes(bound)
    );
    if let Limit::Recurrence(chain) = &bound.limit {
        let links = chain.insts.iter().take(MOST_LINKS);
        let mut links: Vec<String> = links.map(|&at| analysis.kernel.mention(at)).collect();
        if chain.insts.len() > MOST_LINKS {
            links.push(format!("{} more", chain.insts.len() - MOST_LINKS));
        }
        sentence += &format!(" The chain is {}.", links.join(", "));
    }
    if let Some((pipe, cycles)) = bound.most.busiest()
        && cycles > bound.cycles + bound.cycles / 2
    {
        sentence += &format!(
            " Its costliest path needs {cycles} in {}.",
            pipe_words(pipe)
        );
    }
    let kernel = &analysis.kernel;
    let is_card_unknown = kernel.resources.gpu.is_none() && kernel.target.has_slower_geforce();
    if is_card_unknown && bound.least[Pipe::Mma] > 0 {
        sentence += " A GeForce card takes twice as long for MMAs that add up floats.";
    }
    Some(sentence)
}

/// `mma 512, issue 55, alu 20`, the busiest first.
fn pipes(bound: &LoopBound) -> String {
    let mut busy: Vec<(Pipe, u64)> = bound.least.busy().collect();
    busy.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
    let figures = busy
        .iter()
        .map(|(pipe, cycles)| format!("{} {cycles}", pipe.name()));
    figures.collect::<Vec<_>>().join(", ")
}

/// `+local-memory`, or `-2 shared-bank-conflict`.
pub fn kind_change(change: &KindChange) -> String {
    let sign = if change.is_gain() { '-' } else { '+' };
    match change.after.abs_diff(change.before) {
        1 => format!("{sign}{}", change.kind.name()),
        count => format!("{sign}{count} {}", change.kind.name()),
    }
}

/// `loop ≥256→64 cycles (fp64→issue)`
pub fn bound_change(change: &BoundChange) -> String {
    let BoundChange { before, after } = change;
    let limits = if before.limit == after.limit {
        after.limit.to_string()
    } else {
        format!("{}→{}", before.limit, after.limit)
    };
    let (cycles, work) = match change.for_same_work() {
        Some(cycles) => (cycles, " for the same work"),
        None => (after.cycles, ""),
    };
    format!("loop ≥{}→{cycles} cycles{work} ({limits})", before.cycles)
}

/// All that has changed, for `diff`.
pub fn changes(change: &CostChange) -> Vec<String> {
    let mut parts: Vec<String> = change.kinds.iter().map(kind_change).collect();
    parts.extend(change.bound.as_ref().map(bound_change));
    parts
}
