//! Analyses as text, JSON and DOT.

pub mod batch;
pub mod dot;
pub mod json;
pub mod listing;
pub mod summary;
pub mod words;
