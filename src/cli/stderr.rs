//! Errors, warnings and progress. A failed write is passed over, since there is nobody to tell.

use std::io::{self, IsTerminal, Write};

use crate::words::text::printable;

/// Goes to the start of the line, and erases it.
const CLEAR_LINE: &str = "\r\x1b[K";

/// Prints an error or a warning. It may quote the input, so control characters are made harmless.
pub fn complain(message: &str) {
    let lines: Vec<String> = message
        .lines()
        .map(|line| printable(&line.replace('\t', "    ")).into_owned())
        .collect();
    let _ = writeln!(io::stderr(), "cubinscope: {}", lines.join("\n"));
}

/// Rewrites one line of the terminal.
pub fn show_progress(text: String) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "{CLEAR_LINE}{}", printable(&text));
    }
}

pub fn clear_progress() {
    show_progress(String::new());
}
