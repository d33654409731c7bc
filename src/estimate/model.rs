//! All that is worked out of a launch before it is simulated.

use super::counts::Counts;
use super::launch::{Given, Launch};
use super::ops::{self, Ops};
use super::result::NoEstimate;
use super::sharing::Sharing;
use super::trace::{Traces, WarpTrace};
use super::walk::Code;
use crate::analysis::Analysis;

pub struct Model<'a> {
    pub launch: Launch,
    pub(super) code: Code<'a>,
    pub(super) counts: Counts<'a>,
    pub(super) traces: Traces,
    pub(super) sharing: Sharing,
    pub(super) ops: Ops,
}

/// What one simulation reads. A what-if replaces some parts.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub code: &'a Code<'a>,
    pub launch: &'a Launch,
    pub counts: &'a Counts<'a>,
    pub traces: &'a Traces,
    pub sharing: &'a Sharing,
    pub ops: &'a Ops,
}

impl<'a> Setup<'a> {
    pub fn simulated_blocks(&self) -> &'a [Vec<WarpTrace>] {
        let blocks = &self.traces.blocks;
        &blocks[..self.launch.blocks_on_busiest().min(blocks.len() as u64) as usize]
    }
}

impl<'a> Model<'a> {
    /// It is deterministic, and stops at `interrupt::check`.
    pub fn of(analysis: &'a Analysis, given: &Given<'a>) -> Result<Model<'a>, NoEstimate> {
        let launch = Launch::as_given(analysis, given)?;
        let code = Code::of(analysis);
        let (launch, counts) = launch.settle(&code, given);
        let traces = Traces::of(&code, &launch, &counts);
        Ok(Model {
            sharing: Sharing::of(&code, &launch, &counts, &traces),
            ops: ops::of(&code),
            launch,
            code,
            counts,
            traces,
        })
    }

    pub(super) fn setup(&self) -> Setup<'_> {
        Setup {
            code: &self.code,
            launch: &self.launch,
            counts: &self.counts,
            traces: &self.traces,
            sharing: &self.sharing,
            ops: &self.ops,
        }
    }
}
