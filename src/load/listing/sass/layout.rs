//! Where each generation puts its instructions in memory.
//!
//! From Volta on, an instruction is two words. Before, it is one, and on Kepler and Maxwell the
//! instructions come in bundles whose first word holds the control codes of the rest.

use crate::isa::sass::decode::control::bundle_bytes;
use crate::model::{Generation, Target};

pub const WORD_BYTES: u32 = 8;
const VOLTA_INSTRUCTION_BYTES: u32 = 2 * WORD_BYTES;
/// Leaves room to compute the end of the instruction or the bundle at any address.
pub const MAX_ADDRESS: u32 = u32::MAX - 65;

/// How many instructions there are in `code_bytes` bytes of code.
pub fn instruction_count(target: Target, code_bytes: usize) -> usize {
    if !target.is_before_volta() {
        return code_bytes / VOLTA_INSTRUCTION_BYTES as usize;
    }
    let words = code_bytes / WORD_BYTES as usize;
    let control_words = match target.generation().and_then(bundle_bytes) {
        Some(bundle) => code_bytes.div_ceil(bundle as usize),
        None => 0,
    };
    words.saturating_sub(control_words)
}

/// The addresses of a kernel's first `count` instructions.
pub fn addresses(generation: Generation, count: usize) -> Vec<u32> {
    let step = if generation < Generation::Volta {
        WORD_BYTES
    } else {
        VOLTA_INSTRUCTION_BYTES
    };
    (0..)
        .step_by(step as usize)
        .filter(|&addr| !is_control_word(generation, addr))
        .take(count)
        .collect()
}

/// The generation whose layout these addresses fit. Volta stands for all later ones.
pub fn generation_of(addrs: &[u32]) -> Generation {
    if addrs
        .iter()
        .all(|addr| addr.is_multiple_of(VOLTA_INSTRUCTION_BYTES))
    {
        return Generation::Volta;
    }
    for generation in [Generation::Maxwell, Generation::Kepler] {
        if !addrs.iter().any(|&addr| is_control_word(generation, addr)) {
            return generation;
        }
    }
    Generation::Fermi
}

/// Whether the instruction at `addr` is the first of its bundle.
pub fn follows_control_word(target: Target, addr: u32) -> bool {
    let bundle = target.generation().and_then(bundle_bytes);
    bundle.is_some_and(|bundle| addr % bundle == WORD_BYTES)
}

fn is_control_word(generation: Generation, addr: u32) -> bool {
    bundle_bytes(generation).is_some_and(|bundle| addr.is_multiple_of(bundle))
}
