//! The evaluator of lanes and the proofs of uniformity, against an interpreter that runs one thread at a time.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope::analysis::values::lanes::{Basis, Memory, Moment, SAMPLE, Samples};
use cubinscope::model::{InstId, Reg, RegFile};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;
use proptest::prelude::*;

use crate::checkers::threads::{FIRST, LAST, Op, Program, Thread, with_a_loop, without_loops};
use crate::support::{found, kernel_of, read, seeded};

/// Widths of a block of 96 threads. The first warp then has one row, several, or a part of one at its end.
fn block_width() -> impl Strategy<Value = u32> {
    prop::sample::select(vec![96, 32, 8, 12, 1])
}

fn analyse(program: &Program, ending: &[String], width: u32) -> Checked {
    let listing = format!(
        "code for sm_86\nFunction : k\n{}......\n",
        program.body(ending)
    );
    let mut kernel = read(listing).unwrap().remove(0);
    kernel.resources.block_shape = Some(format!("{width},{}", 96 / width).parse().unwrap());
    Checked::of(kernel)
}

fn traces(program: &Program, width: u32, parameter: u32) -> Vec<Vec<Thread>> {
    let threads = (0..32).map(|lane| Thread::new(lane, width, parameter));
    threads.map(|thread| program.trace(thread)).collect()
}

fn inst(step: usize) -> InstId {
    InstId::new(Program::inst_of(step))
}

fn reg(number: usize) -> Reg {
    RegFile::General.reg(number.try_into().unwrap()).unwrap()
}

/// The state of each lane at the program's end.
fn last_states(traces: &[Vec<Thread>]) -> Vec<Thread> {
    traces.iter().map(|trace| *trace.last().unwrap()).collect()
}

/// Most of the different words that one bank has to give.
fn wavefronts(addresses: &[u32]) -> usize {
    let mut words_by_bank: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    for address in addresses {
        words_by_bank
            .entry(address / 4 % 32)
            .or_default()
            .insert(address / 4);
    }
    words_by_bank.values().map(BTreeSet::len).max().unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn each_lane_gets_what_its_thread_computes(program in without_loops(), width in block_width()) {
        let analysis = analyse(&program, &[], width);
        let threads = last_states(&traces(&program, width, SAMPLE));
        for number in FIRST..=LAST {
            let sample = Samples::of(&analysis).of_register(&analysis, inst(program.steps.len()), reg(number), Moment::Before);
            let sample = sample.expect("nothing here is unknown");
            let expected: Vec<u32> = threads.iter().map(|thread| thread.r[number]).collect();
            prop_assert_eq!(sample.active, u64::from(u32::MAX));
            prop_assert_eq!(&sample.numbers[..], &expected[..], "R{}", number);
        }
    }

    #[test]
    fn what_rests_on_no_sample_holds_for_every_launch(
        program in with_a_loop(),
        width in block_width(),
        parameter in 0..64_u32,
    ) {
        let analysis = analyse(&program, &[], width);
        let threads = last_states(&traces(&program, width, parameter));
        for number in FIRST..=LAST {
            let at = inst(program.steps.len());
            let Some(sample) = Samples::of(&analysis).of_register(&analysis, at, reg(number), Moment::Before) else {
                continue;
            };
            let expected: Vec<u32> = threads.iter().map(|thread| thread.r[number]).collect();
            if sample.basis == Basis::empty() {
                prop_assert_eq!(&sample.numbers[..], &expected[..], "R{}", number);
            }
            if sample.pattern == Basis::empty() {
                let from_first = |all: &[u32]| all.iter().map(|it| it.wrapping_sub(all[0])).collect::<Vec<_>>();
                prop_assert_eq!(from_first(&sample.numbers), from_first(&expected), "R{}", number);
            }
        }
    }

    #[test]
    fn an_access_costs_what_its_threads_addresses_do(program in without_loops(), number in FIRST..=LAST) {
        let ending = [
            format!("IMAD.SHL.U32 R12, R{number}, 0x4, RZ"),
            "MOV R13, RZ".into(),
            "LDS R14, [R12+0x40]".into(),
            "LDG.E R15, [R12.64+0x8]".into(),
        ];
        let listing = format!("code for sm_86\nFunction : k\n{}......\n", program.body(&ending));
        let mut kernel = read(listing).unwrap().remove(0);
        kernel.resources.block_shape = Some("32".parse().unwrap());
        let analysis = Checked::of(kernel);
        let threads = last_states(&traces(&program, 32, SAMPLE));
        let addresses = |offset: u32| -> Vec<u32> {
            threads.iter().map(|it| it.r[number].wrapping_mul(4).wrapping_add(offset)).collect()
        };
        let end = program.steps.len();
        let shared = analysis.lanes.at(inst(end + 2), Memory::Shared).unwrap();
        prop_assert_eq!(shared.actual(), wavefronts(&addresses(0x40)) as f64);
        let global = analysis.lanes.at(inst(end + 3), Memory::Global).unwrap();
        let sectors: BTreeSet<u32> = addresses(8).iter().map(|address| address / 32).collect();
        prop_assert_eq!(global.actual(), sectors.len() as f64);
    }

    #[test]
    fn what_is_proved_uniform_is_so_in_every_launch(
        program in with_a_loop(),
        width in block_width(),
        parameter in 0..64_u32,
    ) {
        let analysis = analyse(&program, &[], width);
        let uniformity = analysis.uniformity().unwrap();
        // Threads that come to a step in the same iteration of the loop may run it together.
        let mut together: BTreeMap<(usize, u32), Vec<Thread>> = BTreeMap::new();
        for thread in traces(&program, width, parameter).into_iter().flatten() {
            together.entry((thread.at, thread.turn())).or_default().push(thread);
        }
        for ((step, _), threads) in together {
            for number in FIRST..=LAST {
                if uniformity.is_uniform(&analysis, inst(step), reg(number), Moment::Before) {
                    let agree = threads.iter().all(|it| it.r[number] == threads[0].r[number]);
                    prop_assert!(agree, "R{} at step {}", number, step);
                }
            }
            if let Some(branch) = program.steps.get(step)
                && let Some((predicate, _)) = branch.guard
                && uniformity.may_diverge(&analysis, inst(step)) == Some(false)
            {
                prop_assert!(threads.iter().all(|it| it.p[predicate] == threads[0].p[predicate]));
            }
            // The loop's own branch must be proved, or a proof of nothing would pass.
            if program.steps.get(step).is_some_and(|it| matches!(it.op, Op::Repeat { .. })) {
                prop_assert_eq!(uniformity.may_diverge(&analysis, inst(step)), Some(false));
            }
        }
    }
}

