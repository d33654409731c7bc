//! A report on the sample's kernels, with counts that are made up.

use crate::report_writer::{Launch, Report};

pub const CUBIN: &[u8] = include_bytes!("../../assets/demo/demo.cubin");
/// References differ only in their upper half, so all 64 bits have to be compared.
pub const MODULE: u64 = 0x7f00_0000_0010;
pub const REDUCE: &str = "_Z11reduce_meanPKfPfi";
pub const FILTER: &str = "_Z15spilling_filterPKfS0_Pfi";
pub const REDUCE_AT: u64 = 0x7f2d_06da_b000;
pub const FILTER_AT: u64 = 0x7f2d_06d9_0000;

/// Offsets in `reduce_mean`.
pub const LOOP: std::ops::Range<u64> = 0xa0..0x160;
pub const FIRST_LOAD: u64 = 0xe0;
pub const SECOND_LOAD: u64 = 0xf0;
pub const FIRST_SUM: u64 = 0x130;
pub const SECOND_SUM: u64 = 0x140;
pub const AFTER_BARRIER: u64 = 0x270;
/// The division's slow path, which never runs.
pub const SLOW_PATH: u64 = 0x490;

pub fn field(bytes: &[u8], offset: usize, size: usize) -> usize {
    let mut field = [0; 8];
    field[..size].copy_from_slice(&bytes[offset..offset + size]);
    usize::from_le_bytes(field)
}

/// An ELF section's header.
pub struct Section {
    pub kind: usize,
    pub bytes: std::ops::Range<usize>,
    pub link: usize,
    pub info: usize,
}

pub fn sections(cubin: &[u8]) -> Vec<Section> {
    let mut sections = Vec::new();
    for index in 0..field(cubin, 0x3c, 2) {
        let header = &cubin[field(cubin, 0x28, 8) + index * 64..];
        let start = field(header, 0x18, 8);
        sections.push(Section {
            kind: field(header, 4, 4),
            bytes: start..start + field(header, 0x20, 8),
            link: field(header, 0x28, 4),
            info: field(header, 0x2c, 4),
        });
    }
    sections
}

pub const SYMBOL_TABLE: usize = 2;
pub const SYMBOL_BYTES: usize = 24;

/// The index of a symbol.
pub fn symbol(cubin: &[u8], name: &str) -> u64 {
    let sections = sections(cubin);
    let table = sections.iter().find(|it| it.kind == SYMBOL_TABLE).unwrap();
    let names = &cubin[sections[table.link].bytes.clone()];
    let has_name =
        |symbol: &[u8]| names[field(symbol, 0, 4)..].starts_with(format!("{name}\0").as_bytes());
    let mut symbols = cubin[table.bytes.clone()].chunks(SYMBOL_BYTES);
    symbols.position(has_name).unwrap() as u64
}

/// 1,000 samples: 600 wait for the first load, 250 for the second, and 100 at the barrier.
pub fn reduce(duration_ns: f64) -> Launch {
    let at = |offset: u64| REDUCE_AT + offset;
    let runs = |offset| if LOOP.contains(&offset) { 6400 } else { 64 };
    let executed = (0..SLOW_PATH).step_by(16);
    let threads = |offset| runs(offset) * if offset == SECOND_LOAD { 8 } else { 32 };
    Launch {
        name: REDUCE.into(),
        module: MODULE,
        block: [256, 1, 1],
        grid: [8, 1, 1],
        functions: vec![REDUCE_AT],
        ..Launch::default()
    }
    .figure("gpu__time_duration.sum", duration_ns)
    .figure("launch__shared_mem_per_block_dynamic", 40_000.0)
    .figure("sm__warps_active.avg.pct_of_peak_sustained_active", 31.0)
    .figure("sm__throughput.avg.pct_of_peak_sustained_elapsed", 12.0)
    .figure(
        "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
        88.0,
    )
    .counter(
        "inst_executed",
        executed.clone().map(|it| (at(it), runs(it))),
    )
    .counter(
        "thread_inst_executed_true",
        executed.map(|it| (at(it), threads(it))),
    )
    .counter(
        "memory_l2_theoretical_sectors_global",
        [(at(FIRST_LOAD), 6400 * 32)],
    )
    .counter(
        "memory_l2_theoretical_sectors_global_ideal",
        [(at(FIRST_LOAD), 6400 * 4)],
    )
    .stalls(
        "long_scoreboard",
        &[(at(FIRST_SUM), 600), (at(SECOND_SUM), 250)],
    )
    .stalls("barrier", &[(at(AFTER_BARRIER), 100)])
    .stalls("selected", &[(at(SECOND_SUM), 50)])
}

/// With no counters for its instructions.
pub fn filter() -> Launch {
    Launch {
        name: FILTER.into(),
        module: MODULE,
        block: [32, 8, 1],
        grid: [4, 4, 2],
        functions: vec![FILTER_AT],
        ..Launch::default()
    }
    .figure("gpu__time_duration.sum", 10_000.0)
}

pub fn failed() -> Launch {
    Launch {
        name: REDUCE.into(),
        module: MODULE,
        ..Launch::default()
    }
    .figure("gpu__time_duration.sum", f64::NAN)
}

/// Holds the sample's cubin and `source` as its source, and no launch yet.
pub fn with_module(source: &str) -> Report {
    let mut report = Report::new();
    let sources = [("/home/build/demo.cu", source)];
    report.module(
        MODULE,
        CUBIN,
        &[(symbol(CUBIN, REDUCE), REDUCE_AT)],
        &sources,
    );
    report.module(MODULE, &[], &[(symbol(CUBIN, FILTER), FILTER_AT)], &[]);
    report
}

/// Launches 0 and 2 are of `reduce_mean`, 1 is of the filter, and 3 failed.
pub fn whole() -> Vec<u8> {
    let mut report = with_module(include_str!("../../assets/demo/demo.cu"));
    for launch in [reduce(40_000.0), filter(), reduce(50_000.0), failed()] {
        report.launch(&launch);
    }
    report.bytes()
}
