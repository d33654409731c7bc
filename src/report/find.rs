//! The instructions of a kernel that match a search.

use std::fmt::Write;

use crate::load::{Entry, Found};
use crate::words::kernel::labelled_name;
use crate::words::text::printable;

/// How much is told of a kernel's matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Count,
    Instructions,
}

/// One row for the count. The instructions stand under a heading, with a blank line after them.
pub fn text(entry: &Entry, found: &Found, detail: Detail) -> String {
    let count = found.matches.len();
    let name = labelled_name(entry);
    let name = printable(&name);
    let target = entry.target.to_string();
    if detail == Detail::Count {
        return format!("{count:>7}  {target:>7}  {name}\n");
    }
    let module = printable(&entry.module);
    let noun = if count == 1 { "match" } else { "matches" };
    let mut text = format!("{name}\n{module}  {target}  {count} {noun}\n");
    for inst in &found.matches {
        let _ = writeln!(text, "  {:04x}  {}", inst.addr, printable(&inst.text));
    }
    text + "\n"
}
