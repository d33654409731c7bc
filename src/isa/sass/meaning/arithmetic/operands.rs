//! From an instruction's operands to the inputs and the results of its steps.

use smallvec::SmallVec;

use crate::isa::sass::meaning::accesses::result_count;
use crate::isa::sass::table::row::Row;
use crate::model::{
    Address, Arithmetic, Bank, Input, Inst, Marks, Offset, Op, Operand, Register, Sign, Target,
    TermUsage, Value,
};

type Operands<'a> = SmallVec<[&'a Operand; 4]>;

/// The steps so far, and the operands sorted by their purpose.
pub struct Builder<'a> {
    pub code: Arithmetic,
    pub inst: &'a Inst,
    pub results: Operands<'a>,
    pub predicate_results: Operands<'a>,
    pub sources: Operands<'a>,
    pub predicate_sources: Operands<'a>,
}

/// One 32-bit half of an operand. A 32-bit operand has only the low one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

impl<'a> Builder<'a> {
    pub fn new(inst: &'a Inst, row: &Row, target: Target) -> Builder<'a> {
        let mut builder = Builder {
            code: Arithmetic::default(),
            inst,
            results: Operands::new(),
            predicate_results: Operands::new(),
            sources: Operands::new(),
            predicate_sources: Operands::new(),
        };
        let results = result_count(inst, row, target);
        for (position, operand) in inst.operands.iter().enumerate() {
            match (position < results, operand.is_predicate()) {
                (true, false) => builder.results.push(operand),
                (true, true) => builder.predicate_results.push(operand),
                (false, false) => builder.sources.push(operand),
                (false, true) => builder.predicate_sources.push(operand),
            }
        }
        builder
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.inst.modifiers.has(modifier)
    }

    /// `None` where the instruction has any other modifier, which might change its meaning.
    pub fn allow(&self, modifiers: &[&str]) -> Option<()> {
        let mut own = self.inst.modifiers.spellings().iter();
        own.all(|word| modifiers.contains(word)).then_some(())
    }

    pub fn sign(&self) -> Sign {
        if self.has("U32") || self.has("U64") {
            Sign::Unsigned
        } else {
            Sign::Signed
        }
    }

    /// Half of a source, with no `-` or `~` applied to it.
    pub fn unmarked(&self, position: usize, half: Half) -> Option<Input> {
        let operand = self.sources.get(position)?;
        if !operand.suffixes.is_empty() || operand.marks.contains(Marks::ABSOLUTE) {
            return None;
        }
        word_of(operand, u32::from(half == Half::High))
    }

    /// The marks of a source. The sign of a number is part of the number.
    pub fn marks(&self, position: usize) -> Marks {
        match self.sources.get(position) {
            Some(operand) if operand.integer().is_none() => operand.marks_on_value(),
            _ => Marks::empty(),
        }
    }

    /// A 32-bit source.
    pub fn source(&mut self, position: usize) -> Option<Input> {
        let value = self.unmarked(position, Half::Low)?;
        let marks = self.marks(position);
        Some(if marks.contains(Marks::NEGATE) {
            self.code.binary(Op::Subtract, Input::ZERO, value)
        } else if marks.contains(Marks::INVERT) {
            self.code.invert(value)
        } else {
            value
        })
    }

    pub fn predicate(&mut self, position: usize) -> Option<Input> {
        let operand = self.predicate_sources.get(position)?;
        source_of(&mut self.code, operand)
    }

    pub fn write(&mut self, value: Input) {
        self.write_word(0, value);
    }

    /// Gives a value to one register of a result that may be wider.
    pub fn write_word(&mut self, index: u8, value: Input) {
        let first = self.results.first().and_then(|it| it.register()?.reg());
        if let Some(first) = first
            && let Some(reg) = first.file().reg(first.number() + u16::from(index))
        {
            self.code.results.push((reg, value));
        }
    }

    /// False for `PT`, and where there is no such result.
    pub fn writes_predicate(&self, position: usize) -> bool {
        let result = self.predicate_results.get(position);
        result.is_some_and(|it| it.fixed_truth().is_none())
    }

    pub fn write_predicate(&mut self, position: usize, value: Input) {
        let result = self.predicate_results.get(position);
        if let Some(reg) = result.and_then(|it| it.register()?.reg()) {
            self.code.results.push((reg, value));
        }
    }
}

/// The value of a predicate operand such as `!P0`.
pub fn source_of(code: &mut Arithmetic, predicate: &Operand) -> Option<Input> {
    if let Some(truth) = predicate.fixed_truth() {
        return Some(Input::Number(truth.into()));
    }
    let value = Input::Reg(predicate.register()?.reg()?);
    Some(if predicate.marks.contains(Marks::NOT) {
        code.not(value)
    } else {
        value
    })
}

/// One 32-bit word of an operand, counted from its lowest.
pub fn word_of(operand: &Operand, index: u32) -> Option<Input> {
    match operand.value {
        Value::Register(register) => register_word(register, index),
        Value::Integer(_) => {
            let number = operand.integer()?;
            Some(Input::Number(number.unbounded_shr(32 * index) as u32))
        }
        Value::Constant(constant) => {
            if constant.index.is_some_and(|it| !it.is_hard_wired()) {
                return None;
            }
            Some(match (constant.bank, constant.offset) {
                (Bank::Number(bank), Offset::Bytes(bytes)) => Input::Constant {
                    bank,
                    offset: (bytes as u32).wrapping_add(4 * index),
                },
                _ => Input::Unknown,
            })
        }
        Value::Symbol(_) => Some(Input::Unknown),
        Value::Keyword(name) => special_register(name.as_str()),
        _ => None,
    }
}

pub fn register_word(register: Register, index: u32) -> Option<Input> {
    let Some(first) = register.reg() else {
        return Some(Input::ZERO);
    };
    let reg = first.file().reg(first.number() + index as u16)?;
    Some(Input::Reg(reg))
}

fn special_register(name: &str) -> Option<Input> {
    Some(match name {
        "SRZ" => Input::ZERO,
        "SR_LANEID" => Input::Lane,
        "SR_TID.X" => Input::ThreadIndex(0),
        "SR_TID.Y" => Input::ThreadIndex(1),
        "SR_TID.Z" => Input::ThreadIndex(2),
        "SR_CTAID.X" => Input::BlockIndex(0),
        "SR_CTAID.Y" => Input::BlockIndex(1),
        "SR_CTAID.Z" => Input::BlockIndex(2),
        "SR_CgaCtaId" => Input::ClusterRank,
        "SR_SWINHI" => Input::SharedWindow,
        "SR_SWINLO" | "SR_SWINSZ" | "SR_SMEMSZ" | "SR_LWINHI" | "SR_LWINLO" | "SR_LMEMHIOFF"
        | "SR_VIRTUALSMID" | "SR_CgaSize" => Input::Unknown,
        _ => return None,
    })
}

/// The low 32 bits of an address, which tell sectors and banks apart.
pub fn address_low_half(code: &mut Arithmetic, address: &Address) -> Option<Input> {
    let mut sum = match address.offset {
        Offset::Bytes(bytes) => Input::Number(bytes as u32),
        Offset::Symbol(_) => Input::Unknown,
    };
    for term in [address.uniform, address.base].into_iter().flatten() {
        let scale = match term.usage {
            TermUsage::Times4 => 4,
            TermUsage::Times8 => 8,
            TermUsage::Times16 => 16,
            TermUsage::Plain | TermUsage::Pair | TermUsage::Unsigned32 => 1,
        };
        let value = register_word(term.register, 0)?;
        let scaled = code.binary(Op::Multiply, value, Input::Number(scale));
        sum = code.binary(Op::Add, sum, scaled);
    }
    Some(sum)
}
