//! From an operation on to its waits, and from a wait back to the operations that it waits for.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::cover::Cover;
use crate::analysis::dataflow::Direction;
use crate::analysis::facts::Facts;
use crate::analysis::flow::paths::{Path, Paths};
use crate::model::{Counter, Event, IdRange, Inst, InstId, LoopId, Queue, Scoreboard, Unit, Wait};

/// An operation, and a wait that can be the one that ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub op: InstId,
    pub waiter: InstId,
    pub counter: Counter,
    pub event: Event,
    /// Issue cycles from the operation to the wait, on the shortest path.
    pub cycles: u32,
    /// That path goes round a loop.
    pub crosses_back_edge: bool,
}

/// What an instruction adds to `Link::cycles`: its stall, or one where the listing gives none.
fn issue_cycles(inst: &Inst) -> u32 {
    inst.stall().unwrap_or(1)
}

/// The links that a search has found. Of several paths between the same ends, it keeps the shortest.
#[derive(Default)]
struct Links {
    by_ends: FxHashMap<(InstId, InstId, Event), Link>,
}

impl Links {
    fn add(&mut self, link: Link) {
        let known = self
            .by_ends
            .entry((link.op, link.waiter, link.event))
            .or_insert(link);
        if link.cycles < known.cycles {
            *known = link;
        }
    }

    fn nearest_first(self) -> Vec<Link> {
        let mut links: Vec<Link> = self.by_ends.into_values().collect();
        links.sort_by_key(|link| (link.cycles, Reverse(link.event), link.op, link.waiter));
        links
    }
}

/// The waits for the result of `op` and for its read barrier, each nearest first.
pub fn waiters(facts: &Facts, op: InstId) -> Vec<Link> {
    let inst = &facts.kernel.insts[op];
    let signals = |event| {
        inst.scoreboard
            .signals
            .iter()
            .any(|signal| signal.event == event)
    };
    let mut links = Vec::new();
    if signals(Event::Done) || inst.has_late_result() {
        links.extend(waiters_of_event(facts, op, Event::Done));
    }
    if signals(Event::SourcesRead) {
        links.extend(waiters_of_event(facts, op, Event::SourcesRead));
    }
    links
}

/// The first waits, on any path, that cover an event of `op`. Nearest first.
pub fn waiters_of_event(facts: &Facts, op: InstId, event: Event) -> Vec<Link> {
    let operation = &facts.kernel.insts[op];
    if facts.waits.used.is_empty() || operation.drains() {
        return Vec::new();
    }
    let Some(cover) = Cover::of(&operation.scoreboard, event) else {
        return Vec::new();
    };
    let mut links = Links::default();
    let mut paths = Paths::from(facts, op, Direction::Forward, cover);
    'paths: while let Some(mut path) = paths.pop() {
        for at in path.insts {
            let inst = &facts.kernel.insts[at];
            if let Some(counter) = path.state.ended_by(&inst.scoreboard) {
                links.add(Link {
                    op,
                    waiter: at,
                    counter,
                    event,
                    cycles: issue_cycles(operation) + path.distance,
                    crosses_back_edge: path.crosses_back_edge,
                });
                continue 'paths;
            }
            if event == Event::Done && replaces_result(inst, operation) {
                continue 'paths;
            }
            path.state.age(&inst.scoreboard, facts.waits.max_allowed);
            path.distance += issue_cycles(inst);
        }
        paths.go_on(&path);
    }
    links.nearest_first()
}

/// Whether `later` overwrites the operation's result, so that any wait beyond it is for `later`.
/// A tensor operation adds to the result instead.
fn replaces_result(later: &Inst, operation: &Inst) -> bool {
    if later.guard.is_some() || later.unit == Unit::Tensor {
        return false;
    }
    operation
        .writes()
        .any(|result| later.writes().any(|write| write.overlaps(result)))
}

/// The operations that the waits of `waiter` can be the first to cover. Nearest first.
pub fn producers(facts: &Facts, waiter: InstId) -> Vec<Link> {
    let mut links = Links::default();
    for &wait in &facts.kernel.insts[waiter].scoreboard.waits {
        let coverage = Coverage {
            to_skip: wait.allowed,
            max_pending: None,
            queue: None,
        };
        let mut search = ProducerSearch {
            facts,
            waiter,
            wait,
            paths: Paths::from(facts, waiter, Direction::Backward, coverage),
            links: &mut links,
        };
        while let Some(path) = search.paths.pop() {
            search.walk(path);
        }
    }
    links.nearest_first()
}

/// Which of the operations further back on a path the wait is the first to cover. It is a `Cover`,
/// seen from the other end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Coverage {
    /// How many signals to pass over: the wait leaves the newest ones pending.
    to_skip: u8,
    /// How many more signals can still be pending, going by earlier waits; `None` is any number.
    max_pending: Option<u8>,
    /// The queue of the operation just found. The wait also covers the operations before it in that
    /// queue that signal nothing themselves.
    queue: Option<Queue>,
}

