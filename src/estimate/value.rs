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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Constants, and the indices of the thread and its block.
    Code,
    Parameter,
    /// Loaded data, or arithmetic that is not followed.
    Data,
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
            source: self.source.max(source),
            ..self
        }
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

    pub fn apply(op: Op, a: &Value, b: &Value, c: &Value) -> Value {
        let (base, offsets) = match (op, &a.offsets, &b.offsets, &c.offsets) {
            (_, None, None, None) => (op.apply(a.base, b.base, c.base), None),
            (Op::Add | Op::Subtract, offsets, None, _) | (Op::Add, None, offsets, _) => {
                (op.apply(a.base, b.base, 0), offsets.clone())
            }
            (Op::Select, None, ..) if a.base != 0 => (b.base, b.offsets.clone()),
            (Op::Select, None, ..) => (c.base, c.offsets.clone()),
            _ => {
                let numbers = op.apply_to_lanes(&a.numbers(), &b.numbers(), &c.numbers());
                let value = Value::by_lane(numbers, Source::Code);
                (value.base, value.offsets)
            }
        };
        Value {
            base,
            offsets,
            source: a.source.max(b.source).max(c.source),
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
