//! Things in a kernel that deserve a look.

use super::InstId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    MissingWait,
    UnknownInstruction,
    RegisterBankConflict,
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::MissingWait => "missing-wait",
            FindingKind::UnknownInstruction => "unknown-instruction",
            FindingKind::RegisterBankConflict => "register-bank-conflict",
        }
    }

    /// A fault in the code or a gap in the analysis, as against a cost.
    pub fn is_fault(self) -> bool {
        matches!(self, FindingKind::MissingWait | FindingKind::UnknownInstruction)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    pub at: InstId,
    pub related: Vec<InstId>,
    pub message: String,
}
