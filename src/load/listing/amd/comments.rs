//! Takes the block comments out of AMD assembly.

use std::borrow::Cow;

use crate::load::error::LoadError;
use crate::load::listing::text::{all_lines, leading_number};

/// Every line keeps its number, and ends in `\n`.
pub fn strip(text: &str) -> Result<String, LoadError> {
    let mut code = String::with_capacity(text.len() + 1);
    let mut comments = BlockComments::default();
    for line in all_lines(text) {
        code += &comments.strip(line);
        code.push('\n');
    }
    if comments.is_open {
        return Err(LoadError::Unclosed);
    }
    Ok(code)
}

#[derive(Default)]
struct BlockComments {
    /// A comment runs on from the line before.
    is_open: bool,
}

impl BlockComments {
    /// The next line, with a space in place of each comment that starts in it.
    fn strip<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut code = String::new();
        let mut rest = line;
        loop {
            if self.is_open {
                let Some((_, after)) = rest.split_once("*/") else {
                    return code.into();
                };
                rest = after;
                self.is_open = false;
            }
            let Some((before, after)) = split_at_comment(rest) else {
                break;
            };
            code += before;
            if !take_full_register(&mut code, after) {
                code += " ";
            }
            rest = after;
            self.is_open = true;
        }
        if code.is_empty() {
            rest.into()
        } else {
            (code + rest).into()
        }
    }
}

/// Splits at the first `/*`, unless that may lie in a string or in a line comment.
fn split_at_comment(line: &str) -> Option<(&str, &str)> {
    let (before, after) = line.split_once("/*")?;
    let is_quoted = before.contains([';', '"']) || before.contains("//") || before.ends_with('/');
    let is_comment = before.trim_ascii_start().starts_with('#');
    (!is_quoted && !is_comment).then_some((before, after))
}

/// For gfx1250, LLVM prints a register of a higher bank as `v1 /*v257*/`. Where `code` ends in such a
/// register and `comment` starts with its full name, this puts the one in place of the other.
fn take_full_register(code: &mut String, comment: &str) -> bool {
    const BANK_SIZE: u32 = 256;
    let first_number = |name: &str| {
        let digits = name.strip_prefix('v')?.trim_start_matches('[');
        leading_number::<u32>(digits)
    };
    let Some((full_name, _)) = comment.split_once("*/") else {
        return false;
    };
    let Some(start) = code.rfind('v') else {
        return false;
    };
    let short_name = code[start..].trim_ascii_end();
    let is_one_word = !short_name.contains([' ', ',']) && !full_name.contains([' ', ',']);
    match (first_number(short_name), first_number(full_name)) {
        (Some(short), Some(full)) if is_one_word && full > short && full % BANK_SIZE == short => {
            code.replace_range(start.., full_name);
            true
        }
        _ => false,
    }
}
