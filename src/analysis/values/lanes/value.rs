//! One register across a warp: a number for each lane, and what those numbers rest on.
//!
//! What is not known, such as a pointer or a size, is given a sample number. Most of that cancels out
//! between lanes. So a value has two bases: that of the numbers, and that of their differences.

use std::array;
use std::rc::Rc;

use super::basis::Basis;
use crate::model::{LaneNumbers, LaneSet, Op, WARP_LANES};

/// A warp is one such group of lanes, and a wave of 64 is two.
type Group = [u32; WARP_LANES];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Spread {
    Same(u32),
    /// At least two of them differ.
    Each(Rc<[Group]>),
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

    /// `width` is the number of lanes.
    pub fn by_lane(
        width: usize,
        number: impl Fn(usize) -> u32,
        basis: Basis,
        pattern: Basis,
    ) -> Value {
        let group = |group: usize| array::from_fn(|lane| number(group * WARP_LANES + lane));
        Value::by_group(width, group, basis, pattern)
    }

    fn by_group(
        width: usize,
        group: impl Fn(usize) -> Group,
        basis: Basis,
        pattern: Basis,
    ) -> Value {
        let groups: Rc<[Group]> = (0..width / WARP_LANES).map(group).collect();
        let first = groups[0][0];
        let spread = if groups.iter().all(|it| *it == [first; WARP_LANES]) {
            Spread::Same(first)
        } else {
            Spread::Each(groups)
        };
        Value {
            spread,
            basis: basis | pattern,
            pattern,
        }
    }

    /// The predicate that holds in these lanes.
    pub fn true_in(lanes: LaneSet, width: usize, basis: Basis, pattern: Basis) -> Value {
        if lanes == 0 || lanes == LaneSet::MAX {
            return Value::uniform(lanes as u32 & 1, basis).resting_on(basis, pattern);
        }
        Value::by_lane(width, |lane| (lanes >> lane) as u32 & 1, basis, pattern)
    }

    /// An operation on values of which at least one varies.
    fn combined(op: Op, [a, b, c]: [&Value; 3], basis: Basis, pattern: Basis) -> Value {
        let width = a.width().max(b.width()).max(c.width());
        let group = |it| op.apply_to_lanes(&a.group(it), &b.group(it), &c.group(it));
        Value::by_group(width, group, basis, pattern)
    }

    /// 0 where it does not vary.
    fn width(&self) -> usize {
        match &self.spread {
            Spread::Same(_) => 0,
            Spread::Each(groups) => groups.len() * WARP_LANES,
        }
    }

    fn group(&self, position: usize) -> Group {
        match &self.spread {
            Spread::Same(number) => [*number; WARP_LANES],
            Spread::Each(groups) => groups[position],
        }
    }

    /// Whether it is known how the lanes differ.
    pub fn is_known(&self) -> bool {
        !self.pattern.contains(Basis::DATA)
    }

    /// Whether the lanes' numbers differ, with these samples.
    pub fn varies(&self) -> bool {
        matches!(self.spread, Spread::Each(_))
    }

    /// A lane past the last counts round from the first again.
    pub fn in_lane(&self, lane: usize) -> u32 {
        match &self.spread {
            Spread::Same(number) => *number,
            Spread::Each(groups) => groups.as_flattened()[lane & (self.width() - 1)],
        }
    }

    pub fn numbers(&self, width: usize) -> LaneNumbers {
        match &self.spread {
            Spread::Same(number) => LaneNumbers::from_elem(*number, width),
            Spread::Each(groups) => LaneNumbers::from_slice(groups.as_flattened()),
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
            Spread::Each(groups) => {
                let mut lanes = 0;
                for (lane, &number) in groups.as_flattened().iter().enumerate() {
                    lanes |= LaneSet::from(number != 0) << lane;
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
                let gap = ours[0][0].wrapping_sub(theirs[0][0]);
                let mut pairs = ours.as_flattened().iter().zip(theirs.as_flattened());
                pairs.all(|(ours, theirs)| ours.wrapping_sub(*theirs) == gap)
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
        Value::combined(op, [a, b, c], basis, pattern)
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
            return Value::combined(Op::Select, [predicate, if_true, if_false], basis, basis);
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
            let number = self.in_lane(lane.in_lane(0) as usize);
            return Value::uniform(number, basis).resting_on(basis, lane.pattern);
        }
        let width = self.width().max(lane.width()).max(WARP_LANES);
        let read = |own| self.in_lane(lane.in_lane(own) as usize);
        Value::by_lane(width, read, basis, self.pattern | lane.basis)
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
