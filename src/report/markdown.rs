//! The changes between two builds as a comment on a pull request: a table of the kernels, and their rows folded.

use std::cmp::Reverse;

use super::changes;
use super::comparison::{Comparison, Verdict};
use crate::diff::Change;
use crate::estimate;
use crate::explain::cost_change::CostChange;
use crate::explain::figures::{FigureChange, FigureChanges, Figures};
use crate::load::Entry;
use crate::model::short_name;
use crate::words;
use crate::words::text::{count, list, or_unknown, printable};

/// GitHub takes 65,536 characters. The rest is left for the last lines, and for what a workflow adds.
const MAX_BYTES: usize = 62_000;
const MOST_TABLE_ROWS: usize = 40;
const MOST_LINES_OF_KERNEL: usize = 120;
const LONGEST_NAME: usize = 140;
const LONGEST_LINE: usize = 200;

/// What a reviewer should see first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Slower,
    MoreCosts,
    Faster,
    Changed,
    Added,
    Removed,
}

/// One kernel that has changed.
pub struct Section {
    outcome: Outcome,
    /// In per cent, by how much the longer time exceeds the shorter.
    size: u32,
    is_guess: bool,
    row: String,
    details: String,
}

impl Section {
    pub fn of(entry: &Entry, comparison: Comparison, least: Change) -> Option<Section> {
        if comparison.verdict(least) == Verdict::Same {
            return None;
        }
        let mut name = code(&shortened(&short_name(&entry.name), LONGEST_NAME));
        name += &format!(" {}", entry.target);
        name.extend(
            entry
                .configuration
                .iter()
                .map(|it| format!(" {}", code(&it.brief()))),
        );
        let plain = |outcome, words: &str| Section {
            outcome,
            size: 0,
            is_guess: false,
            row: format!("| {name} | {words} | | | |\n"),
            details: String::new(),
        };
        let (old, new, estimates) = match comparison {
            Comparison::Added(_) => return Some(plain(Outcome::Added, "added")),
            Comparison::Removed(_) => return Some(plain(Outcome::Removed, "removed")),
            Comparison::InBoth {
                old,
                new,
                estimates,
                ..
            } => (old, new, estimates),
        };
        let change = estimates.map(|[old, new]| estimate::Change::between(old, new));
        let is_guess = estimates.is_some_and(|both| both.iter().any(|it| it.is_guess()));
        let costs = CostChange::between(old, new).kinds;
        let outcome = match change.map(|it| it.verdict()) {
            Some(estimate::Verdict::Slower) => Outcome::Slower,
            Some(estimate::Verdict::Faster) => Outcome::Faster,
            _ if costs.iter().any(|it| !it.is_gain()) => Outcome::MoreCosts,
            _ => Outcome::Changed,
        };
        let mut verdict = change
            .as_ref()
            .map_or("no estimate".into(), words::estimate::verdict);
        if outcome == Outcome::Slower {
            verdict = format!("**{verdict}**");
        }
        verdict.extend(is_guess.then_some(" †"));
        verdict.extend(
            change
                .iter()
                .flat_map(words::estimate::causes)
                .map(|it| format!(", {it}")),
        );
        let figures = FigureChanges::between(&Figures::of(old), &Figures::of(new));
        let [registers, spills] = [figures.registers, figures.spill_bytes].map(figure);
        let costs: Vec<String> = costs.iter().map(words::bounds::kind_change).collect();
        Some(Section {
            outcome,
            size: change
                .and_then(|it| it.ratio)
                .map_or(0, |it| (100.0 * it.max(1.0 / it)) as u32),
            is_guess,
            row: format!(
                "| {name} | {verdict} | {registers} | {spills} | {} |\n",
                costs.join(", ")
            ),
            details: folded(&name, &changes::text("rows", comparison, least)),
        })
    }
}

/// `all` counts the unchanged kernels too.
pub fn comment(mut sections: Vec<Section>, all: usize, is_whole: bool) -> String {
    sections.sort_by_key(|it| (it.outcome, Reverse(it.size)));
    let mut text = headline(&sections, all);
    if !is_whole {
        text += "\n**Some of the code could not be read, and is left out.**\n";
    }
    if sections.is_empty() {
        return text;
    }
    text += "\n| Kernel | Estimated time | Registers | Spill bytes | Costs that came (+) or went (-) |\n|---|---|---|---|---|\n";
    let mut shown = 0;
    while shown < sections.len().min(MOST_TABLE_ROWS)
        && text.len() + sections[shown].row.len() < MAX_BYTES / 2
    {
        text += &sections[shown].row;
        shown += 1;
    }
    if shown < sections.len() {
        text += &format!("\nAnd {} more.\n", sections.len() - shown);
    }
    if sections[..shown].iter().any(|it| it.is_guess) {
        text += "\n† It rests on an assumed launch, or on loaded data.\n";
    }
    let mut left_out = 0;
    for section in &sections[..shown] {
        if text.len() + section.details.len() < MAX_BYTES {
            text += &section.details;
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text += &format!(
            "\nThe rows of {} do not fit here. `cubinscope diff` prints them all.\n",
            count(left_out, "kernel")
        );
    }
    text
}

/// `### GPU code: 3 of 40 kernels changed, 1 slower and 2 faster by estimate`
fn headline(sections: &[Section], all: usize) -> String {
    let kernels = count(all, "kernel");
    if sections.is_empty() {
        return format!("### GPU code: no change in {kernels}\n");
    }
    let mut verdicts = Vec::new();
    for (outcome, word) in [(Outcome::Slower, "slower"), (Outcome::Faster, "faster")] {
        let number = sections.iter().filter(|it| it.outcome == outcome).count();
        verdicts.extend((number > 0).then(|| format!("{number} {word}")));
    }
    let verdicts = if verdicts.is_empty() {
        String::new()
    } else {
        format!(", {} by estimate", list(&verdicts))
    };
    format!(
        "### GPU code: {} of {kernels} changed{verdicts}\n",
        sections.len()
    )
}

fn figure(FigureChange { before, after }: FigureChange) -> String {
    match before == after {
        true => or_unknown(after),
        false => format!("{}→{}", or_unknown(before), or_unknown(after)),
    }
}

fn folded(name: &str, rows: &str) -> String {
    // Without their indent, the marks of added and removed rows get GitHub's colours.
    let line = |it: &str| shortened(it.strip_prefix("  ").unwrap_or(it), LONGEST_LINE);
    let mut lines: Vec<String> = rows.lines().take(MOST_LINES_OF_KERNEL).map(line).collect();
    let more = rows.lines().count() - lines.len();
    lines.extend((more > 0).then(|| format!("and {} more", count(more, "line"))));
    let body = lines.join("\n");
    let longest_run = body.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("\n<details><summary>{name}</summary>\n\n{fence}diff\n{body}\n{fence}\n\n</details>\n")
}

fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// Text that stays text, both in a table and in HTML.
fn code(text: &str) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    let is_alphanumeric = |at: Option<usize>| {
        at.and_then(|it| letters.get(it))
            .is_some_and(|it| it.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let is_inside_word = is_alphanumeric(at.checked_sub(1)) && is_alphanumeric(Some(at + 1));
        match letter {
            '_' if is_inside_word => escaped.push(letter),
            ',' | '(' | ')' | '-' | '=' => escaped.push(letter),
            _ if letter.is_ascii_punctuation() => escaped += &format!("&#{};", u32::from(letter)),
            _ => escaped.push(letter),
        }
    }
    format!("<code>{escaped}</code>")
}
