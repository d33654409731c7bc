//! Evaluates the integer expressions of LLVM's assembler.

use std::cell::Cell;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub enum Definition<'a> {
    Value(i64),
    /// It names a symbol that is set further down, or one that is no number.
    Expression(&'a str),
}

pub type Definitions<'a> = FxHashMap<&'a str, Definition<'a>>;

/// The binary operators, each with its precedence. Unlike in C, `|` and `&` bind tighter than `+`, and
/// a shift as tightly as `*`. A longer spelling comes before the one that it starts with.
#[rustfmt::skip]
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1), ("&&", 2),
    ("<<", 6), (">>", 6),
    ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<", 3), (">", 3),
    ("+", 4), ("-", 4),
    ("|", 5), ("^", 5), ("&", 5),
    ("*", 6), ("/", 6), ("%", 6),
];

/// Ends the evaluation of symbols that are defined in a circle, before the stack is full.
const MOST_TERMS: u32 = 1000;

/// The value of the expression that the text starts with, and what follows it.
pub fn leading<'t>(text: &'t str, definitions: &Definitions) -> Option<(i64, &'t str)> {
    let evaluator = Evaluator {
        definitions,
        terms_left: Cell::new(MOST_TERMS),
    };
    evaluator.expression(text, 0)
}

/// The value of a text that is one expression and nothing else.
pub fn whole(text: &str, definitions: &Definitions) -> Option<i64> {
    let (value, rest) = leading(text, definitions)?;
    rest.trim_ascii().is_empty().then_some(value)
}

/// The name or the number that the text starts with.
pub fn leading_word(text: &str) -> &str {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
    &text[..text.bytes().take_while(is_part).count()]
}

struct Evaluator<'a> {
    definitions: &'a Definitions<'a>,
    terms_left: Cell<u32>,
}

impl Evaluator<'_> {
    /// Takes the operators that bind tighter than `precedence`.
    fn expression<'t>(&self, text: &'t str, precedence: u8) -> Option<(i64, &'t str)> {
        let (mut value, mut rest) = self.term(text)?;
        loop {
            let next = rest.trim_ascii_start();
            let found = OPERATORS.iter().find(|(sign, _)| next.starts_with(sign));
            match found {
                Some(&(sign, own_precedence)) if own_precedence > precedence => {
                    let (right, after) = self.expression(&next[sign.len()..], own_precedence)?;
                    value = apply(sign, value, right)?;
                    rest = after;
                }
                _ => return Some((value, rest)),
            }
        }
    }

    fn term<'t>(&self, text: &'t str) -> Option<(i64, &'t str)> {
        self.terms_left.set(self.terms_left.get().checked_sub(1)?);
        let text = text.trim_ascii_start();
        if let Some(inside) = text.strip_prefix('(') {
            let (value, rest) = self.expression(inside, 0)?;
            return Some((value, rest.trim_ascii_start().strip_prefix(')')?));
        }
        if let Some(operand) = text.strip_prefix(['-', '+', '~', '!']) {
            let (value, rest) = self.term(operand)?;
            let value = match text.as_bytes()[0] {
                b'-' => value.wrapping_neg(),
                b'~' => !value,
                b'!' => i64::from(value == 0),
                _ => value,
            };
            return Some((value, rest));
        }
        let word = leading_word(text);
        let value = if word.starts_with(|first: char| first.is_ascii_digit()) {
            number(word)?
        } else {
            self.symbol(word)?
        };
        Some((value, &text[word.len()..]))
    }

    fn symbol(&self, name: &str) -> Option<i64> {
        match *self.definitions.get(name)? {
            Definition::Value(value) => Some(value),
            Definition::Expression(text) => {
                let (value, rest) = self.expression(text, 0)?;
                rest.trim_ascii().is_empty().then_some(value)
            }
        }
    }
}

/// `12`, `0x1f`, `0b101`, or in octal `017`.
fn number(word: &str) -> Option<i64> {
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (&word[1..], 8),
        _ => (word, 10),
    };
    Some(u64::from_str_radix(digits, radix).ok()? as i64)
}

fn apply(sign: &str, a: i64, b: i64) -> Option<i64> {
    // A comparison that holds has all bits set.
    let truth = |holds: bool| -i64::from(holds);
    Some(match sign {
        "||" => i64::from(a != 0 || b != 0),
        "&&" => i64::from(a != 0 && b != 0),
        "==" => truth(a == b),
        "!=" | "<>" => truth(a != b),
        "<=" => truth(a <= b),
        ">=" => truth(a >= b),
        "<" => truth(a < b),
        ">" => truth(a > b),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_shl(b.try_into().ok()?)?,
        ">>" => (a as u64).checked_shr(b.try_into().ok()?)? as i64,
        _ => return None,
    })
}
