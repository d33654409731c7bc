//! When each simulated warp issued each instruction, and why not sooner.

use super::ops::Reason;
use crate::model::InstId;

/// The times are cycles from the start of the simulation.
#[derive(Clone, Copy, Debug)]
pub struct Issue {
    pub at: InstId,
    /// Its place on the multiprocessor. That over the number of schedulers leaves its scheduler.
    pub warp: u8,
    /// The warp's last instruction holds it until `free`, what this one waits for until `ready`, and
    /// the scheduler or a full pipe until `issued`.
    pub free: u32,
    pub ready: u32,
    pub issued: u32,
    /// What holds it longest in the second stretch, and in the third.
    pub waited_for: Reason,
    pub held_by: Reason,
}

/// In the order of time.
#[derive(Debug, Default)]
pub struct Timeline(pub Vec<Issue>);
