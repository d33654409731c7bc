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

    /// For each block, the nearest one on every path to it from a root, by Cooper, Harvey and Kennedy's
    /// "A simple, fast dominance algorithm" (2001). `before` gives the edges of the search the other way round.
    pub fn dominators<'a>(
        &self,
        is_root: &IndexVec<BlockId, bool>,
        before: impl Fn(BlockId) -> &'a [BlockId],
    ) -> IndexVec<BlockId, Option<BlockId>> {
        // Blocks go by their positions in postorder, and `top` stands above all roots.
        let top = self.postorder.len();
        let mut position = index_vec![None; is_root.len()];
        for (number, &block) in self.postorder.iter().enumerate() {
            position[block] = Some(number);
        }
        let mut above: Vec<Option<usize>> = vec![None; top];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (number, &block) in self.postorder.iter().enumerate().rev() {
                let preds = before(block).iter().filter_map(|&it| position[it]);
                let placed = preds.filter(|&it| above[it].is_some());
                let arriving = placed.chain(is_root[block].then_some(top));
                let common = arriving.reduce(|one, other| common_ancestor(&above, one, other));
                has_changed |= std::mem::replace(&mut above[number], common) != common;
            }
        }
        let dominator = |it: Option<usize>| self.postorder.get(above[it?]?).copied();
        position.into_iter().map(dominator).collect()
    }

    /// Whether `block` is `top` or one of its descendants.
    pub fn is_under(&self, block: BlockId, top: BlockId) -> bool {
        self.subtree[top].contains(&self.subtree[block].start)
    }
}

/// In a tree where each node's parent has a higher number, and the top's is the length of `above`.
fn common_ancestor(above: &[Option<usize>], mut one: usize, mut other: usize) -> usize {
    while one != other {
        let lower = if one < other { &mut one } else { &mut other };
        *lower = above[*lower].unwrap_or(above.len());
    }
    one
}
