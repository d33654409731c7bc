//! What an input tells the estimate of time about a kernel's launches.

use crate::estimate::Given;
use crate::load::{Part, Recording};
use crate::model::Profile;

/// `recording` and `profile` are what a report has of this very code.
pub fn given<'a>(recording: Option<&'a Recording>, profile: Option<&'a Profile>) -> Given<'a> {
    Given {
        launches: recording.iter().flat_map(|it| it.launches()).collect(),
        is_callee: recording.is_some_and(|it| it.part == Part::Callee),
        profile,
    }
}
