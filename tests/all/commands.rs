//! The commands, flags, exit codes and JSON that scripts rely on.

pub mod find;
pub mod for_ci;
pub mod programs;
pub mod sweep;
pub mod unchecked;

use std::process::Stdio;

use serde_json::json;

use crate::support::{Folder, Outcome, command, run};

const DEMO: &str = "assets/demo/demo.sass";

#[test]
fn dump_json_has_the_documented_fields() {
    let kernel = run(["dump", "--json", DEMO, "--kernel", "tiled_gemm<4>"])
        .passed()
        .json()
        .remove(0);
    let expected = json!({
        "schema": 1, "module": "demo.sass", "name": "_Z10tiled_gemmILi4EEvPKfS1_Pfii", "arch": "sm_86",
        "demangled": "void tiled_gemm<4>(float const*, float const*, float*, int, int)",
        "registers": 47, "peak": 43, "spill_store_bytes": 0, "spill_load_bytes": 0, "addr_unit": "byte",
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&kernel[field], value, "{field}"));
    let mut findings = kernel["findings"].as_array().unwrap().iter();
    let conflict = findings
        .find(|it| it["kind"] == "shared-bank-conflict")
        .unwrap();
    assert!(conflict["saving"].is_f64() && conflict["minor"].is_boolean());
    let load = &kernel["instructions"][0x39];
    let expected = json!({
        "addr": 0x390, "text": "LDG.E.CONSTANT R10, [R10.64]", "defs": ["R10"], "uses": ["R10", "R11", "UR4", "UR5"],
        "control": {"stall": 4, "yield": false, "write": 2, "read": null, "wait": []},
        "dual_issued": false, "source": [{"file": "demo.cu", "line": 22}],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(&load[field], value, "{field}"));
    assert!(load["live"].as_array().unwrap().contains(&json!("R1")) && load["needed"].is_array());
    assert_eq!(
        kernel["blocks"][5],
        json!({"first": 0x260, "last": 0x410, "succs": [0x260, 0x420], "dominator": 0x250, "loop_depth": 2})
    );
    assert_eq!(
        kernel["pairs"][0],
        json!({"first": 0, "second": 16, "swap": "safe", "dual": "no", "saving": 0})
    );
}

#[test]
fn what_is_unknown_is_null() {
    let path = Folder::new();
    let kernel = run([
        "dump",
        "--json",
        &path.write("k", "FADD R2, R3, R4;\nFMUL R5, R3, R4;\n"),
    ])
    .passed()
    .json()
    .remove(0);
    let unknown = [
        &kernel["arch"],
        &kernel["registers"],
        &kernel["occupancy"],
        &kernel["instructions"][0]["control"],
    ];
    assert!(unknown.iter().all(|value| value.is_null()));
    assert_eq!(
        (&kernel["addr_unit"], &kernel["pairs"][0]["swap"]),
        (&json!("index"), &json!("unknown"))
    );
}

#[test]
fn text_reports() {
    insta::assert_snapshot!("summary", run(["summary", DEMO]).passed().out);
    insta::assert_snapshot!("check", run(["check", DEMO]).passed().out);
    insta::assert_snapshot!("dump", run(["dump", DEMO, "-k", "spilling"]).passed().out);
}

#[test]
fn occupancy_is_a_ceiling_until_every_input_is_known() {
    let occupancy = |flags: &[&str]| {
        run([&["summary", "--json", DEMO, "-k", "gemm"], flags].concat())
            .passed()
            .json()[0]["occupancy"]
            .clone()
    };
    let expected = json!({"percent": 83, "warps": 40, "max_warps": 48, "blocks": 5, "limit": "registers", "is_ceiling": true, "next_registers": 40, "next_percent": 100});
    assert_eq!(occupancy(&[]), expected);
    let known = occupancy(&["--block-size", "128", "--shared-bytes", "40000"]);
    assert_eq!(
        (&known["percent"], &known["limit"], &known["is_ceiling"]),
        (&json!(17), &json!("shared memory"), &json!(false))
    );
}

#[test]
fn check_fails_only_on_the_limits_that_it_is_given() {
    let code = |flags: &[&str]| run([&["check", DEMO], flags].concat()).code;
    assert_eq!(
        [
            code(&[]),
            code(&["--deny", "missing-wait,self-copy"]),
            code(&["--max-registers", "47"])
        ],
        [0; 3]
    );
    assert_eq!(
        [
            code(&["--deny", "spill"]),
            code(&["--max-registers", "46"]),
            code(&["--deny", "spil"])
        ],
        [1, 1, 2]
    );
    let lines = run(["check", "--json", "--deny", "spill", DEMO]).json();
    assert_eq!(
        (
            lines.len(),
            lines[1]["violations"].as_array().unwrap().len(),
            &lines[3]["violations"]
        ),
        (4, 1, &json!([]))
    );
}

#[test]
fn spills_without_marks_are_inferred_and_say_so() {
    let folder = Folder::new();
    let unmarked = folder.write("k", crate::support::DEMO.replace("(*\"SpillRefill\"*)", ""));
    let [marked, inferred] = [DEMO, &unmarked].map(|path| {
        run(["check", "--json", path, "-k", "spilling"])
            .json()
            .remove(0)
    });
    assert_eq!(
        (&marked["spills_inferred"], &inferred["spills_inferred"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(
        (&marked["spill_store_bytes"], &inferred["spill_load_bytes"]),
        (&json!(28), &json!(28))
    );
    assert_eq!(
        marked["findings"][0]["related"],
        inferred["findings"][0]["related"]
    );
}

#[test]
fn names_stay_text_in_every_output() {
    let folder = Folder::new();
    let path = folder.write(
        "$(touch pwned); x.sass",
        "Function : a\"];evil[label=\"\x1b[2J\u{9b}\\\n/*0000*/ MOV R2, R2;\n/*0010*/ EXIT;\n......\n",
    );
    for args in [
        &["summary"][..],
        &["dump"],
        &["dump", "--json"],
        &["dump", "--dot"],
        &["check", "--leftovers"],
        &["overview"],
        &["find", "."],
        &["find", "--count", "."],
        &["find", "--json", "."],
    ] {
        let out = run([args, &[&path]].concat()).passed().out;
        assert!(
            out.contains("evil") && !out.contains(|c: char| c.is_control() && c != '\n'),
            "{args:?}"
        );
    }
    assert!(
        run(["dump", "--dot", &path])
            .out
            .starts_with("digraph \"a\\\"];evil[label=\\\"\u{fffd}[2J\u{fffd}\\\\\" {\n")
    );
}

#[test]
fn a_long_kernel_is_dumped_in_its_turn_and_as_text() {
    let kernel = |name: &str, length: usize| {
        let code = "FADD R2, R2, 1 ;\n".repeat(length);
        format!("Function : {name}\n{code}EXIT ;\n......\n")
    };
    let kernels = [kernel("a", 3), kernel("b\u{202e}", 9000), kernel("c", 5)];
    let folder = Folder::new();
    let path = folder.write("k.sass", format!(".target sm_86\n{}", kernels.concat()));
    let dumped = run(["dump", "--json", &path]).passed();
    assert!(dumped.out.contains(r#""name":"b\u202e""#));
    let length = |line: &serde_json::Value| line["instructions"].as_array().unwrap().len();
    let lengths: Vec<usize> = dumped.json().iter().map(length).collect();
    assert_eq!(lengths, [4, 9001, 6]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut child = command()
        .args(["dump", "--json", DEMO])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
fn mistakes_exit_two_and_name_their_cause() {
    let cases: [(&[&str], &str); 5] = [
        (&[DEMO], "`cubinscope dump FILE`"),
        (
            &["summary", DEMO, "-k", "absent"],
            "no kernel matches `absent`",
        ),
        (
            &["summary", DEMO, "--arch", "sm_90"],
            "no code for sm_90; it holds sm_86",
        ),
        (&["diff", "absent", DEMO], "absent: No such file"),
        (
            &["--demo", "--theme", "absent"],
            "there is no theme `absent`",
        ),
    ];
    for (args, cause) in cases {
        let outcome = run(args);
        assert!(
            outcome.code == 2 && outcome.out.is_empty() && outcome.err.contains(cause),
            "{args:?}: {}",
            outcome.err
        );
    }
}

#[test]
fn a_dump_counts_the_waste_of_a_debug_build_that_it_does_not_list() {
    let folder = Folder::new();
    let copies = "[B------:R-:W-:-:S06] MOV R1, R1 ;\n".repeat(5);
    let listing =
        format!("code for sm_86\nFunction : k\n{copies}[B------:R-:W-:-:S05] EXIT ;\n......\n");
    let dump = run(["dump", &folder.write("k.sass", listing)]).passed().out;
    assert!(dump.contains("is not listed (5 findings)"), "{dump}");
}

#[test]
fn standard_input_is_a_file_like_any_other() {
    let piped = Outcome::of(
        command()
            .args(["summary", "-"])
            .stdin(std::fs::File::open(crate::support::in_repository(DEMO)).unwrap()),
    );
    assert_eq!(piped.passed().out, run(["summary", DEMO]).out);
}

#[test]
fn completions_and_the_man_page_know_every_flag() {
    assert!(["bash", "zsh", "fish"].iter().all(|shell| {
        run(["completions", shell])
            .passed()
            .out
            .contains("max-registers")
    }));
    assert!(run(["man"]).passed().out.contains("max\\-registers"));
}
