//! Tells what one line of a SASS listing is, in any of the dialects that people save.

use crate::isa::{hex, sass};
use crate::load::error::DIFF_MARKER;
use crate::load::listing::debugger;
use crate::load::listing::text::before;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Offset(u32),
    /// cuda-gdb gives the address in memory, and an offset that restarts at each subroutine.
    Absolute {
        address: u64,
        offset: u32,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Instruction<'a> {
    pub address: Option<Address>,
    /// Control codes as CuAssembler, maxas or Triton spell them, or as nvdisasm's notes do.
    pub notation: Option<&'a str>,
    pub text: &'a str,
    /// What nvdisasm appends after `(*`.
    pub annotation: &'a str,
    /// Its encoding, or the first half of it.
    pub word: Option<u64>,
    /// It opens a pair of braces, and so issues with the next.
    pub opens_pair: bool,
    /// A semicolon or a closing brace ends it.
    pub has_terminator: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Instruction(Instruction<'a>),
    /// An encoding or a control word on a line of its own.
    Word(u64),
    Label(&'a str),
    /// What follows `//## File`.
    Source(&'a str),
    /// It looks like code, but cannot be read.
    Broken(&'static str),
    Other,
}

const UNCLOSED_COMMENT: &str = "the comment is not closed";
const REMARK: &str = "more follows the instruction: a remark, or a second column";
const NO_HEADING: &str = "a row of a profile needs a heading with `Address` and `Source` above it";
const INCOMPLETE: &str = "the operands are incomplete";
const BAD_ENCODING: &str = "an encoding has 16 hex digits";
const WORD_LENGTH: usize = "0x0123456789abcdef".len();

pub fn classify(line: &str) -> Line<'_> {
    match classify_from_start(line) {
        Line::Other => hidden_code(line).map_or(Line::Other, Line::Broken),
        // A word in capitals before an instruction looks like an opcode itself.
        Line::Instruction(found)
            if found.address.is_none() && !opcode(found.text).is_some_and(sass::is_opcode) =>
        {
            hidden_code(found.text).map_or(Line::Instruction(found), Line::Broken)
        }
        classified => classified,
    }
}

/// Why a line that does not start like an instruction cannot be passed over as prose.
fn hidden_code(line: &str) -> Option<&'static str> {
    /// Beyond this, an instruction is one that a sentence quotes.
    const MARGIN_BYTES: usize = 80;
    let line = unindented(line).trim_ascii_end();
    let is_comment = line.starts_with(['#', ';']) || line.starts_with("//");
    if is_comment || (line.starts_with('.') && !line.starts_with("..")) {
        return None;
    }
    if line.eq_ignore_ascii_case("<regs>") || line == "<REGISTER_MAPPING>" {
        return Some("this source gives its registers names; assemble it, and open the cubin");
    }
    // What is left of a line that starts with a comment is data, or more of the comment.
    if line.starts_with("/*") {
        return None;
    }
    let mut previous = ' ';
    for (start, character) in line.char_indices().take(MARGIN_BYTES) {
        let starts_word = start > 0 && !previous.is_alphabetic() && previous != '_';
        previous = character;
        let may_start_code = character.is_ascii_uppercase() || "/@0*=[-".contains(character);
        if starts_word && may_start_code && is_surely_instruction(&line[start..], &line[..start]) {
            if line.starts_with(['+', '-', '<', '>']) {
                return Some(DIFF_MARKER);
            }
            if starts_with_address_cell(line) {
                return Some(NO_HEADING);
            }
            return Some("it holds an instruction, but does not start with it");
        }
    }
    // No instruction follows the end of a kernel, so nothing else would tell that it was lost.
    let mut first_words = line.split_ascii_whitespace().take(2);
    if first_words.any(|word| word.trim_end_matches(',') == "EXIT") {
        return Some(REMARK);
    }
    let (mnemonic, operands) = line.split_once([' ', '\t'])?;
    let is_lower_case_opcode = sass::is_opcode(&before(mnemonic, ".").to_ascii_uppercase());
    (is_lower_case_opcode && names_register(operands.trim_ascii_start()))
        .then_some("an opcode must be in capitals")
}

/// As a row of Nsight Compute's CSV does: `"0x7f10","  EXIT"`.
fn starts_with_address_cell(line: &str) -> bool {
    let Some((cell, _)) = line.split_once([',', ';']) else {
        return false;
    };
    hex(cell.trim_matches('"')).is_some()
}

/// Takes the rest of a line, and what stands before it.
fn is_surely_instruction(code: &str, margin: &str) -> bool {
    let found = match classify_from_start(code) {
        Line::Instruction(found) => found,
        // An instruction with a flaw of its own, such as a remark after it.
        Line::Broken(problem) => return problem == REMARK && code.contains(';'),
        _ => return false,
    };
    let has_operands = found.text.contains(',');
    // A mark, a number or a single word, as against a sentence that names an opcode.
    let is_in_margin =
        !margin.contains(char::is_alphabetic) || !margin.trim_ascii_end().contains(' ');
    found.address.is_some()
        || found.notation.is_some()
        || (opcode(found.text).is_some_and(sass::is_opcode)
            && (found.has_terminator || is_in_margin || has_operands && found.text.contains(" R")))
}

fn classify_from_start(line: &str) -> Line<'_> {
    let mut rest = unindented(line).trim_ascii_end();
    if let Some(comment) = rest.strip_prefix("//") {
        return match comment.strip_prefix("## File ") {
            Some(place) => Line::Source(place),
            None => Line::Other,
        };
    }
    if rest.starts_with(['#', ';']) {
        return Line::Other;
    }
    if let Some((word, _)) = split_usual_word(rest) {
        return Line::Word(word);
    }
    let mut found = Instruction::default();
    if !rest.starts_with('/') {
        if let Some((debugger::DebuggerAddress { address, offset }, after)) =
            debugger::split_address(rest)
        {
            found.address = Some(Address::Absolute { address, offset });
            rest = after;
        } else if let Some((offset, after)) = nvbit_offset(rest) {
            found.address = Some(Address::Offset(offset));
            rest = after;
        } else if let Some((notation, after)) = leading_notation(rest) {
            found.notation = Some(notation);
            rest = after;
        }
    }
    while let Some(opened) = rest.strip_prefix("/*") {
        let Some((comment, after)) = split_comment(opened) else {
            let is_code = opened
                .trim_ascii_start()
                .starts_with(|c: char| c.is_ascii_digit());
            return if is_code {
                Line::Broken(UNCLOSED_COMMENT)
            } else {
                Line::Other
            };
        };
        if let Some(word) = word(comment) {
            if found.address.is_none() {
                return Line::Word(word);
            }
            // Old toolkits print the encoding after the address, with its halves exchanged.
            found.word = Some(word.rotate_left(32));
        } else if let Ok(offset) = u32::from_str_radix(comment, 16) {
            found.address = Some(Address::Offset(offset));
        } else if comment.starts_with("0x") {
            return Line::Broken(BAD_ENCODING);
        }
        rest = after;
    }
    classify_code(rest, found)
}

/// Classifies what is left of a line once its address and control codes are in `found`.
fn classify_code<'a>(code: &'a str, mut found: Instruction<'a>) -> Line<'a> {
    let must_be_code = found.address.is_some() || found.notation.is_some();
    if !must_be_code && let Some(name) = label(code) {
        return Line::Label(name);
    }
    let is_directive = code.starts_with('.');
    if is_directive {
        return Line::Other;
    }
    // A flaw matters only if the line turns out to be code, and not prose.
    let outcome = found.read_code(code);
    match opcode(found.text) {
        Some(opcode) if must_be_code || is_bare_instruction(&found, opcode) => match outcome {
            Ok(()) => Line::Instruction(found),
            Err(problem) => Line::Broken(problem),
        },
        _ if must_be_code => Line::Broken("no instruction follows the address"),
        _ => Line::Other,
    }
}

/// Reads text that is known to be one instruction, such as a cell of a profile.
pub fn instruction(code: &str) -> Option<Instruction<'_>> {
    let mut found = Instruction::default();
    found.read_code(code).ok()?;
    opcode(found.text).is_some().then_some(found)
}

