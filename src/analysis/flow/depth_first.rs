//! A depth-first search of the blocks, from which their order, their loops and their dominators follow.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use crate::model::BlockId;

#[derive(Clone, Debug, Default)]
pub struct DepthFirstTree {
    pub preorder: Vec<BlockId>,
    pub postorder: Vec<BlockId>,
    /// The positions in `preorder` of each block and its descendants; empty until it is visited.
    subtree: IndexVec<BlockId, Range<usize>>,
}

impl DepthFirstTree {
    /// Searches with a stack of its own, since a kernel can have more blocks than the call stack has room for.
    pub fn of<'a>(
        is_root: &IndexVec<BlockId, bool>,
        next: impl Fn(BlockId) -> &'a [BlockId],
    ) -> DepthFirstTree {
        enum Step {
            Enter(BlockId),
            Leave(BlockId),
        }

        let mut tree = DepthFirstTree {
            subtree: index_vec![0..0; is_root.len()],
            ..DepthFirstTree::default()
        };
        let roots = is_root.indices().filter(|&id| is_root[id]);
        let mut steps: Vec<Step> = roots.rev().map(Step::Enter).collect();
        while let Some(step) = steps.pop() {
            let position = tree.preorder.len();
            match step {
                Step::Enter(id) if tree.subtree[id].is_empty() => {
                    tree.subtree[id] = position..position + 1;
                    tree.preorder.push(id);
                    steps.push(Step::Leave(id));
                    steps.extend(next(id).iter().rev().copied().map(Step::Enter));
                }
                Step::Enter(_) => {}
                Step::Leave(id) => {
                    tree.subtree[id].end = position;
                    tree.postorder.push(id);
                }
            }
        }
        tree
    }

    /// For each block, the nearest one on every path to it from a root, by the algorithm Semi-NCA of Georgiadis,
    /// Tarjan and Werneck's "Finding dominators in practice" (2006). `before` gives the edges of the search the other way round.
    pub fn dominators<'a>(
        &self,
        is_root: &IndexVec<BlockId, bool>,
        before: impl Fn(BlockId) -> &'a [BlockId],
    ) -> IndexVec<BlockId, Option<BlockId>> {
        // Blocks are numbered from 1 in preorder, and 0 stands above all roots.
        let number = |it: BlockId| self.subtree[it].clone().next().map(|it| it + 1);
        let count = self.preorder.len() + 1;
        let (mut above, mut semi) = (vec![0; count], vec![0; count]);
        let mut shortcuts = vec![Shortcut::default(); count];
        for (own, &block) in (1..count).zip(&self.preorder).rev() {
            let preds = before(block).iter().filter_map(|&it| number(it));
            let preds = preds.chain(is_root[block].then_some(0));
            // The predecessors that come earlier are ancestors, and the last of them is the parent.
            above[own] = preds.clone().filter(|&it| it < own).max().unwrap_or(0);
            let semis = preds.map(|it| lowest_semi(&mut shortcuts, it, own));
            semi[own] = semis.min().unwrap_or(0);
            shortcuts[own] = Shortcut {
                ancestor: above[own],
                lowest_semi: semi[own],
            };
        }
        for own in 1..count {
            while above[own] > semi[own] {
                above[own] = above[above[own]];
            }
        }
        let dominator = |it| Some(self.preorder[above[number(it)?].checked_sub(1)?]);
        is_root.indices().map(dominator).collect()
    }

    /// Whether `block` is `top` or one of its descendants.
    pub fn is_under(&self, block: BlockId, top: BlockId) -> bool {
        self.subtree[top].contains(&self.subtree[block].start)
    }
}

/// A way up the tree, with the lowest semidominator of the blocks on it before `ancestor`.
#[derive(Clone, Copy, Default)]
struct Shortcut {
    ancestor: usize,
    lowest_semi: usize,
}

/// Of `block` and its ancestors, as far as they come after `last`. Each search halves the way for the next.
fn lowest_semi(shortcuts: &mut [Shortcut], mut block: usize, last: usize) -> usize {
    let mut lowest = block;
    while block > last {
        let own = shortcuts[block];
        if own.ancestor > last {
            shortcuts[block] = shortcuts[own.ancestor];
            shortcuts[block].lowest_semi = shortcuts[block].lowest_semi.min(own.lowest_semi);
        }
        lowest = lowest.min(shortcuts[block].lowest_semi);
        block = shortcuts[block].ancestor;
    }
    lowest
}
