//! What stands before an instruction, and how that shrinks so that the instruction stays whole.

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::control::ControlColumns;
use super::links;
use crate::isa;
use crate::tui::areas::rows_in_view;
use crate::tui::panes::heat::HeatColumns;
use crate::tui::view::View;

/// The cells of the change mark and the finding mark.
const MARKS_WIDTH: usize = 2;
/// Only a symbol makes an instruction longer, and no pane gives way for that.
const LONGEST_TEXT: usize = 80;
/// The gutter leaves this much even where the instructions are shorter, for their source lines.
const LEAST_TEXT: usize = 44;

#[derive(Clone, Copy)]
pub struct Gutter {
    pub arrow_lanes: usize,
    pub block_width: usize,
    pub control: Option<ControlColumns>,
    pub heat: Option<HeatColumns>,
}

impl Gutter {
    /// The fullest that leaves the instructions whole in a row of this width.
    pub fn within(width: u16, view: &View) -> Gutter {
        /// In a row this wide, a long instruction is cut before the control codes go.
        const WIDE_ROW: u16 = 78;
        let shows_pairs = view.details.movement.is_some();
        let room = usize::from(width).saturating_sub(view.widest_text.into());
        let spare_room = room.min(usize::from(width).saturating_sub(LEAST_TEXT));
        let mut gutter = Gutter::narrow(view);
        if gutter.width(view, shows_pairs) > room && width < WIDE_ROW {
            if view.kernel.measured().is_none() {
                gutter.heat = None;
            }
            if gutter.width(view, shows_pairs) > room {
                gutter.control = None;
            }
            return gutter;
        }
        if let (Some(least), Some(measured)) = (gutter.heat, view.kernel.heat()) {
            let rest = gutter.width(view, shows_pairs) - least.width();
            gutter.heat = Some(HeatColumns::within(
                spare_room.saturating_sub(rest),
                measured,
            ));
        }
        let block_width = format!("bb{} ", view.analysis().cfg.blocks.len()).len();
        for (arrow_lanes, block_width, control) in [
            (3, block_width, ControlColumns::WIDE),
            (2, 0, ControlColumns::MEDIUM),
        ] {
            let fuller = Gutter {
                arrow_lanes,
                block_width,
                control: gutter.control.and(Some(control)),
                heat: gutter.heat,
            };
            if fuller.width(view, shows_pairs) <= spare_room {
                return fuller;
            }
        }
        gutter
    }

    fn narrow(view: &View) -> Gutter {
        let has_control_codes = view.analysis().kernel.has_control_codes();
        Gutter {
            arrow_lanes: 1,
            block_width: 0,
            control: has_control_codes.then_some(ControlColumns::NARROW),
            heat: view.kernel.heat().map(|it| HeatColumns::within(0, it)),
        }
    }

    /// The cells before the address.
    pub fn indent(self) -> usize {
        const ARROW_TIP: usize = 1;
        MARKS_WIDTH + self.block_width + self.arrow_lanes + ARROW_TIP
    }

    fn width(self, view: &View, shows_pairs: bool) -> usize {
        self.indent()
            + view.analysis().kernel.addr_width()
            + self.heat.map_or(0, HeatColumns::width)
            + self.control.map_or(0, ControlColumns::width)
            + links::width(shows_pairs)
    }
}

/// The width of the longest instruction in view.
pub fn widest_text(view: &View, rows_area: Rect) -> u16 {
    let mut widest = 0;
    for row in rows_in_view(view.scroll.listing, view.rows.count, rows_area) {
        let insts = view.rows.insts(row);
        let width = isa::shown_text(&view.analysis().kernel, insts.start).width();
        if insts.len() == 1 && width <= LONGEST_TEXT {
            widest = widest.max(width);
        }
    }
    widest as u16
}

/// The least width of the pane, with its divider, that keeps the control codes and cuts no instruction.
pub fn least_width(view: &View, shows_pairs: bool) -> u16 {
    1 + Gutter::narrow(view).width(view, shows_pairs) as u16 + view.widest_text
}
