//! Works out, from its writers, the constant part of an address in shared memory.
//!
//! A pipeline keeps its barriers in arrays, and indexes them by a stage that changes in a loop. The
//! constant part of such an address is where its array starts.

use rustc_hash::FxHashMap;

use crate::analysis::facts::Facts;
use crate::isa;
use crate::model::{Arithmetic, Input, InstId, Op, Reg, Step};

/// The top byte of an address names a block of the cluster, and all blocks have one layout.
const OFFSET_BITS: u32 = 0x00ff_ffff;
/// An element is at least as large as a barrier, so an index leaves these bits alone.
const BITS_IN_ELEMENT: u32 = 7;
/// A mask below this cuts an index out of a counter, as in `step << 3 & 0x18`.
const LARGEST_ARRAY_BYTES: u32 = 0x400;
/// A longer chain of writers is not followed.
const MAX_DEPTH: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    Constant(u32),
    /// This constant, plus a multiple of 8 that is not known.
    Indexed(u32),
    Unknown,
}

impl Offset {
    /// Without the byte that names a block of the cluster.
    pub fn within_block(self) -> Offset {
        match self {
            Offset::Constant(bytes) => Offset::Constant(bytes & OFFSET_BITS),
            Offset::Indexed(bytes) => Offset::Indexed(bytes & OFFSET_BITS),
            Offset::Unknown => Offset::Unknown,
        }
    }

    /// What holds of a value that is one or the other.
    fn join(self, other: Offset) -> Offset {
        use Offset::{Constant, Indexed, Unknown};
        match (self, other) {
            _ if self == other => self,
            (Constant(a) | Indexed(a), Constant(b) | Indexed(b)) if a == b => Indexed(a),
            _ => Unknown,
        }
    }
}

pub struct Offsets<'a> {
    facts: &'a Facts,
    /// What an instruction writes to a register. It is `Unknown` while it is being worked out,
    /// which is right for a value that depends on itself round a loop.
    written: FxHashMap<(InstId, Reg), Offset>,
    depth: usize,
    /// Some chain of writers was too long to follow.
    pub is_cut_short: bool,
}

impl<'a> Offsets<'a> {
    pub fn new(facts: &'a Facts) -> Offsets<'a> {
        Offsets {
            facts,
            written: FxHashMap::default(),
            depth: 0,
            is_cut_short: false,
        }
    }

    /// An input of some steps that the instruction `at` takes.
    pub fn of_input(&mut self, at: InstId, code: &Arithmetic, input: Input) -> Offset {
        match input {
            Input::Number(number) => Offset::Constant(number),
            Input::Reg(reg) => self.before(at, reg),
            Input::Step(position) => match code.steps[position as usize] {
                Step::EachLane(Op::Select, [_, b, c]) => {
                    self.of_input(at, code, b).join(self.of_input(at, code, c))
                }
                Step::EachLane(op, inputs) => {
                    apply(op, inputs.map(|input| self.of_input(at, code, input)))
                }
                Step::FromLane { value, .. } => self.of_input(at, code, value),
                Step::Constant { .. } | Step::Ballot(_) | Step::UpperBallot(_) => Offset::Unknown,
            },
            _ => Offset::Unknown,
        }
    }

    /// What a register holds just before an instruction.
    pub fn before(&mut self, at: InstId, reg: Reg) -> Offset {
        let mut joined: Option<Offset> = None;
        for writer in self.facts.ssa().writers(at, reg) {
            let written = self.written_by(writer, reg);
            joined = Some(joined.map_or(written, |it| it.join(written)));
            if joined == Some(Offset::Unknown) {
                break;
            }
        }
        joined.unwrap_or(Offset::Unknown)
    }

    fn written_by(&mut self, writer: InstId, reg: Reg) -> Offset {
        if let Some(&known) = self.written.get(&(writer, reg)) {
            return known;
        }
        if self.depth == MAX_DEPTH {
            self.is_cut_short = true;
            return Offset::Unknown;
        }
        self.written.insert((writer, reg), Offset::Unknown);
        let kernel = &self.facts.kernel;
        let Some(code) = isa::arithmetic(&kernel.insts[writer], kernel.target) else {
            return Offset::Unknown;
        };
        let Some(&(_, input)) = code.results.iter().find(|(result, _)| *result == reg) else {
            return Offset::Unknown;
        };
        self.depth += 1;
        let offset = self.of_input(writer, &code, input);
        self.depth -= 1;
        self.written.insert((writer, reg), offset);
        offset
    }
}

fn apply(op: Op, inputs: [Offset; 3]) -> Offset {
    use Offset::{Constant, Indexed, Unknown};
    /// Selectors of `Op::Permute` that keep the low three bytes of its first or its second source.
    const KEEPS_FIRST: u32 = 0x210;
    const KEEPS_SECOND: u32 = 0x654;

    match (op, inputs) {
        (_, [Constant(a), Constant(b), Constant(c)]) => Constant(op.apply(a, b, c)),
        (Op::Add, [Constant(a) | Indexed(a), Constant(b) | Indexed(b), _]) => {
            Indexed(a.wrapping_add(b))
        }
        (Op::ShiftLeft, [_, Constant(count), _]) => scaled_by(1_u32.unbounded_shl(count)),
        (Op::Multiply, [Constant(factor), _, _] | [_, Constant(factor), _]) => scaled_by(factor),
        (Op::Permute, [first, _, Constant(selectors)]) if selectors & 0xfff == KEEPS_FIRST => first,
        (Op::Permute, [_, second, Constant(selectors)]) if selectors & 0xfff == KEEPS_SECOND => {
            second
        }
        (Op::Logic(_), _) => masked(op, inputs),
        _ => Unknown,
    }
}

/// A number that is not known, times a factor.
fn scaled_by(factor: u32) -> Offset {
    if factor & OFFSET_BITS == 0 {
        Offset::Constant(0)
    } else if factor & BITS_IN_ELEMENT == 0 {
        Offset::Indexed(0)
    } else {
        Offset::Unknown
    }
}

/// Logic on one input that is not constant.
fn masked(op: Op, inputs: [Offset; 3]) -> Offset {
    let mut varying = inputs
        .iter()
        .filter(|it| !matches!(it, Offset::Constant(_)));
    let (Some(&varying), None) = (varying.next(), varying.next()) else {
        return Offset::Unknown;
    };
    let result_with = |filling: u32| {
        let [a, b, c] = inputs.map(|input| match input {
            Offset::Constant(number) => number,
            _ => filling,
        });
        op.apply(a, b, c) & OFFSET_BITS
    };
    let fixed_bits = result_with(0);
    let kept_bits = fixed_bits ^ result_with(u32::MAX);
    let is_index = kept_bits & BITS_IN_ELEMENT == 0 && kept_bits < LARGEST_ARRAY_BYTES;
    if kept_bits == 0 {
        Offset::Constant(fixed_bits)
    } else if fixed_bits & kept_bits != 0 {
        // It inverts some bits.
        Offset::Unknown
    } else if fixed_bits == 0 && kept_bits | BITS_IN_ELEMENT == OFFSET_BITS {
        varying
    } else if is_index || varying == Offset::Indexed(0) {
        Offset::Indexed(fixed_bits)
    } else {
        Offset::Unknown
    }
}
