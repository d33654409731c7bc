//! Reads one word of an instruction as an operand or a setting.

use super::registers::{self, is_name_byte, is_symbol_byte};
use crate::isa::text::hex;
use crate::model::{
    Counter, Marks, Name, Operand, Setting, SettingValue, Style, Symbol, SymbolPart, Value,
};

/// How the names of the registers start that no analysis follows.
pub const UNTRACKED_REGISTERS: [&str; 5] = ["ttmp", "flat_scratch", "xnack_mask", "tba", "tma"];

#[rustfmt::skip]
const KEYWORDS: [&str; 8] = [
    "off", "null", "lds_direct", "shared_base", "shared_limit", "private_base", "private_limit", "pops_exiting_wave_id",
];

/// Reads `12`, `-1` or `0x1f`.
pub fn number(text: &str) -> Option<i64> {
    hex(text).or_else(|| text.parse().ok())
}

/// A register, with what is done to its value: `v1`, `-|v1|`, `sext(v1)`.
pub fn register(word: &str) -> Option<Operand> {
    const WRAPPERS: [(&str, &str, Marks); 5] = [
        ("-", "", Marks::NEGATE),
        ("neg(", ")", Marks::NEGATE),
        ("|", "|", Marks::ABSOLUTE),
        ("abs(", ")", Marks::ABSOLUTE),
        ("sext(", ")", Marks::SIGN_EXTEND),
    ];
    let mut marks = Marks::empty();
    let mut inner = word;
    for (open, close, mark) in WRAPPERS {
        if let Some(rest) = inner.strip_prefix(open) {
            inner = rest.strip_suffix(close)?;
            marks |= mark;
        }
    }
    let mut operand = registers::whole(inner)?;
    operand.marks |= marks;
    Some(operand)
}

/// `[v4, v9, v[2:3]]`, with which an image instruction takes its address from scattered registers.
pub fn register_list(word: &str) -> Option<Vec<Operand>> {
    let inside = word.strip_prefix('[')?.strip_suffix(']')?;
    let mut list: Vec<Operand> = inside
        .split(',')
        .map(|item| register(item.trim_ascii()))
        .collect::<Option<_>>()?;
    for operand in &mut list[1..] {
        operand.marks |= Marks::CONTINUES_LIST;
    }
    Some(list)
}

/// An integer or a float.
pub fn immediate(word: &str) -> Option<Operand> {
    // `lit(0)` asks for a literal word where the encoding could hold the number itself.
    if let Some(literal) = word.strip_prefix("lit(").or(word.strip_prefix("lit64(")) {
        return plain_number(literal.strip_suffix(')')?);
    }
    plain_number(word)
}

fn plain_number(word: &str) -> Option<Operand> {
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let mut operand = if let Some(digits) = unsigned.strip_prefix("0x") {
        Operand::new(Value::Integer(u64::from_str_radix(digits, 16).ok()?))
    } else if let Ok(magnitude) = unsigned.parse() {
        let mut decimal = Operand::new(Value::Integer(magnitude));
        decimal.style |= Style::DECIMAL;
        decimal
    } else {
        return Some(Operand::new(Value::Float(word.parse().ok()?)));
    };
    operand.marks.set(Marks::NEGATE, word.starts_with('-'));
    Some(operand)
}

/// `vmcnt(2)`
pub fn wait_count(word: &str) -> Option<Operand> {
    let (name, count) = word.strip_suffix(')')?.split_once('(')?;
    Some(Operand::new(Value::WaitCount {
        counter: Counter::named(name.strip_suffix("_sat").unwrap_or(name))?,
        allowed: number(count.trim_ascii())?,
    }))
}

/// An operand that is neither a register nor a number.
pub fn other(word: &str) -> Operand {
    let value = if is_keyword(word) {
        Value::Keyword(Name::new(word))
    } else if word.bytes().all(is_symbol_byte) || word.contains('@') {
        Value::Symbol(Symbol {
            name: Name::new(word),
            part: SymbolPart::Whole,
        })
    } else if let Some(distance) = distance(word) {
        distance
    } else {
        Value::Verbatim(Name::new(word))
    };
    Operand::new(value)
}

/// `off`, `ttmp[4:5]`, or a word with named fields such as `sendmsg(MSG_INTERRUPT)`.
pub fn is_keyword(word: &str) -> bool {
    let has_fields = match word.split_once('(') {
        Some((name, fields)) => is_name(name) && fields.ends_with(')'),
        None => false,
    };
    let is_untracked = UNTRACKED_REGISTERS.iter().any(|it| word.starts_with(it));
    KEYWORDS.contains(&word) || word.starts_with("src_") || is_untracked || has_fields
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(is_name_byte)
}

/// `(.LBB0_3-.Lpost_getpc0)&4294967295`, which a long branch adds to the program counter.
fn distance(word: &str) -> Option<Value> {
    let (difference, part) = match word.strip_prefix('(') {
        Some(rest) => match rest.rsplit_once(')')? {
            (difference, "") => (difference, SymbolPart::Whole),
            (difference, ">>32") => (difference, SymbolPart::High32),
            (difference, mask) if number(mask.strip_prefix('&')?)? == i64::from(u32::MAX) => {
                (difference, SymbolPart::Low32)
            }
            _ => return None,
        },
        None => (word, SymbolPart::Whole),
    };
    let (to, from) = difference.split_once('-')?;
    let is_label = |text: &str| !text.is_empty() && text.bytes().all(is_symbol_byte);
    if !is_label(to) || !is_label(from) {
        return None;
    }
    Some(Value::Distance {
        to: Name::new(to),
        from: Name::new(from),
        part,
    })
}

/// `offset:16`, `op_sel:[0,1]` or `dst_sel:WORD_1`; `None` for a flag such as `glc`.
pub fn setting(word: &str, flags_before: u8) -> Option<Setting> {
    let (name, text) = word.split_once(':')?;
    if !is_name(name) {
        return None;
    }
    let value = if let Some(number) = number(text) {
        SettingValue::Integer(number)
    } else if let Some(list) = number_list(text) {
        list
    } else {
        SettingValue::Word(Name::new(text))
    };
    Some(Setting {
        name: Name::new(name),
        value,
        is_hex: text.starts_with("0x"),
        flags_before,
    })
}

/// `[0,1,0]`
fn number_list(text: &str) -> Option<SettingValue> {
    let mut items = [0; SettingValue::LONGEST_LIST];
    let mut length = 0;
    for item in text.strip_prefix('[')?.strip_suffix(']')?.split(',') {
        *items.get_mut(usize::from(length))? = item.trim_ascii().parse().ok()?;
        length += 1;
    }
    Some(SettingValue::List { items, length })
}
