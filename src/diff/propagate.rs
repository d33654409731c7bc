//! Grows a matching along def-use edges.
//!
//! If two instructions are a pair, then those that define their first operands are likely a pair
//! too, and so are those that use their results. So each pair votes for such candidates. The
//! candidate with the most votes becomes a pair, and votes in its turn.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::graph::{Edge, Graph, Towards};
use super::matching::{Matching, Pair};
use super::nodes::hash;
use super::queue::Queue;
use crate::interrupt;
use crate::model::InstId;

/// The vote for neighbours of equal shape. Where there are several, they share it.
const SAME_SHAPE_VOTE: u32 = 4096;
/// The vote for neighbours that agree in their opcode. If that is all, the instruction has
/// changed, which is the less likely.
const SAME_OPCODE_VOTE: u32 = SAME_SHAPE_VOTE / 8;
/// Larger groups of look-alikes get no votes, which keeps the work linear.
const MAX_CANDIDATES: usize = 1024;

/// The instruction at the other end of an edge. These sort by their fields, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Neighbour {
    /// A hash of what two neighbours must share to be a candidate at all: the direction and the
    /// label of the edge, and the opcode.
    relation: u64,
    shape: u64,
    at: InstId,
}

/// The sorted neighbours of each instruction of one kernel.
pub struct Neighbours(IndexVec<InstId, Vec<Neighbour>>);

impl Neighbours {
    pub fn of(graph: &Graph, edges: &[Edge]) -> Neighbours {
        let neighbour = |towards: Towards, label: u64, at: InstId| Neighbour {
            relation: hash((towards, label, graph.nodes[at].opcode)),
            shape: graph.nodes[at].shape,
            at,
        };
        let mut lists = index_vec![Vec::new(); graph.nodes.len()];
        for &Edge { def, user, label } in edges {
            lists[user].push(neighbour(Towards::Def, label, def));
            lists[def].push(neighbour(Towards::User, label, user));
        }
        for list in &mut lists {
            list.sort_unstable();
        }
        Neighbours(lists)
    }

    /// Hands over an instruction's list. It votes only once, so the list is not needed again.
    fn take(&mut self, at: InstId) -> Vec<Neighbour> {
        std::mem::take(&mut self.0[at])
    }
}

/// A possible pair. The greatest is the best: it has the most votes, then the least distance, and
/// then the earliest instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    votes: u32,
    /// How many rows it lies from where it would be, had it moved as far as its voter.
    distance: Reverse<usize>,
    pair: Reverse<Pair>,
}

pub struct Propagation {
    pub matching: Matching,
    old_neighbours: Neighbours,
    new_neighbours: Neighbours,
    /// Pairs that have yet to vote.
    voters: Vec<Pair>,
    votes: FxHashMap<Pair, u32>,
    /// A candidate is queued again with each vote that it gets. Its older entries come out later,
    /// when they no longer have any effect.
    queue: Queue<Candidate>,
}

impl Propagation {
    pub fn new(matching: Matching, old: Neighbours, new: Neighbours) -> Propagation {
        Propagation {
            matching,
            old_neighbours: old,
            new_neighbours: new,
            voters: Vec::new(),
            votes: FxHashMap::default(),
            queue: Queue::new(),
        }
    }

    /// Makes a pair, unless one of the two has a partner already. It votes at the next `run`.
    pub fn add(&mut self, pair: Pair) {
        if is_open(&self.matching, pair) {
            self.matching.insert(pair);
            self.voters.push(pair);
        }
    }

    /// Makes pairs until no candidate is left.
    pub fn run(&mut self) {
        loop {
            while let Some(voter) = self.voters.pop() {
                interrupt::check();
                self.vote(voter);
            }
            let Some(best) = self.queue.pop(|it| is_open(&self.matching, it.pair.0)) else {
                return;
            };
            let Reverse(pair) = best.pair;
            self.add(pair);
        }
    }

    /// Casts the votes of a pair for the candidates among its neighbours.
    fn vote(&mut self, voter: Pair) {
        let all_old = self.old_neighbours.take(voter.old);
        let all_new = self.new_neighbours.take(voter.new);
        for old_related in all_old.chunk_by(|a, b| a.relation == b.relation) {
            let new_related = with_key(&all_new, |it| it.relation, old_related[0].relation);
            self.share_vote(voter, old_related, new_related, SAME_OPCODE_VOTE);
            for old_alike in old_related.chunk_by(|a, b| a.shape == b.shape) {
                let new_alike = with_key(new_related, |it| it.shape, old_alike[0].shape);
                self.share_vote(voter, old_alike, new_alike, SAME_SHAPE_VOTE);
            }
        }
    }

    /// Spreads a vote over all the ways to pair one of `olds` with one of `news`.
    fn share_vote(&mut self, voter: Pair, olds: &[Neighbour], news: &[Neighbour], vote: u32) {
        if olds.len() * news.len() > MAX_CANDIDATES {
            return;
        }
        let share = vote / olds.len().max(news.len()) as u32;
        for old in olds {
            if self.matching.has_old(old.at) {
                continue;
            }
            for new in news {
                if self.matching.has_new(new.at) {
                    continue;
                }
                let pair = Pair {
                    old: old.at,
                    new: new.at,
                };
                let votes = self.votes.entry(pair).or_default();
                *votes = votes.saturating_add(share);
                self.queue.push(Candidate {
                    votes: *votes,
                    distance: Reverse(rows_moved(pair).abs_diff(rows_moved(voter))),
                    pair: Reverse(pair),
                });
            }
        }
    }
}

/// Whether neither instruction has a partner yet.
fn is_open(matching: &Matching, pair: Pair) -> bool {
    !matching.has_old(pair.old) && !matching.has_new(pair.new)
}

/// How many rows further down the new instruction stands than the old.
fn rows_moved(pair: Pair) -> isize {
    pair.new.index() as isize - pair.old.index() as isize
}

/// The neighbours whose key is `wanted`, in a list that is sorted by that key.
fn with_key(sorted: &[Neighbour], key: impl Fn(&Neighbour) -> u64, wanted: u64) -> &[Neighbour] {
    let start = sorted.partition_point(|it| key(it) < wanted);
    let end = sorted.partition_point(|it| key(it) <= wanted);
    &sorted[start..end]
}
