//! Hand-written AMD kernels, as far as they need no LLVM: symbols, descriptors, banks, jumps and waits.

use cubinscope::explain::figures::Figures;
use cubinscope::isa::{self, Dual};
use cubinscope::load::{Options, Tool};
use cubinscope::model::{Caveat, Kernel, Target};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind::{BrokenCarry, DeadWrite, MissingWait, UnknownInstruction};

use crate::amd::kernel;
use crate::support::{
    Folder, Outcome, analyse, command, fixture, fixture_text, found, read, read_with, run,
    with_loader,
};

pub fn texts(kernel: &Kernel) -> Vec<String> {
    let insts = kernel.insts.iter();
    insts.map(|inst| isa::text(inst).into_owned()).collect()
}

/// A kernel `k`, from its instructions and its descriptor's fields, each parted by `|`.
pub fn described(chip: &str, body: &str, fields: &str) -> String {
    let fields = fields.replace('|', "|.amdhsa_");
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{chip}\"|.text|.globl k|.type k,@function|k:|{body}|s_endpgm|\
         .rodata|.p2align 6|.amdhsa_kernel k|.amdhsa_{fields}|.end_amdhsa_kernel|"
    )
    .replace('|', "\n")
}

#[test]
fn symbols_and_expressions_become_numbers() {
    let source = "
        .set base, 4
        count = base / 2 - 1
        .equ offset, 0x10
        s_load = 7
        global_load_dword v[base + 1], v[0], s[base:base+1], offset: offset * 2
        .set base, base << 1
    again: V_MOV_B32 v[base], -later
        v_add_f32 v[010], -|v[base]|, s[s_load]
        s_waitcnt vmcnt (count) & lgkmcnt(0)
        s_cbranch_scc1 again
        .set later, 3";
    let kernel = read(source).unwrap().remove(0);
    assert_eq!(
        texts(&kernel),
        [
            "global_load_dword v[5], v[0], s[4:5], offset:32",
            "v_mov_b32 v[8], -3",
            "v_add_f32 v[8], -|v[8]|, s[7]",
            "s_waitcnt vmcnt(1) & lgkmcnt(0)",
            "s_cbranch_scc1 again",
        ]
    );
    assert_eq!(kernel.insts[0].defs().to_string(), "v5");
    assert_eq!(kernel.insts[4].flow.targets[0], 1);
}

#[test]
fn a_comma_may_stand_before_a_modifier() {
    let inst = &kernel("gfx942", "buffer_load_dword v1, s[0:3], 0, offen, lds")
        .kernel
        .insts[0];
    assert!(inst.defs().is_empty() && inst.uses().to_string().ends_with("m0"));
}

#[test]
fn rows_of_a_source_with_symbols_keep_their_lines() {
    let folder = Folder::new();
    let path = folder.write(
        "k.s",
        ".set a, 1\n\n/* two\nlines */\nv_mov_b32 v[a], 0\ns_endpgm\n",
    );
    let dump = run(["dump", "--json", &path]).passed().json();
    let lines = [0, 1].map(|at| dump[0]["instructions"][at]["source"][0]["line"].clone());
    assert_eq!(lines, [5, 6]);
}

