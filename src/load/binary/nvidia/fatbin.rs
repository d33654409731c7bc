//! Reads the headers of fat binaries, which say what they hold without decompressing any of it.
//!
//! A fat binary is a 16-byte header and a run of entries. An entry is a header and a payload: one
//! cubin, PTX or IR for one architecture, or a group of them that is compressed as one.
//! All numbers are little-endian.

use std::ops::Range;

use crate::load::binary::host::CudaSection;
use crate::load::error::LoadError;
use crate::load::format::FAT_BINARY_MAGIC;
use crate::load::input::Input;
use crate::model::Target;

/// The magic number, a 16-bit version, the header's 16-bit size, and the entries' 64-bit size.
const HEADER_BYTES: u64 = 16;
const VERSION: u16 = 1;
/// The part that every entry's header has. A file name and an extension may follow it.
const ENTRY_HEADER_BYTES: usize = 64;
/// The largest cubin of NVIDIA's own libraries is a small fraction of this.
const MAX_PAYLOAD_BYTES: u64 = 1 << 30;

/// More zeros than this at the end of a section are no padding, but what a failed copy has left.
const MAX_TRAILING_ZEROS: u64 = 256;

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO_IR: u16 = 8;
const KIND_TILE_IR: u16 = 0x80;
const KIND_GROUP: u16 = 0x100;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Flags: u64 {
        /// One LZ4 block, with no frame.
        const LZ4 = 0x2000;
        /// One Zstandard frame.
        const ZSTD = 0x8000;
        /// As in `sm_90a`.
        const ARCH_SPECIFIC = 0x10_0000;
        /// As in `sm_100f`.
        const FAMILY_SPECIFIC = 0x20_0000;
    }
}

#[derive(Debug)]
pub struct FatBinary {
    /// Where it lies in the input.
    pub bytes: Range<u64>,
    pub is_relocatable: bool,
    /// Those that hold cubins or PTX.
    pub payloads: Vec<Payload>,
    /// The name of the IR that it holds, if any.
    pub ir: Option<&'static str>,
    /// It has an entry whose kind, compression or layout is not known here.
    pub has_unknown_entry: bool,
}

#[derive(Debug)]
pub struct Payload {
    pub stored: Stored,
    /// One, or several for a group.
    pub members: Vec<Member>,
}

/// How a payload lies in the input.
#[derive(Clone, Debug)]
pub struct Stored {
    pub bytes: Range<u64>,
    pub compression: Compression,
    /// Its size after decompression.
    pub plain_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Lz4,
    Zstd,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub kind: Kind,
    pub target: Target,
    /// Where it lies in the decompressed payload.
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Cubin,
    Ptx,
}

/// The fat binaries that lie back to back in a section.
pub fn in_section(input: &Input, section: &CudaSection) -> Result<Vec<FatBinary>, LoadError> {
    let mut found = Vec::new();
    let mut rest = section.bytes.clone();
    loop {
        let padding_start = rest.start;
        rest.start = after_zeros(input, rest.clone())?;
        if rest.is_empty() && rest.start - padding_start > MAX_TRAILING_ZEROS {
            return Err(damaged(
                padding_start,
                "there are only zeros where it should start",
            ));
        }
        if rest.is_empty() {
            return Ok(found);
        }
        let mut fat_binary = FatBinary::read(input, rest.clone())?;
        fat_binary.is_relocatable = section.is_relocatable;
        rest.start = fat_binary.bytes.end;
        found.push(fat_binary);
    }
}

/// The first position in `range` that holds no zero. A linker pads with zeros to align.
fn after_zeros(input: &Input, mut range: Range<u64>) -> Result<u64, LoadError> {
    const STEP_BYTES: u64 = 4096;
    let mut buffer = Vec::new();
    while !range.is_empty() {
        let end = range.end.min(range.start + STEP_BYTES);
        let piece = input.read(range.start..end, &mut buffer)?;
        if let Some(zeros) = piece.iter().position(|&byte| byte != 0) {
            return Ok(range.start + zeros as u64);
        }
        range.start = end;
    }
    Ok(range.end)
}

fn damaged(offset: u64, problem: &'static str) -> LoadError {
    LoadError::DamagedFatBinary { offset, problem }
}

