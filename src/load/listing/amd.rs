//! AMD's assembly listings and sources.

pub mod body;
pub mod comments;
pub mod expression;
pub mod index;
pub mod line;
pub mod nesting;
pub mod open;
pub mod source;
pub mod symbols;
