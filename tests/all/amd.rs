//! AMD code: what it touches, its waits, carries, copies and VOPD pairs, and the compiler's own figures.

pub mod by_hand;
pub mod lanes;
pub mod machine_ir;
pub mod tuning;
pub mod wait_states;
pub mod with_tools;

use cubinscope::analysis::schedule::scoreboard::links;
use cubinscope::analysis::schedule::swaps::window::{self, Verdict};
use cubinscope::diff::{Change, Diff};
use cubinscope::explain::figures::Figures;
use cubinscope::isa::Dual;
use cubinscope::load::{Limits, Options, Tool};
use cubinscope::model::{Caveat, InstId};
use cubinscope::report::check::violations;
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;
use cubinscope::rules::FindingKind::{BrokenCarry, MissingWait, RedundantCopy};

use crate::inputs::{dumped, facts, savings};
use crate::support::{
    Folder, analyse, analyse_all, fixture, fixture_text, found, read_with, run, unpacked,
};

const CHIPS: [&str; 9] = [
    "gfx803",
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx1030",
    "gfx1100",
    "gfx1100-wave64",
    "gfx1200",
];

/// A whole kernel, from instructions parted by `|`.
pub fn kernel(chip: &str, body: &str) -> Checked {
    analyse(&format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{chip}\"\nk:\n{}\ns_endpgm\n",
        body.replace('|', "\n")
    ))
}

#[test]
fn implicit_and_tied_operands_are_counted() {
    let cases = [
        ("gfx900", "s_addc_u32 s1, s2, 0", "s1 scc", "s2 scc"),
        (
            "gfx900",
            "s_and_saveexec_b64 s[2:3], vcc",
            "s2 s3 exec_lo exec_hi scc",
            "vcc_lo vcc_hi exec_lo exec_hi",
        ),
        (
            "gfx900",
            "v_mac_f32_e32 v1, s0, v2",
            "v1",
            "v1 v2 s0 exec_lo exec_hi",
        ),
        (
            "gfx900",
            "v_div_fmas_f32 v0, v1, v2, v3",
            "v0",
            "v1-v3 vcc_lo vcc_hi exec_lo exec_hi",
        ),
        ("gfx900", "v_writelane_b32 v4, s1, 3", "v4", "v4 s1"),
        (
            "gfx900",
            "global_atomic_add v1, v2, s[0:1]",
            "",
            "v1 v2 s0 s1 exec_lo exec_hi",
        ),
        (
            "gfx900",
            "global_atomic_add v0, v1, v2, s[0:1] glc",
            "v0",
            "v1 v2 s0 s1 exec_lo exec_hi",
        ),
        (
            "gfx803",
            "ds_read_b32 v0, v1",
            "v0",
            "v1 exec_lo exec_hi m0",
        ),
        (
            "gfx803",
            "v_add_u32_e32 v0, vcc, s0, v1",
            "v0 vcc_lo vcc_hi",
            "v1 s0 exec_lo exec_hi",
        ),
        (
            "gfx90a",
            "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[4:7]",
            "a0-a3",
            "v0 v1 a4-a7 exec_lo exec_hi",
        ),
        (
            "gfx950",
            "v_permlane32_swap_b32_e32 v0, v1",
            "v0 v1",
            "v0 v1 exec_lo exec_hi",
        ),
        (
            "gfx1030",
            "v_cmpx_gt_u32_e32 4, v0",
            "exec_lo",
            "v0 exec_lo",
        ),
        (
            "gfx1100",
            "v_dual_cndmask_b32 v0, v1, v2 :: v_dual_fmac_f32 v3, v4, v5",
            "v0 v3",
            "v1-v5 vcc_lo exec_lo",
        ),
        (
            "gfx900",
            "v_cmp_lt_f32 v0, v1",
            "vcc_lo vcc_hi",
            "v0 v1 exec_lo exec_hi",
        ),
        ("gfx900", "s_mov_b32 s0, src_vccz", "s0", "vcc_lo vcc_hi"),
        (
            "gfx900",
            "v_mov_b32 v1, v0 row_shr:1",
            "v1",
            "v0 v1 exec_lo exec_hi",
        ),
        (
            "gfx900",
            "v_add_u16_sdwa v1, v2, v3 dst_sel:WORD_1",
            "v1",
            "v1-v3 exec_lo exec_hi",
        ),
        (
            "gfx1030",
            "v_mad_u16 v1, v2, v3, v4 op_sel:[0,0,0,1]",
            "v1",
            "v1-v4 exec_lo",
        ),
        (
            "gfx1100",
            "image_load v[1:2], v6, s[4:11] dmask:0x1 tfe",
            "v1 v2",
            "v1 v2 v6 s4-s11 exec_lo",
        ),
        ("gfx1100", "lds_param_load v1, attr0.x", "v1", "exec_lo m0"),
        ("gfx1200", "s_add_co_ci_u32 s1, s1, 0", "s1 scc", "s1 scc"),
    ];
    for (chip, text, defs, uses) in cases {
        let inst = &kernel(chip, text).kernel.insts[0];
        assert_eq!(
            [inst.defs().to_string(), inst.uses().to_string()],
            [defs, uses],
            "{text}"
        );
    }
}

