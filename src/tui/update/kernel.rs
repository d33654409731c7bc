//! What each action does while a kernel is on the screen.

use super::{find, frames, launch, navigate};
use crate::explain::pairs::PairFilter;
use crate::isa;
use crate::model::{IdRange, InstId};
use crate::session::{Baseline, Session};
use crate::tui::areas::Areas;
use crate::tui::event::Request;
use crate::tui::keys::{Action, Direction, Motion};
use crate::tui::lists::kind::ListKind;
use crate::tui::lists::list::List;
use crate::tui::pane_settings::{Pane, Side};
use crate::tui::state::{KernelScreen, PromptKind, Screen, State};
use crate::tui::view::View;
use crate::words::text::{count, printable};

/// Terminals silently drop a longer OSC 52 sequence, which is how text reaches the clipboard.
const MAX_COPIED_ROWS: usize = 1000;

pub fn act(
    state: &mut State,
    areas: &Areas,
    screen: KernelScreen,
    action: Action,
) -> Option<Request> {
    if screen == KernelScreen::Launch {
        let is_taken = launch::act(state, action);
        return if is_taken {
            None
        } else {
            act(state, areas, KernelScreen::Panes, action)
        };
    }
    let view = state.view.as_mut()?;
    view.shows_overview &= keeps_overview(action);
    let is_taken = act_on_list(view, &state.session, areas, action);
    if is_taken {
        return None;
    }
    let panes = &mut state.panes;
    let focus = panes.focus;
    let is_in_outline = screen == KernelScreen::Panes && panes.is_focus_on(Side::Outline);
    match action {
        Action::Move(motion) => match screen {
            KernelScreen::Diff => move_in_diff(view, areas, motion),
            KernelScreen::Panes | KernelScreen::Launch => move_in_pane(state, areas, focus, motion),
        },
        Action::Pane(direction) => panes.focus = direction.cycle(focus),
        Action::Follow if focus == Pane::Side => {
            let has_unfolded = is_in_outline && view.outline.unfold(view.cursor);
            if !has_unfolded {
                panes.focus = Pane::Listing;
            }
        }
        Action::Pick(Direction::Next) if is_in_outline => {
            view.outline.unfold(view.cursor);
        }
        Action::Pick(Direction::Previous) if is_in_outline => view.outline.fold(view.cursor),
        Action::Frame(direction) => frames::step(state, direction),
        Action::Pick(direction) if panes.is_focus_on(Side::Source) => {
            frames::step(state, direction)
        }
        Action::Pick(direction) if focus == Pane::Matrix => view.pick_live(direction),
        Action::Pick(direction) => view.pick_operand(direction),
        Action::Mark => view.toggle_mark(),

        Action::Pairs => panes.shows_pairs = !panes.shows_pairs,
        Action::NarrowPairs => {
            panes.shows_pairs = true;
            panes.pair_filter = Direction::Next.cycle(panes.pair_filter);
            let notice = count_of_pairs(view, panes.pair_filter);
            state.tell(notice);
        }
        Action::Pair(direction) => {
            panes.shows_pairs = true;
            state.notices.current = navigate::to_pair(view, panes.pair_filter, direction);
        }
        Action::Zoom => panes.is_zoomed = !panes.is_zoomed,
        Action::Fold => {
            panes.is_folded = !panes.is_folded;
            view.set_folded(panes.is_folded);
        }
        Action::Columns => panes.columns = Direction::Next.cycle(panes.columns),
        Action::Source => {
            panes.side = Direction::Next.cycle(panes.side);
            if panes.side == Side::Ttgir && view.analysis().kernel.ttgir.is_none() {
                panes.side = Side::Ptx;
            }
            state.screen = Screen::Kernel(KernelScreen::Panes);
        }
        Action::Launch => state.screen = Screen::Kernel(KernelScreen::Launch),
        Action::Timeline => {
            panes.shows_timeline = !panes.shows_timeline || view.list.take().is_some();
            view.list = None;
            state.screen = Screen::Kernel(KernelScreen::Panes);
        }
        Action::Lists => {
            let kind = ListKind::first_for(&view.kernel);
            view.list = Some(List::new(kind, &view.kernel, &state.session, view.shift));
        }
        Action::Leftovers => {
            view.list = Some(List::new(
                ListKind::Leftovers,
                &view.kernel,
                &state.session,
                view.shift,
            ));
        }
        Action::Peak => {
            view.jump_to(view.analysis().liveness.peak_at);
            view.list = Some(List::new(
                ListKind::Peak,
                &view.kernel,
                &state.session,
                view.shift,
            ));
        }
        Action::Kernels | Action::Find => {
            state.picker.select(&view.kernel.entry);
            state.screen = Screen::KernelList { back_to: screen };
            if action == Action::Find {
                find::open_prompt(state);
            }
        }
        Action::Diff | Action::Change(_) if view.comparison.is_none() => tell_of_no_baseline(state),
        Action::Diff => {
            state.screen = Screen::Kernel(match screen {
                KernelScreen::Panes | KernelScreen::Launch => KernelScreen::Diff,
                KernelScreen::Diff => KernelScreen::Panes,
            });
        }

        Action::Search => state.open_prompt(PromptKind::Search, String::new()),
        Action::GoTo => state.open_prompt(PromptKind::GoTo, String::new()),
        Action::Pin => toggle_pin(state),
        Action::Cancel => cancel(state),
        Action::Copy => return copy(state),
        _ => {
            if matches!(action, Action::Blocker(_)) {
                panes.shows_pairs = true;
            }
            state.notices.current = navigate::act(view, state.search.as_ref(), action);
        }
    }
    None
}

