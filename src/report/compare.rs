//! Compares pairs of kernels over all cores, and hands the reports on in order.

use std::sync::Arc;

use rayon::prelude::*;

use super::comparison::Comparison;
pub use super::comparison::Verdict;
use super::markdown::Section;
use super::pairing::Pairing;
use super::subject::Subject;
use super::undecoded::Undecoded;
use super::{changes, json};
use crate::diff::{Change, Diff};
use crate::explain::profile::change::MeasuredChange;
use crate::load::{Cache, Entry, LoadError, Loader};
use crate::rules::{Checked, Rank};
use crate::words::kernel::labelled_name;

/// Pairs whose disassembly and reports are held in memory at once.
const PAIRS_PER_ROUND: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub style: Style,
    /// A change of registers alone counts as a difference.
    pub exact: bool,
}

impl Form {
    /// The slightest change that makes two builds differ.
    fn least_change(self) -> Change {
        if self.exact {
            Change::Renamed
        } else {
            Change::Control
        }
    }
}

#[derive(Default)]
pub struct Report {
    pub text: String,
    /// Markdown is printed only when all kernels are known.
    pub section: Option<Section>,
    verdict: Verdict,
}

/// Hands each report to `sink` in order, and gives the verdict on all pairs together.
pub fn run<E: From<LoadError>>(
    loader: &Loader,
    pairings: &[Pairing],
    form: Form,
    undecoded: &Undecoded,
    mut sink: impl FnMut(Report) -> Result<(), E>,
) -> Result<Verdict, E> {
    let mut verdict = Verdict::Same;
    for (position, round) in pairings.chunks(PAIRS_PER_ROUND).enumerate() {
        if pairings.len() > PAIRS_PER_ROUND {
            let percent = 100 * position * PAIRS_PER_ROUND / pairings.len();
            (loader.progress)(format!("comparing kernels: {percent}%"));
        }
        let loader = Loader {
            cache: &Cache::default(),
            ..*loader
        };
        let old: Vec<Arc<Entry>> = round
            .iter()
            .filter_map(|pairing| pairing.old.clone())
            .collect();
        let new: Vec<Arc<Entry>> = round
            .iter()
            .filter_map(|pairing| pairing.new.clone())
            .collect();
        let (old_prepared, new_prepared) =
            rayon::join(|| loader.prepare(&old), || loader.prepare(&new));
        old_prepared?;
        new_prepared?;

        let reports: Vec<Result<Report, LoadError>> = round
            .par_iter()
            .map(|pairing| compare(&loader, pairing, form, undecoded))
            .collect();
        (loader.progress)(String::new());
        for report in reports {
            let report = report?;
            verdict = verdict.max(report.verdict);
            sink(report)?;
        }
    }
    Ok(verdict)
}

fn compare(
    loader: &Loader,
    pairing: &Pairing,
    form: Form,
    undecoded: &Undecoded,
) -> Result<Report, LoadError> {
    let analyse = |entry: &Arc<Entry>| {
        loader
            .read(entry)
            .map(Checked::without_leftovers)
            .inspect(|it| undecoded.note(&it.kernel))
    };
    Ok(match (&pairing.old, &pairing.new) {
        (Some(old_entry), Some(new_entry)) => {
            let (old, new) = rayon::join(
                || Subject::read(loader, old_entry, Rank::Cost),
                || Subject::read(loader, new_entry, Rank::Cost),
            );
            let mut old = old?;
            let mut new = new?;
            undecoded.note(&old.analysis.kernel);
            undecoded.note(&new.analysis.kernel);
            let diff = Diff::of(&old.analysis, &new.analysis);
            let has_changed = old_entry.code_key != new_entry.code_key
                && diff.counts.any_at_least(Change::Renamed);
            let estimates = has_changed.then(|| rayon::join(|| old.estimate(), || new.estimate()));
            let estimates = estimates.and_then(|(old, new)| Some([old.ok()?, new.ok()?]));
            let comparison = Comparison::InBoth {
                estimates: estimates.as_ref(),
                old: &old.analysis,
                new: &new.analysis,
                diff: &diff,
                measured: &MeasuredChange::between(old.as_side(), new.as_side()),
            };
            report(new_entry, comparison, form)
        }
        (Some(entry), None) => report(entry, Comparison::Removed(&analyse(entry)?), form),
        (None, Some(entry)) => report(entry, Comparison::Added(&analyse(entry)?), form),
        (None, None) => Report::default(),
    })
}

/// The builds of a sweep share a name, so theirs also has the chip.
fn build_name(entry: &Entry) -> String {
    match entry.configuration {
        Some(_) => format!("{} for {}", labelled_name(entry), entry.target),
        None => labelled_name(entry),
    }
}

fn report(entry: &Entry, comparison: Comparison, form: Form) -> Report {
    let least = form.least_change();
    let mut report = Report {
        verdict: comparison.verdict(least),
        ..Report::default()
    };
    match form.style {
        Style::Json => report.text = json::diff(&entry.module, comparison, least),
        Style::Text => report.text = changes::text(&build_name(entry), comparison, least),
        Style::Markdown => report.section = Section::of(entry, comparison, least),
    }
    report
}
