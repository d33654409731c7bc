//! One way of encoding an opcode in 128 bits, and the words in which the table spells it.
//!
//! A form is a list of parts, in the order in which nvdisasm prints them. Each part names the bits
//! that it reads. A word fits the form only if every other bit is zero, so no bit is ever passed over.

use bitflags::bitflags;

use super::chips::Chips;
use crate::model::{AddressKind, RegFile, Style, TermUsage};

#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// The low 12 bits of the word or, where there are `layouts`, the low 9.
    pub code: u16,
    pub layouts: Layouts,
    pub chips: Chips,
    /// The chips that also have it on uniform registers, with bits 7 and 91 set and `U` before its name.
    pub twin_chips: Chips,
    /// It is that twin, with a code of its own.
    pub is_twin: bool,
    /// Its guard is a uniform predicate, though that is not so for all forms of the opcode.
    pub has_uniform_guard: bool,
    pub parts: &'static [Part],
}

pub const fn form(code: u16, parts: &'static [Part]) -> Form {
    Form {
        code,
        layouts: Layouts::empty(),
        chips: Chips::all(),
        twin_chips: Chips::empty(),
        is_twin: false,
        has_uniform_guard: false,
        parts,
    }
}

/// A form whose bits 9 to 11 say where its second and third sources come from.
pub const fn arithmetic(code: u16, layouts: Layouts, parts: &'static [Part]) -> Form {
    Form {
        layouts,
        ..form(code, parts)
    }
}

impl Form {
    pub const fn on(self, chips: Chips) -> Form {
        Form { chips, ..self }
    }

    pub const fn twin_on(self, twin_chips: Chips) -> Form {
        Form { twin_chips, ..self }
    }

    pub const fn twin_only(self) -> Form {
        Form {
            is_twin: true,
            ..self
        }
    }

    pub const fn uniform_guard(self) -> Form {
        Form {
            has_uniform_guard: true,
            ..self
        }
    }
}

bitflags! {
    /// Bit n stands for the value n in bits 9 to 11. The source that is not a general register lies in the
    /// wide slot, from bit 32. If that is C, then B moves to C's place at bit 64.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Layouts: u8 {
        const REGISTERS = 1 << 1;
        const C_IMMEDIATE = 1 << 2;
        const C_CONSTANT = 1 << 3;
        const B_IMMEDIATE = 1 << 4;
        const B_CONSTANT = 1 << 5;
        const B_UNIFORM = 1 << 6;
        const C_UNIFORM = 1 << 7;
    }
}

impl Layouts {
    pub const fn and(self, other: Layouts) -> Layouts {
        self.union(other)
    }

    pub const fn except(self, other: Layouts) -> Layouts {
        self.difference(other)
    }
}

/// Bits of the word that hold one number. They may lie in two runs, the low part first.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub start: u8,
    pub width: u8,
    pub high_start: u8,
    pub high_width: u8,
}

pub const fn bits(start: u8, width: u8) -> Field {
    Field {
        start,
        width,
        high_start: 0,
        high_width: 0,
    }
}

pub const fn bit(start: u8) -> Field {
    bits(start, 1)
}

impl Field {
    /// With more significant bits that lie elsewhere.
    pub const fn then(self, high: Field) -> Field {
        Field {
            high_start: high.start,
            high_width: high.width,
            ..self
        }
    }
}

/// A field, and how each of its values is spelled.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub field: Field,
    /// By value. An empty word prints nothing. `NO`, and a value past the end, refuse the word.
    pub words: &'static [&'static str],
}

/// In a list of spellings, a value that is illegal, or that has not been tested.
pub const NO: &str = "?";

