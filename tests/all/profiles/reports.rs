//! Reading Nsight Compute's reports.

use cubinscope::load::{LoadError, Options};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::report_writer::{Launch, Report, message};
use crate::sample_report::*;
use crate::support::{Folder, Outcome, read_profiled, run, seeded, with_loader};

fn on(report: &[u8], args: &[&str]) -> Outcome {
    let folder = Folder::new();
    run([args, &[&folder.write("r.ncu-rep", report)]].concat())
}

fn dumped(report: &[u8]) -> Vec<Value> {
    on(report, &["dump", "--json"]).passed().json()
}

fn instruction(kernel: &Value, offset: u64) -> &Value {
    &kernel["instructions"][offset as usize / 16]
}

fn of_one(launch: &Launch) -> Vec<u8> {
    with_module("").launch(launch).bytes()
}

#[track_caller]
fn assert_refused(outcome: Outcome, cause: &str) {
    assert!(
        outcome.code == 2 && outcome.err.contains(cause),
        "{}",
        outcome.err
    );
}

#[test]
fn each_launch_that_ran_gives_a_line_with_its_counters() {
    let outcome = on(&whole(), &["dump", "--json"]).passed();
    assert!(outcome.err.contains("1 of its 4 launches failed"));
    assert!(outcome.err.contains("`ncu --set full`"));
    let kernels = outcome.json();
    let names: Vec<&Value> = kernels.iter().map(|kernel| &kernel["name"]).collect();
    assert_eq!(names, [REDUCE, FILTER, REDUCE]);
    assert_eq!(
        kernels[2]["launch"],
        json!({"index": 2, "block": [256, 1, 1], "grid": [8, 1, 1], "duration_ns": 50_000,
            "device": "Test GPU", "dynamic_shared_bytes": 40_000, "achieved_occupancy": 31.0,
            "compute_throughput": 12.0, "memory_throughput": 88.0, "limit": null})
    );
    let sum = instruction(&kernels[0], SECOND_SUM);
    assert_eq!(sum["text"], "@!P0 FADD R4, R4, R7");
    assert_eq!(sum["samples"], 300);
    assert_eq!(
        sum["stalls"],
        json!({"long_scoreboard": 250, "selected": 50})
    );
    let load = instruction(&kernels[0], FIRST_LOAD);
    let counts = [
        "samples",
        "executed",
        "active_threads",
        "sectors",
        "ideal_sectors",
    ];
    assert_eq!(
        counts.map(|key| &load[key]),
        [0, 6400, 204_800, 204_800, 25_600]
    );
    assert!(load.get("wavefronts").is_none());
    assert_eq!(instruction(&kernels[0], SLOW_PATH)["executed"], 0);
    assert!(instruction(&kernels[1], 0).get("executed").is_none());
}

#[test]
fn the_launch_makes_occupancy_exact_and_repeats_are_added_up() {
    let summary = on(&whole(), &["summary"]).passed().out;
    // 40,000 bytes leave room for two blocks of 8 warps, out of 48.
    let row = summary.lines().nth(1).unwrap();
    assert!(row.contains(" 33% "), "{row}");
    assert!(row.ends_with("[2 launches, block 256, 45.0 us each, 90% of the report's time]"));
    let dump = on(&whole(), &["dump", "-k", "reduce"]).passed().out;
    assert!(
        dump.contains("[1200 samples (100% long_scoreboard), executed 12800 times with 32 lanes]")
    );
    assert!(dump.contains("32 sectors a request, where 4 would do"));

    let other_block = Launch {
        block: [64, 1, 1],
        ..reduce(1.0)
    };
    let report = with_module("")
        .launch(&reduce(1.0))
        .launch(&other_block)
        .bytes();
    assert_eq!(on(&report, &["summary", "--json"]).passed().json().len(), 2);
}

#[test]
fn a_callee_in_another_section_gets_its_own_line_and_its_own_samples() {
    let mut launch = reduce(1000.0).stalls("wait", &[(FILTER_AT + 0x20, 500), (0x10, 500)]);
    launch.functions.insert(0, FILTER_AT);
    let kernels = dumped(&of_one(&launch));
    let parts: Vec<_> = kernels
        .iter()
        .map(|it| (it["name"].clone(), it["callee"].clone()))
        .collect();
    assert_eq!(
        parts,
        [(json!(REDUCE), json!(false)), (json!(FILTER), json!(true))]
    );
    assert_eq!(instruction(&kernels[1], 0x20)["samples"], 500);
    assert_eq!(instruction(&kernels[0], 0x20)["samples"], 0);
    let hot = on(&of_one(&launch), &["hot", "-k", "reduce"]).passed().out;
    assert!(
        hot.contains("50% of all samples lie in other functions"),
        "{hot}"
    );
    assert!(hot.contains("30% of all samples wait for the LDG"), "{hot}");
}

