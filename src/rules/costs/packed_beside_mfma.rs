//! `packed-beside-mfma`: on gfx950, arithmetic on two floats at once that cannot overlap MFMAs.

use crate::isa::cdna::{self, Cdna};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "packed-beside-mfma",
    rank: Rank::Cost,
    help: Help {
        summary: "Packed arithmetic on floats stands in a loop of MFMAs on gfx950.",
        advice: "Plain VALU instructions run while an MFMA does, but v_pk_add_f32, v_pk_mul_f32 and v_pk_fma_f32 wait for \
                 it. Two plain ones are then cheaper than one that is packed. The compiler's SLP vectoriser makes them.",
        scope: "Loops with MFMAs on gfx950. It is known from thread traces.",
        example: Example {
            language: Language::Assembly,
            arch: "gfx950",
            bad: "\
top:
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
v_pk_mul_f32 v[4:5], v[4:5], v[6:7]
s_sub_u32 s4, s4, 1
s_cbranch_scc0 top
s_endpgm",
            good: "\
top:
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
v_mul_f32 v4, v4, v6
v_mul_f32 v5, v5, v7
s_sub_u32 s4, s4, 1
s_cbranch_scc0 top
s_endpgm",
        },
    },
    hindered_by: &[],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    let chip = Cdna::of(analysis.kernel.target);
    let packed =
        context.usual_insts_where(|inst| chip.is_some_and(|it| cdna::waits_for_mfmas(it, inst)));
    let beside_mfmas = packed.filter(|&at| {
        context
            .working_loop_of(at)
            .is_some_and(|id| analysis.structure.has_mma(id))
    });
    Ok(Outcome::of(context.costs_by_line(beside_mfmas, |group| {
        Detail::PackedBesideMfma { count: group.len() }
    })))
}
