//! The line of `overview --json`.

use serde::Serialize;
use serde_json::{Map, Value};

use super::estimate::Estimate;
use super::figures::Figures;
use super::findings::{Finding, findings};
use super::launch::Launches;
use super::line::{Identity, fields, to_line};
use crate::estimate;
use crate::report::subject::Subject;

#[derive(Serialize)]
struct OverviewLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    #[serde(flatten)]
    launches: Launches<'a>,
    #[serde(flatten)]
    figures: Figures,
    estimate: Option<Estimate>,
    findings: Vec<Finding<'a>>,
}

pub fn overview(subject: &mut Subject) -> String {
    let estimate = subject.estimate().ok();
    to_line(&line_of(subject, estimate.as_ref()))
}

pub fn overview_fields(
    subject: &Subject,
    estimate: Option<&estimate::Estimate>,
) -> Map<String, Value> {
    fields(&line_of(subject, estimate))
}

fn line_of<'a>(subject: &'a Subject, estimate: Option<&estimate::Estimate>) -> OverviewLine<'a> {
    let analysis = &subject.analysis;
    OverviewLine {
        identity: Identity::of(subject.module, &analysis.kernel),
        launches: Launches::of(subject.recording.as_deref()),
        figures: Figures::with_all_caveats(analysis),
        estimate: estimate.map(|it| Estimate::of(&analysis.kernel, it)),
        findings: findings(analysis),
    }
}
