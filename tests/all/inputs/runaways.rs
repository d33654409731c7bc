//! Inputs and tools that could make work or memory grow without bound. The benchmark measures the growth.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use cubinscope::diff::Diff;
use cubinscope::load::{Cache, Loader, Options};
use cubinscope::process::{self, Cancel, Printed};
use cubinscope::rules::Checked;
use notify::{RecursiveMode, Watcher};

use crate::explorer::watching::{at_top, building, shows_version, version};
use crate::pty::{PATIENCE, Pty, eventually, explorer, program};
use crate::support::{DEMO, Folder, Outcome, analyse, cubin_with_stall, read};

/// Limits from `ulimit`, on processor time and on memory. Each lies far above what is needed,
/// and far below what a runaway takes.
const HALF_A_MINUTE: &str = "-t 30";
const A_MINUTE: &str = "-t 60";
const SIX_HUNDRED_MEGABYTES: &str = "-d 600000";
const TWO_GIGABYTES: &str = "-d 2000000";

/// The arguments with which `sh` runs the real binary within a limit. Each thread takes memory.
fn within(limit: &str, args: &[&str]) -> Vec<String> {
    let script = format!("ulimit {limit}; RAYON_NUM_THREADS=1 exec \"$0\" \"$@\"");
    let start = ["-c", &script, env!("CARGO_BIN_EXE_cubinscope")];
    start.iter().chain(args).map(|&it| it.into()).collect()
}

fn run_within(limit: &str, args: &[&str]) -> Outcome {
    Outcome::of(Command::new("sh").args(within(limit, args)))
}

fn explore_within(limit: &str, args: &[&str]) -> Pty {
    let mut command = program("sh", &[]);
    command.args(within(limit, args));
    Pty::start(command)
}

fn peak_megabytes(pty: &Pty) -> u32 {
    let status = fs::read_to_string(format!("/proc/{}/status", pty.pid())).unwrap();
    let (_, peak) = status.split_once("VmHWM:").unwrap();
    let kilobytes: u32 = peak.split_whitespace().next().unwrap().parse().unwrap();
    kilobytes / 1000
}

fn listing_of(body: &str) -> String {
    format!("code for sm_86\nFunction : k\n{body}EXIT;\n......\n")
}

/// One value is stored in every slot, and then each is reloaded. Every spill has a block of its own,
/// and the peak lies where all slots are live.
fn spills_between_branches(slots: usize) -> String {
    let mut body = String::from("S2R R2, SR_CLOCKLO;\n");
    for slot in 0..slots {
        let offset = 4 * slot;
        writeln!(
            body,
            "STL [R1+{offset:#x}], R2;\n@P0 BRA s{slot};\nNOP;\ns{slot}:"
        )
        .unwrap();
    }
    body += "LDS.128 R4, [RZ];\nSTS.128 [RZ], R4;\n";
    for slot in 0..slots {
        let offset = 4 * slot;
        writeln!(
            body,
            "LDL R2, [R1+{offset:#x}];\n@P0 BRA l{slot};\nSTS [RZ], R2;\nl{slot}:"
        )
        .unwrap();
    }
    listing_of(&body)
}

#[test]
fn no_spill_searches_the_whole_graph() {
    const SLOTS: usize = 20_000;
    let folder = Folder::new();
    let path = folder.write("k.sass", spills_between_branches(SLOTS));
    let checked = run_within(A_MINUTE, &["check", "--json", &path])
        .passed()
        .json();
    let findings = checked[0]["findings"].as_array().unwrap();
    assert_eq!(findings.len(), 2 * SLOTS);
    for finding in findings {
        assert!(finding["related"][0].is_number(), "{finding}");
    }
    let message = |position: usize| findings[position]["message"].as_str().unwrap();
    assert!(message(100).contains("computed by S2R"), "{}", message(100));
    assert!(message(SLOTS - 1).contains("computed by S2R"));

    // Where two paths bring the value, its writer is searched for, and the search is cut short.
    let two_writers = "S2R R2, SR_CLOCKLO;\n@P0 BRA join;\nS2R R2, SR_CLOCKHI;\njoin:";
    let text = spills_between_branches(SLOTS).replace("S2R R2, SR_CLOCKLO;", two_writers);
    let path = folder.write("joined.sass", text);
    let checked = run_within(A_MINUTE, &["check", "--json", &path])
        .passed()
        .json();
    let last_store = checked[0]["findings"][SLOTS - 1]["message"].as_str();
    assert!(last_store.unwrap().contains("from far above"));
}

