//! Tells what one line of an AMD listing is: a compiler's, llvm-objdump's, or a bare paste.

use super::expression::leading_word;
use crate::isa::amdgcn::{is_opcode, is_register, number};
use crate::load::error::DIFF_MARKER;
use crate::load::listing::debugger;
use crate::load::listing::text::lines;
use crate::model::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    Instruction {
        text: &'a str,
        /// Only llvm-objdump prints addresses.
        address: Option<u64>,
        comment: &'a str,
    },
    Label {
        name: &'a str,
        address: Option<u64>,
    },
    Directive {
        name: &'a str,
        arguments: &'a str,
        comment: &'a str,
    },
    Comment(&'a str),
    /// It looks like code, but cannot be read.
    Broken(&'static str),
    Other,
}

/// How the names of nearly all opcodes start.
#[rustfmt::skip]
const OPCODE_PREFIXES: [&str; 12] = [
    "lds_", "s_", "v_", "ds_", "buffer_", "tbuffer_", "global_", "flat_", "scratch_", "image_", "cluster_", "tensor_",
];
/// In a comment of line info, stands between a line in a macro and the line that uses the macro.
pub const CALLED_FROM: &str = " @[ ";

pub fn classify(line: &str) -> Line<'_> {
    let (code, comment) = split_comment(line.trim_ascii());
    if code.is_empty() {
        if is_for_preprocessor(line.trim_ascii()) {
            return Line::Broken("it is for the C preprocessor; open the output of `clang -E`");
        }
        return Line::Comment(comment);
    }
    let (word, rest) = split_first_word(code);
    // llvm-objdump: `0000000000001600 <walk>:`
    if let Some(name) = rest.strip_prefix('<').and_then(|it| it.strip_suffix(">:")) {
        return match u64::from_str_radix(word, 16) {
            Ok(address) => Line::Label {
                name,
                address: Some(address),
            },
            Err(_) => Line::Other,
        };
    }
    // Only a demangled name has spaces.
    if let Some(name) = code.strip_suffix(':')
        && (rest.is_empty() || (code.contains('(') && !holds_instruction(code)))
    {
        return Line::Label {
            name: name.trim_matches(['"', '<', '>']),
            address: None,
        };
    }
    let address = address_in(comment);
    let instruction = Line::Instruction {
        text: code,
        address,
        comment,
    };
    // llvm-objdump prints a word that it cannot decode as data.
    if word == ".long" && address.is_some() && !number(rest).is_some_and(is_padding_word) {
        return instruction;
    }
    if is_directive(word) {
        return Line::Directive {
            name: word,
            arguments: rest,
            comment,
        };
    }
    if !looks_like_instruction(word, rest) {
        if code.starts_with(['+', '-', '<', '>']) && holds_instruction(code) {
            return Line::Broken(DIFF_MARKER);
        }
        if holds_instruction(code) || (address.is_some() && !word.starts_with('.')) {
            return Line::Broken("it holds an instruction, but does not start with an opcode");
        }
        return Line::Other;
    }
    match flaw_in(code) {
        Some(problem) => Line::Broken(problem),
        None => instruction,
    }
}

/// Whether the line is surely an AMD instruction, and not prose or another vendor's.
pub fn is_known_instruction(line: &str) -> bool {
    let code = match debugger::split_address(line) {
        Some((_, instruction)) => instruction,
        None => after_block_comment(line).unwrap_or(line),
    };
    let (word, rest) = split_first_word(code.trim_ascii());
    is_known_opcode(word) && !rest.starts_with('=')
}

/// Whether the line shows a text to be AMD's, even where the line itself cannot be read.
pub fn is_telltale(line: &str) -> bool {
    const DIRECTIVES: [&str; 3] = [".amdgcn_target", ".amdhsa_kernel", ".amd_kernel_code_t"];
    let (code, _) = split_comment(line.trim_ascii());
    is_known_instruction(line)
        || DIRECTIVES.contains(&split_first_word(code).0)
        || holds_opcode_with_operands(code)
}

fn is_known_opcode(word: &str) -> bool {
    is_name(word) && has_opcode_prefix(word) && is_opcode(&word.to_ascii_lowercase())
}

