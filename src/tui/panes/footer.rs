//! The last row: a prompt, a notice, or the keys that matter most where the user is.

use ratatui::layout::{Position, Rect};
use unicode_width::UnicodeWidthStr;

use crate::load::Field;
use crate::theme::Role;
use crate::tui::canvas::{Canvas, RowWriter};
use crate::tui::keys::Direction::{Next, Previous};
use crate::tui::keys::{Action, Keymap, Motion};
use crate::tui::pane_settings::{Pane, Side};
use crate::tui::state::{KernelScreen, Overlay, Prompt, PromptKind, Screen, State};

/// The cells between two hints.
const GAP: usize = 2;

/// Some actions, and a word for what their keys do.
struct Hint {
    actions: &'static [Action],
    label: &'static str,
}

const fn hint(actions: &'static [Action], label: &'static str) -> Hint {
    Hint { actions, label }
}

impl Hint {
    /// `j/k`
    fn keys(&self, keymap: &Keymap) -> String {
        let keys: Vec<&str> = self.actions.iter().map(|&it| keymap.key(it)).collect();
        keys.join("/")
    }

    /// With the gap after it.
    fn width(&self, keymap: &Keymap) -> usize {
        self.keys(keymap).width() + 1 + self.label.width() + GAP
    }

    fn put(&self, out: &mut RowWriter, keymap: &Keymap) {
        out.put(&self.keys(keymap), Role::Accent);
        out.put(&format!(" {}{:GAP$}", self.label, ""), Role::Dim);
    }
}

const SIDEWAYS: &[Action] = &[Action::Pick(Previous), Action::Pick(Next)];
const MOVE: Hint = hint(
    &[Action::Move(Motion::Down), Action::Move(Motion::Up)],
    "move",
);
const CLOSE: Hint = hint(&[Action::Cancel], "close");

/// These end every row of hints.
const ALWAYS: &[Hint] = &[hint(&[Action::Help], "help"), hint(&[Action::Quit], "quit")];
const ON_PAGE: &[Hint] = &[MOVE, CLOSE];
const ON_FAULT: &[Hint] = &[
    CLOSE,
    hint(&[Action::Details], "all of it"),
    hint(&[Action::Reload], "retry"),
];
const IN_KERNEL_LIST: &[Hint] = &[
    MOVE,
    hint(&[Action::Follow], "open"),
    hint(&[Action::Search], "filter"),
    hint(&[Action::Find], "find"),
    hint(SIDEWAYS, "sort"),
    hint(&[Action::Architecture], "arch"),
    hint(&[Action::Reverse], "reverse"),
    hint(&[Action::Pin], "baseline"),
];
const IN_LAUNCH_LIST: &[Hint] = &[
    MOVE,
    hint(&[Action::Follow], "open"),
    hint(&[Action::Fold], "each launch"),
    hint(&[Action::Search], "filter"),
    hint(SIDEWAYS, "sort"),
    hint(&[Action::Pin], "baseline"),
    hint(&[Action::Details], "details"),
    hint(&[Action::Find], "find"),
];
const IN_LIST: &[Hint] = &[
    MOVE,
    hint(&[Action::Pane(Next)], "next list"),
    hint(&[Action::Follow], "go there, or unfold"),
    CLOSE,
];
const IN_LAUNCH: &[Hint] = &[MOVE, hint(&[Action::Follow], "change, or save"), CLOSE];
const IN_DIFF: &[Hint] = &[
    MOVE,
    hint(&[Action::Change(Previous), Action::Change(Next)], "change"),
    hint(&[Action::Pin], "baseline"),
    CLOSE,
];
const IN_OUTLINE: &[Hint] = &[
    MOVE,
    hint(SIDEWAYS, "fold, unfold"),
    hint(&[Action::Pane(Next)], "pane"),
    hint(&[Action::Zoom], "zoom"),
    hint(&[Action::Source], "source"),
];
const IN_MATRIX: &[Hint] = &[
    MOVE,
    hint(&[Action::Columns], "columns"),
    hint(SIDEWAYS, "register"),
    hint(&[Action::Pane(Next)], "pane"),
    hint(&[Action::Zoom], "zoom"),
    hint(&[Action::Peak], "peak"),
];
const IN_SOURCE: &[Hint] = &[
    MOVE,
    hint(SIDEWAYS, "caller, inlined callee"),
    hint(&[Action::Source], "PTX"),
    CLOSE,
];
const WITH_REGISTER: &[Hint] = &[
    hint(SIDEWAYS, "register"),
    hint(&[Action::Writer], "writers"),
    hint(&[Action::Reader], "readers"),
    hint(&[Action::Back], "back"),
    CLOSE,
];
const WITH_PAIRS: &[Hint] = &[
    hint(&[Action::Pair(Next), Action::Pair(Previous)], "pair"),
    hint(&[Action::NarrowPairs], "safe, saving"),
    hint(
        &[Action::Blocker(Previous), Action::Blocker(Next)],
        "blockers",
    ),
    hint(&[Action::Mark], "mark"),
    hint(&[Action::Lists], "lists"),
    hint(&[Action::Pairs], "pairs off"),
];
const IN_PANES: &[Hint] = &[
    MOVE,
    hint(&[Action::MainLoop], "overview"),
    hint(&[Action::Launch], "launch"),
    hint(&[Action::Source], "source"),
    hint(&[Action::Lists], "findings"),
    hint(&[Action::Timeline], "timeline"),
    hint(&[Action::Pane(Next)], "pane"),
    hint(&[Action::Peak], "peak"),
    hint(&[Action::Kernels], "kernels"),
    hint(&[Action::Pairs], "pairs"),
    hint(&[Action::Search], "search"),
    hint(&[Action::Mark], "mark"),
    hint(&[Action::Frame(Next), Action::Frame(Previous)], "inlined"),
    hint(&[Action::Diff], "diff"),
    hint(SIDEWAYS, "register"),
    hint(&[Action::Producer, Action::Waiter], "waits"),
    hint(&[Action::Fold], "fold"),
    hint(&[Action::Details], "details"),
];

