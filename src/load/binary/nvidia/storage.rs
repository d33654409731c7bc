//! Where a cubin's bytes are kept between the listing of its kernels and the reading of one.
//!
//! A library's cubins add up to gigabytes, so they stay compressed in the input. One is
//! decompressed again when a kernel of it is read, and the latest few are kept.

use std::collections::VecDeque;
use std::ops::{Deref, Range};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::fatbin::{Compression, Stored};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::input::{Input, first_bytes};

/// How much `RECENT` holds, beyond one payload for each thread.
const MAX_RECENT_BYTES: usize = 32 << 20;

/// Keeps the payloads that were decompressed last from being freed, the oldest first. There is
/// one for the whole program, so that the bound holds however many files are open.
static RECENT: Mutex<VecDeque<Arc<Vec<u8>>>> = Mutex::new(VecDeque::new());

#[derive(Debug)]
pub enum Storage {
    Memory(Arc<Vec<u8>>),
    Packed {
        payload: Arc<Packed>,
        /// Where the cubin lies in the decompressed payload.
        range: Range<usize>,
    },
}

/// A cubin's bytes, which stay in memory as long as this does.
pub struct Bytes {
    whole: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.whole[self.range.clone()]
    }
}

impl Storage {
    pub fn bytes(&self) -> Result<Bytes, LoadError> {
        match self {
            Storage::Memory(bytes) => Ok(Bytes {
                whole: bytes.clone(),
                range: 0..bytes.len(),
            }),
            Storage::Packed { payload, range } => Ok(Bytes {
                whole: payload.decompressed()?,
                range: range.clone(),
            }),
        }
    }

    /// For a cubin that was left in its file: changes with what must lie where in that file.
    pub fn place_key(&self) -> Option<u64> {
        match self {
            Storage::Packed { payload, .. } if matches!(*payload.input, Input::File { .. }) => {
                Some(content_hash((&payload.stored.bytes, payload.hash)))
            }
            _ => None,
        }
    }
}

/// Memory that one thread uses for one payload after another.
#[derive(Default)]
pub struct Buffers {
    stored: Vec<u8>,
    plain: Vec<u8>,
}

/// A payload of a fat binary that has been seen once, and can be fetched again.
#[derive(Debug)]
pub struct Packed {
    input: Arc<Input>,
    stored: Stored,
    /// Of the stored bytes. It tells whether a compiler has since rewritten the file in place.
    hash: u64,
    /// Its decompressed bytes, as long as `RECENT` or a reader holds them.
    plain: Mutex<Weak<Vec<u8>>>,
}

impl Packed {
    /// Reads a payload for the first time. Also returns its decompressed bytes.
    pub fn open<'a>(
        input: &'a Arc<Input>,
        stored: &Stored,
        buffers: &'a mut Buffers,
    ) -> Result<(Packed, &'a [u8]), LoadError> {
        let bytes = input.read(stored.bytes.clone(), &mut buffers.stored)?;
        let packed = Packed {
            input: input.clone(),
            stored: stored.clone(),
            hash: content_hash(bytes),
            plain: Mutex::default(),
        };
        let plain = first_bytes(&mut buffers.plain, stored.plain_bytes);
        decompress(stored, bytes, plain)?;
        Ok((packed, plain))
    }

    fn decompressed(&self) -> Result<Arc<Vec<u8>>, LoadError> {
        // The lock is held throughout, so that other threads wait for the result.
        let mut known = self.plain.lock();
        if let Some(plain) = known.upgrade() {
            return Ok(plain);
        }
        let mut buffer = Vec::new();
        let bytes = self.input.read(self.stored.bytes.clone(), &mut buffer)?;
        if content_hash(bytes) != self.hash {
            return Err(LoadError::Changed);
        }
        let mut plain = vec![0; self.stored.plain_bytes];
        decompress(&self.stored, bytes, &mut plain)?;
        let plain = Arc::new(plain);
        *known = Arc::downgrade(&plain);
        keep_recent(plain.clone());
        Ok(plain)
    }
}

fn keep_recent(plain: Arc<Vec<u8>>) {
    let mut recent = RECENT.lock();
    recent.push_back(plain);
    let mut total: usize = recent.iter().map(|plain| plain.len()).sum();
    while total > MAX_RECENT_BYTES
        && recent.len() > rayon::current_num_threads()
        && let Some(oldest) = recent.pop_front()
    {
        total -= oldest.len();
    }
}

/// Fills `plain`, which has the size that the entry's header states.
fn decompress(stored: &Stored, bytes: &[u8], plain: &mut [u8]) -> Result<(), LoadError> {
    let written = match stored.compression {
        Compression::None => {
            plain.copy_from_slice(bytes);
            return Ok(());
        }
        Compression::Lz4 => lz4_flex::block::decompress_into(bytes, plain).ok(),
        Compression::Zstd => zstd::bulk::decompress_to_buffer(bytes, plain).ok(),
    };
    if written != Some(plain.len()) {
        return Err(LoadError::DamagedFatBinary {
            offset: stored.bytes.start,
            problem: "compressed data is invalid, or not of its stated size",
        });
    }
    Ok(())
}
