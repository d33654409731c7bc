//! The columns of a profile: a share of the samples, a bar that is split by their reasons, how
//! often the code ran, and with how many lanes.

use strum::VariantArray;

use crate::explain::profile::hot::{Measured, Total};
use crate::model::{Heat, StallGroup};
use crate::theme::Role;
use crate::tui::canvas::RowWriter;
use crate::tui::text::{Symbol, stall_symbol, symbol};
use crate::words::measured::{share, short_count};

const SHARE_WIDTH: usize = 5;
const RUNS_WIDTH: usize = 6;
const LANES_WIDTH: usize = 3;

#[derive(Clone, Copy)]
pub struct HeatColumns {
    bar_cells: usize,
    shows_runs: bool,
    /// Each figure then has a `~`.
    is_estimate: bool,
}

impl HeatColumns {
    /// The most that fits in `room` cells. The least is a share with a bar of one cell.
    pub fn within(room: usize, measured: &Measured) -> HeatColumns {
        const LEAST_BAR_BESIDE_RUNS: usize = 4;
        const LONGEST_BAR: usize = 10;

        let beside_share = room.saturating_sub(SHARE_WIDTH);
        let beside_runs = beside_share.saturating_sub(RUNS_WIDTH + LANES_WIDTH);
        let shows_runs = measured.launch.executed.is_some()
            && !measured.is_estimate
            && beside_runs >= LEAST_BAR_BESIDE_RUNS;
        let for_bar = if shows_runs {
            beside_runs
        } else {
            beside_share
        };
        HeatColumns {
            bar_cells: for_bar.clamp(
                1,
                if measured.is_estimate {
                    LEAST_BAR_BESIDE_RUNS
                } else {
                    LONGEST_BAR
                },
            ),
            is_estimate: measured.is_estimate,
            shows_runs,
        }
    }

    pub fn width(self) -> usize {
        let runs_width = if self.shows_runs {
            RUNS_WIDTH + LANES_WIDTH
        } else {
            0
        };
        SHARE_WIDTH + self.bar_cells + runs_width
    }

    pub fn put_headings(self, out: &mut RowWriter) {
        let mut heat_field = out.field(SHARE_WIDTH + self.bar_cells);
        heat_field.put(if self.is_estimate { " ~heat" } else { " heat" }, Role::Dim);
        if self.shows_runs {
            out.field(RUNS_WIDTH).right("runs", Role::Dim);
            out.field(LANES_WIDTH).right("ln", Role::Dim);
        }
    }

    /// The bar is full at a weight of `most`.
    pub fn put(self, out: &mut RowWriter, total: &Total, most: u64, measured: &Measured) {
        let weight = total.heat.weight();
        let mut share_field = out.field(SHARE_WIDTH);
        // A share that rounds to nothing has only its bar, or most rows would be figures.
        let has_figure = measured.is_noticeable(weight);
        if has_figure {
            let role = if weight > most / 2 {
                Role::Fault
            } else if weight > most / 8 {
                Role::Text
            } else {
                Role::Dim
            };
            let mark = if self.is_estimate { "~" } else { "" };
            share_field.right(
                &format!("{mark}{}", share(weight, measured.launch.weight())),
                role,
            );
        }
        let mut bar_field = out.field(self.bar_cells);
        // An estimate gives every instruction some samples.
        if has_figure || !self.is_estimate {
            for cell in bar(&total.heat, most, self.bar_cells) {
                bar_field.put_symbol(cell);
            }
        }
        if self.shows_runs {
            put_runs(out, total);
        }
    }
}

fn put_runs(out: &mut RowWriter, total: &Total) {
    /// With fewer lanes, most of the warp idles.
    const FEW_LANES: f64 = 16.0;

    let runs = total.runs.map(short_count).unwrap_or_default();
    out.field(RUNS_WIDTH).right(&runs, Role::Dim);
    let mut lanes_field = out.field(LANES_WIDTH);
    if let Some(lanes) = total.heat.lanes() {
        let role = if lanes < FEW_LANES {
            Role::Warning
        } else {
            Role::Dim
        };
        lanes_field.right(&format!("{lanes:.0}"), role);
    }
}

/// Each cell shows the group of the sample in its middle, with the samples lined up by group. A
/// single cell shows the largest group.
fn bar(heat: &Heat, most: u64, full_cells: usize) -> Vec<Symbol> {
    let weight = heat.weight();
    if weight == 0 {
        return Vec::new();
    }
    let length = (weight as f64 / most.max(weight) as f64 * full_cells as f64).round() as usize;
    let largest_group = heat.stalls.largest_group();
    let Some(main_symbol) = largest_group.map(stall_symbol) else {
        let shape = if length == 0 { '▏' } else { '█' };
        return vec![symbol(shape, Role::Memory); length.max(1)];
    };
    match length {
        0 => return vec![symbol('▏', main_symbol.role)],
        1 => return vec![main_symbol],
        _ => {}
    }
    let mut cells = Vec::new();
    let mut samples_so_far = 0.0;
    for &group in StallGroup::VARIANTS {
        samples_so_far += heat.stalls.in_group(group) as f64;
        let end = samples_so_far / heat.stalls.total() as f64 * length as f64;
        cells.resize(end.round() as usize, stall_symbol(group));
    }
    cells
}
