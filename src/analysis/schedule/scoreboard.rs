//! Results of variable latency: what is in flight, and which waits cover it. `cover` has the rules.

pub mod branch_facts;
pub mod cover;
pub mod flow;
pub mod in_flight;
pub mod links;
pub mod pending;
pub mod shared_copies;
pub mod waits;
