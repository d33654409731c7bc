//! `divergent-branch`: a branch that interleaves the lanes of every warp.

use super::accesses;
use crate::estimate::Relief;
use crate::model::{BlockId, Effect, FlowKind, Inst, WARP_LANES};
use crate::rules::context::Context;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "divergent-branch",
    rank: Rank::Cost,
    help: Help {
        summary: "A branch by the thread's index leaves half of each warp idle.",
        advice: "A warp runs one side of a branch after the other, and the lanes of the other side idle. \
                 Renumber the threads so that whole warps take the same side, as with threadIdx.x < 128 in place \
                 of threadIdx.x % 2.",
        scope: "Kernels that have an estimate of time. Only branches by the thread's index are judged, and it \
                 is a finding only where its price counts.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void either(float *p, int n) {
    float x = p[threadIdx.x];
    if (threadIdx.x % 2) for (int i = 0; i < n; i++) x = x * x + 1;
    else for (int i = 0; i < n; i++) x = x * 3 - 1;
    p[threadIdx.x] = x;
}",
            good: "\
__global__ void either(float *p, int n) {
    float x = p[threadIdx.x];
    if (threadIdx.x < 128) for (int i = 0; i < n; i++) x = x * x + 1;
    else for (int i = 0; i < n; i++) x = x * 3 - 1;
    p[threadIdx.x] = x;
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

/// A side with fewer lanes is a leader's work, which other warps cannot share.
const FEWEST_LANES: u32 = 8;
/// With fewer changes from lane to lane, it is the edge of a tile.
const INTERLEAVED_FROM: u32 = 3;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let analysis = context.analysis;
    let mut outcome = Outcome::default();
    let is_fork = |it: &Inst| it.flow.conditional && it.flow.kind == FlowKind::Jump;
    let may_diverge = |&at: &_| {
        analysis
            .uniformity()
            .is_none_or(|it| it.may_diverge(analysis, at) != Some(false))
    };
    for at in context.usual_insts_where(is_fork).filter(may_diverge) {
        let Some(&taking) = context.splits().branches.get(&at) else {
            continue;
        };
        let lanes = taking.count_ones();
        let changes = ((taking ^ taking >> 1) << 1).count_ones();
        let block = analysis.cfg.block_of(at);
        let end = analysis
            .reconvergence(block)
            .unwrap_or(analysis.cfg.blocks.next_idx());
        if lanes.min(WARP_LANES as u32 - lanes) < FEWEST_LANES
            || changes < INTERLEAVED_FROM
            || end <= block
        {
            continue;
        }
        let sides = (block.index() + 1..end.index())
            .flat_map(|it| analysis.cfg.blocks[BlockId::new(it)].insts);
        // Renumbering threads moves their addresses too, so only arithmetic counts.
        let arithmetic = sides.filter(|&it| analysis.kernel.insts[it].effect == Effect::None);
        let finding = Finding::new(at, Detail::DivergentBranch { lanes });
        outcome.findings.push(
            finding
                .with_changes(arithmetic.map(|it| (it, Relief::Merged(2))))
                .with_cause(0)
                .tentative(),
        );
    }
    Ok(outcome)
}
