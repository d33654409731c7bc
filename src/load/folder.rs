//! The GPU binaries under a folder, such as a Triton cache or a build tree.

pub mod configuration;
pub mod sidecar;
pub mod ttgir;

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::{DirEntry, WalkDir};

use super::binary::host::DeviceSections;
use super::context::Context;
use super::error::LoadError;
use super::file::display_name;
pub use super::file::stamp;
use super::format::{Format, HEAD_BYTES};
use super::input::Input;
use super::module::Module;
use super::open;

const MAX_FILES: usize = 200_000;
/// Of GPU binaries, most of which are held in memory.
const MAX_BYTES: u64 = 2 << 30;

/// These hold what others have built, or old versions, and there can be very much of it.
const PASSED_OVER: [&str; 6] = [".git", ".hg", ".jj", ".svn", ".tox", ".venv"];
/// A file with one of these is meant to hold GPU code, whatever it holds.
const EXTENSIONS: [&str; 3] = ["cubin", "fatbin", "hsaco"];

pub fn is_passed_over(name: &OsStr) -> bool {
    PASSED_OVER.iter().any(|&it| name == it)
}

/// The files under a folder. Links to folders are not followed, so the walk
/// ends. It stops one file past the limit, which tells the caller that the limit was passed.
pub fn files_under(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    walk(folder).flatten()
}

/// The same, with an error for each folder that cannot be read.
fn walk(folder: &Path) -> impl Iterator<Item = walkdir::Result<(PathBuf, Metadata)>> {
    let as_file = |entry: DirEntry| {
        let metadata = fs::metadata(entry.path()).ok().filter(Metadata::is_file)?;
        Some((entry.into_path(), metadata))
    };
    WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.file_name()))
        .filter_map(move |entry| entry.map(as_file).transpose())
        .take(MAX_FILES + 1)
}

/// What is known of a folder's files from the last time that it was listed.
#[derive(Debug, Default)]
pub(super) struct Index {
    folder: PathBuf,
    /// Of every file.
    stamps: FxHashMap<PathBuf, u64>,
    /// By their path without its extension, which they share with the files that describe them.
    binaries: FxHashMap<PathBuf, Vec<Binary>>,
}

/// A file that holds GPU code, or may.
#[derive(Debug)]
struct Binary {
    path: PathBuf,
    metadata: Metadata,
    /// `None` until it has been read.
    listed: Option<Module>,
}

impl Index {
    pub(super) fn is_of(&self, folder: &Path) -> bool {
        self.folder == folder
    }

    /// Looks at every file. Gives a warning for each subfolder that cannot be read.
    fn walk(&mut self) -> Vec<String> {
        let mut gone: FxHashSet<PathBuf> = self.stamps.keys().cloned().collect();
        let mut warnings = Vec::new();
        let folder = self.folder.clone();
        for found in walk(&folder) {
            match found {
                Ok((path, metadata)) => {
                    gone.remove(&path);
                    self.update(path, Some(metadata));
                }
                Err(error) => warnings.push(format!("a folder is left out: {error}")),
            }
        }
        for path in gone {
            self.update(path, None);
        }
        warnings
    }

    /// Takes in the state of one file; `None` where there is none.
    fn update(&mut self, path: PathBuf, metadata: Option<Metadata>) {
        let new_stamp = metadata.as_ref().map(stamp);
        let old_stamp = match new_stamp {
            Some(stamp) => self.stamps.insert(path.clone(), stamp),
            None => self.stamps.remove(&path),
        };
        if old_stamp == new_stamp {
            return;
        }
        let stem = path.with_extension("");
        let mut namesakes = self.binaries.remove(&stem).unwrap_or_default();
        namesakes.retain(|binary| binary.path != path);
        for binary in &mut namesakes {
            binary.listed = None;
        }
        // A file that cannot be looked into is kept, so that it gets a warning.
        if let Some(metadata) = metadata
            && holds_gpu_code(&path).unwrap_or(true)
        {
            namesakes.push(Binary {
                path,
                metadata,
                listed: None,
            });
        }
        if !namesakes.is_empty() {
            self.binaries.insert(stem, namesakes);
        }
    }

