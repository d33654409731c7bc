//! The line of `hot --json`.

use serde::Serialize;

use super::counters::Counters;
use super::estimate::Estimate;
use super::findings::{Source, inline_chain};
use super::launch::Launches;
use super::line::{Identity, to_line};
use crate::analysis::Analysis;
use crate::estimate;
use crate::explain::profile::blame::Relation;
use crate::explain::profile::hot::Measured;
use crate::load::Entry;
use crate::model::{Event, InstId};
use crate::words;

#[derive(Serialize)]
struct HotLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    #[serde(flatten)]
    launches: Launches<'a>,
    /// What the weights count: `samples`, `executed` or `estimated_samples`.
    unit: &'static str,
    /// Only where the samples are estimated.
    #[serde(skip_serializing_if = "Option::is_none")]
    estimate: Option<Estimate>,
    total: Counters,
    elsewhere: u64,
    causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    weight: u64,
    split_weight: u64,
    reason: Option<&'static str>,
    /// `end` or `sources`, where the samples were moved here from `waiters`.
    waited_for: Option<&'static str>,
    addrs: Vec<u32>,
    waiters: Vec<u32>,
    source: Vec<Source<'a>>,
    message: String,
}

pub fn hot(
    entry: &Entry,
    analysis: &Analysis,
    measured: &Measured,
    estimate: Option<&estimate::Estimate>,
) -> String {
    let kernel = &analysis.kernel;
    let addrs = |insts: &[InstId]| insts.iter().map(|&at| kernel.insts[at].addr).collect();
    let mut causes = Vec::new();
    for cause in &measured.blame.causes {
        causes.push(Cause {
            weight: cause.weight,
            split_weight: cause.split_weight,
            reason: cause.reason.map(|reason| reason.name()),
            waited_for: match cause.relation {
                Relation::Own => None,
                Relation::WaitedFor(Event::Done) => Some("end"),
                Relation::WaitedFor(Event::SourcesRead) => Some("sources"),
            },
            addrs: addrs(&cause.insts),
            waiters: addrs(&cause.waiters),
            source: inline_chain(kernel, cause.insts[0]),
            message: words::causes::sentence(analysis, measured, cause),
        });
    }
    to_line(&HotLine {
        identity: Identity::of(&entry.module, kernel),
        launches: Launches::of(entry.recording.as_deref()),
        unit: match measured.launch.samples {
            Some(_) if measured.is_estimate => "estimated_samples",
            Some(_) => "samples",
            None => "executed",
        },
        estimate: estimate.map(|it| Estimate::of(kernel, it)),
        total: Counters::of(&measured.launch),
        elsewhere: measured.profile.elsewhere.weight(),
        causes,
    })
}
