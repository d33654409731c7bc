//! What each instruction computes, read from its operands once. A walk passes most of them many times.

use std::cell::OnceCell;

use crate::isa;
use crate::model::{Arithmetic, IdRange, Input, InstId, Kernel, MemoryAccess};

type Cached<T> = OnceCell<Option<Box<T>>>;

pub struct Formulas<'a> {
    kernel: &'a Kernel,
    first: InstId,
    results: Vec<Cached<Arithmetic>>,
    conditions: Vec<Cached<(Arithmetic, Input)>>,
    accesses: Vec<OnceCell<Box<[MemoryAccess]>>>,
}

impl<'a> Formulas<'a> {
    pub fn of(kernel: &'a Kernel) -> Formulas<'a> {
        Formulas::within(kernel, kernel.inst_ids())
    }

    pub fn within(kernel: &'a Kernel, insts: IdRange<InstId>) -> Formulas<'a> {
        Formulas {
            kernel,
            first: insts.start,
            results: vec![OnceCell::new(); insts.len()],
            conditions: vec![OnceCell::new(); insts.len()],
            accesses: vec![OnceCell::new(); insts.len()],
        }
    }

    /// `None` for an instruction that is not followed.
    pub fn arithmetic(&self, at: InstId) -> Option<&Arithmetic> {
        let read = || isa::arithmetic(&self.kernel.insts[at], self.kernel.target).map(Box::new);
        self.results[at.index() - self.first.index()]
            .get_or_init(read)
            .as_deref()
    }

    /// The steps, and the predicate that holds in the lanes that take the branch.
    pub fn branch_condition(&self, at: InstId) -> Option<&(Arithmetic, Input)> {
        let read = || isa::branch_condition(&self.kernel.insts[at]).map(Box::new);
        self.conditions[at.index() - self.first.index()]
            .get_or_init(read)
            .as_deref()
    }

    pub fn memory_accesses(&self, at: InstId) -> &[MemoryAccess] {
        let read = || {
            isa::memory_accesses(&self.kernel.insts[at])
                .into_iter()
                .collect()
        };
        self.accesses[at.index() - self.first.index()].get_or_init(read)
    }
}
