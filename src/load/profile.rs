//! Profiles: machine code with what a profiler counted at each instruction.

pub mod code;
pub mod csv;
pub mod export;
pub mod ncu;
pub mod overlay;
pub mod recording;
pub mod trace;
mod waves;
