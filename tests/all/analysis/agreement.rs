//! Wrong answers that came of analyses which each had their own rules for guards, calls and timing.

use cubinscope::analysis::registers::def_use;
use cubinscope::analysis::schedule::bounds;
use cubinscope::analysis::schedule::scoreboard::links;
use cubinscope::analysis::schedule::swaps::pairs::Swap;
use cubinscope::analysis::values::lanes::Memory;
use cubinscope::analysis::values::ssa::Definition;
use cubinscope::isa;
use cubinscope::model::{Access, Event, InstId, LoopId, Pipe, Resources, Target};
use cubinscope::rules::{Checked, FindingKind};

use crate::analysis::waits::coded;
use crate::support::{COMPILED, found, kernel_of};

fn at(position: usize) -> InstId {
    InstId::new(position)
}

#[test]
fn a_write_hides_a_short_stall_only_in_its_own_lanes() {
    let stalls = |between: &str| {
        let lines = [
            ("- - - 1", "@P0 FADD R7, R5, 1"),
            ("- - - 1", between),
            ("- - - 5", "@P0 FMUL R8, R6, R7"),
            ("- - - 5", "EXIT"),
        ];
        let analysis = coded("sm_86", &lines);
        let stalls = analysis
            .findings
            .iter()
            .filter(|it| it.kind() == FindingKind::ShortStall);
        stalls.flat_map(|it| it.related.clone()).collect::<Vec<_>>()
    };
    assert_eq!(stalls("@!P0 FADD R7, R9, 1"), [0]);
    assert_eq!(stalls("@P1 FADD R7, R9, 1"), [0, 1]);
    assert_eq!(stalls("@P0 FADD R7, R9, 1"), [1]);
    assert_eq!(stalls("FADD R7, R9, 1"), [1]);
}

#[test]
fn a_path_leaves_nested_subroutines_through_the_calls_that_it_came_by() {
    let analysis = coded(
        "sm_86",
        &[
            ("- - 0 4", "LDG.E R2, desc[UR4][R4.64]"),
            ("- - - 5", "CALL.REL.NOINC outer"),
            ("0 - - 6", "FADD R3, R2, R2"),
            ("- - 0 4", "LDS R2, [R3]"),
            ("- - - 5", "CALL.REL.NOINC outer"),
            ("0 - - 6", "FMUL R9, R2, R2"),
            ("- - - 5", "EXIT"),
            ("", "outer"),
            ("- - - 5", "CALL.REL.NOINC inner"),
            ("- - - 5", "RET.REL.NODEC R20 0x0"),
            ("", "inner"),
            ("- - - 5", "RET.REL.NODEC R22 0x0"),
        ],
    );
    for (op, waiter) in [(0, 2), (3, 5)] {
        let back = links::producers(&analysis, at(waiter));
        assert_eq!(back, links::waiters(&analysis, at(op)));
        assert_eq!(
            back.iter().map(|it| (it.op, it.waiter)).collect::<Vec<_>>(),
            [(at(op), at(waiter))]
        );
        let result = analysis.kernel.insts[op].writes().next().unwrap().first;
        assert_eq!(def_use::writers(&analysis, at(waiter), result.into()), [op]);
        assert_eq!(def_use::readers(&analysis, at(op), result.into()), [waiter]);
        assert_eq!(
            analysis.ssa().before(at(waiter), result),
            Definition::Write(at(op))
        );
    }
}

#[test]
fn a_short_stall_does_not_cross_from_one_call_to_another() {
    let with_first_use = |first_use| {
        let analysis = coded(
            "sm_86",
            &[
                ("- - - 1", "ISETP.NE.AND P0, PT, R0, RZ, PT"),
                ("- - - 5", "CALL.REL.NOINC sub"),
                ("- - - 11", first_use),
                ("- - - 5", "CALL.REL.NOINC sub"),
                ("- - - 5", "@P0 EXIT"),
                ("- - - 5", "EXIT"),
                ("", "sub"),
                ("- - - 5", "RET.REL.NODEC R20 0x0"),
            ],
        );
        found(&analysis, FindingKind::ShortStall)
    };
    assert_eq!(with_first_use("NOP"), [0; 0]);
    assert_eq!(with_first_use("@P0 MOV R2, R3"), [2]);
}

