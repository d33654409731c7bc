//! Makes a kernel from its 128-bit words, with no listing.

use std::collections::hash_map::Entry;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::control;
use super::decoder::{Decoded, Decoder, has_legal_stall};
use super::link::{self, INSTRUCTION_BYTES, Links};
use crate::isa::listing::Listing;
use crate::isa::sass::meaning::flow::site::{self, Places};
use crate::isa::sass::meaning::kernel;
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Traits, Transfer};
use crate::isa::sass::text::parse;
use crate::isa::text::normalise;
use crate::model::{Caveat, Encoding, Inst, InstId, Kernel, Name, Operand, Target, Value};

/// One kernel's section of a cubin.
pub struct MachineCode<'a> {
    pub name: &'a str,
    pub words: &'a [[u8; 16]],
    pub links: &'a Links,
}

/// A kernel's instructions, each described on its own.
pub struct DecodedCode {
    pub insts: IndexVec<InstId, Inst>,
    /// The instructions that fit no form, and stand as raw words.
    refused: Vec<InstId>,
    target: Target,
}

impl MachineCode<'_> {
    pub fn word(&self, at: InstId) -> u128 {
        u128::from_le_bytes(self.words[at.index()])
    }

    pub fn decode(&self, decoder: &Decoder, target: Target) -> DecodedCode {
        let mut code = DecodedCode {
            insts: IndexVec::with_capacity(self.words.len()),
            refused: Vec::new(),
            target,
        };
        // A third of a kernel's words repeat an earlier one but for their stalls and barriers.
        let mut firsts: FxHashMap<u128, InstId> = FxHashMap::default();
        firsts.reserve(self.words.len());
        let mut scratch = String::new();
        for at in (0..self.words.len()).map(InstId::new) {
            let word = self.word(at);
            let control = Some(control::in_word(word));
            let first = firsts.entry(decoder.text_key(word));
            let can_repeat = has_legal_stall(word) && !self.is_linked(at);
            if can_repeat && let Entry::Occupied(first) = &first {
                code.insts
                    .raw
                    .extend_from_within(first.get().index()..=first.get().index());
                let inst = &mut code.insts[at];
                inst.addr = addr_of(at);
                if word != self.word(*first.get()) {
                    inst.encoding = Encoding::from_u128(word);
                    kernel::set_control(inst, control, target);
                }
                continue;
            }
            let mut decoded = self.decode_unlinked(decoder, at, &mut scratch);
            let is_linked = decoded
                .as_mut()
                .and_then(|it| self.link_in_place(it))
                .is_some();
            match decoded {
                Some(Decoded { inst, target }) if is_linked => {
                    if can_repeat && target.is_none() {
                        first.or_insert(at);
                    }
                    code.insts.push(inst)
                }
                _ => {
                    code.refused.push(at);
                    code.insts.push(self.undecoded(at))
                }
            };
            kernel::describe(&mut code.insts[at], control, target);
        }
        code
    }

    /// `None` for a word that is refused. `scratch` is reused from call to call.
    pub fn decode_unlinked(
        &self,
        decoder: &Decoder,
        at: InstId,
        scratch: &mut String,
    ) -> Option<Decoded> {
        decoder.decode(self.word(at), addr_of(at), scratch)
    }

    /// Whether the ELF has something to put into the instruction.
    pub fn is_linked(&self, at: InstId) -> bool {
        let addr = addr_of(at);
        self.links.relocations.contains_key(&addr) || self.links.jump_tables.contains_key(&addr)
    }

    fn undecoded(&self, at: InstId) -> Inst {
        kernel::undecoded(addr_of(at), Encoding::from_u128(self.word(at)))
    }

    /// `None` where a relocation does not fit.
    pub fn link_in_place(&self, Decoded { inst, target }: &mut Decoded) -> Option<()> {
        if let Some(relocation) = self.links.relocations.get(&inst.addr) {
            relocation.apply(inst)?;
        } else if let Some(position) = *target {
            self.links
                .name_target(inst, position, size_of_val(self.words));
        } else if self.links.jump_tables.contains_key(&inst.addr) {
            self.links.name_bias(inst, self.name);
        }
        Some(())
    }

    /// The words that the decoder refused, in order.
    pub fn refused_words(&self, code: &DecodedCode) -> Vec<u128> {
        code.refused.iter().map(|&at| self.word(at)).collect()
    }

    /// Takes what a disassembler printed for `refused_words`, as if they were a program of their own.
    pub fn fill_refused(&self, code: &mut DecodedCode, texts: &[Option<String>]) {
        let mut still_refused = Vec::new();
        for (position, &at) in code.refused.iter().enumerate() {
            let text = texts.get(position).and_then(Option::as_deref);
            match text.and_then(|text| self.parse_moved(text, InstId::new(position), at)) {
                Some(mut inst) => {
                    kernel::describe(
                        &mut inst,
                        Some(control::in_word(self.word(at))),
                        code.target,
                    );
                    code.insts[at] = inst;
                }
                None => still_refused.push(at),
            }
        }
        code.refused = still_refused;
    }

    /// Reads the text of the instruction `at`, which was disassembled in another place.
    fn parse_moved(&self, text: &str, printed_at: InstId, at: InstId) -> Option<Inst> {
        let mut inst = parse::instruction(addr_of(at), &normalise(text));
        inst.encoding = Encoding::from_u128(self.word(at));
        let mut target = None;
        if ends_in_relative_address(&inst)
            && let Some(last) = inst.operands.last_mut()
            && let Some(printed) = last.integer()
        {
            let distance = printed.checked_sub(addr_of(printed_at).into())?;
            *last = Operand {
                style: last.style,
                ..Operand::from_integer(distance.checked_add(addr_of(at).into())?)
            };
            target = Some(inst.operands.len() - 1);
        }
        if target.is_some() || self.links.relocations.contains_key(&inst.addr) {
            inst.spelling = None;
        }
        let mut decoded = Decoded { inst, target };
        self.link_in_place(&mut decoded)?;
        Some(decoded.inst)
    }

    /// `listing` has the kernel's name, target and resources, and no lines.
    pub fn into_kernel(&self, code: DecodedCode, mut listing: Listing) -> Kernel {
        let insts = code.insts;
        let mut places = Places::default();
        let mut add_label = |name: Name, addr: u32| {
            if let Some(at) = self.inst_at(addr)
                && places.labels.insert(name, at).is_none()
            {
                listing.labels.push((at.index(), name.as_str()));
            }
        };
        for (&addr, &name) in &self.links.functions {
            add_label(name, addr);
        }
        for inst in &insts {
            if let Some(Value::Symbol(symbol)) = inst.operands.last().map(|last| last.value)
                && let Some(addr) = link::label_addr(symbol.name.as_str())
            {
                add_label(symbol.name, addr);
            }
        }
        for (&addr, targets) in &self.links.jump_tables {
            if let Some(jump) = self.inst_at(addr) {
                let targets = targets.iter().filter_map(|&target| self.inst_at(target));
                places.jump_tables.insert(jump, targets.collect());
            }
        }
        if !code.refused.is_empty() {
            listing.caveats.insert(Caveat::Undecoded);
        }
        listing.starts_at_entry = true;
        kernel::finish(listing, insts, &places)
    }

    fn inst_at(&self, addr: u32) -> Option<InstId> {
        let position = (addr / INSTRUCTION_BYTES) as usize;
        (addr.is_multiple_of(INSTRUCTION_BYTES) && position < self.words.len())
            .then(|| InstId::new(position))
    }
}

fn addr_of(at: InstId) -> u32 {
    at.raw() * INSTRUCTION_BYTES
}

/// Whether a disassembler works the last operand out from the instruction's own address.
fn ends_in_relative_address(inst: &Inst) -> bool {
    let row = opcodes::row(inst.opcode);
    let is_relative_call =
        matches!(row.transfer, Transfer::Call | Transfer::Return) && inst.modifiers.has("REL");
    is_relative_call
        || row.has(Traits::TAKES_CODE_ADDRESS)
        || site::ends_in_target(inst, row.transfer)
}
