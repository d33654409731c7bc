//! Typing, editing and pasting in a prompt.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::InputRequest;
use tui_input::backend::crossterm::to_input_request;

use crate::tui::areas::Areas;
use crate::tui::event::Request;
use crate::tui::keys::{Action, Direction};
use crate::tui::search::Query;
use crate::tui::state::{Overlay, Prompt, PromptKind, Screen, State};
use crate::tui::update::dispatch::act;
use crate::tui::update::{find, launch, navigate};

/// Several times the longest name of a CUTLASS kernel.
const MAX_PASTED_CHARS: usize = 32_000;

pub fn on_key(
    state: &mut State,
    areas: &Areas,
    mut prompt: Prompt,
    key: KeyEvent,
) -> Option<Request> {
    let mut is_open = true;
    match (key.code, to_input_request(&Event::Key(key))) {
        (KeyCode::Esc, _) => {
            is_open = false;
            prompt.line.reset();
        }
        (KeyCode::Enter, _) => {
            state.overlay = None;
            return submit(state, areas, prompt);
        }
        (_, Some(InputRequest::DeletePrevChar)) if prompt.line.value().is_empty() => {
            is_open = false
        }
        (_, Some(edit)) => {
            prompt.line.handle(edit);
        }
        // The arrows up and down still move through what lies behind the prompt.
        (_, None) => {
            let action = state.preferences.keymap.action(key)?;
            return match action {
                Action::Move(_) | Action::Quit | Action::Suspend => act(state, areas, action),
                _ => None,
            };
        }
    }
    follow_edit(state, &prompt);
    state.overlay = is_open.then_some(Overlay::Prompt(prompt));
    None
}

/// Inserts a text at the caret. With no prompt open it starts a filter or a search, and is never taken for keys.
pub fn on_paste(state: &mut State, text: &str) {
    let mut prompt = match state.overlay.take() {
        Some(Overlay::Prompt(prompt)) => prompt,
        Some(Overlay::Page(_)) | None => Prompt {
            kind: match state.screen {
                Screen::KernelList { .. } => PromptKind::Filter,
                Screen::Kernel(_) => PromptKind::Search,
            },
            line: tui_input::Input::default(),
        },
    };
    let on_one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let old = prompt.line.value();
    let mut new: String = old.chars().take(prompt.line.cursor()).collect();
    new.extend(on_one_line.chars().take(MAX_PASTED_CHARS));
    let caret = new.chars().count();
    new.extend(old.chars().skip(prompt.line.cursor()));
    prompt.line = tui_input::Input::new(new).with_cursor(caret);
    follow_edit(state, &prompt);
    state.notices.current = None;
    state.overlay = Some(Overlay::Prompt(prompt));
}

fn follow_edit(state: &mut State, prompt: &Prompt) {
    if prompt.kind == PromptKind::Filter {
        state.picker.set_filter(prompt.line.value(), &state.session);
    }
}

/// Acts on a line that the user has entered.
fn submit(state: &mut State, areas: &Areas, prompt: Prompt) -> Option<Request> {
    let text = prompt.line.value();
    match prompt.kind {
        PromptKind::Filter => return act(state, areas, Action::Follow),
        PromptKind::Find => {
            // The line stays, to be corrected.
            if let Err(error) = find::submit(state, text) {
                state.tell(error.problem);
                state.overlay = Some(Overlay::Prompt(prompt));
            }
        }
        PromptKind::Launch(field) => {
            if let Err(problem) = launch::submit(state, field, text) {
                state.tell(problem);
                state.overlay = Some(Overlay::Prompt(prompt));
            }
        }
        PromptKind::Search => {
            // An empty line repeats the last search.
            if !text.is_empty() {
                state.search = Some(Query::Text(text.into()));
            }
            let view = state.view.as_mut()?;
            state.notices.current =
                navigate::to_match(view, state.search.as_ref(), Direction::Next);
        }
        PromptKind::GoTo => {
            let view = state.view.as_mut()?;
            state.notices.current = navigate::to_address_or_block(view, text.trim());
        }
    }
    None
}
