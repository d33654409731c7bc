//! The screen, drawn from the real state after real keys.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use cubinscope::session::{Input, Settings};
use cubinscope::theme::Role;
use cubinscope::tui::keys::{all_bindings, parse_key};
use cubinscope::tui::{App, Event, Preferences, Request};
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;

use crate::support::{DEMO, Folder, preferences, seeded, settings};

pub struct Screen {
    app: App,
    events: Receiver<Event>,
    terminal: Terminal<TestBackend>,
    copied: Option<String>,
    /// The top row of each frame so far.
    pub headers: Vec<String>,
}

impl Screen {
    pub fn new(
        settings: Settings,
        preferences: Preferences,
        (width, height): (u16, u16),
    ) -> Screen {
        let (sender, events) = mpsc::channel();
        let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let mut screen = Screen {
            app: App::new(settings, preferences, sender),
            events,
            terminal,
            copied: None,
            headers: Vec::new(),
        };
        screen.settle();
        screen
    }

    pub fn of_text(text: &str, size: (u16, u16)) -> Screen {
        Screen::new(
            settings(Input::Fixed {
                name: "input".into(),
                bytes: text.as_bytes().into(),
            }),
            preferences(),
            size,
        )
    }

    /// The built-in sample, with one kernel open or, for an empty name, the list of kernels.
    pub fn demo(kernel: &str, size: (u16, u16)) -> Screen {
        let (input, source) = cubinscope::cli::demo();
        let mut patterns = Vec::new();
        if !kernel.is_empty() {
            patterns.push(kernel.to_owned());
        }
        Screen::new(
            Settings {
                patterns,
                ..settings(input)
            },
            Preferences {
                built_in_source: Some(source),
                ..preferences()
            },
            size,
        )
    }

    /// Draws frames until no job is left.
    fn settle(&mut self) {
        loop {
            self.terminal
                .draw(|frame| {
                    self.app.lay_out(frame.area());
                    self.app.draw(frame);
                })
                .unwrap();
            let header = self.rows().take(1).flatten().map(Cell::symbol).collect();
            self.headers.push(header);
            self.app.survey();
            if self.app.is_idle() {
                return;
            }
            let request = self
                .app
                .handle(self.events.recv_timeout(Duration::from_secs(120)).unwrap());
            assert!(request.is_none(), "the explorer gave up");
        }
    }

    fn send(&mut self, event: event::Event) {
        if let Some(Request::Copy(text)) = self.app.handle(Event::Terminal(event)) {
            self.copied = Some(text);
        }
        self.settle();
    }

    /// Words that name no key are typed letter by letter.
    pub fn press(&mut self, keys: &str) -> &mut Screen {
        for word in keys.split_whitespace() {
            if let Some(key) = parse_key(word) {
                self.send(event::Event::Key(key));
                continue;
            }
            for letter in word.chars() {
                self.send(event::Event::Key(KeyCode::Char(letter).into()));
            }
        }
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Screen {
        self.send(event::Event::Paste(text.into()));
        self
    }

    /// Handles keys with no frame between them, as when they arrive together.
    pub fn press_at_once(&mut self, keys: &str) -> &mut Screen {
        for key in keys.split_whitespace() {
            let key = event::Event::Key(parse_key(key).unwrap());
            self.app.handle(Event::Terminal(key));
        }
        self.settle();
        self
    }

    pub fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Screen {
        self.send(event::Event::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        }));
        self
    }

    fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        let buffer = self.terminal.backend().buffer();
        buffer.content.chunks(buffer.area.width.into())
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        for row in self.rows() {
            let line: String = row.iter().map(Cell::symbol).collect();
            text += line.trim_end();
            text += "\n";
        }
        text
    }

    /// The text that has a role's background, for each row that has any.
    pub fn having(&self, role: Role) -> Vec<String> {
        let background = preferences().themes[0].style(role).bg;
        let mut texts = Vec::new();
        for row in self.rows() {
            let cells = row.iter().filter(|cell| Some(cell.bg) == background);
            let text: String = cells.map(Cell::symbol).collect();
            if !text.is_empty() {
                texts.push(text);
            }
        }
        texts
    }

    /// The colour in which a text starts, where it first stands.
    pub fn colour_of(&self, wanted: &str) -> Option<ratatui::style::Color> {
        for row in self.rows() {
            let line: String = row.iter().map(Cell::symbol).collect();
            if let Some(start) = line.find(wanted) {
                return Some(row[line[..start].chars().count()].fg);
            }
        }
        panic!("no {wanted} in:\n{}", self.text())
    }

    #[track_caller]
    pub fn is_at(&mut self, wanted: &str) -> &mut Screen {
        assert!(
            self.having(Role::Cursor)
                .iter()
                .any(|row| row.contains(wanted)),
            "the cursor is not at {wanted}:\n{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn shows(&mut self, wanted: &str) -> &mut Screen {
        assert!(
            self.text().contains(wanted),
            "no {wanted} in:\n{}",
            self.text()
        );
        self
    }
}

