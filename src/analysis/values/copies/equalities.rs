//! Which registers are known to hold the same value, always or in the lanes that pass a guard.

use index_vec::IndexVec;

use super::classes::Classes;
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::cfg::Cfg;
use crate::model::{BlockId, Guard, Inst, Kernel, RegSet, Unit};

/// The classes that hold in the lanes that pass a guard.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Guarded {
    guard: Guard,
    classes: Classes,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Equalities {
    always: Classes,
    /// For the guards of recent copies, until their predicates are rewritten.
    guarded: Vec<Guarded>,
}

impl Equalities {
    /// What holds at the start of each block, on every path to it.
    pub fn at_block_starts(kernel: &Kernel, cfg: &Cfg) -> IndexVec<BlockId, Equalities> {
        let solved = dataflow::solve(cfg, &mut CopyPropagation { kernel, cfg });
        solved.into_iter().map(Option::unwrap_or_default).collect()
    }

    pub fn in_all_lanes(&self) -> &Classes {
        &self.always
    }

    /// The classes in the lanes that pass `guard`, or in all lanes where there is none.
    pub fn under(&self, guard: Option<Guard>) -> &Classes {
        match self.guarded.iter().find(|known| Some(known.guard) == guard) {
            Some(known) => &known.classes,
            None => &self.always,
        }
    }

    /// Turns what holds before an operation into what holds after it.
    pub fn step(&mut self, inst: &Inst) {
        if inst.unit == Unit::Unknown {
            *self = Equalities::default();
        } else if inst.may_add_lanes() {
            // The lanes that come back on took no part in the copies.
            self.always.forget_all(&RegSet::MASKED);
        }
        if inst.copies.is_some()
            && let Some(guard) = inst.guard
            && !self.guarded.iter().any(|known| known.guard == guard)
        {
            self.guarded.push(Guarded {
                guard,
                classes: self.always.clone(),
            });
        }
        self.always.step(inst, None);
        self.guarded.retain(|known| match known.guard {
            Guard::If(predicate, _) => !inst.writes_reg(predicate),
            Guard::Never => false,
        });
        for known in &mut self.guarded {
            known.classes.step(inst, Some(known.guard));
        }
    }

    /// What holds on both paths. No guard is added to those of `self`, so that repeated meets end.
    fn meet(&self, other: &Equalities) -> Equalities {
        let always = self.always.meet(&other.always);
        let mut guarded = Vec::new();
        for ours in &self.guarded {
            let classes = ours.classes.meet(other.under(Some(ours.guard)));
            if classes != always {
                guarded.push(Guarded {
                    guard: ours.guard,
                    classes,
                });
            }
        }
        Equalities { always, guarded }
    }
}

/// The lattice is partitions of the registers. It starts at `None`, for a block that no path has
/// reached, and a join can only split classes, down to `Equalities::default()`, where nothing is known.
struct CopyPropagation<'a> {
    kernel: &'a Kernel,
    cfg: &'a Cfg,
}

impl Dataflow for CopyPropagation<'_> {
    type State = Option<Equalities>;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, block: BlockId) -> Option<Equalities> {
        if self.cfg.is_entered_from_outside(self.kernel, block) {
            return Some(Equalities::default());
        }
        None
    }

    fn transfer(&mut self, block: BlockId, state: &mut Option<Equalities>) {
        let Some(equalities) = state else {
            return;
        };
        for inst in self.kernel.insts_in(self.cfg.blocks[block].insts) {
            for operation in inst.operations() {
                equalities.step(operation);
            }
        }
    }

    fn join(
        &mut self,
        _: Edge,
        output: &Option<Equalities>,
        input: &mut Option<Equalities>,
    ) -> bool {
        let Some(output) = output else {
            return false;
        };
        let joined = match input {
            Some(known) => known.meet(output),
            None => output.clone(),
        };
        let changed = input.as_ref() != Some(&joined);
        *input = Some(joined);
        changed
    }
}
