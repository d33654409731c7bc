//! The estimate of time for a kernel of an input, with its samples laid on their causes.

use crate::analysis::Analysis;
use crate::estimate::{Estimate, Given, NoEstimate};
use crate::load::{Part, Recording};
use crate::model::{MeasuredLaunch, Profile};

/// `recording` and `profile` are what a report has of this very code.
pub fn estimate(
    analysis: &Analysis,
    recording: Option<&Recording>,
    profile: Option<&Profile>,
) -> Result<Estimate, NoEstimate> {
    if recording.is_some_and(|it| it.part == Part::Callee) {
        return Err(NoEstimate::NotAKernel);
    }
    let launches: Vec<&MeasuredLaunch> = recording.iter().flat_map(|it| it.launches()).collect();
    Estimate::of(
        analysis,
        &Given {
            launches: &launches,
            profile,
        },
    )
}
