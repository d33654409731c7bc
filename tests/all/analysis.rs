//! The analyses, against plain searches, interpreters and the vendors' tools.

pub mod agreement;
pub mod conformance;
pub mod copies;
pub mod costs;
pub mod diff;
pub mod edges;
pub mod flow;
pub mod lanes;
pub mod layouts;
pub mod liveness;
pub mod loops_and_roles;
pub mod occupancy;
pub mod pairs;
pub mod pipelines;
pub mod timing;
pub mod waits;
pub mod windows;
