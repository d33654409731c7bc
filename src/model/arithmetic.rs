//! What an instruction computes, as a few simple steps on 32-bit numbers. A predicate is 0 or 1.

use smallvec::SmallVec;

use super::reg::Reg;

pub const WARP_LANES: usize = 32;

/// A bit for each lane of a warp, or of one of AMD's waves of 64.
pub type LaneSet = u64;
/// A number for each.
pub type LaneNumbers = SmallVec<[u32; WARP_LANES]>;

pub fn lanes_in(mut set: LaneSet) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Number(u32),
    Reg(Reg),
    Constant {
        bank: u8,
        offset: u32,
    },
    /// The thread's index in its block, along axis 0, 1 or 2.
    ThreadIndex(u8),
    /// The lane's number in its warp.
    Lane,
    FirstActiveLane,
    /// The block's index in its grid, along an axis.
    BlockIndex(u8),
    /// The block's number in its cluster.
    ClusterRank,
    /// The high half of the generic addresses of shared memory.
    SharedWindow,
    /// A number that is the same in all lanes and is not known, such as the address of a symbol.
    Unknown,
    /// The result of an earlier step, by its position.
    Step(u32),
}

impl Input {
    pub const ZERO: Input = Input::Number(0);
    pub const ONE: Input = Input::Number(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// An operation on up to three numbers of one lane: `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    MultiplyHigh(Sign),
    /// A shift by 32 or more leaves nothing.
    ShiftLeft,
    ShiftRight(Sign),
    /// The high half of the 64-bit number `b:a`, shifted by `c`.
    FunnelLeft,
    /// The low half of the 64-bit number `b:a`, shifted by `c`.
    FunnelRight(Sign),
    /// Combines each bit of the three by a truth table, in which `a` is 0xf0, `b` 0xcc and `c` 0xaa.
    Logic(u8),
    Less(Sign),
    Equal,
    /// `b` if `a` is not 0, and else `c`.
    Select,
    /// Each of the low four nibbles of `c` picks a byte of `b:a`.
    Permute,
    CountBits,
    /// The position of the highest bit that is set, or -1.
    HighestBit,
    ReverseBits,
    /// The unsigned number `b:a` as a float, rounded up. These three are how compilers divide integers.
    ToFloat,
    Reciprocal,
    /// The float `a` as an unsigned 64-bit number, shifted right by `b`.
    FromFloat,
}

impl Op {
    #[inline(always)]
    pub fn apply(self, a: u32, b: u32, c: u32) -> u32 {
        let pair = u64::from(b) << 32 | u64::from(a);
        match self {
            Op::Add => a.wrapping_add(b),
            Op::Subtract => a.wrapping_sub(b),
            Op::Multiply => a.wrapping_mul(b),
            Op::MultiplyHigh(Sign::Unsigned) => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Op::MultiplyHigh(Sign::Signed) => {
                ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32
            }
            Op::ShiftLeft => a.unbounded_shl(b),
            Op::ShiftRight(Sign::Unsigned) => a.unbounded_shr(b),
            Op::ShiftRight(Sign::Signed) => (a as i32).unbounded_shr(b) as u32,
            Op::FunnelLeft => (pair.unbounded_shl(c) >> 32) as u32,
            Op::FunnelRight(Sign::Unsigned) => pair.unbounded_shr(c) as u32,
            Op::FunnelRight(Sign::Signed) => (pair as i64).unbounded_shr(c) as u32,
            Op::Logic(table) => logic(table, a, b, c),
            Op::Less(Sign::Unsigned) => u32::from(a < b),
            Op::Less(Sign::Signed) => u32::from((a as i32) < (b as i32)),
            Op::Equal => u32::from(a == b),
            Op::Select if a != 0 => b,
            Op::Select => c,
            Op::Permute => permute(pair, c),
            Op::CountBits => a.count_ones(),
            Op::HighestBit => a.checked_ilog2().unwrap_or(u32::MAX),
            Op::ReverseBits => a.reverse_bits(),
            Op::ToFloat => float_at_least(pair).to_bits(),
            Op::Reciprocal => f32::from_bits(a).recip().to_bits(),
            Op::FromFloat => (f32::from_bits(a) as u64).unbounded_shr(b) as u32,
        }
    }
}

#[inline]
fn logic(table: u8, a: u32, b: u32, c: u32) -> u32 {
    let row = |index: u8| 0_u32.wrapping_sub(u32::from(table >> index & 1));
    let choose = |by: u32, if_set: u32, if_clear: u32| by & if_set | !by & if_clear;
    let by_c = |index: u8| choose(c, row(index + 1), row(index));
    choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)))
}

