//! `short-stall`: instructions that issue sooner after one that they depend on than the hardware needs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::Facts;
use crate::interrupt;
use crate::machine::{Cause, Latencies};
use crate::model::{
    Caveat, FlowKind, Generation, Guard, Inst, InstId, SearchLimit, TimingClass, Unit,
};
use crate::rules::context::Context;
use crate::rules::coverage::{Doubt, Gap};
use crate::rules::finding::{Detail, Finding, Shortfall};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "short-stall",
    rank: Rank::Fault,
    help: Help {
        summary: "A dependence is closer than the latency that the hardware needs.",
        advice: "NVIDIA's hardware does not check whether an arithmetic result is ready. The stall counts \
                 between two dependent instructions must add up to the latency, or the second reads an old \
                 value. A wait must also come 2 cycles after its barrier is set. Compilers get this right; \
                 look for it in code that was written or patched by hand. Raise a stall count, or move \
                 independent work in between.",
        scope: "NVIDIA's chips from sm_50 on, with control codes. It is followed across branches, back edges \
                 and calls.",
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

/// The search from one instruction gives up after this many others, as at a large jump table.
const MAX_STEPS: usize = 256;

/// A finding for each instruction that comes too soon, which tells of its largest shortfall.
fn check(context: &Context) -> Result<Outcome, Skipped> {
    let facts = &context.analysis.facts;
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
        .distances
        .latencies
        .ok_or(Gap::Caveat(Caveat::NoEncodings))?;
    let mut search = Search {
        facts,
        latencies,
        branches: Vec::new(),
        dependents: Vec::new(),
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
        let finding = Finding::new(own[0].later, Detail::ShortStall(own[0]));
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

fn has_unknown_latency(inst: &Inst) -> bool {
    inst.timing == TimingClass::Unknown && inst.writes().next().is_some()
}

/// A point on a path away from the earlier instruction.
#[derive(Clone, Copy)]
struct Point {
    at: InstId,
    /// The sum of the stalls up to its issue.
    cycles: u32,
    /// How many of `Search::dependents` lie on the path to it.
    dependents: usize,
    /// The path takes an edge of a hidden jump table, which may not exist.
    is_guess: bool,
}

struct Search<'a> {
    facts: &'a Facts,
    latencies: &'a Latencies,
    /// The starts of the blocks that are still to be visited.
    branches: Vec<Point>,
    /// The instructions on the current path that may depend on the earlier one.
    dependents: Vec<InstId>,
    found: Vec<Shortfall>,
    /// The instructions that come too soon only on paths that are guesses.
    after_table: BTreeSet<InstId>,
    is_cut_short: bool,
}

impl Search<'_> {
    /// Follows every path from an instruction, for as long as any minimum could reach.
    fn follow(&mut self, earlier: InstId) {
        let inst = &self.facts.kernel.insts[earlier];
        if inst.guard == Some(Guard::Never) {
            return;
        }
        let horizon = u32::from(self.latencies.longest_minimum_after(inst));
        self.branches.clear();
        self.dependents.clear();
        let mut next = self.step(
            Point {
                at: earlier,
                cycles: 0,
                dependents: 0,
                is_guess: false,
            },
            horizon,
        );
        for _ in 0..MAX_STEPS {
            let Some(point) = next.or_else(|| self.branches.pop()) else {
                return;
            };
            self.dependents.truncate(point.dependents);
            if self.facts.distances.may_depend(earlier, point.at) {
                self.check(earlier, point);
                self.dependents.push(point.at);
            }
            next = self.step(point, horizon);
        }
        self.is_cut_short |= next.is_some() || !self.branches.is_empty();
    }

    /// The next point in the block. At a block's end, the points that follow it are queued.
    fn step(&mut self, from: Point, horizon: u32) -> Option<Point> {
        let at = from.at;
        let inst = &self.facts.kernel.insts[at];
        let cycles = from.cycles + inst.stall()?;
        if cycles >= horizon || inst.drains() || inst.unit == Unit::Unknown {
            return None;
        }
        let point = |at| Point {
            at,
            cycles,
            dependents: self.dependents.len(),
            is_guess: from.is_guess || inst.flow.kind == FlowKind::HiddenTable,
        };
        let cfg = &self.facts.cfg;
        let block = cfg.block_around(at);
        if at < block.last() {
            return Some(point(at + 1));
        }
        // A callee that is not in view takes longer than any latency.
        let calls_unseen_code = inst.flow.kind == FlowKind::Call && inst.flow.callee().is_none();
        if !calls_unseen_code {
            for &next in block.interproc_succs.iter().take(MAX_STEPS + 1) {
                self.branches.push(point(cfg.blocks[next].insts.start));
            }
        }
        None
    }

    fn check(&mut self, earlier: InstId, point: Point) {
        let insts = &self.facts.kernel.insts;
        let first = &insts[earlier];
        let second = &insts[point.at];
        self.latencies
            .for_each_distance(first, second, |cause, distance| {
                let minimum = u32::from(distance.minimum);
                if point.cycles >= minimum {
                    return;
                }
                if let Cause::Register(_, reg) = cause {
                    // Then the distance that counts is that from the later write.
                    let is_rewritten = self.dependents.iter().any(|&at| insts[at].writes_reg(reg));
                    if is_rewritten || share_no_lane(first, second) {
                        return;
                    }
                }
                if point.is_guess {
                    self.after_table.insert(point.at);
                    return;
                }
                self.found.push(Shortfall {
                    earlier,
                    later: point.at,
                    cause,
                    cycles: point.cycles,
                    minimum,
                });
            });
    }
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
