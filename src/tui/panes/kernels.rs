//! The list of kernels.

use ratatui::layout::Rect;

use super::name;
use crate::explain::names::without_void;
use crate::explain::ranking::SHORTLIST;
use crate::load::Entry;
use crate::model::demangle;
use crate::session::Session;
use crate::theme::Role;
use crate::tui::areas::{below, inside_border, rows_in_view, scrolled};
use crate::tui::canvas::{Canvas, Focus, RowWriter};
use crate::tui::picker::{Column, Item, Order, Picker, is_pinned};
use crate::tui::text::{Styled, styled, symbol};
use crate::words::estimate::shortlist_note;
use crate::words::text::count;

/// The name keeps at least this much, and columns go from the right to leave it.
const NAME_WIDTH: usize = 26;
/// Names that have to be abridged keep up to this much of the width, in per cent.
const SHARE_FOR_LONG_NAMES: usize = 60;
/// With the cell that marks the pinned kernel.
const ARCH_WIDTH: usize = 9;
/// A kernel's origin is shown only if it leaves the name more than this.
const LEAST_NAME_BESIDE_ORIGIN: usize = 12;
/// What a name and a brief configuration keep, and the room from which that is spelled out.
const CONFIGURED_NAME_WIDTH: usize = 36;
const NAME_BESIDE_DEFINES: usize = 16;
const ROOM_FOR_WORDS: usize = 56;

pub struct KernelTable {
    area: Rect,
    pub rows_area: Rect,
    /// Those that there is room for.
    columns: Vec<Column>,
    /// The demangled name in each row in view.
    names: Vec<String>,
}

