//! The marks before an instruction that relate it to the cursor's, and to its neighbours.

use crate::analysis::Analysis;
use crate::analysis::schedule::swaps::pairs::{Pair, Swap};
use crate::explain::movement::{self, Movement};
use crate::explain::pairs::PairFilter;
use crate::model::{IdRange, InstId};
use crate::theme::Role;
use crate::tui::text::{Symbol, symbol};
use crate::tui::view::View;

/// The cells that `of_row` gives.
pub fn width(shows_pairs: bool) -> usize {
    if shows_pairs { 5 } else { 1 }
}

/// The marks of one row, from left to right. There are more while pairs are shown.
pub fn of_row(view: &View, insts: IdRange<InstId>, filter: PairFilter) -> Vec<Symbol> {
    let mut marks = vec![link_mark(view, insts)];
    if let Some(movement) = &view.details.movement {
        marks.push(window_mark(view, movement, insts));
        marks.extend(pair_brackets(view, insts, filter));
        marks.push(Symbol::BLANK);
    }
    marks
}

/// The user's mark, an instruction that stands between it and the cursor, or the other end of a wait.
fn link_mark(view: &View, insts: IdRange<InstId>) -> Symbol {
    let links = &view.details.links;
    let is_in_row = |&at: &InstId| insts.contains(at);
    if view.is_marked(insts) {
        symbol('◆', Role::Accent)
    } else if insts.start != view.cursor && view.details.has_dependence_in(insts) {
        symbol('×', Role::Fault)
    } else if links.producers.iter().any(|link| insts.contains(link.op))
        || links.barrier_signals.iter().any(is_in_row)
    {
        symbol('▸', Role::Accent)
    } else if links.waiters.iter().any(|link| insts.contains(link.waiter))
        || links.barrier_waits.iter().any(is_in_row)
    {
        symbol('◂', Role::Accent)
    } else {
        Symbol::BLANK
    }
}

/// Where the cursor's instruction can move, what stops it, and what else it is independent of.
fn window_mark(view: &View, movement: &Movement, insts: IdRange<InstId>) -> Symbol {
    let is_in_row = |blocker: Option<InstId>| blocker.is_some_and(|at| insts.contains(at));
    if is_in_row(movement.up.blocker_at()) || is_in_row(movement.down.blocker_at()) {
        symbol('×', Role::Fault)
    } else if movement.window.contains(insts.start) {
        symbol('┃', Role::Pair)
    } else if movement::are_independent(view.analysis(), insts.start, view.cursor) {
        symbol('•', Role::Pair)
    } else {
        Symbol::BLANK
    }
}

/// The two halves of the bracket around a pair.
struct Bracket {
    top: Symbol,
    bottom: Symbol,
}

impl Bracket {
    fn of(pair: &Pair, analysis: &Analysis) -> Bracket {
        let needs_retiming = matches!(pair.swap, Swap::Retime(_));
        let (top, bottom, role) = if pair.saves() {
            (
                '┓',
                '┛',
                if needs_retiming {
                    Role::Warning
                } else {
                    Role::Saving
                },
            )
        } else if pair.could_be_dual(analysis) {
            ('╗', '╝', Role::Saving)
        } else if needs_retiming {
            ('╷', '╵', Role::Dim)
        } else {
            ('┐', '┘', Role::Pair)
        };
        Bracket {
            top: symbol(top, role),
            bottom: symbol(bottom, role),
        }
    }
}

/// Neighbouring pairs overlap, so they take turns in two lanes.
fn pair_brackets(view: &View, insts: IdRange<InstId>, filter: PairFilter) -> [Symbol; 2] {
    let analysis = view.analysis();
    let row = view.rows.row_of(insts.start);
    let mut lanes = [Symbol::BLANK; 2];
    if let Some(starting) = filter.pair_at(analysis, insts.end - 1) {
        lanes[row % 2] = Bracket::of(starting, analysis).top;
    }
    if let Some(above) = insts.start.previous()
        && let Some(ending) = filter.pair_at(analysis, above)
    {
        lanes[(row + 1) % 2] = Bracket::of(ending, analysis).bottom;
    }
    lanes
}
