//! The line of `diff --json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::estimate;
use super::figures::Figures;
use super::line::{Identity, to_line};
use crate::diff::{Change, Diff};
use crate::explain::profile::change::{MeasuredChange, StallChange};
use crate::report::comparison::{Comparison, Verdict, is_decoded};
use crate::rules::Checked;

#[derive(Serialize)]
struct DiffLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    old_name: Option<&'a str>,
    status: Option<&'static str>,
    #[serde(flatten)]
    counts: Counts,
    before: Option<Figures>,
    after: Option<Figures>,
    estimate: Option<estimate::Verdict>,
    rows: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    measured: Option<Measured>,
}

/// What changed between two profiles.
#[derive(Serialize)]
struct Measured {
    /// The mean of a launch.
    duration_ns: Option<BeforeAndAfter<u64>>,
    /// Each reason's share of the samples.
    stalls: BTreeMap<&'static str, BeforeAndAfter<f64>>,
}

#[derive(Serialize)]
struct BeforeAndAfter<T> {
    before: T,
    after: T,
}

impl Measured {
    /// `None` unless both builds were profiled.
    fn of(change: &MeasuredChange) -> Option<Measured> {
        let mut stalls = BTreeMap::new();
        for &StallChange {
            reason,
            before,
            after,
        } in &change.stalls
        {
            stalls.insert(reason.name(), BeforeAndAfter { before, after });
        }
        let duration_ns = change.time.map(|time| BeforeAndAfter {
            before: time.before_ns,
            after: time.after_ns,
        });
        (duration_ns.is_some() || !stalls.is_empty()).then_some(Measured {
            duration_ns,
            stalls,
        })
    }
}

/// How many instructions changed in each way. That is not known of words that could not be decoded.
#[derive(Default, Serialize)]
struct Counts {
    added: Option<usize>,
    removed: Option<usize>,
    changed: Option<usize>,
    moved: Option<usize>,
    control_only: Option<usize>,
    renamed: Option<usize>,
}

impl Counts {
    const ZERO: Counts = Counts {
        added: Some(0),
        removed: Some(0),
        changed: Some(0),
        moved: Some(0),
        control_only: Some(0),
        renamed: Some(0),
    };

    fn of(diff: &Diff, least: Change) -> Counts {
        let count = |change| diff.counts.of(change);
        let renames_as_changes = if least == Change::Renamed {
            count(Change::Renamed)
        } else {
            0
        };
        Counts {
            added: Some(count(Change::Added)),
            removed: Some(count(Change::Removed)),
            changed: Some(count(Change::Changed) + renames_as_changes),
            moved: Some(count(Change::Moved)),
            control_only: Some(count(Change::Control)),
            renamed: Some(count(Change::Renamed)),
        }
    }
}

#[derive(Serialize)]
struct Row {
    change: &'static str,
    /// The instruction's address in each build that has it.
    old: Option<u32>,
    new: Option<u32>,
}

/// `least` is the slightest change that counts as a difference.
pub fn diff(module: &str, comparison: Comparison, least: Change) -> String {
    let line = match comparison {
        Comparison::Added(new) => DiffLine {
            identity: Identity::of(module, &new.kernel),
            old_name: None,
            status: Some("added"),
            counts: Counts {
                added: Some(new.kernel.code().len()),
                ..Counts::ZERO
            },
            before: None,
            after: Some(Figures::of(new)),
            rows: Vec::new(),
            measured: None,
            estimate: None,
        },
        Comparison::Removed(old) => DiffLine {
            identity: Identity::of(module, &old.kernel),
            old_name: Some(&old.kernel.name),
            status: Some("removed"),
            counts: Counts {
                removed: Some(old.kernel.code().len()),
                ..Counts::ZERO
            },
            before: Some(Figures::of(old)),
            after: None,
            rows: Vec::new(),
            measured: None,
            estimate: None,
        },
        Comparison::InBoth {
            old,
            new,
            diff,
            measured,
            estimates,
        } => DiffLine {
            identity: Identity::of(module, &new.kernel),
            old_name: Some(&old.kernel.name),
            status: match comparison.verdict(least) {
                Verdict::Same => Some("same"),
                Verdict::Different => Some("different"),
                Verdict::Unknown => None,
            },
            counts: if is_decoded(old, new) {
                Counts::of(diff, least)
            } else {
                Counts::default()
            },
            before: Some(Figures::of(old)),
            after: Some(Figures::of(new)),
            rows: differing_rows(old, new, diff, least),
            measured: Measured::of(measured),
            estimate: estimates.map(|[old, new]| estimate::Verdict::of(old, new)),
        },
    };
    to_line(&line)
}

fn differing_rows(old: &Checked, new: &Checked, diff: &Diff, least: Change) -> Vec<Row> {
    let mut rows = Vec::new();
    if !is_decoded(old, new) {
        return rows;
    }
    for row in &diff.rows {
        if row.change >= least {
            rows.push(Row {
                change: row.change.name(),
                old: row.old.map(|at| old.kernel.insts[at].addr),
                new: row.new.map(|at| new.kernel.insts[at].addr),
            });
        }
    }
    rows
}
