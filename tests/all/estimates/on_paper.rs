//! Each test looks at what more of the same work adds, so that the launch's own cycles drop out.

use cubinscope::estimate::{Estimate, Guess, SAMPLES};
use cubinscope::model::InstId;
use cubinscope::process::Cancel;

use super::{estimate, launched};

/// On an A100: `start`, then `repeated` so many times.
fn run(start: &[&str], repeated: &[&str], times: usize, grid: u32, block: &str) -> Estimate {
    let lines = [start, &repeated.repeat(times), &["EXIT"]].concat();
    let lines: Vec<String> = lines.into_iter().map(String::from).collect();
    estimate(&launched("sm_80", &lines, grid, block))
}

/// The cycles that each repetition adds to one block.
fn cycles_each(start: &[&str], repeated: &[&str], block: &str) -> f64 {
    let cycles = |times| run(start, repeated, times, 1, block).cycles;
    (cycles(200) - cycles(100)) / 100.0
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual / expected - 1.0).abs() < 0.02,
        "{actual} for {expected}"
    );
}

const THREAD_ID: [&str; 2] = [
    "[B------:R-:W0:-:S02] S2R R0, SR_TID.X",
    "[B0-----:R-:W-:-:S04] NOP",
];

#[test]
fn one_warp_takes_its_stall_counts() {
    assert_near(
        cycles_each(&[], &["[B------:R-:W-:-:S04] FADD R2, R2, 1"], "32"),
        4.0,
    );
}

#[test]
fn warps_hide_a_latency_until_their_pipe_is_full() {
    // A scheduler of an A100 has 8 lanes for doubles, so each takes it 4 cycles.
    let chain = ["[B------:R-:W-:-:S08] DADD R2, R2, R4"];
    for (block, cycles) in [("128", 8.0), ("256", 8.0), ("512", 16.0), ("1024", 32.0)] {
        assert_near(cycles_each(&[], &chain, block), cycles);
    }
    assert_eq!(run(&[], &chain, 2000, 1, "1024").bottleneck.name(), "fp64");
}

#[test]
fn shared_memory_takes_a_cycle_for_each_way_of_a_conflict() {
    for (shift, ways) in [(4, 4.0), (7, 32.0)] {
        let address = format!("[B------:R-:W-:-:S06] SHF.L.U32 R1, R0, {shift:#x}, RZ");
        let start = [THREAD_ID[0], THREAD_ID[1], &address];
        assert_near(cycles_each(&start, &["LDS R2, [R1]"], "256"), 8.0 * ways);
    }
}

#[test]
fn a_barrier_makes_all_wait_for_the_slowest_warp() {
    // The two warps work in turn. Without barriers they do so at the same time.
    let cycles = |barrier: &str| {
        let mut lines: Vec<String> = THREAD_ID.map(String::from).into();
        lines.push("[B------:R-:W-:-:S13] ISETP.LT.U32.AND P0, PT, R0, 0x20, PT".into());
        for guard in ["@P0", "@!P0"] {
            lines.push(format!("{guard} BRA {:#x}", 16 * (lines.len() + 501)));
            lines.extend(vec!["[B------:R-:W-:-:S10] FADD R2, R2, 1".into(); 500]);
            lines.push(barrier.into());
        }
        lines.push("EXIT".into());
        estimate(&launched("sm_80", &lines, 1, "64")).cycles
    };
    assert_near(cycles("BAR.SYNC 0x0") - cycles("NOP"), 5000.0);
}

#[test]
fn one_block_more_than_the_multiprocessors_doubles_the_time() {
    let work = ["DADD R2, R4, R6"];
    let cycles = |grid| run(&[], &work, 200, grid, "1024").cycles;
    assert_near(cycles(108), cycles(1));
    assert_near(cycles(109) - cycles(108), 200.0 * 32.0);
    assert_near(cycles(108 * 1000) - cycles(108), 999.0 * 200.0 * 32.0);
}

