//! What is known of the values in registers: copies, offsets, and how they differ from lane to lane.

mod classes;
pub mod copies;
pub mod equalities;
pub mod lanes;
pub(super) mod offsets;
pub mod ssa;
pub mod substitute;
pub mod uniformity;
