//! The rows of the outline: the nodes of the kernel's tree that no fold hides.

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};

use super::details::block::loop_change_notes;
use super::keys::Motion;
use super::text::{Styled, styled};
use super::totals::Totals;
use crate::analysis::flow::cfg::Reach;
use crate::explain::outline::{NodeId, NodeKind, Tree, is_landmark};
use crate::model::{BlockId, InstId};
use crate::session::{Analysed, Comparison};
use crate::theme::Role;
use crate::words::kernel::role_title;

pub struct Row {
    pub node: NodeId,
    /// For a line about the open loop above it.
    pub note: Option<Styled>,
    /// How many open nodes with a row of their own are around it, and how many of those end here.
    pub depth: usize,
    pub ends: usize,
}

pub struct Outline {
    kernel: Arc<Analysed>,
    comparison: Option<Arc<Comparison>>,
    pub totals: IndexVec<NodeId, Totals>,
    /// What each role does.
    pub role_titles: Vec<String>,
    pub is_open: IndexVec<NodeId, bool>,
    /// Empty until `fit` has been called.
    pub rows: Vec<Row>,
    /// A node shares its first instruction with its first child, so the cursor does not tell which is meant.
    chosen: Option<NodeId>,
}

fn totals_of(kernel: &Analysed, comparison: Option<&Comparison>) -> IndexVec<NodeId, Totals> {
    let (tree, analysis) = (&kernel.outline, kernel.analysis());
    let mut totals = index_vec![Totals::default(); tree.nodes.len()];
    for (block, &leaf) in tree.leaf_of.iter_enumerated() {
        let insts = analysis.cfg.blocks[block].insts;
        totals[leaf].add(&Totals::of(kernel, comparison, insts));
    }
    for (id, node) in tree.nodes.iter_enumerated() {
        if let Some(parent) = node.parent {
            let own = totals[id].clone();
            totals[parent].add(&own);
        }
    }
    totals
}

impl Outline {
    pub fn new(kernel: Arc<Analysed>, comparison: Option<Arc<Comparison>>) -> Outline {
        let tree = &kernel.outline;
        let analysis = kernel.analysis();
        let totals = totals_of(&kernel, comparison.as_deref());
        let roles = analysis.roles().all.iter();
        Outline {
            totals,
            role_titles: roles.map(|role| role_title(analysis, role)).collect(),
            is_open: index_vec![false; tree.nodes.len()],
            rows: Vec::new(),
            chosen: None,
            kernel,
            comparison,
        }
    }

    /// After an estimate or the prices have come.
    pub fn count_again(&mut self) {
        self.totals = totals_of(&self.kernel, self.comparison.as_deref());
    }

    fn tree(&self) -> &Tree {
        &self.kernel.outline
    }

    /// The first time, unfolds as much as fits in `height` rows. The way to the cursor comes first, then the
    /// other roles and loops, and then blocks.
    pub fn fit(&mut self, height: usize, cursor: InstId) {
        if !self.rows.is_empty() {
            return;
        }
        let tree = self.kernel.outline.clone();
        let mut is_at_cursor = index_vec![false; tree.nodes.len()];
        for id in tree.ancestry(self.leaf_at(cursor)) {
            is_at_cursor[id] = true;
        }
        let mut depths = index_vec![0; tree.nodes.len()];
        for (id, node) in tree.nodes.iter_enumerated().rev() {
            depths[id] = node.parent.map_or(0, |parent| depths[parent] + 1);
        }
        let mut candidates: Vec<NodeId> = tree.nodes.indices().collect();
        candidates.retain(|&id| !tree.nodes[id].children.is_empty());
        candidates
            .sort_by_cached_key(|&id| (!self.holds_landmark(id), !is_at_cursor[id], depths[id]));

        let mut rows = tree.roots.len();
        for id in candidates {
            let node = &tree.nodes[id];
            if node.parent.is_some_and(|parent| !self.is_open[parent]) {
                continue;
            }
            let with_it = rows - 1 + self.heading(id).len() + node.children.len();
            if with_it <= height || (is_at_cursor[id] && self.holds_landmark(id)) {
                self.is_open[id] = true;
                rows = with_it;
            }
        }
        self.list_rows();
    }

    fn holds_landmark(&self, id: NodeId) -> bool {
        let nodes = &self.tree().nodes;
        let mut children = nodes[id].children.iter();
        children.any(|&child| is_landmark(self.kernel.analysis(), nodes[child].kind))
    }

