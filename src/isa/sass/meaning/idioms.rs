//! The instructions by which the compiler's expansions of slow operations can be told.

use super::arithmetic::source_of;
use crate::isa::facts::{Division, Idiom};
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Path, Transfer};
use crate::model::{
    Arithmetic, Bank, Effect, Guard, Input, Inst, InstId, Kernel, Offset, Op, Operand, Sign, Step,
    Unit, Value,
};

/// `sinf` and `cosf` take their slow path for arguments from here on.
const LARGE_ANGLE: f64 = 105_615.0;

pub fn of(kernel: &Kernel, at: InstId) -> Option<Idiom> {
    let inst = &kernel.insts[at];
    let row = opcodes::row(inst.opcode);
    let modifiers = inst.modifiers;
    Some(match row.name {
        "I2F" if modifiers.has("RP") && !modifiers.has("F64") => Idiom::Divides(Division::Integer),
        "I2F" if modifiers.has("F64") && modifiers.has("S64") => Idiom::LongToDouble,
        "IMAD" if modifiers.has("HI") => Idiom::MultipliesHigh,
        "FCHK" => Idiom::Divides(Division::Float),
        "F2F" if modifiers.spellings().starts_with(&["F64", "F32"]) => Idiom::WidensFloat,
        "F2F" if modifiers.spellings().starts_with(&["F32", "F64"]) => Idiom::NarrowsDouble,
        "FSETP" if inst.operands.iter().any(is_large_angle) => Idiom::TestsLargeAngle,
        "FFMA" if inst.operands.iter().any(is_tail_of_log2_e) => Idiom::RaisesToPower,
        "CALL" | "CAL" if callee_name(kernel, inst)?.contains("accurate_pow") => {
            Idiom::RaisesToPower
        }
        "CALL" | "CAL" => Idiom::Divides(called_division(kernel, inst)?),
        _ if row.path == Path::Warpgroup && row.unit == Unit::Tensor => Idiom::WarpgroupMma,
        _ => return None,
    })
}

fn is_large_angle(operand: &Operand) -> bool {
    operand.value == Value::Float(LARGE_ANGLE) || operand.integer() == Some(LARGE_ANGLE as i64)
}

/// `powf` needs its logarithm to more bits than a float has, so it holds log2(e) as the sum of two.
fn is_tail_of_log2_e(operand: &Operand) -> bool {
    matches!(operand.value, Value::Float(number) if (1.9251e-8..1.9252e-8).contains(&number))
}

pub fn callee_name<'a>(kernel: &'a Kernel, call: &'a Inst) -> Option<&'a str> {
    match call.flow.callee() {
        Some(entry) => Some(kernel.labels.get(&entry)?.as_str()),
        None => call.operands.last()?.word(),
    }
}

/// Whether it converts between integers and floats of up to 32 bits, or rounds a float.
pub fn is_conversion(inst: &Inst) -> bool {
    matches!(inst.name(), "I2F" | "F2I" | "F2F" | "FRND" | "I2I")
        && !inst.modifiers.has_any(&["F64", "S64", "U64"])
}

/// Whether an atomic adds floats, and so is no flag or counter.
pub fn adds_floats(inst: &Inst) -> bool {
    let is_float = |it: &&str| {
        it.starts_with("F16") || it.starts_with("F32") || it.starts_with("BF16") || *it == "F64"
    };
    inst.modifiers.has("ADD") && inst.modifiers.spellings().iter().any(is_float)
}

/// Whether an atomic adds the number of lanes at each address in one step.
pub fn counts_lanes(inst: &Inst) -> bool {
    inst.modifiers.has("POPC")
}

/// What ptxas puts after a fence, and after the atomic of an acquire, where it empties L1.
pub fn goes_with_fence(inst: &Inst) -> bool {
    matches!(inst.name(), "ERRBAR" | "CGAERRBAR" | "CCTL")
}

/// Whether other threads are meant to see an access as it happens.
pub fn is_volatile(inst: &Inst) -> bool {
    inst.modifiers.has("STRONG")
}

/// Also one through the read-only path, but no volatile one.
pub fn is_global_load(inst: &Inst) -> bool {
    inst.name() == "LDG" && matches!(inst.effect, Effect::Load(_))
}

