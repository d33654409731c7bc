//! Control flow that the listing does not spell out, and operands that it does not print.

use std::collections::BTreeSet;
use std::iter::successors;

use cubinscope::analysis::flow::cfg::Reach;
use cubinscope::isa;
use cubinscope::model::{BlockId, Caveat, FlowKind, InstId, LoopId};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;

use proptest::prelude::*;

use crate::support::{COMPILED, DEMO, LIFE_RANGES, analyse, analyse_all, found, kernel_of, seeded};

fn edges(analysis: &Checked) -> Vec<(usize, Vec<usize>)> {
    let blocks = &analysis.cfg.blocks;
    blocks
        .iter()
        .map(|block| {
            (
                block.last().index(),
                block
                    .succs
                    .iter()
                    .map(|&next| blocks[next].insts.start.index())
                    .collect(),
            )
        })
        .collect()
}

/// As cuobjdump prints it, with no lists of targets.
fn without_annotations(listing: &str) -> String {
    let strip = |line: &str| {
        line.split_once("(*\"BRANCH")
            .zip(line.split_once("\"*)"))
            .map_or(line.into(), |((head, _), (_, tail))| {
                format!("{head}{tail}")
            })
    };
    listing
        .lines()
        .map(strip)
        .collect::<Vec<String>>()
        .join("\n")
}

#[test]
fn the_stack_and_jump_tables_give_nvdisasms_targets() {
    let (mut pops, mut tables) = (0, 0);
    for listing in [&LIFE_RANGES[0], &LIFE_RANGES[3]] {
        for (told, bare) in analyse_all(listing)
            .iter()
            .zip(analyse_all(&without_annotations(listing)))
        {
            let is_hidden = bare.kernel.caveats.contains(&Caveat::HiddenTable);
            for (exact, found) in told.kernel.insts.iter().zip(&bare.kernel.insts) {
                let is_superset = exact
                    .flow
                    .targets
                    .iter()
                    .all(|target| found.flow.targets.contains(target));
                assert!(
                    exact.flow.targets == found.flow.targets || is_hidden && is_superset,
                    "{} {:#x}",
                    told.kernel.name,
                    exact.addr
                );
                pops += usize::from(["SYNC", "BRK"].contains(&exact.name()));
                tables += usize::from(found.flow.kind == FlowKind::HiddenTable);
            }
        }
    }
    assert!(pops > 20 && tables > 1, "{pops} pops, {tables} tables");
}

#[test]
fn a_break_drops_newer_entries_and_a_continue_keeps_its_own() {
    let body = "PBK out;\nPCNT top;\ntop:\nSSY join;\n@P0 BRK;\n@P1 CONT;\nSYNC;\njoin:\nCONT;\nout:\nEXIT;";
    let expected = [
        (1, vec![2]),
        (3, vec![4, 7]),
        (4, vec![2, 5]),
        (5, vec![6]),
        (6, vec![2]),
        (7, vec![]),
    ];
    assert_eq!(edges(&kernel_of("sm_52", body)), expected);
}

#[test]
fn kepler_pops_with_a_suffix_and_has_a_control_word_for_seven() {
    let analysis = analyse(
        "code for sm_35\nFunction : k\n/* 0x08a0a0a0a0a01088 */\n/*0008*/ SSY 0x28;\n/*0010*/ @P0 NOP.S;\n\
         /*0018*/ MOV R2, R3;\n/*0020*/ ST.E.S [R4], R2;\n/*0028*/ EXIT;\n......",
    );
    assert_eq!(
        edges(&analysis),
        [(1, vec![2, 4]), (3, vec![4]), (4, vec![])]
    );
    let insts = &analysis.kernel.insts;
    assert_eq!(
        (insts[0].stall(), insts[1].dual_issued(), insts[2].stall()),
        (Some(3), true, Some(9))
    );
}

#[test]
fn a_target_may_name_a_control_word_and_a_branch_may_hide_its_condition() {
    let maxwell =
        analyse("/*0008*/ BRA CC.EQ, 0x20;\n/*0010*/ NOP;\n/*0018*/ NOP;\n/*0028*/ EXIT;");
    assert_eq!(edges(&maxwell)[0], (0, vec![1, 3]));
    for branch in ["BRA.U !UP0, 0x20", "BRA.DIV UR4, 0x20", "BRA P1, 0x20"] {
        assert_eq!(
            edges(&kernel_of("sm_90", &format!("{branch};\nNOP;\nEXIT;")))[0],
            (0, vec![1, 2]),
            "{branch}"
        );
    }
}

