//! The instructions of a CDNA kernel that have too few wait states before them.

use rustc_hash::FxHashMap;

use crate::analysis::Facts;
use crate::isa::cdna::Cdna;
use crate::isa::wait_states::{self, MOST_STATES, MOST_STATES_AFTER_OTHERS};
use crate::model::{FlowKind, InstId, Reg, RegFile, RegSet, Unit};

#[derive(Clone, Copy, Debug)]
pub struct MissingStates {
    pub earlier: InstId,
    /// `None` for a hardware register.
    pub reg: Option<Reg>,
    pub states: u32,
    pub minimum: u32,
}

/// Each with the shortest path's states, the largest shortfall first.
pub fn before(facts: &Facts, chip: Cdna, has_mfma: bool, at: InstId) -> Vec<MissingStates> {
    let insts = &facts.kernel.insts;
    let horizon = if has_mfma {
        MOST_STATES
    } else {
        MOST_STATES_AFTER_OTHERS
    };
    let mut missing = Vec::new();
    // The fewest states with which each block's end has been reached.
    let mut fewest = FxHashMap::default();
    // Where a path goes on backwards, its states so far, and what the MFMAs and the scalar instructions on it write.
    let mut paths = vec![(facts.cfg.block_of(at), at, 0, RegSet::EMPTY)];
    while let Some((id, mut position, mut states, mut nearer)) = paths.pop() {
        let block = &facts.cfg.blocks[id];
        while states < horizon && position > block.insts.start {
            position -= 1;
            let earlier = &insts[position];
            // A callee takes longer than any hazard lasts, and an unknown instruction may.
            if earlier.flow.kind == FlowKind::Call || earlier.unit == Unit::Unknown {
                states = horizon;
                break;
            }
            let is_in_reach = earlier.unit == Unit::Tensor || states < MOST_STATES_AFTER_OTHERS;
            for need in is_in_reach
                .then(|| wait_states::needs(chip, earlier, &insts[at]))
                .into_iter()
                .flatten()
            {
                let is_replaced = need
                    .access
                    .is_some_and(|access| match need.is_for_mfma_result {
                        true => access.regs().any(|it| nearer.contains(it)),
                        false => access
                            .regs()
                            .all(|it| it.file() == RegFile::Scalar && nearer.contains(it)),
                    });
                if states < need.states && !is_replaced {
                    missing.push(MissingStates {
                        earlier: position,
                        reg: need.access.map(|it| it.first),
                        states,
                        minimum: need.states,
                    });
                }
            }
            if matches!(earlier.unit, Unit::Tensor | Unit::Uniform) {
                nearer.extend(earlier.writes().flat_map(|it| it.regs()));
            }
            states += wait_states::given_by(earlier);
        }
        for &pred in block.preds.iter().filter(|_| states < horizon) {
            // LLVM 22 also counts an s_branch after a conditional branch that is taken, though it does not run.
            let is_jump = |it: InstId| {
                insts
                    .get(it)
                    .is_some_and(|inst| inst.flow.kind == FlowKind::Jump && !inst.flow.conditional)
            };
            let end = facts.cfg.blocks[pred].insts.end;
            let states = states
                + u32::from(pred + 1 != id && insts[end - 1].flow.conditional && is_jump(end));
            if fewest.get(&pred).is_none_or(|&it| states < it) {
                fewest.insert(pred, states);
                paths.push((pred, end, states, nearer));
            }
        }
    }
    missing.sort_by_key(|it| (std::cmp::Reverse(it.minimum - it.states), it.earlier));
    missing
}
