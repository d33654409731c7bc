//! Spells an instruction as nvdisasm does.

use std::fmt::Write;

use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::Traits;
use crate::model::{
    Address, Bank, Constant, Counter, CounterSet, Guard, Inst, Marks, Offset, Operand, RegFile,
    Register, Style, Symbol, SymbolPart, Term, TermUsage, Value,
};

pub const QUIET_BIT: u64 = 1 << 51;
pub const QUIET_NAN: f64 = f64::from_bits(f64::INFINITY.to_bits() | QUIET_BIT);
pub const SIGNALLING_NAN: f64 = f64::from_bits(f64::INFINITY.to_bits() | 1);

pub fn instruction(inst: &Inst, out: &mut String) {
    if let Some(guard) = inst.guard {
        self::guard(inst, guard, out);
    }
    out.push_str(inst.name());
    out.push_str(inst.modifiers.spelled());
    for (position, operand) in inst.operands.iter().enumerate() {
        if position > 0 && !operand.style.contains(Style::NO_COMMA) {
            out.push(',');
        }
        out.push(' ');
        self::operand(operand, out);
    }
}

fn guard(inst: &Inst, guard: Guard, out: &mut String) {
    match guard {
        Guard::If(predicate, value) => {
            out.push_str(if value { "@" } else { "@!" });
            out.push_str(predicate.file().prefix().unwrap_or_default());
            decimal(predicate.number(), out);
        }
        Guard::Never if opcodes::row(inst.opcode).has(Traits::UNIFORM_GUARD) => {
            out.push_str("@!UPT")
        }
        Guard::Never => out.push_str("@!PT"),
    }
    out.push(' ');
}

pub fn operand(operand: &Operand, out: &mut String) {
    if operand.marks.is_empty() && operand.suffixes.is_empty() {
        return value(operand, out);
    }
    let signs = [
        (Marks::NOT, '!'),
        (Marks::NEGATE, '-'),
        (Marks::INVERT, '~'),
        (Marks::ABSOLUTE, '|'),
    ];
    for (mark, sign) in signs {
        if operand.marks.contains(mark) {
            out.push(sign);
        }
    }
    value(operand, out);
    let bar = if operand.marks.contains(Marks::ABSOLUTE) {
        "|"
    } else {
        ""
    };
    let reuse = if operand.marks.contains(Marks::REUSE) {
        ".reuse"
    } else {
        ""
    };
    let suffixes = operand.suffixes.spelled();
    let tail = if operand.style.contains(Style::SUFFIX_INSIDE) {
        [suffixes, bar, reuse]
    } else if operand.style.contains(Style::REUSE_LAST) {
        [bar, suffixes, reuse]
    } else {
        [bar, reuse, suffixes]
    };
    out.extend(tail);
}

fn value(operand: &Operand, out: &mut String) {
    match operand.value {
        Value::Register(named) => register(named, out),
        Value::Integer(magnitude) => hex(magnitude, out),
        Value::Float(number) => float(number, out),
        Value::Constant(place) => constant(&place, operand.style, out),
        Value::Address(place) => address(&place, out),
        Value::Symbol(named) => symbol(named, out),
        Value::Counter(Counter::WARPGROUP) => out.push_str("gsb0"),
        Value::Counter(barrier) => {
            out.push_str("SB");
            out.push(barrier.symbol());
        }
        Value::Counters(barriers) => counters(barriers, out),
        Value::Keyword(text) | Value::Verbatim(text) => out.push_str(text.as_str()),
        Value::Range { .. } | Value::Distance { .. } | Value::WaitCount { .. } => {
            debug_assert!(false, "only AMD has an operand like {operand:?}")
        }
    }
}

fn register(register: Register, out: &mut String) {
    out.push_str(register.file.prefix().unwrap_or_default());
    match register.reg() {
        Some(reg) => decimal(reg.number(), out),
        None if matches!(register.file, RegFile::General | RegFile::Uniform) => out.push('Z'),
        None => out.push('T'),
    }
}

