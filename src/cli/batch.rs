//! The commands that print and exit.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, bail};
use rustc_hash::FxHashSet;

use super::args::{Check, Diff, Find, Input};
use super::kernels::{self, Coverage, Launches, open, select, with_loader};
use super::stderr::complain;
use crate::analysis::Analysis;
use crate::explain::findings::Listed;
use crate::load::{Entry, LoadError, Loader, Module, Search};
use crate::model::{Caveat, FindingKind};
use crate::report::compare::{self, Form};
use crate::report::find::Detail;
use crate::report::pairing::{self, Pairing};
use crate::report::subject::Subject;
use crate::report::words::count;
use crate::report::{self, check, dot, json, listing};

/// The answer to a command's question: are the builds the same, are the limits kept, is there a match?
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
}

#[derive(Clone, Copy, Debug)]
pub enum DumpFormat {
    Text(Listed),
    Json,
    Dot,
}

pub fn summary(input: &Input, as_json: bool) -> anyhow::Result<()> {
    let digest = |loader: &Loader, entry: &Entry| {
        let kernel = loader.read(entry)?;
        Ok(if as_json {
            json::summary(entry, &Analysis::of(kernel))
        } else {
            report::summary::row(entry, &Analysis::without_leftovers(kernel))
        })
    };
    // The heading waits for the first kernel, so that it never stands above an error alone.
    let mut heading = (!as_json).then(report::summary::heading);
    kernels::for_each(input, Launches::Grouped, digest, |row| {
        print(heading.take().unwrap_or_default() + &row)
    })?;
    Ok(())
}

pub fn overview(input: &Input) -> anyhow::Result<()> {
    let digest = |loader: &Loader, entry: &Entry| {
        Ok(report::overview::text(
            entry,
            &Subject::read(loader, entry)?,
        ))
    };
    kernels::for_each(input, Launches::Grouped, digest, print)?;
    Ok(())
}

pub fn dump(input: &Input, format: DumpFormat) -> anyhow::Result<()> {
    let digest = |loader: &Loader, entry: &Entry| {
        let subject = Subject::read(loader, entry)?;
        Ok(match format {
            DumpFormat::Text(listed) => listing::dump(&subject, listed),
            DumpFormat::Json => json::dump(&subject),
            DumpFormat::Dot => dot::graph(&subject.analysis),
        })
    };
    let launches = match format {
        DumpFormat::Json => Launches::Singly,
        DumpFormat::Text(_) | DumpFormat::Dot => Launches::Grouped,
    };
    kernels::for_each(input, launches, digest, print)?;
    Ok(())
}

/// Prints the causes of each profiled kernel's samples.
pub fn hot(input: &Input, as_json: bool) -> anyhow::Result<()> {
    let digest = |loader: &Loader, entry: &Entry| {
        let subject = Subject::read(loader, entry)?;
        let measured = subject.measured.as_ref().ok_or(LoadError::NoCounters)?;
        Ok(if as_json {
            json::hot(entry, &subject.analysis, measured)
        } else {
            report::hot::text(entry, &subject.analysis, measured)
        })
    };
    kernels::for_each(input, Launches::CostliestFirst, digest, print)?;
    Ok(())
}

/// Prints the findings, and answers whether every kernel keeps the limits.
pub fn check(args: &Check) -> anyhow::Result<Answer> {
    let limits = check::Limits {
        deny: args.deny.clone(),
        max_registers: args.max_registers,
    };
    let digest = |loader: &Loader, entry: &Entry| {
        let subject = Subject::read(loader, entry)?;
        let violations = check::violations(&subject.analysis, &limits);
        let text = if args.json {
            json::check(&entry.module, &subject.analysis, &violations)
        } else {
            check::text(&subject, &limits, Listed::with_leftovers_if(args.leftovers))
        };
        let caveats = subject.analysis.kernel.caveats.clone();
        Ok((text, violations, caveats))
    };
    let mut answer = Answer::Yes;
    let mut undecoded_kernels = 0;
    let mut has_unfollowed_waits = false;
    let coverage = kernels::for_each(
        &args.input,
        Launches::Grouped,
        digest,
        |(text, violations, caveats)| {
            if !violations.is_empty() {
                answer = Answer::No;
            }
            if caveats.contains(&Caveat::Undecoded) {
                undecoded_kernels += 1;
            }
            has_unfollowed_waits |= caveats.contains(&Caveat::TooMuchInFlight);
            print_for_verdict(text)
        },
    )?;
    coverage.require_whole(&args.input.file)?;
    if answer == Answer::Yes && !limits.deny.is_empty() && undecoded_kernels > 0 {
        bail!(
            "{}: some words of {} could not be decoded, so --deny has no verdict; \
             nvdisasm may read them, if it is installed and --decoder is not built-in",
            args.input.file.display(),
            count(undecoded_kernels, "kernel")
        );
    }
    let denies_missing_waits = limits.deny.contains(&FindingKind::MissingWait);
    if answer == Answer::Yes && denies_missing_waits && has_unfollowed_waits {
        bail!(
            "{}: a kernel has too many operations in flight to follow, so --deny has no verdict",
            args.input.file.display()
        );
    }
    Ok(answer)
}

