//! A row of figures for each kernel.

use super::words::{or_unknown, printable};
use crate::analysis::Analysis;
use crate::model::demangle;

const COLUMNS: [(&str, usize); 6] =
    [("arch", 7), ("insts", 7), ("regs", 4), ("peak", 4), ("needed", 6), ("findings", 8)];

fn align(cells: [String; COLUMNS.len()], name: &str) -> String {
    let cells = cells.iter().zip(COLUMNS).map(|(cell, (_, width))| format!("{cell:>width$}  "));
    format!("{}{}\n", cells.collect::<String>(), printable(name))
}

pub fn heading() -> String {
    align(COLUMNS.map(|(title, _)| title.into()), "kernel")
}

pub fn row(analysis: &Analysis) -> String {
    let (kernel, peak) = (&analysis.kernel, analysis.liveness.peak);
    let cells = [
        kernel.target.to_string(),
        kernel.insts.len().to_string(),
        or_unknown(kernel.resources.registers),
        peak.live.to_string(),
        peak.needed.to_string(),
        analysis.findings.len().to_string(),
    ];
    align(cells, &demangle(&kernel.name))
}
