//! Reads the rows of Nsight Compute's source page, as it exports them to CSV.

use std::collections::BTreeMap;

use super::csv_columns::Columns;
use crate::isa::hex;
use crate::load::error::LoadError;
use crate::load::nvidia::sass_line;
use crate::load::text::lines;
use crate::model::Heat;

/// The rows of one launch of a kernel.
pub struct Launch {
    pub name: String,
    /// By address in memory. The export repeats an instruction under each of its source lines.
    pub rows: BTreeMap<u64, Row>,
}

/// What ncu prints for a word that it cannot disassemble, as on a chip that it no longer supports.
const UNKNOWN_TEXT: &str = "???";

pub struct Row {
    /// Empty where the profiler could not disassemble the instruction.
    pub text: String,
    pub annotation: String,
    pub heat: Heat,
}

/// An instruction with its address, or what is wrong with its line.
fn row(columns: &Columns, line: &str, cells: &[String]) -> Result<(u64, Row), &'static str> {
    const UNREADABLE: &str = "the instruction cannot be read";
    let address = columns.address.cell(cells).and_then(hex);
    let address = address.ok_or("its cells do not line up with the heading")?;
    // Only source text, in the cells before the address, can explain a lone quote.
    let has_lone_quote = line.matches('"').count() % 2 == 1;
    if has_lone_quote && columns.address.is_first_of(cells) {
        return Err(UNREADABLE);
    }
    let instruction = match columns.code.cell(cells).unwrap_or_default() {
        UNKNOWN_TEXT => sass_line::Instruction::default(),
        code => sass_line::instruction(code).ok_or(UNREADABLE)?,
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
    let named = |name: &str| Launch {
        name: name.into(),
        rows: BTreeMap::new(),
    };
    let mut launches = Vec::new();
    // An export of a single kernel may not name it.
    let mut launch = named("kernel");
    let mut columns = None;
    for (span, line) in lines(text) {
        let cells = cells(line, delimiter);
        if let Some((kind, name)) = name_in(&cells) {
            // The view with source names the function again for each of its files.
            if kind == Named::Kernel || launch.name != name {
                launches.push(launch);
                launch = named(name);
            }
        } else if let Some(heading) = Columns::of_heading(&cells) {
            columns = Some(heading);
        } else if let Some(columns) = &columns
            && cells.iter().any(|cell| cell.starts_with("0x"))
        {
            let (address, row) = row(columns, line, &cells)
                .map_err(|problem| LoadError::at_line(text, span.start, problem))?;
            launch.rows.insert(address, row);
        }
    }
    launches.push(launch);
    launches.retain(|launch| !launch.rows.is_empty());
    Ok(launches)
}