impl Coverage {
    fn covers_next_signal(&self) -> bool {
        self.to_skip == 0 && self.max_pending != Some(0)
    }

    fn pass_signal(&mut self) {
        self.to_skip = self.to_skip.saturating_sub(1);
        if let Some(max_pending) = &mut self.max_pending {
            *max_pending = max_pending.saturating_sub(1);
        }
    }

    fn pass_earlier_wait(&mut self, earlier: &Wait) {
        if self
            .max_pending
            .is_none_or(|max_pending| earlier.allowed < max_pending)
        {
            self.max_pending = Some(earlier.allowed);
        }
    }

    fn covers_nothing_more(&self) -> bool {
        self.max_pending == Some(0) && self.queue.is_none()
    }
}

/// The search for the operations of one wait.
struct ProducerSearch<'a> {
    facts: &'a Facts,
    waiter: InstId,
    wait: Wait,
    paths: Paths<'a, Coverage>,
    links: &'a mut Links,
}

impl ProducerSearch<'_> {
    /// Goes back to the start of a block and on from there, unless the path ends first.
    fn walk(&mut self, mut path: Path<Coverage>) {
        for op in path.insts.iter().rev() {
            let inst = &self.facts.kernel.insts[op];
            path.distance += issue_cycles(inst);
            self.link_by_queue(&mut path, op);
            self.link_by_signals(&mut path, op);
            for earlier in &inst.scoreboard.waits {
                if earlier.counter == self.wait.counter {
                    path.state.pass_earlier_wait(earlier);
                }
            }
            if path.state.covers_nothing_more() {
                return;
            }
        }
        self.paths.go_on(&path);
    }

    /// Links an operation that signals nothing, but ends before one that the wait covers.
    fn link_by_queue(&mut self, path: &mut Path<Coverage>, op: InstId) {
        let inst = &self.facts.kernel.insts[op];
        let board = &inst.scoreboard;
        if !path
            .state
            .queue
            .is_some_and(|queue| queue.keeps_order_with(board.ends_in))
        {
            return;
        }
        if board
            .signals
            .iter()
            .any(|signal| signal.event == Event::Done)
        {
            // The operations before this one rely on its signal.
            path.state.queue = None;
        } else if inst.has_late_result() {
            self.link(path, op, Event::Done);
        }
    }

    /// Links an operation that signals the wait's counter.
    fn link_by_signals(&mut self, path: &mut Path<Coverage>, op: InstId) {
        let board = &self.facts.kernel.insts[op].scoreboard;
        if !self.is_counted(board) {
            return;
        }
        for signal in &board.signals {
            if signal.counter != self.wait.counter {
                continue;
            }
            if path.state.covers_next_signal() {
                self.link(path, op, signal.event);
                // Only on NVIDIA does an operation rely on the barrier of a later one.
                if signal.event == Event::Done
                    && !signal.counter.is_by_kind()
                    && let Some(queue) = board.ends_in
                    && queue != Queue::UNORDERED
                {
                    self.follow_queue(path, op, queue);
                }
            }
            path.state.pass_signal();
        }
    }

    /// An operation that ends out of order is neither left pending by a count above zero, nor proved
    /// done by it.
    fn is_counted(&self, board: &Scoreboard) -> bool {
        self.wait.allowed == 0
            || !self.wait.counter.is_by_kind()
            || board.ends_in != Some(Queue::UNORDERED)
    }

    /// Makes a path follow `queue` from `op` on. Operations of two queues can share a counter, so a
    /// queue that it followed until now gets a path of its own.
    fn follow_queue(&mut self, path: &mut Path<Coverage>, op: InstId, queue: Queue) {
        if let Some(old_queue) = path.state.queue
            && old_queue != queue
        {
            let mut fork = *path;
            fork.insts = IdRange::new(path.insts.start, op);
            fork.state = Coverage {
                to_skip: 0,
                max_pending: Some(0),
                queue: Some(old_queue),
            };
            self.paths.fork(fork);
        }
        path.state.queue = Some(queue);
    }

    fn link(&mut self, path: &Path<Coverage>, op: InstId, event: Event) {
        self.links.add(Link {
            op,
            waiter: self.waiter,
            counter: self.wait.counter,
            event,
            cycles: path.distance,
            crosses_back_edge: path.crosses_back_edge,
        });
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub at: InstId,
    pub in_loop: Option<LoopId>,
    /// `None` where no wait is known to cover it.
    pub first_wait: Option<Link>,
}

/// The loads among the instructions that are wanted, in address order.
pub fn loads_among(facts: &Facts, is_wanted: impl Fn(InstId) -> bool) -> Vec<Load> {
    let mut loads = Vec::new();
    for (at, inst) in facts.kernel.insts.iter_enumerated() {
        if inst.effect.reads().is_some() && inst.has_late_result() && is_wanted(at) {
            let waits = waiters_of_event(facts, at, Event::Done);
            loads.push(Load {
                at,
                in_loop: facts.loops.innermost(facts.cfg.block_of(at)),
                first_wait: waits.first().copied(),
            });
        }
    }
    loads
}
