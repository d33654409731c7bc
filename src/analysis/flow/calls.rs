//! What each subroutine may overwrite.

use index_vec::index_vec;
use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use crate::model::{BlockId, Kernel, RegSet};

/// For the entry of each subroutine, all that it and its own callees may write.
#[derive(Debug)]
pub struct Clobbers(FxHashMap<BlockId, RegSet>);

impl Clobbers {
    pub fn of(kernel: &Kernel, cfg: &Cfg) -> Clobbers {
        let mut clobbers: FxHashMap<BlockId, RegSet> = FxHashMap::default();
        // The entry from which each block was last visited, so that no search has to clear the table.
        let mut visited_from = index_vec![None; cfg.blocks.len()];
        // Subroutines lie below their callers, so from the end, each finds its own callees done.
        for entry in cfg.callees().rev() {
            if clobbers.contains_key(&entry) {
                continue;
            }
            let mut written = RegSet::EMPTY;
            let mut pending = vec![entry];
            while let Some(id) = pending.pop() {
                if visited_from[id].replace(entry) == Some(entry) {
                    continue;
                }
                let block = &cfg.blocks[id];
                written |= kernel.defs_in(block.insts);
                pending.extend(&block.succs);
                match block.callee.and_then(|it| clobbers.get(&it)) {
                    Some(&by_callee) => written |= by_callee,
                    None => pending.extend(block.callee),
                }
            }
            clobbers.insert(entry, written);
        }
        Clobbers(clobbers)
    }

    pub fn of_callee(&self, entry: BlockId) -> &RegSet {
        &self.0[&entry]
    }
}
