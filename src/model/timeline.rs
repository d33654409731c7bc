//! When each simulated or traced warp issued each instruction, and why not sooner.

use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::ids::InstId;

/// Why a warp does not issue, by the profiler's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Selected,
    NotSelected,
    Wait,
    LongScoreboard,
    ShortScoreboard,
    LgThrottle,
    MioThrottle,
    TexThrottle,
    MathPipeThrottle,
    DispatchStall,
    Barrier,
    Membar,
    Drain,
    BranchResolving,
    NoInstructions,
    ImcMiss,
}

/// The times are cycles from the start of the simulation or the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Timeline(pub Vec<Issue>);
