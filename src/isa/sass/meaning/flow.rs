//! Where control goes after each instruction, which takes the whole kernel to tell.

pub mod jump_tables;
pub mod site;
pub mod stack;

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::site::{Places, Site};
use crate::isa::paths::{self, Code, Flags};
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Token, Traits, Transfer};
use crate::model::{Caveat, Flow, FlowKind, IdRange, InstId, Operand, Target};

type Sites = IndexVec<InstId, Site>;

/// Fills in each instruction's flow, and returns where the padding starts.
pub fn resolve(
    code: &mut Code,
    places: &Places,
    target: Target,
    caveats: &mut BTreeSet<Caveat>,
) -> InstId {
    let mut sites: Sites = code
        .indices()
        .map(|at| Site::of(code, at, places, target))
        .collect();
    let padding_from = padding_start(code, &sites);
    let uses_stack = sites
        .iter()
        .any(|site| matches!(site.transfer, Transfer::Pop(_) | Transfer::Push(_)));
    if uses_stack {
        find_stack_calls(&mut sites, places);
    }
    let function_starts = function_starts(&sites, places, padding_from);
    for (at, site) in sites.iter_enumerated() {
        if site.transfer == Transfer::None {
            continue;
        }
        let ends_function = function_starts.contains(&(at + 1));
        code[at].flow = flow_of(site, places.jump_tables.get(&at), ends_function);
        // A breakpoint that ends the code resumes in the branch that catches runaway warps.
        if site.transfer == Transfer::Trap
            && at + 1 == padding_from
            && padding_from < code.len_idx()
        {
            code[at].flow.conditional = true;
        }
    }
    if uses_stack {
        stack::resolve(&mut code[..padding_from], &sites, places, caveats);
    }
    if !target.is_before_volta() {
        turn_calls_into_jumps(code);
    }
    if jump_tables::fill_hidden(&mut code[..padding_from]) {
        caveats.insert(Caveat::HiddenTable);
    }
    mark_gaps(&mut code[..padding_from], places, target, caveats);
    padding_from
}

/// The code ends with a branch to itself, which catches a runaway warp, and NOPs.
fn padding_start(code: &Code, sites: &Sites) -> InstId {
    let no_padding = code.len_idx();
    let Some(last) = code.rposition(|inst| inst.name() != "NOP" || inst.guard.is_some()) else {
        return no_padding;
    };
    if !sites[last].always_transfers() {
        return no_padding;
    }
    let is_self_branch =
        sites[last].transfer == Transfer::Branch && sites[last].target == Some(last);
    if !is_self_branch {
        return last + 1;
    }
    // A real endless loop is jumped or fallen into.
    let is_fallen_into = last
        .previous()
        .is_none_or(|before| !sites[before].always_transfers());
    let is_jumped_into = sites[..last].iter().any(|site| site.target == Some(last));
    if is_fallen_into || is_jumped_into {
        last + 1
    } else {
        last
    }
}

/// An indirect jump to which a PRET has given the next instruction as its return point is a call.
fn find_stack_calls(sites: &mut Sites, places: &Places) {
    for push in sites.indices() {
        if sites[push].transfer == Transfer::Push(Token::Return)
            && let Some(jump) = sites[push].target.and_then(InstId::previous)
            && sites[jump].transfer == Transfer::Indirect
            && !places.jump_tables.contains_key(&jump)
        {
            sites[jump].transfer = Transfer::Call;
        }
    }
}

/// Where a subroutine or the padding starts. The labels of subroutines start with `$`.
fn function_starts(sites: &Sites, places: &Places, padding_from: InstId) -> FxHashSet<InstId> {
    let mut starts = FxHashSet::from_iter([padding_from]);
    for site in sites {
        if site.transfer == Transfer::Call
            && let Some(entry) = site.target
        {
            starts.insert(entry);
        }
    }
    for (name, &at) in &places.labels {
        if name.as_str().starts_with('$') {
            starts.insert(at);
        }
    }
    starts
}

