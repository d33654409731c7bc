//! What a file is, which kernels it holds, and how to read each of them.
//!
//! Opening a file only lists its kernels. Instructions are read when a kernel is asked for.

mod attributes;
mod cubin;
mod debug_lines;
mod error;
mod nvdisasm;
mod sass_body;
mod sass_index;
mod sass_line;
mod sources;

use std::hash::{BuildHasher, Hash};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::cubin::Cubin;
pub use self::error::LoadError;
pub use self::nvdisasm::Disassemblies;
use self::sass_index::Section;
use crate::isa;
use crate::model::{Kernel, Target, demangle};
use crate::process::Cancel;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Picks among several architectures, or names that of a listing which states none.
    pub arch: Option<Target>,
    pub nvdisasm: Option<PathBuf>,
}

/// The kernels of one input.
#[derive(Clone, Debug)]
pub struct Module {
    pub name: Arc<str>,
    pub kernels: Vec<Arc<Entry>>,
    /// The last kernel lacks the line that should close it.
    pub is_cut_short: bool,
}

/// What is known of a kernel before its instructions are read.
#[derive(Debug)]
pub struct Entry {
    pub module: Arc<str>,
    pub name: String,
    pub target: Target,
    /// Exact for a cubin, and an estimate from the size of a listing.
    pub size: usize,
    pub registers: Option<u32>,
    /// Equal where reading gives an equal kernel.
    pub key: u64,
    origin: Origin,
}

#[derive(Debug)]
enum Origin {
    Listing(Arc<String>, Section),
    /// With a position in `Cubin::functions`.
    Cubin(Arc<Cubin>, usize),
}

impl Entry {
    /// Reading it takes a run of a vendor's tool, which is best shared with other kernels.
    pub fn needs_tool(&self) -> bool {
        matches!(self.origin, Origin::Cubin(..))
    }
}

pub fn content_hash(content: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(content)
}

/// Reads a file, or standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, LoadError> {
    let mut bytes = Vec::new();
    match path.to_str() {
        Some("-") => std::io::stdin().read_to_end(&mut bytes)?,
        _ => std::fs::File::open(path)?.read_to_end(&mut bytes)?,
    };
    Ok(bytes)
}

