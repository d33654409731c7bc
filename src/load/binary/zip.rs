//! The binaries in a ZIP archive, such as a wheel. Nothing is written to disk.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::load::error::LoadError;
use crate::load::format::{Format, HEAD_BYTES};

const MAX_MEMBERS: usize = 200_000;
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

/// Hands over each member that may hold GPU code, with its name. Archives inside it are passed over.
pub fn for_each_binary(
    archive: Vec<u8>,
    mut take: impl FnMut(&str, Result<Vec<u8>, LoadError>) -> Result<(), LoadError>,
) -> Result<(), LoadError> {
    let too_large = |limit| LoadError::TooLarge {
        what: "a ZIP archive",
        limit,
    };
    let mut archive = ZipArchive::new(Cursor::new(archive))?;
    if archive.len() > MAX_MEMBERS {
        return Err(too_large("200,000 members"));
    }
    // All sizes are known before anything is unpacked, so too much is refused at once.
    let (mut binaries, mut total) = (Vec::new(), 0_u64);
    for position in 0..archive.len() {
        let mut member = archive.by_index(position)?;
        let mut head = Vec::new();
        member.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if Format::of(&head).may_hold_machine_code() {
            total = total.saturating_add(member.size());
            binaries.push(position);
        }
    }
    if total > MAX_UNPACKED_BYTES {
        return Err(too_large("4 GiB of binaries"));
    }
    for position in binaries {
        let mut member = archive.by_index(position)?;
        let (size, mut bytes) = (member.size(), Vec::new());
        let result = match member.by_ref().take(size + 1).read_to_end(&mut bytes) {
            Ok(length) if length as u64 == size => Ok(bytes),
            Ok(_) => {
                Err(std::io::Error::other("it has another size than the archive states").into())
            }
            Err(error) => Err(error.into()),
        };
        take(&String::from_utf8_lossy(member.name_raw()), result)?;
    }
    Ok(())
}
