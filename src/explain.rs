//! Typed answers about a kernel, for the explorer and the commands alike.
//!
//! An analysis finds facts. An answer selects, ranks or totals them for one question, such as
//! "which values make up the peak?". Nothing here knows how an answer is shown.

pub mod cost_change;
pub mod estimated;
pub mod figures;
pub mod findings;
pub mod flow;
pub mod lanes;
pub mod lines;
pub mod loads;
pub mod mix;
pub mod movement;
pub mod names;
pub mod outline;
pub mod overview;
pub mod pairs;
pub mod peak;
pub mod profile;
pub mod ptx;
pub mod ranking;
pub mod registers;
pub mod roles;
pub mod spills;
pub mod timeline;
pub mod verdict;
pub mod waits;
