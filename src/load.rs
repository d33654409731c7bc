//! What an input is, which kernels it holds, and how to read each of them.
//!
//! Opening an input only lists its kernels. Instructions are read when a kernel is asked for.

mod binary;
mod cache;
mod combinations;
mod context;
mod entry;
mod error;
mod file;
pub mod folder;
mod format;
mod hash;
mod input;
mod launch;
mod listing;
mod module;
mod open;
mod options;
mod profile;
mod read;
mod search;
mod sweep;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::cache::Cache;
pub use self::combinations::{Define, Sweep};
use self::context::Context;
pub use self::entry::Entry;
pub use self::error::LoadError;
pub use self::file::{display_name, read_bytes, read_source};
pub use self::folder::configuration::{Configuration, FailedBuild};
pub use self::hash::content_hash;
use self::input::Input;
pub use self::launch::Launch;
pub use self::launch::assignment::Assignment;
pub use self::launch::edits::{Field, LaunchEdits};
pub use self::launch::project::{Limits, Project};
pub use self::listing::text::decode_text;
pub use self::module::Module;
pub use self::options::{DecoderChoice, Options};
pub use self::profile::recording::{Part, Recording};
pub use self::search::{BadRegex, Found, Search};
pub use self::tools::{Tool, ToolPaths};
use crate::model::{Kernel, Profile};
use crate::process::Cancel;

/// Opens inputs and reads their kernels.
pub struct Loader<'a> {
    pub options: &'a Options,
    pub cache: &'a Cache,
    pub cancel: &'a Cancel,
    /// Is told how long work is getting on.
    pub progress: &'a (dyn Fn(String) + Sync),
}

impl Loader<'_> {
    /// Lists the kernels of a file, a folder, or standard input for `-`.
    ///
    /// Adds to `depends_on` the other files that went into the result, even where it is an error.
    pub fn open(&self, path: &Path, depends_on: &mut Vec<PathBuf>) -> Result<Module, LoadError> {
        self.open_growing(path, depends_on, &|_| {})
    }

    /// The same, where `grown` gets the builds of a sweep as they come.
    pub fn open_growing(
        &self,
        path: &Path,
        depends_on: &mut Vec<PathBuf>,
        grown: &dyn Fn(Module),
    ) -> Result<Module, LoadError> {
        let name = display_name(path);
        if let Some(profile) = &self.options.profile {
            depends_on.push(profile.clone());
        }
        let module = if path.is_dir() {
            self.open_folder(path)?
        } else if let Some(sweep) = &self.options.sweep {
            self.narrow(sweep::build(
                &self.context(),
                path,
                sweep,
                depends_on,
                grown,
            )?)?
        } else if path.extension().is_some_and(|extension| extension == "cu") {
            self.narrow(open::cuda_source(&self.context(), path, depends_on)?)?
        } else if path.extension().is_some_and(|it| it == "hip") {
            let listing = tools::compile::hip(&self.context(), path, depends_on)?;
            self.open_input(&name, Input::Memory(listing), None, depends_on)?
        } else if path
            .extension()
            .is_some_and(|it| it == "py" || it == "ipynb")
        {
            path.metadata()?;
            return Err(LoadError::Script);
        } else {
            let own_file = path.is_file().then_some(path);
            let module = self.open_input(&name, Input::open(path)?, own_file, depends_on)?;
            folder::sidecar::apply(module, path, depends_on)
        };
        self.with_profile(module)
    }

    /// The traces that rocprofv3 has written there, or else the binaries.
    fn open_folder(&self, path: &Path) -> Result<Module, LoadError> {
        let changed = self.cache.take_changed_files();
        let mut index = self.cache.folder.lock();
        // Even to read the names in a large cache takes longer than to take in a new build.
        let still_has_no_trace = index.is_of(path)
            && changed
                .as_ref()
                .is_some_and(|files| !files.iter().any(|it| profile::trace::is_named_as_trace(it)));
        if !still_has_no_trace && let traces @ [_, ..] = &profile::trace::files_in(path)[..] {
            *index = folder::Index::default();
            return profile::trace::open_files(&display_name(path), traces, self.options.arch);
        }
        self.narrow(folder::open(&self.context(), path, &mut index, changed)?)
    }

    /// Lists the kernels in `bytes`. Content decides what they are; the name is only for show.
    pub fn open_bytes(&self, name: &str, bytes: Vec<u8>) -> Result<Module, LoadError> {
        self.open_input(name, Input::Memory(bytes), None, &mut Vec::new())
    }

    fn open_input(
        &self,
        name: &str,
        input: Input,
        path: Option<&Path>,
        depends_on: &mut Vec<PathBuf>,
    ) -> Result<Module, LoadError> {
        // A library is listed only for the architecture that is asked for.
        let key = content_hash((name, path, input.key(), self.options.arch));
        let known = self.cache.take_files().remove(&key);
        let earlier_files = depends_on.len();
        let module = match known {
            Some(module) => module,
            None => open::by_content(&self.context(), name, input, path, depends_on)?,
        };
        // The key does not cover the files that a source includes.
        if depends_on.len() == earlier_files {
            self.cache.keep_files([(key, module.clone())]);
        }
        self.narrow(module)
    }

    /// Lays the profile that the options name, if any, over the module's kernels.
    pub fn with_profile(&self, module: Module) -> Result<Module, LoadError> {
        match &self.options.profile {
            Some(path) => profile::overlay::lay_over(&self.context(), self.cache, module, path),
            None => Ok(module),
        }
    }

    /// Runs the disassembler once for each cubin that these kernels lie in, where `read` would run
    /// it once for each kernel.
    pub fn prepare(&self, entries: &[Arc<Entry>]) -> Result<(), LoadError> {
        read::prepare(&self.context(), self.cache, entries)
    }

    /// Reads a kernel's instructions.
    pub fn read(&self, entry: &Entry) -> Result<Kernel, LoadError> {
        read::kernel(&self.context(), self.cache, entry)
    }

    /// Finds a kernel's instructions that match. That is quicker than reading the kernel.
    pub fn find(&self, entry: &Entry, search: &Search) -> Result<Found, LoadError> {
        search.in_kernel(&self.context(), self.cache, entry)
    }

    /// Reads what a profiler counted at a kernel's instructions; `None` where it counted nothing.
    pub fn profile(&self, entry: &Entry) -> Result<Option<Arc<Profile>>, LoadError> {
        match &entry.recording {
            Some(recording) => recording.profile(&self.context()),
            None => Ok(None),
        }
    }

    /// Keeps the architecture that the options ask for, and refuses a module with no kernels.
    fn narrow(&self, mut module: Module) -> Result<Module, LoadError> {
        if module.kernels.is_empty() {
            return Err(LoadError::NoKernels);
        }
        if let Some(wanted) = self.options.arch {
            module.keep_architecture(wanted)?;
        }
        Ok(module)
    }

    fn context(&self) -> Context<'_> {
        Context {
            options: self.options,
            cancel: self.cancel,
            progress: self.progress,
        }
    }
}