impl FatBinary {
    /// Reads the one that starts `space`, which is the rest of its section.
    fn read(input: &Input, space: Range<u64>) -> Result<FatBinary, LoadError> {
        let start = space.start;
        let too_long = || {
            if space.end == input.len() {
                LoadError::Truncated(input.len() as usize)
            } else {
                damaged(start, "it is longer than its section")
            }
        };
        if space.end - start < HEADER_BYTES {
            return Err(too_long());
        }
        let mut buffer = Vec::new();
        let header = input.read(start..start + HEADER_BYTES, &mut buffer)?;
        if !header.starts_with(FAT_BINARY_MAGIC) {
            return Err(damaged(start, "the magic number is missing"));
        }
        let version = u16_at(header, 4);
        let header_bytes = u64::from(u16_at(header, 6));
        if header_bytes < HEADER_BYTES {
            return Err(damaged(start, "its header is too short"));
        }
        let end = (start + header_bytes).saturating_add(u64_at(header, 8));
        if end > space.end {
            return Err(too_long());
        }
        let mut fat_binary = FatBinary {
            bytes: start..end,
            is_relocatable: false,
            payloads: Vec::new(),
            ir: None,
            has_unknown_entry: version != VERSION,
        };
        let mut next = start + header_bytes;
        while version == VERSION && next < end {
            next = fat_binary.add_entry(input, next)?;
        }
        Ok(fat_binary)
    }

    /// Adds the entry at `start`, and returns where the next one starts.
    fn add_entry(&mut self, input: &Input, start: u64) -> Result<u64, LoadError> {
        let too_long = || damaged(start, "an entry runs past the end");
        let mut buffer = Vec::new();
        let fixed_end = self.bytes.end.min(start + ENTRY_HEADER_BYTES as u64);
        let fixed = input.read(start..fixed_end, &mut buffer)?;
        let header = EntryHeader::parse(fixed).ok_or_else(too_long)?;
        if header.payload_offset < ENTRY_HEADER_BYTES {
            return Err(damaged(start, "an entry's header is too short"));
        }
        let payload_start = start + header.payload_offset as u64;
        let end = payload_start.saturating_add(header.padded_bytes);
        if end > self.bytes.end {
            return Err(too_long());
        }
        if let KIND_LTO_IR | KIND_TILE_IR = header.kind {
            self.ir = Some(if header.kind == KIND_LTO_IR {
                "LTO IR"
            } else {
                "Tile IR"
            });
            return Ok(end);
        }
        let Some(stored) = header.stored(payload_start)? else {
            self.has_unknown_entry = true;
            return Ok(end);
        };
        let members = if header.kind == KIND_GROUP {
            let whole_header = input.read(start..payload_start, &mut buffer)?;
            members_of_group(whole_header, &header, stored.plain_bytes)
        } else {
            header
                .member(0..stored.plain_bytes)
                .map(|member| vec![member])
        };
        match members {
            Some(members) => self.payloads.push(Payload { stored, members }),
            None => self.has_unknown_entry = true,
        }
        Ok(end)
    }
}

struct EntryHeader {
    kind: u16,
    /// From the start of the header or, for the member of a group, of the group's payload.
    payload_offset: usize,
    padded_bytes: u64,
    /// Without the padding. It is 0 where the payload is not compressed.
    compressed_bytes: u64,
    /// From the start of the header. It is 0 where there is no extension.
    extension_offset: usize,
    sm_number: u32,
    /// The bytes of the header that name the source file.
    name: Range<usize>,
    flags: Flags,
    /// It is 0 where the payload is not compressed.
    decompressed_bytes: u64,
}

impl EntryHeader {
    fn parse(bytes: &[u8]) -> Option<EntryHeader> {
        let bytes = bytes.get(..ENTRY_HEADER_BYTES)?;
        Some(EntryHeader {
            kind: u16_at(bytes, 0),
            payload_offset: u32_at(bytes, 4) as usize,
            padded_bytes: u64_at(bytes, 8),
            compressed_bytes: u32_at(bytes, 16).into(),
            extension_offset: u32_at(bytes, 20) as usize,
            sm_number: u32_at(bytes, 28),
            name: range_at(bytes, 32),
            flags: Flags::from_bits_truncate(u64_at(bytes, 40)),
            decompressed_bytes: u64_at(bytes, 56),
        })
    }

