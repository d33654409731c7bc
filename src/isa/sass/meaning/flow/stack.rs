//! Follows the reconvergence stack of GPUs before Volta, to find where each SYNC, BRK and CONT goes.
//!
//! SSY, PBK and the like push a token with an address. The matching instruction pops down to the
//! nearest such token and jumps to its address. So every path is walked with its stack.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::site::{Places, Site};
use crate::isa::paths::{self, Code};
use crate::isa::sass::table::row::{Token, Transfer};
use crate::model::{Caveat, FlowKind, InstId};

/// Compilers give an instruction one stack, or a few. Past this, the search gives up on exactness.
const MAX_STACKS_PER_INST: usize = 32;

/// The position of its top entry in `Stacks::entries`; `None` is the empty stack.
type Stack = Option<usize>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entry {
    token: Token,
    /// `None` for an address outside the listing.
    target: Option<InstId>,
    below: Stack,
}

/// Stores each stack once, so that equal stacks compare equal.
#[derive(Default)]
struct Stacks {
    entries: Vec<Entry>,
    positions: FxHashMap<Entry, usize>,
}

impl Stacks {
    fn top(&self, stack: Stack) -> Option<Entry> {
        Some(self.entries[stack?])
    }

    /// The stack with entries popped until a wanted one is on top, or else empty.
    fn down_to(&self, mut stack: Stack, is_wanted: impl Fn(Entry) -> bool) -> Stack {
        while let Some(top) = self.top(stack)
            && !is_wanted(top)
        {
            stack = top.below;
        }
        stack
    }

    fn with_top(&mut self, entry: Entry) -> Stack {
        let position = *self.positions.entry(entry).or_insert(self.entries.len());
        if position == self.entries.len() {
            self.entries.push(entry);
        }
        Some(position)
    }
}

struct StackWalk<'a> {
    code: &'a Code,
    sites: &'a IndexVec<InstId, Site>,
    stacks: Stacks,
    /// The stacks with which each instruction has been reached.
    seen: IndexVec<InstId, SmallVec<[Stack; 1]>>,
    pending: Vec<(InstId, Stack)>,
    /// Where each pop has gone.
    targets: FxHashMap<InstId, BTreeSet<Option<InstId>>>,
    gave_up: bool,
}

/// Turns each pop into a jump to the addresses that it can find on the stack.
pub fn resolve(
    code: &mut Code,
    sites: &IndexVec<InstId, Site>,
    places: &Places,
    caveats: &mut BTreeSet<Caveat>,
) {
    let mut search = StackWalk {
        code,
        sites,
        stacks: Stacks::default(),
        seen: index_vec![SmallVec::new(); code.len()],
        // A call starts an empty stack.
        pending: paths::callees(code).map(|entry| (entry, None)).collect(),
        targets: FxHashMap::default(),
        gave_up: false,
    };
    search.walk_all_paths();
    if search.gave_up {
        caveats.insert(Caveat::TangledStack);
        search.send_pops_to_every_push();
    }
    for (at, targets) in search.targets {
        if !places.jump_tables.contains_key(&at) {
            let flow = &mut code[at].flow;
            flow.kind = FlowKind::Jump;
            flow.leaves = targets.contains(&None);
            flow.targets = targets.into_iter().flatten().collect();
        }
    }
}

impl StackWalk<'_> {
    fn walk_all_paths(&mut self) {
        for start in self.code.indices() {
            if self.seen[start].is_empty() {
                // Code that no visible jump reaches, such as a case of a hidden table, lies in the regions
                // that are still open at the instruction before it.
                let before = start.previous().and_then(|previous| self.seen[previous][0]);
                let open = self
                    .stacks
                    .down_to(before, |entry| entry.target > Some(start));
                self.pending.push((start, open));
            }
            while let Some((at, stack)) = self.pending.pop() {
                if self.is_new(at, stack) {
                    self.step(at, stack);
                }
            }
        }
    }

    /// Records the visit, and tells whether it is to be followed.
    fn is_new(&mut self, at: InstId, stack: Stack) -> bool {
        let Some(seen) = self.seen.get_mut(at) else {
            return false;
        };
        if seen.contains(&stack) {
            return false;
        }
        if seen.len() == MAX_STACKS_PER_INST {
            self.gave_up = true;
            return false;
        }
        seen.push(stack);
        true
    }

    fn step(&mut self, at: InstId, stack: Stack) {
        let after = match self.sites[at].transfer {
            Transfer::Pop(token) => return self.pop(at, stack, token),
            Transfer::Return => return self.pop(at, stack, Token::Return),
            Transfer::Push(token) => self.push(at, stack, token),
            // The callee's return takes what PRET pushed.
            Transfer::Call => match self.stacks.top(stack) {
                Some(top) if top.token == Token::Return && top.target == Some(at + 1) => top.below,
                _ => stack,
            },
            _ => stack,
        };
        for next in paths::successors(self.code, at) {
            self.pending.push((next, after));
        }
    }

    fn push(&mut self, at: InstId, below: Stack, token: Token) -> Stack {
        let target = self.sites[at].target;
        // A loop that pushes without popping would otherwise grow the stack for ever.
        if self.seen[at].len() > 1 {
            let earlier = self.stacks.down_to(below, |entry| {
                entry.token == token && entry.target == target
            });
            if earlier.is_some() {
                return earlier;
            }
        }
        self.stacks.with_top(Entry {
            token,
            target,
            below,
        })
    }

    fn pop(&mut self, at: InstId, stack: Stack, token: Token) {
        let found = self.stacks.down_to(stack, |entry| entry.token == token);
        if let Some(entry) = self.stacks.top(found) {
            self.targets.entry(at).or_default().insert(entry.target);
            if let Some(target) = entry.target {
                self.pending.push((target, entry.below));
            }
        }
        if self.sites[at].conditional {
            self.pending.push((at + 1, stack));
        }
    }

    /// The cautious answer: a pop may go wherever any push of its token names.
    fn send_pops_to_every_push(&mut self) {
        for at in self.code.indices() {
            if let Transfer::Pop(token) = self.sites[at].transfer {
                let pushes = self
                    .sites
                    .iter()
                    .filter(|site| site.transfer == Transfer::Push(token));
                self.targets
                    .insert(at, pushes.map(|push| push.target).collect());
            }
        }
    }
}