/// `write!` would take several times as long, and a search prints every instruction of a cubin.
fn decimal(number: u16, out: &mut String) {
    if number >= 10 {
        decimal(number / 10, out);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}

fn hex(number: u64, out: &mut String) {
    out.push_str("0x");
    let digits = number.max(1).ilog2() / 4 + 1;
    for place in (0..digits).rev() {
        let digit = (number >> (4 * place)) & 0xf;
        out.push(char::from(b"0123456789abcdef"[digit as usize]));
    }
}

/// As C's `%.20g`, but as `%.20e` from 1e9 up.
fn float(number: f64, out: &mut String) {
    if !number.is_finite() {
        out.push(if number.is_sign_negative() { '-' } else { '+' });
        out.push_str(if number.is_infinite() {
            "INF"
        } else if number.to_bits() & QUIET_BIT != 0 {
            "QNAN"
        } else {
            "SNAN"
        });
        return;
    }
    if number == 0.0 {
        return out.push_str(if number.is_sign_negative() {
            "-0.0"
        } else {
            "0"
        });
    }
    let is_large = number.abs() >= 1e9;
    if !is_large && number.fract() == 0.0 {
        let _ = write!(out, "{}", number as i64);
        return;
    }
    let scientific = if is_large {
        format!("{number:.20e}")
    } else {
        format!("{number:.19e}")
    };
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or_default();
    if is_large {
        let _ = write!(out, "{mantissa}e{exponent:+03}");
    } else if exponent < -4 {
        let _ = write!(out, "{}e{exponent:+03}", without_trailing_zeros(mantissa));
    } else {
        let decimals = (19 - exponent) as usize;
        out.push_str(without_trailing_zeros(&format!("{number:.decimals$}")));
    }
}

fn without_trailing_zeros(decimal: &str) -> &str {
    decimal.trim_end_matches('0').trim_end_matches('.')
}

fn constant(constant: &Constant, style: Style, out: &mut String) {
    match constant.bank {
        Bank::Number(number) => {
            out.push_str("c[");
            hex(number.into(), out);
            out.push(']');
        }
        Bank::Bindless(pair) => {
            out.push_str("cx[");
            register(pair, out);
            out.push(']');
        }
        Bank::Unlinked => out.push('c'),
    }
    if style.contains(Style::SPACED_BANK) {
        out.push(' ');
    }
    let usage = TermUsage::Plain;
    let index = constant.index.map(|register| Term { register, usage });
    sum([index, None], constant.offset, out);
}

fn address(address: &Address, out: &mut String) {
    if let Some(pair) = address.descriptor {
        out.push_str("desc[");
        register(pair, out);
        out.push(']');
    }
    out.push_str(address.kind.into());
    sum([address.base, address.uniform], address.offset, out);
}

/// `[R2.64+UR4+-0x10]`. A zero offset is left out, unless it stands alone.
fn sum(terms: [Option<Term>; 2], offset: Offset, out: &mut String) {
    out.push('[');
    let mut separator = "";
    for term in terms.into_iter().flatten() {
        out.push_str(separator);
        register(term.register, out);
        out.push_str(term.usage.into());
        separator = "+";
    }
    match offset {
        Offset::Bytes(0) if !separator.is_empty() => {}
        Offset::Bytes(bytes) => {
            out.push_str(separator);
            if bytes < 0 {
                out.push('-');
            }
            hex(bytes.unsigned_abs().into(), out);
        }
        Offset::Symbol(named) => {
            out.push_str(separator);
            symbol(named, out);
        }
    }
    out.push(']');
}

fn symbol(symbol: Symbol, out: &mut String) {
    out.push_str(match symbol.part {
        SymbolPart::Whole => "`(",
        SymbolPart::Low32 => "32@lo(",
        SymbolPart::High32 => "32@hi(",
    });
    out.push_str(symbol.name.as_str());
    out.push(')');
}

/// `{3,2}`: the highest comes first.
fn counters(barriers: CounterSet, out: &mut String) {
    let mut numbers: Vec<String> = barriers
        .iter()
        .map(|barrier| barrier.symbol().into())
        .collect();
    numbers.reverse();
    let _ = write!(out, "{{{}}}", numbers.join(","));
}
