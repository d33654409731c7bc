//! Which registers share a column of the matrix, and what each column is called.

use crate::explain::peak::bundles::Bundles;
use crate::model::{Reg, RegFile, RegSet};

/// Files up to this size, such as the predicates, always get a column for each register.
const SMALL_FILE: u16 = 16;

#[derive(Clone, Debug)]
pub struct Column {
    pub regs: RegSet,
    /// Gives the column its place, and its file.
    pub first: Reg,
    /// `24`, or a word such as `acc`.
    pub name: String,
    /// The heading also says how many registers it holds.
    pub shows_count: bool,
}

impl Column {
    fn single(reg: Reg) -> Column {
        Column {
            regs: RegSet::from_iter([reg]),
            first: reg,
            name: name_of(reg),
            shows_count: false,
        }
    }

    /// Registers that are not neighbours go by `word`. `None` where there are none.
    fn of_several(regs: RegSet, word: &str) -> Option<Column> {
        let first = regs.iter().next()?;
        if regs.len() == 1 {
            return Some(Column::single(first));
        }
        let are_neighbours = regs.iter().last()?.index() - first.index() + 1 == regs.len();
        Some(Column {
            regs,
            first,
            name: if are_neighbours {
                name_of(first)
            } else {
                word.into()
            },
            shows_count: true,
        })
    }

    /// Whether it is a predicate, or state such as VCC or the condition code.
    pub fn is_flag(&self) -> bool {
        let file = self.first.file();
        file.is_predicate() || file == RegFile::WaveState || self.first == Reg::CC
    }
}

/// A register's number. For one with a name, `scc`, or `vcl` for vcc_lo.
fn name_of(reg: Reg) -> String {
    if reg.file().prefix().is_some() {
        return reg.number().to_string();
    }
    let name = reg.to_string();
    match name.split_once('_') {
        Some((whole, half)) => whole.chars().take(2).chain(half.chars().take(1)).collect(),
        None => name,
    }
}

pub fn for_registers(regs: RegSet) -> Vec<Column> {
    regs.iter().map(Column::single).collect()
}

/// A column for each bundle that has any of `regs`, and for each of the other registers among them.
pub fn for_values(regs: RegSet, bundles: &Bundles) -> Vec<Column> {
    let mut columns = Vec::new();
    let mut singles = regs;
    for bundle in &bundles.all {
        if !(bundle.regs & regs).is_empty() {
            let word = if bundle.is_accumulator { "acc" } else { "vec" };
            columns.extend(Column::of_several(bundle.regs, word));
            singles -= bundle.regs;
        }
    }
    columns.extend(for_registers(singles));
    columns.sort_by_key(|column| column.first);
    columns
}

/// Like `for_values` of the `active` registers, with one more column for all others that count towards the pressure.
pub fn for_active_values(active: RegSet, live: RegSet, bundles: &Bundles) -> Vec<Column> {
    let mut shown = active;
    for bundle in &bundles.all {
        if bundle.is_accumulator {
            shown |= bundle.regs & live;
        }
    }
    let mut columns = for_values(shown, bundles);
    let mut rest = live & RegSet::PRESSURE;
    for column in &columns {
        rest -= column.regs;
    }
    if let Some(column) = Column::of_several(rest, "rest") {
        let position = columns.partition_point(|other| other.first.file() <= column.first.file());
        columns.insert(position, column);
    }
    columns
}

/// In the large files, `span` neighbours share a column.
pub fn dense(regs: RegSet, span: u8) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::new();
    for reg in regs.iter() {
        let file = reg.file();
        if columns.last().is_some_and(|last| last.regs.contains(reg)) {
            continue;
        }
        let start = reg.number() - reg.number() % u16::from(span);
        match file.reg(start) {
            Some(first) if file.size() > SMALL_FILE => columns.push(Column {
                regs: file.range(start, file.size().min(start + u16::from(span))),
                ..Column::single(first)
            }),
            _ => columns.push(Column::single(reg)),
        }
    }
    columns
}
