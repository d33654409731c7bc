//! The command `check`.

use std::collections::BTreeSet;

use super::args::{Check, CheckFormat};
use super::batch::{Answer, for_each_subject, print_for_verdict};
use super::kernels::Launches;
use super::stderr::complain;
use crate::explain::findings::Listed;
use crate::load::{Entry, Limits, Project};
use crate::report::subject::Subject;
use crate::report::unchecked::Unchecked;
use crate::report::{check, json, sarif};
use crate::rules::{FindingKind, Rank};
use crate::words::text::count;

/// What `check` has learnt of some kernels.
#[derive(Default)]
struct Checks {
    breaks_limit: bool,
    /// Of those that have a limit on registers.
    without_register_count: usize,
    /// The gaps in the kinds that are denied, and in those that are only printed.
    denied: Unchecked,
    printed: Unchecked,
    /// The names of the project file's tables that they took.
    tables: BTreeSet<String>,
    sarif: Vec<sarif::Alert>,
}

/// Prints the findings, and answers whether every kernel keeps the limits.
pub fn run(args: &Check) -> anyhow::Result<Answer> {
    let project = Project::find(&args.input.file)?;
    let digest = |entry: &Entry, subject: &mut Subject| {
        Ok(of_kernel(args, project.as_ref(), entry, subject))
    };
    let mut all = Checks::default();
    let mut merger = check::Merger::default();
    let coverage = for_each_subject(
        &args.input,
        Launches::Grouped,
        Rank::Leftover,
        digest,
        |(text, checks)| {
            all.breaks_limit |= checks.breaks_limit;
            all.without_register_count += checks.without_register_count;
            all.denied.add(checks.denied);
            all.printed.add(checks.printed);
            all.tables.extend(checks.tables);
            all.sarif.extend(checks.sarif);
            print_for_verdict(merger.add(text))
        },
    );
    print_for_verdict(merger.finish())?;
    let coverage = coverage?;

    let file = args.input.file.display();
    let mut notes: Vec<String> = all
        .printed
        .lines()
        .map(|it| format!("note: {file}: {it}"))
        .collect();
    // A mistyped name would otherwise pass every limit in silence.
    let limited = project
        .iter()
        .filter(|_| args.input.choice.kernel.is_empty())
        .flat_map(Project::limited_names);
    let unused = limited.filter(|&it| !all.tables.contains(it));
    notes.extend(unused.map(|it| {
        format!(
            "note: {file}: no kernel takes the limits of `{it}` in {}",
            Project::FILE_NAME
        )
    }));
    notes.extend(
        all.denied
            .lines()
            .map(|it| format!("{file}: --deny has no verdict: {it}")),
    );
    if all.without_register_count > 0 {
        let kernels = count(all.without_register_count, "kernel");
        notes.push(format!(
            "{file}: --max-registers has no verdict: the registers of {kernels} are not known"
        ));
    }
    notes.iter().for_each(|it| complain(it));
    let is_whole = coverage.require_whole(&args.input.file);
    let has_verdict = all.without_register_count == 0 && all.denied.is_empty();
    if args.format == CheckFormat::Sarif {
        print_for_verdict(sarif::log(
            all.sarif,
            &notes,
            has_verdict && is_whole.is_ok(),
        ))?;
    }
    is_whole?;
    Ok(match (all.breaks_limit, has_verdict) {
        (true, _) => Answer::No,
        (false, true) => Answer::Yes,
        (false, false) => Answer::Unknown,
    })
}

fn of_kernel(
    args: &Check,
    project: Option<&Project>,
    entry: &Entry,
    subject: &mut Subject,
) -> (Vec<check::Line>, Checks) {
    let of_flags = Limits {
        deny: args.deny.clone(),
        max_registers: args.max_registers,
        ..Limits::default()
    };
    let limits = of_flags.over(
        &project
            .map(|it| it.limits_for(&entry.name))
            .unwrap_or_default(),
    );
    let listed = Listed::with_leftovers_if(args.leftovers);
    subject.price();
    let checked = &subject.analysis;
    let violations = check::violations(checked, &limits);
    let (mut lines, mut sarif) = (Vec::new(), Vec::new());
    match args.format {
        _ if args.json => lines.push(check::Line::whole(json::check(
            &entry.module,
            checked,
            &violations,
        ))),
        CheckFormat::Text => lines = check::lines(subject, &limits, listed),
        CheckFormat::Sarif => sarif = sarif::alerts(subject, &args.input.file, &limits, listed),
    }
    let is_denied = |kind| {
        limits.deny.contains(&kind)
            || (kind == FindingKind::Spill && limits.max_spill_bytes.is_some())
    };
    let is_listed = |kind: FindingKind| {
        args.leftovers || (kind.rank() != Rank::Leftover && !limits.allow.contains(&kind))
    };
    // The JSON has every gap, and code that was not decoded has its own warning.
    let needs_notes = !args.json && checked.kernel.is_decoded();
    let checks = Checks {
        breaks_limit: !violations.is_empty(),
        without_register_count: (limits.max_registers.is_some()
            && check::has_no_register_count(checked))
        .into(),
        denied: Unchecked::of(checked, |kind, _| is_denied(kind)),
        printed: Unchecked::of(checked, |kind, gap| {
            needs_notes && is_listed(kind) && !is_denied(kind) && !gap.goes_without_saying()
        }),
        tables: project
            .and_then(|it| Some(it.table_for(&entry.name)?.name.clone()))
            .into_iter()
            .collect(),
        sarif,
    };
    (lines, checks)
}
