//! `narrow-access`: a lane moves few bytes in a request that could move 16.

use std::collections::{BTreeMap, BTreeSet};

use super::accesses;
use crate::analysis::values::lanes::pattern::Pattern;
use crate::analysis::values::lanes::slice::{Slice, Treatment};
use crate::analysis::values::lanes::{Basis, Memory, Prediction, Reach};
use crate::estimate::Relief;
use crate::machine::Request;
use crate::model::{AccessKind, BlockId, Effect, Guard, InstId, Reg};
use crate::rules::context::{Context, Item};
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "narrow-access",
    rank: Rank::Cost,
    help: Help {
        summary: "A thread moves neighbouring elements one at a time, or only 1 or 2 bytes a request.",
        advice: "One request can move 16 bytes for each thread, but the compiler merges accesses only where \
                 it knows that the pointer is aligned. Use a vector type such as float4. Triton needs pointers, strides and the bounds of \
                 masks to be known multiples of 16.",
        scope: "Whole kernels from sm_70 on, for the launch that is given or assumed. An address that \
                 depends on loaded data cannot be judged.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void sum4(const float *in, float *out) {
    const float *v = in + 4 * threadIdx.x;
    out[threadIdx.x] = v[0] + v[1] + v[2] + v[3];
}",
            good: "\
__global__ void sum4(const float4 *in, float *out) {
    float4 v = in[threadIdx.x];
    out[threadIdx.x] = v.x + v.y + v.z + v.w;
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

const WIDEST_BYTES: u32 = 16;
/// An issue, and a pass through the L1 cache, which four schedulers share.
const CYCLES_PER_REQUEST: f64 = 5.0;

/// Accesses that agree in this may be parts of one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    block: BlockId,
    is_store: bool,
    is_shared: bool,
    guard: Option<(Reg, bool)>,
    bytes: u32,
    wide_bytes: u32,
    /// The lanes are so far apart that a wide access would not be coalesced either.
    has_gaps: bool,
    /// The first register of the address, since all pointers have the same sample.
    base: Option<Reg>,
    /// Where the first lane's wide access would start.
    start: u32,
}

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let mut outcome = accesses::with_unknown_addresses(context, Memory::Global)?;
    let runs = whole_runs(context);
    for is_shared in [false, true] {
        let mut items = Vec::new();
        for (run, parts) in runs.iter().filter(|(run, _)| run.is_shared == is_shared) {
            let wider_by = parts.len() as u8;
            for (position, &at) in parts.iter().enumerate() {
                items.push(Item {
                    at,
                    cycles: CYCLES_PER_REQUEST * (1.0 - 1.0 / f64::from(wider_by)),
                    detail: (
                        run,
                        match position {
                            0 => (!run.has_gaps).then_some(Relief::Coalesced { wider_by }),
                            _ => Some(Relief::Removed),
                        },
                    ),
                });
            }
        }
        for group in context.by_line(items) {
            let (run, _) = group[0].detail;
            let detail = Detail::NarrowAccess {
                is_store: run.is_store,
                is_shared,
                bytes: run.bytes,
                wide_bytes: Some(run.wide_bytes),
            };
            // The parts of one access may lie on several lines.
            let own_runs = runs
                .iter()
                .filter(|(_, parts)| group.iter().any(|it| parts.contains(&it.at)));
            let first_part = own_runs
                .map(|(_, parts)| parts[0].index())
                .min()
                .unwrap_or(0);
            let finding = context
                .cost(&group, detail)
                .with_changes(group.iter().filter_map(|it| Some((it.at, it.detail.1?))))
                .with_cause(first_part);
            outcome.findings.push(if is_shared {
                finding.tentative()
            } else {
                finding
            });
        }
    }
    if context.launch.is_some() {
        outcome.findings.extend(thin_streams(context));
    }
    Ok(outcome)
}

/// Each with its instructions, in address order.
fn whole_runs(context: &Context) -> Vec<(Run, Vec<InstId>)> {
    let mut runs: BTreeMap<Run, BTreeMap<u32, InstId>> = BTreeMap::new();
    for (at, memory, prediction) in context.analysis.lanes.all() {
        if (memory == Memory::Global || context.launch.is_some())
            && !context.is_rare(at)
            && let Some((run, address)) = run_of(context, at, memory, prediction)
        {
            runs.entry(run).or_default().insert(address, at);
        }
    }
    runs.retain(|run, parts| parts.len() as u32 * run.bytes == run.wide_bytes);
    let in_order = |parts: BTreeMap<u32, InstId>| {
        BTreeSet::from_iter(parts.into_values())
            .into_iter()
            .collect()
    };
    runs.into_iter()
        .map(|(run, parts)| (run, in_order(parts)))
        .collect()
}

