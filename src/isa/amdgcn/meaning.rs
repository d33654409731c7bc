//! What an instruction reads, writes and waits for, and where control goes after it.

pub mod accesses;
pub mod arithmetic;
pub mod banks;
pub mod cdna;
pub mod conditions;
pub mod convention;
pub mod copies;
pub mod effect;
pub mod flow;
pub mod frame;
pub mod idioms;
pub mod indexing;
pub mod kernel;
pub mod lds;
pub mod machine;
pub mod padding;
pub mod vopd;
pub mod vopd3;
pub mod wait_states;
pub mod waits;
