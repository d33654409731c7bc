//! What a cubin's ELF tells at once: kernels, sizes, resources, encodings and line tables.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Rel, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};
use rustc_hash::FxHashMap;

use super::attributes::{self, Attribute};
use super::debug_lines::LineTable;
use super::sources::Sources;
use super::{LoadError, content_hash};
use crate::isa::Listing;
use crate::isa::sass::control::bundle_bytes;
use crate::model::{Resources, Target};

type Header = FileHeader64<LE>;

#[derive(Debug)]
pub struct Cubin {
    pub bytes: Vec<u8>,
    pub target: Target,
    pub functions: Vec<Function>,
    /// Changes with the line table, which moved source lines alter while the code stays the same.
    pub line_key: u64,
    /// `.debug_line` with each address made `section << 32 | offset`.
    line_section: Vec<u8>,
    lines: OnceLock<LineTable>,
}

/// One `.text.NAME` section.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// The index by which nvdisasm knows it.
    pub symbol: u32,
    pub resources: Resources,
    /// Covers all that its disassembly depends on: code, attributes, relocations and jump tables.
    pub code_key: u64,
    section: usize,
    code: Range<usize>,
}

struct Elf<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    by_name: FxHashMap<&'a [u8], &'a elf::SectionHeader64<LE>>,
}

impl<'a> Elf<'a> {
    fn data(&self, name: &str) -> Result<&'a [u8], LoadError> {
        Ok(self.by_name.get(name.as_bytes()).map_or(Ok(&[][..]), |section| section.data(LE, self.bytes))?)
    }

    /// The relocations of a section, whose name starts with a dot. A REL entry has no addend of its own.
    fn relocations(&self, name: &str) -> Result<Vec<(u64, &'a elf::Sym64<LE>, Option<i64>)>, LoadError> {
        let section = |prefix: &str| self.by_name.get(format!("{prefix}{name}").as_bytes());
        let plain = section(".rel").map(|section| section.rel(LE, self.bytes)).transpose()?.flatten();
        let added = section(".rela").map(|section| section.rela(LE, self.bytes)).transpose()?.flatten();
        let plain =
            plain.iter().flat_map(|(entries, _)| *entries).map(|rel| (rel.r_offset(LE), rel.r_sym(LE), None));
        let added = added.iter().flat_map(|(entries, _)| *entries);
        let added = added.map(|rela| (rela.r_offset(LE), rela.r_sym(LE, false), Some(rela.r_addend(LE))));
        let symbol = |index: u32| self.symbols.symbol(SymbolIndex(index as usize)).ok();
        Ok(plain
            .chain(added)
            .filter_map(|(offset, index, addend)| Some((offset, symbol(index)?, addend)))
            .collect())
    }

    fn relocated(&self, name: &str) -> Result<Vec<u8>, LoadError> {
        let mut data = self.data(name)?.to_vec();
        for (offset, symbol, addend) in self.relocations(name)? {
            let Some(field) = data.get_mut(offset as usize..).and_then(|rest| rest.first_chunk_mut()) else {
                continue;
            };
            let place = symbol.st_value(LE).wrapping_add_signed(addend.unwrap_or(i64::from_le_bytes(*field)));
            *field = (u64::from(symbol.st_shndx(LE).0) << 32 | place & 0xffff_ffff).to_le_bytes();
        }
        Ok(data)
    }

    fn function(&self, index: SectionIndex, name: &str, target: Target) -> Result<Function, LoadError> {
        let section = self.sections.section(index)?;
        let code = section.data(LE, self.bytes)?;
        let own: Vec<Attribute> = Attribute::all(self.data(&format!(".nv.info.{name}"))?).collect();
        // Older cubins keep the register count in the top byte.
        let (symbol, registers) = (section.sh_info(LE) & 0xff_ffff, section.sh_info(LE) >> 24);
        let mut resources =
            Resources { registers: (registers > 0).then_some(registers), ..Resources::default() };
        attributes::apply_own(&mut resources, &own);

        let mut key = DefaultHasher::new();
        (name, target, code, self.data(&format!(".nv.constant2.{name}"))?).hash(&mut key);
        own.iter()
            .filter(|attribute| attribute.code != attributes::PARAM_BANK)
            .for_each(|own| own.hash(&mut key));
        for (offset, symbol, addend) in self.relocations(&format!(".text.{name}"))? {
            (offset, self.symbols.symbol_name(LE, symbol)?, addend).hash(&mut key);
        }
        let start = if code.is_empty() { 0 } else { section.sh_offset(LE) as usize };
        let code = start..start + code.len();
        Ok(Function { name: name.into(), symbol, resources, code_key: key.finish(), section: index.0, code })
    }
}

