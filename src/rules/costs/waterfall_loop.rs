//! `waterfall-loop`: a loop that AMD's compiler makes to turn a VGPR into an SGPR.

use crate::analysis::flow::structure::LoopKind;
use crate::model::{LoopId, Unit};
use crate::rules::context::Context;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "waterfall-loop",
    rank: Rank::Cost,
    help: Help {
        summary: "On AMD, an operand must be uniform across the wave but is not, so the code loops over the lanes' values.",
        advice: "A buffer's descriptor must lie in SGPRs. Where the compiler cannot prove that it is the same in all lanes, \
                 it wraps the access in a loop over its different values. If you know that it is the same, pass what \
                 it comes from through __builtin_amdgcn_readfirstlane.",
        scope: "AMD's kernels, inside a loop of yours.",
        example: Example {
            language: Language::Assembly,
            arch: "gfx942",
            bad: "\
rows:
s_mov_b64 s[2:3], exec
lanes:
v_readfirstlane_b32 s6, v2
s_nop 4
v_cmp_eq_u32 vcc, s6, v2
s_and_saveexec_b64 s[0:1], vcc
buffer_store_dword v1, v0, s[8:11], s6 offen
s_xor_b64 exec, exec, s[0:1]
s_cbranch_execnz lanes
s_mov_b64 exec, s[2:3]
s_sub_u32 s4, s4, 1
s_cbranch_scc0 rows
s_endpgm",
            good: "\
v_readfirstlane_b32 s6, v2
s_nop 4
rows:
buffer_store_dword v1, v0, s[8:11], s6 offen
s_sub_u32 s4, s4, 1
s_cbranch_scc0 rows
s_endpgm",
        },
    },
    hindered_by: &[],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    let is_waterfall = |&id: &LoopId| {
        analysis.kernel.target.is_amd()
            && analysis.structure.bodies[id].kind == LoopKind::OverLanes
            && analysis.loops.all[id].parent.is_some()
    };
    let access_in = |id| {
        let access = context
            .insts_of_loop(id)
            .find(|&at| analysis.kernel.insts[at].unit == Unit::Memory);
        access.unwrap_or_else(|| analysis.loop_start(id))
    };
    let accesses = analysis
        .loops
        .all
        .indices()
        .filter(is_waterfall)
        .map(access_in);
    Ok(Outcome::of(
        context.costs_by_line(accesses, |_| Detail::WaterfallLoop),
    ))
}
