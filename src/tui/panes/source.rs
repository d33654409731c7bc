//! The source or the PTX beside the machine code.

use std::collections::BTreeMap;

use ratatui::layout::Rect;

use super::heat::HeatColumns;
use super::marks::{finding_mark, pressure_role};
use super::prose::Prose;
use crate::explain::lines::{LineCounts, Scope};
use crate::model::file_name;
use crate::rules::Finding;
use crate::session::Analysed;
use crate::theme::Role;
use crate::tui::areas::{below_headings, inside_border, rows_in_view, scrolled};
use crate::tui::canvas::{Canvas, Focus, RowWriter};
use crate::tui::pane_settings::Side;
use crate::tui::sources::Sources;
use crate::tui::text::styled;
use crate::tui::view::View;
use crate::words::findings::saving;
use crate::words::kernel::live_figure;
use crate::words::text::or_unknown;

const HEADINGS: &str = " insts peak line";
const INSTS_WIDTH: usize = 6;
const PEAK_WIDTH: usize = 5;
/// The width that the rest of a row keeps before the heat grows.
const WIDTH_BEFORE_HEAT: usize = 100;

const NO_PTX: &str =
    "This input carries no PTX. Compile with -lineinfo, and open the cubin itself.";
const NO_LINES: &str = "There is no line info. Compile with -lineinfo, and dump with nvdisasm -gi.";

pub struct SourcePane {
    area: Rect,
    focus: Focus,
}

impl SourcePane {
    pub fn new(area: Rect, focus: Focus, sources: &mut Sources) -> SourcePane {
        if let Some(shown) = &sources.shown
            && let Some(file) = sources.files.get(&shown.file)
            && let Some(text) = &file.lines
        {
            let cursor_row = (shown.cursor_line as usize).saturating_sub(1);
            sources.top = scrolled(sources.top, cursor_row, text.len(), below_headings(area));
        }
        SourcePane { area, focus }
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &View, sources: &Sources, side: Side) {
        let is_ptx = side == Side::Ptx;
        let (title, if_missing) = match side {
            Side::Ptx => ("PTX", NO_PTX),
            Side::Ttgir => (
                "TTGIR",
                "Only a kernel in Triton's cache has it, with line info.",
            ),
            Side::Source | Side::Outline => ("Source", NO_LINES),
        };
        let note = "the compiler's attribution is approximate";
        if sources.is_newer_than_binary() {
            canvas.titled_border(self.area, title, "", self.focus);
            let mut out = canvas.row(self.area, 0);
            out.skip(title.len() + 2);
            out.clipped(
                "newer than the binary: lines may have moved ",
                Role::Warning,
            );
        } else {
            canvas.titled_border(self.area, title, note, self.focus);
        }
        let Some(shown) = &sources.shown else {
            return self.draw_warning(canvas, if_missing);
        };
        let inner = inside_border(self.area);
        put_scope(&mut canvas.row(inner, 0), &shown.lines.scope, &view.kernel);
        let measured = view.kernel.heat();
        let for_heat = usize::from(inner.width).saturating_sub(WIDTH_BEFORE_HEAT);
        let heat = measured.map(|measured| HeatColumns::within(for_heat, measured));
        let mut headings = canvas.row(inner, 1);
        if let Some(heat) = heat {
            heat.put_headings(&mut headings);
        }
        headings.put(HEADINGS, Role::Dim);
        let Some(file) = sources.files.get(&shown.file) else {
            return;
        };
        let Some(text) = &file.lines else {
            let name = &shown.file;
            let warning =
                format!("{name} was not found. Name the folder that holds it with --source-dir.");
            return self.draw_warning(canvas, &warning);
        };

        let weights = shown
            .lines
            .counts
            .values()
            .map(|it| it.measured.heat.weight());
        let hottest = weights.max().unwrap_or(0);
        // The costliest of each line.
        let mut findings = BTreeMap::new();
        for finding in view
            .analysis()
            .findings
            .iter()
            .filter(|it| view.analysis().is_notable(it))
        {
            let own_line = finding
                .line
                .as_ref()
                .filter(|it| !is_ptx && it.file == shown.file)
                .map(|it| it.line);
            if let Some(line) = own_line
                .or(shown.lines.line_of[finding.at])
                .filter(|_| !finding.kind().is_of_launch())
            {
                let kept = findings.entry(line).or_insert(finding);
                if finding.price.map(|it| it.saving) > kept.price.map(|it| it.saving) {
                    *kept = finding;
                }
            }
        }
        let rows_area = below_headings(self.area);
        for (row, position) in rows_in_view(sources.top, text.len(), rows_area).enumerate() {
            let out = &mut canvas.row(rows_area, row);
            let number = position as u32 + 1;
            if number == shown.cursor_line {
                out.fill(Role::Cursor);
            }
            let counts = shown.lines.counts.get(&number);
            if let (Some(heat), Some(measured)) = (heat, measured) {
                match counts {
                    Some(counts) => heat.put(out, &counts.measured, hottest, measured),
                    None => out.skip(heat.width()),
                }
            }
            match counts {
                Some(counts) => put_counts(out, counts, &view.kernel),
                None => out.skip(INSTS_WIDTH + PEAK_WIDTH),
            }
            out.put(&format!("{number:5} "), Role::Dim);
            if is_ptx && let Some(counts) = counts {
                put_written_registers(out, counts);
            }
            if let Some(finding) = findings.get(&number) {
                put_finding(out, finding);
            }
            let never_ran = view.kernel.measured().is_some()
                && counts.is_some_and(|counts| counts.measured.heat.never_ran());
            match file.spans.get(position) {
                _ if never_ran => out.clipped(&text[position], Role::Dim),
                Some(spans) => out.clipped_spans(&text[position], spans),
                None => out.clipped(&text[position], Role::Text),
            }
        }
    }

