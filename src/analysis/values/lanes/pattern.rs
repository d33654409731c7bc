//! The simple ways in which numbers go from lane to lane.

use super::traffic::Prediction;

/// How numbers go from lane to lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    OneLane,
    /// Each lane has this much more than the one before. With 0, all have the same.
    Stride(i32),
    /// A stride within each group of lanes, and another from one group's start to the next.
    Groups {
        lanes: usize,
        stride: i32,
        jump: i32,
    },
    Irregular,
}

impl Pattern {
    /// Takes the active lanes in order.
    pub fn of(numbers: &[u32], lanes: impl Iterator<Item = usize>) -> Pattern {
        let numbers: Vec<u32> = lanes.map(|lane| numbers[lane]).collect();
        if numbers.len() < 2 {
            return Pattern::OneLane;
        }
        let gap = |from: usize, to: usize| numbers[to].wrapping_sub(numbers[from]) as i32;
        let stride = gap(0, 1);
        let Some(lanes) = (2..numbers.len()).find(|&it| gap(it - 1, it) != stride) else {
            return Pattern::Stride(stride);
        };
        let jump = gap(0, lanes);
        let is_regular = (lanes..numbers.len()).all(|it| gap(it - lanes, it) == jump);
        if is_regular {
            Pattern::Groups {
                lanes,
                stride,
                jump,
            }
        } else {
            Pattern::Irregular
        }
    }
}

impl Prediction {
    pub fn lane_pattern(&self) -> Pattern {
        Pattern::of(&self.example.addresses, self.example.active_lanes())
    }
}
