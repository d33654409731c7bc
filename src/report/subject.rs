//! One kernel that a command reports on.

use std::sync::Arc;

use crate::estimate::{Estimate, NoEstimate};
use crate::explain::estimated;
use crate::explain::profile::change::Side;
use crate::explain::profile::hot::Measured;
use crate::load::{Entry, LoadError, Loader, Recording};
use crate::model::{Kernel, Profile};
use crate::rules::Checked;

pub struct Subject<'a> {
    pub module: &'a str,
    pub analysis: Checked,
    pub recording: Option<&'a Recording>,
    /// `None` where no profile counted anything in it.
    pub measured: Option<Measured>,
}

impl<'a> Subject<'a> {
    pub fn read(loader: &Loader, entry: &'a Entry) -> Result<Subject<'a>, LoadError> {
        let subject = Subject::new(&entry.module, loader.read(entry)?, loader.profile(entry)?);
        Ok(Subject {
            recording: entry.recording.as_deref(),
            ..subject
        })
    }

    pub fn new(module: &'a str, kernel: Kernel, profile: Option<Arc<Profile>>) -> Subject<'a> {
        let analysis = Checked::of(kernel);
        Subject {
            module,
            recording: None,
            measured: profile.map(|profile| Measured::of(&analysis, profile)),
            analysis,
        }
    }

    /// It is worked out afresh each time.
    pub fn estimate(&self) -> Result<Estimate, NoEstimate> {
        let profile = self.measured.as_ref().map(|it| &*it.profile);
        estimated::estimate(&self.analysis, self.recording, profile)
    }

    pub fn as_side(&self) -> Side<'_> {
        Side::of(self.recording, self.measured.as_ref())
    }
}
