//! What differs from chip to chip: a row for each, and the rules that read those rows.
//!
//! Chips are listed by name. A higher number does not mean a later design, so no rule compares numbers.

mod amd;
mod banks;
mod memory_cost;
mod nvidia;
mod occupancy;
mod residency;

pub use self::amd::{AmdChip, AmdFamily};
pub use self::banks::{BANK_BYTES, Banks};
pub use self::memory_cost::{Cost, Request, SECTOR_BYTES};
pub use self::nvidia::distances::Cause;
pub use self::nvidia::gpus::{GPUS, GpuRow, MemorySystem};
pub use self::nvidia::latencies::Latencies;
pub use self::nvidia::timing::{CYCLES_PER_WAVEFRONT, SCHEDULERS, Timing};
pub use self::nvidia::{ConstantLayout, Features, NvidiaChip};
pub use self::residency::{Limit, Residency};