#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// Modifiers that the form always has.
    Text(&'static str),
    /// A modifier that one bit turns on.
    Flag(u8, &'static str),
    Modifier(Choice),
    Operand(OperandPart),
    /// The field must have this value.
    Is(Field, u64),
    /// The field must have another value. It says nothing else, so some other part must read it.
    IsNot(Field, u64),
    /// The field holds something that nvdisasm does not print.
    Unprinted(Field),
    /// The word must pass a test that the other parts cannot express.
    Only(fn(u128) -> bool),
    /// Modifiers that follow the operand before them, not the opcode.
    Suffixes(&'static [Part]),
    Group(&'static [Part]),
    /// Parts that only these chips have.
    On(Chips, &'static [Part]),
    /// Parts that are there only where the field has this value.
    When(Field, u64, &'static [Part]),
    /// Parts that are there only where the field has another value.
    Unless(Field, u64, &'static [Part]),
}

#[derive(Clone, Copy, Debug)]
pub struct OperandPart {
    pub kind: Kind,
    pub negate: SignBit,
    pub absolute: SignBit,
    /// The bit that would negate it is printed as `~`.
    pub inverts: bool,
    /// The bit that puts `!` before a predicate.
    pub not: Option<u8>,
    pub reuse: Option<u8>,
    /// For a register or a constant; an immediate has none.
    pub suffix: Option<Choice>,
    /// How the wide slot is read where it holds an immediate.
    pub immediate: Immediate,
    /// It is left out where it is zero or true.
    pub is_optional: bool,
    /// Its uniform register, or else its descriptor, is the one after that which the field names.
    pub is_next: bool,
    pub style: Style,
}

#[derive(Clone, Copy, Debug)]
pub enum SignBit {
    None,
    /// The usual bit for the slot that the operand lies in.
    OfSlot,
    At(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A register's number from this bit. In a twin, general registers and predicates are uniform ones.
    Register(RegFile, u8),
    /// A predicate whose number is stored with its bits inverted, so that zeros stand for `PT`.
    InvertedPredicate(RegFile, u8),
    /// The zero register of a file, where the form takes no other.
    Zero(RegFile),
    Source(Source),
    /// The wide slot, read as `OperandPart::immediate` says.
    Immediate,
    /// For each lane of a quad, two bits that give the signs of its two terms.
    QuadSigns(u8),
    Unsigned(Field),
    Signed(Field),
    /// A signed field that counts in steps of this size.
    Scaled(Field, u8),
    /// A word that is always there.
    Word(&'static str),
    Keyword(Choice),
    SpecialRegister(u8),
    Constant(ConstantPart),
    Address(AddressPart),
    /// A distance in words of four bytes, from the end of this instruction.
    Target(Field),
    /// A distance in bytes, from the end of this instruction.
    ByteTarget(Field),
    /// A scoreboard barrier's number.
    Counter(Field),
    /// One bit for each scoreboard barrier.
    Counters(Field),
    WarpgroupCounter,
}

/// A source whose place and kind depend on the form's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    B,
    C,
    /// Whatever lies in the wide slot, in an operation with no room taken at bit 64.
    WideSlot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    Unsigned,
    Signed,
    Float,
    /// The high 32 bits of a double.
    Double,
    /// Two operands, the high half first.
    HalfPair,
    BfloatPair,
}

#[derive(Clone, Copy, Debug)]
pub struct ConstantPart {
    /// `None` where a uniform pair in `bindless` describes the bank.
    pub bank: Option<Field>,
    pub bindless: u8,
    pub index: Option<(RegFile, u8)>,
    pub offset: Field,
    /// Bytes for each step of the offset.
    pub scale: u8,
}

/// The registers are given by their first bits.
#[derive(Clone, Copy, Debug)]
pub struct AddressPart {
    pub kind: AddressKind,
    pub descriptor: Option<u8>,
    pub base: Option<u8>,
    pub usage: TermUsage,
    /// Two bits that multiply the base by 1, 4, 8 or 16.
    pub stride: Option<u8>,
    pub uniform: Option<u8>,
    /// URZ is left out, where something else stands in the brackets.
    pub hides_urz: bool,
    pub offset: Option<Field>,
    /// Bytes for each step of the offset.
    pub scale: u8,
}

pub const fn text(modifiers: &'static str) -> Part {
    Part::Text(modifiers)
}

pub const fn flag(bit: u8, modifier: &'static str) -> Part {
    Part::Flag(bit, modifier)
}

pub const fn pick(field: Field, words: &'static [&'static str]) -> Part {
    Part::Modifier(Choice { field, words })
}

pub const fn is(field: Field, value: u64) -> Part {
    Part::Is(field, value)
}

pub const fn is_not(field: Field, value: u64) -> Part {
    Part::IsNot(field, value)
}

pub const fn set(position: u8) -> Part {
    is(bit(position), 1)
}

pub const fn unprinted(field: Field) -> Part {
    Part::Unprinted(field)
}

pub const fn only(test: fn(u128) -> bool) -> Part {
    Part::Only(test)
}

pub const fn suffixes(parts: &'static [Part]) -> Part {
    Part::Suffixes(parts)
}

pub const fn group(parts: &'static [Part]) -> Part {
    Part::Group(parts)
}

pub const fn on(chips: Chips, parts: &'static [Part]) -> Part {
    Part::On(chips, parts)
}

pub const fn when(field: Field, value: u64, parts: &'static [Part]) -> Part {
    Part::When(field, value, parts)
}

pub const fn if_set(position: u8, parts: &'static [Part]) -> Part {
    when(bit(position), 1, parts)
}

pub const fn if_clear(position: u8, parts: &'static [Part]) -> Part {
    when(bit(position), 0, parts)
}

pub const fn unless(field: Field, value: u64, parts: &'static [Part]) -> Part {
    Part::Unless(field, value, parts)
}