    fn draw_warning(&self, canvas: &mut Canvas, warning: &str) {
        let sentences = [styled(Role::Warning, warning)];
        Prose::from_top(below_headings(self.area), &sentences).draw(canvas);
    }
}

/// Says which text this is. For PTX, it sets the virtual registers against the real ones.
fn put_scope(out: &mut RowWriter, scope: &Scope, kernel: &Analysed) {
    match scope {
        Scope::Ptx => {
            let virtual_count = or_unknown(kernel.virtual_registers);
            let peak = or_unknown(kernel.figures.peak_live());
            let allocated = or_unknown(kernel.figures.registers);
            out.put(&format!(" {virtual_count} virtual registers"), Role::Title);
            out.clipped(
                &format!(", really peak {peak} of {allocated} allocated"),
                Role::Text,
            );
        }
        Scope::Ttgir => out.clipped(
            " Triton's GPU IR, matched by each operation's place in the source",
            Role::Text,
        ),
        Scope::Source { file, callers } => {
            out.put(&format!(" {}", file_name(file)), Role::Title);
            let mut call_sites = String::new();
            for caller in callers {
                call_sites += &format!(", inlined at {caller}");
            }
            out.clipped(&call_sites, Role::Text);
        }
    }
}

/// ` ~31% uncoalesced-access`, or on a narrow row only its mark and its price.
fn put_finding(out: &mut RowWriter, finding: &Finding) {
    const ROOM_FOR_KIND: usize = 84;
    let mark = finding_mark(Some(finding.kind()));
    let price = finding
        .price
        .map_or(String::new(), |it| format!(" {}", saving(it.saving)));
    let kind = if out.room() >= ROOM_FOR_KIND {
        format!(" {}", finding.kind().name())
    } else {
        String::new()
    };
    out.right(&format!(" {}{price}{kind} ", mark.shape), mark.role);
}

fn put_counts(out: &mut RowWriter, counts: &LineCounts, kernel: &Analysed) {
    let insts = counts.insts.to_string();
    out.field(INSTS_WIDTH).right(&insts, Role::Number);
    let role = pressure_role(counts.peak, kernel.analysis().liveness.peak.live);
    out.field(PEAK_WIDTH)
        .right(&live_figure(kernel.analysis(), counts.peak), role);
}

/// Names the registers on the right, or counts them where the names would take half the row.
fn put_written_registers(out: &mut RowWriter, counts: &LineCounts) {
    if counts.writes.is_empty() {
        return;
    }
    let mut text = format!(" → {} ", counts.writes);
    if text.len() >= out.room() / 2 {
        text = format!(" → {} regs ", counts.writes.len());
    }
    out.right(&text, Role::Write);
}