fn flow_of(site: &Site, table: Option<&Vec<InstId>>, ends_function: bool) -> Flow {
    let kind = match site.transfer {
        Transfer::Branch | Transfer::Pop(_) => FlowKind::Jump,
        Transfer::Indirect if table.is_some() => FlowKind::Jump,
        Transfer::Indirect => FlowKind::HiddenTable,
        Transfer::Call => FlowKind::Call,
        Transfer::Return => FlowKind::Return,
        Transfer::Exit => FlowKind::Exit,
        // A trap and a breakpoint print alike, and only the breakpoint resumes.
        Transfer::Trap if ends_function => FlowKind::Exit,
        Transfer::None | Transfer::Names | Transfer::Push(_) | Transfer::Trap => FlowKind::Next,
    };
    let mut targets = match table {
        Some(table) => table.clone(),
        None => Vec::from_iter(site.target),
    };
    targets.sort_unstable();
    targets.dedup();
    let conditional = site.conditional && kind != FlowKind::Next;
    Flow {
        kind,
        conditional,
        guard_decides: conditional && site.guard_decides,
        leaves: kind == FlowKind::Jump && targets.is_empty(),
        has_call_opcode: kind == FlowKind::Call,
        targets: targets.into(),
    }
}

/// ptxas uses a guarded CALL as a plain jump. It differs from a call in having no return address.
fn turn_calls_into_jumps(code: &mut Code) {
    let is_suspect =
        |&at: &InstId| code[at].flow.callee().is_some() && !sets_return_address(code, at);
    let suspects: Vec<InstId> = code.indices().filter(is_suspect).collect();
    if suspects.is_empty() {
        return;
    }
    let leads_to_return = leading_to_returns(code);
    for at in suspects {
        let flow = &mut code[at].flow;
        let callee_returns = flow.callee().is_some_and(|entry| leads_to_return[entry]);
        // Inside a subroutine, the return that the target leads to is that subroutine's own.
        let is_within_subroutine = flow.conditional && leads_to_return[at];
        if !callee_returns || is_within_subroutine {
            flow.kind = FlowKind::Jump;
        }
    }
}

/// Flags the instructions from which some path reaches a return.
fn leading_to_returns(code: &Code) -> Flags {
    let mut predecessors: IndexVec<InstId, SmallVec<[InstId; 2]>> =
        index_vec![SmallVec::new(); code.len()];
    let mut pending = Vec::new();
    for (at, inst) in code.iter_enumerated() {
        for next in paths::successors(code, at) {
            predecessors[next].push(at);
        }
        if inst.flow.kind == FlowKind::Return {
            pending.push(at);
        }
    }
    let mut leads = paths::no_flags(code);
    while let Some(at) = pending.pop() {
        if !leads[at] {
            leads[at] = true;
            pending.extend(&predecessors[at]);
        }
    }
    leads
}

/// Whether the call's own block puts the address after the call in a register.
fn sets_return_address(code: &Code, call: InstId) -> bool {
    let return_address = i64::from(code[call].addr) + 16;
    for inst in code[..call].iter().rev() {
        if inst.flow.ends_block() {
            break;
        }
        let row = opcodes::row(inst.opcode);
        let is_move = row.name == "MOV" || inst.modifiers.has("MOV");
        let moves_it =
            is_move && inst.operands.last().and_then(Operand::integer) == Some(return_address);
        if moves_it || row.has(Traits::TAKES_CODE_ADDRESS) {
            return true;
        }
    }
    false
}

/// Notes where rows were cut out of the listing. Control does not run on across an ellipsis.
fn mark_gaps(code: &mut Code, places: &Places, target: Target, caveats: &mut BTreeSet<Caveat>) {
    for at in IdRange::new(InstId::FIRST + 1, code.len_idx()) {
        let addr = code[at].addr;
        let follows_control_word = addr % 32 == 8;
        let usual_step = if target.is_before_volta() && !follows_control_word {
            8
        } else {
            16
        };
        let before = &mut code[at - 1];
        if addr - before.addr <= usual_step {
            continue;
        }
        if !places.after_ellipsis.contains(&at) {
            // Rows were most likely deleted by hand, and the rest is meant to run on.
            caveats.insert(Caveat::SkippedAddresses);
            continue;
        }
        caveats.insert(Caveat::Gap);
        if before.flow.falls_through() {
            before.flow = Flow {
                kind: FlowKind::Jump,
                leaves: true,
                targets: before.flow.jump_targets().into(),
                ..Flow::default()
            };
        }
    }
}
