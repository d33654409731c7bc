//! What is known of the values in registers: copies, offsets, and how they differ from lane to lane.

pub mod copies;
pub mod lanes;
pub(super) mod offsets;
pub mod ssa;
pub mod uniformity;
