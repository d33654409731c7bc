//! Lays each sample on its cause.
//!
//! A profiler puts a sample on the instruction that waits. `culprits` finds what that waits for.
//! Here the samples move there, and are added up by source line. None is lost on the way.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::culprits::{self, Culprit};
use crate::analysis::Analysis;
use crate::model::{BlockId, Event, InstId, Name, Profile, StallReason};

/// What the samples of a cause have to do with its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Relation {
    /// They were taken at these instructions.
    Own,
    /// They were taken at others, which waited for this event of these.
    WaitedFor(Event),
}

/// Samples of one reason that go to one source line or, without line info, to one block.
#[derive(Clone, Debug)]
pub struct Cause {
    /// `None` where the profiler gives no reason, or took no samples and only counted executions.
    pub reason: Option<StallReason>,
    pub relation: Relation,
    pub weight: u64,
    /// The part of `weight` that is an estimate, since the same waits had other possible causes.
    pub split_weight: u64,
    /// The costliest first; never empty.
    pub insts: Vec<InstId>,
    /// Where the profiler put the samples that were moved, the most first.
    pub waiters: Vec<InstId>,
}

/// What one instruction is to blame for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Charge {
    /// Its own weight, less what moved to the instructions that it waits for.
    pub own: u64,
    /// What moved here from the instructions that wait for it.
    pub waited_for: u64,
    /// Some of those also wait for other instructions, so `waited_for` is an estimate.
    pub is_split: bool,
}

#[derive(Debug)]
pub struct Blame {
    /// The costliest first.
    pub causes: Vec<Cause>,
    pub charges: IndexVec<InstId, Charge>,
}

impl Blame {
    pub fn of(analysis: &Analysis, profile: &Profile) -> Blame {
        let mut ledger = Ledger {
            analysis,
            charges: index_vec![Charge::default(); analysis.kernel.insts.len()],
            accounts: FxHashMap::default(),
        };
        for at in analysis.kernel.inst_ids() {
            let heat = profile.at(at);
            for stall in heat.stalls.iter() {
                let culprits = culprits::of_stall(analysis, profile, at, stall);
                if culprits.is_empty() {
                    ledger.keep(at, Some(stall.reason), stall.samples);
                } else {
                    ledger.move_to(&culprits, at, stall.reason);
                }
            }
            let without_reason = heat.weight().saturating_sub(heat.stalls.total());
            ledger.keep(at, None, without_reason);
        }
        ledger.into_blame()
    }

    /// All the weight that an instruction is to blame for.
    pub fn cost_of(&self, at: InstId) -> u64 {
        let charge = self.charges[at];
        charge.own.saturating_add(charge.waited_for)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CauseKey {
    /// A position in `Kernel::sources`.
    InlineChain(u32),
    Block(BlockId),
}

/// Samples that agree in this make one cause.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct AccountKey {
    place: CauseKey,
    reason: Option<StallReason>,
    relation: Relation,
    /// A line's loads are told from its square roots. `None` for `Relation::Own`.
    opcode: Option<Name>,
}

/// A cause while it is added up.
#[derive(Default)]
struct Account {
    insts: BTreeMap<InstId, u64>,
    waiters: BTreeMap<InstId, u64>,
    split_weight: u64,
}

struct Ledger<'a> {
    analysis: &'a Analysis,
    charges: IndexVec<InstId, Charge>,
    accounts: FxHashMap<AccountKey, Account>,
}

impl Ledger<'_> {
    fn key(&self, at: InstId, reason: Option<StallReason>, relation: Relation) -> AccountKey {
        let inst = &self.analysis.kernel.insts[at];
        AccountKey {
            place: match inst.source {
                Some(chain) => CauseKey::InlineChain(chain),
                None => CauseKey::Block(self.analysis.cfg.block_of(at)),
            },
            reason,
            relation,
            opcode: (relation != Relation::Own).then_some(inst.opcode.name),
        }
    }

    /// Leaves weight where the profiler put it.
    fn keep(&mut self, at: InstId, reason: Option<StallReason>, weight: u64) {
        if weight == 0 {
            return;
        }
        add_to(&mut self.charges[at].own, weight);
        let key = self.key(at, reason, Relation::Own);
        let account = self.accounts.entry(key).or_default();
        add_to(account.insts.entry(at).or_default(), weight);
    }

    fn move_to(&mut self, culprits: &[Culprit], waiter: InstId, reason: StallReason) {
        let key_of = |it: &Culprit| self.key(it.at, Some(reason), Relation::WaitedFor(it.event));
        let keys: Vec<AccountKey> = culprits.iter().map(key_of).collect();
        // A split between the loads of one line leaves the line's total exact.
        let is_split_between_causes = keys.iter().any(|key| *key != keys[0]);
        for (culprit, key) in culprits.iter().zip(keys) {
            if culprit.samples == 0 {
                continue;
            }
            let charge = &mut self.charges[culprit.at];
            add_to(&mut charge.waited_for, culprit.samples);
            charge.is_split |= culprits.len() > 1;

            let account = self.accounts.entry(key).or_default();
            add_to(
                account.insts.entry(culprit.at).or_default(),
                culprit.samples,
            );
            add_to(account.waiters.entry(waiter).or_default(), culprit.samples);
            if is_split_between_causes {
                add_to(&mut account.split_weight, culprit.samples);
            }
        }
    }

    fn into_blame(self) -> Blame {
        let mut causes = Vec::new();
        for (key, account) in self.accounts {
            causes.push(Cause {
                reason: key.reason,
                relation: key.relation,
                weight: account
                    .insts
                    .values()
                    .fold(0, |sum, it| it.saturating_add(sum)),
                split_weight: account.split_weight,
                insts: heaviest_first(account.insts),
                waiters: heaviest_first(account.waiters),
            });
        }
        causes.sort_by_key(|cause| {
            let reason = cause.reason.map(StallReason::name);
            (
                Reverse(cause.weight),
                cause.insts[0],
                reason,
                cause.relation,
            )
        });
        Blame {
            causes,
            charges: self.charges,
        }
    }
}

fn add_to(total: &mut u64, weight: u64) {
    *total = total.saturating_add(weight);
}

fn heaviest_first(weights: BTreeMap<InstId, u64>) -> Vec<InstId> {
    let mut insts: Vec<InstId> = weights.keys().copied().collect();
    insts.sort_by_key(|at| Reverse(weights[at]));
    insts
}
