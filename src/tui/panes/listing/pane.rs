//! Lays the listing out and draws it. From left to right, a row has two marks, its block, arrows,
//! its address, its heat, control codes, links, and the instruction.

use ratatui::layout::Rect;

use super::arrows::{self, ArrowRow};
use super::gutter::Gutter;
use super::links;
use crate::analysis::Analysis;
use crate::explain::pairs::PairFilter;
use crate::explain::profile::hot::Total;
use crate::explain::{findings, movement};
use crate::isa;
use crate::model::{IdRange, InstId, RegSet, SourceLine, file_name};
use crate::theme::Role;
use crate::tui::areas::{inside_border, rows_in_view};
use crate::tui::canvas::{Canvas, Focus, RowWriter};
use crate::tui::panes::code::{Code, Emphasis, Highlights, opcode_role};
use crate::tui::panes::marks::{change_role, finding_mark, short_place};
use crate::tui::rows::{MAX_INSPECTED, inspected};
use crate::tui::search::Pattern;
use crate::tui::sources::ShownSource;
use crate::tui::text::{Symbol, symbol};
use crate::tui::view::View;
use crate::words::kernel::{loop_kind, loop_place};

/// A longer name of a file is not repeated down the rows of its loop.
const LONGEST_REPEATED_FILE: usize = 20;

struct Row {
    insts: IdRange<InstId>,
    arrows: ArrowRow,
    address_role: Role,
    links: Vec<Symbol>,
    /// `None` for a fold.
    code: Option<Code>,
}

pub struct ListingPane {
    area: Rect,
    /// Without the strip.
    rows_area: Rect,
    focus: Focus,
    gutter: Gutter,
    /// Says that only some pairs are shown.
    note: &'static str,
    rows: Vec<Row>,
}

impl ListingPane {
    /// `search` is what to highlight.
    pub fn new(
        area: Rect,
        rows_area: Rect,
        focus: Focus,
        view: &View,
        search: Option<Pattern>,
        pair_filter: PairFilter,
        highlights: &mut Highlights,
    ) -> ListingPane {
        let gutter = Gutter::within(rows_area.width, view);
        let in_view = rows_in_view(view.scroll.listing, view.rows.count, rows_area);
        let visible: Vec<_> = in_view.map(|row| view.rows.insts(row)).collect();
        let arrows = arrows::lay_out(view, &visible, gutter.arrow_lanes);
        let mut rows = Vec::new();
        for (insts, arrows) in visible.into_iter().zip(arrows) {
            let code = match insts.len() {
                1 => Some(coloured(view, insts.start, search.as_ref(), highlights)),
                _ => None,
            };
            rows.push(Row {
                insts,
                arrows,
                address_role: address_role(view, insts),
                links: links::of_row(view, insts, pair_filter),
                code,
            });
        }
        ListingPane {
            area,
            focus,
            rows_area,
            gutter,
            note: match view.details.movement {
                Some(_) if pair_filter != PairFilter::All => pair_filter.words(),
                _ => "",
            },
            rows,
        }
    }

    /// `source` is what the side pane shows, if it shows source or PTX.
    pub fn draw(&self, canvas: &mut Canvas, view: &View, source: Option<&ShownSource>) {
        let kernel = &view.analysis().kernel;
        canvas.titled_border(self.area, "Instructions", self.note, self.focus);
        let inner = inside_border(self.area);
        put_position(&mut canvas.row(inner, 0), view);
        self.put_headings(&mut canvas.row(inner, 1), view);
        for (line, row) in self.rows.iter().enumerate() {
            let out = &mut canvas.row(self.rows_area, line);
            if row.insts.contains(view.cursor) {
                out.fill(Role::Cursor);
            }
            out.put_symbol(line_or_change_mark(view, source, row.insts));
            self.put_gutter(out, view, row);
            if let Some(control) = self.gutter.control {
                control.put_row(out, view, row.insts);
            }
            for &mark in &row.links {
                out.put_symbol(mark);
            }
            let Some(code) = &row.code else {
                let first = &kernel.insts[row.insts.start];
                out.put(first.name(), opcode_role(first.unit));
                out.put(&format!(" ×{}", row.insts.len()), Role::Accent);
                continue;
            };
            code.put(out);
            if source.is_none()
                && let Some(line) = line_starting_at(view, row.insts.start)
            {
                put_source_line(out, line, view);
            }
        }
    }

    fn put_headings(&self, out: &mut RowWriter, view: &View) {
        let kernel = &view.analysis().kernel;
        out.skip(self.gutter.indent());
        out.field(kernel.addr_width()).put("addr", Role::Dim);
        if let Some(heat) = self.gutter.heat {
            heat.put_headings(out);
        }
        if let Some(control) = self.gutter.control {
            control.put_headings(out);
        }
    }

    /// The finding mark, the block, the arrows, the address and the heat.
    fn put_gutter(&self, out: &mut RowWriter, view: &View, row: &Row) {
        let analysis = view.analysis();
        let at = row.insts.start;
        let findings = analysis.findings_in(row.insts);
        let first_findings = &findings[..findings.len().min(MAX_INSPECTED)];
        out.put_symbol(finding_mark(findings::gravest(analysis, first_findings)));
        let mut block_field = out.field(self.gutter.block_width);
        if starts_block(analysis, at) {
            block_field.put(&format!("bb{}", analysis.cfg.block_of(at)), Role::Title);
        }
        for symbol in row.arrows.symbols() {
            out.put_symbol(symbol);
        }
        out.put(&analysis.kernel.addr_text(at), row.address_role);
        if let (Some(heat), Some(measured)) = (self.gutter.heat, view.kernel.heat()) {
            let total = Total::of(&measured.profile, row.insts);
            heat.put(out, &total, measured.highest_weight, measured);
        }
    }
}

