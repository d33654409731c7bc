//! How many warps of a kernel one multiprocessor can hold, on either vendor's chips.

use super::residency::Residency;
use super::{amd, nvidia};
use crate::model::{Resources, Target};

impl Target {
    /// What is unknown in `resources` limits nothing. `None` for a chip that is not in the tables.
    pub fn residency(self, registers: u32, resources: &Resources) -> Option<Residency> {
        match self.amd_chip() {
            Some(chip) => Some(amd::occupancy::residency(chip, registers, resources)),
            None => nvidia::occupancy::residency(self, registers, resources),
        }
    }

    /// What a wave takes of the vector file, where accumulators may come on top.
    pub fn vector_registers(self, registers: u32, resources: &Resources) -> u32 {
        match self.amd_chip() {
            Some(chip) => amd::occupancy::with_accumulators(chip, registers, resources),
            None => registers.max(resources.accumulators.unwrap_or(0)),
        }
    }
}
