//! What each instruction computes, read from its operands once. A walk passes most of them many times.

use std::cell::OnceCell;

use index_vec::{IndexVec, index_vec};

use crate::isa;
use crate::model::{Arithmetic, InstId, Kernel, MemoryAccess};

pub struct Formulas<'a> {
    kernel: &'a Kernel,
    results: IndexVec<InstId, OnceCell<Option<Box<Arithmetic>>>>,
    accesses: IndexVec<InstId, OnceCell<Box<[MemoryAccess]>>>,
}

impl<'a> Formulas<'a> {
    pub fn of(kernel: &'a Kernel) -> Formulas<'a> {
        Formulas {
            kernel,
            results: index_vec![OnceCell::new(); kernel.insts.len()],
            accesses: index_vec![OnceCell::new(); kernel.insts.len()],
        }
    }

    /// `None` for an instruction that is not followed.
    pub fn arithmetic(&self, at: InstId) -> Option<&Arithmetic> {
        let read = || isa::arithmetic(&self.kernel.insts[at], self.kernel.target).map(Box::new);
        self.results[at].get_or_init(read).as_deref()
    }

    pub fn memory_accesses(&self, at: InstId) -> &[MemoryAccess] {
        let read = || {
            isa::memory_accesses(&self.kernel.insts[at])
                .into_iter()
                .collect()
        };
        self.accesses[at].get_or_init(read)
    }
}