#[test]
fn figures_equal_the_compilers_own() {
    for chip in CHIPS {
        let text = unpacked(&format!("amd/{chip}.s.gz"));
        // Without its comments, a listing gives the same figures through its metadata.
        let bare: String = text
            .lines()
            .filter(|line| !line.starts_with("; "))
            .flat_map(|line| [line, "\n"])
            .collect();
        for (analysis, uncommented) in analyse_all(&text).iter().zip(analyse_all(&bare)) {
            let (name, figures) = (&analysis.kernel.name, Figures::of(analysis));
            let own = text.split_once(&format!("\n{name}:")).unwrap().1;
            let stated = |key: &str| {
                own.split_once(key)
                    .unwrap()
                    .1
                    .split_whitespace()
                    .next()
                    .unwrap()
                    .parse::<u32>()
                    .unwrap()
            };
            assert_eq!(
                figures.registers,
                Some(stated("; NumVgprs:")),
                "{chip} {name}"
            );
            if name != "callee" {
                // LLVM 19 does not round LDS up to its granule. From gfx1030 on that is 1 KiB, so 12 groups
                // fit in 128 KiB and not 13.
                let waves = match (name.as_str(), chip) {
                    ("shares_10k", "gfx1030" | "gfx1100" | "gfx1200") => 6,
                    ("shares_10k", "gfx1100-wave64") => 3,
                    _ => stated("; Occupancy:"),
                };
                for figures in [figures.clone(), Figures::of(&uncommented)] {
                    assert_eq!(figures.occupancy.unwrap().now.warps, waves, "{chip} {name}");
                    assert_eq!(
                        figures.stack_bytes,
                        Some(stated("; ScratchSize:")),
                        "{chip} {name}"
                    );
                }
                assert_eq!(
                    figures.spill_bytes() > Some(0),
                    stated("; ScratchSize:") > 0,
                    "{chip} {name}"
                );
            }
            let faults: Vec<_> = analysis
                .findings
                .iter()
                .filter(|finding| finding.kind().is_fault())
                .collect();
            assert!(faults.is_empty(), "{chip} {name}: {faults:?}");
        }
    }
}

#[test]
fn the_compilers_listing_the_disassembly_and_the_code_object_agree() {
    let (text, folder) = (fixture_text("walk.gfx90a.s"), Folder::new());
    let compiled = analyse(&text);
    let long = compiled
        .kernel
        .insts
        .iter()
        .filter(|inst| inst.name() == "s_setpc_b64");
    assert!(
        long.clone().count() > 0 && long.clone().all(|inst| inst.flow.jump_targets().len() == 1)
    );
    assert!(
        compiled.kernel.source_of(InstId::new(0))[0]
            .file
            .ends_with("waves.cl")
            && compiled.loops.all.len() == 1
    );

    let tool = folder.script(
        "objdump",
        &format!("cat '{}'", fixture("walk.gfx90a.objdump.s").display()),
    );
    let options = Options {
        tools: [(Tool::LlvmObjdump, tool.into())].into(),
        ..Options::default()
    };
    let [dump, object] = ["walk.gfx90a.objdump.s", "walk.gfx90a.co"].map(|name| {
        read_with(std::fs::read(fixture(name)).unwrap(), &options)
            .unwrap()
            .remove(0)
    });
    assert_eq!(
        (object.target, object.resources.registers),
        (compiled.kernel.target, compiled.kernel.resources.registers)
    );
    for mut kernel in [dump, object] {
        kernel.insts.truncate(kernel.code().len());
        let analysis = Checked::of(kernel);
        assert_eq!(facts(&analysis), facts(&compiled));
    }
    for (name, bytes) in savings(&text) {
        assert!(dumped(bytes) == dumped(&*text), "{name}");
    }
}