/// Whether an instruction's annotation says that it is a spill or a reload.
pub fn marks_spill(annotation: &str) -> bool {
    // Nearly all are empty, and the search is slow to start.
    !annotation.is_empty() && annotation.contains("SpillRefill")
}

/// `LDG` in `@P0 LDG.E R0, [R2]`, where the text has an instruction's shape.
pub fn opcode(text: &str) -> Option<&str> {
    let mut words = text.split_ascii_whitespace();
    if text.starts_with('@') {
        words.next();
    }
    let mnemonic = words.next()?;
    let opcode = mnemonic.split(['.']).next()?;
    let is_opcode = opcode.len() > 1
        && opcode.starts_with(|first: char| first.is_ascii_uppercase())
        && opcode
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    let is_mnemonic = mnemonic
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.'));
    (is_opcode && is_mnemonic).then_some(opcode)
}

/// The text without its leading spaces. Half of a listing is spaces, so they are passed eight at
/// a time.
pub fn unindented(text: &str) -> &str {
    let mut rest = text;
    while let Some(after) = rest.strip_prefix("        ") {
        rest = after;
    }
    rest.trim_ascii_start()
}

/// Given what follows a `/*`: the inside of the comment, and what follows its `*/`.
fn split_comment(opened: &str) -> Option<(&str, &str)> {
    let end = opened.as_bytes().windows(2).position(|two| two == b"*/")?;
    let (inside, rest) = opened.split_at(end);
    Some((inside.trim_ascii(), unindented(&rest["*/".len()..])))
}