/// With the address of the first lane.
fn run_of(
    context: &Context,
    at: InstId,
    memory: Memory,
    prediction: &Prediction,
) -> Option<(Run, u32)> {
    let request = &prediction.example;
    let is_shared = memory == Memory::Shared;
    let is_plain =
        request.kind == AccessKind::Load || (request.kind == AccessKind::Store && !is_shared);
    // Only a stride that the code states shows that every lane's part is aligned.
    let is_stated = !prediction.pattern.intersects(Basis::SAMPLES);
    if !is_plain || !is_stated || prediction.reach == Reach::ByData {
        return None;
    }
    let (stride, jump) = match prediction.lane_pattern() {
        Pattern::Stride(stride) if stride != 0 || is_shared => (stride, 0),
        Pattern::Groups { stride, jump, .. }
            if is_shared || (stride != 0 && context.launch.is_some()) =>
        {
            (stride, jump)
        }
        _ => return None,
    };
    let wide_bytes = 1 << (stride | jump).trailing_zeros().min(WIDEST_BYTES.ilog2());
    let inst = &context.analysis.kernel.insts[at];
    let operand = inst.operands.iter().find_map(|it| it.address())?;
    let address = request.addresses[request.active_lanes().next()?];
    let run = Run {
        block: context.analysis.cfg.block_of(at),
        is_store: request.kind == AccessKind::Store,
        is_shared,
        guard: match inst.guard {
            Some(Guard::If(predicate, value)) => Some((predicate, value)),
            _ => None,
        },
        bytes: request.bytes,
        wide_bytes,
        has_gaps: !is_shared && stride.unsigned_abs() > wide_bytes,
        base: operand.base.and_then(|term| term.register.reg()),
        start: address - address % wide_bytes,
    };
    (wide_bytes > request.bytes).then_some((run, address))
}

/// Accesses in which neighbouring lanes have neighbouring elements, but so small that a warp moves under a
/// cache line. Triton picks the width itself, so there any access that a missing hint keeps narrow counts.
fn thin_streams(context: &Context) -> Vec<Finding> {
    let analysis = context.analysis;
    let unhinted = analysis.kernel.resources.unhinted();
    let unhinted: Basis = unhinted
        .map(|(position, _)| Basis::parameter(position))
        .collect();
    let mut items = Vec::new();
    for (at, memory, prediction) in analysis.lanes.all() {
        let request = &prediction.example;
        let is_thin = request.bytes <= 2
            || (request.bytes == 4
                && (prediction.basis | prediction.lane_basis).intersects(unhinted));
        if memory == Memory::Global
            && is_thin
            && matches!(request.kind, AccessKind::Load | AccessKind::Store)
            && request.is_of_all_lanes()
            && prediction.lane_pattern() == Pattern::Stride(request.bytes as i32)
            && !prediction.pattern.contains(Basis::SCALED)
            && !context.is_rare(at)
        {
            items.push(Item {
                at,
                cycles: CYCLES_PER_REQUEST,
                detail: request,
            });
        }
    }
    if items.is_empty() {
        return Vec::new();
    }
    // A wider access also needs fewer addresses, and fewer iterations.
    let for_addresses = Slice::for_addresses(analysis).treatment;
    let finding = |group: Vec<Item<&Request>>| {
        let (at, request) = (group[0].at, group[0].detail);
        let merged = Relief::Merged((WIDEST_BYTES / request.bytes).min(8) as u8);
        let block = analysis.cfg.block_around(at).insts.iter();
        let overhead = block.filter(|&it| {
            for_addresses[it] == Treatment::Execute
                && analysis.kernel.insts[it].effect == Effect::None
        });
        let detail = Detail::NarrowAccess {
            is_store: request.kind == AccessKind::Store,
            is_shared: false,
            bytes: request.bytes,
            wide_bytes: None,
        };
        let changes = group
            .iter()
            .map(|it| it.at)
            .chain(overhead)
            .map(|it| (it, merged));
        context
            .cost(&group, detail)
            .with_changes(changes)
            .with_cause(usize::MAX)
            .tentative()
    };
    context.by_line(items).into_iter().map(finding).collect()
}