/// `name = 1`, or `.set name, 1`: the name and the expression.
pub fn assignment(code: &str) -> Option<(&str, &str)> {
    let name = leading_word(code);
    let rest = code[name.len()..].trim_ascii_start();
    if [".set", ".equ", ".equiv"]
        .iter()
        .any(|it| name.eq_ignore_ascii_case(it))
    {
        let (name, expression) = rest.split_once(',')?;
        return Some((name.trim_ascii(), expression));
    }
    let expression = rest.strip_prefix('=')?;
    let is_symbol = name.starts_with(|first: char| !first.is_ascii_digit());
    if !is_symbol || expression.starts_with(['=', '>']) {
        return None;
    }
    Some((name, expression))
}

/// Whether control never runs on past the instruction.
pub fn ends_flow(text: &str) -> bool {
    #[rustfmt::skip]
    const ENDINGS: [&str; 6] = ["s_endpgm", "s_setpc", "s_set_pc", "s_add_pc", "s_branch", "s_code_end"];
    ENDINGS.iter().any(|ending| text.starts_with(ending))
}

/// Whether a word of data only fills the space between functions: 0, `s_nop 0` or `s_code_end`.
pub fn is_padding_word(word: i64) -> bool {
    matches!(word, 0 | 0xbf80_0000 | 0xbf9f_0000)
}

/// `0000000000000014: R_AMDGPU_REL32_LO callee+0x4`, which `llvm-objdump -r` prints.
pub fn is_relocation(line: &str) -> bool {
    let (address, rest) = split_first_word(line.trim_ascii());
    address.ends_with(':') && rest.starts_with("R_AMDGPU_")
}

/// Whether the text gives its instructions the lines of another source.
pub fn has_line_info(text: &str) -> bool {
    lines(text).any(|(_, line)| split_first_word(line.trim_ascii()).0 == ".loc")
}

/// Any other word that starts with a dot may be the use of a macro whose definition is missing.
fn is_directive(word: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: [&str; 42] = [
        "loc", "file", "text", "data", "rodata", "bss", "section", "pushsection", "popsection", "previous",
        "type", "size", "globl", "global", "local", "weak", "hidden", "protected", "internal", "comm", "extern",
        "align", "ident", "print", "warning", "purgem", "reloc",
        "long", "int", "word", "short", "byte", "quad", "fill", "zero", "space", "skip",
        "ascii", "asciz", "string", "uleb128", "sleb128",
    ];
    const STARTS: [&str; 7] = ["amd", "end_", "cfi_", "hsa", "p2align", "balign", "addrsig"];
    word.strip_prefix('.').is_some_and(|name| {
        NAMES.contains(&name) || STARTS.iter().any(|start| name.starts_with(start))
    })
}

fn is_for_preprocessor(line: &str) -> bool {
    let (word, _) = split_first_word(line);
    ["#define", "#include", "#if", "#ifdef", "#ifndef", "#else"].contains(&word)
}

/// Whether a line that does not start with an opcode is code all the same, and not prose.
fn holds_instruction(code: &str) -> bool {
    let mut after_first = code.split_ascii_whitespace().skip(1);
    let lists_register = after_first.any(|word| word.strip_suffix(',').is_some_and(is_register));
    lists_register || holds_opcode_with_operands(code)
}

fn holds_opcode_with_operands(code: &str) -> bool {
    let is_shell_command = code.contains("$ ");
    if is_shell_command || !code.contains('_') {
        return false;
    }
    let mut words = code.split_ascii_whitespace().peekable();
    // Only marks and numbers have come so far.
    let mut is_in_margin = true;
    while let Some(word) = words.next() {
        let last_part = word
            .trim_end_matches(',')
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next();
        let name = last_part
            .unwrap_or_default()
            .trim_start_matches(char::is_numeric);
        if is_known_opcode(name) {
            let is_operand =
                |next: &&str| next.contains(|c: char| c.is_ascii_digit() || "[(,_".contains(c));
            // No instruction follows the end of a kernel, so nothing else would tell that it was lost.
            let ends_alone =
                name == "s_endpgm" || (words.peek().is_none() && name.starts_with("s_"));
            if is_in_margin || ends_alone || words.peek().is_some_and(is_operand) {
                return true;
            }
        }
        is_in_margin &= word.starts_with("0x") || !word.contains(char::is_alphabetic);
    }
    false
}

