//! What differs from chip to chip: a row for each, and the rules that read those rows.
//!
//! Chips are listed by name. A higher number does not mean a later design, so no rule compares numbers.

mod amd;
mod amd_occupancy;
mod distances;
mod families;
mod issue;
mod latencies;
mod latency_table;
mod memory_cost;
mod nvidia;
mod nvidia_occupancy;
mod occupancy;
mod rates;
mod residency;
mod timing;

pub use self::amd::{AmdChip, AmdFamily};
pub use self::distances::Cause;
pub use self::latencies::Latencies;
pub use self::memory_cost::{BANK_BYTES, BANKS, Cost, Request, SECTOR_BYTES};
pub use self::nvidia::{ConstantLayout, Features, NvidiaChip};
pub use self::residency::{Limit, Residency};
pub use self::timing::{CYCLES_PER_WAVEFRONT, SCHEDULERS, Timing};