    /// How the payload at `start` is stored. `None` for a compression that is not known.
    fn stored(&self, start: u64) -> Result<Option<Stored>, LoadError> {
        let compression = if self.flags.contains(Flags::LZ4) {
            Compression::Lz4
        } else if self.flags.contains(Flags::ZSTD) {
            Compression::Zstd
        } else if self.compressed_bytes == 0 {
            Compression::None
        } else {
            return Ok(None);
        };
        let (stored_bytes, plain_bytes) = match compression {
            Compression::None => (self.padded_bytes, self.padded_bytes),
            _ => (self.compressed_bytes, self.decompressed_bytes),
        };
        if stored_bytes > self.padded_bytes {
            return Err(damaged(start, "compressed data is longer than its entry"));
        }
        if plain_bytes.max(stored_bytes) > MAX_PAYLOAD_BYTES {
            return Err(LoadError::TooLarge {
                what: "an entry of a fat binary, after decompression,",
                limit: "1 GiB",
            });
        }
        Ok(Some(Stored {
            bytes: start..start + stored_bytes,
            compression,
            plain_bytes: plain_bytes as usize,
        }))
    }

    /// `None` unless it is a cubin or PTX.
    fn member(&self, bytes: Range<usize>) -> Option<Member> {
        let kind = match self.kind {
            KIND_CUBIN => Kind::Cubin,
            KIND_PTX => Kind::Ptx,
            _ => return None,
        };
        let suffix = if self.flags.contains(Flags::ARCH_SPECIFIC) {
            Some('a')
        } else if self.flags.contains(Flags::FAMILY_SPECIFIC) {
            Some('f')
        } else {
            None
        };
        let target = Target::Sm(self.sm_number.try_into().ok()?, suffix);
        Some(Member {
            kind,
            target,
            bytes,
        })
    }

    /// The length of a member's header in a group, where no field states it. `bytes` starts with
    /// the header. It ends with the last of its strings and a zero byte, rounded up to 8 bytes.
    fn length_in_group(&self, bytes: &[u8]) -> Option<usize> {
        let mut end = ENTRY_HEADER_BYTES.max(self.name.end + 1);
        if self.extension_offset != 0 {
            // The extension is the offset and the length of the compiler's options.
            let extension = bytes.get(self.extension_offset..self.extension_offset + 8)?;
            end = end.max(self.extension_offset + extension.len());
            end = end.max(range_at(extension, 0).end + 1);
        }
        Some(end.next_multiple_of(8))
    }
}

/// `nvcc --concat` makes groups. A group's extension is a count, its own size, and an entry's
/// header for each member. `None` unless those headers fill the extension exactly.
fn members_of_group(bytes: &[u8], group: &EntryHeader, plain_bytes: usize) -> Option<Vec<Member>> {
    let extension = bytes.get(group.extension_offset..)?;
    let counts = extension.get(..8)?;
    let count = u32_at(counts, 0);
    let extension_bytes = u32_at(counts, 4) as usize;
    let mut headers = extension.get(counts.len()..extension_bytes)?;
    let mut members = Vec::new();
    let mut previous_end = 0;
    for _ in 0..count {
        let header = EntryHeader::parse(headers)?;
        let start = header.payload_offset;
        let end = start.checked_add(header.padded_bytes.try_into().ok()?)?;
        if start < previous_end || end > plain_bytes {
            return None;
        }
        previous_end = end;
        members.push(header.member(start..end)?);
        headers = headers.get(header.length_in_group(headers)?..)?;
    }
    headers.is_empty().then_some(members)
}

// The callers of these have checked that the field lies within `bytes`.

fn u16_at(bytes: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes(field(bytes, offset))
}

fn u32_at(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(field(bytes, offset))
}

fn u64_at(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(field(bytes, offset))
}

/// Reads a 32-bit offset and a 32-bit length.
fn range_at(bytes: &[u8], offset: usize) -> Range<usize> {
    let start = u32_at(bytes, offset) as usize;
    start..start + u32_at(bytes, offset + 4) as usize
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[offset + index])
}
