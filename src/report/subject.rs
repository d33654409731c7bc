//! One kernel that a command reports on.

use std::sync::Arc;

use crate::analysis::Analysis;
use crate::estimate::{Estimate, Given, NoEstimate};
use crate::explain::estimated;
use crate::explain::profile::change::Side;
use crate::explain::profile::hot::Measured;
use crate::load::{Entry, LoadError, Loader, Recording};
use crate::model::{Kernel, Profile};
use crate::rules::{Checked, Rank};

pub struct Subject<'a> {
    pub module: &'a str,
    pub analysis: Checked,
    pub recording: Option<Arc<Recording>>,
    /// `None` where no profile counted anything in it.
    pub measured: Option<Measured>,
}

impl<'a> Subject<'a> {
    /// `lowest` is the rank of the slightest findings that the command can show.
    pub fn read(loader: &Loader, entry: &'a Entry, lowest: Rank) -> Result<Subject<'a>, LoadError> {
        let subject = Subject::new(
            &entry.module,
            loader.read(entry)?,
            loader.profile(entry)?,
            lowest,
        );
        Ok(Subject {
            recording: entry.recording.clone(),
            ..subject
        })
    }

    pub fn new(
        module: &'a str,
        kernel: Kernel,
        profile: Option<Arc<Profile>>,
        lowest: Rank,
    ) -> Subject<'a> {
        let analysis = Analysis::of_profiled(kernel, profile.as_deref());
        // The note on a debug build counts all its waste.
        let lowest = analysis.debug_build.map_or(lowest, |_| Rank::Leftover);
        let analysis = Checked::down_to(lowest, analysis.into());
        Subject {
            module,
            recording: None,
            measured: profile.map(|profile| Measured::of(&analysis, profile)),
            analysis,
        }
    }

    fn given(&self) -> Given<'_> {
        estimated::given(
            self.recording.as_deref(),
            self.measured.as_ref().map(|it| &*it.profile),
        )
    }

    /// Without prices, and worked out afresh each time.
    pub fn estimate_alone(&self) -> Result<Estimate, NoEstimate> {
        Estimate::of(&self.analysis, &self.given())
    }

    /// Puts a price on its costs, which takes an estimate only where it has any.
    pub fn price(&mut self) {
        self.analysis = self.analysis.priced(&self.given());
    }

    /// Puts a price on its costs, and gives the estimate.
    pub fn estimate(&mut self) -> Result<Estimate, NoEstimate> {
        let (priced, estimate) = self.analysis.estimated(&self.given())?;
        self.analysis = priced;
        Ok(estimate)
    }

    pub fn as_side(&self) -> Side<'_> {
        Side::of(self.recording.as_deref(), self.measured.as_ref())
    }
}
