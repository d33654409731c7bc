//! The `.llvm.offloading` section, in which clang keeps device code that is yet to be linked.
//!
//! It is a run of binaries, each aligned to 8 bytes. A binary is a header, a table of entries and
//! their images, as LLVM's `OffloadBinary.h` lays them out. All numbers are little-endian.

use crate::load::error::LoadError;

const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];
const ALIGNMENT: usize = 8;
const HEADER_BYTES: usize = 32;
const ENTRY_BYTES: usize = 40;

/// Each is a cubin, a fat binary, a code object, PTX or bitcode.
pub fn images(mut section: &[u8]) -> Result<Vec<&[u8]>, LoadError> {
    let mut images = Vec::new();
    while !section.is_empty() {
        let size = add_binary(section, &mut images).ok_or(LoadError::DamagedOffloading)?;
        section = section
            .get(size.next_multiple_of(ALIGNMENT)..)
            .unwrap_or_default();
    }
    Ok(images)
}

/// Adds the images of the binary that starts `bytes`, and gives its size.
fn add_binary<'a>(bytes: &'a [u8], images: &mut Vec<&'a [u8]>) -> Option<usize> {
    let version = u32::from_le_bytes(*bytes.strip_prefix(MAGIC)?.first_chunk()?);
    let size = number_at(bytes, 8).filter(|&size| size >= HEADER_BYTES)?;
    let binary = bytes.get(..size)?;
    let entries = binary.get(number_at(binary, 16)?..)?;
    let count = match version {
        1 => 1,
        2 => number_at(binary, 24)?,
        _ => return None,
    };
    for entry in entries
        .get(..count.checked_mul(ENTRY_BYTES)?)?
        .chunks(ENTRY_BYTES)
    {
        images.push(
            binary
                .get(number_at(entry, 24)?..)?
                .get(..number_at(entry, 32)?)?,
        );
    }
    Some(size)
}

fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?)
        .try_into()
        .ok()
}
