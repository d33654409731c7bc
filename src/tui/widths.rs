//! Divides the width among the three panes.
//!
//! Whole instructions come first. To keep them whole, the matrix shrinks to its pressure bar, and then the
//! outline goes. A pane that has the focus stays.

use ratatui::layout::Rect;

use super::pane_settings::{Pane, PaneSettings, Side};

/// Below this width, only the focused pane is shown.
const NARROW: u16 = 60;
/// From this width on, the outline has room for figures.
const MEDIUM: u16 = 110;
const WIDE: u16 = 150;
const WIDE_FOR_SOURCE: u16 = 190;
/// What the listing keeps before the matrix may grow past its usual width.
const FULL_LISTING: u16 = 88;
const USUAL_MATRIX: u16 = 36;
/// A narrower matrix has no columns, and is only a bar.
pub const LEAST_MATRIX: u16 = 20;
const LEAST_BAR: u16 = 8;
const LONGEST_BAR: u16 = 11;

#[derive(Clone, Copy)]
pub struct Needs {
    /// The least width at which no instruction in view is cut.
    pub listing: u16,
    /// The width at which the matrix shows every register.
    pub matrix: u16,
}

/// The widths of the two outer panes. The listing takes the rest.
pub struct Widths {
    pub side: u16,
    pub matrix: u16,
}

impl Widths {
    pub fn new(
        total: u16,
        settings: &PaneSettings,
        needs: Needs,
        has_source_below: bool,
    ) -> Widths {
        if settings.is_zoomed || total < NARROW {
            let width_of = |pane| if settings.focus == pane { total } else { 0 };
            return Widths {
                side: width_of(Pane::Side),
                matrix: width_of(Pane::Matrix),
            };
        }
        let mut side = if has_source_below {
            0
        } else {
            usual_side(total, settings)
        };
        let can_go = settings.side == Side::Outline && settings.focus != Pane::Side;
        if can_go
            && total < MEDIUM
            && (total - side < needs.listing + LEAST_BAR || settings.focus == Pane::Matrix)
        {
            side = 0;
        }
        let rest = total - side;
        let usual = if rest >= MEDIUM {
            needs.matrix.min(rest - FULL_LISTING).max(USUAL_MATRIX)
        } else {
            rest / 3
        };
        // On a screen with room for both, a few long instructions are cut before the matrix is.
        let least_spare = if rest >= FULL_LISTING + LEAST_MATRIX {
            USUAL_MATRIX.min(usual).min(rest - FULL_LISTING)
        } else {
            0
        };
        let spare = rest.saturating_sub(needs.listing).max(least_spare);
        let matrix = if settings.focus == Pane::Matrix {
            usual.max(needs.matrix.min(rest / 2))
        } else if usual.min(spare) >= LEAST_MATRIX {
            usual.min(spare)
        } else if spare >= LEAST_BAR || side == 0 {
            spare.clamp(LEAST_BAR, LONGEST_BAR)
        } else {
            0
        };
        Widths { side, matrix }
    }
}

/// Whether the source goes under the listing, since beside it its lines would be cut.
pub fn has_source_below(area: Rect, settings: &PaneSettings) -> bool {
    const LEAST_HEIGHT: u16 = 12;
    let has_room = (NARROW..WIDE_FOR_SOURCE).contains(&area.width) && area.height >= LEAST_HEIGHT;
    settings.side != Side::Outline && !settings.is_zoomed && has_room
}

fn usual_side(total: u16, settings: &PaneSettings) -> u16 {
    let percent = |share: u32| (u32::from(total) * share / 100) as u16;
    match settings.side {
        Side::Outline if total >= WIDE => percent(22).clamp(36, 60),
        Side::Outline if settings.focus == Pane::Side => 38,
        Side::Outline if total >= MEDIUM => 26,
        Side::Outline => 12,
        Side::Source | Side::Ttgir | Side::Ptx => percent(54),
    }
}
