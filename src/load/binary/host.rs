//! Finds the sections with GPU code in a CPU binary, or in the members of an archive.

use std::ffi::OsStr;
use std::io::{Cursor, Read, Seek};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::elf::{FileHeader32, FileHeader64, SHT_NULL};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef};

use super::elf::tables_end;
use crate::load::error::LoadError;
use crate::load::input::Input;

/// Bytes of the input that hold fat binaries, back to back.
#[derive(Clone, Debug)]
pub struct CudaSection {
    pub bytes: Range<u64>,
    /// From `nvcc -rdc`: the code is yet to be linked.
    pub is_relocatable: bool,
}

#[derive(Debug, Default)]
pub struct DeviceSections {
    pub cuda: Vec<CudaSection>,
    /// A section holds HIP's offload bundles.
    pub has_hip: bool,
    /// The sections in which clang's new offload driver keeps device code until it is linked.
    pub offloading: Vec<Range<u64>>,
}

impl DeviceSections {
    pub fn of(input: &Input) -> Result<DeviceSections, LoadError> {
        match input {
            Input::Memory(bytes) => DeviceSections::read(Cursor::new(bytes)),
            Input::File { file, .. } => DeviceSections::read(file),
        }
    }

    /// Reads only headers, and leaves `binary` at its start.
    pub fn read(mut binary: impl Read + Seek) -> Result<DeviceSections, LoadError> {
        let mut found = DeviceSections::default();
        found.add_binary(&ReadCache::new(&mut binary))?;
        binary.rewind()?;
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.cuda.is_empty() && !self.has_hip && self.offloading.is_empty()
    }

    fn add_binary(&mut self, binary: &ReadCache<impl Read + Seek>) -> Result<(), LoadError> {
        let len = binary.len().unwrap_or(0);
        if binary.read_bytes_at(0, 8) != Ok(&object::archive::MAGIC) {
            return self.add_object(binary, 0..len);
        }
        let archive = ArchiveFile::parse(binary).map_err(LoadError::Archive)?;
        for member in archive.members() {
            let (start, size) = member.map_err(LoadError::Archive)?.file_range();
            let end = start.saturating_add(size);
            if end > len {
                return Err(LoadError::Truncated(len as usize));
            }
            // No format starts so, and a copy that failed leaves zeros.
            if size >= 16 && binary.read_bytes_at(start, 16) == Ok(&[0; 16]) {
                return Err(LoadError::ZeroedMember(start));
            }
            self.add_object(binary.range(start, size), start..end)?;
        }
        Ok(())
    }

    /// `place` is where the object lies in the input.
    fn add_object<'a>(
        &mut self,
        object: impl ReadRef<'a>,
        place: Range<u64>,
    ) -> Result<(), LoadError> {
        match FileKind::parse(object) {
            Ok(FileKind::Elf32) => self.add_elf::<FileHeader32<Endianness>>(object, place),
            Ok(FileKind::Elf64) => self.add_elf::<FileHeader64<Endianness>>(object, place),
            // An archive may hold anything, such as bitcode.
            _ => Ok(()),
        }
    }

    fn add_elf<'a, Header: FileHeader>(
        &mut self,
        object: impl ReadRef<'a>,
        place: Range<u64>,
    ) -> Result<(), LoadError> {
        let len = place.end - place.start;
        let cut_short = LoadError::Truncated(place.end as usize);
        if len < size_of::<Header>() as u64 {
            return Err(cut_short);
        }
        let header = Header::parse(object)?;
        let endian = header.endian()?;
        if tables_end(header, endian) > len {
            return Err(cut_short);
        }
        let sections = header.section_headers(endian, object)?;
        if sections.is_empty() {
            return Ok(());
        }
        if sections[1..]
            .iter()
            .any(|it| it.sh_type(endian) == SHT_NULL && it.sh_offset(endian).into() == 0)
        {
            return Err(LoadError::DamagedElf("a section's header is empty"));
        }
        // The names are read in one piece, since a C++ object has thousands of sections.
        let names = match sections.get(header.shstrndx(endian, object)? as usize) {
            Some(section) => section.data(endian, object)?,
            None => return Err(LoadError::BadSection("the table of section names")),
        };
        if !names.iter().any(|&byte| byte != 0) {
            return Err(LoadError::DamagedElf("its sections have no names"));
        }
        let find = |name: &[u8]| {
            sections.iter().find(|section| {
                let rest = names.get(section.sh_name(endian) as usize..);
                rest.is_some_and(|rest| rest.starts_with(name))
            })
        };
        self.has_hip |= find(b".hip_fatbin\0").is_some();
        // Linking leaves the relocatable code in the binary, where the linked code supersedes it.
        let linked = find(b".nv_fatbin\0");
        let section = linked.or_else(|| find(b"__nv_relfatbin\0"));
        let bytes_of = |section: Option<&Header::SectionHeader>| {
            // In a file of debug info, the section has a name and no content.
            match section.and_then(|section| section.file_range(endian)) {
                None => Ok(None),
                Some((offset, size)) if offset.saturating_add(size) > len => {
                    Err(LoadError::BadSection("the section of GPU code"))
                }
                Some((offset, size)) => Ok(Some(place.start + offset..place.start + offset + size)),
            }
        };
        self.cuda
            .extend(bytes_of(section)?.map(|bytes| CudaSection {
                bytes,
                is_relocatable: linked.is_none(),
            }));
        self.offloading
            .extend(bytes_of(find(b".llvm.offloading\0"))?);
        Ok(())
    }
}

/// The files that a thin archive names, from its own folder.
pub fn thin_members(archive: &[u8], path: &Path) -> Result<Vec<PathBuf>, LoadError> {
    let mut paths = Vec::new();
    for member in ArchiveFile::parse(archive)
        .map_err(LoadError::Archive)?
        .members()
    {
        let name = member.map_err(LoadError::Archive)?.name();
        paths.push(path.with_file_name("").join(OsStr::from_bytes(name)));
    }
    Ok(paths)
}
