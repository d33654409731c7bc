//! Sources of truth that share no code with the product.

pub mod floors;
pub mod programs;
pub mod source_files;
pub mod threads;
