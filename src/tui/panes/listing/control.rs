//! The columns of NVIDIA's control codes: the barriers waited on and set, the stall, and the yield.

use crate::model::{Control, CounterSet, IdRange, InstId};
use crate::theme::Role;
use crate::tui::canvas::RowWriter;
use crate::tui::rows::Fold;
use crate::tui::text::{Symbol, symbol};
use crate::tui::view::View;
use crate::words::kernel::control_fields;

/// A longer stall stands out.
const LONGEST_USUAL_STALL: u8 = 4;

/// The width of each column, with the space before it.
#[derive(Clone, Copy)]
pub struct ControlColumns {
    wait: usize,
    read: usize,
    write: usize,
    stall: usize,
}

impl ControlColumns {
    pub const NARROW: ControlColumns = ControlColumns {
        wait: 3,
        read: 2,
        write: 1,
        stall: 3,
    };
    pub const MEDIUM: ControlColumns = ControlColumns {
        wait: 5,
        read: 3,
        write: 3,
        stall: 3,
    };
    /// With room for all six barriers.
    pub const WIDE: ControlColumns = ControlColumns {
        wait: 7,
        ..ControlColumns::MEDIUM
    };

    /// With the mark of a yield.
    pub fn width(self) -> usize {
        self.wait + self.read + self.write + self.stall + 1
    }

    pub fn put_headings(self, out: &mut RowWriter) {
        let headings = [
            ("wait", "wt", self.wait),
            ("rd", "r", self.read),
            ("wr", "w", self.write),
            ("st", "s", self.stall),
        ];
        for (full, short, width) in headings {
            let title = if full.len() < width { full } else { short };
            out.field(width).right(title, Role::Dim);
        }
    }

    /// A folded row shows the barriers of its first instruction, and the sum of its stalls.
    pub fn put_row(self, out: &mut RowWriter, view: &View, insts: IdRange<InstId>) {
        let control = view.analysis().kernel.insts[insts.start].control();
        let [wait, read, write, stall] = match control {
            Some(control) => control_fields(control),
            None => ["", "", "", "?"].map(String::from),
        };
        let culprits = view.details.culprits_in(IdRange::single(insts.start));
        let role_of = |barriers: &str| barrier_role(barriers, culprits.counters);
        put_field(out, self.wait, &self.fitted_wait(&wait), role_of(&wait));
        put_field(out, self.read, &read, role_of(&read));
        put_field(out, self.write, &write, role_of(&write));
        if let Some(fold) = view.rows.fold_around(insts.start) {
            put_field(out, self.stall, &self.stall_of_fold(fold), Role::Dim);
            out.skip(1);
        } else {
            let is_long = control.is_some_and(|it| it.stall > LONGEST_USUAL_STALL);
            let role = if is_long { Role::Warning } else { Role::Dim };
            put_field(out, self.stall, &stall, role);
            out.put_symbol(issue_mark(control));
        }
    }

    /// Ends with `+` where not all the barriers fit.
    fn fitted_wait(self, barriers: &str) -> String {
        let room = self.wait - 1;
        if barriers.len() <= room {
            return barriers.into();
        }
        format!("{}+", &barriers[..room - 1])
    }

    fn stall_of_fold(self, fold: &Fold) -> String {
        match fold.cycles.map(|cycles| cycles.to_string()) {
            Some(digits) if digits.len() <= self.stall => digits,
            _ => "…".into(),
        }
    }
}

/// `barriers` has a digit for each barrier.
fn barrier_role(barriers: &str, culprits: CounterSet) -> Role {
    if culprits.iter().any(|it| barriers.contains(it.symbol())) {
        Role::Culprit
    } else {
        Role::Barrier
    }
}

/// An empty field shows a dot.
fn put_field(out: &mut RowWriter, width: usize, text: &str, role: Role) {
    if text.is_empty() {
        out.field(width).right("·", Role::Border);
    } else {
        out.field(width).right(text, role);
    }
}

fn issue_mark(control: Option<Control>) -> Symbol {
    match control {
        Some(control) if control.dual_issue => symbol('D', Role::Saving),
        Some(control) if control.yields => symbol('y', Role::Dim),
        _ => Symbol::BLANK,
    }
}
