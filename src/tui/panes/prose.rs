//! Sentences, wrapped to fit an area.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use crate::theme::Role;
use crate::tui::canvas::Canvas;
use crate::tui::text::{Styled, styled};

/// The words of one row.
type WrappedRow = Vec<Styled>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    /// Each sentence starts a line.
    Separate,
    /// A sentence starts where the one before it ends.
    RunOn,
}

/// Breaks sentences into lines that leave a margin of one cell on each side of `area_width`.
fn wrap(sentences: &[Styled], area_width: u16, flow: Flow) -> Vec<WrappedRow> {
    let width = usize::from(area_width).saturating_sub(2);
    let mut lines = Vec::new();
    let mut line = WrappedRow::new();
    let mut used = 0;
    for sentence in sentences {
        for word in words(&sentence.text, width) {
            if used > 0 && used + word.trim_end().width() > width {
                lines.push(line);
                line = WrappedRow::new();
                used = 0;
            }
            used += word.width();
            line.push(styled(sentence.role, word));
        }
        if flow == Flow::Separate {
            lines.push(line);
            line = WrappedRow::new();
            used = 0;
        }
    }
    if !line.is_empty() {
        lines.push(line);
    }
    lines
}

/// The words of a text, each with the space after it. One that no line can hold, such as a mangled
/// name, is cut into pieces that fit.
fn words(text: &str, width: usize) -> Vec<String> {
    let mut words = Vec::new();
    for word in format!("{text} ").split_inclusive(' ') {
        let letters: Vec<char> = word.chars().collect();
        words.extend(letters.chunks(width.max(1)).map(String::from_iter));
    }
    words
}

/// The rows that some sentences take, if each starts a line.
pub fn height(sentences: &[Styled], area_width: u16) -> u16 {
    let lines = wrap(sentences, area_width, Flow::Separate);
    u16::try_from(lines.len()).unwrap_or(u16::MAX)
}

pub struct Prose {
    area: Rect,
    /// From the first that is in view. There may be more than fit.
    lines: Vec<WrappedRow>,
}

impl Prose {
    /// Each sentence starts a line.
    pub fn from_top(area: Rect, sentences: &[Styled]) -> Prose {
        let lines = wrap(sentences, area.width, Flow::Separate);
        Prose { area, lines }
    }

    /// Like `from_top`, but from line `top` on. That is moved up if it lies past the last page.
    pub fn scrolled(area: Rect, sentences: &[Styled], top: &mut usize) -> Prose {
        let mut prose = Prose::from_top(area, sentences);
        let last_page = prose.lines.len().saturating_sub(area.height.into());
        *top = last_page.min(*top);
        prose.lines.drain(..*top);
        prose
    }

    /// Each sentence starts a line if there are lines enough, and otherwise they run on.
    pub fn fitted(area: Rect, sentences: &[Styled]) -> Prose {
        let mut prose = Prose::from_top(area, sentences);
        if prose.lines.len() > usize::from(area.height) {
            prose.lines = wrap(sentences, area.width, Flow::RunOn);
        }
        prose
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let height = usize::from(self.area.height);
        let is_cut = self.lines.len() > height;
        for (row, line) in self.lines.iter().take(height).enumerate() {
            let mut out = canvas.row(self.area, row);
            if is_cut && row + 1 == height {
                out.right("…", Role::Accent);
            }
            out.skip(1);
            for word in line {
                out.put(&word.text, word.role);
            }
        }
    }
}
