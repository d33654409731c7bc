//! The answers under the panes when a kernel opens, each after the key that leads to it.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::prose::{self, Prose};
use crate::estimate::{Estimate, NoEstimate};
use crate::explain::overview::Worst;
use crate::theme::Role;
use crate::tui::areas::{below, inside_border, split_bottom, split_left};
use crate::tui::canvas::Canvas;
use crate::tui::keys::{Action, Keymap};
use crate::tui::text::{Styled, styled};
use crate::tui::view::View;
use crate::words::{estimate, overview};

/// An answer is cut off after this many rows.
const MOST_ROWS: u16 = 2;

struct Answer {
    key: String,
    sentence: Styled,
    rows: u16,
}

pub struct OverviewPane {
    /// The bottom of the body, with a rule at its top.
    pub area: Rect,
    answers: Vec<Answer>,
    key_width: u16,
}

impl OverviewPane {
    /// Takes up to two fifths of `body`, and more only to give each answer one row.
    pub fn new(body: Rect, view: &View, keymap: &Keymap) -> OverviewPane {
        let mut answers = answers(view, keymap);
        let widest_key = answers.iter().map(|answer| answer.key.width()).max();
        let key_width = widest_key.unwrap_or(0) as u16 + 2;
        let mut spare_rows = (body.height * 2 / 5).saturating_sub(answers.len() as u16 + 1);
        for answer in &mut answers {
            let sentence = std::slice::from_ref(&answer.sentence);
            let wanted = prose::height(sentence, body.width.saturating_sub(key_width));
            let more = (wanted.clamp(1, MOST_ROWS) - 1).min(spare_rows);
            answer.rows += more;
            spare_rows -= more;
        }
        let rows: u16 = answers.iter().map(|answer| answer.rows).sum();
        let (_, area) = split_bottom(body, rows + 1);
        OverviewPane {
            area,
            answers,
            key_width,
        }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let area = self.area;
        canvas.border(area);
        let mut rest = inside_border(area);
        for answer in &self.answers {
            let rows = Rect {
                height: answer.rows.min(rest.height),
                ..rest
            };
            let (key_area, text_area) = split_left(rows, self.key_width);
            let mut out = canvas.row(key_area, 0);
            out.skip(1);
            if !answer.key.is_empty() {
                out.put(&answer.key, Role::Accent);
                out.put(":", Role::Dim);
            }
            Prose::from_top(text_area, std::slice::from_ref(&answer.sentence)).draw(canvas);
            rest = below(rest, rows.height);
        }
        canvas.join_dividers_to(area);
    }
}

fn answers(view: &View, keymap: &Keymap) -> Vec<Answer> {
    let kernel = &view.kernel;
    let analysis = view.analysis();
    let answer = |key: &str, role: Role, text: String| Answer {
        key: key.into(),
        sentence: styled(role, text),
        rows: 1,
    };
    let performance = kernel.performance();
    let change = view
        .comparison
        .as_ref()
        .and_then(|it| kernel.change_since(&it.old));
    let mut answers = Vec::new();
    if let Some(mut headline) = estimate::headline(&performance, change.as_ref()) {
        if performance.measured.is_none() && performance.estimate.is_some_and(Estimate::is_guess) {
            headline += " It rests on assumptions.";
        }
        answers.push(answer(keymap.key(Action::Launch), Role::Title, headline));
    }
    let cannot_run = matches!(kernel.estimate(), Some(Err(NoEstimate::DoesNotFit)));
    if cannot_run {
        answers.push(answer(
            keymap.key(Action::Launch),
            Role::Fault,
            estimate::why_none(NoEstimate::DoesNotFit),
        ));
    }
    let limit =
        overview::limit_and_main_loop(analysis, kernel.measured(), &performance, view.shift);
    answers.push(answer(keymap.key(Action::MainLoop), Role::Text, limit));
    for (position, worst) in kernel.worst().iter().enumerate() {
        let role = match worst {
            Worst::Found { finding, .. } if finding.kind().is_fault() => Role::Fault,
            _ => Role::Warning,
        };
        let text = overview::cost(analysis, kernel.measured(), worst, view.shift);
        answers.push(answer(keymap.key(Action::Worst(position)), role, text));
    }
    if let Some(remedy) = overview::remedy_beside(kernel.worst(), &performance) {
        answers.push(answer("", Role::Dim, remedy.into()));
    }
    if kernel.worst().is_empty() && !cannot_run {
        answers.push(answer(
            "",
            Role::Dim,
            overview::no_costs(analysis, &performance),
        ));
    }
    let registers = overview::registers(analysis, &kernel.peak_values, view.shift);
    answers.push(answer(keymap.key(Action::Peak), Role::Text, registers));
    answers
}
