//! The longest chain of dependences from a register at the top of a loop to the same register an iteration later.

use std::array;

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
        sources: SmallVec<[u32; 4]>,
    },
    Phi(SmallVec<[u32; 4]>),
}

/// The node that each register holds, of those that the loop writes.
type Values = Vec<u32>;

/// The nodes of a loop, each after its inputs. With no loop inside it, one pass places its phis, which is far
/// quicker than to ask `Ssa` about every register in the whole kernel.
struct Body<'a> {
    facts: &'a Facts,
    /// The first nodes are their values at the top of the loop. Other registers are the same in every iteration.
    written: RegSet,
    nodes: Vec<Node>,
    at_ends: FxHashMap<BlockId, Values>,
}

impl Body<'_> {
    fn add(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    /// What arrives at a block from those of its predecessors that have been added.
    fn merge(&mut self, block: BlockId) -> Option<Values> {
        let preds = self.facts.cfg.blocks[block].preds.iter();
        let mut arriving = preds.filter_map(|it| self.at_ends.get(it));
        let mut values = arriving.next()?.clone();
        let mut differing: Vec<(usize, u32)> = Vec::new();
        for other in arriving {
            let all = other.iter().copied().enumerate();
            differing.extend(all.filter(|&(slot, node)| node != values[slot]));
        }
        differing.sort_unstable();
        differing.dedup();
        for others in differing.chunk_by(|one, other| one.0 == other.0) {
            let value = &mut values[others[0].0];
            let inputs = others.iter().map(|&(_, node)| node).chain([*value]);
            *value = self.add(Node::Phi(inputs.collect()));
        }
        Some(values)
    }

    fn add_block(&mut self, id: BlockId, mut values: Values) {
        let Facts { kernel, cfg, .. } = self.facts;
        let block = &cfg.blocks[id];
        for at in block.insts {
            let reads = kernel.insts[at].reads().flat_map(Access::regs);
            let changing = reads.filter(|&reg| self.written.contains(reg));
            let sources = changing
                .map(|reg| values[self.written.count_below(reg)])
                .collect();
            let result = self.add(Node::Result { at, sources });
            for reg in kernel.insts[at].writes().flat_map(Access::regs) {
                values[self.written.count_below(reg)] = result;
            }
        }
        // Where a call is skipped, the old values stay, and no path is shorter for the call.
        if let Some(callee) = block
            .callee
            .filter(|_| !kernel.insts[block.last()].flow.conditional)
        {
            let returned = self.add(Node::Returned);
            for reg in self.facts.clobbers.of_callee(callee).iter() {
                values[self.written.count_below(reg)] = returned;
            }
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
        written,
        nodes: Vec::new(),
        at_ends: FxHashMap::default(),
    };
    let starts = written.iter().map(|_| body.add(Node::Outside)).collect();
    body.add_block(header, starts);
    for &block in rest {
        if let Some(values) = body.merge(block) {
            body.add_block(block, values);
        }
    }
    let ends = body.merge(header)?;
    let carried = Vec::from_iter((facts.liveness.live_in[header] & written).iter());
    let chains = carried
        .chunks(AT_ONCE)
        .filter_map(|regs| body.longest_chain(regs, &ends));
    chains.max_by_key(|chain| chain.cycles)
}

/// How a node depends on a carried register, in the order in which one source outweighs another.
/// From 0 up, it is the cycles of the chain that no path through the loop can shorten.
type Link = i32;
const NO_LINK: Link = -2;
const THROUGH_CALL: Link = -1;

/// So many registers share one pass over the nodes, which is vectorised.
const AT_ONCE: usize = 16;

impl Body<'_> {
    fn links(&self, regs: &[Reg]) -> Vec<[Link; AT_ONCE]> {
        let mut links = vec![[NO_LINK; AT_ONCE]; self.nodes.len()];
        for (column, &reg) in regs.iter().enumerate() {
            links[self.written.count_below(reg)][column] = 0;
        }
        for (position, node) in self.nodes.iter().enumerate() {
            let combined = |inputs: &[u32], first: Link, with: fn(Link, Link) -> Link| {
                let rows = inputs.iter().map(|&it| &links[it as usize]);
                rows.fold([first; AT_ONCE], |all, row| {
                    array::from_fn(|it| with(all[it], row[it]))
                })
            };
            links[position] = match node {
                Node::Outside => continue,
                Node::Returned => [THROUGH_CALL; AT_ONCE],
                Node::Result { at, sources } => {
                    let latency = self.facts.timing(*at).latency as Link;
                    combined(sources, NO_LINK, Link::max)
                        .map(|it| if it < 0 { it } else { it + latency })
                }
                Node::Phi(inputs) => {
                    combined(inputs, THROUGH_CALL, |one, other| match (one, other) {
                        (THROUGH_CALL, link) | (link, THROUGH_CALL) => link,
                        _ => one.min(other),
                    })
                }
            };
        }
        links
    }

    /// `ends` are the values that go round to the next iteration.
    fn longest_chain(&self, regs: &[Reg], ends: &Values) -> Option<Recurrence> {
        let links = self.links(regs);
        let end_of = |column: usize| ends[self.written.count_below(regs[column])];
        let column = (0..regs.len()).max_by_key(|&it| links[end_of(it) as usize][it])?;
        let link = |node: u32| links[node as usize][column];
        let cycles = u64::try_from(link(end_of(column)))
            .ok()
            .filter(|&it| it > 0)?;
        let mut insts = Vec::new();
        let mut next = Some(end_of(column));
        while let Some(node) = next {
            next = match &self.nodes[node as usize] {
                Node::Result { at, sources } => {
                    insts.push(*at);
                    sources.iter().copied().max_by_key(|&it| (link(it), it))
                }
                Node::Phi(inputs) => inputs
                    .iter()
                    .copied()
                    .filter(|&it| link(it) == link(node))
                    .min(),
                Node::Outside | Node::Returned => None,
            };
        }
        insts.reverse();
        Some(Recurrence {
            reg: regs[column],
            insts,
            cycles,
        })
    }
}
