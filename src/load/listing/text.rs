//! From the bytes of a text file, however it was saved, to its lines.

use std::borrow::Cow;
use std::ops::Range;

const ESCAPE: char = '\x1b';
const HARD_SPACE: char = '\u{a0}';

/// UTF-8, or UTF-16 where a byte order mark says so. Invalid bytes become U+FFFD.
pub fn decode_text(bytes: Vec<u8>) -> String {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    match text {
        // A copy would double the memory that a large listing takes.
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).unwrap_or_default()
        }
        text => text.into_owned(),
    }
}

/// A listing without what a web page or a terminal adds to it: hard spaces and colours.
pub fn decode_listing(bytes: Vec<u8>) -> String {
    let text = decode_text(bytes);
    // In UTF-8, the last byte of a hard space equals its code point.
    if memchr::memchr2(ESCAPE as u8, HARD_SPACE as u8, text.as_bytes()).is_none() {
        return text;
    }
    without_colours(&text).replace(HARD_SPACE, " ")
}

/// Removes the escape sequences that set a colour or clear to the end of the line. Any other
/// stays, to be refused or shown as text: stripping it could take whole lines with it.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split(ESCAPE);
    let mut plain = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match after_colour_code(piece) {
            Some(rest) => plain.push_str(rest),
            None => {
                plain.push(ESCAPE);
                plain.push_str(piece);
            }
        }
    }
    plain
}

/// What follows `[1;32m` or `[K`.
fn after_colour_code(text: &str) -> Option<&str> {
    text.strip_prefix('[')?
        .trim_start_matches(|c| matches!(c, '0'..='9' | ';'))
        .strip_prefix(['m', 'K'])
}

/// Each line that is not empty: the bytes that it spans with its line end, and its text without.
pub fn lines(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    let mut next_start = 0;
    ends.filter_map(move |end| {
        let start = next_start;
        next_start = text.len().min(end + 1);
        (start < end).then(|| (start..next_start, &text[start..end]))
    })
}

/// Every line, the empty ones too, without its line end.
pub fn all_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// Whether decoded text was really a binary file. A stray byte of another encoding is no sign of that.
pub fn is_binary(text: &str) -> bool {
    const SAMPLE_CHARS: usize = 4096;
    let mut count = 0;
    let mut unreadable = 0;
    for character in text.chars().take(SAMPLE_CHARS) {
        count += 1;
        let is_control = character.is_control() && !character.is_ascii_whitespace();
        if is_control || character == char::REPLACEMENT_CHARACTER {
            unreadable += 1;
        }
    }
    // With `-g`, clang puts each byte of the debug data in a comment too.
    let is_in_comment =
        |at: usize| text[..at].ends_with("; ") && text[at + 1..].starts_with(['\n', '\r']);
    unreadable * 4 > count || !memchr::memchr_iter(0, text.as_bytes()).all(is_in_comment)
}

/// Whether a line says that rows were cut out here.
pub fn is_ellipsis(line: &str) -> bool {
    ["...", "…", "snip"].iter().any(|mark| line.contains(mark))
}

/// Where a slice of `text` starts in it.
pub fn offset_in(text: &str, slice: &str) -> usize {
    slice.as_ptr().addr() - text.as_ptr().addr()
}

/// What follows `prefix` and then any spaces.
pub fn after<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    line.strip_prefix(prefix).map(str::trim_ascii_start)
}

/// What precedes the first `mark`, or all of the text where there is none.
pub fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(head, _)| head)
}

/// The decimal number that the text starts with.
pub fn leading_number<T: std::str::FromStr>(text: &str) -> Option<T> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[..digits].parse().ok()
}
