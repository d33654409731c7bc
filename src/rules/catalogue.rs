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

    pub fn is_fault(self) -> bool {
        self.rank() == Rank::Fault
    }
}
