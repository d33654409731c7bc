//! Text inputs: disassemblers' and compilers' listings, hand-written sources and pastes.

pub mod amd;
pub mod debugger;
pub mod margins;
pub mod sass;
pub mod section;
pub mod sources;
pub mod text;