#[test]
#[ignore = "needs LLVM 19"]
fn code_objects_and_bundles_open_through_llvm() {
    let folder = Folder::new();
    let source = folder.write(
        "k.hip",
        "__attribute__((global)) void k(float *p) { p[0] = p[1] * p[2]; }\n",
    );
    for flags in [&[][..], &["--offload-compress"]] {
        let mut clang = std::process::Command::new("clang-19");
        clang.args([
            "-nogpulib",
            "-nogpuinc",
            "-O2",
            "--cuda-device-only",
            "--offload-arch=gfx90a",
            "--offload-arch=gfx1100",
        ]);
        crate::support::Outcome::of(clang.args(flags).args([
            "-c",
            &source,
            "-o",
            &folder.path("k"),
        ]))
        .passed();
        let rows = run(["summary", "--json", &folder.path("k")])
            .passed()
            .json();
        let mut chips: Vec<_> = rows
            .iter()
            .map(|row| row["arch"].as_str().unwrap())
            .collect();
        chips.sort();
        assert_eq!(chips, ["gfx1100", "gfx90a"]);
        assert!(
            rows.iter()
                .all(|row| row["registers"].as_u64() > Some(0) && row["demangled"] == "k(float*)")
        );
    }
}

#[test]
fn a_wait_covers_what_its_count_proves_done() {
    let loads =
        "global_load_dword v1, v0, s[0:1]|global_load_dword v2, v0, s[2:3]|s_waitcnt vmcnt(1)";
    let analysis = kernel(
        "gfx900",
        &format!("{loads}|v_not_b32 v3, v1|v_not_b32 v4, v2"),
    );
    assert_eq!(
        links::producers(&analysis, InstId::new(2))
            .iter()
            .map(|link| link.op)
            .collect::<Vec<_>>(),
        [0]
    );
    assert_eq!(found(&analysis, MissingWait), [4]);

    let cases = [
        // Scalar loads return in any order.
        (
            "gfx900",
            "s_load_dword s4, s[0:1], 0|s_load_dword s5, s[0:1], 4|s_waitcnt lgkmcnt(1)|s_not_b32 s6, s4",
            true,
        ),
        (
            "gfx900",
            "ds_read_b32 v1, v0|s_load_dword s5, s[0:1], 4|s_waitcnt lgkmcnt(1)|v_not_b32 v2, v1",
            true,
        ),
        (
            "gfx900",
            "ds_read_b32 v1, v0|ds_read_b32 v3, v0|s_waitcnt lgkmcnt(1)|v_not_b32 v2, v1",
            false,
        ),
        // From gfx10 on, stores have a counter of their own.
        (
            "gfx900",
            "global_load_dword v1, v0, s[0:1]|global_store_dword v0, v0, s[0:1]|s_waitcnt vmcnt(1)|v_not_b32 v2, v1",
            false,
        ),
        (
            "gfx1030",
            "global_load_dword v1, v0, s[0:1]|global_store_dword v0, v0, s[0:1]|s_waitcnt vmcnt(1)|v_not_b32 v2, v1",
            true,
        ),
        (
            "gfx1200",
            "ds_load_b32 v1, v0|s_wait_loadcnt_dscnt 0x100|v_not_b32 v2, v1",
            false,
        ),
        (
            "gfx1200",
            "ds_load_b32 v1, v0|s_wait_loadcnt_dscnt 0x1|v_not_b32 v2, v1",
            true,
        ),
        (
            "gfx900",
            "global_load_dword v1, v0, s[0:1]|v_mov_b32 v1, 0",
            true,
        ),
        (
            "gfx900",
            "global_load_dword v1, v0, s[0:1]|s_waitcnt vmcnt(1-1)|v_not_b32 v2, v1",
            false,
        ),
        (
            "gfx900",
            "ds_read_b32 v1, v0|flat_load_dword v2, v[4:5]|s_waitcnt lgkmcnt(1)|v_not_b32 v3, v1",
            true,
        ),
        (
            "gfx1030",
            "ds_read_b32 v1, v0|flat_load_dword v2, v[4:5]|s_waitcnt lgkmcnt(1)|v_not_b32 v3, v1",
            false,
        ),
        (
            "gfx1100",
            "global_load_b32 v1, v0, s[0:1]|global_load_b32 v1, v0, s[2:3]",
            false,
        ),
        (
            "gfx1200",
            "global_load_b32 v1, v0, s[0:1]|global_load_b32 v1, v0, s[2:3]",
            true,
        ),
        (
            "gfx1200",
            "image_get_resinfo v1, v0, s[0:7] dmask:0x1|s_wait_loadcnt 0|v_not_b32 v2, v1",
            false,
        ),
    ];
    for (chip, body, is_missing) in cases {
        assert_eq!(
            !found(&kernel(chip, body), MissingWait).is_empty(),
            is_missing,
            "{chip} {body}"
        );
    }
}

