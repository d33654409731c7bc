//! Reads from a cubin what the decoder needs beside the words: subroutines, relocations and jump tables.

use object::read::elf::Sym;
use object::{LittleEndian as LE, SectionIndex, elf};
use rustc_hash::FxHashMap;

use super::attributes::{self, Attribute};
use super::elf::Elf;
use crate::isa::sass::{Links, Relocation};
use crate::load::error::LoadError;
use crate::model::Name;

/// The links of each `.text` section, by the section's index.
pub fn of_sections(elf: &Elf) -> Result<FxHashMap<usize, Links>, LoadError> {
    let mut by_section = FxHashMap::default();
    for (index, section) in elf.sections.enumerate() {
        if let Some(name) = elf
            .sections
            .section_name(LE, section)?
            .strip_prefix(b".text.")
        {
            by_section.insert(
                index.0,
                of_section(elf, index, &String::from_utf8_lossy(name))?,
            );
        }
    }
    for (index, symbol) in elf.symbols.enumerate() {
        if symbol.st_type() == elf::STT_FUNC
            && let Some(section) = elf.symbols.symbol_section(LE, symbol, index)?
            && let Some(links) = by_section.get_mut(&section.0)
            && let Ok(addr) = symbol.st_value(LE).try_into()
        {
            links.functions.entry(addr).or_insert(name_of(elf, symbol)?);
        }
    }
    Ok(by_section)
}

fn of_section(elf: &Elf, index: SectionIndex, name: &str) -> Result<Links, LoadError> {
    let own: Vec<Attribute> = Attribute::all(elf.data(&format!(".nv.info.{name}"))?).collect();
    let mut links = Links {
        jump_tables: attributes::jump_tables(&own),
        is_relocatable: elf.is_relocatable(),
        ..Links::default()
    };
    for entry in elf.relocations(&format!(".text.{name}"))? {
        let is_own = usize::from(entry.symbol.st_shndx(LE).0) == index.0;
        let relocation = Relocation {
            kind: entry.kind,
            symbol: name_of(elf, entry.symbol)?,
            symbol_addr: if is_own {
                entry.symbol.st_value(LE).try_into().ok()
            } else {
                None
            },
            addend: entry.addend,
        };
        if let Ok(addr) = entry.offset.try_into() {
            links.relocations.insert(addr, relocation);
        }
    }
    Ok(links)
}

fn name_of(elf: &Elf, symbol: &elf::Sym64<LE>) -> Result<Name, LoadError> {
    Ok(Name::new(&String::from_utf8_lossy(
        elf.symbols.symbol_name(LE, symbol)?,
    )))
}
