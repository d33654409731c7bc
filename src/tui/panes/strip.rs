//! The strip beside the listing, which maps the whole kernel. From left to right, a row has a mark where
//! the view or the main loop is, the pressure, a finding or a change, and the heat.

use std::ops::Range;

use ratatui::layout::Rect;

use super::marks::{finding_mark, put_pressure_bar, shade};
use crate::model::{IdRange, InstId};
use crate::session::Analysed;
use crate::theme::Role;
use crate::tui::canvas::Canvas;
use crate::tui::text::{Symbol, stall_symbol, symbol};
use crate::tui::totals::{StripTotals, Totals};
use crate::tui::view::View;

/// A narrower screen has no strip. From the second width on, its bar takes two cells.
const LEAST_SCREEN: u16 = 60;
const WIDE_SCREEN: u16 = 150;

pub fn width(screen_width: u16, kernel: &Analysed) -> u16 {
    let heat = if kernel.heat().is_some() { 1 } else { 0 };
    match screen_width {
        ..LEAST_SCREEN => 0,
        LEAST_SCREEN..WIDE_SCREEN => 3 + heat,
        WIDE_SCREEN.. => 4 + heat,
    }
}

/// A kernel is totalled once, in so many slices at most. A row of any height adds up some of them.
const MOST_SLICES: usize = 1024;

fn slice_count(view: &View) -> usize {
    view.analysis().kernel.code().len().min(MOST_SLICES)
}

fn insts_in_slices(view: &View, slices: Range<usize>) -> IdRange<InstId> {
    let insts = view.analysis().kernel.code().len();
    let start_of = |slice: usize| InstId::new(slice * insts / slice_count(view).max(1));
    IdRange::new(start_of(slices.start), start_of(slices.end))
}

/// A short kernel leaves the last rows empty.
fn slices_in_row(view: &View, row: usize, height: usize) -> Range<usize> {
    let count = slice_count(view);
    let start_of = |row: usize| (row * count.max(height) / height.max(1)).min(count);
    start_of(row)..start_of(row + 1)
}

/// The instructions that one of `height` rows stands for.
pub fn insts_in_row(view: &View, row: usize, height: usize) -> IdRange<InstId> {
    insts_in_slices(view, slices_in_row(view, row, height))
}

fn totals(view: &mut View, height: usize) -> StripTotals {
    let mut slices = std::mem::take(&mut view.strip.slices);
    for slice in slices.len()..slice_count(view) {
        let insts = insts_in_slices(view, slice..slice + 1);
        slices.push(Totals::of(&view.kernel, view.comparison.as_deref(), insts));
    }
    let mut rows = vec![Totals::default(); height];
    for (row, total) in rows.iter_mut().enumerate() {
        for slice in &slices[slices_in_row(view, row, height)] {
            total.add(slice);
        }
    }
    StripTotals { slices, rows }
}

pub struct Strip {
    pub area: Rect,
    /// The first cell of each row.
    places: Vec<Symbol>,
}

impl Strip {
    pub fn new(area: Rect, view: &mut View) -> Strip {
        let height = if area.is_empty() {
            0
        } else {
            usize::from(area.height)
        };
        if height > 0 && view.strip.rows.len() != height {
            view.strip = totals(view, height);
        }
        let last_row = (view.scroll.listing + height)
            .min(view.rows.count)
            .saturating_sub(1);
        let first = view.rows.insts(view.scroll.listing).start;
        let in_view = IdRange::new(first, view.rows.insts(last_row).end);
        let main_loop = main_loop_extent(view);
        let mut places = Vec::new();
        for row in 0..height {
            let insts = insts_in_row(view, row, height);
            let overlaps =
                |other: IdRange<InstId>| insts.start.max(other.start) < insts.end.min(other.end);
            places.push(if overlaps(in_view) {
                symbol('┃', Role::Accent)
            } else if main_loop.is_some_and(overlaps) {
                symbol('│', Role::Branch)
            } else {
                Symbol::BLANK
            });
        }
        Strip { area, places }
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &View) {
        let weights = view.strip.rows.iter().filter_map(|it| it.measured.as_ref());
        let hottest = weights.map(|it| it.heat.weight()).max();
        for (row, (&place, totals)) in self.places.iter().zip(&view.strip.rows).enumerate() {
            let out = &mut canvas.row(self.area, row);
            out.put_symbol(place);
            if let (Some(total), Some(hottest)) = (&totals.measured, hottest) {
                let group = total.heat.stalls.largest_group();
                let role = group.map_or(Role::Memory, |it| stall_symbol(it).role);
                let shape = shade(total.heat.weight(), hottest);
                out.right_field(1).put_symbol(symbol(shape, role));
            }
            let cells = out.room().saturating_sub(1);
            put_pressure_bar(out, totals.peak, view.analysis().liveness.peak.live, cells);
            // Unlike the marks in the margin, these say nothing of the row beside them.
            out.put_symbol(match totals.gravest_finding {
                _ if totals.has_changed => symbol('·', Role::Accent),
                None => Symbol::BLANK,
                gravest => symbol('·', finding_mark(gravest).role),
            });
        }
    }
}

/// From the main loop's header to the branch that closes it.
fn main_loop_extent(view: &View) -> Option<IdRange<InstId>> {
    let analysis = view.analysis();
    let id = analysis.structure.main_loop?;
    let latch = &analysis.cfg.blocks[analysis.loops.all[id].latch];
    Some(IdRange::new(analysis.loop_start(id), latch.insts.end))
}