/// `bb5 in the loop at gemm.cu:31`, and on the right which instruction of how many this is.
fn put_position(out: &mut RowWriter, view: &View) {
    let analysis = view.analysis();
    let number = view.cursor.index() + 1;
    let count = analysis.kernel.insts.len();
    out.right(&format!(" {number}/{count} "), Role::Dim);
    let block = analysis.cfg.block_of(view.cursor);
    out.put(&format!(" bb{block}"), Role::Text);
    if let Some(id) = analysis.loops.innermost(block) {
        out.clipped(
            &format!(" in the {} at ", loop_kind(analysis, id)),
            Role::Branch,
        );
        let place = loop_place(analysis, id, view.shift);
        out.clipped(&short_place(&place, out.room()), Role::Branch);
    }
}

fn starts_block(analysis: &Analysis, at: InstId) -> bool {
    analysis.cfg.block_around(at).insts.start == at
}

/// While pairs are shown, the addresses of all that is independent of the cursor's light up.
fn address_role(view: &View, insts: IdRange<InstId>) -> Role {
    let analysis = view.analysis();
    let shows_pairs = view.details.movement.is_some();
    let is_independent = |at| movement::are_independent(analysis, at, view.cursor);
    if view.is_marked(insts) {
        Role::Picked
    } else if shows_pairs && inspected(insts).iter().all(is_independent) {
        Role::Lit
    } else if starts_block(analysis, insts.start) {
        Role::Title
    } else {
        Role::Dim
    }
}

/// A bar where a row comes from the cursor's source line, or else how it differs from the baseline.
fn line_or_change_mark(
    view: &View,
    source: Option<&ShownSource>,
    insts: IdRange<InstId>,
) -> Symbol {
    let insts = inspected(insts);
    if let Some(source) = source
        && insts.iter().any(|at| source.is_on_cursor_line(at))
    {
        return symbol('▌', Role::Accent);
    }
    if let Some(comparison) = &view.comparison
        && let Some(change) = insts.iter().map(|at| comparison.diff.change_at(at)).max()
    {
        return symbol(change.mark(), change_role(change));
    }
    Symbol::BLANK
}

/// Writes a line on the right, as far as there is room for it.
fn put_source_line(out: &mut RowWriter, line: &SourceLine, view: &View) {
    const MARGINS: usize = 3;

    let analysis = view.analysis();
    let around = analysis.loops.innermost(analysis.cfg.block_of(view.cursor));
    let of_loop = around.and_then(|id| analysis.frames().line_of_loop(analysis, id, view.shift));
    let is_in_loops_file = of_loop.is_some_and(|it| it.file == line.file);
    let room = out.room().saturating_sub(MARGINS);
    let place = if is_in_loops_file && file_name(&line.file).len() > LONGEST_REPEATED_FILE {
        format!(":{}", line.line)
    } else {
        short_place(&line.to_string(), room)
    };
    // A bare number is taken for a line of the loop's file.
    if place.chars().count() <= room && (is_in_loops_file || !place.starts_with(':')) {
        out.right(&format!("{place} "), Role::Comment);
    }
}

/// The source line of an instruction, unless the one above it has the same.
fn line_starting_at(view: &View, at: InstId) -> Option<&SourceLine> {
    let analysis = view.analysis();
    let kernel = &analysis.kernel;
    let line_of = |at| analysis.frames().line_of(analysis, at, view.shift);
    let line = line_of(at)?;
    let line_above = at.previous().and_then(line_of);
    (at < kernel.padding_from && line_above != Some(line)).then_some(line)
}

/// An instruction's text, with the registers at fault, the picked one and any match standing out.
/// Code that never ran stands back.
fn coloured(
    view: &View,
    at: InstId,
    search: Option<&Pattern>,
    highlights: &mut Highlights,
) -> Code {
    let kernel = &view.analysis().kernel;
    let inst = &kernel.insts[at];
    let text = isa::shown_text(kernel, at);
    let culprits = view.details.culprits_in(IdRange::single(at)).regs;
    let picked = RegSet::from_iter(view.picked);
    let mut emphases = Vec::new();
    for (role, regs) in [(Role::Culprit, culprits), (Role::Picked, picked)] {
        for access in inst.accesses.iter() {
            if access.regs().any(|reg| regs.contains(reg))
                && let Some(bytes) = isa::register_span(inst, access)
            {
                emphases.push(Emphasis { role, bytes });
            }
        }
    }
    if let Some(pattern) = search {
        let role = Role::Match;
        for bytes in pattern.spans(inst, &text) {
            emphases.push(Emphasis { role, bytes });
        }
    }
    if view
        .kernel
        .profile()
        .is_some_and(|it| it.at(at).never_ran())
    {
        emphases.push(Emphasis {
            role: Role::Dim,
            bytes: 0..text.len(),
        });
    }
    highlights.colour(kernel, at, text, &emphases)
}
