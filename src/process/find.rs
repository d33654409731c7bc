//! Finds the installed copies of NVIDIA's and LLVM's tools.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Every installed copy of a CUDA tool, in the order in which to try them.
pub fn cuda_tools(name: &str) -> Vec<PathBuf> {
    let path_folders = path_folders();

    let mut toolkits = Vec::new();
    for variable in ["CUDA_HOME", "CUDA_PATH"] {
        toolkits.extend(env::var_os(variable).map(PathBuf::from));
    }
    toolkits.push(PathBuf::from("/usr/local/cuda"));
    toolkits.extend(entries_starting(Path::new("/usr/local"), "cuda-"));
    for bin in &path_folders {
        if let Some(prefix) = bin.parent() {
            toolkits.extend(pip_toolkits(prefix));
        }
    }
    if let Some(home) = env::home_dir() {
        toolkits.extend(pip_toolkits(&home.join(".local")));
    }

    let on_path = path_folders.iter().map(|bin| bin.join(name));
    let in_toolkits = toolkits.iter().map(|root| root.join("bin").join(name));
    distinct_programs(on_path.chain(in_toolkits))
}

/// pip puts NVIDIA's tools in `PREFIX/lib/python3*/site-packages/nvidia/cu*`, and not on the PATH.
fn pip_toolkits(prefix: &Path) -> Vec<PathBuf> {
    let mut toolkits = Vec::new();
    for python in entries_starting(&prefix.join("lib"), "python3") {
        for packages in ["site-packages", "dist-packages"] {
            let nvidia = python.join(packages).join("nvidia");
            toolkits.extend(entries_starting(&nvidia, "cu"));
        }
    }
    toolkits
}

/// Every installed copy of an LLVM tool, in the order in which to try them. ROCm's own copy comes
/// first, as it knows the newest chips, and then each version from the latest.
pub fn llvm_tools(name: &str) -> Vec<PathBuf> {
    let path_folders = path_folders();

    let mut rocms = Vec::new();
    if let Some(rocm) = env::var_os("ROCM_PATH") {
        rocms.push(PathBuf::from(rocm));
    }
    rocms.push(PathBuf::from("/opt/rocm"));
    rocms.extend(entries_starting(Path::new("/opt"), "rocm-"));

    let mut versioned = Vec::new();
    for bin in &path_folders {
        versioned.extend(entries_starting(bin, &format!("{name}-")));
    }
    // `clang-format-19` is no clang.
    versioned
        .retain(|tool| version_of(tool).is_some_and(|it| tool.ends_with(format!("{name}-{it}"))));
    versioned.sort_by_key(|tool| Reverse(version_of(tool)));

    let in_rocm = rocms.iter().map(|root| root.join("llvm/bin").join(name));
    let on_path = path_folders.iter().map(|bin| bin.join(name));
    distinct_programs(in_rocm.chain(versioned).chain(on_path))
}

/// A program that the user has named: by its path, or by a name that is on the PATH.
pub fn named_tool(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return Some(which::which(name).unwrap_or_else(|_| name.into()));
    }
    distinct_programs(path_folders().iter().map(|bin| bin.join(name)))
        .into_iter()
        .next()
}

/// 19 for `/usr/bin/llvm-objdump-19`.
fn version_of(tool: &Path) -> Option<u32> {
    let path = tool.to_string_lossy();
    let (_, version) = path.rsplit_once('-')?;
    version.parse().ok()
}

/// The PATH without its relative folders; `None` where it has no others.
pub fn absolute_path_variable() -> Option<OsString> {
    env::join_paths(path_folders())
        .ok()
        .filter(|path| !path.is_empty())
}

/// The absolute folders of the PATH.
fn path_folders() -> Vec<PathBuf> {
    match env::var_os("PATH") {
        Some(path) => env::split_paths(&path)
            .filter(|it| it.is_absolute())
            .collect(),
        None => Vec::new(),
    }
}

/// The entries of a folder whose names start with `prefix`, in reverse order of their names.
fn entries_starting(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    paths.reverse();
    paths
}

/// The candidates that can be run. Of several links to one program, only the first is kept.
///
/// An empty variable, or an empty entry of the PATH, gives a path into the working folder, which may
/// be someone else's repository. So only absolute paths count.
fn distinct_programs(candidates: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut programs = Vec::new();
    let mut seen = BTreeSet::new();
    for candidate in candidates.filter(|path| path.is_absolute()) {
        if let Ok(program) = which::which(candidate)
            && seen.insert(fs::canonicalize(&program).ok())
        {
            programs.push(program);
        }
    }
    programs
}
