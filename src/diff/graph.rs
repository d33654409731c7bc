//! A kernel as a def-use graph, in which register names play no part.

use index_vec::IndexVec;

use super::nodes::{Node, Nodes, Operand, hash};
use super::values::{Copies, MAX_ORIGINS, Origin, OriginTable};
use crate::analysis::Analysis;
use crate::model::{BlockId, Inst, InstId};

pub struct Graph<'a> {
    pub analysis: &'a Analysis,
    /// One for each instruction before the padding.
    pub nodes: IndexVec<InstId, Node>,
    origins: OriginTable,
    origins_through_copies: OriginTable,
}

/// One instruction makes a value that another reads, perhaps after copies.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub def: InstId,
    pub user: InstId,
    /// A hash of which output of `def` goes to which operand of `user`.
    pub label: u64,
}

/// Which way an edge leads from an instruction.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Towards {
    Def,
    User,
}

impl<'a> Graph<'a> {
    /// Whether more definitions reach some use than are kept.
    pub fn has_dropped_origins(&self) -> bool {
        let mut operands = self.nodes.iter().flat_map(|node| &node.operands);
        operands.any(|operand| self.origins(operand, Copies::Keep).len() == MAX_ORIGINS)
    }

    pub fn of(analysis: &'a Analysis) -> Graph<'a> {
        let Nodes { nodes, values } = Nodes::of(analysis);
        Graph {
            analysis,
            nodes,
            origins: OriginTable::of(&values, Copies::Keep),
            origins_through_copies: OriginTable::of(&values, Copies::SeeThrough),
        }
    }

    /// The definitions that reach an operand.
    pub fn origins(&self, operand: &Operand, copies: Copies) -> &[Origin] {
        match copies {
            Copies::Keep => self.origins.get(operand.value),
            Copies::SeeThrough => self.origins_through_copies.get(operand.value),
        }
    }

    pub fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (user, node) in self.nodes.iter_enumerated() {
            for operand in &node.operands {
                for origin in self.origins(operand, Copies::SeeThrough) {
                    if let Origin::Inst(def, output) = *origin {
                        let label = hash((output, operand.slot));
                        edges.push(Edge { def, user, label });
                    }
                }
            }
        }
        edges
    }

    pub fn inst(&self, at: InstId) -> &'a Inst {
        &self.analysis.kernel.insts[at]
    }

    pub fn block_of(&self, at: InstId) -> BlockId {
        self.analysis.cfg.block_of(at)
    }
}
