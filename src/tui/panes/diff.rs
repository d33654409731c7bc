//! The baseline and the current build, side by side.

use ratatui::layout::Rect;

use super::code::{Code, Highlights};
use super::heat::HeatColumns;
use super::marks::change_role;
use crate::diff::Change;
use crate::explain::profile::hot::Total;
use crate::isa;
use crate::model::{IdRange, InstId, Kernel, short_name};
use crate::report::changes::describe_diff;
use crate::session::Analysed;
use crate::theme::Role;
use crate::tui::areas::{inside_border, rows_in_view, scrolled, split_left};
use crate::tui::canvas::{Canvas, Focus};
use crate::tui::view::View;
use crate::words::kernel::control_fields;

/// A narrower half leaves the control codes out.
const WIDTH_FOR_CONTROL_CODES: u16 = 60;
/// The width that the rest of a row keeps before the heat grows.
const WIDTH_BEFORE_HEAT: usize = 66;

/// An instruction on one side of a row.
struct DiffRow {
    at: InstId,
    change: Change,
    code: Code,
}

impl DiffRow {
    fn new(kernel: &Kernel, at: InstId, change: Change, highlights: &mut Highlights) -> DiffRow {
        let text = isa::shown_text(kernel, at);
        // What has not changed in substance stands back.
        let code = if change >= Change::Changed {
            highlights.colour(kernel, at, text, &[])
        } else {
            Code::plain(text, Role::Dim)
        };
        DiffRow { at, change, code }
    }
}

/// One of the two builds.
struct Half {
    area: Rect,
    /// For each row in view; `None` where only the other build has an instruction.
    lines: Vec<Option<DiffRow>>,
}

pub struct DiffPane {
    /// Across both halves.
    pub rows_area: Rect,
    before: Half,
    after: Half,
}

impl DiffPane {
    /// `None` where there is nothing to compare with.
    pub fn new(area: Rect, view: &mut View, highlights: &mut Highlights) -> Option<DiffPane> {
        let comparison = view.comparison.as_ref()?;
        let rows = &comparison.diff.rows;
        let rows_area = inside_border(area);
        view.scroll.diff = scrolled(view.scroll.diff, view.diff_row, rows.len(), rows_area);

        let (left, right) = split_left(area, area.width / 2);
        let mut before = Half {
            area: left,
            lines: Vec::new(),
        };
        let mut after = Half {
            area: right,
            lines: Vec::new(),
        };
        let old_kernel = &comparison.old.analysis().kernel;
        let new_kernel = &view.analysis().kernel;
        for row in &rows[rows_in_view(view.scroll.diff, rows.len(), rows_area)] {
            let mut line = |kernel, at| DiffRow::new(kernel, at, row.change, highlights);
            before.lines.push(row.old.map(|at| line(old_kernel, at)));
            after.lines.push(row.new.map(|at| line(new_kernel, at)));
        }
        Some(DiffPane {
            rows_area,
            before,
            after,
        })
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &View) {
        let Some(comparison) = &view.comparison else {
            return;
        };
        let old_name = short_name(&comparison.old.entry.name);
        let counts = describe_diff(
            comparison.old.analysis(),
            view.analysis(),
            &comparison.diff,
            Change::Control,
        );
        canvas.titled_border(self.before.area, "Before", &old_name, Focus::Elsewhere);
        canvas.titled_border(self.after.area, "After", &counts, Focus::Here);
        let cursor_row = view.diff_row - view.scroll.diff;
        self.before.draw(canvas, &comparison.old, cursor_row);
        self.after.draw(canvas, &view.kernel, cursor_row);
    }
}

impl Half {
    fn draw(&self, canvas: &mut Canvas, analysed: &Analysed, cursor_row: usize) {
        let kernel = &analysed.analysis().kernel;
        let inner = inside_border(self.area);
        let for_heat = usize::from(inner.width).saturating_sub(WIDTH_BEFORE_HEAT);
        for (row, line) in self.lines.iter().enumerate() {
            let mut out = canvas.row(inner, row);
            if row == cursor_row {
                out.fill(Role::Cursor);
            }
            let Some(line) = line else { continue };
            let place = format!("{} {} ", line.change.mark(), kernel.addr_text(line.at));
            out.put(&place, change_role(line.change));
            if let Some(measured) = analysed.measured() {
                let total = Total::of(&measured.profile, IdRange::single(line.at));
                let heat = HeatColumns::within(for_heat, measured);
                heat.put(&mut out, &total, measured.highest_weight, measured);
                out.skip(1);
            }
            if inner.width >= WIDTH_FOR_CONTROL_CODES
                && let Some(control) = kernel.insts[line.at].control()
            {
                let [wait, read, write, stall] = control_fields(control);
                let role = match line.change {
                    Change::Control => Role::Warning,
                    _ => Role::Dim,
                };
                out.put(&format!("{wait:>4} {read:1} {write:1} {stall:>2}  "), role);
            }
            line.code.put(&mut out);
        }
    }
}
