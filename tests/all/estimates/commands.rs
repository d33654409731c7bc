use serde_json::{Value, json};

use crate::sample_report::{self, CUBIN, REDUCE};
use crate::support::{Folder, Outcome, command, fixture, fixture_text, run};

const COSTS: &str = "tests/fixtures/costs.sm_86.cubin";

fn estimate_of(args: &[&str]) -> Value {
    run([&["overview", "--json"], args].concat())
        .passed()
        .json()[0]["estimate"]
        .clone()
}

#[test]
fn what_is_not_given_is_stated_as_an_assumption() {
    let assumed = estimate_of(&[COSTS, "-k", "columns"]);
    assert_eq!(assumed["is_guess"], true);
    assert_eq!(assumed["assumes"].as_array().unwrap().len(), 4);

    let launch = ["--gpu", "rtx-3070", "--grid", "4600", "--block-size", "128"];
    let with =
        |width| estimate_of(&[&[COSTS, "-k", "columns", "--param", width], &launch[..]].concat());
    let (narrow, wide) = (with("2=4096"), with("2=8192"));
    assert_eq!(
        (&narrow["is_guess"], &narrow["assumes"]),
        (&json!(false), &json!([]))
    );
    assert_eq!(narrow["gpu"], "RTX 3070");
    // The loop has one FADD.
    assert_eq!(narrow["flops"], 4600_u64 * 128 * 4096);
    let ratio = wide["ns"].as_f64().unwrap() / narrow["ns"].as_f64().unwrap();
    assert!((1.9..2.1).contains(&ratio), "{ratio}");
}

/// `overview --json` of `columns`, in a folder with its source and this project file.
fn in_project(project: &str, flags: &[&str]) -> Outcome {
    let folder = Folder::new();
    folder.write("cubinscope.toml", project);
    folder.write("costs.cu", fixture_text("../kernels/costs.cu"));
    folder.write(
        "build/k.cubin",
        std::fs::read(fixture("costs.sm_86.cubin")).unwrap(),
    );
    let args = ["overview", "--json", "build/k.cubin", "-k", "columns"];
    Outcome::of(
        command()
            .current_dir(folder.path(""))
            .args(args)
            .args(flags),
    )
}

const PROJECT: &str = r#"gpu = "rtx-3070"

[[kernel]]
name = "columns"
params = { width = 1000 }
block = [128]
grid = ["ceil(width / 128)"]
"#;

#[test]
fn the_project_file_gives_the_launch_and_flags_win_over_it() {
    let estimate =
        |project, flags| in_project(project, flags).passed().json()[0]["estimate"].clone();
    let by_flags = [
        "--gpu",
        "rtx-3070",
        "--grid",
        "8",
        "--block-size",
        "128",
        "--param",
        "2=1000",
    ];
    assert_eq!(estimate(PROJECT, &[]), estimate("", &by_flags));
    assert_eq!(
        estimate(PROJECT, &["--param", "width=2000"])["grid"],
        json!([16, 1, 1])
    );
    let saved_on_windows = format!("\u{feff}{}", PROJECT.replace('\n', "\r\n"));
    assert_eq!(estimate(&saved_on_windows, &[]), estimate(PROJECT, &[]));
}

#[test]
fn a_fault_in_the_project_file_is_named() {
    for (right, wrong, told) in [
        ("rtx-3070", "rtx-3", "rtx-3"),
        ("block =", "blok =", "blok"),
        ("[128]", "[2048]", "no GPU can run"),
        ("ceil(width / 128)", "width / 128", "round it"),
        ("ceil(width / 128)", "height", "height"),
        ("ceil(width / 128)", "width / 0", "grid of columns"),
    ] {
        let outcome = in_project(&PROJECT.replace(right, wrong), &[]);
        assert_eq!(outcome.code, 2, "{wrong}");
        assert!(
            outcome.err.contains("cubinscope.toml") && outcome.err.contains(told),
            "{}",
            outcome.err
        );
    }
}

#[test]
fn hot_needs_no_profile_and_says_that_it_estimates() {
    let hot = run(["hot", "--json", COSTS, "-k", "columns"])
        .passed()
        .json()
        .remove(0);
    assert_eq!(hot["unit"], "estimated_samples");
    assert_eq!(hot["causes"][0]["source"][0]["line"], 11);
    assert!(
        run(["hot", COSTS, "-k", "columns"])
            .out
            .contains("of the estimated samples")
    );
    let on_amd = run(["hot", "tests/fixtures/walk.gfx90a.s"]);
    assert!(
        on_amd.code == 2 && on_amd.err.contains("no estimate"),
        "{}",
        on_amd.err
    );
}

/// The sample, with another register in a load of `REDUCE`.
fn edited_code() -> Vec<u8> {
    let mut cubin = CUBIN.to_vec();
    for at in memchr::memmem::find_iter(CUBIN, &0x0205_7981_u32.to_le_bytes()) {
        cubin[at + 2] = 6;
    }
    cubin
}

