//! The machine code that a profile shows, made independent of where it was loaded.

use std::ops::RangeInclusive;

use super::csv::Launch;
use crate::isa::{self, Listing, hex};
use crate::load::error::LoadError;
use crate::load::listing::sass::{layout, line};
use crate::load::listing::text::before;
use crate::model::{Resources, Target};

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct ProfiledCode {
    pub name: String,
    /// A profile does not state it, so it is known only where the user does.
    pub target: Option<Target>,
    pub instructions: Vec<Instruction>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// Bytes from the kernel's entry.
    addr: u32,
    text: String,
    annotation: String,
}

impl ProfiledCode {
    pub fn of(launch: &Launch, target: Option<Target>) -> Result<ProfiledCode, LoadError> {
        let first = launch.rows.keys().next().copied().unwrap_or(0);
        let last = launch.rows.keys().next_back().copied().unwrap_or(0);
        if last - first > u64::from(layout::MAX_ADDRESS) {
            return Err(LoadError::TooLarge {
                what: "the span of a kernel's addresses",
                limit: "4 GiB",
            });
        }
        let instructions = launch.rows.iter().map(|(address, row)| Instruction {
            addr: (address - first) as u32,
            text: with_relative_target(&with_copy_as_in_nvdisasm(&row.text), first..=last),
            annotation: row.annotation.clone(),
        });
        Ok(ProfiledCode {
            name: launch.name.clone(),
            target,
            instructions: instructions.collect(),
        })
    }

    pub fn has_unknown_words(&self) -> bool {
        self.instructions.iter().any(|inst| inst.text.is_empty())
    }

    pub fn listing(&self) -> Listing<'_> {
        let target = self.target.unwrap_or_else(|| {
            let addrs: Vec<u32> = self.instructions.iter().map(|inst| inst.addr).collect();
            Target::Unnamed(Some(layout::generation_of(&addrs)))
        });
        let mut listing = Listing::new(&self.name, target, Resources::default());
        listing.starts_at_entry = true;
        for instruction in &self.instructions {
            listing.lines.push(isa::Line {
                addr: instruction.addr,
                text: &instruction.text,
                annotation: &instruction.annotation,
                spill_mark: line::marks_spill(&instruction.annotation),
                ..isa::Line::default()
            });
        }
        listing
    }
}

/// A profiler prints a branch's target as an address in memory, sometimes after a label. This
/// makes it an offset from the entry, where it lies among the kernel's `addresses`.
fn with_relative_target(text: &str, addresses: RangeInclusive<u64>) -> String {
    if let Some((head, last_operand)) = text.rsplit_once(' ')
        && let Some(target) = hex(last_operand)
        && addresses.contains(&(target as u64))
    {
        let offset = target as u64 - addresses.start();
        format!("{} {offset:#x}", before(head, "`("))
    } else {
        text.into()
    }
}

/// nvdisasm prints `LDGSTS.E [R5], desc[UR4][R2.64], P0`. Depending on the chip, ncu puts the
/// predicate first, leaves the comma between the addresses out, or has the global address first.
fn with_copy_as_in_nvdisasm(text: &str) -> String {
    if line::opcode(text) != Some("LDGSTS") {
        return text.into();
    }
    let spaced = text.replace(',', " ").replace("][", "] [");
    let mut words = spaced.split_ascii_whitespace();
    let mut head = String::new();
    for word in words.by_ref() {
        head += &format!("{word} ");
        if !word.starts_with('@') {
            break;
        }
    }
    let mut descriptor = "";
    let mut addresses = Vec::new();
    let mut predicates = Vec::new();
    for word in words {
        if word.starts_with("desc[") {
            descriptor = word;
        } else if word.starts_with('[') {
            addresses.push(word);
        } else {
            predicates.push(word);
        }
    }
    // Only the global address can be a pair of registers.
    let (shared, global) = match addresses[..] {
        [first, second] if first.contains(".64") => (second, first),
        [first, second] => (first, second),
        _ => return text.into(),
    };
    let mut rewritten = format!("{head}{shared}, {descriptor}{global}");
    for predicate in predicates {
        rewritten += &format!(", {predicate}");
    }
    rewritten
}
