//! Makes a kernel: first each instruction on its own, then what takes all of them to tell.

use index_vec::IndexVec;

use super::convention::ABI;
use super::flow::{self, local_calls};
use super::machine::Machine;
use super::{accesses, banks, copies, effect, frame, indexing, padding, waits};
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::text::parse;
use crate::isa::listing::Listing;
use crate::isa::text::normalise;
use crate::model::{Caveat, Inst, InstId, Kernel, RegFile, Value};

pub fn from_listing(mut listing: Listing) -> Kernel {
    let mut insts = IndexVec::with_capacity(listing.lines.len());
    let mut scratch = String::new();
    for line in &listing.lines {
        let mut inst = if line.text.is_empty() {
            listing.caveats.insert(Caveat::UndecodedByLlvm);
            parse::undecoded(line.addr, &line.encoding)
        } else {
            parse::instruction(line.addr, &normalise(line.text), &mut scratch)
        };
        inst.encoding = line.encoding.clone();
        inst.source = line.source;
        inst.spill_mark = line.spill_mark;
        insts.push(inst);
    }
    let machine = Machine::of(&listing, &insts.raw);
    for inst in &mut insts {
        if !machine.family.has_register_banks() && names_high_register(inst) {
            inst.opcode.row = None;
        }
        describe_line(inst, machine);
    }
    finish(listing, insts, machine)
}

/// Whether it names a vector register above the first bank.
fn names_high_register(inst: &Inst) -> bool {
    inst.operands.iter().any(|operand| match operand.value {
        Value::Range { first, count } if first.file() == RegFile::Vector => {
            first.number() + u16::from(count) > banks::BANK_SIZE
        }
        _ => false,
    })
}

fn describe_line(inst: &mut Inst, machine: Machine) {
    describe(inst, machine);
    let Some([first, second]) = inst.halves.as_deref_mut() else {
        return;
    };
    describe(first, machine);
    describe(second, machine);
    // Only a half can be a copy.
    inst.copies = None;
    if inst.opcode.row.is_some() {
        inst.accesses = accesses::of_halves(first, second);
    }
}

/// Fills in what follows from the operation's own opcode, operands and modifiers.
fn describe(inst: &mut Inst, machine: Machine) {
    let row = opcodes::row(inst.opcode);
    inst.unit = row.unit;
    inst.effect = effect::of(inst, row);
    inst.accesses = accesses::of(inst, row, machine);
    inst.copies = copies::copied(inst, row);
    inst.narrows_lanes = copies::narrows_lanes(inst, row);
    inst.scoreboard = waits::scoreboard(inst, row, machine.family);
}

/// Adds control flow and the implicit operands that depend on other instructions.
fn finish(mut listing: Listing, mut insts: IndexVec<InstId, Inst>, machine: Machine) -> Kernel {
    let resources = &mut listing.resources;
    resources.wave_size = Some(machine.wave_size.into());
    let has_marks = resources.marks_spills || insts.iter().any(|inst| inst.spill_mark);
    resources.marks_spills = has_marks && !frame::has_unmarked_use_in_clause(&insts.raw);

    let flow_caveats = flow::resolve(&mut insts.raw, &listing);
    listing.caveats.extend(flow_caveats);
    if machine.family.has_register_banks() {
        if !banks::apply(&mut insts[..], listing.starts_at_entry) {
            listing.caveats.insert(Caveat::UnknownBank);
        }
        for inst in &mut insts {
            describe_line(inst, machine);
        }
    }
    let has_indexed = indexing::widen(&mut insts.raw);
    if has_indexed {
        listing.caveats.insert(Caveat::IndexedRegisters);
    }
    if listing.target.gfx().is_none() {
        listing.caveats.insert(Caveat::NoArchitecture);
    } else if listing.target.amd_chip().is_none() {
        listing.caveats.insert(Caveat::UnlistedAmdChip);
    }
    let padding_from = InstId::new(padding::find_start(&mut insts.raw));
    let code = &mut insts[..padding_from];
    if local_calls::apply(code, &listing) {
        listing.caveats.insert(Caveat::IndirectCall);
    } else {
        ABI.apply(code, &mut listing.caveats);
    }
    listing.into_kernel(insts, padding_from)
}
