//! The order and timing of instructions: waits, dependences, swaps and operand reuse.

pub mod bounds;
mod chains;
pub mod dependence;
pub mod mbarriers;
pub mod neighbours;
pub mod reuse;
pub mod scoreboard;
pub mod swaps;
pub mod wait_states;
