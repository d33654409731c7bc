//! The real binary, while its input is replaced in each way that builds have.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::Duration;

use crate::pty::{Pty, eventually, explorer};
use crate::support::{DEMO, Folder, cubin_with_stall};

/// A version shows in the first rows of the GEMM.
pub fn version(number: usize) -> String {
    DEMO.replace("SR_CTAID.Y", &format!("SR_V{number}_"))
}

#[track_caller]
pub fn shows_version(pty: &mut Pty, number: usize) -> &mut Pty {
    pty.shows(&format!("SR_V{number}_")).shows("watching")
}

/// A kernel opens in its main loop, and its versions differ at its top.
pub fn at_top(pty: &mut Pty) -> &mut Pty {
    pty.shows("Registers").send("g")
}

#[test]
fn every_way_of_replacing_a_file_is_followed() {
    let folder = Folder::new();
    let path = folder.write("build/k.sass", version(0));
    let mut pty = Pty::start(explorer(&[&path, "-k", "gemm"]));
    shows_version(at_top(&mut pty), 0)
        .send("jjj")
        .shows("4/256");

    fs::write(&path, "").unwrap();
    pty.shows("stale: the file is empty").shows("SR_V0_");
    fs::write(&path, &version(1)[..DEMO.len() - 2000]).unwrap();
    pty.shows("stops before its end").shows("SR_V0_");
    fs::write(&path, version(1)).unwrap();
    shows_version(&mut pty, 1);

    fs::remove_file(&path).unwrap();
    pty.shows("stale: No such file").shows("SR_V1_");
    fs::write(&path, version(2)).unwrap();
    shows_version(&mut pty, 2);

    fs::rename(folder.write("build/k.tmp", version(3)), &path).unwrap();
    shows_version(&mut pty, 3);

    fs::remove_dir_all(folder.path("build")).unwrap();
    pty.shows("stale");
    folder.write("build/k.sass", version(4));
    shows_version(&mut pty, 4);

    for number in [5, 6] {
        symlink(
            folder.write(&format!("elsewhere/{number}.sass"), version(number)),
            folder.path("link"),
        )
        .unwrap();
        fs::rename(folder.path("link"), &path).unwrap();
        shows_version(&mut pty, number);
    }
    folder.write("elsewhere/6.sass", version(7));
    shows_version(&mut pty, 7).shows("4/256");

    // A write through a hard link in another folder raises no event here, as on NFS.
    fs::hard_link(
        folder.path("elsewhere/6.sass"),
        folder.write("far/away", "").replace("away", "twin"),
    )
    .unwrap();
    folder.write("far/twin", version(8));
    shows_version(&mut pty, 8);

    folder.write("far/twin", version(8));
    std::thread::sleep(Duration::from_millis(800));
    pty.shows("1 changed").send("L\x1b[Z").shows("Builds 9");
}

#[test]
fn no_watch_reloads_only_when_asked() {
    let folder = Folder::new();
    let mut pty = Pty::start(explorer(&[
        &folder.write("k.sass", version(0)),
        "-k",
        "gemm",
        "--no-watch",
    ]));
    at_top(&mut pty).shows("SR_V0_");
    folder.write("k.sass", version(1));
    std::thread::sleep(Duration::from_millis(800));
    pty.shows("SR_V0_").send("r").shows("SR_V1_");
}

/// Builds on changes under `src`. The build finds the folder in FOLDER.
pub fn building(folder: &Folder, input: &str, build: &str) -> Pty {
    let mut command = explorer(&[
        &folder.path(input),
        "-k",
        "gemm",
        "--build",
        build,
        "--build-on",
        &folder.path("src"),
    ]);
    command.env("FOLDER", folder.path(""));
    Pty::start(command)
}

