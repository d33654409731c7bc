//! Leads one warp through a kernel. Lanes that diverge each take their own path, and meet again because
//! those that are furthest behind always move first. A `Guide` decides the branches and ends the loops.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::launch::Launch;
use super::program::{Effort, Inputs, Program};
use super::value::{Lanes, Source, Value};
use super::warp::Warp;
use crate::analysis::Analysis;
use crate::analysis::flow::rare;
use crate::analysis::values::lanes::formulas::Formulas;
use crate::analysis::values::lanes::slice::{Seeds, Slice, Treatment};
use crate::interrupt;
use crate::isa::{self, Duty};
use crate::model::{BlockId, FlowKind, Inst, InstId, LoopId, Unit};

const DEEPEST_CALL: usize = 8;
/// Calls inside functions multiply, so one walk follows only so many of those.
const MOST_INNER_CALLS: usize = 2000;

/// Where lanes go from a block; `None` where they exit or return.
pub type Target = Option<BlockId>;

/// Where a block's last instruction can lead, and where lanes go that do not take it.
type Targets = (SmallVec<[Target; 1]>, Option<Target>);

/// A stop on a warp's way.
#[derive(Clone, Copy)]
enum Stop {
    Block(BlockId),
    /// The lanes that go round again wait here for the rest.
    EndOfIteration(LoopId),
}

/// What all walks through a kernel share.
pub struct Code<'a> {
    pub analysis: &'a Analysis,
    pub formulas: Formulas<'a>,
    pub duties: IndexVec<InstId, Option<Duty>>,
    pub for_branches: Program,
    pub for_duties: Program,
    inputs: Inputs,
    /// The loop that each compare can end.
    pub ended_loops: IndexVec<InstId, Option<LoopId>>,
    /// The compiler's slow paths.
    pub is_rare: IndexVec<BlockId, bool>,
    /// Where each loop can be left for, the exit of its last block first.
    pub exits: IndexVec<LoopId, Vec<Target>>,
    targets: IndexVec<BlockId, Targets>,
    /// Each block comes before its successors, and the blocks of a loop lie together.
    stops: Vec<Stop>,
    position_of_block: IndexVec<BlockId, usize>,
    position_of_end: IndexVec<LoopId, usize>,
}

impl<'a> Code<'a> {
    pub fn of(analysis: &'a Analysis) -> Code<'a> {
        let (kernel, cfg, loops) = (&analysis.kernel, &analysis.cfg, &analysis.loops);
        let idioms = kernel
            .code()
            .iter()
            .filter_map(|at| Some((at, isa::idiom(kernel, at)?)));
        let [branches, operands] =
            [Seeds::Branches, Seeds::Operands].map(|it| Slice::of(analysis, it).treatment);
        let for_branches = |at: InstId| effort(branches[at], Effort::FollowUnlessData);
        let for_duties = |at: InstId| for_branches(at).max(effort(operands[at], Effort::Follow));
        let formulas = Formulas::of(kernel);
        let targets = cfg
            .blocks
            .indices()
            .map(|it| targets_of(analysis, it))
            .collect();
        let ended_loops = ended_loops(analysis, &targets);
        let duties: IndexVec<InstId, _> = kernel.insts.iter().map(isa::duty).collect();
        let is_observed = |(at, inst): (InstId, &Inst)| {
            inst.unit == Unit::Memory
                || duties[at].is_some()
                || ended_loops[at].is_some()
                || isa::is_poll(inst)
                || isa::bulk_copy(inst).is_some()
        };
        let is_observed = kernel.insts.iter_enumerated().map(is_observed).collect();
        let mut inputs = Inputs::default();
        let mut code = Code {
            analysis,
            duties,
            for_branches: Program::of(analysis, &formulas, &mut inputs, &is_observed, for_branches),
            for_duties: Program::of(analysis, &formulas, &mut inputs, &is_observed, for_duties),
            formulas,
            inputs,
            ended_loops,
            is_rare: rare::blocks(analysis, &idioms.collect::<Vec<_>>()),
            exits: index_vec![Vec::new(); loops.all.len()],
            targets,
            stops: Vec::new(),
            position_of_block: index_vec![0; cfg.blocks.len()],
            position_of_end: index_vec![0; loops.all.len()],
        };
        // A loop stands among the blocks around it where its header does.
        let mut members = index_vec![Vec::new(); loops.all.len()];
        let mut outside = Vec::new();
        for &block in &cfg.order {
            match loops.innermost(block) {
                None => outside.push(Stop::Block(block)),
                Some(id) => {
                    members[id].push(Stop::Block(block));
                    if loops.all[id].header == block {
                        let around = loops.all[id]
                            .parent
                            .map_or(&mut outside, |it| &mut members[it]);
                        around.push(Stop::EndOfIteration(id));
                    }
                }
            }
        }
        code.lay_out(&outside, &members);
        for block in cfg.blocks.indices().rev() {
            let (taken, not_taken) = code.targets[block].clone();
            for target in taken.into_iter().chain(not_taken) {
                for id in loops
                    .around(block)
                    .take_while(|&id| target.is_none_or(|it| !loops.contains(id, it)))
                {
                    let exits = &mut code.exits[id];
                    let position = if loops.all[id].latch == block {
                        0
                    } else {
                        exits.len()
                    };
                    exits.insert(position, target);
                }
            }
        }
        code
    }

    fn lay_out(&mut self, stops: &[Stop], members: &IndexVec<LoopId, Vec<Stop>>) {
        for &stop in stops {
            match stop {
                Stop::Block(block) => self.position_of_block[block] = self.stops.len(),
                Stop::EndOfIteration(id) => {
                    self.lay_out(&members[id], members);
                    self.position_of_end[id] = self.stops.len();
                }
            }
            self.stops.push(stop);
        }
    }

    pub fn new_warp(&'a self, launch: &'a Launch) -> Warp<'a> {
        Warp::new(self.analysis, &self.formulas, &self.inputs, launch)
    }