#[test]
fn the_peak_among_many_spills_is_shown_with_no_search_for_each() {
    let folder = Folder::new();
    let path = folder.write("k.sass", spills_between_branches(20_000));
    let mut pty = explore_within(A_MINUTE, &[&path]);
    pty.shows("STL")
        .send("P")
        .shows("LDS.128")
        .shows("[R1+0x0]");
}

/// As in a kernel where every division calls the same slow path.
#[test]
fn a_value_is_followed_through_many_calls_of_one_subroutine() {
    let calls = "CALL.REL.NOINC `(slow_path);\n".repeat(100_000);
    let body = format!(
        "S2R R2, SR_CLOCKLO;\n{calls}STS [RZ], R2;\nEXIT;\nslow_path:\nRET.REL.NODEC R6 `(k);\n"
    );
    let folder = Folder::new();
    let path = folder.write("k.sass", listing_of(&body));
    let mut pty = explore_within(HALF_A_MINUTE, &[&path]);
    // The sentence comes from a short search, and the keys go all the way.
    pty.shows("S2R").send("l>").shows("STS");
    pty.shows("R2: written by nothing within 12000 instructions");
    pty.send("<")
        .shows("R2: written here; next read by nothing within");
}

const NEVER_WAITING: &str = "[B------:R-:W0:-:S06]";
const NO_BARRIER: &str = "[B------:R-:W-:-:S06]";

/// Every register is loaded under a guard, so each is needed under a condition in every block.
/// `codes` are the control codes of a load. The other instructions get them without the barrier.
fn guarded_loads(branches: usize, codes: &str) -> String {
    let mut body = String::new();
    for at in 0..branches {
        let loaded = 8 + at % 247;
        let read = 8 + at * 5 % 247;
        let idle = codes.replace("W0", "W-");
        writeln!(body, "{codes} @P{} LDS R{loaded}, [R2];", at % 7).unwrap();
        writeln!(body, "{idle} @P{} BRA b{at};", (at + 3) % 7).unwrap();
        writeln!(body, "{idle} FADD R4, R4, R{read};\nb{at}:").unwrap();
    }
    listing_of(&body)
}

#[test]
fn guarded_loads_and_branches_take_little_memory() {
    const BRANCHES: usize = 20_000;
    let folder = Folder::new();
    let path = folder.write("k.sass", guarded_loads(BRANCHES, ""));
    let summary = run_within(SIX_HUNDRED_MEGABYTES, &["summary", "--json", &path])
        .passed()
        .json();
    assert_eq!(summary[0]["instructions"], 3 * BRANCHES + 1);
}

#[test]
fn loads_that_nothing_waits_for_do_not_pile_up() {
    let folder = Folder::new();
    let path = folder.write("k.sass", guarded_loads(20_000, NEVER_WAITING));
    let checked = run_within(A_MINUTE, &["check", "--deny", "missing-wait", &path]);
    assert_eq!(checked.code, 1, "{}", checked.err);
}

/// 240 loads stay in flight over many branches, and then one is read with no wait.
fn check_loads_over_branches(branches: usize) -> Outcome {
    let mut body = String::new();
    for reg in 8..248 {
        writeln!(body, "{NEVER_WAITING} LDS R{reg}, [RZ];").unwrap();
    }
    for at in 0..branches {
        writeln!(
            body,
            "{NO_BARRIER} @P0 BRA b{at};\n{NO_BARRIER} NOP;\nb{at}:"
        )
        .unwrap();
    }
    writeln!(body, "{NO_BARRIER} FADD R4, R8, R8;").unwrap();
    let folder = Folder::new();
    let path = folder.write("k.sass", listing_of(&body));
    run_within(A_MINUTE, &["check", "--deny", "missing-wait", &path])
}

#[test]
fn waits_that_could_not_all_be_followed_get_no_verdict() {
    assert_eq!(check_loads_over_branches(100).code, 1);
    let given_up = check_loads_over_branches(10_000);
    assert_eq!(given_up.code, 2);
    assert!(given_up.err.contains("too many operations are in flight"));
}

