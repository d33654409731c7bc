//! `missing-wait`. `analysis::schedule::waits` follows what is in flight.

use crate::analysis::Analysis;
use crate::analysis::schedule::scoreboard::shared_copies;
use crate::analysis::schedule::scoreboard::waits::{MissingWait, Unfollowed};
use crate::isa;
use crate::model::{Caveat, Effect, Generation, IdRange, InstId, SearchLimit, Space, Unit};
use crate::rules::context::Context;
use crate::rules::coverage::{Doubt, Gap, Impossible};
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "missing-wait",
    rank: Rank::Fault,
    help: Help {
        summary: "The result of a variable-latency instruction, such as a load, is used before the code has waited for it, or one of that instruction's input registers is overwritten too soon.",
        advice: "A load, and any other operation of variable latency, signals a counter when it ends. The \
                 hardware does not hold up a reader by itself, so without a wait on that counter the reader \
                 can get the old value. Compilers get this right; look for it in code that was written or \
                 patched by hand. Add the wait to the first instruction that needs the result.",
        scope: "It needs control codes on NVIDIA's chips, and is about registers. A cp.async or a TMA copy \
                that is not waited for is a race in the source, and is not found. On AMD's chips, a read of \
                LDS before the first load into it has arrived is found too.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "\
[B------:R-:W0:-:S02] LDS R4, [R2] ;
[B------:R-:W-:-:S04] FADD R5, R4, R4 ;",
            good: "\
[B------:R-:W0:-:S02] LDS R4, [R2] ;
[B0-----:R-:W-:-:S04] FADD R5, R4, R4 ;",
        },
    },
    hindered_by: &[
        Caveat::NoEncodings,
        Caveat::NoArchitecture,
        Caveat::UnknownBank,
        Caveat::UnplacedBranch,
        Caveat::Limit(SearchLimit::OperandsInFlight),
    ],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    let kernel = &analysis.kernel;
    if kernel
        .target
        .generation()
        .is_some_and(|it| it < Generation::Maxwell)
    {
        return Err(Skipped::Impossible(Impossible::HardwareWaits));
    }
    if !kernel.target.is_listed() {
        return Err(Gap::Caveat(Caveat::UnlistedChip).into());
    }
    let mut outcome = Outcome::default();
    for race in analysis.waits.blocks.iter().flat_map(|it| &it.races) {
        if race
            .with
            .iter()
            .all(|&op| has_surely_ended(analysis, op, race.at))
        {
            continue;
        }
        let finding = Finding::new(race.at, Detail::MissingWait(race.gravest));
        outcome
            .findings
            .push(finding.with_related(race.with.clone()));
    }
    for (at, copy) in shared_copies::early_reads(kernel, &analysis.cfg) {
        let finding = Finding::new(at, Detail::MissingWait(MissingWait::SharedRead { copy }));
        outcome.findings.push(finding.with_related(vec![copy]));
    }
    add_gaps(context, &mut outcome);
    Ok(outcome)
}

/// Hand-scheduled kernels leave out the waits that the hardware makes needless.
fn has_surely_ended(analysis: &Analysis, op: InstId, racer: InstId) -> bool {
    let kernel = &analysis.kernel;
    let inst = &kernel.insts[op];
    // On sm_75 only the cards with no tensor cores share these units between schedulers. On the others
    // the latency is fixed, and `short-stall` checks it.
    let is_fixed =
        kernel.target.chip().sm == Some(75) && matches!(inst.unit, Unit::Half | Unit::Tensor);
    if is_fixed && inst.scoreboard.signals.is_empty() {
        return true;
    }
    // A block's barrier opens only when its warps' reads of shared memory are done, and no branch passes it.
    let block = analysis.cfg.block_around(op);
    let mut rest_of_block = kernel.insts_in(IdRange::new(op, block.insts.end)).iter();
    inst.effect == Effect::Load(Space::Shared)
        && !block.insts.contains(racer)
        && kernel.insts[block.last()].flow.ends_block()
        && rest_of_block.any(|it| it.scoreboard.drains.is_some())
}

fn add_gaps(context: &Context, outcome: &mut Outcome) {
    let analysis = context.analysis;
    let kernel = &analysis.kernel;
    // An unlisted chip of AMD's is read by its family, whose counters it may not have kept.
    if kernel.caveats.contains(&Caveat::UnlistedAmdChip) {
        outcome.gaps.push(Gap::Caveat(Caveat::UnlistedAmdChip));
    }
    if !kernel.caveats.contains(&Caveat::NoEncodings) {
        outcome.doubt(
            Doubt::UnknownWaits,
            context.insts_where(|inst| !inst.scoreboard.is_known && inst.unit != Unit::Unknown),
        );
    }
    if kernel.target.is_amd() {
        outcome.doubt(
            Doubt::UnfollowedCounter,
            context.insts_where(isa::has_unfollowed_counter),
        );
        outcome.doubt(
            Doubt::ReadBesideCopy,
            shared_copies::reads_beside_copies(analysis),
        );
    }
    for (unfollowed, doubt) in [
        (Unfollowed::Call, Doubt::InFlightAtCall),
        (Unfollowed::HiddenTable, Doubt::InFlightAtTable),
        (Unfollowed::MergedExits, Doubt::InFlightAtMerge),
    ] {
        let blocks = analysis.cfg.blocks.iter().zip(&analysis.waits.blocks);
        let places = blocks.filter(|(_, notes)| notes.unfollowed == Some(unfollowed));
        outcome.doubt(doubt, places.map(|(block, _)| block.last()));
    }
}