#[test]
fn a_call_that_never_returns_is_a_jump() {
    let analysis = kernel_of("sm_86", "@P0 CALL.REL.NOINC 0x20;\nBRA 0x0;\nEXIT;");
    assert_eq!(analysis.kernel.insts[0].flow.kind, FlowKind::Jump);
}

#[test]
fn unreachable_and_irreducible_code_is_kept() {
    let analysis = kernel_of(
        "sm_86",
        "@P0 BRA b;\na:\n@P1 EXIT;\nb:\nBRA a;\nMOV R2, R3;\nEXIT;\nend:\nBRA end;\nNOP;",
    );
    let reach: Vec<Reach> = analysis
        .cfg
        .blocks
        .iter()
        .map(|block| block.reach)
        .collect();
    assert_eq!(
        reach[2..],
        [
            Reach::Reachable,
            Reach::Unreachable,
            Reach::Padding,
            Reach::Padding
        ]
    );
    assert!(matches!(&analysis.loops.all.raw[..], [only] if only.irreducible));
}

#[test]
fn loops_nest_under_their_dominators() {
    let gemm = analyse_all(DEMO).pop().unwrap();
    let depths: Vec<usize> = (0..8)
        .map(|block| gemm.loops.depth(BlockId::new(block)))
        .collect();
    assert_eq!(depths, [0, 0, 0, 1, 1, 2, 1, 0]);
    assert_eq!(
        [5, 6, 7].map(|block| gemm.dominator(BlockId::new(block)).map(BlockId::index)),
        [Some(4), Some(3), Some(0)]
    );
}

#[test]
fn an_outside_call_follows_the_abi() {
    let body = "MOV R4, 0x1;\nMOV R16, 0x2;\nMOV R3, 0x3;\nLEPC R20, 0x50;\nCALL.ABS.NOINC `(vprintf);\nSTS [R16], R3;\nEXIT;";
    let analysis = kernel_of("sm_90", body);
    let call = &analysis.kernel.insts[4];
    assert_eq!(
        (call.uses().to_string(), call.defs().to_string()),
        ("R4 R20 R21".into(), "R3 R4".into())
    );
    assert!(analysis.kernel.caveats.contains(&Caveat::AbiCall));
}

#[test]
fn operands_that_nvdisasm_misprints_are_right() {
    let cases = [
        (
            "sm_80",
            "LDG.E.128 R8, desc[UR4][R2.64], P3",
            "R8-R11",
            "R2 R3 UR4 UR5 P3",
        ),
        (
            "sm_80",
            "LDGSTS.E.128 [R9+UR6], desc[UR4][R2.64], P3",
            "",
            "R2 R3 R9 UR4-UR6 P3",
        ),
        ("sm_75", "R2P PR, R7, 0x16", "P1 P2 P4", "R7"),
        ("sm_75", "P2R R7, PR, R7, 0x3", "R7", "R7 P0 P1"),
        (
            "sm_120",
            "TEX.LL R12, R20, R2, R7, UR4, 2D",
            "R12 R13 R20 R21",
            "R2 R3 R7 UR4 UR5",
        ),
    ];
    for (arch, text, defs, uses) in cases {
        let inst = kernel_of(arch, &format!("{text};"))
            .kernel
            .insts
            .clone()
            .remove(InstId::new(0));
        assert_eq!(
            (&*inst.defs().to_string(), &*inst.uses().to_string()),
            (defs, uses),
            "{text}"
        );
    }
}

#[test]
fn an_unknown_instruction_reads_all_and_ends_no_range() {
    let analysis = kernel_of("sm_86", "FROB.X R2, R3;\nSTS [RZ], R2;\nEXIT;");
    assert_eq!(found(&analysis, FindingKind::UnknownInstruction), [0]);
    assert_eq!(
        (
            analysis.kernel.insts[0].uses().to_string(),
            analysis.pairs().len()
        ),
        ("R2 R3".into(), 0)
    );
}

#[test]
fn help_names_parameters_and_truth_tables() {
    let gemm = analyse_all(DEMO).pop().unwrap().kernel.clone();
    let at = gemm
        .insts
        .position(|inst| isa::text(inst).contains("c[0x0][0x17c]"))
        .unwrap();
    assert!(
        isa::explain(&gemm, at).concat().contains("parameter"),
        "{:?}",
        isa::explain(&gemm, at)
    );
    let logic = kernel_of("sm_86", "LOP3.LUT R0, R2, R3, R4, 0xf8, !PT;")
        .kernel
        .clone();
    assert_eq!(
        isa::explain(&logic, InstId::new(0))[1],
        "Computes R2 | (R3 & R4)."
    );
    let explained = |analysis: &Checked| {
        analysis
            .kernel
            .insts
            .indices()
            .all(|at| !isa::explain(&analysis.kernel, at)[0].contains("unknown"))
    };
    assert!(COMPILED.iter().all(explained));
}

