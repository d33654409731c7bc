//! Reads a file or standard input, within limits.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::error::LoadError;
use super::format::{Format, HEAD_BYTES};
use super::hash::content_hash;
use super::listing::text::decode_text;

const GIB: u64 = 1 << 30;

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The file's name without its folder.
pub fn display_name(path: &Path) -> String {
    if is_standard_input(path) {
        return "stdin".into();
    }
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy().into()
}

/// Changes whenever a file is written or replaced.
pub fn stamp(file: &Metadata) -> u64 {
    let written = (file.mtime(), file.mtime_nsec());
    let changed = (file.ctime(), file.ctime_nsec());
    content_hash((file.ino(), file.size(), written, changed))
}

/// Reads a whole file, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, LoadError> {
    if is_standard_input(path) {
        return read_within_limit(io::stdin(), 0);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_within_limit(file, size)
}

/// The text of a source file that line info names. `None` where it is no plain file, or is too large for one.
pub fn read_source(path: &Path) -> Option<String> {
    const MAX_BYTES: u64 = 32 << 20;
    path.metadata()
        .ok()
        .filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
    let mut bytes = Vec::new();
    File::open(path)
        .ok()?
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .ok()?;
    (bytes.len() as u64 <= MAX_BYTES).then(|| decode_text(bytes))
}

/// `stated_size` is 0 for a pipe, whose size is known only at its end.
pub fn read_within_limit(mut input: impl Read, stated_size: u64) -> Result<Vec<u8>, LoadError> {
    let mut bytes = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
    let (max_bytes, what, limit) = match Format::of(&bytes) {
        Format::Text => (GIB, "a listing", "1 GiB"),
        _ => (4 * GIB, "a binary", "4 GiB"),
    };
    if stated_size > max_bytes {
        return Err(LoadError::TooLarge { what, limit });
    }
    bytes.reserve_exact(stated_size as usize);
    input.take(max_bytes).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        return Err(LoadError::TooLarge { what, limit });
    }
    Ok(bytes)
}
