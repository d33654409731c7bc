//! The longest chain of dependences from a register at the top of a loop to the same register an iteration later.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::facts::Facts;
use crate::analysis::flow::structure::LoopBody;
use crate::analysis::values::ssa::Definition;
use crate::model::{Access, BlockId, InstId, LoopId, Reg, RegSet};

/// The search takes time in proportion to a loop's length times the registers that it carries.
const LONGEST_BODY: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    pub reg: Reg,
    /// In the order in which they run.
    pub insts: Vec<InstId>,
    /// With the shortest latency that each can have.
    pub cycles: u64,
}

/// A loop is too long to search.
#[derive(Clone, Copy, Debug)]
pub struct TooLong;

/// Only for loops with no other inside, where one iteration is one pass.
pub fn of_loops(facts: &Facts) -> IndexVec<LoopId, Result<Option<Recurrence>, TooLong>> {
    let loops = &facts.loops.all;
    let of_loop = |(id, body): (LoopId, &LoopBody)| {
        if !body.inner.is_empty() || loops[id].irreducible {
            Ok(None)
        } else if facts.structure.own_length(&facts.cfg, id) > LONGEST_BODY {
            Err(TooLong)
        } else {
            Ok(longest(facts, id, &body.own_blocks))
        }
    };
    facts
        .structure
        .bodies
        .iter_enumerated()
        .map(of_loop)
        .collect()
}

/// A value of one iteration. Inputs are positions of earlier nodes.
enum Node {
    /// It comes from the iteration before, or from before the loop.
    Outside,
    /// A subroutine makes it. Those are not followed, so it neither extends a chain nor breaks one.
    Returned,
    Result {
        at: InstId,
        sources: SmallVec<[usize; 4]>,
    },
    Phi(SmallVec<[usize; 4]>),
}

/// The nodes of a loop, each after its inputs.
struct Body<'a> {
    facts: &'a Facts,
    id: LoopId,
    /// Any other register is the same in every iteration.
    written: RegSet,
    nodes: Vec<Node>,
    results: FxHashMap<InstId, usize>,
    others: FxHashMap<(Reg, Definition), usize>,
}

impl Body<'_> {
    fn node_of(&mut self, reg: Reg, definition: Definition) -> usize {
        if let Definition::Write(at) = definition
            && let Some(&position) = self.results.get(&at)
        {
            return position;
        }
        *self.others.entry((reg, definition)).or_insert_with(|| {
            let Facts { cfg, loops, .. } = self.facts;
            // Subroutines are laid out below their callers.
            let is_below = |block: BlockId| block > loops.all[self.id].latch;
            self.nodes.push(match definition {
                Definition::Phi(block) if is_below(block) => Node::Returned,
                Definition::Write(at) if is_below(cfg.block_of(at)) => Node::Returned,
                _ => Node::Outside,
            });
            self.nodes.len() - 1
        })
    }

    fn add_block(&mut self, block: BlockId) {
        let facts = self.facts;
        let ssa = facts.ssa();
        let insts = facts.cfg.blocks[block].insts;
        let (phi, written) = (Definition::Phi(block), self.written);
        if block != facts.loops.all[self.id].header {
            for reg in (facts.liveness.live_in[block] & written).iter() {
                if ssa.before(insts.start, reg) == phi {
                    let inputs = ssa.inputs(block, reg).map(|it| self.node_of(reg, it));
                    let node = Node::Phi(inputs.collect());
                    self.others.insert((reg, phi), self.nodes.len());
                    self.nodes.push(node);
                }
            }
        }
        for at in insts {
            let reads = facts.kernel.insts[at].reads().flat_map(Access::regs);
            let sources = reads
                .filter(|&reg| written.contains(reg))
                .map(|reg| self.node_of(reg, ssa.before(at, reg)))
                .collect();
            self.results.insert(at, self.nodes.len());
            self.nodes.push(Node::Result { at, sources });
        }
    }
}

/// `blocks` are in the order in which they can run.
fn longest(facts: &Facts, id: LoopId, blocks: &[BlockId]) -> Option<Recurrence> {
    let mut written = RegSet::EMPTY;
    for block in blocks.iter().map(|&it| &facts.cfg.blocks[it]) {
        written |= facts.kernel.defs_in(block.insts);
        if let Some(callee) = block.callee {
            written |= *facts.clobbers.of_callee(callee);
        }
    }
    let mut body = Body {
        facts,
        id,
        written,
        nodes: Vec::new(),
        results: FxHashMap::default(),
        others: FxHashMap::default(),
    };
    for &block in blocks {
        body.add_block(block);
    }
    let header = facts.loops.all[id].header;
    let mut latches = facts.cfg.blocks[header].preds.clone();
    latches.retain(|&mut pred| facts.loops.contains(id, pred));
    let chains = facts.liveness.live_in[header].iter().filter_map(|reg| {
        let &start = body.others.get(&(reg, Definition::Phi(header)))?;
        let ends = latches
            .iter()
            .map(|&it| body.node_of(reg, facts.ssa().at_end(it, reg)));
        let end = Node::Phi(ends.collect());
        chain(facts, &body.nodes, start, &end, reg)
    });
    chains.max_by_key(|chain| chain.cycles)
}

/// How a node depends on the carried register. The order is that in which one source outweighs another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Link {
    None,
    ThroughCall,
    Chain {
        cycles: u64,
        previous: Option<usize>,
    },
}

/// The chain from one node to another that no path through the loop can shorten.
fn chain(facts: &Facts, nodes: &[Node], start: usize, end: &Node, reg: Reg) -> Option<Recurrence> {
    let mut links: Vec<Link> = Vec::with_capacity(nodes.len() + 1);
    for (position, node) in nodes.iter().chain([end]).enumerate() {
        let after = |source: usize, latency: u64| match links[source] {
            Link::Chain { cycles, .. } => Link::Chain {
                cycles: cycles + latency,
                previous: Some(source),
            },
            link => link,
        };
        let link = match node {
            _ if position == start => Link::Chain {
                cycles: 0,
                previous: None,
            },
            Node::Outside => Link::None,
            Node::Returned => Link::ThroughCall,
            Node::Result { at, sources } => {
                let latency = facts.timing(*at).latency;
                let longest = sources.iter().map(|&it| after(it, latency)).max();
                longest.unwrap_or(Link::None)
            }
            Node::Phi(inputs) => {
                let paths = inputs.iter().map(|&it| after(it, 0));
                let shortest = paths.filter(|&it| it != Link::ThroughCall).min();
                shortest.unwrap_or(Link::ThroughCall)
            }
        };
        links.push(link);
    }
    let &Link::Chain {
        cycles: cycles @ 1..,
        previous,
    } = links.last()?
    else {
        return None;
    };
    let positions = std::iter::successors(previous, |&it| match links[it] {
        Link::Chain { previous, .. } => previous,
        _ => None,
    });
    let mut insts: Vec<InstId> = positions
        .filter_map(|position| match nodes[position] {
            Node::Result { at, .. } => Some(at),
            _ => None,
        })
        .collect();
    insts.reverse();
    Some(Recurrence { reg, insts, cycles })
}
