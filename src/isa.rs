//! From text or encodings to instructions, and back to text. Vendor differences end here, in `machine`
//! and in `load`: each function below hands its question to the instruction's vendor.

mod abi;
pub mod amdgcn;
mod facts;
mod listing;
mod paths;
pub mod sass;
mod text;

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub use self::amdgcn::meaning::arithmetic::mask_change;
pub use self::amdgcn::meaning::idioms::{invalidates_cache, is_waterfall, writes_cache_back};
pub use self::amdgcn::meaning::{cdna, wait_states};
pub use self::amdgcn::{scalar_test, taken_if_flag_is};
pub use self::facts::{
    After, BarrierUse, BulkCopy, Division, Dual, Duty, FlagSource, Flaw, Idiom, IndexUse,
    MaskChange, ScalarTest, Shape, StackUse,
};
pub use self::listing::{Line, Listing};
// These know only NVIDIA's instructions.
pub use self::sass::meaning::cooperation::{
    barrier_address, opens_mma_group, synchronised_lanes, tensor_memory_request,
};
pub use self::sass::meaning::duties::{block_axes, flops, mbarrier_count, mma_shape, of as duty};
pub use self::sass::meaning::idioms::{
    adds_floats, callee_name, calls_unnamed_routine, copies_parameter, counts_lanes,
    goes_with_fence, involves_other_lanes, is_compilers_routine, is_conversion, is_global_load,
    is_volatile,
};
pub use self::text::{Match, hex, normalise};
use crate::model::{
    Access, Arithmetic, Input, Inst, InstId, Kernel, MemoryAccess, RegSet, Target, Unit, Vendor,
    Work,
};

/// The registers in which functions get their arguments.
pub const ARGUMENTS: RegSet = sass::ABI.passed.union(amdgcn::ABI.passed);

/// Reads each line once, and works out what its instruction does.
pub fn decode(listing: Listing) -> Kernel {
    if listing.target.is_amd() {
        amdgcn::from_listing(listing)
    } else {
        sass::from_listing(listing)
    }
}

/// What shows that an instruction's text held more than the instruction, or names that stand for
/// something unknown. `labels` are those of its listing.
pub fn flaw(inst: &Inst, labels: &FxHashSet<&str>) -> Option<Flaw> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::text::flaws::first_in(inst, labels),
        Vendor::Amd => amdgcn::text::flaws::first_in(inst, labels),
    }
}

/// The instruction as its listing, or else the vendor's disassembler, spells it.
pub fn text(inst: &Inst) -> Cow<'_, str> {
    if let Some(spelling) = &inst.spelling {
        return Cow::Borrowed(spelling);
    }
    let mut text = String::with_capacity(48);
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::text::print::instruction(inst, &mut text),
        Vendor::Amd => amdgcn::text::print::instruction(inst, &mut text),
    }
    Cow::Owned(text)
}

/// The text with a branch's label replaced by its address, since no view shows labels.
pub fn shown_text(kernel: &Kernel, at: InstId) -> String {
    let inst = &kernel.insts[at];
    let text = text(inst);
    let &[target] = &*inst.flow.targets else {
        return text.into();
    };
    let before_target = match inst.opcode.vendor {
        Vendor::Nvidia => text.find("`(.L"),
        Vendor::Amd if amdgcn::meaning::flow::names_target(inst) => {
            text.find(' ').map(|space| space + 1)
        }
        Vendor::Amd => None,
    };
    match before_target {
        Some(length) => format!("{}{:#x}", &text[..length], kernel.insts[target].addr),
        None => text.into(),
    }
}

/// Where the register's name stands in the instruction's text; `None` for an implicit operand.
pub fn register_span(inst: &Inst, access: &Access) -> Option<Range<usize>> {
    let operand = access.operand?;
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::text::spans::register(&text(inst), operand, access.first),
        Vendor::Amd => amdgcn::text::spans::register(inst, &text(inst), operand),
    }
}

/// `LDG.E.64`
pub fn mnemonic(inst: &Inst) -> String {
    match inst.opcode.vendor {
        Vendor::Nvidia => format!("{}{}", inst.name(), inst.modifiers.spelled()),
        Vendor::Amd => inst.name().into(),
    }
}

/// The mnemonic without the modifiers that say little of its cost: `LDL.64`, `IMAD.WIDE`.
pub fn family(inst: &Inst) -> String {
    const TELLING: [&str; 6] = ["64", "128", "256", "WIDE", "MOV", "X"];
    let mut family = inst.name().to_owned();
    if inst.opcode.vendor == Vendor::Amd {
        return family;
    }
    for modifier in inst.modifiers.spellings() {
        if TELLING.contains(modifier) {
            family.push('.');
            family.push_str(modifier);
        }
    }
    family
}

