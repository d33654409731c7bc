//! What every command's line starts with, and how a line is written.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;
use serde_json::{Map, Serializer, Value};

use crate::load::Entry;
use crate::model::{Kernel, Target, demangle};
use crate::words::text::is_obeyed_by_terminal;

pub const SCHEMA: u32 = 1;

/// The first of the control characters that JSON leaves unescaped.
const DELETE: u8 = 0x7f;

#[derive(Serialize)]
pub struct Identity<'a> {
    schema: u32,
    module: &'a str,
    name: &'a str,
    demangled: String,
    arch: Option<String>,
}

impl<'a> Identity<'a> {
    pub fn of(module: &'a str, kernel: &'a Kernel) -> Identity<'a> {
        Identity::new(module, &kernel.name, kernel.target)
    }

    pub fn new(module: &'a str, name: &'a str, target: Target) -> Identity<'a> {
        Identity {
            schema: SCHEMA,
            module,
            name,
            demangled: demangle(name),
            arch: target.name(),
        }
    }
}

pub fn identity(entry: &Entry) -> Map<String, Value> {
    fields(&Identity::new(&entry.module, &entry.name, entry.target))
}

/// Those of a struct, for a line that adds more.
pub fn fields(line: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(line) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

pub fn addr_unit(addrs_are_indices: bool) -> &'static str {
    if addrs_are_indices { "index" } else { "byte" }
}

/// One line of JSON, with its newline.
pub fn to_line(value: &impl Serialize) -> String {
    let mut line = Vec::new();
    // Only a map whose keys are not strings can fail to serialise, and there is none.
    _ = write_line(&mut line, value);
    String::from_utf8(line).unwrap_or_default()
}

pub fn write_line(mut out: impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut out, ForTerminal))?;
    out.write_all(b"\n")
}

/// A terminal obeys more control characters than JSON escapes, so the others are escaped here.
struct ForTerminal;

impl Formatter for ForTerminal {
    /// No line holds bytes as such. They are the items of a list, which are JSON already.
    fn write_byte_array<W: Write + ?Sized>(&mut self, out: &mut W, items: &[u8]) -> io::Result<()> {
        [b"[", items, b"]"]
            .iter()
            .try_for_each(|part| out.write_all(part))
    }

    #[inline]
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.bytes().all(|byte| byte < DELETE) {
            return out.write_all(text.as_bytes());
        }
        text.chars()
            .try_for_each(|c| match is_obeyed_by_terminal(c) {
                true => write!(out, "\\u{:04x}", u32::from(c)),
                false => write!(out, "{c}"),
            })
    }
}
