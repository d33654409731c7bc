//! AMD's code objects and offload bundles.

pub mod bundle;
pub mod code_object;
pub mod descriptor;
pub mod metadata;
pub mod symbols;
pub mod unused_fields;
