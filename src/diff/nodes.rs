//! Turns each instruction into a node, whose operands are SSA values in place of registers.

use std::hash::{BuildHasher, Hash};

use index_vec::IndexVec;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::values::{Origin, Output, Value, ValueId, Values};
use crate::analysis::Analysis;
use crate::analysis::values::ssa::Definition;
use crate::interrupt;
use crate::isa::{self, Shape};
use crate::model::{BlockId, Copied, Inst, InstId, Reg, RegSet, Role};

pub fn hash(value: impl Hash) -> u64 {
    // The second round spreads the bits, so that hashes can be summed.
    FxBuildHasher.hash_one(FxBuildHasher.hash_one(value).to_le_bytes())
}

/// The part that a register plays in the instruction that reads it. Operands of two instructions
/// are compared only where their slots are equal.
///
/// `part` tells apart the registers of a wide operand, such as the halves of a 64-bit address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Guard {
        part: u8,
    },
    /// Sources that can trade places, such as those of an addition, share a slot.
    Commutative {
        part: u8,
    },
    /// Any other source, with its position among all that the instruction reads.
    Source {
        position: u16,
        part: u8,
    },
    /// The old value of an output, which a guarded write keeps in the other lanes.
    Merge(Output),
}

/// One register that an instruction reads.
#[derive(Clone, Debug)]
pub struct Operand {
    pub slot: Slot,
    pub value: ValueId,
}

impl Operand {
    pub fn is_merge(&self) -> bool {
        matches!(self.slot, Slot::Merge(_))
    }
}

pub type Operands = SmallVec<[Operand; 4]>;

/// An instruction without its register numbers.
#[derive(Clone, Debug)]
pub struct Node {
    /// A hash of `Shape::text`.
    pub shape: u64,
    /// A hash of the opcode alone.
    pub opcode: u64,
    /// A number that it reads from a constant bank, where the input holds the bank.
    pub literal: Option<u64>,
    pub operands: Operands,
}

pub struct Nodes {
    /// One for each instruction before the padding.
    pub nodes: IndexVec<InstId, Node>,
    pub values: Values,
}

impl Nodes {
    pub fn of(analysis: &Analysis) -> Nodes {
        let mut builder = Builder {
            analysis,
            values: Values::new(),
            ids: FxHashMap::default(),
            open_phis: Vec::new(),
        };
        let code_length = analysis.kernel.code().len();
        let mut nodes = IndexVec::with_capacity(code_length);
        for (at, live) in analysis.rows().take(code_length) {
            interrupt::check();
            nodes.push(builder.add_inst(at, live.merged));
        }
        builder.close_phis();
        Nodes {
            nodes,
            values: builder.values,
        }
    }
}

struct Builder<'a> {
    analysis: &'a Analysis,
    values: Values,
    ids: FxHashMap<(Reg, Definition), ValueId>,
    /// The phis whose inputs are still to be filled in.
    open_phis: Vec<(Reg, BlockId, ValueId)>,
}

impl Builder<'_> {
    /// Takes the next instruction. `merged` are the registers that it writes in some lanes only,
    /// while their old value is still needed.
    fn add_inst(&mut self, at: InstId, merged: RegSet) -> Node {
        let inst = &self.analysis.kernel.insts[at];
        let shape = isa::shape(&self.analysis.kernel, at);
        let mut operands = self.read_sources(at, inst, &shape);

        // A guarded move also keeps old values, and a move of a code address copies a number that
        // changes with every build. Neither is a plain copy.
        let is_plain = inst.guard.is_none() && !shape.holds_place;
        let copied = if is_plain { inst.copies } else { None };

        let mut position: u16 = 0;
        for write in inst.writes() {
            for reg in write.regs() {
                let output = match write.operand {
                    Some(_) => Output::Explicit(position),
                    None => Output::Implicit(reg),
                };
                if merged.contains(reg) {
                    operands.push(Operand {
                        slot: Slot::Merge(output),
                        value: self.read(at, reg),
                    });
                }
                let origin = Origin::Inst(at, output);
                let value = match copied {
                    Some(source) => Value::Copy {
                        by: origin,
                        source: self.read_copied(at, source.part(position as u8)),
                    },
                    None => Value::Defined(origin),
                };
                let id = self.id_of(reg, Definition::Write(at));
                self.values[id] = value;
                position += 1;
            }
        }

        Node {
            shape: shape.hash,
            opcode: hash(inst.name()),
            literal: shape.literal,
            operands,
        }
    }

    /// An operand for each register that the instruction reads.
    fn read_sources(&mut self, at: InstId, inst: &Inst, shape: &Shape) -> Operands {
        let mut operands = Operands::new();
        for (position, read) in (0..).zip(inst.reads()) {
            let commutes = read.operand.is_some_and(|it| shape.commuting.contains(&it));
            for (part, reg) in (0..=u8::MAX).zip(read.regs()) {
                let slot = if commutes {
                    Slot::Commutative { part }
                } else if read.role == Role::Guard {
                    Slot::Guard { part }
                } else {
                    Slot::Source { position, part }
                };
                let value = self.read(at, reg);
                operands.push(Operand { slot, value });
            }
        }
        operands
    }

    fn read(&mut self, at: InstId, reg: Reg) -> ValueId {
        self.id_of(reg, self.analysis.ssa().before(at, reg))
    }

    /// The value that a move copies.
    fn read_copied(&mut self, at: InstId, source: Copied) -> ValueId {
        match source {
            Copied::Reg(reg) => self.read(at, reg),
            constant => self.values.push(Value::Defined(Origin::Constant(constant))),
        }
    }

    /// A value can be read before its write has been met, so writes and phis start with no origin.
    fn id_of(&mut self, reg: Reg, definition: Definition) -> ValueId {
        *self.ids.entry((reg, definition)).or_insert_with(|| {
            if let Definition::Phi(block) = definition {
                self.open_phis.push((reg, block, self.values.next_idx()));
            }
            self.values.push(match definition {
                Definition::LiveIn => Value::Defined(Origin::LiveIn(reg)),
                _ => Value::Phi(SmallVec::new()),
            })
        })
    }

    fn close_phis(&mut self) {
        while let Some((reg, block, id)) = self.open_phis.pop() {
            let inputs = self.analysis.ssa().inputs(block, reg);
            self.values[id] = Value::Phi(inputs.map(|it| self.id_of(reg, it)).collect());
        }
    }
}
