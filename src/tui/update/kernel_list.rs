//! What each action does in the list of kernels.

use super::find;
use crate::session::Baseline;
use crate::tui::areas::Areas;
use crate::tui::keys::Action;
use crate::tui::picker::{NamesReply, is_pinned};
use crate::tui::state::{KernelScreen, PromptKind, Screen, State};

pub fn act(state: &mut State, areas: &Areas, back_to: KernelScreen, action: Action) {
    let picker = &mut state.picker;
    match action {
        Action::Move(motion) => picker.move_selection(motion, areas.kernels.height.into()),
        Action::Follow if picker.is_filtering() => picker.opens_best_match = true,
        Action::Follow => open_selected(state),
        Action::Search => {
            let filter = picker.filter.clone();
            state.open_prompt(PromptKind::Filter, filter);
        }
        Action::Find => find::open_prompt(state),
        Action::Pick(direction) => picker.change_order(direction, &state.session),
        Action::Fold => picker.toggle_launches(&state.session),
        Action::Reverse => picker.reverse(&state.session),
        Action::Architecture => picker.next_architecture(&state.session),
        Action::Pin => toggle_pin(state),
        Action::Cancel if !picker.filter.is_empty() => picker.set_filter("", &state.session),
        Action::Cancel if state.session.find.is_some() => find::set(state, None),
        Action::Cancel | Action::Kernels | Action::Back if state.view.is_some() => {
            state.screen = Screen::Kernel(back_to);
        }
        _ => {}
    }
}

pub fn on_names(state: &mut State, reply: NamesReply) {
    state.picker.receive(reply, &state.session);
    if state.picker.opens_best_match && !state.picker.is_filtering() {
        state.picker.opens_best_match = false;
        open_selected(state);
    }
}

fn open_selected(state: &mut State) {
    if let Some(entry) = state.picker.selected() {
        state.session.open(entry.clone());
        state.has_picked = true;
    }
}

/// Makes the selected kernel the baseline, or unpins it if it is the baseline already.
fn toggle_pin(state: &mut State) {
    let selected = state.picker.selected().cloned();
    if let Some(entry) = &selected
        && is_pinned(entry, &state.session)
    {
        state.tell("Unpinned.");
        state.session.pin(None);
    } else {
        state.tell("Pinned: the kernel that you open next is compared with this one.");
        state.session.pin(selected.map(Baseline::Kernel));
    }
}
