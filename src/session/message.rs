//! What the jobs tell the session, and what the session tells its owner.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;

use super::analysed::{Analysed, Estimated, Priced, Shown};
use super::survey::Learnt;
use super::triggers::Edit;
use crate::load::{LoadError, Module};
use crate::process::{Cancel, ToolError};

/// News from another thread. The owner of the session only passes it on.
pub struct Message {
    /// The job that sent it, so that a message of a cancelled job can be dropped. `None` for the
    /// watcher.
    pub(super) job: Option<Cancel>,
    pub(super) outcome: Outcome,
}

pub(super) enum Outcome {
    /// How a long job is getting on, in words for the user.
    Progress(String),
    FilesChanged(Vec<Edit>),
    /// The user's build command has ended.
    BuildEnded {
        has_succeeded: bool,
    },
    /// All that the program has printed so far.
    Printed(String),
    ProgramEnded(Result<ExitStatus, ToolError>),
    /// The builds that the first sweep has made so far.
    Grown(Module),
    Loaded(Result<Box<Loaded>, LoadError>),
    Opened(Result<Shown, LoadError>),
    Estimated(Vec<(Arc<Analysed>, Estimated)>),
    Priced(Vec<(Arc<Analysed>, Priced)>),
    /// By `Entry::key`.
    Surveyed(Vec<(u64, Learnt)>),
}

/// The lists of kernels that a load has read.
pub(super) struct Loaded {
    pub input: Module,
    /// That of `Settings::baseline`, which is read only once.
    pub baseline: Option<Module>,
    /// Under a program, the files that the kernels come from.
    pub sources: BTreeSet<PathBuf>,
}

/// What the owner of the session has to act on.
pub enum Update {
    /// The list of kernels has changed.
    Module,
    /// The figures or the matches of its kernels have changed.
    Surveyed,
    Shown(Shown),
    /// The kernel in view has its estimate, or its prices.
    Estimated,
    /// There is nothing to show, and no rebuild to wait for.
    Fatal(LoadError),
}