/// What an instruction does, and what its operands stand for, in plain words.
pub fn explain(kernel: &Kernel, at: InstId) -> Vec<String> {
    let inst = &kernel.insts[at];
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::text::help::explain(kernel, inst),
        Vendor::Amd => amdgcn::text::help::explain(inst),
    }
}

/// What an instruction computes on integers; `None` where that is not followed.
pub fn arithmetic(inst: &Inst, target: Target) -> Option<Arithmetic> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::arithmetic::of(inst, target),
        Vendor::Amd => amdgcn::meaning::arithmetic::of(inst),
    }
}

pub fn has_arithmetic(inst: &Inst) -> bool {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::arithmetic::exists(inst),
        Vendor::Amd => amdgcn::meaning::arithmetic::of(inst).is_some(),
    }
}

/// Whether lanes that give it the same sources all get the same result.
pub fn is_same_for_same_sources(inst: &Inst) -> bool {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::memory_access::is_same_for_same_sources(inst),
        Vendor::Amd => amdgcn::meaning::arithmetic::is_same_for_same_sources(inst),
    }
}

/// The predicate that holds in the lanes that take a branch, an exit or a return.
pub fn branch_condition(inst: &Inst) -> Option<(Arithmetic, Input)> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::idioms::branch_condition(inst),
        Vendor::Amd => amdgcn::meaning::arithmetic::branch_condition(inst),
    }
}

/// Which of the thread's three indices a kernel reads.
pub fn thread_axes(kernel: &Kernel) -> [bool; 3] {
    if kernel.target.is_amd() {
        return [0, 1, 2].map(|axis| axis <= kernel.resources.wave_start.last_thread_axis);
    }
    sass::meaning::idioms::thread_axes(kernel)
}

/// Those in which each lane names its own place. Of AMD's, only those to LDS.
pub fn memory_accesses(inst: &Inst) -> SmallVec<[MemoryAccess; 1]> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::memory_access::of(inst),
        Vendor::Amd => amdgcn::meaning::lds::accesses(inst),
    }
}

pub fn has_address_per_lane(inst: &Inst) -> bool {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::memory_access::has_address_per_lane(inst),
        Vendor::Amd => !amdgcn::meaning::lds::accesses(inst).is_empty(),
    }
}

/// Whether it uses AMD's LDS in a way whose conflicts are not modelled.
pub fn has_unknown_banking(inst: &Inst) -> bool {
    inst.opcode.vendor == Vendor::Amd
        && amdgcn::meaning::lds::is_access(inst)
        && !has_address_per_lane(inst)
}

pub fn stack_use(kernel: &Kernel, at: InstId) -> Option<StackUse> {
    match kernel.target.stack_pointer() {
        Some(pointer) => sass::meaning::frame::stack_use(&kernel.insts[at], pointer),
        None => amdgcn::meaning::frame::stack_use(&kernel.insts[at]),
    }
}

/// Whether a load says that nothing will read its stack slot again, which only a spill's reload does.
pub fn is_last_reload(inst: &Inst) -> bool {
    inst.opcode.vendor == Vendor::Nvidia && sass::meaning::frame::is_last_reload(inst)
}

/// The number of registers that an instruction leaves its warp with.
pub fn register_budget(inst: &Inst) -> Option<u32> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::frame::register_budget(inst),
        Vendor::Amd => None,
    }
}

/// Whether an instruction lets further blocks that use tensor memory start beside its own.
pub fn frees_virtual_resources(inst: &Inst) -> bool {
    inst.opcode.vendor == Vendor::Nvidia && sass::meaning::frame::frees_virtual_resources(inst)
}

/// The registers that a kernel with this instruction needs besides the instruction's operands.
pub fn registers_besides(inst: &Inst) -> u32 {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::frame::registers_besides(inst),
        Vendor::Amd => 0,
    }
}

pub fn barrier_use(inst: &Inst) -> Option<BarrierUse> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::cooperation::barrier_use(inst),
        Vendor::Amd => None,
    }
}

pub fn bulk_copy(inst: &Inst) -> Option<BulkCopy> {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::cooperation::bulk_copy(inst),
        Vendor::Amd => None,
    }
}