#[test]
fn a_long_loop_takes_all_its_iterations() {
    let cycles = |trips: u32| {
        let test = format!("ISETP.NE.AND P0, PT, R1, {trips:#x}, PT");
        let lines = [
            &["MOV R1, RZ", "IADD3 R1, R1, 0x1, RZ", &test][..],
            &["DADD R2, R4, R6"; 10],
            &["@P0 BRA 0x10"],
        ];
        run(&lines.concat(), &[], 0, 1, "1024").cycles
    };
    assert_near(cycles(2_000_000) - cycles(1_000_000), 1e6 * 10.0 * 32.0);
}

const COPY: [&str; 8] = [
    "[B------:R-:W0:-:S02] S2R R0, SR_TID.X",
    "[B------:R-:W0:-:S02] S2R R1, SR_CTAID.X",
    "[B0-----:R-:W-:-:S04] IMAD R0, R1, 0x100, R0",
    "MOV R1, 0x10",
    "IMAD.WIDE R2, R0, R1, c[0x0][0x160]",
    "IMAD.WIDE R4, R0, R1, c[0x0][0x168]",
    "[B------:R-:W1:-:S02] LDG.E.128 R8, [R2.64]",
    "[B-1----:R-:W-:-:S01] STG.E.128 [R4.64], R8",
];

#[test]
fn a_large_copy_moves_its_bytes_a_little_under_the_peak_of_dram() {
    let copy = run(&COPY, &[], 0, 1 << 18, "256");
    let bytes = f64::from(1 << 18) * 256.0 * 32.0;
    assert_eq!(copy.bottleneck.name(), "dram");
    assert_near(copy.dram_bytes, bytes);
    let of_peak = bytes / copy.ns() / 2039.0;
    assert!((0.8..0.95).contains(&of_peak), "{of_peak}");
    assert!(!copy.is_guess());
    // The parameters are fetched once, not by every block.
    let stalls = copy.profile.launch_total().stalls;
    let mut cold_constants = stalls.iter().filter(|it| it.reason.name() == "imc_miss");
    assert!(cold_constants.all(|it| it.samples < SAMPLES / 100));
}

#[test]
fn the_branch_that_goes_by_loaded_data_is_named() {
    let rest = [
        "FADD R9, R9, 1",
        "IADD3 R8, R8, -0x1, RZ",
        "[B------:R-:W-:-:S13] ISETP.NE.AND P0, PT, R8, RZ, PT",
        "@P0 BRA 0x70",
    ];
    let searched = run(&COPY[..7], &rest, 1, 1, "32");
    assert!(searched.is_guess());
    assert_eq!(searched.guesses, [Guess::Branch(InstId::new(10))]);
}

#[test]
fn a_count_up_to_a_loaded_limit_takes_the_assumed_trips_in_any_grid() {
    let rest = [
        "MOV R12, RZ",
        "IADD3 R12, R12, 0x1, RZ",
        "[B-1----:R-:W-:-:S13] ISETP.LT.AND P0, PT, R12, R8, PT",
        "@P0 BRA 0x80",
    ];
    for grid in [1, 4096] {
        let counted = run(&COPY[..7], &rest, 1, grid, "32");
        let executed = counted.profile.at(InstId::new(8)).executed;
        assert_eq!(executed, Some(16 * u64::from(grid)));
    }
}

#[test]
fn a_function_that_calls_itself_many_times_is_followed_only_so_far() {
    let start = ["CALL.REL.NOINC 0x20", "EXIT"];
    let function = [&["CALL.REL.NOINC 0x20"; 30][..], &["RET.REL.NODEC R20 0x0"]].concat();
    let recursive = run(&start, &function, 1, 1, "32");
    assert!(
        matches!(recursive.guesses[..], [Guess::Call(_)]),
        "{:?}",
        recursive.guesses
    );
}

#[test]
fn an_mma_on_tensor_memory_takes_the_time_of_the_shape_in_its_descriptor() {
    let cycles = |n: u32, times: usize| {
        // M is 128, so it takes a cycle for every two columns.
        let descriptor = format!("UMOV UR15, {:#x}", (128 / 16) << 24 | (n / 8) << 17);
        let mma = "UTCHMMA gdesc[UR6], gdesc[UR8], tmem[UR10], tmem[UR14], idesc[UR15], UPT";
        let lines = [
            vec![descriptor],
            vec![mma.into(); times],
            vec!["EXIT".into()],
        ]
        .concat();
        estimate(&launched("sm_100a", &lines, 1, "32")).cycles
    };
    for n in [128, 256] {
        assert_near(cycles(n, 200) - cycles(n, 100), f64::from(100 * n / 2));
    }
}

