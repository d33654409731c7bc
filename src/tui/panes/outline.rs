//! Draws the outline: each node with its figures, and a rail down the side of each that is open.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::heat::HeatColumns;
use super::marks::{bar, bar_role, finding_mark, pressure_role, short_place};
use crate::analysis::flow::cfg::Reach;
use crate::explain::outline::{Node, NodeKind};
use crate::model::{BlockId, LoopId};
use crate::session::Analysed;
use crate::theme::Role;
use crate::tui::areas::{below, inside_border, rows_in_view, scrolled};
use crate::tui::canvas::{Canvas, Focus, RowWriter};
use crate::tui::outline::Row;
use crate::tui::text::{styled, symbol};
use crate::tui::totals::Totals;
use crate::tui::view::View;
use crate::words::kernel::{
    block_exits, live_figure, loop_kind, loop_place, role_figure, subroutine_title,
};

/// The width from which a row has room for the peak, that for its size too, and that for all figures.
const WIDTH_FOR_FIGURES: usize = 20;
const WIDTH_FOR_SIZE: usize = 30;
const WIDTH_FOR_ALL_FIGURES: usize = 52;
/// What a row keeps for its name and its marks before the heat grows.
const WIDTH_BEFORE_HEAT: usize = 18;
/// The room after a block's name from which its mix of instructions is shown too.
const ROOM_FOR_MIX: usize = 60;
const EXITS_WIDTH: usize = 24;
/// Less of a block's exits is not worth showing.
const LEAST_EXITS: usize = 5;
/// The rails take at most one part in this many of the width.
const WIDTH_PER_RAIL: usize = 5;

pub struct OutlinePane {
    area: Rect,
    focus: Focus,
    pub rows_area: Rect,
    /// The row of the cursor's block, or of the fold that hides it.
    cursor_row: usize,
}

impl OutlinePane {
    pub fn new(area: Rect, focus: Focus, view: &mut View) -> OutlinePane {
        let rows_area = below(inside_border(area), 1);
        view.outline.fit(rows_area.height.into(), view.cursor);
        let cursor_row = view.outline.row_at(view.cursor);
        view.scroll.outline = scrolled(
            view.scroll.outline,
            cursor_row,
            view.outline.rows.len(),
            rows_area,
        );
        OutlinePane {
            area,
            focus,
            rows_area,
            cursor_row,
        }
    }

    fn width(&self) -> usize {
        self.rows_area.width.into()
    }

    fn is_narrow(&self) -> bool {
        self.width() < WIDTH_FOR_FIGURES
    }

    fn heat_columns(&self, kernel: &Analysed) -> Option<HeatColumns> {
        let room = self.width().saturating_sub(WIDTH_BEFORE_HEAT);
        Some(HeatColumns::within(room, kernel.heat()?))
    }

