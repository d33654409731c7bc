use std::collections::BTreeSet;

use cubinscope::estimate::{SAMPLES, runs_per_warp};
use cubinscope::model::InstId;
use proptest::prelude::*;

use super::{estimate, launched};
use crate::checkers::threads::{Program, Thread, with_a_loop};
use crate::support::seeded;

/// What a parameter that is not given is taken to be.
const PARAMETER: u32 = 4096;

/// Instructions with the cycles for which each holds an A100 scheduler's pipe for doubles. The barriers
/// ask for more threads than come, or come from only a part of the warps.
const PIECES: [(&str, f64); 12] = [
    ("DADD R4, R6, R8", 4.0),
    ("[B------:R-:W-:-:S08] DFMA R4, R4, R6, R8", 4.0),
    ("FADD R2, R2, 1", 0.0),
    ("[B------:R-:W1:-:S01] LDS R3, [R0]", 0.0),
    ("[B------:R-:W2:-:S01] LDG.E R0, [R4.64]", 0.0),
    ("[B-12---:R-:W-:-:S01] STG.E [R6.64], R3", 0.0),
    ("BAR.SYNC 0x0", 0.0),
    ("BAR.SYNC 0x1, 0x400", 0.0),
    ("@P0 BAR.SYNC 0x2", 0.0),
    ("@!P0 BAR.SYNC 0x3", 0.0),
    ("BAR.ARV 0x1, 0x40", 0.0),
    ("DEPBAR.LE SB2, 0x1", 0.0),
];

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_warp_runs_what_any_of_its_threads_does(program in with_a_loop()) {
        let body = program.body(&[]);
        let lines: Vec<String> = body.lines().map(|it| it[8..it.len() - 1].into()).collect();
        let kernel = launched("sm_86", &lines, 1, "32");
        let runs = runs_per_warp(&kernel, &estimate(&kernel).launch);
        let threads = (0..32).flat_map(|lane| program.trace(Thread::new(lane, 32, PARAMETER)));
        let visits: BTreeSet<(usize, u32)> = threads.map(|it| (it.at, it.turn())).collect();
        for step in 0..program.steps.len() {
            let block = kernel.cfg.block_of(InstId::new(Program::inst_of(step)));
            let expected = visits.iter().filter(|it| it.0 == step).count();
            prop_assert_eq!(runs[block.index()], expected as f64, "step {} of\n{}", step, body);
        }
    }

    #[test]
    fn a_simulation_ends_and_never_beats_the_pipes(
        pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..24),
        trips in 1..5000_u32,
        warps_per_scheduler in 1..=4_u32,
        waves in 1..40_u32,
    ) {
        let mut lines: Vec<String> = [
            "S2R R0, SR_TID.X",
            "ISETP.LT.U32.AND P0, PT, R0, 0x20, PT",
            "MOV R1, RZ",
        ].map(String::from).into();
        lines.extend(pieces.iter().map(|it| it.0.into()));
        lines.push("IADD3 R1, R1, 0x1, RZ".into());
        lines.push(format!("ISETP.NE.AND P1, PT, R1, {trips:#x}, PT"));
        lines.extend(["@P1 BRA 0x30".into(), "EXIT".into()]);
        let kernel = launched("sm_80", &lines, 108 * waves, &(128 * warps_per_scheduler).to_string());
        let first = estimate(&kernel);
        let for_doubles: f64 = pieces.iter().map(|it| it.1).sum();
        let iteration = for_doubles.max(pieces.len() as f64 + 3.0);
        let bound = iteration * f64::from(trips * warps_per_scheduler * waves);
        prop_assert!(first.cycles.is_finite() && first.cycles >= bound, "{} < {}", first.cycles, bound);
        prop_assert_eq!(first.profile.launch_total().samples, Some(SAMPLES));
        prop_assert_eq!(first.cycles, estimate(&kernel).cycles);
    }
}
