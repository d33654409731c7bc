//! The warps of one scheduler through an iteration of the cursor's loop, with its pipes below.

use ratatui::layout::Rect;

use super::prose::Prose;
use crate::analysis::Analysis;
use crate::explain::timeline::Stretch;
use crate::machine::SCHEDULERS;
use crate::model::timeline::{Issue, Reason};
use crate::theme::Role;
use crate::tui::areas::{below, inside_border, split_bottom};
use crate::tui::canvas::{Canvas, Focus};
use crate::tui::chart::{Chart, LEGEND, Row, warp_name};
use crate::tui::text::{Styled, stall_symbol, styled};
use crate::tui::view::View;
use crate::words::estimate::why_none;
use crate::words::kernel::loop_place;
use crate::words::text::{capitalised, count};

const SENTENCE_ROWS: u16 = 2;
/// By then, all the waves of a trace have started.
const FIRST_ISSUES: usize = 4096;
const KEPT_CHARTS: usize = 8;
const MOST_PIPES: usize = 4;
/// For a warp's number, and with roles for the start of a role's title too.
const LABEL_WIDTH: usize = 13;
const LABEL_WIDTH_WITH_ROLES: usize = 22;

pub struct TimelinePane {
    pub area: Rect,
    note: String,
    is_amd: bool,
    label_width: usize,
    rows: Vec<Row>,
    sentences: Vec<Styled>,
}

impl TimelinePane {
    /// Takes up to half of `body`, from its bottom.
    pub fn new(body: Rect, view: &mut View) -> TimelinePane {
        let analysis = view.kernel.analysis();
        let label_width = if analysis.roles().all.is_empty() {
            LABEL_WIDTH
        } else {
            LABEL_WIDTH_WITH_ROLES
        };
        let mut pane = TimelinePane {
            area: body,
            note: String::new(),
            is_amd: analysis.kernel.target.is_amd(),
            label_width,
            rows: Vec::new(),
            sentences: Vec::new(),
        };
        let most_rows = usize::from((body.height / 2 + 2).saturating_sub(SENTENCE_ROWS + 2))
            .min(rows_needed(view));
        let width = usize::from(body.width).saturating_sub(label_width + 1);
        view.charts.retain(|it| it.width == width);
        let kept = view
            .charts
            .iter()
            .rposition(|it| it.stretch.shows(analysis, view.cursor));
        let mut say = |text: String| pane.sentences.push(styled(Role::Text, text));
        match view.kernel.timeline() {
            None => {}
            Some(Err(_)) if pane.is_amd => say(
                "On AMD, a timeline comes from the files of the waves in a thread trace. Open the folder that rocprofv3 --att has written.".into(),
            ),
            Some(Err(why)) => say(why_none(why)),
            Some(Ok(timeline)) => {
                let anew = || Some(Chart::of(analysis, Stretch::around(analysis, timeline, view.cursor)?, width));
                match kept.map(|it| view.charts.remove(it)).or_else(anew) {
                    Some(chart) => {
                        pane.fill(view, &chart, most_rows);
                        view.charts.push(chart);
                        view.charts.drain(..view.charts.len().saturating_sub(KEPT_CHARTS));
                    }
                    None if pane.is_amd => say("No traced wave of this SIMD comes to this instruction.".into()),
                    None => say("No simulated warp comes to this instruction with this launch.".into()),
                }
            }
        }
        // The height stays the same as the cursor moves, so that the listing does not jump.
        pane.area = split_bottom(body, most_rows as u16 + SENTENCE_ROWS + 2).1;
        pane
    }

    fn fill(&mut self, view: &View, chart: &Chart, most_rows: usize) {
        let (analysis, stretch) = (view.analysis(), &chart.stretch);
        let mut pipes = chart.pipes.clone();
        pipes.truncate(
            MOST_PIPES
                .min(most_rows / 3)
                .max(most_rows.saturating_sub(stretch.warps.len())),
        );
        let shown = most_rows.saturating_sub(pipes.len()).min(chart.warps.len());
        self.rows = (0..shown)
            .map(|it| chart.marked_row(it, view.cursor, view.mark))
            .collect();
        let (source, warp) = if self.is_amd {
            ("traced", "wave")
        } else {
            ("estimated", "warp")
        };
        let hidden = stretch.warps.len() - self.rows.len();
        self.rows.extend(pipes);
        let what = match stretch.of_loop {
            Some(id) => format!("an iteration at {}", loop_place(analysis, id, view.shift)),
            None => format!("a {warp}'s whole life"),
        };
        self.note = format!("{source}: {what}, {}", count(stretch.cycles.len(), "cycle"));
        if hidden > 0 {
            self.note += &format!("; {} more", count(hidden, warp));
        }
        let swap = swap_sentence(view, stretch).filter(|_| !self.is_amd);
        self.sentences
            .extend(swap.map(|it| styled(Role::Saving, it)));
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
            legend.put(&format!(" {} ", words[usize::from(self.is_amd)]), Role::Dim);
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
    let traced = view.kernel.profile().and_then(|it| it.waves.as_deref());
    let first_issues = traced.into_iter().flat_map(|it| &it.0).take(FIRST_ISSUES);
    let slots = first_issues.map(|it| u32::from(it.warp) / SCHEDULERS + 1);
    let warps = slots.fold(warps, u32::max);
    warps as usize + view.analysis().roles().all.len() + MOST_PIPES + 1
}

/// `◆ Warp 3 issues the FFMA at 0290 in cycle 412, after 220 cycles of long_scoreboard.`
fn issue_sentence(analysis: &Analysis, stretch: &Stretch, issue: &Issue) -> String {
    let is_amd = analysis.kernel.target.is_amd();
    let waits = [
        (issue.ready.saturating_sub(issue.free), issue.waited_for),
        (issue.issued - issue.ready, issue.held_by),
    ];
    let phrase = |(cycles, reason): (u32, Reason)| {
        let reason = if is_amd { "stall" } else { reason.into() };
        format!("{} of {reason}", count(cycles, "cycle"))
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
    let mut sentence = format!(
        "◆ {} issues the {} in cycle {}, {after}.",
        capitalised(&warp_name(analysis, issue.warp)),
        analysis.kernel.mention(issue.at),
        issue.issued - stretch.cycles.start
    );
    if !is_amd {
        let busy = 100 * stretch.issues.len() / stretch.cycles.len();
        sentence += &format!(" The scheduler issues in {busy}% of the cycles.");
    }
    sentence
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
