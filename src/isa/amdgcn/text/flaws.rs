//! Tells a line that is an instruction and nothing else from one with a remark, a second column, or a
//! symbol that is not defined.

use rustc_hash::FxHashSet;

use super::operands;
use super::registers::{is_name_byte, is_symbol_byte};
use crate::isa::amdgcn::table::row::{Path, Row, Traits, Transfer, WaitsFor};
use crate::isa::amdgcn::table::{modifiers, opcodes};
use crate::isa::facts::{EXTRA_WORDS, Flaw};
use crate::model::{Inst, Operand, RegFile, SettingValue, Style, Unit, Value};

const UNDEFINED: Flaw = "an operand is no register, number or label; is a .set or a macro missing?";

pub fn first_in(inst: &Inst, labels: &FxHashSet<&str>) -> Option<Flaw> {
    let mut operations = inst.written_operations().iter();
    operations.find_map(|operation| in_operation(operation, labels))
}

fn in_operation(inst: &Inst, labels: &FxHashSet<&str>) -> Option<Flaw> {
    let row = opcodes::row_by_name(inst.opcode);
    // An unknown opcode is flagged as such, and what it takes is not known.
    if row.unit == Unit::Unknown {
        return None;
    }
    for flag in inst.modifiers.spellings() {
        if !modifiers::is_flag(flag, row) && !is_field(flag, row) {
            return Some(EXTRA_WORDS);
        }
    }
    for setting in &inst.settings {
        if !modifiers::is_setting(setting.name.as_str()) {
            return Some(EXTRA_WORDS);
        }
        if let SettingValue::Word(word) = setting.value
            && !is_setting_word(word.as_str())
        {
            return Some(UNDEFINED);
        }
    }
    for (position, operand) in inst.operands.iter().enumerate() {
        let needs_no_comma = matches!(operand.value, Value::WaitCount { .. })
            || (row.path == Path::Export && position == 1);
        let is_second_target = row.transfer == Transfer::Branch && position > 0;
        let is_vector = operand
            .plain_range()
            .is_some_and(|(first, _)| first.file() == RegFile::Vector);
        let is_out_of_place = is_second_target || (is_vector && inst.name().starts_with("s_"));
        if (operand.style.contains(Style::NO_COMMA) && !needs_no_comma) || is_out_of_place {
            return Some(EXTRA_WORDS);
        }
        if !is_understood(operand, position, row, labels) {
            return Some(UNDEFINED);
        }
    }
    None
}

/// `instid0(VALU_DEP_1)`, or the `|` between two such fields.
fn is_field(word: &str, row: &Row) -> bool {
    let mut fields = word.split(['|', '&']).filter(|field| !field.is_empty());
    row.has(Traits::TAKES_FIELDS) && fields.all(|it| it.ends_with(')') && operands::is_keyword(it))
}

/// `WORD_1`, `[BUF_FMT_32_FLOAT]`, `swizzle(SWAP,16)` or `table@abs32@lo`.
fn is_setting_word(word: &str) -> bool {
    let is_list = word.starts_with('[') && word.ends_with(']');
    let is_name = word.starts_with(char::is_uppercase) && word.bytes().all(is_name_byte);
    is_name || is_list || word.contains('@') || operands::is_keyword(word)
}

/// The names that the assembler or the driver defines are in capitals.
fn is_constant_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && word.contains('_')
        && word
            .bytes()
            .all(|byte| is_name_byte(byte) && !byte.is_ascii_lowercase())
}

fn is_understood(operand: &Operand, position: usize, row: &Row, labels: &FxHashSet<&str>) -> bool {
    let word = match operand.value {
        Value::Range { .. } => return matches!(operand.suffixes.spelled(), "" | ".l" | ".h"),
        Value::WaitCount { .. } | Value::Integer(_) => return true,
        _ if row.waits_for == WaitsFor::Operands => return false,
        Value::Distance { to, .. } => to.as_str(),
        Value::Symbol(symbol) => symbol.name.as_str(),
        Value::Verbatim(text) => text.as_str(),
        _ => return true,
    };
    let is_symbol = word.bytes().all(is_symbol_byte);
    let names_target = matches!(
        row.transfer,
        Transfer::Branch | Transfer::ConditionalBranch | Transfer::Call | Transfer::Relative
    );
    let is_export_target = row.path == Path::Export && position == 0;
    if is_symbol && (names_target || is_export_target) {
        return true;
    }
    let is_attribute = word.starts_with("attr") || matches!(word, "p0" | "p10" | "p20");
    if is_symbol && is_attribute && (row.has(Traits::INTERPOLATES) || row.unit == Unit::Memory) {
        return true;
    }
    let is_source = position > 0 || row.has(Traits::NO_RESULT);
    is_source && (is_address(word, labels) || is_constant(word, row) || is_field(word, row))
}

/// `SCRATCH_RSRC_DWORD0`, which the driver defines, or a number or a keyword with signs: `-|1.0|`.
fn is_constant(word: &str, row: &Row) -> bool {
    let is_scalar = matches!(row.unit, Unit::Uniform | Unit::Control);
    if is_scalar && row.transfer == Transfer::None && word.split('|').all(is_constant_name) {
        return true;
    }
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let inside_bars = unsigned
        .strip_prefix('|')
        .and_then(|it| it.strip_suffix('|'));
    let bare = inside_bars.unwrap_or(unsigned);
    operands::immediate(bare).is_some() || operands::is_keyword(bare)
}

/// A symbol with a relocation, or an expression that starts with a label.
fn is_address(word: &str, labels: &FxHashSet<&str>) -> bool {
    let expression = word.trim_start_matches(['(', '-']);
    let length = expression
        .bytes()
        .take_while(|&it| is_symbol_byte(it))
        .count();
    let (name, rest) = expression.split_at(length);
    let has_relocation = ["@rel", "@abs", "@got"].iter().any(|it| word.contains(it));
    has_relocation || name.starts_with(".L") || (labels.contains(name) && !rest.starts_with('['))
}
