//! A stretch of a timeline, laid on the cells of a row for each warp and each pipe.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use strum::VariantArray;

use super::panes::marks::shade;
use super::text::{Styled, Symbol, stall_symbol, styled, symbol};
use crate::analysis::Analysis;
use crate::analysis::schedule::bounds;
use crate::explain::timeline::{Stretch, WarpRow};
use crate::machine::SCHEDULERS;
use crate::model::timeline::Reason;
use crate::model::{InstId, Pipe, PipeCycles, StallGroup, StallReason};
use crate::theme::Role;
use crate::words::kernel::role_title;

/// Each with NVIDIA's words and AMD's.
pub const LEGEND: [(StallGroup, [&str; 2]); 6] = [
    (StallGroup::Ready, ["issues"; 2]),
    (StallGroup::LongScoreboard, ["global"; 2]),
    (StallGroup::ShortScoreboard, ["shared, SFU", "LDS, scalar"]),
    (StallGroup::Throttled, ["pipe full"; 2]),
    (StallGroup::Synchronising, ["barrier"; 2]),
    (StallGroup::Other, ["other waits"; 2]),
];

#[derive(Clone)]
pub struct Row {
    pub label: Styled,
    pub cells: Vec<Symbol>,
}

/// It is kept, and serves whenever the cursor lies inside it.
pub struct Chart {
    pub stretch: Stretch,
    pub width: usize,
    scale: Scale,
    /// One for each of the stretch's warps.
    pub warps: Vec<Row>,
    pub pipes: Vec<Row>,
}

impl Chart {
    pub fn of(analysis: &Analysis, stretch: Stretch, width: usize) -> Chart {
        let scale = Scale::of(&stretch, width);
        let warps = stretch.warps.iter().enumerate();
        Chart {
            warps: warps
                .map(|(position, it)| warp_row(analysis, it, &scale, position == 0))
                .collect(),
            pipes: pipe_rows(analysis, &stretch, &scale),
            stretch,
            width,
            scale,
        }
    }

    /// The row of a warp, with where it issues the marked instruction and the cursor's.
    pub fn marked_row(&self, position: usize, cursor: InstId, marked: Option<InstId>) -> Row {
        let mut row = self.warps[position].clone();
        for (at, mark) in [
            (marked, symbol('●', Role::Saving)),
            (Some(cursor), symbol('◆', Role::Accent)),
        ] {
            let issues = self.stretch.warps[position].issues.iter();
            for issue in issues.filter(|it| Some(it.at) == at) {
                let cells = self.scale.spread(issue.issued, issue.issued + 1);
                cells.for_each(|(cell, _)| row.cells[cell] = mark);
            }
        }
        row
    }
}

/// Lays cycles on cells.
struct Scale {
    start: u32,
    cycles_per_cell: u32,
    cells: usize,
}

impl Scale {
    fn of(stretch: &Stretch, width: usize) -> Scale {
        let cycles_per_cell = stretch.cycles.len().div_ceil(width.max(1)).max(1);
        Scale {
            start: stretch.cycles.start,
            cycles_per_cell: cycles_per_cell as u32,
            cells: stretch.cycles.len().div_ceil(cycles_per_cell),
        }
    }

    /// The cells that some cycles lie in, each with how many.
    fn spread(&self, from: u32, to: u32) -> impl Iterator<Item = (usize, u32)> {
        let (from, to) = (
            from.saturating_sub(self.start),
            to.saturating_sub(self.start),
        );
        let (size, last) = (self.cycles_per_cell, self.cells as u32);
        // Most waits are empty.
        let cells = if from < to {
            from / size..to.div_ceil(size).min(last)
        } else {
            0..0
        };
        cells.map(move |cell| {
            (
                cell as usize,
                to.min((cell + 1) * size)
                    .saturating_sub(from.max(cell * size)),
            )
        })
    }
}

fn group_of(reason: Reason) -> StallGroup {
    match StallReason::named(reason.into()).group() {
        StallGroup::Ready => StallGroup::Other,
        group => group,
    }
}