#[test]
fn a_report_of_an_earlier_build_lends_its_launch_and_no_counter() {
    let folder = Folder::new();
    let mut launch = sample_report::reduce(40_000.0);
    for (attribute, value) in [
        ("compute_capability_major", 8.0),
        ("compute_capability_minor", 6.0),
        ("multiprocessor_count", 40.0),
        ("clock_rate", 1.5e6),
        ("memory_clock_rate", 7e6),
        ("global_memory_bus_width", 256.0),
        ("l2_cache_size", 4e6),
        ("l2s_count", 32.0),
    ] {
        launch = launch.figure(&format!("device__attribute_{attribute}"), value);
    }
    let mut report = sample_report::with_module("");
    report.launch(&launch);
    let report = folder.write("old.ncu-rep", report.bytes());
    let edited = folder.write("new.cubin", edited_code());
    let dump = |cubin: &str| {
        let outcome = run(["dump", "--json", cubin, "-k", REDUCE, "--profile", &report]);
        outcome.passed().json().remove(0)
    };
    let (old, new) = (dump(&folder.write("old.cubin", CUBIN)), dump(&edited));
    assert_eq!(new["estimate"]["grid"], old["launch"]["grid"]);
    assert_eq!(new["estimate"]["block"], old["launch"]["block"]);
    assert_eq!(new["estimate"]["gpu"], old["launch"]["device"]);
    let has_samples = |it: &Value| {
        it["instructions"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it.get("samples").is_some())
    };
    assert!(has_samples(&old) && !has_samples(&new));
}

/// A listing in which each thread writes so many floats, with so many DADDs for each.
fn doubles(floats: u32, adds: usize) -> String {
    let mut lines = vec![
        "S2R R0, SR_TID.X".to_string(),
        "S2R R1, SR_CTAID.X".into(),
        format!("IMAD R0, R1, {:#x}, R0", 256 * floats),
        "MOV R1, 0x4".into(),
        "IMAD.WIDE R2, R0, R1, c[0x0][0x160]".into(),
    ];
    for float in 0..floats {
        lines.extend(vec!["DADD R4, R6, R8".into(); adds]);
        lines.push(format!("STG.E [R2.64+{:#x}], R4", 1024 * float));
    }
    lines.push("EXIT".into());
    let lines: Vec<String> = lines
        .iter()
        .map(|it| format!("[B------:R-:W-:-:S02] {it} ;\n"))
        .collect();
    format!("code for sm_86\nFunction : k\n{}......\n", lines.concat())
}

#[test]
fn the_verdict_compares_the_same_work() {
    let folder = Folder::new();
    let old = folder.write("old.sass", doubles(1, 40));
    let verdict = |new: String, flags: &[&str]| {
        let new = folder.write("new.sass", new);
        run([&["diff", "--json", &old, &new], flags].concat()).json()[0]["estimate"]["verdict"]
            .clone()
    };
    for flags in [&[][..], &["--grid", "8200"]] {
        assert_eq!(verdict(doubles(1, 20), flags), "faster");
        assert_eq!(verdict(doubles(1, 60), flags), "slower");
        // A block of these takes longer, and does four times as much.
        assert_eq!(verdict(doubles(4, 40), flags), "unclear");
        assert_eq!(verdict(doubles(4, 20), flags), "faster");
    }
}

#[test]
fn there_is_no_verdict_where_the_assumed_launch_misses_the_main_loop() {
    let folder = Folder::new();
    let listing = |first_add: &str| {
        let lines = [
            "MOV R1, c[0x0][0x160]",
            "ISETP.NE.AND P0, PT, R1, 0x7, PT",
            first_add,
            "@P0 EXIT",
            "IADD3 R1, R1, -0x1, RZ",
            "FADD R2, R2, 1",
            "ISETP.NE.AND P0, PT, R1, RZ, PT",
            "@P0 BRA 0x40",
            "STS [RZ], R2",
            "EXIT",
        ];
        let line = |(position, text)| {
            format!("[B------:R-:W-:-:S13] /*{:04x}*/ {text} ;\n", 16 * position)
        };
        let lines: String = lines.into_iter().enumerate().map(line).collect();
        format!("code for sm_86\nFunction : k\n{lines}......\n")
    };
    let old = folder.write("old.sass", listing("DADD R2, R4, R6"));
    let new = folder.write("new.sass", listing("FADD R2, R4, R6"));
    let estimate = &run(["diff", "--json", &old, &new]).json()[0]["estimate"];
    assert_eq!(
        (&estimate["verdict"], &estimate["ratio"]),
        (&json!("unclear"), &Value::Null)
    );
    assert!(run(["overview", &new]).out.contains("does not run"));
}

#[test]
fn assumed_parameters_give_a_loop_over_the_grid_work_to_do() {
    for flags in [&[][..], &["--grid", "2000"]] {
        let estimate = estimate_of(&[&["assets/demo/demo.cubin", "-k", REDUCE], flags].concat());
        assert!(
            !estimate["assumes"].to_string().contains("does not run"),
            "{estimate}"
        );
        assert!(
            estimate["dram_bytes"].as_u64().unwrap() > 1 << 19,
            "{estimate}"
        );
    }
}
