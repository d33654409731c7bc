//! Why an input cannot be read. The caller puts the file's name before each message.

use crate::model::Target;
use crate::process::ToolError;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("cut short at byte {0}; is it still being written?")]
    Truncated(usize),
    #[error("the listing stops in the middle of a kernel; is it still being written?")]
    CutShort,
    #[error("damaged ELF file: {0}")]
    Elf(#[from] object::Error),
    #[error(
        "this is a CPU binary; extract its cubins with `cuobjdump -xelf all`, or dump it with `cuobjdump -sass`"
    )]
    CpuBinary,
    #[error("no GPU machine code found; expected a cubin, or a listing from cuobjdump or nvdisasm")]
    NotGpuCode,
    #[error("it holds no kernels")]
    NoKernels,
    #[error("no code for {wanted}; it holds {present}")]
    NoSuchArchitecture { wanted: Target, present: String },
    #[error("no kernel matches `{pattern}`; `cubinscope summary` lists them")]
    NoSuchKernel { pattern: String },
    #[error("line {number}: {problem}: {text}")]
    Line { number: usize, problem: &'static str, text: String },
    #[error(
        "nvdisasm not found. Install it with `pip install nvidia-cuda-nvdisasm`, name it with --nvdisasm, \
         or open a text dump from `cuobjdump -sass` instead"
    )]
    NoDisassembler,
    #[error("{0}")]
    Tool(#[from] ToolError),
    #[error("{tool} failed: {complaint}")]
    ToolFailed { tool: String, complaint: String },
    #[error("nvdisasm printed no code for {0}")]
    NotDisassembled(String),
}
