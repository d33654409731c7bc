//! Barrier tracking, and the missing waits that follow when a wait bit is cleared.

use std::collections::HashSet;

use cubinscope::analysis::schedule::reuse;
use cubinscope::analysis::schedule::scoreboard::links;
use cubinscope::explain::loads;
use cubinscope::model::{Counter, FlowKind, Inst, InstId, Kernel, RegFile, RegSet};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;

use crate::support::{COMPILED, found, kernel_of};

fn barriers(inst: &Inst) -> u8 {
    inst.control()
        .iter()
        .flat_map(|control| [control.write, control.read])
        .flatten()
        .fold(0, |mask, counter| mask | 1 << counter.index())
}

/// Whether some path from `op` touches `regs` before any wait that could possibly cover it. A wait
/// could if it is on a barrier that `op`, or a later operation of its unit, has set.
fn is_uncovered(analysis: &Checked, kernel: &Kernel, op: usize, is_read: bool) -> bool {
    let issued = &kernel.insts[op];
    let regs = if is_read {
        issued.uses() & RegFile::General.regs()
    } else {
        issued.defs() & (RegFile::General.regs() | RegFile::Uniform.regs())
    };
    let own = if is_read {
        barriers(issued)
    } else {
        issued
            .control()
            .unwrap()
            .write
            .map_or(0, |counter| 1 << counter.index())
    };
    let (mut seen, mut pending) = (HashSet::new(), vec![(op + 1, own)]);
    while let Some((at, covering)) = pending.pop() {
        let Some(inst) = kernel.insts.get(at).filter(|_| seen.insert((at, covering))) else {
            continue;
        };
        let is_opaque = ["DEPBAR", "BAR"].contains(&inst.name())
            || matches!(inst.flow.kind, FlowKind::Call | FlowKind::Return);
        if inst.control().unwrap().wait.bits() & u16::from(covering) != 0 || is_opaque {
            continue;
        }
        let is_slow = inst.scoreboard.ends_in.is_some();
        let touched = if is_read { RegSet::EMPTY } else { inst.uses() }
            | if is_slow { RegSet::EMPTY } else { inst.defs() };
        if !(touched & regs).is_empty()
            && inst.guard.is_none()
            && !(is_slow && inst.unit == issued.unit)
        {
            return true;
        }
        let (block, covering) = (
            analysis.cfg.block_around(InstId::new(at)),
            covering | if is_slow { barriers(inst) } else { 0 },
        );
        match at == block.last() {
            true => pending.extend(
                block
                    .succs
                    .iter()
                    .map(|&next| (analysis.cfg.blocks[next].insts.start.index(), covering)),
            ),
            false => pending.push((at + 1, covering)),
        }
    }
    false
}

fn has_uncovered_use(analysis: &Checked, kernel: &Kernel) -> bool {
    let ops = kernel
        .insts
        .iter()
        .enumerate()
        .filter(|(_, inst)| inst.guard.is_none() && !inst.flow.ends_block());
    ops.into_iter().any(|(op, inst)| {
        let control = inst.control().unwrap();
        control.write.is_some() && is_uncovered(analysis, kernel, op, false)
            || control.read.is_some()
                && inst.name() != "BAR"
                && is_uncovered(analysis, kernel, op, true)
    })
}

#[test]
fn clearing_a_wait_bit_is_caught_wherever_it_leaves_a_use_uncovered() {
    let (mut seed, mut caught) = (0x5a55_u64, 0);
    for analysis in COMPILED
        .iter()
        .filter(|analysis| analysis.kernel.insts.len() < 400)
    {
        assert!(
            !has_uncovered_use(analysis, &analysis.kernel),
            "the checker faults {}",
            analysis.kernel.name
        );
        let bits = analysis
            .kernel
            .insts
            .iter()
            .enumerate()
            .flat_map(|(at, inst)| {
                inst.control()
                    .unwrap()
                    .wait
                    .iter()
                    .map(move |counter| (at, counter))
            });
        for (at, counter) in bits {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            if seed >> 62 != 0 {
                continue;
            }
            let mut kernel = analysis.kernel.clone();
            kernel.insts[at]
                .scoreboard
                .waits
                .retain(|wait| wait.counter != counter || wait.is_operand);
            if has_uncovered_use(analysis, &kernel) {
                let place = format!(
                    "{} {} {}: {counter}",
                    kernel.target,
                    kernel.name,
                    kernel.addr_text(InstId::new(at))
                );
                assert!(
                    !found(&Checked::of(kernel), FindingKind::MissingWait).is_empty(),
                    "{place}"
                );
                caught += 1;
            }
        }
    }
    assert!(caught > 1000, "only {caught} removals were tried");
}

