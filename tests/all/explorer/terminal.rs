//! The real binary in a pseudo-terminal.

use std::time::Duration;

use cubinscope::config::{self, Config};
use cubinscope::tui::keys::{GROUPS, Keymap, parse_key};
use rustix::process::Signal;

use crate::pty::{Pty, eventually, explorer, program};
use crate::support::{DEMO, Folder, fixture, fixture_text};

fn gemm() -> Pty {
    let mut pty = Pty::start(explorer(&["--demo", "--kernel", "gemm"]));
    pty.shows("35/256").shows("q quit");
    pty
}

#[test]
fn keys_a_resize_and_a_rebuild_reach_the_screen() {
    let folder = Folder::new();
    let mut pty = Pty::start(explorer(&[&folder.write("k.sass", DEMO)]));
    pty.shows("reduce_mean")
        .send("G\r")
        .shows("Registers")
        .send(":4a0\r")
        .shows("75/256")
        .send("\x1b[B\x1b[B\x1b[A")
        .shows("76/256");
    pty.resize(1, 1).resize(120, 24).shows("? help  q quit");
    folder.write(
        "k.sass",
        DEMO.replace("R34, R8.reuse, R13, R34", "R34, R8.reuse, -R13, R34"),
    );
    pty.shows("R8.reuse, -R13").shows("76/256").send("q");
    assert!(pty.ends().success());
    pty.is_restored();
}

#[test]
fn the_terminal_is_restored_however_the_explorer_ends() {
    assert!(gemm().send("\x03").is_restored().ends().success());
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut pty = gemm();
        assert!(pty.screen().alternate_screen());
        assert!(pty.signal(signal).is_restored().ends().signal().is_some());
    }
    let mut failing = Pty::start(explorer(&["no-such-file"]));
    assert_eq!(
        failing
            .shows("no-such-file: No such file")
            .is_restored()
            .ends()
            .exit_code(),
        2
    );
}

/// The test runs itself again in a terminal, where a thread then panics with the screen taken.
#[test]
fn a_panic_restores_the_terminal() {
    const INNER: &str = "CUBINSCOPE_TEST_PANICS";
    if std::env::var_os(INNER).is_some() {
        let _screen = cubinscope::tui::terminal::Guard::enter(true).unwrap();
        let _ = std::thread::spawn(|| panic!("on purpose")).join();
    }
    let mut command = program(
        std::env::current_exe().unwrap(),
        &[
            "explorer::terminal::a_panic_restores_the_terminal",
            "--exact",
            "--nocapture",
        ],
    );
    command.env(INNER, "1");
    let mut pty = Pty::start(command);
    assert_eq!(
        pty.shows("on purpose").is_restored().ends().exit_code(),
        101
    );
    assert!(pty.bytes().windows(8).any(|bytes| bytes == b"\x1b[?1049h"));
}

#[test]
fn suspending_gives_the_terminal_back_until_fg() {
    let mut shell = Pty::start(program("sh", &["-i"]));
    shell
        .send(&format!(
            "{} --demo -k gemm\r",
            env!("CARGO_BIN_EXE_cubinscope")
        ))
        .shows("35/256")
        .send("\x1a")
        .shows("Stopped");
    assert!(!shell.screen().alternate_screen());
    shell
        .send("fg\r")
        .shows("35/256")
        .shows("Outline")
        .send("j")
        .shows("36/256")
        .send("q")
        .is_restored();
}

#[test]
fn standard_input_leaves_the_keyboard_live() {
    let mut pty = Pty::start(program(
        "sh",
        &[
            "-c",
            "cat assets/demo/demo.sass | \"$0\" - -k gemm",
            env!("CARGO_BIN_EXE_cubinscope"),
        ],
    ));
    assert!(
        pty.shows("stdin")
            .shows("35/256")
            .send("jj")
            .shows("37/256")
            .send("q")
            .ends()
            .success()
    );
}

#[test]
fn an_idle_explorer_is_silent_and_a_move_is_small() {
    let folder = Folder::new();
    let path = folder.write("k.sass", DEMO);
    // SSH does not pass COLORTERM on, so a remote explorer has 256 colours.
    let mut pty = Pty::start(explorer(&[&path, "-k", "gemm", "--colours", "256"]));
    let settled = |pty: &mut Pty, place: &str| {
        pty.shows(place);
        std::thread::sleep(Duration::from_millis(300));
        pty.bytes().len()
    };
    pty.shows("watching").send(":4a0\rp");
    let before = settled(&mut pty, "Can move");
    folder.write("unrelated", "file");
    std::thread::sleep(Duration::from_millis(1200));
    assert_eq!(pty.bytes().len(), before);
    let moved = settled(pty.send("k"), "74/256") - before;
    assert!(moved < 4096, "{moved} bytes");
}

