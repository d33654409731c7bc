//! What every rule is made of.

use super::context::Context;
use super::coverage::{Coverage, Doubt, Gap, Impossible};
use super::finding::Finding;
use crate::model::{Caveat, InstId};

pub struct Rule {
    /// `missing-wait`, as the JSON and `--deny` spell it.
    pub name: &'static str,
    pub rank: Rank,
    pub help: Help,
    /// The caveats under which it can miss a finding, beside those that hinder every rule.
    pub(super) hindered_by: &'static [Caveat],
    pub(super) check: fn(&Context) -> Result<Outcome, Skipped>,
}

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// A fault in the code, or a gap in the analysis.
    Fault,
    /// Time that the kernel's author can save in the source.
    Cost,
    /// Waste that the compiler left, and that only an assembler can remove.
    Leftover,
}

/// What `cubinscope explain` prints.
pub struct Help {
    /// One sentence, which the manual's table repeats.
    pub summary: &'static str,
    /// Why it matters, and what to do.
    pub advice: &'static str,
    /// Which code the rule can judge.
    pub scope: &'static str,
    pub example: Example,
}

/// A test holds each example to its rule: `bad` gets the finding, and `good` does not.
pub struct Example {
    pub language: Language,
    pub arch: &'static str,
    pub bad: &'static str,
    pub good: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Assembly,
}

/// What a check that ran has to tell.
#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
}

impl Outcome {
    pub fn of(findings: Vec<Finding>) -> Outcome {
        Outcome {
            findings,
            gaps: Vec::new(),
        }
    }

    /// Notes the instructions that could not be judged, if there are any.
    pub fn doubt(&mut self, doubt: Doubt, insts: impl IntoIterator<Item = InstId>) {
        self.gaps.extend(Gap::at(doubt, insts));
    }
}

/// Why a check did not run.
pub enum Skipped {
    CannotJudge(Gap),
    Impossible(Impossible),
}

impl From<Gap> for Skipped {
    fn from(gap: Gap) -> Skipped {
        Skipped::CannotJudge(gap)
    }
}

impl From<Skipped> for Coverage {
    fn from(skipped: Skipped) -> Coverage {
        match skipped {
            Skipped::CannotJudge(gap) => Coverage::NotChecked(gap),
            Skipped::Impossible(why) => Coverage::DoesNotApply(why),
        }
    }
}
