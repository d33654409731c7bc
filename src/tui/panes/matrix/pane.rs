//! Lays the matrix out and draws it: a column for each value or register, and a row for each instruction.

use std::cmp::Reverse;

use ratatui::layout::Rect;

use super::columns::{self, Column};
use super::margin::Margin;
use super::placement::{self, Placed};
use super::rows::{self, Row};
use crate::analysis::Analysis;
use crate::explain::peak::bundles::{Bundles, Region};
use crate::model::{Access, Reg, RegFile, RegSet};
use crate::theme::Role;
use crate::tui::areas::{below_headings, inside_border, right_of, right_of_divider};
use crate::tui::canvas::{Canvas, Focus, RowWriter};
use crate::tui::pane_settings::ColumnMode;
use crate::tui::panes::marks::put_pressure_bar;
use crate::tui::text::{Symbol, symbol};
use crate::tui::view::View;
use crate::tui::widths::LEAST_MATRIX;

/// The files' names follow the title in the rule, so a margin up to this wide gets a short title.
const MARGIN_FOR_SHORT_TITLE: usize = 10;
const DENSE_SPANS: [u8; 6] = [2, 4, 8, 16, 32, 64];

/// About the width at which every register has a column.
pub fn full_width(analysis: &Analysis) -> u16 {
    /// The divider, the gaps between files, and the cell that points to further registers.
    const BESIDE_COLUMNS: usize = 6;

    let margin = Margin::new(analysis, u16::MAX).width();
    (margin + 2 * analysis.liveness.ever_live.len() + BESIDE_COLUMNS) as u16
}

pub struct MatrixPane {
    area: Rect,
    focus: Focus,
    margin: Margin,
    /// Says which registers have a column.
    note: String,
    /// Those in view.
    columns: Vec<Placed>,
    rows: Vec<Row>,
}

impl MatrixPane {
    pub fn new(area: Rect, focus: Focus, view: &mut View, mode: ColumnMode) -> MatrixPane {
        let rows_area = below_headings(area);
        let mut pane = MatrixPane {
            area,
            focus,
            margin: Margin::new(view.analysis(), area.width),
            note: String::new(),
            columns: Vec::new(),
            rows: Vec::new(),
        };
        if area.width > 0 {
            pane.rows = rows::in_view(view, rows_area);
        }
        if pane.is_only_bar() {
            return pane;
        }
        // What has to be in view, the most important first.
        let kernel = &view.analysis().kernel;
        let mut wanted = Vec::from_iter(view.picked);
        wanted.extend(view.details.culprits_in(kernel.inst_ids()).regs.iter());
        let asked_for = wanted.iter().copied().collect();
        let inst = &kernel.insts[view.cursor];
        wanted.extend(inst.writes().chain(inst.reads()).flat_map(Access::regs));

        let room = usize::from(rows_area.width).saturating_sub(pane.margin.width() + 1);
        let (columns, note) = pane.choose_columns(view, mode, asked_for, room);
        pane.note = note;
        pane.columns = placement::in_view(columns, room, &mut view.scroll.matrix_column, &wanted);
        pane
    }

    fn is_only_bar(&self) -> bool {
        self.area.width < LEAST_MATRIX
    }

    /// With the note that says which they are.
    fn choose_columns(
        &self,
        view: &mut View,
        mode: ColumnMode,
        asked_for: RegSet,
        room: usize,
    ) -> (Vec<Column>, String) {
        let fits =
            |columns: &[Column]| placement::width(&placement::place(columns.to_vec())) <= room;
        let ever_live = view.analysis().liveness.ever_live;
        let mut active = asked_for;
        let mut live = RegSet::EMPTY;
        for row in &self.rows {
            active = active | row.reads | row.writes;
            live |= row.regs.live;
        }
        match mode {
            ColumnMode::Values => {
                let bundles = bundles_at_cursor(view);
                // Columns that do not depend on the rows in view stay put while the user scrolls.
                let mut columns = columns::for_values(ever_live, bundles);
                if !fits(&columns) {
                    columns = columns::for_values(live | active, bundles);
                }
                if !fits(&columns) {
                    columns = columns::for_active_values(active, live, bundles);
                }
                if !fits(&columns) {
                    // Uniform registers do not count towards the pressure, so they are the first to go.
                    let active = (active - RegFile::Uniform.regs()) | asked_for;
                    // Then the smallest values, and of those the least used, join the rest.
                    let uses = |regs: RegSet| {
                        self.rows
                            .iter()
                            .filter(|it| !((it.reads | it.writes) & regs).is_empty())
                            .count()
                    };
                    let mut lesser =
                        columns::for_values((active & RegSet::PRESSURE) - asked_for, bundles);
                    lesser.retain(|it| (it.regs & asked_for).is_empty());
                    lesser.sort_by_cached_key(|it| Reverse((it.regs.len(), uses(it.regs))));
                    let keeping = |count: usize| {
                        let left_out = lesser[count..]
                            .iter()
                            .fold(RegSet::EMPTY, |all, it| all | it.regs);
                        columns::for_active_values(active - left_out, live | left_out, bundles)
                    };
                    let counts = Vec::from_iter(1..=lesser.len());
                    columns = keeping(counts.partition_point(|&count| fits(&keeping(count))));
                }
                (columns, "values".into())
            }
            ColumnMode::All => (columns::for_registers(ever_live), "all".into()),
            ColumnMode::Active => (columns::for_registers(active), "active".into()),
            ColumnMode::Dense => {
                let densest = DENSE_SPANS[DENSE_SPANS.len() - 1];
                let fitting = DENSE_SPANS
                    .into_iter()
                    .find(|&it| fits(&columns::dense(ever_live, it)));
                let span = fitting.unwrap_or(densest);
                (columns::dense(ever_live, span), format!("by {span}"))
            }
        }
    }

