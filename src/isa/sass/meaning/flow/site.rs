//! What one instruction's own operands say of control flow.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::isa::listing::Listing;
use crate::isa::paths::Code;
use crate::isa::sass::meaning::accesses::names_condition_code;
use crate::isa::sass::table::opcodes;
use crate::isa::sass::table::row::{Token, Transfer};
use crate::model::{Inst, InstId, Name, Operand, Target, Value};

/// What the input tells of control flow beside the instructions.
#[derive(Default)]
pub struct Places {
    pub labels: FxHashMap<Name, InstId>,
    /// The targets of indirect jumps, and before Volta, of the pops of the reconvergence stack.
    pub jump_tables: FxHashMap<InstId, Vec<InstId>>,
    /// Indirect jumps that are really calls.
    pub indirect_calls: FxHashSet<InstId>,
    /// Instructions with a line such as `...` before them.
    pub after_ellipsis: FxHashSet<InstId>,
    /// The instructions have no real addresses, so a number names none of them.
    pub addrs_are_indices: bool,
}

impl Places {
    pub fn of_listing(listing: &Listing) -> Places {
        let mut places = Places {
            addrs_are_indices: listing.addrs_are_indices,
            ..Places::default()
        };
        for &(position, name) in &listing.labels {
            if position < listing.lines.len() {
                places.labels.insert(Name::new(name), InstId::new(position));
            }
        }
        for (position, line) in listing.lines.iter().enumerate() {
            if line.follows_ellipsis {
                places.after_ellipsis.insert(InstId::new(position));
            }
            if !line.annotation.is_empty() {
                places.add_annotation(InstId::new(position), line.annotation);
            }
        }
        places
    }

    /// nvdisasm appends `(*"INDIRECT_CALL"*)` or `(*"BRANCH_TARGETS .L_x_1,.L_x_2"*)`.
    fn add_annotation(&mut self, at: InstId, annotation: &str) {
        if annotation.contains("INDIRECT_CALL") {
            self.indirect_calls.insert(at);
        }
        if let Some((_, rest)) = annotation.split_once("BRANCH_TARGETS") {
            let names = rest.split('"').next().unwrap_or_default().split(',');
            let targets =
                names.filter_map(|name| self.labels.get(&Name::new(name.trim())).copied());
            self.jump_tables.insert(at, targets.collect());
        }
    }

    /// The instruction that a label or an address names.
    fn locate(&self, operand: &Operand, code: &Code, target: Target) -> Option<InstId> {
        match operand.value {
            Value::Symbol(symbol) => self.labels.get(&symbol.name).copied(),
            // Assemblers name a label without a backtick.
            Value::Keyword(name) | Value::Verbatim(name) => self.labels.get(&name).copied(),
            _ if self.addrs_are_indices => None,
            _ => at_address(code, operand.integer()?.try_into().ok()?, target),
        }
    }
}

fn at_address(code: &Code, addr: u32, target: Target) -> Option<InstId> {
    let at = InstId::new(code.raw.partition_point(|inst| inst.addr < addr));
    let distance = code.get(at)?.addr - addr;
    // A target may name the control word before its instruction.
    let names_control_word = target.is_before_volta() && addr.is_multiple_of(32) && distance <= 8;
    (distance == 0 || names_control_word).then_some(at)
}

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub transfer: Transfer,
    /// The transfer may not happen.
    pub conditional: bool,
    /// Exactly the lanes that pass the guard take it.
    pub guard_decides: bool,
    /// The instruction that it names, where the listing holds it.
    pub target: Option<InstId>,
}

impl Site {
    pub fn of(code: &Code, at: InstId, places: &Places, target: Target) -> Site {
        let inst = &code[at];
        let row = opcodes::row(inst.opcode);
        let transfer = match row.transfer {
            // Fermi and Kepler pop the stack with a suffix on any instruction.
            Transfer::None if target.is_before_volta() && inst.modifiers.has("S") => {
                Transfer::Pop(Token::Sync)
            }
            Transfer::Indirect if places.indirect_calls.contains(&at) => Transfer::Call,
            transfer => transfer,
        };
        let has_condition = row.transfer != Transfer::None && has_own_condition(inst);
        let mut site = Site {
            transfer,
            conditional: inst.guard.is_some() || has_condition,
            // Before Volta, `BRA.U` is taken only if all lanes agree, and else all go on. Since then,
            // it tells that they do agree.
            guard_decides: inst.guard.is_some()
                && !has_condition
                && !(inst.modifiers.has("U")
                    && (target.is_before_volta() || inst.modifiers.has_any(&["ANY", "ALL"]))),
            target: None,
        };
        if ends_in_target(inst, transfer)
            && let Some(last) = inst.operands.last()
        {
            site.target = places.locate(last, code, target);
        }
        site
    }

    /// Whether control never goes straight on to the next instruction.
    pub fn always_transfers(&self) -> bool {
        !self.conditional
            && !matches!(
                self.transfer,
                Transfer::None | Transfer::Names | Transfer::Push(_)
            )
    }
}

/// Whether something besides its guard decides if a transfer happens.
fn has_own_condition(inst: &Inst) -> bool {
    let is_condition = |operand: &Operand| {
        (operand.is_predicate() && operand.fixed_truth() != Some(true))
            || names_condition_code(operand)
    };
    inst.operands.iter().any(is_condition) || inst.modifiers.has_any(&["DIV", "CONV"])
}

/// Whether the last operand is a place in the code.
pub fn ends_in_target(inst: &Inst, transfer: Transfer) -> bool {
    match transfer {
        Transfer::Branch | Transfer::Push(_) => true,
        Transfer::Names => inst.operands.len() > 1,
        Transfer::Call => {
            // Beside a register, the number is a base. In an absolute call it awaits the linker.
            let is_indirect = inst.operands.iter().any(Operand::is_data_register);
            let is_absolute = inst.modifiers.has("ABS") || inst.name() == "JCAL";
            !is_indirect && !is_absolute
        }
        _ => false,
    }
}