const WITH_PROFILE: &[Hint] = &[
    MOVE,
    hint(&[Action::Lists], "costs, hot"),
    hint(&[Action::Launch], "launch"),
    hint(&[Action::Producer, Action::Waiter], "waits"),
    hint(&[Action::Source], "source"),
    hint(&[Action::Kernels], "kernels"),
    hint(&[Action::Details], "details"),
    hint(&[Action::Pane(Next)], "pane"),
    hint(&[Action::Zoom], "zoom"),
    hint(&[Action::Diff], "diff"),
    hint(&[Action::Pairs], "pairs"),
    hint(&[Action::Peak], "peak"),
    hint(&[Action::Search], "search"),
];

/// The hints for whatever is in front, the most useful first.
fn hints(state: &State) -> &'static [Hint] {
    if let Some(Overlay::Page(_)) = state.overlay {
        return ON_PAGE;
    }
    if state.fault_in_pane().is_some() {
        return ON_FAULT;
    }
    let Some(view) = state.shown_view() else {
        return if state.session.has_launches() {
            IN_LAUNCH_LIST
        } else {
            IN_KERNEL_LIST
        };
    };
    if state.screen == Screen::Kernel(KernelScreen::Launch) {
        IN_LAUNCH
    } else if view.list.is_some() {
        IN_LIST
    } else if state.screen == Screen::Kernel(KernelScreen::Diff) {
        IN_DIFF
    } else if state.panes.is_focus_on(Side::Source) {
        IN_SOURCE
    } else if state.panes.is_focus_on(Side::Outline) {
        IN_OUTLINE
    } else if view.picked.is_some() {
        WITH_REGISTER
    } else if state.panes.focus == Pane::Matrix {
        IN_MATRIX
    } else if state.panes.shows_pairs {
        WITH_PAIRS
    } else if view.kernel.measured().is_some() {
        WITH_PROFILE
    } else {
        IN_PANES
    }
}

/// Returns where the caret of a prompt goes.
pub fn draw(canvas: &mut Canvas, area: Rect, state: &State) -> Option<Position> {
    let out = &mut canvas.row(area, 0);
    out.fill(Role::Bar);
    out.skip(1);
    if let Some(Overlay::Prompt(prompt)) = &state.overlay {
        let caret = put_prompt(out, prompt);
        if let Some(problem) = &state.notices.current {
            out.skip(GAP);
            out.clipped(problem, Role::Warning);
        }
        return caret;
    }
    if let Some(notice) = &state.notices.current {
        out.clipped(notice, Role::Warning);
    } else if let Some(fault) = state.session.failure()
        && state.fault_in_pane().is_none()
        && let Some(first_line) = fault.lines().next()
    {
        let reason = first_line.trim_end_matches(':');
        out.clipped(&format!("stale: {reason}"), Role::Fault);
    } else {
        put_hints(out, hints(state), &state.preferences.keymap);
    }
    None
}

/// Shows the part of a long text that ends at the caret, and returns where that is.
fn put_prompt(out: &mut RowWriter, prompt: &Prompt) -> Option<Position> {
    let label = match prompt.kind {
        PromptKind::Search => "search: ",
        PromptKind::GoTo => "go to: ",
        PromptKind::Launch(Field::Gpu) => "GPU, such as rtx-4090: ",
        PromptKind::Launch(Field::Grid | Field::Block) => "sizes, as X,Y,Z: ",
        PromptKind::Launch(_) => "value: ",
        PromptKind::Filter => "filter: ",
        PromptKind::Find => "find in all kernels (regex): ",
    };
    out.put(label, Role::Accent);
    let mut letters = prompt.line.value().chars();
    let hidden = prompt
        .line
        .cursor()
        .saturating_sub(out.room().saturating_sub(1));
    let before_caret: String = letters
        .by_ref()
        .take(prompt.line.cursor())
        .skip(hidden)
        .collect();
    out.put(&before_caret, Role::Text);
    let caret = (out.room() > 0).then(|| out.position());
    out.put(letters.as_str(), Role::Text);
    caret
}

/// Writes as many hints as leave room for those that are always shown.
fn put_hints(out: &mut RowWriter, hints: &[Hint], keymap: &Keymap) {
    let reserved: usize = ALWAYS.iter().map(|hint| hint.width(keymap)).sum();
    // The last hint needs no gap after it.
    let mut room = out.room().saturating_sub(reserved) + GAP;
    for hint in hints {
        let width = hint.width(keymap);
        if width > room {
            break;
        }
        room -= width;
        hint.put(out, keymap);
    }
    for hint in ALWAYS {
        hint.put(out, keymap);
    }
}
