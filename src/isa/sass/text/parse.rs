//! Reads an instruction's text into its opcode, modifiers, guard and operands.

use super::print;
use super::split::{self, is_word_byte, length_before};
use crate::isa::sass::table::opcodes;
use crate::isa::text::hex;
use crate::model::{
    Address, AddressKind, Bank, Constant, Counter, CounterSet, Guard, Inst, Marks, Modifiers, Name,
    Offset, Operand, RegFile, Register, Style, Symbol, SymbolPart, Term, TermUsage, Value,
};

/// Takes text with single spaces.
pub fn instruction(addr: u32, text: &str) -> Inst {
    let parts = split::parts(text);
    let mut operands = Vec::with_capacity(parts.operands.len());
    for span in &parts.operands {
        let mut operand = operand(&text[span.clone()]);
        if !operands.is_empty() && !text[..span.start].ends_with(", ") {
            operand.style |= Style::NO_COMMA;
        }
        operands.push(operand);
    }
    let mut is_understood = !operands.iter().any(hides_register);
    let mut guard = None;
    if let Some(predicate) = parts.guard.map(operand) {
        is_understood &= predicate.is_predicate();
        guard = guard_of(&predicate);
    }
    let opcode = match opcodes::find(parts.opcode) {
        Some(opcode) if is_understood => opcode,
        _ => opcodes::unknown(parts.opcode),
    };
    let mut inst = Inst::new(
        addr,
        opcode,
        Modifiers::new(parts.modifiers),
        operands.into(),
    );
    inst.guard = guard;
    inst.spelling = Some(text.into());
    inst
}

/// `None` for `@PT`, which always passes.
pub fn guard_of(predicate: &Operand) -> Option<Guard> {
    if predicate.fixed_truth() == Some(true) {
        return None;
    }
    match predicate.register().and_then(Register::reg) {
        Some(reg) if predicate.is_predicate() => {
            Some(Guard::If(reg, !predicate.marks.contains(Marks::NOT)))
        }
        _ => Some(Guard::Never),
    }
}

/// Whether text that was not understood names a register, such as `R300` or `[R2*4]`.
fn hides_register(operand: &Operand) -> bool {
    let Value::Verbatim(text) = operand.value else {
        return false;
    };
    let text = text.as_str();
    split::word_spans(text)
        .into_iter()
        .any(|span| numbered_register(&text[span]).is_some())
}

/// The registers that exist, among those that text which was not understood names.
pub fn registers_in(text: &str) -> Vec<Register> {
    let words = split::word_spans(text).into_iter();
    words.filter_map(|span| register(&text[span])).collect()
}

/// Also true of a number that lies outside its file, as in `R300`.
pub fn is_spelled_like_register(word: &str) -> bool {
    register(word).is_some() || numbered_register(word).is_some()
}

/// The file and the digits of a word that is spelled like a register.
fn numbered_register(word: &str) -> Option<(RegFile, &str)> {
    let (file, digits) = match word.as_bytes() {
        [b'R', ..] => (RegFile::General, &word[1..]),
        [b'U', b'R', ..] => (RegFile::Uniform, &word[2..]),
        [b'P', ..] => (RegFile::Predicate, &word[1..]),
        [b'U', b'P', ..] => (RegFile::UniformPredicate, &word[2..]),
        [b'B', ..] => (RegFile::Convergence, &word[1..]),
        _ => return None,
    };
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then_some((file, digits))
}

pub fn register(word: &str) -> Option<Register> {
    match word {
        "RZ" => Some(Register::hard_wired(RegFile::General)),
        "URZ" => Some(Register::hard_wired(RegFile::Uniform)),
        "PT" | "pt" => Some(Register::hard_wired(RegFile::Predicate)),
        "UPT" => Some(Register::hard_wired(RegFile::UniformPredicate)),
        _ => {
            let (file, digits) = numbered_register(word)?;
            Register::new(file, digits.parse().ok()?)
        }
    }
}

pub fn operand(text: &str) -> Operand {
    // Most operands are a bare register.
    if let Some(register) = register(text) {
        return Operand::new(Value::Register(register));
    }
    if let Some(operand) = marked_operand(text) {
        return operand;
    }
    Operand::new(bare_value(text))
}

