//! An open list: the answers in it, and which is selected.

use super::kind::ListKind;
use super::notes;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::schedule::scoreboard::links::Load;
use crate::analysis::schedule::swaps::pairs::Pair;
use crate::explain::findings::Listed;
use crate::explain::peak::Value;
use crate::explain::peak::groups::{self, Group};
use crate::explain::profile::blame::Cause;
use crate::explain::spills::{self, SpillTotal};
use crate::explain::{findings, loads, pairs};
use crate::model::InstId;
use crate::rules::Checked;
use crate::session::{Analysed, Build, Session};

pub enum Item {
    Load(Load),
    Pair(Pair),
    /// A position in `Checked::findings`.
    Finding(usize),
    /// Some of the values at the peak. While it is open, they follow it.
    Group {
        group: Group,
        is_open: bool,
    },
    Value(Value),
    Spills(SpillTotal),
    Cause(Cause),
    Counted(InstId),
    Build(Box<Build>),
}

impl Item {
    /// Where the cursor goes when the item is selected.
    pub fn instruction(&self, analysis: &Checked) -> Option<InstId> {
        match self {
            Item::Load(load) => Some(load.at),
            Item::Pair(pair) => Some(pair.first),
            Item::Finding(position) => Some(analysis.findings[*position].at),
            Item::Group { .. } => Some(analysis.liveness.peak_at),
            Item::Value(value) => value.writer,
            Item::Spills(total) => Some(total.first),
            Item::Cause(cause) => Some(cause.insts[0]),
            Item::Counted(at) => Some(*at),
            Item::Build(_) => None,
        }
    }
}

/// The peak opens with its groups unfolded, if that takes no more rows than this.
const MAX_UNFOLDED_ROWS: usize = 12;

pub struct List {
    pub kind: ListKind,
    pub items: Vec<Item>,
    /// Sentences that hold for the whole list.
    pub notes: Vec<String>,
    /// A position in `items`.
    pub selected: usize,
    /// The first item in view.
    pub top: usize,
    /// The frame that its source lines are taken from.
    pub shift: FrameShift,
}

impl List {
    pub fn new(kind: ListKind, kernel: &Analysed, session: &Session, shift: FrameShift) -> List {
        let items = items(kind, kernel, session, shift);
        List {
            kind,
            notes: notes::of_list(kind, kernel, items.len(), shift),
            shift,
            items,
            selected: 0,
            top: 0,
        }
    }

    /// The same list for a new build, at the same row.
    pub fn renewed(self, kernel: &Analysed, session: &Session, shift: FrameShift) -> List {
        let mut list = List::new(self.kind, kernel, session, shift);
        list.selected = self.selected.min(list.items.len().saturating_sub(1));
        list.top = self.top;
        list
    }

    /// The same list with the lines of another frame. Only two kinds group their items by those.
    pub fn shifted(self, kernel: &Analysed, session: &Session, shift: FrameShift) -> List {
        match self.kind {
            ListKind::Peak | ListKind::Spills if shift != self.shift => {
                self.renewed(kernel, session, shift)
            }
            _ => List { shift, ..self },
        }
    }

    /// Folds or unfolds the selected group. Returns false where no group is selected.
    pub fn toggle_group(&mut self) -> bool {
        let Some(Item::Group { group, is_open }) = self.items.get_mut(self.selected) else {
            return false;
        };
        *is_open = !*is_open;
        let below = self.selected + 1;
        if *is_open {
            let values = as_items(group.values.clone(), Item::Value);
            self.items.splice(below..below, values);
        } else {
            let count = group.values.len();
            self.items.drain(below..below + count);
        }
        true
    }
}

fn items(kind: ListKind, kernel: &Analysed, session: &Session, shift: FrameShift) -> Vec<Item> {
    let analysis = kernel.analysis();
    let measured = if kind == ListKind::Hot {
        kernel.heat()
    } else {
        kernel.measured()
    };
    match kind {
        ListKind::Loads => as_items(loads::ranked(analysis, measured), Item::Load),
        ListKind::Pairs => as_items(pairs::ranked(analysis, measured), Item::Pair),
        ListKind::Findings => as_items(
            findings::ranked_positions(analysis, measured, Listed::Notable),
            Item::Finding,
        ),
        ListKind::Leftovers => as_items(
            findings::ranked_positions(analysis, measured, Listed::Leftovers),
            Item::Finding,
        ),
        ListKind::Peak if !analysis.kernel.is_decoded() => Vec::new(),
        ListKind::Peak => peak_items(kernel, shift),
        ListKind::Spills => {
            let mut totals = spills::totals_by_loop(analysis);
            totals.extend(spills::totals_by_line(analysis, shift));
            as_items(totals, Item::Spills)
        }
        ListKind::Hot => match measured {
            Some(measured) => as_items(measured.blame.causes.clone(), Item::Cause),
            None => Vec::new(),
        },
        ListKind::Counts => match measured {
            Some(measured) => as_items(measured.hottest_first(), Item::Counted),
            None => Vec::new(),
        },
        ListKind::Builds => as_items(
            session.builds.iter().rev().cloned().map(Box::new),
            Item::Build,
        ),
    }
}

fn peak_items(kernel: &Analysed, shift: FrameShift) -> Vec<Item> {
    let groups = groups::of(kernel.analysis(), &kernel.peak_values, shift);
    let is_open = groups.len() == 1 || groups.len() + kernel.peak_values.len() <= MAX_UNFOLDED_ROWS;
    let mut items = Vec::new();
    for group in groups {
        let values = if is_open {
            group.values.clone()
        } else {
            Vec::new()
        };
        items.push(Item::Group { group, is_open });
        items.extend(values.into_iter().map(Item::Value));
    }
    items
}

fn as_items<T>(answers: impl IntoIterator<Item = T>, to_item: impl Fn(T) -> Item) -> Vec<Item> {
    answers.into_iter().map(to_item).collect()
}
