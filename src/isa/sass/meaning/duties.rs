//! What the model of time must know of an instruction beyond its pipes: barriers, fences and asynchronous work.

use super::arithmetic::{register_word, word_of};
use super::{cooperation, timing};
use crate::isa::facts::{After, BarrierUse, BulkCopy, Duty};
use crate::model::{Input, Inst, Kernel, Operand, Unit, Value, WARP_LANES, Work};

pub fn of(inst: &Inst) -> Option<Duty> {
    let has = |modifier| inst.modifiers.has(modifier);
    let word =
        |operand: Option<&Operand>| operand.and_then(|it| word_of(it, 0)).unwrap_or(Input::ZERO);
    let last = word(inst.operands.last());
    let arrive = |count, bytes, after| Duty::Arrive {
        count,
        bytes,
        after,
    };
    Some(match (inst.name(), cooperation::barrier_use(inst)) {
        ("BAR", _) => {
            let mut numbers = inst.operands.iter().filter(|it| !it.is_predicate());
            Duty::Barrier {
                number: word(numbers.next()),
                threads: word(numbers.next()),
                waits: !has("ARV"),
                defers: has("DEFER_BLOCKING"),
            }
        }
        ("UCGABAR_WAIT", _) => Duty::Barrier {
            number: Input::ZERO,
            threads: Input::ZERO,
            waits: true,
            defers: false,
        },
        ("MEMBAR", _) => Duty::Fence {
            is_beyond_block: !has("CTA"),
        },
        ("LDGDEPBAR", _) => Duty::CloseCopyGroup,
        ("LDC", _) => {
            let Value::Constant(constant) = inst.operands.last()?.value else {
                return None;
            };
            let index = constant.index.and_then(|it| register_word(it, 0));
            Duty::LoadConstant {
                index: index.unwrap_or(Input::ZERO),
            }
        }
        ("ARRIVES", _) => arrive(
            Input::Number(has("ARVCNT").into()),
            Input::ZERO,
            After::Copies,
        ),
        ("UTCBAR", _) => arrive(Input::ONE, Input::ZERO, After::Mmas),
        (_, Some(BarrierUse::Initialise)) => Duty::InitialiseMbarrier { state: last },
        (_, Some(BarrierUse::Wait)) => Duty::WaitOnMbarrier { parity: last },
        // After the A come the arrivals, and after the T the bytes: none, one, or those of a register.
        (_, Some(BarrierUse::Arrive)) if has("A1T0") => {
            arrive(Input::ONE, Input::ZERO, After::Nothing)
        }
        (_, Some(BarrierUse::Arrive)) if has("ART0") => arrive(last, Input::ZERO, After::Nothing),
        (_, Some(BarrierUse::Arrive)) if has("A0TR") => arrive(Input::ZERO, last, After::Nothing),
        (_, Some(BarrierUse::Arrive)) if has("A0T1") || has("A0TX") => return None,
        (_, Some(BarrierUse::Arrive)) => arrive(Input::ONE, last, After::Nothing),
        _ if cooperation::bulk_copy(inst) == Some(BulkCopy::Load) => Duty::BulkLoad,
        (name, _) if inst.unit == Unit::Tensor && name.ends_with("GMMA") => Duty::WarpgroupMma,
        (name, _)
            if inst.unit == Unit::Tensor && name.starts_with("UTC") && name.ends_with("MMA") =>
        {
            // The operands are A, B, D, and then a pair of registers that ends in the descriptor.
            let address = |position: usize| inst.operands.get(position).and_then(Operand::address);
            let named = address(4)?;
            Duty::TensorMemoryMma {
                descriptor: register_word(named.uniform.or(named.base)?.register, 0)?,
                is_pair: has("2CTA"),
                has_a_in_shared: address(0)?.kind == address(1)?.kind,
            }
        }
        _ => return None,
    })
}

/// The arrivals of a phase, from the low word of the state that an mbarrier starts with.
pub fn mbarrier_count(state: u32) -> u32 {
    const MOST: u32 = 1 << 20;
    MOST - state / 2 % MOST
}

/// M and N of an MMA on tensor memory, from its descriptor (PTX ISA 9.1, tables 42 to 44).
pub fn mma_shape(descriptor: u32) -> (u32, u32) {
    (
        (descriptor >> 24 & 0x1f) * 16,
        (descriptor >> 17 & 0x3f) * 8,
    )
}

/// The floating-point and matrix operations of one warp's execution. A multiply-add counts as two.
pub fn flops(inst: &Inst) -> u64 {
    let each_lane = match inst.name() {
        // With no register to read, it is ptxas's way to make a constant.
        _ if inst.reads().next().is_none() => 0,
        "FADD" | "FMUL" | "DADD" | "DMUL" => 1,
        "FFMA" | "DFMA" | "HADD2" | "HMUL2" | "FADD2" | "FMUL2" => 2,
        "HFMA2" | "FFMA2" => 4,
        _ => 0,
    };
    match timing::work(inst) {
        Work::Mma(mma) => 2 * u64::from(mma.products),
        _ => each_lane * WARP_LANES as u64,
    }
}

/// Which of the block's three indices a kernel reads.
pub fn block_axes(kernel: &Kernel) -> [bool; 3] {
    let operands = kernel.insts.iter().flat_map(|inst| &inst.operands);
    let keywords: Vec<&str> = operands.filter_map(Operand::keyword).collect();
    ["SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z"].map(|name| keywords.contains(&name))
}
