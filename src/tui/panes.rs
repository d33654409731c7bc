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
