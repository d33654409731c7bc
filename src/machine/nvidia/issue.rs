//! How a scheduler issues instructions: dual issue and register banks.

use crate::model::{Generation, Inst, Reg, RegFile, Target, TimingClass, Unit, Value};

impl Target {
    pub fn has_dual_issue(self) -> bool {
        matches!(
            self.generation(),
            Some(Generation::Kepler | Generation::Maxwell)
        )
    }

    /// Whether the units and ports allow two independent instructions to issue in one cycle.
    pub fn can_dual_issue(self, first: &Inst, second: &Inst) -> bool {
        let units_fit = match self.generation() {
            // A Kepler scheduler has arithmetic units to spare, so two of those pair too.
            Some(Generation::Kepler) => first.unit.is_arithmetic() || second.unit.is_arithmetic(),
            Some(Generation::Maxwell) => units_pair_on_maxwell(first, second),
            _ => false,
        };
        // There is one port to the constant cache.
        units_fit && !(uses_constant_port(first) && uses_constant_port(second))
    }

    /// The bank of the register file that holds a general register.
    pub fn bank(self, reg: Reg) -> Option<u8> {
        if reg.file() != RegFile::General || !self.is_listed() {
            return None;
        }
        let number = reg.number() as u8;
        match self.generation()? {
            Generation::Fermi => None,
            // Bits 0 and 2 of the number pick the bank.
            Generation::Kepler => Some(number % 2 + 2 * (number / 4 % 2)),
            Generation::Maxwell => Some(number % 4),
            _ => Some(number % 2),
        }
    }

    /// How many registers one bank can give an instruction at no cost.
    pub fn reads_per_bank(self) -> usize {
        if self.is_before_volta() { 1 } else { 2 }
    }
}

/// The first must be arithmetic, and the second must go to another unit.
fn units_pair_on_maxwell(first: &Inst, second: &Inst) -> bool {
    let can_lead = first.unit.is_arithmetic() || first.unit == Unit::Double;
    // Doubles are compared in a step of their own, after the unit that adds and multiplies them.
    let compares_doubles = second.timing == TimingClass::Fp64Compare;
    can_lead && !second.unit.is_arithmetic() && (first.unit != second.unit || compares_doubles)
}

fn uses_constant_port(inst: &Inst) -> bool {
    let mut values = inst.operands.iter().map(|operand| operand.value);
    inst.unit != Unit::Memory && values.any(|value| matches!(value, Value::Constant(_)))
}