/// A kernel from lines with `WAIT READ WRITE STALL`, or with no codes for a label.
pub fn coded(arch: &str, lines: &[(&str, &str)]) -> Checked {
    let line = |(codes, text): &(&str, &str)| match codes.split(' ').collect::<Vec<_>>()[..] {
        [wait, read, write, stall] => format!("[B{wait}:R{read}:W{write}:-:S{stall}] {text};\n"),
        _ => format!("{text}:\n"),
    };
    kernel_of(arch, &lines.iter().map(line).collect::<String>())
}

#[test]
fn a_prefetch_is_linked_to_its_wait_round_the_loop() {
    let analysis = coded(
        "sm_86",
        &[
            ("", "top"),
            ("0 - - 4", "FADD R4, R4, R2"),
            ("- - 0 2", "LDG.E R2, desc[UR4][R6.64]"),
            ("- - 1 1", "LDS R8, [R9]"),
            ("1 - - 3", "FADD R4, R4, R8"),
            ("- - - 5", "@P0 BRA top"),
            ("- - - 5", "EXIT"),
        ],
    );
    let links: Vec<_> = links::producers(&analysis, InstId::new(0))
        .iter()
        .map(|link| (link.op.index(), link.cycles, link.crosses_back_edge))
        .collect();
    assert_eq!(links, [(1, 11, true)]);
    assert_eq!(links::waiters(&analysis, InstId::new(1))[0].waiter, 0);
    let ranked: Vec<_> = loads::ranked(&analysis, None)
        .iter()
        .map(|load| (load.at.index(), load.first_wait.unwrap().cycles))
        .collect();
    assert_eq!(ranked, [(2, 1), (1, 11)]);
}

#[test]
fn depbar_leaves_the_newest_pending() {
    let with_reader = |reader| {
        coded(
            "sm_52",
            &[
                ("- - 5 1", "LDG.E R2, [R6]"),
                ("- - 5 1", "LDG.E R3, [R6+0x4]"),
                ("- - - 2", "DEPBAR.LE SB5, 0x1"),
                ("- - - 6", reader),
                ("- - - 5", "EXIT"),
            ],
        )
    };
    assert_eq!(
        found(&with_reader("FADD R4, R2, R2"), FindingKind::MissingWait),
        [0; 0]
    );
    assert_eq!(
        found(&with_reader("FADD R4, R3, R3"), FindingKind::MissingWait),
        [3]
    );
    assert_eq!(
        links::producers(&with_reader("NOP"), InstId::new(2))
            .iter()
            .map(|link| link.op)
            .collect::<Vec<_>>(),
        [0]
    );
}

#[test]
fn a_later_load_covers_an_earlier_one_only_in_an_ordered_queue() {
    let with_loads = |first, second| {
        coded(
            "sm_86",
            &[
                ("- - - 1", first),
                ("- - 0 2", second),
                ("0 - - 4", "FADD R4, R2, R3"),
                ("- - - 5", "EXIT"),
            ],
        )
    };
    let shared = with_loads("LDS R2, [R6]", "LDS R3, [R7]");
    assert_eq!(found(&shared, FindingKind::MissingWait), [0; 0]);
    assert_eq!(links::producers(&shared, InstId::new(2)).len(), 2);
    assert_eq!(
        found(
            &with_loads("LDG.E R2, desc[UR4][R6.64]", "LDS R3, [R7]"),
            FindingKind::MissingWait
        ),
        [2]
    );
}

