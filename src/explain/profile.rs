//! What a profile's samples tell: their causes, their weight and their change.

pub mod blame;
pub mod change;
pub mod culprits;
pub mod hot;
