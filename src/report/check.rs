//! Findings in the form that editors and CI read, and the limits that a kernel must keep.

use rustc_hash::FxHashMap;

use super::subject::Subject;
use crate::analysis::registers::occupancy::registers_named;
use crate::explain::figures::Figures;
use crate::explain::findings;
use crate::explain::findings::Listed;
use crate::load::Limits;
use crate::model::{base_name, demangle, short_name};
use crate::rules::{Checked, Detail};
use crate::rules::{Finding, FindingKind};
use crate::words;
use crate::words::kernel::{debug_note, scalar_spills};
use crate::words::text::{count, printable_lines};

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
    if let Some(limit) = limits.max_spill_bytes
        && let Some(bytes) = Figures::of(analysis).spill_bytes().filter(|&it| it > limit)
    {
        violations.push(format!(
            "{bytes} bytes of spills and reloads, over the limit of {limit}"
        ));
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

/// One line of output, with its line break.
pub struct Line {
    text: String,
    /// For a finding in an instance of a template: the template, the kind and the place.
    shared: Option<(String, FindingKind, String)>,
    saving: f64,
}

impl Line {
    pub fn whole(text: String) -> Line {
        Line {
            text,
            shared: None,
            saving: 0.0,
        }
    }

    fn of(text: String) -> Line {
        Line::whole(printable_lines(&[text]))
    }
}

/// Gives a finding that the instances of a template have in common once, as the instance has it that it costs most.
#[derive(Default)]
pub struct Merger {
    /// Each with the number of its instances. From the first that may come again, all are held back.
    held: Vec<(Line, usize)>,
    positions: FxHashMap<(String, FindingKind, String), usize>,
}

impl Merger {
    /// Takes the lines of one kernel, and gives what can be printed now.
    pub fn add(&mut self, lines: Vec<Line>) -> String {
        let mut now = String::new();
        let mut own = FxHashMap::default();
        for line in lines {
            match line
                .shared
                .as_ref()
                .map(|key| (key, self.positions.get(key)))
            {
                None if self.held.is_empty() => now += &line.text,
                Some((key, Some(&position))) => {
                    let (kept, instances) = &mut self.held[position];
                    *instances += usize::from(own.insert(key.clone(), position).is_none());
                    if line.saving > kept.saving {
                        *kept = line;
                    }
                }
                _ => {
                    own.extend(line.shared.clone().map(|key| (key, self.held.len())));
                    self.held.push((line, 1));
                }
            }
        }
        self.positions.extend(own);
        now
    }

    pub fn finish(self) -> String {
        let text = |(line, instances): (Line, usize)| match line.text.strip_suffix("]\n") {
            Some(start) if instances > 1 => format!("{start}; in {instances} instances]\n"),
            _ => line.text,
        };
        self.held.into_iter().map(text).collect()
    }
}

/// The notes on a kernel, its findings, and an error for each limit that it breaks.
pub fn lines(subject: &Subject, limits: &Limits, listed: Listed) -> Vec<Line> {
    let module = subject.module;
    let analysis = &subject.analysis;
    let kernel = &analysis.kernel;
    let name = short_name(&kernel.name);
    let mut lines = Vec::new();
    if let Some(note) = debug_note(analysis) {
        lines.push(Line::of(format!("{module}: note: {name}: {note}")));
    }
    if limits.max_registers.is_some() && kernel.resources.registers.is_none() {
        let note = "no register count is stated, so the highest register named is checked";
        lines.push(Line::of(format!("{module}: note: {name}: {note}")));
    }
    for finding in listed_findings(subject, limits, listed) {
        let place = match &finding.line {
            Some(line) => format!("{}:{}", line.file, line.line),
            None => format!("{module}:{:#x}", kernel.insts[finding.at].addr),
        };
        let mut notes = vec![format!("{name} at {}", kernel.addr_text(finding.at))];
        notes.extend(words::findings::price(finding));
        notes.extend(words::overview::blamed(finding, subject.measured.as_ref()));
        let message = words::findings::message(analysis, finding);
        let text = format!(
            "{place}: {}: {message} [{}]",
            finding.kind().name(),
            notes.join(", ")
        );
        let is_in_template = finding.line.is_some() && demangle(&kernel.name).contains('<');
        lines.push(Line {
            shared: is_in_template.then(|| (base_name(&kernel.name), finding.kind(), place)),
            saving: finding.price.map_or(0.0, |it| it.saving),
            ..Line::of(text)
        });
    }
    for violation in violations(analysis, limits) {
        let full_name = demangle(&kernel.name);
        lines.push(Line::of(format!(
            "{module}: error: {full_name} for {}: {violation}",
            kernel.target
        )));
    }
    lines
}

/// Those that were asked for, and any others that fail the check.
pub fn listed_findings<'a>(
    subject: &'a Subject,
    limits: &Limits,
    listed: Listed,
) -> Vec<&'a Finding> {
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
