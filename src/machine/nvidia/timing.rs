//! The one record of what an instruction costs on a chip: its pipes, its issue and its latency.
//!
//! A multiprocessor has four schedulers, and all figures are for one. The distance that a particular
//! reader must keep goes by the classes of both instructions, and is in `distances`.

use super::Features;
use super::rates::Rates;
use crate::model::{Mma, Pipe, PipeCycles, Target, Unit, Work};

pub const SCHEDULERS: u32 = 4;
/// Shared memory gives one wavefront a cycle to the whole multiprocessor.
pub const CYCLES_PER_WAVEFRONT: u64 = 4;
/// A pipe of 16 lanes takes a warp in two cycles.
const HALF_WIDTH: u64 = 2;
const SFU_CYCLES: u64 = 8;
/// From here on, doubles are there only so that programs run at all.
const SLOW_FP64_CYCLES: u64 = 32;

/// One warp's execution of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub unit: Unit,
    /// The cycles for which it holds each pipe but the scheduler and shared memory, which goes by its
    /// addresses. `None` where the chip's rates, or those of this work, are not known.
    pub pipes: Option<PipeCycles>,
    /// The cycles until its unit takes the warp's next instruction, where the pipes do not tell.
    issue: u32,
    /// The fewest cycles until its result can be read.
    pub latency: u64,
}

impl Timing {
    /// The cycles in the pipe that it holds the longest.
    pub fn longest_pipe(&self) -> Option<u64> {
        Some(self.pipes.as_ref()?.longest())
    }

    /// The cycles between its issue and that of a next instruction which does not depend on it.
    pub fn issue_gap(&self, next: &Timing) -> u32 {
        match (self.pipes, next.pipes) {
            (Some(ours), Some(theirs)) if self.unit != Unit::Uniform => {
                let in_common = ours.busy().filter(|&(pipe, _)| theirs[pipe] > 0);
                in_common
                    .map(|(_, cycles)| cycles as u32)
                    .max()
                    .unwrap_or(1)
            }
            _ if self.unit == next.unit => self.issue,
            _ => 1,
        }
    }
}

impl Target {
    pub fn timing(self, unit: Unit, work: Work, is_geforce: bool) -> Timing {
        // From Volta on a pipe is half a warp wide, but for the FP32 pipe of the later chips.
        let is_full_width = self.is_before_volta()
            || (unit == Unit::Fma && self.chip().has(Features::FULL_WIDTH_FMA));
        let mut timing = Timing {
            unit,
            pipes: self.pipe_cycles(work, is_geforce),
            issue: if is_full_width { 1 } else { HALF_WIDTH as u32 },
            latency: least_latency(unit),
        };
        // A result is not ready before its instruction has left its pipe. Slow FP64 units are shared,
        // so one warp alone gets through them four times as fast.
        let mut in_pipe = timing.longest_pipe().unwrap_or(0);
        if self.has_slow_fp64() && unit != Unit::Tensor {
            in_pipe /= u64::from(SCHEDULERS);
        }
        timing.latency = timing.latency.max(in_pipe);
        timing
    }

    fn pipe_cycles(self, work: Work, is_geforce: bool) -> Option<PipeCycles> {
        let rates = self.chip().rates?;
        let has_two_fma_halves = self.chip().has(Features::FULL_WIDTH_FMA);
        let fma_cycles = if has_two_fma_halves { 1 } else { HALF_WIDTH };
        let mut cycles = PipeCycles::default();
        match work {
            Work::None => {}
            Work::DualAlu | Work::PackedAdd if rates.has_dual_alu => cycles[Pipe::Alu] = 1,
            Work::Alu if rates.has_dual_alu => {
                cycles[Pipe::Alu] = 1;
                cycles[Pipe::AluHeavy] = HALF_WIDTH;
            }
            Work::Alu | Work::DualAlu => cycles[Pipe::Alu] = HALF_WIDTH,
            Work::Float => cycles[Pipe::Fma] = fma_cycles,
            Work::FloatPair => cycles[Pipe::Fma] = 2 * fma_cycles,
            Work::IntegerMultiply | Work::PackedAdd | Work::Half if has_two_fma_halves => {
                cycles[Pipe::Fma] = 1;
                cycles[Pipe::FmaHeavy] = HALF_WIDTH;
            }
            Work::WideMultiply if has_two_fma_halves => {
                cycles[Pipe::Fma] = 2;
                cycles[Pipe::FmaHeavy] = 2 * HALF_WIDTH;
            }
            // By the counters of sm_70 to sm_80, a wide multiply holds their pipe no longer.
            Work::IntegerMultiply | Work::PackedAdd | Work::WideMultiply => {
                cycles[Pipe::Fma] = HALF_WIDTH
            }
            Work::Half | Work::HalfBesideFma => cycles[Pipe::Fp16] = rates.fp16,
            Work::Double => cycles[Pipe::Fp64] = rates.fp64,
            Work::WideConversion if self.has_slow_fp64() => cycles[Pipe::Fp64] = rates.fp64,
            Work::Special | Work::WideConversion => cycles[Pipe::Sfu] = SFU_CYCLES,
            Work::Exponential => cycles[Pipe::Sfu] = rates.exponential,
            Work::LoadStore => cycles[Pipe::Lsu] = rates.load_store,
            Work::Mma(mma) if mma.input_bits == 64 && self.has_slow_fp64() => {
                cycles[Pipe::Fp64] = u64::from(mma.products) / 32 * rates.fp64;
            }
            Work::Mma(mma) => cycles[Pipe::Mma] = mma_cycles(rates, mma, is_geforce),
            Work::Unknown => return None,
        }
        Some(cycles)
    }

    pub fn has_pipe_rates(self) -> bool {
        self.chip().rates.is_some()
    }

    pub fn has_slow_fp64(self) -> bool {
        self.chip()
            .rates
            .is_some_and(|it| it.fp64 >= SLOW_FP64_CYCLES)
    }

    /// Whether cards with this chip differ in the rate of some MMAs, which a cubin cannot tell.
    pub fn has_slower_geforce(self) -> bool {
        self.chip().rates.is_some_and(|it| it.has_slower_geforce)
    }
}

fn mma_cycles(rates: &Rates, mma: Mma, is_geforce: bool) -> u64 {
    let products = u64::from(mma.products);
    if mma.input_bits == 64 {
        return products.div_ceil(rates.double_products);
    }
    // Each halving of the inputs' width doubles the rate.
    let cycles = (products * u64::from(mma.input_bits)).div_ceil(16 * rates.half_products);
    if is_geforce && rates.has_slower_geforce && mma.is_slower_on_geforce {
        2 * cycles
    } else {
        cycles
    }
}

/// The fewest cycles until a unit's result can be read, on any chip from Volta on. The figures for
/// memory are hits in the nearest cache, from Jia et al., "Dissecting the NVIDIA Volta GPU Architecture
/// via Microbenchmarking" (2018).
fn least_latency(unit: Unit) -> u64 {
    match unit {
        Unit::Control | Unit::Unknown => 0,
        Unit::Uniform => 2,
        Unit::Alu | Unit::Fma | Unit::Half | Unit::Tensor => 4,
        Unit::Double => 6,
        Unit::Special => 14,
        Unit::Warp | Unit::Memory => 19,
        Unit::Texture => 28,
    }
}
