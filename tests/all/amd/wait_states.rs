//! Wait states on CDNA. The counts are those of AMD's manuals.

use cubinscope::rules::FindingKind;

use super::kernel;
use crate::support::found;

/// The fewest states between two instructions with which the second has no finding.
fn states_needed(chip: &str, earlier: &str, later: &str) -> usize {
    let is_clean = |states: &usize| {
        let body = format!(
            "{earlier}\n{}{later}\ns_endpgm",
            "s_nop 0\n".repeat(*states)
        );
        found(&kernel(chip, &body), FindingKind::ShortStall).is_empty()
    };
    (0..30).find(is_clean).unwrap()
}

#[test]
fn each_hazard_needs_the_states_of_the_manual() {
    let store = "global_store_dword v0, a0, s[0:1]";
    for (earlier, later, states) in [
        (
            "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0",
            store,
            [19, 11, 12],
        ),
        (
            "v_mfma_f32_16x16x4f32 a[0:3], v0, v1, 0",
            store,
            [11, 10, 10],
        ),
        (
            "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], 0",
            "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]",
            [0, 0, 0],
        ),
        (
            "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[4:7]",
            "v_accvgpr_write_b32 a4, 0",
            [7, 3, 3],
        ),
        (
            "v_mov_b32 v1, 0",
            "v_mov_b32_dpp v2, v1 row_shr:1",
            [2, 2, 2],
        ),
        ("v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", [0, 1, 1]),
        ("v_readfirstlane_b32 s0, v1", store, [5, 5, 5]),
        (
            "v_readfirstlane_b32 s0, v1\ns_and_b32 s0, s0, 7",
            "v_add_u32 v2, s0, v3",
            [0, 0, 0],
        ),
        (
            "v_cmp_eq_u32 vcc, v0, v1",
            "v_div_fmas_f32 v2, v3, v4, v5",
            [4, 4, 4],
        ),
        (
            "v_cmp_eq_u32 vcc, v0, v1",
            "v_cndmask_b32 v2, v3, v4, vcc",
            [0, 0, 0],
        ),
        (
            "global_store_dwordx4 v0, v[4:7], s[0:1]",
            "v_mov_b32 v5, 0",
            [1, 2, 2],
        ),
        (
            "s_mov_b32 m0, 0",
            "s_sendmsg sendmsg(MSG_INTERRUPT)",
            [1, 1, 1],
        ),
    ] {
        let needed = ["gfx90a", "gfx942", "gfx950"].map(|chip| states_needed(chip, earlier, later));
        assert_eq!(needed, states, "{earlier}, then {later}");
    }
}

#[test]
fn states_are_counted_round_a_loop_and_the_finding_says_what_to_add() {
    let body = "top:\nv_accvgpr_read_b32 v4, a0\ns_nop 3\nv_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0\ns_nop 1\ns_cbranch_scc1 top\ns_endpgm";
    let analysis = kernel("gfx942", body);
    assert_eq!(found(&analysis, FindingKind::ShortStall), [0]);
    let finding = analysis
        .findings
        .iter()
        .find(|it| it.kind() == FindingKind::ShortStall);
    let message = cubinscope::words::findings::message(&analysis, finding.unwrap());
    assert!(message.ends_with("and lacks 8. Add s_nop 7"), "{message}");
}
