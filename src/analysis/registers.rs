//! What the registers hold, and how many are needed: liveness, spills and occupancy.

pub mod def_use;
pub mod liveness;
pub mod occupancy;
pub mod spills;
pub mod tensor_memory;
