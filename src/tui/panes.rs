//! One file for each part of the screen.

mod arrows;
pub mod columns;
pub mod diff;
pub mod footer;
pub mod header;
pub mod help;
pub mod kernels;
pub mod list;
pub mod listing;
pub mod matrix;
pub mod outline;
pub mod prose;
pub mod source;

use super::canvas::Pen;
use crate::model::Finding;
use crate::theme::Role;

/// How close a count of registers is to the kernel's peak.
fn pressure_role(live: u16, peak: u16) -> Role {
    match u32::from(live) * 8 {
        _ if live == peak => Role::Fault,
        scaled if scaled >= u32::from(peak) * 7 => Role::Warning,
        _ => Role::Dim,
    }
}

/// A bar one cell high, which is never empty for a share above zero.
fn bar(part: u64, whole: u64) -> char {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    BARS[(u128::from(part) * 8).div_ceil(whole.max(1).into()).min(8) as usize]
}

const HEAT_WIDTH: usize = 6;

/// A share of the profile's total, and a bar that is full at `most`.
fn put_heat(pen: &mut Pen, weight: u64, most: u64, total: u64) {
    let role = if weight > most / 2 {
        Role::Fault
    } else if weight > most / 8 {
        Role::Memory
    } else {
        Role::Dim
    };
    pen.right(&bar(weight, most).to_string(), role);
    match (u128::from(weight) * 100 + u128::from(total) / 2) / u128::from(total.max(1)) {
        0 => pen.right(if weight > 0 { "<1%" } else { "" }, role),
        percent => pen.right(&format!("{percent}%"), role),
    }
}

/// The mark of the gravest of some findings.
fn finding_mark<'a>(findings: impl Iterator<Item = &'a Finding>) -> (char, Role) {
    use crate::model::FindingKind::{RegisterBankConflict, Spill};
    match findings.map(|finding| finding.kind).min() {
        None => (' ', Role::Text),
        Some(kind) if kind.is_fault() => ('!', Role::Fault),
        Some(Spill) => ('S', Role::Warning),
        Some(RegisterBankConflict) => ('b', Role::Dim),
        Some(_) => ('?', Role::Warning),
    }
}

fn change_role(change: crate::diff::Change) -> Role {
    use crate::diff::Change;
    match change {
        Change::Added => Role::Good,
        Change::Removed => Role::Fault,
        Change::Changed => Role::Warning,
        _ => Role::Dim,
    }
}