impl KernelTable {
    pub fn new(area: Rect, picker: &mut Picker, session: &Session) -> KernelTable {
        let rows_area = below(inside_border(area), 1);
        let columns = columns_that_fit(rows_area.width.into(), picker, session);
        let mut names = Vec::new();
        if session.module.is_some() {
            picker.top = scrolled(
                picker.top,
                picker.selected_row,
                picker.row_count(),
                rows_area,
            );
            for row in rows_in_view(picker.top, picker.row_count(), rows_area) {
                let entry = &picker.item_in(row).entry;
                names.push(match picker.name_of(entry) {
                    Some(name) => name.full.clone(),
                    None => without_void(&demangle(&entry.name)).into(),
                });
            }
        }
        KernelTable {
            area,
            rows_area,
            columns,
            names,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, picker: &Picker, session: &Session) {
        if session.module.is_none() {
            return canvas.titled_border(self.area, "Kernels", "", Focus::Here);
        }
        canvas.titled_border(self.area, "Kernels", &note(picker, session), Focus::Here);
        self.put_headings(&mut canvas.row(inside_border(self.area), 0), picker);
        for (line, name) in self.names.iter().enumerate() {
            let row = picker.top + line;
            let item = picker.item_in(row);
            let out = &mut canvas.row(self.rows_area, line);
            if picker.is_selected(row) {
                out.fill(Role::Cursor);
            }
            self.put_figures(out, &item.entry, session);
            out.skip(2);
            put_origin(out, item, session);
            if picker.is_single_launch(row) {
                out.clipped(&format!("╰ {name}"), Role::Dim);
            } else {
                name::put(out, name, picker.name_of(&item.entry), Role::Text);
            }
        }
        if picker.row_count() == 0 && !picker.is_searching() && !picker.is_filtering() {
            let all = count(picker.item_count(), "kernel");
            let mut out = canvas.row(self.rows_area, 1);
            out.put(&format!(" None of the {all} matches."), Role::Dim);
        }
    }

    fn put_headings(&self, out: &mut RowWriter, picker: &Picker) {
        out.field(ARCH_WIDTH).put(" arch", Role::Dim);
        for &column in &self.columns {
            let heading = heading(column.title(), Order::Column(column), picker);
            let width = column.width();
            out.put(&format!("{:>width$}", heading.text), heading.role);
        }
        out.skip(2);
        let heading = heading("kernel", Order::Name, picker);
        out.put(&heading.text, heading.role);
    }

    fn put_figures(&self, out: &mut RowWriter, entry: &Entry, session: &Session) {
        let pin = if is_pinned(entry, session) {
            '◆'
        } else {
            ' '
        };
        out.put_symbol(symbol(pin, Role::Accent));
        let target = entry.target.to_string();
        out.field(ARCH_WIDTH - 1).put(&target, Role::Dim);
        let rank = session.standings.get(&entry.key).and_then(|it| it.rank);
        let is_shortlisted = rank.is_some_and(|it| it <= SHORTLIST);
        for &column in &self.columns {
            let is_zero = column.value(entry, session) == Some(0);
            let figure = match column.text(entry, session) {
                Some(text) if entry.launch_failed() => styled(Role::Fault, text),
                Some(text) if is_zero => styled(Role::Dim, text),
                Some(text) if column == Column::Matches => styled(Role::Accent, text),
                Some(text) if column == Column::Rank && is_shortlisted => styled(Role::Good, text),
                Some(text) if column == Column::Spills => styled(Role::Warning, text),
                Some(text) => styled(Role::Number, text),
                // The kernel has been tried and cannot be read, or its turn has not come yet.
                None if session.figures.contains_key(&entry.key) => styled(Role::Dim, "?"),
                None => styled(Role::Dim, "·"),
            };
            out.field(column.width()).right(&figure.text, figure.role);
        }
    }
}

/// The column that the list is sorted by always stays, and so does the age of a build.
fn columns_that_fit(width: usize, picker: &Picker, session: &Session) -> Vec<Column> {
    let mut kernels = session.module.iter().flat_map(|module| &module.kernels);
    let name_width = match kernels.next() {
        Some(first) if session.is_sweep() => {
            NAME_BESIDE_DEFINES
                + first
                    .configuration
                    .as_ref()
                    .map_or(0, |it| it.brief().len())
        }
        Some(first) if first.configuration.is_some() => CONFIGURED_NAME_WIDTH,
        Some(_) if picker.has_long_names => NAME_WIDTH.max(width * SHARE_FOR_LONG_NAMES / 100),
        _ => NAME_WIDTH,
    };
    let room = width.saturating_sub(name_width + ARCH_WIDTH);
    let mut columns = Column::all(session);
    while columns.iter().map(|it| it.width()).sum::<usize>() > room
        && let Some(last) = columns
            .iter()
            .rposition(|&it| picker.order != Order::Column(it) && it != Column::Age)
    {
        columns.remove(last);
    }
    columns
}

/// `2 of 40, for sm_86, matching gemm, with STL`
fn note(picker: &Picker, session: &Session) -> String {
    let mut note = picker.kernels_shown().to_string();
    if picker.kernels_shown() != picker.item_count() {
        note += &format!(" of {}", picker.item_count());
    }
    if let Some(target) = picker.architecture {
        note += &format!(", for {target}");
    }
    if !picker.filter.is_empty() {
        note += &format!(", matching {}", picker.filter);
    }
    if let Some(find) = &session.find {
        note += &format!(", with {}", find.search.regex());
    }
    if picker.partly_searched > 0 {
        note += &format!("; {} could not be read in full", picker.partly_searched);
    }
    if session.is_sweep() {
        note += &format!(". {}; ? is a guess", shortlist_note());
    }
    note
}

/// A column's title, with an arrow if the list is sorted by it.
fn heading(title: &str, order: Order, picker: &Picker) -> Styled {
    if picker.order != order {
        return styled(Role::Dim, title);
    }
    // Names rise unless they are reversed, and figures fall.
    let is_rising = match order {
        Order::Name | Order::Column(Column::Rank) => !picker.is_reversed,
        _ => picker.is_reversed,
    };
    let arrow = if is_rising { '▲' } else { '▼' };
    styled(Role::Accent, format!("{arrow}{title}"))
}

/// Writes, on the right, what tells a kernel from others of its name: its configuration, or else its file.
fn put_origin(out: &mut RowWriter, item: &Item, session: &Session) {
    let is_in_folder = session.module.as_ref().is_some_and(|it| it.is_folder);
    let origin = match &item.entry.configuration {
        Some(configuration) if out.room() >= ROOM_FOR_WORDS => configuration.to_string(),
        Some(configuration) => configuration.brief(),
        None if item.is_from_baseline || is_in_folder => item.entry.module.to_string(),
        None => return,
    };
    let prefix = if item.is_from_baseline {
        "baseline "
    } else {
        ""
    };
    let text = format!("  {prefix}{origin}");
    if item.entry.configuration.is_some() || text.len() + LEAST_NAME_BESIDE_ORIGIN < out.room() {
        out.right(&text, Role::Constant);
    }
}
