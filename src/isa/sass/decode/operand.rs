//! Reads one operand out of a word. `None` always means that the word does not fit the form.

use smallvec::SmallVec;

use super::word::Word;
use crate::isa::sass::table::chips::{Chips, SINCE_BLACKWELL, VOLTA};
use crate::isa::sass::table::form::{
    ConstantPart, Kind, Layouts, OperandPart, SignBit, Source, bit, bits,
};
use crate::isa::sass::table::special_registers;
use crate::model::{
    Address, Counter, CounterSet, Marks, Modifiers, Name, Operand, RegFile, Register, Style, Value,
};

const INSTRUCTION_BYTES: i64 = 16;
/// The first bits of the three source slots.
const SLOT_A: u8 = 24;
pub const WIDE_SLOT: u8 = 32;
const SLOT_C: u8 = 64;
/// Set where the wide slot names a uniform register.
pub const USES_UNIFORM: u8 = 91;
/// Clear where the warp yields, which empties the operand cache.
pub const KEEPS_WARP: u8 = 109;

pub struct Reader {
    pub word: Word,
    pub chip: Chips,
    pub addr: u32,
    /// Exactly one layout, or none for a form that has none.
    pub layout: Layouts,
    pub is_twin: bool,
    pub operands: SmallVec<[Operand; 10]>,
    /// The position of the operand that is a place in the code.
    pub target: Option<usize>,
}

impl Reader {
    /// Adds the operand, unless it is one that is left out.
    pub fn add_operand(&mut self, part: &OperandPart) -> Option<()> {
        let mut slot = None;
        let value = match part.kind {
            Kind::Register(file, start) => {
                slot = Some(start);
                Value::Register(self.register(file, start)?)
            }
            Kind::Zero(file) => Value::Register(Register::hard_wired(file)),
            Kind::InvertedPredicate(file, start) => {
                let number = !self.word.unsigned(bits(start, 3)) as u16 & 7;
                let always_true = Register::hard_wired(file);
                Value::Register(Register::new(file, number).unwrap_or(always_true))
            }
            Kind::Source(source) if self.is_in_slot_c(source) => {
                slot = Some(SLOT_C);
                Value::Register(self.register(RegFile::General, SLOT_C)?)
            }
            Kind::Source(_)
                if self
                    .layout
                    .intersects(Layouts::B_IMMEDIATE | Layouts::C_IMMEDIATE) =>
            {
                self.add_immediate(part.immediate);
                return Some(());
            }
            Kind::Source(_) => {
                slot = Some(WIDE_SLOT);
                self.wide_slot()?
            }
            Kind::Immediate => {
                self.add_immediate(part.immediate);
                return Some(());
            }
            Kind::QuadSigns(start) => {
                let lanes = [6, 4, 2, 0].map(|lane| self.word.unsigned(bits(start + lane, 2)));
                let signs = lanes.map(|lane| ["PP", "PN", "NP", "ZP"][lane as usize]);
                Value::Keyword(Name::new(&signs.concat()))
            }
            Kind::Signed(field) => {
                let number = self.word.signed(field);
                return self.add_number(number, part);
            }
            Kind::Scaled(field, step) => {
                let number = self.word.signed(field) * i64::from(step);
                return self.add_number(number, part);
            }
            Kind::Target(field) => {
                let distance = 4 * self.word.signed(field);
                return self.add_target(distance, part);
            }
            Kind::ByteTarget(field) => {
                let distance = self.word.signed(field);
                return self.add_target(distance, part);
            }
            Kind::Unsigned(field) => Value::Integer(self.word.unsigned(field)),
            Kind::Word(keyword) => Value::Keyword(Name::new(keyword)),
            Kind::Keyword(choice) => match self.word.choice(choice)? {
                "" => return Some(()),
                keyword => Value::Keyword(Name::new(keyword)),
            },
            Kind::SpecialRegister(start) => {
                let number = self.word.unsigned(bits(start, 8)) as u8;
                Value::Keyword(Name::new(special_registers::name(number, self.chip)?))
            }
            Kind::Constant(constant) => Value::Constant(self.constant(&constant)?),
            Kind::Address(address) => Value::Address(self.address(&address)?),
            Kind::Counter(field) => {
                Value::Counter(Counter::barrier(self.word.unsigned(field) as u8)?)
            }
            Kind::Counters(field) => {
                Value::Counters(CounterSet::from_bits(self.word.unsigned(field) as u16))
            }
            Kind::WarpgroupCounter => Value::Counter(Counter::WARPGROUP),
        };
        let is_general = matches!(value, Value::Register(it) if it.file == RegFile::General);
        let marks = self.marks(part, slot, is_general)?;
        let suffixes = match part.suffix {
            Some(choice) => Modifiers::new(self.word.choice(choice)?),
            None => Modifiers::NONE,
        };
        let mut style = part.style;
        if !marks.contains(Marks::ABSOLUTE) {
            style -= Style::SUFFIX_INSIDE;
        } else if !is_general {
            style |= Style::SUFFIX_INSIDE;
        }
        if part.is_next || !(part.is_optional && is_default(value, marks)) {
            self.operands.push(Operand {
                value,
                marks,
                suffixes,
                style,
            });
        }
        if part.is_next {
            step_to_next_register(&mut self.operands.last_mut()?.value, self.chip)?;
        }
        Some(())
    }

