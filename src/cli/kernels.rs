//! Opens a command's input, and works through the kernels that its flags choose.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::args::Input;
use super::stderr::{clear_progress, complain, show_progress};
use crate::config::Config;
use crate::load::{Cache, Entry, LoadError, Loader, Module, Options};
use crate::process::Cancel;
use crate::report::batch;

/// Which kernels of a profiler's report a command takes, and in what order. Any other input has
/// its kernels in the order of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launches {
    /// The repeats of a kernel as one, by their first launch.
    Grouped,
    /// Each launch on its own, as they ran.
    Singly,
    /// Only the kernels with counters, with the one that took longest first. Where none has any, those
    /// that were not profiled.
    CostliestFirst,
}

/// How much of an input could be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    Partial,
}

impl Coverage {
    pub fn of(module: &Module) -> Coverage {
        if module.is_whole() {
            Coverage::Whole
        } else {
            Coverage::Partial
        }
    }

    /// An error where a verdict would pass over code that was not read.
    pub fn require_whole(self, path: &Path) -> anyhow::Result<()> {
        ensure!(
            self == Coverage::Whole,
            "{}: only a part of it could be read, so there is no verdict",
            path.display()
        );
        Ok(())
    }
}

/// Opens the input, and runs `batch::for_each` on its chosen kernels.
pub fn for_each<T: Send>(
    input: &Input,
    launches: Launches,
    digest: impl Fn(&Loader, &Entry) -> Result<T, LoadError> + Sync,
    sink: impl FnMut(T) -> anyhow::Result<()>,
) -> anyhow::Result<Coverage> {
    with_loader(input, |loader| {
        let module = open(loader, &input.file)?;
        let chosen = select(&module, &input.choice.kernel, &input.file)?;
        let name = || input.file.display().to_string();
        let entries = arrange(chosen, &module, launches).with_context(name)?;
        batch::for_each(&entries, loader, digest, sink).with_context(name)?;
        Ok(Coverage::of(&module))
    })
}

fn arrange(
    mut entries: Vec<Arc<Entry>>,
    module: &Module,
    launches: Launches,
) -> Result<Vec<Arc<Entry>>, LoadError> {
    match launches {
        Launches::Grouped => {}
        Launches::Singly if module.first_launch.is_none() => {}
        Launches::Singly => {
            let mut singles = Vec::new();
            for entry in entries {
                match entry.single_launches() {
                    launches if launches.is_empty() => singles.push(entry),
                    launches => singles.extend(launches),
                }
            }
            singles.sort_by_key(|entry| Some(entry.recording.as_ref()?.first_index()));
            entries = singles;
        }
        Launches::CostliestFirst => {
            let has_counters =
                |it: &Arc<Entry>| it.recording.as_ref().is_some_and(|it| it.has_counters());
            if entries.iter().any(has_counters) {
                entries.retain(has_counters);
            } else {
                entries.retain(|it| it.recording.is_none());
            }
            if entries.is_empty() {
                return Err(LoadError::NoCounters);
            }
            entries.sort_by_key(|entry| Reverse(entry.total_duration_ns()));
        }
    }
    Ok(entries)
}

/// Lends `work` a loader that follows the command line and the config file.
pub fn with_loader<T>(
    input: &Input,
    work: impl FnOnce(&Loader) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let config = Config::load()?;
    let options = input
        .choice
        .options(&input.file, &input.compiler_flags, &config)?;
    lend_loader(&options, work)
}

pub fn lend_loader<T>(options: &Options, work: impl FnOnce(&Loader) -> T) -> T {
    work(&Loader {
        options,
        cache: &Cache::default(),
        cancel: &Cancel::default(),
        progress: &show_progress,
    })
}

/// Reads a file's list of kernels, and prints the warnings about it. Those tell of the launches
/// that failed or have no code, which are left out.
pub fn open(loader: &Loader, path: &Path) -> anyhow::Result<Module> {
    let result = loader.open(path, &mut Vec::new());
    clear_progress();
    let name = path.display();
    let mut module = result.with_context(|| name.to_string())?;
    for warning in &module.warnings {
        complain(&format!("warning: {name}: {warning}"));
    }
    if module.is_cut_short {
        complain(&format!("warning: {name}: {}", LoadError::CutShort));
    }
    module
        .kernels
        .retain(|entry| entry.has_code() && !entry.launch_failed());
    if module.kernels.is_empty() {
        return Err(LoadError::NothingRan).context(name.to_string());
    }
    Ok(module)
}

/// The kernels that the patterns name. An error names `path`, from which the module was read.
pub fn select(
    module: &Module,
    patterns: &[String],
    path: &Path,
) -> anyhow::Result<Vec<Arc<Entry>>> {
    module
        .select(patterns)
        .with_context(|| path.display().to_string())
}
