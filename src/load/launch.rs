//! What flags, the project file and reports say of a launch.

pub mod apply;
pub mod assignment;
mod declaration;
pub mod edits;
pub(super) mod expression;
pub mod project;

use crate::model::{BlockShape, Gpu, Grid};

/// How a kernel is launched, which its code does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Launch {
    pub block: Option<BlockShape>,
    pub dynamic_shared_bytes: Option<u32>,
    pub grid: Option<Grid>,
    pub gpu: Option<Gpu>,
}
