//! What the user says about an input, beyond its path.

use std::path::PathBuf;

use super::tools::ToolPaths;
use crate::model::{Argument, BlockShape, Gpu, Grid, Target};

/// How a kernel is launched, which its code does not tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Launch {
    pub block: Option<BlockShape>,
    pub dynamic_shared_bytes: Option<u32>,
    pub grid: Option<Grid>,
    pub gpu: Option<Gpu>,
}

/// What turns a cubin's words into instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DecoderChoice {
    /// The built-in decoder, and nvdisasm for what that refuses
    #[default]
    Auto,
    /// Run no tool, and show refused words raw
    BuiltIn,
    /// nvdisasm for everything
    Nvdisasm,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub decoder: DecoderChoice,
    /// Picks among several architectures, or names that of a listing which states none.
    pub arch: Option<Target>,
    pub tools: ToolPaths,
    pub launch: Launch,
    pub arguments: Vec<Argument>,
    /// For nvcc or ptxas, where the input is source.
    pub compiler_flags: Vec<String>,
    /// A profiler's report or export to lay over the code.
    pub profile: Option<PathBuf>,
}