/// The spellings are those that LLVM's assembler takes with, and without, a register for the old value.
#[test]
fn an_atomic_is_written_and_waited_for_only_where_it_returns_a_value() {
    #[rustfmt::skip]
    let cases = [
        ("gfx1030", "global_atomic_add v0, v1, s[0:1]", "", "vscnt"),
        ("gfx1030", "global_atomic_add v2, v0, v1, s[0:1] glc", "v2", "vmcnt"),
        ("gfx942", "global_atomic_add v0, v1, s[0:1] sc1", "", "vmcnt"),
        ("gfx942", "buffer_atomic_add v1, off, s[0:3], 0 sc0", "v1", "vmcnt"),
        ("gfx942", "s_atomic_add s4, s[0:1], 0x0 glc", "s4", "lgkmcnt"),
        ("gfx942", "ds_add_u32 v0, v1", "", "lgkmcnt"),
        ("gfx942", "ds_add_rtn_u32 v2, v0, v1", "v2", "lgkmcnt"),
        ("gfx1200", "global_atomic_add_u32 v0, v1, s[0:1] th:TH_ATOMIC_CASCADE_RT scope:SCOPE_DEV", "", "storecnt"),
        ("gfx1200", "global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_RETURN", "v2", "loadcnt"),
        ("gfx1200", "global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_NT_RETURN", "v2", "loadcnt"),
    ];
    for (chip, text, result, counter) in cases {
        let inst = &kernel(chip, text).kernel.insts[0];
        assert_eq!(inst.defs().to_string(), result, "{text}");
        let signals = inst.scoreboard.signals.iter();
        let counters: Vec<String> = signals.map(|it| it.counter.to_string()).collect();
        assert_eq!(counters, [counter], "{text}");
    }
}

#[test]
fn compiled_code_is_printed_from_its_fields() {
    for chip in CHIPS {
        for analysis in analyse_all(&unpacked(&format!("amd/{chip}.s.gz"))) {
            for inst in &analysis.kernel.insts {
                assert_eq!(inst.spelling, None, "{chip}");
            }
        }
    }
}

#[test]
fn a_disassembly_gives_each_instruction_its_words() {
    let kernel = &analyse(&fixture_text("walk.gfx90a.objdump.s")).kernel;
    for (inst, next) in kernel.insts.iter().zip(kernel.insts.iter().skip(1)) {
        assert_eq!(4 * inst.encoding.0.len() as u32, next.addr - inst.addr);
    }
    let end = kernel.insts.iter().find(|inst| inst.name() == "s_endpgm");
    assert_eq!(end.unwrap().encoding.0.as_slice(), [0xbf81_0000]);
}