/// `/* 0x000fe40000000f00 */` at the start, spaced as NVIDIA's tools do, and what follows.
fn split_usual_word(text: &str) -> Option<(u64, &str)> {
    let (comment, rest) = text.strip_prefix("/* ")?.split_at_checked(WORD_LENGTH)?;
    let rest = rest.strip_prefix(" */")?;
    Some((word(comment)?, rest))
}

/// Reads a 64-bit word that is printed with all its digits.
fn word(comment: &str) -> Option<u64> {
    let digits: &[u8; 16] = comment.strip_prefix("0x")?.as_bytes().try_into().ok()?;
    // `from_str_radix` branches on digit or letter, which the processor cannot predict in an encoding.
    let mut is_hex = true;
    let mut word = 0;
    for &digit in digits {
        is_hex &= digit.is_ascii_hexdigit();
        // In ASCII, the low four bits are 0 to 9 for a digit, and 1 to 6 for `a` to `f` in either case.
        let letter_offset = if digit > b'9' { 9 } else { 0 };
        word = word << 4 | u64::from((digit & 0xf) + letter_offset);
    }
    is_hex.then_some(word)
}

/// `[B------:R-:W2:-:S01]` or `01:-:2:Y:4` at the start, and what follows.
fn leading_notation(line: &str) -> Option<(&str, &str)> {
    const MIN_FIELDS: usize = 5;
    const LONGEST_FIELD: usize = "B------".len();
    let (notation, rest) = match line.strip_prefix('[') {
        Some(inner) => inner.split_once(']')?,
        None => line.split_once([' ', '\t'])?,
    };
    let mut fields = notation.as_bytes().split(|&byte| byte == b':');
    let count = fields.try_fold(0, |count, field| {
        (1..=LONGEST_FIELD)
            .contains(&field.len())
            .then_some(count + 1)
    })?;
    (count >= MIN_FIELDS).then(|| (notation, rest.trim_ascii_start()))
}

/// `Instr 1 @ 0x10 (16) -` at the start, and what follows.
fn nvbit_offset(line: &str) -> Option<(u32, &str)> {
    let (_, rest) = line.strip_prefix("Instr ")?.split_once(" @ 0x")?;
    let (digits, rest) = rest.split_once(' ')?;
    let (_, instruction) = rest.split_once(") - ")?;
    let offset = u32::from_str_radix(digits, 16).ok()?;
    Some((offset, instruction.trim_ascii_start()))
}

fn label(line: &str) -> Option<&str> {
    let name = before(line, "//").trim_ascii_end().strip_suffix(':')?;
    // Only a demangled name has spaces.
    let starts_with_opcode = name.contains(' ') && opcode(name).is_some_and(sass::is_opcode);
    let is_prose = name.contains(' ') && (starts_with_opcode || !name.contains(['(', '<']));
    (!name.is_empty() && !is_prose).then_some(name)
}

/// Whether a line with no address is an instruction, and not prose that starts with a word in
/// capitals. An opcode that is not known needs more evidence.
fn is_bare_instruction(instruction: &Instruction, opcode: &str) -> bool {
    if instruction.has_terminator {
        return true;
    }
    let (_, after_opcode) = instruction.text.split_once(opcode).unwrap_or_default();
    let (_modifiers, operands) = after_opcode.split_once([' ', '\t']).unwrap_or_default();
    let operands = operands.trim_ascii_start();
    let names_register = names_register(operands);
    if sass::is_opcode(opcode) {
        let is_sentence = operands.contains(' ') && operands.starts_with(char::is_lowercase);
        operands.contains(['[', '`', ',']) || !is_sentence
    } else {
        instruction.text.starts_with('@') || names_register && operands.contains(',')
    }
}

/// Whether the first operand is a register.
fn names_register(operands: &str) -> bool {
    let first = operands.trim_start_matches(['!', '-', '[', 'U']).as_bytes();
    matches!(first, [b'R' | b'P' | b'B', b'0'..=b'9' | b'Z' | b'T', ..])
}

