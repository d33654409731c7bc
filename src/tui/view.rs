//! The open kernel: its cursor, what is marked and picked, and how far each pane is scrolled.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::chart::Chart;
use super::details::cursor::{CursorDetails, Selection};
use super::keys::{Action, Direction};
use super::lists::list::{Item, List};
use super::outline::Outline;
use super::rows::Rows;
use super::totals::StripTotals;
use crate::analysis::flow::frames::FrameShift;
use crate::analysis::values::lanes::Samples;
use crate::diff::Diff;
use crate::explain::peak::bundles::{Bundles, Region};
use crate::model::{Access, IdRange, InstId, Reg};
use crate::rules::Checked;
use crate::session::{Analysed, Comparison};

/// How many jumps the user can go back.
const MAX_HISTORY: usize = 100;

/// The targets of the last jump, which the same key then visits in turn.
pub struct JumpTargets {
    pub action: Action,
    pub all: Vec<InstId>,
    /// A position in `all`.
    pub current: usize,
}

impl JumpTargets {
    /// Whether an action at the cursor moves on to the next of these targets.
    pub fn goes_on_with(&self, action: Action, cursor: InstId) -> bool {
        self.action == action && self.all[self.current] == cursor && self.all.len() > 1
    }
}

/// The first row or column that each pane has in view.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    /// The matrix has the same rows.
    pub listing: usize,
    pub matrix_column: usize,
    pub outline: usize,
    pub diff: usize,
}

pub struct View {
    pub kernel: Arc<Analysed>,
    /// With the baseline, or with the build before.
    pub comparison: Option<Arc<Comparison>>,
    pub rows: Rows,
    pub outline: Outline,
    /// Those of the region that the matrix was last laid out for.
    pub bundles: FxHashMap<Region, Bundles>,
    pub strip: StripTotals,
    /// The ranked list under the panes, while one is open.
    pub list: Option<List>,
    /// Whether the kernel's overview stands in place of the cursor's details.
    pub shows_overview: bool,

    pub cursor: InstId,
    /// The cursor's row in the diff. That may be a removed row, which `cursor` cannot point to.
    pub diff_row: usize,
    /// The instruction that the cursor's is judged against.
    pub mark: Option<InstId>,
    /// The register that is highlighted and traced.
    pub picked: Option<Reg>,
    /// Where each jump came from, the latest last.
    pub history: Vec<InstId>,
    pub jump_targets: Option<JumpTargets>,
    pub scroll: Scroll,
    /// The inlined frame that source lines are taken from, relative to the usual one.
    pub shift: FrameShift,
    /// The longest instruction that has been in view since the last far jump.
    pub widest_text: u16,
    /// As of the last call of `refresh_details`.
    pub details: CursorDetails,
    /// Those that the timeline has shown, the latest last.
    pub charts: Vec<Chart>,
    /// Worked out when a register is first picked.
    samples: OnceCell<Samples>,
}

impl View {
    pub fn new(
        kernel: Arc<Analysed>,
        comparison: Option<Arc<Comparison>>,
        is_folded: bool,
    ) -> View {
        View {
            rows: Rows::new(kernel.analysis(), is_folded),
            outline: Outline::new(kernel.clone(), comparison.clone()),
            bundles: FxHashMap::default(),
            strip: StripTotals::default(),
            kernel,
            comparison,
            list: None,
            shows_overview: false,
            cursor: InstId::FIRST,
            diff_row: 0,
            mark: None,
            picked: None,
            history: Vec::new(),
            jump_targets: None,
            scroll: Scroll::default(),
            shift: FrameShift::NONE,
            widest_text: 0,
            details: CursorDetails::default(),
            charts: Vec::new(),
            samples: OnceCell::new(),
        }
    }

    /// Takes the cursor, the mark and the scrolling over from the view of an older build. `carry`
    /// compares the two builds.
    pub fn take_place_of(&mut self, old: &View, carry: &Comparison) {
        if !Arc::ptr_eq(&old.kernel, &carry.old) {
            return;
        }
        let diff = &carry.diff;
        self.move_to(self.counterpart_of_cursor(old, diff));
        self.scroll = old.scroll;
        self.shift = old.shift;
        self.shows_overview = old.shows_overview;
        self.widest_text = old.widest_text;
        self.scroll_cursor_to(old.cursor_screen_row());
        self.mark = old.mark.and_then(|mark| diff.counterpart(mark));
        for &at in &old.history {
            self.history.push(diff.nearest_counterpart(at));
        }
    }

    fn counterpart_of_cursor(&self, old: &View, diff: &Diff) -> InstId {
        let old_padding = old.analysis().kernel.padding_from;
        if old.cursor < old_padding {
            return diff.nearest_counterpart(old.cursor);
        }
        // A diff leaves the padding out, so there the cursor keeps its distance from the code.
        let kernel = &self.analysis().kernel;
        let distance = IdRange::new(old_padding, old.cursor).len();
        (kernel.padding_from + distance).min(kernel.insts.last_idx())
    }

