//! Leads one warp through a kernel: down both sides of each branch, round loops a few times, and into calls.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::basis::Basis;
use super::execute::Executor;
use super::formulas::Formulas;
use super::launch::Warp;
use super::path::{Fork, Path, passing_lanes};
use super::slice::{Slice, Treatment};
use crate::analysis::facts::Facts;
use crate::isa;
use crate::model::{BlockId, FlowKind, InstId, LoopId, SearchLimit};

const DEEPEST_CALL: usize = 4;
const MOST_ITERATIONS: usize = 12;
/// Loops are repeated and calls followed only until this many times the kernel's length has been run.
const EFFORT: usize = 6;
const LEAST_BUDGET: usize = 4096;

/// Looks at each instruction just before it is executed.
pub trait Observer {
    /// True if it has learnt something new, so that another iteration of the loop may tell still more.
    fn observe(&mut self, at: InstId, state: &Executor) -> bool;
}

/// What the walks of all warps share.
pub struct Route<'a> {
    facts: &'a Facts,
    formulas: Formulas<'a>,
    slice: Slice,
}

impl<'a> Route<'a> {
    pub fn of(facts: &'a Facts, slice: Slice) -> Route<'a> {
        Route {
            facts,
            formulas: Formulas::of(&facts.kernel),
            slice,
        }
    }

    /// Gives the limits at which it stopped short.
    pub fn walk(&self, warp: &Warp, observer: &mut dyn Observer) -> BTreeSet<SearchLimit> {
        let mut walk = Walk {
            route: self,
            warp,
            observer,
            budget: LEAST_BUDGET + EFFORT * self.facts.kernel.insts.len(),
            has_news: false,
            repeated: FxHashSet::default(),
            call_depth: 0,
            limits: BTreeSet::new(),
        };
        walk.function(BlockId::FIRST, warp.start());
        walk.limits
    }
}

/// A path on its way to a block, or with `None`, back to the caller.
#[derive(Clone)]
struct Departure {
    to: Option<BlockId>,
    path: Path,
}

/// One pass through a function, or through the body of a loop.
struct Pass {
    /// `None` for a function.
    of_loop: Option<LoopId>,
    /// The paths that wait at blocks further on, by the blocks' ranks.
    pending: BTreeMap<usize, Path>,
    exits: Vec<Departure>,
    /// The exits again, as if every lane that could leave had left. They end a loop that is cut short.
    early_exits: Vec<Departure>,
    /// The patterns of the exits' conditions, with `DATA` where some lanes left and others stayed.
    exit_pattern: Basis,
    back_edge: Option<Path>,
}

struct Walk<'a> {
    route: &'a Route<'a>,
    warp: &'a Warp<'a>,
    observer: &'a mut dyn Observer,
    /// The instructions that may still be run.
    budget: usize,
    has_news: bool,
    /// A loop is repeated only when it is first met, or a nest would take exponential time.
    repeated: FxHashSet<LoopId>,
    call_depth: usize,
    limits: BTreeSet<SearchLimit>,
}

