//! Stands in for the jump tables that `cuobjdump -sass` does not print.

use crate::isa::paths::{self, Code, Flags};
use crate::model::{FlowKind, IdRange, InstId};

/// Gives each jump through a hidden table every place that the table could name, and tells whether
/// there was one.
pub fn fill_hidden(code: &mut Code) -> bool {
    let is_hidden = |&at: &InstId| code[at].flow.kind == FlowKind::HiddenTable;
    let jumps: Vec<InstId> = code.indices().filter(is_hidden).collect();
    if jumps.is_empty() {
        return false;
    }
    let visible = VisibleFlow::of(code);
    let tables: Vec<Box<[InstId]>> = jumps
        .iter()
        .map(|&jump| visible.possible_targets(jump))
        .collect();
    for (jump, targets) in jumps.into_iter().zip(tables) {
        code[jump].flow.targets = targets;
    }
    true
}

/// What is known without the tables.
struct VisibleFlow<'a> {
    code: &'a Code,
    /// Of the kernel and its subroutines, ascending.
    entries: Vec<InstId>,
    is_reached: Flags,
    starts_block: Flags,
}

impl VisibleFlow<'_> {
    fn of(code: &Code) -> VisibleFlow<'_> {
        let mut entries: Vec<InstId> = paths::callees(code).chain([InstId::FIRST]).collect();
        entries.sort_unstable();
        let mut starts_block = paths::no_flags(code);
        for (at, inst) in code.iter_enumerated() {
            if inst.flow.ends_block() {
                for next in paths::successors(code, at) {
                    starts_block[next] = true;
                }
            }
        }
        VisibleFlow {
            code,
            is_reached: paths::reachable(code, entries.iter().copied()),
            entries,
            starts_block,
        }
    }

    fn function_around(&self, at: InstId) -> IdRange<InstId> {
        let next = self.entries.partition_point(|&entry| entry <= at);
        let end = self
            .entries
            .get(next)
            .copied()
            .unwrap_or(self.code.len_idx());
        IdRange::new(self.entries[next - 1], end.min(self.code.len_idx()))
    }

    /// Nothing marks where one case falls into the next. So in code that only a table reaches, and in
    /// the default case, any instruction may be a target; elsewhere, the blocks that the cases lead to.
    fn possible_targets(&self, jump: InstId) -> Box<[InstId]> {
        let function = self.function_around(jump);
        let cases = function
            .iter()
            .filter(|&at| !self.is_reached[at] || at > jump);
        let follows_cases = paths::reachable(self.code, cases);
        let default = default_case(self.code, jump);
        let mut targets = Vec::new();
        for at in function {
            let is_in_case =
                !self.is_reached[at] || default.is_some_and(|default| default.contains(at));
            let is_later_block = follows_cases[at] && self.starts_block[at];
            if is_later_block || (is_in_case && can_be_entered(self.code, at)) {
                targets.push(at);
            }
        }
        targets.into()
    }
}

/// The straight code that the range check before a table's jump branches to.
fn default_case(code: &Code, jump: InstId) -> Option<IdRange<InstId>> {
    let check = code[..jump].iter().rfind(|inst| inst.flow.ends_block())?;
    let &[start] = check.flow.jump_targets() else {
        return None;
    };
    if !check.flow.conditional {
        return None;
    }
    let straight = code
        .iter()
        .skip(start.index())
        .take_while(|inst| !inst.flow.ends_block());
    Some(IdRange::new(start, start + straight.count() + 1))
}

/// Dual issue and operand reuse both need the instruction before to have run.
fn can_be_entered(code: &Code, at: InstId) -> bool {
    let Some(previous) = at.previous() else {
        return false;
    };
    let previous = &code[previous];
    !previous.dual_issued() && !previous.accesses.iter().any(|access| access.reuse)
}
