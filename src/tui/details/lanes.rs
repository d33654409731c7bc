//! Sentences and small pictures about the lanes of a warp at one instruction.

use crate::analysis::Analysis;
use crate::analysis::values::lanes::Memory;
use crate::explain::lanes::{self, Footprint};
use crate::model::InstId;
use crate::theme::Role;
use crate::tui::panes::marks::bar;
use crate::tui::text::{Styled, styled};
use crate::words;

/// So many lanes fit a row of 80 cells.
const LANES_PER_ROW: usize = 16;

/// `is_told` is whether a finding has already given the cost of the access.
pub fn sentences(analysis: &Analysis, at: InstId, is_told: bool) -> Vec<Styled> {
    let mut sentences = Vec::new();
    if !is_told {
        sentences.extend(words::lanes::access(analysis, at).map(|it| styled(Role::Text, it)));
    }
    for footprint in lanes::footprints(analysis, at) {
        sentences.push(styled(Role::Accent, bars(&footprint)));
    }
    sentences
}

/// `Words in each bank: [█·······························]`
fn bars(footprint: &Footprint) -> String {
    let title = match footprint.memory {
        Memory::Global => "Bytes used of each sector:",
        Memory::Shared => "Words in each bank:",
    };
    let as_cell = |&load: &u32| match load {
        0 => '·',
        _ => bar(load.into(), footprint.full_load.into()),
    };
    let cells: String = footprint.loads.iter().map(as_cell).collect();
    format!("{title} [{cells}]")
}

/// Which sector or bank each lane hits, as rows of numbers.
pub fn tables(analysis: &Analysis, at: InstId) -> Vec<Styled> {
    let mut rows = Vec::new();
    for footprint in lanes::footprints(analysis, at) {
        let title = match footprint.memory {
            Memory::Global => "sector",
            Memory::Shared => "bank",
        };
        for first in (0..footprint.hits.len()).step_by(LANES_PER_ROW) {
            let mut lanes = format!("{:<6}", "lane");
            let mut hits = format!("{title:<6}");
            for lane in first..first + LANES_PER_ROW {
                lanes += &format!("{lane:>3}");
                hits += &match footprint.hits[lane] {
                    Some(hit) => format!("{hit:>3}"),
                    None => "  ·".into(),
                };
            }
            rows.push(styled(Role::Dim, lanes));
            rows.push(styled(Role::Text, hits));
        }
    }
    rows
}
