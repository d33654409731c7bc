//! Cubins, and the fat binaries that hold them.

pub mod attributes;
pub mod container;
pub mod contents;
pub mod cubin;
pub mod debug_lines;
pub mod disassembly;
pub mod elf;
pub mod fatbin;
pub mod links;
pub mod loaded;
pub mod storage;
