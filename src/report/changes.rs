//! The difference between two builds of a kernel, in words and as rows.
//!
//! `least` is everywhere the slightest change that counts as a difference.

use super::comparison::{
    Comparison, SharedMemoryChange, Verdict, is_decoded, shared_memory_change,
};
use crate::diff::loops::{self, LoopChange};
use crate::diff::{BlindSpot, Change, Counts, Diff, Row};
use crate::estimate::{self, Estimate};
use crate::explain::cost_change::CostChange;
use crate::explain::figures::{FigureChange, FigureChanges, Figures};
use crate::isa;
use crate::model::{InstId, demangle};
use crate::rules::Checked;
use crate::words;
use crate::words::kernel::loop_title;
use crate::words::measured::change_phrases;
use crate::words::text::{count, or_unknown, printable_lines};

/// In the order in which they are listed.
const CHANGE_WORDS: [(Change, &str); 6] = [
    (Change::Added, "added"),
    (Change::Removed, "removed"),
    (Change::Changed, "changed"),
    (Change::Moved, "moved"),
    (Change::Control, "in control codes only"),
    (Change::Renamed, "renamed"),
];

/// `3 added, 1 changed`
pub fn describe_counts(counts: Counts, least: Change) -> String {
    let mut parts = Vec::new();
    for (change, words) in CHANGE_WORDS {
        if change >= least && counts.of(change) > 0 {
            parts.push(format!("{} {words}", counts.of(change)));
        }
    }
    if parts.is_empty() {
        "the same code".into()
    } else {
        parts.join(", ")
    }
}

/// The counts of a whole kernel, as far as they are known.
pub fn describe_diff(old: &Checked, new: &Checked, diff: &Diff, least: Change) -> String {
    let is_renamed = diff.counts.any_at_least(Change::Renamed);
    if !is_decoded(old, new) && (is_renamed || diff.literals_differ) {
        "other bits, of which some could not be decoded".into()
    } else if diff.blind_spot.is_some() && is_renamed && !diff.counts.any_at_least(least) {
        "renamed registers, and perhaps other values".into()
    } else {
        describe_counts(diff.counts, least)
    }
}

/// Why the rows may leave out a changed value. That takes a register with a new name.
fn blind_spot(diff: &Diff) -> Option<&'static str> {
    let blind_spot = diff
        .blind_spot
        .filter(|_| diff.counts.of(Change::Renamed) > 0)?;
    Some(match blind_spot {
        BlindSpot::UnknownCode => {
            "values are not followed through unknown instructions, so a rename may hide a change"
        }
        BlindSpot::ManyWriters => "over 32 writers reach some reads, so a rename may hide a change",
    })
}

