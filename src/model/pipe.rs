//! The pipes that a scheduler feeds, and the work that instructions give them.

use std::array;
use std::ops::{Index, IndexMut};

use strum::{EnumCount, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray, Hash)]
#[strum(serialize_all = "snake_case")]
pub enum Pipe {
    /// The scheduler itself, which issues one instruction a cycle.
    Issue,
    Alu,
    /// Where the integer pipe has two halves, the one that also shifts and does logic.
    AluHeavy,
    Fma,
    /// Where the FMA pipe has two halves, the one that also multiplies integers.
    FmaHeavy,
    Fp16,
    Fp64,
    Sfu,
    Mma,
    /// The load and store unit. The four schedulers of a multiprocessor share it, and shared memory too.
    Lsu,
    Shared,
}

impl Pipe {
    /// As the JSON spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// For each pipe, cycles of one scheduler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipeCycles([u64; Pipe::COUNT]);

impl PipeCycles {
    /// The pipes that have any work.
    pub fn busy(&self) -> impl Iterator<Item = (Pipe, u64)> {
        let all = Pipe::VARIANTS.iter().copied().zip(self.0);
        all.filter(|&(_, cycles)| cycles > 0)
    }

    /// Of pipes that are as busy, the last, since a full pipe says more than a full scheduler.
    pub fn busiest(&self) -> Option<(Pipe, u64)> {
        self.busy().max_by_key(|&(_, cycles)| cycles)
    }

    pub fn longest(&self) -> u64 {
        self.0.into_iter().fold(0, u64::max)
    }

    /// Pipe by pipe.
    pub fn combine(self, other: PipeCycles, with: fn(u64, u64) -> u64) -> PipeCycles {
        PipeCycles(array::from_fn(|pipe| with(self.0[pipe], other.0[pipe])))
    }
}

impl Index<Pipe> for PipeCycles {
    type Output = u64;

    fn index(&self, pipe: Pipe) -> &u64 {
        &self.0[pipe as usize]
    }
}

impl IndexMut<Pipe> for PipeCycles {
    fn index_mut(&mut self, pipe: Pipe) -> &mut u64 {
        &mut self.0[pipe as usize]
    }
}

/// What one warp's execution of an instruction asks of the pipes. The chip's rates turn it into cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// Nothing but its issue.
    None,
    Alu,
    /// An add, a move, a select or a compare, which either half of a split integer pipe can run.
    DualAlu,
    /// `VIADD`, which is one of those, or else goes to the integer multiplier.
    PackedAdd,
    Float,
    FloatPair,
    IntegerMultiply,
    WideMultiply,
    Half,
    /// `HFMA2.MMA`, which leaves the FMA pipe free.
    HalfBesideFma,
    Double,
    Special,
    Exponential,
    /// A conversion to or from a 64-bit type.
    WideConversion,
    /// A load, a store, an atomic or a shuffle.
    LoadStore,
    Mma(Mma),
    /// It is not known how fast it runs, as where the shape of an MMA is in a register.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mma {
    /// The multiplications that one warp asks for, without those that sparsity skips.
    pub products: u32,
    pub input_bits: u32,
    /// It adds up floats, at a rate that GeForce cards halve.
    pub is_slower_on_geforce: bool,
}
