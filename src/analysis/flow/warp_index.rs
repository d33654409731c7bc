//! Whether a branch goes by the index of the warp within its block.

use crate::analysis::facts::Facts;
use crate::analysis::values::offsets::{Offset, Offsets};
use crate::isa::{self, IndexUse};
use crate::model::{Input, InstId, Reg, RegFile, Space, Step};

/// A warp's index takes a dozen instructions at most. A longer computation is something else.
const MAX_INSTS: usize = 48;

/// What a value depends on. One that is computed from several depends on the last of them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// Constants and the kernel's parameters.
    Constants,
    WarpIndex,
    ThreadIndex,
    /// The search ran out of steps.
    Unknown,
    Other,
}

/// `None` where the condition takes too many steps to follow.
pub fn decides(facts: &Facts, branch: InstId) -> Option<bool> {
    let mut walk = Walk {
        facts,
        insts_left: MAX_INSTS,
    };
    let origin = walk.origin_of_sources(branch);
    (origin != Origin::Unknown).then_some(origin == Origin::WarpIndex)
}

/// Goes back from an instruction through the writers of its sources.
struct Walk<'a> {
    facts: &'a Facts,
    insts_left: usize,
}

impl Walk<'_> {
    fn origin_of_sources(&mut self, at: InstId) -> Origin {
        let mut origin = Origin::Constants;
        for reg in self.facts.kernel.insts[at].uses().iter() {
            // AMD's mask of lanes is read by every vector instruction, and is no part of a value.
            if !reg.is_exec() && origin < Origin::Unknown {
                origin = origin.max(self.origin_of_register(at, reg));
            }
        }
        origin
    }

    fn origin_of_register(&mut self, at: InstId, reg: Reg) -> Origin {
        let writers = self.facts.ssa().writers(at, reg);
        let mut origin = match writers[..] {
            // An AMD kernel starts with the thread's index in v0.
            [] if reg == RegFile::Vector.first() => Origin::ThreadIndex,
            [] => Origin::Other,
            _ => Origin::Constants,
        };
        for writer in writers {
            origin = origin.max(self.origin_of_result(writer));
        }
        origin
    }

    fn origin_of_result(&mut self, at: InstId) -> Origin {
        let inst = &self.facts.kernel.insts[at];
        let loads_data = inst.effect.reads().is_some_and(|it| it != Space::ReadOnly);
        if loads_data || isa::is_poll(inst) {
            return Origin::Other;
        }
        if self.insts_left == 0 {
            return Origin::Unknown;
        }
        self.insts_left -= 1;
        match isa::index_use(inst) {
            IndexUse::ReadsThreadIndex => Origin::ThreadIndex,
            IndexUse::ReadsOtherState => Origin::Other,
            IndexUse::Logic if !self.masks_lane(at) => self.origin_of_sources(at),
            IndexUse::Computes => self.origin_of_sources(at),
            IndexUse::Logic | IndexUse::DropsLane => match self.origin_of_sources(at) {
                Origin::ThreadIndex => Origin::WarpIndex,
                origin => origin,
            },
        }
    }

    /// Whether a logic operation has constants that keep the lane's bits out of its result.
    fn masks_lane(&self, at: InstId) -> bool {
        let kernel = &self.facts.kernel;
        let Some(code) = isa::arithmetic(&kernel.insts[at], kernel.target) else {
            return false;
        };
        let Some(&Step::EachLane(op, inputs)) = code.steps.first() else {
            return false;
        };
        let mut offsets = Offsets::new(self.facts);
        op.drops_lane_bits(
            inputs.map(|input| match offsets.of_input(at, &code, input) {
                Offset::Constant(number) => Input::Number(number),
                _ => input,
            }),
        )
    }
}
