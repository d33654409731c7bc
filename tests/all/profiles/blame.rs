//! Moving samples from the instructions that wait to their causes, and ranking by the result.

use std::sync::Arc;

use cubinscope::explain::profile::hot::Measured;
use cubinscope::explain::{findings, loads, pairs};
use cubinscope::model::{Heat, InstId, Profile, StallReason, Traffic};
use cubinscope::rules::Checked;
use cubinscope::words;
use proptest::prelude::*;

use crate::sample_report;
use crate::support::{COMPILED, Folder, kernel_of, run, seeded};

/// Each row is an instruction, how often it ran, and the samples that stand on it.
type Row<'a> = (&'a str, u64, &'a [(&'a str, u64)]);

fn heat(executed: u64, stalls: &[(&str, u64)]) -> Heat {
    let mut heat = Heat {
        executed: Some(executed),
        ..Heat::default()
    };
    for &(reason, samples) in stalls {
        heat.stalls.add(StallReason::named(reason), samples);
    }
    heat.samples = Some(heat.stalls.total());
    heat
}

fn measure_with(rows: &[Row], adjust: impl Fn(&mut [Heat])) -> (Checked, Measured) {
    let lines: Vec<String> = rows.iter().map(|(text, ..)| format!("{text} ;")).collect();
    let analysis = kernel_of("sm_86", &lines.join("\n"));
    let mut heats: Vec<Heat> = rows
        .iter()
        .map(|&(_, runs, stalls)| heat(runs, stalls))
        .collect();
    adjust(&mut heats);
    let measured = Measured::of(&analysis, Arc::new(Profile::new(heats)));
    (analysis, measured)
}

fn costs_of(measured: &Measured) -> Vec<u64> {
    let insts = measured.blame.charges.indices();
    insts.map(|at| measured.blame.cost_of(at)).collect()
}

fn costs(rows: &[Row]) -> Vec<u64> {
    costs_of(&measure_with(rows, |_| {}).1)
}

const EXIT: Row = ("[B------:R-:W-:-:S05] EXIT", 1, &[]);

#[test]
fn a_long_wait_goes_to_the_global_load_and_a_short_one_to_the_shared() {
    let stalls = [
        ("long_scoreboard", 70),
        ("short_scoreboard", 20),
        ("wait", 10),
    ];
    let rows = [
        ("[B------:R-:W0:-:S01] LDG.E R0, [R2.64]", 1, &[][..]),
        ("[B------:R-:W1:-:S02] LDS R4, [R6]", 1, &[]),
        ("[B01----:R-:W-:-:S04] FADD R0, R0, R4", 1, &stalls),
        EXIT,
    ];
    assert_eq!(costs(&rows), [70, 20, 10, 0]);
}

#[test]
fn samples_stay_where_nothing_of_their_kind_is_waited_for() {
    let rows = [
        ("[B------:R-:W1:-:S02] LDS R4, [R6]", 1, &[][..]),
        (
            "[B-1----:R-:W-:-:S04] FADD R0, R0, R4",
            1,
            &[("long_scoreboard", 9)],
        ),
        EXIT,
    ];
    assert_eq!(costs(&rows), [0, 9, 0]);
}

#[test]
fn loads_share_a_wait_by_how_often_each_came_before_it_and_that_is_said() {
    let rows = [
        ("[B------:R-:W0:-:S02] LDG.E R0, [R2.64]", 10, &[][..]),
        (
            ".L_top:\n[B0-----:R-:W-:-:S04] FADD R4, R0, R4",
            100,
            &[("long_scoreboard", 1000)],
        ),
        ("[B------:R-:W-:-:S05] @P0 EXIT", 100, &[]),
        ("[B------:R-:W-:-:S01] FMUL R8, R8, R8", 90, &[]),
        ("[B------:R-:W0:-:S02] LDG.E R0, [R2.64+0x4]", 90, &[]),
        ("[B------:R-:W-:-:S05] BRA `(.L_top)", 90, &[]),
    ];
    let (analysis, measured) = measure_with(&rows, |_| {});
    assert_eq!(costs_of(&measured), [100, 0, 0, 0, 900, 0]);
    assert_eq!(
        words::causes::sentence(&analysis, &measured, &measured.blame.causes[0]),
        "about 90% of all samples wait for the LDG at 0040"
    );
}

