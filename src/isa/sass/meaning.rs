//! What an instruction reads, writes, computes and waits for, and where control goes after it.

pub mod accesses;
pub mod arithmetic;
pub mod convention;
pub mod cooperation;
pub mod copies;
pub mod descriptor;
pub mod duties;
pub mod flow;
pub mod frame;
pub mod idioms;
pub mod kernel;
pub mod memory_access;
pub mod timing;
pub mod waits;
pub mod widths;