#[test]
fn copying_goes_through_osc_52() {
    let mut pty = gemm();
    pty.send("gy").shows("Sent 1 instruction");
    // `/*0000*/` in base 64.
    assert!(String::from_utf8_lossy(&pty.bytes()).contains("\x1b]52;c;LyowMDAwKi8"));
}

#[test]
fn the_environment_picks_the_colours_and_the_symbols() {
    let cases = [
        (&[("COLORTERM", "truecolor")][..], "38;2;", true),
        (&[("COLORTERM", "")], "38;5;", true),
        (&[("COLORTERM", ""), ("TERM", "xterm")], "48;5;", false),
        (
            &[("NO_COLOR", "1"), ("COLORTERM", "truecolor")],
            "8;2;",
            false,
        ),
        (&[("NO_COLOR", "1"), ("COLORTERM", "")], "8;5;", false),
        (&[("COLORTERM", ""), ("TERM", "xterm")], "38;5;", false),
        (
            &[("COLORTERM", ""), ("TERM", "vte-256color")],
            "38;5;",
            true,
        ),
        (&[("LC_ALL", "C")], "│", false),
    ];
    for (variables, sequence, is_sent) in cases {
        let mut command = explorer(&["--demo", "-k", "gemm"]);
        variables
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let mut pty = Pty::start(command);
        // A frame arrives from the top, and this is in its last row.
        pty.shows("ISETP.GT.AND P0").shows("q quit");
        assert_eq!(
            String::from_utf8_lossy(&pty.bytes()).contains(sequence),
            is_sent,
            "{variables:?}"
        );
        let screen = pty.screen();
        let look = |row| screen.cell(row, 100).map(|it| (it.bgcolor(), it.inverse()));
        let row = screen
            .rows(0, 200)
            .position(|it| it.contains("ISETP.GT.AND P0"));
        let row = row.unwrap().try_into().unwrap();
        assert_ne!(
            look(row),
            look(row + 1),
            "the cursor's row must stand out under {variables:?}"
        );
    }
}

#[test]
fn a_config_file_sets_the_theme_the_keys_and_the_tools() {
    let folder = Folder::new();
    let tool = folder.script("nvdisasm", "cat tests/fixtures/walk.sm_52.nvdisasm.sass");
    let config = format!(
        "\u{feff}format = 1\r\ntheme = 'mine'\r\nascii = false\r\nmouse = false\r\n[keys]\r\nquit = ['x']\r\n[tools]\r\nnvdisasm = '{tool}'\r\n"
    );
    folder.write("cubinscope/config.toml", config);
    folder.write(
        "cubinscope/themes/mine.toml",
        "format = 1\nbase = 'light'\n[roles]\nbar = 'bold on #123456'\n",
    );
    // An editor's lock file is a link to nowhere.
    let lock = folder.path("cubinscope/themes/.#mine.toml");
    std::os::unix::fs::symlink("user@host.1234", lock).unwrap();
    let start = || {
        let mut command = explorer(&["tests/fixtures/walk.sm_52.cubin"]);
        command.env("XDG_CONFIG_HOME", folder.path(""));
        Pty::start(command)
    };
    let mut pty = start();
    // Only the configured tool can spell this chip's instructions.
    pty.shows("Registers")
        .shows("x quit")
        .send("g")
        .shows("S2R");
    assert_eq!(
        pty.screen().cell(0, 0).unwrap().bgcolor(),
        vt100::Color::Rgb(0x12, 0x34, 0x56)
    );
    assert_eq!(
        pty.screen().mouse_protocol_mode(),
        vt100::MouseProtocolMode::None
    );
    assert!(pty.send("x").ends().success());
    folder.write("cubinscope/config.toml", "theem = 'mine'");
    assert_eq!(
        start()
            .shows("config.toml: unknown field `theem`")
            .ends()
            .exit_code(),
        2
    );
}

