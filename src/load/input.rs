//! The bytes of an input, in memory or left in their file.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rayon::prelude::*;

use super::error::LoadError;
use super::file::{is_standard_input, read_bytes, read_within_limit, stamp};
use super::format::{Format, HEAD_BYTES};
use super::hash::content_hash;

/// A smaller file is copied to memory, so that its kernels can be read after a rebuild too.
const MIN_BYTES_LEFT_IN_FILE: u64 = 64 << 20;
const BYTES_HASHED_TOGETHER: usize = 1 << 20;

#[derive(Debug)]
pub enum Input {
    Memory(Vec<u8>),
    /// A large library or report, which is read a piece at a time. It may be rewritten meanwhile.
    File {
        file: File,
        len: u64,
        stamp: u64,
    },
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Input, LoadError> {
        if is_standard_input(path) {
            return Ok(Input::Memory(read_bytes(path)?));
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let input = Input::File {
            file,
            len: metadata.len(),
            stamp: stamp(&metadata),
        };
        if input.len() >= MIN_BYTES_LEFT_IN_FILE && input.format()?.contains_other_binaries() {
            Ok(input)
        } else {
            Ok(Input::Memory(input.into_bytes()?))
        }
    }

    pub fn len(&self) -> u64 {
        match self {
            Input::Memory(bytes) => bytes.len() as u64,
            Input::File { len, .. } => *len,
        }
    }

    /// Changes whenever the content does.
    pub fn key(&self) -> u64 {
        match self {
            Input::Memory(bytes) => {
                let pieces = bytes.par_chunks(BYTES_HASHED_TOGETHER);
                content_hash(pieces.map(content_hash).collect::<Vec<u64>>())
            }
            Input::File { stamp, .. } => *stamp,
        }
    }

    pub fn format(&self) -> Result<Format, LoadError> {
        let head = 0..self.len().min(HEAD_BYTES);
        Ok(Format::of(self.read(head, &mut Vec::new())?))
    }

    /// The bytes in `range`. They are put in `buffer` if they have to be read from the file.
    pub fn read<'a>(
        &'a self,
        range: Range<u64>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], LoadError> {
        if range.end > self.len() {
            return Err(LoadError::Truncated(self.len() as usize));
        }
        match self {
            Input::Memory(bytes) => Ok(&bytes[range.start as usize..range.end as usize]),
            Input::File { file, .. } => {
                let piece = first_bytes(buffer, (range.end - range.start) as usize);
                match file.read_exact_at(piece, range.start) {
                    Ok(()) => Ok(piece),
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                        Err(LoadError::Changed)
                    }
                    Err(error) => Err(error.into()),
                }
            }
        }
    }

    /// All of it, for the formats that are not read in pieces.
    pub fn into_bytes(self) -> Result<Vec<u8>, LoadError> {
        match self {
            Input::Memory(bytes) => Ok(bytes),
            Input::File { file, len, .. } => read_within_limit(file, len),
        }
    }
}

/// The first `len` bytes of a buffer that is used again and again, to be overwritten. It only
/// grows, since fresh memory takes longer to map than to fill.
pub fn first_bytes(buffer: &mut Vec<u8>, len: usize) -> &mut [u8] {
    if buffer.len() < len {
        *buffer = vec![0; len];
    }
    &mut buffer[..len]
}
