//! Reads one function of an AMD listing: its instructions, labels and line info.

use super::index::Files;
use super::line::{CALLED_FROM, Line, classify, encoding_in, ends_flow, is_relocation};
use crate::isa::{self, Listing};
use crate::load::error::LoadError;
use crate::load::listing::section::Section;
use crate::load::listing::sources::Sources;
use crate::load::listing::text::{is_ellipsis, lines, offset_in};
use crate::model::{Encoding, SourceChain, SourceLine, Target};

pub fn parse<'a>(
    text: &'a str,
    section: &'a Section,
    files: &Files,
) -> Result<Listing<'a>, LoadError> {
    let target = section.target.unwrap_or(Target::Gfx(None));
    let mut body = Body {
        listing: Listing::new(&section.name, target, section.resources.clone()),
        offsets: Offsets::default(),
        sources: Sources::default(),
        source: None,
        is_in_flow: false,
        stray_line: None,
        follows_ellipsis: false,
        undecoded_until: None,
    };
    let error = |line, problem| LoadError::at_line(text, offset_in(text, line), problem);
    for (_, line) in lines(&text[section.body.clone()]) {
        match classify(line) {
            // In a listing of a whole object, data may come before the code.
            Line::Instruction { text, .. }
                if text.starts_with(".long")
                    && body.listing.lines.is_empty()
                    && !section.is_from_tool => {}
            Line::Instruction {
                text,
                address,
                comment,
            } => {
                if let Some(stray) = body.stray_line {
                    return Err(error(
                        stray,
                        "it stands among instructions, and is not understood",
                    ));
                }
                body.add_instruction(text, address, comment)
                    .map_err(|problem| error(line, problem))?;
            }
            Line::Label { name, .. } if !is_bookkeeping(name) => {
                body.listing.labels.push((body.listing.lines.len(), name));
            }
            Line::Directive {
                name: ".loc",
                arguments,
                comment,
            } => body.source = body.sources.intern(inline_chain(arguments, comment, files)),
            // `llvm-objdump -l` puts `; /path:line` before the instructions of each source line.
            Line::Comment(_) if line.starts_with("; /") => {
                let places = line.trim_start_matches("; ").split(CALLED_FROM);
                body.source = body
                    .sources
                    .intern(places.filter_map(path_and_line).collect());
            }
            Line::Broken(problem) => return Err(error(line, problem)),
            Line::Other if !section.is_from_tool => body.add_other(line),
            _ => {}
        }
    }
    let mut listing = body.listing;
    if listing.lines.is_empty() {
        return Err(LoadError::CutShort);
    }
    body.offsets.number(&mut listing);
    listing.starts_at_entry = section.is_named;
    listing.sources = body.sources.into_chains();
    Ok(listing)
}

struct Body<'a> {
    listing: Listing<'a>,
    offsets: Offsets,
    sources: Sources,
    /// The number of the inline chain that is in force.
    source: Option<u32>,
    /// Control runs on from the last instruction.
    is_in_flow: bool,
    /// The first line since then that is not understood. It is prose if no instruction follows.
    stray_line: Option<&'a str>,
    follows_ellipsis: bool,
    /// The address at which the last instruction ends, where llvm-objdump could not decode it.
    undecoded_until: Option<u64>,
}

