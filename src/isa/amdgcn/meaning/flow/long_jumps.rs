//! The targets of jumps and calls through registers, where the address is worked out from `s_getpc`.
//!
//! The scalar arithmetic that leads to the jump is replayed. LLVM adds one distance to the program
//! counter; Tensile puts the distance in a register first, and subtracts its magnitude to jump back.

use rustc_hash::FxHashMap;

use super::places::Places;
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::Traits;
use crate::model::{Inst, Operand, Reg, Value};

/// A long jump is a handful of instructions, so this only keeps a kernel of many jumps quick.
const LONGEST_SEQUENCE: usize = 64;

/// What the low register of an address, or a register that goes into one, is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Known {
    Number(i32),
    /// The address that lies some bytes after the `s_getpc` at a position.
    AfterGetpc {
        getpc: usize,
        bytes: i32,
    },
    /// The distance to the label at a position. The assembler works it out, so a number that is
    /// added to it can only correct for where the distance is counted from.
    DistanceTo(usize),
    NegatedDistanceTo(usize),
    AddressOf(usize),
}

pub struct LongJumps<'a> {
    insts: &'a [Inst],
    places: &'a Places<'a>,
    /// The positions of the branches to each position.
    branches_to: FxHashMap<usize, Vec<usize>>,
}

impl<'a> LongJumps<'a> {
    /// Takes instructions whose plain branches are resolved.
    pub fn new(insts: &'a [Inst], places: &'a Places<'a>) -> LongJumps<'a> {
        let mut branches_to: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (at, inst) in insts.iter().enumerate() {
            for target in inst.flow.jump_targets() {
                branches_to.entry(target.index()).or_default().push(at);
            }
        }
        LongJumps {
            insts,
            places,
            branches_to,
        }
    }

    /// The target of the jump or call at position `at`, whose last operand holds an address.
    pub fn target(&self, at: usize) -> Option<usize> {
        let registers = self.registers_before(at);
        self.position_of(self.value_of(self.insts[at].operands.last()?, &registers)?)
    }

    /// The instruction whose address the add at position `at` works out.
    pub fn address_made_by(&self, at: usize) -> Option<usize> {
        self.position_of(self.result_of(at, &self.registers_before(at))?)
    }

    fn registers_before(&self, at: usize) -> FxHashMap<Reg, Known> {
        let mut registers = FxHashMap::default();
        for step in self.only_path_to(at) {
            let inst = &self.insts[step];
            let result = self.result_of(step, &registers);
            registers.retain(|&reg, _| !inst.writes_reg(reg));
            if let (Some(known), Some(write)) = (result, inst.writes().next()) {
                registers.insert(write.first, known);
            }
        }
        registers
    }

    fn position_of(&self, address: Known) -> Option<usize> {
        match address {
            Known::AddressOf(position) => Some(position),
            // Before it is linked, an object has 0 for the distance to another function.
            Known::AfterGetpc { bytes: 0, .. } => None,
            Known::AfterGetpc { getpc, bytes } => {
                self.places.relative_to(&self.insts[getpc], bytes.into())
            }
            _ => None,
        }
    }

    /// The target of `s_add_pc_i64`, whose operand is the distance from the next instruction.
    pub fn relative_target(&self, at: usize) -> Option<usize> {
        let inst = &self.insts[at];
        match self.value_of(inst.operands.last()?, &FxHashMap::default())? {
            Known::DistanceTo(position) => Some(position),
            Known::Number(bytes) => self.places.relative_to(inst, bytes.into()),
            _ => None,
        }
    }

    /// The instructions that always run just before one, in the order in which they run.
    fn only_path_to(&self, mut at: usize) -> Vec<usize> {
        let mut path = Vec::new();
        while path.len() < LONGEST_SEQUENCE {
            let is_fallen_into = at > 0 && self.insts[at - 1].flow.falls_through();
            let branches = self.branches_to.get(&at).map_or(&[][..], Vec::as_slice);
            at = match (is_fallen_into, branches) {
                (true, []) => at - 1,
                (false, &[branch]) => branch,
                _ => break,
            };
            path.push(at);
        }
        path.reverse();
        path
    }

    fn result_of(&self, at: usize, registers: &FxHashMap<Reg, Known>) -> Option<Known> {
        let inst = &self.insts[at];
        let row = opcodes::row(inst.opcode);
        let value = |operand| self.value_of(operand, registers);
        match &*inst.operands {
            [_] if row.has(Traits::READS_PC) => Some(Known::AfterGetpc {
                getpc: at,
                bytes: 0,
            }),
            [_, source] if row.copy.is_some() => value(source),
            // Only a jump backwards takes the magnitude, so the distance is negative.
            [_, source] if row.has(Traits::MAGNITUDE) => negated(value(source)?),
            // This is the high half of the address, which a kernel is too small to change.
            _ if row.has(Traits::CARRY_IN) => None,
            [_, a, b] if row.has(Traits::ADDS) => sum(value(a)?, value(b)?),
            [_, a, b] if row.has(Traits::SUBTRACTS) => sum(value(a)?, negated(value(b)?)?),
            _ => None,
        }
    }

    fn value_of(&self, operand: &Operand, registers: &FxHashMap<Reg, Known>) -> Option<Known> {
        if let Some(number) = operand.integer() {
            return Some(Known::Number(number as i32));
        }
        let label = match operand.value {
            Value::Range { first, .. } => return registers.get(&first).copied(),
            Value::Distance { to, .. } => to.as_str(),
            // `far`, `far-here-4` or `far@rel32@lo+4`
            _ => {
                let expression = operand.word()?.trim_start_matches('(');
                expression.split(['-', '+', '@', ')']).next()?
            }
        };
        self.places.label(label).map(Known::DistanceTo)
    }
}

fn negated(value: Known) -> Option<Known> {
    match value {
        Known::Number(number) => Some(Known::Number(number.wrapping_neg())),
        Known::DistanceTo(label) => Some(Known::NegatedDistanceTo(label)),
        Known::NegatedDistanceTo(label) => Some(Known::DistanceTo(label)),
        Known::AfterGetpc { .. } | Known::AddressOf(_) => None,
    }
}

fn sum(a: Known, b: Known) -> Option<Known> {
    ordered_sum(a, b).or(ordered_sum(b, a))
}

fn ordered_sum(a: Known, b: Known) -> Option<Known> {
    match (a, b) {
        (Known::Number(a), Known::Number(b)) => Some(Known::Number(a.wrapping_add(b))),
        (Known::AfterGetpc { getpc, bytes }, Known::Number(more)) => Some(Known::AfterGetpc {
            getpc,
            bytes: bytes.wrapping_add(more),
        }),
        (Known::AfterGetpc { .. }, Known::DistanceTo(label)) => Some(Known::AddressOf(label)),
        (Known::DistanceTo(_), Known::Number(_)) => Some(a),
        _ => None,
    }
}
