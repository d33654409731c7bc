//! Which instruction made the value that each spill stores.

use rustc_hash::FxHashMap;

use super::def_use;
use super::stack::SpillKind;
use crate::analysis::facts::Facts;
use crate::model::{InstId, Kernel, Reg, RegSet, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Zero,
    /// Nothing in the kernel writes the register before the store.
    Caller,
    Writer(InstId),
}

#[derive(Debug)]
pub struct SpillOrigins {
    writers: FxHashMap<(InstId, Reg), Option<InstId>>,
}

impl SpillOrigins {
    pub fn of(facts: &Facts) -> SpillOrigins {
        let mut stored = Vec::new();
        for spill in &facts.spills.all {
            if spill.kind == SpillKind::Store
                && let Some(data) = stored_register(&facts.kernel, spill.at)
            {
                stored.push((spill.at, data));
            }
        }
        SpillOrigins {
            writers: def_use::writer_of_each(facts, stored.into_iter()),
        }
    }

    pub fn of_store(&self, kernel: &Kernel, store: InstId) -> Origin {
        let Some(data) = stored_register(kernel, store) else {
            return Origin::Zero;
        };
        match self.writers.get(&(store, data)) {
            Some(&Some(writer)) => Origin::Writer(writer),
            _ => Origin::Caller,
        }
    }
}

/// `None` for the zero register, which is the only data that counts as no read.
fn stored_register(kernel: &Kernel, store: InstId) -> Option<Reg> {
    let data = kernel.insts[store].accesses.iter().find(|access| {
        access.role == Role::Read
            && RegSet::PRESSURE.contains(access.first)
            && Some(access.first) != kernel.target.stack_pointer()
    });
    Some(data?.first)
}
