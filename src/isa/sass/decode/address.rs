//! Reads a memory address, or a place in a constant bank, out of a word. `None` always means that
//! the word does not fit the form.

use super::operand::Reader;
use crate::isa::sass::table::chips::BEFORE_HOPPER;
use crate::isa::sass::table::form::{AddressPart, ConstantPart, Field, bits};
use crate::model::{Address, Bank, Constant, Offset, RegFile, Term, TermUsage};

impl Reader {
    pub fn constant(&mut self, part: &ConstantPart) -> Option<Constant> {
        let bank = match part.bank {
            Some(field) => Bank::Number(self.word.unsigned(field) as u8),
            None => Bank::Bindless(self.register(RegFile::Uniform, part.bindless)?),
        };
        let steps = match bank {
            Bank::Bindless(_) if part.index.is_none() => self.word.unsigned(part.offset) as i64,
            _ => self.word.signed(part.offset),
        };
        let offset = steps as i32 * i32::from(part.scale);
        let mut index = None;
        if let Some((file, start)) = part.index {
            let register = self.register(file, start)?;
            // A zero index is printed only where nothing else would be.
            if !register.is_hard_wired() || offset == 0 {
                index = Some(register);
            }
        }
        Some(Constant {
            bank,
            index,
            offset: Offset::Bytes(offset),
        })
    }

    pub fn address(&mut self, part: &AddressPart) -> Option<Address> {
        let offset =
            part.offset.map_or(0, |field| self.word.signed(field)) as i32 * i32::from(part.scale);
        let mut address = Address {
            kind: part.kind,
            descriptor: None,
            base: None,
            uniform: None,
            offset: Offset::Bytes(offset),
        };
        if let Some(start) = part.descriptor {
            address.descriptor = Some(self.register(RegFile::Uniform, start)?);
        }
        if let Some(start) = part.uniform {
            let register = self.register(RegFile::Uniform, start)?;
            let stands_alone = part.base.is_none() && offset == 0;
            if !(register.is_hard_wired() && part.hides_urz) || stands_alone {
                address.uniform = Some(Term {
                    register,
                    usage: TermUsage::Plain,
                });
            }
        }
        if let Some(start) = part.base {
            let register = self.register(RegFile::General, start)?;
            let usage = part
                .stride
                .map_or(part.usage, |start| self.stride(bits(start, 2)));
            if !register.is_hard_wired()
                || self.prints_zero_base(usage, offset, address.uniform.is_some())?
            {
                address.base = Some(Term { register, usage });
            }
        }
        Some(address)
    }

    /// Whether nvdisasm prints a base of RZ. `None` where its spelling varies, which no compiler emits.
    fn prints_zero_base(&self, usage: TermUsage, offset: i32, has_uniform: bool) -> Option<bool> {
        match usage {
            TermUsage::Plain if has_uniform => Some(false),
            TermUsage::Plain if offset >= 0 => Some(offset == 0),
            TermUsage::Unsigned32 if has_uniform => Some(!BEFORE_HOPPER.contains(self.chip)),
            TermUsage::Pair if has_uniform && BEFORE_HOPPER.contains(self.chip) => Some(false),
            _ => None,
        }
    }

    fn stride(&mut self, field: Field) -> TermUsage {
        match self.word.unsigned(field) {
            0 => TermUsage::Plain,
            1 => TermUsage::Times4,
            2 => TermUsage::Times8,
            _ => TermUsage::Times16,
        }
    }
}
