//! A program that compiles kernels as it runs, such as a Python script with Triton.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::SystemTime;

use super::triggers::is_source;
use crate::process::{self, Cancel, ToolError};

/// The variables that name a compiler's cache, each with its subfolder. They are from each project's manual.
const CACHES: [(&str, &str); 8] = [
    ("TRITON_CACHE_DIR", "triton"),
    ("TORCHINDUCTOR_CACHE_DIR", "inductor"),
    ("CUTE_DSL_DUMP_DIR", "cute"),
    ("CUTE_DSL_CACHE_DIR", "cute"),
    ("CUPY_CACHE_DIR", "cupy"),
    ("TILELANG_CACHE_DIR", "tilelang"),
    ("DG_JIT_CACHE_DIR", "deepgemm"),
    ("WARP_CACHE_PATH", "warp"),
];

/// What keeps cubins, line info and sources. None of it changes the code.
const SETTINGS: [(&str, &str); 10] = [
    ("TRITON_DISABLE_LINE_INFO", "0"),
    ("TRITON_STORE_BINARY_ONLY", "0"),
    ("CUTE_DSL_KEEP", "cubin"),
    // Releases from before that variable know only this one.
    ("CUTE_DSL_KEEP_CUBIN", "1"),
    ("CUTE_DSL_LINEINFO", "1"),
    ("CUPY_CACHE_IN_MEMORY", "0"),
    ("CUPY_CACHE_SAVE_CUDA_SOURCE", "1"),
    ("DG_JIT_WITH_LINEINFO", "1"),
    ("PYTHONUNBUFFERED", "1"),
    // Python would miss an edit that keeps a module's size, within the second of the last one.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

#[derive(Clone, Debug)]
pub struct Program {
    /// Never empty.
    pub words: Vec<String>,
    /// Each run gets a new cache in here. With a shared one, going back to an earlier version would write nothing.
    pub folder: PathBuf,
}

impl Program {
    /// `show` gets all that it has printed, each time that there is more.
    pub fn run(
        &self,
        cancel: &Cancel,
        show: &mut dyn FnMut(&[u8]),
    ) -> Result<ExitStatus, ToolError> {
        let start_failed = |source| ToolError::Start {
            tool: self.words[0].clone(),
            source,
        };
        let cache = tempfile::Builder::new()
            .prefix("run-")
            .tempdir_in(&self.folder)
            .map_err(start_failed)?
            .keep();
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(SETTINGS);
        for (name, subfolder) in CACHES {
            std::fs::create_dir_all(cache.join(subfolder)).map_err(start_failed)?;
            command.env(name, cache.join(subfolder));
        }
        let nvcc_flags = std::env::var("NVCC_APPEND_FLAGS").unwrap_or_default();
        command.env(
            "NVCC_APPEND_FLAGS",
            format!("{nvcc_flags} -lineinfo").trim_start(),
        );
        process::run_showing(command, cancel, show)
    }

    /// Of some files, the sources that are the user's: those that a run which started then has not written.
    pub fn own_sources(
        &self,
        files: impl IntoIterator<Item = PathBuf>,
        started: SystemTime,
    ) -> BTreeSet<PathBuf> {
        let is_older = |path: &Path| {
            path.metadata()
                .and_then(|it| it.modified())
                .is_ok_and(|it| it < started)
        };
        let files = files.into_iter().filter_map(|it| path::absolute(it).ok());
        files
            .filter(|it| is_source(it) && !it.starts_with(&self.folder) && is_older(it))
            .collect()
    }
}

/// How the last run stands.
#[derive(Debug)]
pub struct Run {
    pub started: SystemTime,
    /// Its standard output and its errors together, as plain text.
    pub output: String,
    /// `None` while it runs, and else whether it has succeeded, and how it ended.
    pub end: Option<(bool, String)>,
}

impl Run {
    pub(super) fn new() -> Run {
        Run {
            started: SystemTime::now(),
            output: String::new(),
            end: None,
        }
    }

    /// The files that Python's tracebacks name, where an edit may mend a failure.
    pub(super) fn files_in_traceback(&self) -> impl Iterator<Item = PathBuf> {
        let starts = self.output.split("File \"").skip(1);
        starts.filter_map(|it| Some(it.split_once("\", line ")?.0.into()))
    }
}

/// Without colours. Of a progress bar, which draws its line again and again, the last state is kept.
pub(super) fn plain_text(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let last_states = text.lines().map(|line| {
        line.rsplit('\r')
            .find(|it| !it.is_empty())
            .unwrap_or_default()
    });
    let lines: Vec<String> = last_states
        .map(|it| strip_ansi_escapes::strip_str(it.replace('\t', "    ")))
        .collect();
    lines.join("\n")
}
