//! From a 128-bit word to an instruction, by the forms in the opcode table. It never guesses: a word
//! that fits no form in every bit is refused.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::operand::{KEEPS_WARP, Reader, USES_UNIFORM};
use super::word::Word;
use crate::isa::sass::table::FAMILIES;
use crate::isa::sass::table::chips::{BEFORE_HOPPER, Chips, SINCE_BLACKWELL, VOLTA};
use crate::isa::sass::table::form::{Field, Form, Layouts, Part, bit, bits};
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Row, Traits};
use crate::isa::sass::text::parse;
use crate::model::{
    Encoding, Guard, Inst, Marks, Modifiers, Opcode, Operand, RegFile, Target, Unit, Value,
};

const CODE_BITS: u8 = 12;
const LAYOUT_SHIFT: u8 = 9;
/// What a twin adds to its code.
const TWIN_CODE: u16 = 0x80;
const GUARD: u8 = 12;
const GUARD_NOT: u8 = 15;
const STALL: Field = bits(105, 4);
/// The code, and the control codes without the reuse flags. `control` reads those, whatever the opcode.
const READ_ELSEWHERE: u128 = 0xfff | 0x1_ffff << 105;
/// The stall and the barriers, which no form gets to see. They do see the yield flag between
/// them, which rules out reuse flags.
const UNPRINTED_CONTROL: u128 = 0xf << STALL.start | 0xfff << BARRIERS;
const BARRIERS: u8 = 110;
/// Where these bits cannot be reuse flags, since the warp yields or the form has none, hand-scheduled
/// kernels put one of these marks in them. nvdisasm does not print it.
const BATCH: Field = bits(122, 3);
const BATCH_MARKS: [u64; 4] = [1, 2, 4, 5];

/// A form, with its layout settled.
struct Candidate {
    opcode: Opcode,
    form: &'static Form,
    layout: Layouts,
    is_twin: bool,
}

/// One chip's forms, by the low 12 bits of a word.
pub struct Decoder {
    chip: Chips,
    candidates: FxHashMap<u16, Vec<Candidate>>,
}

pub struct Decoded {
    /// Only the fields that say what it is are filled in.
    pub inst: Inst,
    /// The position of the operand that is a place in the code, given as an offset in the kernel.
    pub target: Option<usize>,
}

impl Decoder {
    /// `None` for a chip on which the table has not been tested.
    pub fn of(target: Target) -> Option<&'static Decoder> {
        static DECODERS: [OnceLock<Decoder>; 16] = [const { OnceLock::new() }; 16];
        let chip = Chips::of(target)?;
        Some(DECODERS[chip.bits().ilog2() as usize].get_or_init(|| Decoder::new(chip)))
    }

    fn new(chip: Chips) -> Decoder {
        let mut decoder = Decoder {
            chip,
            candidates: FxHashMap::default(),
        };
        for row in FAMILIES.iter().flat_map(|family| family.iter()) {
            for form in row.forms.iter().filter(|form| form.chips.contains(chip)) {
                decoder.add_form(row, form);
            }
        }
        decoder
    }

    fn add_form(&mut self, row: &Row, form: &'static Form) {
        let mut layouts = form.layouts;
        if VOLTA.contains(self.chip) {
            layouts -= Layouts::B_UNIFORM | Layouts::C_UNIFORM;
        }
        if SINCE_BLACKWELL.contains(self.chip) {
            layouts -= Layouts::B_CONSTANT | Layouts::C_CONSTANT;
        }
        if form.layouts.is_empty() {
            self.add(row, form, form.code, Layouts::empty(), form.is_twin);
        }
        for layout in layouts {
            let code = form.code | (layout.bits().ilog2() as u16) << LAYOUT_SHIFT;
            self.add(row, form, code, layout, form.is_twin);
            let fits_twin =
                layout.intersects(Layouts::REGISTERS | Layouts::B_IMMEDIATE | Layouts::C_IMMEDIATE);
            if fits_twin && form.twin_chips.contains(self.chip) {
                self.add(row, form, code | TWIN_CODE, layout, true);
            }
        }
    }

    fn add(&mut self, row: &Row, form: &'static Form, code: u16, layout: Layouts, is_twin: bool) {
        let prefix = if is_twin { "U" } else { "" };
        let opcode = opcodes::find(&format!("{prefix}{}", row.name));
        debug_assert!(opcode.is_some(), "{} has no twin", row.name);
        if let Some(opcode) = opcode {
            let candidate = Candidate {
                opcode,
                form,
                layout,
                is_twin,
            };
            self.candidates.entry(code).or_default().push(candidate);
        }
    }

    /// Equal for two words only if they print alike in the same place, and never zero. It is the
    /// word with the chip's number in the bits that are not printed.
    pub fn text_key(&self, word: u128) -> u128 {
        let chip_number = self.chip.bits().ilog2() + 1;
        word & !UNPRINTED_CONTROL | u128::from(chip_number) << BARRIERS
    }

    /// `addr` is the word's offset in its kernel. `scratch` is reused from call to call.
    pub fn decode(&self, word: u128, addr: u32, scratch: &mut String) -> Option<Decoded> {
        require(has_legal_stall(word))?;
        let code = bits(0, CODE_BITS).of(word) as u16;
        let mut candidates = self.candidates.get(&code)?.iter();
        candidates.find_map(|candidate| self.decode_as(candidate, word, addr, scratch))
    }

    /// For arithmetic, the bits stay reuse flags even where no operand takes one.
    fn has_no_reuse(&self, opcode: Opcode) -> bool {
        let unit = opcodes::row(opcode).unit;
        BEFORE_HOPPER.contains(self.chip) && !unit.is_arithmetic() && unit != Unit::Uniform
    }

    fn decode_as(
        &self,
        candidate: &Candidate,
        word: u128,
        addr: u32,
        modifiers: &mut String,
    ) -> Option<Decoded> {
        let is_batch_mark = BATCH_MARKS.contains(&BATCH.of(word));
        let mut printed = word & !UNPRINTED_CONTROL;
        if is_batch_mark && bit(KEEPS_WARP).of(word) == 0 {
            printed &= !BATCH.mask();
        }
        let mut reader = Reader {
            word: Word::new(printed, READ_ELSEWHERE),
            chip: self.chip,
            addr,
            layout: candidate.layout,
            is_twin: candidate.is_twin,
            operands: SmallVec::new(),
            target: None,
        };
        let is_derived_twin = candidate.is_twin && !candidate.form.is_twin;
        if is_derived_twin && !reader.word.is_set(USES_UNIFORM) {
            return None;
        }
        modifiers.clear();
        read_parts(&mut reader, candidate.form.parts, modifiers)?;
        let guard = read_guard(&mut reader, candidate)?;
        if is_batch_mark && !reader.word.has_read(BATCH) && self.has_no_reuse(candidate.opcode) {
            reader.word.unsigned(BATCH);
        }
        if !reader.word.is_accounted_for() {
            return None;
        }
        let operands = reader.operands.as_slice().into();
        let mut inst = Inst::new(addr, candidate.opcode, Modifiers::new(modifiers), operands);
        inst.guard = guard;
        inst.encoding = Encoding::from_u128(word);
        Some(Decoded {
            inst,
            target: reader.target,
        })
    }
}

