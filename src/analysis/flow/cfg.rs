//! Basic blocks and subroutines. Blocks stay in address order, and none is dropped.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use super::depth_first::DepthFirstTree;
use crate::model::{BlockId, Caveat, Extent, FlowKind, IdRange, InstId, Kernel};

pub type Edges = SmallVec<[BlockId; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Reachable,
    Unreachable,
    /// Filler after the last real instruction.
    Padding,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub insts: IdRange<InstId>,
    /// Edges within a subroutine, in address order: a call's successor is its return point.
    pub succs: Edges,
    pub preds: Edges,
    /// Interprocedural edges: the blocks that really run next and before, through calls and returns.
    pub interproc_succs: Edges,
    pub interproc_preds: Edges,
    /// The entry of the subroutine that the block's last instruction calls.
    pub callee: Option<BlockId>,
    /// For a block that returns, the blocks whose calls it can return from, in address order.
    pub returns_from: Edges,
    pub reach: Reach,
    /// Control enters here from outside the graph, or through a call.
    pub is_entry: bool,
}

impl Block {
    /// A block of one instruction, with no edges yet.
    fn starting_at(kernel: &Kernel, at: InstId) -> Block {
        Block {
            insts: IdRange::single(at),
            succs: Edges::new(),
            preds: Edges::new(),
            interproc_succs: Edges::new(),
            interproc_preds: Edges::new(),
            callee: None,
            returns_from: Edges::new(),
            reach: if at < kernel.padding_from {
                Reach::Unreachable
            } else {
                Reach::Padding
            },
            is_entry: at == InstId::FIRST,
        }
    }

    pub fn last(&self) -> InstId {
        self.insts.end - 1
    }

    pub fn has_succ(&self, other: BlockId) -> bool {
        self.succs.binary_search(&other).is_ok()
    }

    /// Whether `next` follows a call that this block can return from.
    pub fn returns_to(&self, next: BlockId) -> bool {
        next.previous()
            .is_some_and(|call| self.returns_from.binary_search(&call).is_ok())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Cfg {
    pub blocks: IndexVec<BlockId, Block>,
    /// Every block in reverse postorder: each before its successors, but for back edges.
    pub order: Vec<BlockId>,
    /// The position of each block in that.
    pub rank: IndexVec<BlockId, usize>,
    pub(super) tree: DepthFirstTree,
    block_of: IndexVec<InstId, BlockId>,
}

impl Cfg {
    pub fn of(kernel: &Kernel) -> Cfg {
        let mut cfg = Cfg::default();
        cfg.split_into_blocks(kernel);
        cfg.connect_successors(kernel);
        cfg.connect_returns(kernel);
        cfg.connect_predecessors();
        cfg.mark_reach(kernel);
        cfg.tree = DepthFirstTree::of(&cfg.entries(), |it| &cfg.blocks[it].succs);
        cfg.order = cfg.tree.postorder.iter().rev().copied().collect();
        cfg.rank = index_vec![0; cfg.blocks.len()];
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block] = position;
        }
        debug_assert!(cfg.blocks_tile(kernel));
        debug_assert!(cfg.edges_are_symmetric());
        debug_assert_eq!(cfg.order.len(), cfg.blocks.len());
        cfg
    }

    pub fn block_of(&self, at: InstId) -> BlockId {
        self.block_of[at]
    }

    pub fn block_around(&self, at: InstId) -> &Block {
        &self.blocks[self.block_of(at)]
    }

    /// The block just below, which need not be a successor; `None` for the last.
    pub fn block_after(&self, id: BlockId) -> Option<BlockId> {
        (id + 1 < self.blocks.len()).then_some(id + 1)
    }

    /// The entry of the subroutine of each call.
    pub fn callees(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        self.blocks.iter().filter_map(|block| block.callee)
    }

    /// The blocks that call the subroutine which starts here.
    pub fn callers(&self, entry: BlockId) -> impl Iterator<Item = BlockId> {
        let preds = self.blocks[entry].interproc_preds.iter().copied();
        preds.filter(move |&pred| self.blocks[pred].callee == Some(entry))
    }

    /// Whether the last instruction of `from` names `to` as the target of a jump.
    pub fn jumps_to(&self, kernel: &Kernel, from: BlockId, to: BlockId) -> bool {
        let targets = kernel.insts[self.blocks[from].last()].flow.jump_targets();
        targets.binary_search(&self.blocks[to].insts.start).is_ok()
    }

