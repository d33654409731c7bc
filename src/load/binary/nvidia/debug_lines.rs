//! A cubin's DWARF line table, with NVIDIA's extension for inlined calls.
//!
//! Reading it here means that an edit which only moves lines needs no new run of nvdisasm.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LineInstruction, LineProgramHeader,
    LineRow, LittleEndian,
};

use super::elf::address_in;
use crate::model::{SourceChain, SourceLine};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

const ADDRESS_BYTES: u8 = 8;
/// Says which earlier row of the sequence is the call site of the rows that follow.
const INLINED_CALL: gimli::DwLne = gimli::DwLne(0x90);

#[derive(Debug)]
struct Row {
    address: u64,
    /// `None` past the end of a sequence.
    line: Option<SourceLine>,
    /// The position of the row that this code was inlined at.
    caller: Option<usize>,
}

#[derive(Debug, Default)]
pub struct LineTable {
    rows: Vec<Row>,
    /// Positions in `rows`, by ascending address. The last row of an address is the one in force.
    by_address: Vec<usize>,
}

impl LineTable {
    /// Line info is an extra, so a damaged table gives the rows before the damage.
    pub fn parse(section: &[u8]) -> LineTable {
        let mut rows = Vec::new();
        let mut offset = 0;
        while offset < section.len()
            && let Ok(length) = run_program(section, offset, &mut rows)
        {
            offset += length;
        }
        // Where one sequence ends and another starts, the start must come last.
        let mut by_address: Vec<usize> = (0..rows.len()).collect();
        by_address.sort_by_key(|&row| (rows[row].address, rows[row].line.is_some()));
        LineTable { rows, by_address }
    }

    pub fn files(&self) -> BTreeSet<&str> {
        self.rows
            .iter()
            .filter_map(|it| Some(&*it.line.as_ref()?.file))
            .collect()
    }

    /// The line of a row, and then each call that it was inlined at.
    pub fn chain(&self, row: Option<usize>) -> SourceChain {
        let mut chain = SourceChain::new();
        let mut next = row;
        while let Some(row) = next
            && let Some(line) = &self.rows[row].line
        {
            chain.push(line.clone());
            next = self.rows[row].caller;
        }
        chain
    }

    /// The position of the section's last row at or before `addr`.
    pub fn row_at(&self, section: usize, addr: u32) -> Option<usize> {
        let wanted = address_in(section, addr);
        let after = self
            .by_address
            .partition_point(|&row| self.rows[row].address <= wanted);
        let row = *self.by_address[..after].last()?;
        (self.rows[row].address >= address_in(section, 0)).then_some(row)
    }
}

/// Adds the rows of the line program at `offset`, and returns its length in bytes.
fn run_program(section: &[u8], offset: usize, rows: &mut Vec<Row>) -> gimli::Result<usize> {
    let table = DebugLine::new(section, LittleEndian);
    let mut program = table.program(DebugLineOffset(offset), ADDRESS_BYTES, None, None)?;
    let header = program.header().clone();
    let files = file_paths(&header);
    let mut state = LineRow::new(&header);
    let mut caller = None;
    let mut sequence_start = rows.len();
    let mut instructions = header.instructions();
    while let Some(instruction) = instructions.next_instruction(&header)? {
        if let LineInstruction::UnknownExtended(INLINED_CALL, mut operands) = instruction {
            // Rows are counted from 1 in their sequence, and 0 means that nothing is inlined.
            let number = gimli::leb128::read::unsigned(&mut operands)? as usize;
            let is_earlier_row = (1..=rows.len() - sequence_start).contains(&number);
            caller = is_earlier_row.then(|| sequence_start + number - 1);
        }
        let emits_row = state.execute(instruction, &mut program)?;
        if !emits_row {
            continue;
        }
        rows.push(Row {
            address: state.address(),
            line: source_line(&state, &files),
            caller,
        });
        if state.end_sequence() {
            caller = None;
            sequence_start = rows.len();
        }
        state.reset(&header);
    }
    Ok(header.unit_length() + usize::from(header.format().initial_length_size()))
}

fn file_paths(header: &LineProgramHeader<Bytes>) -> Vec<Arc<str>> {
    let text = |value: AttributeValue<Bytes>| match value {
        AttributeValue::String(bytes) => bytes.to_string_lossy().into_owned(),
        _ => String::new(),
    };
    let mut paths = Vec::new();
    for file in header.file_names() {
        let folder = file.directory(header).map(text).unwrap_or_default();
        let path = Path::new(&folder).join(text(file.path_name()));
        paths.push(path.to_string_lossy().into());
    }
    paths
}

fn source_line(row: &LineRow, files: &[Arc<str>]) -> Option<SourceLine> {
    if row.end_sequence() {
        return None;
    }
    // The table of PTX lines names no file where the PTX itself names none.
    let file = if files.is_empty() {
        Arc::default()
    } else {
        // Files are counted from 1.
        let position = (row.file_index() as usize).checked_sub(1)?;
        files.get(position)?.clone()
    };
    let line = row.line()?.get() as u32;
    Some(SourceLine { file, line })
}
