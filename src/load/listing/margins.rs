//! Takes off what stands before each line of a paste: a mail's quotes, line numbers, or grep's places.

use std::sync::LazyLock;

use regex::Regex;

use super::amd;
use super::sass::line;
use super::text::{all_lines, lines};

/// Each kind of margin. The first group, where there is one, is the line's number.
static MARGINS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        // `> > `
        r"^[ \t]*(?:> ?)+",
        // `41:` and `41-` from grep, and `41`, `41 |` or `41 │` from cat, an editor or a compiler
        r"^[ \t]*([0-9]+)(?:[:-]| *[|│]|[ \t]|$)",
        // `gemm.s:41:`, and for a line of context `gemm.s-41-`
        r"^[^ \t:]+(?::([0-9]+):|-([0-9]+)-)",
    ];
    patterns.iter().flat_map(|it| Regex::new(it)).collect()
});

pub struct Paste {
    /// Every line has kept its number.
    pub text: String,
    pub warning: Option<String>,
}

/// A margin comes off only if every instruction has it. Any that is left is refused with its line.
pub fn strip(text: String) -> Paste {
    let mut paste = Paste {
        text,
        warning: None,
    };
    let first_instruction = lines(&paste.text).find(|(_, line)| is_instruction(line));
    // Nearly every file ends here. A quote before a debugger's line reads as its arrow.
    if first_instruction.is_some_and(|(_, line)| !line.trim_ascii_start().starts_with('>')) {
        return paste;
    }
    for margin in MARGINS.iter() {
        if is_on_every_instruction(margin, &paste.text) {
            paste = without(margin, paste);
        }
    }
    paste
}

fn is_instruction(line: &str) -> bool {
    amd::line::is_known_instruction(line)
        || matches!(line::classify(line), line::Line::Instruction(_))
}

/// Whether an instruction stands behind any number of margins.
fn leads_to_instruction(mut line: &str) -> bool {
    for margin in MARGINS.iter() {
        if is_instruction(line) {
            return true;
        }
        if let Some(found) = margin.find(line) {
            line = &line[found.end()..];
        }
    }
    is_instruction(line)
}

fn is_on_every_instruction(margin: &Regex, text: &str) -> bool {
    let mut has_instruction = false;
    for (_, line) in lines(text) {
        match margin.find(line) {
            Some(found) if leads_to_instruction(&line[found.end()..]) => has_instruction = true,
            _ if leads_to_instruction(line) => return false,
            _ => {}
        }
    }
    has_instruction
}

fn without(margin: &Regex, paste: Paste) -> Paste {
    let mut text = String::with_capacity(paste.text.len());
    let mut warning = paste.warning;
    let mut expected: Option<u64> = None;
    for (position, line) in (1..).zip(all_lines(&paste.text)) {
        let Some(groups) = margin.captures(line) else {
            // grep puts this between two stretches of a file.
            if line == "--" {
                text.push_str("...\n");
                expected = None;
            } else {
                text.push_str(line);
                text.push('\n');
            }
            continue;
        };
        let digits = groups.get(1).or(groups.get(2));
        if let Some(number) = digits.and_then(|it| it.as_str().parse::<u64>().ok()) {
            if expected.is_some_and(|expected| expected != number) {
                warning.get_or_insert(format!(
                    "line {position}: the numbers in the margin skip, and the code is read as running on"
                ));
            }
            expected = number.checked_add(1);
        }
        text.push_str(&line[groups.get_match().end()..]);
        text.push('\n');
    }
    Paste { text, warning }
}
