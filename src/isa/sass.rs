//! NVIDIA's machine code, from Fermi to Blackwell.

pub mod abi;
mod accesses;
mod constants;
pub mod control;
mod copies;
mod descriptor;
mod flow;
pub mod frame;
pub mod generation;
mod jump_tables;
mod logic;
mod mma;
mod opcodes;
pub mod shape;
mod stack;
pub mod syntax;
mod table;
mod texture;
mod waits;
mod widths;

use std::collections::BTreeSet;

use self::opcodes::Opcode;
use self::syntax::Syntax;
use super::Listing;
use crate::model::{Caveat, Extent, Flow, Inst, InstId, Kernel};

pub fn is_opcode(name: &str) -> bool {
    Opcode::find(name).is_some()
}

pub fn decode(listing: Listing) -> Kernel {
    let target = listing.target;
    let mut caveats = BTreeSet::new();
    let mut insts = Vec::with_capacity(listing.lines.len());
    let mut transfers = flow::Transfers::new(&listing);
    let mut descriptors = descriptor::Descriptors::default();
    for line in &listing.lines {
        let text = syntax::normalise(line.text);
        let syntax = Syntax::parse(&text);
        let known = Opcode::find(syntax.opcode).filter(|_| syntax.is_well_formed());
        let opcode = known.unwrap_or(Opcode::UNKNOWN);
        let mut accesses = accesses::of(&syntax, opcode, target);
        accesses.extend(descriptors.read_by(&syntax, &listing, line.addr, &mut caveats));
        let control = line.control.or_else(|| control::at(&listing, line.addr));
        transfers.add(&syntax, opcode, line.annotation);
        let (mnemonic, guard) = (syntax.mnemonic.clone(), syntax.guard());
        let effect = opcode.effect_of(&syntax);
        let scoreboard = waits::scoreboard(&syntax, opcode, control, target);
        let copies = copies::copied(&syntax, opcode, &accesses);
        drop(syntax);
        insts.push(Inst {
            addr: line.addr,
            text: text.into(),
            mnemonic,
            guard,
            accesses,
            unit: opcode.unit,
            effect,
            flow: Flow::default(),
            copies,
            control,
            scoreboard,
            source: line.source,
            spill_mark: line.spill_mark,
        });
    }
    waits::mark_variable_units(&mut insts);
    let padding_from = transfers.resolve(&mut insts, &mut caveats);
    abi::apply(&mut insts[..padding_from], target, &mut caveats);

    let is_closed = padding_from < insts.len() || insts.last().is_some_and(|last| !last.flow.falls_through());
    let extent = if listing.starts_at_entry && is_closed { Extent::Whole } else { Extent::Fragment };
    let gaps = [
        (extent == Extent::Fragment, Caveat::Fragment),
        (insts.iter().all(|inst| inst.control.is_none()), Caveat::NoEncodings),
        (target.sm().is_none(), Caveat::NoArchitecture),
    ];
    caveats.extend(gaps.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)));
    // Where an instruction has several labels, the first is the subroutine's name.
    let labels = listing.labels.iter().rev().filter(|(at, _)| *at < insts.len());
    Kernel {
        name: listing.name.into(),
        target,
        extent,
        addrs_are_indices: listing.addrs_are_indices,
        labels: labels.map(|&(at, name)| (at, name.into())).collect(),
        insts,
        padding_from,
        resources: listing.resources,
        sources: listing.sources,
        ptx: None,
        caveats,
    }
}

pub fn explain(kernel: &Kernel, at: InstId) -> Vec<String> {
    let syntax = Syntax::parse(&kernel.insts[at].text);
    let opcode = Opcode::find(syntax.opcode).filter(|_| syntax.is_well_formed()).unwrap_or(Opcode::UNKNOWN);
    let mut sentences = vec![format!("{}: {}.", syntax.opcode, opcode.help_for(&syntax))];
    sentences.extend(logic::expression(&syntax).map(|expression| format!("Computes {expression}.")));
    sentences.extend(syntax.operands.iter().filter_map(|operand| constants::describe(kernel, operand.text)));
    sentences
}
