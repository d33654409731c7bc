//! All that is worked out of a launch before it is simulated.

use std::cell::OnceCell;

use super::counts::Counts;
use super::launch::{Given, Launch};
use super::ops::{self, Ops};
use super::result::NoEstimate;
use super::sharing::Sharing;
use super::trace::{Traces, WarpTrace};
use super::walk::Code;
use crate::analysis::Analysis;
use crate::model::Grid;

/// The launch in which a cost is priced. Where the grid is assumed, so is the size of the job, and a cost
/// that a large job hides behind DRAM or behind other warps can be most of a small one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scenario {
    AsLaunched,
    DataInL2,
    /// A block on every fourth multiprocessor, so that neither other warps nor the bandwidth hide a wait.
    FewBlocks,
}

pub struct Model<'a> {
    pub launch: Launch,
    code: Code<'a>,
    counts: Counts<'a>,
    traces: Traces,
    sharing: Sharing,
    ops: Ops,
    // What the other scenarios have in their place.
    all_in_l2: OnceCell<Sharing>,
    few_blocks: OnceCell<Launch>,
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
            all_in_l2: OnceCell::new(),
            few_blocks: OnceCell::new(),
        })
    }

    pub(super) fn setup(&self, scenario: Scenario) -> Setup<'_> {
        let few_blocks = || {
            let blocks = self.launch.figures.multiprocessors.div_ceil(4);
            Launch {
                grid: Grid::new([blocks, 1, 1]).unwrap_or(self.launch.grid),
                ..self.launch.clone()
            }
        };
        Setup {
            code: &self.code,
            launch: match scenario {
                Scenario::FewBlocks => self.few_blocks.get_or_init(few_blocks),
                _ => &self.launch,
            },
            counts: &self.counts,
            traces: &self.traces,
            sharing: match scenario {
                Scenario::DataInL2 => self.all_in_l2.get_or_init(|| self.sharing.with_all_in_l2()),
                _ => &self.sharing,
            },
            ops: &self.ops,
        }
    }
}
