//! Rewrites AMD assembly as people write or paste it into the plain listing that a compiler prints.
//!
//! Every line keeps its number. Where one line becomes two, a carriage return separates them.

use std::fmt::Write;

use super::expression::leading_word;
use super::line::{
    self, address_in, assignment, ends_flow, is_known_instruction, split_comment, split_first_word,
};
use super::nesting::{Enclosure, Nesting};
use super::symbols::Symbols;
use crate::load::error::LoadError;
use crate::load::listing::debugger;

pub enum Source {
    Plain(String),
    /// This is the first line that only an assembler can expand.
    NeedsAssembler {
        number: usize,
        statement: String,
    },
}

const DATA_DIRECTIVES: [&str; 11] = [
    ".long", ".int", ".word", ".short", ".byte", ".quad", ".2byte", ".4byte", ".8byte", ".fill",
    ".incbin",
];
/// How the directives start that repeat, leave out or bring in lines.
const EXPANDING_DIRECTIVES: [&str; 4] = [".rep", ".irp", ".if", ".include"];

/// Takes text without block comments. Where instructions name symbols, and so no longer read as they
/// were written, each is given its line in the file at `path`.
pub fn read(text: &str, path: Option<&str>) -> Result<Source, LoadError> {
    let mut rewriter = Rewriter::new(text, None);
    let source = rewriter.run(text)?;
    if rewriter.symbols.are_used && path.is_some() && !line::has_line_info(text) {
        return Rewriter::new(text, path).run(text);
    }
    Ok(source)
}

struct Rewriter<'a> {
    path: Option<&'a str>,
    out: String,
    symbols: Symbols<'a>,
    nesting: Nesting,
    /// Control runs on from the last instruction.
    is_in_flow: bool,
}

/// The statement cannot be expanded here.
struct NeedsAssembler;

impl<'a> Rewriter<'a> {
    fn new(text: &'a str, path: Option<&'a str>) -> Rewriter<'a> {
        Rewriter {
            path,
            out: String::with_capacity(text.len()),
            symbols: Symbols::of(text),
            nesting: Nesting::default(),
            is_in_flow: false,
        }
    }

    fn run(&mut self, text: &'a str) -> Result<Source, LoadError> {
        for (number, line) in (1..).zip(text.lines()) {
            // The assembler reads no further.
            if line.trim_ascii() == ".end" && self.nesting.has_sections {
                break;
            }
            if self.add_line(number, line).is_err() {
                let statement = split_comment(line.trim_ascii()).0.into();
                return Ok(Source::NeedsAssembler { number, statement });
            }
            self.out.push('\n');
        }
        if self.nesting.is_in_macro() {
            return Err(LoadError::Unclosed);
        }
        Ok(Source::Plain(std::mem::take(&mut self.out)))
    }

    fn add_line(&mut self, number: usize, line: &'a str) -> Result<(), NeedsAssembler> {
        if self.add_debugger_line(line) {
            return Ok(());
        }
        let trimmed = line.trim_ascii();
        let (mut code, comment) = split_comment(trimmed);
        let tail = &trimmed[code.len()..];
        let mut label = None;
        if let Some((name, statement)) = self.split_label(code) {
            label = Some(name);
            code = statement;
        }
        let (word, rest) = split_first_word(code);
        let place = self.nesting.advance(word, rest);
        if self.nesting.is_in_macro() || place == Enclosure::MacroBody {
            return Ok(());
        }
        if place == Enclosure::Metadata || code.is_empty() {
            self.out.push_str(line);
            return Ok(());
        }
        if let Some(name) = label {
            let _ = write!(self.out, "{name}:\r");
        }
        if place == Enclosure::Descriptor {
            self.add_field(code);
        } else if let Some((name, expression)) = assignment(code) {
            self.symbols.set(name, expression);
        } else if self.needs_assembler(place, word, rest, comment) {
            return Err(NeedsAssembler);
        } else if line::looks_like_instruction(word, rest) {
            if let Some(path) = self.path {
                let _ = write!(self.out, "; {path}:{number}\r");
            }
            self.add_instruction(code);
            self.out.push_str(tail);
        } else {
            self.out.push_str(code);
            self.out.push_str(tail);
        }
        Ok(())
    }

    /// Spells a line of rocgdb's as llvm-objdump would. Returns false for any other line.
    fn add_debugger_line(&mut self, line: &str) -> bool {
        if let Some(name) = debugger::function_name(line.trim_ascii()) {
            let _ = write!(self.out, "0 <{name}>:");
        } else if let Some((place, instruction)) = debugger::split_address(line) {
            let (code, _) = split_comment(instruction.trim_ascii());
            let _ = write!(self.out, "{code} // {:012x}:", place.address);
        } else {
            return false;
        }
        true
    }

    /// Splits `loop: s_nop 0`, but not a sentence that starts with a word and a colon.
    fn split_label(&self, code: &'a str) -> Option<(&'a str, &'a str)> {
        let name = leading_word(code);
        let statement = code[name.len()..].strip_prefix(':')?.trim_ascii_start();
        let (word, _) = split_first_word(statement);
        let is_statement =
            word.starts_with('.') || self.nesting.is_macro(word) || is_known_instruction(statement);
        (!name.is_empty() && is_statement).then_some((name, statement))
    }

    fn needs_assembler(&self, place: Enclosure, word: &str, rest: &str, comment: &str) -> bool {
        if self.nesting.is_macro(word) && !word.ends_with(':') {
            return true;
        }
        if !word.starts_with('.') || word.ends_with(':') {
            return false;
        }
        let directive = word.to_ascii_lowercase();
        if EXPANDING_DIRECTIVES
            .iter()
            .any(|it| directive.starts_with(it))
        {
            return true;
        }
        let is_among_code =
            place == Enclosure::Code && (self.is_in_flow || self.nesting.has_sections);
        let is_disassembled = address_in(comment).is_some();
        DATA_DIRECTIVES.contains(&&*directive)
            && is_among_code
            && !is_disassembled
            && !(directive == ".fill" && self.fills_with_padding(rest))
    }

    /// Takes the arguments of `.fill`: a count, a size and a value.
    fn fills_with_padding(&self, arguments: &str) -> bool {
        match arguments.split(',').nth(2) {
            Some(value) => self
                .symbols
                .value_of(value)
                .is_some_and(line::is_padding_word),
            None => true,
        }
    }

    /// Takes `.amdhsa_next_free_vgpr 8`, or of the older descriptor `workitem_vgpr_count = 8`.
    fn add_field(&mut self, code: &str) {
        let (prefix, name, value) = match assignment(code) {
            Some((name, value)) => (".amd_", name, value),
            None => {
                let (name, value) = split_first_word(code);
                ("", name, value)
            }
        };
        let _ = match self.symbols.value_of(value) {
            Some(number) => write!(self.out, "{prefix}{name} {number}"),
            None => write!(self.out, "{prefix}{name} {value}"),
        };
    }

    fn add_instruction(&mut self, code: &str) {
        let start = self.out.len();
        for (position, operation) in code.splitn(2, "::").enumerate() {
            if position > 0 {
                self.out.push_str(" :: ");
            }
            let (opcode, operands) = split_first_word(operation.trim_ascii());
            self.out.push_str(&opcode.to_ascii_lowercase());
            self.out.push(' ');
            self.symbols.substitute(operands, &mut self.out);
        }
        let instruction = &self.out[start..];
        self.symbols.count_registers(instruction);
        self.is_in_flow = !ends_flow(instruction);
    }
}
