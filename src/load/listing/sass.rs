//! SASS listings, in each dialect.

pub mod body;
pub mod index;
pub mod info;
pub mod layout;
pub mod line;
pub mod paste;
pub mod stretches;
