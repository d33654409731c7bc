//! What the registers hold, and how many are needed: liveness, spills and occupancy.

mod condition;
mod condition_list;
pub mod def_use;
mod guards;
mod live_flow;
mod live_state;
pub mod liveness;
pub mod occupancy;
mod slot_liveness;
mod spill_links;
mod spill_slots;
pub mod spills;
mod stack;
pub mod tensor_memory;
