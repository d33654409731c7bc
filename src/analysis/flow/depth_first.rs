//! The depth-first search from a kernel's entries, which orders its blocks and tells where its loops are.

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::cfg::Block;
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
    pub fn of(blocks: &IndexVec<BlockId, Block>) -> DepthFirstTree {
        enum Step {
            Enter(BlockId),
            Leave(BlockId),
        }

        let mut tree = DepthFirstTree {
            subtree: index_vec![0..0; blocks.len()],
            ..DepthFirstTree::default()
        };
        let entries = blocks.indices().filter(|&id| blocks[id].is_entry);
        let mut steps: Vec<Step> = entries.rev().map(Step::Enter).collect();
        while let Some(step) = steps.pop() {
            let position = tree.preorder.len();
            match step {
                Step::Enter(id) if tree.subtree[id].is_empty() => {
                    tree.subtree[id] = position..position + 1;
                    tree.preorder.push(id);
                    steps.push(Step::Leave(id));
                    steps.extend(blocks[id].succs.iter().rev().copied().map(Step::Enter));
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

    /// Whether `block` is `top` or one of its descendants.
    pub fn is_under(&self, block: BlockId, top: BlockId) -> bool {
        self.subtree[top].contains(&self.subtree[block].start)
    }
}
