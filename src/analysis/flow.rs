//! Where control goes: basic blocks, subroutines, loops, and the roles of warps.

pub mod calls;
pub mod cfg;
mod depth_first;
pub mod frames;
pub mod loops;
pub mod paths;
pub mod rare;
pub mod roles;
pub mod structure;
mod wait_loops;
mod warp_index;