#[test]
fn older_names_and_unknown_reasons_are_read() {
    let at = REDUCE_AT + FIRST_LOAD;
    for [actual, ideal] in [
        [
            "memory_l1_wavefronts_shared",
            "memory_l1_wavefronts_shared_ideal",
        ],
        ["memory_l1_sectors_shared", "memory_l1_sectors_shared_ideal"],
        [
            "memory_shared_transactions",
            "memory_ideal_shared_transactions",
        ],
    ] {
        let launch = reduce(1.0)
            .counter(actual, [(at, 64)])
            .counter(ideal, [(at, 2)])
            .stalls("yet_to_be_invented", &[(at, 9)])
            .counter(
                "warpsampling:smsp__pcsamp_warps_issue_stalled_wait",
                [(at, 5)],
            );
        let kernels = dumped(&of_one(&launch));
        let load = instruction(&kernels[0], FIRST_LOAD);
        assert_eq!([&load["wavefronts"], &load["ideal_wavefronts"]], [64, 2]);
        assert_eq!(load["stalls"], json!({"yet_to_be_invented": 9}));
    }
}

#[test]
fn a_launch_takes_the_module_that_had_its_reference_at_the_time() {
    let walk = std::fs::read(crate::support::fixture("walk.sm_86.cubin")).unwrap();
    let in_walk = Launch {
        name: "walk".into(),
        ..reduce(1.0)
    };
    let mut report = with_module("");
    report.module(MODULE + (1 << 40), &walk, &[], &[]);
    report.launch(&reduce(1.0));
    report.module(MODULE, &walk, &[(symbol(&walk, "walk"), REDUCE_AT)], &[]);
    let kernels = dumped(&report.launch(&in_walk).bytes());
    assert_eq!([&kernels[0]["name"], &kernels[1]["name"]], [REDUCE, "walk"]);
    assert_eq!(instruction(&kernels[1], FIRST_SUM)["samples"], 600);
}

/// What the driver makes of a cubin: its functions get addresses, and so do the places that name them.
pub fn loaded(cubin: &[u8], address_of: impl Fn(u64) -> u64) -> Vec<u8> {
    const FUNCTION: usize = 2;
    const RELA: usize = 4;
    const REL: usize = 9;
    let mut loaded = cubin.to_vec();
    let mut add = |offset: usize, size: usize, value: u64| {
        let sum = field(cubin, offset, size) as u64 + value;
        loaded[offset..offset + size].copy_from_slice(&sum.to_le_bytes()[..size]);
    };
    let sections = sections(cubin);
    let table = &sections
        .iter()
        .find(|it| it.kind == SYMBOL_TABLE)
        .unwrap()
        .bytes;
    let is_loaded = |index: usize| {
        let symbol = &cubin[table.start + index * SYMBOL_BYTES..];
        field(symbol, 4, 1) & 0xf == FUNCTION
            && field(symbol, 6, 2) != 0
            && field(symbol, 8, 8) == 0
    };
    for index in (0..table.len() / SYMBOL_BYTES).filter(|&index| is_loaded(index)) {
        add(
            table.start + index * SYMBOL_BYTES + 8,
            8,
            address_of(index as u64),
        );
    }
    for section in sections
        .iter()
        .filter(|it| it.kind == REL || it.kind == RELA)
    {
        for entry in cubin[section.bytes.clone()].chunks(if section.kind == REL { 16 } else { 24 })
        {
            let place = sections[section.info].bytes.start + field(entry, 0, 8);
            let symbol = field(entry, 12, 4);
            let addend = if section.kind == RELA {
                field(entry, 16, 8)
            } else {
                0
            };
            let address = address_of(symbol as u64) + addend as u64;
            match field(entry, 8, 4) {
                2 if is_loaded(symbol) => add(place, 8, address),
                56 => add(place + 4, 4, address & 0xffff_ffff),
                57 => add(place + 4, 4, address >> 32),
                58 => add(place + 4, 6, address),
                _ => {}
            }
        }
    }
    loaded
}

#[test]
fn the_relocated_cubin_of_an_old_report_reads_as_the_compiler_wrote_it() {
    let reduce_symbol = symbol(CUBIN, REDUCE);
    let address_of = |symbol| REDUCE_AT - (reduce_symbol << 16) + (symbol << 16);
    let cubin = loaded(CUBIN, address_of);
    assert!(cubin != CUBIN);
    let old = Report::new()
        .module(MODULE, &cubin, &[], &[])
        .launch(&reduce(1.0))
        .bytes();
    assert!(dumped(&old) == dumped(&of_one(&reduce(1.0))));
    assert_refused(
        on(&old, &["dump", "--decoder", "nvdisasm"]),
        "leave --decoder out",
    );
}

#[test]
fn a_compressed_report_reads_the_same_in_any_number_of_frames() {
    let report = whole();
    let frames = |size: usize| -> Vec<u8> {
        let compress = |piece| zstd::encode_all(piece, 1).unwrap();
        report
            .chunks(size)
            .chain([&[][..]])
            .flat_map(compress)
            .collect()
    };
    for size in [report.len(), 5000] {
        assert!(dumped(&frames(size)) == dumped(&report));
    }
    let whole_frame = zstd::encode_all(&report[..], 1).unwrap();
    assert_refused(
        on(&whole_frame[..whole_frame.len() - 9], &["dump"]),
        "cut short",
    );
    let other = zstd::encode_all(&b"MOV R0, R1;"[..], 1).unwrap();
    assert_refused(on(&other, &["dump"]), "is no report");
}