/// The overview gives way to the cursor's details, unless an action only changes how things are shown.
fn keeps_overview(action: Action) -> bool {
    matches!(
        action,
        Action::Frame(_)
            | Action::Source
            | Action::Columns
            | Action::Zoom
            | Action::Kernels
            | Action::Launch
    )
}

/// An open list takes the moves before the panes do. Returns whether it has taken this action.
fn act_on_list(view: &mut View, session: &Session, areas: &Areas, action: Action) -> bool {
    let Some(list) = &mut view.list else {
        return false;
    };
    match action {
        Action::Move(motion) => {
            let row = motion.apply(list.selected, list.items.len(), areas.list.height.into());
            view.select_in_list(row);
        }
        Action::Pane(direction) | Action::Pick(direction) => {
            let kinds = ListKind::all_for(&view.kernel);
            let kind = direction
                .choose(&kinds, Some(list.kind))
                .unwrap_or(list.kind);
            view.list = Some(List::new(kind, &view.kernel, session, view.shift));
        }
        Action::Follow => {
            let selected = list.selected;
            if !list.toggle_group() {
                view.select_in_list(selected);
                view.list = None;
            }
        }
        Action::Leftovers if list.kind == ListKind::Leftovers => view.list = None,
        Action::Lists | Action::Cancel => view.list = None,
        // Their answers stand where the list is.
        Action::MainLoop | Action::Worst(_) => {
            view.list = None;
            return false;
        }
        _ => return false,
    }
    true
}

fn move_in_diff(view: &mut View, areas: &Areas, motion: Motion) {
    if let Some(comparison) = &view.comparison {
        let rows = comparison.diff.rows.len();
        view.move_to_diff_row(motion.apply(view.diff_row, rows, areas.diff.height.into()));
    }
}

