//! The commands that print and exit.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use rustc_hash::FxHashSet;

use super::args::{Diff, DiffFormat, Find, Input};
use super::kernels::{self, Coverage, Launches, open, select, with_loader};
use super::stderr::complain;
use crate::estimate::Estimate;
use crate::explain::findings::Listed;
use crate::explain::profile::hot::Measured;
use crate::load::{Entry, LoadError, Loader, Module, Search};
use crate::report::compare::{self, Form, Report, Style, Verdict};
use crate::report::find::Detail;
use crate::report::pairing::{self, Pairing};
use crate::report::subject::Subject;
use crate::report::undecoded::Undecoded;
use crate::report::{self, dot, json, listing, markdown};
use crate::rules::{Checked, Rank};
use crate::words::estimate::why_none;
use crate::words::text::count;

/// The answer to a command's question: are the builds the same, are the limits kept, is there a match?
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// It could not be told, and a message has said why.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub enum DumpFormat {
    Text(Listed),
    Json,
    Dot,
}

const FIGURES_UNKNOWN: &str = "their figures and findings are not known";

pub fn summary(input: &Input, as_json: bool) -> anyhow::Result<()> {
    let undecoded = Undecoded::default();
    let digest = |loader: &Loader, entry: &Entry| {
        let kernel = loader.read(entry)?;
        undecoded.note(&kernel);
        Ok(if as_json {
            json::summary(entry, &Checked::of(kernel))
        } else {
            report::summary::row(entry, &Checked::without_leftovers(kernel))
        })
    };
    // The heading waits for the first kernel, so that it never stands above an error alone.
    let mut heading = (!as_json).then(report::summary::heading);
    kernels::for_each(input, Launches::Grouped, digest, |row| {
        print(heading.take().unwrap_or_default() + &row)
    })?;
    warn_of(&undecoded, &input.file, FIGURES_UNKNOWN);
    Ok(())
}

pub fn overview(input: &Input, as_json: bool) -> anyhow::Result<()> {
    let digest = |entry: &Entry, subject: &mut Subject| {
        Ok(if as_json {
            json::overview(subject)
        } else {
            report::overview::text(entry, subject)
        })
    };
    for_each_subject(input, Launches::Grouped, Rank::Leftover, digest, print)?;
    Ok(())
}

/// A kernel's text, or else what that is to be written from.
enum Dumped {
    Text(String),
    Long(Box<json::Dump>),
}

pub fn dump(input: &Input, format: DumpFormat) -> anyhow::Result<()> {
    /// Kernels are made into text on all cores, but that of a longer one takes too much memory.
    const MOST_INSTS_HELD: usize = 8192;

    let digest = |_: &Entry, subject: &mut Subject| {
        Ok(match format {
            DumpFormat::Text(listed) => Dumped::Text(listing::dump(subject, listed)),
            DumpFormat::Json if subject.analysis.kernel.insts.len() > MOST_INSTS_HELD => {
                Dumped::Long(Box::new(json::Dump::of(subject)))
            }
            DumpFormat::Json => Dumped::Text(json::dump(subject)),
            DumpFormat::Dot => Dumped::Text(dot::graph(&subject.analysis)),
        })
    };
    let sink = |dumped| match dumped {
        Dumped::Text(text) => print(text),
        Dumped::Long(dump) => {
            let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
            dump.write(&mut out)?;
            Ok(out.flush()?)
        }
    };
    let (launches, lowest) = match format {
        DumpFormat::Json => (Launches::Singly, Rank::Leftover),
        DumpFormat::Text(Listed::Notable) => (Launches::Grouped, Rank::Cost),
        DumpFormat::Text(_) => (Launches::Grouped, Rank::Leftover),
        DumpFormat::Dot => (Launches::Grouped, Rank::Fault),
    };
    for_each_subject(input, launches, lowest, digest, sink)?;
    Ok(())
}