/// A warp that does not yield must stall for 1 to 11 cycles. One that drains its pipeline can reuse nothing.
pub fn has_legal_stall(word: u128) -> bool {
    const REUSE_FLAGS: Field = bits(122, 4);
    match (bit(KEEPS_WARP).of(word), STALL.of(word)) {
        (0, 0) => REUSE_FLAGS.of(word) == 0,
        (0, _) => true,
        (_, stall) => (1..=11).contains(&stall),
    }
}

/// `None` where the word does not fit.
fn read_parts(reader: &mut Reader, parts: &[Part], modifiers: &mut String) -> Option<()> {
    for part in parts {
        match part {
            Part::Operand(operand) => reader.add_operand(operand)?,
            Part::Text(text) => modifiers.push_str(text),
            Part::Flag(position, text) => {
                if reader.word.is_set(*position) {
                    modifiers.push_str(text);
                }
            }
            Part::Modifier(choice) => modifiers.push_str(reader.word.choice(*choice)?),
            Part::Is(field, value) => require(reader.word.unsigned(*field) == *value)?,
            Part::IsNot(field, value) => require(field.of(reader.word.bits) != *value)?,
            Part::Unprinted(field) => _ = reader.word.unsigned(*field),
            Part::Only(test) => require(test(reader.word.bits))?,
            Part::Suffixes(inner) => {
                let mut suffixes = String::from(reader.operands.last()?.suffixes.spelled());
                read_parts(reader, inner, &mut suffixes)?;
                reader.operands.last_mut()?.suffixes = Modifiers::new(&suffixes);
            }
            Part::Group(inner) => read_parts(reader, inner, modifiers)?,
            Part::On(chips, inner) => {
                if chips.contains(reader.chip) {
                    read_parts(reader, inner, modifiers)?;
                }
            }
            Part::When(field, value, inner) => {
                if reader.word.unsigned(*field) == *value {
                    read_parts(reader, inner, modifiers)?;
                }
            }
            Part::Unless(field, value, inner) => {
                if reader.word.unsigned(*field) != *value {
                    read_parts(reader, inner, modifiers)?;
                }
            }
        }
    }
    Some(())
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// `Some(None)` where the instruction always runs.
fn read_guard(reader: &mut Reader, candidate: &Candidate) -> Option<Option<Guard>> {
    let row_is_uniform = opcodes::row(candidate.opcode).has(Traits::UNIFORM_GUARD);
    let is_uniform = row_is_uniform || candidate.form.has_uniform_guard;
    let file = if is_uniform {
        RegFile::UniformPredicate
    } else {
        RegFile::Predicate
    };
    let mut predicate = Operand::new(Value::Register(reader.register(file, GUARD)?));
    predicate
        .marks
        .set(Marks::NOT, reader.word.is_set(GUARD_NOT));
    let guard = parse::guard_of(&predicate);
    // Only the row tells the printer that a guard which never passes is `@!UPT`.
    require(guard != Some(Guard::Never) || is_uniform == row_is_uniform)?;
    Some(guard)
}