/// A register, an integer, a constant or an address, with its signs and suffixes.
fn marked_operand(text: &str) -> Option<Operand> {
    let mut marks = Marks::empty();
    let mut rest = text;
    loop {
        marks |= match rest.bytes().next()? {
            b'-' => Marks::NEGATE,
            b'|' => Marks::ABSOLUTE,
            b'~' => Marks::INVERT,
            b'!' => Marks::NOT,
            _ => break,
        };
        rest = &rest[1..];
    }
    let (word, after_word) =
        rest.split_at(rest.bytes().take_while(|&byte| is_word_byte(byte)).count());
    let mut style = Style::empty();
    let (value, tail) = if after_word.starts_with('[') {
        let (brackets, tail) = after_word.split_at(after_word.rfind(']')? + 1);
        style.set(Style::SPACED_BANK, brackets.contains(' '));
        (bracketed(word, brackets)?, tail)
    } else if let Some(digits) = word.strip_prefix("0x") {
        (
            Value::Integer(u64::from_str_radix(digits, 16).ok()?),
            after_word,
        )
    } else {
        (Value::Register(register(word)?), after_word)
    };
    let mut operand = Operand {
        marks,
        style,
        ..Operand::new(value)
    };
    add_suffixes(&mut operand, tail)?;
    Some(operand)
}

/// Takes what follows the value: `|.reuse.H0_H0`.
fn add_suffixes(operand: &mut Operand, tail: &str) -> Option<()> {
    match tail {
        "" | "|" => return Some(()),
        ".reuse" => {
            operand.marks |= Marks::REUSE;
            return Some(());
        }
        _ => {}
    }
    if !tail
        .bytes()
        .all(|byte| is_word_byte(byte) || matches!(byte, b'.' | b'|'))
    {
        return None;
    }
    let mut suffixes = String::new();
    for word in tail.split(['.', '|']).filter(|word| !word.is_empty()) {
        if word == "reuse" {
            operand.marks |= Marks::REUSE;
            operand.style.set(Style::REUSE_LAST, !suffixes.is_empty());
        } else {
            suffixes.push('.');
            suffixes.push_str(word);
        }
    }
    operand.style.set(
        Style::SUFFIX_INSIDE,
        tail.starts_with('.') && tail.contains('|'),
    );
    operand.suffixes = Modifiers::new(&suffixes);
    Some(())
}

/// `brackets` is one or two groups, as in `[R2+0x10]` or `[UR4][R2.64]`, and `word` stands before them.
fn bracketed(word: &str, brackets: &str) -> Option<Value> {
    let inside = &brackets[1..brackets.len() - 1];
    let (first, last) = match inside.split_once(']') {
        Some((first, rest)) => (Some(first), rest.trim_ascii_start().strip_prefix('[')?),
        None => (None, inside),
    };
    let mut address = sum(last)?;
    let bank = match (word, first) {
        ("c", Some(bank)) => Bank::Number(hex(bank)?.try_into().ok()?),
        ("c", None) => Bank::Unlinked,
        ("cx", Some(pair)) => Bank::Bindless(register(pair)?),
        ("desc", Some(pair)) => {
            address.descriptor = Some(register(pair)?);
            return Some(Value::Address(address));
        }
        (_, Some(_)) => return None,
        (kind, None) => {
            address.kind = kind.parse().ok()?;
            return Some(Value::Address(address));
        }
    };
    let index = match (address.base, address.uniform) {
        (Some(_), Some(_)) => return None,
        (base, uniform) => base.or(uniform).map(|term| term.register),
    };
    Some(Value::Constant(Constant {
        bank,
        index,
        offset: address.offset,
    }))
}

/// `R2.64+UR4+-0x10`
fn sum(mut text: &str) -> Option<Address> {
    let mut address = Address {
        kind: AddressKind::Memory,
        descriptor: None,
        base: None,
        uniform: None,
        offset: Offset::Bytes(0),
    };
    while text.starts_with(['R', 'U']) {
        let length = text
            .bytes()
            .take_while(|byte| !matches!(byte, b'+' | b'-'))
            .count();
        let term = term(&text[..length])?;
        let place = match term.register.file {
            RegFile::General => &mut address.base,
            RegFile::Uniform => &mut address.uniform,
            _ => return None,
        };
        if place.is_some() {
            return None;
        }
        *place = Some(term);
        text = text[length..].strip_prefix('+').unwrap_or(&text[length..]);
    }
    if !text.is_empty() {
        address.offset = match hex(text) {
            // Old toolkits print a negative offset as 32 unsigned bits.
            Some(bytes) => Offset::Bytes(bytes as i32),
            None => Offset::Symbol(symbol(text)?),
        };
    }
    Some(address)
}

