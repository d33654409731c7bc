//! Writes text into the cells of a frame, in the colours of a theme.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use unicode_width::UnicodeWidthStr;

use super::areas::right_of_divider;
use super::text::Symbol;
use crate::theme::{Role, Theme};
use crate::words::text::printable;

/// Each stand-in with the symbols that it replaces where the terminal has only ASCII.
const ASCII: [(&str, &str); 19] = [
    ("|", "│┃▌▏▎▍"),
    ("-", "─━"),
    ("%", "▚"),
    ("+", "┬┴├┤┼╭╰"),
    (".", "·┐▁▂░…"),
    ("'", "┘"),
    (",", "╷"),
    ("`", "╵"),
    (":", "┊▃▄▒"),
    ("\\", "┓╗"),
    ("/", "┛╝"),
    ("=", "▅▆▓"),
    ("#", "▇█▋▊▉"),
    (">", "→▸›≥"),
    ("<", "◂‹≤"),
    ("*", "•◆●"),
    ("x", "×"),
    ("^", "▲"),
    ("v", "▼"),
];

fn ascii_stand_in(symbol: &str) -> &'static str {
    for (stand_in, symbols) in ASCII {
        if symbols.contains(symbol) {
            return stand_in;
        }
    }
    "?"
}

/// Whether the keys go to a pane, which its title shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Here,
    Elsewhere,
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
}

impl Canvas<'_> {
    /// A writer for one row of an area. For a row that lies outside the area, it writes nothing.
    pub fn row(&mut self, area: Rect, row: usize) -> RowWriter<'_> {
        let area = area.intersection(self.buffer.area);
        let mut writer = RowWriter {
            buffer: self.buffer,
            theme: self.theme,
            y: area.y,
            free: 0..0,
        };
        if row < usize::from(area.height) {
            writer.y += row as u16;
            writer.free = area.left()..area.right();
        }
        writer
    }

    pub fn clear(&mut self, area: Rect) {
        for position in area.positions() {
            self.buffer[position].reset();
        }
        self.buffer.set_style(area, self.theme.style(Role::Text));
    }

    /// Draws a rule along the top of a pane, and a divider beside any neighbour on its left.
    pub fn border(&mut self, pane: Rect) {
        let rule = right_of_divider(pane);
        if rule != pane {
            self.row(pane, 0).put("┬", Role::Border);
            for row in 1..usize::from(pane.height) {
                self.row(pane, row).put("│", Role::Border);
            }
        }
        let line = "─".repeat(rule.width.into());
        self.row(rule, 0).put(&line, Role::Border);
    }

    /// Draws a pane's border with a title in its rule. The note after the title may be empty.
    pub fn titled_border(&mut self, pane: Rect, title: &str, note: &str, focus: Focus) {
        self.border(pane);
        let mut out = self.row(right_of_divider(pane), 0);
        match focus {
            Focus::Here => out.clipped(&format!("▸{title} "), Role::Accent),
            Focus::Elsewhere => out.clipped(&format!(" {title} "), Role::Title),
        }
        if !note.is_empty() {
            out.clipped(&format!("{note} "), Role::Dim);
        }
    }

    /// Joins the dividers between panes to the rule of the pane that lies under them.
    pub fn join_dividers_to(&mut self, pane: Rect) {
        if pane.y == 0 || pane.height == 0 {
            return;
        }
        for x in pane.left()..pane.right() {
            let symbol_at = |y: u16| self.buffer[(x, y)].symbol();
            // The matrix draws live registers with the same line, but only a divider starts at a ┬.
            let is_divider =
                symbol_at(pane.y - 1) == "│" && (0..pane.y).any(|y| symbol_at(y) == "┬");
            if is_divider && symbol_at(pane.y) == "─" {
                self.buffer[(x, pane.y)].set_symbol("┴");
            }
        }
    }

    pub fn replace_with_ascii(&mut self) {
        for cell in &mut self.buffer.content {
            if !cell.symbol().is_ascii() {
                cell.set_symbol(ascii_stand_in(cell.symbol()));
            }
        }
    }

    /// Gives a blank the text colour of the cell before it, in a filled row or between two cells of one
    /// colour. That cannot be seen, and saves the terminal an escape sequence.
    pub fn merge_blank_colours(&mut self) {
        let plain_background = self.theme.style(Role::Text).bg.unwrap_or_default();
        let mut colour = Color::Reset;
        let mut cells = self.buffer.content.iter_mut().peekable();
        while let Some(cell) = cells.next() {
            let is_blank = cell.modifier.is_empty() && cell.symbol() == " ";
            let is_gap = cells.peek().is_some_and(|next| next.fg == colour);
            if is_blank && (is_gap || cell.bg != plain_background) {
                cell.fg = colour;
            }
            colour = cell.fg;
        }
    }
}

