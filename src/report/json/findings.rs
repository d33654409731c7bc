//! Findings and source lines, which `dump` and `check` share.

use serde::Serialize;

use crate::analysis::values::lanes::layouts::{Layout, Remedy};
use crate::estimate::Scenario;
use crate::model::{InstId, Kernel, SourceLine};
use crate::rules::{self, Checked, FindingKind, Rank};
use crate::words::costs;
use crate::{explain, words};

#[derive(Serialize)]
pub struct Finding<'a> {
    kind: &'static str,
    addr: u32,
    related: Vec<u32>,
    message: String,
    loop_depth: usize,
    source: Vec<Source<'a>>,
    /// The one that the author would edit.
    line: Option<Source<'a>>,
    #[serde(flatten)]
    cost: Option<Cost>,
}

#[derive(Serialize)]
struct Cost {
    saving: Option<f64>,
    /// The launch in which it saves that, where it is not the estimate's.
    #[serde(skip_serializing_if = "Option::is_none")]
    saving_if: Option<&'static str>,
    minor: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Fixes>,
}

#[derive(Serialize)]
struct Fixes {
    element_bytes: u32,
    swizzle: Option<Fix>,
    padding: Option<Fix>,
}

#[derive(Serialize)]
struct Fix {
    index: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cute: Option<String>,
    extra_bytes: u32,
    occupancy: Option<u32>,
    excess_left: f64,
}

impl Cost {
    fn of(analysis: &Checked, finding: &rules::Finding) -> Cost {
        Cost {
            saving: finding.price.map(|it| (it.saving * 1e4).round() / 1e4),
            saving_if: finding.price.and_then(|it| match it.scenario {
                Scenario::AsLaunched => None,
                Scenario::DataInL2 => Some("data-in-l2"),
                Scenario::FewBlocks => Some("small-launch"),
            }),
            minor: finding.is_minor(),
            fix: Fixes::of(analysis, finding),
        }
    }
}

impl Fixes {
    fn of(analysis: &Checked, finding: &rules::Finding) -> Option<Fixes> {
        let is_conflict = finding.kind() == FindingKind::SharedBankConflict;
        let array = is_conflict.then(|| analysis.shared_array_of(finding.at))??;
        let Remedy::Proved(fixes) = &array.remedy else {
            return None;
        };
        let element_bytes = array.element_bytes;
        let of_kind = |is_padding: bool| {
            let fix = fixes
                .iter()
                .find(|it| matches!(it.layout, Layout::Padded { .. }) == is_padding)?;
            Some(Fix {
                index: costs::index_expression(fix.layout, element_bytes),
                cute: costs::cute_swizzle(fix.layout, element_bytes),
                extra_bytes: fix.extra_bytes,
                occupancy: costs::occupancies(analysis, fix).map(|[_, after]| after),
                excess_left: fix.left,
            })
        };
        Some(Fixes {
            element_bytes,
            swizzle: of_kind(false),
            padding: of_kind(true),
        })
    }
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
            source: match &finding.line {
                // The line table is known to be wrong here.
                Some(line) if !kernel.source_of(finding.at).contains(line) => {
                    vec![Source::of(line)]
                }
                _ => inline_chain(kernel, finding.at),
            },
            line: finding.line.as_ref().map(Source::of),
            cost: (finding.kind().rank() == Rank::Cost).then(|| Cost::of(analysis, finding)),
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
