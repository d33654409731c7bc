//! Reads the names of registers: `v7`, `s[4:5]`, `vcc`, `v1.l`.

use std::ops::Range;

use crate::model::{Marks, Modifiers, Operand, Reg, RegFile, Value};

/// A place in a word that is spelled like a register.
pub struct Mention {
    /// `None` where the numbers are an expression, or lie outside the file.
    pub operand: Option<Operand>,
    /// Of the name, without a suffix such as `.l`.
    pub span: Range<usize>,
    /// Where it ends with its suffix.
    pub end: usize,
}

/// The register that the whole of the text names.
pub fn whole(text: &str) -> Option<Operand> {
    let mention = mention_at(text, 0)?;
    if mention.end == text.len() {
        mention.operand
    } else {
        None
    }
}

/// All that is spelled like a register in one operand or modifier, from left to right.
pub fn mentions(word: &str) -> Vec<Mention> {
    let mut mentions = Vec::new();
    // A symbol can be spelled like a register, but then it comes with a relocation: `v1@rel32@lo`.
    if word.contains('@') {
        return mentions;
    }
    let mut at = 0;
    while at < word.len() {
        let symbol_length = leading(&word[at..], is_symbol_byte).len();
        let mut next = at + symbol_length.max(1);
        if let Some(mention) = mention_at(word, at) {
            next = next.max(mention.end);
            mentions.push(mention);
        }
        at = next;
    }
    mentions
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// A symbol may also hold dots, dollars and any letter that is not ASCII.
pub fn is_symbol_byte(byte: u8) -> bool {
    is_name_byte(byte) || matches!(byte, b'.' | b'$') || !byte.is_ascii()
}

/// The start of the text, as far as its bytes fit.
fn leading(text: &str, fits: impl Fn(u8) -> bool) -> &str {
    &text[..text.bytes().take_while(|&byte| fits(byte)).count()]
}

fn mention_at(text: &str, start: usize) -> Option<Mention> {
    let name = leading(&text[start..], is_name_byte);
    let mut name_end = start + name.len();
    let mut operand = match numbered_file(name) {
        Some((file, "")) => {
            let (numbers, _) = text[name_end..].strip_prefix('[')?.split_once(']')?;
            name_end += numbers.len() + "[]".len();
            let (low, high) = numbers.split_once(':').unwrap_or((numbers, numbers));
            range(file, low, high)
        }
        Some((file, digits)) => range(file, digits, digits),
        None => Some(wave_state(name)?),
    };
    let mut end = name_end;
    if text[name_end..].starts_with('.') {
        let suffix = leading(&text[name_end..], is_symbol_byte);
        end += suffix.len();
        if let Some(operand) = &mut operand {
            operand.suffixes = Modifiers::new(suffix);
        }
    }
    Some(Mention {
        operand,
        span: start..name_end,
        end,
    })
}

/// The file and the digits of `v7`. Before a bracket, as in `v[4:7]`, there are no digits.
fn numbered_file(name: &str) -> Option<(RegFile, &str)> {
    let (file, digits) = match name.as_bytes() {
        [b'v', ..] => (RegFile::Vector, &name[1..]),
        [b's', ..] => (RegFile::Scalar, &name[1..]),
        [b'a', b'c', b'c', ..] => (RegFile::Accumulator, &name[3..]),
        [b'a', ..] => (RegFile::Accumulator, &name[1..]),
        _ => return None,
    };
    let is_number = digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some((file, digits))
}

fn range(file: RegFile, low: &str, high: &str) -> Option<Operand> {
    let first = file.reg(register_number(low)?)?;
    let last = file.reg(register_number(high)?)?;
    let count = last.index().checked_sub(first.index())? + 1;
    let count = count.try_into().ok()?;
    Some(Operand::new(Value::Range { first, count }))
}

fn register_number(text: &str) -> Option<u16> {
    text.trim_ascii().parse().ok()
}

/// `vcc`, `exec_lo`, `m0` and the like. `vccz` is true where VCC is zero, so it is `!vcc`.
fn wave_state(name: &str) -> Option<Operand> {
    let (first, count, marks) = match name.strip_prefix("src_").unwrap_or(name) {
        "vcc" => (Reg::VCC, 2, Marks::empty()),
        "exec" => (Reg::EXEC, 2, Marks::empty()),
        "vccz" => (Reg::VCC, 2, Marks::NOT),
        "execz" => (Reg::EXEC, 2, Marks::NOT),
        single => {
            let reg = Reg::parse(single).filter(|reg| reg.file() == RegFile::WaveState)?;
            (reg, 1, Marks::empty())
        }
    };
    let mut operand = Operand::new(Value::Range { first, count });
    operand.marks = marks;
    Some(operand)
}