    pub fn targets(&self, block: BlockId) -> (&[Target], Option<Target>) {
        let (taken, not_taken) = &self.targets[block];
        (taken, *not_taken)
    }

    /// Whether a target lies outside the innermost loop around a block.
    pub fn leaves_loop(&self, block: BlockId, target: Target) -> bool {
        let loops = &self.analysis.loops;
        loops
            .innermost(block)
            .is_some_and(|id| target.is_none_or(|it| !loops.contains(id, it)))
    }

    /// The loop that one side of a branch leaves, where the other stays in it.
    pub fn loop_left_by(&self, branch: &Branch) -> Option<LoopId> {
        let leaves = |target: Target| self.leaves_loop(branch.block, target);
        let innermost = self.analysis.loops.innermost(branch.block);
        innermost.filter(|_| leaves(branch.taken) != leaves(branch.not_taken))
    }

    /// Walks from the kernel's entry until all lanes have exited, or the guide has had enough.
    pub fn walk(&self, program: &Program, warp: &mut Warp, lanes: Lanes, guide: &mut impl Guide) {
        let mut walk = Walk {
            code: self,
            program,
            warp,
            guide,
            inner_calls: 0,
            iterations: index_vec![0; self.analysis.loops.all.len()],
        };
        walk.function(BlockId::FIRST, lanes, 0);
    }
}

fn targets_of(analysis: &Analysis, block: BlockId) -> Targets {
    let cfg = &analysis.cfg;
    let flow = &analysis.kernel.insts[cfg.blocks[block].last()].flow;
    let taken = match flow.kind {
        FlowKind::Exit | FlowKind::Return => SmallVec::from_elem(None, 1),
        _ => flow
            .jump_targets()
            .iter()
            .map(|&at| Some(cfg.block_of(at)))
            .collect(),
    };
    (taken, flow.falls_through().then(|| cfg.block_after(block)))
}

fn ended_loops(
    analysis: &Analysis,
    targets: &IndexVec<BlockId, Targets>,
) -> IndexVec<InstId, Option<LoopId>> {
    let (cfg, loops, insts) = (&analysis.cfg, &analysis.loops, &analysis.kernel.insts);
    let mut ended = index_vec![None; insts.len()];
    for (block, (taken, not_taken)) in targets.iter_enumerated() {
        let Some(id) = loops.innermost(block) else {
            continue;
        };
        let mut all = taken.iter().chain(not_taken);
        if all.all(|target| target.is_some_and(|it| loops.contains(id, it))) {
            continue;
        }
        let mut readers = vec![cfg.blocks[block].last()];
        while let Some(reader) = readers.pop() {
            let predicates = insts[reader]
                .reads()
                .filter(|it| it.first.file().is_predicate());
            let is_inside = |block| loops.contains(id, block);
            for writer in
                predicates.flat_map(|it| analysis.ssa().writers_in(is_inside, reader, it.first))
            {
                if loops.innermost(cfg.block_of(writer)) == Some(id)
                    && ended[writer].replace(id).is_none()
                {
                    readers.push(writer);
                }
            }
        }
    }
    ended
}

fn effort(treatment: Treatment, to_execute: Effort) -> Option<Effort> {
    match treatment {
        Treatment::Skip => None,
        Treatment::Observe => Some(Effort::None),
        Treatment::Forget => Some(Effort::Forget),
        Treatment::Execute => Some(to_execute),
    }
}

/// A branch with two sides.
pub struct Branch {
    pub block: BlockId,
    pub lanes: Lanes,
    /// The lanes that would take it, going by the numbers that the warp holds.
    pub taking: Lanes,
    pub source: Source,
    pub taken: Target,
    pub not_taken: Target,
}

pub trait Guide {
    /// False ends the walk.
    fn enter(&mut self, block: BlockId, lanes: Lanes) -> bool;

    /// Sees a statement that is to be observed, just before it is executed.
    fn observe(&mut self, at: InstId, warp: &mut Warp, lanes: Lanes);

    /// The lanes that take a branch, and those that do not. Where that is a guess, both may be all.
    fn decide(&mut self, branch: &Branch) -> (Lanes, Lanes);

    /// Is told of a call that is not followed, since calls go too deep or are too many.
    fn pass_over_call(&mut self, _block: BlockId) {}

