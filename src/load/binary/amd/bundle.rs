//! HIP's offload bundles, which hold a code object for each chip.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Read;

use memchr::memmem;
use rayon::prelude::*;

use super::code_object;
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::format::{BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC, Format};
use crate::load::module::Module;
use crate::model::Target;

const MAX_DECOMPRESSED_BYTES: u64 = 4 << 30;

/// Lists the kernels of every bundle in `bytes`. A CPU binary has one for each file that was
/// compiled. Code objects are numbered from 1, through all bundles. One that cannot be read is
/// left out with a warning.
pub fn open(context: &Context, name: &str, bytes: &[u8]) -> Result<Module, LoadError> {
    let arch = context.options.arch;
    let mut parts = Vec::new();
    let mut present = BTreeSet::new();
    let mut count = 0;
    for bundle in bundles(bytes) {
        let Some(objects) = bundle.as_deref().and_then(code_objects) else {
            parts.push((format!("a bundle of {name}"), Err(LoadError::DamagedBundle)));
            continue;
        };
        let mut wanted = Vec::new();
        for object in objects {
            count += 1;
            let mut is_wanted = arch.is_none();
            if Format::of(object) == Format::CodeObject {
                let target = code_object::target_of(object).unwrap_or(Target::Gfx(None));
                present.insert(target.to_string());
                is_wanted = arch.is_none_or(|arch| target.is_meant_for(arch));
            }
            if is_wanted {
                wanted.push((format!("{name}#{count}"), object));
            }
        }
        parts.par_extend(wanted.into_par_iter().map(|(name, object)| {
            let part = match Format::of(object) {
                Format::CodeObject => code_object::open(context, &name, object),
                _ => Err(LoadError::NotMachineCode),
            };
            (name, part)
        }));
    }
    let module = Module::of_parts(name, parts)?;
    match arch {
        _ if count == 0 => Err(LoadError::DamagedBundle),
        _ if present.is_empty() => Err(LoadError::NotMachineCode),
        Some(wanted) if module.kernels.is_empty() => {
            Err(LoadError::no_such_architecture(wanted, present))
        }
        _ => Ok(module),
    }
}

/// The plain bundles and then the compressed ones, each found by its magic number. `None` stands
/// for one that cannot be decompressed.
fn bundles(bytes: &[u8]) -> impl Iterator<Item = Option<Cow<'_, [u8]>>> {
    // A program that reads bundles has their magic number among its strings.
    let plain = memmem::find_iter(bytes, BUNDLE_MAGIC)
        .map(|start| &bytes[start..])
        .filter(|bundle| has_plausible_count(bundle));
    let compressed = memmem::find_iter(bytes, COMPRESSED_BUNDLE_MAGIC).filter_map(|start| {
        let data = bytes[start..].get(compressed_header_bytes(&bytes[start..])?..);
        Some(data.and_then(decompress).map(Cow::Owned))
    });
    plain
        .map(|bundle| Some(Cow::Borrowed(bundle)))
        .chain(compressed)
}

fn has_plausible_count(bundle: &[u8]) -> bool {
    const MOST_ENTRIES: usize = 1 << 16;
    take_number(&mut &bundle[BUNDLE_MAGIC.len()..]).is_none_or(|count| count <= MOST_ENTRIES)
}

/// After the magic number come a count and, for each entry, its offset, its size, the length of
/// its name, and the name. `None` where any of that lies outside the bundle.
fn code_objects(bundle: &[u8]) -> Option<Vec<&[u8]>> {
    let mut header = bundle.strip_prefix(BUNDLE_MAGIC)?;
    let mut objects = Vec::new();
    let count = take_number(&mut header)?;
    for _ in 0..count {
        let offset = take_number(&mut header)?;
        let size = take_number(&mut header)?;
        let name_length = take_number(&mut header)?;
        let name = header.split_off(..name_length)?;
        if size > 0 && memmem::find(name, b"amdgcn").is_some() {
            objects.push(bundle.get(offset..)?.get(..size)?);
        }
    }
    Some(objects)
}

/// Reads a 64-bit number from the start of `bytes`, and moves past it.
fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let (&field, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    u64::from_le_bytes(field).try_into().ok()
}

/// `None` where it only looks like a compressed bundle by chance.
fn compressed_header_bytes(bundle: &[u8]) -> Option<usize> {
    // Two 16-bit fields follow the magic number: the version, and the method, zlib or Zstandard.
    match bundle.strip_prefix(COMPRESSED_BUNDLE_MAGIC)? {
        [1, 0, 0 | 1, 0, ..] => Some(20),
        [2, 0, 0 | 1, 0, ..] => Some(24),
        [3, 0, 0 | 1, 0, ..] => Some(32),
        _ => None,
    }
}

/// `None` where it is damaged, or compressed with zlib.
fn decompress(data: &[u8]) -> Option<Vec<u8>> {
    let decoder = zstd::Decoder::with_buffer(data).ok()?;
    let mut plain = Vec::new();
    let mut limited = decoder.single_frame().take(MAX_DECOMPRESSED_BYTES);
    limited.read_to_end(&mut plain).ok()?;
    Some(plain)
}
