//! Reads one kernel of a SASS listing: its instructions, labels, encodings and line info.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::layout::{self, MAX_ADDRESS, WORD_BYTES};
use super::line::{self, Address, Instruction, Line};
use crate::isa::sass::decode::control;
use crate::isa::sass::text::generation;
use crate::isa::{self, Listing};
use crate::load::error::LoadError;
use crate::load::listing::section::Section;
use crate::load::listing::sources::Sources;
use crate::load::listing::text::{is_ellipsis, leading_number, lines};
use crate::model::{Generation, SourceChain, SourceLine, Target};

/// nvdisasm's name for the PTX that a cubin carries.
const PTX_FILE: &str = ".nv_debug_ptx_txt";

pub fn parse<'a>(text: &'a str, section: &'a Section) -> Result<Listing<'a>, LoadError> {
    let body = Body::read(text, section)?;
    let printed = body.printed_addresses()?;
    let by_layout = match &printed {
        _ if section.target.is_some() => None,
        Some(addrs) => Some(layout::generation_of(addrs)),
        None => body.generation_by_controls(),
    };
    let target = match section.target {
        Some(target) => target,
        None => Target::Unnamed(by_layout.or_else(|| body.generation_by_opcodes())),
    };
    let mut listing = Listing::new(&section.name, target, section.resources.clone());
    listing.starts_at_entry = match &printed {
        // A control word may come before the first instruction.
        Some(addrs) => addrs[0] <= WORD_BYTES,
        None => section.is_named,
    };

    // Opcodes alone are weak evidence of the layout, and are trusted only where a branch needs it.
    let knows_layout = section.target.is_some() || by_layout.is_some();
    let addrs = if let Some(addrs) = printed {
        addrs
    } else if let Some(generation) = target.generation()
        && (knows_layout || body.has_numeric_targets())
    {
        layout::addresses(generation, body.rows.len())
    } else {
        listing.addrs_are_indices = true;
        (0..body.rows.len() as u32).collect()
    };
    listing.lines = body.lines(&addrs, target)?;
    if !listing.addrs_are_indices {
        listing.words = body.words_by_address(&addrs, target);
    }
    listing.labels = body.labels;
    listing.sources = body.sources.into_chains();
    Ok(listing)
}

/// The words that stand on lines of their own between two instructions. At most two are of use:
/// the encoding of the instruction before, and the control word of the one after.
#[derive(Clone, Copy, Default)]
struct BareWords {
    first: Option<u64>,
    /// `None` where there is only one.
    last: Option<u64>,
}

impl BareWords {
    fn push(&mut self, word: u64) {
        if self.first.is_none() {
            self.first = Some(word);
        } else {
            self.last = Some(word);
        }
    }
}

/// An instruction as its line gives it, with what stands between it and the one before.
struct Row<'a> {
    instruction: Instruction<'a>,
    /// The byte of the listing at which its line starts.
    line_start: usize,
    words_before: BareWords,
    source: Option<u32>,
    follows_ellipsis: bool,
}

#[derive(Default)]
struct Body<'a> {
    /// The whole listing, for errors to quote.
    text: &'a str,
    rows: Vec<Row<'a>>,
    /// Each label with the position of the row that it stands before.
    labels: Vec<(usize, &'a str)>,
    sources: Sources,
    /// Each file's path by its spelling in the listing, so that lines share one copy.
    files: FxHashMap<&'a str, Arc<str>>,
    /// The number of the inline chain that is in force.
    source: Option<u32>,
    /// These three gather what has come since the last instruction.
    pending_words: BareWords,
    pending_chain: SourceChain,
    pending_ellipsis: bool,
}