    /// Picks among the targets of a jump table.
    fn pick(&mut self, block: BlockId, targets: &[Target]) -> Target;

    /// After so many iterations, tells where the lanes that would go round again must go in place of that.
    /// It is also told when there are none.
    fn end_iteration(
        &mut self,
        id: LoopId,
        iterations: u32,
        warp: &mut Warp,
        lanes: Lanes,
    ) -> Option<Target>;
}

struct Walk<'a, 'w, G> {
    code: &'a Code<'a>,
    program: &'a Program,
    warp: &'a mut Warp<'w>,
    guide: &'a mut G,
    inner_calls: usize,
    iterations: IndexVec<LoopId, u32>,
}

/// The lanes that wait at each position, the furthest first.
#[derive(Default)]
struct Waiting(SmallVec<[(usize, Lanes); 8]>);

impl Waiting {
    fn add(&mut self, position: usize, lanes: Lanes) {
        match self.0.binary_search_by(|(other, _)| position.cmp(other)) {
            Ok(found) => self.0[found].1 |= lanes,
            Err(free) => self.0.insert(free, (position, lanes)),
        }
    }
}

impl<G: Guide> Walk<'_, '_, G> {
    /// False where the guide has had enough.
    fn function(&mut self, entry: BlockId, lanes: Lanes, depth: usize) -> bool {
        let code = self.code;
        let loops = &code.analysis.loops;
        let mut waiting = Waiting::default();
        waiting.add(code.position_of_block[entry], lanes);
        while let Some((position, lanes)) = waiting.0.pop() {
            let moves = match code.stops[position] {
                Stop::Block(block) => {
                    if let Some(id) = loops
                        .innermost(block)
                        .filter(|&id| loops.all[id].header == block)
                    {
                        waiting.add(code.position_of_end[id], 0);
                    }
                    let Some(moves) = self.run_block(block, lanes, depth) else {
                        return false;
                    };
                    moves
                }
                Stop::EndOfIteration(id) => {
                    interrupt::check();
                    self.iterations[id] += 1;
                    let exit = self
                        .guide
                        .end_iteration(id, self.iterations[id], self.warp, lanes);
                    if exit.is_none() && lanes != 0 {
                        waiting.add(code.position_of_block[loops.all[id].header], lanes);
                        continue;
                    }
                    self.iterations[id] = 0;
                    [(exit.flatten(), lanes), (None, 0)]
                }
            };
            for (target, lanes) in moves {
                let Some(target) = target.filter(|_| lanes != 0) else {
                    continue;
                };
                if code.position_of_block[target] > position {
                    waiting.add(code.position_of_block[target], lanes);
                } else if let Some(id) = loops
                    .around(target)
                    .find(|&id| code.position_of_end[id] > position)
                {
                    waiting.add(code.position_of_end[id], lanes);
                }
            }
        }
        true
    }

    fn run_block(
        &mut self,
        id: BlockId,
        lanes: Lanes,
        depth: usize,
    ) -> Option<[(Target, Lanes); 2]> {
        let code = self.code;
        let block = &code.analysis.cfg.blocks[id];
        self.guide.enter(id, lanes).then_some(())?;
        for statement in &self.program.blocks[id] {
            if statement.is_observed {
                self.guide.observe(statement.at, self.warp, lanes);
            }
            self.warp.execute(statement, lanes);
        }
        let last = &code.analysis.kernel.insts[block.last()];
        if let Some(callee) = block.callee {
            let (calling, source) = self.warp.passing(last.guard, lanes);
            let is_skipped = calling == 0 || (source == Source::Data && code.is_rare[callee]);
            self.inner_calls += usize::from(depth > 0 && !is_skipped);
            let is_too_much =
                depth >= DEEPEST_CALL || (depth > 0 && self.inner_calls > MOST_INNER_CALLS);
            match (is_skipped, is_too_much) {
                (true, _) => {}
                (false, true) => self.guide.pass_over_call(id),
                (false, false) => self.function(callee, calling, depth + 1).then_some(())?,
            }
        }
        let (taken, not_taken) = code.targets(id);
        let taken = match taken[..] {
            [] => return Some([(not_taken.flatten(), lanes), (None, 0)]),
            [only] => only,
            _ => self.guide.pick(id, taken),
        };
        let Some(not_taken) = not_taken else {
            return Some([(taken, lanes), (None, 0)]);
        };
        let condition = self.condition(id, lanes);
        let (taking, staying) = self.guide.decide(&Branch {
            block: id,
            lanes,
            taking: condition.as_ref().map_or(0, |it| it.true_lanes() & lanes),
            source: condition.map_or(Source::Data, |it| it.source),
            taken,
            not_taken,
        });
        Some([(taken, taking), (not_taken, staying)])
    }

    fn condition(&mut self, id: BlockId, lanes: Lanes) -> Option<Value> {
        let branch = self.code.analysis.cfg.blocks[id].last();
        let (steps, condition) = self.code.formulas.branch_condition(branch)?;
        self.warp.run_steps(steps, lanes);
        Some(self.warp.read(*condition))
    }
}
