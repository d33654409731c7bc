//! `generic-shared`: shared memory through a pointer whose space the compiler has lost track of.

use super::accesses;
use crate::analysis::values::lanes::Memory;
use crate::estimate::Relief;
use crate::isa;
use crate::model::{InstId, Space};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "generic-shared",
    rank: Rank::Cost,
    help: Help {
        summary: "Shared memory is read or written through a generic address.",
        advice: "A generic access needs a 64-bit address, and waits in the queue for global memory. The compiler \
                 uses one where a pointer has been through an integer or through memory. Derive the pointer from \
                 the __shared__ array by pointer arithmetic, and pass offsets around in place of pointers.",
        scope: "Kernels that have an estimate of time. The price is that of the wider addresses, since no \
                 measurement tells what else such an access costs.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
extern __shared__ char pool[];
__global__ void blur(float *out, int taps) {
    float *row = (float *)(((size_t)pool + 127) & ~size_t(127)), sum = 0;
    for (int t = 0; t < taps; t++) sum += row[(threadIdx.x + t) % 256];
    out[threadIdx.x] = sum;
}",
            good: "\
extern __shared__ __align__(128) float row[];
__global__ void blur(float *out, int taps) {
    float sum = 0;
    for (int t = 0; t < taps; t++) sum += row[(threadIdx.x + t) % 256];
    out[threadIdx.x] = sum;
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let analysis = context.analysis;
    let generic = context
        .accesses_where(|it| it.effect.reads().or(it.effect.writes()) == Some(Space::Generic));
    let shared = generic.filter(|&at| {
        analysis.lanes.at(at, Memory::Shared).is_some()
            && analysis.lanes.at(at, Memory::Global).is_none()
    });
    // A shared address has no upper half, and the instruction itself adds a base to its lower one.
    let widening = |at: InstId| {
        let high_half = isa::memory_accesses(&analysis.kernel.insts[at])
            .last()
            .and_then(|it| it.high_half);
        let writers = high_half
            .into_iter()
            .flat_map(move |reg| analysis.ssa().writers(at, reg));
        writers
            .filter(move |&it| analysis.cfg.block_of(it) == analysis.cfg.block_of(at))
            .flat_map(|it| {
                let carries = analysis.kernel.insts[it].reads().filter(|read| read.carry);
                carries
                    .flat_map(move |read| analysis.ssa().writers(it, read.first))
                    .chain([it])
            })
    };
    let findings = context
        .costs_by_line(shared, |_| Detail::GenericShared)
        .into_iter();
    let priced = findings.map(|it| {
        let removed: Vec<_> = it
            .insts()
            .flat_map(widening)
            .map(|at| (at, Relief::Removed))
            .collect();
        it.with_changes(removed).with_cause(0)
    });
    Ok(Outcome::of(priced.collect()))
}
