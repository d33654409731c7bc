//! The symbols that `.set` and `=` define, and the numbers that they stand for in an instruction.

use std::fmt::Write;

use super::expression::{self, Definition, Definitions, leading_word};
use super::line::{assignment, split_comment};
use crate::isa::amdgcn;
use crate::load::listing::text::lines;
use crate::model::RegFile;

/// The assembler keeps these at one more than the highest register that has been named.
const NEXT_FREE: [(&str, RegFile); 2] = [
    (".amdgcn.next_free_vgpr", RegFile::Vector),
    (".amdgcn.next_free_sgpr", RegFile::Scalar),
];

pub struct Symbols<'a> {
    definitions: Definitions<'a>,
    counts_registers: bool,
    /// An instruction has named a symbol.
    pub are_used: bool,
}

impl<'a> Symbols<'a> {
    /// Until its line is reached, a symbol has the value that it is first given.
    pub fn of(text: &'a str) -> Symbols<'a> {
        let mut definitions = Definitions::default();
        for (name, _) in NEXT_FREE {
            definitions.insert(name, Definition::Value(0));
        }
        for (_, line) in lines(text) {
            let line = line.trim_ascii();
            if (line.starts_with('.') || line.contains('='))
                && let Some((name, value)) = assignment(split_comment(line).0)
            {
                definitions
                    .entry(name)
                    .or_insert(Definition::Expression(value));
            }
        }
        Symbols {
            definitions,
            counts_registers: text.contains(".amdgcn.next_free_"),
            are_used: false,
        }
    }

    pub fn set(&mut self, name: &'a str, expression: &'a str) {
        let definition = match self.value_of(expression) {
            Some(value) => Definition::Value(value),
            None => Definition::Expression(expression),
        };
        self.definitions.insert(name, definition);
    }

    pub fn value_of(&self, expression: &str) -> Option<i64> {
        expression::whole(expression, &self.definitions)
    }

    /// Takes an instruction whose expressions have been replaced.
    pub fn count_registers(&mut self, instruction: &str) {
        if !self.counts_registers {
            return;
        }
        let named = amdgcn::named_registers(instruction);
        for (name, file) in NEXT_FREE {
            if let Some(highest) = (named & file.regs()).iter().last() {
                let so_far = self.value_of(name).unwrap_or(0);
                let next_free = so_far.max(i64::from(highest.number()) + 1);
                self.definitions.insert(name, Definition::Value(next_free));
            }
        }
    }

    /// Appends the operands and modifiers to `out`, with a number in place of each expression.
    pub fn substitute(&mut self, operands: &str, out: &mut String) {
        let mut rest = operands;
        let mut expects_value = true;
        let mut depth = 0_u32;
        while let Some(first) = rest.chars().next() {
            if first.is_ascii_whitespace() {
                rest = rest.trim_ascii_start();
                // The assembler takes `offset: 4` and `vmcnt (0)`.
                let is_inside_word =
                    out.ends_with(':') || (out.ends_with("cnt") && rest.starts_with('('));
                if !is_inside_word {
                    out.push(' ');
                }
                continue;
            }
            if expects_value && let Some(after) = self.put_value(rest, depth, out) {
                rest = after;
                expects_value = false;
                continue;
            }
            match first {
                '(' | '[' => depth += 1,
                ')' | ']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            expects_value = matches!(first, ',' | '(' | '[' | ':');
            let length = leading_word(rest).len().max(first.len_utf8());
            out.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }

    /// Appends the value of the expression that the text starts with, and returns what follows it.
    fn put_value<'t>(&mut self, text: &'t str, depth: u32, out: &mut String) -> Option<&'t str> {
        let (value, rest) = expression::leading(text, &self.definitions)?;
        let written = &text[..text.len() - rest.len()];
        let unsigned = written.trim_start_matches('-');
        let is_name = !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '(');
        // A register, a function or a setting wins over a symbol of its name.
        let is_other_word = rest.starts_with(['(', '[', '@'])
            || (depth == 0 && (rest.starts_with(':') || amdgcn::is_register(unsigned)));
        if is_name && is_other_word {
            return None;
        }
        let is_octal = unsigned.starts_with('0') && unsigned.len() > 1 && !unsigned.contains('x');
        if amdgcn::number(written) == Some(value) && !is_octal {
            out.push_str(written);
        } else {
            self.are_used |= expression::whole(written, &Definitions::default()).is_none();
            let _ = write!(out, "{value}");
        }
        Some(rest)
    }
}
