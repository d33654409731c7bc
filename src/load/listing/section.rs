//! Where one kernel lies in a listing of either vendor.

use std::ops::Range;

use crate::model::{Resources, Target};

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub target: Option<Target>,
    /// Bytes of the listing.
    pub body: Range<usize>,
    pub instructions: usize,
    pub resources: Resources,
    /// A header or a label names it, so it starts at the kernel's entry.
    pub is_named: bool,
    /// The line that should close it is missing.
    pub is_cut_short: bool,
    /// A disassembler has just printed it, so it holds no remarks and no slips of the hand.
    pub is_from_tool: bool,
}

impl Section {
    /// An empty section that starts at byte `start`, and grows as lines are read.
    pub fn at(name: &str, target: Option<Target>, start: usize) -> Section {
        Section {
            name: name.into(),
            target,
            body: start..start,
            instructions: 0,
            resources: Resources::default(),
            is_named: true,
            is_cut_short: false,
            is_from_tool: false,
        }
    }

    /// For the code that comes before the first name in a listing.
    pub fn fragment(target: Option<Target>) -> Section {
        Section {
            is_named: false,
            ..Section::at("fragment", target, 0)
        }
    }

    /// For a disassembler's text that holds one kernel and nothing else.
    pub fn whole(name: &str, target: Target, text: &str) -> Section {
        Section {
            body: 0..text.len(),
            is_from_tool: true,
            ..Section::at(name, Some(target), 0)
        }
    }
}