#[test]
fn each_wait_that_an_operation_signals_leads_back_to_it() {
    let mut count = 0;
    for analysis in COMPILED.iter() {
        for op in analysis.kernel.code() {
            let signals = &analysis.kernel.insts[op].scoreboard.signals;
            for link in links::waiters_of_event(analysis, op, Event::Done) {
                if signals
                    .iter()
                    .any(|it| it.counter == link.counter && it.event == Event::Done)
                {
                    let back = links::producers(analysis, link.waiter);
                    assert!(
                        back.iter().any(|it| it.op == op),
                        "{} {link:?}",
                        analysis.kernel.name
                    );
                    count += 1;
                }
            }
        }
    }
    assert!(count > 1000);
}

#[test]
fn ssa_has_the_writers_that_a_search_finds() {
    let has_calls = |it: &&Checked| it.cfg.blocks.iter().any(|block| block.callee.is_some());
    for analysis in COMPILED.iter() {
        for at in analysis.kernel.code() {
            for reg in analysis.kernel.insts[at].reads().flat_map(Access::regs) {
                let by_ssa = analysis.ssa().writers(at, reg);
                let by_search = def_use::writers(analysis, at, reg.into());
                assert!(by_search.iter().all(|it| by_ssa.contains(it)));
                // Where a subroutine may write a register, SSA lets the values of its callers meet.
                assert!(by_ssa.len() == by_search.len() || has_calls(&analysis));
            }
        }
    }
}

#[test]
fn only_a_mask_that_drops_the_lane_makes_roles() {
    let roles = |mask: &str, logic: &str| {
        let analysis = kernel_of(
            "sm_90",
            &format!(
                "S2R R0, SR_TID.X;\nMOV R3, {mask};\nLOP3.LUT R2, {logic}, !PT;\nISETP.NE.AND P0, PT, R2, RZ, PT;\n\
             @P0 BRA other;\ntop:\nFFMA R8, R4, R5, R8;\n@P1 BRA top;\nEXIT;\nother:\nMUFU.EX2 R4, R6;\n@P1 BRA other;\nEXIT;"
            ),
        );
        analysis.roles().all.len()
    };
    assert_eq!(roles("0x1", "R0, R3, RZ, 0xc0"), 0);
    assert_eq!(roles("0x20", "R0, R3, RZ, 0xc0"), 2);
    assert_eq!(roles("0x1", "R0, 0x20, RZ, 0xc0"), 2);
    // An exclusive or keeps every bit.
    assert_eq!(roles("0x1", "R0, 0x20, RZ, 0x3c"), 0);
}

#[test]
fn a_chain_bounds_a_loop_only_if_every_path_keeps_it() {
    let limit = |one_arm: &str, other_arm: &str| {
        let body = "MUFU.RSQ R4, R4;\n".repeat(4);
        let mut kernel = kernel_of("sm_86", &format!(
            "top:\n{body}STS [R0], R4;\n@P1 BRA other;\n{one_arm};\nBRA join;\nother:\n{other_arm};\njoin:\n@P0 BRA top;\nEXIT;"
        )).kernel.clone();
        kernel.resources.block_size = Some(32);
        kernel.resources.dynamic_shared_bytes = Some(90_000);
        let analysis = Checked::of(kernel);
        let bound = analysis.bound(LoopId::new(0)).unwrap();
        (bound.limit.name(), bound.cycles)
    };
    assert_eq!(limit("MOV R4, R6", "MOV R4, R7"), ("sfu", 32));
    assert_eq!(limit("MOV R4, R6", "NOP"), ("sfu", 32));
    assert_eq!(limit("FADD R4, R4, R6", "NOP"), ("chain", 4 * 14));
    assert_eq!(
        limit("FADD R4, R4, R6", "FMUL R4, R4, R6"),
        ("chain", 4 * 14 + 4)
    );
}

