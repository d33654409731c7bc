//! The explorer, on a drawn screen and in a pseudo-terminal.

pub mod kernel_list;
pub mod kernel_names;
pub mod lost_work;
pub mod orientation;
pub mod report_screens;
pub mod screens;
pub mod terminal;
pub mod tuning;
pub mod watching;