#[test]
fn a_load_that_did_not_run_or_had_no_lane_gets_nothing() {
    let rows = [
        ("[B------:R-:W0:-:S01] LDG.E R0, [R2.64]", 5, &[][..]),
        ("[B------:R-:W0:-:S01] @P0 LDG.E R5, [R2.64]", 5, &[]),
        ("[B------:R-:W0:-:S02] LDG.E R6, [R2.64]", 0, &[]),
        (
            "[B0-----:R-:W-:-:S04] FFMA R0, R0, R5, R6",
            5,
            &[("long_scoreboard", 9)],
        ),
        EXIT,
    ];
    let (_, measured) = measure_with(&rows, |heats| heats[1].threads = Some(0));
    assert_eq!(costs_of(&measured), [9, 0, 0, 0, 0]);
    assert_eq!(measured.blame.causes[0].split_weight, 0);
}

#[test]
fn samples_after_a_depbar_go_to_the_copies_that_it_waits_for() {
    let rows = [
        (
            "[B------:R-:W-:-:S01] LDGSTS.E.128 [R0], [R2.64]",
            1,
            &[][..],
        ),
        ("[B------:R-:W0:-:S01] LDGDEPBAR", 1, &[]),
        (
            "[B------:R-:W-:-:S01] LDGSTS.E.128 [R0+0x10], [R2.64]",
            1,
            &[],
        ),
        ("[B------:R-:W0:-:S02] LDGDEPBAR", 1, &[]),
        ("[B------:R-:W-:-:S04] DEPBAR.LE SB0, 0x1", 1, &[]),
        (
            "[B------:R-:W-:-:S06] BAR.SYNC 0x0",
            1,
            &[("long_scoreboard", 40)],
        ),
        EXIT,
    ];
    assert_eq!(costs(&rows), [40, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn barrier_samples_go_back_to_a_barrier_that_blocks_late() {
    let rows = [
        (
            "[B------:R-:W-:-:S06] BAR.SYNC.DEFER_BLOCKING 0x0",
            1,
            &[][..],
        ),
        ("[B------:R-:W-:-:S04] FADD R0, R0, R0", 1, &[]),
        (
            "[B------:R-:W0:-:S02] LDS R4, [R6]",
            1,
            &[("barrier", 30), ("mio_throttle", 2)],
        ),
        ("[B------:R-:W-:-:S06] MEMBAR.SC.GPU", 1, &[]),
        ("[B------:R-:W-:-:S05] EXIT", 1, &[("membar", 7)]),
    ];
    assert_eq!(costs(&rows), [30, 0, 2, 7, 0]);
}

#[test]
fn the_wait_at_an_exit_goes_to_the_last_stores_by_their_sectors() {
    let rows = [
        ("[B------:R-:W-:-:S01] STG.E [R8.64], R0", 1, &[][..]),
        ("[B------:R-:W-:-:S05] BRA `(.L_last)", 1, &[]),
        (".L_last:\n[B------:R-:W-:-:S01] STG.E [R2.64], R0", 1, &[]),
        ("[B------:R-:W-:-:S01] STG.E [R4.64], R0", 1, &[]),
        ("[B------:R-:W-:-:S01] STS [R6], R0", 1, &[]),
        EXIT,
        (
            ".L_end:\n[B------:R-:W-:Y:S00] BRA `(.L_end)",
            0,
            &[("drain", 90)],
        ),
    ];
    let sectors = |actual| {
        Some(Traffic {
            actual,
            ideal: Some(4),
        })
    };
    let (_, measured) = measure_with(&rows, |heats| {
        heats[2].sectors = sectors(32);
        heats[3].sectors = sectors(4);
    });
    assert_eq!(costs_of(&measured), [0, 0, 80, 10, 0, 0, 0]);
}

#[test]
fn the_wait_at_an_exit_goes_to_no_store_before_another_call_of_a_subroutine() {
    let store: Row = ("[B------:R-:W-:-:S01] STG.E [R8.64], R0", 1, &[]);
    let call: Row = ("[B------:R-:W-:-:S05] CALL.REL.NOINC `($f)", 1, &[]);
    let rows = [
        store,
        call,
        store,
        call,
        EXIT,
        (
            "$f:\n[B------:R-:W-:-:S05] RET.REL.NODEC R20 `(k)",
            2,
            &[("drain", 90)],
        ),
    ];
    assert_eq!(costs(&rows), [0, 0, 90, 0, 0, 0]);
}

#[test]
fn loads_findings_and_pairs_are_ranked_by_what_they_cost() {
    let block = |runs: u64, stalls: &'static [(&str, u64)]| -> [Row; 6] {
        [
            ("[B------:R-:W0:-:S02] LDG.E R0, [R2.64]", runs, &[]),
            ("[B0-----:R-:W-:-:S05] MOV R0, R0", runs, stalls),
            ("[B------:R-:W-:-:S04] FADD R4, R0, R4", runs, &[]),
            ("[B------:R-:W-:-:S01] FADD R5, R4, R5", runs, &[]),
            ("[B------:R-:W-:-:S04] FMUL R6, R6, R6", runs, &[]),
            ("[B------:R-:W-:-:S05] @P0 EXIT", runs, &[]),
        ]
    };
    let cheap = block(1, &[("long_scoreboard", 1), ("wait", 1)]);
    let costly = block(50, &[("long_scoreboard", 50), ("wait", 50)]);
    let stores: [Row; 2] = [
        ("[B------:R-:W-:-:S01] STG.E.128 [R2.64], R4", 1, &[]),
        EXIT,
    ];
    let (analysis, measured) = measure_with(&[&cheap[..], &costly, &stores].concat(), |_| {});
    let firsts = |measured| {
        [
            findings::ranked(&analysis, measured, findings::Listed::All)[0].at,
            pairs::ranked(&analysis, measured)[0].first,
        ]
        .map(|at| at.index() / cheap.len())
    };
    assert_eq!(firsts(None), [0, 0]);
    assert_eq!(firsts(Some(&measured)), [1, 1]);
    let ranked = loads::ranked(&analysis, Some(&measured));
    let ranked: Vec<InstId> = ranked.iter().map(|load| load.at).collect();
    assert_eq!(ranked, [6, 0].map(InstId::new));
}

#[test]
fn the_command_names_lines_and_quotes_the_source_in_the_report() {
    let folder = Folder::new();
    let report = folder.write("r.ncu-rep", sample_report::whole());
    insta::assert_snapshot!("hot", run(["hot", &report]).passed().out);
    let cause = &run(["hot", "--json", &report]).passed().json()[0]["causes"][0];
    assert_eq!(cause["weight"], 1200);
    assert_eq!(cause["addrs"][0], sample_report::FIRST_LOAD);
    assert_eq!(cause["waiters"][0], sample_report::FIRST_SUM);
    assert_eq!(cause["source"][0]["line"], 55);
}

const REASONS: [&str; 6] = [
    "long_scoreboard",
    "short_scoreboard",
    "barrier",
    "membar",
    "drain",
    "wait",
];

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn blame_loses_no_sample(
        kernel in any::<prop::sample::Index>(),
        counts in prop::collection::vec((0..4_u64, 0..REASONS.len(), 0..1000_u64), 1..200),
    ) {
        let analysis = kernel.get(&COMPILED);
        let counts = counts.iter().cycle().take(analysis.kernel.insts.len());
        let heats = counts.clone().map(|&(runs, reason, samples)| heat(runs * runs, &[(REASONS[reason], samples)]));
        let measured = Measured::of(analysis, Arc::new(Profile::new(heats)));
        for (index, name) in REASONS.iter().enumerate() {
            let taken: u64 = counts.clone().filter(|it| it.1 == index).map(|it| it.2).sum();
            let causes = measured.blame.causes.iter().filter(|it| it.reason == Some(StallReason::named(name)));
            prop_assert_eq!(causes.map(|it| it.weight).sum::<u64>(), taken);
        }
        prop_assert_eq!(costs_of(&measured).iter().sum::<u64>(), counts.map(|it| it.2).sum::<u64>());
    }
}
