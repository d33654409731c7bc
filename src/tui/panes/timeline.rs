//! The warps of one scheduler through an iteration of the cursor's loop, with its pipes below.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::marks::shade;
use super::prose::Prose;
use crate::analysis::Analysis;
use crate::estimate::{Issue, Reason};
use crate::explain::timeline::{Stretch, WarpRow};
use crate::machine::SCHEDULERS;
use crate::model::{Pipe, PipeCycles, StallGroup, StallReason};
use crate::theme::Role;
use crate::tui::areas::{below, inside_border, split_bottom};
use crate::tui::canvas::{Canvas, Focus};
use crate::tui::text::{Styled, Symbol, stall_symbol, styled, symbol};
use crate::tui::view::View;
use crate::words::estimate::why_none;
use crate::words::kernel::{loop_place, role_title};
use crate::words::text::count;

const SENTENCE_ROWS: u16 = 2;
const MOST_PIPES: usize = 4;
/// For a warp's number, and with roles for the start of a role's title too.
const LABEL_WIDTH: usize = 13;
const LABEL_WIDTH_WITH_ROLES: usize = 22;

const LEGEND: [(StallGroup, &str); 6] = [
    (StallGroup::Ready, "issues"),
    (StallGroup::LongScoreboard, "global"),
    (StallGroup::ShortScoreboard, "shared, SFU"),
    (StallGroup::Throttled, "pipe full"),
    (StallGroup::Synchronising, "barrier"),
    (StallGroup::Other, "other waits"),
];

struct Row {
    label: Styled,
    cells: Vec<Symbol>,
}

pub struct TimelinePane {
    pub area: Rect,
    note: String,
    label_width: usize,
    rows: Vec<Row>,
    sentences: Vec<Styled>,
}

impl TimelinePane {
    /// Takes up to half of `body`, from its bottom.
    pub fn new(body: Rect, view: &View) -> TimelinePane {
        let analysis = view.analysis();
        let label_width = if analysis.roles().all.is_empty() {
            LABEL_WIDTH
        } else {
            LABEL_WIDTH_WITH_ROLES
        };
        let mut pane = TimelinePane {
            area: body,
            note: String::new(),
            label_width,
            rows: Vec::new(),
            sentences: Vec::new(),
        };
        let most_rows = usize::from((body.height / 2 + 2).saturating_sub(SENTENCE_ROWS + 2))
            .min(rows_needed(view));
        match view
            .kernel
            .estimate()
            .map(|it| it.map(|estimate| Stretch::around(analysis, &estimate.timeline, view.cursor)))
        {
            None => {}
            Some(Err(why)) => pane.sentences.push(styled(Role::Text, why_none(why))),
            Some(Ok(None)) => pane.sentences.push(styled(
                Role::Text,
                "No simulated warp comes to this instruction with this launch.",
            )),
            Some(Ok(Some(stretch))) => {
                let width = usize::from(body.width).saturating_sub(label_width + 1);
                pane.fill(view, &stretch, &Scale::of(&stretch, width), most_rows);
            }
        }
        // The height stays the same as the cursor moves, so that the listing does not jump.
        pane.area = split_bottom(body, most_rows as u16 + SENTENCE_ROWS + 2).1;
        pane
    }

    fn fill(&mut self, view: &View, stretch: &Stretch, scale: &Scale, most_rows: usize) {
        let analysis = view.analysis();
        let mut pipes = pipe_rows(analysis, stretch, scale);
        pipes.truncate(
            MOST_PIPES
                .min(most_rows / 3)
                .max(most_rows.saturating_sub(stretch.warps.len())),
        );
        let warps = stretch
            .warps
            .iter()
            .take(most_rows.saturating_sub(pipes.len()));
        self.rows = warps
            .enumerate()
            .map(|(position, it)| warp_row(view, it, scale, position == 0))
            .collect();
        let hidden = stretch.warps.len() - self.rows.len();
        self.rows.extend(pipes);
        let what = match stretch.of_loop {
            Some(id) => format!("an iteration at {}", loop_place(analysis, id, view.shift)),
            None => "a warp's whole life".into(),
        };
        self.note = format!(
            "estimated: {what}, {}",
            count(stretch.cycles.len(), "cycle")
        );
        if hidden > 0 {
            self.note += &format!("; {} more", count(hidden, "warp"));
        }
        self.sentences
            .extend(swap_sentence(view, stretch).map(|it| styled(Role::Saving, it)));
        self.sentences.extend(
            stretch
                .own_issue_of(view.cursor)
                .map(|it| styled(Role::Text, issue_sentence(analysis, stretch, it))),
        );
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        canvas.titled_border(self.area, "Timeline", &self.note, Focus::Elsewhere);
        let (rows_area, sentences_area) = split_bottom(inside_border(self.area), SENTENCE_ROWS);
        if self.rows.is_empty() {
            return Prose::from_top(rows_area, &self.sentences).draw(canvas);
        }
        let mut legend = canvas.row(rows_area, 0);
        for (group, words) in LEGEND {
            legend.skip(1);
            legend.put_symbol(stall_symbol(group));
            legend.put(&format!(" {words} "), Role::Dim);
        }
        for (line, row) in self.rows.iter().enumerate() {
            let mut out = canvas.row(below(rows_area, 1), line);
            out.field(self.label_width - 1)
                .clipped(&row.label.text, row.label.role);
            out.skip(1);
            for &cell in &row.cells {
                out.put_symbol(cell);
            }
        }
        Prose::fitted(sentences_area, &self.sentences).draw(canvas);
    }
}

