//! One register across a warp: a number for each lane.

use std::rc::Rc;

use crate::model::{Op, WARP_LANES};

pub type Numbers = [u32; WARP_LANES];
/// A bit for each lane.
pub type Lanes = u32;

pub fn each_lane(mut lanes: Lanes) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

/// What a value rests on, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Constants, and the indices of the thread and its block.
    Code,
    Parameter,
    /// Loaded data, or arithmetic that is not followed.
    Data,
}

impl Source {
    /// The less sure of two.
    pub fn or(self, other: Source) -> Source {
        if (other as u8) > (self as u8) {
            other
        } else {
            self
        }
    }
}

/// Most steps move all lanes by the same amount, which changes only `base`.
#[derive(Clone, Debug)]
pub struct Value {
    base: u32,
    /// What each lane has on top of that. `None` where all have the same number.
    offsets: Option<Rc<Numbers>>,
    pub source: Source,
    /// Names the array that it points into, by where the pointer came from; 0 for none.
    pub array: u32,
}

impl Value {
    pub const UNKNOWN: Value = Value::uniform(0, Source::Data);

    pub const fn uniform(number: u32, source: Source) -> Value {
        Value {
            base: number,
            offsets: None,
            source,
            array: 0,
        }
    }

    pub fn by_lane(numbers: Numbers, source: Source) -> Value {
        let differing_bits = numbers.iter().fold(0, |bits, it| bits | it ^ numbers[0]);
        if differing_bits == 0 {
            return Value::uniform(numbers[0], source);
        }
        Value {
            offsets: Some(Rc::new(numbers)),
            ..Value::uniform(0, source)
        }
    }

    pub fn into_array(self, array: u32) -> Value {
        Value { array, ..self }
    }

    pub fn resting_on(self, source: Source) -> Value {
        Value {
            source: self.source.or(source),
            ..self
        }
    }

    /// It takes the place of `old` in some lanes.
    pub fn in_lanes_over(&self, lanes: Lanes, old: &Value) -> Value {
        if self.base == old.base && self.offsets == old.offsets {
            return self.clone();
        }
        let (mut numbers, new) = (old.numbers(), self.numbers());
        for lane in each_lane(lanes) {
            numbers[lane] = new[lane];
        }
        Value::by_lane(numbers, self.source).into_array(self.array)
    }

    /// What was added to each lane of the first to give the second, if the same gave the third.
    pub fn steady_step([first, second, third]: [&Value; 3]) -> Option<Value> {
        let step = |from: &Value, to: &Value| match (&from.offsets, &to.offsets) {
            (from_offsets, to_offsets) if from_offsets == to_offsets => {
                Value::uniform(to.base.wrapping_sub(from.base), Source::Code)
            }
            _ => {
                let (from, to) = (from.numbers(), to.numbers());
                Value::by_lane(Op::Subtract.apply_to_lanes(&to, &from, &from), Source::Code)
            }
        };
        let (earlier, later) = (step(first, second), step(second, third));
        (earlier.base == later.base && earlier.offsets == later.offsets).then_some(later)
    }

    pub fn is_uniform(&self) -> bool {
        self.offsets.is_none()
    }

    pub fn numbers(&self) -> Numbers {
        let mut numbers = [self.base; WARP_LANES];
        if let Some(offsets) = &self.offsets {
            for (number, offset) in numbers.iter_mut().zip(offsets.iter()) {
                *number = number.wrapping_add(*offset);
            }
        }
        numbers
    }

    pub fn in_first_of(&self, lanes: Lanes) -> u32 {
        let lane = lanes.trailing_zeros() as usize % WARP_LANES;
        self.base
            .wrapping_add(self.offsets.as_ref().map_or(0, |it| it[lane]))
    }

    pub fn in_lane_0(&self) -> u32 {
        self.in_first_of(1)
    }

    /// The lanes in which it is not 0.
    pub fn true_lanes(&self) -> Lanes {
        if self.is_uniform() {
            return if self.base == 0 { 0 } else { Lanes::MAX };
        }
        let bits = self.numbers().into_iter().enumerate();
        bits.fold(0, |lanes, (lane, number)| {
            lanes | u32::from(number != 0) << lane
        })
    }

    #[inline(always)]
    pub fn apply(op: Op, a: &Value, b: &Value, c: &Value) -> Value {
        let (base, offsets) = if a.is_uniform() && b.is_uniform() && c.is_uniform() {
            (op.apply(a.base, b.base, c.base), None)
        } else {
            apply_by_lane(op, a, b, c)
        };
        Value {
            base,
            offsets,
            source: a.source.or(b.source).or(c.source),
            // An offset is scaled before it is added, which takes the name of its array from it.
            array: match op {
                Op::Add | Op::Logic(_) => a.array.max(b.array),
                Op::Subtract => a.array,
                Op::Select => b.array.max(c.array),
                _ => 0,
            },
        }
    }
}

/// The base and the offsets of the result, where some input differs by lane.
fn apply_by_lane(op: Op, a: &Value, b: &Value, c: &Value) -> (u32, Option<Rc<Numbers>>) {
    match (op, &a.offsets, &b.offsets) {
        (Op::Add | Op::Subtract, offsets, None) | (Op::Add, None, offsets) => {
            (op.apply(a.base, b.base, 0), offsets.clone())
        }
        (Op::Select, None, _) if a.base != 0 => (b.base, b.offsets.clone()),
        (Op::Select, None, _) => (c.base, c.offsets.clone()),
        _ => {
            let numbers = op.apply_to_lanes(&a.numbers(), &b.numbers(), &c.numbers());
            let value = Value::by_lane(numbers, Source::Code);
            (value.base, value.offsets)
        }
    }
}