#[test]
fn no_child_and_no_temporary_file_outlives_the_explorer() {
    for ending in [None, Some(Signal::TERM), Some(Signal::HUP)] {
        let folder = Folder::new();
        let tool = folder.script(
            "nvdisasm",
            &format!(
                "trap '' TERM\nsleep 600 &\necho $! >{0}.new\nmv {0}.new {0}\nwait",
                folder.path("pid")
            ),
        );
        let mut command = explorer(&["tests/fixtures/walk.sm_52.cubin", "--nvdisasm", &tool]);
        std::fs::create_dir(folder.path("tmp")).unwrap();
        command.env("TMPDIR", folder.path("tmp"));
        let mut pty = Pty::start(command);
        eventually(
            || "the tool did not start".into(),
            || std::fs::exists(folder.path("pid")).unwrap(),
        );
        match ending {
            None => pty.shows("reading").send("q").ends(),
            Some(signal) => pty.signal(signal).ends(),
        };
        let status = format!(
            "/proc/{}/status",
            std::fs::read_to_string(folder.path("pid")).unwrap().trim()
        );
        eventually(
            || "the grandchild lives".into(),
            || std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")),
        );
        assert_eq!(std::fs::read_dir(folder.path("tmp")).unwrap().count(), 0);
    }
}

/// These files are in the first released format, and must open whole in every later release.
#[test]
fn a_config_and_a_theme_of_format_1_load_whole() {
    let folder = fixture("format-1/cubinscope");
    let config: Config = config::parse(&fixture_text("format-1/cubinscope/config.toml")).unwrap();
    let keymap = Keymap::new(&config.keys).unwrap();
    for (name, keys) in &config.keys {
        let mut bindings = GROUPS.iter().flat_map(|group| group.bindings);
        let action = bindings.find(|it| it.name == name).unwrap().action;
        for key in keys {
            assert_eq!(
                keymap.action(parse_key(key).unwrap()),
                Some(action),
                "{name}: {key}"
            );
        }
    }
    assert_eq!((config.keys.len(), config.tools.len()), (54, 5));

    let mut command = explorer(&["--demo", "-k", "gemm"]);
    command.env("XDG_CONFIG_HOME", folder.parent().unwrap());
    let mut pty = Pty::start(command);
    // The user's `2` goes to the last row, though it now has a meaning of its own.
    pty.shows("35/256").send("2").shows("256/256");
    let bar = pty.screen().cell(0, 0).unwrap().bgcolor();
    assert_eq!(bar, vt100::Color::Rgb(0x12, 0x34, 0x56));
}

#[test]
fn keys_that_are_typed_while_the_input_is_listed_are_not_lost() {
    let folder = Folder::new();
    let gate = folder.path("gate");
    let build = format!("while [ ! -e {gate} ]; do sleep 0.02; done");
    let mut pty = Pty::start(explorer(&["assets/demo/demo.cubin", "--build", &build]));
    // The q is a part of the filter, and does not quit.
    pty.shows("demo.cubin").send("/q\x7freduce\r\r:0xe0\r");
    std::thread::sleep(Duration::from_millis(300));
    folder.write("gate", "");
    pty.shows("reduce_mean").shows("Predicted: lanes").send("q");
    assert!(pty.ends().success());
}

#[test]
fn a_terminal_of_one_column_is_survived() {
    let mut pty = Pty::start(explorer(&["--demo", "--kernel", "tiled"]));
    pty.shows("Main loop");
    for columns in [2, 1] {
        let before = pty.bytes().len();
        pty.resize(columns, 24);
        eventually(|| "nothing was drawn".into(), || pty.bytes().len() > before);
        std::thread::sleep(Duration::from_millis(100));
    }
    pty.resize(200, 50).shows("Main loop").send("q");
    assert!(pty.ends().success());
}

#[test]
fn a_signal_ends_a_program_whose_output_is_blocked() {
    let mut dump = crate::support::command();
    dump.args(["dump", "--json", "assets/demo/demo.cubin"]);
    let mut child = dump.stdout(std::process::Stdio::piped()).spawn().unwrap();
    // It has more to write than the pipe holds.
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    std::thread::sleep(Duration::from_millis(200));
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), Signal::TERM).unwrap();
    eventually(
        || "it ignored the signal".into(),
        || child.try_wait().unwrap().is_some(),
    );
}

#[test]
fn a_long_command_shows_its_progress() {
    let folder = Folder::new();
    let kernel = format!("Function : k\n{}EXIT;\n......\n", "NOP;\n".repeat(80_000));
    let path = folder.write("long.sass", format!("code for sm_86\n{}", kernel.repeat(4)));
    for command in ["check", "summary"] {
        let mut pty = Pty::start(explorer(&[command, &path]));
        assert!(pty.ends().success());
        let printed = || String::from_utf8(pty.bytes()).unwrap();
        eventually(printed, || printed().contains("reading kernels: "));
        eventually(printed, || {
            !pty.screen().contents().contains("reading kernels")
        });
    }
}
