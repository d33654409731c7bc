//! A 128-bit word that remembers which of its bits have been read.

use crate::isa::sass::table::form::{Choice, Field, NO, bit};

pub struct Word {
    pub bits: u128,
    read: u128,
}

impl Field {
    /// Its value in a word.
    pub fn of(self, bits: u128) -> u64 {
        let low = (bits >> self.start) as u64 & ones(self.width);
        if self.high_width == 0 {
            return low;
        }
        let high = (bits >> self.high_start) as u64 & ones(self.high_width);
        low | high << self.width
    }

    pub fn mask(self) -> u128 {
        let low = u128::from(ones(self.width)) << self.start;
        if self.high_width == 0 {
            return low;
        }
        low | u128::from(ones(self.high_width)) << self.high_start
    }
}

fn ones(count: u8) -> u64 {
    u64::MAX.unbounded_shr(64 - u32::from(count))
}

impl Word {
    /// `read` has the bits that the caller accounts for itself.
    pub fn new(bits: u128, read: u128) -> Word {
        Word { bits, read }
    }

    pub fn unsigned(&mut self, field: Field) -> u64 {
        self.read |= field.mask();
        field.of(self.bits)
    }

    pub fn signed(&mut self, field: Field) -> i64 {
        let spare_bits = 64 - field.width - field.high_width;
        ((self.unsigned(field) << spare_bits) as i64) >> spare_bits
    }

    pub fn is_set(&mut self, position: u8) -> bool {
        self.unsigned(bit(position)) == 1
    }

    /// How the field's value is spelled; `None` for a value that the table refuses.
    pub fn choice(&mut self, choice: Choice) -> Option<&'static str> {
        let spelling = *choice.words.get(self.unsigned(choice.field) as usize)?;
        (spelling != NO).then_some(spelling)
    }

    /// Whether any bit of a field has been read.
    pub fn has_read(&self, field: Field) -> bool {
        self.read & field.mask() != 0
    }

    /// Whether every bit that is set has been read.
    pub fn is_accounted_for(&self) -> bool {
        self.bits & !self.read == 0
    }
}
