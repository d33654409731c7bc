//! How many consecutive registers each operand stands for. A listing names only the first.

pub mod lists;
pub mod mma;
pub mod texture;

pub use self::lists::Widths;
use self::lists::{data_registers, listed_operands, pair_if, type_bits};
use crate::isa::sass::table::row::{Number, Row, Width};
use crate::model::{AddressKind, Inst, Modifiers, Target, Term, TermUsage};

impl Widths {
    pub fn of(inst: &Inst, row: &Row, target: Target) -> Widths {
        let modifiers = inst.modifiers;
        let by_type = || pair_if(modifiers.has_any(&["64", "S64", "U64", "F64"]));
        match row.width {
            Width::Single => Widths::all(1),
            Width::ByType => Widths::all(by_type()),
            Width::Double => double(inst),
            Width::FromDouble => Widths::new(1, &[2, 2]),
            Width::WideSource => Widths::new(1, &[by_type()]),
            Width::Pointer => {
                Widths::all(pair_if(!target.is_before_volta() && !modifiers.has("32")))
            }
            Width::MultiplyAdd => multiply_add(modifiers, target),
            Width::Convert { from, to } => conversion(modifiers, from, to),
            Width::Memory => Widths::all(data_registers(modifiers)),
            Width::Matrix => Widths::all(mma::tile_registers(modifiers)),
            Width::Transpose => Widths::new(pair_if(modifiers.has_any(&["U4TO8", "S4TO8"])), &[]),
            Width::Mma { input_bits } => mma::warp(modifiers, input_bits),
            Width::WarpgroupMma => mma::warpgroup(inst),
            Width::TensorMemoryMma => mma::into_tensor_memory(inst),
            Width::TensorMemory => mma::tensor_memory_access(modifiers),
            Width::Texture => texture::texture(inst, row, target),
            Width::Surface => texture::surface(modifiers, row),
            // An arrival returns the barrier's 64-bit state.
            Width::Barrier => Widths::new(2, &[1, by_type()]),
            Width::BulkCopy => bulk_copy(modifiers),
            Width::TensorCopy { shared_addresses } => tensor_copy(modifiers, shared_addresses),
        }
    }
}

/// A packed-float operand marked `.F32` is one float, used for both halves.
fn double(inst: &Inst) -> Widths {
    let mut widths = Widths::all(2);
    let sources = listed_operands(inst).skip(1);
    for (width, operand) in widths.sources.iter_mut().zip(sources) {
        if operand.suffixes.has("F32") {
            *width = 1;
        }
    }
    widths
}

/// From Volta on, `.HI` adds a 64-bit value too.
fn multiply_add(modifiers: Modifiers, target: Target) -> Widths {
    let is_wide = modifiers.has("WIDE");
    let has_wide_addend = is_wide || (modifiers.has("HI") && !target.is_before_volta());
    Widths::new(pair_if(is_wide), &[1, 1, pair_if(has_wide_addend)])
}

/// The destination's type comes first, and a side whose type is left out has 32 bits.
fn conversion(modifiers: Modifiers, from: Number, to: Number) -> Widths {
    let width_of = |kind: Number, skipped: usize| {
        let initials = match kind {
            Number::Float => ['F', 'B'],
            Number::Integer => ['S', 'U'],
        };
        let types = modifiers
            .spellings()
            .iter()
            .filter(|modifier| modifier.starts_with(initials));
        pair_if(
            types
                .filter_map(|modifier| type_bits(modifier))
                .nth(skipped)
                == Some(64),
        )
    };
    let source = if from == to {
        width_of(from, 1)
    } else {
        width_of(from, 0)
    };
    Widths::new(width_of(to, 0), &[source])
}

/// The spaces are spelled destination first. A shared destination comes with its barrier.
fn bulk_copy(modifiers: Modifiers) -> Widths {
    let mut spaces = modifiers
        .spellings()
        .iter()
        .filter(|modifier| matches!(**modifier, "G" | "S"));
    let is_from_global = spaces.nth(1) == Some(&"G");
    Widths::new(1, &[2, pair_if(is_from_global)])
}

/// The first operand runs over the shared address, a load's barrier, and the coordinates.
fn tensor_copy(modifiers: Modifiers, shared_addresses: u8) -> Widths {
    let coordinates: Option<u8> = if modifiers.has_any(&["GATHER4", "SCATTER4"]) {
        // A column and four rows.
        Some(5)
    } else {
        let mut words = modifiers.spellings().iter();
        words.find_map(|modifier| modifier.strip_suffix('D')?.parse().ok())
    };
    match coordinates {
        Some(count) => Widths::new(1, &[count.saturating_add(shared_addresses), 2]),
        // The only operand is the tensor's descriptor.
        None => Widths::new(1, &[2, 2]),
    }
}

/// Registers behind a name in brackets; `None` where that is what `Widths` has for the whole operand.
/// `position` is the operand's place among the sources.
pub fn address(
    inst: &Inst,
    row: &Row,
    kind: AddressKind,
    term: Term,
    position: usize,
) -> Option<u8> {
    match (kind, row.width) {
        (AddressKind::Descriptor, _) => Some(2),
        // One descriptor for A and one for B.
        (AddressKind::MatrixDescriptor, Width::WarpgroupMma) => Some(4),
        (_, Width::BulkCopy | Width::TensorCopy { .. } | Width::Surface) => None,
        (AddressKind::MatrixDescriptor, _) => Some(2),
        (AddressKind::TensorMemory, Width::TensorMemoryMma) => None,
        _ => Some(match term.usage {
            TermUsage::Pair => 2,
            TermUsage::Unsigned32 => 1,
            // The first address of an asynchronous copy lies in shared memory.
            _ if row.name == "LDGSTS" && position == 0 => 1,
            _ => pair_if(inst.modifiers.has("E")),
        }),
    }
}
