//! The line of `find --json`.

use serde::Serialize;

use super::line::{Identity, addr_unit, to_line};
use crate::load::{Entry, Found};
use crate::report::find::Detail;

#[derive(Serialize)]
struct FindLine<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    matches: usize,
    addr_unit: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<Vec<Instruction<'a>>>,
}

#[derive(Serialize)]
struct Instruction<'a> {
    addr: u32,
    text: &'a str,
}

pub fn find(entry: &Entry, found: &Found, detail: Detail) -> String {
    let instructions = found.matches.iter().map(|inst| Instruction {
        addr: inst.addr,
        text: &inst.text,
    });
    to_line(&FindLine {
        identity: Identity::new(&entry.module, &entry.name, entry.target),
        matches: found.matches.len(),
        addr_unit: addr_unit(found.addrs_are_indices),
        instructions: match detail {
            Detail::Count => None,
            Detail::Instructions => Some(instructions.collect()),
        },
    })
}
