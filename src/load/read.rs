//! Reads the instructions of a kernel that has been listed.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::binary::nvidia::cubin::Function;
use super::binary::nvidia::disassembly::{self, Reader};
use super::cache::Cache;
use super::context::Context;
use super::entry::{Entry, Origin};
use super::error::LoadError;
use super::folder::ttgir;
use super::launch::apply::apply;
use super::listing::amd;
use super::listing::sass::body;
use super::listing::section::Section;
use super::listing::text::offset_in;
use crate::isa::{self, Listing};
use crate::model::Kernel;

const MAX_INSTRUCTIONS: usize = 4_000_000;

/// Runs nvdisasm on the kernels that need it, once for each stretch of one cubin's.
pub fn prepare(context: &Context, cache: &Cache, entries: &[Arc<Entry>]) -> Result<(), LoadError> {
    let in_cubins: Vec<_> = entries
        .iter()
        .filter(|it| it.needs_tool(context.options))
        .filter_map(|it| it.in_cubin())
        .collect();
    for batch in in_cubins.chunk_by(|(one, _), (next, _)| Arc::ptr_eq(one, next)) {
        let (cubin, _) = batch[0];
        let functions: Vec<&Function> = batch.iter().map(|&(_, function)| function).collect();
        match cache.disassemblies.fill(context, cubin, &functions) {
            Err(error) if disassembly::can_do_without(&error, context.options) => break,
            result => result?,
        }
    }
    Ok(())
}

pub fn kernel(context: &Context, cache: &Cache, entry: &Entry) -> Result<Kernel, LoadError> {
    if entry.size > MAX_INSTRUCTIONS {
        return Err(LoadError::TooLarge {
            what: "a kernel",
            limit: "4 million instructions",
        });
    }
    let mut kernel = match &entry.origin {
        Origin::Sass { text, section } => decode(body::parse(text, section)?, text, section)?,
        Origin::Amd {
            text,
            section,
            files,
        } => decode(amd::body::parse(text, section, files)?, text, section)?,
        Origin::Cubin { cubin, function } => {
            let reader = Reader {
                context,
                disassemblies: &cache.disassemblies,
                cubin,
                function: &cubin.functions[*function],
            };
            reader.kernel()?
        }
        Origin::Profile(code) => isa::decode(code.listing()),
        Origin::LeftOutOfReport => return Err(LoadError::LeftOutOfReport(entry.name.clone())),
    };
    kernel.ttgir = entry
        .triton_binary
        .as_ref()
        .and_then(|it| ttgir::beside(it, &kernel));
    apply(&mut kernel, entry, context.options)?;
    Ok(kernel)
}

/// Refuses a line of `text` that has a word which is no part of its instruction.
fn decode(listing: Listing, text: &str, section: &Section) -> Result<Kernel, LoadError> {
    if section.is_from_tool {
        return Ok(isa::decode(listing));
    }
    let rows: Vec<&str> = listing.lines.iter().map(|line| line.text).collect();
    let labels: FxHashSet<&str> = listing.labels.iter().map(|&(_, name)| name).collect();
    let kernel = isa::decode(listing);
    for (inst, row) in kernel.insts.iter().zip(rows) {
        if let Some(problem) = isa::flaw(inst, &labels) {
            return Err(LoadError::at_line(text, offset_in(text, row), problem));
        }
    }
    Ok(kernel)
}
