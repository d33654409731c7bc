//! The registers that one operation reads and writes, printed or not.

use smallvec::SmallVec;

use super::effect;
use super::machine::Machine;
use crate::isa::amdgcn::table::row::{Path, Row, Traits};
use crate::model::{
    Access, Effect, Inst, Marks, Operand, OperandId, Reg, Role, SettingValue, Unit, Value,
};

/// Where the carries stand in `v_addc_co_u32 result, carry_out, a, b, carry_in`.
const CARRY_OUT_PLACE: usize = 1;
const CARRY_IN_PLACE: usize = 4;

pub type Accesses = SmallVec<[Access; 4]>;

/// Takes an instruction whose effect is filled in.
pub fn of(inst: &Inst, row: &Row, machine: Machine) -> Accesses {
    let traits = traits_of(inst, row, machine);
    let mut accesses = Accesses::new();
    add_named(inst, row, traits, &mut accesses);
    add_implicit(traits, machine, &mut accesses);
    accesses
}

/// The row's traits, with those that the operands and the modifiers add or take away.
fn traits_of(inst: &Inst, row: &Row, machine: Machine) -> Traits {
    let mut traits = row.traits;
    if row.unit == Unit::Unknown {
        return traits;
    }
    let operand_count = inst.operands.iter().filter(|it| starts_place(it)).count();
    if row.has(Traits::OPTIONAL_CARRY) && operand_count == 4 {
        traits |= Traits::TWO_RESULTS | Traits::CARRY_OUT;
    }
    if row.has(Traits::SELECTS) && operand_count == 3 {
        traits |= Traits::READS_VCC;
    }
    if row.has(Traits::COMPARES) && operand_count == 2 {
        traits |= Traits::NO_RESULT;
        // On RDNA, `v_cmpx` writes EXEC alone.
        if !(row.has(Traits::SETS_EXEC) && machine.family.is_rdna()) {
            traits |= Traits::SETS_VCC;
        }
    }
    if keeps_part_of_result(inst, row, operand_count) {
        traits |= Traits::TIED;
    }
    if effect::is_returning_atomic(inst, row) {
        traits -= Traits::NO_RESULT;
        if row.has(Traits::RETURNS_IN_PLACE) {
            traits |= Traits::TIED;
        }
    }
    if matches!(inst.effect, Effect::Copy(..)) {
        traits |= Traits::NO_RESULT;
        // The older kind of load into LDS takes its address there from M0.
        if row.path == Path::VectorMemory {
            traits |= Traits::READS_M0;
        }
    }
    if row.has(Traits::INTERPOLATES) && inst.operands.iter().any(is_attribute) {
        traits |= Traits::READS_M0;
        if row.has(Traits::FINISHES_INTERPOLATION) {
            traits |= Traits::TIED;
        }
    }
    let accesses_lds = row.path == Path::Lds && inst.effect != Effect::Collective;
    if inst.modifiers.has("gds") || (accesses_lds && machine.family.bounds_lds_by_m0()) {
        traits |= Traits::READS_M0;
    }
    if row.path == Path::Message && frees_registers(inst) {
        traits -= Traits::READS_M0;
    }
    traits
}

/// `attr0.x`. From gfx11 on, an interpolation takes the attribute from a register.
fn is_attribute(operand: &Operand) -> bool {
    operand.word().is_some_and(|word| word.starts_with("attr"))
}

/// The registers of a list such as `[v4, v9]` share one place among the operands.
fn starts_place(operand: &Operand) -> bool {
    !operand.marks.contains(Marks::CONTINUES_LIST)
}