impl Walk<'_> {
    /// The path that returns, if any does.
    fn function(&mut self, entry: BlockId, path: Path) -> Option<Path> {
        let mut returning = None;
        for exit in self.pass(None, entry, path).exits {
            join(&mut returning, exit.path);
        }
        returning
    }

    fn pass(&mut self, of_loop: Option<LoopId>, start: BlockId, path: Path) -> Pass {
        let Facts { cfg, loops, .. } = self.route.facts;
        let mut pass = Pass {
            of_loop,
            pending: BTreeMap::from([(self.route.facts.cfg.rank[start], path)]),
            exits: Vec::new(),
            early_exits: Vec::new(),
            exit_pattern: Basis::empty(),
            back_edge: None,
        };
        while let Some((rank, mut path)) = pass.pending.pop_first() {
            let block = cfg.order[rank];
            path.arrive_at(block);
            match loops.innermost(block) {
                Some(inner) if Some(inner) != of_loop => {
                    // An irreducible loop is followed from its header only.
                    if loops.all[inner].header == block && loops.all[inner].parent == of_loop {
                        for departure in self.run_loop(inner, path) {
                            if self.leaves(&pass, departure.to) {
                                pass.early_exits.push(departure.clone());
                            }
                            self.send(&mut pass, rank, departure);
                        }
                    }
                }
                _ => self.run_block(&mut pass, block, path),
            }
        }
        pass
    }

    fn leaves(&self, pass: &Pass, to: Option<BlockId>) -> bool {
        match (to, pass.of_loop) {
            (None, _) => true,
            (Some(block), Some(id)) => !self.route.facts.loops.contains(id, block),
            (Some(_), None) => false,
        }
    }

    fn send(&self, pass: &mut Pass, from_rank: usize, departure: Departure) {
        let Some(to) = departure.to.filter(|_| !self.leaves(pass, departure.to)) else {
            pass.exits.push(departure);
            return;
        };
        let loops = &self.route.facts.loops;
        let rank = self.route.facts.cfg.rank[to];
        if pass.of_loop.is_some_and(|id| loops.all[id].header == to) {
            join(&mut pass.back_edge, departure.path);
        } else if let Some(waiting) = pass.pending.get_mut(&rank) {
            waiting.merge(departure.path);
        } else if rank > from_rank {
            pass.pending.insert(rank, departure.path);
        }
    }

    /// The paths that leave the loop.
    fn run_loop(&mut self, id: LoopId, entering: Path) -> Vec<Departure> {
        let header = self.route.facts.loops.all[id].header;
        let may_repeat = self.repeated.insert(id);
        let mut had_news = self.has_news;
        let mut exits = Vec::new();
        let mut path = entering.clone();
        for iteration in 1.. {
            self.has_news = false;
            let pass = self.pass(Some(id), header, path);
            had_news |= self.has_news;
            // The loop has ended where no lane really goes round again.
            let Some(next) = pass.back_edge.filter(|it| it.detours == entering.detours) else {
                exits.extend(pass.exits);
                break;
            };
            let is_worth_more = iteration == 1 || (self.has_news && iteration < MOST_ITERATIONS);
            if !(may_repeat && is_worth_more && self.budget > 0) {
                if may_repeat && is_worth_more {
                    self.limits.insert(SearchLimit::LaneSteps);
                } else if may_repeat && self.has_news {
                    self.limits.insert(SearchLimit::LaneIterations);
                }
                for mut exit in pass.early_exits {
                    mark_cut_short(&mut exit.path, &entering, pass.exit_pattern);
                    exits.push(exit);
                }
                break;
            }
            exits.extend(pass.exits);
            path = next;
        }
        self.has_news = had_news;
        merge_by_target(exits)
    }

    fn run_block(&mut self, pass: &mut Pass, id: BlockId, path: Path) {
        let facts = self.route.facts;
        let block = &facts.cfg.blocks[id];
        let last = &facts.kernel.insts[block.last()];
        let mut state = Executor::new(facts, &self.route.formulas, self.warp, path);
        for at in block.insts {
            let treatment = self.route.slice.treatment[at];
            if treatment == Treatment::Skip {
                continue;
            }
            self.has_news |= self.observer.observe(at, &state);
            if treatment == Treatment::Execute {
                state.execute(at);
            } else if treatment == Treatment::Forget {
                state.forget_results(at);
            }
        }
        self.budget = self.budget.saturating_sub(block.insts.len());
        let is_taken = state.branch_condition(block.last());
        let mut path = state.path;

        let next = facts.cfg.block_after(id);
        let mut sides: SmallVec<[(Option<BlockId>, bool); 2]> = SmallVec::new();
        match last.flow.kind {
            FlowKind::Jump | FlowKind::HiddenTable => {
                for &target in last.flow.jump_targets() {
                    sides.push((Some(facts.cfg.block_of(target)), true));
                }
            }
            FlowKind::Return => sides.push((None, true)),
            FlowKind::Call => path = self.call(block.callee, last.flow.conditional, path),
            FlowKind::Next | FlowKind::Exit => {}
        }
        if last.flow.falls_through() && next.is_some() {
            sides.push((next, false));
        }
        let is_fork =
            last.flow.kind != FlowKind::Call && (last.flow.conditional || sides.len() > 1);
        let paths = std::iter::repeat_n(path, sides.len());
        for ((to, holds), mut path) in sides.into_iter().zip(paths) {
            if let Some(to) = to {
                path.keep_only(&self.route.slice.needed_at[to]);
            }
            let fork = Fork {
                branch: id,
                side: to,
                ends_at: facts.reconvergence(id),
                basis: is_taken.basis,
                pattern: is_taken.pattern,
            };
            if pass.of_loop.is_some() && self.leaves(pass, to) {
                let passing = passing_lanes(path.lanes, &is_taken, holds);
                pass.exit_pattern |= is_taken.pattern;
                if passing != 0 && passing != path.lanes {
                    pass.exit_pattern |= Basis::DATA;
                }
                let mut path = path.clone();
                path.open(fork);
                pass.early_exits.push(Departure { to, path });
            }
            if is_fork {
                path.narrow(&is_taken, holds, fork);
            }
            self.send(pass, self.route.facts.cfg.rank[id], Departure { to, path });
        }
    }

    /// The path after a call.
    fn call(&mut self, callee: Option<BlockId>, is_conditional: bool, mut path: Path) -> Path {
        // Code that is not in view has its writes listed at the call.
        let Some(callee) = callee else {
            path.forget_stack();
            return path;
        };
        let is_wanted = !is_conditional && !self.is_rare_routine(callee, &path);
        if is_wanted && (self.budget == 0 || self.call_depth == DEEPEST_CALL) {
            self.limits.insert(SearchLimit::LaneSteps);
        } else if is_wanted {
            self.call_depth += 1;
            let returned = self.function(callee, path.clone());
            self.call_depth -= 1;
            if let Some(returned) = returned {
                path.values = returned.values;
                return path;
            }
        }
        let clobbered = self.route.facts.clobbers.of_callee(callee);
        path.forget_stack();
        path.values
            .retain(|place, _| place.reg().is_none_or(|reg| !clobbered.contains(reg)));
        path
    }

    /// The slow paths of the compiler's own routines are called for odd data, and tell nothing.
    fn is_rare_routine(&self, callee: BlockId, path: &Path) -> bool {
        let facts = self.route.facts;
        let entry = facts.cfg.blocks[callee].insts.start;
        let is_rare = path.detours > 0 || path.lane_basis().contains(Basis::DATA);
        is_rare && isa::is_compilers_routine(&facts.kernel, entry)
    }
}

fn join(joined: &mut Option<Path>, path: Path) {
    match joined {
        Some(joined) => joined.merge(path),
        None => *joined = Some(path),
    }
}

fn merge_by_target(departures: Vec<Departure>) -> Vec<Departure> {
    let mut by_target: BTreeMap<Option<BlockId>, Option<Path>> = BTreeMap::new();
    for departure in departures {
        join(by_target.entry(departure.to).or_default(), departure.path);
    }
    let merged = by_target.into_iter();
    merged
        .filter_map(|(to, path)| Some(Departure { to, path: path? }))
        .collect()
}

/// What a loop has changed would have changed further, and by lane if its lanes run for different times.
fn mark_cut_short(leaving: &mut Path, entering: &Path, exit_pattern: Basis) {
    leaving.values.retain(|&place, value| {
        let before = entering.get(place);
        if value == before {
            return true;
        }
        let mut pattern = exit_pattern;
        if !pattern.is_exact() || !value.is_parallel_to(before) {
            pattern |= Basis::LOOP_END;
        }
        *value = value.clone().resting_on(Basis::LOOP_END, pattern);
        value.is_known()
    });
}
