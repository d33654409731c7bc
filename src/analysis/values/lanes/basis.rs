//! What a number rests on, beside the code and the thread's index.

use bitflags::bitflags;

bitflags! {
    /// The low bits stand for the kernel's parameters, one each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Basis: u64 {
        const PARAMETERS = (1 << Basis::NAMED_PARAMETERS) - 1;
        /// A field of a struct, or a parameter whose number is not known.
        const FIELD = 1 << 48;
        /// Loaded data, or arithmetic that is not followed. No sample can stand in for it.
        const DATA = 1 << 49;
        const BLOCK_SHAPE = 1 << 50;
        const GRID = 1 << 51;
        /// A loop was left before it had really ended.
        const LOOP_END = 1 << 52;
        /// The lanes' differences were multiplied by a sample, so a stride is a guess.
        const SCALED = 1 << 53;
        /// Numbers that differ by lane were tested for equality, which few lanes can pass.
        const EQUALITY = 1 << 54;
        /// The index of the thread or the block, which is another in each warp.
        const POSITION = 1 << 55;
        /// A position scaled or picked the lanes' differences, so another warp may have another stride.
        const STRIDE_BY_POSITION = 1 << 56;

        /// All that a sample stands in for, but the block's shape.
        const SAMPLES = Basis::PARAMETERS.bits() | Basis::FIELD.bits() | Basis::GRID.bits();
    }
}

impl Basis {
    const NAMED_PARAMETERS: usize = 48;

    pub fn parameter(index: usize) -> Basis {
        if index < Basis::NAMED_PARAMETERS {
            Basis::from_bits_retain(1 << index)
        } else {
            Basis::FIELD
        }
    }

    /// Whether it holds no sample, only the position of the warp that is evaluated.
    pub fn is_exact(self) -> bool {
        (self - Basis::POSITION - Basis::STRIDE_BY_POSITION).is_empty()
    }

    /// What it adds to a pattern which it scales or picks.
    pub fn as_stride(self) -> Basis {
        if self.contains(Basis::POSITION) {
            self | Basis::STRIDE_BY_POSITION
        } else {
            self
        }
    }

    pub fn parameters(self) -> impl Iterator<Item = usize> {
        (0..Basis::NAMED_PARAMETERS).filter(move |index| self.bits() >> index & 1 == 1)
    }
}