#[test]
fn groups_of_lanes_that_vote_apart_may_diverge() {
    for collective in [
        "VOTE.ANY P0, P1",
        "VOTE.ALL P0, P1",
        "VOTE.EQ P0, P1",
        "REDUX.SUM UR4, R0;\nISETP.NE.AND P0, PT, RZ, UR4, PT",
    ] {
        let may_diverge = |mask: &str| {
            let analysis = kernel_of(
                "sm_90",
                &format!(
                    "S2R R0, SR_TID.X;\nLOP3.LUT P1, RZ, R0, 0x10, RZ, 0xc0, !PT;\nMOV R2, 0xffff;\n{mask};\n\
                 WARPSYNC.EXCLUSIVE R2;\n{collective};\nWARPSYNC.ALL;\n@P0 EXIT;\nEXIT;"
                ),
            );
            let branch = at(analysis.kernel.insts.len() - 2);
            analysis
                .uniformity()
                .unwrap()
                .may_diverge(&analysis, branch)
                .unwrap()
        };
        assert!(may_diverge("SEL R2, R2, 0xffff0000, !P1"), "{collective}");
        assert!(!may_diverge("NOP"), "{collective}");
    }
}

/// The sectors of a load whose lanes are R2 words apart, and whether that is a finding.
fn strided_load(arch: &str, stride: &str) -> (f64, bool) {
    let analysis = kernel_of(
        arch,
        &format!(
            "S2R R0, SR_TID.X;\nS2R R6, SR_CTAID.X;\n{stride};\nLOP3.LUT R3, R0, 0x1f, RZ, 0xc0, !PT;\nIMAD R3, R3, R2, RZ;\n\
         IMAD.SHL.U32 R4, R3, 0x4, RZ;\nMOV R5, RZ;\nLDG.E R7, desc[UR4][R4.64];\nEXIT;"
        ),
    );
    let load = at(analysis.kernel.insts.len() - 2);
    let sectors = analysis.lanes.at(load, Memory::Global).unwrap().actual();
    (
        sectors,
        !found(&analysis, FindingKind::UncoalescedAccess).is_empty(),
    )
}

#[test]
fn a_stride_that_only_later_warps_or_blocks_have_is_found() {
    assert_eq!(strided_load("sm_90", "MOV R2, 0x1"), (4.0, false));
    for stride in [
        "SHF.R.U32.HI R2, RZ, 0x5, R0;\nLEA R2, R2, 0x1, 0x3",
        "LEA R2, R6, 0x1, 0x5",
        "ISETP.NE.AND P0, PT, R6, RZ, PT;\nMOV R2, 0x20;\nSEL R2, R2, 0x1, P0",
    ] {
        assert_eq!(strided_load("sm_90", stride), (25.0, true), "{stride}");
    }
    // The warps but the first and the last, and the blocks from 64 on, in two ways.
    for stride in [
        "IADD3 R2, R0, -0x20, RZ;\nSHF.R.U32.HI R2, RZ, 0x5, R2;\nISETP.GE.U32.AND P0, PT, R2, 0x6, PT;\nMOV R2, 0x1;\nSEL R2, R2, 0x20, P0",
        "ISETP.GE.U32.AND P0, PT, R6, 0x40, PT;\nMOV R2, 0x20;\nSEL R2, R2, 0x1, P0",
        "SHF.R.U32.HI R2, RZ, 0x6, R6;\nLEA R2, R2, 0x1, 0x3",
    ] {
        assert!(strided_load("sm_90", stride).1, "{stride}");
    }
}

#[test]
fn the_grids_sizes_lie_a_word_later_from_sm_100_on() {
    for (arch, offset) in [("sm_90", "0x14"), ("sm_100", "0x378"), ("sm_120", "0x378")] {
        let load = format!("LDC R2, c[0x0][{offset}]");
        assert_eq!(strided_load(arch, &load), (32.0, true), "{arch}");
        let help = isa::explain(&kernel_of(arch, &format!("{load};\nEXIT;")).kernel, at(0));
        assert!(help.concat().contains("gridDim.z"), "{help:?}");
    }
}

