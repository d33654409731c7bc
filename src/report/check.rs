//! Findings in the form that editors and CI read, and the limits that a kernel must keep.

use super::subject::Subject;
use crate::analysis::registers::occupancy::registers_named;
use crate::explain::findings;
use crate::explain::findings::Listed;
use crate::model::{demangle, short_name};
use crate::rules::{Checked, Detail};
use crate::rules::{Finding, FindingKind};
use crate::words;
use crate::words::kernel::{debug_note, scalar_spills};
use crate::words::measured::{share, whole_launch};
use crate::words::text::{count, printable_lines};

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub deny: Vec<FindingKind>,
    pub max_registers: Option<u32>,
}

/// A sentence for each limit that the kernel breaks.
pub fn violations(analysis: &Checked, limits: &Limits) -> Vec<String> {
    let mut violations = Vec::new();
    for kind in FindingKind::all() {
        if !limits.deny.contains(&kind) {
            continue;
        }
        let found = analysis
            .findings
            .iter()
            .filter(|finding| finding.kind() == kind)
            .count();
        if found > 0 {
            let name = kind.name();
            violations.push(format!(
                "{} of the denied kind {name}",
                count(found, "finding")
            ));
        }
    }
    // AMD's scalar spills go to the lanes of a VGPR, not to the stack, so no finding stands for them.
    if limits.deny.contains(&FindingKind::Spill)
        && let Some(scalar_spills) = scalar_spills(analysis)
    {
        violations.push(scalar_spills);
    }
    if let Some(limit) = limits.max_registers
        && let Some(violation) = register_violation(analysis, limit)
    {
        violations.push(violation);
    }
    violations
}

/// Whether `--max-registers` has neither a stated count nor all of the code to go by.
pub fn has_no_register_count(analysis: &Checked) -> bool {
    let kernel = &analysis.kernel;
    kernel.resources.registers.is_none() && !kernel.is_decoded()
}

fn register_violation(analysis: &Checked, limit: u32) -> Option<String> {
    let kernel = &analysis.kernel;
    let stated = kernel.resources.registers;
    let registers = stated.unwrap_or_else(|| registers_named(analysis));
    let used = kernel.target.vector_registers(registers, &kernel.resources);
    let at_least = if stated.is_some() { "" } else { "at least " };
    (used > limit).then(|| format!("{at_least}{used} registers, over the limit of {limit}"))
}

/// The notes on a kernel, its findings, and an error for each limit that it breaks.
pub fn text(subject: &Subject, limits: &Limits, listed: Listed) -> String {
    let module = subject.module;
    let analysis = &subject.analysis;
    let kernel = &analysis.kernel;
    let name = short_name(&kernel.name);
    let mut lines = Vec::new();
    if let Some(note) = debug_note(analysis) {
        lines.push(format!("{module}: note: {name}: {note}"));
    }
    if limits.max_registers.is_some() && kernel.resources.registers.is_none() {
        let note = "no register count is stated, so the highest register named is checked";
        lines.push(format!("{module}: note: {name}: {note}"));
    }
    for finding in listed_findings(subject, limits, listed) {
        let place = match kernel.source_of(finding.at).last() {
            Some(line) => format!("{}:{}", line.file, line.line),
            None => format!("{module}:{:#x}", kernel.insts[finding.at].addr),
        };
        let kind = finding.kind().name();
        let addr = kernel.addr_text(finding.at);
        let mut cost = String::new();
        if let Some(measured) = &subject.measured {
            let share = share(
                findings::measured_cost(measured, finding),
                measured.launch.weight(),
            );
            cost = format!(", {share} of {}", whole_launch(measured));
        }
        lines.push(format!(
            "{place}: {kind}: {} [{name} at {addr}{cost}]",
            words::findings::message(analysis, finding)
        ));
    }
    for violation in violations(analysis, limits) {
        let full_name = demangle(&kernel.name);
        lines.push(format!(
            "{module}: error: {full_name} for {}: {violation}",
            kernel.target
        ));
    }
    printable_lines(&lines)
}

/// Those that were asked for, and any others that fail the check.
fn listed_findings<'a>(subject: &'a Subject, limits: &Limits, listed: Listed) -> Vec<&'a Finding> {
    let analysis = &subject.analysis;
    let mut findings = findings::ranked(analysis, subject.measured.as_ref(), Listed::All);
    findings.retain(|it| {
        // One warning for the file stands for all the words that could not be decoded.
        let is_warned_of = matches!(
            it.detail,
            Detail::UnknownInstruction {
                undecoded_words: Some(_)
            }
        );
        (listed.includes(analysis, it) && !is_warned_of) || limits.deny.contains(&it.kind())
    });
    findings
}
