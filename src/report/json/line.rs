//! What every command's line starts with, and how a line is written.

use serde::Serialize;
use serde_json::{Map, Value};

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

/// One line of JSON, with its newline. A terminal obeys more control characters than JSON escapes,
/// so the others are escaped here.
pub fn to_line(value: &impl Serialize) -> String {
    // Only a map whose keys are not strings can fail to serialise, and there is none.
    let json = serde_json::to_string(value).unwrap_or_default();
    if json.bytes().all(|byte| byte < DELETE) {
        return json + "\n";
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_obeyed_by_terminal(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped + "\n"
}
