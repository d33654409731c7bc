//! Where instructions come from: lines of the source, and of the PTX.

use std::fmt;
use std::sync::Arc;

use index_vec::IndexVec;

use super::ids::InstId;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub file: Arc<str>,
    pub line: u32,
}

/// A line, and then each call that it was inlined into.
pub type SourceChain = Vec<SourceLine>;

/// `gemm.cu:31`, without the folder.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", file_name(&self.file), self.line)
    }
}

impl SourceLine {
    /// Whether it lies in a header of CUDA, of ROCm or of a library that kernels are built from.
    pub fn is_in_library(&self) -> bool {
        const FOLDERS: [&str; 13] = [
            "/include/cutlass/",
            "/include/cute/",
            "/cub/",
            "/thrust/",
            "/include/cuda/",
            "/cccl/",
            "/include/crt/",
            "/cooperative_groups",
            "/usr/include/",
            "/include/hip/",
            "/lib/clang/",
            "/triton/language/",
            "/_inductor/runtime/",
        ];
        const HEADERS: [&str; 7] = [
            "cuda_", "sm_", "device_", "vector_", "texture_", "curand_", "mma.h",
        ];
        let path = self.file.replace('\\', "/");
        let is_header = |start: &&str| path.contains(&format!("/include/{start}"));
        FOLDERS.iter().any(|it| path.contains(it)) || HEADERS.iter().any(is_header)
    }
}

/// The last part of a path, which may have been written on Windows.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Code between the source and the machine's, such as the PTX that a cubin carries.
#[derive(Clone, Debug)]
pub struct Intermediate {
    /// Of the whole module.
    pub text: Arc<str>,
    /// For each instruction, the line that it comes from, counted from 1.
    pub lines: IndexVec<InstId, Option<u32>>,
}
