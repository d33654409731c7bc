//! Which instructions can trade places, how far one can move, and what that would save.

pub mod pairs;
pub mod saving;
pub mod swap;
pub mod window;