/// `LDL.64 -7, IMAD.WIDE -4`
pub fn describe_opcodes(change: &LoopChange) -> Option<String> {
    let mut parts = Vec::new();
    for opcode in &change.opcodes {
        parts.push(format!("{} {:+}", opcode.mnemonic, opcode.difference));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// `LDG to wait 310→12`
pub fn describe_waits(change: &LoopChange) -> Option<String> {
    let mut parts = Vec::new();
    for wait in &change.waits {
        parts.push(format!(
            "{} to wait {}→{}",
            wait.mnemonic, wait.before, wait.after
        ));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The report on one kernel; empty where its builds are the same, unless both were profiled.
pub fn text(name: &str, comparison: Comparison, least: Change) -> String {
    let lines = match comparison {
        Comparison::Added(new) => vec![whole_kernel_line(name, new, "added")],
        Comparison::Removed(old) => vec![whole_kernel_line(name, old, "removed")],
        Comparison::InBoth {
            old,
            new,
            diff,
            measured,
            estimates,
        } => {
            let measured_changes = change_phrases(measured);
            let verdict = comparison.verdict(least);
            if verdict == Verdict::Same && measured_changes.is_empty() {
                return String::new();
            }
            let mut lines = heading_lines(name, old, new, diff, least);
            lines.extend(estimates.map(estimate_line));
            lines.extend(measured_changes.iter().map(|phrase| format!("  {phrase}")));
            if is_decoded(old, new) {
                lines.extend(blind_spot(diff).map(|note| format!("  note: {note}")));
                lines.extend(loop_lines(old, new, diff, least));
                lines.extend(row_lines(old, new, diff, least));
            }
            lines
        }
    };
    printable_lines(&lines)
}

/// `estimated: about 1.8x as fast on the A100, 2.6 ms→1.4 ms, limit l1→dram`
fn estimate_line([old, new]: &[Estimate; 2]) -> String {
    let change = estimate::Change::between(old, new);
    let mut parts = vec![format!(
        "{} on the {}",
        words::estimate::verdict(&change),
        new.launch.gpu_name.as_str()
    )];
    // Two launches that were assumed may differ in their work, and then their times would mislead.
    if change
        .ratio
        .is_some_and(|it| (it * old.ns() / new.ns() - 1.0).abs() < 0.05)
    {
        parts.push(
            [old, new]
                .map(|it| words::estimate::time(it.ns()))
                .join("→"),
        );
    }
    parts.extend(words::estimate::causes(&change));
    let basis = if old.is_guess() || new.is_guess() {
        " (on assumptions, which `overview` lists)"
    } else {
        ""
    };
    format!("  estimated: {}{basis}", parts.join(", "))
}

fn whole_kernel_line(name: &str, analysis: &Checked, verb: &str) -> String {
    let size = count(analysis.kernel.code().len(), "instruction");
    format!("{name}: kernel {verb}, {size}")
}

/// The kernel's name, how many instructions changed, and its figures.
fn heading_lines(
    name: &str,
    old: &Checked,
    new: &Checked,
    diff: &Diff,
    least: Change,
) -> Vec<String> {
    let mut lines = vec![format!("{name}: {}", describe_diff(old, new, diff, least))];
    if old.kernel.name != new.kernel.name {
        lines.push(format!("  was {}", demangle(&old.kernel.name)));
    }
    let mut figures = Vec::new();
    let changes = FigureChanges::between(&Figures::of(old), &Figures::of(new));
    let named = [
        ("regs", changes.registers),
        ("peak", changes.peak),
        ("spill bytes", changes.spill_bytes),
        ("stack bytes", changes.stack_bytes),
        ("insts", changes.instructions),
    ];
    for (name, FigureChange { before, after }) in named {
        if before == after {
            figures.push(format!("{name} {}", or_unknown(after)));
        } else {
            figures.push(format!(
                "{name} {}→{}",
                or_unknown(before),
                or_unknown(after)
            ));
        }
    }
    lines.push(format!("  {}", figures.join(", ")));
    let costs = words::bounds::changes(&CostChange::between(old, new));
    if !costs.is_empty() {
        lines.push(format!("  {}", costs.join(", ")));
    }
    if let Some(SharedMemoryChange { before, after }) = shared_memory_change(old, new) {
        lines.push(format!("  static shared memory {before}→{after} bytes"));
    }
    lines
}

/// A line for each loop that changed, each before the loops inside it.
fn loop_lines(old: &Checked, new: &Checked, diff: &Diff, least: Change) -> Vec<String> {
    let mut lines = Vec::new();
    for (id, change) in loops::changes(old, new, diff).iter_enumerated().rev() {
        if !change.counts.any_at_least(least) {
            continue;
        }
        let mut parts = vec![describe_counts(change.counts, least)];
        if let Some(opcodes) = describe_opcodes(change) {
            parts.push(opcodes);
        }
        if let Some(waits) = describe_waits(change) {
            parts.push(waits);
        }
        lines.push(format!("  {}: {}", loop_title(new, id), parts.join("; ")));
    }
    lines
}

/// A line for each instruction that changed. Between two of those, the instructions that were only
/// reordered or retimed share one line.
fn row_lines(old: &Checked, new: &Checked, diff: &Diff, least: Change) -> Vec<String> {
    let has_own_line = |row: &Row| match row.change {
        Change::Changed | Change::Added | Change::Removed => true,
        Change::Renamed => least == Change::Renamed,
        Change::Same | Change::Control | Change::Moved => false,
    };
    let mut lines = Vec::new();
    for run in diff
        .rows
        .chunk_by(|a, b| has_own_line(a) == has_own_line(b))
    {
        if has_own_line(&run[0]) {
            lines.extend(run.iter().filter_map(|row| row_line(old, new, row)));
        } else if let Some(line) = run_line(new, run, least) {
            lines.push(line);
        }
    }
    lines
}

fn row_line(old: &Checked, new: &Checked, row: &Row) -> Option<String> {
    let mark = if row.change == Change::Renamed {
        '='
    } else {
        row.change.mark()
    };
    let before = row.old.map(|at| addr_and_text(old, at));
    let after = row.new.map(|at| addr_and_text(new, at));
    match (before, after) {
        (Some(before), Some(after)) if before == after => Some(format!(
            "  {mark} {after:<60} with another value in a source"
        )),
        (Some(before), Some(after)) => Some(format!("  {mark} {after:<60} was {before}")),
        (Some(only), None) | (None, Some(only)) => Some(format!("  {mark} {only}")),
        (None, None) => None,
    }
}

/// Sums up a run of rows, from the first that differs; `None` where none does.
fn run_line(new: &Checked, run: &[Row], least: Change) -> Option<String> {
    let first = run.iter().position(|row| row.change >= least)?;
    let counts: Counts = run.iter().map(|row| row.change).collect();
    Some(format!(
        "    {}  in the next {}: {}",
        new.kernel.addr_text(run[first].new?),
        count(run.len() - first, "row"),
        describe_counts(counts, least)
    ))
}

fn addr_and_text(analysis: &Checked, at: InstId) -> String {
    let kernel = &analysis.kernel;
    format!("{}  {}", kernel.addr_text(at), isa::shown_text(kernel, at))
}
