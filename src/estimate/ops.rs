//! Each instruction as the simulator needs it, worked out once.

use index_vec::IndexVec;
use strum::EnumCount;

use super::requests::has_detail;
use super::walk::Code;
use super::what_if::Relief;
use crate::isa::Duty;
use crate::model::timeline::Reason;
use crate::model::{Bank, Effect, Event, InstId, Offset, Pipe, PipeCycles, Space, Unit, Value};

/// What must have room before a scheduler can issue an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount)]
pub enum Gate {
    Open,
    Alu,
    AluHeavy,
    Fma,
    FmaHeavy,
    Fp16,
    Fp64,
    Mma,
    GlobalQueue,
    SharedQueue,
    SfuQueue,
    TextureQueue,
}

impl Gate {
    pub fn reason(self) -> Reason {
        match self {
            Gate::GlobalQueue => Reason::LgThrottle,
            Gate::SharedQueue | Gate::SfuQueue => Reason::MioThrottle,
            Gate::TextureQueue => Reason::TexThrottle,
            _ => Reason::MathPipeThrottle,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Its result comes after `Op::latency`.
    Plain,
    Load {
        bypasses_l1: bool,
        is_copy: bool,
    },
    Store,
    Atomic,
    Shuffle,
    Sfu,
    /// FP64 on a chip whose schedulers share a few units.
    SlowDouble,
    Texture,
    Branch,
    UnseenCall,
    Duty(Duty),
}

#[derive(Clone, Debug)]
pub struct Op {
    pub kind: Kind,
    pub has_detail: bool,
    pub stall: u8,
    pub yields: bool,
    pub is_arithmetic: bool,
    /// A bit for each counter that must be 0 first.
    pub waits: u8,
    /// A counter, and how many operations may stay pending on it.
    pub counted_wait: Option<(u8, u8)>,
    pub signals_done: Option<u8>,
    pub signals_read: Option<u8>,
    /// The first is the one that it holds the longest, each with its cycles.
    pub gates: [(Gate, u32); 2],
    pub latency: u32,
    /// The line of a constant bank that it reads.
    pub constant_line: Option<u32>,
    /// Its loop does not fit in the instruction cache.
    pub misses_cache: bool,
    pub pipes: PipeCycles,
    /// What a what-if has changed about it.
    pub relief: Option<Relief>,
}

/// The largest instruction cache of a multiprocessor holds 128 KiB.
pub const CACHED_INSTRUCTIONS: usize = 128 * 1024 / 16;

pub type Ops = IndexVec<InstId, Op>;

pub fn of(code: &Code) -> Ops {
    let analysis = code.analysis;
    let is_too_long: IndexVec<_, bool> = analysis
        .loops
        .all
        .indices()
        .map(|id| analysis.structure.own_length(&analysis.cfg, id) > CACHED_INSTRUCTIONS)
        .collect();
    let misses_cache = |at| {
        analysis
            .loops
            .innermost(analysis.cfg.block_of(at))
            .is_some_and(|id| is_too_long[id])
    };
    analysis
        .kernel
        .inst_ids()
        .iter()
        .map(|at| op(code, at, misses_cache(at)))
        .collect()
}

fn op(code: &Code, at: InstId, misses_cache: bool) -> Op {
    const CONSTANT_LINE_BYTES: u32 = 256;
    /// Of the units whose results are waited for, and that have no model of their own. It is fitted.
    const VARIABLE_LATENCY: u32 = 24;

    let inst = &code.analysis.kernel.insts[at];
    let timing = code.analysis.timing(at);
    let pipes = timing.pipes.unwrap_or_default();
    let duty = code.duties[at];
    let accesses = code.formulas.memory_accesses(at);
    let kind = match (duty, inst.effect) {
        (Some(duty), _) => Kind::Duty(duty),
        (_, Effect::Store(_)) if !accesses.is_empty() => Kind::Store,
        (_, Effect::Atomic(_)) if !accesses.is_empty() => Kind::Atomic,
        (_, effect) if !accesses.is_empty() => {
            let is_copy = matches!(effect, Effect::Copy(..));
            let is_whole_line_copy = is_copy && accesses[0].bytes == 16;
            Kind::Load {
                bypasses_l1: is_whole_line_copy || matches!(effect, Effect::OrderedLoad(_)),
                is_copy,
            }
        }
        _ if pipes[Pipe::Lsu] > 0 => Kind::Shuffle,
        _ if pipes[Pipe::Sfu] > 0 => Kind::Sfu,
        _ if pipes[Pipe::Fp64] > 0 && code.analysis.kernel.running_chip().has_slow_fp64() => {
            Kind::SlowDouble
        }
        _ if inst.unit == Unit::Texture => Kind::Texture,
        _ if inst.flow.calls_unseen_code() => Kind::UnseenCall,
        _ if inst.flow.ends_block() => Kind::Branch,
        _ => Kind::Plain,
    };
    let held = |gate, pipe| (gate, pipes[pipe] as u32);
    let only = |gate| [gate, (Gate::Open, 0)];
    let is_shared = accesses.last().is_none_or(|it| it.space == Space::Shared);
    let gates = match kind {
        Kind::Load { .. } | Kind::Store | Kind::Atomic | Kind::Shuffle => only(held(
            if is_shared {
                Gate::SharedQueue
            } else {
                Gate::GlobalQueue
            },
            Pipe::Lsu,
        )),
        Kind::Sfu => only(held(Gate::SfuQueue, Pipe::Sfu)),
        Kind::SlowDouble | Kind::Texture => only(held(Gate::TextureQueue, Pipe::Fp64)),
        Kind::Duty(Duty::LoadConstant { .. }) => only((Gate::SharedQueue, 0)),
        _ if pipes[Pipe::FmaHeavy] > 0 => [
            held(Gate::FmaHeavy, Pipe::FmaHeavy),
            held(Gate::Fma, Pipe::Fma),
        ],
        _ if pipes[Pipe::AluHeavy] > 0 => [
            held(Gate::AluHeavy, Pipe::AluHeavy),
            held(Gate::Alu, Pipe::Alu),
        ],
        _ => {
            let plain = [
                (Gate::Alu, Pipe::Alu),
                (Gate::Fma, Pipe::Fma),
                (Gate::Fp16, Pipe::Fp16),
                (Gate::Fp64, Pipe::Fp64),
                (Gate::Mma, Pipe::Mma),
            ];
            let mut busy = plain.into_iter().map(|(gate, pipe)| held(gate, pipe));
            only(
                busy.find(|&(_, cycles)| cycles > 0)
                    .unwrap_or((Gate::Open, 0)),
            )
        }
    };
    let board = &inst.scoreboard;
    let signal = |event| {
        board
            .signals
            .iter()
            .find(|it| it.event == event)
            .map(|it| it.counter.index() as u8)
    };
    let constant_line = inst
        .operands
        .iter()
        .find_map(|operand| match operand.value {
            Value::Constant(constant) => match (constant.bank, constant.offset) {
                (Bank::Number(bank), Offset::Bytes(bytes)) => {
                    Some(u32::from(bank) << 8 | (bytes as u32 / CONSTANT_LINE_BYTES % 256))
                }
                _ => None,
            },
            _ => None,
        });
    Op {
        kind,
        has_detail: has_detail(duty, accesses),
        stall: inst.issue.stall.unwrap_or(1).max(1),
        yields: inst.issue.yields,
        is_arithmetic: inst.unit.is_arithmetic(),
        waits: board
            .waits
            .iter()
            .filter(|it| it.allowed == 0)
            .fold(0, |mask, it| mask | 1 << it.counter.index()),
        counted_wait: board
            .waits
            .iter()
            .find(|it| it.allowed > 0)
            .map(|it| (it.counter.index() as u8, it.allowed)),
        signals_done: signal(Event::Done),
        signals_read: signal(Event::SourcesRead),
        gates,
        latency: (timing.latency as u32).max(VARIABLE_LATENCY),
        constant_line,
        misses_cache,
        pipes,
        relief: None,
    }
}
