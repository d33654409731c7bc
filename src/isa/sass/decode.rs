//! From 128-bit words to instructions, with no listing.

pub mod address;
pub mod control;
pub mod decoder;
pub mod immediate;
pub mod link;
pub mod machine_code;
pub mod operand;
pub mod search;
pub mod word;
