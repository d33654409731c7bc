//! Tells the kind of a file from its first bytes.

use object::elf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Cubin,
    FatBinary,
    /// AMD's counterpart of a cubin.
    CodeObject,
    /// AMD's counterpart of a fat binary.
    Bundle,
    /// An executable, a shared library or an object for the CPU.
    Host,
    Archive,
    /// One that only names the files of its members.
    ThinArchive,
    /// One from Nsight Compute.
    Report,
    /// Anything under Zstandard, which a compressed report is.
    Zstandard,
    /// A wheel, a package of PyTorch's, or any other ZIP archive.
    Zip,
    /// An entry of CuPy's cache, which is a hash and then a binary.
    Hashed,
    Text,
}

/// SHA-1, in hexadecimal.
pub const HASH_BYTES: usize = 40;

/// Enough to tell the format.
pub const HEAD_BYTES: u64 = 64;

pub const FAT_BINARY_MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();
pub const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_BUNDLE_MAGIC: &[u8] = b"CCOB";
pub const REPORT_MAGIC: &[u8] = b"NVR\0";
const ZSTANDARD_MAGIC: &[u8] = &0xfd2f_b528_u32.to_le_bytes();

impl Format {
    pub fn of(bytes: &[u8]) -> Format {
        if bytes.starts_with(FAT_BINARY_MAGIC) {
            Format::FatBinary
        } else if bytes.starts_with(BUNDLE_MAGIC) || bytes.starts_with(COMPRESSED_BUNDLE_MAGIC) {
            Format::Bundle
        } else if bytes.starts_with(b"!<arch>\n") {
            Format::Archive
        } else if bytes.starts_with(b"!<thin>\n") {
            Format::ThinArchive
        } else if bytes.starts_with(REPORT_MAGIC) {
            Format::Report
        } else if bytes.starts_with(ZSTANDARD_MAGIC) {
            Format::Zstandard
        } else if bytes.starts_with(b"PK\x03\x04") {
            Format::Zip
        } else if is_hashed(bytes) {
            Format::Hashed
        } else if starts_like_elf(bytes) {
            Format::of_elf(bytes)
        } else {
            Format::Text
        }
    }

    /// Whether it holds many binaries, and can be read a piece at a time.
    pub fn contains_other_binaries(self) -> bool {
        matches!(
            self,
            Format::Host | Format::Archive | Format::FatBinary | Format::Report
        )
    }

    /// Whether it is a binary that needs no other file.
    pub fn may_hold_machine_code(self) -> bool {
        !matches!(
            self,
            Format::ThinArchive | Format::Report | Format::Zstandard | Format::Zip | Format::Text
        )
    }

    fn of_elf(bytes: &[u8]) -> Format {
        const MACHINE_OFFSET: usize = 18;
        let Some(&field) = bytes.get(MACHINE_OFFSET..).and_then(<[u8]>::first_chunk) else {
            // The cubin reader will say that the file is cut short.
            return Format::Cubin;
        };
        let machine = u16::from_le_bytes(field);
        if machine == elf::EM_CUDA.0 {
            Format::Cubin
        } else if machine == elf::EM_AMDGPU.0 {
            Format::CodeObject
        } else {
            Format::Host
        }
    }
}

fn is_hashed(bytes: &[u8]) -> bool {
    bytes
        .split_at_checked(HASH_BYTES)
        .is_some_and(|(hash, rest)| {
            let is_binary = [&elf::ELFMAG, FAT_BINARY_MAGIC, BUNDLE_MAGIC]
                .iter()
                .any(|it| rest.starts_with(it));
            is_binary && hash.iter().all(u8::is_ascii_hexdigit)
        })
}

/// A file that is still being written may hold only part of the magic number.
fn starts_like_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG) || !bytes.is_empty() && elf::ELFMAG.starts_with(bytes)
}