    /// The rows that an open node has before its children: its own, and its notes. A stretch has none.
    fn heading(&self, id: NodeId) -> Vec<Option<Styled>> {
        let mut rows = vec![None];
        match self.tree().nodes[id].kind {
            NodeKind::Stretch => rows.clear(),
            NodeKind::Loop(loop_id) => {
                if !self.holds_landmark(id)
                    || self.kernel.analysis().structure.main_loop == Some(loop_id)
                {
                    rows.push(Some(styled(
                        Role::Dim,
                        self.kernel.mixes.loops[loop_id].describe(),
                    )));
                }
                if let Some(comparison) = &self.comparison {
                    for note in loop_change_notes(comparison, loop_id) {
                        rows.push(Some(styled(Role::Warning, note)));
                    }
                }
            }
            _ => {}
        }
        rows
    }

    /// Walks the tree with a stack of its own, since branches can nest deeper than calls can.
    fn list_rows(&mut self) {
        enum Step {
            Enter(NodeId),
            Leave,
        }

        let tree = self.tree();
        let blocks = &self.kernel.analysis().cfg.blocks;
        let mut rows: Vec<Row> = Vec::new();
        let mut depth = 0;
        let mut steps: Vec<Step> = tree.roots.iter().rev().copied().map(Step::Enter).collect();
        while let Some(step) = steps.pop() {
            let Step::Enter(node) = step else {
                depth -= 1;
                if let Some(last) = rows.last_mut() {
                    last.ends += 1;
                }
                continue;
            };
            if matches!(tree.nodes[node].kind, NodeKind::Block(id) if blocks[id].reach == Reach::Padding && id != BlockId::FIRST)
            {
                continue;
            }
            let heading = if self.is_open[node] {
                self.heading(node)
            } else {
                vec![None]
            };
            let has_rail = self.is_open[node] && !heading.is_empty();
            for note in heading {
                let depth = if note.is_some() { depth + 1 } else { depth };
                rows.push(Row {
                    node,
                    note,
                    depth,
                    ends: 0,
                });
            }
            if has_rail {
                depth += 1;
                steps.push(Step::Leave);
            }
            if self.is_open[node] {
                steps.extend(
                    tree.nodes[node]
                        .children
                        .iter()
                        .rev()
                        .copied()
                        .map(Step::Enter),
                );
            }
        }
        self.rows = rows;
    }

    fn leaf_at(&self, at: InstId) -> NodeId {
        self.tree().leaf_of[self.kernel.analysis().cfg.block_of(at)]
    }

    fn start_of(&self, id: NodeId) -> InstId {
        let entry: BlockId = self.tree().nodes[id].entry;
        self.kernel.analysis().cfg.blocks[entry].insts.start
    }

    /// The node that the user has moved to, or else the outermost fold around the cursor, or else its block.
    fn node_at(&self, cursor: InstId) -> NodeId {
        if let Some(chosen) = self.chosen
            && self.start_of(chosen) == cursor
        {
            return chosen;
        }
        let leaf = self.leaf_at(cursor);
        let closed = self.tree().ancestry(leaf).filter(|&id| !self.is_open[id]);
        closed.last().unwrap_or(leaf)
    }

    pub fn row_at(&self, cursor: InstId) -> usize {
        let node = self.node_at(cursor);
        self.rows
            .iter()
            .position(|row| row.node == node)
            // The padding has no row.
            .unwrap_or(self.rows.len().saturating_sub(1))
    }

    /// Selects the node in a row, and returns where the cursor goes.
    pub fn choose_row(&mut self, row: usize) -> Option<InstId> {
        let node = self.rows.get(row)?.node;
        self.chosen = Some(node);
        Some(self.start_of(node))
    }

    /// Like `choose_row`, for the row that a motion leads to. Notes are skipped.
    pub fn choose_after(&mut self, cursor: InstId, motion: Motion, page: usize) -> Option<InstId> {
        let from = self.row_at(cursor);
        let mut row = motion.apply(from, self.rows.len(), page);
        // A note is never last, since the loop's blocks follow it.
        while row > from && self.rows[row].note.is_some() {
            row += 1;
        }
        self.choose_row(row)
    }

    /// Returns whether there was a fold at the cursor.
    pub fn unfold(&mut self, cursor: InstId) -> bool {
        let id = self.node_at(cursor);
        if self.is_open[id] || self.tree().nodes[id].children.is_empty() {
            return false;
        }
        self.is_open[id] = true;
        // An open stretch has no row to stay on.
        self.chosen = (self.tree().nodes[id].kind != NodeKind::Stretch).then_some(id);
        self.list_rows();
        true
    }

    /// Folds the node at the cursor or, where that is not open, the one around it.
    pub fn fold(&mut self, cursor: InstId) {
        let ancestry = self.tree().ancestry(self.node_at(cursor));
        let open: Vec<NodeId> = ancestry.filter(|&id| self.is_open[id]).take(1).collect();
        if let [id] = open[..] {
            self.is_open[id] = false;
            self.chosen = None;
            self.list_rows();
        }
    }
}
