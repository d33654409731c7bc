//! Which earlier instructions a stalled one was waiting for, and how its samples divide among them.

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::analysis::dataflow::Direction;
use crate::analysis::flow::paths::Paths;
use crate::analysis::schedule::scoreboard::links::{self, Link};
use crate::isa::{self, BarrierUse};
use crate::model::{
    Awaited, CounterSet, Effect, Event, FlowKind, IdRange, Inst, InstId, Profile, Space, Stall,
    StallGroup, Unit, Vendor,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub at: InstId,
    /// What was waited for: its end, or its having read its sources.
    pub event: Event,
    pub samples: u64,
}

/// An instruction that can be the cause of a stall.
struct Suspect {
    at: InstId,
    event: Event,
    /// Its part of the samples is in proportion to this, which is at least 1.
    odds: u64,
}

impl Suspect {
    fn sole(at: InstId) -> Suspect {
        Suspect {
            at,
            event: Event::Done,
            odds: 1,
        }
    }
}

/// The culprits' samples add up to those of the stall. There are none where the stall is the
/// instruction's own, or where what it waits for is unknown.
pub fn of_stall(
    analysis: &Analysis,
    profile: &Profile,
    waiter: InstId,
    stall: Stall,
) -> Vec<Culprit> {
    let suspects = match stall.reason.awaits() {
        None => Vec::new(),
        Some(awaited @ (Awaited::LongOperation | Awaited::ShortOperation)) => {
            producers(analysis, profile, waiter, awaited)
        }
        Some(Awaited::Barrier) => Vec::from_iter(barrier_before(analysis, waiter)),
        Some(Awaited::Fence) => Vec::from_iter(fence_just_before(analysis, waiter)),
        Some(Awaited::LastStores) => last_stores(analysis, profile, waiter),
    };
    // With no producer, the samples of a wait on an mbarrier may stand one place late.
    let above = waiter.previous().filter(|_| suspects.is_empty());
    let waits = suspects.iter().map(|it| it.at).chain([waiter]).chain(above);
    let is_a_wait =
        stall.reason.awaits().is_some() || stall.reason.group() == StallGroup::Synchronising;
    let late = waits
        .filter(|_| is_a_wait)
        .map(|at| signallers(analysis, profile, at))
        .find(|it| !it.is_empty());
    divide(stall.samples, &late.unwrap_or(suspects))
}

/// What ends a wait on an mbarrier: the copies that it counts or, with none, the arrivals.
fn signallers(analysis: &Analysis, profile: &Profile, wait: InstId) -> Vec<Suspect> {
    let usage = |at: InstId| isa::barrier_use(&analysis.kernel.insts[at]);
    if usage(wait) != Some(BarrierUse::Wait) {
        return Vec::new();
    }
    let signals = analysis
        .mbarriers()
        .waited_on_by(wait)
        .into_iter()
        .flat_map(|it| &it.signals);
    let mut signals: Vec<InstId> = signals
        .copied()
        .filter(|&at| !profile.at(at).never_ran())
        .collect();
    if signals
        .iter()
        .any(|&at| usage(at) == Some(BarrierUse::Copy))
    {
        signals.retain(|&at| usage(at) == Some(BarrierUse::Copy));
    }
    let suspect = |at: InstId| Suspect {
        odds: profile.at(at).executed.unwrap_or(1).max(1),
        ..Suspect::sole(at)
    };
    signals.into_iter().map(suspect).collect()
}

/// Each suspect takes its part of what is left, so rounding loses nothing.
fn divide(samples: u64, suspects: &[Suspect]) -> Vec<Culprit> {
    let mut odds_left: u128 = suspects.iter().map(|it| u128::from(it.odds)).sum();
    let mut samples_left = samples;
    let mut culprits = Vec::new();
    for &Suspect { at, event, odds } in suspects {
        let odds = u128::from(odds);
        let part = ((u128::from(samples_left) * odds + odds_left / 2) / odds_left) as u64;
        culprits.push(Culprit {
            at,
            event,
            samples: part,
        });
        samples_left -= part;
        odds_left -= odds;
    }
    culprits
}

/// The operations that a scoreboard stall can have been waiting for, the nearest first. The odds of
/// each are how often it can have come before the wait, so a load before a loop gets little beside
/// the one inside it.
fn producers(
    analysis: &Analysis,
    profile: &Profile,
    waiter: InstId,
    awaited: Awaited,
) -> Vec<Suspect> {
    let insts = &analysis.kernel.insts;
    let mut links = links::producers(analysis, waiter);
    links.extend(links_of_depbar_before(analysis, waiter));
    links.retain(|link| !profile.at(link.op).never_ran() && can_cause(&insts[link.op], awaited));
    // An instruction with every lane switched off has nothing to fetch.
    prefer(&mut links, |link| profile.at(link.op).threads != Some(0));
    // Sources are read long before any result arrives. And what closes a group of copies has no
    // result: it is the copies that take the time.
    prefer(&mut links, |link| {
        link.event == Event::Done && insts[link.op].has_late_result()
    });

    let mut suspects = Vec::new();
    for link in links {
        let issued = profile.at(link.op).executed.unwrap_or(1);
        let waited = profile.at(link.waiter).executed.unwrap_or(1);
        suspects.push(Suspect {
            at: link.op,
            event: link.event,
            odds: issued.min(waited).max(1),
        });
    }
    suspects
}

