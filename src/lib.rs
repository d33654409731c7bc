//! The parts of the `cubinscope` program, public only for its tests and benchmarks. There is no API.
//!
//! A module uses only those that are declared before it.
#![doc(hidden)]

pub mod interrupt;

pub mod model;

pub mod machine;

pub mod isa;

pub mod analysis;

pub mod estimate;
pub mod rules;

pub mod diff;

pub mod config;

pub mod process;

pub mod load;

pub mod explain;

pub mod words;

pub mod watch;

pub mod session;

pub mod theme;

pub mod report;

pub mod tui;

pub mod cli;