    /// The titles and widths of the figures that there is room for, from the right.
    fn figure_columns(&self, kernel: &Analysed) -> &'static [(&'static str, usize)] {
        let heat_width = self.heat_columns(kernel).map_or(0, HeatColumns::width);
        let room = self.width().saturating_sub(heat_width);
        if room < WIDTH_FOR_FIGURES {
            &[]
        } else if room < WIDTH_FOR_SIZE {
            &[("pk", 4)]
        } else if room < WIDTH_FOR_ALL_FIGURES {
            &[("pk", 4), ("n", 5)]
        } else if kernel.analysis().kernel.has_control_codes() {
            &[("peak", 5), ("insts", 6), ("cyc", 5)]
        } else {
            &[("peak", 5), ("insts", 6)]
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &View) {
        let kernel = &*view.kernel;
        canvas.titled_border(self.area, "Outline", "", self.focus);
        self.put_headings(&mut canvas.row(inside_border(self.area), 0), kernel);
        let in_view = rows_in_view(view.scroll.outline, view.outline.rows.len(), self.rows_area);
        for (line, position) in in_view.enumerate() {
            let row = &view.outline.rows[position];
            let out = &mut canvas.row(self.rows_area, line);
            if position == self.cursor_row {
                out.fill(Role::Cursor);
            }
            self.put_rails(out, row, view);
            match &row.note {
                Some(note) => out.clipped(&note.text, note.role),
                None => self.put_node(out, row, view),
            }
        }
    }

    fn put_headings(&self, out: &mut RowWriter, kernel: &Analysed) {
        // The bar and the two marks have no heading.
        out.right("    ", Role::Dim);
        for (title, width) in self.figure_columns(kernel) {
            out.right(&format!("{title:>width$}"), Role::Dim);
        }
        if let Some(heat) = self.heat_columns(kernel) {
            heat.put_headings(&mut out.right_field(heat.width()));
        }
    }

    /// A rail for each open node around a row, the outermost first, and then the row's own mark.
    fn put_rails(&self, out: &mut RowWriter, row: &Row, view: &View) {
        let tree = &view.kernel.outline;
        let rails = row.depth.min(self.width() / WIDTH_PER_RAIL);
        let around = tree
            .ancestry(row.node)
            .skip(if row.note.is_some() { 0 } else { 1 });
        let kinds = around.map(|id| tree.nodes[id].kind);
        let kinds: Vec<NodeKind> = kinds
            .filter(|&it| it != NodeKind::Stretch)
            .take(rails)
            .collect();
        // Rail 0 is that of the innermost node.
        for (rail, &kind) in kinds.iter().enumerate().rev() {
            let shape = if rail < row.ends { '╰' } else { '│' };
            out.put_symbol(symbol(shape, colour_of(kind)));
        }
        let node = &tree.nodes[row.node];
        let has_mark = row.note.is_none() && !node.children.is_empty();
        if has_mark {
            let shape = if view.outline.is_open[row.node] {
                '╭'
            } else {
                '▸'
            };
            out.put_symbol(symbol(shape, colour_of(node.kind)));
        } else if rails == 0 || !self.is_narrow() {
            out.skip(1);
        }
    }

    fn put_node(&self, out: &mut RowWriter, row: &Row, view: &View) {
        let kernel = &*view.kernel;
        let analysis = kernel.analysis();
        let node = &kernel.outline.nodes[row.node];
        let totals = &view.outline.totals[row.node];
        // The marks of an open node are on its children. A narrow pane has the strip for them.
        if view.outline.is_open[row.node] && !self.is_narrow() {
            out.right("  ", Role::Text);
        } else if !self.is_narrow() {
            let mark = finding_mark(totals.gravest_finding);
            out.right(&mark.shape.to_string(), mark.role);
            out.right(if totals.has_changed { "~" } else { " " }, Role::Warning);
        }
        match node.kind {
            NodeKind::Role(position) => self.put_role(out, position, totals, view),
            NodeKind::Subroutine(entry) => {
                self.put_pressure(out, totals, kernel);
                out.clipped(&subroutine_title(analysis, entry), Role::Title);
            }
            NodeKind::Loop(id) => {
                let mut totals = totals.clone();
                // The runs of a loop are its iterations.
                totals.measured = kernel.heat().map(|it| Box::new(it.loops[id].clone()));
                self.put_figures(out, &totals, kernel);
                put_loop_title(out, id, view, Role::Branch);
            }
            NodeKind::Wait(id) => {
                if kernel.heat().is_some() {
                    self.put_figures(out, totals, kernel);
                }
                put_loop_title(out, id, view, Role::Barrier);
            }
            NodeKind::Stretch | NodeKind::Branch => {
                self.put_figures(out, totals, kernel);
                put_range(out, node);
            }
            NodeKind::Block(id) => {
                self.put_figures(out, totals, kernel);
                put_block(out, id, totals, kernel);
            }
        }
    }

    fn put_role(&self, out: &mut RowWriter, position: usize, totals: &Totals, view: &View) {
        let analysis = view.analysis();
        if !self.is_narrow() {
            self.put_pressure(out, totals, &view.kernel);
            let figure = role_figure(analysis, &analysis.roles().all[position]);
            out.right(&format!(" {figure}"), Role::Title);
        }
        let title = &view.outline.role_titles[position];
        if "role: ".len() + title.len() <= out.room() {
            out.put("role: ", Role::Dim);
        }
        out.clipped(title, colour_of(NodeKind::Role(position)));
    }

    /// Writes from the right: a bar for the pressure, the figures that fit, and the heat.
    fn put_figures(&self, out: &mut RowWriter, totals: &Totals, kernel: &Analysed) {
        // A narrow pane has room for one bar, and the profile's says more.
        if totals.measured.is_none() || !self.is_narrow() {
            self.put_pressure(out, totals, kernel);
        }
        let role = pressure_role(totals.peak, kernel.analysis().liveness.peak.live);
        let figures = [
            styled(role, live_figure(kernel.analysis(), totals.peak)),
            styled(Role::Dim, totals.insts.to_string()),
            styled(Role::Dim, totals.cycles.to_string()),
        ];
        for (figure, (_, width)) in figures.iter().zip(self.figure_columns(kernel)) {
            let digits = width - 1;
            out.right(&format!(" {:>digits$}", figure.text), figure.role);
        }
        if let Some(total) = &totals.measured
            && let Some(measured) = kernel.heat()
            && let Some(heat) = self.heat_columns(kernel)
        {
            let field = &mut out.right_field(heat.width());
            heat.put(field, total, measured.launch.weight(), measured);
        }
    }

    fn put_pressure(&self, out: &mut RowWriter, totals: &Totals, kernel: &Analysed) {
        let peak = kernel.analysis().liveness.peak.live;
        let gap = if self.is_narrow() { "" } else { " " };
        let shape = bar(totals.peak.into(), peak.into());
        out.right(&format!("{gap}{shape}"), bar_role(totals.peak, peak));
    }
}

