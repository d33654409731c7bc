//! Binary inputs: cubins, code objects, and the files that contain them.

pub mod amd;
pub mod elf;
pub mod host;
pub mod nvidia;
pub mod offloading;
pub mod zip;
