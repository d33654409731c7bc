//! The order and timing of instructions: waits, dependences, swaps and operand reuse.

mod branch_facts;
mod cover;
pub mod dependence;
mod in_flight;
pub mod loads;
pub mod mbarriers;
pub mod neighbours;
pub mod pairs;
mod pending;
pub mod pipes;
mod recurrence;
pub mod reuse;
mod saving;
pub mod shared_copies;
mod swap;
pub mod verdict;
mod wait_flow;
pub mod wait_links;
pub mod waits;
