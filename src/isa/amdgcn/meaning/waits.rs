//! Which counters an operation raises, and which a wait names.

use smallvec::{SmallVec, smallvec};

use super::effect;
use crate::isa::amdgcn::table::opcodes;
use crate::isa::amdgcn::table::row::{Path, Row, Traits, WaitsFor};
use crate::machine::AmdFamily;
use crate::model::{
    Counter, Effect, Event, Inst, Operand, Queue, Scoreboard, Signal, Space, Unit, Value, Wait,
};

const VECTOR_MEMORY: Queue = Queue(1);
const LDS: Queue = Queue(2);
const STORES: Queue = Queue(3);
const SAMPLES: Queue = Queue(4);
const ASYNC_LOADS: Queue = Queue(5);
const ASYNC_STORES: Queue = Queue(6);
const TENSORS: Queue = Queue(7);

type Waits = SmallVec<[Wait; 4]>;

/// Takes an instruction whose effect is filled in.
pub fn scoreboard(inst: &Inst, row: &Row, family: AmdFamily) -> Scoreboard {
    let waits = waits(inst, row, family);
    let mut board = Scoreboard {
        is_known: row.unit != Unit::Unknown && waits.is_some(),
        waits: waits.unwrap_or_default(),
        ..Scoreboard::default()
    };
    let Some((queue, counter)) = queue_and_counter(inst, row, family) else {
        return board;
    };
    board.ends_in = Some(queue);
    board.overtakes = family.has_split_counters() && queue != LDS;
    board.signals.extend(signal(counter));
    if row.path != Path::Flat {
        board.counter_limit = Some(counter_limit(counter, family));
    }
    // A flat address may lie in LDS. A compiler that knows where it lies waits on one counter only.
    if row.path == Path::Flat {
        board.signals.extend(signal(lds_counter(family)));
        if family.is_rdna() {
            board.also_in = Some(LDS);
        }
    }
    board
}

/// Whether its late result is waited for on `bvhcnt`, or inside an interpolation.
pub fn is_unfollowed(inst: &Inst) -> bool {
    let path = opcodes::row(inst.opcode).path;
    let loads = path == Path::RayTracing || matches!(inst.effect, Effect::Load(_));
    loads && inst.scoreboard.ends_in.is_none() && inst.writes().next().is_some()
}

fn signal(counter: &str) -> Option<Signal> {
    Some(Signal {
        counter: Counter::named(counter)?,
        event: Event::Done,
    })
}

/// A counter has four bits or six. Those of fewer bits count operations that end in any order.
fn counter_limit(counter: &str, family: AmdFamily) -> u8 {
    match (counter, family) {
        (_, AmdFamily::Gfx8) | ("lgkmcnt", AmdFamily::Gfx9) => 15,
        _ => 63,
    }
}

fn lds_counter(family: AmdFamily) -> &'static str {
    if family.has_split_counters() {
        "dscnt"
    } else {
        "lgkmcnt"
    }
}

/// The queue in which an operation ends, and the counter that shows it pending.
fn queue_and_counter(inst: &Inst, row: &Row, family: AmdFamily) -> Option<(Queue, &'static str)> {
    let is_split = family.has_split_counters();
    let returns_nothing = row.has(Traits::NO_RESULT) && !effect::is_returning_atomic(inst, row);
    let writes_memory = matches!(inst.effect, Effect::Store(_) | Effect::Atomic(_));
    let is_store = (returns_nothing && writes_memory) || row.path == Path::WriteBack;
    let raised = match row.path {
        Path::Uncounted => return None,
        // A scalar store leaves no register to wait for, and bvhcnt is not followed.
        Path::ScalarMemory if is_store => return None,
        Path::RayTracing if is_split => return None,

        Path::ScalarMemory | Path::Message if is_split => (Queue::UNORDERED, "kmcnt"),
        Path::ScalarMemory | Path::Message => (Queue::UNORDERED, "lgkmcnt"),
        Path::Lds => (LDS, lds_counter(family)),
        Path::Export => (Queue::UNORDERED, "expcnt"),
        Path::Sampler if is_split => (SAMPLES, "samplecnt"),
        Path::Asynchronous if inst.effect.writes() == Some(Space::Global) => {
            (ASYNC_STORES, "asynccnt")
        }
        Path::Asynchronous => (ASYNC_LOADS, "asynccnt"),
        Path::Tensor => (TENSORS, "tensorcnt"),

        // All the rest is vector memory.
        _ if is_store && is_split => (STORES, "storecnt"),
        _ if is_store && family.is_rdna() => (STORES, "vscnt"),
        _ if is_split => (VECTOR_MEMORY, "loadcnt"),
        _ => (VECTOR_MEMORY, "vmcnt"),
    };
    Some(raised)
}

