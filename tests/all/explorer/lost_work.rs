//! No verdict and no save is lost, whatever happens to the pipe, the folders or the build.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use proptest::prelude::*;

use crate::explorer::watching::{at_top, building, shows_first_stall, shows_version, version};
use crate::pty::{Pty, eventually, explorer};
use crate::support::{
    DEMO, Folder, Outcome, command, cubin_with_stall, fixture, fixture_text, run, seeded,
};

/// The exit code of a command whose reader has gone before it prints.
fn code_with_closed_pipe(args: &[&str]) -> Option<i32> {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = command()
        .args(args)
        .stdout(writer)
        .stderr(Stdio::null())
        .status();
    status.unwrap().code()
}

#[test]
fn a_verdict_outlives_a_closed_pipe() {
    let folder = Folder::new();
    let old = folder.write("old.sass", version(0));
    let new = folder.write("new.sass", version(1));
    assert_eq!(
        code_with_closed_pipe(&["check", &old, "--deny", "spill"]),
        Some(1)
    );
    assert_eq!(
        code_with_closed_pipe(&["check", &old, "--deny", "missing-wait"]),
        Some(0)
    );
    assert_eq!(code_with_closed_pipe(&["diff", &old, &new]), Some(1));
    assert_eq!(code_with_closed_pipe(&["diff", &old, &old]), Some(0));
}

#[test]
fn what_was_read_only_in_part_gets_no_verdict() {
    let folder = Folder::new();
    let cubin = fs::read(fixture("walk.sm_86.cubin")).unwrap();
    folder.write("builds/whole.cubin", &cubin);
    run(["check", &folder.path("builds")]).passed();
    folder.write("builds/half.cubin", &cubin[..cubin.len() / 2]);
    let outcome = run(["check", &folder.path("builds")]);
    assert_eq!(outcome.code, 2);
    assert!(outcome.err.contains("half.cubin"), "{}", outcome.err);

    let cut = DEMO[..DEMO.len() - 2000].rsplit_once('\n').unwrap().0;
    let outcome = run([
        "check",
        &folder.write("cut.sass", cut),
        "--deny",
        "missing-wait",
    ]);
    assert_eq!(outcome.code, 2, "{}", outcome.err);
}

/// A pause in milliseconds, and then a save of one of two files.
fn saves() -> impl Strategy<Value = Vec<(u64, bool)>> {
    prop::collection::vec((0..500_u64, any::<bool>()), 3..7)
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(6) })]

    #[test]
    fn the_screen_ends_on_the_last_save(saves in saves(), build_millis in 20..700_u64) {
        let folder = Folder::new();
        folder.write("template", DEMO);
        folder.write("src/a.cu", "0");
        folder.write("src/b.cuh", "0");
        // Like a compiler, it reads its sources at once and writes its result at the end.
        let build = format!(
            "cd \"$FOLDER\"; saves=$(cat src/a.cu)_$(cat src/b.cuh); sleep 0.{build_millis:03}
             sed \"s/SR_CTAID.Y/SR_V${{saves}}_/\" template >k.sass"
        );
        let mut pty = building(&folder, "k.sass", &build);
        pty.shows("building");
        let mut in_source = 0;
        let mut in_header = 0;
        for (number, (pause, is_header)) in (1..).zip(saves) {
            std::thread::sleep(Duration::from_millis(pause));
            if is_header {
                in_header = number;
                folder.write("src/b.cuh", number.to_string());
            } else {
                in_source = number;
                folder.write("src/a.cu", number.to_string());
            }
        }
        at_top(&mut pty);
        pty.shows(&format!("SR_V{in_source}_{in_header}_")).shows("watching");
    }
}

#[test]
fn a_header_that_is_saved_during_the_first_compile_is_compiled() {
    let folder = Folder::new();
    let header = folder.write("tile.cuh", cubin_with_stall(3));
    // The header holds what this stand-in gives as the cubin.
    let nvcc = r#"while [ $# -gt 0 ]; do
            case $1 in -o) cubin=$2 ;; -MF) rule=$2 ;; esac
            shift
        done
        cp "$FOLDER/tile.cuh" "$cubin"; echo "cubin : $FOLDER/tile.cuh" >"$rule"
        touch "$FOLDER/read"; while [ ! -e "$FOLDER/saved" ]; do sleep 0.02; done"#;
    let config = format!("[tools]\nnvcc = '{}'", folder.script("nvcc", nvcc));
    folder.write("cubinscope/config.toml", config);
    let mut command = explorer(&[&folder.write("k.cu", "")]);
    command.env("XDG_CONFIG_HOME", folder.path(""));
    command.env("FOLDER", folder.path(""));
    let mut pty = Pty::start(command);
    eventually(
        || "the compiler did not start".into(),
        || fs::exists(folder.path("read")).unwrap(),
    );
    fs::write(header, cubin_with_stall(13)).unwrap();
    folder.write("saved", "");
    shows_first_stall(at_top(&mut pty), 13);
}

#[test]
fn the_explorer_recovers_when_its_temporary_folder_is_removed() {
    let folder = Folder::new();
    let nvdisasm = folder.script("nvdisasm", "cat tests/fixtures/walk.sm_86.nvdisasm.sass");
    let cubin = folder.write("k.cubin", cubin_with_stall(3));
    let mut command = explorer(&[&cubin, "--decoder=nvdisasm", "--nvdisasm", &nvdisasm]);
    fs::create_dir(folder.path("tmp")).unwrap();
    command.env("TMPDIR", folder.path("tmp"));
    let mut pty = Pty::start(command);
    shows_first_stall(at_top(&mut pty), 3);
    let ours = fs::read_dir(folder.path("tmp")).unwrap().next().unwrap();
    fs::remove_dir_all(ours.unwrap().path()).unwrap();
    folder.write("k.cubin", cubin_with_stall(13));
    shows_first_stall(&mut pty, 13).shows("watching");
}

#[test]
fn the_explorer_recovers_when_the_folder_that_it_started_in_is_made_again() {
    let folder = Folder::new();
    folder.write("build/k.sass", version(0));
    let mut command = explorer(&["k.sass", "-k", "gemm"]);
    command.cwd(folder.path("build"));
    let mut pty = Pty::start(command);
    shows_version(at_top(&mut pty), 0);
    fs::remove_dir_all(folder.path("build")).unwrap();
    pty.shows("stale");
    folder.write("build/k.sass", version(1));
    shows_version(&mut pty, 1);
}

#[test]
fn a_temporary_folder_with_no_room_is_not_blamed_on_the_input() {
    let folder = Folder::new();
    folder.write("listing", fixture_text("walk.sm_52.nvdisasm.sass"));
    let nvdisasm = folder.script("nvdisasm", &format!("cat {}", folder.path("listing")));
    // With this limit, each write to a file fails as it does on a full disk.
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"]);
    limited.args([
        env!("CARGO_BIN_EXE_cubinscope"),
        "summary",
        "--nvdisasm",
        &nvdisasm,
    ]);
    limited
        .arg(fixture("walk.sm_52.cubin"))
        .env("TMPDIR", folder.path(""));
    let outcome = Outcome::of(&mut limited);
    assert_eq!(outcome.code, 2);
    assert!(outcome.err.contains("TMPDIR"), "{}", outcome.err);
}