/// Moves the cursor by the rows of a pane: nodes of the outline, source lines or instructions.
pub fn move_in_pane(state: &mut State, areas: &Areas, pane: Pane, motion: Motion) {
    let Some(view) = &mut state.view else { return };
    let page = usize::from(areas.of_pane(pane).height);
    match pane {
        Pane::Side if state.panes.side == Side::Outline => {
            if let Some(at) = view.outline.choose_after(view.cursor, motion, page) {
                view.move_to(at);
            }
        }
        Pane::Side => {
            state.sources.follow_cursor(view, state.panes.side);
            if let Some(at) = state.sources.first_inst_after(motion, page) {
                frames::keep_depth(view, at, state.sources.depth());
                view.move_to(at);
            }
        }
        Pane::Listing | Pane::Matrix => {
            let from = view.cursor_row();
            let to = motion.apply(from, view.rows.count, page);
            // A move by pages scrolls as far, so that the cursor keeps its place on the screen.
            if !matches!(motion, Motion::Down | Motion::Up) {
                view.scroll.listing = (view.scroll.listing + to).saturating_sub(from);
            }
            view.move_to(view.rows.insts(to).start);
        }
    }
}

/// `Showing pairs that are safe to swap: 40, with 12 in the main loop.`
fn count_of_pairs(view: &View, filter: PairFilter) -> String {
    let analysis = view.analysis();
    let mut firsts: Vec<InstId> = analysis.pairs().iter().map(|pair| pair.first).collect();
    firsts.retain(|&first| filter.pair_at(analysis, first).is_some());
    let mut text = format!("Showing {}: {}", filter.words(), firsts.len());
    if let Some(main_loop) = analysis.structure.main_loop {
        firsts.retain(|&first| {
            analysis
                .loops
                .contains(main_loop, analysis.cfg.block_of(first))
        });
        text += &format!(", with {} in the main loop", firsts.len());
    }
    text + "."
}

fn tell_of_no_baseline(state: &mut State) {
    let key = state.preferences.keymap.key(Action::Pin);
    state.tell(format!(
        "Nothing to compare with yet. Rebuild the file, or pin a kernel with {key} in the list of kernels."
    ));
}

/// Makes the current build the baseline, or unpins the baseline if there is one.
fn toggle_pin(state: &mut State) {
    if state.session.baseline.is_none()
        && let Some(module) = state.session.module.clone()
    {
        state.tell("Pinned: later builds are compared with this one.");
        state.session.pin(Some(Baseline::Module(module)));
    } else {
        state.tell("Unpinned: each build is compared with the one before.");
        state.session.pin(None);
    }
}

/// Takes one step back towards the plain screen, undoing the most short-lived thing first.
fn cancel(state: &mut State) {
    let Some(view) = &mut state.view else { return };
    if view.picked.is_some() {
        view.picked = None;
    } else if view.mark.is_some() {
        view.mark = None;
    } else if state.search.is_some() {
        state.search = None;
    } else if state.screen == Screen::Kernel(KernelScreen::Diff) {
        state.screen = Screen::Kernel(KernelScreen::Panes);
    } else if state.panes.shows_timeline {
        state.panes.shows_timeline = false;
    } else if state.panes.is_zoomed {
        state.panes.is_zoomed = false;
    } else if state.panes.side != Side::Outline {
        state.panes.side = Side::Outline;
    } else {
        state.panes.shows_pairs = false;
    }
}

/// Copies the cursor's row, and all the rows up to the mark if there is one.
fn copy(state: &mut State) -> Option<Request> {
    let view = state.view.as_ref()?;
    let kernel = &view.analysis().kernel;
    let mut insts = view.rows.insts(view.cursor_row());
    if let Some(mark) = view.mark {
        insts = IdRange::new(insts.start.min(mark), insts.end.max(mark + 1));
    }
    let mut text = String::new();
    for at in insts.iter().take(MAX_COPIED_ROWS) {
        let shown = isa::shown_text(kernel, at);
        text += &format!("/*{}*/ {}\n", kernel.addr_text(at), printable(&shown));
    }
    let mut sent = count(insts.len().min(MAX_COPIED_ROWS), "instruction");
    if insts.len() > MAX_COPIED_ROWS {
        sent += &format!(" of {}", insts.len());
    }
    state.tell(format!("Sent {sent} to the clipboard."));
    Some(Request::Copy(text))
}
