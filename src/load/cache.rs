//! Work that need not be done again while the content stays the same.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::Entry;
use super::folder::Index;
use super::module::Module;
use super::tools::nvdisasm::Disassemblies;

/// The code that a profile shows and the code of a kernel, each by its `Entry::code_key`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct CodePair {
    pub profiled: u64,
    pub kernel: u64,
}

#[derive(Debug, Default)]
pub struct Cache {
    pub(super) disassemblies: Disassemblies,
    /// For each pair that has been compared, whether its instructions are the same.
    pub(super) is_same_code: Mutex<FxHashMap<CodePair, bool>>,
    /// The files of the input that was opened last, by a key that changes with their content.
    files: Mutex<FxHashMap<u64, Module>>,
    /// The folder that was listed last.
    pub(super) folder: Mutex<Index>,
    changes: Mutex<Changes>,
}

/// What has happened in the folder since it was listed.
#[derive(Debug, Default)]
struct Changes {
    /// `None` where no watcher tells of them.
    files: Option<FxHashSet<PathBuf>>,
    may_be_more: bool,
}

impl Cache {
    /// From now on, listing a folder again looks only at the files that are named here.
    pub fn note_changed_files(&self, paths: impl Iterator<Item = PathBuf>) {
        let mut changes = self.changes.lock();
        changes.files.get_or_insert_default().extend(paths);
    }

    /// Makes the next listing of a folder look at all its files.
    pub fn distrust_folder(&self) {
        self.changes.lock().may_be_more = true;
    }

    /// `None` where any file may have changed.
    pub(super) fn take_changed_files(&self) -> Option<FxHashSet<PathBuf>> {
        let mut changes = self.changes.lock();
        let files = changes.files.as_mut().map(std::mem::take);
        let may_be_more = std::mem::take(&mut changes.may_be_more);
        if may_be_more { None } else { files }
    }

    /// Forgets what is known of all but these kernels.
    pub fn retain(&self, entries: &[&Arc<Entry>]) {
        let code_keys: FxHashSet<u64> = entries.iter().map(|entry| entry.code_key).collect();
        self.is_same_code
            .lock()
            .retain(|pair, _| code_keys.contains(&pair.kernel));
        let in_cubins = entries.iter().filter_map(|entry| entry.in_cubin());
        self.disassemblies
            .retain(in_cubins.map(|(_, function)| function));
    }

    /// Hands over the files that were opened last, and forgets them.
    pub(super) fn take_files(&self) -> FxHashMap<u64, Module> {
        std::mem::take(&mut self.files.lock())
    }

    pub(super) fn keep_files(&self, files: impl IntoIterator<Item = (u64, Module)>) {
        *self.files.lock() = files.into_iter().collect();
    }
}
