//! Picks, from an instruction's chain of inlined calls, the line that people would name it by.
//!
//! A *frame* is one inlined call of a function. The outermost line is often a launcher's, the same for
//! all of the kernel, and the innermost is an intrinsic's. The frame that holds a loop lies between them,
//! so it names the loop and the instructions in it. Code outside loops goes by the main loop's frame.

use index_vec::IndexVec;

use crate::analysis::facts::Facts;
use crate::model::{BlockId, InstId, LoopId, SourceLine};

/// How many inlined calls further in than usual a line is taken from. Outwards is negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FrameShift(pub isize);

impl FrameShift {
    pub const NONE: FrameShift = FrameShift(0);
}

/// The frame that holds a loop.
#[derive(Clone, Copy, Debug)]
struct Frame {
    /// An instruction of the loop, whose chain passes through the frame.
    witness: InstId,
    /// How many inlined calls lie between the kernel and the frame.
    depth: usize,
}

#[derive(Clone, Debug)]
pub struct Frames {
    /// `None` for a loop with no line info.
    of_loop: IndexVec<LoopId, Option<Frame>>,
}

impl Frames {
    pub fn of(facts: &Facts) -> Frames {
        let loops = facts.loops.all.indices();
        Frames {
            of_loop: loops.map(|id| frame_of_loop(facts, id)).collect(),
        }
    }

    pub fn line_of_loop<'a>(
        &self,
        facts: &'a Facts,
        id: LoopId,
        shift: FrameShift,
    ) -> Option<&'a SourceLine> {
        let frame = self.of_loop[id]?;
        let chain = facts.kernel.source_of(frame.witness);
        line_at_depth(chain, frame.depth.saturating_add_signed(shift.0))
    }

    pub fn line_of<'a>(
        &self,
        facts: &'a Facts,
        at: InstId,
        shift: FrameShift,
    ) -> Option<&'a SourceLine> {
        line_at_depth(facts.kernel.source_of(at), self.depth_of(facts, at, shift))
    }

    /// The line that the author would edit: the innermost one outside libraries. Where a library holds the
    /// whole kernel, it is the usual one.
    pub fn authors_line<'a>(&self, facts: &'a Facts, at: InstId) -> Option<&'a SourceLine> {
        let own = facts
            .kernel
            .source_of(at)
            .iter()
            .find(|it| !it.is_in_library());
        own.or_else(|| self.line_of(facts, at, FrameShift::NONE))
    }

    /// How many inlined calls deep the line that names an instruction lies.
    pub fn depth_of(&self, facts: &Facts, at: InstId, shift: FrameShift) -> usize {
        let deepest = facts.kernel.source_of(at).len().saturating_sub(1);
        self.usual_depth(facts, at)
            .saturating_add_signed(shift.0)
            .min(deepest)
    }

    /// The shift with which an instruction is named by its line at a depth.
    pub fn shift_to(&self, facts: &Facts, at: InstId, depth: usize) -> FrameShift {
        FrameShift(depth as isize - self.usual_depth(facts, at) as isize)
    }

    /// The shifts beyond which no name changes: the furthest out, and the furthest in.
    pub fn shift_limits(&self, facts: &Facts) -> (FrameShift, FrameShift) {
        let deepest_loop = self.of_loop.iter().flatten().map(|frame| frame.depth).max();
        let mut furthest_in = 0;
        for at in facts.kernel.code() {
            let deepest = facts.kernel.source_of(at).len().saturating_sub(1);
            if deepest > furthest_in {
                furthest_in = furthest_in.max(deepest - self.usual_depth(facts, at));
            }
        }
        let furthest_out = -(deepest_loop.unwrap_or(0) as isize);
        (FrameShift(furthest_out), FrameShift(furthest_in as isize))
    }

    fn usual_depth(&self, facts: &Facts, at: InstId) -> usize {
        let chain = facts.kernel.source_of(at);
        let mut around = facts.loops.around(facts.cfg.block_of(at));
        let working = around.find(|&id| facts.structure.is_working(id));
        let home = working.or(facts.structure.main_loop);
        match home.and_then(|id| self.of_loop[id]) {
            Some(frame) => {
                shared_depth(chain, facts.kernel.source_of(frame.witness)).min(frame.depth)
            }
            None => 0,
        }
    }
}

/// The innermost line, where the chain is not that deep.
fn line_at_depth(chain: &[SourceLine], depth: usize) -> Option<&SourceLine> {
    chain.get(chain.len().saturating_sub(depth + 1))
}

/// The depth of the deepest frame that two chains both pass through.
fn shared_depth(one: &[SourceLine], other: &[SourceLine]) -> usize {
    let (Some(one_calls), Some(other_calls)) = (one.get(1..), other.get(1..)) else {
        return 0;
    };
    let from_outside = one_calls.iter().rev().zip(other_calls.iter().rev());
    from_outside
        .take_while(|(ours, theirs)| ours == theirs)
        .count()
}

/// The deepest frame that most of a loop's instructions share with the branch that closes it. Without that
/// branch, a loop that spends most of its instructions in one call would be named after the callee.
fn frame_of_loop(facts: &Facts, id: LoopId) -> Option<Frame> {
    let kernel = &facts.kernel;
    if kernel.sources.is_empty() {
        return None;
    }
    let mut insts: Vec<InstId> = Vec::new();
    for &block in &facts.structure.bodies[id].own_blocks {
        insts.extend(facts.cfg.blocks[block].insts);
    }
    insts.retain(|&at| !kernel.source_of(at).is_empty());
    let closing = closing_branch(facts, id);
    let witness = if kernel.source_of(closing).is_empty() {
        *insts.last()?
    } else {
        closing
    };
    let chain = kernel.source_of(witness);
    let depth_with = |&at: &InstId| shared_depth(kernel.source_of(at), chain);
    let mut depths: Vec<usize> = insts.iter().map(depth_with).collect();
    depths.sort_unstable();
    // More than half of the instructions go at least as deep as the lower median.
    let depth = *depths.get(depths.len().saturating_sub(1) / 2)?;
    Some(Frame { witness, depth })
}

/// The branch back to the header. ptxas puts the slow part of a wait after the kernel's end, and where that
/// jumps back to the header it is no part of the loop's own control.
fn closing_branch(facts: &Facts, id: LoopId) -> InstId {
    let found = &facts.loops.all[id];
    let blocks = &facts.cfg.blocks;
    let is_after_wait = |block: BlockId| {
        let mut preds = blocks[block].preds.iter();
        let before = preds.find_map(|&pred| facts.loops.innermost(pred).filter(|&it| it != id));
        blocks[block].insts.len() == 1 && before.is_some_and(|it| facts.structure.is_wait(it))
    };
    let latches = blocks[found.header].preds.iter().copied();
    let own =
        latches.filter(|&pred| facts.loops.innermost(pred) == Some(id) && !is_after_wait(pred));
    blocks[own.max().unwrap_or(found.latch)].last()
}
