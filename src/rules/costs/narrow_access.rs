//! `narrow-access`: a lane reads or writes neighbouring elements of global memory one at a time.

use std::collections::BTreeMap;

use super::accesses;
use crate::analysis::values::lanes::pattern::Pattern;
use crate::analysis::values::lanes::{Basis, Memory, Prediction, Reach};
use crate::model::{AccessKind, BlockId, Guard, InstId, Reg};
use crate::rules::context::{Context, Item};
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "narrow-access",
    rank: Rank::Cost,
    help: Help {
        summary: "A thread reads or writes neighbouring elements of global memory one at a time.",
        advice: "One request can move 16 bytes for each thread, but the compiler merges accesses only where \
                 it knows that the pointer is aligned. Use a vector type such as float4.",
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
    guard: Option<(Reg, bool)>,
    bytes: u32,
    wide_bytes: u32,
    /// The first register of the address, since all pointers have the same sample.
    base: Option<Reg>,
    /// Where the first lane's wide access would start.
    start: u32,
}

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let mut outcome = accesses::with_unknown_addresses(context, Memory::Global)?;
    let mut runs: BTreeMap<Run, BTreeMap<u32, InstId>> = BTreeMap::new();
    for (at, memory, prediction) in context.analysis.lanes.all() {
        if memory == Memory::Global
            && !context.is_rare(at)
            && let Some((run, address)) = run_of(context, at, prediction)
        {
            runs.entry(run).or_default().insert(address, at);
        }
    }
    let mut items = Vec::new();
    for (run, parts) in &runs {
        if parts.len() as u32 * run.bytes != run.wide_bytes {
            continue;
        }
        for &at in parts.values() {
            items.push(Item {
                at,
                cycles: CYCLES_PER_REQUEST * (1.0 - 1.0 / parts.len() as f64),
                detail: run,
            });
        }
    }
    for group in context.by_line(items) {
        let run = group[0].detail;
        let detail = Detail::NarrowAccess {
            is_store: run.is_store,
            bytes: run.bytes,
            wide_bytes: run.wide_bytes,
        };
        outcome.findings.push(context.cost(&group, detail));
    }
    Ok(outcome)
}

/// With the address of the first lane.
fn run_of(context: &Context, at: InstId, prediction: &Prediction) -> Option<(Run, u32)> {
    let request = &prediction.example;
    let is_plain = matches!(request.kind, AccessKind::Load | AccessKind::Store);
    // Only a stride that the code states shows that every lane's part is aligned.
    let is_stated = !prediction.pattern.intersects(Basis::SAMPLES);
    let Pattern::Stride(stride) = prediction.lane_pattern() else {
        return None;
    };
    let wide_bytes = (1 << stride.trailing_zeros().min(WIDEST_BYTES.ilog2())) as u32;
    if !is_plain || !is_stated || stride == 0 || prediction.reach == Reach::ByData {
        return None;
    }
    let inst = &context.analysis.kernel.insts[at];
    let operand = inst.operands.iter().find_map(|it| it.address())?;
    let address = request.addresses[request.active_lanes().next()?];
    let run = Run {
        block: context.analysis.cfg.block_of(at),
        is_store: request.kind == AccessKind::Store,
        guard: match inst.guard {
            Some(Guard::If(predicate, value)) => Some((predicate, value)),
            _ => None,
        },
        bytes: request.bytes,
        wide_bytes,
        base: operand.base.and_then(|term| term.register.reg()),
        start: address - address % wide_bytes,
    };
    (wide_bytes > request.bytes).then_some((run, address))
}
