//! The columns to the left of the registers: counts of what is live, and a lane for each counter.

use super::rows::Row;
use crate::analysis::Analysis;
use crate::model::Counter;
use crate::theme::Role;
use crate::tui::canvas::RowWriter;
use crate::tui::panes::marks::pressure_role;
use crate::tui::text::symbol;
use crate::words::kernel::live_figure;

const COUNT_WIDTH: usize = 4;
/// A narrower pane has only the count of live registers.
const WIDTH_FOR_ALL_COUNTS: u16 = 28;
const WIDTH_FOR_COUNTERS: u16 = 34;

#[derive(Clone, Copy)]
enum Count {
    Live,
    Needed,
    SpillSlots,
}

impl Count {
    fn title(self) -> &'static str {
        match self {
            Count::Live => "live",
            Count::Needed => "need",
            Count::SpillSlots => "slot",
        }
    }

    fn value(self, row: &Row) -> u16 {
        match self {
            Count::Live => row.pressure.live,
            Count::Needed => row.pressure.needed,
            Count::SpillSlots => row.live_slots,
        }
    }

    /// A count stands back where it says nothing new.
    fn role(self, row: &Row, peak: u16) -> Role {
        if self.value(row) == 0 {
            return Role::Unneeded;
        }
        match self {
            Count::Live => pressure_role(row.pressure.live, peak),
            Count::Needed if row.pressure.needed == row.pressure.live => Role::Unneeded,
            Count::Needed => Role::Text,
            Count::SpillSlots => Role::Warning,
        }
    }
}

pub struct Margin {
    counts: Vec<Count>,
    counters: Vec<Counter>,
}

impl Margin {
    pub fn new(analysis: &Analysis, pane_width: u16) -> Margin {
        let mut margin = Margin {
            counts: vec![Count::Live],
            counters: Vec::new(),
        };
        if pane_width >= WIDTH_FOR_ALL_COUNTS {
            margin.counts.push(Count::Needed);
            if !analysis.spills.all.is_empty() {
                margin.counts.push(Count::SpillSlots);
            }
        }
        if pane_width >= WIDTH_FOR_COUNTERS {
            margin.counters = analysis.waits.used.iter().collect();
        }
        margin
    }

    /// Each count has a space after it, and so have the counters. The last of those spaces is
    /// where the matrix points to registers that are out of view.
    pub fn width(&self) -> usize {
        let mut width = self.counts.len() * (COUNT_WIDTH + 1);
        if !self.counters.is_empty() {
            width += self.counters.len() + 1;
        }
        width
    }

    pub fn put_headings(&self, out: &mut RowWriter) {
        let titles: Vec<&str> = self.counts.iter().map(|count| count.title()).collect();
        out.put(&titles.join(" "), Role::Dim);
        out.skip(1);
        for counter in &self.counters {
            out.put_symbol(symbol(counter.symbol(), Role::Barrier));
        }
    }

    /// Writes all but the last cell.
    pub fn put_row(&self, out: &mut RowWriter, row: &Row, analysis: &Analysis) {
        for (position, count) in self.counts.iter().enumerate() {
            let width = if position == 0 {
                COUNT_WIDTH
            } else {
                COUNT_WIDTH + 1
            };
            let role = count.role(row, analysis.liveness.peak.live);
            out.field(width)
                .right(&live_figure(analysis, count.value(row)), role);
        }
        if !self.counters.is_empty() {
            out.skip(1);
        }
        for &counter in &self.counters {
            let shape = if row.signals.contains(counter) {
                '●'
            } else if row.waits.contains(counter) {
                '×'
            } else if analysis.waits.outstanding[row.insts.start].contains(counter) {
                '│'
            } else {
                ' '
            };
            let is_culprit = row.culprits.counters.contains(counter);
            let role = if is_culprit {
                Role::Culprit
            } else {
                Role::Barrier
            };
            out.put_symbol(symbol(shape, role));
        }
    }
}
