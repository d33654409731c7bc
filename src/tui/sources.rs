//! Keeps the source or the PTX in the side pane in step with the cursor.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::keys::Motion;
use super::pane_settings::Side;
use super::source_files::{SourceFiles, TextOrigin};
use super::view::View;
use crate::explain::lines::{self, Lines, Scope};
use crate::model::InstId;

/// The text that the side pane shows.
pub struct ShownSource {
    /// Its name in `SourceFiles`.
    pub file: Arc<str>,
    pub lines: Lines,
    /// The line of the cursor's instruction, counted from 1.
    pub cursor_line: u32,
    /// When the binary was written, where it is a file.
    built: Option<SystemTime>,
    /// The `Entry::key` of the kernel that `lines` were counted for.
    kernel_key: u64,
    /// And the key of its recording.
    recording_key: Option<u64>,
}

impl ShownSource {
    /// Whether an instruction comes from the same line as the cursor's.
    pub fn is_on_cursor_line(&self, at: InstId) -> bool {
        self.lines.line_of[at] == Some(self.cursor_line)
    }
}

pub struct Sources {
    pub files: SourceFiles,
    /// `None` where the side pane shows the outline, or the kernel has no line info for it.
    pub shown: Option<ShownSource>,
    /// The file that the kernels come from, unless they are compiled from it.
    binary: Option<PathBuf>,
    /// The first line in view, counted from 0.
    pub top: usize,
}

impl Sources {
    pub fn forget_counts(&mut self) {
        self.shown = None;
    }

    pub fn new(files: SourceFiles, binary: Option<PathBuf>) -> Sources {
        Sources {
            files,
            binary,
            shown: None,
            top: 0,
        }
    }

    /// Points `shown` at the line of the cursor's instruction, and has its file read if need be.
    pub fn follow_cursor(&mut self, view: &View, side: Side) {
        let kernel = &view.analysis().kernel;
        let position = match side {
            Side::Outline => None,
            Side::Source => lines::source_near(view.analysis(), view.cursor, view.shift),
            Side::Ttgir => lines::intermediate_near(kernel, view.cursor, Scope::Ttgir),
            Side::Ptx => lines::intermediate_near(kernel, view.cursor, Scope::Ptx),
        };
        let Some(position) = position else {
            self.shown = None;
            return;
        };
        let kernel_key = view.kernel.entry.key;
        let recording_key = view.kernel.entry.recording_key();
        let file = match &position.scope {
            Scope::Source { file, .. } => file.clone(),
            Scope::Ptx => format!("{kernel_key:x}.ptx").into(),
            Scope::Ttgir => format!("{kernel_key:x}.ttgir").into(),
        };
        self.files.request(&file, origin_of(view, &position.scope));

        // Counting visits the whole kernel, so the counts are kept for as long as they hold.
        let (lines, built) = match self.shown.take() {
            Some(old)
                if old.kernel_key == kernel_key
                    && old.recording_key == recording_key
                    && old.lines.scope == position.scope =>
            {
                (old.lines, old.built)
            }
            _ => (
                Lines::of(
                    view.analysis(),
                    view.kernel.heat().map(|it| &*it.profile),
                    position.scope,
                ),
                self.time_of_build(view),
            ),
        };
        self.shown = Some(ShownSource {
            file,
            lines,
            cursor_line: position.line,
            built,
            kernel_key,
            recording_key,
        });
    }

    fn time_of_build(&self, view: &View) -> Option<SystemTime> {
        if view.kernel.entry.built.is_some() {
            return view.kernel.entry.built;
        }
        self.binary.as_ref()?.metadata().ok()?.modified().ok()
    }

    /// Whether the shown source was saved after the binary was written, so that its lines may have moved.
    pub fn is_newer_than_binary(&self) -> bool {
        let Some(shown) = &self.shown else {
            return false;
        };
        let saved = self.files.get(&shown.file).and_then(|file| file.saved);
        saved
            .zip(shown.built)
            .is_some_and(|(saved, built)| saved > built)
    }

    /// How many inlined calls deep the shown source lies.
    pub fn depth(&self) -> Option<usize> {
        match &self.shown.as_ref()?.lines.scope {
            Scope::Source { callers, .. } => Some(callers.len()),
            Scope::Ptx | Scope::Ttgir => None,
        }
    }

    /// The first instruction of a line, if the line has code.
    pub fn first_inst_of(&self, line: usize) -> Option<InstId> {
        let line = u32::try_from(line).ok()?;
        Some(self.shown.as_ref()?.lines.counts.get(&line)?.first)
    }

    /// The first instruction of the line that a motion leads to. Lines without code are skipped.
    pub fn first_inst_after(&self, motion: Motion, page: usize) -> Option<InstId> {
        let shown = self.shown.as_ref()?;
        let with_code = &shown.lines.counts;
        let from = with_code.range(..shown.cursor_line).count();
        // About half the lines of a page have code.
        let to = motion.apply(from, with_code.len(), page / 2);
        Some(with_code.values().nth(to)?.first)
    }
}

/// A file that a report holds comes first, since that is the one that was measured.
fn origin_of(view: &View, scope: &Scope) -> TextOrigin {
    let in_input = match scope {
        Scope::Ptx | Scope::Ttgir => {
            let ptx = scope.intermediate(&view.analysis().kernel);
            ptx.map(|ptx| TextOrigin::Ptx(ptx.text.clone()))
        }
        Scope::Source { file, .. } => {
            let recording = view.kernel.entry.recording.as_ref();
            let text = recording.and_then(|recording| recording.source_text(file));
            text.cloned().map(TextOrigin::Report)
        }
    };
    in_input.unwrap_or(TextOrigin::Disk)
}
