//! The chips whose encodings the decoder has been held against nvdisasm on.

use bitflags::bitflags;

use crate::model::Target;

bitflags! {
    /// A set of chips. The `SINCE_` sets name those that were tested, and never a future one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Chips: u16 {
        const SM_70 = 1;
        const SM_72 = 1 << 1;
        const SM_75 = 1 << 2;
        const SM_80 = 1 << 3;
        const SM_86 = 1 << 4;
        const SM_87 = 1 << 5;
        const SM_88 = 1 << 6;
        const SM_89 = 1 << 7;
        const SM_90 = 1 << 8;
        const SM_100 = 1 << 9;
        const SM_101 = 1 << 10;
        const SM_103 = 1 << 11;
        const SM_107 = 1 << 12;
        const SM_110 = 1 << 13;
        const SM_120 = 1 << 14;
        const SM_121 = 1 << 15;
    }
}

impl Chips {
    /// `None` for a chip that has not been tested.
    pub fn of(target: Target) -> Option<Chips> {
        Chips::from_name(&format!("SM_{}", target.sm()?))
    }

    pub const fn and(self, other: Chips) -> Chips {
        self.union(other)
    }

    pub const fn except(self, other: Chips) -> Chips {
        self.difference(other)
    }
}

pub const SM_70: Chips = Chips::SM_70;
pub const SM_72: Chips = Chips::SM_72;
pub const SM_80: Chips = Chips::SM_80;
pub const SM_100: Chips = Chips::SM_100;
pub const SM_103: Chips = Chips::SM_103;
pub const SM_107: Chips = Chips::SM_107;

pub const VOLTA: Chips = SM_70.and(SM_72);
pub const TURING: Chips = Chips::SM_75;
pub const AMPERE: Chips = SM_80.and(Chips::SM_86).and(Chips::SM_87).and(Chips::SM_88);
pub const ADA: Chips = Chips::SM_89;
pub const HOPPER: Chips = Chips::SM_90;
/// sm_101 was renamed sm_110.
pub const THOR: Chips = Chips::SM_101.and(Chips::SM_110);
pub const DATACENTRE_BLACKWELL: Chips = SM_100.and(SM_103);
/// The Blackwell chips that have tensor memory.
pub const LARGE_BLACKWELL: Chips = DATACENTRE_BLACKWELL.and(THOR);
pub const SMALL_BLACKWELL: Chips = Chips::SM_120.and(Chips::SM_121);
pub const WITH_TENSOR_MEMORY: Chips = LARGE_BLACKWELL.and(SM_107);
/// sm_107 shares the reworked integer pipe of sm_120, though not its uniform one.
pub const LIKE_SM_120: Chips = SMALL_BLACKWELL.and(SM_107);

pub const BEFORE_AMPERE: Chips = VOLTA.and(TURING);
pub const AMPERE_AND_ADA: Chips = AMPERE.and(ADA);
pub const BEFORE_HOPPER: Chips = BEFORE_AMPERE.and(AMPERE_AND_ADA);
pub const BEFORE_BLACKWELL: Chips = BEFORE_HOPPER.and(HOPPER);
pub const SINCE_BLACKWELL: Chips = LARGE_BLACKWELL.and(LIKE_SM_120);
pub const SINCE_HOPPER: Chips = HOPPER.and(SINCE_BLACKWELL);
pub const SINCE_ADA: Chips = ADA.and(SINCE_HOPPER);
pub const SINCE_AMPERE: Chips = AMPERE.and(SINCE_ADA);
pub const SINCE_TURING: Chips = TURING.and(SINCE_AMPERE);
pub const TURING_TO_ADA: Chips = TURING.and(AMPERE_AND_ADA);
pub const TURING_TO_HOPPER: Chips = TURING_TO_ADA.and(HOPPER);
pub const AMPERE_TO_HOPPER: Chips = AMPERE_AND_ADA.and(HOPPER);
