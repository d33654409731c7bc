//! The thread traces and the PC samples of rocprofv3: its stats as CSV, or its `code.json`.
//!
//! Each has a row for each instruction, with its text. The rows become a listing, which is read as any other.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::recording::Recording;
use super::waves::Waves;
use crate::load::error::LoadError;
use crate::load::file::{display_name, read_bytes};
use crate::load::listing::amd::index;
use crate::load::listing::text::{decode_listing, offset_in};
use crate::load::module::Module;
use crate::model::{Heat, Profile, StallReason, Target};

/// In the order of a PC sample's counts.
const SAMPLED_REASONS: [&str; 10] = [
    "misc",
    "no_instructions",
    "alu_dependency",
    "waitcnt",
    "internal",
    "workgroup_barrier",
    "not_selected",
    "pipe_stall",
    "misc",
    "sleeping",
];
/// A scaled MFMA has so many bytes.
const LONGEST_INSTRUCTION: u64 = 16;

struct Row {
    /// An instruction, or `; SYMBOL` before a function.
    text: String,
    source: String,
    address: u64,
    heat: Heat,
    is_sampled: bool,
}

pub fn is_trace(text: &str) -> bool {
    let has_code = || {
        ["\"code\"", "\"wave\"", "\"wave_filenames\""]
            .iter()
            .any(|it| text.contains(it))
    };
    (text.trim_start().starts_with('{') && has_code()) || heading(text).is_some()
}

/// The line with the titles of a CSV file's columns, and its position. A spreadsheet may have put others above it.
fn heading(text: &str) -> Option<(usize, &str)> {
    const LINES_TO_LOOK_AT: usize = 20;
    let is_heading = |line: &str| {
        let line = line.to_ascii_lowercase();
        (line.contains("vaddr") && line.contains("hitcount")) || line.contains("sample_timestamp")
    };
    text.lines()
        .take(LINES_TO_LOOK_AT)
        .enumerate()
        .find(|(_, it)| is_heading(it))
}

/// The traces in a folder that rocprofv3 has written: its `code.json`, or the stats of each dispatch.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let code = folder.join("code.json");
    if code.is_file() {
        return vec![code];
    }
    let is_stats = |path: &PathBuf| is_named_as_trace(path) && *path != code;
    let mut files: Vec<PathBuf> = paths_in(folder).filter(is_stats).collect();
    files.sort();
    files
}

pub fn is_named_as_trace(path: &Path) -> bool {
    let name = display_name(path);
    name == "code.json" || (name.starts_with("stats_ui_output_") && name.ends_with(".csv"))
}

pub(super) fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
}

/// A trace does not name its chip, but the code objects beside it do: `PID_CHIP_code_object_id_N.out`.
fn chip_beside(trace: &Path) -> Option<Target> {
    let trace = std::path::absolute(trace).ok()?;
    let chip_of = |path: PathBuf| {
        Target::parse(
            display_name(&path)
                .split_once("_code_object_id_")?
                .0
                .rsplit('_')
                .next()?,
        )
    };
    let mut chips = trace
        .ancestors()
        .skip(1)
        .take(2)
        .flat_map(paths_in)
        .filter_map(chip_of);
    chips.next().filter(|&first| chips.all(|it| it == first))
}

pub fn open_files(
    name: &str,
    files: &[PathBuf],
    arch: Option<Target>,
) -> Result<Module, LoadError> {
    let part = |file: &PathBuf| {
        open(
            &display_name(file),
            &decode_listing(read_bytes(file)?),
            Some(file),
            arch,
        )
    };
    Module::of_parts(name, files.iter().map(|it| (display_name(it), part(it))))
}

pub fn open(
    name: &str,
    text: &str,
    path: Option<&Path>,
    arch: Option<Target>,
) -> Result<Module, LoadError> {
    let arch = arch.or_else(|| chip_beside(path?));
    let rows = if text.trim_start().starts_with('{') {
        rows_of_json(text)
    } else {
        rows_of_csv(text)
    };
    let rows = rows.map_err(LoadError::Trace)?;
    let mut module = Module::empty(name);
    let waves = path.map(Waves::beside).transpose().unwrap_or_else(|error| {
        module
            .warnings
            .push(format!("there is no timeline: {error}"));
        None
    });
    for function in rows.chunk_by(|_, next| !next.text.starts_with(';')) {
        let (symbol, rows) = match function[0].text.strip_prefix(';') {
            Some(symbol) => (symbol.trim(), &function[1..]),
            None => ("kernel", function),
        };
        if rows
            .iter()
            .all(|it| it.heat.weight() == 0 && it.heat.executed.unwrap_or(0) == 0)
        {
            continue;
        }
        let listing = listing_of(symbol, rows);
        let index = index::of(&listing, None, arch.filter(|it| it.is_amd()));
        let mut part = Module::of_amd(name, listing, index);
        let [entry] = &mut part.kernels[..] else {
            return Err(LoadError::Trace(format!(
                "the rows of {symbol} are not one function of AMD's"
            )));
        };
        if entry.size != rows.len() {
            return Err(LoadError::Trace(format!(
                "some rows of {symbol} are no instructions"
            )));
        }
        let mut profile = Profile::new(rows.iter().map(|it| it.heat.clone()));
        profile.counts_cycles = !rows[0].is_sampled;
        let texts: Vec<(u64, &str)> = rows.iter().map(|it| (it.address, &*it.text)).collect();
        profile.waves = waves
            .as_ref()
            .and_then(|it| it.timeline(&texts))
            .map(Arc::new);
        Arc::make_mut(entry).recording = Some(Arc::new(Recording::of_export(profile)));
        module.kernels.append(&mut part.kernels);
    }
    if module.kernels.is_empty() {
        return Err(LoadError::Trace(
            "no wave was traced; let --att-target-cu name a compute unit that the kernel runs on"
                .into(),
        ));
    }
    Ok(module)
}

