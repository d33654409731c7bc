//! A table of distances, and the text in which one is written.
//!
//! ```text
//! R write after write  ALU   QUEUED
//! pair                 1+1   1+5
//! fp64                 ..6   3..10
//! ```
//!
//! A grid's first line names register files, a hazard, and the classes of the later instruction. Each
//! further line is for a class of the earlier one. Where grids overlap, the last one holds.
//!
//! | Cell | Cycles from the earlier instruction's issue to the later one's |
//! |---|---|
//! | `4` | 4 are needed, and enough. |
//! | `1` | Only the order matters. |
//! | `1+5` | 1 is needed, or 6 where the earlier instruction has a guard. ptxas always leaves 6, so only that is enough. |
//! | `3..10` | Fewer than 3 are too few, and 10 are enough. |
//! | `..6` | 6 are enough, and no minimum is known. |
//! | `.` | As before. |

use rustc_hash::FxHashMap;
use strum::EnumCount;

use crate::model::{Hazard, RegFile, TimingClass};

/// Cycles from one instruction's issue to that of another which depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Distance {
    /// Fewer than this is a fault. 0 where no minimum is known.
    pub minimum: u8,
    /// This many are safe.
    pub enough: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub plain: Distance,
    /// Where the earlier instruction has a guard.
    pub guarded: Distance,
}

/// Which cell of a table is meant.
#[derive(Clone, Copy)]
pub struct Key {
    pub file: RegFile,
    pub hazard: Hazard,
    pub earlier: TimingClass,
    pub later: TimingClass,
}

impl Key {
    const COUNT: usize = TimingClass::COUNT * Key::GRIDS * TimingClass::COUNT;
    const GRIDS: usize = RegFile::COUNT * Hazard::ALL.len();

    /// Numbers the rows of all grids. A row has a cell for each class of the later instruction.
    pub fn row(file: RegFile, hazard: Hazard, earlier: TimingClass) -> usize {
        let grid = file as usize * Hazard::ALL.len() + hazard as usize;
        earlier as usize * Key::GRIDS + grid
    }

    fn index(self) -> usize {
        Key::row(self.file, self.hazard, self.earlier) * TimingClass::COUNT + self.later as usize
    }
}

#[derive(Debug)]
pub struct Table {
    /// `None` for a dependence that no grid covers.
    cells: Vec<Option<Cell>>,
}

impl Table {
    /// The texts are part of the program, and a test reads them all, so a flaw in one is a panic.
    pub fn parse(texts: &[&str]) -> Table {
        let mut table = Table {
            cells: vec![None; Key::COUNT],
        };
        let mut groups = Groups::default();
        let mut heading: Option<Heading> = None;
        for line in texts.iter().flat_map(|text| text.lines()) {
            if line.is_empty() || line.starts_with('#') {
                heading = None;
            } else if let Some((name, members)) = line.split_once('=') {
                groups.define(name.trim(), members);
            } else if let Some(heading) = &heading {
                table.add_row(heading, line, &groups);
            } else {
                heading = Some(Heading::parse(line, &groups));
            }
        }
        table
    }

    fn add_row(&mut self, heading: &Heading, line: &str, groups: &Groups) {
        let words: Vec<&str> = line.split_whitespace().collect();
        assert_eq!(words.len(), 1 + heading.columns.len(), "{line}");
        let row = groups.classes(words[0]);
        for (column, &text) in heading.columns.iter().zip(&words[1..]) {
            if text == "." {
                continue;
            }
            let cell = parse_cell(text).unwrap_or_else(|| panic!("{text} in {line}"));
            for &file in &heading.files {
                for &earlier in &row {
                    for &later in column {
                        let key = Key {
                            file,
                            hazard: heading.hazard,
                            earlier,
                            later,
                        };
                        self.cells[key.index()] = Some(cell);
                    }
                }
            }
        }
    }

    pub fn get(&self, key: Key) -> Option<Cell> {
        self.cells[key.index()]
    }

