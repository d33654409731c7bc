//! What a cubin's ELF tells at once: kernels, sizes, resources, encodings and line tables.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, SectionIndex};
use rustc_hash::{FxHashMap, FxHasher};

use super::attributes::{self, Attribute};
use super::debug_lines::LineTable;
use super::elf::{self, Elf};
use super::links;
use super::storage::{Bytes, Storage};
use crate::isa::sass::{Links, MachineCode};
use crate::load::error::LoadError;
use crate::load::hash::content_hash;
use crate::load::listing::sass::layout;
use crate::load::listing::sources::Sources;
use crate::model::{Inst, Intermediate, Kernel, Resources, Target};

const SOURCE_LINES_SECTION: &str = ".debug_line";
const PTX_LINES_SECTION: &str = ".nv_debug_line_sass";
const PTX_TEXT_SECTION: &str = ".nv_debug_ptx_txt";

#[derive(Debug)]
pub struct Cubin {
    storage: Storage,
    pub target: Target,
    pub functions: Vec<Function>,
    /// Changes with the line tables, which moved source lines alter while the code stays the same.
    pub line_key: u64,
    lines: OnceLock<Lines>,
    /// By section.
    links: OnceLock<FxHashMap<usize, Links>>,
}

/// Which line of the source and of the PTX each instruction comes from.
#[derive(Debug)]
struct Lines {
    source: LineTable,
    ptx: LineTable,
    ptx_text: Arc<str>,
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
    /// The addresses that the compiler marked as spills and reloads, ascending.
    spills: Vec<u32>,
    section: usize,
    /// Bytes of the cubin.
    pub code: Range<usize>,
}

impl Function {
    fn parse(
        elf: &Elf,
        index: SectionIndex,
        name: &str,
        target: Target,
    ) -> Result<Function, LoadError> {
        let section = elf.sections.section(index)?;
        let code = section.data(LE, elf.bytes)?;
        let own: Vec<Attribute> = Attribute::all(elf.data(&format!(".nv.info.{name}"))?).collect();
        let symbol = elf::symbol_of(section);
        // Only older cubins have it here.
        let registers = section.sh_info(LE) >> 24;
        let shared_section = elf.section(&format!(".nv.shared.{name}"));
        let shared_bytes = shared_section.map_or(0, |section| section.sh_size(LE));
        let shared_bytes =
            attributes::static_shared_bytes(shared_bytes, target, elf.is_relocatable());
        // Older cubins keep the number of named barriers in these seven bits.
        let barriers = (section.sh_flags(LE).0 >> 20) as u32 & 0x7f;
        let mut resources = Resources {
            registers: (registers > 0).then_some(registers),
            shared_bytes: Some(shared_bytes),
            barriers: (barriers > 0).then_some(barriers),
            is_relocatable: elf.is_relocatable(),
            is_debug: Some(elf.section(".nv_debug_info_reg_sass").is_some()),
            marks_spills: attributes::marks_spills(&own),
            literals: elf.data(&format!(".nv.constant2.{name}"))?.into(),
            ..Resources::default()
        };
        attributes::apply_own(&mut resources, &own);

        let mut key = FxHasher::default();
        (name, target, code, &resources.literals).hash(&mut key);
        for attribute in &own {
            if attribute.code != attributes::PARAM_BANK {
                attribute.hash(&mut key);
            }
        }
        for relocation in elf.relocations(&format!(".text.{name}"))? {
            let symbol_name = elf.symbols.symbol_name(LE, relocation.symbol)?;
            (
                relocation.offset,
                relocation.kind,
                symbol_name,
                relocation.addend,
            )
                .hash(&mut key);
        }
        // The offset of a section with no content can be anything.
        let start = if code.is_empty() {
            0
        } else {
            section.sh_offset(LE) as usize
        };
        Ok(Function {
            name: name.into(),
            symbol,
            resources,
            code_key: key.finish(),
            spills: attributes::spills(&own),
            section: index.0,
            code: start..start + code.len(),
        })
    }
}

/// Every function that has code, in the order of the sections.
fn functions(elf: &Elf, target: Target) -> Result<Vec<Function>, LoadError> {
    let mut functions = Vec::new();
    let mut by_symbol = FxHashMap::default();
    for (index, section) in elf.sections.enumerate() {
        let section_name = elf.sections.section_name(LE, section)?;
        if let Some(name) = section_name.strip_prefix(b".text.")
            && section.sh_size(LE) > 0
        {
            let function = Function::parse(elf, index, &String::from_utf8_lossy(name), target)?;
            by_symbol.insert(function.symbol, functions.len());
            functions.push(function);
        }
    }
    for attribute in Attribute::all(elf.data(".nv.info")?) {
        if let Some(symbol) = attribute.word(0)
            && let Some(&position) = by_symbol.get(&symbol)
        {
            attributes::apply_shared(&mut functions[position].resources, attribute);
        }
    }
    Ok(functions)
}

