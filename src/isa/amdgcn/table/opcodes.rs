//! Finds an opcode's row: that of its stem, changed by what the rest of the name says.

use std::cell::RefCell;
use std::sync::LazyLock;

use bitflags::bitflags;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::FAMILIES;
use super::row::{Row, Traits};
use crate::machine::AmdFamily;
use crate::model::{Name, Opcode, Unit, Vendor};

/// Starts the name of each half of a VOPD instruction: `v_dual_mov_b32` is a `v_mov_b32`.
pub const DUAL_PREFIX: &str = "v_dual_";

static BY_STEM: LazyLock<FxHashMap<&str, &Row>> = LazyLock::new(|| {
    let mut by_stem = FxHashMap::default();
    for row in FAMILIES.iter().copied().flatten() {
        for stem in row.stems.split(' ') {
            by_stem.insert(stem, row);
        }
    }
    by_stem
});

/// The rows that `Opcode::row` counts: each listed row in each form that has been met.
static ROWS: boxcar::Vec<Row> = boxcar::Vec::new();
/// Positions in `ROWS`, by a listed row's stems and the form.
static ROW_IDS: LazyLock<Mutex<FxHashMap<(&str, Form), usize>>> = LazyLock::new(Mutex::default);

thread_local! {
    /// The names that this thread has looked up.
    static SEEN: RefCell<FxHashMap<&'static str, Opcode>> = RefCell::default();
}

bitflags! {
    /// Parts of a name that mean the same with any stem.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    struct Form: u8 {
        const DUAL = 1;
        const FLOAT = 1 << 1;
        const DOUBLE = 1 << 2;
        const HALF_WIDTH = 1 << 3;
        /// A load that fills half of its register, and keeps the other half.
        const HALF_LOAD = 1 << 4;
        const RETURNS = 1 << 5;
        const DPP = 1 << 6;
        const SDWA = 1 << 7;
    }
}

impl Form {
    fn of(name: &str) -> Form {
        let is_float = name.ends_with("_f32") || name.ends_with("_f16");
        let is_half_load = name.contains("_d16") && !name.contains("format");
        let mut form = Form::empty();
        form.set(Form::DUAL, name.starts_with(DUAL_PREFIX));
        form.set(Form::FLOAT, is_float);
        form.set(Form::DOUBLE, name.contains("_f64"));
        form.set(Form::HALF_WIDTH, name.contains("16"));
        form.set(Form::HALF_LOAD, is_half_load);
        form.set(Form::RETURNS, name.contains("_rtn"));
        form.set(Form::DPP, name.contains("_dpp"));
        form.set(Form::SDWA, name.contains("_sdwa"));
        form
    }

    fn apply_to(self, mut row: Row) -> Row {
        // Of the scalar float instructions, only the compares set SCC.
        if self.contains(Form::FLOAT) && row.unit == Unit::Uniform && !row.has(Traits::NO_RESULT) {
            row.traits -= Traits::SETS_SCC;
        }
        if self.contains(Form::DOUBLE) && matches!(row.unit, Unit::Alu | Unit::Fma) {
            row.unit = Unit::Double;
        }
        if self.intersects(Form::DPP | Form::SDWA) {
            row.copy = None;
        }
        if self.contains(Form::DUAL) {
            row.vopd = None;
            row.telltale_of = Some(AmdFamily::Gfx11);
        }
        for (form, traits) in [
            (Form::HALF_WIDTH, Traits::HALF_WIDTH),
            (Form::HALF_LOAD, Traits::TIED),
            (Form::RETURNS, Traits::RETURNS),
            (Form::DPP, Traits::DPP),
        ] {
            if self.contains(form) {
                row.traits |= traits;
            }
        }
        row
    }
}

/// The row of the longest stem that the name starts with, word by word.
fn listed_row(name: &str) -> Option<&'static Row> {
    match name.strip_prefix(DUAL_PREFIX) {
        Some(operation) => longest_stem(&format!("v_{operation}")),
        None => longest_stem(name),
    }
}

fn longest_stem(name: &str) -> Option<&'static Row> {
    let mut stem = name;
    loop {
        if let Some(row) = BY_STEM.get(stem) {
            return Some(row);
        }
        (stem, _) = stem.rsplit_once('_')?;
    }
}

fn row_id(name: &str) -> Option<u16> {
    let listed = listed_row(name)?;
    let form = Form::of(name);
    let id = *ROW_IDS
        .lock()
        .entry((listed.stems, form))
        .or_insert_with(|| ROWS.push(form.apply_to(*listed)));
    id.try_into().ok()
}

pub fn is_opcode(name: &str) -> bool {
    listed_row(name).is_some()
}

/// A name that the table does not know gets an opcode with no row.
pub fn named(name: &str) -> Opcode {
    SEEN.with_borrow_mut(|seen| {
        if let Some(&opcode) = seen.get(name) {
            return opcode;
        }
        let opcode = Opcode {
            vendor: Vendor::Amd,
            row: row_id(name),
            name: Name::new(name),
        };
        seen.insert(opcode.name.as_str(), opcode);
        opcode
    })
}

pub fn row(opcode: Opcode) -> &'static Row {
    match opcode.row {
        Some(id) => &ROWS[usize::from(id)],
        None => &Row::UNKNOWN,
    }
}

/// The row of the name, even for an instruction that is unknown because of its operands.
pub fn row_by_name(opcode: Opcode) -> &'static Row {
    match opcode.row {
        Some(_) => row(opcode),
        None => row(named(opcode.name.as_str())),
    }
}

/// The name without the suffix that picks the encoding: `v_add_f32` for `v_add_f32_e64`.
pub fn bare_name(opcode: Opcode) -> &'static str {
    let name = opcode.name.as_str();
    name.trim_end_matches("_e32").trim_end_matches("_e64")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::amdgcn::table::row::WaitsFor;
    use crate::model::Counter;

    #[test]
    fn each_stem_is_listed_once_with_help_and_known_counters() {
        let mut stems = std::collections::BTreeSet::new();
        for row in FAMILIES.iter().copied().flatten() {
            for stem in row.stems.split(' ') {
                assert!(stems.insert(stem), "{stem} is listed twice");
                assert!(!stem.is_empty() && !row.help.is_empty(), "{row:?}");
            }
            let counters = match row.waits_for {
                WaitsFor::One(counter) => vec![counter],
                WaitsFor::Two { high, low } => vec![high, low],
                _ => Vec::new(),
            };
            for counter in counters {
                assert!(Counter::named(counter).is_some(), "{counter}");
            }
        }
    }

    #[test]
    fn the_longest_stem_and_the_type_decide() {
        let sets_scc = |name| row(named(name)).has(Traits::SETS_SCC);
        assert!(sets_scc("s_add_i32") && sets_scc("s_cmp_lt_f32"));
        assert!(!sets_scc("s_add_f32") && !sets_scc("s_add_nc_u64"));
        assert_eq!(row(named("v_dual_add_f32")).unit, Unit::Fma);
        assert_eq!(row(named("v_add_f64")).unit, Unit::Double);
        assert_eq!(named("v_frobnicate_b32").row, None);
    }
}
