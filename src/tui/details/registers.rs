//! Sentences about the registers at an instruction.

use super::phrases::listed;
use crate::analysis::Analysis;
use crate::analysis::registers::def_use::Found;
use crate::explain::registers::{self, LiveRange, MOST_STEPS, Origin};
use crate::model::{InstId, Kernel, Reg};
use crate::theme::Role;
use crate::tui::text::{Styled, styled};
use crate::words::text::count;

/// `R8: written by LDS at 0460; next read by FFMA at 04b0.`
pub fn live_range(analysis: &Analysis, at: InstId, reg: Reg) -> Styled {
    let Some(range) = LiveRange::of(analysis, at, reg) else {
        return styled(Role::Accent, format!("{reg} is not live here."));
    };
    let mention = |found: &Found| {
        let known = listed(&found.insts, |&at| analysis.kernel.mention(at));
        match (found.is_cut_short, found.insts.is_empty()) {
            (false, _) => known,
            (true, true) => format!("nothing within {}", count(MOST_STEPS, "instruction")),
            (true, false) => format!("{known}, and perhaps further away"),
        }
    };
    let is_none = |found: &Found| found.insts.is_empty() && !found.is_cut_short;
    let origin = match &range.origin {
        Origin::Here => "written here".into(),
        Origin::Earlier(writers) if is_none(writers) => "not written before".into(),
        Origin::Earlier(writers) if writers.from_entry && !writers.insts.is_empty() => {
            format!("written by {}, or not at all", mention(writers))
        }
        Origin::Earlier(writers) => format!("written by {}", mention(writers)),
    };
    let mut clauses = vec![origin];
    if is_none(&range.readers) {
        clauses.push("not read again".into());
    } else {
        clauses.push(format!("next read by {}", mention(&range.readers)));
    }
    if !range.is_needed {
        clauses.push("live, but the guards show that it is not needed".into());
    }
    styled(Role::Accent, format!("{reg}: {}.", clauses.join("; ")))
}

/// What becomes of the sources that carry the reuse flag, if there are any.
pub fn reuse(kernel: &Kernel, at: InstId) -> Option<Styled> {
    let mut clauses = Vec::new();
    for reused in registers::reused(kernel, at) {
        clauses.push(match reused.reader {
            Some(reader) => format!("{} is kept for {}", reused.reg, kernel.mention(reader)),
            None => format!("{} is kept, but lost before any read", reused.reg),
        });
    }
    if clauses.is_empty() {
        return None;
    }
    Some(styled(Role::Dim, format!("Reuse: {}.", clauses.join("; "))))
}
