//! Cuts the text `@P0 OP.MOD a, b, c` into its parts, without reading them.

use std::ops::Range;

use smallvec::SmallVec;

pub struct Parts<'a> {
    /// Without the `@`.
    pub guard: Option<&'a str>,
    pub opcode: &'a str,
    /// With their dots.
    pub modifiers: &'a str,
    /// Where each operand stands in the text.
    pub operands: SmallVec<[Range<usize>; 8]>,
}

/// Takes text with single spaces.
pub fn parts(text: &str) -> Parts<'_> {
    let mut guard = None;
    let mut rest = text;
    if let Some(guarded) = text.strip_prefix('@') {
        let (predicate, after) = guarded.split_at(length_before(guarded, b' '));
        guard = Some(predicate);
        rest = after.trim_ascii_start();
    }
    let mnemonic = &rest[..length_before(rest, b' ')];
    let (opcode, modifiers) = mnemonic.split_at(length_before(mnemonic, b'.'));
    let mnemonic_end = text.len() - rest.len() + mnemonic.len();
    Parts {
        guard,
        opcode,
        modifiers,
        operands: operand_spans(text, mnemonic_end),
    }
}

/// The whole length, where the byte does not occur.
pub fn length_before(text: &str, wanted: u8) -> usize {
    text.bytes()
        .position(|byte| byte == wanted)
        .unwrap_or(text.len())
}

/// Operands end at a comma, or at a space after a register or a label, as in `RET R4 0x0`.
fn operand_spans(text: &str, from: usize) -> SmallVec<[Range<usize>; 8]> {
    let bytes = text.as_bytes();
    let mut spans = SmallVec::new();
    let mut start = from;
    let mut depth = 0_u32;
    for at in from..bytes.len() {
        match bytes[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b' ' if at == start => start += 1,
            // `c[0x0] [0x8]` is one operand.
            b' ' if bytes.get(at + 1) == Some(&b'[') => {}
            b',' | b' ' if depth == 0 => {
                if start < at {
                    spans.push(start..at);
                }
                start = at + 1;
            }
            _ => {}
        }
    }
    if start < bytes.len() {
        spans.push(start..bytes.len());
    }
    spans
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// Where each word of an operand stands in it, without suffixes such as `.B1`, and up to any symbol.
pub fn word_spans(operand: &str) -> Vec<Range<usize>> {
    // What follows a parenthesis is a symbol, however much it looks like a register.
    let bytes = &operand.as_bytes()[..length_before(operand, b'(')];
    let mut spans = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let length = bytes[at..]
            .iter()
            .take_while(|byte| is_word_byte(**byte))
            .count();
        let is_suffix = at > 0 && bytes[at - 1] == b'.';
        if length > 0 && !is_suffix {
            spans.push(at..at + length);
        }
        at += length.max(1);
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operands(text: &str) -> Vec<&str> {
        let spans = parts(text).operands.into_iter();
        spans.map(|span| &text[span]).collect()
    }

    #[test]
    fn operands_split_at_commas_and_bare_spaces() {
        assert_eq!(
            operands("RET.REL.NODEC R4 `(k(int, float))"),
            ["R4", "`(k(int, float))"]
        );
        assert_eq!(
            operands("@!P0 XMAD R1, R2, c[0x0] [0x8], RZ"),
            ["R1", "R2", "c[0x0] [0x8]", "RZ"]
        );
        assert_eq!(
            operands("DEPBAR.LE SB0, 0x1, {3,2}"),
            ["SB0", "0x1", "{3,2}"]
        );
        assert!(operands("@P0 EXIT").is_empty());
    }
}
