//! The words in which the table spells a form's operands.

use super::form::{
    AddressPart, Choice, ConstantPart, Field, Immediate, Kind, OperandPart, Part, SignBit, bits,
};
use crate::model::{AddressKind, RegFile, Style, TermUsage};

pub const fn operand(kind: Kind) -> Part {
    Part::Operand(OperandPart {
        kind,
        negate: SignBit::None,
        absolute: SignBit::None,
        inverts: false,
        not: None,
        reuse: None,
        suffix: None,
        immediate: Immediate::Unsigned,
        is_optional: false,
        is_next: false,
        style: Style::empty(),
    })
}

pub const fn reg(start: u8) -> Part {
    operand(Kind::Register(RegFile::General, start))
}

pub const fn ureg(start: u8) -> Part {
    operand(Kind::Register(RegFile::Uniform, start))
}

pub const fn pred(start: u8) -> Part {
    operand(Kind::Register(RegFile::Predicate, start))
}

pub const fn upred(start: u8) -> Part {
    operand(Kind::Register(RegFile::UniformPredicate, start))
}

/// A predicate that the bit after its number negates.
pub const fn pred_source(start: u8) -> Part {
    pred(start).not_at(start + 3)
}

pub const fn upred_source(start: u8) -> Part {
    upred(start).not_at(start + 3)
}

pub const fn convergence_barrier(start: u8) -> Part {
    operand(Kind::Register(RegFile::Convergence, start))
}

pub const fn number(field: Field) -> Part {
    operand(Kind::Unsigned(field))
}

pub const fn signed_number(field: Field) -> Part {
    operand(Kind::Signed(field))
}

pub const fn word(keyword: &'static str) -> Part {
    operand(Kind::Word(keyword))
}

pub const fn keyword(field: Field, words: &'static [&'static str]) -> Part {
    operand(Kind::Keyword(Choice { field, words }))
}

/// `c[bank][offset]`, with the bank at bit 54.
pub const fn constant(offset: Field, scale: u8) -> Part {
    operand(Kind::Constant(ConstantPart {
        bank: Some(bits(54, 5)),
        bindless: 0,
        index: None,
        offset,
        scale,
    }))
}

/// Brackets with nothing in them yet.
pub const fn brackets(kind: AddressKind) -> Part {
    operand(Kind::Address(AddressPart {
        kind,
        descriptor: None,
        base: None,
        usage: TermUsage::Plain,
        stride: None,
        uniform: None,
        hides_urz: false,
        offset: None,
        scale: 1,
    }))
}

/// These run while the table is compiled, so a panic is a compile error in the row that causes it.
impl Part {
    const fn as_operand(&mut self) -> &mut OperandPart {
        match self {
            Part::Operand(operand) => operand,
            _ => panic!("this part is no operand"),
        }
    }

    const fn as_address(&mut self) -> &mut AddressPart {
        match &mut self.as_operand().kind {
            Kind::Address(address) => address,
            _ => panic!("this operand is no address"),
        }
    }

    const fn as_constant(&mut self) -> &mut ConstantPart {
        match &mut self.as_operand().kind {
            Kind::Constant(constant) => constant,
            _ => panic!("this operand is no constant"),
        }
    }

    /// It can be `-R2`.
    pub const fn negatable(mut self) -> Part {
        self.as_operand().negate = SignBit::OfSlot;
        self
    }

    /// It can be `~R2`.
    pub const fn invertible(mut self) -> Part {
        self.as_operand().inverts = true;
        self.negatable()
    }

    /// It can be `-R2`, `|R2|` or both.
    pub const fn signs(mut self) -> Part {
        self.as_operand().absolute = SignBit::OfSlot;
        self.negatable()
    }

    pub const fn negate_at(mut self, bit: u8) -> Part {
        self.as_operand().negate = SignBit::At(bit);
        self
    }

    pub const fn absolute_at(mut self, bit: u8) -> Part {
        self.as_operand().absolute = SignBit::At(bit);
        self
    }

    pub const fn not_at(mut self, bit: u8) -> Part {
        self.as_operand().not = Some(bit);
        self
    }

    pub const fn reuse_at(mut self, bit: u8) -> Part {
        self.as_operand().reuse = Some(bit);
        self
    }

    pub const fn no_reuse(mut self) -> Part {
        self.as_operand().reuse = None;
        self
    }

    pub const fn suffix(mut self, field: Field, words: &'static [&'static str]) -> Part {
        self.as_operand().suffix = Some(Choice { field, words });
        self
    }

    pub const fn immediate(mut self, immediate: Immediate) -> Part {
        self.as_operand().immediate = immediate;
        self
    }

    pub const fn optional(mut self) -> Part {
        self.as_operand().is_optional = true;
        self
    }

    pub const fn style(mut self, style: Style) -> Part {
        let operand = self.as_operand();
        operand.style = operand.style.union(style);
        self
    }

    pub const fn indexed_by(mut self, file: RegFile, start: u8) -> Part {
        self.as_constant().index = Some((file, start));
        self
    }

    pub const fn bindless_at(mut self, start: u8) -> Part {
        let constant = self.as_constant();
        constant.bank = None;
        constant.bindless = start;
        self
    }

    pub const fn base(mut self, start: u8) -> Part {
        self.as_address().base = Some(start);
        self
    }

    pub const fn base_as(mut self, usage: TermUsage) -> Part {
        self.as_address().usage = usage;
        self
    }

    pub const fn stride_at(mut self, start: u8) -> Part {
        self.as_address().stride = Some(start);
        self
    }

    pub const fn plus_uniform(mut self, start: u8) -> Part {
        self.as_address().uniform = Some(start);
        self
    }

    pub const fn hiding_urz(mut self) -> Part {
        self.as_address().hides_urz = true;
        self
    }

    pub const fn plus_offset(mut self, field: Field) -> Part {
        self.as_address().offset = Some(field);
        self
    }

    pub const fn in_steps_of(mut self, bytes: u8) -> Part {
        self.as_address().scale = bytes;
        self
    }

    pub const fn next(mut self) -> Part {
        self.as_operand().is_next = true;
        self
    }

    pub const fn descriptor(mut self, start: u8) -> Part {
        self.as_address().descriptor = Some(start);
        self
    }
}