#[test]
fn each_named_register_is_found_in_the_text() {
    #[rustfmt::skip]
    let cases = [
        ("v_dual_mov_b32 v0, 1.0 :: v_dual_add_f32 v1, s2, v0", "v0 v1 s2 v0"),
        ("image_load v[0:1], [v4, v9], s[0:7] dmask:0x3 a16", "v[0:1] v4 v9 s[0:7]"),
        ("v_add_f16_e64 v0.h,-abs(v1.l),  vcc_lo", "v0 v0 v1 vcc_lo"),
        ("v_frob_f32 v[x], v1, v2", "v1 v2"),
    ];
    for (line, expected) in cases {
        let inst = &kernel("gfx1100", line).kernel.insts[0];
        let text = cubinscope::isa::text(inst);
        let accesses = inst.accesses.iter();
        let spans = accesses.filter_map(|access| cubinscope::isa::register_span(inst, access));
        let names: Vec<&str> = spans.map(|span| &text[span]).collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn a_clobbered_carry_names_its_clobber() {
    let far = "v_not_b32 v1, v0|".repeat(200);
    let cases = [
        (
            format!("s_add_u32 s0, s0, 4|{far}s_lshl_b32 s2, s2, 1|{far}s_addc_u32 s1, s1, 0"),
            Some((402, Some(201))),
        ),
        (
            "s_add_u32 s0, s0, 4|s_cbranch_vccz L1|s_and_b32 s2, s2, 1|L1:|s_addc_u32 s1, s1, 0".into(),
            Some((3, Some(2))),
        ),
        (
            "v_add_co_u32 v0, vcc, 4, v0|s_mov_b32 vcc_hi, 0|v_addc_co_u32 v1, vcc, 0, v1, vcc".into(),
            Some((2, Some(1))),
        ),
        ("s_addc_u32 s1, s1, 0".into(), Some((0, None))),
        ("s_lshl_b32 s2, s2, 1|s_add_u32 s0, s0, 4|s_mul_i32 s3, s3, 3|s_addc_u32 s1, s1, 0".into(), None),
        ("s_add_u32 s0, s0, 4|s_cmp_lg_u32 s2, 0|s_addc_u32 s1, s1, 0".into(), None),
        (
            "s_add_u32 s0, s0, 4|s_addc_u32 s1, s1, 0|s_and_b64 s[2:3], vcc, exec|s_cselect_b32 s4, 1, 0"
                .into(),
            None,
        ),
        ("s_and_b64 s[2:3], vcc, exec|s_addc_u32 s1, s1, 0".into(), None),
        ("v_add_co_u32 v0, vcc, 4, v0|s_and_b64 vcc, s[0:1], s[2:3]|v_addc_co_u32 v1, vcc, 0, v1, vcc".into(), Some((2, Some(1)))),
        ("v_cmp_eq_u32 s[0:1], 0, v2|v_add_co_u32 v0, vcc, 4, v0|s_and_b64 vcc, s[0:1], s[2:3]|v_addc_co_u32 v1, vcc, 0, v1, vcc".into(), None),
        ("v_add_co_u32 v0, vcc, 4, v0|s_mov_b64 vcc, s[2:3]|v_addc_co_u32 v1, s[2:3], 0, v1, vcc".into(), Some((2, Some(1)))),
    ];
    for (body, expected) in cases {
        let analysis = kernel("gfx900", &body);
        let broken = analysis
            .findings
            .iter()
            .filter(|finding| finding.kind() == BrokenCarry);
        let broken: Vec<_> = broken
            .map(|finding| {
                (
                    finding.at.index(),
                    finding.related.first().map(|at| at.index()),
                )
            })
            .collect();
        assert_eq!(broken, Vec::from_iter(expected), "{body:.90}");
    }
    let maxwell = "IADD R2.CC, R2, R4;\nLOP.AND R6.CC, R6, R7;\nIADD.X R3, R3, RZ;\nEXIT;";
    assert_eq!(
        found(&crate::support::kernel_of("sm_52", maxwell), BrokenCarry),
        [2]
    );
}

#[test]
fn the_move_that_would_break_a_carry_is_refused() {
    let analysis = kernel(
        "gfx900",
        "s_lshl_b32 s2, s2, 1|s_add_u32 s0, s0, 4|s_mov_b32 s3, 0|s_addc_u32 s1, s1, 0",
    );
    assert!(
        matches!(window::judge(&analysis, InstId::new(0), InstId::new(1)), Verdict::Dependent(dependence) if cubinscope::words::schedule::brief(&dependence) == "carry in scc")
    );
    assert!(matches!(
        window::judge(&analysis, InstId::new(0), InstId::new(2)),
        Verdict::Blocked(_)
    ));
    assert_eq!(
        window::judge(&analysis, InstId::new(1), InstId::new(2)),
        Verdict::Unknown
    );
}

#[test]
fn a_repeated_copy_is_redundant_until_exec_gains_lanes() {
    let between = |middle: &str| {
        let body = format!(
            "v_mov_b32 v1, s0|{middle}|v_mov_b32 v2, s0|ds_write_b32 v0, v1|ds_write_b32 v3, v2"
        );
        found(&kernel("gfx900", &body), RedundantCopy)
    };
    assert_eq!(between("s_nop 0"), [2]);
    assert_eq!(between("s_and_saveexec_b64 s[4:5], vcc"), [2]);
    assert_eq!(between("s_or_b64 exec, exec, s[4:5]"), [0; 0]);
    assert_eq!(between("s_not_b32 s0, s0"), [0; 0]);
}

#[test]
fn vopd_names_the_rule_that_blocks_a_pair() {
    let cases = [
        (
            "gfx1100",
            "v_mul_f32 v0, v4, v9|v_add_f32 v1, v5, v10",
            Dual::Possible,
        ),
        (
            "gfx1100",
            "v_mul_f32 v0, v4, v9|v_add_f32 v2, v5, v10",
            Dual::Blocked("one result must be even and one odd"),
        ),
        (
            "gfx1100",
            "v_mul_f32 v0, v4, v9|v_add_f32 v1, v8, v10",
            Dual::Blocked("the first sources are in one bank"),
        ),
        (
            "gfx1100",
            "v_mul_f32 v0, -v4, v9|v_add_f32 v1, v5, v10",
            Dual::Blocked("VOPD has no modifiers"),
        ),
        (
            "gfx1100",
            "v_mov_b32 v0, 0x1234|v_mov_b32 v1, 0x4321",
            Dual::Blocked("there are two literals"),
        ),
        (
            "gfx1100",
            "v_mov_b32 v0, v4|v_mov_b32 v1, v8",
            Dual::Blocked("the first sources are in one bank"),
        ),
        (
            "gfx1200",
            "v_mov_b32 v0, v4|v_mov_b32 v1, v8",
            Dual::Possible,
        ),
        (
            "gfx1030",
            "v_mul_f32 v0, v4, v9|v_add_f32 v1, v5, v10",
            Dual::No,
        ),
    ];
    for (chip, body, dual) in cases {
        assert_eq!(kernel(chip, body).pairs()[0].dual, dual, "{chip} {body}");
    }
    assert!(
        kernel("gfx1100", "v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v1, 0")
            .kernel
            .insts[0]
            .dual_issued()
    );
}

#[test]
fn the_diff_sees_through_renames() {
    let with = |a: &str, b: &str, factor: &str| {
        let body = format!(
            "ds_read_b32 {a}, v0|s_waitcnt lgkmcnt(0)|v_mul_f32 {b}, {factor}, {a}|ds_write_b32 v0, {b}"
        );
        kernel("gfx90a", &body)
    };
    let changes = |new: Checked| {
        Diff::of(&with("v1", "v2", "2.0"), &new)
            .rows
            .iter()
            .map(|row| row.change)
            .collect::<Vec<_>>()
    };
    use Change::{Changed, Renamed, Same};
    assert_eq!(
        changes(with("v7", "v7", "2.0")),
        [Renamed, Same, Renamed, Renamed, Same]
    );
    assert_eq!(
        changes(with("v1", "v2", "4.0")),
        [Same, Same, Changed, Same, Same]
    );
}

#[test]
fn the_halves_of_a_vopd_line_are_copies_too() {
    let redundant = |body: &str| {
        found(
            &kernel("gfx1100", &format!("{body}|ds_store_b32 v1, v2")),
            RedundantCopy,
        )
    };
    assert_eq!(
        redundant("v_dual_mov_b32 v1, s0 :: v_dual_mov_b32 v2, s0"),
        [0]
    );
    assert_eq!(
        redundant("v_dual_mov_b32 v1, s0 :: v_dual_mov_b32 v2, 0|v_mov_b32 v1, s0"),
        [1]
    );
    assert_eq!(
        redundant("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1"),
        [0; 0]
    );
    assert_eq!(
        redundant("v_dual_mov_b32 v1, v2 :: v_dual_add_f32 v2, v4, v5"),
        [0; 0]
    );
}

#[test]
fn vopd_tells_literals_by_their_value() {
    let dual = |a: &str, b: &str| {
        kernel(
            "gfx1100",
            &format!("v_add_f32 v0, {a}, v4|v_add_f32 v1, {b}, v5"),
        )
        .pairs()[0]
            .dual
    };
    assert_eq!(dual("1.5", "2.5"), Dual::Blocked("there are two literals"));
    for (a, b) in [
        ("1.5", "0x3fc00000"),
        ("0x3f800000", "0x1234"),
        ("0xffffffff", "0.1"),
        ("0.15915494", "9.0"),
    ] {
        assert_eq!(dual(a, b), Dual::Possible, "{a} {b}");
    }
}

#[test]
fn a_write_of_an_untracked_register_is_neither_dead_nor_movable() {
    let analysis = kernel(
        "gfx900",
        "s_lshr_b32 flat_scratch_hi, s0, 8|s_mov_b32 ttmp2, s1|s_mov_b32 m0, ttmp2",
    );
    assert!(analysis.findings.is_empty() && analysis.pairs().is_empty());
}

#[test]
fn block_comments_and_numbered_labels_are_read() {
    let opcodes = |analysis: &Checked| {
        analysis
            .kernel
            .insts
            .iter()
            .map(|inst| inst.name().to_owned())
            .collect::<Vec<_>>()
    };
    let commented = kernel(
        "gfx900",
        "/* hot */ s_nop 0 /* was v7 */|/*|v_not_b32 v1, v0|*/ s_barrier ; a /* b",
    );
    assert!(
        opcodes(&commented) == ["s_nop", "s_barrier", "s_endpgm"]
            && commented.kernel.insts[0].uses().is_empty()
    );
    let numbered = kernel("gfx900", "1:|s_cbranch_vccz 1f|s_cbranch_scc1 1b|1:")
        .kernel
        .insts
        .clone();
    assert_eq!(
        [numbered[0].flow.targets[0], numbered[1].flow.targets[0]],
        [2, 0]
    );
    let unclosed = crate::support::read("s_nop 0\n/* s_nop 1").unwrap_err();
    assert!(unclosed.to_string().contains("never closed"));
}

#[test]
fn each_listing_of_a_bundle_keeps_its_own_metadata() {
    let texts = ["gfx1100", "gfx90a"].map(|chip| unpacked(&format!("amd/{chip}.s.gz")));
    assert!(dumped(texts.concat()) == texts.map(dumped).concat());
}

#[test]
fn spills_in_a_clause_have_no_marks_and_are_inferred() {
    let stores = "scratch_store_b32 off, v1, off offset:4 ; 4-byte Folded Spill|scratch_store_b32 off, v2, off offset:8 ; 4-byte Folded Spill";
    let loads = "s_clause 0x1|scratch_load_b32 v1, off, off offset:4|scratch_load_b32 v2, off, off offset:8";
    let figures = Figures::of(&kernel("gfx1100", &format!("{stores}|{loads}")));
    let spills = figures.spills.unwrap();
    assert_eq!(
        (spills.store_bytes, spills.load_bytes, spills.is_inferred),
        (8, 8, true)
    );
}

#[test]
fn limits_count_accumulators_scalar_spills_and_reserved_registers() {
    let figures = "; NumVgprs: 34|; NumAgprs: 32|; NumVGPRsForWavesPerEU: 200|.amdgpu_metadata|  - .name: k|    .sgpr_spill_count: 3|.end_amdgpu_metadata";
    let analysis =
        analyse(&format!(".amdgcn_target \"--gfx90a\"|k:|s_endpgm|{figures}").replace('|', "\n"));
    let limits = Limits {
        deny: vec![FindingKind::Spill],
        max_registers: Some(40),
        ..Limits::default()
    };
    assert_eq!(
        violations(&analysis, &limits),
        ["3 SGPR spills", "68 registers, over the limit of 40"]
    );
    assert_eq!(Figures::of(&analysis).occupancy.unwrap().now.warps, 2);
}

#[test]
fn the_distance_to_another_function_is_no_change() {
    let calling = |distance: &str| {
        kernel(
            "gfx900",
            &format!(
                "s_getpc_b64 s[4:5]|s_add_u32 s4, s4, {distance}|s_swappc_b64 s[30:31], s[4:5]"
            ),
        )
    };
    assert!(
        !Diff::of(&calling("0x100"), &calling("0x240"))
            .counts
            .any_at_least(Change::Renamed)
    );
}

#[test]
fn a_word_of_zeros_after_the_end_is_padding() {
    let kernel = analyse("k:\ns_endpgm\nv_cndmask_b32_e32 v0, s0, v0, vcc\ns_nop 0\n")
        .kernel
        .clone();
    assert!(kernel.padding_from == 1 && !kernel.caveats.contains(&Caveat::Fragment));
}