/// As `llvm-objdump -d -l` prints it.
fn listing_of(symbol: &str, rows: &[Row]) -> String {
    let one_line = |text: &str| text.replace(char::is_control, " ");
    let mut listing = format!("{:016x} <{}>:\n", rows[0].address, one_line(symbol));
    let mut last = rows[0].address;
    for row in rows {
        if row.address.saturating_sub(last) > LONGEST_INSTRUCTION {
            listing += "\t\t...\n";
        }
        last = row.address;
        // A row with no source must not take that of the row before.
        let source = if row.source.starts_with('/') {
            one_line(&row.source)
        } else {
            "/".into()
        };
        let _ = writeln!(
            listing,
            "; {source}\n\t{} // {:012X}:",
            one_line(&row.text),
            row.address
        );
    }
    listing
}

fn rows_of_csv(text: &str) -> Result<Vec<Row>, String> {
    let (position, heading) = heading(text).ok_or("it has no heading")?;
    let delimiter = heading
        .bytes()
        .find(|it| b",;\t".contains(it))
        .unwrap_or(b',');
    let table = &text.as_bytes()[offset_in(text, heading)..];
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(table);
    let titles = reader.headers().map_err(|it| it.to_string())?.clone();
    let column = |title: &str| titles.iter().position(|it| it.eq_ignore_ascii_case(title));
    if column("Vaddr").is_none() {
        return Err("its samples have no addresses; open the code.json of the same run".into());
    }
    column("Instruction").ok_or("it has no column Instruction")?;
    let mut rows = Vec::new();
    for (record, line) in reader.records().zip(position + 2..) {
        let record = record.map_err(|it| it.to_string())?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        if record.len() < titles.len() {
            return Err(format!("line {line} is cut short"));
        }
        let field = |title: &str| record.get(column(title)?);
        let number = |title: &str| {
            field(title)
                .and_then(|it| it.parse::<u64>().ok())
                .ok_or(format!("line {line}: its {title} is no whole number"))
        };
        let text = field("Instruction").unwrap_or_default();
        let stall = field("Stall").map(|_| number("Stall")).transpose()?;
        rows.push(Row {
            text: text.into(),
            source: field("Source").unwrap_or_default().into(),
            address: number("Vaddr")?,
            heat: traced(text, number("Hitcount")?, number("Latency")?, stall),
            is_sampled: false,
        });
    }
    Ok(rows)
}

/// A row is `[text, 0, id, source, code object, address, hits, latency, stall, idle]`, where older files lack the last
/// two. PC sampling adds the samples that issued, those that stalled, and those again by reason.
fn rows_of_json(text: &str) -> Result<Vec<Row>, String> {
    let file: Value = serde_json::from_str(text).map_err(|it| it.to_string())?;
    let code = file
        .get("code")
        .ok_or("it has no instructions; open the code.json beside it, or its folder")?;
    let row = |row: &Value| {
        let text = row[0].as_str()?;
        let heat = match row[12].as_array() {
            Some(reasons) => sampled(row[10].as_u64()?, row[11].as_u64()?, reasons)?,
            None => traced(text, row[6].as_u64()?, row[7].as_u64()?, row[8].as_u64()),
        };
        Some(Row {
            text: text.into(),
            source: row[3].as_str()?.into(),
            address: row[5].as_u64()?,
            heat,
            is_sampled: row[12].is_array(),
        })
    };
    let rows = code.as_array().into_iter().flatten().enumerate();
    rows.map(|(position, it)| row(it).ok_or(format!("row {} of its code is damaged", position + 1)))
        .collect()
}

/// `cycles` include the `stall`.
fn traced(text: &str, hits: u64, cycles: u64, stall: Option<u64>) -> Heat {
    let (reason, stalled) = match text.split(' ').next().unwrap_or_default() {
        name if name.starts_with("s_wait") => ("waitcnt", cycles),
        name if name.starts_with("s_barrier") => ("workgroup_barrier", cycles),
        _ => ("pipe_stall", stall.unwrap_or(0).min(cycles)),
    };
    let mut heat = Heat {
        samples: Some(cycles),
        executed: Some(hits),
        ..Heat::default()
    };
    heat.stalls.add(StallReason::named(reason), stalled);
    heat.stalls.add(
        StallReason::named(if stall.is_some() {
            "selected"
        } else {
            "issue_or_stall"
        }),
        cycles - stalled,
    );
    heat
}

fn sampled(issued: u64, stalled: u64, by_reason: &[Value]) -> Option<Heat> {
    let mut heat = Heat {
        samples: Some(issued.checked_add(stalled)?),
        ..Heat::default()
    };
    let mut left = stalled;
    // The first count is of samples with no reason, which includes those that issued.
    for (name, count) in SAMPLED_REASONS.iter().zip(by_reason).skip(1) {
        let count = count.as_u64()?.min(left);
        heat.stalls.add(StallReason::named(name), count);
        left -= count;
    }
    heat.stalls.add(StallReason::named("misc"), left);
    heat.stalls.add(StallReason::named("selected"), issued);
    Some(heat)
}
