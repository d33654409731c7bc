//! The rule for each kind of finding.

use strum::VariantArray;

use super::finding::FindingKind;
use super::rule::{Rank, Rule};
use super::{costs, faults, leftovers};

impl FindingKind {
    pub fn rule(self) -> &'static Rule {
        match self {
            FindingKind::MissingWait => &faults::missing_wait::RULE,
            FindingKind::ShortStall => &faults::short_stall::RULE,
            FindingKind::BrokenCarry => &faults::broken_carry::RULE,
            FindingKind::UnknownInstruction => &faults::unknown_instruction::RULE,
            FindingKind::SerialisedMma => &costs::serialised_mma::RULE,
            FindingKind::UncoalescedAccess => &costs::uncoalesced_access::RULE,
            FindingKind::SharedBankConflict => &costs::shared_bank_conflict::RULE,
            FindingKind::Spill => &costs::spill::RULE,
            FindingKind::LocalMemory => &costs::local_memory::RULE,
            FindingKind::DoublePrecision => &costs::double_precision::RULE,
            FindingKind::SlowDivision => &costs::slow_division::RULE,
            FindingKind::NarrowAccess => &costs::narrow_access::RULE,
            FindingKind::ContendedAtomic => &costs::contended_atomic::RULE,
            FindingKind::CasLoop => &costs::cas_loop::RULE,
            FindingKind::FencedAtomic => &costs::fenced_atomic::RULE,
            FindingKind::SerialLoads => &costs::serial_loads::RULE,
            FindingKind::RepeatedLoad => &costs::repeated_load::RULE,
            FindingKind::RepeatedStore => &costs::repeated_store::RULE,
            FindingKind::GenericShared => &costs::generic_shared::RULE,
            FindingKind::DivergentConstant => &costs::divergent_constant::RULE,
            FindingKind::SlowFunction => &costs::slow_function::RULE,
            FindingKind::SlowConversion => &costs::slow_conversion::RULE,
            FindingKind::CallInLoop => &costs::call_in_loop::RULE,
            FindingKind::HugeLoop => &costs::huge_loop::RULE,
            FindingKind::DivergentBranch => &costs::divergent_branch::RULE,
            FindingKind::WaterfallLoop => &costs::waterfall_loop::RULE,
            FindingKind::AccumulatorCopy => &costs::accumulator_copy::RULE,
            FindingKind::PackedBesideMfma => &costs::packed_beside_mfma::RULE,
            FindingKind::FewBlocks => &costs::few_blocks::RULE,
            FindingKind::TailWave => &costs::tail_wave::RULE,
            FindingKind::LowOccupancy => &costs::low_occupancy::RULE,
            FindingKind::SelfCopy => &leftovers::self_copy::RULE,
            FindingKind::RedundantCopy => &leftovers::redundant_copy::RULE,
            FindingKind::DeadWrite => &leftovers::dead_write::RULE,
            FindingKind::RegisterBankConflict => &leftovers::register_bank_conflict::RULE,
        }
    }

    /// The gravest first.
    pub fn all() -> impl Iterator<Item = FindingKind> {
        FindingKind::VARIANTS.iter().copied()
    }

    pub fn named(name: &str) -> Option<FindingKind> {
        FindingKind::all().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.rule().name
    }

    pub fn rank(self) -> Rank {
        self.rule().rank
    }

    /// Whether it is about the launch as a whole, and stands at the first instruction only for lack of a place.
    pub fn is_of_launch(self) -> bool {
        matches!(
            self,
            FindingKind::FewBlocks | FindingKind::TailWave | FindingKind::LowOccupancy
        )
    }

    pub fn is_fault(self) -> bool {
        self.rank() == Rank::Fault
    }
}
