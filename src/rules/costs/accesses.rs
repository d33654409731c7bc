//! What the rules about a warp's addresses share: which accesses waste, and which could not be judged.

use crate::analysis::values::lanes::{self, Basis, Memory, Prediction, Reach, Uncovered};
use crate::isa;
use crate::model::{Caveat, InstId, SearchLimit, Space};
use crate::rules::context::{Context, Item};
use crate::rules::coverage::{Doubt, Gap};
use crate::rules::finding::{Detail, Finding, Standing};
use crate::rules::rule::{Outcome, Skipped};

/// The limits at which the evaluation of a warp stops short.
pub const HINDERED_BY: &[Caveat] = &[
    Caveat::Limit(SearchLimit::LaneSteps),
    Caveat::Limit(SearchLimit::LaneIterations),
];

/// A finding for each source line whose accesses take far more sectors or wavefronts than they need.
pub fn wasteful(
    context: &Context,
    memory: Memory,
    cycles_each: f64,
    detail: impl Fn(Box<Prediction>) -> Detail,
) -> Result<Outcome, Skipped> {
    let mut outcome = with_unknown_addresses(context, memory)?;
    let (mut sure, mut on_parameter, mut guesses) = (Vec::new(), Vec::new(), Vec::new());
    for (at, in_memory, prediction) in context.analysis.lanes.all() {
        if in_memory != memory || !prediction.is_wasteful() {
            continue;
        }
        let item = Item {
            at,
            cycles: (prediction.actual() - prediction.ideal()) * cycles_each,
            detail: prediction,
        };
        if prediction.is_alarming() {
            sure.push(item);
        } else if memory == Memory::Global
            && prediction.reach != Reach::ByData
            && !prediction.pattern.contains(Basis::FIELD)
        {
            on_parameter.push(item);
        } else if !context.is_rare(at) {
            guesses.push(at);
        }
    }
    outcome.doubt(Doubt::WasteOnGuess, guesses);
    for (items, standing) in [(sure, Standing::Sure), (on_parameter, Standing::Guess)] {
        for group in context.by_line(items) {
            let detail = detail(Box::new(group[0].detail.clone()));
            outcome.findings.push(Finding {
                standing,
                ..context.cost(&group, detail)
            });
        }
    }
    Ok(outcome)
}

/// An outcome with no findings yet, and with the accesses of a memory whose addresses are not known.
pub fn with_unknown_addresses(context: &Context, memory: Memory) -> Result<Outcome, Skipped> {
    let analysis = context.analysis;
    let mut outcome = Outcome::default();
    // Of AMD's accesses, only those to LDS are evaluated.
    let is_amd_global = analysis.kernel.target.is_amd() && memory == Memory::Global;
    if let Some(uncovered) = is_amd_global
        .then_some(Uncovered::Amd)
        .or(lanes::uncovered(analysis))
    {
        let mut insts = analysis.kernel.insts.iter();
        let may_use = |space: Option<Space>| space.is_some_and(|it| may_lie_in(it, memory));
        if insts.any(|inst| may_use(inst.effect.reads()) || may_use(inst.effect.writes())) {
            return Err(gap_of(uncovered).into());
        }
        return Ok(outcome);
    }
    let insts = context.accesses_where(isa::has_address_per_lane);
    let unknown = insts.filter(|&at| is_unknown(context, at, memory));
    outcome.doubt(Doubt::UnknownAddress, unknown);
    outcome.doubt(
        Doubt::UnknownBanking,
        context.accesses_where(isa::has_unknown_banking),
    );
    Ok(outcome)
}

fn gap_of(uncovered: Uncovered) -> Gap {
    match uncovered {
        Uncovered::Amd => Gap::Amd,
        Uncovered::BeforeVolta => Gap::BeforeSm(70),
        Uncovered::Caveat(caveat) => Gap::Caveat(caveat),
    }
}

fn may_lie_in(space: Space, memory: Memory) -> bool {
    match space {
        Space::Generic => true,
        Space::Shared => memory == Memory::Shared,
        Space::Global => memory == Memory::Global,
        Space::Local | Space::ReadOnly | Space::Tensor => false,
    }
}

pub fn is_unknown(context: &Context, at: InstId, memory: Memory) -> bool {
    let lanes = &context.analysis.lanes;
    let effect = context.analysis.kernel.insts[at].effect;
    let mut spaces = effect.reads().into_iter().chain(effect.writes());
    spaces.any(|space| match space {
        Space::Generic => !lanes.is_resolved(at),
        space => may_lie_in(space, memory) && lanes.at(at, memory).is_none(),
    })
}
