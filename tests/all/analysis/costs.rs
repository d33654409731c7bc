//! Why a kernel is slow: the findings of costs, the bounds of loops, and the overview.

use std::collections::BTreeSet;
use std::path::Path;

use cubinscope::rules::FindingKind;
use serde_json::{Value, json};

use crate::support::{Folder, Outcome, fixture, in_repository, kernel_of, run};
use crate::vendor;

/// Source lines, each with the kind of a finding.
type Marks = BTreeSet<(u64, String)>;

/// What the comments of `costs.cu` ask for, where `conditions` are those of its first lines that hold.
fn marked(conditions: &[&str]) -> Marks {
    let source = std::fs::read_to_string(in_repository("tests/kernels/costs.cu")).unwrap();
    let mut marks = Marks::new();
    for (number, line) in (1..).zip(source.lines()) {
        let Some((_, comment)) = line.split_once(";  // ") else {
            continue;
        };
        let (kinds, needed): (Vec<&str>, Vec<&str>) =
            comment.split(' ').partition(|it| it.contains('-'));
        if needed.iter().all(|it| conditions.contains(it)) {
            marks.extend(kinds.iter().map(|kind| (number, kind.to_string())));
        }
    }
    marks
}

/// The findings that need no estimate, without leftovers, each by its line in the kernel itself.
fn costs_in(checked: Outcome) -> Marks {
    let mut marks = Marks::new();
    for kernel in checked.passed().json() {
        for finding in kernel["findings"].as_array().unwrap() {
            let kind = finding["kind"].as_str().unwrap();
            // Whether the later kinds are findings goes by their prices, and so by the chip.
            if FindingKind::named(kind) <= Some(FindingKind::NarrowAccess) {
                let frame = finding["source"].as_array().unwrap().last().unwrap();
                let is_new = marks.insert((frame["line"].as_u64().unwrap(), kind.into()));
                assert!(is_new, "twice on one line: {finding}");
            }
        }
    }
    marks
}

fn check(cubin: &Path, flags: &[&str]) -> Outcome {
    run([&["check", "--json", cubin.to_str().unwrap()], flags].concat())
}

