//! Walks from an instruction to the writers and the readers of one register's value.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Analysis;
use super::cfg::BlockId;
use crate::model::{InstId, Reg};

/// The call that a search entered a subroutine through, so that it leaves the same way.
/// Only the innermost is kept, which bounds the search under recursion.
type Site = Option<BlockId>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Writers {
    /// Nearest first.
    pub insts: Vec<InstId>,
    /// Some path from the entry has no write that is sure to happen.
    pub from_entry: bool,
}

/// The instructions whose write of `reg` can be what it holds just before `at`.
pub fn writers(analysis: &Analysis, at: InstId, reg: Reg) -> Writers {
    let Analysis { kernel, cfg, .. } = analysis;
    let mut found = Writers::default();
    let (mut seen, mut listed) = (FxHashSet::default(), FxHashSet::default());
    let mut pending: VecDeque<(BlockId, InstId, Site)> = VecDeque::from([(cfg.block_of(at), at, None)]);
    'paths: while let Some((id, end, site)) = pending.pop_front() {
        let block = &cfg.blocks[id];
        for at in (block.insts.start..end).rev().filter(|&at| kernel.insts[at].writes_reg(reg)) {
            found.insts.extend(listed.insert(at).then_some(at));
            if kernel.insts[at].guard.is_none() {
                continue 'paths;
            }
        }
        found.from_entry |= id == 0 || block.runs_after.is_empty();
        for &before in &block.runs_after {
            let earlier = &cfg.blocks[before];
            let site = match site {
                Some(site) if earlier.callee == Some(id) && before != site => continue,
                _ if earlier.callee == Some(id) => None,
                _ if id > 0 && earlier.returns_from.contains(&(id - 1)) => Some(id - 1),
                site => site,
            };
            if seen.insert((before, site)) {
                pending.push_back((before, earlier.insts.end, site));
            }
        }
    }
    found
}

/// The instructions that can read what `reg` holds just after `at`, nearest first.
pub fn readers(analysis: &Analysis, at: InstId, reg: Reg) -> Vec<InstId> {
    let Analysis { kernel, cfg, .. } = analysis;
    let mut found = Vec::new();
    let (mut seen, mut listed) = (FxHashSet::default(), FxHashSet::default());
    let mut pending: VecDeque<(BlockId, InstId, Site)> = VecDeque::from([(cfg.block_of(at), at + 1, None)]);
    'paths: while let Some((id, start, site)) = pending.pop_front() {
        let block = &cfg.blocks[id];
        for (at, inst) in (start..).zip(&kernel.insts[start..block.insts.end]) {
            found.extend((inst.reads_reg(reg) && listed.insert(at)).then_some(at));
            if inst.guard.is_none() && inst.writes_reg(reg) {
                continue 'paths;
            }
        }
        for &next in &block.runs_next {
            let is_return = next > 0 && block.returns_from.contains(&(next - 1));
            let site = match site {
                Some(site) if is_return && next != site + 1 => continue,
                _ if is_return => None,
                _ if block.callee == Some(next) => Some(id),
                site => site,
            };
            if seen.insert((next, site)) {
                pending.push_back((next, cfg.blocks[next].insts.start, site));
            }
        }
    }
    found
}
