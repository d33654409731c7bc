//! Where control goes after an instruction.

use super::ids::InstId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FlowKind {
    /// Goes on to the next instruction. `targets` may name a reconvergence point, which is no edge.
    #[default]
    Next,
    Jump,
    /// A jump through a table that the listing does not show: `targets` is a superset.
    HiddenTable,
    /// A call of the subroutine in `targets`, or with no target, of code that is not in view.
    Call,
    Return,
    Exit,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flow {
    pub kind: FlowKind,
    /// A jump, call, return or exit that may not be taken.
    pub conditional: bool,
    /// Exactly the lanes that pass the guard take it.
    pub guard_decides: bool,
    /// Control may go somewhere that the listing does not hold.
    pub leaves: bool,
    /// Its opcode is a call's. ptxas also uses that as a plain jump.
    pub has_call_opcode: bool,
    pub targets: Box<[InstId]>,
}

impl Flow {
    pub fn ends_block(&self) -> bool {
        self.kind != FlowKind::Next
    }

    /// For a call, whether control comes back to the next instruction.
    pub fn falls_through(&self) -> bool {
        self.conditional || matches!(self.kind, FlowKind::Next | FlowKind::Call)
    }

    pub fn jump_targets(&self) -> &[InstId] {
        match self.kind {
            FlowKind::Jump | FlowKind::HiddenTable => &self.targets,
            _ => &[],
        }
    }

    /// Whether it calls through a pointer, or calls code that is not in view.
    pub fn calls_unseen_code(&self) -> bool {
        self.kind == FlowKind::Call && self.targets.is_empty()
    }

    /// The entry of the subroutine that it calls, where that is in view.
    pub fn callee(&self) -> Option<InstId> {
        match self.kind {
            FlowKind::Call => self.targets.first().copied(),
            _ => None,
        }
    }
}
