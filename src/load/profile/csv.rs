//! Reads the rows of Nsight Compute's source page, as it exports them to CSV.

pub mod columns;

use std::collections::{BTreeMap, BTreeSet};

use self::columns::Columns;
use crate::isa::hex;
use crate::load::error::LoadError;
use crate::load::listing::sass::line;
use crate::load::listing::text::lines;
use crate::model::Heat;

/// The rows of one launch of a kernel.
pub struct Launch {
    pub name: String,
    /// By address in memory. The export repeats an instruction under each of its source lines.
    pub rows: BTreeMap<u64, Row>,
    /// The view with source has a table for each file of a function. These have been met.
    files: BTreeSet<String>,
}

/// What ncu prints for a word that it cannot disassemble, as on a chip that it no longer supports.
const UNKNOWN_TEXT: &str = "???";

#[derive(PartialEq)]
pub struct Row {
    /// Empty where the profiler could not disassemble the instruction.
    pub text: String,
    pub annotation: String,
    pub heat: Heat,
}

/// An instruction with its address, or what is wrong with its line.
fn row(columns: &Columns, line: &str, cells: &[String]) -> Result<(u64, Row), &'static str> {
    const UNREADABLE: &str = "the instruction cannot be read";
    let address = match columns.address.cell(cells).filter(|_| columns.fit(cells)) {
        None => return Err("its cells do not line up with the heading; is the file cut short?"),
        Some("") => return Err("its address is blank"),
        Some(cell) => {
            hex(&cell.to_ascii_lowercase()).ok_or("its address is not hexadecimal with 0x")?
        }
    };
    // Only source text, in the cells before the address, can explain a lone quote.
    let has_lone_quote = line.matches('"').count() % 2 == 1;
    if has_lone_quote && columns.address.is_first_of(cells) {
        return Err(UNREADABLE);
    }
    let instruction = match columns.code.cell(cells).unwrap_or_default() {
        UNKNOWN_TEXT => line::Instruction::default(),
        code => line::instruction(code).ok_or(UNREADABLE)?,
    };
    let row = Row {
        text: instruction.text.into(),
        annotation: instruction.annotation.into(),
        heat: columns.heat(cells)?,
    };
    Ok((address as u64, row))
}

/// Each line is read on its own, so that a stray quote cannot swallow the next.
fn cells(line: &str, delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .buffer_capacity(line.len() + 1)
        .from_reader(line.as_bytes());
    match reader.records().next() {
        Some(Ok(record)) => record.iter().map(|cell| cell.trim().into()).collect(),
        _ => Vec::new(),
    }
}

/// What separates the cells of the heading. A spreadsheet may have saved semicolons or tabs.
/// The heading comes after all that the profiled program printed, which can be any amount.
fn delimiter(text: &str) -> Option<u8> {
    // Every listing is asked this, so only the lines with the word `Address` are looked at.
    // Its first letter is left off, since that can be in either case.
    let (in_lower_case, in_capitals) = rayon::join(
        || delimiter_of_line_with("ddress", text),
        || delimiter_of_line_with("DDRESS", text),
    );
    in_lower_case.or(in_capitals)
}

fn delimiter_of_line_with(word: &str, text: &str) -> Option<u8> {
    let mut line_end = 0;
    for found in memchr::memmem::find_iter(text.as_bytes(), word) {
        if found < line_end {
            continue;
        }
        let line_start = text[..found].rfind(['\n', '\r']).map_or(0, |end| end + 1);
        line_end = text[found..]
            .find(['\n', '\r'])
            .map_or(text.len(), |end| found + end);
        if let Some(delimiter) = delimiter_of_heading(&text[line_start..line_end]) {
            return Some(delimiter);
        }
    }
    None
}

fn delimiter_of_heading(line: &str) -> Option<u8> {
    if !line.to_ascii_lowercase().contains("source") {
        return None;
    }
    let splits_it = |&delimiter: &u8| Columns::of_heading(&cells(line, delimiter)).is_some();
    b",;\t".iter().copied().find(splits_it)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Kernel,
    Function,
    File,
}

/// Reads `"Kernel Name","add(float *)"`, also where a spreadsheet has respelled or swapped the cells.
fn name_in(cells: &[String]) -> Option<(Named, &str)> {
    let [first, second, ..] = cells else {
        return None;
    };
    for (key, name) in [(first, second), (second, first)] {
        match key
            .to_ascii_lowercase()
            .replace([' ', '_', '-'], "")
            .as_str()
        {
            "kernelname" => return Some((Named::Kernel, name)),
            "functionname" => return Some((Named::Function, name)),
            "filepath" => return Some((Named::File, name)),
            _ => {}
        }
    }
    None
}

pub fn is_profile(text: &str) -> bool {
    delimiter(text).is_some()
}

