//! The longest chain of dependences from a register at the top of a loop to the same register an iteration later.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::facts::Facts;
use crate::analysis::flow::structure::LoopBody;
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
            Ok(longest(facts, &body.own_blocks))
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
    /// It comes from the iteration before.
    Outside,
    /// A subroutine makes it. Those are not followed, so it neither extends a chain nor breaks one.
    Returned,
    Result {
        at: InstId,
        sources: SmallVec<[usize; 4]>,
    },
    Phi(SmallVec<[usize; 4]>),
}

/// The node that each register holds. One that is not listed is the same in every iteration.
type Values = FxHashMap<Reg, usize>;

/// The nodes of a loop, each after its inputs. With no loop inside it, one pass places its phis, which is far
/// quicker than to ask `Ssa` about every register in the whole kernel.
struct Body<'a> {
    facts: &'a Facts,
    nodes: Vec<Node>,
    at_ends: FxHashMap<BlockId, Values>,
}

impl Body<'_> {
    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// What arrives at a block from those of its predecessors that have been added.
    fn merge(&mut self, block: BlockId) -> Values {
        let preds = self.facts.cfg.blocks[block].preds.iter();
        let mut arriving = preds.filter_map(|it| self.at_ends.get(it));
        let mut values = arriving.next().cloned().unwrap_or_default();
        for (reg, value) in &mut values {
            let others = arriving.clone().filter_map(|it| it.get(reg).copied());
            if others.clone().any(|it| it != *value) {
                self.nodes
                    .push(Node::Phi([*value].into_iter().chain(others).collect()));
                *value = self.nodes.len() - 1;
            }
        }
        values
    }

    fn add_block(&mut self, id: BlockId, mut values: Values) {
        let Facts { kernel, cfg, .. } = self.facts;
        let block = &cfg.blocks[id];
        for at in block.insts {
            let reads = kernel.insts[at].reads().flat_map(Access::regs);
            let sources = reads.filter_map(|reg| values.get(&reg).copied()).collect();
            let result = self.add(Node::Result { at, sources });
            let writes = kernel.insts[at].writes().flat_map(Access::regs);
            values.extend(writes.map(|reg| (reg, result)));
        }
        // Where a call is skipped, the old values stay, and no path is shorter for the call.
        if let Some(callee) = block
            .callee
            .filter(|_| !kernel.insts[block.last()].flow.conditional)
        {
            let returned = self.add(Node::Returned);
            let clobbered = self.facts.clobbers.of_callee(callee).iter();
            values.extend(clobbered.map(|reg| (reg, returned)));
        }
        self.at_ends.insert(id, values);
    }
}

/// `blocks` are in the order in which they can run, from the header on.
fn longest(facts: &Facts, blocks: &[BlockId]) -> Option<Recurrence> {
    let (&header, rest) = blocks.split_first()?;
    let mut written = RegSet::EMPTY;
    for block in blocks.iter().map(|&it| &facts.cfg.blocks[it]) {
        written |= facts.kernel.defs_in(block.insts);
        if let Some(callee) = block.callee {
            written |= *facts.clobbers.of_callee(callee);
        }
    }
    let mut body = Body {
        facts,
        nodes: Vec::new(),
        at_ends: FxHashMap::default(),
    };
    let starts: Values = written
        .iter()
        .map(|reg| (reg, body.add(Node::Outside)))
        .collect();
    body.add_block(header, starts.clone());
    for &block in rest {
        let values = body.merge(block);
        body.add_block(block, values);
    }
    let ends = body.merge(header);
    let carried = (facts.liveness.live_in[header] & written).iter();
    let chains =
        carried.filter_map(|reg| chain(facts, &body.nodes, starts[&reg], *ends.get(&reg)?, reg));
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
fn chain(facts: &Facts, nodes: &[Node], start: usize, end: usize, reg: Reg) -> Option<Recurrence> {
    let mut links: Vec<Link> = Vec::with_capacity(end + 1);
    for (position, node) in nodes[..=end].iter().enumerate() {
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
    let Link::Chain {
        cycles: cycles @ 1..,
        ..
    } = links[end]
    else {
        return None;
    };
    let positions = std::iter::successors(Some(end), |&it| match links[it] {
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