/// `None` where a count is not a plain number.
fn waits(inst: &Inst, row: &Row, family: AmdFamily) -> Option<Waits> {
    /// Each count of a combined wait has six bits of its byte.
    const COUNT_MASK: i64 = 0x3f;
    let wait = |name, allowed| Some(Wait::by_operand(Counter::named(name)?, allowed));
    let immediate = || inst.operands.last().and_then(Operand::integer);
    match row.waits_for {
        WaitsFor::Nothing => Some(Waits::new()),
        WaitsFor::Everything => wait_for_everything(family),
        // gfx12 keeps `s_waitcnt` for old code, and ignores its operand.
        WaitsFor::Operands if family.has_split_counters() => wait_for_everything(family),
        // A wait has no modifiers, so further words are the rest of an expression.
        _ if inst.has_flags_or_settings() => None,
        WaitsFor::One(counter) => Some(smallvec![wait(counter, immediate()?)?]),
        WaitsFor::Two { high, low } => {
            let bits = immediate()?;
            let high = wait(high, (bits >> 8) & COUNT_MASK)?;
            let low = wait(low, bits & COUNT_MASK)?;
            Some(smallvec![high, low])
        }
        WaitsFor::Operands => match immediate() {
            Some(bits) => packed_waits(bits, family),
            None => inst.operands.iter().map(named_wait).collect(),
        },
    }
}

fn wait_for_everything(family: AmdFamily) -> Option<Waits> {
    let mut names = vec!["expcnt"];
    if family.has_split_counters() {
        names.extend(["loadcnt", "storecnt", "dscnt", "kmcnt", "samplecnt"]);
    } else {
        names.extend(["vmcnt", "lgkmcnt", "vscnt"]);
    }
    if family == AmdFamily::Gfx12_5 {
        names.extend(["asynccnt", "tensorcnt"]);
    }
    let wait = |name| Some(Wait::by_operand(Counter::named(name)?, 0));
    names.into_iter().map(wait).collect()
}

fn named_wait(operand: &Operand) -> Option<Wait> {
    match operand.value {
        Value::WaitCount { counter, allowed } => Some(Wait::by_operand(counter, allowed)),
        _ => None,
    }
}

/// Takes the immediate of `s_waitcnt`, which has a field for each of three counters.
fn packed_waits(bits: i64, family: AmdFamily) -> Option<Waits> {
    let field = |lowest_bit: u32, width: u32| Field::of(bits, lowest_bit, width);
    // gfx9 widened vmcnt by two bits, which had to go at the top.
    let wide_vmcnt = field(14, 2).followed_by(field(0, 4));
    let fields = match family {
        AmdFamily::Gfx8 => [field(0, 4), field(8, 4), field(4, 3)],
        AmdFamily::Gfx9 => [wide_vmcnt, field(8, 4), field(4, 3)],
        AmdFamily::Gfx10 => [wide_vmcnt, field(8, 6), field(4, 3)],
        _ => [field(10, 6), field(4, 6), field(0, 3)],
    };
    let mut waits = Waits::new();
    for (name, field) in ["vmcnt", "lgkmcnt", "expcnt"].into_iter().zip(fields) {
        if !field.waits_for_nothing() {
            waits.push(Wait::by_operand(Counter::named(name)?, field.count));
        }
    }
    Some(waits)
}

/// One count in the immediate of `s_waitcnt`.
#[derive(Clone, Copy)]
struct Field {
    count: i64,
    /// In bits.
    width: u32,
}

impl Field {
    fn of(bits: i64, lowest_bit: u32, width: u32) -> Field {
        let count = (bits >> lowest_bit) & ((1 << width) - 1);
        Field { count, width }
    }

    /// The field that has this one as its high bits.
    fn followed_by(self, low: Field) -> Field {
        Field {
            count: (self.count << low.width) | low.count,
            width: self.width + low.width,
        }
    }

    /// A field of all ones does.
    fn waits_for_nothing(self) -> bool {
        self.count.count_ones() == self.width
    }
}
