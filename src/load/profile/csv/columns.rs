//! The columns of a source page, by the titles that Nsight Compute's releases have given them.

use crate::model::{Heat, StallReason, Traffic};

/// A column's place, counted from the end of the row: the last column is 1. Unescaped quotes in
/// source text add cells at the front, so a count from the start would be wrong.
#[derive(Clone, Copy)]
pub struct Column(usize);

impl Column {
    pub fn cell(self, cells: &[String]) -> Option<&str> {
        let position = cells.len().checked_sub(self.0)?;
        Some(&cells[position])
    }

    pub fn is_first_of(self, cells: &[String]) -> bool {
        cells.len() == self.0
    }
}

/// The columns of one table.
pub struct Columns {
    count: usize,
    pub address: Column,
    pub code: Column,
    samples: Option<Column>,
    stalls: Vec<(StallReason, Column)>,
    executed: Option<Column>,
    threads: Option<Column>,
    sectors: Option<Column>,
    ideal_sectors: Option<Column>,
    wavefronts: Option<Column>,
    ideal_wavefronts: Option<Column>,
}

impl Columns {
    /// `None` where the cells are not the heading of a table.
    pub fn of_heading(cells: &[String]) -> Option<Columns> {
        // Of two columns with this title, the first holds CUDA source and the last machine code.
        let code = cells
            .iter()
            .rposition(|it| it.eq_ignore_ascii_case("source"))?;
        let titles: Vec<String> = cells.iter().map(|it| it.to_ascii_lowercase()).collect();
        let column_at = |position: usize| Column(titles.len() - position);
        // Takes the titles that a column has had, the newest first.
        let titled = |names: &[&str]| {
            let position_of = |name: &&str| titles.iter().position(|title| title == name);
            names.iter().find_map(position_of).map(column_at)
        };
        let mut stalls = Vec::new();
        for (position, title) in titles.iter().enumerate() {
            if let Some(reason) = title.strip_prefix("stall_")
                && !reason.ends_with("(not issued)")
            {
                stalls.push((StallReason::of_column(reason), column_at(position)));
            }
        }
        let samples = titles.iter().position(|title| {
            title.starts_with("warp stall sampling (all") || title.starts_with("sampling data (all")
        });
        Some(Columns {
            count: titles.len(),
            address: titled(&["address"])?,
            code: column_at(code),
            samples: samples.map(column_at).or(titled(&["# samples"])),
            stalls,
            executed: titled(&["instructions executed"]),
            threads: titled(&["predicated-on thread instructions executed"]),
            sectors: titled(&[
                "l2 theoretical sectors global",
                "l2 sectors global",
                "memory l2 transactions global",
            ]),
            ideal_sectors: titled(&[
                "l2 theoretical sectors global ideal",
                "l2 sectors global ideal",
                "memory ideal l2 transactions global",
            ]),
            wavefronts: titled(&[
                "l1 wavefronts shared",
                "l1 sectors shared",
                "memory l1 transactions shared",
            ]),
            ideal_wavefronts: titled(&[
                "l1 wavefronts shared ideal",
                "l1 sectors shared ideal",
                "memory ideal l1 transactions shared",
            ]),
        })
    }

    /// Whether a row has a cell for each column.
    pub fn fit(&self, cells: &[String]) -> bool {
        cells.len() >= self.count
    }

    /// The counts of a row, or what is wrong with one of them.
    pub fn heat(&self, cells: &[String]) -> Result<Heat, &'static str> {
        let mut heat = Heat {
            samples: count_in(self.samples, cells)?,
            executed: count_in(self.executed, cells)?,
            threads: count_in(self.threads, cells)?,
            sectors: traffic_in(self.sectors, self.ideal_sectors, cells)?,
            wavefronts: traffic_in(self.wavefronts, self.ideal_wavefronts, cells)?,
            ..Heat::default()
        };
        let mut stalled: u64 = 0;
        let mut has_blank = false;
        for &(reason, column) in &self.stalls {
            let samples = count_in(Some(column), cells)?.unwrap_or(0);
            has_blank |= column.cell(cells) == Some("");
            stalled = stalled.saturating_add(samples);
            heat.stalls.add(reason, samples);
        }
        match heat.samples {
            Some(samples) if stalled > samples => {
                return Err("its stalls add up to more than its samples");
            }
            Some(samples) if stalled < samples && has_blank => {
                return Err("a count of stalls is blank");
            }
            // Each sample has one reason.
            None if self.samples.is_some() && !self.stalls.is_empty() && !has_blank => {
                heat.samples = Some(stalled);
            }
            _ => {}
        }
        Ok(heat)
    }
}

/// `None` also for an instruction that touched no such memory.
fn traffic_in(
    actual: Option<Column>,
    ideal: Option<Column>,
    cells: &[String],
) -> Result<Option<Traffic>, &'static str> {
    let ideal = count_in(ideal, cells)?.filter(|&count| count > 0);
    if ideal.is_some() && actual.is_some_and(|column| column.cell(cells) == Some("")) {
        return Err("a count of sectors or wavefronts is blank");
    }
    let actual = count_in(actual, cells)?.filter(|&count| count > 0);
    Ok(actual.map(|actual| Traffic { actual, ideal }))
}

/// `None` where the profiler did not collect it.
fn count_in(column: Option<Column>, cells: &[String]) -> Result<Option<u64>, &'static str> {
    match column.and_then(|column| column.cell(cells)) {
        None | Some("" | "-") => Ok(None),
        Some(cell) => match whole_number(cell) {
            Some(count) => Ok(Some(count)),
            None => Err("a count is not a whole number"),
        },
    }
}

/// Reads `1024`, `1,024`, `1 024`, `1024.0` or `1.024E+03`. `1.000` is refused, since it may mean
/// one or a thousand.
fn whole_number(cell: &str) -> Option<u64> {
    const GROUP_DIGITS: usize = 3;
    const NARROW_SPACE: char = '\u{202f}';
    let cell = cell.replace([' ', NARROW_SPACE], ",");
    let mut later_groups = cell.split(',').skip(1);
    if later_groups.any(|group| group.len() != GROUP_DIGITS) {
        return None;
    }
    if let Some((_, fraction)) = cell.split_once('.')
        && fraction.len() == GROUP_DIGITS
    {
        return None;
    }
    let number: f64 = cell.replace(',', "").parse().ok()?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}
