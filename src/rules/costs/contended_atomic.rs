//! `contended-atomic`: the lanes of a warp take turns at one address.

use super::accesses;
use crate::analysis::values::lanes::{Memory, Reach};
use crate::estimate::Relief;
use crate::isa;
use crate::model::{AccessKind, Effect};
use crate::rules::context::{Context, Item};
use crate::rules::coverage::Doubt;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "contended-atomic",
    rank: Rank::Cost,
    help: Help {
        summary: "Many lanes of a warp do an atomic on the same address.",
        advice: "Atomics on one address are done one after another, for the whole GPU. Add the values up within \
                 the warp or the block first, with shuffles or cub::BlockReduce, and let one thread do the \
                 atomic.",
        scope: "Kernels that have an estimate of time. An address that depends on loaded data cannot be judged.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void total(const float *in, float *sum) {
    atomicAdd(sum, in[blockIdx.x * 256 + threadIdx.x]);
}",
            good: "\
__global__ void total(const float *in, float *sum) {
    float v = in[blockIdx.x * 256 + threadIdx.x];
    for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, v);
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

const CONTENDED_FROM: usize = 8;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let mut outcome = Outcome::default();
    let mut items = Vec::new();
    for (at, _, prediction) in context.analysis.lanes.all() {
        let request = &prediction.example;
        // Where no lane comes by its index, the one that does is mostly chosen by a vote.
        if request.kind != AccessKind::Atomic
            || prediction.reach != Reach::Sampled
            || context.is_rare(at)
        {
            continue;
        }
        let sharing = |lane: usize| {
            request
                .active_lanes()
                .filter(|&it| request.addresses[it] == request.addresses[lane])
                .count()
        };
        let lanes = request.active_lanes().map(sharing).max().unwrap_or(0);
        let inst = &context.analysis.kernel.insts[at];
        if lanes >= CONTENDED_FROM && !isa::counts_lanes(inst) {
            items.push(Item {
                at,
                cycles: lanes as f64,
                detail: lanes as u32,
            });
        }
    }
    for group in context.by_line(items) {
        let detail = Detail::ContendedAtomic {
            lanes: group[0].detail,
        };
        outcome
            .findings
            .push(context.cost(&group, detail).relieved(Relief::Uncontended));
    }
    let atomics = context.accesses_where(|it| {
        matches!(it.effect, Effect::Atomic(_)) && isa::has_address_per_lane(it)
    });
    let is_unknown = |&at: &_| {
        [Memory::Global, Memory::Shared]
            .into_iter()
            .any(|it| accesses::is_unknown(context, at, it))
    };
    outcome.doubt(Doubt::UnknownAddress, atomics.filter(is_unknown));
    Ok(outcome)
}