const SIZES: [(u16, u16); 2] = [(80, 24), (200, 50)];
const LARGE: (u16, u16) = SIZES[1];

#[test]
fn each_pane_at_both_sizes() {
    let scenes = [
        ("kernels", "", ""),
        ("panes", "gemm", ": 390 Enter"),
        ("pairs", "gemm", ": 470 Enter m p j j j"),
        ("outline", "reduce", "BackTab z j"),
        ("matrix", "reduce", ": 100 Enter Tab z"),
        ("dense_and_folded", "gemm", ": 4a0 Enter Z Tab c c c"),
        ("peak", "spilling", "P"),
        ("loads", "gemm", "L j"),
        ("source", "reduce", "/ SHFL Enter s BackTab l"),
        ("help", "gemm", "?"),
    ];
    for (name, kernel, keys) in scenes {
        for (width, height) in SIZES {
            insta::assert_snapshot!(
                format!("{name}_{width}x{height}"),
                Screen::demo(kernel, (width, height)).press(keys).text()
            );
        }
    }
}

#[test]
fn a_reload_marks_what_changed_and_keeps_the_cursor() {
    for (width, height) in SIZES {
        let folder = Folder::new();
        let path = folder.write("k.sass", DEMO);
        let mut screen = Screen::new(
            Settings {
                patterns: vec!["gemm".into()],
                ..settings(Input::Path(path.into()))
            },
            preferences(),
            (width, height),
        );
        screen
            .press(": 4a0 Enter D")
            .shows("Nothing to compare with yet");
        let dropped = DEMO
            .lines()
            .position(|line| line.contains("LDS.128 R20, [R6+0x900]"))
            .unwrap();
        let kept = DEMO
            .lines()
            .enumerate()
            .filter(|(at, _)| !(dropped..dropped + 2).contains(at))
            .map(|(_, line)| format!("{line}\n"));
        folder.write(
            "k.sass",
            kept.collect::<String>()
                .replace("LDS.128 R16, [R5+0x100]", "LDS.128 R16, [R5+0x180]"),
        );
        insta::assert_snapshot!(
            format!("reloaded_{width}x{height}"),
            screen.press("r").is_at("04a0").text()
        );
        insta::assert_snapshot!(format!("diff_{width}x{height}"), screen.press("D k").text());
        screen.press("Esc B");
        folder.write("k.sass", DEMO);
        screen
            .press("r")
            .shows("vs pinned")
            .press("L BackTab")
            .shows("Builds 3");
    }
}

#[test]
fn one_cursor_drives_all_three_panes() {
    let mut screen = Screen::demo("gemm", LARGE);
    screen
        .press("BackTab j j j")
        .is_at("bb5 → 5 6")
        .is_at("0260")
        .press("Tab Tab j")
        .is_at("0270");
    screen
        .press("] ]")
        .is_at("bb7 exit")
        .press("[")
        .is_at("0420")
        .press("g")
        .is_at("0000")
        .press("G")
        .is_at("0ff0");
}

#[test]
fn jumps_follow_branches_values_and_waits() {
    let mut screen = Screen::demo("gemm", LARGE);
    screen
        .press(": 410 Enter Enter")
        .is_at("0260")
        .press("H")
        .is_at("0410");
    screen
        .press(": 4a0 Enter w")
        .is_at("0470")
        .press("w")
        .is_at("0460")
        .press("W")
        .is_at("04a0");
    screen
        .press("l l")
        .shows("R8: written by LDS at 0460")
        .press("<")
        .is_at("0460")
        .press("> >")
        .is_at("04b0");
    screen
        .press("Esc : 4a0 Enter }")
        .is_at("04b0")
        .shows("it relies on what the FFMA waits for")
        .press("{")
        .is_at("04a0")
        .press(".")
        .is_at("04b0")
        .press(". , ,")
        .is_at("04a0");
    screen
        .press("g / r14 Enter")
        .is_at("02e0")
        .press("/ lds Enter n N")
        .is_at("0460")
        .press("/ nothing Enter")
        .shows("No match for nothing");
    screen
        .press(": zz Enter")
        .shows("There is no zz")
        .press(": bb7 Enter")
        .is_at("bb7");
}

#[test]
fn a_mark_gives_a_verdict_and_lights_the_registers_at_fault() {
    let mut screen = Screen::demo("gemm", LARGE);
    screen
        .press(": 460 Enter m : 4b0 Enter")
        .shows("FFMA at 04b0 reads R8, which LDS at 0460 writes");
    assert_eq!(screen.having(Role::Culprit), ["R8^", "R8v"]);
    screen
        .press("m j")
        .shows("Independent of FFMA at 04b0: they can trade places")
        .press("y");
    assert_eq!(
        screen.copied.as_deref(),
        Some("/*04b0*/ FFMA R34, R8.reuse, R13, R34\n/*04c0*/ FFMA R33, R8.reuse, R14, R33\n")
    );
    assert!(screen.having(Role::Lit).is_empty());
    let lit = screen.press("Esc p").having(Role::Lit);
    assert!(
        lit.contains(&"04b0".into())
            && !lit.contains(&"0460".into())
            && !lit.contains(&"0400".into())
    );
}