#[test]
fn a_report_that_cannot_be_read_says_why() {
    let mut overlong = with_module("").bytes();
    overlong.extend([4, 0, 0, 0, 0x10, 1, 0x28, 4, 0xff, 0, 0, 0]);
    let cases = [
        (whole()[..20_000].to_vec(), "cut short at byte 20000"),
        (Report::of_version(8).bytes(), "format version 8"),
        (with_module("").bytes(), "no kernel launch"),
        (
            with_module("").block(7, message()).bytes(),
            "no kernel launch",
        ),
        (overlong, "runs out of its block"),
        (
            with_module("").block(2, message().number(13, 1)).bytes(),
            "cannot be decoded",
        ),
        (
            Report::new()
                .module(MODULE, &CUBIN[..999], &[], &[])
                .launch(&filter())
                .bytes(),
            "the cubin at byte",
        ),
        (of_one(&failed()), "none of its launches both ran"),
        (
            Report::new().launch(&filter()).bytes(),
            "`--import-sass no`",
        ),
    ];
    for (report, cause) in cases {
        assert_refused(on(&report, &["summary"]), cause);
    }
    assert_refused(on(&of_one(&filter()), &["hot"]), "`ncu --set full`");
    let with_range = with_module("")
        .launch(&filter())
        .block(7, message())
        .bytes();
    assert!(
        on(&with_range, &["summary"])
            .passed()
            .err
            .contains("ranges and graphs")
    );
}

#[test]
fn listing_decodes_no_counter() {
    let mut report = with_module("");
    report.launch(&reduce(1.0));
    // `inst_executed` again, with an instance that is no message.
    let executed = report.metric("inst_executed").bytes(3, [0xff]);
    let launch = report.encode(&reduce(2.0)).message(13, executed);
    let bytes = report.block(2, launch).bytes();
    with_loader(&Options::default(), |loader| {
        let module = loader.open_bytes("r", bytes).unwrap();
        let launches = module.kernels[0].single_launches();
        assert!(loader.profile(&launches[0]).unwrap().is_some());
        let error = loader.profile(&launches[1]).unwrap_err();
        assert!(matches!(error, LoadError::DamagedReport { .. }), "{error}");
    });
}

#[test]
fn a_report_lies_only_over_its_own_code() {
    let folder = Folder::new();
    let report = folder.write("r.ncu-rep", whole());
    let with = |cubin: &[u8]| run(["hot", &folder.write("k.cubin", cubin), "--profile", &report]);
    assert!(
        with(CUBIN)
            .passed()
            .out
            .contains("60% of all samples wait for the LDG at demo.cu:55")
    );

    let load = 0x0205_7981_u32.to_le_bytes();
    let mut other = CUBIN.to_vec();
    for at in memchr::memmem::find_iter(CUBIN, &load) {
        other[at + 2] = 6;
    }
    let edited = with(&other).passed();
    assert!(
        edited.err.contains("is of an earlier build of reduce_mean"),
        "{}",
        edited.err
    );
    assert!(!edited.out.contains("60% of all samples"), "{}", edited.out);
}

#[test]
fn a_diff_tells_the_change_in_time_and_in_stalls_and_exits_by_the_code() {
    let folder = Folder::new();
    let old = folder.write("old", of_one(&reduce(80_000.0)));
    let busier = reduce(20_000.0).stalls("wait", &[(REDUCE_AT, 1000)]);
    let new = folder.write("new", of_one(&busier));
    let text = run(["diff", &old, &new]).passed().out;
    assert!(text.contains("the same code"), "{text}");
    assert!(text.contains("time 80.0 us→20.0 us (-75%)"), "{text}");
    assert!(
        text.contains("wait 0%→50%, long_scoreboard 85%→42%"),
        "{text}"
    );
    let measured = &run(["diff", "--json", &old, &new]).passed().json()[0]["measured"];
    assert_eq!(
        measured["duration_ns"],
        json!({"before": 80_000, "after": 20_000})
    );
    assert_eq!(
        measured["stalls"]["barrier"],
        json!({"before": 0.1, "after": 0.05})
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    /// A cut between two blocks leaves a shorter report, which is what the profiler writes first.
    #[test]
    fn a_cut_report_is_refused_or_has_only_its_first_launches(cut in 4..whole().len()) {
        match read_profiled(&whole()[..cut], &Options::default()) {
            Ok(kernels) => prop_assert!(kernels[0].0.name == REDUCE),
            Err(error) => prop_assert!(matches!(error, LoadError::Truncated(_) | LoadError::NoLaunches), "{error}"),
        }
    }
}
