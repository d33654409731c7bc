//! Makes a kernel: first each instruction on its own, then what takes all of them to tell.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::flow::site::Places;
use super::{accesses, convention, copies, descriptor, flow, frame, timing, waits};
use crate::isa::listing::Listing;
use crate::isa::sass::decode::control;
use crate::isa::sass::table::opcodes;
use crate::isa::sass::text::parse;
use crate::isa::text::normalise;
use crate::machine::Features;
use crate::model::{
    Caveat, Control, Encoding, Extent, Inst, InstId, Kernel, Modifiers, Operand, Target, Value,
};

/// The opcode that is shown for a word that nothing could decode.
pub const UNDECODED: &str = "UNDECODED";

pub fn from_listing(mut listing: Listing) -> Kernel {
    let mut insts: IndexVec<InstId, Inst> = IndexVec::with_capacity(listing.lines.len());
    // A third of a kernel's lines repeat the text of an earlier one.
    let mut firsts: FxHashMap<&str, InstId> = FxHashMap::default();
    firsts.reserve(listing.lines.len());
    for line in &listing.lines {
        let encoding = encoding_at(&listing, line.addr).unwrap_or_default();
        let control = line.control.or_else(|| control::at(&listing, line.addr));
        let at = insts.next_idx();
        let first = *firsts.entry(line.text).or_insert(at);
        // An instruction is large, so it is completed where it stays.
        if line.text.is_empty() {
            insts.push(undecoded(line.addr, encoding.clone()));
            describe(&mut insts[at], control, listing.target);
        } else if first == at {
            insts.push(parse::instruction(line.addr, &normalise(line.text)));
            describe(&mut insts[at], control, listing.target);
        } else {
            insts.raw.extend_from_within(first.index()..=first.index());
            set_control(&mut insts[at], control, listing.target);
        }
        let inst = &mut insts[at];
        inst.addr = line.addr;
        inst.encoding = encoding;
        inst.source = line.source;
        inst.spill_mark = line.spill_mark;
    }
    if listing.lines.iter().any(|line| line.text.is_empty()) {
        listing.caveats.insert(Caveat::Undecoded);
    }
    let places = Places::of_listing(&listing);
    finish(listing, insts, &places)
}

/// An unknown instruction that shows its 64-bit words, the lowest first.
pub fn undecoded(addr: u32, encoding: Encoding) -> Inst {
    let (words, _) = encoding.0.as_chunks();
    let as_operand = |&[low, high]: &[u32; 2]| {
        Operand::new(Value::Integer(u64::from(high) << 32 | u64::from(low)))
    };
    let operands = words.iter().map(as_operand).collect();
    let mut inst = Inst::new(addr, opcodes::unknown(UNDECODED), Modifiers::NONE, operands);
    inst.encoding = encoding;
    inst
}

fn encoding_at(listing: &Listing, addr: u32) -> Option<Encoding> {
    let low = listing.word(addr)?;
    if listing.target.is_before_volta() {
        return Some(Encoding::from_u64(low));
    }
    let high = listing.word(addr.checked_add(8)?)?;
    Some(Encoding::from_u128(
        u128::from(high) << 64 | u128::from(low),
    ))
}

/// Fills in what follows from the instruction's own opcode, operands and control codes.
pub fn describe(inst: &mut Inst, control: Option<Control>, target: Target) {
    let row = opcodes::row(inst.opcode);
    inst.unit = row.unit;
    inst.effect = opcodes::effect(inst, row);
    inst.accesses = accesses::of(inst, row, target);
    inst.copies = copies::copied(inst, row);
    set_control(inst, control, target);
    inst.timing = timing::class(inst, row, target);
}

/// The part of that which follows from the control codes.
pub fn set_control(inst: &mut Inst, control: Option<Control>, target: Target) {
    inst.issue = control.map(Control::issue).unwrap_or_default();
    inst.scoreboard = waits::scoreboard(inst, opcodes::row(inst.opcode), control, target);
}

/// Adds control flow and the implicit operands that depend on other instructions.
pub fn finish(mut listing: Listing, mut insts: IndexVec<InstId, Inst>, places: &Places) -> Kernel {
    let target = listing.target;
    let caveats = &mut listing.caveats;
    if target.chip().has(Features::HIDDEN_DESCRIPTOR) {
        descriptor::add_reads(&mut insts.raw, caveats);
    }
    waits::mark_variable_units(&mut insts.raw);
    let padding_from = flow::resolve(&mut insts, places, target, caveats);
    convention::abi_of(target).apply(&mut insts[..padding_from], caveats);
    if insts.iter().all(|inst| inst.stall().is_none()) {
        caveats.insert(Caveat::NoEncodings);
    }
    if target.sm().is_none() {
        caveats.insert(Caveat::NoArchitecture);
    }
    if !target.is_listed() {
        caveats.insert(Caveat::UnlistedChip);
    }
    listing.resources.marks_spills |= insts.iter().any(|inst| inst.spill_mark);
    let mut kernel = listing.into_kernel(insts, padding_from);
    if kernel.resources.stack_bytes.is_none()
        && kernel.extent == Extent::Whole
        && kernel.is_decoded()
    {
        kernel.resources.stack_bytes = frame::frame_bytes(&kernel.insts.raw, target);
    }
    kernel
}
