//! Thread traces, loop bounds, occupancy and `.hip` files.

use cubinscope::session::Input;
use serde_json::{Value, json};

use super::kernel;
use crate::explorer::screens::Screen;
use crate::support::{Folder, preferences, run, settings};

/// The text, address, hits, cycles and stall of each instruction.
const ROWS: [(&str, u64, u64, u64, u64); 7] = [
    ("; k", 4096, 0, 0, 0),
    ("global_load_dword v1, v0, s[0:1]", 4096, 10, 60, 20),
    ("ds_read_b32 v2, v0", 4104, 10, 40, 0),
    ("s_waitcnt lgkmcnt(0)", 4112, 10, 300, 300),
    ("s_waitcnt vmcnt(0)", 4116, 10, 5000, 5000),
    ("s_cbranch_scc1 65529", 4120, 10, 40, 0),
    ("s_endpgm", 4124, 1, 4, 0),
];

fn stats() -> String {
    let rows = ROWS.map(|(text, address, hits, cycles, stall)| {
        format!(
            "2,{address},\"{text}\",{hits},{cycles},{stall},0,/src/k.hip:{}\r\n",
            address % 100
        )
    });
    "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\r\n".to_string() + &rows.concat()
}

fn code_json() -> String {
    let rows = ROWS.map(|(text, address, hits, cycles, stall)| {
        json!([text, 0, 0, "", 2, address, hits, cycles, stall, 0])
    });
    json!({"code": rows, "version": "3.0.0"}).to_string()
}

#[test]
fn each_wait_of_a_trace_is_laid_on_its_access_and_no_cycle_is_lost() {
    let folder = Folder::new();
    let csv = folder.write("stats_ui_output_agent_1_dispatch_2.csv", stats());
    let code = folder.write("ui_output_agent_1_dispatch_2/code.json", code_json());
    folder.write("77_gfx942_code_object_id_2.out", "");
    let with_tabs = stats().replace(',', "\t").replace("\t ", ", ");
    let resaved = format!("Run 2\n{with_tabs}\t\t\n");
    for path in [
        folder.write("resaved.csv", resaved),
        csv,
        code,
        folder.path("ui_output_agent_1_dispatch_2"),
        folder.path(""),
    ] {
        let hot = run(["hot", "--json", &path]).passed().json().remove(0);
        let causes = hot["causes"].as_array().unwrap();
        let brief = |it: &Value| json!([it["weight"], it["addrs"][0]]);
        assert_eq!(
            causes[..2].iter().map(brief).collect::<Value>(),
            json!([[5000, 0], [300, 8]]),
            "{path}"
        );
        assert_eq!(
            causes
                .iter()
                .map(|it| it["weight"].as_u64().unwrap())
                .sum::<u64>(),
            5444
        );
        let dump = run(["dump", "--json", &path]).json().remove(0);
        assert_eq!(
            (&dump["arch"], &dump["main_loop"]),
            (&json!("gfx942"), &json!(0))
        );
    }
}

#[test]
fn a_trace_lies_over_its_own_code_only() {
    let folder = Folder::new();
    let trace = folder.write("stats.csv", stats());
    let body: String = ROWS[1..]
        .iter()
        .map(|row| row.0.replace("65529", "k") + "\n")
        .collect();
    let dump = |body: &str| {
        run([
            "dump",
            "--json",
            &folder.write(
                "k.s",
                format!(
                    ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n.type k,@function\nk:\n{body}"
                ),
            ),
            "--profile",
            &trace,
        ])
    };
    assert_eq!(
        dump(&body).passed().json()[0]["instructions"][3]["samples"],
        5000
    );
    assert!(
        dump(&body.replace("v2, v0", "v3, v0"))
            .err
            .contains("other code")
    );
}

