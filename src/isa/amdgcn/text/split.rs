//! Cuts an instruction's text into its operations, and an operation into its words.

use crate::isa::amdgcn::table::opcodes::DUAL_PREFIX;

/// The two operations of a VOPD line; `None` for any other line.
pub fn vopd_halves(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with(DUAL_PREFIX) {
        return None;
    }
    let (first, second) = text.split_once("::")?;
    Some((first, second.trim_start()))
}

/// The opcode's name, and the words after it.
pub fn operation(text: &str) -> (&str, Words<'_>) {
    let name_end = text.bytes().take_while(|&byte| byte != b' ').count();
    (&text[..name_end], Words { text, at: name_end })
}

/// An operand or a modifier.
pub struct Word<'a> {
    pub text: &'a str,
    /// Where it starts in the operation's text.
    pub start: usize,
    pub follows_comma: bool,
}

/// Commas and spaces part the words, except inside brackets: `hwreg(HW_REG_MODE, 0, 1)` is one word.
pub struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        let bytes = self.text.as_bytes();
        let mut follows_comma = false;
        while matches!(bytes.get(self.at)?, b',' | b' ') {
            follows_comma |= bytes[self.at] == b',';
            self.at += 1;
        }
        let start = self.at;
        let mut depth = 0_u32;
        for byte in &bytes[start..] {
            match byte {
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.saturating_sub(1),
                b',' | b' ' if depth == 0 => break,
                _ => {}
            }
            self.at += 1;
        }
        Some(Word {
            text: &self.text[start..self.at],
            start,
            follows_comma,
        })
    }
}