    /// The register under each cell of a row. A column has the cells up to the next.
    pub fn registers_by_cell(&self) -> Vec<Option<Reg>> {
        let mut cells = Vec::new();
        for placed in &self.columns {
            let before = cells.last().copied().flatten();
            cells.resize(self.margin.width() + placed.x, before);
            cells.push(Some(placed.column.first));
        }
        cells
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &View) {
        let has_room = self.margin.width() > MARGIN_FOR_SHORT_TITLE;
        let title = if has_room { "Registers" } else { "Reg" };
        canvas.titled_border(self.area, title, "", self.focus);
        self.draw_headings(canvas, view.picked);
        for (line, row) in self.rows.iter().enumerate() {
            let out = &mut canvas.row(below_headings(self.area), line);
            if row.insts.contains(view.cursor) {
                out.fill(Role::Cursor);
            }
            self.margin.put_row(out, row, view.analysis());
            if self.is_only_bar() {
                out.skip(1);
                let cells = out.room();
                put_pressure_bar(
                    out,
                    row.pressure.live,
                    view.analysis().liveness.peak.live,
                    cells,
                );
            } else {
                self.put_cells(out, row, view.picked);
            }
        }
    }

    /// The cells of a row, between two marks that point to what it touches out of view.
    fn put_cells(&self, out: &mut RowWriter, row: &Row, picked: Option<Reg>) {
        let mut hidden = row.reads | row.writes;
        for placed in &self.columns {
            hidden -= placed.column.regs;
        }
        let leftmost = self.columns.first().map(|it| it.column.first);
        let is_on_left = |reg: Reg| leftmost.is_some_and(|leftmost| reg < leftmost);
        let hides_on_left = hidden.iter().any(is_on_left);
        let hides_on_right = hidden.iter().any(|reg| !is_on_left(reg));
        out.put_symbol(symbol(if hides_on_left { '‹' } else { ' ' }, Role::Read));
        out.right_field(1)
            .put_symbol(symbol(if hides_on_right { '›' } else { ' ' }, Role::Read));
        let mut x = 0;
        for placed in &self.columns {
            out.skip(placed.x - x);
            out.put_symbol(cell(row, &placed.column, picked));
            x = placed.x + 1;
        }
    }

    /// The files' names stand in the rule, and the columns' in the two rows under it.
    fn draw_headings(&self, canvas: &mut Canvas, picked: Option<Reg>) {
        let inner = inside_border(self.area);
        let mut out = canvas.row(inner, 0);
        if self.note.len() < self.margin.width() {
            out.put(&format!(" {}", self.note), Role::Comment);
        }
        self.margin.put_headings(&mut canvas.row(inner, 1));

        let mut file_before = None;
        for placed in &self.columns {
            let column = &placed.column;
            let from_here = right_of(
                right_of_divider(self.area),
                (self.margin.width() + placed.x) as u16,
            );
            let file = column.first.file();
            if file_before != Some(file) {
                canvas
                    .row(from_here, 0)
                    .put(file.prefix().unwrap_or_default(), Role::Title);
                file_before = Some(file);
            }
            let role = if picked.is_some_and(|reg| column.regs.contains(reg)) {
                Role::Picked
            } else if column.shows_count {
                Role::Text
            } else {
                Role::Dim
            };
            for (row, heading) in placed.headings.iter().enumerate() {
                canvas.row(from_here, 1 + row).put(heading, role);
            }
        }
    }
}

/// They take a pass over the region, so `view` keeps them.
fn bundles_at_cursor(view: &mut View) -> &Bundles {
    let analysis = view.kernel.analysis();
    let region = Region::around(analysis, view.cursor);
    view.bundles
        .entry(region)
        .or_insert_with(|| Bundles::of(analysis, region))
}

/// What a row does to the registers of a column, or else whether they are live.
fn cell(row: &Row, column: &Column, picked: Option<Reg>) -> Symbol {
    /// For a column of several registers, by the quarters of them that are live.
    const SHADES: [char; 5] = ['░', '░', '▒', '▓', '█'];

    let has_any = |regs: RegSet| !(regs & column.regs).is_empty();
    let live = (row.regs.live & column.regs).len();
    let mut cell = match (has_any(row.reads), has_any(row.writes)) {
        (true, true) => symbol('x', Role::Write),
        (false, true) => symbol('^', Role::Write),
        (true, false) => symbol('v', Role::Read),
        _ if live == 0 => return Symbol::BLANK,
        _ if !has_any(row.regs.needed) => symbol('┊', Role::Unneeded),
        _ if column.regs.len() == 1 => symbol('│', Role::Live),
        _ => symbol(SHADES[4 * live / column.regs.len()], Role::Live),
    };
    if has_any(row.culprits.regs) {
        cell.role = Role::Culprit;
    } else if picked.is_some_and(|reg| column.regs.contains(reg)) {
        cell.role = Role::Picked;
    }
    cell
}