impl<'a> Body<'a> {
    /// The result has at least one row.
    fn read(text: &'a str, section: &Section) -> Result<Body<'a>, LoadError> {
        let mut body = Body {
            text,
            rows: Vec::with_capacity(section.instructions),
            ..Body::default()
        };
        let mut is_in_comment = false;
        for (span, mut line) in lines(&text[section.body.clone()]) {
            let line_start = section.body.start + span.start;
            if is_in_comment {
                let Some((_, after)) = line.split_once("*/") else {
                    continue;
                };
                is_in_comment = false;
                line = after;
            }
            match line::classify(line) {
                Line::Instruction(instruction) => body.add_instruction(instruction, line_start),
                Line::Word(word) => body.pending_words.push(word),
                Line::Label(name) => body.labels.push((body.rows.len(), name)),
                Line::Source(comment) => body.add_source(comment),
                Line::Broken(problem) => return Err(LoadError::at_line(text, line_start, problem)),
                Line::Other => {
                    body.pending_ellipsis |= is_ellipsis(line);
                    is_in_comment =
                        line.trim_ascii_start().starts_with("/*") && !line.contains("*/");
                }
            }
        }
        if is_in_comment {
            return Err(LoadError::Unclosed);
        }
        if body.rows.is_empty() {
            return Err(LoadError::CutShort);
        }
        if let [.., before, last] = &body.rows[..]
            && section.is_cut_short
            && before.instruction.has_terminator
            && !last.instruction.has_terminator
        {
            return Err(body.error(last, "the file stops in the middle of this instruction"));
        }
        Ok(body)
    }

    fn error(&self, row: &Row, problem: &'static str) -> LoadError {
        LoadError::at_line(self.text, row.line_start, problem)
    }

    fn add_instruction(&mut self, instruction: Instruction<'a>, line_start: usize) {
        if !self.pending_chain.is_empty() {
            self.source = self.sources.intern(std::mem::take(&mut self.pending_chain));
        }
        self.rows.push(Row {
            instruction,
            line_start,
            words_before: self.pending_words,
            source: self.source,
            follows_ellipsis: self.pending_ellipsis,
        });
        self.pending_words = BareWords::default();
        self.pending_ellipsis = false;
    }

    /// Takes `"a.h", line 4 inlined at "k.cu", line 31`. The next comment repeats the second half.
    fn add_source(&mut self, comment: &'a str) {
        for (position, part) in comment.split(" inlined at ").enumerate() {
            let Some(place) = self.source_line(part) else {
                continue;
            };
            let is_repeat = position == 0 && self.pending_chain.last() == Some(&place);
            if !is_repeat && !place.file.starts_with(PTX_FILE) {
                self.pending_chain.push(place);
            }
        }
    }

    /// Reads `"k.cu", line 31`.
    fn source_line(&mut self, text: &'a str) -> Option<SourceLine> {
        let (spelled, rest) = text.trim_start_matches('"').split_once("\", line ")?;
        let line = leading_number(rest)?;
        let unescaped = || spelled.replace("\\\\", "\\").into();
        let file = self.files.entry(spelled).or_insert_with(unescaped).clone();
        Some(SourceLine { file, line })
    }

    /// Whether any branch names its target by address, and not by a label.
    fn has_numeric_targets(&self) -> bool {
        self.rows.iter().any(|row| {
            let text = row.instruction.text;
            let last_operand = text.rsplit([' ', '\t']).next().unwrap_or_default();
            matches!(line::opcode(text), Some("BRA" | "CALL" | "SSY" | "CAL"))
                && last_operand.starts_with("0x")
        })
    }

    /// `None` where the listing shows none, or where lines were added by hand among labelled code.
    fn printed_addresses(&self) -> Result<Option<Vec<u32>>, LoadError> {
        let has_address = |row: &Row| row.instruction.address.is_some();
        if let Some(bare) = self.rows.iter().find(|row| !has_address(row)) {
            if self.rows.iter().any(has_address) && self.has_numeric_targets() {
                return Err(self.error(bare, "it has no address, though branches use them"));
            }
            return Ok(None);
        }
        let mut entry = None;
        let mut addrs: Vec<u32> = Vec::with_capacity(self.rows.len());
        for row in &self.rows {
            let addr = match row.instruction.address {
                Some(Address::Offset(offset)) => Some(offset),
                Some(Address::Absolute { address, offset }) => {
                    // Offsets restart at each subroutine, so only the first row's is used.
                    let entry = *entry.get_or_insert(address.saturating_sub(offset.into()));
                    let distance = address.checked_sub(entry);
                    distance.and_then(|bytes| u32::try_from(bytes).ok())
                }
                None => None,
            };
            match addr {
                Some(addr)
                    if addr <= MAX_ADDRESS && addrs.last().is_none_or(|&last| last < addr) =>
                {
                    addrs.push(addr);
                }
                _ => return Err(self.error(row, "its address is not after the one before")),
            }
        }
        Ok(Some(addrs))
    }

    fn generation_by_opcodes(&self) -> Option<Generation> {
        generation::by_opcodes(self.rows.iter().map(|row| row.instruction.text))
    }

    /// For a listing with no addresses. A second word after each instruction, or control codes
    /// that are spelled out, mean Volta or later unless the opcodes are older.
    fn generation_by_controls(&self) -> Option<Generation> {
        let has_second_words = self.rows.len() > 2
            && self.rows[1..]
                .iter()
                .all(|row| row.words_before.first.is_some());
        if !has_second_words && self.rows[0].instruction.notation.is_none() {
            return None;
        }
        Some(self.generation_by_opcodes().unwrap_or(Generation::Volta))
    }

    fn lines(&self, addrs: &[u32], target: Target) -> Result<Vec<isa::Line<'a>>, LoadError> {
        let mut lines = Vec::with_capacity(self.rows.len());
        for (row, &addr) in self.rows.iter().zip(addrs) {
            let mut control = None;
            if let Some(notation) = row.instruction.notation {
                control = control::from_notation(notation, target);
                if control.is_none() {
                    return Err(self.error(row, "the control codes cannot be read"));
                }
            }
            lines.push(isa::Line {
                addr,
                text: row.instruction.text,
                annotation: row.instruction.annotation,
                control,
                source: row.source,
                spill_mark: line::marks_spill(row.instruction.annotation),
                follows_ellipsis: row.follows_ellipsis,
                ..isa::Line::default()
            });
        }
        Ok(lines)
    }