/// Prints the matches, and answers whether there is any.
pub fn find(args: &Find) -> anyhow::Result<Answer> {
    let search = Search::new(&args.regex)?;
    let detail = if args.count {
        Detail::Count
    } else {
        Detail::Instructions
    };
    let digest = |loader: &Loader, entry: &Entry| {
        let found = loader.find(entry, &search)?;
        let text = if found.matches.is_empty() {
            None
        } else if args.json {
            Some(json::find(entry, &found, detail))
        } else {
            Some(report::find::text(entry, &found, detail))
        };
        Ok((text, found.is_partial))
    };
    let mut answer = Answer::No;
    let mut partial_kernels = 0;
    let coverage = kernels::for_each(
        &args.input,
        Launches::Grouped,
        digest,
        |(text, is_partial)| {
            if is_partial {
                partial_kernels += 1;
            }
            if let Some(text) = text {
                answer = Answer::Yes;
                print(text)?;
            }
            Ok(())
        },
    )?;
    if partial_kernels > 0 {
        complain(&format!(
            "warning: {}: some words of {} could not be decoded, so matches may be missing; \
             nvdisasm may read them, if it is installed and --decoder is not built-in",
            args.input.file.display(),
            count(partial_kernels, "kernel")
        ));
    }
    if answer == Answer::No {
        coverage.require_whole(&args.input.file)?;
    }
    Ok(answer)
}

/// Prints the changes, and answers whether the two builds are the same.
pub fn diff(args: &Diff) -> anyhow::Result<Answer> {
    with_loader(&args.new, |loader| {
        let old = open(loader, &args.old)?;
        let new = open(loader, &args.new.file)?;
        let pairings = match &args.old_kernel {
            Some(pattern) => pair_with_one_kernel(args, &old, pattern, &new)?,
            None => pair_by_name(&old, &new, &args.new.choice.kernel)?,
        };
        let form = Form {
            json: args.json,
            exact: args.exact,
        };
        let differs =
            compare::run(loader, &pairings, form, print_for_verdict).with_context(|| {
                format!(
                    "comparing {} with {}",
                    args.old.display(),
                    args.new.file.display()
                )
            })?;
        Coverage::of(&old).require_whole(&args.old)?;
        Coverage::of(&new).require_whole(&args.new.file)?;
        Ok(if differs { Answer::No } else { Answer::Yes })
    })
}

/// Pairs the kernel that `old_pattern` names with each chosen kernel of `new`.
fn pair_with_one_kernel(
    args: &Diff,
    old: &Module,
    old_pattern: &str,
    new: &Module,
) -> anyhow::Result<Vec<Pairing>> {
    let found = select(old, &[old_pattern.to_string()], &args.old)?;
    let [before] = found.as_slice() else {
        bail!(
            "--old-kernel `{old_pattern}` matches {} kernels, not one",
            found.len()
        )
    };
    let mut pairings = Vec::new();
    for after in select(new, &args.new.choice.kernel, &args.new.file)? {
        pairings.push(Pairing {
            old: Some(before.clone()),
            new: Some(after),
        });
    }
    Ok(pairings)
}

/// Pairs all kernels, and keeps the pairs in which a pattern names the old or the new kernel.
fn pair_by_name(
    old: &Module,
    new: &Module,
    patterns: &[String],
) -> Result<Vec<Pairing>, LoadError> {
    let both = Module {
        kernels: [old.kernels.as_slice(), new.kernels.as_slice()].concat(),
        ..new.clone()
    };
    // Kernels can be equal in name and code, so they are told apart by their place in memory.
    let chosen: FxHashSet<_> = both.select(patterns)?.iter().map(Arc::as_ptr).collect();
    let is_chosen = |entry: &Arc<Entry>| chosen.contains(&Arc::as_ptr(entry));
    let mut pairings = pairing::pair(&old.kernels, &new.kernels);
    pairings.retain(|pairing| pairing.old.iter().chain(&pairing.new).any(is_chosen));
    Ok(pairings)
}

fn print(text: String) -> anyhow::Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The exit code of `check | head` is still wanted, so the work goes on after the reader has gone.
fn print_for_verdict(text: String) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
