//! `local-memory`: arrays and structs that live on the stack, as against spills.

use crate::estimate::Relief;
use crate::isa::{self, StackUse};
use crate::model::{Access, Inst, InstId, Space};
use crate::rules::context::{Context, Item};
use crate::rules::finding::{Detail, OnStack};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "local-memory",
    rank: Rank::Cost,
    help: Help {
        summary: "An array or a struct lives on the stack.",
        advice: "Registers cannot be indexed, so an array with an index that is not a constant goes to local \
                 memory, where each access costs as much as a global one. Unroll until every index is a \
                 constant, select among the elements, or move the array to shared memory. A parameter whose address is \
                 taken is copied to each thread's stack, unless it is `const __grid_constant__`.",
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

/// A smaller copy is more likely a few arguments on their way to `printf`.
const LARGE_PARAMETER_BYTES: u32 = 64;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let kernel = &context.analysis.kernel;
    let mut items = Vec::new();
    let is_local =
        |it: &Inst| [it.effect.reads(), it.effect.writes()].contains(&Some(Space::Local));
    for at in context.accesses_where(is_local) {
        if context.analysis.spills.at(at).is_some() {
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
    let mut outcome = Outcome::default();
    let (copies, mut items): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|it| stores_parameter(context, it.at));
    let copied_bytes: u32 = copies
        .iter()
        .map(|it| (it.cycles / CYCLES_PER_WORD) as u32 * 4)
        .sum();
    if copied_bytes >= LARGE_PARAMETER_BYTES {
        let loads = copies.iter().flat_map(|it| data_writers(context, it.at));
        let removed = copies
            .iter()
            .map(|it| it.at)
            .chain(loads)
            .map(|at| (at, Relief::Removed));
        let detail = Detail::LocalMemory(OnStack::Parameter {
            bytes: copied_bytes,
        });
        outcome
            .findings
            .push(context.cost(&copies, detail).with_changes(removed));
    } else {
        items.extend(copies);
    }
    // What is only stored is read by a callee, as the arguments of `printf` are.
    if items
        .iter()
        .all(|it| kernel.insts[it.at].effect.reads().is_none())
    {
        return Ok(outcome);
    }
    for group in context.by_line(items) {
        let is_indexed = group.iter().any(|item| item.detail);
        let detail = Detail::LocalMemory(if is_indexed {
            OnStack::IndexedArray
        } else {
            OnStack::Variable
        });
        outcome.findings.push(
            context
                .cost(&group, detail)
                .relieved(Relief::OnAlu)
                .with_cause(0),
        );
    }
    Ok(outcome)
}

fn stores_parameter(context: &Context, at: InstId) -> bool {
    let kernel = &context.analysis.kernel;
    if kernel.insts[at].effect.reads().is_some() || context.analysis.loop_depth(at) > 0 {
        return false;
    }
    let is_parameter = |&it: &InstId| isa::copies_parameter(kernel, &kernel.insts[it]);
    // A parameter may pass through a uniform register.
    let comes_from_parameter = |it: &InstId| {
        is_parameter(it)
            || (kernel.insts[*it].copies.is_some()
                && data_writers(context, *it).first().is_some_and(is_parameter))
    };
    let writers = data_writers(context, at);
    !writers.is_empty() && writers.iter().all(comes_from_parameter)
}

/// The instructions that wrote the registers which one reads, but for those of its address.
fn data_writers(context: &Context, at: InstId) -> Vec<InstId> {
    let inst = &context.analysis.kernel.insts[at];
    let data = inst.reads().filter(|it| {
        inst.operand_of(it)
            .is_some_and(|operand| operand.address().is_none())
    });
    data.flat_map(Access::regs)
        .flat_map(|reg| context.analysis.ssa().writers(at, reg))
        .collect()
}

/// A store just before a call of code that is not in view passes it an argument.
fn is_argument_of_call(context: &Context, at: InstId) -> bool {
    let kernel = &context.analysis.kernel;
    let flow = &kernel.insts[context.analysis.cfg.block_around(at).last()].flow;
    flow.calls_unseen_code() && kernel.insts[at].effect.reads().is_none()
}