/// The stores that conflict, after `start` has set P0. R0 is the thread's index, and R2 a column's address.
fn conflicts_where_p0(start: &str) -> usize {
    let body = format!(
        "S2R R0, SR_TID.X;\nIMAD.SHL.U32 R2, R0, 0x80, RZ;\n{start}
         @!P0 BRA end;\nSTS [R2], RZ;\nend:\nEXIT;"
    );
    found(&kernel_of("sm_86", &body), FindingKind::SharedBankConflict).len()
}

#[test]
fn a_test_of_a_converted_parameter_is_the_same_in_all_lanes() {
    let test = "HADD2.F32 R4, -RZ, R3.H0_H0;\nFSETP.NEU.AND P0, PT, R4, RZ, PT;";
    assert_eq!(
        conflicts_where_p0(&format!("MOV R3, c[0x0][0x160];\n{test}")),
        1
    );
    assert_eq!(conflicts_where_p0(&format!("LDS R3, [R0.X4];\n{test}")), 0);
}

#[test]
fn other_warps_are_asked_about_code_that_the_first_does_not_run() {
    let from = |thread: u32, count: u32| {
        conflicts_where_p0(&format!(
            "IADD3 R3, R0, -{thread:#x}, RZ;\nISETP.LT.U32.AND P0, PT, R3, {count:#x}, PT;"
        ))
    };
    // One lane alone has no conflict. These are in the last warp, and in one between.
    assert_eq!([from(255, 1), from(128, 1)], [0, 0]);
    assert_eq!([from(224, 32), from(128, 32)], [1, 1]);
}

#[test]
fn a_float_result_that_no_lane_takes_leaves_the_address() {
    let start = "ISETP.GE.AND P1, PT, R0, 0x1000, PT;\n@P1 FFMA R2, R5, R6, R7;
                 ISETP.GE.AND P0, PT, R0, RZ, PT;";
    assert_eq!(conflicts_where_p0(start), 1);
}
