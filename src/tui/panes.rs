//! The parts of the screen. A pane's `new` lays it out, and its `draw` only writes that.

pub mod code;
pub mod diff;
mod figures;
pub mod footer;
pub mod header;
mod heat;
pub mod help;
pub mod kernels;
pub mod launch;
pub mod list;
pub mod listing;
pub mod marks;
pub mod matrix;
mod name;
pub mod outline;
pub mod overview;
pub mod prose;
mod roofline;
pub mod source;
pub mod strip;
pub mod timeline;
