//! Undoes what the driver did to a cubin when it loaded it.
//!
//! Nsight Compute up to 2022.1 stores the cubin as it lay on the GPU: each function's symbol has
//! its address there, and the relocations have been applied.

use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex, elf};

use super::elf::Elf;
use crate::isa::sass;
use crate::load::error::LoadError;

/// Where a function lay in the GPU's memory.
#[derive(Clone, Copy, Debug)]
pub struct LoadAddress {
    /// The function's index in the symbol table.
    pub symbol: u32,
    pub address: u64,
}

/// Bytes to write over those of the cubin.
struct Patch {
    offset: usize,
    bytes: Vec<u8>,
}

/// Makes `cubin` what the compiler wrote, and returns where its functions were loaded. A cubin that
/// was never loaded stays as it is, and gives no address.
pub fn unload(cubin: &mut [u8]) -> Result<Vec<LoadAddress>, LoadError> {
    let elf = Elf::parse(cubin)?;
    let addresses = load_addresses(&elf)?;
    if addresses.is_empty() {
        return Ok(addresses);
    }
    let mut patches = symbol_patches(&elf, &addresses)?;
    for section in elf.sections.iter() {
        let name = String::from_utf8_lossy(elf.sections.section_name(LE, section)?);
        let data = elf.data(&name)?;
        for relocation in elf.relocations(&name)? {
            let Some(place) = data.get(relocation.offset as usize..) else {
                continue;
            };
            let bytes = if name.starts_with(".text.") {
                place.first_chunk().map(|&word| {
                    let word = u128::from_le_bytes(word);
                    let unloaded = sass::without_loaded_address(word, relocation.kind);
                    unloaded.to_le_bytes().to_vec()
                })
            } else if name.contains("debug_line") {
                place.first_chunk().map(|&address| {
                    let symbol_address = relocation.symbol.st_value(LE);
                    let offset = u64::from_le_bytes(address).saturating_sub(symbol_address);
                    offset.to_le_bytes().to_vec()
                })
            } else {
                None
            };
            if let Some(bytes) = bytes {
                let offset = section.sh_offset(LE).saturating_add(relocation.offset) as usize;
                patches.push(Patch { offset, bytes });
            }
        }
    }
    for Patch { offset, bytes } in patches {
        let place = cubin.get_mut(offset..offset.saturating_add(bytes.len()));
        let place = place.ok_or(LoadError::BadSection("a relocated address"))?;
        place.copy_from_slice(&bytes);
    }
    Ok(addresses)
}

/// A compiler gives a function its offset in its section, so a value past the section's end is an
/// address in memory.
fn load_addresses(elf: &Elf) -> Result<Vec<LoadAddress>, LoadError> {
    let mut addresses = Vec::new();
    for (index, symbol) in elf.symbols.enumerate() {
        if symbol.st_type() == elf::STT_FUNC
            && let Some(section) = elf.symbols.symbol_section(LE, symbol, index)?
            && symbol.st_value(LE) > elf.sections.section(section)?.sh_size(LE)
        {
            addresses.push(LoadAddress {
                symbol: index.0 as u32,
                address: symbol.st_value(LE),
            });
        }
    }
    Ok(addresses)
}

/// Puts each loaded function back at the start of its section.
fn symbol_patches(elf: &Elf, addresses: &[LoadAddress]) -> Result<Vec<Patch>, LoadError> {
    const SYMBOL_BYTES: usize = size_of::<elf::Sym64<LE>>();
    const VALUE_OFFSET: usize = std::mem::offset_of!(elf::Sym64<LE>, st_value);

    let table: SectionIndex = elf.symbols.section();
    let table_offset = elf.sections.section(table)?.sh_offset(LE) as usize;
    let mut patches = Vec::new();
    for loaded in addresses {
        patches.push(Patch {
            offset: table_offset + loaded.symbol as usize * SYMBOL_BYTES + VALUE_OFFSET,
            bytes: 0_u64.to_le_bytes().to_vec(),
        });
    }
    Ok(patches)
}
