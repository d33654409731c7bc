//! How many waves of a kernel one SIMD of an AMD chip can hold.

use super::AmdChip;
use crate::machine::residency::{
    self, ABSURD_REGISTERS, Limit, MAX_BLOCK_THREADS, Residency, Tightest,
};
use crate::model::Resources;

/// This many SIMDs share one LDS and one set of barriers.
const SIMDS: u32 = 4;

pub fn residency(chip: &AmdChip, registers: u32, resources: &Resources) -> Residency {
    let wave_size = resources.wave_size.unwrap_or(64).max(1);
    let group_waves = resources
        .block_size
        .map(|threads| threads.div_ceil(wave_size).max(1));
    // One compute unit has half of the SIMDs, of the LDS and of the barriers. gfx1250 has no such mode.
    let has_halves = chip.family.is_rdna() && !chip.family.has_register_banks();
    let parts = if has_halves && resources.is_in_cu_mode {
        2
    } else {
        1
    };
    let waves_per_simd = |groups: u32| {
        let waves = group_waves.unwrap_or(MAX_BLOCK_THREADS / wave_size);
        groups.saturating_mul(waves).div_ceil(SIMDS / parts)
    };

    let mut waves = Tightest {
        count: chip.max_waves,
        limit: Limit::Warps,
    };
    if let Some(group_waves) = group_waves {
        waves.apply(
            Limit::Blocks,
            waves_per_simd(most_groups(chip, group_waves) / parts),
        );
    }
    waves.apply(
        Limit::Registers,
        waves_by_vectors(
            chip,
            with_accumulators(chip, registers, resources),
            resources,
        ),
    );
    if !chip.family.is_rdna() {
        waves.apply(
            Limit::Scalars,
            waves_by_scalars(resources.scalars.unwrap_or(0)),
        );
    }
    let lds_bytes = u64::from(chip.lds_kib / parts) * 1024;
    let group_bytes = residency::shared_bytes(resources).next_multiple_of(chip.lds_granule.into());
    if let Some(groups) = lds_bytes.checked_div(group_bytes) {
        waves.apply(Limit::SharedMemory, waves_per_simd(groups as u32));
    }
    // The compiler reserves more registers than the kernel uses where something else limits the waves, so this comes last.
    let used = resources
        .registers
        .map(|used| with_accumulators(chip, used, resources));
    if let Some(reserved) = resources
        .reserved
        .filter(|&it| used.is_none_or(|used| it > used))
    {
        waves.apply(
            Limit::Registers,
            waves_by_vectors(chip, reserved.min(ABSURD_REGISTERS), resources),
        );
    }
    // A workgroup runs whole or not at all. A mere bound on its size proves nothing.
    let most_lds_kib = if has_halves { 64 } else { chip.lds_kib };
    if residency::shared_bytes(resources) > u64::from(most_lds_kib) * 1024 {
        waves.apply(Limit::SharedMemory, 0);
    } else if resources.block_shape.is_some() && waves.count < waves_per_simd(1) {
        waves.count = 0;
    }
    Residency {
        warps: waves.count,
        max_warps: chip.max_waves,
        blocks: None,
        limit: waves.limit,
    }
}

/// The workgroups for which there are wave slots and barriers.
fn most_groups(chip: &AmdChip, group_waves: u32) -> u32 {
    let by_slots = SIMDS * chip.max_waves / group_waves;
    // A group of one wave needs no barrier.
    if group_waves == 1 {
        return by_slots;
    }
    let barriers = if chip.family.is_rdna() { 32 } else { 16 };
    by_slots.min(barriers)
}

fn waves_by_vectors(chip: &AmdChip, taken: u32, resources: &Resources) -> u32 {
    let mut file = chip.vector_file;
    let mut granule = chip.granule;
    // On RDNA, each register of a 64-lane wave takes the room of two.
    if chip.family.is_rdna() && resources.wave_size.unwrap_or(64) == 64 {
        file /= 2;
        granule /= 2;
    }
    file / taken.max(1).next_multiple_of(granule)
}

/// What a wave takes of the vector file.
pub fn with_accumulators(chip: &AmdChip, registers: u32, resources: &Resources) -> u32 {
    let registers = registers.min(ABSURD_REGISTERS);
    let accumulators = resources.accumulators.unwrap_or(0).min(ABSURD_REGISTERS);
    if chip.unified_accumulators && accumulators > 0 {
        registers.next_multiple_of(4) + accumulators
    } else {
        registers.max(accumulators)
    }
}

fn waves_by_scalars(scalars: u32) -> u32 {
    match scalars {
        ..=80 => 10,
        81..=88 => 9,
        89..=100 => 8,
        _ => 7,
    }
}
