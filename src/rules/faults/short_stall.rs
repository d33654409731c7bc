//! `short-stall`: instructions that issue sooner after one that they depend on than the hardware needs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::Facts;
use crate::analysis::dataflow::Direction;
use crate::analysis::schedule::neighbours::{Neighbours, Order};
use crate::analysis::schedule::wait_states;
use crate::interrupt;
use crate::isa::cdna::Cdna;
use crate::machine::{Cause, Latencies};
use crate::model::{
    Caveat, Event, FlowKind, Generation, Guard, IdRange, Inst, InstId, Reg, SearchLimit,
    TimingClass, Unit,
};
use crate::rules::context::Context;
use crate::rules::coverage::{Doubt, Gap};
use crate::rules::finding::{Detail, Finding, Shortfall, TooClose};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "short-stall",
    rank: Rank::Fault,
    help: Help {
        summary: "An instruction issues too few cycles after one that it depends on, for that one's fixed latency.",
        advice: "NVIDIA's hardware does not check whether an arithmetic result is ready. The stall counts \
                 between two dependent instructions must add up to the latency, or the second reads an old \
                 value. A wait must also come 2 cycles after its barrier is set. Compilers get this right; \
                 look for it in code that was written or patched by hand. Raise a stall count, or move \
                 independent work in between. AMD's CDNA chips need wait states in the same way, above all \
                 after an MFMA: each instruction gives one, and `s_nop N` gives N + 1.",
        scope: "NVIDIA's chips from sm_50 on, with control codes, and gfx90a, gfx942 and gfx950. It is followed \
                 across branches and back edges, and on NVIDIA's through calls.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "\
[B------:R-:W-:-:S01] FADD R7, R5, 1 ;
[B------:R-:W-:-:S05] FMUL R8, R6, R7 ;",
            good: "\
[B------:R-:W-:-:S04] FADD R7, R5, 1 ;
[B------:R-:W-:-:S05] FMUL R8, R6, R7 ;",
        },
    },
    hindered_by: &[Caveat::NoArchitecture],
    check,
};

/// A finding for each instruction that comes too soon, which tells of its largest shortfall.
fn check(context: &Context) -> Result<Outcome, Skipped> {
    let facts = &context.analysis.facts;
    if let Some(chip) = Cdna::of(facts.kernel.target) {
        return Ok(check_wait_states(facts, chip));
    }
    context.require_listed_nvidia_chip()?;
    if facts
        .kernel
        .target
        .generation()
        .is_some_and(|it| it < Generation::Maxwell)
    {
        return Err(Gap::BeforeSm(50).into());
    }
    let latencies = facts
        .dependences
        .latencies
        .ok_or(Gap::Caveat(Caveat::NoEncodings))?;
    let mut search = StallCheck {
        facts,
        latencies,
        found: Vec::new(),
        after_table: BTreeSet::new(),
        is_cut_short: false,
    };
    for earlier in facts.kernel.code() {
        interrupt::check();
        search.follow(earlier);
    }
    let mut outcome = Outcome::default();
    search
        .found
        .sort_by_key(|it| (it.later, Reverse(it.minimum - it.cycles)));
    for own in search.found.chunk_by(|a, b| a.later == b.later) {
        let related: BTreeSet<InstId> = own.iter().map(|it| it.earlier).collect();
        let finding = Finding::new(own[0].later, Detail::ShortStall(TooClose::InCycles(own[0])));
        outcome
            .findings
            .push(finding.with_related(related.into_iter().collect()));
    }
    if search.is_cut_short {
        outcome
            .gaps
            .push(Gap::Caveat(Caveat::Limit(SearchLimit::StallPaths)));
    }
    outcome.doubt(Doubt::CloseAfterTable, search.after_table);
    let is_understood = |inst: &Inst| inst.unit != Unit::Unknown;
    outcome.doubt(
        Doubt::UnknownWaits,
        context.insts_where(|inst| is_understood(inst) && inst.stall().is_none()),
    );
    outcome.doubt(
        Doubt::UnknownLatency,
        context.insts_where(|inst| is_understood(inst) && has_unknown_latency(inst)),
    );
    Ok(outcome)
}

fn check_wait_states(facts: &Facts, chip: Cdna) -> Outcome {
    let has_mfma = facts.kernel.insts.iter().any(|it| it.unit == Unit::Tensor);
    let mut outcome = Outcome::default();
    for at in facts.kernel.code() {
        interrupt::check();
        let missing = wait_states::before(facts, chip, has_mfma, at);
        if let Some(&largest) = missing.first() {
            let related: BTreeSet<InstId> = missing.iter().map(|it| it.earlier).collect();
            outcome.findings.push(
                Finding::new(at, Detail::ShortStall(TooClose::InWaitStates(largest)))
                    .with_related(related.into_iter().collect()),
            );
        }
    }
    outcome
}

fn has_unknown_latency(inst: &Inst) -> bool {
    inst.timing == TimingClass::Unknown && inst.writes().next().is_some()
}

struct StallCheck<'a> {
    facts: &'a Facts,
    latencies: &'a Latencies,
    found: Vec<Shortfall>,
    /// The instructions that come too soon only through a hidden jump table, whose edges are guesses.
    after_table: BTreeSet<InstId>,
    is_cut_short: bool,
}

