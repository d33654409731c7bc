//! The top of the screen: the file, the kernel, its baseline and the state of the watch.

use std::sync::Arc;

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{figures, name};
use crate::diff::Change;
use crate::load::{Configuration, display_name};
use crate::model::{base_name, file_name};
use crate::report::changes::describe_diff;
use crate::rules::Checked;
use crate::session::{Baseline, Comparison, Input, Session};
use crate::theme::Role;
use crate::tui::canvas::{Canvas, RowWriter};
use crate::tui::state::State;
use crate::tui::text::{Styled, styled};
use crate::tui::view::View;
use crate::words::measured::launches_title;
use crate::words::text::age;
use crate::words::text::count;

/// A lower screen has no header.
const MIN_SCREEN_HEIGHT: u16 = 8;
/// The room that the names keep before the changes are spelled out. They keep less where there
/// are no marks to show instead.
const ROOM_FOR_NAMES: usize = 50;
const LEAST_ROOM_FOR_NAMES: usize = 30;
/// The cells between the module and the kernel, which hold the chip's name.
const TARGET_WIDTH: usize = 12;

/// The rows that the header takes of an area.
pub fn height(area: Rect, state: &State) -> u16 {
    if area.height < MIN_SCREEN_HEIGHT {
        0
    } else if state.shown_view().is_some() {
        2
    } else {
        1
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, state: &State) {
    let session = &state.session;
    let mut out = canvas.row(area, 0);
    out.fill(Role::Bar);
    let status = status(state);
    out.right(&format!(" {} ", status.text), status.role);
    out.skip(1);
    let Some(view) = state.shown_view() else {
        return out.clipped(&input_name(session), Role::Accent);
    };
    if let Some(comparison) = &view.comparison {
        put_changes(
            &mut out,
            comparison,
            view.analysis(),
            &baseline_name(view, comparison, session),
        );
    }
    put_names(&mut out, view, state);

    let mut out = canvas.row(area, 1);
    out.fill(Role::Bar);
    out.skip(1);
    figures::put(&mut out, view);
}

fn input_name(session: &Session) -> String {
    if let Some(program) = &session.settings().program {
        return program.words.join(" ");
    }
    match &session.settings().input {
        Input::Path(path) => display_name(path),
        Input::Fixed { name, .. } => name.clone(),
    }
}

fn status(state: &State) -> Styled {
    let session = &state.session;
    if let Some(progress) = &session.progress {
        styled(Role::Accent, format!("{progress}…"))
    } else if session.is_busy() {
        styled(Role::Accent, "reading…")
    } else if session.failure().is_some() && session.builds.is_empty() {
        styled(Role::Fault, "failed")
    } else if session.failure().is_some() {
        styled(Role::Fault, "stale")
    } else if session.run.as_ref().is_some_and(|it| it.end.is_none()) {
        styled(Role::Accent, "running…")
    } else if state.picker.is_filtering() {
        styled(Role::Accent, "matching…")
    } else if state.shown_view().is_none()
        && let Some(progress) = state.picker.progress()
    {
        // This tells the user why the count has slowed down.
        if session.rest_needs_tool() {
            styled(Role::Accent, format!("{progress}; the rest need nvdisasm…"))
        } else {
            styled(Role::Accent, format!("{progress}…"))
        }
    } else if !session.is_watching() {
        styled(Role::Dim, "")
    } else if let Some(path) = session.source_in_doubt() {
        let name = display_name(path);
        styled(
            Role::Warning,
            format!("stale? {name} changed during the build"),
        )
    } else {
        styled(Role::Good, "● watching")
    }
}

/// What the kernel is compared with: `last build`, `build of 5m ago`, or all in which a pinned one differs.
fn baseline_name(view: &View, comparison: &Comparison, session: &Session) -> String {
    let old = &comparison.old.entry;
    let new = &view.kernel.entry;
    let mut parts = Vec::new();
    if old.name != new.name {
        parts.push(base_name(&old.name));
    }
    if old.target != new.target {
        parts.push(old.target.to_string());
    }
    if old.configuration != new.configuration {
        parts.extend(old.configuration.as_ref().map(Configuration::brief));
    }
    match (old.built, &session.baseline, &session.other) {
        (Some(built), _, _) => parts.push(format!("build of {} ago", age(built))),
        (None, Some(Baseline::Module(pinned)), Some(file)) if Arc::ptr_eq(pinned, file) => {
            parts.push(file_name(&file.name).into());
        }
        (None, Some(_), _) => parts.insert(0, "pinned".into()),
        (None, None, _) if old.code_key == new.code_key && old.edits != new.edits => {
            parts.push("last launch".into());
        }
        (None, None, _) => parts.push("last build".into()),
    }
    parts.join(" ")
}

/// How the kernel differs from its baseline: in words if they fit, and otherwise as `+3 ~1`.
fn put_changes(out: &mut RowWriter, comparison: &Comparison, new: &Checked, baseline: &str) {
    let counts = comparison.diff.counts;
    let changes = describe_diff(
        comparison.old.analysis(),
        new,
        &comparison.diff,
        Change::Control,
    );
    let against = format!("vs {baseline}");
    let words = format!("  {against}: {changes} ");
    let kinds = [
        Change::Added,
        Change::Removed,
        Change::Changed,
        Change::Moved,
        Change::Control,
    ];
    let brief = match kinds.map(|it| counts.of(it)).iter().sum() {
        0 => String::new(),
        all => format!(" {}", count(all, "change")),
    };
    let (role, room_for_names) = if brief.is_empty() {
        (Role::Dim, LEAST_ROOM_FOR_NAMES)
    } else {
        (Role::Warning, ROOM_FOR_NAMES)
    };
    if words.width() + room_for_names < out.room() {
        out.right(&words, role);
    } else {
        out.right(&brief, role);
        if against.width() + LEAST_ROOM_FOR_NAMES < out.room() {
            out.right(&format!("  {against}"), role);
        }
    }
}

/// The module, the chip and the kernel. The module gives way first, down to an eighth of the room.
fn put_names(out: &mut RowWriter, view: &View, state: &State) {
    let entry = &view.kernel.entry;
    let name = &view.kernel.short_name;
    let mut labels = String::new();
    if let Some(configuration) = &entry.configuration {
        labels = format!("  [{configuration}]");
        if name.width() + labels.width() + TARGET_WIDTH > out.room() * 3 / 4 {
            labels = format!(" [{}]", configuration.brief());
        }
    }
    if let Some(launches) = entry.recording.as_deref().and_then(launches_title) {
        labels += &format!("  [{launches}]");
    }
    let module = match &state.session.module {
        Some(module) if module.is_folder => input_name(&state.session),
        _ => entry.module.to_string(),
    };
    let left_over = out
        .room()
        .saturating_sub(name.width() + labels.width() + TARGET_WIDTH);
    let module_width = left_over.max(out.room() / 8).min(module.width());
    out.field(module_width).clipped(&module, Role::Text);
    out.put(&format!("  {}  ", view.analysis().kernel.target), Role::Dim);
    let for_name = out
        .room()
        .saturating_sub(labels.width())
        .max(out.room() / 3);
    let mut field = out.field(for_name.min(name.width()));
    name::put(&mut field, name, state.picker.name_of(entry), Role::Accent);
    out.clipped(&labels, Role::Accent);
}