    fn newest_first(&mut self) -> Vec<&mut Binary> {
        let written = |it: &Binary| Reverse((it.metadata.mtime(), it.metadata.mtime_nsec()));
        let all = self.binaries.values_mut().flatten();
        // With the times beside them, the sort reads few of the binaries.
        let mut dated: Vec<_> = all.map(|it| (written(it), it)).collect();
        dated.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0)
                .then_with(|| a.1.path.as_os_str().cmp(b.1.path.as_os_str()))
        });
        dated.into_iter().map(|(_, binary)| binary).collect()
    }
}

/// Lists the kernels of every GPU binary, the newest first. Files that have not changed since the
/// last call are not read again. Where `changed` says which have, no others are looked at.
pub(super) fn open(
    context: &Context,
    folder: &Path,
    index: &mut Index,
    changed: Option<FxHashSet<PathBuf>>,
) -> Result<Module, LoadError> {
    let mut module = Module::empty(&display_name(folder));
    module.is_folder = true;
    if !index.is_of(folder) {
        *index = Index {
            folder: folder.into(),
            ..Index::default()
        };
    }
    match changed {
        Some(changed) if !index.stamps.is_empty() => {
            for path in changed.into_iter().filter(|path| path.starts_with(folder)) {
                let metadata = fs::metadata(&path).ok().filter(Metadata::is_file);
                index.update(path, metadata);
            }
        }
        _ => {
            for warning in index.walk() {
                module.leave_out(warning);
            }
        }
    }
    if index.stamps.len() > MAX_FILES {
        return Err(LoadError::TooLarge {
            what: "a folder",
            limit: "200,000 files",
        });
    }
    add_kernels(context, &mut module, folder, index)?;
    if module.kernels.is_empty() {
        return Err(LoadError::EmptyFolder(module.warnings.pop()));
    }
    Ok(module)
}

fn add_kernels(
    context: &Context,
    module: &mut Module,
    folder: &Path,
    index: &mut Index,
) -> Result<(), LoadError> {
    let mut listed_code = FxHashSet::default();
    let mut total_bytes = 0;
    for binary in index.newest_first() {
        let name = || {
            let relative = binary.path.strip_prefix(folder).unwrap_or(&binary.path);
            relative.to_string_lossy()
        };
        if total_bytes > MAX_BYTES {
            let name = name();
            module.leave_out(format!(
                "{name} and older binaries are left out, past the limit of 2 GiB"
            ));
            break;
        }
        if binary.listed.is_none() {
            context.check_cancelled()?;
            let part = open_file(context, &name(), &binary.path)?;
            let mut part = sidecar::apply(part, &binary.path, &mut Vec::new());
            for entry in &mut part.kernels {
                Arc::make_mut(entry).built = binary.metadata.modified().ok();
            }
            binary.listed = Some(part);
        }
        let Some(part) = &binary.listed else { continue };
        if !part.kernels.is_empty() {
            total_bytes += binary.metadata.size();
        }
        for entry in &part.kernels {
            let is_new_build = listed_code.insert((entry.code_key, &entry.configuration));
            if is_new_build {
                module.kernels.push(entry.clone());
            }
        }
        module.warnings.extend_from_slice(&part.warnings);
        module.lacks_code |= !part.is_whole();
    }
    Ok(())
}

/// A file that cannot be read, such as one that is being written, gives a warning and no kernels.
fn open_file(context: &Context, name: &str, path: &Path) -> Result<Module, LoadError> {
    let result = Input::open(path)
        .and_then(|input| open::by_content(context, name, input, Some(path), &mut Vec::new()));
    match result {
        Err(error) if error.stops_all_work() => Err(error),
        // Only the members of a thin archive tell whether it has GPU code.
        Err(LoadError::CpuBinary) => Ok(Module::empty(name)),
        Err(error) => Ok(Module::left_out(name, &error)),
        module => module,
    }
}

/// Looks only at the file's headers, since a build tree is mostly other things.
fn holds_gpu_code(path: &Path) -> Result<bool, LoadError> {
    let mut file = File::open(path)?;
    let mut head = Vec::new();
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    match Format::of(&head) {
        Format::Cubin | Format::FatBinary | Format::CodeObject | Format::Bundle => Ok(true),
        Format::ThinArchive | Format::Hashed => Ok(true),
        Format::Host | Format::Archive => Ok(!DeviceSections::read(file)?.is_empty()),
        Format::Report | Format::Zip => Ok(false),
        Format::Text | Format::Zstandard => Ok(path
            .extension()
            .is_some_and(|own| EXTENSIONS.iter().any(|&it| own == it))),
    }
}
