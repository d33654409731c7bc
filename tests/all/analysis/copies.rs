//! Acting on a finding about a copy or a write must change no result.

use std::cell::RefCell;
use std::collections::BTreeSet;

use cubinscope::analysis::Certainty;
use cubinscope::explain::findings::{self, Listed};
use cubinscope::model::InstId;
use cubinscope::rules::{Detail, Finding, FindingKind};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::checkers::programs::{Op, Step, branching, go_on, listing};
use crate::support::{analyse, found, kernel_of, seeded};

/// What the program stores, until it ends or has run long enough.
fn interpret(program: &[Step], seed: u32) -> Vec<u32> {
    let mut values: Vec<u32> = (0..103_u32)
        .map(|name| {
            (name + 103 * seed)
                .wrapping_mul(0x9e37_79b1)
                .rotate_left(13)
        })
        .collect();
    let (mut stored, mut place) = (Vec::new(), Some((0, Vec::new())));
    for _ in 0..400 {
        let Some((at, stack)) = place else { break };
        let value = |name: u8| values[usize::from(name)];
        if program[at]
            .guard
            .is_some_and(|(name, wanted)| (value(name) & 1 == 1) != wanted)
        {
            place = Some((at + 1, stack));
            continue;
        }
        let result = match program[at].op {
            Op::Copy(_, from, _) => value(from).into(),
            Op::Set(_, number) => number.into(),
            Op::Mix(_, a, b) => value(a)
                .wrapping_mul(0x9e37_79b1)
                .wrapping_add(value(b))
                .into(),
            Op::Wide(_, a, pair) => (u64::from(value(a)) * 0x85eb_ca6b)
                .wrapping_add(u64::from(value(pair + 1)) << 32 | u64::from(value(pair))),
            Op::Compare(_, a, b) => (value(a) < value(b)).into(),
            _ => 0_u64,
        };
        stored.extend(if let Op::Store(from) = program[at].op {
            Some(value(from))
        } else {
            None
        });
        for (part, name) in program[at].writes().into_iter().enumerate() {
            values[usize::from(name)] = (result >> (32 * part)) as u32;
        }
        place = go_on(program, at, &stack);
    }
    stored
}

/// Removes the instruction, and has its readers read the register that the message names.
fn act_on(program: &[Step], finding: &Finding) -> Vec<Step> {
    let mut changed = program.to_vec();
    if let Detail::RedundantCopy {
        substitute: Some(substitute),
        ..
    } = finding.detail
    {
        let (from, to) = (
            program[finding.at.index()].writes()[0],
            substitute.number().try_into().unwrap(),
        );
        let rename = |name: u8| if name == from { to } else { name };
        for &reader in &finding.related {
            changed[reader.index()].op = match program[reader.index()].op {
                Op::Copy(result, a, spelling) => Op::Copy(result, rename(a), spelling),
                Op::Mix(result, a, b) => Op::Mix(result, rename(a), rename(b)),
                Op::Compare(result, a, b) => Op::Compare(result, rename(a), rename(b)),
                Op::Wide(result, a, pair) => Op::Wide(result, rename(a), pair),
                Op::Store(a) => Op::Store(rename(a)),
                other => other,
            };
        }
    }
    changed[finding.at.index()].op = Op::Nothing;
    changed
}

#[test]
fn acting_on_any_one_finding_changes_no_result() {
    let seen = RefCell::new(BTreeSet::new());
    let result = TestRunner::new(seeded(1500)).run(&branching(1), |program| {
        for finding in analyse(&listing(&program))
            .findings
            .iter()
            .filter(|finding| finding.kind() != FindingKind::RegisterBankConflict)
        {
            seen.borrow_mut()
                .insert((finding.kind(), finding.related.is_empty()));
            let changed = act_on(&program, finding);
            for seed in 0..12 {
                prop_assert_eq!(
                    interpret(&program, seed),
                    interpret(&changed, seed),
                    "{:?}\n{}",
                    finding,
                    listing(&program)
                );
            }
        }
        Ok(())
    });
    result.unwrap();
    assert_eq!(
        seen.borrow().len(),
        4,
        "each kind of finding, and both kinds of redundancy, must have come up"
    );
}

