//! The loop nest, by Havlak's "Nesting of reducible and irreducible loops" (1997).

use std::ops::Range;

use index_vec::{IndexVec, index_vec};

use super::cfg::{Cfg, Reach};
use crate::model::{BlockId, LoopId};

#[derive(Clone, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: usize,
    /// Control can enter it other than through its header.
    pub irreducible: bool,
    /// The last block that branches back to the header.
    pub latch: BlockId,
    /// Its own number and those of the loops inside it, in a preorder of the nest.
    nest: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Loops {
    /// A loop comes before the loops around it.
    pub all: IndexVec<LoopId, Loop>,
    innermost: IndexVec<BlockId, Option<LoopId>>,
}

impl Loops {
    pub fn of(cfg: &Cfg) -> Loops {
        let mut loops = Loops {
            all: IndexVec::new(),
            innermost: index_vec![None; cfg.blocks.len()],
        };
        loops.find(cfg);
        // Each loop takes the next numbers of its parent, which are then moved to where that starts.
        let mut count = 0;
        for id in loops.all.indices() {
            let size = loops.all[id].nest.len();
            let end = loops.all[id]
                .parent
                .map_or(&mut count, |it| &mut loops.all[it].nest.end);
            *end += size;
            loops.all[id].nest = *end - size..*end;
        }
        for id in loops.all.indices().rev() {
            if let Some(parent) = loops.all[id].parent {
                debug_assert!(id < parent);
                let (depth, start) = (loops.all[parent].depth, loops.all[parent].nest.start);
                let own = &mut loops.all[id];
                own.depth = depth + 1;
                own.nest = start + own.nest.start..start + own.nest.end;
            }
        }
        loops
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// The loops around a block, innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    /// Whether a block is in a loop, or in one nested inside it.
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.innermost[block].is_some_and(|it| self.all[id].nest.contains(&self.all[it].nest.start))
    }

    /// How many loops lie around a block.
    pub fn depth(&self, block: BlockId) -> usize {
        self.innermost[block].map_or(0, |id| self.all[id].depth)
    }

    /// Whether going from one block to another starts a new iteration of a loop.
    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost[to].is_some_and(|id| self.all[id].header == to && self.contains(id, from))
    }

    /// Finds the loops from the inside out. A header is a block with an edge from below it in the
    /// depth-first tree, and its loop is what reaches such an edge without leaving its subtree.
    fn find(&mut self, cfg: &Cfg) {
        let tree = &cfg.tree;
        // Each finished loop is collapsed into its header, and keeps the edges that enter it elsewhere.
        let mut collapsed_into: IndexVec<BlockId, BlockId> = cfg.blocks.indices().collect();
        let mut side_entries: IndexVec<BlockId, Vec<BlockId>> =
            index_vec![Vec::new(); cfg.blocks.len()];
        for &header in tree.preorder.iter().rev() {
            let reach = cfg.blocks[header].reach;
            if reach == Reach::Padding {
                continue;
            }
            let preds = cfg.blocks[header].preds.iter().copied();
            let latches: Vec<BlockId> = preds.filter(|&pred| tree.is_under(pred, header)).collect();
            let Some(&latch) = latches.iter().max() else {
                continue;
            };
            let id = self.all.next_idx();
            self.innermost[header] = Some(id);
            let mut pending = latches;
            while let Some(block) = pending.pop() {
                if !tree.is_under(block, header) {
                    side_entries[header].push(block);
                    continue;
                }
                let member = representative(&mut collapsed_into, block);
                if member == header {
                    continue;
                }
                collapsed_into[member] = header;
                match self.innermost[member] {
                    Some(inner) => self.all[inner].parent = Some(id),
                    None => self.innermost[member] = Some(id),
                }
                pending.extend(&cfg.blocks[member].preds);
                pending.extend(std::mem::take(&mut side_entries[member]));
            }
            // Dead code that jumps into a loop is no way in.
            let irreducible = side_entries[header]
                .iter()
                .any(|&from| cfg.blocks[from].reach == reach);
            self.all.push(Loop {
                header,
                parent: None,
                depth: 1,
                irreducible,
                latch,
                nest: 0..1,
            });
        }
    }
}

/// The header of the outermost loop found so far around a block, or else the block itself.
/// This is the find of a union-find, with path halving.
fn representative(collapsed_into: &mut IndexVec<BlockId, BlockId>, mut block: BlockId) -> BlockId {
    while collapsed_into[block] != block {
        collapsed_into[block] = collapsed_into[collapsed_into[block]];
        block = collapsed_into[block];
    }
    block
}