fn colour_of(kind: NodeKind) -> Role {
    match kind {
        NodeKind::Role(_) => Role::Tensor,
        NodeKind::Loop(_) => Role::Branch,
        _ => Role::Dim,
    }
}

/// `main loop at gemm.cu:31`, or as much of it as fits: `main gemm.cu:31`, `main :31`.
fn put_loop_title(out: &mut RowWriter, id: LoopId, view: &View, role: Role) {
    let analysis = view.analysis();
    let kind = loop_kind(analysis, id);
    let place = loop_place(analysis, id, view.shift);
    let mut title = format!("{kind} at {place}");
    if title.width() > out.room() {
        let first_word = kind.split(' ').next().unwrap_or(kind);
        let room = out.room().saturating_sub(first_word.len() + 1);
        title = format!("{first_word} {}", short_place(&place, room));
    }
    let is_main = analysis.structure.main_loop == Some(id);
    out.clipped(&title, if is_main { Role::Accent } else { role });
}

/// `bb3-17`, or for the blocks that a branch skips, `if bb3-17`.
fn put_range(out: &mut RowWriter, node: &Node) {
    if node.kind == NodeKind::Branch {
        out.put("if ", Role::Dim);
    }
    let range = if node.last > node.entry {
        format!("bb{}-{}", node.entry, node.last)
    } else {
        format!("bb{}…", node.entry)
    };
    out.clipped(&range, Role::Text);
}

fn put_block(out: &mut RowWriter, id: BlockId, totals: &Totals, kernel: &Analysed) {
    let role = match kernel.analysis().cfg.blocks[id].reach {
        _ if totals
            .measured
            .as_ref()
            .is_some_and(|it| it.heat.never_ran()) =>
        {
            Role::Dim
        }
        Reach::Reachable => Role::Text,
        _ => Role::Dim,
    };
    out.put(&format!("bb{id} "), role);
    let exits = block_exits(kernel.analysis(), id);
    if out.room() >= ROOM_FOR_MIX {
        out.field(EXITS_WIDTH).clipped(&exits, Role::Dim);
        out.clipped(&kernel.mixes.blocks[id].describe(), Role::Dim);
    } else if out.room() >= exits.chars().count().min(LEAST_EXITS) {
        out.clipped(&exits, Role::Dim);
    }
}
