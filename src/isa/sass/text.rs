//! Instructions as text: reading it, printing it and explaining it.

pub mod constants;
pub mod flaws;
pub mod generation;
pub mod help;
pub mod logic;
pub mod parse;
pub mod print;
pub mod shape;
pub mod spans;
pub mod split;