/// Waits until the program uses no processor time.
fn wait_until_idle(pty: &Pty) {
    let ticks = || {
        let stat = fs::read_to_string(format!("/proc/{}/stat", pty.pid())).unwrap();
        let user_time = stat.split_whitespace().nth(13);
        user_time.unwrap().to_string()
    };
    eventually(
        || "it is still at work".into(),
        || {
            let before = ticks();
            std::thread::sleep(Duration::from_millis(500));
            ticks() == before
        },
    );
}

#[test]
fn quick_saves_leave_no_work_behind() {
    let folder = Folder::new();
    let path = folder.write("k.sass", listing_of("S2R R0, SR_FIRST;\n"));
    let mut pty = explore_within(HALF_A_MINUTE, &[&path]);
    pty.shows("SR_FIRST");
    // To analyse all of these to the end would take longer than that.
    let slow = guarded_loads(20_000, NEVER_WAITING);
    for save in 0..8 {
        folder.write(
            "k.sass",
            slow.replacen("[R2]", &format!("[R2+{save:#x}]"), 1),
        );
        std::thread::sleep(Duration::from_secs(1));
    }
    folder.write("k.sass", listing_of("S2R R0, SR_LAST;\n"));
    wait_until_idle(pty.shows("SR_LAST"));
    assert!(pty.send("q").ends().success());
}

#[test]
fn a_cancelled_analysis_or_diff_stops() {
    let cancel = Cancel::default();
    let kernel = || read(DEMO).unwrap().remove(0);
    let analysis = cancel.interrupting(|| Checked::of(kernel())).unwrap();
    assert!(
        cancel
            .interrupting(|| Diff::of(&analysis, &analyse(DEMO)))
            .is_ok()
    );

    let other = analyse(DEMO);
    cancel.cancel();
    assert!(cancel.interrupting(|| Checked::of(kernel())).is_err());
    assert!(cancel.interrupting(|| Diff::of(&analysis, &other)).is_err());
}

#[test]
fn a_new_build_in_a_cache_is_read_without_a_look_at_the_others() {
    let folder = Folder::new();
    let add = |name: &str, stall: u8, warps: u8| {
        folder.write(
            "staging/walk.json",
            format!(r#"{{"num_warps": {warps}, "num_stages": 3, "shared": 49152}}"#),
        );
        folder.write("staging/walk.cubin", cubin_with_stall(stall));
        fs::create_dir_all(folder.path("cache/old")).unwrap();
        fs::rename(folder.path("staging"), folder.path(name)).unwrap();
    };
    for number in 0..100 {
        add(&format!("cache/old/{number}"), 3, 4);
    }
    let mut pty = Pty::start(explorer(&[&folder.path("cache")]));
    pty.shows("[4 warps");

    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).unwrap();
    watcher
        .watch(folder.path("cache/old").as_ref(), RecursiveMode::Recursive)
        .unwrap();
    add("cache/new", 7, 8);
    pty.shows("[8 warps");

    // Events come in order, so this one marks the end.
    folder.write("cache/old/.mark", "");
    let mut opened = BTreeSet::new();
    loop {
        let paths = events.recv_timeout(PATIENCE).unwrap().unwrap().paths;
        if paths.iter().any(|path| path.ends_with(".mark")) {
            break;
        }
        opened.extend(paths.into_iter().filter(|path| path.is_file()));
    }
    // The kernel that was on the screen may still be read.
    assert!(opened.len() < 10, "{opened:?}");
}