type Blocks = BTreeSet<BlockId>;

/// The blocks of `within` that one or more edges lead to from `start`, without leaving it.
fn reached(analysis: &Checked, start: BlockId, within: &Blocks) -> Blocks {
    let mut seen = Blocks::new();
    let mut to_visit = vec![start];
    while let Some(block) = to_visit.pop() {
        for &next in &analysis.cfg.blocks[block].succs {
            if within.contains(&next) && seen.insert(next) {
                to_visit.push(next);
            }
        }
    }
    seen
}

/// Holds a loop's children to the definition: they are the cycles that are left without its header.
/// Which entry of an irreducible loop is its header is the analysis's choice.
fn assert_nest(analysis: &Checked, within: &Blocks, parent: Option<LoopId>) {
    let loops = &analysis.loops;
    let mut cycles = BTreeSet::new();
    for &block in within {
        let mut cycle = reached(analysis, block, within);
        cycle.retain(|&other| reached(analysis, other, within).contains(&block));
        if !cycle.is_empty() {
            cycles.insert(cycle);
        }
    }
    for (id, found) in loops
        .all
        .iter_enumerated()
        .filter(|(_, it)| it.parent == parent)
    {
        let blocks = analysis.cfg.blocks.indices();
        let mut body: Blocks = blocks.filter(|&block| loops.contains(id, block)).collect();
        assert!(cycles.remove(&body), "{body:?} is no whole cycle");
        let mut entries = Blocks::new();
        for (from, block) in analysis.cfg.blocks.iter_enumerated() {
            if !body.contains(&from) {
                entries.extend(block.succs.iter().filter(|next| body.contains(next)));
            }
        }
        assert!(entries.contains(&found.header));
        assert_eq!(found.irreducible, entries.len() > 1);
        body.remove(&found.header);
        assert_nest(analysis, &body, Some(id));
    }
    assert!(cycles.is_empty(), "{cycles:?} are no loops");
}

/// The blocks but `block` without which no path leads from one of `starts` to one of `ends`.
fn unavoidable(analysis: &Checked, block: BlockId, starts: &Blocks, ends: &Blocks) -> Blocks {
    let all: Blocks = analysis.cfg.blocks.indices().collect();
    let leads_there = |within: &Blocks| {
        let mut starts = starts.intersection(within);
        starts.any(|it| ends.contains(it) || !reached(analysis, *it, within).is_disjoint(ends))
    };
    let mut cuts = all.clone();
    cuts.retain(|&it| it != block && leads_there(&all) && !leads_there(&(&all - &[it].into())));
    cuts
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn dominators_are_the_blocks_that_no_path_avoids(
        branches in prop::collection::vec((0..5_usize, 0..10_usize), 10)
    ) {
        let branch = |(at, &(kind, target))| match kind {
            0 => format!("b{at}:\nEXIT;\n"),
            1 => format!("b{at}:\nBRA b{target};\n"),
            _ => format!("b{at}:\n@P0 BRA b{target};\n"),
        };
        let body: String = branches.iter().enumerate().map(branch).collect();
        let analysis = kernel_of("sm_86", &format!("NOP;\n{body}EXIT;"));
        let blocks = &analysis.cfg.blocks;
        let entries = blocks.indices().filter(|&it| blocks[it].is_entry).collect();
        let ends = blocks.indices().filter(|&it| blocks[it].succs.is_empty()).collect();
        for block in blocks.indices() {
            let own = Blocks::from([block]);
            let above = successors(analysis.dominator(block), |&it| analysis.dominator(it));
            let below = successors(analysis.reconvergence(block), |&it| analysis.reconvergence(it));
            prop_assert_eq!(above.collect::<Blocks>(), unavoidable(&analysis, block, &entries, &own));
            prop_assert_eq!(below.collect::<Blocks>(), unavoidable(&analysis, block, &own, &ends));
        }
    }

    #[test]
    fn loops_are_the_nested_cycles_of_any_graph(targets in prop::collection::vec(0..12_usize, 12)) {
        // Each branch is conditional, so every block is reached.
        let branch = |(at, target)| format!("b{at}:\n@P0 BRA b{target};\n");
        let body: String = targets.iter().enumerate().map(branch).collect();
        let analysis = kernel_of("sm_86", &format!("NOP;\n{body}EXIT;"));
        assert_nest(&analysis, &analysis.cfg.blocks.indices().collect(), None);
    }
}