    fn add_target(&mut self, distance: i64, part: &OperandPart) -> Option<()> {
        self.target = Some(self.operands.len());
        self.add_number(i64::from(self.addr) + INSTRUCTION_BYTES + distance, part)
    }

    fn add_number(&mut self, number: i64, part: &OperandPart) -> Option<()> {
        let mut operand = Operand::from_integer(number);
        operand.style = part.style;
        if !(part.is_optional && number == 0) {
            self.operands.push(operand);
        }
        Some(())
    }

    fn is_in_slot_c(&self, source: Source) -> bool {
        let c_is_wide = self
            .layout
            .intersects(Layouts::C_IMMEDIATE | Layouts::C_CONSTANT | Layouts::C_UNIFORM);
        match source {
            Source::B => c_is_wide,
            Source::C => !c_is_wide,
            Source::WideSlot => false,
        }
    }

    fn marks(&mut self, part: &OperandPart, slot: Option<u8>, is_general: bool) -> Option<Marks> {
        let (negate_bit, absolute_bit) = match slot {
            Some(SLOT_A) => (72, 73),
            Some(WIDE_SLOT) => (63, 62),
            _ => (75, 74),
        };
        let mut marks = Marks::empty();
        if self.has_sign(part.negate, negate_bit) {
            marks |= if part.inverts {
                Marks::INVERT
            } else {
                Marks::NEGATE
            };
        }
        if self.has_sign(part.absolute, absolute_bit) {
            marks |= Marks::ABSOLUTE;
        }
        if part.not.is_some_and(|position| self.word.is_set(position)) {
            marks |= Marks::NOT;
        }
        if is_general
            && part
                .reuse
                .is_some_and(|position| self.word.is_set(position))
        {
            if bit(KEEPS_WARP).of(self.word.bits) == 0 {
                return None;
            }
            marks |= Marks::REUSE;
        }
        Some(marks)
    }

    fn has_sign(&mut self, sign: SignBit, usual_bit: u8) -> bool {
        match sign {
            SignBit::None => false,
            SignBit::OfSlot => self.word.is_set(usual_bit),
            SignBit::At(position) => self.word.is_set(position),
        }
    }

    /// In each file, the number with all bits set is the register that is always zero or true.
    pub fn register(&mut self, file: RegFile, start: u8) -> Option<Register> {
        let file = match file {
            RegFile::General if self.is_twin => RegFile::Uniform,
            RegFile::Predicate if self.is_twin => RegFile::UniformPredicate,
            file => file,
        };
        let width = match file {
            RegFile::Convergence => {
                return Register::new(file, self.word.unsigned(bits(start, 4)) as u16);
            }
            RegFile::Uniform | RegFile::UniformPredicate if VOLTA.contains(self.chip) => {
                return None;
            }
            RegFile::Uniform if !SINCE_BLACKWELL.contains(self.chip) => 6,
            RegFile::Predicate | RegFile::UniformPredicate => 3,
            _ => 8,
        };
        let number = self.word.unsigned(bits(start, width)) as u16;
        if number == (1 << width) - 1 {
            Some(Register::hard_wired(file))
        } else {
            Register::new(file, number)
        }
    }

    /// The wide slot, where it holds a register or a constant.
    fn wide_slot(&mut self) -> Option<Value> {
        if self.layout == Layouts::REGISTERS {
            return self
                .register(RegFile::General, WIDE_SLOT)
                .map(Value::Register);
        }
        let uses_uniform = self.word.is_set(USES_UNIFORM);
        if self
            .layout
            .intersects(Layouts::B_UNIFORM | Layouts::C_UNIFORM)
        {
            let register = self.register(RegFile::Uniform, WIDE_SLOT)?;
            return uses_uniform.then_some(Value::Register(register));
        }
        let constant = self.constant(&ConstantPart {
            bank: if uses_uniform {
                None
            } else {
                Some(bits(54, 5))
            },
            bindless: WIDE_SLOT,
            index: None,
            offset: bits(40, 14),
            scale: 4,
        })?;
        Some(Value::Constant(constant))
    }
}

/// Some instructions encode one register of a pair and print both.
fn step_to_next_register(value: &mut Value, chip: Chips) -> Option<()> {
    let register = match value {
        Value::Register(register) => register,
        Value::Address(Address {
            descriptor: Some(register),
            ..
        }) => register,
        Value::Address(address) => &mut address.uniform.as_mut()?.register,
        _ => return None,
    };
    // Before Blackwell, UR62 is the last.
    let number = register.reg()?.number();
    if number == 62 && !SINCE_BLACKWELL.contains(chip) {
        return None;
    }
    *register = Register::new(register.file, number + 1)?;
    Some(())
}

/// Whether an optional operand has the value that nvdisasm leaves out.
fn is_default(value: Value, marks: Marks) -> bool {
    match value {
        Value::Register(register) => register.is_hard_wired() && marks.is_empty(),
        Value::Integer(number) => number == 0,
        Value::Counters(counters) => counters.is_empty(),
        _ => false,
    }
}
