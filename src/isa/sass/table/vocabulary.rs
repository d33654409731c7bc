//! The words in which the table's files are written, and the families that their rows start from.

pub use super::chips::*;
pub use super::form::*;
pub use super::operands::*;
pub use super::row::Number::{Float, Integer};
pub use super::row::{CopyRule, Outputs, Path, Row, Token, Traits, Transfer, Width, variant};
pub use crate::isa::facts::FlagSource;
pub use crate::model::Effect::{self, Atomic, Collective, Copy, Fence, Load, Pinned, Store};
pub use crate::model::Space::{Generic, Global, Local, ReadOnly, Shared, Tensor};
pub use crate::model::{AddressKind, Generation, RegFile, Style, TermUsage, TimingClass, Unit};

pub const ALU: Row = Row::family(Unit::Alu, Path::Fixed, Width::Single);
pub const ALU_64: Row = ALU.width(Width::ByType);
/// Operations on bytes and half words, for which no latencies are known.
pub const VIDEO: Row = ALU.timing(TimingClass::Unknown);
pub const COMPARE: Row = ALU.outputs(Outputs::Predicates);
pub const FMA: Row = Row::family(Unit::Fma, Path::Fixed, Width::Single);
pub const HALF: Row = Row::family(Unit::Half, Path::Fixed, Width::Single);
pub const DOUBLE: Row = Row::family(Unit::Double, Path::Double, Width::Double);
pub const SPECIAL: Row = Row::family(Unit::Special, Path::Special, Width::Single);
pub const UNIFORM: Row =
    Row::family(Unit::Uniform, Path::Fixed, Width::Single).with(Traits::UNIFORM_GUARD);
pub const STATE: Row = Row::family(Unit::Warp, Path::Other, Width::Single);
pub const LANES: Row = STATE.effect(Collective);
pub const MMA: Row = Row::family(Unit::Tensor, Path::Fixed, Width::Single).effect(Collective);
pub const GROUP_MMA: Row =
    Row::family(Unit::Tensor, Path::Warpgroup, Width::WarpgroupMma).effect(Fence);
pub const CORE_MMA: Row = Row::family(Unit::Tensor, Path::Other, Width::TensorMemory)
    .with(Traits::UNIFORM_GUARD)
    .effect(Fence)
    .outputs(Outputs::None);
pub const GLOBAL: Row = Row::family(Unit::Memory, Path::Global, Width::Memory);
pub const SHARED: Row = Row::family(Unit::Memory, Path::Shared, Width::Memory);
pub const CONSTANT: Row = Row::family(Unit::Memory, Path::Constant, Width::Memory);
pub const ASYNC: Row = Row::family(Unit::Memory, Path::Other, Width::Memory).effect(Fence);
pub const BULK: Row = ASYNC
    .width(Width::BulkCopy)
    .outputs(Outputs::None)
    .with(Traits::UNIFORM_GUARD);
pub const TMA: Row = BULK.width(Width::TensorCopy {
    shared_addresses: 1,
});
pub const TEXTURE: Row =
    Row::family(Unit::Texture, Path::Texture, Width::Texture).effect(Load(ReadOnly));
pub const SURFACE: Row = Row::family(Unit::Texture, Path::Texture, Width::Surface);
pub const CONTROL: Row = Row::family(Unit::Control, Path::Fixed, Width::Single)
    .effect(Pinned)
    .outputs(Outputs::None);
pub const FENCE: Row = CONTROL.effect(Fence);
pub const JUMP: Row = CONTROL.width(Width::Pointer);