/// Whether it asks for something that may not be there yet: a barrier's phase, registers or tensor memory.
pub fn is_poll(inst: &Inst) -> bool {
    inst.opcode.vendor == Vendor::Nvidia && sass::meaning::cooperation::is_poll(inst)
}

/// Whether it closes a loop that goes round until each active lane has had its turn.
pub fn repeats_for_lanes(branch: &Inst) -> bool {
    branch.opcode.vendor == Vendor::Nvidia && sass::meaning::cooperation::repeats_for_lanes(branch)
}

/// Whether it stands for a word that nothing could decode.
pub fn is_undecoded(inst: &Inst) -> bool {
    matches!(
        inst.name(),
        sass::meaning::kernel::UNDECODED | amdgcn::text::parse::UNDECODED
    )
}

/// Whether it is waited for in a way that the analysis of waits does not follow.
pub fn has_unfollowed_counter(inst: &Inst) -> bool {
    inst.opcode.vendor == Vendor::Amd && amdgcn::meaning::waits::is_unfollowed(inst)
}

/// Whether it puts a scalar in one lane of a vector register, as the spill of an SGPR does.
pub fn writes_one_lane(inst: &Inst) -> bool {
    inst.opcode.vendor == Vendor::Amd && inst.name().starts_with("v_writelane")
}

/// Whether it multiplies matrices.
pub fn is_mma(inst: &Inst) -> bool {
    inst.unit == Unit::Tensor
        && (inst.opcode.vendor == Vendor::Amd || sass::meaning::cooperation::is_mma(inst))
}

/// Whether it multiplies two floats and adds a third.
pub fn is_multiply_add(inst: &Inst) -> bool {
    let name = inst.name();
    match inst.opcode.vendor {
        // With no register to read, it is ptxas's way to make a constant.
        Vendor::Nvidia => name.get(1..4) == Some("FMA") && inst.reads().next().is_some(),
        Vendor::Amd => name.contains("_fma") || name.contains("_mac_f"),
    }
}

pub fn is_compare_and_swap(inst: &Inst) -> bool {
    match inst.opcode.vendor {
        Vendor::Nvidia => inst.unit == Unit::Memory && inst.modifiers.has_any(&["CAS", "CAST"]),
        Vendor::Amd => inst.name().contains("cmpswap") || inst.name().contains("_cmpst"),
    }
}

/// Whether it raises 2 to a power, as a softmax does for each element.
pub fn is_exponential(inst: &Inst) -> bool {
    match inst.opcode.vendor {
        Vendor::Nvidia => inst.name() == "MUFU" && inst.modifiers.has("EX2"),
        Vendor::Amd => inst.name().starts_with("v_exp_"),
    }
}

pub fn pipe_work(inst: &Inst) -> Work {
    match inst.opcode.vendor {
        Vendor::Nvidia if inst.opcode.row.is_some() => sass::meaning::timing::work(inst),
        _ => Work::Unknown,
    }
}

pub fn index_use(inst: &Inst) -> IndexUse {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::meaning::cooperation::index_use(inst),
        Vendor::Amd if inst.name().starts_with("v_readfirstlane") => IndexUse::DropsLane,
        Vendor::Amd => IndexUse::Computes,
    }
}

pub fn shape(kernel: &Kernel, at: InstId) -> Shape {
    match kernel.insts[at].opcode.vendor {
        Vendor::Nvidia => sass::text::shape::of(kernel, at),
        Vendor::Amd => amdgcn::text::shape::of(kernel, at),
    }
}

/// Takes two independent instructions.
pub fn dual(kernel: &Kernel, first: &Inst, second: &Inst) -> Dual {
    match first.opcode.vendor {
        Vendor::Nvidia if kernel.target.can_dual_issue(first, second) => Dual::Possible,
        Vendor::Nvidia => Dual::No,
        Vendor::Amd => amdgcn::meaning::vopd::judge(kernel, first, second),
    }
}

pub fn flag_source(inst: &Inst) -> FlagSource {
    match inst.opcode.vendor {
        Vendor::Nvidia => sass::table::opcodes::row(inst.opcode).flag_source,
        Vendor::Amd => amdgcn::table::opcodes::row(inst.opcode).flag_source,
    }
}

pub fn idiom(kernel: &Kernel, at: InstId) -> Option<Idiom> {
    match kernel.insts[at].opcode.vendor {
        Vendor::Nvidia => sass::meaning::idioms::of(kernel, at),
        Vendor::Amd => amdgcn::meaning::idioms::of(&kernel.insts[at]),
    }
}
