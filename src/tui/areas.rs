//! Where each part of the screen lies, and the arithmetic of dividing and scrolling it.

use std::ops::Range;

use ratatui::layout::Rect;

use super::pane_settings::Pane;
use crate::model::Reg;

/// Where the rows of each part lie in a frame. A part that is not shown has an empty area.
#[derive(Clone, Debug, Default)]
pub struct Areas {
    pub side: Rect,
    pub listing: Rect,
    pub strip: Rect,
    pub matrix: Rect,
    pub diff: Rect,
    pub list: Rect,
    pub kernels: Rect,
    pub page: Rect,
    /// The register under each cell of a row of the matrix.
    pub matrix_registers: Vec<Option<Reg>>,
}

impl Areas {
    pub fn of_pane(&self, pane: Pane) -> Rect {
        match pane {
            Pane::Side => self.side,
            Pane::Listing => self.listing,
            Pane::Matrix => self.matrix,
        }
    }
}

/// What is left of an area under its first rows.
pub fn below(area: Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    Rect {
        y: area.y + rows,
        height: area.height - rows,
        ..area
    }
}

/// What is left of an area to the right of its first columns.
pub fn right_of(area: Rect, columns: u16) -> Rect {
    let columns = columns.min(area.width);
    Rect {
        x: area.x + columns,
        width: area.width - columns,
        ..area
    }
}

/// Splits off the last rows, and returns the upper part and the lower.
pub fn split_bottom(area: Rect, rows: u16) -> (Rect, Rect) {
    let height = area.height.saturating_sub(rows);
    (Rect { height, ..area }, below(area, height))
}

/// Splits off the first columns, and returns the left part and the right.
pub fn split_left(area: Rect, width: u16) -> (Rect, Rect) {
    let width = width.min(area.width);
    (Rect { width, ..area }, right_of(area, width))
}

/// A pane without the line that separates it from a neighbour on its left.
pub fn right_of_divider(pane: Rect) -> Rect {
    if pane.x > 0 { right_of(pane, 1) } else { pane }
}

/// A pane without its divider and the rule that holds its title.
pub fn inside_border(pane: Rect) -> Rect {
    below(right_of_divider(pane), 1)
}

/// A pane without its border and two rows of headings. The source, the listing and the matrix all
/// have that many, so their rows line up.
pub fn below_headings(pane: Rect) -> Rect {
    below(inside_border(pane), 2)
}

/// The most rows that are kept between the cursor and the edge of its pane.
const MAX_SCROLL_MARGIN: usize = 4;

/// The first of `count` rows to show in `area`, so that row `cursor` is in view. A near move scrolls
/// from `top` as little as it can. A far jump puts the cursor a third of the way down.
pub fn scrolled(top: usize, cursor: usize, count: usize, area: Rect) -> usize {
    let height = usize::from(area.height);
    let is_far = cursor + height / 2 < top || cursor > top + height + height / 2;
    let top = if is_far {
        cursor.saturating_sub(height / 3)
    } else {
        let margin = (height / 6).min(MAX_SCROLL_MARGIN);
        let at_most = cursor.saturating_sub(margin);
        let at_least = (cursor + margin + 1).saturating_sub(height);
        top.min(at_most).max(at_least)
    };
    let last_page = count.saturating_sub(height);
    top.min(last_page).min(cursor)
}

/// Those of `count` rows that are in view in `area`, where `top` is the first.
pub fn rows_in_view(top: usize, count: usize, area: Rect) -> Range<usize> {
    top..count.min(top + usize::from(area.height))
}
