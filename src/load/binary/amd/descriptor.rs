//! A kernel's descriptor, from which the hardware takes the registers and the LDS to allocate.

use crate::model::{Resources, Target, WaveStart};

/// A descriptor counts scalar registers in steps of this many.
const SCALAR_GRANULE: u32 = 8;
/// And the VGPRs that come before the accumulators in steps of this many.
const ACCUMULATOR_GRANULE: u32 = 4;

/// What a wave can be given in its first SGPRs, in their order, with how many each takes.
const USER_SCALARS: [(&str, u32); 7] = [
    ("private_segment_buffer", 4),
    ("dispatch_ptr", 2),
    ("queue_ptr", 2),
    ("kernarg_segment_ptr", 2),
    ("dispatch_id", 2),
    ("flat_scratch_init", 2),
    ("private_segment_size", 1),
];
const ARGUMENTS_POINTER: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    /// With the accumulators.
    vectors: Option<u32>,
    /// `vectors` is as the source states it, and not yet rounded up to a granule.
    is_exact: bool,
    /// Where the accumulators start, on a chip that keeps them in one file with the VGPRs.
    accumulator_offset: Option<u32>,
    scalars: Option<u32>,
    /// Whether it reserves VCC and the flat scratch pointer, which `scalars` then leaves out.
    reserves_vcc: bool,
    reserves_flat_scratch: bool,
    shared_bytes: Option<u32>,
    /// Of scratch memory, for each lane.
    stack_bytes: Option<u32>,
    pub wave_size: Option<u32>,
    is_in_cu_mode: bool,
    /// A bit for each of `USER_SCALARS` that is asked for.
    user_scalars: u32,
    /// Of all SGPRs that come before the workgroup's indices, with arguments that are loaded ahead.
    user_scalar_count: Option<u32>,
    /// A bit for each axis along which the workgroup's index is asked for.
    block_axes: u32,
    last_thread_axis: u32,
}

impl Descriptor {
    /// One whose fields follow as directives.
    pub fn in_source() -> Descriptor {
        Descriptor {
            is_exact: true,
            reserves_vcc: true,
            reserves_flat_scratch: true,
            block_axes: 1,
            ..Descriptor::default()
        }
    }

    /// Takes a field of `.amdhsa_kernel`, or with the prefix `.amd_`, one of `.amd_kernel_code_t`.
    pub fn add_directive(&mut self, name: &str, value: Option<u32>) {
        match name {
            ".amdhsa_next_free_vgpr" | ".amd_workitem_vgpr_count" => self.vectors = value,
            ".amdhsa_accum_offset" => self.accumulator_offset = value,
            ".amdhsa_next_free_sgpr" => self.scalars = value,
            ".amd_wavefront_sgpr_count" => {
                self.scalars = value;
                self.reserves_vcc = false;
                self.reserves_flat_scratch = false;
            }
            ".amdhsa_reserve_vcc" => self.reserves_vcc = value != Some(0),
            ".amdhsa_reserve_flat_scratch" => self.reserves_flat_scratch = value != Some(0),
            ".amdhsa_group_segment_fixed_size" | ".amd_workgroup_group_segment_byte_size" => {
                self.shared_bytes = value;
            }
            ".amdhsa_private_segment_fixed_size" | ".amd_workitem_private_segment_byte_size" => {
                self.stack_bytes = value;
            }
            ".amdhsa_wavefront_size32" => {
                self.wave_size = value.map(|flag| if flag == 1 { 32 } else { 64 });
            }
            ".amdhsa_workgroup_processor_mode" => self.is_in_cu_mode = value == Some(0),
            ".amdhsa_user_sgpr_count" => self.user_scalar_count = value,
            ".amdhsa_system_vgpr_workitem_id" => self.last_thread_axis = value.unwrap_or(0),
            _ => {
                let set = |bits: &mut u32, position: Option<usize>| {
                    let bit = position.map_or(0, |it| 1 << it);
                    *bits = if value == Some(1) {
                        *bits | bit
                    } else {
                        *bits & !bit
                    };
                };
                let user = name.strip_prefix(".amdhsa_user_sgpr_");
                set(
                    &mut self.user_scalars,
                    USER_SCALARS.iter().position(|it| Some(it.0) == user),
                );
                let axis = name.strip_prefix(".amdhsa_system_sgpr_workgroup_id_");
                set(
                    &mut self.block_axes,
                    ["x", "y", "z"].iter().position(|&it| Some(it) == axis),
                );
            }
        }
    }

