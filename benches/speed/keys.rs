//! The time from a key to the bytes of its frame, at 200x50.

use std::io::{Sink, sink};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use cubinscope::session::{Input, Settings};
use cubinscope::tui::keys::parse_key;
use cubinscope::tui::{App, Event, Preferences};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};

use crate::shapes::{self, Shape};
use crate::support::{Folder, preferences, run, settings};

/// Each with the keys that switch it on.
const MODES: [(&str, &str); 11] = [
    ("plain", ""),
    ("pairs, a mark, a register", "p m l"),
    ("those with source, folds, dense", "p m l s Z c c"),
    ("outline", "BackTab"),
    ("search with no match", "/ z z Enter"),
    ("diff", "D"),
    ("timeline", "T"),
    ("loads", "L Tab Tab"),
    ("findings", "L"),
    ("peak", "P"),
    ("overview, costs, details", "M 1 2 3 i Esc M ; ; x Esc"),
];
/// The keys that are timed, over and over until there have been `PRESSES`.
const MOVES: &str = "j j j j j j k k Space Space Space ^d b ] [ . e w W < > l n } { ) G g ^d j + -";
const PRESSES: usize = 600;

struct Explorer {
    app: App,
    events: Receiver<Event>,
    terminal: Terminal<CrosstermBackend<Sink>>,
}

impl Explorer {
    /// Waits until no job runs.
    fn settle(&mut self) {
        while !self.app.is_idle() {
            self.app.handle(self.events.recv().unwrap());
        }
    }

    fn press(&mut self, key: &str) -> Duration {
        self.settle();
        let started = Instant::now();
        self.app
            .handle(Event::Terminal(crossterm::event::Event::Key(
                parse_key(key).unwrap(),
            )));
        self.terminal
            .draw(|frame| {
                self.app.lay_out(frame.area());
                self.app.draw(frame);
            })
            .unwrap();
        started.elapsed()
    }
}

/// On made-up kernels of 100,000 instructions.
pub fn latency() {
    let kernels: [(&str, Shape, usize); 2] = [
        ("one block", shapes::one_block, 100_000),
        ("20,000 blocks", shapes::many_blocks, 20_000),
    ];
    for (name, shape, size) in kernels {
        let folder = Folder::new();
        let text = shape(size);
        let new = folder.write("new", &text);
        let old = folder.write("old", text.replace("FADD R9,", "FMUL R9,"));
        println!("  100,000 instructions in {name}");
        time_modes(&new, &old, &[]);
    }
}

/// On the largest kernel of a file.
pub fn latency_in(file: &str) {
    let kernels = run(["summary", "--json", file]).passed().json();
    let largest = kernels
        .iter()
        .max_by_key(|it| it["instructions"].as_u64())
        .unwrap();
    println!("  {} instructions", largest["instructions"]);
    time_modes(file, file, &[largest["name"].as_str().unwrap().into()]);
}

fn time_modes(new: &str, old: &str, patterns: &[String]) {
    let source = "acc[i] = fmaf(a[i], b[i], acc[i]);\n".repeat(500).leak();
    for (mode, switches) in MODES {
        let (sender, events) = mpsc::channel();
        let settings = Settings {
            baseline: Some(old.into()),
            patterns: patterns.to_vec(),
            ..settings(Input::Path(new.into()))
        };
        let app = App::new(
            settings,
            Preferences {
                built_in_source: Some(source),
                ..preferences()
            },
            sender,
        );
        let options = TerminalOptions {
            viewport: Viewport::Fixed(Rect::new(0, 0, 200, 50)),
        };
        let terminal = Terminal::with_options(CrosstermBackend::new(sink()), options).unwrap();
        let mut explorer = Explorer {
            app,
            events,
            terminal,
        };
        explorer.press("^l");
        let keys = switches
            .split_whitespace()
            .chain(MOVES.split(' ').cycle().take(PRESSES));
        let mut times: Vec<(Duration, &str)> = keys.map(|key| (explorer.press(key), key)).collect();
        times.sort();
        let percentile = |percent: usize| times[(times.len() - 1) * percent / 100];
        let (middle, _) = percentile(50);
        let (high, _) = percentile(99);
        let (worst, key) = percentile(100);
        println!(
            "    {mode:<32} median {middle:>7.1?}  p99 {high:>7.1?}  worst {worst:>7.1?} ({key})"
        );
    }
}
