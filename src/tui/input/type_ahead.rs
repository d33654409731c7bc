//! Keeps the keys that are typed before there is a kernel to act on, as a shell does.

use std::collections::VecDeque;

use crossterm::event::{Event, KeyEvent, KeyModifiers};

use crate::tui::keys::Action;
use crate::tui::state::State;

#[derive(Default)]
pub struct TypeAhead {
    events: VecDeque<Event>,
    /// A key has opened a prompt, so those after it may be text.
    may_be_text: bool,
}

impl TypeAhead {
    /// Keeps an event for later, or gives it back to be handled now.
    pub fn keep(&mut self, state: &State, event: Event) -> Option<Event> {
        let is_waiting = !self.events.is_empty() || (is_starting(state) && state.overlay.is_none());
        let is_kept = match &event {
            Event::Key(key) => is_waiting && !self.acts_at_once(state, *key),
            Event::Paste(_) => is_waiting,
            _ => false,
        };
        if !is_kept {
            return Some(event);
        }
        self.events.push_back(event);
        None
    }

    /// The user can always get help, and leave or stop a load that takes too long.
    fn acts_at_once(&mut self, state: &State, key: KeyEvent) -> bool {
        let is_text = self.may_be_text && !key.modifiers.contains(KeyModifiers::CONTROL);
        match state.preferences.keymap.action(key) {
            Some(Action::Cancel) if is_starting(state) => {
                *self = TypeAhead::default();
                true
            }
            Some(Action::Quit | Action::Suspend | Action::Repaint) => !is_text,
            Some(Action::Help | Action::Theme | Action::Reload) => self.events.is_empty(),
            Some(Action::Search | Action::Find | Action::GoTo) => {
                self.may_be_text = true;
                false
            }
            _ => false,
        }
    }

    /// The oldest event, once all that the one before it started has ended.
    pub fn take(&mut self, state: &State) -> Option<Event> {
        if state.session.is_busy() || !state.picker.is_idle() {
            return None;
        }
        if state.session.module.is_none() || self.events.is_empty() {
            *self = TypeAhead::default();
        }
        self.events.pop_front()
    }
}

/// Whether the input is being listed, or the kernel that opens by itself is being read.
fn is_starting(state: &State) -> bool {
    let session = &state.session;
    session.is_busy() && (session.module.is_none() || (state.view.is_none() && !state.has_picked))
}