    fn fill_in(&self, start: &mut WaveStart) {
        let is_asked = |position: &usize| self.user_scalars >> position & 1 == 1;
        let before =
            |end: usize| -> u32 { (0..end).filter(is_asked).map(|it| USER_SCALARS[it].1).sum() };
        start.arguments = is_asked(&ARGUMENTS_POINTER).then(|| before(ARGUMENTS_POINTER) as u16);
        let first_index = self.user_scalar_count.unwrap_or(before(USER_SCALARS.len()));
        start.block_index = [0, 1, 2].map(|axis: u32| {
            let earlier = (self.block_axes & ((1 << axis) - 1)).count_ones();
            (self.block_axes >> axis & 1 == 1).then(|| first_index.wrapping_add(earlier) as u16)
        });
        start.last_thread_axis = self.last_thread_axis.min(2) as u8;
    }

    /// Reads the 64 bytes that a `.kd` symbol names.
    pub fn of_symbol(bytes: &[u8], target: Target) -> Option<Descriptor> {
        const GROUP_SEGMENT_SIZE: usize = 0;
        const PRIVATE_SEGMENT_SIZE: usize = 4;
        const COMPUTE_PGM_RSRC3: usize = 44;
        let mut descriptor = Descriptor::of_common_fields(bytes, target)?;
        descriptor.shared_bytes = word_at(bytes, GROUP_SEGMENT_SIZE);
        descriptor.stack_bytes = word_at(bytes, PRIVATE_SEGMENT_SIZE);
        if target.has_unified_accumulators() {
            let granules = (word_at(bytes, COMPUTE_PGM_RSRC3)? & 0x3f) + 1;
            descriptor.accumulator_offset = Some(granules * ACCUMULATOR_GRANULE);
        }
        Some(descriptor)
    }

    /// Reads the header that stands before a kernel's code in a code object v2.
    pub fn of_header(bytes: &[u8], target: Target) -> Option<Descriptor> {
        const PRIVATE_SEGMENT_SIZE: usize = 60;
        const GROUP_SEGMENT_SIZE: usize = 64;
        let mut descriptor = Descriptor::of_common_fields(bytes, target)?;
        descriptor.shared_bytes = word_at(bytes, GROUP_SEGMENT_SIZE);
        descriptor.stack_bytes = word_at(bytes, PRIVATE_SEGMENT_SIZE);
        Some(descriptor)
    }

    fn of_common_fields(bytes: &[u8], target: Target) -> Option<Descriptor> {
        const COMPUTE_PGM_RSRC1: usize = 48;
        const COMPUTE_PGM_RSRC2: usize = 52;
        const CODE_PROPERTIES: usize = 56;
        const IS_WAVE32: u32 = 1 << 10;
        const IS_IN_WGP_MODE: u32 = 1 << 29;
        let is_wave32 = word_at(bytes, CODE_PROPERTIES)? & IS_WAVE32 != 0
            || target.amd_family()?.has_register_banks();
        let wave_size = if is_wave32 { 32 } else { 64 };
        let granules = word_at(bytes, COMPUTE_PGM_RSRC1)?;
        let vector_granules = (granules & 0x3f) + 1;
        let scalar_granules = (granules >> 6 & 0xf) + 1;
        let inputs = word_at(bytes, COMPUTE_PGM_RSRC2)?;
        Some(Descriptor {
            user_scalars: word_at(bytes, CODE_PROPERTIES)?,
            user_scalar_count: Some(inputs >> 1 & 0x1f),
            block_axes: inputs >> 7 & 7,
            last_thread_axis: inputs >> 11 & 3,
            vectors: Some(vector_granules * target.descriptor_granule(wave_size)),
            scalars: Some(scalar_granules * SCALAR_GRANULE),
            wave_size: Some(wave_size),
            is_in_cu_mode: granules & IS_IN_WGP_MODE == 0,
            ..Descriptor::default()
        })
    }