/// The figures are from NVIDIA's programming guide, from profilers' counters, and from ptxas's stalls.
#[test]
fn an_instruction_holds_the_pipes_of_its_chip() {
    use Pipe::*;
    for (arch, text, expected) in [
        ("sm_90", "F2F.F64.F32 R4, R2", &[(Sfu, 8)][..]),
        ("sm_86", "F2F.F64.F32 R4, R2", &[(Fp64, 64)]),
        ("sm_100", "MUFU.EX2 R4, R2", &[(Sfu, 8)]),
        ("sm_103", "MUFU.EX2 R4, R2", &[(Sfu, 4)]),
        ("sm_103", "MUFU.RCP R4, R2", &[(Sfu, 8)]),
        ("sm_90", "VIADD R4, R2, 0x1", &[(Fma, 1), (FmaHeavy, 2)]),
        ("sm_120", "VIADD R4, R2, 0x1", &[(Alu, 1)]),
        (
            "sm_120",
            "HSETP2.GT.AND P0, PT, R2, R3, PT",
            &[(Alu, 1), (AluHeavy, 2)],
        ),
        ("sm_90", "R2UR UR4, R2", &[(Alu, 2)]),
        ("sm_80", "LDG.E R2, desc[UR4][R4.64]", &[(Lsu, 4)]),
        ("sm_89", "LDS R2, [RZ]", &[(Lsu, 8), (Shared, 4)]),
    ] {
        let analysis = kernel_of(arch, &format!("{text};\nEXIT;"));
        let cycles = bounds::of_inst(&analysis, &analysis.lanes, at(0)).unwrap();
        assert_eq!(cycles.busy().collect::<Vec<_>>(), expected, "{arch} {text}");
    }
}

#[test]
fn no_compiled_stall_is_below_the_gap_that_the_pipes_ask_for() {
    let mut count = 0;
    for analysis in COMPILED
        .iter()
        .filter(|it| it.kernel.target.has_pipe_rates())
    {
        let insts = &analysis.kernel.insts;
        for pair in analysis.pairs() {
            let (first, second) = (&insts[pair.first], &insts[pair.first + 1]);
            let is_plain = |it: &cubinscope::model::Inst| {
                ["IMAD", "LOP3", "SHF", "LEA", "SEL", "FFMA"].contains(&it.name())
            };
            if is_plain(first) && is_plain(second) && first.unit == second.unit && !first.drains() {
                let gap = analysis
                    .timing(pair.first)
                    .issue_gap(analysis.timing(pair.first + 1));
                assert!(
                    first.stall().unwrap() >= gap,
                    "{} {} {}",
                    analysis.kernel.target,
                    isa::text(first),
                    isa::text(second)
                );
                count += 1;
            }
        }
    }
    assert!(count > 1000);
}

#[test]
fn sm_107_has_room_for_328_kib_of_shared_memory() {
    let resources = Resources {
        block_size: Some(128),
        dynamic_shared_bytes: Some(160 * 1024),
        ..Resources::default()
    };
    let blocks = |sm| {
        Target::Sm(sm, None)
            .residency(32, &resources)
            .unwrap()
            .blocks
    };
    assert_eq!([blocks(100), blocks(107)], [Some(1), Some(2)]);
}

#[test]
fn halves_are_compared_in_the_integer_pipe_of_the_latest_chips() {
    let lines = [
        ("- - - 6", "ISETP.NE.AND P0, PT, R0, RZ, PT"),
        ("- - - 4", "HSETP2.GT.AND P0, PT, R2, R3, P0"),
        ("- - - 5", "PLOP3.LUT P1, PT, P0, P0, PT, 0x80, 0x0"),
        ("- - - 5", "EXIT"),
    ];
    for (arch, short) in [("sm_90", 2), ("sm_103", 0), ("sm_120", 0), ("sm_121", 0)] {
        assert_eq!(
            found(&coded(arch, &lines), FindingKind::ShortStall).len(),
            short,
            "{arch}"
        );
    }
}

