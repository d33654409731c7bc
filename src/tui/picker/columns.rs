//! The figures that the list of kernels shows and sorts by.

use strum::VariantArray;

use super::launch_columns::LaunchColumn;
use crate::explain::figures::Figures;
use crate::load::{Entry, content_hash};
use crate::session::Session;
use crate::words::estimate::ranked_time;
use crate::words::kernel::{occupancy_figure, spill_figure};
use crate::words::text::{age, or_unknown};

/// From left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    /// Only during a search through all kernels.
    Matches,
    /// Only with a profiler's report.
    Launch(LaunchColumn),
    /// These three are of builds that differ in their configuration.
    Rank,
    Time,
    Limit,
    /// Of a build in a folder.
    Age,
    Instructions,
    Registers,
    Peak,
    Occupancy,
    Spills,
    Findings,
}

impl Column {
    /// Those that the list has at present.
    pub fn all(session: &Session) -> Vec<Column> {
        let mut columns = Vec::new();
        if session.find.is_some() {
            columns.push(Column::Matches);
        }
        if session.has_launches() {
            columns.extend(LaunchColumn::VARIANTS.iter().copied().map(Column::Launch));
        }
        let first = session.module.as_ref().and_then(|it| it.kernels.first());
        if first.is_some_and(|it| it.built.is_some()) {
            columns.push(Column::Age);
        }
        if session.has_configurations() {
            columns.extend([Column::Rank, Column::Time, Column::Limit]);
        }
        columns.extend([
            Column::Instructions,
            Column::Registers,
            Column::Peak,
            Column::Occupancy,
            Column::Spills,
            Column::Findings,
        ]);
        columns
    }

    pub fn title(self) -> &'static str {
        match self {
            Column::Matches => "matches",
            Column::Launch(column) => column.title(),
            Column::Rank => "rank",
            Column::Time => "time",
            Column::Limit => "limit",
            Column::Age => "age",
            Column::Instructions => "insts",
            Column::Registers => "regs",
            Column::Peak => "peak",
            Column::Occupancy => "occ",
            Column::Spills => "spills",
            Column::Findings => "finds",
        }
    }

    pub fn width(self) -> usize {
        match self {
            Column::Matches => 9,
            Column::Launch(column) => column.width(),
            Column::Rank => 6,
            Column::Time | Column::Limit => 10,
            Column::Age => 5,
            Column::Instructions => 8,
            Column::Registers | Column::Peak => 6,
            Column::Occupancy | Column::Findings => 7,
            Column::Spills => 12,
        }
    }

    /// What the column is sorted by. `None` where that takes work that the session has not done.
    pub fn value(self, entry: &Entry, session: &Session) -> Option<usize> {
        Some(match self {
            Column::Matches => session.hits(entry)?.count,
            Column::Launch(column) => column.value(entry.recording.as_ref()?)? as usize,
            // The greatest value comes first.
            Column::Rank => usize::MAX - session.standings.get(&entry.key)?.rank?,
            Column::Time => session.standings.get(&entry.key)?.ns? as usize,
            Column::Limit => {
                let name = session.standings.get(&entry.key)?.digest.bottleneck.name();
                content_hash(name) as usize | 1
            }
            Column::Age => entry.built?.elapsed().unwrap_or_default().as_millis() as usize,
            Column::Instructions => entry.size,
            Column::Registers => entry.registers.unwrap_or(0) as usize,
            Column::Peak => figures(entry, session)?.peak_live().unwrap_or(0) as usize,
            Column::Occupancy => match &figures(entry, session)?.occupancy {
                Some(occupancy) => occupancy.now.percent() as usize,
                None => 0,
            },
            Column::Spills => figures(entry, session)?.spill_bytes().unwrap_or(0) as usize,
            Column::Findings => figures(entry, session)?.findings.unwrap_or(0),
        })
    }

    /// `None` where that takes work that the session has not done.
    pub fn text(self, entry: &Entry, session: &Session) -> Option<String> {
        if let Column::Launch(column) = self {
            let text = entry.recording.as_ref().map(|it| column.text(it));
            return Some(text.unwrap_or_default());
        }
        let value = self.value(entry, session)?;
        Some(match self {
            Column::Matches if session.hits(entry)?.is_partial => format!("≥{value}"),
            Column::Rank => {
                let standing = session.standings.get(&entry.key)?;
                format!(
                    "{}{}",
                    if standing.same_as.is_some() { "=" } else { "" },
                    standing.rank?
                )
            }
            Column::Time => ranked_time(session.standings.get(&entry.key)?),
            Column::Limit => session
                .standings
                .get(&entry.key)?
                .digest
                .bottleneck
                .name()
                .into(),
            Column::Age => age(entry.built?),
            Column::Registers => or_unknown(entry.registers),
            Column::Occupancy => occupancy_figure(figures(entry, session)?),
            Column::Spills => spill_figure(figures(entry, session)?),
            Column::Peak => or_unknown(figures(entry, session)?.peak_live()),
            Column::Findings => or_unknown(figures(entry, session)?.findings),
            _ => value.to_string(),
        })
    }
}

fn figures<'a>(entry: &Entry, session: &'a Session) -> Option<&'a Figures> {
    session.figures.get(&entry.key)?.as_ref()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// As in the file or, under a filter, the best matches first.
    #[default]
    File,
    Name,
    /// The greatest first.
    Column(Column),
}

impl Order {
    /// A report opens with the kernel that took the most time on top.
    pub fn at_start(session: &Session) -> Order {
        if session.has_launches() {
            Order::Column(Column::Launch(LaunchColumn::Share))
        } else if session.is_sweep() {
            Order::Column(Column::Rank)
        } else {
            Order::File
        }
    }

    /// In the order in which a key steps through them.
    pub fn all(session: &Session) -> Vec<Order> {
        let mut all = vec![Order::File, Order::Name];
        all.extend(Column::all(session).into_iter().map(Order::Column));
        all
    }
}
