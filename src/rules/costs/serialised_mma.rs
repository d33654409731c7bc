//! `serialised-mma`: warpgroup MMAs that ptxas has made wait for each other.
//!
//! Where it cannot keep an accumulator's registers untouched while an MMA is in flight, ptxas waits
//! after every MMA of the kernel. A wait that the source asks for has a reader of the result after it.

use crate::analysis::Facts;
use crate::estimate::Relief;
use crate::isa::Idiom;
use crate::model::{IdRange, InstId};
use crate::rules::context::{Context, Item};
use crate::rules::coverage::Impossible;
use crate::rules::finding::Detail;
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "serialised-mma",
    rank: Rank::Cost,
    help: Help {
        summary: "ptxas waits for each warpgroup MMA before it starts the next.",
        advice: "Warpgroup MMAs should run back to back. Where ptxas cannot keep their registers untouched in \
                 between, it waits after every one, and the tensor cores idle. `ptxas -v` gives the reason, \
                 which is mostly a lack of registers. Use a smaller tile or more warps. The finding stands \
                 once for the kernel.",
        scope: "All code. Only sm_90a has warpgroup MMAs.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_90a",
            bad: "\
HGMMA.64x8x16.F32 R24, gdesc[UR4], R24, gsb0 ;
WARPGROUP.DEPBAR.LE gsb0, 0x0 ;
HGMMA.64x8x16.F32 R24, gdesc[UR8], R24, gsb0 ;
WARPGROUP.DEPBAR.LE gsb0, 0x0 ;",
            good: "\
HGMMA.64x8x16.F32 R24, gdesc[UR4], R24 ;
HGMMA.64x8x16.F32 R24, gdesc[UR8], R24, gsb0 ;
WARPGROUP.DEPBAR.LE gsb0, 0x0 ;",
        },
    },
    hindered_by: &[],
    check,
};

/// Rough: the tensor cores stand idle while an MMA drains and the next one starts.
const IDLE_CYCLES: f64 = 64.0;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let facts = context.analysis;
    let idioms = context.idioms.iter();
    let mmas = idioms.filter(|(_, idiom)| *idiom == Idiom::WarpgroupMma);
    let mmas: Vec<InstId> = mmas.map(|&(at, _)| at).collect();
    let target = facts.kernel.target;
    if mmas.is_empty() && (target.is_amd() || target.is_before_volta()) {
        return Err(Skipped::Impossible(Impossible::NoWarpgroupMma));
    }

    let mut has_needless_wait = false;
    for pair in mmas.windows(2) {
        let between = IdRange::new(pair[0] + 1, pair[1]);
        if !waits_for_end(facts, pair[0], between) {
            return Ok(Outcome::default());
        }
        let is_same_block = facts.cfg.block_of(pair[0]) == facts.cfg.block_of(pair[1]);
        has_needless_wait |= is_same_block && !touches_result(facts, pair[0], between);
    }
    if !has_needless_wait {
        return Ok(Outcome::default());
    }
    let as_item = |&at: &InstId| Item {
        at,
        cycles: IDLE_CYCLES,
        detail: (),
    };
    // The cause is one for the whole kernel, and so is the finding.
    let mut all: Vec<Item<()>> = mmas.iter().map(as_item).collect();
    context.put_costliest_first(&mut all);
    let together = mmas.len().min(8) as u8;
    let detail = Detail::SerialisedMma { mmas: mmas.len() };
    Ok(Outcome::of(vec![
        context
            .cost(&all, detail)
            .relieved(Relief::Overlapped(together)),
    ]))
}

fn waits_for_end(facts: &Facts, mma: InstId, insts: IdRange<InstId>) -> bool {
    let signalled = facts.kernel.insts[mma].scoreboard.signalled();
    let insts = facts.kernel.insts_in(insts).iter();
    let mut waits = insts.flat_map(|inst| &inst.scoreboard.waits);
    waits.any(|wait| wait.is_operand && wait.allowed == 0 && signalled.contains(wait.counter))
}

fn touches_result(facts: &Facts, mma: InstId, insts: IdRange<InstId>) -> bool {
    let mma = &facts.kernel.insts[mma];
    let insts = facts.kernel.insts_in(insts).iter();
    let mut accesses = insts.flat_map(|inst| &inst.accesses);
    accesses.any(|access| mma.writes().any(|result| result.overlaps(access)))
}
