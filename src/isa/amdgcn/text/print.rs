//! Spells an instruction as LLVM does.

use std::fmt::Write;

use crate::model::{
    Inst, Marks, Operand, Reg, RegFile, Setting, SettingValue, Style, SymbolPart, Value,
};

pub fn instruction(inst: &Inst, out: &mut String) {
    match inst.halves.as_deref() {
        Some([first, second]) => {
            operation(first, out);
            out.push_str(" :: ");
            operation(second, out);
        }
        None => operation(inst, out),
    }
}

fn operation(inst: &Inst, out: &mut String) {
    out.push_str(inst.name());
    let written = inst
        .operands
        .chunk_by(|_, next| next.marks.contains(Marks::CONTINUES_LIST));
    for (position, group) in written.enumerate() {
        if position > 0 && !group[0].style.contains(Style::NO_COMMA) {
            out.push(',');
        }
        out.push(' ');
        match group {
            [single] => operand(single, out),
            several => list(several, ", ", operand, out),
        }
    }
    modifiers(inst, out);
}

fn list<T>(items: &[T], separator: &str, print_item: fn(&T, &mut String), out: &mut String) {
    out.push('[');
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            out.push_str(separator);
        }
        print_item(item, out);
    }
    out.push(']');
}

/// The flags, with each setting in its place among them.
fn modifiers(inst: &Inst, out: &mut String) {
    let mut settings = inst.settings.iter().peekable();
    for (position, flag) in inst.modifiers.spellings().iter().enumerate() {
        while let Some(next) = settings.next_if(|it| usize::from(it.flags_before) <= position) {
            setting(next, out);
        }
        out.push(' ');
        out.push_str(flag);
    }
    for next in settings {
        setting(next, out);
    }
}

fn setting(setting: &Setting, out: &mut String) {
    out.push(' ');
    out.push_str(setting.name.as_str());
    out.push(':');
    match setting.value {
        SettingValue::Integer(number) if setting.is_hex => hex(number as u64, out),
        SettingValue::Integer(number) => signed_decimal(number, out),
        SettingValue::Word(word) => out.push_str(word.as_str()),
        SettingValue::List { items, length } => {
            let print_item = |&item: &u8, out: &mut String| decimal(item.into(), out);
            list(&items[..length.into()], ",", print_item, out);
        }
    }
}

fn operand(operand: &Operand, out: &mut String) {
    if operand.marks.contains(Marks::NEGATE) {
        out.push('-');
    }
    let (open, close) = if operand.marks.contains(Marks::ABSOLUTE) {
        ("|", "|")
    } else if operand.marks.contains(Marks::SIGN_EXTEND) {
        ("sext(", ")")
    } else if operand.marks.contains(Marks::NOT) {
        ("src_", "z")
    } else {
        ("", "")
    };
    out.push_str(open);
    value(operand, out);
    if !operand.suffixes.is_empty() {
        out.push_str(operand.suffixes.spelled());
    }
    out.push_str(close);
}

fn value(operand: &Operand, out: &mut String) {
    match operand.value {
        Value::Range { first, count } => range(first, count, out),
        Value::Integer(number) if operand.style.contains(Style::DECIMAL) => decimal(number, out),
        Value::Integer(number) => hex(number, out),
        Value::Float(number) => {
            // Unlike `{}`, this keeps the `.0` of a whole number.
            let _ = write!(out, "{number:?}");
        }
        Value::WaitCount { counter, allowed } => {
            let _ = write!(out, "{counter}({allowed})");
        }
        Value::Distance { to, from, part } => {
            let _ = match part {
                SymbolPart::Whole => write!(out, "{to}-{from}"),
                SymbolPart::Low32 => write!(out, "({to}-{from})&{}", u32::MAX),
                SymbolPart::High32 => write!(out, "({to}-{from})>>32"),
            };
        }
        Value::Symbol(symbol) => out.push_str(symbol.name.as_str()),
        Value::Keyword(text) | Value::Verbatim(text) => out.push_str(text.as_str()),
        _ => debug_assert!(false, "only NVIDIA has an operand like {operand:?}"),
    }
}

fn range(first: Reg, count: u8, out: &mut String) {
    if first.file() == RegFile::WaveState {
        return wave_state(first, count, out);
    }
    out.push_str(first.file().prefix().unwrap_or_default());
    let low = u64::from(first.number());
    if count == 1 {
        return decimal(low, out);
    }
    out.push('[');
    decimal(low, out);
    out.push(':');
    decimal(low + u64::from(count) - 1, out);
    out.push(']');
}

fn wave_state(first: Reg, count: u8, out: &mut String) {
    match (first, count) {
        (Reg::VCC, 2) => out.push_str("vcc"),
        (Reg::EXEC, 2) => out.push_str("exec"),
        (Reg::SCC, _) => out.push_str("src_scc"),
        _ => {
            let _ = write!(out, "{first}");
        }
    }
}

/// `write!` would take several times as long, and every instruction of a listing is printed once.
fn decimal(number: u64, out: &mut String) {
    if number >= 10 {
        decimal(number / 10, out);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}

fn signed_decimal(number: i64, out: &mut String) {
    if number < 0 {
        out.push('-');
    }
    decimal(number.unsigned_abs(), out);
}

fn hex(number: u64, out: &mut String) {
    let _ = write!(out, "{number:#x}");
}