#[test]
fn the_marked_lines_get_their_costs_and_no_others_do() {
    assert_eq!(
        costs_in(check(&fixture("costs.sm_86.cubin"), &[])),
        marked(&["slow"])
    );
    assert_eq!(
        costs_in(check(&fixture("costs.sm_90a.cubin"), &[])),
        marked(&["hopper"])
    );
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn other_chips_and_toolkits_give_the_same_costs() {
    let builds: [(u8, &str, &[&str]); 6] = [
        (12, "sm_70", &[]),
        (12, "sm_75", &["slow"]),
        (12, "sm_90a", &["hopper"]),
        (13, "sm_80", &[]),
        (13, "sm_100", &[]),
        (13, "sm_120", &["slow"]),
    ];
    let folder = Folder::new();
    let cubin = folder.path("costs.cubin");
    for (toolkit, arch, conditions) in builds {
        let flags = [
            "-cubin",
            "-lineinfo",
            "-Xptxas=-v",
            "-arch",
            arch,
            "-o",
            &cubin,
            "tests/kernels/costs.cu",
        ];
        let log = vendor::nvcc(toolkit, &flags).err;
        assert_eq!(
            log.contains("are serialized"),
            conditions == ["hopper"],
            "{log}"
        );
        assert_eq!(
            costs_in(check(cubin.as_ref(), &[])),
            marked(conditions),
            "{arch}"
        );
    }
}

#[test]
fn a_flag_replaces_an_assumption() {
    let messages = |kernel: &str, flags: &[&str]| {
        let flags = [&["--kernel", kernel], flags].concat();
        let checked = check(&fixture("costs.sm_86.cubin"), &flags).passed().json();
        checked[0]["findings"].to_string()
    };
    assert!(messages("columns", &[]).contains("parameter 2 is a number such as 1024"));
    let narrow = messages("columns", &["--param", "2=4", "--block-size", "64"]);
    assert!(
        narrow.contains("lanes are 16 bytes apart: 16 sectors"),
        "{narrow}"
    );
    assert!(!narrow.contains("assuming"), "{narrow}");
    assert!(!messages("columns", &["--param", "2=1"]).contains("uncoalesced"));
    assert!(messages("transpose", &["--block-size", "32,32"]).contains("32 wavefronts"));
    assert!(messages("transpose", &["--block-size", "8,8"]).contains("8 wavefronts"));
}

#[test]
fn leftovers_are_behind_a_flag_but_in_the_json_and_the_verdict() {
    let folder = Folder::new();
    let path = folder.write(
        "k.sass",
        "Function : k\nMOV R2, R2;\nSTS [RZ], R2;\nEXIT;\n......\n",
    );
    let tells = |args: &[&str]| {
        run([args, &[&path]].concat())
            .passed()
            .out
            .contains("self-copy")
    };
    assert!(!tells(&["check"]) && !tells(&["dump"]));
    assert!(
        tells(&["check", "--leftovers"])
            && tells(&["dump", "--leftovers"])
            && tells(&["check", "--json"])
    );
    assert_eq!(run(["check", "--deny", "self-copy", &path]).code, 1);
}

/// The limit and the cycles of a loop with this body, whose instructions have a stall of 4.
fn bound(arch: &str, body: &str) -> (&'static str, u64) {
    let lines = body.lines().chain(["@P0 BRA top;", "EXIT;"]);
    let timed: String = lines
        .map(|line| format!("[B------:R-:W-:-:S04] {line}\n"))
        .collect();
    let analysis = kernel_of(arch, &format!("top:\n{timed}"));
    let bound = analysis
        .bound(analysis.structure.main_loop.unwrap())
        .unwrap();
    (bound.limit.name(), bound.cycles)
}

/// The rates are those of the CUDA programming guide and of NVIDIA's white papers, for a quarter of an SM.
#[test]
fn a_loop_is_bound_by_its_busiest_pipe() {
    let eight =
        |line: fn(usize) -> String| (1..=8).map(|at| line(8 * at) + "\n").collect::<String>();
    // An A100 does 1,024 multiply-adds of halves a cycle on each SM, and this MMA has 2,048.
    let mmas = eight(|r| format!("HMMA.16816.F32 R{r}, R4, R2, R{r};"));
    assert_eq!(bound("sm_80", &mmas), ("mma", 8 * 8));
    // 32 results a cycle on an A100, and 2 on consumer chips.
    let doubles = eight(|r| format!("DADD R{r}, R2, R4;"));
    assert_eq!(bound("sm_80", &doubles), ("fp64", 8 * 4));
    assert_eq!(bound("sm_86", &doubles), ("fp64", 8 * 64));
    // 16 results a cycle.
    let roots = eight(|r| format!("MUFU.RSQ R{r}, R2;"));
    assert_eq!(bound("sm_86", &roots), ("sfu", 8 * 8));
    let floats = eight(|r| format!("FADD R{r}, R2, R4;"));
    assert_eq!(bound("sm_86", &floats), ("issue", 9));
}

#[test]
fn bank_conflicts_count_in_a_loops_bound() {
    let dumped = |flags: &[&str]| -> Value {
        let args = [
            "dump",
            "--json",
            "assets/demo/demo.cubin",
            "--kernel",
            "slow_score",
        ];
        run([&args, flags].concat()).passed().json()[0]["loops"][0].clone()
    };
    // The first loop has one store, of 32 wavefronts, and four schedulers share the memory.
    assert_eq!(
        (&dumped(&[])["bound"], &dumped(&[])["cycles"]),
        (&json!("shared"), &json!(32 * 4))
    );
    assert_eq!(dumped(&["--block-size", "16"])["cycles"], 16 * 4);
}

#[test]
fn the_overview_is_printed_as_text() {
    insta::assert_snapshot!(
        "overview",
        run(["overview", "assets/demo/demo.cubin"]).passed().out
    );
}

/// Edits of the sample, as the cost that each removes, its old text and its new.
const EDITS: [(&str, &str, &str); 4] = [
    ("double-precision", "score * 0.9", "score * 0.9f"),
    ("shared-bank-conflict", "own[256][32]", "own[256][33]"),
    (
        "uncoalesced-access",
        "in[row * width + k]",
        "in[k * rows + row]",
    ),
    ("slow-division", "value / scale", "value * (1 / scale)"),
];

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn each_edit_of_the_sample_removes_its_cost() {
    let mut source = std::fs::read_to_string(in_repository("assets/demo/demo.cu")).unwrap();
    let folder = Folder::new();
    let kinds_in = |source: &str| -> BTreeSet<String> {
        let path = folder.write("score.cu", source);
        let checked = vendor::run(
            13,
            &[
                "check",
                "--json",
                &path,
                "--arch",
                "sm_86",
                "-k",
                "slow_score",
            ],
        );
        costs_in(checked)
            .into_iter()
            .map(|(_, kind)| kind)
            .collect()
    };
    let mut left: BTreeSet<String> = EDITS.iter().map(|(kind, ..)| kind.to_string()).collect();
    assert_eq!(kinds_in(&source), left);
    for (kind, old, new) in EDITS {
        source = source.replace(old, new);
        left.remove(kind);
        assert_eq!(kinds_in(&source), left);
    }
}

#[test]
fn the_overview_names_a_slower_loop_of_another_role() {
    let folder = Folder::new();
    let listing = format!(
        "code for sm_90\nFunction : k\nS2R R0, SR_TID.X;\nISETP.GE.AND P0, PT, R0, 0x80, PT;\n@P0 BRA other;\n\
         top:\nHMMA.16816.F32 R8, R4, R2, R8;\n@P1 BRA top;\nEXIT;\nother:\n{}@P1 BRA other;\nEXIT;\n......\n",
        "MUFU.EX2 R4, R2;\n".repeat(8)
    );
    let printed = run(["overview", &folder.write("k.sass", listing)])
        .passed()
        .out;
    assert!(printed.contains("(no line info)"), "{printed}");
    assert!(
        printed
            .contains("needs at least 64 cycles an iteration, bound by the special-function unit"),
        "{printed}"
    );
}
