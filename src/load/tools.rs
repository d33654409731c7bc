//! The vendors' programs that the loaders run.

pub mod assembler;
pub mod bare_words;
pub mod compile;
pub mod cuobjdump;
pub mod nvdisasm;
pub mod objdump;
pub mod scratch;

use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Tool {
    Nvdisasm,
    Cuobjdump,
    Nvcc,
    Ptxas,
    LlvmObjdump,
    LlvmMc,
    /// Or clang, which takes the same flags.
    Hipcc,
}

/// The tools that the user has named.
pub type ToolPaths = BTreeMap<Tool, PathBuf>;

impl Tool {
    pub const ALL: [Tool; 7] = [
        Tool::Nvdisasm,
        Tool::Cuobjdump,
        Tool::Nvcc,
        Tool::Ptxas,
        Tool::LlvmObjdump,
        Tool::LlvmMc,
        Tool::Hipcc,
    ];

    /// The program's file name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What to do where it is not installed.
    pub fn advice(self) -> &'static str {
        match self {
            Tool::Nvdisasm => {
                "Install it with `pip install nvidia-cuda-nvdisasm`, name it with --nvdisasm, or \
                 open a text dump from `cuobjdump -sass` instead"
            }
            Tool::Cuobjdump => {
                "Install it with `pip install nvidia-cuda-cuobjdump`, or name it with --cuobjdump"
            }
            Tool::LlvmObjdump => {
                "Install LLVM or ROCm, name it with --llvm-objdump, or open the compiler's .s file \
                 instead"
            }
            Tool::LlvmMc => "Install LLVM or ROCm, or name it with --llvm-mc",
            Tool::Hipcc => "Install ROCm, or put clang on PATH",
            Tool::Nvcc | Tool::Ptxas => {
                "Put the CUDA toolkit's bin folder on PATH, or set CUDA_HOME"
            }
        }
    }
}