#[test]
fn kernels_are_filtered_sorted_and_paired_by_hand() {
    let mut screen = Screen::demo("", LARGE);
    screen
        .press("l l")
        .is_at("tiled_gemm")
        .press("o")
        .is_at("spilling_filter");
    screen
        .press("/ rdcmn")
        .shows("1 of 4")
        .press("Enter")
        .shows("sm_86  reduce_mean");
    screen
        .press("F B Esc / qqq")
        .shows("None of the 4")
        .press("Esc / gemm Enter D")
        .shows("Before reduce_mean");
}

#[test]
fn the_mouse_scrolls_and_picks() {
    let mut screen = Screen::demo("", LARGE);
    let click = MouseEventKind::Down(MouseButton::Left);
    screen
        .mouse(click, 50, 6)
        .mouse(click, 50, 6)
        .shows("sm_86  tiled_gemm<4>");
    screen
        .press("g")
        .mouse(MouseEventKind::ScrollDown, 80, 20)
        .is_at("0030")
        .mouse(click, 80, 15)
        .is_at("00a0")
        .mouse(click, 5, 5)
        .is_at("bb1 →");
    screen.mouse(click, 150, 9).shows("R1");
}

#[test]
fn the_matrix_follows_the_cursor_across_255_registers() {
    let lines = (2..255)
        .map(|reg| format!("MOV R{reg}, {reg:#x};\n"))
        .chain((2..255).map(|reg| format!("STS [RZ], R{reg};\n")));
    let mut screen = Screen::of_text(&(lines.collect::<String>() + "EXIT;"), (120, 30));
    screen
        .press("c / R250 Enter")
        .shows(" 250")
        .is_at("│ │ ^")
        .press("c")
        .shows("active")
        .press("c")
        .shows("by 32")
        .is_at("█ █ █");
}

#[test]
fn ascii_has_a_stand_in_for_every_symbol() {
    for keys in [
        "",
        "Enter p m j j",
        "Enter P",
        "Enter Z Tab c c c",
        "Enter s",
        "?",
        "l l",
        "G Enter L",
    ] {
        let texts = [false, true].map(|ascii| {
            Screen::new(
                settings(cubinscope::cli::demo().0),
                Preferences {
                    ascii,
                    ..preferences()
                },
                LARGE,
            )
            .press(keys)
            .text()
        });
        assert!(texts[1].is_ascii());
        assert_eq!(
            texts[0].matches('?').count(),
            texts[1].matches('?').count(),
            "{keys}:\n{}",
            texts[1]
        );
    }
}

#[test]
fn text_from_files_never_reaches_the_terminal_raw() {
    let folder = Folder::new();
    let source = folder.write("moved/k.cu", "int x; // \x1b]0;title\x07 \u{9b}2J\n");
    let listing = "Function : evil\x1b[2J\u{9b}1m\n//## File \"/gone/k.cu\", line 1\n/*0000*/ EXIT;\n......\n";
    let input = Input::Fixed {
        name: "name\x1b[0m".into(),
        bytes: listing.as_bytes().into(),
    };
    let source_folders = vec![std::path::Path::new(&source).parent().unwrap().into()];
    let mut screen = Screen::new(
        settings(input),
        Preferences {
            source_folders,
            ..preferences()
        },
        LARGE,
    );
    for keys in ["s", "i", "Esc F"] {
        assert!(
            !screen
                .press(keys)
                .shows("evil")
                .text()
                .contains(|c: char| c.is_control() && c != '\n')
        );
    }
    screen.press("Esc").shows("int x;");
}

#[test]
fn every_screen_is_drawn_on_the_smallest_terminals() {
    let keymap = preferences().keymap;
    for size in (1..=4).flat_map(|width| [1, 2, 3, 6, 12, 24, 50].map(|height| (width, height))) {
        let mut screen = Screen::demo("spilling", size);
        screen.press("F j B Esc");
        for binding in all_bindings() {
            screen.press(keymap.key(binding.action)).press("Esc");
        }
        assert_eq!(screen.text().lines().count(), usize::from(size.1));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_keys_at_any_size_are_survived(
        size in prop_oneof![(1..3_u16, 1..60_u16), (1..220_u16, 1..3_u16), (1..12_u16, 1..6_u16), (1..220_u16, 1..60_u16)],
        picks in proptest::collection::vec(any::<proptest::sample::Index>(), 60),
    ) {
        let keymap = preferences().keymap;
        let keys: Vec<&str> = all_bindings().map(|binding| keymap.key(binding.action)).collect();
        let mut screen = Screen::demo("spilling", size);
        screen.press("F j B Esc");
        for pick in picks {
            screen.press(keys[pick.index(keys.len())]).mouse(MouseEventKind::Down(MouseButton::Left), pick.index(4000) as u16, pick.index(61) as u16);
        }
        prop_assert_eq!(screen.text().lines().count(), usize::from(size.1));
    }
}