#[test]
fn a_wait_on_an_mbarrier_lasts_until_the_other_warp_arrives() {
    let cycles = |wait: &str| {
        let work = vec!["[B------:R-:W-:-:S10] FADD R2, R2, 1".to_string(); 500];
        let mut lines: Vec<String> = THREAD_ID.map(String::from).into();
        // The state of a new mbarrier for 32 arrivals.
        lines.push(format!("UMOV UR4, {:#x}", 2 * ((1 << 20) - 32)));
        lines.extend(["SYNCS.EXCH.64 URZ, [URZ+0x400], UR4", "BAR.SYNC 0x0"].map(String::from));
        lines.push("[B------:R-:W-:-:S13] ISETP.LT.U32.AND P0, PT, R0, 0x20, PT".into());
        lines.push(format!("@P0 BRA {:#x}", 16 * (lines.len() + 503)));
        lines.extend(work.clone());
        lines.extend(
            [
                "SYNCS.ARRIVE.TRANS64.A1T0 RZ, [URZ+0x400], RZ",
                "EXIT",
                wait,
            ]
            .map(String::from),
        );
        lines.extend(work);
        lines.push("EXIT".into());
        estimate(&launched("sm_90", &lines, 1, "64")).cycles
    };
    assert_near(
        cycles("SYNCS.PHASECHK.TRANS64.TRYWAIT P1, [URZ+0x400], RZ") - cycles("NOP"),
        5000.0,
    );
}

#[test]
fn code_beyond_the_budget_is_taken_to_be_like_the_code_before_it() {
    let cycles = |times| run(&[], &["DADD R2, R4, R6"], times, 108 * 2, "1024").cycles;
    assert_near(cycles(8000) - cycles(4000), 4000.0 * 64.0);
}

#[test]
fn a_cancelled_estimate_stops() {
    let lines = ["FADD R2, R2, 1", "EXIT"].map(String::from);
    let kernel = launched("sm_80", &lines, 1, "32");
    let cancel = Cancel::default();
    assert!(cancel.interrupting(|| estimate(&kernel)).is_ok());
    cancel.cancel();
    assert!(cancel.interrupting(|| estimate(&kernel)).is_err());
}

#[test]
fn where_one_of_a_roles_warps_goes_on_exactly_one_is_simulated() {
    let lines = [
        "S2R R0, SR_TID.X",
        "ISETP.GE.AND P0, PT, R0, 0x80, PT",
        "@P0 EXIT",
        "ISETP.NE.AND P0, PT, R0, RZ, PT",
        "ISETP.EQ.OR P0, PT, RZ, c[0x0][0x160], P0",
        "@P0 EXIT",
        "FADD R2, R2, R2",
        "EXIT",
    ];
    let estimate = estimate(&launched("sm_86", &lines.map(String::from), 1, "256"));
    let issues = estimate.timeline.0.iter();
    assert_eq!(issues.filter(|it| it.at.index() == 6).count(), 1);
}

#[test]
fn a_generic_load_counts_only_in_the_blocks_where_it_is_global() {
    let read_bytes = |global_from: u32| {
        let test = format!("ISETP.GE.AND P0, PT, R1, {global_from:#x}, PT");
        let lines = [
            "S2R R0, SR_TID.X",
            "S2R R1, SR_CTAID.X",
            &test,
            "IMAD R0, R1, 0x100, R0",
            "MOV R1, 0x10",
            "IMAD.WIDE R2, R0, R1, c[0x0][0x160]",
            "@!P0 MOV R3, c[0x0][0x1c]",
            "LD.E.128 R8, [R2.64]",
        ];
        run(&lines, &[], 0, 4096, "256").dram_bytes
    };
    assert_near(read_bytes(0), 4096.0 * 256.0 * 16.0);
    // The first 32 of 4096 blocks read shared memory.
    assert_near(read_bytes(32), 4064.0 * 256.0 * 16.0);
}