/// `DEPBAR.LE SB0, 0x1` issues and then holds the warp, so it is sampled at the next instruction.
fn links_of_depbar_before(analysis: &Analysis, waiter: InstId) -> Vec<Link> {
    let Some(before) = waiter.previous() else {
        return Vec::new();
    };
    let waits = &analysis.kernel.insts[before].scoreboard.waits;
    let named: CounterSet = waits
        .iter()
        .filter(|it| it.is_operand)
        .map(|it| it.counter)
        .collect();
    // AMD's traces have the time at the wait itself.
    if named.is_empty() || analysis.kernel.target.is_amd() {
        return Vec::new();
    }
    let mut links = links::producers(analysis, before);
    links.retain(|link| named.contains(link.counter));
    links
}

/// Keeps the links that pass the test, unless that would leave none.
fn prefer(links: &mut Vec<Link>, is_likely: impl Fn(&Link) -> bool) {
    if links.iter().any(&is_likely) {
        links.retain(is_likely);
    }
}

/// Whether the profiler counts a wait for this instruction as this kind of stall.
fn can_cause(inst: &Inst, awaited: Awaited) -> bool {
    let spaces = [inst.effect.reads(), inst.effect.writes()];
    let touches = |space| spaces.contains(&Some(space));
    if inst.opcode.vendor == Vendor::Amd {
        // One reason stands for all counters.
        true
    } else if touches(Space::Global) || touches(Space::Local) || inst.unit == Unit::Texture {
        awaited == Awaited::LongOperation
    } else if inst.effect == Effect::Load(Space::Shared)
        || inst.effect == Effect::Store(Space::Shared)
        || matches!(inst.unit, Unit::Special | Unit::Warp)
    {
        awaited == Awaited::ShortOperation
    } else {
        // A generic address can lead to either. For FP64 and mbarriers, it depends on the chip.
        true
    }
}

/// A warp may run on past a `BAR.SYNC.DEFER_BLOCKING`, until its next access to memory or branch.
fn barrier_before(analysis: &Analysis, waiter: InstId) -> Option<Suspect> {
    if let Some(barrier) = fence_just_before(analysis, waiter) {
        return Some(barrier);
    }
    let block = analysis.cfg.block_around(waiter);
    let mut above = IdRange::new(block.insts.start, waiter).iter().rev();
    // Only a barrier of the whole block drains the memory queue.
    let is_barrier = |&at: &InstId| analysis.kernel.insts[at].scoreboard.drains.is_some();
    above.find(is_barrier).map(Suspect::sole)
}

/// A warp that sleeps at a fence is sampled at the instruction after it.
fn fence_just_before(analysis: &Analysis, waiter: InstId) -> Option<Suspect> {
    let before = waiter.previous()?;
    let inst = &analysis.kernel.insts[before];
    (inst.effect == Effect::Fence && inst.unit == Unit::Control).then(|| Suspect::sole(before))
}

/// The stores that can still be on their way when a warp exits: on each path back from the exit,
/// those of the first block that has any. The odds of each are its sectors for one exit.
fn last_stores(analysis: &Analysis, profile: &Profile, waiter: InstId) -> Vec<Suspect> {
    let insts = &analysis.kernel.insts;
    // Like a fence, an exit is sampled at the instruction after it.
    let Some(exit) = waiter.previous() else {
        return Vec::new();
    };
    if insts[exit].flow.kind != FlowKind::Exit {
        return Vec::new();
    }
    let exits = profile.at(exit).executed.unwrap_or(1);
    let mut suspects = Vec::new();
    let mut listed = FxHashSet::default();
    let mut paths = Paths::from(analysis, exit, Direction::Backward, ());
    while let Some(path) = paths.pop() {
        let mut has_store = false;
        for at in path.insts {
            let heat = profile.at(at);
            let space = insts[at].effect.writes();
            let leaves_the_chip = matches!(space, Some(Space::Global | Space::Generic));
            if leaves_the_chip && !heat.never_ran() && heat.threads != Some(0) {
                has_store = true;
                if !listed.insert(at) {
                    continue;
                }
                let executed = heat.executed.unwrap_or(1);
                let sectors_each = heat.sectors.map_or(1, |it| it.actual / executed);
                suspects.push(Suspect {
                    odds: executed.min(exits).saturating_mul(sectors_each).max(1),
                    ..Suspect::sole(at)
                });
            }
        }
        if !has_store {
            paths.go_on(&path);
        }
    }
    suspects
}
