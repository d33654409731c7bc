//! The longest chain of dependences from a register at the top of a loop to the same register a turn later.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::facts::Facts;
use crate::isa;
use crate::machine::least_latency;
use crate::model::{Access, InstId, LoopId, Reg, Unit};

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
    let mut is_innermost = index_vec![true; loops.len()];
    for parent in loops.iter().filter_map(|it| it.parent) {
        is_innermost[parent] = false;
    }
    let of_loop = |id: LoopId| match is_innermost[id].then(|| always_run(facts, id)).flatten() {
        Some(insts) if insts.len() > LONGEST_BODY => Err(TooLong),
        Some(insts) => Ok(longest(facts, id, insts)),
        None => Ok(None),
    };
    loops.indices().map(of_loop).collect()
}

/// Where an instruction's source comes from.
#[derive(Clone, Copy)]
enum Source {
    /// The iteration before.
    Carried(Reg),
    /// A position in the body.
    Earlier(usize),
}

struct Node {
    at: InstId,
    latency: u64,
    sources: SmallVec<[Source; 4]>,
}

/// How a chain gets to a node.
#[derive(Clone, Copy)]
struct Link {
    cycles: u64,
    previous: Option<usize>,
}

fn longest(facts: &Facts, id: LoopId, insts: Vec<InstId>) -> Option<Recurrence> {
    let mut body: Vec<Node> = Vec::new();
    let mut last_writer: FxHashMap<Reg, usize> = FxHashMap::default();
    for at in insts {
        let inst = &facts.kernel.insts[at];
        let source_of = |reg| match last_writer.get(&reg) {
            Some(&position) => Source::Earlier(position),
            None => Source::Carried(reg),
        };
        body.push(Node {
            at,
            latency: latency(facts, at),
            sources: inst.reads().flat_map(Access::regs).map(source_of).collect(),
        });
        for reg in inst.writes().flat_map(Access::regs) {
            last_writer.insert(reg, body.len() - 1);
        }
    }
    let carried = facts.liveness.live_in[facts.loops.all[id].header].iter();
    let chains = carried.filter_map(|reg| chain(&body[..=*last_writer.get(&reg)?], reg));
    chains.max_by_key(|chain| chain.cycles)
}

/// The instructions that every iteration runs, in order.
fn always_run(facts: &Facts, id: LoopId) -> Option<Vec<InstId>> {
    let a_loop = &facts.loops.all[id];
    let mut insts = Vec::new();
    let mut block = a_loop.latch;
    loop {
        insts.extend(facts.cfg.blocks[block].insts.iter().rev());
        if block == a_loop.header {
            insts.reverse();
            return Some(insts);
        }
        block = facts.loops.dominator(block)?;
    }
}

/// A result is not ready before its instruction has left its pipe.
fn latency(facts: &Facts, at: InstId) -> u64 {
    let inst = &facts.kernel.insts[at];
    let in_pipes = facts
        .kernel
        .running_chip()
        .pipe_cycles(isa::pipe_work(inst), false);
    let in_pipe = in_pipes
        .and_then(|it| it.busiest())
        .map_or(0, |(_, cycles)| cycles);
    // The FP64 units are shared, so one warp alone gets through them four times as fast.
    let in_pipe = if facts.kernel.running_chip().has_slow_fp64() && inst.unit != Unit::Tensor {
        in_pipe / 4
    } else {
        in_pipe
    };
    least_latency(inst.unit).max(in_pipe)
}

/// The longest chain from a carried register to the last of these nodes, which writes it.
fn chain(nodes: &[Node], reg: Reg) -> Option<Recurrence> {
    let mut links: Vec<Option<Link>> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let link_from = |source: &Source| match *source {
            Source::Carried(carried) => (carried == reg).then_some(Link {
                cycles: node.latency,
                previous: None,
            }),
            Source::Earlier(position) => links[position].map(|before| Link {
                cycles: before.cycles + node.latency,
                previous: Some(position),
            }),
        };
        let longest = node.sources.iter().filter_map(link_from);
        links.push(longest.max_by_key(|link| link.cycles));
    }
    let cycles = links.last()?.as_ref()?.cycles;
    let positions = std::iter::successors(Some(nodes.len() - 1), |&it| links[it]?.previous);
    let mut insts: Vec<InstId> = positions.map(|position| nodes[position].at).collect();
    insts.reverse();
    Some(Recurrence { reg, insts, cycles })
}
