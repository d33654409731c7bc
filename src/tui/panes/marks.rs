//! The marks and colours that several panes share.

use crate::diff::Change;
use crate::rules::FindingKind;
use crate::theme::Role;
use crate::tui::canvas::RowWriter;
use crate::tui::text::{Symbol, symbol};

/// Stands out at the kernel's peak, and within an eighth of it.
pub fn pressure_role(live: u16, peak: u16) -> Role {
    if live == peak {
        Role::Fault
    } else if u32::from(live) * 8 >= u32::from(peak) * 7 {
        Role::Warning
    } else {
        Role::Dim
    }
}

/// A bar one cell high, which is never empty for a share above zero.
pub fn bar(part: u64, whole: u64) -> char {
    const BY_EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let eighths = (u128::from(part) * 8).div_ceil(whole.max(1).into());
    BY_EIGHTHS[eighths.min(8) as usize]
}

pub fn bar_role(live: u16, peak: u16) -> Role {
    match pressure_role(live, peak) {
        Role::Dim => Role::Live,
        role => role,
    }
}

/// A bar that grows to the right, and fills `cells` at the kernel's peak.
pub fn put_pressure_bar(out: &mut RowWriter, live: u16, peak: u16, cells: usize) {
    const BY_EIGHTHS: [char; 9] = [' ', '▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'];
    let eighths = (usize::from(live) * cells * 8).div_ceil(peak.max(1).into());
    let role = if live == peak {
        Role::Fault
    } else {
        Role::Live
    };
    for cell in 0..cells {
        let shape = BY_EIGHTHS[eighths.saturating_sub(8 * cell).min(8)];
        out.put_symbol(symbol(shape, role));
    }
}

/// `sm90_mma…:531` or `:531` for a source line that does not fit. An address stays as it is.
pub fn short_place(place: &str, room: usize) -> String {
    const LEAST_OF_FILE: usize = 3;

    let Some((file, line)) = place.rsplit_once(':') else {
        return place.into();
    };
    if place.chars().count() <= room || line.parse::<u32>().is_err() {
        return place.into();
    }
    let for_file = room.saturating_sub(line.len() + "…:".chars().count());
    if for_file < LEAST_OF_FILE {
        return format!(":{line}");
    }
    let start: String = file.chars().take(for_file).collect();
    format!("{start}…:{line}")
}

pub fn finding_mark(gravest: Option<FindingKind>) -> Symbol {
    match gravest {
        None => Symbol::BLANK,
        Some(kind) if kind.is_fault() => symbol('!', Role::Fault),
        Some(FindingKind::Spill) => symbol('S', Role::Warning),
        Some(_) => symbol('$', Role::Warning),
    }
}

pub fn change_role(change: Change) -> Role {
    match change {
        Change::Added => Role::Good,
        Change::Removed => Role::Fault,
        Change::Changed => Role::Warning,
        _ => Role::Dim,
    }
}

/// Blank below a fiftieth of the most.
pub fn shade(weight: u64, most: u64) -> char {
    match (weight as f64 / most.max(1) as f64 * 100.0) as u32 {
        0..2 => ' ',
        2..20 => '░',
        20..45 => '▒',
        45..75 => '▓',
        _ => '█',
    }
}
