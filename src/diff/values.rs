//! The values of a kernel in SSA form, and the definitions that each can come from.

use std::slice;

use index_vec::{IndexVec, define_index_type, index_vec};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use smallvec::{SmallVec, smallvec};

use crate::interrupt;
use crate::model::{Copied, InstId, Reg};

/// Where more definitions than this reach a use, only the first ones are compared.
pub const MAX_ORIGINS: usize = 32;

define_index_type! {
    pub struct ValueId = u32;
}

pub type Values = IndexVec<ValueId, Value>;

/// Which of the registers that an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Output {
    /// A register that the instruction names, counted from 0. Its number may change with the build.
    Explicit(u16),
    /// A fixed register that the instruction writes without naming it, such as SCC.
    Implicit(Reg),
}

/// A definition: where a value is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Inst(InstId, Output),
    Constant(Copied),
    /// What a register held when the code in view was entered. These sort last.
    LiveIn(Reg),
}

/// Sorted, and at most `MAX_ORIGINS` long.
pub type Origins = SmallVec<[Origin; 2]>;

#[derive(Clone, Debug)]
pub enum Value {
    Defined(Origin),
    /// The result of a plain move, `by`, which only passes on the value `source`.
    Copy {
        by: Origin,
        source: ValueId,
    },
    /// Any one of these, depending on the path by which control has come.
    Phi(SmallVec<[ValueId; 2]>),
}

/// What the origin of a copied value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    /// The move that wrote it.
    Keep,
    /// The origin of what was moved, as after copy propagation.
    SeeThrough,
}

/// For each value, the definitions that it can come from, through any number of phis.
pub struct OriginTable {
    /// Most values only pass on the origins of another, so they share its set.
    sets: Vec<Origins>,
    /// A position in `sets`.
    set_of: IndexVec<ValueId, usize>,
}

impl OriginTable {
    const EMPTY_SET: usize = 0;

    pub fn of(values: &Values, copies: Copies) -> OriginTable {
        let mut graph = DiGraph::<(), ()>::with_capacity(values.len(), values.len());
        for _ in values {
            graph.add_node(());
        }
        let node = |id: ValueId| NodeIndex::new(id.index());
        for (id, value) in values.iter_enumerated() {
            for &input in value.inputs(copies) {
                graph.add_edge(node(id), node(input), ());
            }
        }
        let mut table = OriginTable {
            sets: vec![Origins::new()],
            set_of: index_vec![OriginTable::EMPTY_SET; values.len()],
        };
        // Values that flow round a loop into each other have the same origins. Each such component
        // comes after those of its inputs.
        for component in kosaraju_scc(&graph) {
            interrupt::check();
            let members = component.iter().map(|it| ValueId::new(it.index()));
            let mut set = OriginTable::EMPTY_SET;
            for id in members.clone() {
                if let Some(origin) = values[id].own_origin(copies) {
                    set = table.add_set(smallvec![origin]);
                }
                for &input in values[id].inputs(copies) {
                    set = table.union(set, table.set_of[input]);
                }
            }
            for id in members {
                table.set_of[id] = set;
            }
        }
        table
    }

    pub fn get(&self, value: ValueId) -> &[Origin] {
        &self.sets[self.set_of[value]]
    }

    fn add_set(&mut self, set: Origins) -> usize {
        self.sets.push(set);
        self.sets.len() - 1
    }

    /// Takes and gives positions in `sets`.
    fn union(&mut self, one: usize, other: usize) -> usize {
        if one == other || other == OriginTable::EMPTY_SET {
            return one;
        }
        if one == OriginTable::EMPTY_SET {
            return other;
        }
        let mut all = [&self.sets[one][..], &self.sets[other]].concat();
        // This sort merges runs that are in order already.
        all.sort();
        all.dedup();
        all.truncate(MAX_ORIGINS);
        if all[..] == self.sets[one][..] {
            one
        } else if all[..] == self.sets[other][..] {
            other
        } else {
            self.add_set(Origins::from_slice(&all))
        }
    }
}

impl Value {
    /// The values whose origins this one takes over.
    fn inputs(&self, copies: Copies) -> &[ValueId] {
        match self {
            Value::Copy { source, .. } if copies == Copies::SeeThrough => slice::from_ref(source),
            Value::Defined(_) | Value::Copy { .. } => &[],
            Value::Phi(inputs) => inputs,
        }
    }

    /// `None` for a value that takes over the origins of others.
    fn own_origin(&self, copies: Copies) -> Option<Origin> {
        match *self {
            Value::Defined(origin) => Some(origin),
            Value::Copy { by, .. } if copies == Copies::Keep => Some(by),
            Value::Copy { .. } | Value::Phi(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phis_that_pass_on_the_same_origins_share_one_set() {
        let origins = [1, 2, 3].map(|number| Origin::Constant(Copied::Immediate(number)));
        let mut values: Values = origins.into_iter().map(Value::Defined).collect();
        let first = values.push(Value::Phi(values.indices().collect()));
        let mut last = first;
        for _ in 0..1000 {
            last = values.push(Value::Phi(smallvec![first, last]));
        }
        let table = OriginTable::of(&values, Copies::Keep);
        assert_eq!(table.get(last), origins);
        assert!(table.sets.len() < 10);
    }
}
