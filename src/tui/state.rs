//! All that the explorer remembers from one key to the next.

use std::borrow::Cow;
use std::path::Path;
use std::sync::mpsc::Sender;

use super::event::Event;
use super::pane_settings::PaneSettings;
use super::picker::Picker;
use super::preferences::Preferences;
use super::search::Query;
use super::source_files::SourceFiles;
use super::sources::Sources;
use super::view::View;
use crate::load::Field;
use crate::session::{Input, Session, Settings};

/// What fills the space between the header and the footer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    /// The list of kernels, and how the open kernel is shown once the user leaves the list.
    KernelList { back_to: KernelScreen },
    /// The kernel in `State::view`.
    Kernel(KernelScreen),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelScreen {
    /// The outline or the source, the listing, and the matrix of registers.
    Panes,
    /// The baseline beside the current build.
    Diff,
    /// The settings of the launch, and how it does as a whole.
    Launch,
}

/// What lies over the screen, and takes the keys until it is closed.
#[derive(Clone, Debug)]
pub enum Overlay {
    Page(Page),
    Prompt(Prompt),
}

/// A text that covers the whole screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    pub kind: PageKind,
    /// The first line in view.
    pub top: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageKind {
    Help,
    Details,
}

/// A line that the user types in the footer.
#[derive(Clone, Debug)]
pub struct Prompt {
    pub kind: PromptKind,
    pub line: tui_input::Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptKind {
    Search,
    GoTo,
    /// Of the list of kernels.
    Filter,
    /// A regular expression to find in all kernels.
    Find,
    Launch(Field),
}

/// What the explorer has to tell the user.
#[derive(Debug, Default)]
pub struct Notices {
    /// Shown in place of the hints until the next key.
    pub current: Option<String>,
    /// The fault whose pane the user has closed.
    pub dismissed_fault: Option<String>,
}

pub struct State {
    pub session: Session,
    pub preferences: Preferences,
    pub screen: Screen,
    pub overlay: Option<Overlay>,
    pub picker: Picker,
    /// The open kernel. It stays open behind the list of kernels.
    pub view: Option<View>,
    /// The user has asked for a kernel of the list.
    pub has_picked: bool,
    pub panes: PaneSettings,
    /// The selected row on the screen of the launch.
    pub launch_row: usize,
    pub sources: Sources,
    /// What was last searched for.
    pub search: Option<Query>,
    pub notices: Notices,
}

impl State {
    pub fn new(settings: Settings, preferences: Preferences, sender: Sender<Event>) -> State {
        let mut folders = preferences.source_folders.clone();
        let mut binary = None;
        if let Input::Path(path) = &settings.input {
            if path.extension().is_none_or(|it| it != "cu" && it != "hip") {
                binary = Some(path.clone());
            }
            folders.extend(path.parent().map(Path::to_path_buf));
        }
        // Sending fails only once the explorer has ended, and then nobody wants the answer.
        let source_sender = sender.clone();
        let files = SourceFiles::new(folders, preferences.built_in_source, move |reply| {
            let _ = source_sender.send(Event::Source(reply));
        });
        let names_sender = sender.clone();
        let picker = Picker::new(move |reply| {
            let _ = names_sender.send(Event::Names(reply));
        });
        let session = Session::start(settings, move |message| {
            let _ = sender.send(Event::Session(message));
        });
        State {
            session,
            preferences,
            screen: Screen::KernelList {
                back_to: KernelScreen::Panes,
            },
            overlay: None,
            picker,
            view: None,
            has_picked: false,
            panes: PaneSettings::default(),
            launch_row: 0,
            sources: Sources::new(files, binary),
            search: None,
            notices: Notices::default(),
        }
    }

    /// The open kernel, unless the list of kernels hides it.
    pub fn shown_view(&self) -> Option<&View> {
        match self.screen {
            Screen::KernelList { .. } => None,
            Screen::Kernel(_) => self.view.as_ref(),
        }
    }

    /// The session's fault, where it gets a pane of its own. Any other goes in the footer.
    pub fn fault_in_pane(&self) -> Option<Cow<'_, str>> {
        let fault = self.session.failure()?;
        if Some(&*fault) == self.notices.dismissed_fault.as_deref() {
            return None;
        }
        let is_long = fault.contains('\n');
        let has_nothing_else_to_show =
            matches!(self.screen, Screen::KernelList { .. }) && !self.session.is_busy();
        (is_long || has_nothing_else_to_show).then_some(fault)
    }

    pub fn open_page(&mut self, kind: PageKind) {
        self.overlay = Some(Overlay::Page(Page { kind, top: 0 }));
    }

    pub fn open_prompt(&mut self, kind: PromptKind, text: String) {
        let line = tui_input::Input::new(text);
        self.overlay = Some(Overlay::Prompt(Prompt { kind, line }));
    }

    /// Shows a message in the footer until the next key.
    pub fn tell(&mut self, notice: impl Into<String>) {
        self.notices.current = Some(notice.into());
    }
}