#[test]
fn a_build_runs_on_edits_but_not_on_its_own_output_and_its_errors_are_shown() {
    let folder = Folder::new();
    let source = folder.write("src/k.cu", version(0));
    let build = "cd \"$FOLDER/src\"; echo run >>runs.log; date +%N >generated.h
                 if grep -q broken k.cu; then printf 'k.cu(3): \\033[31merror\\033[0m: broken\\n' >&2; exit 1; fi; cp k.cu k.sass";
    let mut pty = building(&folder, "src/k.sass", build);
    shows_version(at_top(&mut pty), 0);
    fs::write(&source, "broken").unwrap();
    pty.shows("k.cu(3): error: broken")
        .shows("SR_V0_")
        .shows("stale");
    fs::write(&source, version(1)).unwrap();
    shows_version(&mut pty, 1);
    std::thread::sleep(Duration::from_millis(1200));
    // One run for each of three versions, and one to learn that the header is the build's own.
    assert_eq!(
        fs::read_to_string(folder.path("src/runs.log"))
            .unwrap()
            .lines()
            .count(),
        4
    );
}

#[test]
fn a_save_during_the_first_build_is_built_too() {
    let folder = Folder::new();
    folder.write("src/k.cu", version(0));
    let build = "cd \"$FOLDER\"; cp src/k.cu k.sass; touch copied; while [ ! -e saved ]; do sleep 0.02; done";
    let mut pty = building(&folder, "k.sass", build);
    pty.shows("building");
    eventually(
        || "the build did not start".into(),
        || fs::exists(folder.path("copied")).unwrap(),
    );
    folder.write("src/k.cu", version(10));
    folder.write("saved", "");
    shows_version(at_top(&mut pty), 10);
}

#[test]
fn a_renamed_kernel_is_followed_and_a_removed_one_is_not_swapped_for_another() {
    let folder = Folder::new();
    let mut pty = Pty::start(explorer(&[&folder.write("k.sass", DEMO), "-k", "gemm"]));
    pty.shows("tiled_gemm<4>");
    folder.write("k.sass", DEMO.replace("gemmILi4E", "gemmILi8E"));
    pty.shows("tiled_gemm<8>");
    folder.write(
        "k.sass",
        &DEMO[..DEMO.find(".section .text._Z10tiled").unwrap()],
    );
    pty.shows("not in the new build").shows("tiled_gemm<8>");
    folder.write("k.sass", DEMO.replace("gemmILi4E", "gemmILi2E"));
    pty.shows("tiled_gemm<2>").shows("watching");
}

#[track_caller]
pub fn shows_first_stall(pty: &mut Pty, stall: u8) -> &mut Pty {
    let stall = stall.to_string();
    let has_stall = |screen: String| {
        let first_row = screen.lines().find_map(|line| line.split_once(" 0000 "));
        first_row.is_some_and(|(_, row)| {
            row.split(' ')
                .take_while(|it| *it != "R1,")
                .any(|it| it == stall)
        })
    };
    eventually(
        || format!("no stall of {stall} in:\n{}", pty.screen().contents()),
        || has_stall(pty.screen().contents()),
    );
    pty
}

fn counting_nvdisasm(folder: &Folder) -> String {
    folder.script(
        "nvdisasm",
        &format!(
            "echo run >>{}\ncat tests/fixtures/walk.sm_86.nvdisasm.sass",
            folder.path("runs")
        ),
    )
}

#[test]
fn a_triton_cache_is_followed_to_its_newest_build() {
    let folder = Folder::new();
    let add = |name: &str, stall: u8, warps: u8| {
        folder.write(
            "staging/walk.json",
            format!("{{\"num_warps\": {warps}, \"num_stages\": 3, \"shared\": 49152}}"),
        );
        folder.write("staging/walk.cubin", cubin_with_stall(stall));
        fs::create_dir_all(folder.path("cache")).unwrap();
        fs::rename(
            folder.path("staging"),
            folder.path(&format!("cache/{name}")),
        )
        .unwrap();
    };
    add("first", 3, 4);
    let mut pty = Pty::start(explorer(&[
        &folder.path("cache"),
        "--decoder=nvdisasm",
        "--nvdisasm",
        &counting_nvdisasm(&folder),
    ]));
    pty.shows("[4 warps, 3 stages]").shows("occupancy 17%");
    add("second", 7, 8);
    pty.shows("[8 warps").shows("occupancy 33%");
    add("same-as-second", 7, 8);
    std::thread::sleep(Duration::from_millis(800));
    pty.send("F").shows("Kernels 2");
    assert_eq!(
        fs::read_to_string(folder.path("runs"))
            .unwrap()
            .lines()
            .count(),
        2
    );
}

