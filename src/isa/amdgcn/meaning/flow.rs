//! Where control goes after each instruction.

pub mod local_calls;
pub mod long_jumps;
pub mod places;

use std::collections::BTreeSet;

use self::long_jumps::LongJumps;
use self::places::Places;
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Transfer;
use crate::isa::listing::Listing;
use crate::model::{Caveat, Flow, FlowKind, Inst, InstId, Operand};

/// Whether it is a branch whose only operand is its target.
pub fn names_target(inst: &Inst) -> bool {
    let transfer = opcodes::row(inst.opcode).transfer;
    matches!(transfer, Transfer::Branch | Transfer::ConditionalBranch) && inst.operands.len() == 1
}

/// Fills in each instruction's flow, and returns the caveats on it.
pub fn resolve(insts: &mut [Inst], listing: &Listing) -> BTreeSet<Caveat> {
    let places = Places::of(listing);
    let mut caveats = BTreeSet::new();
    let mut through_registers = Vec::new();
    for (at, inst) in insts.iter_mut().enumerate() {
        let transfer = opcodes::row(inst.opcode).transfer;
        match transfer {
            Transfer::None | Transfer::Trap => {}
            Transfer::Branch | Transfer::ConditionalBranch => {
                inst.flow = flow(FlowKind::Jump, places.branch_target(inst, at));
                inst.flow.conditional = transfer == Transfer::ConditionalBranch;
                let distance = inst.operands.last().and_then(Operand::integer);
                if distance.is_some() && listing.addrs_are_indices {
                    caveats.insert(Caveat::UnplacedBranch);
                }
            }
            Transfer::Exit => inst.flow = flow(FlowKind::Exit, None),
            Transfer::Indirect | Transfer::Relative | Transfer::Call => {
                inst.flow = unresolved(transfer);
                through_registers.push(at);
            }
        }
    }

    let long_jumps = LongJumps::new(insts, &places);
    let mut resolved = Vec::new();
    for at in through_registers {
        let inst = &insts[at];
        let transfer = opcodes::row(inst.opcode).transfer;
        let holds_address = inst
            .operands
            .last()
            .and_then(Operand::plain_range)
            .is_some();
        let target = match transfer {
            Transfer::Relative => long_jumps.relative_target(at),
            _ if holds_address => long_jumps.target(at),
            _ => places.branch_target(inst, at),
        };
        match (transfer, target) {
            // A function that calls itself follows the calling convention.
            (_, None) | (Transfer::Call, Some(0)) => {}
            (Transfer::Call, _) => resolved.push((at, flow(FlowKind::Call, target))),
            _ => resolved.push((at, flow(FlowKind::Jump, target))),
        }
    }
    for (at, flow) in resolved {
        insts[at].flow = flow;
    }

    for (at, line) in listing.lines.iter().enumerate().skip(1) {
        let before = &mut insts[at - 1].flow;
        if line.follows_ellipsis && before.falls_through() {
            caveats.insert(Caveat::Gap);
            *before = Flow {
                targets: before.jump_targets().into(),
                ..flow(FlowKind::Jump, None)
            };
        }
    }
    caveats
}

/// The flow of a transfer whose target is not known.
fn unresolved(transfer: Transfer) -> Flow {
    match transfer {
        Transfer::Call => flow(FlowKind::Call, None),
        Transfer::Indirect => flow(FlowKind::Return, None),
        _ => flow(FlowKind::Jump, None),
    }
}

fn flow(kind: FlowKind, target: Option<usize>) -> Flow {
    Flow {
        kind,
        leaves: kind == FlowKind::Jump && target.is_none(),
        targets: target.into_iter().map(InstId::new).collect(),
        ..Flow::default()
    }
}