#[test]
fn a_warpgroup_result_needs_its_group_waited_for() {
    let with_wait = |wait| {
        coded(
            "sm_90a",
            &[
                ("- - - 4", "HGMMA.64x8x16.F32 R24, gdesc[UR4], R24, gsb0"),
                ("- - - 5", wait),
                ("- - - 4", "FADD R4, R25, R25"),
                ("- - - 5", "EXIT"),
            ],
        )
    };
    assert_eq!(
        links::waiters(&with_wait("WARPGROUP.DEPBAR.LE gsb0, 0x0"), InstId::new(0))[0].counter,
        Counter::WARPGROUP
    );
    assert_eq!(
        found(
            &with_wait("WARPGROUP.DEPBAR.LE gsb0, 0x0"),
            FindingKind::MissingWait
        ),
        [0; 0]
    );
    assert_eq!(
        found(
            &with_wait("WARPGROUP.DEPBAR.LE gsb0, 0x1"),
            FindingKind::MissingWait
        ),
        [2]
    );
}

#[test]
fn a_predicate_cleared_under_a_guard_ties_a_load_to_that_guard() {
    let with_source = |clearing| {
        coded(
            "sm_70",
            &[
                ("- - - 2", clearing),
                ("- - - 12", "@P1 R2P PR, R9, 0x8"),
                ("- - 2 2", "@P3 LDG.E R4, [R6]"),
                ("- - - 5", "@!P1 BRA.U done"),
                ("2 - - 5", "NOP"),
                ("", "done"),
                ("- - - 4", "MOV R4, RZ"),
                ("- - - 5", "EXIT"),
            ],
        )
    };
    assert_eq!(
        found(
            &with_source("@!P1 R2P PR, RZ, 0x8"),
            FindingKind::MissingWait
        ),
        [0; 0]
    );
    assert_eq!(
        found(
            &with_source("@!P1 R2P PR, R8, 0x8"),
            FindingKind::MissingWait
        ),
        [5]
    );
}

#[test]
fn bank_conflicts_go_by_generation_and_reuse_hides_them() {
    let conflicts = |arch, body| found(&kernel_of(arch, body), FindingKind::RegisterBankConflict);
    assert_eq!(
        conflicts("sm_52", "FFMA R0, R4, R8, R1;\nFFMA R0, R4, R6, R1;"),
        [0]
    );
    assert_eq!(
        conflicts("sm_86", "FFMA R0, R4, R8, R1;\nFFMA R0, R4, R6, R2;"),
        [1]
    );
    let reused = kernel_of("sm_86", "FFMA R0, R4.reuse, R8, R1;\nFFMA R3, R4, R6, R2;");
    assert_eq!(found(&reused, FindingKind::RegisterBankConflict), [0; 0]);
    let absolute = "FFMA R0, |R4|.reuse, R8, R1;\nFFMA R3, R4, R6, R2;";
    assert_eq!(conflicts("sm_86", absolute), [0; 0]);
    let flagged = reused.kernel.insts[0]
        .reads()
        .find(|read| read.reuse)
        .unwrap();
    assert_eq!(
        reuse::served_read(&reused.kernel, InstId::new(0), flagged),
        Some(InstId::new(1))
    );
}

#[test]
fn an_asynchronous_copy_is_waited_for_through_its_group() {
    let copy = [
        ("- - - 2", "LDGSTS.E [R2], [R4.64]"),
        ("- - 0 2", "LDGDEPBAR"),
    ];
    let wait = [("- - - 4", "DEPBAR.LE SB0, 0x1"), ("- - - 5", "EXIT")];
    let analysis = coded("sm_86", &[copy, copy, wait].concat());
    let first_wait = |op| {
        links::waiters(&analysis, InstId::new(op))
            .first()
            .map(|link| (link.waiter.index(), link.cycles))
    };
    assert_eq!([first_wait(0), first_wait(2)], [Some((4, 8)), None]);
    assert!(
        links::producers(&analysis, InstId::new(4))
            .iter()
            .any(|link| link.op == 0)
    );
}

