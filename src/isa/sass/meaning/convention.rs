//! The calling convention of CUDA's device functions.

use crate::isa::abi::Abi;
use crate::model::{RegFile, RegSet, Target};

pub const ABI: Abi = Abi {
    passed: RegFile::General.range(4, 16),
    link: RegFile::General.range(20, 22),
    result: RegFile::General.range(4, 6),
    scratch: SCRATCH_GENERAL
        .union(RegFile::Uniform.range(4, 36))
        .union(RegFile::Predicate.regs())
        .union(RegFile::UniformPredicate.regs())
        .union(RegFile::ConditionCode.regs()),
    saved: RegFile::General.regs(),
};

/// R0, R3 to R15, and from R32 on every other group of four.
const SCRATCH_GENERAL: RegSet = {
    let mut scratch = RegFile::General
        .range(0, 1)
        .union(RegFile::General.range(3, 16));
    let mut group = 32;
    while group < RegFile::General.size() {
        scratch = scratch.union(RegFile::General.range(group, group + 4));
        group += 8;
    }
    scratch
};

pub fn abi_of(target: Target) -> Abi {
    if target.is_before_volta() {
        // The return address is on the reconvergence stack.
        Abi {
            link: RegSet::EMPTY,
            ..ABI
        }
    } else {
        ABI
    }
}
