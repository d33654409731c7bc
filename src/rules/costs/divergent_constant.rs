//! `divergent-constant`: the lanes of a warp read different words of constant memory.

use super::accesses;
use crate::estimate::Relief;
use crate::isa::{self, Duty};
use crate::model::{Input, Unit};
use crate::rules::context::{Context, Item};
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "divergent-constant",
    rank: Rank::Cost,
    help: Help {
        summary: "Constant memory is read at an index that differs by lane.",
        advice: "The cache of constants gives a warp one word at a time, so lanes with different indices take \
                 turns. Keep the table in shared or global memory, where they are served together.",
        scope: "Kernels that have an estimate of time. Where loaded data gives the index, it is a finding only \
                 if its price counts.",
        example: Example {
            language: Language::Cuda,
            arch: "sm_86",
            bad: "\
__constant__ float table[32];
__global__ void look_up(float *out) {
    out[threadIdx.x] = table[threadIdx.x % 32];
}",
            good: "\
__device__ float table[32];
__global__ void look_up(float *out) {
    out[threadIdx.x] = table[threadIdx.x % 32];
}",
        },
    },
    hindered_by: accesses::HINDERED_BY,
    check,
};

/// Two or three indices cost about what a load from shared memory does.
const DIVERGENT_FROM: u32 = 4;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    context.require_prices()?;
    let is_indexed = |it: &_| {
        matches!(
            isa::duty(it),
            Some(Duty::LoadConstant {
                index: Input::Reg(_)
            })
        )
    };
    let mut items = Vec::new();
    for at in context.accesses_where(|it| it.unit == Unit::Memory && is_indexed(it)) {
        if let Some(&indices) = context.splits().constants.get(&at)
            && indices.is_none_or(|it| it >= DIVERGENT_FROM)
        {
            items.push(Item {
                at,
                cycles: indices.unwrap_or(DIVERGENT_FROM).into(),
                detail: indices,
            });
        }
    }
    let finding = |group: Vec<Item<Option<u32>>>| {
        let indices = group[0].detail;
        let finding = context
            .cost(&group, Detail::DivergentConstant { indices })
            .relieved(Relief::Uncontended);
        if indices.is_some() {
            finding
        } else {
            finding.tentative()
        }
    };
    Ok(Outcome::of(
        context.by_line(items).into_iter().map(finding).collect(),
    ))
}
