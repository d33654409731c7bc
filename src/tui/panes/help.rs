//! The page of keys and marks.

use ratatui::layout::Rect;

use crate::theme::Role;
use crate::tui::areas::inside_border;
use crate::tui::canvas::{Canvas, Focus};
use crate::tui::keys::{Binding, GROUPS, Keymap};
use crate::tui::text::{Styled, styled};

const COLUMN_WIDTH: usize = 40;
const MAX_COLUMNS: usize = 4;
const KEYS_WIDTH: usize = 12;

/// Some marks, their colour, and what they mean.
type Legend = &'static [(&'static str, Role, &'static str)];

const MATRIX_LEGEND: Legend = &[
    ("^ v x", Role::Write, "written, read, both"),
    ("│", Role::Live, "live"),
    ("█ ▓▒░", Role::Live, "all, some of a value live"),
    ("┊", Role::Unneeded, "live, but not needed"),
    ("‹ ›", Role::Read, "touched, out of view"),
    ("● │ ×", Role::Barrier, "barrier set, up, waited on"),
];

const LISTING_LEGEND: Legend = &[
    ("wait rd wr", Role::Barrier, "barriers waited on and set"),
    ("st  y  D", Role::Dim, "stall; yields; dual-issued"),
    ("▸ ◂", Role::Barrier, "cursor's producer, waiter"),
    ("! $ S", Role::Warning, "fault, cost, spill"),
    ("+ ~ > '", Role::Warning, "new, changed, moved, timed"),
    ("▌", Role::Accent, "from the same source line"),
];

const PAIRS_LEGEND: Legend = &[
    ("┐┘", Role::Pair, "safe to swap"),
    ("╷╵", Role::Dim, "a swap needs retiming"),
    ("┓┛", Role::Saving, "a swap would save stalls"),
    ("╗╝", Role::Saving, "could be dual-issued"),
    ("┃ ×", Role::Pair, "the window, and its ends"),
    ("•", Role::Pair, "independent, out of reach"),
];

const HEAT_LEGEND: Legend = &[
    ("█ ▓", Role::Memory, "global; shared memory, SFU"),
    ("▒ ▚", Role::Warning, "a busy unit; other warps"),
    ("░ ━", Role::Dim, "something else; nothing"),
];

const STRIP_LEGEND: Legend = &[
    ("┃ │", Role::Accent, "in view; the main loop"),
    ("▊", Role::Live, "live registers"),
];

#[derive(Clone)]
enum HelpRow {
    Blank,
    Title(&'static str),
    Entry { keys: Styled, meaning: &'static str },
}

/// The groups of keys and then the legends, each under a blank line and its title.
fn sections(keymap: &Keymap) -> Vec<Vec<HelpRow>> {
    let mut sections = Vec::new();
    for group in GROUPS {
        let mut lines = vec![HelpRow::Blank, HelpRow::Title(group.title)];
        for bindings in group.bindings.chunk_by(|_, next| next.help.is_empty()) {
            lines.push(HelpRow::Entry {
                keys: styled(Role::Accent, fitting_keys(keymap, bindings)),
                meaning: bindings[0].help,
            });
        }
        sections.push(lines);
    }
    for (title, legend) in [
        ("In the matrix", MATRIX_LEGEND),
        ("In the listing", LISTING_LEGEND),
        ("Beside pairs", PAIRS_LEGEND),
        ("In the heat column: warps wait for", HEAT_LEGEND),
        ("In the strip: the whole kernel", STRIP_LEGEND),
    ] {
        let mut lines = vec![HelpRow::Blank, HelpRow::Title(title)];
        for &(marks, role, meaning) in legend {
            let keys = styled(role, marks);
            lines.push(HelpRow::Entry { keys, meaning });
        }
        sections.push(lines);
    }
    sections
}

/// The first key of each of several actions, or else as many of one action's keys as fit their column.
fn fitting_keys(keymap: &Keymap, bindings: &[Binding]) -> String {
    let mut keys = String::new();
    let candidates: Vec<&str> = match bindings {
        [only] => keymap.keys(only.action).collect(),
        _ => bindings.iter().map(|it| keymap.key(it.action)).collect(),
    };
    for key in candidates {
        if keys.len() + key.len() >= KEYS_WIDTH && bindings.len() == 1 {
            break;
        }
        keys += key;
        keys += " ";
    }
    keys.trim_end().into()
}

pub struct HelpPage {
    area: Rect,
    columns: Vec<Vec<HelpRow>>,
    top: usize,
    has_more_below: bool,
}

impl HelpPage {
    /// `top` is the first line in view. It is moved up if it lies past the last page.
    pub fn new(area: Rect, keymap: &Keymap, top: &mut usize) -> HelpPage {
        let column_count = (usize::from(area.width) / COLUMN_WIDTH).clamp(1, MAX_COLUMNS);
        let mut columns = vec![Vec::new(); column_count];
        for section in sections(keymap) {
            if let Some(shortest) = columns.iter_mut().min_by_key(|column| column.len()) {
                shortest.extend(section);
            }
        }
        // A column needs no blank line above its first title.
        for column in columns.iter_mut().filter(|column| !column.is_empty()) {
            column.remove(0);
        }
        let length = columns.iter().map(Vec::len).max().unwrap_or(0);
        let last_page = length.saturating_sub(inside_border(area).height.into());
        *top = last_page.min(*top);
        HelpPage {
            area,
            columns,
            top: *top,
            has_more_below: *top < last_page,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let note = if self.has_more_below {
            "more below"
        } else {
            ""
        };
        canvas.titled_border(self.area, "Help", note, Focus::Here);
        let inner = inside_border(self.area);
        for row in 0..usize::from(inner.height) {
            let mut out = canvas.row(inner, row);
            out.skip(1);
            for column in &self.columns {
                let mut out = out.field(COLUMN_WIDTH);
                match column.get(self.top + row) {
                    None | Some(HelpRow::Blank) => {}
                    Some(HelpRow::Title(title)) => out.put(title, Role::Title),
                    Some(HelpRow::Entry { keys, meaning }) => {
                        out.field(KEYS_WIDTH).put(&keys.text, keys.role);
                        out.put(meaning, Role::Text);
                    }
                }
            }
        }
    }
}