    /// Overrides what comments and notes have stated. They can be stale, so their figures stay only
    /// where they agree with the descriptor, and so tell how much of its last granule is in use.
    pub fn correct(&self, resources: &mut Resources, target: Target) {
        resources.shared_bytes = self.shared_bytes.or(resources.shared_bytes);
        resources.stack_bytes = self.stack_bytes;
        resources.wave_size = self.wave_size.or(resources.wave_size);
        resources.is_in_cu_mode = self.is_in_cu_mode;
        self.fill_in(&mut resources.wave_start);
        if self.is_padded(resources, target) {
            resources.reserved = self.vectors;
        }
        let is_compilers_own = resources.reserved.is_some()
            && resources.reserved == self.vectors
            && resources.registers <= self.vectors;
        if let Some(allocated) = self.vectors
            && !is_compilers_own
        {
            self.correct_vectors(allocated, resources, target);
        }
        if let Some(scalars) = self.scalars {
            self.correct_scalars(scalars, is_compilers_own, resources, target);
        }
    }

    /// Where a kernel cannot have more than some number of waves, LLVM raises its count to the least that allows no more.
    /// The start of the accumulators shows whether the note's lower count is still true.
    fn is_padded(&self, resources: &Resources, target: Target) -> bool {
        const FILE: u32 = 512;
        let (Some(allocated), Some(offset), Some(stated)) =
            (self.vectors, self.accumulator_offset, resources.registers)
        else {
            return false;
        };
        let granule = target.descriptor_granule(64);
        let is_least_for =
            |waves: u32| allocated == FILE / (waves + 1) / granule * granule + granule;
        !self.is_exact
            && rounded_up(stated, ACCUMULATOR_GRANULE) == offset
            && rounded_up(target.vector_registers(stated, resources), granule) < allocated
            && (1..8).any(is_least_for)
    }

    fn correct_vectors(&self, allocated: u32, resources: &mut Resources, target: Target) {
        let granule = match self.is_exact {
            true => 1,
            false => target.descriptor_granule(resources.wave_size.unwrap_or(64)),
        };
        let agreeing = resources
            .registers
            .map(|registers| target.vector_registers(registers, resources))
            .filter(|&stated| rounded_up(stated, granule) == allocated);
        resources.reserved = None;
        let total = agreeing.unwrap_or(allocated);
        let Some(offset) = self.accumulator_offset else {
            if agreeing.is_none() {
                resources.registers = Some(total);
                resources.accumulators = resources.accumulators.map(|count| count.min(total));
            }
            return;
        };
        let stated_offset = resources
            .registers
            .map(|it| rounded_up(it, ACCUMULATOR_GRANULE));
        if agreeing.is_none() || stated_offset != Some(offset) {
            resources.registers = Some(total.min(offset));
        }
        resources.accumulators = Some(total.saturating_sub(offset));
    }

    fn correct_scalars(
        &self,
        scalars: u32,
        is_compilers_own: bool,
        resources: &mut Resources,
        target: Target,
    ) {
        // Every wave of RDNA gets all scalar registers, and its descriptor has no count of them.
        if target.amd_family().is_none_or(|family| family.is_rdna()) {
            if self.is_exact {
                resources.scalars = resources.scalars.or(Some(scalars));
            }
            return;
        }
        let reserved = match (self.reserves_flat_scratch, self.reserves_vcc) {
            (true, _) => 6,
            (false, true) => 2,
            (false, false) => 0,
        };
        let allocated = rounded_up(scalars.saturating_add(reserved), SCALAR_GRANULE);
        let stated = resources.scalars.map(|it| rounded_up(it, SCALAR_GRANULE));
        if stated != Some(allocated) && !(is_compilers_own && stated.is_some()) {
            resources.scalars = Some(allocated);
        }
    }
}

/// A kernel that names no register still gets one granule.
fn rounded_up(count: u32, granule: u32) -> u32 {
    count.max(1).div_ceil(granule).saturating_mul(granule)
}

fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
