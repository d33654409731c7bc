//! Measures what docs/figures.md reports, beside nvdisasm.
//!
//!     cargo bench -- [scaling] [diff] [cache] [report] [keys] [keys=FILE] [estimate=CUBIN_OR_FOLDER]
//!                    [reload] [summary=CUBIN] [overview=CUBIN] [find=CUBIN] [open=CUBIN] [list=LIBRARY] [check=LIBRARY]
//!
//! It needs GNU time, and for the second line, CUDA's tools on the PATH.
#![allow(clippy::unwrap_used)]

mod batch;
mod estimate;
mod explorer;
mod keys;
mod library;
mod median;
#[allow(dead_code)]
#[path = "../../tests/all/pty.rs"]
mod pty;
mod report;
#[allow(dead_code)]
#[path = "../../tests/all/report_writer.rs"]
mod report_writer;
#[allow(dead_code)]
#[path = "../../tests/all/sample_report.rs"]
mod sample_report;
mod shapes;
#[allow(dead_code)]
#[path = "../../tests/all/support.rs"]
mod support;

/// As in the real binary, for the parts that run inside this one.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let mut parts: Vec<String> = std::env::args()
        .skip(1)
        .filter(|part| part != "--bench")
        .collect();
    if parts.is_empty() {
        parts = vec!["scaling".into(), "keys".into()];
    }
    for part in parts {
        println!("\n{part}");
        match part.split_once('=').unwrap_or((&part, "")) {
            ("scaling", _) => batch::scaling(),
            ("diff", _) => batch::diff(),
            ("cache", _) => explorer::cache(),
            ("keys", "") => keys::latency(),
            ("keys", file) => keys::latency_in(file),
            ("estimate", file) => estimate::each_kernel_of(file),
            ("report", _) => report::list(),
            ("reload", _) => explorer::reload(),
            ("summary", cubin) => batch::summary(cubin),
            ("overview", cubin) => batch::overview(cubin),
            ("check", library) => batch::check(library),
            ("find", cubin) => batch::find(cubin),
            ("open", cubin) => explorer::open(cubin),
            ("list", library) => library::compare(library),
            (library::LIST_ONCE, library) => println!("  {} kernels", library::list_once(library)),
            _ => panic!("there is no such part; benches/speed/main.rs lists them"),
        }
    }
}
