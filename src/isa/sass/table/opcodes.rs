//! Finds an opcode's row, and applies what an instruction's modifiers change in it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::FAMILIES;
use super::row::{Path, Row, Traits, Variant};
use crate::model::{Effect, Generation, Inst, Name, Opcode, Space, TimingClass, Unit, Vendor};

/// The table's rows, with those that are derived from them.
#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    by_name: FxHashMap<String, Opcode>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    let listed = || FAMILIES.iter().flat_map(|family| family.iter());
    for row in listed() {
        table.add(row.name.into(), *row);
    }
    for row in listed() {
        // `FADD32I` is `FADD` with a long immediate.
        let mut long = row.with(Traits::LONG_IMMEDIATE);
        long.telltale_of = None;
        if ["MOV", "IADD"].contains(&row.name) {
            long.telltale_of = Some(Generation::Maxwell);
        }
        table.add(format!("{}32I", row.name), long);
        table.add(format!("{}_32I", row.name), long);
        if row.unit.is_arithmetic() || row.unit == Unit::Special {
            table.add(format!("U{}", row.name), uniform_twin(row));
        }
    }
    table
});

/// `UIADD3` is `IADD3` on uniform registers.
fn uniform_twin(row: &Row) -> Row {
    Row {
        unit: Unit::Uniform,
        path: Path::Fixed,
        slots: &[],
        telltale_of: (row.name == "MOV").then_some(Generation::Volta),
        ..row.with(Traits::UNIFORM_TWIN | Traits::UNIFORM_GUARD)
    }
}

impl Table {
    /// A name that is there already keeps its row, so a listed row wins over a derived one.
    fn add(&mut self, name: String, row: Row) {
        if self.by_name.contains_key(&name) {
            return;
        }
        let opcode = Opcode {
            vendor: Vendor::Nvidia,
            row: Some(self.rows.len() as u16),
            name: Name::new(&name),
        };
        self.rows.push(row);
        self.by_name.insert(name, opcode);
    }
}

pub fn find(name: &str) -> Option<Opcode> {
    TABLE.by_name.get(name).copied()
}

pub fn unknown(name: &str) -> Opcode {
    Opcode {
        vendor: Vendor::Nvidia,
        row: None,
        name: Name::new(name),
    }
}

pub fn row(opcode: Opcode) -> &'static Row {
    match opcode.row {
        Some(index) => &TABLE.rows[usize::from(index)],
        None => &Row::UNKNOWN,
    }
}

fn variant(inst: &Inst, row: &Row) -> Option<&'static Variant> {
    row.variants
        .iter()
        .find(|variant| inst.modifiers.has(variant.modifier))
}

pub fn timing(inst: &Inst, row: &Row) -> Option<TimingClass> {
    variant(inst, row)
        .and_then(|variant| variant.timing)
        .or(row.timing)
}

pub fn help(inst: &Inst, row: &Row) -> String {
    let help = variant(inst, row).map_or(row.help, |variant| variant.help);
    if row.has(Traits::UNIFORM_TWIN) {
        format!("{help}, once for the whole warp")
    } else {
        help.into()
    }
}

pub fn effect(inst: &Inst, row: &Row) -> Effect {
    /// Modifiers that make a load volatile or scoped.
    const ORDERED: [&str; 4] = ["STRONG", "CV", "MMIO", "VOLATILE"];
    /// Modifiers that promise that the kernel does not write what is loaded.
    const READ_ONLY: [&str; 2] = ["CONSTANT", "CI"];
    match row.effect {
        Effect::Load(_) if inst.modifiers.has_any(&READ_ONLY) => Effect::Load(Space::ReadOnly),
        Effect::Load(space) if inst.modifiers.has_any(&ORDERED) => Effect::OrderedLoad(space),
        // The steps of Volta's matrix multiply pass hidden state to each other.
        Effect::Collective if row.name == "HMMA" && inst.modifiers.has("884") => Effect::Fence,
        // A clock is read in order to time the code around it.
        Effect::None if row.has(Traits::READS_SPECIAL) && reads_clock(inst) => Effect::Pinned,
        effect => effect,
    }
}

fn reads_clock(inst: &Inst) -> bool {
    let mut keywords = inst.operands.iter().filter_map(|operand| operand.keyword());
    keywords.any(|name| name.starts_with("SR_CLOCK") || name.starts_with("SR_GLOBALTIMER"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_opcode_is_listed_once_and_has_help() {
        let mut names = std::collections::BTreeSet::new();
        for row in FAMILIES.iter().flat_map(|family| family.iter()) {
            assert!(names.insert(row.name), "{} is listed twice", row.name);
            assert!(row.help.len() > 8, "{} has no help", row.name);
        }
    }

    #[test]
    fn twins_are_derived() {
        assert_eq!(row(find("UIADD3").unwrap()).unit, Unit::Uniform);
        assert_eq!(row(find("HFMA2_32I").unwrap()).name, "HFMA2");
        assert!(find("ULDG").is_none());
    }
}