impl Cubin {
    pub fn parse(bytes: Vec<u8>) -> Result<Cubin, LoadError> {
        let bytes = Arc::new(bytes);
        Cubin::list(&bytes, Storage::Memory(bytes.clone()))
    }

    /// Lists the functions in `bytes`, which `storage` will give again when one is read.
    pub fn list(bytes: &[u8], storage: Storage) -> Result<Cubin, LoadError> {
        let elf = Elf::parse(bytes)?;
        let target = elf.target()?;
        elf.check_functions()?;
        Ok(Cubin {
            target,
            functions: functions(&elf, target)?,
            line_key: content_hash([
                elf.data(SOURCE_LINES_SECTION)?,
                elf.data(PTX_LINES_SECTION)?,
                elf.data(PTX_TEXT_SECTION)?,
            ]),
            lines: OnceLock::new(),
            links: OnceLock::new(),
            storage,
        })
    }

    pub fn bytes(&self) -> Result<Bytes, LoadError> {
        self.storage.bytes()
    }

    /// See `Storage::place_key`.
    pub fn place_key(&self) -> Option<u64> {
        self.storage.place_key()
    }

    /// The line tables are read when the first kernel is.
    fn lines(&self) -> Result<&Lines, LoadError> {
        if let Some(lines) = self.lines.get() {
            return Ok(lines);
        }
        let bytes = self.bytes()?;
        let elf = Elf::parse(&bytes)?;
        // Each line of the PTX ends in a zero byte.
        let ptx_text = String::from_utf8_lossy(elf.data(PTX_TEXT_SECTION)?).replace('\0', "\n");
        let lines = Lines {
            source: LineTable::parse(&elf.relocated(SOURCE_LINES_SECTION)?),
            ptx: LineTable::parse(&elf.relocated(PTX_LINES_SECTION)?),
            ptx_text: ptx_text.into(),
        };
        Ok(self.lines.get_or_init(|| lines))
    }

    pub fn source_files(&self) -> Vec<PathBuf> {
        let files = self.lines().into_iter().flat_map(|it| it.source.files());
        files.map(PathBuf::from).collect()
    }

    pub fn instruction_count(&self, function: &Function) -> usize {
        layout::instruction_count(self.target, function.code.len())
    }

    /// `code` is the function's part of `bytes`.
    pub fn machine_code<'a>(
        &'a self,
        function: &'a Function,
        code: &'a [u8],
    ) -> Result<MachineCode<'a>, LoadError> {
        let (words, []) = code.as_chunks() else {
            return Err(LoadError::PartialInstruction(function.name.clone()));
        };
        Ok(MachineCode {
            name: &function.name,
            words,
            links: self.links(function)?,
        })
    }

    /// The links are read when the first kernel is.
    fn links(&self, function: &Function) -> Result<&Links, LoadError> {
        if self.links.get().is_none() {
            let links = links::of_sections(&Elf::parse(&self.bytes()?)?)?;
            self.links.get_or_init(|| links);
        }
        let links = self.links.get().and_then(|all| all.get(&function.section));
        links.ok_or_else(|| LoadError::NotDisassembled(function.name.clone()))
    }

    /// Gives a function's instructions their source lines and their spill marks.
    pub fn annotate(&self, function: &Function, kernel: &mut Kernel) -> Result<(), LoadError> {
        let lines = self.lines()?;
        let mut sources = Sources::default();
        // Most instructions share a row of the line table with the one before.
        let mut row = None;
        let mut source = None;
        for inst in &mut kernel.insts {
            let own_row = lines.source.row_at(function.section, inst.addr);
            if own_row != row {
                row = own_row;
                source = sources.intern(lines.source.chain(row));
            }
            inst.source = source;
            inst.spill_mark = function.spills.binary_search(&inst.addr).is_ok();
            kernel.resources.marks_spills |= inst.spill_mark;
        }
        kernel.sources = sources.into_chains();
        kernel.ptx = lines.ptx_of(function, kernel);
        Ok(())
    }
}

impl Lines {
    /// The PTX with each instruction's line in it, where the cubin carries its PTX.
    fn ptx_of(&self, function: &Function, kernel: &Kernel) -> Option<Intermediate> {
        if self.ptx_text.is_empty() {
            return None;
        }
        let ptx_line = |inst: &Inst| {
            let chain = self.ptx.chain(self.ptx.row_at(function.section, inst.addr));
            chain.first().map(|place| place.line)
        };
        Some(Intermediate {
            text: self.ptx_text.clone(),
            lines: kernel.insts.iter().map(ptx_line).collect(),
        })
    }
}