/// Prints the causes of each kernel's samples, which are estimated where the input has no profile.
pub fn hot(input: &Input, as_json: bool) -> anyhow::Result<()> {
    let digest = |entry: &Entry, subject: &mut Subject| {
        let analysis = &subject.analysis;
        let show = |measured: &Measured, estimate: Option<&Estimate>| match as_json {
            true => json::hot(entry, analysis, measured, estimate),
            false => report::hot::text(entry, analysis, measured, estimate),
        };
        Ok(match &subject.measured {
            Some(measured) => Ok(show(measured, None)),
            None => subject
                .estimate_alone()
                .map(|it| show(&Measured::estimated(analysis, &it), Some(&it))),
        })
    };
    let (mut shown, mut left_out) = (0, Vec::new());
    for_each_subject(
        input,
        Launches::CostliestFirst,
        Rank::Fault,
        digest,
        |text| match text {
            Ok(text) => {
                shown += 1;
                print(text)
            }
            Err(why) => {
                left_out.push(why);
                Ok(())
            }
        },
    )?;
    if let Some(&why) = left_out.first() {
        let file = input.file.display();
        ensure!(
            shown > 0,
            "{file}: it has no profile; pass one with --profile. {}",
            why_none(why)
        );
        complain(&format!(
            "warning: {file}: {} left out. {}",
            count(left_out.len(), "kernel"),
            why_none(why)
        ));
    }
    Ok(())
}

/// Analyses each chosen kernel for `digest`, and warns once of all the words that could not be decoded.
pub fn for_each_subject<T: Send>(
    input: &Input,
    launches: Launches,
    lowest: Rank,
    digest: impl Fn(&Entry, &mut Subject) -> Result<T, LoadError> + Sync,
    sink: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<Coverage> {
    let undecoded = Undecoded::default();
    let read_and_digest = |loader: &Loader, entry: &Entry| {
        let mut subject = Subject::read(loader, entry, lowest)?;
        undecoded.note(&subject.analysis.kernel);
        digest(entry, &mut subject)
    };
    let coverage = kernels::for_each(input, launches, read_and_digest, sink)?;
    warn_of(&undecoded, &input.file, FIGURES_UNKNOWN);
    Ok(coverage)
}

fn warn_of(undecoded: &Undecoded, path: &Path, consequence: &str) {
    if let Some(warning) = undecoded.warning(consequence) {
        complain(&format!("warning: {}: {warning}", path.display()));
    }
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
    let undecoded = Undecoded::default();
    let coverage = kernels::for_each(
        &args.input,
        Launches::Grouped,
        digest,
        |(text, is_partial)| {
            if is_partial {
                undecoded.add_kernel();
            }
            if let Some(text) = text {
                answer = Answer::Yes;
                print(text)?;
            }
            Ok(())
        },
    )?;
    warn_of(&undecoded, &args.input.file, "matches may be missing");
    if answer == Answer::No {
        coverage.require_whole(&args.input.file)?;
        if !undecoded.is_empty() {
            return Ok(Answer::Unknown);
        }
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
            style: match args.format {
                _ if args.json => Style::Json,
                DiffFormat::Text => Style::Text,
                DiffFormat::Markdown => Style::Markdown,
            },
            exact: args.exact,
        };
        let undecoded = Undecoded::default();
        let mut sections = Vec::new();
        let sink = |report: Report| {
            sections.extend(report.section);
            print_for_verdict(report.text)
        };
        let verdict =
            compare::run(loader, &pairings, form, &undecoded, sink).with_context(|| {
                format!(
                    "comparing {} with {}",
                    args.old.display(),
                    args.new.file.display()
                )
            })?;
        if form.style == Style::Markdown {
            let is_whole = old.is_whole() && new.is_whole();
            print_for_verdict(markdown::comment(sections, pairings.len(), is_whole))?;
        }
        warn_of(&undecoded, &args.new.file, "only their bits are compared");
        Coverage::of(&old).require_whole(&args.old)?;
        Coverage::of(&new).require_whole(&args.new.file)?;
        match verdict {
            Verdict::Same => Ok(Answer::Yes),
            Verdict::Different => Ok(Answer::No),
            Verdict::Unknown => bail!(
                "registers were renamed where not all values can be followed, so there is no verdict; \
                 --exact counts that as a difference"
            ),
        }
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

pub fn print(text: String) -> anyhow::Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The exit code of `check | head` is still wanted, so the work goes on after the reader has gone.
pub fn print_for_verdict(text: String) -> anyhow::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}