fn permute(pair: u64, selectors: u32) -> u32 {
    /// In a selector, it fills the byte with the sign of the one that is picked.
    const SIGN_ONLY: u32 = 8;
    let mut result = [0; 4];
    for (position, byte) in result.iter_mut().enumerate() {
        let selector = selectors >> (4 * position);
        *byte = pair.to_le_bytes()[selector as usize % 8];
        if selector & SIGN_ONLY != 0 {
            *byte = (*byte as i8 >> 7) as u8;
        }
    }
    u32::from_le_bytes(result)
}

fn float_at_least(number: u64) -> f32 {
    let nearest = number as f32;
    if (nearest as u64) < number {
        nearest.next_up()
    } else {
        nearest
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Each lane works on its own numbers.
    EachLane(Op, [Input; 3]),
    /// Each lane reads the value of the lane that it names.
    FromLane { value: Input, lane: Input },
    /// The word of a constant bank at an offset that is worked out.
    Constant { bank: u8, offset: Input },
    /// A bit for each active lane in which the predicate holds.
    Ballot(Input),
    /// The same for the upper half of a wave of 64.
    UpperBallot(Input),
}

/// Steps that end in the values of some registers. An instruction's other results are not followed.
#[derive(Clone, Debug, Default)]
pub struct Arithmetic {
    pub steps: SmallVec<[Step; 6]>,
    pub results: SmallVec<[(Reg, Input); 2]>,
}

impl Arithmetic {
    pub fn push(&mut self, step: Step) -> Input {
        self.steps.push(step);
        Input::Step(self.steps.len() as u32 - 1)
    }

    /// Adds a step, unless its result is plain from its inputs.
    pub fn ternary(&mut self, op: Op, a: Input, b: Input, c: Input) -> Input {
        use Input::Number;
        match (op, a, b, c) {
            (_, Number(a), Number(b), Number(c)) => Number(op.apply(a, b, c)),
            (Op::Add, Input::ZERO, other, _) | (Op::Add, other, Input::ZERO, _) => other,
            (Op::Multiply, Input::ONE, other, _) | (Op::Multiply, other, Input::ONE, _) => other,
            (Op::Multiply, Input::ZERO, ..) | (Op::Multiply, _, Input::ZERO, _) => Input::ZERO,
            (Op::Select, Input::ZERO, _, other) | (Op::Select, Number(_), other, _) => other,
            _ => self.push(Step::EachLane(op, [a, b, c])),
        }
    }

    pub fn binary(&mut self, op: Op, a: Input, b: Input) -> Input {
        self.ternary(op, a, b, Input::ZERO)
    }

    pub fn unary(&mut self, op: Op, a: Input) -> Input {
        self.binary(op, a, Input::ZERO)
    }

    pub fn and(&mut self, a: Input, b: Input) -> Input {
        self.binary(Op::AND, a, b)
    }

    pub fn or(&mut self, a: Input, b: Input) -> Input {
        self.binary(Op::Logic(0xfc), a, b)
    }

    pub fn xor(&mut self, a: Input, b: Input) -> Input {
        self.binary(Op::Logic(0x3c), a, b)
    }

    /// Of a predicate.
    pub fn not(&mut self, predicate: Input) -> Input {
        self.binary(Op::Subtract, Input::ONE, predicate)
    }

    /// Flips every bit.
    pub fn invert(&mut self, a: Input) -> Input {
        self.binary(Op::Subtract, Input::Number(u32::MAX), a)
    }

    pub fn select(&mut self, predicate: Input, if_true: Input, if_false: Input) -> Input {
        self.ternary(Op::Select, predicate, if_true, if_false)
    }
}

impl Op {
    pub const AND: Op = Op::Logic(0xc0);

    /// The common operations each get a loop of their own, which the compiler can vectorise.
    pub fn apply_to_lanes(
        self,
        a: &[u32; WARP_LANES],
        b: &[u32; WARP_LANES],
        c: &[u32; WARP_LANES],
    ) -> [u32; WARP_LANES] {
        #[inline(always)]
        fn from_fn(number: impl Fn(usize) -> u32) -> [u32; WARP_LANES] {
            let mut numbers = [0; WARP_LANES];
            for (lane, slot) in numbers.iter_mut().enumerate() {
                *slot = number(lane);
            }
            numbers
        }
        match self {
            Op::Add => from_fn(|lane| Op::Add.apply(a[lane], b[lane], 0)),
            Op::Subtract => from_fn(|lane| Op::Subtract.apply(a[lane], b[lane], 0)),
            Op::Multiply => from_fn(|lane| Op::Multiply.apply(a[lane], b[lane], 0)),
            Op::ShiftLeft => from_fn(|lane| Op::ShiftLeft.apply(a[lane], b[lane], 0)),
            Op::Less(sign) => from_fn(|lane| Op::Less(sign).apply(a[lane], b[lane], 0)),
            Op::ShiftRight(Sign::Unsigned) => from_fn(|lane| a[lane].unbounded_shr(b[lane])),
            Op::ShiftRight(Sign::Signed) => {
                from_fn(|lane| (a[lane] as i32).unbounded_shr(b[lane]) as u32)
            }
            Op::MultiplyHigh(sign) => {
                from_fn(|lane| Op::MultiplyHigh(sign).apply(a[lane], b[lane], 0))
            }
            Op::FunnelLeft => from_fn(|lane| Op::FunnelLeft.apply(a[lane], b[lane], c[lane])),
            Op::FunnelRight(sign) => {
                from_fn(|lane| Op::FunnelRight(sign).apply(a[lane], b[lane], c[lane]))
            }
            Op::Equal => from_fn(|lane| Op::Equal.apply(a[lane], b[lane], 0)),
            Op::Select => from_fn(|lane| Op::Select.apply(a[lane], b[lane], c[lane])),
            Op::Logic(table) => from_fn(|lane| Op::Logic(table).apply(a[lane], b[lane], c[lane])),
            _ => from_fn(|lane| self.apply(a[lane], b[lane], c[lane])),
        }
    }

    /// Whether the result is the same whatever the low five bits of the inputs that are no numbers.
    pub fn drops_lane_bits(self, inputs: [Input; 3]) -> bool {
        const WARP: u32 = WARP_LANES as u32;
        match (self, inputs) {
            (Op::ShiftRight(_), [_, Input::Number(count), _]) => count >= WARP.ilog2(),
            (Op::Less(_), [_, Input::Number(number), _]) => number.is_multiple_of(WARP),
            (Op::Less(_), [Input::Number(number), ..]) => number % WARP == WARP - 1,
            (Op::Logic(_), _) => {
                // Each bit is worked out alone, so it is enough to try each input all clear and all set.
                let lane_bits = |setting: u32| {
                    let [a, b, c] = std::array::from_fn(|position| match inputs[position] {
                        Input::Number(number) => number,
                        _ => 0_u32.wrapping_sub(setting >> position & 1),
                    });
                    self.apply(a, b, c) % WARP
                };
                (1..8).all(|setting| lane_bits(setting) == lane_bits(0))
            }
            _ => false,
        }
    }
}
