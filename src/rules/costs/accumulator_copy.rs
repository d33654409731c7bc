//! `accumulator-copy`: an MFMA's accumulator leaves its AGPRs and comes back in each iteration.

use std::collections::BTreeMap;

use crate::model::{Copied, InstId, RegFile, RegSet, Unit};
use crate::rules::context::{Context, loop_weight};
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "accumulator-copy",
    rank: Rank::Cost,
    help: Help {
        summary: "An accumulator is copied out of its AGPRs and back in each iteration.",
        advice: "Each copy takes the VALU, and the first has to wait until the MFMA has ended. It happens where inline \
                 assembly or a cast uses the accumulator inside the loop, or where the compiler runs short of registers.",
        scope: "AMD's kernels. A loop that computes on the copied values, as attention does to rescale them, is not reported.",
        example: Example {
            language: Language::Assembly,
            arch: "gfx942",
            bad: "\
top:
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
s_nop 6
v_accvgpr_read_b32 v4, a0
v_accvgpr_read_b32 v5, a1
v_accvgpr_read_b32 v6, a2
v_accvgpr_read_b32 v7, a3
v_accvgpr_write_b32 a0, v4
v_accvgpr_write_b32 a1, v5
v_accvgpr_write_b32 a2, v6
v_accvgpr_write_b32 a3, v7
s_sub_u32 s4, s4, 1
s_cbranch_scc0 top
s_endpgm",
            good: "\
top:
v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]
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
    let insts = &analysis.kernel.insts;
    let mut findings = Vec::new();
    for id in analysis
        .loops
        .all
        .indices()
        .filter(|&id| analysis.kernel.target.is_amd() && analysis.structure.has_mma(id))
    {
        let own: Vec<InstId> = context
            .insts_of_loop(id)
            .filter(|&at| context.working_loop_of(at) == Some(id))
            .collect();
        // For each VGPR that holds a plain copy of an AGPR, the copy.
        let mut copied_out = BTreeMap::new();
        let mut copies = Vec::new();
        let mut copied_back = RegSet::EMPTY;
        for &at in &own {
            let result = insts[at].writes().next().map(|it| it.first);
            let earlier = insts[at]
                .reads()
                .find_map(|it| copied_out.get(&it.first).copied());
            insts[at]
                .writes()
                .flat_map(|it| it.regs())
                .for_each(|it| _ = copied_out.remove(&it));
            match (insts[at].copies, result) {
                (Some(Copied::Reg(from)), Some(to)) if from.file() == RegFile::Accumulator => {
                    _ = copied_out.insert(to, at)
                }
                (Some(Copied::Reg(_)), Some(to)) if to.file() == RegFile::Accumulator => {
                    copies.extend(earlier.into_iter().flat_map(|it| [it, at]));
                    copied_back.extend(earlier.map(|_| to));
                }
                _ => {}
            }
        }
        let accumulates_there = |&&at: &&InstId| {
            insts[at].unit == Unit::Tensor
                && insts[at].writes().any(|it| copied_back.contains(it.first))
        };
        if let Some(&mfma) = own.iter().find(accumulates_there) {
            let mut finding = Finding::new(
                mfma,
                Detail::AccumulatorCopy {
                    copies: copies.len(),
                },
            );
            finding.cycles = Some(copies.len() as f64 * loop_weight(analysis, mfma));
            findings.push(finding.with_related(copies));
        }
    }
    Ok(Outcome::of(findings))
}