    pub fn analysis(&self) -> &Checked {
        self.kernel.analysis()
    }

    /// The cursor's row in the listing.
    pub fn cursor_row(&self) -> usize {
        self.rows.row_of(self.cursor)
    }

    /// How far the cursor is below the first row in view.
    fn cursor_screen_row(&self) -> usize {
        self.cursor_row().saturating_sub(self.scroll.listing)
    }

    fn scroll_cursor_to(&mut self, screen_row: usize) {
        self.scroll.listing = self.cursor_row().saturating_sub(screen_row);
    }

    /// Moves the cursor, and opens a fold that would hide it.
    pub fn move_to(&mut self, at: InstId) {
        if let Some(fold) = self.rows.fold_around(at)
            && fold.insts.start != at
        {
            self.rows.unfold(at);
        }
        self.cursor = at;
        self.shows_overview = false;
        if let Some(comparison) = &self.comparison {
            let last_row = comparison.diff.rows.len().saturating_sub(1);
            self.diff_row = comparison.diff.row_of_new(at).unwrap_or(last_row);
        }
    }

    pub fn move_to_diff_row(&mut self, row: usize) {
        if let Some(comparison) = &self.comparison
            && row < comparison.diff.rows.len()
        {
            self.move_to(comparison.diff.nearest_new(row));
            self.diff_row = row;
        }
    }

    /// Moves the cursor so that the user can go back to where it was.
    pub fn jump_to(&mut self, at: InstId) {
        if at != self.cursor {
            self.history.push(self.cursor);
            let too_many = self.history.len().saturating_sub(MAX_HISTORY);
            self.history.drain(..too_many);
        }
        self.rows.unfold(at);
        self.move_to(at);
    }

    /// Jumps to the start of the main loop, and scrolls so that as much of the loop as can be is in view.
    pub fn show_main_loop(&mut self) {
        /// The rows that stay in view above it.
        const ROWS_ABOVE: usize = 2;

        if let Some(id) = self.analysis().structure.main_loop {
            self.jump_to(self.analysis().loop_start(id));
            self.scroll_cursor_to(ROWS_ABOVE);
            self.widest_text = 0;
        }
    }

    /// Selects a row of the open list, and jumps to the instruction that it is about.
    pub fn select_in_list(&mut self, row: usize) {
        let Some(list) = &mut self.list else { return };
        let Some(item) = list.items.get(row) else {
            return;
        };
        list.selected = row;
        if let Item::Value(value) = item {
            self.picked = value.places.first().and_then(|place| place.reg());
        }
        if let Some(at) = item.instruction(self.kernel.analysis()) {
            self.jump_to(at);
        }
    }

    pub fn set_folded(&mut self, is_folded: bool) {
        let screen_row = self.cursor_screen_row();
        self.rows = Rows::new(self.analysis(), is_folded);
        self.move_to(self.rows.insts(self.cursor_row()).start);
        self.scroll_cursor_to(screen_row);
    }

    pub fn toggle_mark(&mut self) {
        if self.mark == Some(self.cursor) {
            self.mark = None;
        } else {
            self.mark = Some(self.cursor);
        }
    }

    pub fn is_marked(&self, insts: IdRange<InstId>) -> bool {
        self.mark.is_some_and(|mark| insts.contains(mark))
    }

    /// Picks the next register of the cursor's instruction: its operands in order, and then what
    /// it touches without naming it.
    pub fn pick_operand(&mut self, direction: Direction) {
        let inst = &self.analysis().kernel.insts[self.cursor];
        let mut accesses: Vec<&Access> = inst.accesses.iter().collect();
        accesses.sort_by_key(|access| (access.operand.is_none(), access.operand));
        let mut regs = Vec::new();
        for reg in accesses.into_iter().flat_map(Access::regs) {
            if !regs.contains(&reg) {
                regs.push(reg);
            }
        }
        if regs.is_empty() {
            self.pick_live(direction);
        } else {
            self.picked = direction.choose(&regs, self.picked);
        }
    }

    /// Picks the next of the registers that are live at the cursor.
    pub fn pick_live(&mut self, direction: Direction) {
        let analysis = self.analysis();
        let live = analysis.liveness.at(&analysis.kernel, self.cursor).live;
        let regs: Vec<Reg> = live.iter().collect();
        self.picked = direction.choose(&regs, self.picked);
    }

    /// Works `details` out again if the cursor, the mark or the picked register has changed.
    pub fn refresh_details(&mut self, shows_pairs: bool) {
        let selection = Selection {
            cursor: self.cursor,
            mark: self.mark,
            picked: self.picked,
            shows_pairs,
        };
        if self.details.selection != Some(selection) {
            self.details = CursorDetails::of(
                &self.kernel,
                self.comparison.as_deref(),
                selection,
                &self.samples,
            );
        }
    }
}
