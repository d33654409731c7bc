//! A small roofline, on logarithmic axes, with this build and the earlier ones.

use ratatui::layout::Rect;

use crate::explain::verdict::{Performance, Rates};
use crate::session::Session;
use crate::theme::Role;
use crate::tui::areas::{inside_border, right_of, split_bottom};
use crate::tui::canvas::{Canvas, Focus};
use crate::words::estimate::two_digits;

const AXIS_WIDTH: u16 = 7;
/// The powers of ten that the axes span: below the peak, and on each side of the ridge.
const DECADES_DOWN: f64 = 2.5;
const DECADES_ACROSS: f64 = 2.5;

pub fn draw(canvas: &mut Canvas, area: Rect, performance: &Performance, session: &Session) {
    let (Some(estimate), Some(rates)) = (performance.estimate, performance.rates()) else {
        return;
    };
    canvas.titled_border(
        area,
        "Roofline",
        "TFLOP/s by FLOP per byte; ● is this build, 1 2… earlier ones",
        Focus::Elsewhere,
    );
    canvas.row(area, 0).put("├", Role::Border);
    let inner = inside_border(area);
    if rates.flops_per_s <= 0.0 {
        return canvas
            .row(inner, 0)
            .clipped(" It does no arithmetic on floats.", Role::Dim);
    }
    let (rows, x_axis) = split_bottom(inner, 1);
    let plot = right_of(rows, AXIS_WIDTH);
    if plot.width < 2 || plot.height < 2 {
        return;
    }
    let peak = estimate.peak_flops_per_s;
    let ridge = peak / (f64::from(estimate.launch.figures.dram_gb_per_s) * 1e9);
    let (last_column, last_row) = (f64::from(plot.width - 1), f64::from(plot.height - 1));
    let row_of = |flops: f64| {
        ((peak / flops).log10() / DECADES_DOWN * last_row)
            .round()
            .clamp(0.0, last_row) as usize
    };
    let mut put = |column: usize, row: usize, text: &str, role: Role| {
        let mut out = canvas.row(plot, row);
        out.skip(column);
        out.put(text, role);
    };
    for column in 0..plot.width {
        let over_ridge =
            10_f64.powf((2.0 * f64::from(column) / last_column - 1.0) * DECADES_ACROSS);
        put(
            column.into(),
            row_of(peak * over_ridge.min(1.0)),
            if over_ridge < 1.0 { "·" } else { "─" },
            Role::Dim,
        );
    }
    let place_of = |rates: Rates| {
        let across =
            (rates.flops_per_s / rates.dram_bytes_per_s.max(1.0) / ridge).log10() / DECADES_ACROSS;
        (
            ((across + 1.0) / 2.0 * last_column)
                .round()
                .clamp(0.0, last_column) as usize,
            row_of(rates.flops_per_s),
        )
    };
    for build in &session.builds {
        if let Some((column, row)) = build.rates.filter(|it| it.flops_per_s > 0.0).map(place_of) {
            put(column, row, &(build.number % 10).to_string(), Role::Number);
        }
    }
    let (column, row) = place_of(rates);
    put(column, row, "●", Role::Accent);

    for (row, flops) in [(0, peak), (row, rates.flops_per_s)].into_iter().rev() {
        let label = format!(
            "{:>width$} ",
            two_digits(flops / 1e12),
            width = usize::from(AXIS_WIDTH - 1)
        );
        canvas
            .row(rows, row)
            .field(AXIS_WIDTH.into())
            .put(&label, Role::Dim);
    }
    let mut out = canvas.row(right_of(x_axis, AXIS_WIDTH), 0);
    let span = 10_f64.powf(DECADES_ACROSS);
    out.right(&two_digits(ridge * span), Role::Dim);
    out.field(usize::from(plot.width / 2))
        .put(&two_digits(ridge / span), Role::Dim);
    out.put(&two_digits(ridge), Role::Dim);
}