/// Whether it moves a word of the kernel's parameters to a register.
pub fn copies_parameter(kernel: &Kernel, inst: &Inst) -> bool {
    let is_parameter = |it: &Operand| match (it.value, kernel.target.chip().constants) {
        (Value::Constant(constant), Some(layout)) => {
            constant.bank == Bank::Number(0)
                && matches!(constant.offset, Offset::Bytes(bytes) if bytes as u32 >= layout.params)
        }
        _ => false,
    };
    inst.reads().next().is_none() && inst.operands.iter().any(is_parameter)
}

/// The routines are named like `__cuda_sm20_div_s64`.
fn called_division(kernel: &Kernel, call: &Inst) -> Option<Division> {
    let (_, routine) = callee_name(kernel, call)?.split_once("__cuda_sm")?;
    let has_any = |parts: &[&str]| parts.iter().any(|part| routine.contains(part));
    if has_any(&["div_s64", "div_u64", "rem_s64", "rem_u64"]) {
        Some(Division::LongInteger)
    } else if has_any(&["div_rn_f64", "div_f64", "dblrcp"]) {
        Some(Division::Double)
    } else if has_any(&["_rcp_"]) {
        Some(Division::Float)
    } else {
        None
    }
}

/// Whether it calls a subroutine of NVIDIA's code that the listing gives no name.
pub fn calls_unnamed_routine(kernel: &Kernel, inst: &Inst) -> bool {
    let is_unnamed = |entry| {
        kernel
            .labels
            .get(&entry)
            .is_none_or(|it| it.starts_with(".L"))
    };
    !kernel.target.is_amd() && inst.flow.callee().is_some_and(is_unnamed)
}

/// Whether a subroutine is the compiler's own. One with no name may be.
pub fn is_compilers_routine(kernel: &Kernel, entry: InstId) -> bool {
    kernel
        .labels
        .get(&entry)
        .is_none_or(|label| label.contains("__internal") || label.contains("__cuda_"))
}

/// Which of the thread's three indices a kernel reads.
pub fn thread_axes(kernel: &Kernel) -> [bool; 3] {
    let mut axes = [false; 3];
    for inst in kernel.insts.iter().filter(|it| it.unit == Unit::Warp) {
        match inst.operands.last().and_then(Operand::keyword) {
            Some("SR_TID.X") => axes[0] = true,
            Some("SR_TID.Y") => axes[1] = true,
            Some("SR_TID.Z") => axes[2] = true,
            _ => {}
        }
    }
    axes
}

/// Whether its result can come from other lanes than its own.
pub fn involves_other_lanes(inst: &Inst) -> bool {
    inst.effect == Effect::Collective && inst.unit != Unit::Tensor
}

/// The predicate that holds in the lanes that take a branch, an exit or a return.
pub fn branch_condition(inst: &Inst) -> Option<(Arithmetic, Input)> {
    let mut code = Arithmetic::default();
    // These ask whether the warp is whole, which it nearly always is.
    if inst.modifiers.has_any(&["DIV", "CONV"]) {
        return Some((code, Input::Number(inst.modifiers.has("CONV").into())));
    }
    let mut condition = match inst.guard {
        None => Input::ONE,
        Some(Guard::Never) => Input::ZERO,
        Some(Guard::If(predicate, true)) => Input::Reg(predicate),
        Some(Guard::If(predicate, false)) => code.not(Input::Reg(predicate)),
    };
    // The whole warp takes such a branch or leaves it, since its lanes agree or any of them decides.
    if inst.modifiers.has("U") && inst.guard.is_some() {
        let ballot = code.push(Step::Ballot(condition));
        condition = code.binary(Op::Less(Sign::Unsigned), Input::ZERO, ballot);
    }
    for operand in inst.operands.iter().filter(|it| it.is_predicate()) {
        let other = source_of(&mut code, operand)?;
        condition = code.select(other, condition, Input::ZERO);
    }
    // Which case a table picks is not followed, only whether the lanes agree on it.
    if opcodes::row(inst.opcode).transfer == Transfer::Indirect {
        let target = inst.operands.first()?.register()?.reg()?;
        let is_case = code.binary(Op::Equal, Input::Reg(target), Input::Unknown);
        condition = code.and(condition, is_case);
    }
    Some((code, condition))
}