#[test]
fn two_hundred_rebuilds_end_on_the_last_and_leave_nothing_behind() {
    let folder = Folder::new();
    let mut pty = Pty::start(explorer(&[
        &folder.write("k.sass", version(0)),
        "-k",
        "gemm",
    ]));
    at_top(&mut pty);
    let status = format!("/proc/{}/status", pty.pid());
    let figure = |name: &str| {
        std::thread::sleep(Duration::from_millis(200));
        let status = fs::read_to_string(&status).unwrap();
        status
            .split(name)
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<usize>()
            .unwrap()
    };
    let mut rebuild = |numbers: std::ops::RangeInclusive<usize>| {
        for number in numbers {
            folder.write("k.sass", version(number));
            // Some are seen one by one, and some come in bursts.
            if number % 3 == 0 {
                shows_version(&mut pty, number);
            }
        }
    };
    rebuild(1..=60);
    let before = (figure("VmRSS:"), figure("Threads:"));
    rebuild(61..=261);
    let after = (figure("VmRSS:"), figure("Threads:"));
    assert!(
        after.0 < before.0 + before.0 / 4 && after.1 <= before.1 + 1,
        "{before:?} grew to {after:?}"
    );
}

#[test]
fn a_newer_cubin_cancels_the_disassembly_in_flight() {
    let folder = Folder::new();
    let body = format!(
        "if [ -e {0} ]; then rm {0}; echo $$ >{1}; exec sleep 600; fi\ncat tests/fixtures/walk.sm_86.nvdisasm.sass",
        folder.path("hang"),
        folder.path("pid")
    );
    let mut pty = Pty::start(explorer(&[
        &folder.write("k.cubin", cubin_with_stall(3)),
        "--decoder=nvdisasm",
        "--nvdisasm",
        &folder.script("nvdisasm", &body),
    ]));
    shows_first_stall(at_top(&mut pty), 3).shows("watching");
    folder.write("hang", "");
    folder.write("k.cubin", cubin_with_stall(4));
    let pid = || fs::read_to_string(folder.path("pid")).unwrap_or_default();
    crate::pty::eventually(|| "the tool did not start".into(), || pid().ends_with('\n'));
    (5..205)
        .for_each(|number| drop(folder.write("k.cubin", cubin_with_stall(5 + number as u8 % 9))));
    folder.write("k.cubin", cubin_with_stall(15));
    shows_first_stall(&mut pty, 15)
        .shows("1 in control codes only")
        .shows("watching");
    crate::pty::eventually(
        || "the tool still runs".into(),
        || !fs::exists(format!("/proc/{}", pid().trim())).unwrap(),
    );
}

#[test]
fn a_save_of_the_project_file_changes_the_launch() {
    let folder = Folder::new();
    folder.write("cubinscope.toml", "gpu = 'a10'");
    let mut pty = Pty::start(explorer(&[&folder.write("k.cubin", cubin_with_stall(3))]));
    pty.shows("on the A10");
    folder.write("cubinscope.toml", "gpu = 'a1'");
    pty.shows("line 1: there is no GPU `a1`");
    folder.write("cubinscope.toml", "gpu = 'rtx-3090'");
    pty.shows("RTX 3090");
}

#[test]
fn a_comment_in_the_project_file_makes_no_new_build() {
    let folder = Folder::new();
    let key_of = |text: &str| {
        let path = folder.write("cubinscope.toml", text);
        cubinscope::load::Project::read(path.as_ref()).unwrap().key
    };
    let table = |block: u32| format!("[[kernel]]\nname = 'k'\nblock = [{block}]\n");
    let plain = key_of(&format!("gpu = 'a10'\n{}", table(64)));
    assert_eq!(
        plain,
        key_of(&format!("# Ours\ngpu=\"a10\"\n\n{}", table(64)))
    );
    assert_ne!(plain, key_of(&format!("gpu = 'a10'\n{}", table(128))));
}
