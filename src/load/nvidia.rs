//! NVIDIA's inputs: SASS listings, cubins, the files that contain cubins, and source to compile.

mod attributes;
mod bare_words;
pub mod compile;
pub mod container;
mod contents;
pub mod cubin;
mod cubin_elf;
mod cuobjdump;
mod debug_lines;
pub mod disassembly;
mod fatbin;
mod links;
pub mod loaded;
pub mod nvdisasm;
pub mod sass_body;
pub mod sass_index;
mod sass_info;
pub mod sass_layout;
pub mod sass_line;
mod sass_paste;
mod sass_stretches;
mod storage;