#[test]
fn a_uniform_branch_that_is_not_taken_rules_out_its_guard() {
    let missing = |arch| {
        let analysis = coded(
            arch,
            &[
                ("", "spin"),
                ("0 - - 13", "ISETP.NE.AND P0, PT, R2, 0x1, PT"),
                ("- - 0 2", "@P0 LDG.E R2, [R4]"),
                ("- - - 5", "@P0 BRA.U spin"),
                ("- - - 8", "MOV R2, 0x7"),
                ("- - - 5", "EXIT"),
            ],
        );
        found(&analysis, FindingKind::MissingWait)
    };
    assert_eq!(missing("sm_75"), [0; 0]);
    // There, the lanes go on together unless all of them would jump.
    assert_eq!(missing("sm_61"), [3]);
}

#[test]
fn on_maxwell_a_load_keeps_two_cycles_from_one_that_reads_its_result_register() {
    let swap = |stall| {
        let lines = [
            (stall, "LDG.E R8, [R4]"),
            ("- - - 1", "IADD R0, R1, R2"),
            ("- - 1 2", "LDG.E R4, [R6]"),
            ("- - - 5", "EXIT"),
        ];
        coded("sm_50", &lines).pair_at(at(1)).unwrap().swap
    };
    assert!(matches!(swap("- - 0 1"), Swap::Retime(_)));
    assert_eq!(swap("- - 0 2"), Swap::Safe);
}

#[test]
fn what_hand_scheduled_kernels_rely_on_is_no_fault() {
    let faults = |arch, lines: &[(&str, &str)]| {
        let analysis = coded(arch, &[lines, &[("- - - 5", "EXIT")]].concat());
        analysis
            .findings
            .iter()
            .filter(|it| it.kind().is_fault())
            .count()
    };
    let after_constant = |wait| {
        [
            ("- - - 2", "IMAD R7, R5, R6, RZ"),
            ("- - 4 2", "LDC R3, c[0x0][R2]"),
            (wait, "IADD3 R8, R7, R4, RZ"),
        ]
    };
    assert_eq!(faults("sm_70", &after_constant("4 - - 5")), 0);
    assert_eq!(faults("sm_70", &after_constant("- - - 5")), 1);

    let across = |between| {
        [
            ("- - 0 2", "LDS R4, [R2]"),
            ("- - - 5", between),
            ("- - - 5", "@P0 BRA on"),
            ("", "on"),
            ("- - - 5", "FADD R5, R4, R4"),
        ]
    };
    assert_eq!(faults("sm_80", &across("BAR.SYNC.DEFER_BLOCKING 0x0")), 0);
    assert_eq!(faults("sm_80", &across("NOP")), 1);

    let halves = |codes| {
        [
            ("- - 0 8", "HFMA2 R2, R3, R3, R3"),
            ("0 - - 1", "NOP"),
            (codes, "HFMA2 R4, R3, R3, R3"),
            ("- - - 5", "FADD R5, R4, R4"),
        ]
    };
    assert_eq!(faults("sm_75", &halves("- - - 8")), 0);
    assert_eq!(faults("sm_75", &halves("- - 1 8")), 1);

    let uniform = |codes| {
        [
            (codes, "UIADD3 UR4, UR4, 0x1, URZ"),
            ("- - - 2", "UMOV UR6, UR4"),
        ]
    };
    assert_eq!(
        [
            faults("sm_80", &uniform("- - - 6")),
            faults("sm_80", &uniform("- - - 5"))
        ],
        [0, 1]
    );
}

#[test]
fn a_carry_is_broken_after_a_call_that_overwrites_it_too() {
    let analysis = kernel_of(
        "sm_86",
        "IADD3 R2, P0, R4, R6, RZ;\nCALL.REL.NOINC sub;\nISETP.NE.AND P0, PT, R10, RZ, PT;\n\
         IADD3.X R3, R5, R7, RZ, P0, !PT;\nSTG.E.64 [R8.64], R2;\nEXIT;\n\
         sub:\nISETP.NE.AND P0, PT, R11, RZ, PT;\n@P0 MOV R10, RZ;\nRET.REL.NODEC R20 0x0;",
    );
    assert_eq!(found(&analysis, FindingKind::BrokenCarry), [3]);
}