    /// Whether control goes along an edge because its branch is taken. `None` where it does either way.
    pub fn is_taken(&self, kernel: &Kernel, from: BlockId, to: BlockId) -> Option<bool> {
        let flow = &kernel.insts[self.blocks[from].last()].flow;
        let jumps = self.jumps_to(kernel, from, to);
        let falls_through = flow.falls_through() && to == from + 1;
        (flow.kind != FlowKind::Call && !(jumps && falls_through)).then_some(jumps)
    }

    /// Whether code that is not in view can run just before a block.
    pub fn is_entered_from_outside(&self, kernel: &Kernel, id: BlockId) -> bool {
        let block = &self.blocks[id];
        if id == BlockId::FIRST {
            return true;
        }
        if kernel.extent == Extent::Fragment && kernel.labels.contains_key(&block.insts.start) {
            return true;
        }
        if !block.is_entry {
            return false;
        }
        // Unseen code that the kernel calls may call any of its subroutines in turn.
        self.callers(id).next().is_none() || kernel.caveats.contains(&Caveat::AbiCall)
    }

    /// Whether code that is not in view can run just after a block.
    pub fn leaves_view(&self, kernel: &Kernel, id: BlockId) -> bool {
        let block = &self.blocks[id];
        let flow = &kernel.insts[block.last()].flow;
        let returns_unseen = flow.kind == FlowKind::Return && block.returns_from.is_empty();
        let runs_off_the_end = flow.falls_through() && self.block_after(id).is_none();
        returns_unseen || flow.calls_unseen_code() || flow.leaves || runs_off_the_end
    }

