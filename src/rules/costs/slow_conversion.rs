//! `slow-conversion`: conversions that fill the narrow pipe of the special functions.

use std::collections::BTreeMap;

use crate::estimate::Relief;
use crate::isa::{self, Division, Idiom};
use crate::model::{InstId, LoopId, Pipe};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "slow-conversion",
    rank: Rank::Cost,
    help: Help {
        summary: "Conversions between integers and floats bound the code.",
        advice: "Most conversions run on the pipe of the special functions, which takes a warp in 8 cycles. A \
                 small integer becomes a half or a float more cheaply if it is put into the mantissa of a \
                 constant, which is then subtracted. Convert pairs with the packed intrinsics, and convert a sum \
                 in place of its terms.",
        scope: "Kernels that have an estimate of time. It is a finding only where its price counts.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_80",
            bad: "\
__global__ void unpack(float *out, const unsigned *in, int n) {
    float sum = 0;
    for (int i = threadIdx.x; i < n; i += 256)
        for (int b = 0; b < 32; b += 4) sum += float(in[i] >> b & 15);
    out[threadIdx.x] = sum;
}",
            good: "\
__global__ void unpack(float *out, const unsigned *in, int n) {
    unsigned sum = 0;
    for (int i = threadIdx.x; i < n; i += 256)
        for (int b = 0; b < 32; b += 4) sum += in[i] >> b & 15;
    out[threadIdx.x] = sum;
}",
        },
    },
    hindered_by: &[],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let analysis = context.analysis;
    let loop_of = |at: InstId| analysis.loops.innermost(analysis.cfg.block_of(at));
    let cycles = |at: InstId| analysis.timing(at).pipes.map_or(0, |it| it[Pipe::Sfu]);
    let divisions = context
        .idioms
        .iter()
        .filter(|(_, it)| *it == Idiom::Divides(Division::Integer));
    let of_divisions: Vec<InstId> = divisions
        .flat_map(|&(at, _)| context.dependents(at, 3).into_iter().chain([at]))
        .collect();
    let mut by_loop: BTreeMap<Option<LoopId>, Vec<InstId>> = BTreeMap::new();
    for at in context
        .usual_insts_where(isa::is_conversion)
        .filter(|at| cycles(*at) > 0 && !of_divisions.contains(at))
    {
        by_loop.entry(loop_of(at)).or_default().push(at);
    }
    let outside_loops = analysis
        .cfg
        .blocks
        .iter_enumerated()
        .filter(|&(id, _)| analysis.loops.innermost(id).is_none());
    let outside_loops: usize = outside_loops.map(|(_, it)| it.insts.len()).sum();
    by_loop.retain(|around, conversions| {
        let issues = around.map_or(outside_loops, |id| {
            analysis.structure.own_length(&analysis.cfg, id)
        });
        conversions.iter().map(|&at| cycles(at)).sum::<u64>() >= issues as u64
    });
    let findings = context.costs_by_line(by_loop.into_values().flatten(), |group| {
        Detail::SlowConversion { count: group.len() }
    });
    Ok(Outcome::of(
        findings
            .into_iter()
            .map(|it| it.relieved(Relief::OnAlu).with_cause(0).tentative())
            .collect(),
    ))
}
