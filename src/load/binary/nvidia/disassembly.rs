//! Turns a cubin's function into a kernel, by the built-in decoder, by nvdisasm, or as raw words.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cubin::{Cubin, Function};
use crate::isa::sass::{self, DecodedCode, Decoder, MachineCode};
use crate::isa::{self, Line, Listing};
use crate::load::context::Context;
use crate::load::error::LoadError;
use crate::load::listing::sass::{body, layout};
use crate::load::listing::section::Section;
use crate::load::options::{DecoderChoice, Options};
use crate::load::tools::Tool;
use crate::load::tools::nvdisasm::Disassemblies;
use crate::model::{Kernel, Target};
use crate::process::ToolError;

/// The built-in decoder, where it knows the chip and the user has not asked for nvdisasm.
pub fn decoder_for(target: Target, options: &Options) -> Option<&'static Decoder> {
    match options.decoder {
        DecoderChoice::Auto | DecoderChoice::BuiltIn => Decoder::of(target),
        DecoderChoice::Nvdisasm => None,
    }
}

/// Whether nvdisasm is to print whole kernels.
pub fn needs_listing(target: Target, options: &Options) -> bool {
    options.decoder != DecoderChoice::BuiltIn && decoder_for(target, options).is_none()
}

/// Whether the user should see raw words in place of this error.
pub fn can_do_without(error: &LoadError, options: &Options) -> bool {
    options.decoder == DecoderChoice::Auto && matches!(error, LoadError::NoTool(Tool::Nvdisasm))
}

/// One function of a cubin, and what it takes to read it.
pub struct Reader<'a> {
    pub context: &'a Context<'a>,
    pub disassemblies: &'a Disassemblies,
    pub cubin: &'a Cubin,
    pub function: &'a Function,
}

impl Reader<'_> {
    pub fn kernel(&self) -> Result<Kernel, LoadError> {
        let bytes = self.cubin.bytes()?;
        let code = &bytes[self.function.code.clone()];
        let mut kernel = match decoder_for(self.cubin.target, self.context.options) {
            Some(decoder) => {
                let code = self.cubin.machine_code(self.function, code)?;
                let header = Listing::new(
                    code.name,
                    self.cubin.target,
                    self.function.resources.clone(),
                );
                code.into_kernel(self.decode(&code, decoder)?, header)
            }
            None => self.read_listing(self.listing_text()?.as_deref(), code)?,
        };
        self.cubin.annotate(self.function, &mut kernel)?;
        Ok(kernel)
    }

    /// Where nvdisasm is missing or fails, the words that the decoder refuses stay raw.
    fn decode(&self, code: &MachineCode, decoder: &Decoder) -> Result<DecodedCode, LoadError> {
        let mut decoded = code.decode(decoder, self.cubin.target);
        let refused = code.refused_words(&decoded);
        if !refused.is_empty() && self.context.options.decoder == DecoderChoice::Auto {
            match self
                .disassemblies
                .of_words(self.context, self.cubin.target, &refused)
            {
                Ok(texts) => code.fill_refused(&mut decoded, &texts),
                Err(error @ LoadError::Tool(ToolError::Cancelled)) => return Err(error),
                Err(_) => {}
            }
        }
        Ok(decoded)
    }

    /// nvdisasm's text; `None` where it is not to be run, or is not there.
    fn listing_text(&self) -> Result<Option<Arc<str>>, LoadError> {
        if !needs_listing(self.cubin.target, self.context.options) {
            return Ok(None);
        }
        match self
            .disassemblies
            .text(self.context, self.cubin, self.function)
        {
            Err(error) if can_do_without(&error, self.context.options) => Ok(None),
            result => result.map(Some),
        }
    }

    fn read_listing(&self, text: Option<&str>, code: &[u8]) -> Result<Kernel, LoadError> {
        let name = &self.function.name;
        let target = self.cubin.target;
        let Some(text) = text else {
            let mut listing = Listing::new(name, target, Default::default());
            listing.starts_at_entry = true;
            return Ok(self.complete(listing, code));
        };
        let text = if target.is_before_volta() {
            text.to_string()
        } else {
            self.with_own_labels(text)?
        };
        let section = Section::whole(name, target, &text);
        let listing = body::parse(&text, &section)?;
        // A line in the middle can be missing on purpose, but the last ones are padding that is always printed.
        let last_addr = self.addresses().pop();
        if listing.lines.last().map(|line| line.addr) < last_addr {
            return Err(LoadError::NotDisassembled(name.clone()));
        }
        Ok(self.complete(listing, code))
    }

    /// Names the labels as the built-in decoder does, so that the choice of decoder changes no text.
    fn with_own_labels(&self, text: &str) -> Result<String, LoadError> {
        let section = Section::whole(&self.function.name, self.cubin.target, text);
        let listing = body::parse(text, &section)?;
        let mut addrs = FxHashMap::default();
        for &(position, label) in &listing.labels {
            let end = self.function.code.len() as u32;
            addrs.insert(
                label,
                listing.lines.get(position).map_or(end, |line| line.addr),
            );
        }
        Ok(sass::with_own_labels(text, |label| {
            addrs.get(label).copied()
        }))
    }

    fn addresses(&self) -> Vec<u32> {
        let count = self.cubin.instruction_count(self.function);
        let generation = self.cubin.target.generation();
        generation.map_or_else(Vec::new, |generation| layout::addresses(generation, count))
    }

    /// Adds the encodings and the resources, which are quicker to take from the ELF.
    fn complete(&self, mut listing: Listing, code: &[u8]) -> Kernel {
        let (words, _) = code.as_chunks();
        let addrs = (0..).step_by(layout::WORD_BYTES as usize);
        listing.words = addrs
            .zip(words.iter().map(|&word| u64::from_le_bytes(word)))
            .collect();
        listing.resources = self.function.resources.clone();
        if listing.lines.len() < self.cubin.instruction_count(self.function) {
            add_missing_lines(&mut listing, &self.addresses());
        }
        isa::decode(listing)
    }
}

/// nvdisasm prints no line at all for some words. Each gets a line with no text, which stands for the raw word.
fn add_missing_lines(listing: &mut Listing, addrs: &[u32]) {
    let printed = std::mem::take(&mut listing.lines);
    // The label of such a word is left out too, so each label belongs to the printed line after it.
    for (position, _) in &mut listing.labels {
        *position = match printed.get(*position) {
            Some(line) => addrs.partition_point(|&addr| addr < line.addr),
            None => addrs.len(),
        };
    }
    let mut printed = printed.into_iter().peekable();
    for &addr in addrs {
        let line = printed
            .next_if(|line| line.addr <= addr)
            .unwrap_or_default();
        listing.lines.push(Line { addr, ..line });
    }
}