impl<'a> Body<'a> {
    fn add_instruction(
        &mut self,
        text: &'a str,
        address: Option<u64>,
        comment: &str,
    ) -> Result<(), &'static str> {
        let encoding = match address {
            Some(_) => encoding_in(comment),
            None => Encoding::default(),
        };
        // llvm-objdump goes on at the next word, and so takes the rest of an instruction for others.
        if address.is_some()
            && address < self.undecoded_until
            && let Some(undecoded) = self.listing.lines.last_mut()
        {
            undecoded.encoding.0.extend(encoding.0);
            return Ok(());
        }
        self.offsets.push(address)?;
        let is_undecoded = text.starts_with(".long");
        self.undecoded_until = None;
        if is_undecoded && let (Some(address), Some(&word)) = (address, encoding.0.first()) {
            let bytes = isa::amdgcn::least_bytes(word, self.listing.target);
            self.undecoded_until = address.checked_add(bytes);
        }
        let follows_end = !self.is_in_flow && !self.listing.lines.is_empty();
        let is_padding = follows_end && isa::amdgcn::is_filler(text);
        self.is_in_flow = !is_padding && !ends_flow(text);
        self.listing.lines.push(isa::Line {
            text: if is_undecoded { &text[..0] } else { text },
            encoding,
            source: self.source,
            spill_mark: comment.contains("Folded Spill") || comment.contains("Folded Reload"),
            follows_ellipsis: std::mem::take(&mut self.follows_ellipsis),
            ..isa::Line::default()
        });
        Ok(())
    }

    fn add_other(&mut self, line: &'a str) {
        /// What a debugger or a disassembler prints between instructions.
        const REMARKS: [&str; 3] = ["--Type <RET>", "End of assembler", "Disassembly of"];
        let trimmed = line.trim_ascii();
        if is_relocation(line) || REMARKS.iter().any(|it| trimmed.starts_with(it)) {
            return;
        }
        if trimmed.starts_with("```") {
            // Prose may stand between two blocks of Markdown.
            self.is_in_flow = false;
            self.stray_line = None;
        } else if is_ellipsis(line) {
            self.follows_ellipsis = true;
        } else if self.is_in_flow {
            self.stray_line.get_or_insert(line);
        }
    }
}

/// Each instruction's distance in bytes from the first, where the listing prints addresses.
#[derive(Default)]
struct Offsets {
    first_address: Option<u64>,
    offsets: Vec<Option<u32>>,
}

impl Offsets {
    fn push(&mut self, address: Option<u64>) -> Result<(), &'static str> {
        let Some(address) = address else {
            self.offsets.push(None);
            return Ok(());
        };
        let first = *self.first_address.get_or_insert(address);
        let distance = address.checked_sub(first);
        let previous = self.offsets.last().copied().flatten();
        match distance.and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(offset) if previous.is_none_or(|previous| previous < offset) => {
                self.offsets.push(Some(offset));
                Ok(())
            }
            _ => Err("its address is not after the one before"),
        }
    }

    /// Gives each line its offset or, where any has none, its position.
    fn number(self, listing: &mut Listing) {
        let all_offsets: Option<Vec<u32>> = self.offsets.into_iter().collect();
        listing.addrs_are_indices = all_offsets.is_none();
        for (position, line) in listing.lines.iter_mut().enumerate() {
            line.addr = match &all_offsets {
                Some(offsets) => offsets[position],
                None => position as u32,
            };
        }
    }
}

/// LLVM makes these labels for debug info and to compute long branches. Nothing jumps to them.
fn is_bookkeeping(label: &str) -> bool {
    label.starts_with(".Ltmp") || label.starts_with(".Lpost")
}

/// Reads `/src/k.hip:31`.
fn path_and_line(text: &str) -> Option<SourceLine> {
    let (file, line) = text.rsplit_once(':')?;
    Some(SourceLine {
        file: file.into(),
        line: line.trim().parse().ok()?,
    })
}

/// Reads `.loc 2 40 23 ; helper.py:40:23 @[ kernel.py:438:52 ]`, where each `@[` is a call site.
fn inline_chain(arguments: &str, comment: &str, files: &Files) -> SourceChain {
    let mut chain = SourceChain::new();
    if let Some(innermost) = numbered_place(arguments, files) {
        chain.push(innermost);
    }
    let call_sites = comment.split("@[").skip(1);
    chain.extend(call_sites.filter_map(|site| call_site(site, files)));
    // Line 0 stands for code that belongs to no line.
    chain.retain(|place| place.line > 0);
    chain
}

/// Reads `2 40 23`: a file's number, a line and a column.
fn numbered_place(arguments: &str, files: &Files) -> Option<SourceLine> {
    let mut words = arguments.split_ascii_whitespace();
    let file_number: u32 = words.next()?.parse().ok()?;
    Some(SourceLine {
        file: files.get(&file_number)?.clone(),
        line: words.next()?.parse().ok()?,
    })
}

/// Reads `kernel.py:438:52 ]`. The folder is that of a `.file` with this name, if there is one.
fn call_site(text: &str, files: &Files) -> Option<SourceLine> {
    let (place, _column) = text.trim_matches([' ', ']']).rsplit_once(':')?;
    let (name, line) = place.rsplit_once(':')?;
    let path = files.values().filter(|path| path.ends_with(name)).min();
    Some(SourceLine {
        file: path.cloned().unwrap_or_else(|| name.into()),
        line: line.parse().ok()?,
    })
}