/// Whether some bits or some lanes of the result keep their old value.
fn keeps_part_of_result(inst: &Inst, row: &Row, operand_count: usize) -> bool {
    // A lane whose source lane is out of reach is not written.
    if effect::is_dpp(inst, row) && !row.has(Traits::COMPARES) {
        return true;
    }
    // A fetch that fails writes its status and may leave the data registers alone.
    if inst.modifiers.has_any(&["tfe", "lwe"]) {
        return true;
    }
    // `op_sel` has a bit for each source, and a last one that picks the result's high half.
    if let Some(SettingValue::List { items, length }) = inst.setting("op_sel") {
        let bits = &items[..length.into()];
        if row.has(Traits::HALF_WIDTH) && bits.len() == operand_count && bits.ends_with(&[1]) {
            return true;
        }
    }
    // SDWA writes a byte or a word, and keeps the rest unless it is told to pad or extend.
    let word_of = |name| inst.setting(name).and_then(SettingValue::word);
    word_of("dst_sel").is_some_and(|part| part != "DWORD")
        && word_of("dst_unused").is_none_or(|rest| rest == "UNUSED_PRESERVE")
}

/// This is the one message that takes nothing from M0.
fn frees_registers(inst: &Inst) -> bool {
    let message = inst.operands.first().and_then(Operand::keyword);
    message.is_some_and(|message| message.contains("DEALLOC_VGPRS"))
}

fn add_named(inst: &Inst, row: &Row, traits: Traits, accesses: &mut Accesses) {
    let result_count = if traits.contains(Traits::NO_RESULT) {
        0
    } else if traits.contains(Traits::TWO_RESULTS) {
        2
    } else {
        1
    };
    let mut place = 0;
    for (position, operand) in inst.operands.iter().enumerate() {
        if position > 0 && starts_place(operand) {
            place += 1;
        }
        let Value::Range { first, count } = operand.value else {
            continue;
        };
        // A scalar instruction's carry is SCC, which no operand names.
        let carry = match place {
            _ if row.unit == Unit::Uniform => false,
            CARRY_OUT_PLACE => traits.contains(Traits::CARRY_OUT),
            CARRY_IN_PLACE => traits.contains(Traits::CARRY_IN),
            _ => false,
        };
        let access = |role| Access {
            carry,
            ..Access::named_by(OperandId::at(position), first, count, role)
        };
        let is_result = place < result_count;
        if is_result {
            accesses.push(access(Role::Write));
        }
        // A write of `v1.l` keeps the other half.
        let is_half = !operand.suffixes.is_empty();
        if !is_result || is_half || (traits.contains(Traits::TIED) && !carry) {
            accesses.push(access(Role::Read));
        }
    }
}

fn add_implicit(traits: Traits, machine: Machine, accesses: &mut Accesses) {
    for (own_trait, carry_trait, role) in [
        (Traits::SETS_SCC, Traits::CARRY_OUT, Role::Write),
        (Traits::READS_SCC, Traits::CARRY_IN, Role::Read),
    ] {
        if traits.contains(own_trait) {
            let mut scc = Access::implicit(Reg::SCC, 1, role);
            scc.carry = traits.contains(carry_trait);
            accesses.push(scc);
        }
    }
    let mask_width = machine.mask_width();
    for (own_trait, first, count, role) in [
        (Traits::READS_VCC, Reg::VCC, mask_width, Role::Read),
        (Traits::SETS_VCC, Reg::VCC, mask_width, Role::Write),
        (Traits::READS_M0, Reg::M0, 1, Role::Read),
        (Traits::SETS_M0, Reg::M0, 1, Role::Write),
        (Traits::READS_EXEC, Reg::EXEC, mask_width, Role::Read),
        (Traits::SETS_EXEC, Reg::EXEC, mask_width, Role::Write),
    ] {
        if traits.contains(own_trait) {
            accesses.push(Access::implicit(first, count, role));
        }
    }
}

/// Those of both halves of a VOPD line, whose operands are numbered across the whole line.
pub fn of_halves(first: &Inst, second: &Inst) -> Accesses {
    let mut accesses = first.accesses.clone();
    for mut access in second.accesses.iter().copied() {
        if let Some(OperandId::At(position)) = access.operand {
            access.operand = Some(OperandId::at(first.operands.len() + usize::from(position)));
        }
        accesses.push(access);
    }
    accesses
}