#[test]
fn a_trace_that_cannot_be_shown_says_why() {
    let folder = Folder::new();
    for (text, cause) in [
        (r#"{"code": null}"#.to_string(), "no wave was traced"),
        (r#"{"wave": {}}"#.into(), "open the code.json beside it"),
        (code_json()[..200].into(), "EOF"),
        (
            code_json().replace("5000,5000", "null,0"),
            "row 5 of its code is damaged",
        ),
        (
            stats().replace(",300,300,", ",,300,"),
            "line 5: its Latency is no whole number",
        ),
    ] {
        let outcome = run(["hot", &folder.write("trace", text)]);
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
}

#[test]
fn a_loop_is_bound_by_its_busiest_pipe() {
    let mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]\n";
    let packed = mfma.repeat(2) + "v_pk_mul_f32 v[4:5], v[4:5], v[6:7]\n";
    for (chip, body, cycles, limit) in [
        ("gfx942", mfma.repeat(2), 64, "mma"),
        ("gfx90a", mfma.repeat(2), 128, "mma"),
        ("gfx942", packed.clone(), 64, "mma"),
        ("gfx950", packed, 68, "mma"),
        ("gfx942", "v_exp_f32 v4, v5\n".repeat(4), 64, "alu"),
        ("gfx950", "v_exp_f32 v4, v5\n".repeat(4), 32, "alu"),
        (
            "gfx942",
            "ds_read_b128 v[4:7], v0\n".repeat(4),
            32,
            "shared",
        ),
        ("gfx942", "v_mov_b32 v4, 0\ns_nop 7\n".into(), 44, "issue"),
    ] {
        let analysis = kernel(
            chip,
            &format!("top:\n{body}s_sub_u32 s4, s4, 1\ns_cbranch_scc0 top\ns_endpgm"),
        );
        let bound = analysis
            .bound(analysis.structure.main_loop.unwrap())
            .unwrap();
        assert_eq!(
            (bound.cycles, bound.limit.name()),
            (cycles, limit),
            "{chip} {body}"
        );
    }
}

#[test]
#[ignore = "needs LLVM 19"]
fn a_hip_file_is_compiled_and_its_code_object_has_the_same_figures() {
    let folder = Folder::new();
    let source = folder.write(
        "k.hip",
        "__attribute__((global, amdgpu_flat_work_group_size(256, 256))) void k(int *p, int i) {
            static __attribute__((shared)) volatile int tile[10240];
            tile[i] = 1; *p = tile[i + 1];
        }",
    );
    let figures = |args: &[&str]| {
        let kernel = run([&["summary", "--json"], args].concat())
            .passed()
            .json()
            .remove(0);
        let occupancy = &kernel["occupancy"];
        json!([
            kernel["accumulator_registers"].as_u64().unwrap_or(0),
            occupancy["warps"],
            occupancy["limit"]
        ])
    };
    let flags = ["-nogpulib", "-nogpuinc"];
    let of_source = |chip, more: &[&str]| {
        figures(&[&[&source, "--arch", chip, "--"], &flags[..], more].concat())
    };
    // 40 KiB of LDS leave room for one workgroup of 4 waves on gfx942's 4 SIMDs, and for one of 8 on a CU's 2.
    assert_eq!(of_source("gfx942", &[]), json!([0, 1, "shared memory"]));
    assert_eq!(
        of_source("gfx1100", &["-mcumode"]),
        json!([0, 4, "shared memory"])
    );
    assert_eq!(of_source("gfx1100", &[]), json!([0, 6, "shared memory"]));
    let object = folder.path("k.co");
    let mut clang = std::process::Command::new("clang-19");
    clang.args(flags).args([
        "-O3",
        "--cuda-device-only",
        "--offload-arch=gfx942",
        "-c",
        &source,
        "-o",
        &object,
    ]);
    crate::support::Outcome::of(&mut clang).passed();
    assert_eq!(figures(&[&object]), json!([0, 1, "shared memory"]));
    assert!(run(["summary", &source]).err.contains("pass --arch"));
}

#[test]
fn the_files_of_a_simds_waves_make_a_timeline() {
    let folder = Folder::new();
    let rows = ROWS
        .iter()
        .zip(0..)
        .map(|(&(text, address, hits, cycles, stall), id)| {
            json!([text, 0, id, "", 2, address, hits, cycles, stall, 0])
        });
    folder.write(
        "d/code.json",
        json!({"code": Value::from_iter(rows)}).to_string(),
    );
    let wave = |start: u64| {
        let iteration = |at: u64| {
            [
                [at, 4, 0, 4, 1],
                [at + 4, 5, 0, 4, 2],
                [at + 8, 9, 40, 40, 3],
                [at + 48, 9, 500, 500, 4],
                [at + 552, 7, 0, 4, 5],
            ]
        };
        json!({"wave": {"instructions": ([0, 560, 1120].map(|it| iteration(start + it)).concat())}})
            .to_string()
    };
    for (name, start) in [
        ("se0_sm0_sl0_wv0", 1000),
        ("se0_sm0_sl1_wv0", 1100),
        ("se0_sm1_sl2_wv0", 1000),
    ] {
        folder.write(&format!("d/{name}.json"), wave(start));
    }
    let mut explorer = Screen::new(
        settings(Input::Path(folder.path("d").into())),
        preferences(),
        (160, 50),
    );
    let screen = explorer.press("g j j j T").text();
    assert!(
        screen.contains("traced: an iteration at") && screen.contains("553 cycles"),
        "{screen}"
    );
    assert!(
        screen.contains(" wave 1 ") && !screen.contains(" wave 2 "),
        "{screen}"
    );
    assert!(
        screen.contains("issues the s_waitcnt at 0014 in cycle 548, after 500 cycles of stall"),
        "{screen}"
    );

    folder.write("d/se0_sm0_sl1_wv0.json", "{");
    let warned = run(["hot", &folder.path("d")]).passed();
    assert!(
        warned
            .err
            .contains("there is no timeline: se0_sm0_sl1_wv0.json")
    );
}

#[test]
fn two_builds_bounds_are_compared_for_the_same_work() {
    let folder = Folder::new();
    let build = |name: &str, body: &str| {
        folder.write(name, format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\n.L1:\n{body}s_cbranch_scc1 .L1\ns_endpgm\n"))
    };
    // 32 cycles each. The one on floats does a quarter of the products in twice the time.
    let halves = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]\n";
    let floats = build(
        "floats.s",
        "v_mfma_f32_32x32x2_f32 a[0:15], v0, v2, a[0:15]\n",
    );
    let unrolled = build("unrolled.s", &halves.repeat(4));
    let diff = run(["diff", &floats, &unrolled]).out;
    assert!(
        diff.contains("loop ≥64→8 cycles for the same work"),
        "{diff}"
    );
    // A division is made of multiply-adds, and is no more work for that.
    let (load, fma) = (
        "global_load_dword v1, v0, s[0:1]\n",
        "v_fmac_f32_e32 v2, v1, v1\n",
    );
    let once = build("once.s", &format!("{load}{fma}"));
    for (body, is_comparable) in [
        (format!("{load}{fma}").repeat(4), true),
        (format!("{load}{}", fma.repeat(6)), false),
    ] {
        let diff = run(["diff", &once, &build("edited.s", &body)]).out;
        assert!(
            diff.contains("loop ≥") && diff.contains("for the same work") == is_comparable,
            "{diff}"
        );
    }
    let diff = run(["diff", &build("plain.s", halves), &unrolled]).out;
    assert!(
        diff.contains("loop ≥32→32 cycles for the same work"),
        "{diff}"
    );
}

#[test]
fn a_kernel_that_cannot_launch_says_so_and_padding_is_no_kernel() {
    let folder = Folder::new();
    let with_lds = |chip: &str, bytes: u32| {
        let text = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{chip}\"\ns_nop 0\ns_nop 0\n.type k,@function\nk:\ns_endpgm\n\
                            .amdhsa_kernel k\n.amdhsa_next_free_vgpr 8\n.amdhsa_group_segment_fixed_size {bytes}\n.end_amdhsa_kernel\n"
        );
        let path = folder.write("k.s", text);
        assert_eq!(run(["summary", "--json", &path]).json().len(), 1);
        run(["overview", &path])
            .passed()
            .out
            .contains("It cannot launch")
    };
    assert_eq!(
        [
            with_lds("gfx942", 65536),
            with_lds("gfx942", 65540),
            with_lds("gfx950", 65540),
            with_lds("gfx1100", 65540)
        ],
        [false, true, false, true]
    );
}

#[test]
fn a_zero_byte_in_a_comment_of_debug_data_is_no_sign_of_a_binary() {
    let analysis = kernel("gfx942", "s_endpgm|.section .debug_info|.byte 0 ; \0|.text");
    assert_eq!(analysis.kernel.insts[0].name(), "s_endpgm");
}

#[test]
fn the_explorer_shows_a_conflicts_fix_once_a_later_job_has_proved_it() {
    let text = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\nv_lshlrev_b32_e32 v1, 7, v0\nds_write_b32 v1, v9\ns_endpgm\n";
    Screen::of_text(text, (200, 50))
        .shows("use the index i ^ ((i >> 5) & 31)")
        .press("1")
        .shows("use the index i ^ ((i >> 5) & 31)");
}
