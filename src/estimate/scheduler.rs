//! One of a multiprocessor's four schedulers: which of its warps issues next, and when its pipes and queues have room.

use std::collections::VecDeque;

use strum::EnumCount;

use super::ops::Gate;
use crate::model::timeline::Reason;

pub const NEVER: u64 = u64::MAX;
/// The issue slots that arithmetic loses to the dispatcher, in 256ths for each instruction. It is fitted.
const LOST_SLOTS: u32 = 36;

/// What a scheduler looks at to pick a warp.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub ready: u64,
    pub gates: [Gate; 2],
}

impl Candidate {
    pub const IDLE: Candidate = Candidate {
        ready: NEVER,
        gates: [Gate::Open; 2],
    };
}

#[derive(Default)]
pub struct Scheduler {
    pub candidates: Vec<Candidate>,
    /// The next issue and its candidate.
    pub next: (u64, usize),
    pub shut_cycles: [u64; Gate::COUNT],
    /// When the unit behind a queue is free.
    pub unit_free: [u64; Gate::COUNT],
    pub next_access: f64,
    /// The positions of the candidates, the one that has waited longest first.
    queue: Vec<u8>,
    now: u64,
    kept: Option<usize>,
    opens_at: [u64; Gate::COUNT],
    /// When each entry of a queue leaves it.
    queues: [VecDeque<u64>; Gate::COUNT],
    lost_slots: u32,
    /// The slots that it has lost so far.
    dispatch_cycles: u64,
}

impl Scheduler {
    fn can_issue_at(&self, candidate: &Candidate) -> u64 {
        let [first, second] = candidate.gates;
        let opens_at = self.opens_at[first as usize].max(self.opens_at[second as usize]);
        candidate.ready.max(self.now).max(opens_at)
    }

    /// It keeps its warp until that yields or has to wait, and then takes the one that has waited longest.
    pub fn pick(&mut self) {
        if let Some(kept) = self.kept
            && self.can_issue_at(&self.candidates[kept]) == self.now
        {
            self.next = (self.now, kept);
            return;
        }
        self.next = (NEVER, 0);
        for &position in &self.queue {
            let time = self.can_issue_at(&self.candidates[usize::from(position)]);
            if time < self.next.0 {
                self.next = (time, position.into());
                if time == self.now {
                    break;
                }
            }
        }
    }

    /// Puts a warp behind all the others.
    pub fn send_to_back(&mut self, position: usize) {
        let position = position as u8;
        // Those behind it move up. A new warp is not found, and leaves the first one over.
        let mut moving = position;
        for slot in self.queue.iter_mut().rev() {
            moving = std::mem::replace(slot, moving);
            if moving == position {
                return;
            }
        }
        self.queue.insert(0, moving);
    }

    /// `kept` is the warp, unless it yields.
    pub fn take_slot(&mut self, now: u64, kept: Option<usize>, is_arithmetic: bool) {
        self.now = now + 1;
        self.kept = kept;
        if is_arithmetic {
            self.lost_slots += LOST_SLOTS;
            if self.lost_slots >= 256 {
                self.lost_slots -= 256;
                self.now += 1;
                self.dispatch_cycles += 1;
            }
        }
    }

    /// Splits the time from a warp's being ready until `now`, by the share of the time for which its gate was shut.
    pub fn reasons_for_wait(
        &self,
        position: usize,
        now: u64,
        shut_share: f32,
    ) -> [(Reason, f32); 3] {
        let candidate = self.candidates[position];
        let waited = (now - candidate.ready) as f32;
        let surely_shut = if self.now <= candidate.ready {
            waited
        } else {
            0.0
        };
        let throttled = (waited * shut_share).clamp(surely_shut, waited);
        let dispatch = (waited - throttled) * self.dispatch_cycles as f32 / now as f32;
        [
            (candidate.gates[0].reason(), throttled),
            (Reason::DispatchStall, dispatch),
            (Reason::NotSelected, waited - throttled - dispatch),
        ]
    }

    pub fn shut(&mut self, gate: Gate, now: u64, until: u64) {
        self.shut_cycles[gate as usize] += until.saturating_sub(now + 1);
        self.opens_at[gate as usize] = until;
    }

    /// The entries are fitted.
    pub fn enqueue(&mut self, gate: Gate, now: u64, leaves_at: u64) {
        let entries = match gate {
            Gate::GlobalQueue => 10,
            Gate::SharedQueue => 6,
            _ => 4,
        };
        let queue = &mut self.queues[gate as usize];
        queue.push_back(leaves_at);
        if queue.len() >= entries
            && let Some(oldest) = queue.pop_front()
        {
            self.shut(gate, now, oldest);
        }
    }
}
