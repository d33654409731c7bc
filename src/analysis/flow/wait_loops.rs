//! Tells a loop that only polls a barrier or a flag, or that retries an atomic, from one that does work.

use crate::isa;
use crate::model::{Effect, FlowKind, Inst, RegSet, Space, Unit};

/// A poll with a back-off and a time limit takes about half of this.
const MAX_INSTS: usize = 40;

/// Whether a loop with no loop inside it does nothing but ask the same question until the answer changes.
/// `body` is in the order in which it runs.
pub fn only_polls(body: &[&Inst]) -> bool {
    let is_idle = body.len() <= MAX_INSTS && !body.iter().any(|inst| does_work(inst));
    is_idle && asks_the_same(body) && branches_on_answer(body)
}

/// Whether a loop with no loop inside it goes round until a compare-and-swap at one address has succeeded.
pub fn retries(body: &[&Inst]) -> bool {
    let Some(swap) = body.iter().find(|it| isa::is_compare_and_swap(it)) else {
        return false;
    };
    let mut address = swap.reads().filter(|it| {
        swap.operand_of(it)
            .is_some_and(|operand| operand.address().is_some())
    });
    let moves_on = address.any(|part| body.iter().any(|it| it.writes_reg(part.first)));
    !moves_on && branches_on_answer(body)
}

/// Whether it reads something that another warp, or the hardware, is expected to change.
fn is_poll(inst: &Inst) -> bool {
    match inst.effect {
        // A load from shared memory does not show whether it is volatile.
        Effect::OrderedLoad(_) | Effect::Load(Space::Shared) => true,
        Effect::Atomic(_) => inst.writes().next().is_some(),
        _ => isa::is_poll(inst),
    }
}

fn does_work(inst: &Inst) -> bool {
    if is_poll(inst) {
        return false;
    }
    let moves_data = inst.effect.writes().is_some()
        || inst.effect.reads().is_some_and(|it| it != Space::ReadOnly)
        || isa::barrier_use(inst).is_some()
        || isa::bulk_copy(inst).is_some();
    let computes = matches!(
        inst.unit,
        Unit::Tensor | Unit::Double | Unit::Texture | Unit::Unknown
    );
    moves_data || computes || inst.flow.kind == FlowKind::Call
}

/// Whether the polls have the same operands in every iteration. Those of a walk through an array, or of a
/// compare-and-swap that tries again with a new value, do not.
fn asks_the_same(body: &[&Inst]) -> bool {
    let mut varying = RegSet::EMPTY;
    for inst in body {
        varying |= inst.defs();
    }
    for inst in body {
        let mut named_sources = inst.reads().filter(|read| read.operand.is_some());
        let has_varying_source = named_sources
            .any(|read| !read.first.file().is_predicate() && varying.contains(read.first));
        if is_poll(inst) && has_varying_source {
            return false;
        }
        if is_poll(inst) || !(inst.uses() & varying).is_empty() {
            varying |= inst.defs();
        } else {
            varying -= inst.defs();
        }
    }
    true
}

/// Whether the result of a poll reaches a branch, in the same iteration or in the next.
fn branches_on_answer(body: &[&Inst]) -> bool {
    let mut answers = RegSet::EMPTY;
    for inst in body.iter().chain(body) {
        let reads_answer = !(inst.uses() & answers).is_empty();
        if reads_answer && inst.flow.conditional {
            return true;
        }
        if reads_answer || is_poll(inst) {
            answers |= inst.defs();
        } else if inst.guard.is_none() {
            answers -= inst.defs();
        }
    }
    false
}
