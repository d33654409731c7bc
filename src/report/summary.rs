//! A row of figures for each kernel.

use crate::explain::figures::Figures;
use crate::load::{Entry, Part};
use crate::rules::Checked;
use crate::words::kernel::{labelled_name, occupancy_figure, register_figure, spill_figure};
use crate::words::measured::{launches_title, shape, time_words};
use crate::words::text::{or_unknown, printable};

/// The title and the width of each column before the kernel's name.
const COLUMNS: [(&str, usize); 10] = [
    ("arch", 7),
    ("insts", 7),
    ("regs", 7),
    ("peak", 4),
    ("needed", 6),
    ("occupancy", 9),
    ("spills", 10),
    ("stack", 5),
    ("pairs", 6),
    ("findings", 8),
];

pub fn heading() -> String {
    line(COLUMNS.map(|(title, _)| title.into()), "kernel")
}

pub fn row(entry: &Entry, analysis: &Checked) -> String {
    let figures = Figures::of(analysis);
    let cells = [
        analysis.kernel.target.to_string(),
        figures.instructions.to_string(),
        register_figure(&analysis.kernel.resources),
        or_unknown(figures.peak_live()),
        or_unknown(figures.peak.map(|peak| peak.needed)),
        occupancy_figure(&figures),
        spill_figure(&figures),
        or_unknown(figures.stack_bytes),
        or_unknown(analysis.kernel.is_decoded().then(|| analysis.pair_count())),
        or_unknown(figures.findings),
    ];
    line(cells, &name_with_launches(entry))
}

/// `gemm()  [3 launches, block 256, 84.5 us each, 45% of the time]`
fn name_with_launches(entry: &Entry) -> String {
    let name = labelled_name(entry);
    let Some(recording) = &entry.recording else {
        return name;
    };
    let Some(launches) = launches_title(recording) else {
        return name;
    };
    if recording.part == Part::Callee {
        return format!("{name}  [a callee in {launches}]");
    }
    let mut parts = vec![launches, format!("block {}", shape(recording.totals.block))];
    parts.extend(time_words(recording));
    format!("{name}  [{}]", parts.join(", "))
}

/// Aligns each cell to the right of its column. The name comes last, since it can be of any length.
fn line(cells: [String; COLUMNS.len()], name: &str) -> String {
    let mut line = String::new();
    for (cell, (_, width)) in cells.iter().zip(COLUMNS) {
        line += &format!("{cell:>width$}  ");
    }
    format!("{line}{}\n", printable(name))
}
