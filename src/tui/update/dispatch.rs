//! Hands an action to whatever is in front: a page, or else the screen.

use super::{kernel, kernel_list};
use crate::tui::areas::Areas;
use crate::tui::event::Request;
use crate::tui::keys::{Action, Direction};
use crate::tui::state::{Overlay, Page, PageKind, Screen, State};

/// Only the layout knows how long a page is, and it scrolls back from past the end.
const MAX_PAGE_LINES: usize = u16::MAX as usize;

pub fn act(state: &mut State, areas: &Areas, action: Action) -> Option<Request> {
    // These four work everywhere.
    match action {
        Action::Quit => return Some(Request::Quit),
        Action::Suspend => return Some(Request::Suspend),
        Action::Repaint => return Some(Request::Repaint),
        Action::Theme => next_theme(state),
        _ => match state.overlay {
            Some(Overlay::Page(page)) => act_on_page(state, areas, page, action),
            Some(Overlay::Prompt(_)) | None => return act_on_screen(state, areas, action),
        },
    }
    None
}

fn next_theme(state: &mut State) {
    let preferences = &mut state.preferences;
    preferences.theme = Direction::Next.step(preferences.theme, preferences.themes.len());
    let notice = format!("Theme: {}", preferences.current_theme().name);
    state.tell(notice);
}

/// A move scrolls the page, and anything else closes it.
fn act_on_page(state: &mut State, areas: &Areas, mut page: Page, action: Action) {
    if let Action::Move(motion) = action {
        page.top = motion.apply(page.top, MAX_PAGE_LINES, areas.page.height.into());
        state.overlay = Some(Overlay::Page(page));
    } else {
        state.overlay = None;
    }
}

fn act_on_screen(state: &mut State, areas: &Areas, action: Action) -> Option<Request> {
    match action {
        Action::Help => state.open_page(PageKind::Help),
        Action::Details => state.open_page(PageKind::Details),
        Action::Reload => {
            state.notices.dismissed_fault = None;
            state.session.rebuild();
        }
        Action::Cancel if state.fault_in_pane().is_some() => {
            state.notices.dismissed_fault = state.session.failure().map(String::from);
        }
        Action::Cancel if state.session.is_busy() => state.session.cancel(),
        _ => match state.screen {
            Screen::KernelList { back_to } => kernel_list::act(state, areas, back_to, action),
            Screen::Kernel(screen) => return kernel::act(state, areas, screen, action),
        },
    }
    None
}
