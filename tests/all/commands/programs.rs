//! The command `run`.

use crate::pty::{Pty, explorer};
use crate::support::{Folder, cubin_with_stall, in_repository, run};
use crate::vendor::tools_folder;

#[test]
fn kernels_show_while_the_program_runs_and_a_save_starts_it_again() {
    let folder = Folder::new();
    let [first, second] =
        [3, 9].map(|stall| folder.write(&format!("{stall}.bin"), cubin_with_stall(stall)));
    let compile =
        |cubin: &str| format!("cp {cubin} $TRITON_CACHE_DIR/walk.cubin; echo training; sleep 600");
    // Only a file with a source's extension is watched.
    let script = folder.write("train.py", compile(&first));
    let mut pty = Pty::start(explorer(&["run", "--", "sh", &script]));
    pty.shows("walk").shows("running…").shows("Estimated");
    folder.write("train.py", compile(&second));
    pty.shows("1 in control codes only");
    folder.write("train.py", "echo No such name; exit 3");
    pty.shows("the program failed (exit status: 3)")
        .shows("No such name");
    folder.write("train.py", compile(&first));
    pty.shows("running…")
        .send("F")
        .shows("Output")
        .shows("training");
    assert!(pty.send("q").ends().success());
}

#[test]
fn with_no_terminal_it_runs_once_and_prints_the_overview() {
    let folder = Folder::new();
    let copy = "cp assets/demo/demo.cubin $CUPY_CACHE_DIR; echo done";
    let outcome = run([
        "run",
        "--keep",
        &folder.path("builds"),
        "--",
        "sh",
        "-c",
        copy,
    ])
    .passed();
    assert!(outcome.out.contains("Estimated: about") && outcome.err.contains("done"));
    assert_eq!(
        run(["check", &folder.path("builds"), "--deny", "spill"]).code,
        1
    );
    for (command, cause) in [
        ("false", "false failed"),
        ("true", "no GPU binaries"),
        ("no-such-program", "cannot run"),
    ] {
        let outcome = run(["run", "--", command]);
        assert!(
            outcome.code == 2 && outcome.err.contains(cause),
            "{}",
            outcome.err
        );
    }
}

#[test]
#[ignore = "needs the Triton of scripts/install-tools.sh"]
fn an_edit_of_a_triton_kernel_gets_its_verdict() {
    let folder = Folder::new();
    let source = std::fs::read_to_string(in_repository("tests/kernels/matmul.py")).unwrap();
    folder.write("kernels.py", &source);
    let mut command = explorer(&[
        "run",
        "--",
        "python3",
        &folder.write("train.py", "import kernels"),
    ]);
    command.env("PYTHONPATH", tools_folder().join("python"));
    let mut pty = Pty::start(command);
    pty.shows("Main loop at kernels.py").shows("watching");
    folder.write(
        "kernels.py",
        source.replace("BM=16, BN=16", "BM=128, BN=128"),
    );
    pty.shows("128x128x32").shows("as fast");
    pty.send("/HMMA\rss").shows("TTGIR").send("\x1b[Zz");
    let is_dot = |row: &str| row.contains("tt.dot") && row.trim_start().starts_with(['~', '<']);
    pty.shows("tt.dot");
    assert!(
        pty.screen().contents().lines().any(is_dot),
        "{}",
        pty.screen().contents()
    );
}
