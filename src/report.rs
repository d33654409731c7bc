//! Analyses as text, JSON, DOT, Markdown and SARIF.

pub mod batch;
pub mod changes;
pub mod check;
pub mod compare;
mod comparison;
pub mod dot;
pub mod explain;
pub mod find;
pub mod gpus;
pub mod hot;
pub mod json;
pub mod listing;
pub mod markdown;
pub mod overview;
pub mod pairing;
pub mod sarif;
pub mod subject;
pub mod summary;
pub mod sweep;
pub mod unchecked;
pub mod undecoded;