#[test]
fn what_only_an_assembler_can_expand_is_refused_without_one() {
    let folder = Folder::new();
    let target = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"";
    let cases = [
        (target, ".rept 2", "llvm-mc not found"),
        (target, "twice v1", "llvm-mc not found"),
        (target, ".long 0x7e020280", "llvm-mc not found"),
        (".text", ".if 1", "names no chip"),
    ];
    for (first_line, statement, cause) in cases {
        let source =
            format!("{first_line}\n.macro twice r\ns_nop 1\n.endm\ns_nop 0\n{statement}\n");
        let mut command = command();
        command.args(["summary", &folder.write("k.s", source)]);
        let outcome = Outcome::of(command.env("PATH", "").env_remove("ROCM_PATH"));
        let expected = format!("line 6: `{statement}` needs LLVM's assembler");
        assert!(
            outcome.err.contains(&expected) && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
    let unused = kernel("gfx942", ".macro twice r|v_not_b32 \\r, v0|.endm");
    assert_eq!(texts(&unused.kernel), ["s_endpgm"]);
}

#[test]
fn the_descriptor_overrides_comments_and_notes() {
    let stale = "; NumVgprs: 8\n.amdgpu_metadata\namdhsa.kernels:\n- .name: k\n  .vgpr_count: 512\n.end_amdgpu_metadata\n";
    #[rustfmt::skip]
    let cases = [
        ("gfx1100", "next_free_vgpr 200 + 16", (216, None), 7),
        ("gfx942", "next_free_vgpr 512|accum_offset 256", (256, Some(256)), 1),
        ("gfx942", "next_free_vgpr 136|accum_offset 72", (72, Some(64)), 3),
        ("gfx900", "next_free_vgpr .amdgcn.next_free_vgpr", (41, None), 5),
        ("gfx1250", "next_free_vgpr 1024", (1024, None), 1),
    ];
    for (chip, fields, (registers, accumulators), waves) in cases {
        let analysis = analyse(&(described(chip, "v_mov_b32 v40, 0", fields) + stale));
        let resources = &analysis.kernel.resources;
        assert_eq!(
            (resources.registers, resources.accumulators),
            (Some(registers), accumulators)
        );
        let occupancy = Figures::of(&analysis).occupancy.unwrap();
        assert_eq!(occupancy.now.warps, waves, "{chip} {fields}");
    }
}

#[test]
fn lds_is_allocated_in_granules() {
    // Unrounded, three workgroups of four waves would fit each time.
    for (chip, bytes) in [("gfx942", 21_800), ("gfx950", 54_500), ("gfx1100", 43_600)] {
        let fields = format!("next_free_vgpr 8|group_segment_fixed_size {bytes}");
        let mut kernel = read(described(chip, "s_nop 0", &fields)).unwrap().remove(0);
        kernel.resources.block_size = kernel.resources.wave_size.map(|lanes| 4 * lanes);
        let occupancy = Figures::of(&Checked::of(kernel)).occupancy.unwrap();
        assert_eq!(occupancy.now.warps, 2, "{chip}");
    }
}

#[test]
fn generic_targets_keep_their_names() {
    for name in [
        "gfx9-generic",
        "gfx9-4-generic",
        "gfx10-3-generic",
        "gfx12-5-generic",
        "gfx1170",
    ] {
        let analysis = kernel(&format!("{name}:xnack-"), "s_nop 0");
        assert_eq!(analysis.kernel.target.to_string(), name);
        assert_eq!(Target::parse(name), Some(analysis.kernel.target));
        assert!(Figures::of(&analysis).occupancy.is_some());
    }
}

#[test]
fn banks_follow_the_flow_of_control() {
    let body = "s_set_vgpr_msb 0x79|v_fma_f32 v0, v1, v2, v3|buffer_store_b32 v4, v5, s[0:3], null offen|\
                s_branch far|s_set_vgpr_msb 0|far:|global_store_b32 v6, v7, s[0:1]";
    let analysis = kernel("gfx1250", body);
    let texts = texts(&analysis.kernel);
    assert_eq!(texts[1], "v_fma_f32 v256, v257, v514, v771");
    assert_eq!(texts[2], "buffer_store_b32 v260, v261, s[0:3], null offen");
    assert_eq!(texts[5], "global_store_b32 v262, v519, s[0:1]");
    assert!(!analysis.kernel.caveats.contains(&Caveat::UnknownBank));

    let unsure = kernel(
        "gfx1250",
        "s_cbranch_scc1 on|s_set_vgpr_msb 1|on:|v_not_b32 v0, v1",
    );
    assert!(unsure.kernel.caveats.contains(&Caveat::UnknownBank));
    let pasted = analyse("v_not_b32 v0, v1 /*v257*/\ns_wait_asynccnt 0");
    assert_eq!(pasted.kernel.insts[0].uses().to_string(), "v257 exec_lo");
    assert_eq!(
        found(&kernel("gfx1200", "v_not_b32 v300, v1"), UnknownInstruction),
        [0]
    );
}

#[test]
fn gfx1250_pairs_more_operations() {
    let body = "v_fma_f32 v0, -v4, v9, v14|v_sub_nc_u32 v2, v5, v10";
    assert_eq!(kernel("gfx1250", body).pairs()[0].dual, Dual::Possible);
    assert_eq!(kernel("gfx1200", body).pairs()[0].dual, Dual::No);
}

#[test]
fn waits_are_missing_only_where_the_hardware_needs_one() {
    let load = "global_load_dword v1, v0, s[0:1]";
    let into_lds = "buffer_load_dword v1, s[0:3], 0 offen lds";
    let async_load = "global_load_async_to_lds_b32 v1, v[2:3], off";
    let tensor_load = "tensor_load_to_lds s[0:3], s[4:11]";
    let reads = |count: usize| {
        format!(
            "ds_read_b32 v1, v0|{}v_not_b32 v2, v1",
            "ds_read_b32 v3, v0|".repeat(count)
        )
    };
    let prefetch_unless_one = |second_test: &str| {
        format!(
            "{load}|s_cmp_eq_u32 s4, 1|s_cbranch_scc1 one|global_load_dword v2, v0, s[0:1]|one:|\
             {second_test}|s_cbranch_scc1 last|s_waitcnt vmcnt(1)|v_not_b32 v3, v1|last:|s_waitcnt vmcnt(0)"
        )
    };
    #[rustfmt::skip]
    let cases = [
        ("gfx942", format!("{load}|buffer_inv sc1|s_waitcnt vmcnt(1)|v_not_b32 v2, v1"), false),
        ("gfx90a", format!("{load}|buffer_wbl2|s_waitcnt vmcnt(1)|v_not_b32 v2, v1"), false),
        ("gfx1200", "global_load_b32 v1, v0, s[0:1]|global_wb|s_wait_loadcnt 1|v_not_b32 v2, v1".into(), true),
        ("gfx1201", "global_load_b32 v1, v0, s[0:1]|s_waitcnt lgkmcnt(3)|v_not_b32 v2, v1".into(), false),
        ("gfx942", format!(".set n, 1|{load}|s_waitcnt vmcnt(n)|v_not_b32 v2, v1"), true),
        ("gfx942", format!("{load}|s_set_gpr_idx_on s8, gpr_idx(SRC0)|v_add_u32 v9, v4, v0|s_set_gpr_idx_off"), false),
        ("gfx942", format!("{load}|s_set_gpr_idx_on s8, gpr_idx(SRC1)|v_add_u32 v9, v4, v0|s_set_gpr_idx_off"), true),
        ("gfx942", format!("{into_lds}|ds_read_b32 v2, v0"), true),
        ("gfx942", format!("{into_lds}|s_waitcnt vmcnt(1)|s_barrier|ds_read_b32 v2, v0"), true),
        ("gfx942", format!("{into_lds}|{into_lds}|s_waitcnt vmcnt(1)|{into_lds}|ds_read_b32 v2, v0"), false),
        ("gfx1250", format!("{async_load}|s_wait_loadcnt 0|ds_load_b32 v4, v0"), true),
        ("gfx1250", format!("{async_load}|s_wait_asynccnt 0|ds_load_b32 v4, v1"), false),
        ("gfx1250", format!("{tensor_load}|s_wait_asynccnt 0|ds_load_b32 v4, v0"), true),
        ("gfx1250", format!("{tensor_load}|s_wait_tensorcnt 0|ds_load_b32 v4, v0"), false),
        ("gfx942", reads(14), true),
        ("gfx942", reads(15), false),
        ("gfx942", prefetch_unless_one("s_cmp_le_u32 s4, 1"), false),
        ("gfx942", prefetch_unless_one("s_cmp_eq_u32 s4, 2"), true),
        ("gfx942", prefetch_unless_one("s_mul_i32 s4, s4, 3|s_cmp_eq_u32 s4, 1"), true),
    ];
    for (chip, body, is_missing) in cases {
        let missing = found(&kernel(chip, &body), MissingWait);
        assert_eq!(!missing.is_empty(), is_missing, "{chip} {body}");
    }
}

#[test]
fn the_exits_of_an_unrolled_loop_are_not_matched_with_the_wrong_epilogue() {
    let stage = |register: &str| {
        format!(
            "global_load_dword {register}, v0, s[0:1]|s_waitcnt vmcnt(1)|s_cmp_lt_u32 s4, s5|s_cbranch_scc0 out"
        )
    };
    let stages = format!("again:|{}|{}|s_branch again|out:", stage("v1"), stage("v2"));
    let by_parity =
        "s_bitcmp1_b32 s5, 0|s_cbranch_scc1 odd|v_not_b32 v3, v1|s_endpgm|odd:|v_not_b32 v3, v2";
    assert_eq!(
        found(
            &kernel("gfx942", &format!("{stages}|{by_parity}")),
            MissingWait
        ),
        [0; 0]
    );
    assert_eq!(
        found(
            &kernel("gfx942", &format!("{stages}|v_not_b32 v3, v1")),
            MissingWait
        ),
        [9]
    );
}

/// Both arms of Tensile's jump, and the jumps of gfx1250. Each leads to `far`.
pub const LONG_JUMPS: [(&str, &str); 5] = [
    (
        "gfx942",
        "s_getpc_b64 s[4:5]|here:|s_add_i32 s6, far-here-4, 4|s_add_u32 s4, s4, s6|s_addc_u32 s5, s5, 0|s_setpc_b64 s[4:5]",
    ),
    (
        "gfx942",
        "s_getpc_b64 s[4:5]|s_add_u32 s4, s4, far@rel32@lo+4|s_addc_u32 s5, s5, far@rel32@hi+12|s_setpc_b64 s[4:5]",
    ),
    (
        "gfx90a",
        "s_getpc_b64 s[4:5]|s_add_i32 s6, far, 4|s_cmp_ge_i32 s6, 0|s_cbranch_scc1 forward|\
         s_abs_i32 s6, s6|s_sub_u32 s4, s4, s6|s_subb_u32 s5, s5, 0|s_setpc_b64 s[4:5]|\
         forward:|s_add_u32 s4, s4, s6|s_addc_u32 s5, s5, 0|s_setpc_b64 s[4:5]",
    ),
    (
        "gfx1250",
        "s_get_pc_i64 s[4:5]|here:|s_add_nc_u64 s[4:5], s[4:5], far-here|s_set_pc_i64 s[4:5]",
    ),
    ("gfx1250", "s_add_pc_i64 far-here|here:"),
];

/// Asserts that each long jump leads to the `s_sleep`.
pub fn assert_jumps_to_sleep(kernel: &Kernel) {
    let far = kernel
        .insts
        .iter()
        .position(|inst| inst.name() == "s_sleep");
    let is_long = |name: &str| {
        ["s_setpc", "s_set_pc", "s_add_pc"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let jumps: Vec<_> = kernel
        .insts
        .iter()
        .filter(|inst| is_long(inst.name()))
        .collect();
    assert!(!jumps.is_empty());
    for jump in jumps {
        assert_eq!(
            jump.flow.jump_targets(),
            [far.unwrap()],
            "{:?}",
            texts(kernel)
        );
    }
}

#[test]
fn long_jumps_reach_their_labels() {
    for (chip, jump) in LONG_JUMPS {
        let body = format!("{jump}|s_endpgm|far:|s_sleep 1");
        assert_jumps_to_sleep(&analyse(&described(chip, &body, "next_free_vgpr 8")).kernel);
        // Where no function is declared, a relocation is taken to name another one.
        if !jump.contains('@') {
            assert_jumps_to_sleep(&kernel(chip, &body).kernel);
        }
    }
}

#[test]
fn a_call_of_the_kernels_own_subroutine_follows_no_convention() {
    let address = |label: &str| {
        format!(
            "s_getpc_b64 s[4:5]|s_add_i32 s6, {label}, 4|s_add_u32 s4, s4, s6|s_addc_u32 s5, s5, 0"
        )
    };
    let body = format!(
        "{}|s_cbranch_vccz call|{}|call:|v_mov_b32 v1, 1|v_mov_b32 v2, 2|s_swappc_b64 s[8:9], s[4:5]|\
         ds_write_b32 v1, v2|s_endpgm|relu:|v_max_f32 v1, 0, v1|same:|s_setpc_b64 s[8:9]",
        address("relu"),
        address("same")
    );
    let analysis = analyse(&described("gfx942", &body, "next_free_vgpr 8"));
    assert!(analysis.kernel.caveats.contains(&Caveat::IndirectCall));
    assert_eq!(found(&analysis, DeadWrite), [0; 0]);
}

#[test]
fn interpolations_and_shifted_adds_have_their_hidden_operands() {
    let uses = |chip, text| kernel(chip, text).kernel.insts[0].uses().to_string();
    assert_eq!(
        uses("gfx1030", "v_interp_p2_f32_e32 v2, v1, attr0.x"),
        "v1 v2 exec_lo m0"
    );
    assert_eq!(
        uses("gfx1100", "v_interp_p2_f32 v2, v3, v4, v5"),
        "v3-v5 exec_lo"
    );
    let body = "s_add_u32 s0, s0, 1|s_lshl2_add_u32 s2, s4, s2|s_addc_u32 s3, s3, 0";
    assert_eq!(found(&kernel("gfx942", body), BrokenCarry), [0; 0]);
}

#[test]
fn words_that_llvm_could_not_decode_raise_no_alarm() {
    let listing = "0000000000001000 <k>:
        s_mov_b32 s4, 1                // 000000001000: BE840081
        global_load_dword v1, v0, s[0:1] // 000000001004: DC508000 01000000
        .long 0xd3ff0000               // 00000000100C: D3FF0000
        v_mov_b32_e32 v2, v1           // 000000001010: 7E040301
        s_mov_b32 s4, 2                // 000000001014: BE840082
        s_endpgm                       // 000000001018: BF810000";
    let analysis = analyse(listing);
    assert_eq!(
        texts(&analysis.kernel)[2..4],
        [".long 0xd3ff0000, 0x7e040301", "s_mov_b32 s4, 2"]
    );
    assert_eq!(found(&analysis, UnknownInstruction), [2]);
    assert_eq!(analysis.findings.len(), 1);
    assert!(analysis.kernel.caveats.contains(&Caveat::UndecodedByLlvm));
}

#[test]
fn an_old_disassembler_is_named_and_another_is_tried() {
    let folder = Folder::new();
    let object = "tests/fixtures/walk.gfx90a.co";
    let listing = fixture("walk.gfx90a.objdump.s");
    let summary = || {
        Outcome::of(
            command()
                .args(["summary", object])
                .env("PATH", folder.path("bin")),
        )
    };
    folder.script(
        "bin/llvm-objdump-30",
        "echo \"'gfx90a' is not a recognized processor\" >&2; kill -ABRT $$",
    );
    assert!(
        summary()
            .err
            .contains("llvm-objdump-30 is too old for gfx90a")
    );

    let partly =
        fixture_text("walk.gfx90a.objdump.s").replacen("s_waitcnt", ".long 0xbf8cc07f //", 1);
    let partly = partly.replacen("// lgkmcnt(0)", "", 1);
    folder.script(
        "bin/llvm-objdump-20",
        &format!("/bin/cat '{}'", folder.write("partly", partly)),
    );
    assert!(
        summary()
            .passed()
            .err
            .contains("llvm-objdump-20 could not decode 1 of the words")
    );

    folder.script(
        "bin/llvm-objdump",
        &format!("/bin/cat '{}'", listing.display()),
    );
    assert_eq!(summary().passed().err, "");
}

#[test]
fn what_cannot_be_read_of_a_bundle_is_left_out() {
    let object = std::fs::read(fixture("walk.gfx90a.co")).unwrap();
    let entries: [(&str, &[u8]); 3] = [
        (
            "hip-spirv64-amd-amdhsa--amdgcnspirv",
            b"\x03\x02\x23\x07 and so on",
        ),
        (
            "hipv4-amdgcn-amd-amdhsa--gfx90a",
            &object[..object.len() / 2],
        ),
        ("hipv4-amdgcn-amd-amdhsa--gfx90a", &object),
    ];
    let mut bundle = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    bundle.extend(3_u64.to_le_bytes());
    let mut offset = 4096;
    for (name, content) in entries {
        for number in [offset, content.len(), name.len()] {
            bundle.extend((number as u64).to_le_bytes());
        }
        bundle.extend(name.bytes());
        offset += content.len();
    }
    bundle.resize(4096, 0);
    bundle.extend(entries.iter().flat_map(|(_, content)| *content));

    let folder = Folder::new();
    let tool = folder.script(
        "objdump",
        &format!("cat '{}'", fixture("walk.gfx90a.objdump.s").display()),
    );
    let options = Options {
        tools: [(Tool::LlvmObjdump, tool.into())].into(),
        ..Options::default()
    };
    assert_eq!(read_with(bundle.clone(), &options).unwrap().len(), 1);
    let warnings = with_loader(&options, |loader| {
        loader.open_bytes("b", bundle).unwrap().warnings
    });
    assert!(
        warnings[0].contains("b#1 is left out: it holds SPIR-V"),
        "{warnings:?}"
    );
    assert!(
        warnings[1].contains("b#2 is left out: cut short"),
        "{warnings:?}"
    );
}
