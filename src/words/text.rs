//! Small pieces of any sentence: counts, lists, ages, and text from a file.

use std::borrow::{Borrow, Cow};
use std::time::SystemTime;

/// Text from a file, with all that a terminal would obey turned into a visible mark.
pub fn printable(text: &str) -> Cow<'_, str> {
    // With no early exit, this test is vectorised.
    let is_plain = text
        .bytes()
        .fold(true, |all, it| all & matches!(it, b' '..=b'~'));
    if !is_plain && text.contains(is_obeyed_by_terminal) {
        text.replace(is_obeyed_by_terminal, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// The control characters, and those of Unicode that reorder the text around them or break a line.
pub fn is_obeyed_by_terminal(c: char) -> bool {
    let reorders_text = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || reorders_text
}

/// Makes each line printable, and ends it with a newline.
pub fn printable_lines(lines: &[String]) -> String {
    let mut text = String::new();
    for line in lines {
        push_printable_line(&mut text, line);
    }
    text
}

pub fn push_printable_line(text: &mut String, line: &str) {
    *text += &printable(line);
    text.push('\n');
}

/// `1 cycle`, `5 cycles`
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// How long ago something happened, in its largest unit: `40s`, `5m`, `3h`, `12d`.
pub fn age(time: SystemTime) -> String {
    const MINUTE: u64 = 60;
    const HOUR: u64 = 60 * MINUTE;
    const DAY: u64 = 24 * HOUR;
    match time.elapsed().unwrap_or_default().as_secs() {
        seconds @ ..MINUTE => format!("{seconds}s"),
        seconds @ MINUTE..HOUR => format!("{}m", seconds / MINUTE),
        seconds @ HOUR..DAY => format!("{}h", seconds / HOUR),
        seconds => format!("{}d", seconds / DAY),
    }
}

/// The value, or else `?`.
pub fn or_unknown(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "?".into(),
    }
}

/// `a, b and c`
pub fn list<S: Borrow<str>>(items: &[S]) -> String {
    match items {
        [] => String::new(),
        [only] => only.borrow().into(),
        [others @ .., last] => format!("{} and {}", others.join(", "), last.borrow()),
    }
}

/// With its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}