/// Fills one row from the left, or from the right, and never writes past its ends.
pub struct RowWriter<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    y: u16,
    /// The columns that have not been used yet.
    free: Range<u16>,
}

impl RowWriter<'_> {
    /// How many cells are left.
    pub fn room(&self) -> usize {
        self.free.len()
    }

    /// The cell that is written next.
    pub fn position(&self) -> Position {
        Position::new(self.free.start, self.y)
    }

    /// Gives the rest of the row the background of a role.
    pub fn fill(&mut self, role: Role) {
        let rest = Rect::new(self.free.start, self.y, self.room() as u16, 1);
        self.buffer.set_style(rest, self.theme.style(role));
    }

    /// The style in which the next cell shows a role.
    fn style(&self, role: Role) -> Style {
        let mut style = self.theme.style(role);
        // Plain text keeps the background that the row has been filled with.
        if role == Role::Text {
            style.bg = None;
        }
        // In reverse video, each text colour would turn into a background of its own.
        let cell = &self.buffer[self.position()];
        if cell.modifier.contains(Modifier::REVERSED) {
            style.fg = None;
        }
        style
    }

    /// Writes as much of a text as fits.
    pub fn put(&mut self, text: &str, role: Role) {
        if self.free.is_empty() {
            return;
        }
        let style = self.style(role);
        let room = self.room();
        let (end, _) =
            self.buffer
                .set_stringn(self.free.start, self.y, printable(text), room, style);
        self.free.start = end;
    }

    /// Writes one cell. A blank leaves the cell as it is.
    pub fn put_symbol(&mut self, symbol: Symbol) {
        if symbol.shape != ' ' && !self.free.is_empty() {
            let style = self.style(symbol.role);
            let position = self.position();
            self.buffer[position]
                .set_char(symbol.shape)
                .set_style(style);
        }
        self.skip(1);
    }

    /// Writes a text, and ends with an ellipsis where it is cut.
    pub fn clipped(&mut self, text: &str, role: Role) {
        self.clipped_spans(text, &[(role, 0..text.len())]);
    }

    /// Like `clipped`, with a role for each range of bytes.
    pub fn clipped_spans(&mut self, text: &str, spans: &[(Role, Range<usize>)]) {
        let is_cut = self.room() > 0 && text.trim_end().width() > self.room();
        let end = self.free.end;
        if is_cut {
            self.free.end -= 1;
        }
        for (role, range) in spans {
            self.put(&text[range.clone()], *role);
        }
        self.free.end = end;
        if is_cut {
            self.put("…", Role::Dim);
        }
    }

    pub fn skip(&mut self, cells: usize) {
        self.free.start += cells.min(self.room()) as u16;
    }

    /// Writes against the right edge, which then moves in. Text that does not fit is left out.
    pub fn right(&mut self, text: &str, role: Role) {
        let width = text.width();
        if width > self.room() {
            return;
        }
        let left_over = self.free.start..self.free.end - width as u16;
        self.free.start = left_over.end;
        self.put(text, role);
        self.free = left_over;
    }

    /// Takes the last `width` cells, and returns a writer for those alone.
    pub fn right_field(&mut self, width: usize) -> RowWriter<'_> {
        let end = self.free.end;
        self.free.end -= width.min(self.room()) as u16;
        RowWriter {
            buffer: self.buffer,
            theme: self.theme,
            y: self.y,
            free: self.free.end..end,
        }
    }

    /// Takes the next `width` cells, and returns a writer for those alone.
    pub fn field(&mut self, width: usize) -> RowWriter<'_> {
        let start = self.free.start;
        self.skip(width);
        RowWriter {
            buffer: self.buffer,
            theme: self.theme,
            y: self.y,
            free: start..self.free.start,
        }
    }
}
