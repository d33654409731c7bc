//! Turns keys and the mouse into changes of the state.

pub mod keyboard;
pub mod mouse;
pub mod prompt;
pub mod type_ahead;
