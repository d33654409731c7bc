//! The line of `summary --json`.

use serde::Serialize;

use super::figures::Figures;
use super::launch::Launches;
use super::line::{Identity, to_line};
use crate::load::Entry;
use crate::rules::Checked;

#[derive(Serialize)]
struct SummaryLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    instructions: usize,
    #[serde(flatten)]
    figures: Figures,
    pairs: Option<usize>,
    findings: Option<usize>,
    #[serde(flatten)]
    launches: Launches<'a>,
}

pub fn summary(entry: &Entry, analysis: &Checked) -> String {
    let is_decoded = analysis.kernel.is_decoded();
    to_line(&SummaryLine {
        identity: Identity::of(&entry.module, &analysis.kernel),
        instructions: analysis.kernel.insts.len(),
        figures: Figures::of(analysis),
        pairs: is_decoded.then(|| analysis.pair_count()),
        findings: is_decoded.then_some(analysis.findings.len()),
        launches: Launches::of(entry.recording.as_deref()),
    })
}