fn term(text: &str) -> Option<Term> {
    let (name, suffix) = text.split_at(length_before(text, b'.'));
    let usage: TermUsage = suffix.parse().ok()?;
    Some(Term {
        register: register(name)?,
        usage,
    })
}

/// `` `(name) ``, `32@lo(name)` or `32@hi(name)`.
fn symbol(text: &str) -> Option<Symbol> {
    let (marker, rest) = text.split_once('(')?;
    let part = match marker {
        "`" => SymbolPart::Whole,
        "32@lo" => SymbolPart::Low32,
        "32@hi" => SymbolPart::High32,
        _ => return None,
    };
    let name = Name::new(&rest[..rest.rfind(')')?]);
    Some(Symbol { name, part })
}

/// An operand that takes no signs or suffixes.
fn bare_value(text: &str) -> Value {
    if let Some(number) = float(text) {
        Value::Float(number)
    } else if let Some(symbol) = symbol(text) {
        Value::Symbol(symbol)
    } else if let Some(counter) = counter(text) {
        Value::Counter(counter)
    } else if let Some(counters) = counters(text) {
        Value::Counters(counters)
    } else if is_keyword(text) {
        Value::Keyword(Name::new(text))
    } else {
        Value::Verbatim(Name::new(text))
    }
}

fn is_keyword(text: &str) -> bool {
    let first_word = &text[..length_before(text, b'.')];
    !first_word.is_empty()
        && numbered_register(first_word).is_none()
        && text.bytes().all(|byte| is_word_byte(byte) || byte == b'.')
}

fn float(text: &str) -> Option<f64> {
    let magnitude = match text.trim_start_matches(['+', '-']) {
        "INF" => f64::INFINITY,
        "QNAN" => print::QUIET_NAN,
        "SNAN" => print::SIGNALLING_NAN,
        digits if digits.starts_with(|first: char| first.is_ascii_digit()) => {
            digits.parse().ok()?
        }
        _ => return None,
    };
    Some(if text.starts_with('-') {
        -magnitude
    } else {
        magnitude
    })
}

/// `SB3` or `gsb0`
fn counter(text: &str) -> Option<Counter> {
    if text == "gsb0" {
        return Some(Counter::WARPGROUP);
    }
    Counter::barrier(text.strip_prefix("SB")?.parse().ok()?)
}

/// `{3,2}`
fn counters(text: &str) -> Option<CounterSet> {
    let numbers = text.strip_prefix('{')?.strip_suffix('}')?.split(',');
    numbers
        .map(|number| Counter::barrier(number.trim().parse().ok()?))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Inst {
        instruction(0, text)
    }

    #[test]
    fn the_fields_hold_all_of_a_usual_spelling() {
        for text in [
            "@!P0 LDG.E.64 R2, desc[UR4][R2.64+-0x10]",
            "HFMA2 R0, -|R1|.reuse.H0_H0, c[0x0] [0x164].H1_H1, -RZ",
            "FSEL R1, R2, -QNAN, !P1",
            "FMUL R1, R2, 1.175494350822287508e-38",
            "RET.REL.NODEC R4 `(k(int, float))",
            "MOV R2, 32@lo((R9 + .L_x_0@srel))",
            "DEPBAR.LE SB0, 0x1, {3,2}",
            "STS [R0.X4+`(tile)], R1",
            "LDC R1, c[0x3][RZ]",
        ] {
            let inst = parsed(text);
            assert!(inst.opcode.row.is_some(), "{text}");
            let mut printed = String::new();
            print::instruction(&inst, &mut printed);
            assert_eq!(printed, text);
            let is_typed = |operand: &Operand| !matches!(operand.value, Value::Verbatim(_));
            assert!(inst.operands.iter().all(is_typed), "{text}");
        }
    }

    #[test]
    fn another_spelling_is_kept_and_means_the_same() {
        let odd = parsed("LDS R1, [R2+0x0A]");
        assert_eq!(odd.spelling.as_deref(), Some("LDS R1, [R2+0x0A]"));
        assert_eq!(odd.operands, parsed("LDS R1, [R2+0xa]").operands);
    }

    #[test]
    fn a_register_that_cannot_be_placed_makes_the_instruction_unknown() {
        for text in ["MOV R300, R1", "LDS R1, [R2*4]", "@R0 EXIT", "@P9 EXIT"] {
            assert_eq!(parsed(text).opcode.row, None, "{text}");
        }
    }
}
