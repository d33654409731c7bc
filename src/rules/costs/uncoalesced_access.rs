//! `uncoalesced-access`.

use super::accesses;
use crate::analysis::values::lanes::pattern::Pattern;
use crate::analysis::values::lanes::{Memory, Prediction};
use crate::estimate::Relief;
use crate::rules::context::Context;
use crate::rules::finding::{Coalescing, Detail, Finding, Standing};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "uncoalesced-access",
    rank: Rank::Cost,
    help: Help {
        summary: "A global access takes many more sectors than its bytes need.",
        advice: "Global memory moves in sectors of 32 bytes. If a warp's threads read neighbouring floats, \
                 it takes 4 sectors. If each reads from another row, it takes 32, and most of their bytes go \
                 unused. Give neighbouring threads neighbouring elements, or go through shared memory.",
        scope: "Whole kernels from sm_70 on, for the launch that is given or assumed. An address that depends \
                on loaded data cannot be judged. A stride that is a parameter may be 1, so the finding is minor unless the \
                address also has an index with no stride, as a row's column.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void scale(float (*m)[256]) {
    m[threadIdx.x][blockIdx.x] *= 2.0f;
}",
            good: "\
__global__ void scale(float (*m)[256]) {
    m[blockIdx.x][threadIdx.x] *= 2.0f;
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

/// Rough: the L2 cache gives a multiprocessor about a sector a cycle, for its four schedulers.
const CYCLES_PER_SECTOR: f64 = 4.0;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let detail = |prediction: Box<Prediction>| {
        let remedy = remedy(context, &prediction);
        Detail::UncoalescedAccess(prediction, remedy)
    };
    let mut outcome = accesses::wasteful(context, Memory::Global, CYCLES_PER_SECTOR, detail)?;
    // Accesses with one pattern in one block are mostly to one array, and change together.
    let mut causes = Vec::new();
    let priced = |mut finding: Finding| {
        let Some(prediction) = context.analysis.lanes.at(finding.at, Memory::Global) else {
            return finding;
        };
        let cause = (
            context.analysis.cfg.block_of(finding.at),
            prediction.example.kind,
            prediction.lane_pattern(),
            finding.standing,
        );
        if !causes.contains(&cause) {
            causes.push(cause);
        }
        finding.cause = causes.iter().position(|it| *it == cause);
        if matches!(
            finding.detail,
            Detail::UncoalescedAccess(_, Coalescing::SwapThreadIndices)
        ) && may_be_one_thread_wide(context)
        {
            finding.standing = Standing::Guess;
        }
        finding.relieved(Relief::Coalesced { wider_by: 1 })
    };
    outcome.findings = outcome.findings.into_iter().map(priced).collect();
    Ok(outcome)
}

/// A kernel that tests the bounds of threadIdx.y and not those of threadIdx.x may have blocks of 1 by n threads,
/// and then its lanes are neighbours after all.
fn may_be_one_thread_wide(context: &Context) -> bool {
    let is_assumed = context.analysis.kernel.resources.block_shape.is_none();
    is_assumed && context.splits().has_exit_by_warp && !context.splits().has_exit_by_lane
}

fn remedy(context: &Context, prediction: &Prediction) -> Coalescing {
    const LARGEST_STRUCT: i32 = 128;
    let analysis = context.analysis;
    let bytes = prediction.example.bytes as i32;
    let has_rows = analysis.lanes.block.is_some_and(|it| it.sizes()[1] > 1);
    let is_coalesced = |(_, memory, it): (_, Memory, &Prediction)| {
        memory == Memory::Global && !it.is_wasteful() && it.actual() > 1.0
    };
    match prediction.lane_pattern() {
        // Swapping would only move the waste to the accesses that are coalesced now.
        _ if has_rows && analysis.lanes.all().any(is_coalesced) => Coalescing::TileInShared,
        _ if has_rows => Coalescing::SwapThreadIndices,
        _ if prediction
            .iteration_step
            .is_some_and(|it| (1..=16 * bytes).contains(&it)) =>
        {
            Coalescing::WalkTogether
        }
        Pattern::Stride(stride) if stride.abs() <= LARGEST_STRUCT => Coalescing::SplitStructs,
        _ => Coalescing::Unknown,
    }
}
