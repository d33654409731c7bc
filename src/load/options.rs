//! What the user says about an input, beyond its path.

use std::path::PathBuf;
use std::sync::Arc;

use super::combinations::Sweep;
use super::launch::Launch;
use super::launch::assignment::Assignment;
use super::launch::project::Project;
use super::tools::ToolPaths;
use crate::model::Target;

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
    pub arguments: Vec<Assignment>,
    /// Its launches give way to the fields above.
    pub project: Option<Arc<Project>>,
    /// For nvcc or ptxas, where the input is source.
    pub compiler_flags: Vec<String>,
    /// A profiler's report or export to lay over the code.
    pub profile: Option<PathBuf>,
    /// The builds of the input are to be ranked.
    pub sweep: Option<Sweep>,
}

impl Options {
    /// What source is compiled for, where the compiler's own flags do not say.
    pub fn arch_to_build(&self) -> Option<Target> {
        const NAMING_FLAGS: [&str; 5] = ["-arch", "--gpu-", "-gencode", "--generate-code", "-code"];
        let is_named = self
            .compiler_flags
            .iter()
            .any(|flag| NAMING_FLAGS.iter().any(|it| flag.starts_with(it)));
        let gpu = self
            .launch
            .gpu
            .or(self.project.as_ref().and_then(|it| it.gpu));
        // From Hopper on, the fastest tensor instructions need the suffix.
        let of_gpu = gpu
            .filter(|_| !is_named)
            .map(|it| Target::Sm(it.sm, (it.sm >= 90).then_some('a')));
        self.arch.or(of_gpu)
    }
}
