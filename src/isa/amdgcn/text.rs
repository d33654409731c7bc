//! Instructions as text: reading it, printing it and explaining it.

pub mod flaws;
pub mod help;
pub mod operands;
pub mod parse;
pub mod print;
pub mod registers;
pub mod shape;
pub mod spans;
pub mod split;
