//! What a session reads, and how it keeps that up to date.

use std::path::PathBuf;
use std::sync::Arc;

use super::program::Program;
use crate::load::Options;

#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    /// Bytes that cannot change: standard input, or the built-in sample.
    Fixed {
        name: String,
        bytes: Arc<[u8]>,
    },
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub input: Input,
    pub options: Options,
    /// Picks kernels by name. With no pattern, all are picked.
    pub patterns: Vec<String>,
    /// Whether to read the input again when it changes.
    pub watch: bool,
    /// A shell command that makes the input.
    pub build: Option<String>,
    /// The source files and folders in which an edit runs `build`.
    pub build_on: Vec<PathBuf>,
    /// Another input to compare with.
    pub baseline: Option<PathBuf>,
    /// It fills the folder that is the input, and runs again when one of its sources is saved.
    pub program: Option<Program>,
}

impl Settings {
    /// For all kernels of an input, which is neither watched nor built.
    pub fn of(input: Input, options: Options) -> Settings {
        Settings {
            input,
            options,
            patterns: Vec::new(),
            watch: false,
            build: None,
            build_on: Vec::new(),
            baseline: None,
            program: None,
        }
    }
}
