//! The whole launch on one screen: its settings, how busy each resource is, and the roofline.

use ratatui::layout::Rect;

use super::prose::Prose;
use super::roofline;
use crate::explain::verdict::Performance;
use crate::model::base_name;
use crate::session::Session;
use crate::theme::Role;
use crate::tui::areas::{below, inside_border, rows_in_view, scrolled, split_bottom, split_left};
use crate::tui::canvas::{Canvas, Focus};
use crate::tui::launch_rows::{self, LaunchRow};
use crate::tui::text::{Styled, styled};
use crate::tui::view::View;
use crate::words::estimate;
use crate::words::measured::percent;

const LABEL_WIDTH: usize = 14;
const VERDICT_ROWS: u16 = 4;
/// A resource that is less busy has a bar only while there is room.
const FEWEST_BARS: usize = 5;
const ROOFLINE_ROWS: u16 = 8;
const TALLEST_ROOFLINE: u16 = 18;

pub struct LaunchPane {
    settings: Rect,
    resources: Rect,
    roofline: Rect,
    verdict: Rect,
    rows: Vec<LaunchRow>,
    selected: usize,
    top: usize,
    sentences: Vec<Styled>,
}

impl LaunchPane {
    /// The row after the last setting saves them.
    pub fn new(area: Rect, view: &View, session: &Session, selected: usize) -> LaunchPane {
        let (upper, verdict) = split_bottom(area, VERDICT_ROWS);
        let (settings, right) = split_left(upper, (area.width * 2 / 5).clamp(34, 48));
        let performance = view.kernel.performance();
        let bars = performance
            .limit()
            .map_or(0, |it| it.busy.len())
            .max(FEWEST_BARS) as u16;
        let roofline_rows = right
            .height
            .saturating_sub(bars + 4)
            .clamp(ROOFLINE_ROWS, TALLEST_ROOFLINE);
        let resources = Rect {
            height: (bars + 4).min(right.height.saturating_sub(roofline_rows)),
            ..right
        };
        let rows = launch_rows::of(&view.kernel);
        let change = view
            .comparison
            .as_ref()
            .and_then(|it| view.kernel.change_since(&it.old));
        let mut sentences: Vec<Styled> = [
            estimate::headline(&performance, change.as_ref()),
            estimate::limit(&performance),
        ]
        .into_iter()
        .flatten()
        .map(|it| styled(Role::Text, it))
        .collect();
        match view.kernel.estimate() {
            Some(Err(why)) => sentences.push(styled(Role::Warning, estimate::why_none(why))),
            Some(Ok(it)) if !it.guesses.is_empty() => {
                let guesses = estimate::guesses(&view.analysis().kernel, it).join("; ");
                sentences.push(styled(Role::Warning, format!("Guessed: {guesses}.")));
            }
            _ => {}
        }
        let count =
            rows.len() + usize::from(!launch_rows::edits_of(&view.kernel, session).is_empty());
        let selected = selected.min(count - 1);
        LaunchPane {
            top: scrolled(0, selected, count, inside_border(settings)),
            roofline: Rect {
                height: roofline_rows,
                ..below(right, resources.height)
            }
            .intersection(right),
            settings,
            resources,
            verdict,
            rows,
            selected,
            sentences,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas, view: &View, session: &Session) {
        let performance = view.kernel.performance();
        self.draw_settings(canvas, view, session);
        // The divider runs down the whole side, whatever the panes beside it take.
        canvas.border(Rect {
            height: self.settings.height,
            ..self.resources
        });
        self.draw_resources(canvas, &performance);
        roofline::draw(canvas, self.roofline, &performance, session);
        canvas.border(self.verdict);
        Prose::fitted(inside_border(self.verdict), &self.sentences).draw(canvas);
        canvas.join_dividers_to(self.verdict);
    }

    fn draw_settings(&self, canvas: &mut Canvas, view: &View, session: &Session) {
        canvas.titled_border(self.settings, "Launch", "", Focus::Here);
        let area = inside_border(self.settings);
        let edits = launch_rows::edits_of(&view.kernel, session);
        let saved = session
            .saved_launch_edits
            .get(&base_name(&view.kernel.entry.name));
        let count = self.rows.len() + usize::from(!edits.is_empty());
        for (line, position) in rows_in_view(self.top, count, area).enumerate() {
            let mut out = canvas.row(area, line);
            if position == self.selected {
                out.fill(Role::Cursor);
            }
            out.skip(1);
            let Some(row) = self.rows.get(position) else {
                out.clipped("Save to cubinscope.toml", Role::Accent);
                continue;
            };
            out.field(LABEL_WIDTH - 1).clipped(&row.label, Role::Text);
            out.skip(1);
            if let Some(edit) = edits.get(row.field) {
                let is_saved = saved.is_some_and(|it| it.get(row.field) == Some(edit));
                out.right(if is_saved { " saved " } else { " edited " }, Role::Good);
            } else if row.is_assumed {
                out.right(" assumed ", Role::Warning);
            }
            out.clipped(
                &row.value,
                if row.is_assumed {
                    Role::Dim
                } else {
                    Role::Title
                },
            );
        }
    }

    fn draw_resources(&self, canvas: &mut Canvas, performance: &Performance) {
        const NAME_WIDTH: usize = 11;
        let Some(limit) = performance.limit() else {
            return;
        };
        let estimated = performance.estimate.filter(|_| limit.is_measured);
        let note = match (limit.is_measured, estimated) {
            (false, _) => "estimated",
            (true, None) => "measured",
            (true, Some(_)) => "measured, and ~estimated",
        };
        canvas.titled_border(self.resources, "Busy", note, Focus::Elsewhere);
        let facts = facts(performance);
        let (bars, facts_area) = split_bottom(inside_border(self.resources), facts.len() as u16);
        for (line, &(resource, share)) in limit.busy.iter().enumerate() {
            let mut out = canvas.row(bars, line);
            out.field(NAME_WIDTH)
                .clipped(&format!(" {}", resource.name()), Role::Text);
            if let Some(estimate) = estimated {
                let own = estimate.busy.iter().find(|it| it.0 == resource);
                out.right_field(7).right(
                    &own.map_or(String::new(), |it| about(it.1) + " "),
                    Role::Dim,
                );
            }
            let figure = if limit.is_measured {
                percent(share)
            } else {
                about(share)
            };
            out.right_field(7).right(&format!("{figure} "), Role::Title);
            let full = (share.min(1.0) * out.room() as f64).round() as usize;
            out.put(
                &"█".repeat(full),
                if line == 0 {
                    Role::Warning
                } else {
                    Role::Memory
                },
            );
            out.put(&"·".repeat(out.room()), Role::Border);
        }
        for (line, fact) in facts.iter().enumerate() {
            canvas
                .row(facts_area, line)
                .clipped(&format!(" {fact}"), Role::Text);
        }
    }
}

fn about(share: f64) -> String {
    format!("~{:.0}%", 100.0 * share)
}

/// A line for the caches, and one for the waves.
fn facts(performance: &Performance) -> Vec<String> {
    let (measured, estimate) = (performance.measured, performance.estimate);
    let rate = |name: &str, measured: Option<f64>, estimated: Option<f64>| {
        let figure = measured.map(percent).or(estimated.map(about))?;
        Some(format!("{name} hits {figure}"))
    };
    let rates = [
        rate(
            "L1",
            measured.and_then(|it| it.l1_hit_rate),
            estimate.and_then(|it| it.l1_hit_rate),
        ),
        rate(
            "L2",
            measured.and_then(|it| it.l2_hit_rate),
            estimate.and_then(|it| it.l2_hit_rate),
        ),
    ];
    let mut lines = vec![rates.into_iter().flatten().collect::<Vec<_>>().join(", ")];
    if let Some(launch) = estimate.map(|it| &it.launch) {
        let waves = launch.grid.blocks() as f64 / launch.wave() as f64;
        let mut line = format!("{waves:.1} waves, occupancy {}%", launch.occupancy());
        if let Some(achieved) = measured.and_then(|it| it.achieved_occupancy) {
            line += &format!(" ({achieved:.0}% achieved)");
        }
        lines.push(line);
    }
    lines
}
