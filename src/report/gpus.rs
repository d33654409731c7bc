//! The table that `cubinscope gpus` prints.

use crate::machine::{GPUS, GpuRow};

pub fn table() -> String {
    let mut text = format!(
        "{:<16}{:<8}{:>5}{:>7}{:>7}{:>8}  name\n",
        "--gpu", "chip", "SMs", "MHz", "GB/s", "L2 MiB"
    );
    for row in GPUS {
        let figures = row.figures;
        let default = if GpuRow::like(row.sm).key == row.key {
            "  (assumed for its chip)"
        } else {
            ""
        };
        text += &format!(
            "{:<16}sm_{:<5}{:>5}{:>7}{:>7}{:>8}  {}{default}\n",
            row.key,
            row.sm,
            figures.multiprocessors,
            figures.clock_mhz,
            figures.dram_gb_per_s,
            f64::from(figures.l2_kib) / 1024.0,
            row.name
        );
    }
    text
}
