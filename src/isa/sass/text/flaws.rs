//! Tells a line that is an instruction and nothing else from one with a remark, a second column, or a
//! register that goes by a name.

use rustc_hash::FxHashSet;

use super::{parse, split};
use crate::isa::facts::{EXTRA_WORDS, Flaw};
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Row, Transfer};
use crate::isa::text::hex;
use crate::model::{Inst, Operand, Reg, Style, Unit, Value};

const NAMED: Flaw = "an operand is no register or number; assemble a source that names its registers, and open the cubin";

pub fn first_in(inst: &Inst, labels: &FxHashSet<&str>) -> Option<Flaw> {
    // An unknown opcode is flagged as such, and what it takes is not known.
    let row = match inst.opcode.row {
        Some(_) => opcodes::row(inst.opcode),
        None => opcodes::row(opcodes::find(inst.name())?),
    };
    let mut previous = None;
    for operand in &inst.operands {
        if operand.style.contains(Style::NO_COMMA)
            && !needs_no_comma(operand, previous, row, labels)
        {
            return Some(EXTRA_WORDS);
        }
        if row.transfer == Transfer::Exit && !is_condition(operand) {
            return Some(EXTRA_WORDS);
        }
        let is_understood = match operand.value {
            Value::Keyword(word) | Value::Verbatim(word) if is_target(word.as_str(), row) => true,
            Value::Keyword(word) | Value::Verbatim(word)
                if is_number_with_suffix(word.as_str()) =>
            {
                true
            }
            Value::Keyword(word) => is_keyword(word.as_str(), inst, row),
            Value::Verbatim(text) => is_made_of_known_words(text.as_str()),
            _ => true,
        };
        if !is_understood {
            return Some(NAMED);
        }
        previous = Some(operand);
    }
    None
}

/// A predicate, or before Volta a test of the condition code.
fn is_condition(operand: &Operand) -> bool {
    let reg = operand.register().and_then(|it| it.reg());
    operand.is_predicate()
        || reg == Some(Reg::CC)
        || operand.word().is_some_and(|it| it.starts_with("CC"))
}

/// The target in `RET R4 0x0`, or the address that a profiler prints after a label.
fn needs_no_comma(
    operand: &Operand,
    previous: Option<&Operand>,
    row: &Row,
    labels: &FxHashSet<&str>,
) -> bool {
    let is_place = match operand.value {
        Value::Integer(_) | Value::Symbol(_) => true,
        _ => operand.word().is_some_and(|word| labels.contains(word)),
    };
    let follows_place = matches!(previous.map(|it| it.value), Some(Value::Integer(_)));
    row.transfer != Transfer::None && is_place && !follows_place
}

/// A label, which a fragment need not define.
fn is_target(word: &str, row: &Row) -> bool {
    let takes_label = matches!(
        row.transfer,
        Transfer::Names | Transfer::Branch | Transfer::Call | Transfer::Push(_)
    );
    takes_label
        && word
            .bytes()
            .all(|byte| split::is_word_byte(byte) || byte == b'.')
}

fn is_keyword(word: &str, inst: &Inst, row: &Row) -> bool {
    const ANYWHERE: [&str; 4] = ["PR", "UPR", "CC", "Rpc"];
    const WITH_OWN_WORDS: [&str; 6] = ["FSWZADD", "FSWZ", "BMOV", "PIXLD", "IPA", "CCTL"];
    let first_part = &word[..split::length_before(word, b'.')];
    let has_own_words = row.unit == Unit::Texture || WITH_OWN_WORDS.contains(&inst.name());
    let is_in_capitals = !word.contains(|c: char| c.is_ascii_lowercase());
    word.starts_with("SR") || ANYWHERE.contains(&first_part) || (has_own_words && is_in_capitals)
}

/// Whether text that fits no kind of operand is still an address, a symbol or a register.
fn is_made_of_known_words(text: &str) -> bool {
    const BEFORE_BRACKETS: [&str; 7] = ["c", "cx", "a", "desc", "gdesc", "idesc", "tmem"];
    let is_known = |word: &str| {
        parse::is_spelled_like_register(word)
            || BEFORE_BRACKETS.contains(&word)
            || word.starts_with(|first: char| first.is_ascii_digit())
    };
    let is_symbol = text.contains("`(") || text.contains("32@");
    let spans = split::word_spans(text);
    let has_shape = text.contains('[')
        || parse::is_spelled_like_register(text.trim_matches(['-', '|', '!', '~']));
    is_symbol || (has_shape && spans.into_iter().all(|span| is_known(&text[span])))
}

/// Before Volta, a negated immediate prints as `0.5.NEG`.
fn is_number_with_suffix(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(number, suffix)| {
        let is_number = number.parse::<f64>().is_ok() || hex(number).is_some();
        is_number && !suffix.is_empty() && suffix.bytes().all(|it| it.is_ascii_uppercase())
    })
}
