//! Findings and source lines, which `dump` and `check` share.

use serde::Serialize;

use crate::model::{InstId, Kernel, SourceLine};
use crate::rules::{Checked, FindingKind};
use crate::{explain, words};

#[derive(Serialize)]
pub struct Finding<'a> {
    kind: &'static str,
    addr: u32,
    related: Vec<u32>,
    message: String,
    loop_depth: usize,
    source: Vec<Source<'a>>,
}

/// Every finding, notable or not, in address order.
pub fn findings(analysis: &Checked) -> Vec<Finding<'_>> {
    let kernel = &analysis.kernel;
    let mut findings = Vec::new();
    for finding in &analysis.findings {
        findings.push(Finding {
            kind: finding.kind().name(),
            addr: kernel.insts[finding.at].addr,
            related: explain::findings::related(analysis, finding)
                .iter()
                .map(|&at| kernel.insts[at].addr)
                .collect(),
            message: words::findings::message(analysis, finding),
            loop_depth: analysis.loop_depth(finding.at),
            source: inline_chain(kernel, finding.at),
        });
    }
    findings
}

/// A kind of finding that may have been missed.
#[derive(Serialize)]
pub struct Unchecked {
    kind: &'static str,
    why: String,
}

pub fn unchecked(analysis: &Checked) -> Vec<Unchecked> {
    let of_rule = |(kind, coverage): (FindingKind, _)| Unchecked {
        kind: kind.name(),
        why: words::caveats::why_unchecked(&analysis.kernel, coverage),
    };
    analysis.unchecked().map(of_rule).collect()
}

#[derive(Serialize)]
pub struct Source<'a> {
    file: &'a str,
    line: u32,
}

impl Source<'_> {
    pub fn of(place: &SourceLine) -> Source<'_> {
        Source {
            file: &place.file,
            line: place.line,
        }
    }
}

/// The source lines of an instruction, innermost first.
pub fn inline_chain(kernel: &Kernel, at: InstId) -> Vec<Source<'_>> {
    let places = kernel.source_of(at).iter();
    places.map(Source::of).collect()
}
