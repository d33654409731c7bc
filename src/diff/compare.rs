//! Makes the diff of two kernels, and finds an instruction of one in the other.

use index_vec::{IndexVec, index_vec};

use super::classify;
use super::graph::Graph;
use super::matcher;
use super::matching::Matching;
use super::rows::{Change, Counts, Row};
use crate::analysis::Analysis;
use crate::model::{InstId, Unit};

/// This many moved rows are as much trouble to a reader as one changed row.
const MOVES_PER_CHANGE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlindSpot {
    /// It is not known which registers some instructions read and write.
    UnknownCode,
    /// More writers reach a read than are compared.
    ManyWriters,
}

#[derive(Clone, Debug)]
pub struct Diff {
    /// In the new kernel's order, with each removed row where it used to stand. Padding is left out.
    pub rows: Vec<Row>,
    pub counts: Counts,
    /// Why a change of a value may hide among the renamed registers.
    pub blind_spot: Option<BlindSpot>,
    /// Constants differ that only words which could not be decoded may read.
    pub literals_differ: bool,
    /// For each instruction, its position in `rows`.
    row_of_old: IndexVec<InstId, usize>,
    row_of_new: IndexVec<InstId, usize>,
}

impl Diff {
    pub fn of(old: &Analysis, new: &Analysis) -> Diff {
        let is_decoded = old.kernel.is_decoded() && new.kernel.is_decoded();
        let graphs = [Graph::of(old), Graph::of(new)];
        let mut insts = old.kernel.insts.iter().chain(&new.kernel.insts);
        let blind_spot = if insts.any(|inst| inst.unit == Unit::Unknown) {
            Some(BlindSpot::UnknownCode)
        } else {
            graphs
                .iter()
                .any(Graph::has_dropped_origins)
                .then_some(BlindSpot::ManyWriters)
        };
        let [old_literals, new_literals] = [old, new].map(|it| &it.kernel.resources.literals);
        Diff {
            blind_spot,
            literals_differ: !is_decoded && old_literals != new_literals,
            ..Diff::of_graphs(&graphs[0], &graphs[1])
        }
    }

    fn of_graphs(old: &Graph, new: &Graph) -> Diff {
        let by_dataflow = || Diff::from_matching(old, new, &matcher::by_dataflow(old, new));
        if old.nodes.len() != new.nodes.len() {
            return by_dataflow();
        }

        // Kernels of equal length often line up row for row. That is quick to try, and with one
        // change at most it is good enough.
        let by_position = Diff::from_matching(old, new, &matcher::by_position(old, new));
        if by_position.cost() <= 1 {
            return by_position;
        }
        let by_dataflow = by_dataflow();
        if by_dataflow.cost() < by_position.cost() {
            by_dataflow
        } else {
            by_position
        }
    }

    fn from_matching(old: &Graph, new: &Graph, matching: &Matching) -> Diff {
        let rows = classify::rows(old, new, matching);
        let mut counts = Counts::default();
        let mut row_of_old = index_vec![0; old.nodes.len()];
        let mut row_of_new = index_vec![0; new.nodes.len()];
        for (position, row) in rows.iter().enumerate() {
            counts.add_row(row.change);
            if let Some(at) = row.old {
                row_of_old[at] = position;
            }
            if let Some(at) = row.new {
                row_of_new[at] = position;
            }
        }
        Diff {
            rows,
            counts,
            blind_spot: None,
            literals_differ: false,
            row_of_old,
            row_of_new,
        }
    }

    /// How much there is for a reader to look at.
    fn cost(&self) -> usize {
        self.counts.of(Change::Changed)
            + self.counts.of(Change::Added)
            + self.counts.of(Change::Removed)
            + self.counts.of(Change::Moved).div_ceil(MOVES_PER_CHANGE)
    }

    /// The position in `rows` of an instruction of the new kernel; `None` for padding.
    pub fn row_of_new(&self, at: InstId) -> Option<usize> {
        self.row_of_new.get(at).copied()
    }

    /// How an instruction of the new kernel has changed.
    pub fn change_at(&self, at: InstId) -> Change {
        match self.row_of_new(at) {
            Some(row) => self.rows[row].change,
            None => Change::Same,
        }
    }

    /// The new place of an old instruction; `None` where it is gone.
    pub fn counterpart(&self, old: InstId) -> Option<InstId> {
        let row = *self.row_of_old.get(old)?;
        self.rows[row].new
    }

    /// The new place of an old instruction or, where it is gone, the nearest that there is.
    pub fn nearest_counterpart(&self, old: InstId) -> InstId {
        match self.row_of_old.get(old) {
            Some(&row) => self.nearest_new(row),
            // Padding comes after the last row.
            None => self.nearest_new(self.rows.len()),
        }
    }

    /// The first instruction of the new kernel from this row on, or else the last one before it.
    pub fn nearest_new(&self, row: usize) -> InstId {
        let (above, from_here) = self.rows.split_at(row);
        let next = from_here.iter().find_map(|row| row.new);
        let previous = || above.iter().rev().find_map(|row| row.new);
        next.or_else(previous).unwrap_or(InstId::FIRST)
    }
}
