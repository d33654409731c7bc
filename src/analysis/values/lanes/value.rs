//! One register across a warp: a number for each lane, and what those numbers rest on.
//!
//! What is not known, such as a pointer or a size, is given a sample number. Most of that cancels out
//! between lanes. So a value has two bases: that of the numbers, and that of their differences.

use std::array;
use std::rc::Rc;

use super::basis::Basis;
use crate::model::{Op, WARP_LANES};

pub type Numbers = [u32; WARP_LANES];

/// A bit for each lane.
pub type LaneSet = u32;

pub fn lanes_in(set: LaneSet) -> impl Iterator<Item = usize> + Clone {
    (0..WARP_LANES).filter(move |lane| set >> lane & 1 == 1)
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Spread {
    Same(u32),
    /// At least two of them differ.
    Each(Rc<Numbers>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    spread: Spread,
    /// What the numbers rest on. It includes `pattern`.
    pub basis: Basis,
    /// What the differences between lanes rest on. With `Basis::DATA`, the numbers mean nothing.
    pub pattern: Basis,
}

impl Value {
    pub const UNKNOWN: Value = Value {
        spread: Spread::Same(0),
        basis: Basis::DATA,
        pattern: Basis::DATA,
    };
    /// The same in all lanes, but not known. Its sample is 0, which is aligned to anything.
    pub const UNKNOWN_UNIFORM: Value = Value::uniform(0, Basis::DATA);

    pub const fn uniform(number: u32, basis: Basis) -> Value {
        Value {
            spread: Spread::Same(number),
            basis,
            pattern: Basis::empty(),
        }
    }

    pub fn new(numbers: Numbers, basis: Basis, pattern: Basis) -> Value {
        let spread = if numbers == [numbers[0]; WARP_LANES] {
            Spread::Same(numbers[0])
        } else {
            Spread::Each(Rc::new(numbers))
        };
        Value {
            spread,
            basis: basis | pattern,
            pattern,
        }
    }

    /// The predicate that holds in these lanes.
    pub fn true_in(lanes: LaneSet, basis: Basis, pattern: Basis) -> Value {
        Value::new(array::from_fn(|lane| lanes >> lane & 1), basis, pattern)
    }

    /// Whether it is known how the lanes differ.
    pub fn is_known(&self) -> bool {
        !self.pattern.contains(Basis::DATA)
    }

    /// Whether the lanes' numbers differ, with these samples.
    pub fn varies(&self) -> bool {
        matches!(self.spread, Spread::Each(_))
    }

    pub fn numbers(&self) -> Numbers {
        match &self.spread {
            Spread::Same(number) => [*number; WARP_LANES],
            Spread::Each(numbers) => **numbers,
        }
    }

    pub fn has_same_numbers(&self, other: &Value) -> bool {
        self.is_known() && other.is_known() && self.spread == other.spread
    }

    /// The lanes in which it is not 0.
    pub fn true_lanes(&self) -> LaneSet {
        match &self.spread {
            Spread::Same(0) => 0,
            Spread::Same(_) => LaneSet::MAX,
            Spread::Each(numbers) => {
                let mut lanes = 0;
                for (lane, &number) in numbers.iter().enumerate() {
                    lanes |= u32::from(number != 0) << lane;
                }
                lanes
            }
        }
    }

    /// Whether the two differ by the same amount in every lane.
    pub fn is_parallel_to(&self, other: &Value) -> bool {
        if !self.is_known() || !other.is_known() {
            return false;
        }
        match (&self.spread, &other.spread) {
            (Spread::Same(_), Spread::Same(_)) => true,
            (Spread::Each(ours), Spread::Each(theirs)) => {
                let gaps: Numbers = array::from_fn(|lane| ours[lane].wrapping_sub(theirs[lane]));
                gaps == [gaps[0]; WARP_LANES]
            }
            _ => false,
        }
    }

    pub fn resting_on(mut self, basis: Basis, pattern: Basis) -> Value {
        self.basis |= basis | pattern;
        self.pattern |= pattern;
        self
    }

    pub fn apply(op: Op, a: &Value, b: &Value, c: &Value) -> Value {
        if op == Op::Select {
            return Value::select(a, b, c);
        }
        let basis = a.basis | b.basis | c.basis;
        let mut pattern = a.pattern | b.pattern | c.pattern;
        if let (&Spread::Same(a), &Spread::Same(b), &Spread::Same(c)) =
            (&a.spread, &b.spread, &c.spread)
        {
            return Value::uniform(op.apply(a, b, c), basis).resting_on(basis, pattern);
        }
        pattern |= match op {
            // What all lanes share stays shared.
            Op::Add | Op::Subtract => Basis::empty(),
            Op::Multiply if !a.varies() => as_factor(a),
            Op::Multiply | Op::ShiftLeft if !b.varies() => as_factor(b),
            Op::Multiply => basis | (a.basis & b.basis).as_stride(),
            Op::ShiftRight(_) if !b.varies() => basis | b.basis.as_stride(),
            Op::FunnelLeft | Op::FunnelRight(_) if !c.varies() => basis | c.basis.as_stride(),
            Op::Equal if !a.is_parallel_to(b) => basis | Basis::EQUALITY,
            _ => basis,
        };
        if pattern.contains(Basis::DATA) {
            return Value::UNKNOWN;
        }
        let numbers = op.apply_to_lanes(&a.numbers(), &b.numbers(), &c.numbers());
        Value::new(numbers, basis, pattern)
    }

    pub fn select(predicate: &Value, if_true: &Value, if_false: &Value) -> Value {
        let both_bases = if_true.basis | if_false.basis;
        let both_patterns = if_true.pattern | if_false.pattern;
        // Two unknown numbers have the same sample, and need not be the same.
        if if_true.has_same_numbers(if_false) && !both_bases.contains(Basis::DATA) {
            return if_true.clone().resting_on(both_bases, both_patterns);
        }
        if predicate.varies() {
            let basis = predicate.basis | both_bases;
            if basis.contains(Basis::DATA) {
                return Value::UNKNOWN;
            }
            let sides = [if_true.numbers(), if_false.numbers()];
            let numbers = Op::Select.apply_to_lanes(&predicate.numbers(), &sides[0], &sides[1]);
            return Value::new(numbers, basis, basis);
        }
        let mut picked = match predicate.true_lanes() {
            0 => if_false.clone(),
            _ => if_true.clone(),
        };
        if predicate.basis.contains(Basis::DATA) {
            picked = picked.resting_on(both_bases, both_patterns);
        }
        if if_true.is_parallel_to(if_false) {
            picked.resting_on(predicate.basis, predicate.pattern)
        } else if if_true.is_known() && if_false.is_known() && if_true.varies() == if_false.varies()
        {
            picked.resting_on(predicate.basis, predicate.basis.as_stride())
        } else {
            picked.resting_on(predicate.basis, predicate.basis)
        }
    }

    /// What each lane reads from the lane that it names.
    pub fn read_from(&self, lane: &Value) -> Value {
        if self.is_known() && !self.varies() {
            return self.clone();
        }
        let basis = self.basis | lane.basis;
        if lane.is_known() && !lane.varies() {
            let number = self.numbers()[lane.numbers()[0] as usize % WARP_LANES];
            return Value::uniform(number, basis).resting_on(basis, lane.pattern);
        }
        let numbers = self.numbers();
        let read = lane.numbers().map(|it| numbers[it as usize % WARP_LANES]);
        Value::new(read, basis, self.pattern | lane.basis)
    }
}

/// What a factor that all lanes share adds to the pattern of a product.
fn as_factor(factor: &Value) -> Basis {
    if factor.basis.intersects(Basis::SAMPLES) {
        factor.basis.as_stride() | Basis::SCALED
    } else {
        factor.basis.as_stride()
    }
}