#[test]
fn self_copies_are_found_in_every_spelling() {
    let copies = [
        "MOV R2, R2",
        "IMAD.MOV.U32 R2, RZ, RZ, R2",
        "IMAD.IADD R2, R2, 0x1, RZ",
        "IADD3 R2, PT, PT, RZ, R2, RZ",
        "IADD R2, R2, RZ",
        "IADD32I R2, R2, 0x0",
        "LOP.OR R2, R2, RZ",
        "LOP3.LUT R2, R2, RZ, RZ, 0xfc, !PT",
        "I2I.S32.S32 R2, R2",
        "PRMT R2, R2, 0x3210, RZ",
        "MOV.64 R2, R2",
        "UMOV UR4, UR4",
    ];
    let others = [
        "IMAD.MOV R2, RZ, RZ, -R2",
        "IADD R2.CC, R2, RZ",
        "IADD.X R2, R2, RZ",
        "IADD3 R2, P0, R2, RZ, RZ",
        "LOP.AND R2, R2, RZ",
        "LOP3.LUT R2, R2, RZ, RZ, 0x0f, !PT",
        "I2I.S32.S16 R2, R2",
        "I2I.S32.S32 R2, |R2|",
        "I2I.U32.S32.SAT R2, R2",
        "FADD R2, R2, RZ",
    ];
    for (text, is_copy) in copies
        .iter()
        .map(|text| (text, true))
        .chain(others.iter().map(|text| (text, false)))
    {
        assert_eq!(
            found(
                &kernel_of("sm_86", &format!("{text};\nEXIT;")),
                FindingKind::SelfCopy
            )
            .len(),
            usize::from(is_copy),
            "{text}"
        );
    }
}

#[test]
fn a_copy_that_fills_a_pair_is_explained_and_not_redundant() {
    let analysis = kernel_of(
        "sm_86",
        "MOV R4, R7;\nMOV R8, R7;\nMOV R9, UR6;\nSTS.64 [R8], R4;\nSTS [RZ], R9;\nEXIT;",
    );
    assert_eq!(found(&analysis, FindingKind::RedundantCopy), [1]);
    assert!(
        cubinscope::words::copies::purpose(&analysis, InstId::new(0))
            .unwrap()
            .contains("fills the pair R4 R5")
    );
    assert!(
        cubinscope::words::copies::purpose(&analysis, InstId::new(2))
            .unwrap()
            .contains("another register file")
    );
    let turning = kernel_of(
        "sm_86",
        "top:\nFADD R2, R3, R3;\nFMUL R4, R2, R2;\nMOV R3, R4;\n@P0 BRA top;\nEXIT;",
    );
    assert!(
        cubinscope::words::copies::purpose(&turning, InstId::new(2))
            .unwrap()
            .contains("loop-carried")
    );
}

#[test]
fn a_value_that_reaches_a_fragments_end_or_an_unknown_instruction_is_not_dead() {
    let code = "FADD R2, R3, R3;\nFADD R2, R4, R4;\nFADD R5, R4, R4;\n";
    assert_eq!(found(&analyse(code), FindingKind::DeadWrite), [0]);
    assert_eq!(
        found(
            &kernel_of("sm_86", &format!("{code}EXIT;")),
            FindingKind::DeadWrite
        ),
        [0, 1, 2]
    );
    assert_eq!(
        found(
            &kernel_of("sm_86", &format!("{code}FROB R4;\nEXIT;")),
            FindingKind::DeadWrite
        ),
        [0]
    );
}

#[test]
fn a_debug_build_is_named_once_and_its_waste_is_not_ranked() {
    let analysis = analyse(&"MOV R2, R2;\nSTS [RZ], R2;\n".repeat(5));
    assert_eq!(analysis.debug_build, Some(Certainty::Likely));
    assert_eq!(
        (
            found(&analysis, FindingKind::SelfCopy).len(),
            findings::ranked(&analysis, None, Listed::Notable).len()
        ),
        (5, 0)
    );
}

#[test]
fn a_last_use_load_tells_a_spill_from_the_array_below_it() {
    let spills = |load: &str| {
        let body = format!(
            "STL [R1+0x40], R4;\nSTL [R6], R5;\n{load} R4, [R1+0x40];\nSTS [R2], R4;\nEXIT;"
        );
        found(&kernel_of("sm_86", &body), FindingKind::Spill)
    };
    assert_eq!([spills("LDL.LU"), spills("LDL")], [vec![0, 2], vec![]]);
}
