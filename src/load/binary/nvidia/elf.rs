//! A cubin as an ELF file: its sections by name, its symbols and its relocations.

use memchr::memmem;
use object::elf::{self, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex};
use rustc_hash::FxHashMap;

use super::attributes::Attribute;
use crate::load::binary::elf::{Header, check_length};
use crate::load::error::LoadError;
use crate::model::Target;

pub struct Elf<'a> {
    pub bytes: &'a [u8],
    pub sections: SectionTable<'a, Header>,
    pub symbols: SymbolTable<'a, Header>,
    header: &'a Header,
    by_name: FxHashMap<&'a [u8], &'a SectionHeader64<LE>>,
}

/// A place in a section that the loader fills with a symbol's address.
pub struct Relocation<'a> {
    pub offset: u64,
    /// The type, which says what field is filled in.
    pub kind: u32,
    pub symbol: &'a Sym64<LE>,
    /// `None` for a REL entry, whose addend is what the place holds.
    pub addend: Option<i64>,
}

/// Every section of a cubin starts at address 0, so this puts the section's index in the upper
/// half of an address to tell them apart.
pub fn address_in(section: usize, offset: u32) -> u64 {
    (section as u64) << 32 | u64::from(offset)
}

/// The function of a code section. Older cubins keep the register count in the field's top byte.
pub fn symbol_of(section: &SectionHeader64<LE>) -> u32 {
    section.sh_info(LE) & 0xff_ffff
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Elf<'a>, LoadError> {
        check_length(bytes)?;
        let header = Header::parse(bytes)?;
        let sections = header.sections(LE, bytes)?;
        let mut by_name = FxHashMap::default();
        by_name.reserve(sections.len());
        for section in sections.iter() {
            by_name.insert(sections.section_name(LE, section)?, section);
        }
        Ok(Elf {
            bytes,
            symbols: sections.symbols(LE, bytes, elf::SHT_SYMTAB)?,
            sections,
            header,
            by_name,
        })
    }

    pub fn section(&self, name: &str) -> Option<&'a SectionHeader64<LE>> {
        self.by_name.get(name.as_bytes()).copied()
    }

    /// A section's content, which is empty where there is no such section.
    pub fn data(&self, name: &str) -> Result<&'a [u8], LoadError> {
        match self.section(name) {
            Some(section) => Ok(section.data(LE, self.bytes)?),
            None => Ok(&[]),
        }
    }

    /// Whether it is an object that has yet to be linked.
    pub fn is_relocatable(&self) -> bool {
        self.header.e_type(LE) == elf::ET_REL
    }

    /// The SM number moved up a byte with ABI version 8, and the flag for `a` targets moved too.
    pub fn target(&self) -> Result<Target, LoadError> {
        const OLD_SPECIFIC_FLAG: u32 = 0x800;
        const SPECIFIC_FLAG: u32 = 0x8;
        let flags = self.header.e_flags(LE).0;
        let [first_byte, second_byte, ..] = flags.to_le_bytes();
        let (number, is_specific) = if self.header.e_ident().abi_version < 8 {
            (first_byte, flags & OLD_SPECIFIC_FLAG != 0)
        } else {
            let is_specific = flags & SPECIFIC_FLAG != 0 || self.has_specific_attribute()?;
            (second_byte, is_specific)
        };
        let suffix = if is_specific {
            Some('a')
        } else {
            // Only the note with the compiler's options tells of a family.
            let option = format!("-arch sm_{number}f ");
            memmem::find(self.data(".note.nv.tkinfo")?, option.as_bytes()).map(|_| 'f')
        };
        Ok(Target::Sm(number.into(), suffix))
    }

    /// Refuses a file in which the sections and the symbols disagree about the functions. Either
    /// could be the damaged one, and a kernel or its attributes would be lost.
    pub fn check_functions(&self) -> Result<(), LoadError> {
        let is_code = |section| {
            Ok::<_, LoadError>(
                self.sections
                    .section_name(LE, section)?
                    .starts_with(b".text."),
            )
        };
        for (index, symbol) in self.symbols.enumerate() {
            if symbol.st_type() == elf::STT_FUNC
                && let Some(section) = self.symbols.symbol_section(LE, symbol, index)?
                && !is_code(self.sections.section(section)?)?
            {
                return Err(LoadError::DamagedElf(
                    "a function's symbol names a section that holds no code",
                ));
            }
        }
        for (index, section) in self.sections.enumerate().skip(1) {
            if section.sh_type(LE) == elf::SHT_NULL {
                return Err(LoadError::DamagedElf("a section's header is empty"));
            }
            let name = self.sections.section_name(LE, section)?;
            let Some(function) = name
                .strip_prefix(b".text.")
                .filter(|_| section.sh_size(LE) > 0)
            else {
                continue;
            };
            let number = SymbolIndex(symbol_of(section) as usize);
            let symbol = self.symbols.symbol(number)?;
            let is_own = symbol.st_type() == elf::STT_FUNC
                && self.symbols.symbol_section(LE, symbol, number)? == Some(index)
                && self.symbols.symbol_name(LE, symbol)? == function;
            if !is_own {
                return Err(LoadError::DamagedElf(
                    "a function's symbol does not match its code",
                ));
            }
        }
        Ok(())
    }

    /// Newer toolkits mark an `a` target by an attribute in place of the flag.
    fn has_specific_attribute(&self) -> Result<bool, LoadError> {
        const ACCELERATOR_TARGET: u8 = 9;
        let mut attributes = Attribute::all(self.data(".nv.compat")?);
        Ok(attributes.any(|it| it.code == ACCELERATOR_TARGET && it.payload.first() == Some(&1)))
    }

    /// The relocations of the section `name`.
    pub fn relocations(&self, name: &str) -> Result<Vec<Relocation<'a>>, LoadError> {
        let mut relocations = Vec::new();
        let mut add = |offset: u64, kind: u32, symbol: u32, addend: Option<i64>| {
            // Symbol 0 stands for none.
            if symbol != 0 {
                let symbol = self.symbols.symbol(SymbolIndex(symbol as usize))?;
                relocations.push(Relocation {
                    offset,
                    kind,
                    symbol,
                    addend,
                });
            }
            Ok::<(), LoadError>(())
        };
        if let Some(section) = self.section(&format!(".rel{name}"))
            && let Some((entries, _)) = section.rel(LE, self.bytes)?
        {
            for entry in entries {
                add(
                    entry.r_offset(LE),
                    entry.r_type(LE).0,
                    entry.r_sym(LE),
                    None,
                )?;
            }
        }
        if let Some(section) = self.section(&format!(".rela{name}"))
            && let Some((entries, _)) = section.rela(LE, self.bytes)?
        {
            for entry in entries {
                let is_mips = false;
                let symbol = entry.r_sym(LE, is_mips);
                add(
                    entry.r_offset(LE),
                    entry.r_type(LE, is_mips).0,
                    symbol,
                    Some(entry.r_addend(LE)),
                )?;
            }
        }
        Ok(relocations)
    }

    /// A copy of a section with its addresses filled in, in the form of `address_in`.
    pub fn relocated(&self, name: &str) -> Result<Vec<u8>, LoadError> {
        let mut data = self.data(name)?.to_vec();
        for relocation in self.relocations(name)? {
            let rest = data.get_mut(relocation.offset as usize..);
            let Some(field) = rest.and_then(<[u8]>::first_chunk_mut) else {
                continue;
            };
            let addend = relocation.addend.unwrap_or(i64::from_le_bytes(*field));
            let offset = relocation.symbol.st_value(LE).wrapping_add_signed(addend);
            let section = relocation.symbol.st_shndx(LE).0;
            *field = address_in(section.into(), offset as u32).to_le_bytes();
        }
        Ok(data)
    }
}
