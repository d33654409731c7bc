//! What cubins, code objects and CPU binaries have in common as ELF files.

use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::FileHeader;

use crate::load::error::LoadError;

pub type Header = FileHeader64<LE>;

/// Refuses an ELF file that ends before its tables do.
pub fn check_length(bytes: &[u8]) -> Result<(), LoadError> {
    let needed = match Header::parse(bytes) {
        Ok(header) => tables_end(header, LE),
        Err(_) => size_of::<Header>() as u64,
    };
    if needed > bytes.len() as u64 {
        return Err(LoadError::Truncated(bytes.len()));
    }
    Ok(())
}

/// Where the later of the section table and the program table ends.
pub fn tables_end<H: FileHeader>(header: &H, endian: H::Endian) -> u64 {
    let table_end = |start: H::Word, count: u16, entry_bytes: u16| {
        let start: u64 = start.into();
        start.saturating_add(u64::from(count) * u64::from(entry_bytes))
    };
    let sections_end = table_end(
        header.e_shoff(endian),
        header.e_shnum(endian),
        header.e_shentsize(endian),
    );
    let programs_end = table_end(
        header.e_phoff(endian),
        header.e_phnum(endian),
        header.e_phentsize(endian),
    );
    sections_end.max(programs_end)
}