fn warp_row(analysis: &Analysis, warp: &WarpRow, scale: &Scale, is_own: bool) -> Row {
    /// An issue stands out against so many cycles of waiting, or a busy warp among many would look idle.
    const WEIGHT_OF_ISSUE: u32 = 12;
    let groups: Vec<usize> = Reason::VARIANTS
        .iter()
        .map(|&it| {
            LEGEND
                .iter()
                .position(|row| row.0 == group_of(it))
                .unwrap_or(0)
        })
        .collect();
    let mut cycles = vec![[0; LEGEND.len()]; scale.cells];
    let mut last_issue = warp.issues.first().map_or(0, |it| it.free);
    for issue in &warp.issues {
        let stretches = [
            (last_issue, issue.free, Reason::Wait),
            (issue.free, issue.ready, issue.waited_for),
            (issue.ready, issue.issued, issue.held_by),
        ];
        // The first instruction of a new block comes after a time in which there is no warp.
        for (from, to, reason) in stretches
            .into_iter()
            .skip(usize::from(issue.at.index() == 0))
        {
            scale
                .spread(from, to)
                .for_each(|(cell, count)| cycles[cell][groups[reason as usize]] += count);
        }
        scale
            .spread(issue.issued, issue.issued + 1)
            .for_each(|(cell, _)| cycles[cell][0] += WEIGHT_OF_ISSUE);
        last_issue = issue.issued + 1;
    }
    let longest = |by_group: &[u32; LEGEND.len()]| {
        let position = (0..LEGEND.len())
            .rev()
            .max_by_key(|&it| by_group[it])
            .filter(|&it| by_group[it] > 0);
        position.map_or(Symbol::BLANK, |it| stall_symbol(LEGEND[it].0))
    };
    let cells: Vec<Symbol> = cycles.iter().map(longest).collect();
    let role = warp
        .role
        .map(|it| role_title(analysis, &analysis.roles().all[it]));
    let label = match role {
        Some(role) => format!(" w{:<2} {role}", warp.number),
        None => format!(" {}", warp_name(analysis, warp.number)),
    };
    Row {
        label: styled(if is_own { Role::Accent } else { Role::Text }, label),
        cells,
    }
}

/// A traced wave goes by its slot on the SIMD.
pub fn warp_name(analysis: &Analysis, number: u8) -> String {
    if analysis.kernel.target.is_amd() {
        format!("wave {}", u32::from(number) / SCHEDULERS)
    } else {
        format!("warp {number}")
    }
}

/// The busiest first.
fn pipe_rows(analysis: &Analysis, stretch: &Stretch, scale: &Scale) -> Vec<Row> {
    let is_amd = analysis.kernel.target.is_amd();
    let mut by_pipe = vec![vec![0; scale.cells]; Pipe::VARIANTS.len()];
    let mut free = vec![0; Pipe::VARIANTS.len()];
    let mut held_by: FxHashMap<InstId, SmallVec<[(Pipe, u64); 3]>> = FxHashMap::default();
    for issue in &stretch.issues {
        let held = held_by.entry(issue.at).or_insert_with(|| {
            let pipes = bounds::of_inst(analysis, &analysis.lanes, issue.at);
            // A SIMD issues to several pipes in one cycle.
            let slot = (!is_amd).then_some((Pipe::Issue, 1));
            pipes
                .iter()
                .flat_map(PipeCycles::busy)
                .chain(slot)
                .collect()
        });
        for &(pipe, cycles) in held.iter() {
            let (busy, free) = (&mut by_pipe[pipe as usize], &mut free[pipe as usize]);
            let start = issue.issued.max(*free);
            *free = start.saturating_add(cycles as u32);
            scale
                .spread(start, *free)
                .for_each(|(cell, count)| busy[cell] += count);
        }
    }
    let mut rows = Vec::new();
    for (pipe, busy) in Pipe::VARIANTS.iter().zip(by_pipe) {
        let cell = |&cycles: &u32| {
            symbol(
                shade(cycles.into(), scale.cycles_per_cell.into()),
                Role::Tensor,
            )
        };
        let total: u32 = busy.iter().sum();
        let row = Row {
            label: styled(Role::Dim, format!(" {} busy", pipe.name())),
            cells: busy.iter().map(cell).collect(),
        };
        rows.extend((total > 0).then_some((total, row)));
    }
    rows.sort_by_key(|&(total, _)| std::cmp::Reverse(total));
    rows.into_iter().map(|(_, row)| row).collect()
}