#[test]
fn a_cache_is_scanned_again_only_when_it_is_distrusted() {
    let folder = Folder::new();
    let cache = Cache::default();
    let kernel_count = || {
        let loader = Loader {
            options: &Options::default(),
            cache: &cache,
            cancel: &Cancel::default(),
            progress: &|_| {},
        };
        let module = loader.open(folder.path("").as_ref(), &mut Vec::new());
        module.unwrap().kernels.len()
    };
    folder.write("first/k.cubin", cubin_with_stall(3));
    assert_eq!(kernel_count(), 1);
    let told = folder.write("second/k.cubin", cubin_with_stall(4));
    folder.write("untold/k.cubin", cubin_with_stall(5));
    cache.note_changed_files(std::iter::once(told.into()));
    assert_eq!(kernel_count(), 2);
    cache.distrust_folder();
    assert_eq!(kernel_count(), 3);

    let row = r#"["s_endpgm", 0, 0, "", 2, 4096, 1, 4, 0, 0]"#;
    let trace = folder.write(
        "code.json",
        format!(r#"{{"code": [["; k", 0, 0, "", 2, 4096, 0, 0, 0, 0], {row}]}}"#),
    );
    for changed in [trace, folder.write("fourth/k.cubin", cubin_with_stall(6))] {
        cache.note_changed_files(std::iter::once(changed.into()));
        assert_eq!(kernel_count(), 1);
    }
}

#[test]
fn only_the_ends_of_an_endless_log_are_kept() {
    let mut chatty = Command::new("sh");
    chatty.args(["-c", "echo first; yes | head -c 50000000; echo last"]);
    let output = process::run(&mut chatty, Printed::Log, None, &Cancel::default()).unwrap();
    assert!(output.stdout.len() < 1_000_000);
    assert!(output.stdout.starts_with(b"first\n") && output.stdout.ends_with(b"last\n"));
}

#[test]
fn a_build_that_prints_more_than_fits_in_memory_loads() {
    let folder = Folder::new();
    let source = folder.write("src/k.cu", version(0));
    let built = folder.path("k.sass");
    let build = format!("head -c 700000000 /dev/zero | tee /dev/stderr; cp {source} {built}");
    let args = [
        &built,
        "-k",
        "gemm",
        "--build",
        &build,
        "--build-on",
        &source,
    ];
    let mut pty = explore_within(SIX_HUNDRED_MEGABYTES, &args);
    shows_version(at_top(&mut pty), 0);
}

#[test]
fn a_build_that_prints_without_end_can_be_left() {
    let folder = Folder::new();
    folder.write("src/k.cu", "");
    let mut pty = building(&folder, "k.sass", "yes >&2 & yes");
    assert!(pty.shows("building").send("q").ends().success());
    pty.is_restored();
}

#[test]
fn a_builds_detached_child_does_not_hold_up_the_load() {
    let folder = Folder::new();
    folder.write("src/k.cu", version(0));
    // The daemon keeps printing to the build's pipes until the test's folder has gone.
    let build = "cd \"$FOLDER\"; setsid sh -c 'touch detached; while [ -e \"$FOLDER\" ]; do echo; sleep 0.1; done' &
                 while [ ! -e detached ]; do sleep 0.02; done; cp src/k.cu k.sass";
    let mut pty = building(&folder, "k.sass", build);
    shows_version(at_top(&mut pty), 0);
}

#[test]
fn a_source_with_no_stated_size_is_held_to_the_limit() {
    // Its size reads as 0, and it holds hundreds of gigabytes.
    let listing = listing_of("//## File \"/proc/self/pagemap\", line 1\nNOP;\n");
    let folder = Folder::new();
    let mut pty = explore_within(TWO_GIGABYTES, &[&folder.write("k.sass", listing)]);
    pty.shows("NOP").send("s").shows("--source-dir");
    let peak = peak_megabytes(&pty);
    assert!(peak < 500, "{peak} MB");
}

#[test]
fn the_explorer_ends_when_its_terminal_closes_with_no_signal() {
    let folder = Folder::new();
    // The shell that owns the terminal gets the signal, and the explorer is in a session of its own.
    let script = format!(
        "setsid \"$0\" --demo <&1 & echo $! >{0}.new; mv {0}.new {0}; wait",
        folder.path("pid")
    );
    let pair = portable_pty::native_pty_system()
        .openpty(Default::default())
        .unwrap();
    let command = program("sh", &["-c", &script, env!("CARGO_BIN_EXE_cubinscope")]);
    let mut shell = pair.slave.spawn_command(command).unwrap();
    let mut reader = pair.master.try_clone_reader().unwrap();
    let mut drawn = Vec::new();
    while !String::from_utf8_lossy(&drawn).contains("quit") {
        let mut chunk = [0; 4096];
        let length = std::io::Read::read(&mut reader, &mut chunk).unwrap();
        drawn.extend(&chunk[..length]);
    }
    // An explorer that is still drawing would end on the failed write alone.
    std::thread::sleep(Duration::from_secs(1));
    drop((reader, pair));
    shell.wait().unwrap();
    let pid = fs::read_to_string(folder.path("pid")).unwrap();
    let status = format!("/proc/{}/status", pid.trim());
    eventually(
        || "the explorer still runs".into(),
        || fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")),
    );
}