/// The SM number moved up a byte with ABI version 8, and the flag for `a` targets moved with it.
fn target_of(header: &Header, elf: &Elf) -> Result<Target, LoadError> {
    let flags = header.e_flags(LE).0;
    let (number, is_specific) = match header.e_ident().abi_version {
        ..8 => (flags & 0xff, flags & 0x800 != 0),
        _ => {
            let marks_specific =
                |attribute: Attribute| attribute.code == 9 && attribute.payload.first() == Some(&1);
            (
                flags >> 8 & 0xff,
                flags & 0x8 != 0 || Attribute::all(elf.data(".nv.compat")?).any(marks_specific),
            )
        }
    };
    Ok(Target::Sm(number as u16, is_specific.then_some('a')))
}

impl Cubin {
    pub fn parse(bytes: Vec<u8>) -> Result<Cubin, LoadError> {
        if bytes.len() < size_of::<Header>() {
            return Err(LoadError::Truncated(bytes.len()));
        } else if bytes[18..20] != elf::EM_CUDA.0.to_le_bytes() {
            return Err(LoadError::CpuBinary);
        }
        let header = Header::parse(&*bytes)?;
        let table_end =
            |start: u64, count: u16, size: u16| start.saturating_add(u64::from(count) * u64::from(size));
        let sections_end = table_end(header.e_shoff(LE), header.e_shnum(LE), header.e_shentsize(LE));
        if sections_end.max(table_end(header.e_phoff(LE), header.e_phnum(LE), header.e_phentsize(LE)))
            > bytes.len() as u64
        {
            return Err(LoadError::Truncated(bytes.len()));
        }
        let sections = header.sections(LE, &*bytes)?;
        let named = sections.iter().map(|section| Ok((sections.section_name(LE, section)?, section)));
        let by_name = named.collect::<Result<_, object::Error>>()?;
        let elf = Elf {
            bytes: &bytes,
            symbols: sections.symbols(LE, &*bytes, elf::SHT_SYMTAB)?,
            sections,
            by_name,
        };

        let target = target_of(header, &elf)?;
        let mut functions = Vec::new();
        for (index, section) in sections.enumerate().filter(|(_, section)| section.sh_size(LE) > 0) {
            if let Some(name) = sections.section_name(LE, section)?.strip_prefix(b".text.") {
                functions.push(elf.function(index, &String::from_utf8_lossy(name), target)?);
            }
        }
        let by_symbol: FxHashMap<u32, usize> =
            functions.iter().enumerate().map(|(at, function)| (function.symbol, at)).collect();
        for attribute in Attribute::all(elf.data(".nv.info")?) {
            if let Some(&at) = attribute.word(0).and_then(|symbol| by_symbol.get(&symbol)) {
                attributes::apply_shared(&mut functions[at].resources, attribute);
            }
        }
        let line_section = elf.relocated(".debug_line")?;
        Ok(Cubin {
            target,
            functions,
            line_key: content_hash(&line_section),
            line_section,
            lines: OnceLock::new(),
            bytes,
        })
    }

    pub fn instruction_count(&self, function: &Function) -> usize {
        let bytes = function.code.len();
        match self.target.generation().and_then(bundle_bytes) {
            Some(bundle) => bytes / 8 - bytes.div_ceil(bundle as usize).min(bytes / 8),
            None if self.target.is_before_volta() => bytes / 8,
            None => bytes / 16,
        }
    }

    /// Adds to nvdisasm's text what is quicker to take from the ELF.
    pub fn complete(&self, function: &Function, listing: &mut Listing) {
        let (words, _) = self.bytes[function.code.clone()].as_chunks();
        listing.words =
            (0..).step_by(8).zip(words).map(|(addr, &word)| (addr, u64::from_le_bytes(word))).collect();
        listing.resources = function.resources.clone();
        let table = self.lines.get_or_init(|| LineTable::parse(&self.line_section));
        let mut sources = Sources::default();
        for line in &mut listing.lines {
            line.source = sources.intern(table.chain(function.section, line.addr));
        }
        listing.sources = sources.into_chains();
    }
}
