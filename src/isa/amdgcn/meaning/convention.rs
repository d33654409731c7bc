//! The calling convention of LLVM's AMDGPU back end.

use crate::isa::abi::Abi;
use crate::model::RegFile::{Accumulator, Scalar, Vector};
use crate::model::{Reg, RegSet};

pub const ABI: Abi = Abi {
    passed: Vector.range(0, 32),
    // The launch's pointers and ids, and the stack pointer in s32.
    link: Scalar.range(0, 16).union(Scalar.range(32, 33)),
    result: Vector.range(0, 2),
    scratch: scratch_registers(),
    saved: RegSet::PRESSURE.union(Scalar.range(32, 106)),
};

const fn scratch_registers() -> RegSet {
    let mut scratch = Vector
        .range(0, 40)
        .union(Accumulator.range(0, 32))
        .union(Scalar.range(0, 30));
    // From v40 on, a callee restores every other group of eight.
    let mut group = 48;
    while group < Vector.size() {
        scratch = scratch.union(Vector.range(group, group + 8));
        group += 16;
    }
    scratch.insert(Reg::VCC);
    scratch.insert(Reg::VCC.plus(1));
    scratch.insert(Reg::SCC);
    scratch.insert(Reg::M0);
    scratch
}
