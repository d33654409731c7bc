//! The explorer as its owner sees it: events go in, and frames come out.

use std::sync::mpsc::Sender;

use crossterm::event::Event as TerminalEvent;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::draw::draw;
use super::event::{Event, Request};
use super::input::type_ahead::TypeAhead;
use super::input::{keyboard, mouse, prompt};
use super::layout::Layout;
use super::panes::code::Highlights;
use super::preferences::Preferences;
use super::state::{Screen, State};
use super::update::{kernel_list, messages};
use crate::session::{Need, Settings};

pub struct App {
    state: State,
    /// That of the last frame. Clicks and page keys refer to it.
    layout: Layout,
    highlights: Highlights,
    type_ahead: TypeAhead,
    sender: Sender<Event>,
}

impl App {
    /// Starts to load the input. Jobs report through `sender`, and the owner passes what they
    /// send to `handle`.
    pub fn new(settings: Settings, preferences: Preferences, sender: Sender<Event>) -> App {
        App {
            state: State::new(settings, preferences, sender.clone()),
            sender,
            type_ahead: TypeAhead::default(),
            layout: Layout::default(),
            highlights: Highlights::default(),
        }
    }

    /// Whether no job runs whose result would change the screen.
    pub fn is_idle(&self) -> bool {
        let state = &self.state;
        state.session.is_idle() && state.sources.files.is_idle() && state.picker.is_idle()
    }

    /// Updates the state for one event.
    pub fn handle(&mut self, event: Event) -> Option<Request> {
        let state = &mut self.state;
        match event {
            Event::Terminal(event) => {
                let event = self.type_ahead.keep(state, event)?;
                self.on_input(event)
            }
            Event::Names(reply) => {
                kernel_list::on_names(state, reply);
                None
            }
            Event::Session(message) => messages::on_message(state, message),
            Event::Source(reply) => {
                state.sources.files.receive(reply);
                None
            }
            Event::Request(request) => Some(request),
        }
    }

    fn on_input(&mut self, event: TerminalEvent) -> Option<Request> {
        let state = &mut self.state;
        let areas = &self.layout.areas;
        match event {
            TerminalEvent::Key(key) if !key.is_release() => {
                return keyboard::on_key(state, areas, key);
            }
            TerminalEvent::Mouse(event) => mouse::on_mouse(state, areas, event),
            TerminalEvent::Paste(text) => prompt::on_paste(state, &text),
            _ => {}
        }
        None
    }

    /// Works out all that the next frame shows. This comes between the last event and `draw`.
    pub fn lay_out(&mut self, area: Rect) {
        loop {
            self.state.picker.start_matching();
            self.layout = Layout::new(area, &mut self.state, &mut self.highlights);
            // A key that was typed ahead acts on the layout that the user would have seen.
            let Some(event) = self.type_ahead.take(&self.state) else {
                return;
            };
            if let Some(request) = self.on_input(event) {
                let _ = self.sender.send(Event::Request(request));
            }
        }
    }

    /// Draws what `lay_out` has worked out.
    pub fn draw(&self, frame: &mut Frame) {
        draw(frame, &self.state, &self.layout);
    }

    /// Starts a job for what the list of kernels lacks. Behind an open kernel, only a search goes on.
    pub fn survey(&mut self) {
        let state = &mut self.state;
        let is_in_view = matches!(state.screen, Screen::KernelList { .. });
        let height = self.layout.areas.kernels.height.into();
        state.session.survey(|need| {
            let is_wanted = is_in_view || need == Need::Matches;
            let kernels = state.picker.kernels_for(need, height);
            kernels.take_while(move |_| is_wanted)
        });
    }
}
