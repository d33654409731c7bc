//! Where the lanes that diverge at a branch all meet again: at its immediate post-dominator.

use index_vec::IndexVec;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::cfg::Cfg;
use crate::model::{BlockId, FlowKind, Kernel};

#[derive(Debug)]
pub struct Reconvergence {
    post_dominator: IndexVec<BlockId, Option<BlockId>>,
}

impl Reconvergence {
    pub fn of(kernel: &Kernel, cfg: &Cfg) -> Reconvergence {
        let node = |id: BlockId| NodeIndex::<u32>::new(id.index());
        let mut reversed = DiGraph::with_capacity(cfg.blocks.len() + 1, 2 * cfg.blocks.len());
        for _ in &cfg.blocks {
            reversed.add_node(());
        }
        let end = reversed.add_node(());
        for (id, block) in cfg.blocks.iter_enumerated() {
            for &succ in &block.succs {
                reversed.add_edge(node(succ), node(id), ());
            }
            // Lanes that a guarded exit ends are gone, and the others do not wait for them.
            let returns = kernel.insts[block.last()].flow.kind == FlowKind::Return;
            if block.succs.is_empty() || returns {
                reversed.add_edge(end, node(id), ());
            }
        }
        let tree = dominators::simple_fast(&reversed, end);
        let post_dominator_of = |id: BlockId| {
            let found = tree.immediate_dominator(node(id))?;
            (found != end).then(|| BlockId::new(found.index()))
        };
        Reconvergence {
            post_dominator: cfg.blocks.indices().map(post_dominator_of).collect(),
        }
    }

    /// The first block that every path from this one passes; `None` where the paths end apart.
    pub fn of_branch(&self, block: BlockId) -> Option<BlockId> {
        self.post_dominator[block]
    }
}