impl<'a> Instruction<'a> {
    /// Takes apart `{ text (*"annotation"*); } /* word */ // comment`. The text is filled in even
    /// where there is an error.
    fn read_code(&mut self, mut code: &'a str) -> Result<(), &'static str> {
        if let Some(after) = code.strip_prefix('{') {
            self.opens_pair = true;
            code = after.trim_ascii_start();
        }
        if let Some(length) = plain_text_length(code) {
            let (text, tail) = code.split_at(length);
            self.text = text.trim_ascii_end();
            self.has_terminator = true;
            self.read_tail(tail)?;
            return check_end(self.text);
        }
        let (text, tail) = code.split_at(text_length(code));
        self.text = text.trim_ascii_end();
        self.has_terminator = tail.starts_with(';');
        // An operand such as `{5,4}` has braces too.
        if let Some(head) = self.text.strip_suffix('}')
            && count(self.text, b'}') > count(self.text, b'{')
        {
            self.text = head.trim_ascii_end();
            self.has_terminator = true;
        }
        if self.text.ends_with("*)")
            && let Some((head, annotation)) = self.text.split_once("(*")
        {
            self.text = head.trim_ascii_end();
            self.annotation = annotation;
        }
        if let Some(start) = start_of_notes(self.text) {
            let (head, notes) = self.text.split_at(start);
            self.text = head.trim_ascii_end();
            self.notation = Some(notes);
        }
        self.read_tail(tail)?;
        check_text(self.text)
    }

    /// Takes `; } /* word */ // comment`, of which every part may be missing.
    fn read_tail(&mut self, tail: &str) -> Result<(), &'static str> {
        let tail = unindented(tail.trim_start_matches([';', '}']));
        let mut tail = tail.trim_start_matches('}').trim_ascii_start();
        if let Some((word, after)) = split_usual_word(tail) {
            self.word = Some(word);
            tail = after.trim_ascii_start();
        } else if let Some(opened) = tail.strip_prefix("/*") {
            let (comment, after) = split_comment(opened).ok_or(UNCLOSED_COMMENT)?;
            if comment.starts_with("0x") {
                self.word = Some(word(comment).ok_or(BAD_ENCODING)?);
            }
            tail = after;
        }
        let is_comment = tail.starts_with("//") || tail.starts_with("/*") || tail.starts_with('#');
        if !tail.is_empty() && !is_comment {
            return Err(REMARK);
        }
        Ok(())
    }
}

/// The bytes before the semicolon, where they are only an opcode and plain operands with their
/// brackets closed. Nearly every instruction is so, and needs no search for anything else.
fn plain_text_length(code: &str) -> Option<usize> {
    // The others end the text, or mark a comment, a symbol, a pair, an annotation or a note:
    // all that the rest of `read_code` looks for.
    static IS_PLAIN: [bool; 256] = {
        let mut is_plain = [false; 256];
        let mut byte = b' ';
        while byte <= b'~' {
            is_plain[byte as usize] =
                !matches!(byte, b';' | b'/' | b'#' | b'`' | b'}' | b'*' | b'&' | b'?');
            byte += 1;
        }
        is_plain
    };
    let mut open_brackets = 0;
    for (position, byte) in code.bytes().enumerate() {
        if !IS_PLAIN[usize::from(byte)] {
            return (byte == b';' && open_brackets == 0).then_some(position);
        }
        open_brackets += i32::from(byte == b'[') - i32::from(byte == b']');
    }
    None
}

/// The bytes up to the semicolon or the comment that ends an instruction.
fn text_length(code: &str) -> usize {
    let length = memchr::memchr3(b';', b'/', b'#', code.as_bytes()).unwrap_or(code.len());
    if !code[..length].contains('`') {
        return length;
    }
    // A backtick starts a symbol, whose demangled name can hold a `/` or a `#`.
    let ends = [";", "/*", "//"]
        .into_iter()
        .filter_map(|mark| code.find(mark));
    ends.min().unwrap_or(code.len())
}

/// Where notes such as `&req={1} &wr=0x3 ?trans2` begin, which state the control codes.
fn start_of_notes(text: &str) -> Option<usize> {
    memchr::memchr2_iter(b'&', b'?', text.as_bytes()).find(|&at| {
        let (head, rest) = text.split_at(at);
        head.ends_with([' ', '\t']) && sass::decode::control::starts_with_note(rest)
    })
}

fn check_text(text: &str) -> Result<(), &'static str> {
    if count(text, b'[') != count(text, b']') {
        return Err(INCOMPLETE);
    }
    check_end(text)?;
    if text.contains(|c: char| c.is_control() && c != '\t') {
        return Err("it holds a control character");
    }
    Ok(())
}

fn check_end(text: &str) -> Result<(), &'static str> {
    if text.ends_with(',') {
        return Err(INCOMPLETE);
    }
    Ok(())
}

fn count(text: &str, wanted: u8) -> usize {
    text.bytes().filter(|&byte| byte == wanted).count()
}
