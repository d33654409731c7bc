//! Operand widths of matrix instructions, worked out from their shapes and types.

use super::lists::{Widths, pair_if};
use crate::model::{Inst, Modifiers, Operand};

/// One register in each of a warp's 32 lanes.
const BITS_PER_WARP_REGISTER: u32 = 32 * 32;
const WARPS_IN_GROUP: u32 = 4;

/// A is M by K, B is K by N, and the accumulator is M by N.
struct Shape {
    m: u32,
    n: u32,
    k: u32,
}

/// Reads `16x8x16`, or `16816`, where N is always 8.
fn shape(modifiers: Modifiers) -> Option<Shape> {
    /// Larger sizes are nonsense, and could overflow.
    const LARGEST: u16 = 512;
    let size = |digits: &str| {
        digits
            .parse::<u16>()
            .ok()
            .map(|size| u32::from(size.min(LARGEST)))
    };
    let mut words = modifiers.spellings().iter();
    let spelled =
        words.find(|modifier| modifier.starts_with(|first: char| first.is_ascii_digit()))?;
    if let Some((m, rest)) = spelled.split_once('x') {
        let (n, k) = rest.split_once('x')?;
        Some(Shape {
            m: size(m)?,
            n: size(n)?,
            k: size(k)?,
        })
    } else if let Some(k) = spelled.strip_prefix("168") {
        Some(Shape {
            m: 16,
            n: 8,
            k: size(k)?,
        })
    } else {
        let k = spelled.strip_prefix("88")?;
        Some(Shape {
            m: 8,
            n: 8,
            k: size(k)?,
        })
    }
}

/// The accumulator's type is the first that is spelled.
pub fn accumulates_halves(modifiers: Modifiers) -> bool {
    let mut words = modifiers.spellings().iter();
    words.find(|modifier| matches!(**modifier, "F16" | "F32")) == Some(&"F16")
}

/// The bits of one element of A or B.
pub fn input_bits(modifiers: Modifiers, usual: u32) -> u32 {
    if modifiers.has("TF32") {
        32
    } else if modifiers.has_any(&["S4", "U4"]) {
        4
    } else {
        usual
    }
}

/// The multiplications that one instruction makes.
pub fn products(modifiers: Modifiers) -> Option<u32> {
    let Shape { m, n, k } = shape(modifiers)?;
    let dense = m * n * k;
    let is_step = modifiers
        .spellings()
        .iter()
        .any(|it| it.starts_with("STEP"));
    Some(if is_step && accumulates_halves(modifiers) {
        // Volta multiplies four pairs of matrices at once: in two steps into halves, and in four into floats.
        2 * dense
    } else if modifiers.has("SP") {
        dense / 2
    } else {
        dense
    })
}

/// The registers in each lane that a matrix of this many bits takes.
fn registers(bits: u32) -> u8 {
    (bits / BITS_PER_WARP_REGISTER).clamp(1, 255) as u8
}

/// `D, A, B, C`, then the sparse metadata and the scales.
pub fn warp(modifiers: Modifiers, usual_input_bits: u32) -> Widths {
    // Volta's 8x8x4 runs in steps, each on register pairs.
    if modifiers
        .spellings()
        .iter()
        .any(|modifier| modifier.starts_with("STEP"))
    {
        return Widths::all(2);
    }
    let Some(Shape { m, n, k }) = shape(modifiers) else {
        return Widths::all(2);
    };
    let input_bits = input_bits(modifiers, usual_input_bits);
    let accumulator_bits = if accumulates_halves(modifiers) {
        16
    } else {
        input_bits.max(32)
    };
    let accumulator = registers(m * n * accumulator_bits);
    // A sparse A holds only half of its elements.
    let is_sparse = modifiers.has("SP");
    let a_bits = if is_sparse {
        m * k * input_bits / 2
    } else {
        m * k * input_bits
    };
    // With scales, the metadata and A's scale share one operand.
    let metadata = pair_if(is_sparse && modifiers.has("SF"));
    Widths::new(
        accumulator,
        &[
            registers(a_bits),
            registers(n * k * input_bits),
            accumulator,
            metadata,
        ],
    )
}

/// `D, [A,] gdesc, C`, spread over four warps.
pub fn warpgroup(inst: &Inst) -> Widths {
    let accumulator_bits = if accumulates_halves(inst.modifiers) {
        16
    } else {
        32
    };
    let accumulator = match shape(inst.modifiers) {
        Some(Shape { m, n, .. }) => registers(m * n * accumulator_bits / WARPS_IN_GROUP),
        None => 1,
    };
    let a_is_in_registers = inst.operands.get(1).is_some_and(Operand::is_data_register);
    if a_is_in_registers {
        Widths::new(accumulator, &[4, 1, accumulator])
    } else {
        Widths::new(accumulator, &[1, accumulator])
    }
}

/// LDSM and STSM move one, two or four tiles.
pub fn tile_registers(modifiers: Modifiers) -> u8 {
    let tiles = if modifiers.has("4") {
        4
    } else {
        pair_if(modifiers.has("2"))
    };
    tiles * pair_if(modifiers.has("MT1616"))
}

/// After `A, B, D, metadata, idesc` come the scales, or a mask of lanes or columns.
pub fn into_tensor_memory(inst: &Inst) -> Widths {
    let sixth_is_register = inst.operands.get(5).is_some_and(Operand::is_data_register);
    let has_lane_mask = sixth_is_register && !inst.modifiers.has("WS");
    let sixth = if !has_lane_mask {
        2
    } else if inst.modifiers.has("2CTA") {
        8
    } else {
        4
    };
    Widths::new(1, &[1, 1, 1, 1, 1, sixth])
}

/// LDTM and STTM move a shape such as `16dp128bit` a number of times, such as `x8`.
pub fn tensor_memory_access(modifiers: Modifiers) -> Widths {
    let mut words = modifiers.spellings().iter();
    let repeats: Option<u8> = words.find_map(|modifier| modifier.strip_prefix('x')?.parse().ok());
    let per_repeat = if modifiers.has("16dp256bit") {
        4
    } else {
        pair_if(modifiers.has("16dp128bit"))
    };
    let data = repeats.unwrap_or(1).saturating_mul(per_repeat).max(1);
    let mut widths = Widths::new(data, &[1, data]);
    if modifiers.has("STAT") {
        // The minimum or maximum comes before the data.
        widths.results[0] = 1;
    }
    widths
}
