//! The explorer. Each key goes through the same steps:
//!
//! 1. `input` turns the key into an `Action`, by the table in `keys`.
//! 2. `update` applies the action to the `State`.
//! 3. `layout` divides the screen, scrolls each pane, and asks `explain` for what is in view.
//! 4. `draw` writes that into the frame, and changes nothing.
//!
//! `App` holds the state and the last layout, and `run` connects it to a terminal.

mod app;
mod areas;
mod canvas;
mod chart;
mod details;
mod draw;
mod event;
mod frame_writer;
mod input;
pub mod keys;
mod launch_rows;
mod layout;
mod lists;
mod outline;
mod pane_settings;
mod panes;
mod picker;
mod preferences;
mod rows;
mod run;
mod search;
mod source_files;
mod sources;
mod state;
pub mod terminal;
mod text;
mod totals;
mod update;
mod view;
mod widths;

pub use self::app::App;
pub use self::event::{Event, Request};
pub use self::preferences::Preferences;
pub use self::run::run;