    /// For each block, whether one of `starts` leads to it.
    pub fn reached<I: IntoIterator<Item = BlockId>>(
        &self,
        starts: impl Iterator<Item = BlockId>,
        next: impl Fn(BlockId) -> I,
    ) -> IndexVec<BlockId, bool> {
        let mut reached = index_vec![false; self.blocks.len()];
        let mut pending: Vec<BlockId> = starts.collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut reached[id], true) {
                pending.extend(next(id));
            }
        }
        reached
    }

    /// For each block, the nearest one that every path to it passes.
    pub fn dominators(&self) -> IndexVec<BlockId, Option<BlockId>> {
        self.tree
            .dominators(&self.entries(), |it| &self.blocks[it].preds)
    }

    /// For each block, the first one that every path from it passes, where the lanes that diverge at its branch meet again.
    pub fn post_dominators(&self, kernel: &Kernel) -> IndexVec<BlockId, Option<BlockId>> {
        // Lanes that a guarded exit ends are gone, and the others do not wait for them.
        let returns = |it: &Block| kernel.insts[it.last()].flow.kind == FlowKind::Return;
        let is_end = |it: &Block| it.succs.is_empty() || returns(it);
        let ends = self.blocks.iter().map(is_end).collect();
        let tree = DepthFirstTree::of(&ends, |it| &self.blocks[it].preds);
        tree.dominators(&ends, |it| &self.blocks[it].succs)
    }

    fn entries(&self) -> IndexVec<BlockId, bool> {
        self.blocks.iter().map(|it| it.is_entry).collect()
    }

    fn split_into_blocks(&mut self, kernel: &Kernel) {
        // A leader is the first instruction of a block.
        let mut is_leader = index_vec![false; kernel.insts.len() + 1];
        for (at, inst) in kernel.insts.iter_enumerated() {
            if inst.flow.ends_block() {
                is_leader[at + 1] = true;
                for &target in &inst.flow.targets {
                    is_leader[target] = true;
                }
            }
        }
        if kernel.extent == Extent::Fragment {
            for &at in kernel.labels.keys() {
                is_leader[at] = true;
            }
        }
        for at in kernel.inst_ids() {
            match self.blocks.last_mut() {
                Some(block) if !is_leader[at] => block.insts.end += 1,
                _ => {
                    self.blocks.push(Block::starting_at(kernel, at));
                }
            }
            self.block_of.push(self.blocks.last_idx());
        }
    }

    /// Adds the edges of jumps, fall-throughs and calls.
    fn connect_successors(&mut self, kernel: &Kernel) {
        for id in self.blocks.indices() {
            let flow = &kernel.insts[self.blocks[id].last()].flow;
            debug_assert!(flow.jump_targets().is_sorted());
            let mut succs: Edges = flow
                .jump_targets()
                .iter()
                .map(|&at| self.block_of(at))
                .collect();
            succs.extend(self.block_after(id).filter(|_| flow.falls_through()));
            succs.sort_unstable();
            succs.dedup();

            let callee = flow.callee().map(|at| self.block_of(at));
            let block = &mut self.blocks[id];
            // After a call that is always taken, only the callee leads on to the return point.
            if callee.is_none() || flow.conditional {
                block.interproc_succs = succs.clone();
            }
            block.interproc_succs.extend(callee);
            block.succs = succs;
            block.callee = callee;
        }
    }

    /// Adds an edge from each return of a subroutine to the block after each call of it.
    fn connect_returns(&mut self, kernel: &Kernel) {
        let mut calls_of: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for (id, block) in self.blocks.iter_enumerated() {
            if let Some(callee) = block.callee {
                calls_of.entry(callee).or_default().push(id);
            }
        }
        // Subroutines can share blocks, so each marks the blocks that it has seen with its own entry.
        let mut last_seen_from = index_vec![None; self.blocks.len()];
        for (entry, calls) in calls_of {
            self.blocks[entry].is_entry = true;
            let return_points: Vec<BlockId> = calls
                .iter()
                .filter_map(|&call| self.block_after(call))
                .collect();
            let mut pending = vec![entry];
            while let Some(id) = pending.pop() {
                if last_seen_from[id].replace(entry) == Some(entry) {
                    continue;
                }
                let block = &mut self.blocks[id];
                pending.extend(&block.succs);
                if kernel.insts[block.last()].flow.kind == FlowKind::Return {
                    block.returns_from.extend_from_slice(&calls);
                    block.interproc_succs.extend_from_slice(&return_points);
                }
            }
        }
        for block in &mut self.blocks {
            block.returns_from.sort_unstable();
        }
    }

    fn connect_predecessors(&mut self) {
        for id in self.blocks.indices() {
            for succ in self.blocks[id].succs.clone() {
                self.blocks[succ].preds.push(id);
            }
            for succ in self.blocks[id].interproc_succs.clone() {
                self.blocks[succ].interproc_preds.push(id);
            }
        }
    }

    /// Marks what the kernel's entry leads to, then makes an entry of each stretch that is left.
    fn mark_reach(&mut self, kernel: &Kernel) {
        let calls_unseen_code = |it: &Block| kernel.insts[it.last()].flow.calls_unseen_code();
        // A jump from outside a fragment, or a call through a pointer, can enter anywhere.
        let can_enter_anywhere =
            kernel.extent == Extent::Fragment || self.blocks.iter().any(calls_unseen_code);

        // Blocks with predecessors come last: one is a root only in a cycle that nothing leads to.
        let mut roots: Vec<BlockId> = self.blocks.indices().collect();
        roots.sort_by_key(|&id| id != BlockId::FIRST && !self.blocks[id].preds.is_empty());

        let mut visited = index_vec![false; self.blocks.len()];
        for root in roots {
            if visited[root] {
                continue;
            }
            self.blocks[root].is_entry = true;
            let is_reachable = root == BlockId::FIRST || can_enter_anywhere;
            let mut pending = vec![root];
            while let Some(id) = pending.pop() {
                if std::mem::replace(&mut visited[id], true) {
                    continue;
                }
                let block = &mut self.blocks[id];
                if is_reachable && block.reach != Reach::Padding {
                    block.reach = Reach::Reachable;
                }
                pending.extend(&block.succs);
                pending.extend(block.callee);
            }
        }
    }

    /// Whether every instruction is in exactly one block, and `block_of` names that block.
    fn blocks_tile(&self, kernel: &Kernel) -> bool {
        let mut next = InstId::FIRST;
        for (id, block) in self.blocks.iter_enumerated() {
            let owns_its_insts = block.insts.iter().all(|at| self.block_of(at) == id);
            if block.insts.start != next || block.insts.is_empty() || !owns_its_insts {
                return false;
            }
            next = block.insts.end;
        }
        next == kernel.insts.len()
    }

    /// Whether each edge is listed at both of its ends.
    fn edges_are_symmetric(&self) -> bool {
        self.edges_agree(|block| &block.succs, |block| &block.preds)
            && self.edges_agree(
                |block| &block.interproc_succs,
                |block| &block.interproc_preds,
            )
    }

    fn edges_agree(&self, succs: fn(&Block) -> &Edges, preds: fn(&Block) -> &Edges) -> bool {
        let mut outgoing = Vec::new();
        let mut incoming = Vec::new();
        for (id, block) in self.blocks.iter_enumerated() {
            outgoing.extend(succs(block).iter().map(|&succ| (id, succ)));
            incoming.extend(preds(block).iter().map(|&pred| (pred, id)));
        }
        outgoing.sort_unstable();
        incoming.sort_unstable();
        outgoing == incoming
    }
}