#[test]
fn nothing_is_followed_across_rows_that_were_cut_out() {
    let using_at = |addr: u32| {
        let load = "[B------:R-:W0:-:S02] /*0000*/ LDS R2, [R4];\n...";
        kernel_of(
            "sm_86",
            &format!(
                "{load}\n[B------:R-:W-:-:S02] /*{addr:04x}*/ STS [R4], R2;\n/*{:04x}*/ EXIT;",
                addr + 16
            ),
        )
    };
    assert_eq!(found(&using_at(0x10), FindingKind::MissingWait), [1]);
    let cut = using_at(0x100);
    assert!(
        cut.findings.is_empty() && cut.kernel.caveats.contains(&cubinscope::model::Caveat::Gap)
    );
}

#[test]
fn warpgroup_waits_are_checked_with_no_control_codes() {
    let missing = |before_wait: &str, after_wait: &str| {
        let body = format!(
            "WARPGROUP.ARRIVE;\nHGMMA.64x8x16.F32 R24, R4, gdesc[UR4], R24, gsb0;\n{before_wait};\n\
             WARPGROUP.DEPBAR.LE gsb0, 0x0;\n{after_wait};\nLDS R9, [R0];\nSTS [R0], R9;\nEXIT;"
        );
        found(&kernel_of("sm_90a", &body), FindingKind::MissingWait)
    };
    assert_eq!(missing("MOV R4, R12", "NOP"), [2]);
    assert_eq!(missing("STS [R0], R25", "NOP"), [2]);
    assert_eq!(missing("MOV R8, R4", "MOV R4, R25"), [0; 0]);
}

#[test]
fn notes_after_the_operands_are_control_codes() {
    let noted = kernel_of(
        "sm_120",
        "LDS R2, [R4]     &rd=0x1 &wr=0x3  ?trans2;
         STS [R4], R2     &req={1,3}       ?WAIT5_END_GROUP;
         LDS R5, [R6]     &wr=0x0          ?WAIT12_END_GROUP;
         FADD R2, R5, R5                   ?trans1;
         EXIT                              ?OFF_DECK_DRAIN;",
    );
    let spelled = kernel_of(
        "sm_120",
        "[B------:R1:W3:-:S02] LDS R2, [R4];
         [B-1-3--:R-:W-:Y:S05] STS [R4], R2;
         [B------:R-:W0:Y:S12] LDS R5, [R6];
         [B------:R-:W-:-:S01] FADD R2, R5, R5;
         [B------:R-:W-:Y:S00] EXIT;",
    );
    for (ours, theirs) in noted.kernel.insts.iter().zip(&spelled.kernel.insts) {
        assert_eq!(cubinscope::isa::text(ours), cubinscope::isa::text(theirs));
        assert_eq!(ours.control(), theirs.control());
    }
    assert_eq!(found(&noted, FindingKind::MissingWait), [3]);
}

#[test]
fn a_load_from_tensor_memory_stays_behind_a_store() {
    let missing = |overwriter| {
        let lines = [
            ("- - - 2", "STTM.x4 tmem[UR4], R4"),
            ("- - 0 2", overwriter),
            ("0 - - 5", "EXIT"),
        ];
        found(&coded("sm_100a", &lines), FindingKind::MissingWait)
    };
    assert_eq!(missing("LDTM.x4 R4, tmem[UR4+0x4]"), [0; 0]);
}

#[test]
fn a_bulk_copy_reads_its_uniform_registers_late() {
    let missing = |wait| {
        let lines = [
            ("- 0 - 2", "UTMALDG.2D [UR8], [UR4]"),
            (wait, "UMOV UR10, 0x40"),
            ("0 - - 5", "EXIT"),
        ];
        found(&coded("sm_90a", &lines), FindingKind::MissingWait)
    };
    assert_eq!(missing("- - - 2"), [1]);
    assert_eq!(missing("0 - - 2"), [0; 0]);
}
