//! Reads of LDS that come before any load into it can have arrived.
//!
//! Addresses are not compared, and a kernel may read one buffer while it fills another. So a read is
//! reported only where nothing else can have put data in LDS: on no path has a copy been waited for,
//! or a store been made.

use super::cover::Cover;
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::facts::Facts;
use crate::analysis::flow::cfg::Cfg;
use crate::model::{
    BlockId, CounterSet, Effect, Event, Extent, FlowKind, Inst, InstId, Kernel, Space,
};

/// What LDS holds. Where paths meet, the later of these states wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Contents {
    Nothing,
    /// Only what this copy, and any after it, are still bringing.
    Arriving {
        first_copy: InstId,
        cover: Cover,
    },
    MayHoldData,
}

/// Each read with the first copy that it should have waited for.
pub fn early_reads(kernel: &Kernel, cfg: &Cfg) -> Vec<(InstId, InstId)> {
    if !kernel.target.is_amd() || !kernel.insts.iter().any(is_copy_into_shared) {
        return Vec::new();
    }
    let has_stores = kernel.insts.iter().any(may_store_to_shared);
    let mut flow = ContentsFlow {
        kernel,
        cfg,
        others_may_store: has_stores || kernel.extent == Extent::Fragment,
    };
    let at_block_starts = dataflow::solve(cfg, &mut flow);
    let mut reads = Vec::new();
    for (block, mut contents) in cfg.blocks.iter().zip(at_block_starts) {
        for at in block.insts {
            if let Contents::Arriving { first_copy, .. } = contents
                && reads_shared(&kernel.insts[at])
            {
                reads.push((at, first_copy));
            }
            contents = flow.step(contents, at);
        }
    }
    reads
}

/// The reads of LDS at which a load into it may be in flight. They are right if they read another buffer.
pub fn reads_beside_copies(facts: &Facts) -> impl Iterator<Item = InstId> {
    let kernel = &facts.kernel;
    let mut counters = CounterSet::EMPTY;
    for copy in kernel.insts.iter().filter(|inst| is_copy_into_shared(inst)) {
        counters |= copy.scoreboard.signalled();
    }
    kernel.code().iter().filter(move |&at| {
        reads_shared(&kernel.insts[at]) && facts.waits.outstanding[at].intersects(counters)
    })
}

fn is_copy_into_shared(inst: &Inst) -> bool {
    matches!(inst.effect, Effect::Copy(_, Space::Shared))
}

fn reads_shared(inst: &Inst) -> bool {
    inst.effect == Effect::Load(Space::Shared)
}

fn may_store_to_shared(inst: &Inst) -> bool {
    let written = inst.effect.writes();
    !is_copy_into_shared(inst) && written.is_some_and(|space| space.may_alias(Space::Shared))
}

struct ContentsFlow<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
    /// Other waves may have stored to LDS by the time that a barrier is passed.
    others_may_store: bool,
}

impl ContentsFlow<'_> {
    fn step(&self, contents: Contents, at: InstId) -> Contents {
        let inst = &self.kernel.insts[at];
        let board = &inst.scoreboard;
        let may_fill = !board.is_known
            || inst.flow.kind == FlowKind::Call
            || may_store_to_shared(inst)
            || (inst.effect == Effect::Fence && self.others_may_store);
        match contents {
            _ if may_fill => Contents::MayHoldData,
            Contents::Nothing if is_copy_into_shared(inst) => match Cover::of(board, Event::Done) {
                Some(cover) => Contents::Arriving {
                    first_copy: at,
                    cover,
                },
                None => Contents::MayHoldData,
            },
            // One early read stands for those that follow it.
            Contents::Arriving { cover, .. }
                if cover.ended_by(board).is_some() || reads_shared(inst) =>
            {
                Contents::MayHoldData
            }
            // A copy on another counter could be waited for on its own.
            Contents::Arriving { cover, .. }
                if is_copy_into_shared(inst) && board.ends_in != Some(cover.queue) =>
            {
                Contents::MayHoldData
            }
            Contents::Arriving {
                first_copy,
                mut cover,
            } => {
                cover.age(board, u8::MAX - 1);
                Contents::Arriving { first_copy, cover }
            }
            _ => contents,
        }
    }
}

impl Dataflow for ContentsFlow<'_> {
    type State = Contents;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, block: BlockId) -> Contents {
        let is_first = self.cfg.blocks[block].insts.start == InstId::FIRST;
        if !is_first && self.cfg.is_entered_from_outside(self.kernel, block) {
            Contents::MayHoldData
        } else {
            Contents::Nothing
        }
    }

    fn transfer(&mut self, block: BlockId, contents: &mut Contents) {
        for at in self.cfg.blocks[block].insts {
            *contents = self.step(*contents, at);
        }
    }

    fn join(&mut self, _edge: Edge, output: &Contents, input: &mut Contents) -> bool {
        let joined = match (*input, *output) {
            (Contents::Nothing, other) | (other, Contents::Nothing) => other,
            (ours, theirs) if ours == theirs => ours,
            _ => Contents::MayHoldData,
        };
        let has_changed = joined != *input;
        *input = joined;
        has_changed
    }
}