/// What follows a `/* comment */` at the start of the line.
fn after_block_comment(line: &str) -> Option<&str> {
    let comment = line.trim_ascii_start().strip_prefix("/*")?;
    let (_, rest) = comment.split_once("*/")?;
    Some(rest)
}

/// The code, and the comment that follows `;`, `//` or `#`. Takes a line with no indentation.
pub fn split_comment(line: &str) -> (&str, &str) {
    if let Some(comment) = line.strip_prefix('#') {
        return ("", comment);
    }
    // A directive's quoted path can hold what would otherwise start a comment. In `.loc`, quotes
    // can only be part of the comment.
    let mut search_from = 0;
    if line.starts_with('.') && !line.starts_with(".loc") {
        search_from = line.rfind('"').unwrap_or(0);
    }
    let rest = &line[search_from..];
    let semicolon = rest.find(';').unwrap_or(rest.len());
    let slashes = rest.find("//").unwrap_or(rest.len());
    let mut end = semicolon.min(slashes);
    // rocgdb puts a branch's target after a `#`. In a directive, `#alloc` is a flag.
    if !line.starts_with('.')
        && let Some(hash) = rest[..end].find('#')
        && rest[..hash].ends_with([' ', '\t'])
    {
        end = hash;
    }
    let (code, comment) = line.split_at(search_from + end);
    let comment = comment.trim_start_matches([';', '/']).trim_ascii_start();
    (code.trim_ascii_end(), comment)
}

pub fn split_first_word(code: &str) -> (&str, &str) {
    match code.split_once([' ', '\t']) {
        Some((word, rest)) => (word, rest.trim_ascii_start()),
        None => (code, ""),
    }
}

/// llvm-objdump's comment is the address and the encoding: `000000001600: C0060002 00000000`.
pub fn address_in(comment: &str) -> Option<u64> {
    const MIN_DIGITS: usize = 8;
    let (digits, _) = comment.split_once(':')?;
    if digits.len() < MIN_DIGITS {
        return None;
    }
    u64::from_str_radix(digits, 16).ok()
}

/// The words after the address in llvm-objdump's comment. A branch's `<target>` may follow them.
pub fn encoding_in(comment: &str) -> Encoding {
    const WORD_DIGITS: usize = 8;
    let mut encoding = Encoding::default();
    // The first item is the address.
    for digits in comment.split_ascii_whitespace().skip(1) {
        match u32::from_str_radix(digits, 16) {
            Ok(word) if digits.len() == WORD_DIGITS => encoding.0.push(word),
            _ => break,
        }
    }
    encoding
}

fn has_opcode_prefix(word: &str) -> bool {
    let has_start = |start: &&str| {
        let head = word.get(..start.len());
        head.is_some_and(|head| head.eq_ignore_ascii_case(start))
    };
    OPCODE_PREFIXES.iter().any(has_start)
}

fn is_name(word: &str) -> bool {
    word.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// An opcode with no prefix, such as `exp`, is an ordinary word too, so it needs operands.
pub fn looks_like_instruction(word: &str, operands: &str) -> bool {
    is_name(word)
        && (has_opcode_prefix(word)
            || operands.contains(',') && is_opcode(&word.to_ascii_lowercase()))
}

/// What makes an instruction's text unreadable, if anything does.
fn flaw_in(code: &str) -> Option<&'static str> {
    if code.matches('[').count() != code.matches(']').count() || code.ends_with(',') {
        return Some("the operands are incomplete");
    }
    // A symbol, as in `table@rel32@lo`, may have any name.
    let has_foreign_letter = !code.is_ascii() && !code.contains('@');
    if has_foreign_letter || code.contains(|c: char| c.is_control() && c != '\t') {
        return Some("it holds a character that no instruction has");
    }
    None
}
