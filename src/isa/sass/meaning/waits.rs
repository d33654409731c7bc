//! What an instruction signals and waits for, from its control codes and its operands.

use rustc_hash::FxHashSet;

use crate::isa::sass::table::row::{Path, Row};
use crate::machine::Features;
use crate::model::{
    Control, Counter, Event, Inst, Opcode, Queue, Scoreboard, Signal, Target, Unit, Value, Wait,
};

const MEMORY: Queue = Queue(1);
const SHARED: Queue = Queue(2);
const CONSTANT: Queue = Queue(3);
const TEXTURE: Queue = Queue(4);
const SPECIAL: Queue = Queue(5);
const DOUBLE: Queue = Queue(6);
const TENSOR: Queue = Queue(7);
const COPY_GROUPS: Queue = Queue(9);
const SPECIAL_REGISTER: Queue = Queue(10);
const BARRIER_STATE: Queue = Queue(11);
const REDUCTION: Queue = Queue(12);
const TENSOR_MEMORY: Queue = Queue(8);

pub fn scoreboard(inst: &Inst, row: &Row, control: Option<Control>, target: Target) -> Scoreboard {
    let mut board = control.map(Control::scoreboard).unwrap_or_default();
    let path = path_on(row, target);
    board.ends_in = queue_for_results(path, target);
    board.reads_in = match path {
        Path::Global | Path::Grouped | Path::Shared => Some(MEMORY),
        _ => board.ends_in,
    };
    // A block barrier passes through the memory queue, and the warp sleeps until it has.
    if row.name == "BAR" && !inst.modifiers.has("ARV") && inst.guard.is_none() {
        board.drains = Some(MEMORY);
    }
    let last_value = inst.operands.last().map(|operand| operand.value);
    if path == Path::Warpgroup && last_value == Some(Value::Counter(Counter::WARPGROUP)) {
        board.signals.push(Signal {
            counter: Counter::WARPGROUP,
            event: Event::Done,
        });
    }
    if row.name == "DEPBAR" || inst.modifiers.has("DEPBAR") {
        add_named_waits(&mut board, inst);
    }
    board
}

/// Some operations have a fixed latency on some chips only.
fn path_on(row: &Row, target: Target) -> Path {
    let chip = target.chip();
    let is_fixed = match row.path {
        Path::Double | Path::Tensor => !chip.has(Features::SHARED_FP64),
        Path::Special if row.name == "FCHK" => target.is_before_volta(),
        Path::Special if row.name == "I2I" => chip.has(Features::FIXED_LATENCY_I2I),
        _ => false,
    };
    if is_fixed { Path::Fixed } else { row.path }
}

fn queue_for_results(path: Path, target: Target) -> Option<Queue> {
    Some(match path {
        Path::Fixed => return None,
        Path::Global | Path::Texture if target.is_before_volta() => MEMORY,
        Path::Global | Path::Other => Queue::UNORDERED,
        Path::Grouped => COPY_GROUPS,
        Path::Shared => SHARED,
        Path::Constant => CONSTANT,
        Path::Texture => TEXTURE,
        Path::Special => SPECIAL,
        Path::Double => DOUBLE,
        Path::Tensor => TENSOR,
        Path::Warpgroup => Queue::WARPGROUP,
        Path::SpecialRegister => SPECIAL_REGISTER,
        Path::BarrierState => BARRIER_STATE,
        Path::Reduction => REDUCTION,
        Path::TensorMemory => TENSOR_MEMORY,
    })
}

/// `DEPBAR.LE SB0, 0x2, {4,3}` leaves two pending on barrier 0, and none on 4 and 3.
fn add_named_waits(board: &mut Scoreboard, inst: &Inst) {
    for (position, operand) in inst.operands.iter().enumerate() {
        match operand.value {
            Value::Counter(counter) => {
                let count = inst
                    .operands
                    .get(position + 1)
                    .and_then(|next| next.integer());
                if let Some(allowed) = count {
                    board.waits.push(Wait::by_operand(counter, allowed));
                }
            }
            Value::Counters(counters) => {
                board
                    .waits
                    .extend(counters.iter().map(|counter| Wait::by_operand(counter, 0)));
            }
            _ => {}
        }
    }
}

/// Some chips share their half-precision, FP64 or tensor units between schedulers, which makes the
/// latency variable. The architecture's number does not always tell, but the compiler's barriers do.
pub fn mark_variable_units(insts: &mut [Inst]) {
    let mut signalling: FxHashSet<Opcode> = FxHashSet::default();
    for inst in insts.iter() {
        if inst.scoreboard.ends_in.is_none() && !inst.scoreboard.signals.is_empty() {
            signalling.insert(inst.opcode);
        }
    }
    if signalling.is_empty() {
        return;
    }
    for inst in insts {
        let board = &mut inst.scoreboard;
        if board.ends_in.is_some() || !signalling.contains(&inst.opcode) {
            continue;
        }
        let queue = match inst.unit {
            Unit::Half | Unit::Double => DOUBLE,
            Unit::Tensor => TENSOR,
            // Whatever else sets a barrier has a variable latency too, in a queue that is not known.
            _ if !board.signals.is_empty() => Queue::UNORDERED,
            _ => continue,
        };
        board.reads_in = Some(queue);
        board.ends_in = Some(queue);
    }
}