fn decode_text(bytes: Vec<u8>) -> String {
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

impl Module {
    pub fn open(path: &Path, options: &Options) -> Result<Module, LoadError> {
        Module::from_bytes(&display_name(path), read_bytes(path)?, options)
    }

    /// Content decides what the bytes are; the name is only for show.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, options: &Options) -> Result<Module, LoadError> {
        let mut module = Module { name: name.into(), kernels: Vec::new(), is_cut_short: false };
        if bytes.is_empty() {
            return Err(LoadError::Empty);
        } else if object::elf::ELFMAG.starts_with(&bytes[..bytes.len().min(4)]) {
            module.add_cubin(Cubin::parse(bytes)?);
        } else {
            module.add_listing(decode_text(bytes), options.arch)?;
        }
        if let Some(wanted) = options.arch {
            module.keep_architecture(wanted)?;
        }
        if module.kernels.is_empty() { Err(LoadError::NoKernels) } else { Ok(module) }
    }

    fn add_cubin(&mut self, cubin: Cubin) {
        let cubin = Arc::new(cubin);
        self.kernels.extend(cubin.functions.iter().enumerate().map(|(index, function)| {
            Arc::new(Entry {
                module: self.name.clone(),
                name: function.name.clone(),
                target: cubin.target,
                size: cubin.instruction_count(function),
                registers: function.resources.registers,
                key: content_hash((function.code_key, &function.resources, cubin.line_key)),
                origin: Origin::Cubin(cubin.clone(), index),
            })
        }));
    }

    fn add_listing(&mut self, text: String, arch: Option<Target>) -> Result<(), LoadError> {
        let text = Arc::new(text);
        let sections = sass_index::sections(&text);
        self.is_cut_short = sections.last().ok_or(LoadError::NotGpuCode)?.is_cut_short;
        for mut section in sections {
            section.target = section.target.or(arch);
            let body = &text[section.body.clone()];
            self.kernels.push(Arc::new(Entry {
                module: self.name.clone(),
                name: section.name.clone(),
                target: section.target.unwrap_or(Target::Unnamed(None)),
                size: section.instructions,
                registers: section.resources.registers,
                key: content_hash((body, &section.name, &section.resources, section.target)),
                origin: Origin::Listing(text.clone(), section),
            }));
        }
        Ok(())
    }

    /// `sm_90` also picks `sm_90a`, where there is no plain `sm_90`.
    fn keep_architecture(&mut self, wanted: Target) -> Result<(), LoadError> {
        let has_exact = self.kernels.iter().any(|entry| entry.target == wanted);
        let fits = |entry: &Arc<Entry>| {
            if has_exact { entry.target == wanted } else { entry.target.sm() == wanted.sm() }
        };
        if !self.kernels.iter().any(fits) {
            let mut present: Vec<String> =
                self.kernels.iter().map(|entry| entry.target.to_string()).collect();
            present.sort_by_key(|name| (name.len(), name.clone()));
            present.dedup();
            return Err(LoadError::NoSuchArchitecture { wanted, present: present.join(", ") });
        }
        self.kernels.retain(fits);
        Ok(())
    }

    /// Each pattern is an exact symbol, or else part of a mangled or demangled name. None picks all.
    pub fn select(&self, patterns: &[String]) -> Result<Vec<Arc<Entry>>, LoadError> {
        let mut is_chosen = vec![patterns.is_empty(); self.kernels.len()];
        for pattern in patterns {
            let is_exact = self.kernels.iter().any(|entry| entry.name == *pattern);
            let matches = |name: &str| {
                if is_exact {
                    name == pattern
                } else {
                    name.contains(pattern) || demangle(name).contains(pattern)
                }
            };
            let found: Vec<usize> =
                (0..self.kernels.len()).filter(|&at| matches(&self.kernels[at].name)).collect();
            if found.is_empty() {
                return Err(LoadError::NoSuchKernel { pattern: pattern.clone() });
            }
            found.into_iter().for_each(|at| is_chosen[at] = true);
        }
        Ok(self
            .kernels
            .iter()
            .zip(is_chosen)
            .filter(|(_, chosen)| *chosen)
            .map(|(entry, _)| entry.clone())
            .collect())
    }
}

pub fn display_name(path: &Path) -> String {
    match path.to_str() {
        Some("-") => "stdin".into(),
        _ => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into(),
    }
}

/// Reads kernels, with one run of nvdisasm for all of a cubin's that `cache` lacks.
pub struct Reader<'a> {
    pub options: &'a Options,
    pub cache: &'a Disassemblies,
    pub cancel: &'a Cancel,
}

impl Reader<'_> {
    pub fn prepare(&self, entries: &[Arc<Entry>]) -> Result<(), LoadError> {
        let in_cubins: Vec<(&Arc<Cubin>, usize)> = entries
            .iter()
            .filter_map(|entry| match &entry.origin {
                Origin::Cubin(cubin, index) => Some((cubin, *index)),
                Origin::Listing(..) => None,
            })
            .collect();
        for batch in in_cubins.chunk_by(|a, b| Arc::ptr_eq(a.0, b.0)) {
            let functions: Vec<_> = batch.iter().map(|&(cubin, index)| &cubin.functions[index]).collect();
            self.cache.fill(batch[0].0, &functions, self.options, self.cancel)?;
        }
        Ok(())
    }

    pub fn read(&self, entry: &Entry) -> Result<Kernel, LoadError> {
        match &entry.origin {
            Origin::Listing(text, section) => Ok(isa::decode(sass_body::parse(text, section)?)),
            Origin::Cubin(cubin, index) => {
                let function = &cubin.functions[*index];
                let text = self.cache.text(cubin, function, self.options, self.cancel)?;
                let section = Section::whole(&function.name, cubin.target, &text);
                let mut listing = sass_body::parse(&text, &section)?;
                cubin.complete(function, &mut listing);
                Ok(isa::decode(listing))
            }
        }
    }
}
