//! What deserves a look in a kernel. Each kind of finding is a *rule*, in a file of its own: its name,
//! its rank, its help, the code that it can judge, and its check.
//!
//! A check gives findings, which hold facts and no sentences, and *gaps*: the places that it could not
//! judge. Only a rule with no gap has shown that its fault is absent.
//!
//! A cost also says how the code would run without it, from which `prices` works out what it would save.

mod catalogue;
mod checked;
mod context;
mod coverage;
mod finding;
mod prices;
mod rule;

mod faults {
    pub mod broken_carry;
    pub mod missing_wait;
    pub mod short_stall;
    pub mod unknown_instruction;
}

mod costs {
    pub mod accesses;
    pub mod accumulator_copy;
    pub mod call_in_loop;
    pub mod cas_loop;
    pub mod contended_atomic;
    pub mod divergent_branch;
    pub mod divergent_constant;
    pub mod double_precision;
    pub mod fenced_atomic;
    pub mod few_blocks;
    pub mod generic_shared;
    pub mod huge_loop;
    pub mod local_memory;
    pub mod low_occupancy;
    pub mod narrow_access;
    pub mod packed_beside_mfma;
    pub mod repeated_load;
    pub mod repeated_store;
    pub mod serial_loads;
    pub mod serialised_mma;
    pub mod shared_bank_conflict;
    pub mod slow_conversion;
    pub mod slow_division;
    pub mod slow_function;
    pub mod spill;
    pub mod tail_wave;
    pub mod uncoalesced_access;
    pub mod waterfall_loop;
}

mod leftovers {
    pub mod dead_write;
    pub mod redundant_copy;
    pub mod register_bank_conflict;
    pub mod self_copy;
}

pub use self::checked::Checked;
pub use self::coverage::{Coverage, Doubt, Gap, Impossible};
pub use self::finding::{
    Clobber, Coalescing, Detail, Finding, FindingKind, Function, OnStack, Price, Serialiser,
    Shortfall, Standing, TooClose,
};
pub use self::rule::{Example, Help, Language, Rank, Rule};