/// The launches that have rows, in the order of the export.
pub fn launches(text: &str) -> Result<Vec<Launch>, LoadError> {
    let delimiter = delimiter(text).ok_or(LoadError::NotProfile)?;
    let mut scan = Scan {
        // An export of a single kernel may not name it.
        launches: vec![Launch::named("kernel")],
        current: 0,
        columns: None,
        above_heading: None,
        file: None,
        expects_heading: true,
    };
    for (span, line) in lines(text) {
        let added = scan.add_line(span.start, line, cells(line, delimiter));
        added.map_err(|(offset, problem)| LoadError::at_line(text, offset, problem))?;
    }
    scan.launches.retain(|launch| !launch.rows.is_empty());
    Ok(scan.launches)
}

impl Launch {
    fn named(name: &str) -> Launch {
        Launch {
            name: name.into(),
            rows: BTreeMap::new(),
            files: BTreeSet::new(),
        }
    }
}

/// The state of one pass over the lines.
struct Scan<'a> {
    launches: Vec<Launch>,
    /// The position of the launch whose table is being read.
    current: usize,
    columns: Option<Columns>,
    /// Until the first heading, the last line that may be a row: its offset, its text and its cells.
    above_heading: Option<(usize, &'a str, Vec<String>)>,
    /// In the view with source, the file that the tables are of, until another is named.
    file: Option<String>,
    /// A name has been given since the last heading.
    expects_heading: bool,
}

impl<'a> Scan<'a> {
    /// An error has the offset of its line.
    fn add_line(
        &mut self,
        offset: usize,
        line: &'a str,
        cells: Vec<String>,
    ) -> Result<(), (usize, &'static str)> {
        if let Some((kind, name)) = name_in(&cells) {
            self.add_name(kind, name);
        } else if let Some(heading) = Columns::of_heading(&cells) {
            if let Some((offset, line, cells)) = self.above_heading.take()
                && row(&heading, line, &cells).is_ok()
            {
                return Err((
                    offset,
                    "this row has lost its heading; is the start of the file cut off?",
                ));
            }
            // A table with no name of its own is one more launch.
            if !std::mem::take(&mut self.expects_heading) {
                self.start_launch(&self.launches[self.current].name.clone());
            }
            self.columns = Some(heading);
        } else if let Some(columns) = &self.columns {
            if is_row(columns, &cells) {
                let (address, row) =
                    row(columns, line, &cells).map_err(|problem| (offset, problem))?;
                self.add_row(address, row)
                    .map_err(|problem| (offset, problem))?;
            }
        } else if cells.len() > 1 {
            self.above_heading = Some((offset, line, cells));
        }
        Ok(())
    }

    fn add_name(&mut self, kind: Named, name: &str) {
        match kind {
            Named::File => {
                self.file = Some(name.into());
                return;
            }
            Named::Kernel => self.start_launch(name),
            Named::Function => self.start_table_of(name),
        }
        self.expects_heading = true;
    }

    /// A kernel and the functions that it calls take turns, file by file. So a table goes on with
    /// the last launch of its name, unless that has had this file.
    fn start_table_of(&mut self, function: &str) {
        let Some(file) = self.file.clone() else {
            return self.start_launch(function);
        };
        match self.launches.iter().rposition(|it| it.name == function) {
            Some(last) if !self.launches[last].files.contains(&file) => self.current = last,
            _ => self.start_launch(function),
        }
        self.launches[self.current].files.insert(file);
    }

    fn add_row(&mut self, address: u64, row: Row) -> Result<(), &'static str> {
        let collected =
            |heat: &Heat| [heat.samples, heat.executed, heat.threads].map(|it| it.is_some());
        let rows = &mut self.launches[self.current].rows;
        if let Some((_, other)) = rows.first_key_value()
            && collected(&other.heat) != collected(&row.heat)
        {
            return Err("a count is missing from this row or from those above it");
        }
        if rows.get(&address).is_some_and(|earlier| *earlier != row) {
            return Err(
                "an earlier row has this address and other cells; does a second table lack its heading?",
            );
        }
        rows.insert(address, row);
        Ok(())
    }

    fn start_launch(&mut self, name: &str) {
        self.current = self.launches.len();
        self.launches.push(Launch::named(name));
    }
}

/// Whether a line of a table is meant for an instruction. The others are source lines, marks of
/// gaps, and what the profiler or the program printed.
fn is_row(columns: &Columns, cells: &[String]) -> bool {
    let has_address = |cell: &String| cell.starts_with("0x") || cell.starts_with("0X");
    let has_code =
        columns.fit(cells) && !matches!(columns.code.cell(cells), None | Some("" | "-" | "..."));
    has_code || cells.iter().any(has_address)
}
