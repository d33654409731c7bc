//! What the explorer does when the session has a new build or a newly analysed kernel.

use super::find;
use crate::session::{Message, Shown, Update};
use crate::tui::event::Request;
use crate::tui::state::{KernelScreen, Screen, State};
use crate::tui::view::View;

pub fn on_message(state: &mut State, message: Message) -> Option<Request> {
    let was_busy = state.session.is_busy();
    match state.session.handle(message) {
        Some(Update::Fatal(error)) => return Some(Request::Fail(error)),
        Some(Update::Module) => show_module(state),
        Some(Update::Shown(shown)) => show_kernel(state, shown),
        Some(Update::Surveyed) => state.picker.sort(&state.session),
        Some(Update::Estimated) => show_estimate(state),
        None => {}
    }
    // If a new build fails in the same way, the user has to hear of it again.
    if (!was_busy && state.session.is_busy()) || state.session.failure().is_none() {
        state.notices.dismissed_fault = None;
    }
    None
}

/// Drops what was worked out before the estimate came.
fn show_estimate(state: &mut State) {
    state.sources.forget_counts();
    if let Some(view) = &mut state.view {
        view.strip = Default::default();
        view.outline.count_again();
        view.details = Default::default();
        if let Some(list) = view.list.take() {
            view.list = Some(list.renewed(&view.kernel, &state.session, view.shift));
        }
    }
}

fn show_module(state: &mut State) {
    state.picker.fill(&state.session);
    state.sources.files.forget();
    let module = state.session.module.as_ref();
    state.notices.current = module.and_then(|module| module.warnings.first().cloned());
}

fn show_kernel(state: &mut State, shown: Shown) {
    // Either the user has opened this kernel, or it is a new build of the one that was open.
    let is_reload = shown.carry.is_some();
    let screen = match state.screen {
        Screen::Kernel(KernelScreen::Launch) if is_reload => KernelScreen::Launch,
        _ if shown.comparison.is_none() => KernelScreen::Panes,
        Screen::KernelList { back_to } => back_to,
        Screen::Kernel(screen) => screen,
    };
    state.screen = match state.screen {
        Screen::KernelList { .. } if is_reload => Screen::KernelList { back_to: screen },
        _ => Screen::Kernel(screen),
    };

    let mut view = View::new(shown.kernel, shown.comparison, state.panes.is_folded);
    if let Some(old) = state.view.take()
        && let Some(carry) = shown.carry
    {
        view.take_place_of(&old, &carry);
        if let Some(list) = old.list {
            view.list = Some(list.renewed(&view.kernel, &state.session, view.shift));
        }
    } else {
        let measured = view.kernel.measured();
        match measured.and_then(|it| it.hot_spot(view.analysis())) {
            Some(hot_spot) => view.move_to(hot_spot),
            None => view.show_main_loop(),
        }
        view.shows_overview = true;
    }
    state.view = Some(view);
    if !is_reload {
        find::to_first_match(state);
    }
    state.picker.sort(&state.session);
}
