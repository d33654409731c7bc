//! The line of `check --json`.

use serde::Serialize;

use super::figures::Figures;
use super::findings::{Finding, Unchecked, findings, unchecked};
use super::line::{Identity, to_line};
use crate::rules::Checked;

#[derive(Serialize)]
struct CheckLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    #[serde(flatten)]
    figures: Figures,
    findings: Vec<Finding<'a>>,
    unchecked: Vec<Unchecked>,
    violations: &'a [String],
}

pub fn check(module: &str, analysis: &Checked, violations: &[String]) -> String {
    to_line(&CheckLine {
        identity: Identity::of(module, &analysis.kernel),
        figures: Figures::of(analysis),
        findings: findings(analysis),
        unchecked: unchecked(analysis),
        violations,
    })
}