impl StallCheck<'_> {
    /// Looks at each neighbour that a minimum could reach.
    fn follow(&mut self, earlier: InstId) {
        let facts = self.facts;
        let first = &facts.kernel.insts[earlier];
        let Some(stall) = first.stall().filter(|_| first.guard != Some(Guard::Never)) else {
            return;
        };
        let horizon = u32::from(self.latencies.longest_minimum_after(first));
        if stall >= horizon || outlasts_any_latency(first) {
            return;
        }
        let neighbours = self.neighbours(earlier, horizon - stall, |_| true);
        self.is_cut_short |= neighbours.is_cut_short;
        for later in &neighbours.insts {
            if !facts.dependences.may_depend(earlier, later.at) {
                continue;
            }
            let second = &facts.kernel.insts[later.at];
            self.latencies
                .for_each_distance(first, second, |cause, distance| {
                    let shortfall = Shortfall {
                        earlier,
                        later: later.at,
                        cause,
                        cycles: stall + later.distance,
                        minimum: distance.minimum.into(),
                    };
                    if shortfall.cycles < shortfall.minimum {
                        self.confirm(shortfall, stall);
                    }
                });
        }
    }

    /// Keeps a shortfall if some path has it on which the register is not written again.
    fn confirm(&mut self, shortfall: Shortfall, stall: u32) {
        let insts = &self.facts.kernel.insts;
        let first = &insts[shortfall.earlier];
        let second = &insts[shortfall.later];
        let reg = match shortfall.cause {
            Cause::Register(..) if share_no_lane(first, second) => return,
            Cause::Register(_, reg) => Some(reg),
            Cause::Barrier(_) => None,
        };
        if self.waits_longer_anyway(shortfall) {
            return;
        }
        let is_table = |inst: &Inst| inst.flow.kind == FlowKind::HiddenTable;
        let distance = |may_guess: bool| {
            let neighbours =
                self.neighbours(shortfall.earlier, shortfall.minimum - stall, |inst| {
                    (may_guess || !is_table(inst))
                        && !reg.is_some_and(|it| hides(inst, it, first, second))
                });
            let paths = neighbours
                .insts
                .iter()
                .filter(|it| it.at == shortfall.later);
            paths.map(|it| it.distance).min()
        };
        if let Some(distance) = distance(false).filter(|_| !is_table(first)) {
            self.found.push(Shortfall {
                cycles: stall + distance,
                ..shortfall
            });
        } else if distance(true).is_some() {
            self.after_table.insert(shortfall.later);
        }
    }

    /// Whether the later instruction also waits for a slower result that was asked for in between.
    fn waits_longer_anyway(&self, shortfall: Shortfall) -> bool {
        let Shortfall { earlier, later, .. } = shortfall;
        let insts = &self.facts.kernel.insts;
        if matches!(shortfall.cause, Cause::Barrier(_)) || later <= earlier {
            return false;
        }
        let cfg = &self.facts.cfg;
        let is_waited_for = |counter| {
            let mut waits = insts[later].scoreboard.waits.iter();
            waits.any(|it| it.counter == counter && it.allowed == 0)
        };
        let is_slow_and_awaited = |at: InstId| {
            let mut signals = insts[at].scoreboard.signals.iter();
            insts[at].guard.is_none()
                && self.facts.timing(at).latency >= u64::from(shortfall.minimum)
                && signals.any(|it| it.event == Event::Done && is_waited_for(it.counter))
        };
        let mut between = IdRange::new(earlier, later).into_iter().skip(1);
        cfg.block_of(earlier) == cfg.block_of(later) && between.any(is_slow_and_awaited)
    }

    fn neighbours(
        &self,
        earlier: InstId,
        horizon: u32,
        can_pass: impl Fn(&Inst) -> bool,
    ) -> Neighbours {
        let order = Order::default();
        Neighbours::of(
            self.facts,
            &order,
            earlier,
            Direction::Forward,
            horizon,
            |at| {
                let inst = &self.facts.kernel.insts[at];
                !outlasts_any_latency(inst) && can_pass(inst)
            },
        )
    }
}

/// A drain does, and so does a callee that is not in view. An unknown instruction may.
fn outlasts_any_latency(inst: &Inst) -> bool {
    inst.drains() || inst.unit == Unit::Unknown || inst.flow.calls_unseen_code()
}

/// Whether an instruction writes a register in every lane that ties two others. Then the distance
/// that counts is that from this write.
fn hides(between: &Inst, reg: Reg, earlier: &Inst, later: &Inst) -> bool {
    between.writes_reg(reg) && [None, earlier.guard, later.guard].contains(&between.guard)
}

fn share_no_lane(earlier: &Inst, later: &Inst) -> bool {
    match (earlier.guard, later.guard) {
        (_, Some(Guard::Never)) => true,
        (Some(ours), Some(theirs)) => {
            let rewrites_guard = ours.predicate().is_some_and(|it| earlier.writes_reg(it));
            ours.excludes(theirs) && !rewrites_guard
        }
        _ => false,
    }
}
