//! Folders of Triton builds, in which one kernel comes in many configurations.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::{Duration, SystemTime};

use cubinscope::session::Input;

use crate::explorer::screens::Screen;
use crate::support::{Folder, cubin_with_stall, preferences, run, settings};

#[derive(Clone, Copy)]
struct Build {
    warps: u32,
    tile: u32,
    /// Stands for the code: builds differ in the stall of their first instruction.
    stall: u8,
    minutes_ago: u64,
}

fn add(folder: &Folder, cache: &str, build: Build) {
    let Build {
        warps,
        tile,
        stall,
        minutes_ago,
    } = build;
    let stem = format!("{cache}/{warps}-{tile}-{stall}/walk");
    // An edit can change the shared memory of a configuration.
    let shared = 1024 * u32::from(stall);
    let launch = format!(r#"{{"num_warps": {warps}, "num_stages": 2, "shared": {shared}}}"#);
    folder.write(&format!("{stem}.json"), launch);
    let types = format!("tensor<128x32xf16> * tensor<32x{tile}xf16>");
    folder.write(
        &format!("{stem}.ttir"),
        format!("%c = tt.dot %a, %b, %c : {types}"),
    );

    let path = folder.write(&format!("{stem}.cubin"), cubin_with_stall(stall));
    let written = SystemTime::now() - Duration::from_secs(60 * minutes_ago);
    File::open(path).unwrap().set_modified(written).unwrap();
}

/// Four configurations, the last of which is the newest.
fn sweep(first_stall: u8, minutes_ago: u64) -> Vec<Build> {
    let configurations = [(4, 64), (4, 128), (8, 64), (8, 128)].into_iter().zip(0..);
    let builds = configurations.map(|((warps, tile), number)| Build {
        warps,
        tile,
        stall: first_stall + number,
        minutes_ago: minutes_ago - u64::from(number),
    });
    builds.collect()
}

fn open(folder: &Folder, size: (u16, u16)) -> Screen {
    let input = Input::Path(folder.path("cache").into());
    Screen::new(settings(input), preferences(), size)
}

#[test]
fn a_build_is_compared_with_the_earlier_one_of_its_configuration() {
    let folder = Folder::new();
    for build in sweep(1, 50) {
        add(&folder, "cache", build);
    }
    let mut screen = open(&folder, (200, 50));
    screen.shows("[8 warps, 2 stages, 128x128x32]");
    screen.press("D").shows("Nothing to compare with yet");
    screen
        .press("F j j Enter")
        .shows("[4 warps, 2 stages, 128x128x32]");

    // After an edit the builds appear one by one, and the view waits for its own.
    let edited = sweep(8, 10);
    add(&folder, "cache", edited[0]);
    screen.press("r").shows("[4 warps, 2 stages, 128x128x32]");
    assert!(!screen.text().contains(" vs "), "{}", screen.text());
    for &build in &edited[1..] {
        add(&folder, "cache", build);
    }
    screen
        .press("r")
        .shows("[4 warps, 2 stages, 128x128x32]")
        .shows("vs build of 49m ago: 1 in control codes only");

    // An old build has no baseline, and a pinned one of another configuration is named.
    screen
        .press("F G k Enter D")
        .shows("Nothing to compare with yet");
    screen
        .press("F B g Enter")
        .shows("vs 4w 2s 128x128x32 build of 49m ago");

    let mut narrow = open(&folder, (80, 24));
    narrow
        .shows("[8w 2s 128x128x32]")
        .shows("vs build of 47m ago");
    insta::assert_snapshot!("sweep_80x24", narrow.press("F").text());
    open(&folder, (44, 24))
        .press("F")
        .shows("7m")
        .shows("8w 2s 128x128x32");
}

#[test]
fn two_folders_are_paired_by_configuration() {
    let folder = Folder::new();
    for build in sweep(1, 50).into_iter().skip(1) {
        add(&folder, "old", build);
    }
    // The new builds come in the opposite order, and each side lacks a configuration.
    for (build, minutes_ago) in sweep(8, 10).into_iter().take(3).zip(1..) {
        add(
            &folder,
            "new",
            Build {
                minutes_ago,
                ..build
            },
        );
    }
    let arguments = ["diff", &folder.path("old"), &folder.path("new"), "--json"];
    let lines = run(arguments).json();
    let statuses: Vec<_> = lines
        .iter()
        .map(|it| it["status"].as_str().unwrap())
        .collect();
    assert_eq!(statuses, ["added", "different", "different", "removed"]);
    for (line, threads, shared) in [(&lines[1], 128, 2048), (&lines[2], 256, 3072)] {
        assert_eq!(line["before"]["block_size"], threads);
        assert_eq!(line["after"]["block_size"], threads);
        assert_eq!(line["before"]["dynamic_shared_bytes"], shared);
    }
    let text = run(&arguments[..3]).out;
    assert!(
        text.contains("[8 warps, 2 stages, 128x128x32] for sm_86: kernel removed"),
        "{text}"
    );
}

#[test]
fn builds_that_differ_in_layout_options_hints_or_types_are_told_apart() {
    let function = |element: &str, hint: &str| {
        format!(
            "tt.func public @walk(%in: !tt.ptr<{element}> {{tt.divisibility = 16 : i32}}, %n: i32{hint}, %scale: f32)"
        )
    };
    let aligned = function("f32", " {tt.divisibility = 16 : i32}");
    let gluon = |per_thread: u32, order: u32| {
        format!(
            "#blocked = #ttg.blocked<{{sizePerThread = [{per_thread}], order = [{order}]}}>\n{aligned}"
        )
    };
    let builds = [
        ("", "ttir", aligned.clone(), "[4 warps, f32]"),
        (
            r#", "kpack": 1, "matrix_instr_nonkdim": 16"#,
            "ttir",
            aligned.clone(),
            "matrix_instr_nonkdim=16, f32]",
        ),
        (
            r#", "waves_per_eu": 2"#,
            "ttir",
            aligned.clone(),
            "waves_per_eu=2",
        ),
        ("", "ttir", function("f32", ""), "f32, unaligned n]"),
        ("", "ttir", function("bf16", ""), "bf16, unaligned n]"),
        ("", "ttgir", gluon(4, 0), "blocked 4 #"),
        ("", "ttgir", gluon(8, 0), "blocked 8 #"),
        ("", "ttgir", gluon(8, 1), "blocked 8 #"),
    ];
    let folder = Folder::new();
    for (cache, first_stall) in [("old", 0), ("new", 1)] {
        for ((options, extension, ir, _), stall) in builds.iter().zip(first_stall..) {
            let stem = format!("{cache}/{stall}/walk");
            folder.write(
                &format!("{stem}.json"),
                format!(r#"{{"num_warps": 4, "shared": 0{options}}}"#),
            );
            folder.write(&format!("{stem}.{extension}"), ir);
            folder.write(&format!("{stem}.cubin"), cubin_with_stall(stall));
        }
    }
    let summary = run(["summary", &folder.path("new")]).passed().out;
    let labels: BTreeSet<&str> = summary
        .lines()
        .filter_map(|it| it.find('[').map(|at| &it[at..]))
        .collect();
    assert_eq!(labels.len(), builds.len(), "{summary}");
    for (.., label) in &builds {
        assert!(summary.contains(label), "{label}: {summary}");
    }
    let diff = run(["diff", "--json", &folder.path("old"), &folder.path("new")]).json();
    assert_eq!(diff.len(), builds.len());
    assert!(diff.iter().all(|line| line["status"] == "different"));
}
