//! Moves in and out of inlined calls. The outline, the listing, the lists and the source pane all follow.

use crate::analysis::flow::frames::FrameShift;
use crate::explain::lines;
use crate::model::InstId;
use crate::tui::keys::Direction;
use crate::tui::pane_settings::Side;
use crate::tui::state::State;
use crate::tui::view::View;
use crate::words::text::count;

/// While the source is shown, each step changes what it shows. Otherwise each changes some name in the kernel.
pub fn step(state: &mut State, direction: Direction) {
    let Some(view) = &mut state.view else { return };
    let analysis = view.analysis();
    let Some(near) = lines::nearest_with_source(&analysis.kernel, view.cursor) else {
        return state.tell("There is no line info. Compile with -lineinfo.");
    };
    let frames = analysis.frames();
    let (from, (furthest_out, furthest_in)) = if state.panes.side == Side::Source {
        let to_depth = |depth| frames.shift_to(analysis, near, depth);
        let deepest = analysis.kernel.source_of(near).len() - 1;
        let shown = frames.depth_of(analysis, near, view.shift);
        (to_depth(shown), (to_depth(0), to_depth(deepest)))
    } else {
        (view.shift, frames.shift_limits(analysis))
    };
    let shift = match direction {
        Direction::Next => FrameShift(from.0 + 1).min(furthest_in),
        Direction::Previous => FrameShift(from.0 - 1).max(furthest_out),
    };
    let calls = count(shift.0.unsigned_abs(), "inlined call");
    let notice = match (shift.0, direction) {
        (_, Direction::Next) if shift == from => "No inlined call lies further in.".into(),
        (_, Direction::Previous) if shift == from => "These are the kernel's own lines.".into(),
        (0, _) => "Lines are those of the function that holds the loop.".into(),
        (1.., _) => format!("Lines are {calls} further in than the loop."),
        (..0, _) => format!("Lines are {calls} further out than the loop."),
    };
    view.shift = shift;
    if let Some(list) = view.list.take() {
        view.list = Some(list.shifted(&view.kernel, &state.session, shift));
    }
    state.tell(notice);
}

/// Keeps the source pane at its depth when the user moves from it to an instruction of another loop.
pub fn keep_depth(view: &mut View, at: InstId, depth: Option<usize>) {
    let analysis = view.analysis();
    if let Some(depth) = depth
        && analysis.frames().depth_of(analysis, at, view.shift) != depth
    {
        view.shift = analysis.frames().shift_to(analysis, at, depth);
    }
}
