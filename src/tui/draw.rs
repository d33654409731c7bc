//! Writes a layout into the frame. Nothing here, or in the `draw` of a pane, changes any state.

use ratatui::Frame;

use super::canvas::{Canvas, Focus};
use super::layout::{Body, Layout, Lower, SidePane, TextPane, Upper};
use super::panes::{footer, header};
use super::state::State;
use super::view::View;

pub fn draw(frame: &mut Frame, state: &State, layout: &Layout) {
    let area = frame.area();
    let canvas = &mut Canvas {
        buffer: frame.buffer_mut(),
        theme: state.preferences.current_theme(),
    };
    canvas.clear(area);
    header::draw(canvas, layout.header, state);
    match &layout.body {
        Body::Empty => {}
        Body::Help(page) => page.draw(canvas),
        Body::Details(pane) => draw_text_pane(canvas, pane, "Details"),
        Body::KernelList(table) => table.draw(canvas, &state.picker, &state.session),
        Body::Launch(pane) => {
            if let Some(view) = &state.view {
                pane.draw(canvas, view, &state.session);
            }
        }
        Body::Kernel { upper, lower } => {
            if let Some(view) = &state.view {
                draw_upper(canvas, upper, view, state);
                draw_lower(canvas, lower);
            }
        }
    }
    if let Some(pane) = &layout.fault {
        draw_text_pane(canvas, pane, "Error");
    }
    if let Some((title, pane)) = &layout.output {
        canvas.titled_border(pane.area, title, "", Focus::Elsewhere);
        pane.text.draw(canvas);
    }
    let caret = footer::draw(canvas, layout.footer, state);
    if state.preferences.ascii {
        canvas.replace_with_ascii();
    }
    canvas.merge_blank_colours();
    if let Some(position) = caret {
        frame.set_cursor_position(position);
    }
}

fn draw_text_pane(canvas: &mut Canvas, pane: &TextPane, title: &str) {
    canvas.titled_border(pane.area, title, "", Focus::Here);
    pane.text.draw(canvas);
}

fn draw_upper(canvas: &mut Canvas, upper: &Upper, view: &View, state: &State) {
    match upper {
        Upper::Diff(diff) => diff.draw(canvas, view),
        Upper::Panes(panes) => {
            match &panes.side {
                SidePane::Outline(pane) => pane.draw(canvas, view),
                SidePane::Source(pane) => pane.draw(canvas, view, &state.sources, state.panes.side),
            }
            panes
                .listing
                .draw(canvas, view, state.sources.shown.as_ref());
            panes.strip.draw(canvas, view);
            panes.matrix.draw(canvas, view);
        }
    }
}

fn draw_lower(canvas: &mut Canvas, lower: &Lower) {
    match lower {
        Lower::Details(pane) => {
            canvas.border(pane.area);
            pane.text.draw(canvas);
            canvas.join_dividers_to(pane.area);
        }
        Lower::Overview(pane) => pane.draw(canvas),
        Lower::Timeline(pane) => {
            pane.draw(canvas);
            canvas.join_dividers_to(pane.area);
        }
        Lower::List(pane) => {
            pane.draw(canvas);
            canvas.join_dividers_to(pane.area);
        }
    }
}