    /// The largest minimum of each row, in the order of `Key::row`.
    pub fn longest_minima(&self) -> Vec<u8> {
        let longest = |row: &[Option<Cell>]| {
            let minima = row.iter().flatten().map(|cell| cell.guarded.minimum);
            minima.max().unwrap_or(0)
        };
        self.cells.chunks(TimingClass::COUNT).map(longest).collect()
    }

    /// Makes the table hold for code that may also be for the other's chip.
    pub fn widen(&mut self, other: &Table) {
        let either = |ours: Distance, theirs: Distance| Distance {
            minimum: ours.minimum.min(theirs.minimum),
            enough: ours.enough.max(theirs.enough),
        };
        for (ours, &theirs) in self.cells.iter_mut().zip(&other.cells) {
            *ours = match (*ours, theirs) {
                (Some(ours), Some(theirs)) => Some(Cell {
                    plain: either(ours.plain, theirs.plain),
                    guarded: either(ours.guarded, theirs.guarded),
                }),
                // A chip has no cells for the instructions that it lacks.
                (ours, theirs) => ours.or(theirs),
            };
        }
    }
}

/// Names for sets of classes.
#[derive(Default)]
struct Groups<'a>(FxHashMap<&'a str, Vec<TimingClass>>);

impl<'a> Groups<'a> {
    fn define(&mut self, name: &'a str, members: &str) {
        let classes = members.split_whitespace().flat_map(|it| self.classes(it));
        self.0.insert(name, classes.collect());
    }

    /// Takes the name of a group or of one class.
    fn classes(&self, name: &str) -> Vec<TimingClass> {
        match (self.0.get(name), name.parse()) {
            (Some(classes), _) => classes.clone(),
            (None, Ok(class)) => vec![class],
            (None, Err(_)) => panic!("{name} is no class"),
        }
    }
}

/// The first line of a grid.
struct Heading {
    files: Vec<RegFile>,
    hazard: Hazard,
    columns: Vec<Vec<TimingClass>>,
}

impl Heading {
    fn parse(line: &str, groups: &Groups) -> Heading {
        for hazard in Hazard::ALL {
            if let Some((files, columns)) = line.split_once(hazard.name()) {
                let columns = columns.split_whitespace();
                return Heading {
                    files: files.split_whitespace().map(register_file).collect(),
                    hazard,
                    columns: columns.map(|name| groups.classes(name)).collect(),
                };
            }
        }
        panic!("{line} names no hazard")
    }
}

/// A file goes by the prefix of its registers, or else by the name of its first one.
fn register_file(name: &str) -> RegFile {
    let is_named = |file: &RegFile| match file.prefix() {
        Some(prefix) => prefix == name,
        None => file.first().to_string() == name,
    };
    RegFile::all()
        .find(is_named)
        .unwrap_or_else(|| panic!("{name} is no register file"))
}

fn parse_cell(text: &str) -> Option<Cell> {
    let exactly = |cycles: u8| Distance {
        // Two instructions that issue in one cycle are still in order.
        minimum: if cycles > 1 { cycles } else { 0 },
        enough: cycles,
    };
    if let Some((cycles, extra)) = text.split_once('+') {
        let cycles: u8 = cycles.parse().ok()?;
        let extra: u8 = extra.parse().ok()?;
        return Some(Cell {
            plain: Distance {
                enough: cycles + extra,
                ..exactly(cycles)
            },
            guarded: exactly(cycles + extra),
        });
    }
    let distance = match text.split_once("..") {
        Some(("", enough)) => Distance {
            minimum: 0,
            enough: enough.parse().ok()?,
        },
        Some((minimum, enough)) => Distance {
            minimum: minimum.parse().ok()?,
            enough: enough.parse().ok()?,
        },
        None => exactly(text.parse().ok()?),
    };
    Some(Cell {
        plain: distance,
        guarded: distance,
    })
}