/// For the warps of a scheduler, one more for each role, and the pipes.
fn rows_needed(view: &View) -> usize {
    let launch = view
        .kernel
        .estimate()
        .and_then(Result::ok)
        .map(|it| &it.launch);
    let warps = launch.map_or(0, |it| {
        (it.resident_blocks * it.warps_per_block()).div_ceil(SCHEDULERS)
    });
    warps as usize + view.analysis().roles().all.len() + MOST_PIPES + 1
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
        let size = self.cycles_per_cell;
        // Most waits are empty.
        let cells = if from < to {
            from / size..to.div_ceil(size)
        } else {
            0..0
        };
        let cells = cells.take_while(|&it| (it as usize) < self.cells);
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

fn warp_row(view: &View, warp: &WarpRow, scale: &Scale, is_own: bool) -> Row {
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
    let mut cells: Vec<Symbol> = cycles.iter().map(longest).collect();
    for (at, mark) in [
        (view.mark, symbol('●', Role::Saving)),
        (Some(view.cursor), symbol('◆', Role::Accent)),
    ] {
        for issue in warp.issues.iter().filter(|it| Some(it.at) == at) {
            scale
                .spread(issue.issued, issue.issued + 1)
                .for_each(|(cell, _)| cells[cell] = mark);
        }
    }
    let analysis = view.analysis();
    let role = warp
        .role
        .map(|it| role_title(analysis, &analysis.roles().all[it]));
    let label = match role {
        Some(role) => format!(" w{:<2} {role}", warp.number),
        None => format!(" warp {}", warp.number),
    };
    Row {
        label: styled(if is_own { Role::Accent } else { Role::Text }, label),
        cells,
    }
}

/// The busiest first.
fn pipe_rows(analysis: &Analysis, stretch: &Stretch, scale: &Scale) -> Vec<Row> {
    let mut issues: Vec<&Issue> = stretch.issues().collect();
    issues.sort_by_key(|it| it.issued);
    let mut by_pipe = vec![vec![0; scale.cells]; Pipe::VARIANTS.len()];
    let mut free = vec![0; Pipe::VARIANTS.len()];
    for issue in issues {
        let held = analysis
            .timing(issue.at)
            .pipes
            .iter()
            .flat_map(PipeCycles::busy);
        for (pipe, cycles) in held.chain([(Pipe::Issue, 1)]) {
            let (busy, free) = (&mut by_pipe[pipe as usize], &mut free[pipe as usize]);
            let start = issue.issued.max(*free);
            *free = start + cycles as u32;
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

/// `◆ Warp 3 issues the FFMA at 0290 in cycle 412, after 220 cycles of long_scoreboard.`
fn issue_sentence(analysis: &Analysis, stretch: &Stretch, issue: &Issue) -> String {
    let waits = [
        (issue.ready.saturating_sub(issue.free), issue.waited_for),
        (issue.issued - issue.ready, issue.held_by),
    ];
    let phrase = |(cycles, reason): (u32, Reason)| {
        format!("{} of {}", count(cycles, "cycle"), <&str>::from(reason))
    };
    let waits: Vec<String> = waits
        .into_iter()
        .filter(|it| it.0 > 0)
        .map(phrase)
        .collect();
    let after = if waits.is_empty() {
        "at once".into()
    } else {
        format!("after {}", waits.join(" and "))
    };
    let busy = 100 * stretch.issues().count() / stretch.cycles.len();
    format!(
        "◆ Warp {} issues the {} in cycle {}, {after}. The scheduler issues in {busy}% of the cycles.",
        issue.warp,
        analysis.kernel.mention(issue.at),
        issue.issued - stretch.cycles.start
    )
}

/// What it would change here to swap the marked instruction with its neighbour at the cursor.
fn swap_sentence(view: &View, stretch: &Stretch) -> Option<String> {
    let mark = view
        .mark
        .filter(|it| it.index().abs_diff(view.cursor.index()) == 1)?;
    let Some(pair) = view.analysis().pair_at(mark.min(view.cursor)) else {
        return Some("● These two depend on each other, so they cannot be swapped.".into());
    };
    let saving = pair.saving.map_or(0, |it| i64::from(it).max(0) as u32);
    let idle = stretch.idle_after(pair.first + 1, saving);
    Some(match (saving, idle) {
        (0, _) => "● A swap saves no stall, so nothing changes here.".into(),
        (_, 0) => format!(
            "● A swap saves each warp {}, but other warps fill those already.",
            count(saving, "cycle")
        ),
        _ => format!(
            "● A swap saves each warp {}, and the scheduler up to {idle} of these {}.",
            count(saving, "cycle"),
            stretch.cycles.len()
        ),
    })
}
