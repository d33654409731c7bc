//! A temporary folder for a tool's files. Its errors name it, so that they are not blamed on the input.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::load::error::LoadError;
use crate::process;

/// A disk that has no room for this much is full.
const PROBE_BYTES: usize = 64 * 1024;

/// It goes when it is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Scratch, LoadError> {
        process::scratch_folder().map(Scratch).map_err(unwritable)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and gives its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf, LoadError> {
        let path = self.path().join(name);
        fs::write(&path, content).map_err(unwritable)?;
        Ok(path)
    }

    /// A tool that runs out of room fails in its own words, or leaves a file that is cut short.
    pub fn check_room(&self) -> Result<(), LoadError> {
        self.write("probe", vec![0; PROBE_BYTES]).map(drop)
    }
}

fn unwritable(cause: io::Error) -> LoadError {
    LoadError::Scratch {
        folder: env::temp_dir(),
        cause,
    }
}
