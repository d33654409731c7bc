//! `local-memory`: arrays and structs that live on the stack, as against spills.

use crate::isa::{self, StackUse};
use crate::model::{FlowKind, InstId, Space};
use crate::rules::context::{Context, Item};
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "local-memory",
    rank: Rank::Cost,
    help: Help {
        summary: "An array or a struct lives on the stack.",
        advice: "Registers cannot be indexed, so an array with an index that is not a constant goes to local \
                 memory, where each access costs as much as a global one. Unroll until every index is a \
                 constant, select among the elements, or move the array to shared memory.",
        scope: "All code.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__global__ void count(const int *in, int *out, int n) {
    int bins[16] = {};
    for (int i = threadIdx.x; i < n; i += 256) bins[in[i] & 15]++;
    for (int b = 0; b < 16; b++) out[b * 256 + threadIdx.x] = bins[b];
}",
            good: "\
__global__ void count(const int *in, int *out, int n) {
    int bins[16] = {};
    for (int i = threadIdx.x; i < n; i += 256)
        for (int b = 0; b < 16; b++) bins[b] += (in[i] & 15) == b;
    for (int b = 0; b < 16; b++) out[b * 256 + threadIdx.x] = bins[b];
}",
        },
    },
    hindered_by: &[],
    check,
};

/// Rough: four sectors through the L1 cache, and more where lanes use different indices.
const CYCLES_PER_WORD: f64 = 16.0;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let kernel = &context.analysis.kernel;
    let mut items = Vec::new();
    for at in kernel.code() {
        let effect = kernel.insts[at].effect;
        let is_local = [effect.reads(), effect.writes()].contains(&Some(Space::Local));
        if !is_local || context.analysis.spills.at(at).is_some() || context.is_rare(at) {
            continue;
        }
        let (bytes, is_indexed) = match isa::stack_use(kernel, at) {
            Some(StackUse::Slot { bytes, .. }) => (bytes, false),
            Some(StackUse::Indexed { bytes }) => (bytes, true),
            _ => continue,
        };
        if !is_argument_of_call(context, at) {
            items.push(Item {
                at,
                cycles: CYCLES_PER_WORD * f64::from(bytes.div_ceil(4)),
                detail: is_indexed,
            });
        }
    }
    // What is only stored is read by a callee, as the arguments of `printf` are.
    if items
        .iter()
        .all(|it| kernel.insts[it.at].effect.reads().is_none())
    {
        return Ok(Outcome::default());
    }
    let mut outcome = Outcome::default();
    for group in context.by_line(items) {
        let is_indexed = group.iter().any(|item| item.detail);
        outcome
            .findings
            .push(context.cost(&group, Detail::LocalMemory { is_indexed }));
    }
    Ok(outcome)
}

/// A store just before a call of code that is not in view passes it an argument.
fn is_argument_of_call(context: &Context, at: InstId) -> bool {
    let kernel = &context.analysis.kernel;
    let flow = &kernel.insts[context.analysis.cfg.block_around(at).last()].flow;
    let calls_unseen_code = flow.kind == FlowKind::Call && flow.callee().is_none();
    calls_unseen_code && kernel.insts[at].effect.reads().is_none()
}