    /// The encodings that the listing prints, each with its address.
    fn words_by_address(&self, addrs: &[u32], target: Target) -> Vec<(u32, u64)> {
        if target.is_before_volta() {
            return self.words_before_volta(addrs, target);
        }
        let mut words = Vec::new();
        for (position, &addr) in addrs.iter().enumerate() {
            let Some(low) = self.rows[position].instruction.word else {
                continue;
            };
            words.push((addr, low));
            if let Some(high) = self.word_after(position) {
                words.push((addr + WORD_BYTES, high));
            }
        }
        words
    }

    /// Words are printed in address order, but the braces of a dual-issued pair can push one off
    /// its own instruction's line.
    fn words_before_volta(&self, addrs: &[u32], target: Target) -> Vec<(u32, u64)> {
        let mut words = Vec::new();
        let mut previous: Option<&Instruction> = None;
        for (position, (row, &addr)) in self.rows.iter().zip(addrs).enumerate() {
            let mut own = row.instruction.word;
            if layout::follows_control_word(target, addr) {
                let mut control = row.words_before.last;
                // The word of an instruction that closes a pair drops to the next line.
                let first_is_taken = previous.is_some_and(|previous| previous.word.is_none());
                if !first_is_taken {
                    control = control.or(row.words_before.first);
                }
                // A pair that straddles a control word may show that word in place of its second's.
                if control.is_none() && previous.is_some_and(|previous| previous.opens_pair) {
                    control = own.take();
                }
                if let Some(control) = control {
                    words.push((addr - WORD_BYTES, control));
                }
            }
            if let Some(word) = own.or(self.word_after(position)) {
                words.push((addr, word));
            }
            previous = Some(&row.instruction);
        }
        words
    }

    /// The word on the line that follows a row.
    fn word_after(&self, position: usize) -> Option<u64> {
        match self.rows.get(position + 1) {
            Some(next) => next.words_before.first,
            None => self.pending_words.first,
        }
    }
}
