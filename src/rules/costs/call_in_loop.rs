//! `call-in-loop`: a function that was not inlined, and is called in each iteration.

use crate::estimate::Relief;
use crate::isa;
use crate::model::{FlowKind, IdRange, InstId};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "call-in-loop",
    rank: Rank::Cost,
    help: Help {
        summary: "A loop calls a function that was not inlined.",
        advice: "A call moves its arguments into place and jumps twice, and no load can start across it. Put the \
                 function in a header as __forceinline__, or build with -dlto. The price is for the call and, \
                 where the function is not in view, for its assumed time as well.",
        scope: "Kernels that have an estimate of time. It is a finding only where its price counts. Calls of \
                 printf, assert and the compiler's own routines are left out.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__device__ __noinline__ float step(float x) { return x * x + 1; }
__global__ void iterate(float *p, int n) {
    float x = p[threadIdx.x];
    for (int i = 0; i < n; i++) x = step(x);
    p[threadIdx.x] = x;
}",
            good: "\
__device__ float step(float x) { return x * x + 1; }
__global__ void iterate(float *p, int n) {
    float x = p[threadIdx.x];
    for (int i = 0; i < n; i++) x = step(x);
    p[threadIdx.x] = x;
}",
        },
    },
    hindered_by: &[],
    check,
};

/// The runtime's functions, which cannot be inlined.
const OF_RUNTIME: [&str; 5] = ["vprintf", "__assertfail", "malloc", "free", "__cuda"];

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let analysis = context.analysis;
    let kernel = &analysis.kernel;
    let is_authors = |&at: &InstId| {
        let inst = &kernel.insts[at];
        let is_compilers = inst
            .flow
            .callee()
            .is_some_and(|it| isa::is_compilers_routine(kernel, it));
        let is_named = isa::callee_name(kernel, inst).is_some_and(|name| {
            !name.starts_with('.') && !OF_RUNTIME.iter().any(|it| name.starts_with(it))
        });
        is_named && !is_compilers && context.working_loop_of(at).is_some()
    };
    let calls = context
        .usual_insts_where(|it| it.flow.kind == FlowKind::Call)
        .filter(is_authors);
    // The call, the moves just before it, and the return.
    let overhead = |at: InstId| {
        let block = analysis.cfg.block_around(at);
        let is_move = |&it: &InstId| {
            kernel.insts[it].copies.is_some() || kernel.insts[it].reads().next().is_none()
        };
        let moves = IdRange::new(block.insts.start, at)
            .iter()
            .rev()
            .take_while(is_move);
        let routine = block
            .callee
            .into_iter()
            .flat_map(|it| context.insts_of_routine(it));
        moves
            .chain(routine.filter(|&it| kernel.insts[it].flow.kind == FlowKind::Return))
            .chain([at])
            .collect::<Vec<_>>()
    };
    let findings = context
        .costs_by_line(calls, |_| Detail::CallInLoop)
        .into_iter();
    let priced = findings.map(|it| {
        let removed: Vec<_> = it
            .insts()
            .flat_map(overhead)
            .map(|at| (at, Relief::Removed))
            .collect();
        it.with_changes(removed).tentative()
    });
    Ok(Outcome::of(priced.collect()))
}
