//! The diff sees through renames, and through nothing else.

use std::collections::BTreeSet;

use cubinscope::analysis::registers::def_use;
use cubinscope::diff::{Change, Diff};
use cubinscope::model::{Inst, InstId, Kernel, Reg, RegFile, Role};
use cubinscope::rules::Checked;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{COMPILED, DEMO, Folder, analyse_all, kernel_of, run, seeded};

/// Prints a kernel again, with each printed register passed through `rename`.
fn reprint(kernel: &Kernel, rename: impl Fn(usize, usize, Reg) -> Reg) -> String {
    let mut text = format!("code for {}\nFunction : {}\n", kernel.target, kernel.name);
    // A place can have several labels, of which the kernel keeps one.
    let named = |inst: &Inst| {
        Some((
            inst.flow.callee()?,
            cubinscope::isa::text(inst)
                .split_once("`(")?
                .1
                .strip_suffix(')')?
                .to_owned(),
        ))
    };
    let kept = kernel
        .labels
        .iter()
        .map(|(&at, label)| (at, label.to_string()));
    let labels: BTreeSet<(InstId, String)> =
        kernel.insts.iter().filter_map(named).chain(kept).collect();
    for (at, inst) in kernel.insts.iter_enumerated() {
        let mut spans: Vec<_> = inst
            .accesses
            .iter()
            .enumerate()
            .filter_map(|(index, access)| {
                Some((
                    cubinscope::isa::register_span(inst, access)?,
                    rename(at.index(), index, access.first),
                ))
            })
            .collect();
        spans.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        spans.dedup_by_key(|(span, _)| span.start);
        let mut line = cubinscope::isa::text(inst).to_string();
        spans
            .into_iter()
            .for_each(|(span, reg)| line.replace_range(span, &reg.to_string()));
        let own = labels.range((at, String::new())..(at + 1, String::new()));
        let label: String = own.map(|(_, label)| format!("{label}:\n")).collect();
        text += &format!("{label}/*{:04x}*/ {line} ;\n", inst.addr);
    }
    text + "......\n"
}

/// Kernels whose vectors all lie within aligned groups of four, and that name every register they touch.
fn renamable() -> Vec<&'static Checked> {
    let fits = |inst: &Inst| {
        let mut general = inst
            .accesses
            .iter()
            .filter(|access| access.first.file() == RegFile::General);
        general.all(|access| {
            access.operand.is_some() && access.first.number() % 4 + u16::from(access.count) <= 4
        })
    };
    let is_plain = |analysis: &&Checked| {
        analysis.kernel.insts.iter().all(fits) && analysis.kernel.caveats.is_empty()
    };
    COMPILED.iter().filter(is_plain).collect()
}

fn rows(old: &str, new: &str, least: Change) -> Vec<(Change, Option<usize>)> {
    let diff = Diff::of(&analyse_all(old)[0], &analyse_all(new)[0]);
    diff.rows
        .iter()
        .filter(|row| row.change >= least)
        .map(|row| (row.change, row.new.map(InstId::index)))
        .collect()
}

fn permuted(kernel: &Kernel, groups: &[u16]) -> String {
    reprint(kernel, |_, _, reg| {
        match (
            reg.file(),
            groups.get(usize::from(reg.number() / 4).wrapping_sub(1)),
        ) {
            (RegFile::General, Some(group)) => {
                RegFile::General.reg(4 * group + reg.number() % 4).unwrap()
            }
            _ => reg,
        }
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_permutation_of_registers_is_no_change(pick: Index, groups in Just((1..40).collect::<Vec<u16>>()).prop_shuffle()) {
        let kernel = &pick.get(&renamable()).kernel;
        prop_assert_eq!(rows(&permuted(kernel, &[]), &permuted(kernel, &groups), Change::Control), [], "{} {}", kernel.target, kernel.name);
    }

    #[test]
    fn an_operand_that_reads_another_value_is_exactly_that_row(pick: Index, read: Index, other: Index) {
        let analysis = *pick.get(&renamable());
        let (kernel, is_source) = (&analysis.kernel, |access: &cubinscope::model::Access| access.role == Role::Read && access.count == 1 && access.first.file() == RegFile::General);
        let reads = kernel.insts.iter_enumerated().flat_map(|(at, inst)| inst.accesses.iter().enumerate().filter(|(_, access)| is_source(access)).map(move |(index, access)| (at, index, access.first)));
        let reads: Vec<_> = reads.collect();
        prop_assume!(!reads.is_empty());
        let (at, index, reg) = *read.get(&reads);
        // A register that only computed values reach holds another value than any other register.
        let is_computed = |candidate: Reg| {
            let writers = def_use::search(analysis, at, candidate.into(), def_use::Wanted::Writers, usize::MAX);
            !writers.from_entry && writers.insts.iter().all(|&writer| kernel.insts[writer].copies.is_none())
        };
        let others: Vec<Reg> = (analysis.liveness.at(kernel, at).live & RegFile::General.regs()).iter().filter(|&other| other != reg && is_computed(other)).collect();
        prop_assume!(!others.is_empty() && is_computed(reg));
        let edited = reprint(kernel, |here, position, own| if (here, position) == (at.index(), index) { *other.get(&others) } else { own });
        prop_assert_eq!(rows(&permuted(kernel, &[]), &edited, Change::Renamed), [(Change::Changed, Some(at.index()))], "{}", kernel.name);
    }
}

#[test]
fn the_command_exits_zero_for_renames_unless_exact() {
    let (folder, gemm) = (
        Folder::new(),
        analyse_all(DEMO).pop().unwrap().kernel.clone(),
    );
    let (old, new) = (
        folder.write("old", permuted(&gemm, &[])),
        folder.write("new", permuted(&gemm, &[3, 1, 2])),
    );
    let (loose, exact) = (
        run(["diff", &old, &new]),
        run(["diff", "--exact", "--json", &old, &new]),
    );
    assert_eq!((loose.code, &*loose.out, exact.code), (0, "", 1));
    assert!(exact.json()[0]["changed"].as_u64().unwrap() > 100);
}

#[test]
fn each_kind_of_change_is_told_apart() {
    let kernel = |lines: &[(u8, &str)]| {
        kernel_of(
            "sm_86",
            &lines
                .iter()
                .map(|(stall, text)| format!("[B------:R-:W-:-:S{stall:02}] {text};\n"))
                .collect::<String>(),
        )
    };
    let old = kernel(&[
        (1, "LDS R2, [0x10]"),
        (1, "LDS R3, [0x20]"),
        (1, "LDS R4, [0x30]"),
        (1, "MUFU.RCP R9, R2"),
        (4, "FADD R5, R2, R3"),
        (4, "FMUL R6, R5, R4"),
        (1, "STS [0x40], R6"),
        (1, "@P0 BRA 0x0"),
        (5, "EXIT"),
    ]);
    let new = kernel(&[
        (1, "LDS R14, [0x30]"),
        (1, "LDS R12, [0x10]"),
        (1, "LDS R13, [0x20]"),
        (6, "FADD R15, R13, R12"),
        (4, "FMUL.FTZ R16, R15, R14"),
        (1, "STS [0x40], R16"),
        (1, "BAR.SYNC 0x0"),
        (1, "@P1 BRA 0x0"),
        (5, "EXIT"),
    ]);
    let diff = Diff::of(&old, &new);
    let changes: Vec<&str> = diff.rows.iter().map(|row| row.change.name()).collect();
    assert_eq!(
        changes,
        [
            "moved", "renamed", "renamed", "removed", "control", "changed", "renamed", "added",
            "renamed", "same"
        ]
    );
    assert_eq!(
        [2, 3, 6].map(|old| diff.nearest_counterpart(InstId::new(old))),
        [0, 3, 5]
    );
}

#[test]
fn inserted_code_shifts_targets_and_return_addresses_without_changing_them() {
    let with_filler = |count: usize| {
        let shift = 16 * count;
        let body = format!(
            "MOV R4, {:#x};\nCALL.REL.NOINC {:#x};\n@P0 BRA {shift:#x};\nEXIT;\nRET.REL.NODEC R4 0x0;",
            0x20 + shift,
            0x40 + shift
        );
        kernel_of("sm_86", &("BAR.SYNC 0x0;\n".repeat(count) + &body))
    };
    let counts = Diff::of(&with_filler(1), &with_filler(3)).counts;
    assert_eq!(
        [Change::Added, Change::Changed, Change::Removed].map(|change| counts.of(change)),
        [2, 0, 0]
    );
}

#[test]
fn added_removed_and_hand_paired_kernels_are_reported() {
    let (folder, kernels) = (Folder::new(), analyse_all(DEMO));
    let printed: Vec<String> = kernels
        .iter()
        .map(|analysis| permuted(&analysis.kernel, &[]))
        .collect();
    let (all, one) = (
        folder.write("all", printed.concat()),
        folder.write("one", &printed[3]),
    );
    let statuses = |old: &str, new: &str| {
        run(["diff", "--json", old, new])
            .json()
            .iter()
            .map(|line| line["status"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        statuses(&all, &one),
        ["same", "removed", "removed", "removed"]
    );
    assert_eq!(statuses(&one, &all), ["added", "added", "added", "same"]);
    let by_hand = run([
        "diff",
        "--json",
        &all,
        &all,
        "--old-kernel",
        "reduce",
        "--kernel",
        "gemm",
    ]);
    assert_eq!(
        (by_hand.code, &by_hand.json()[0]["old_name"]),
        (1, &"_Z11reduce_meanPKfPfi".into())
    );
}

#[test]
fn values_that_cross_calls_in_one_register_stay_apart() {
    let kernel = |first: &str, second: &str| {
        let site = |reg: &str, place: &str| {
            format!("LDS {reg}, [{place}];\nCALL.REL.NOINC `(slow);\nSTS [{place}], {reg};\n")
        };
        let body = site(first, "0x10") + &site(second, "0x20");
        kernel_of(
            "sm_86",
            &(body + "EXIT;\nslow:\nMUFU.RCP R2, R2;\nRET.REL.NODEC R4 0x0;"),
        )
    };
    let counts = Diff::of(&kernel("R8", "R8"), &kernel("R8", "R9")).counts;
    assert_eq!(
        (
            counts.of(Change::Renamed),
            counts.any_at_least(Change::Control)
        ),
        (2, false)
    );
}

#[test]
fn a_branch_that_skips_more_or_less_is_changed() {
    let to = |target: u32| {
        let stores: String = (0..4)
            .map(|at| format!("STS [{:#x}], RZ;\n", 4 * at))
            .collect();
        format!("code for sm_86\nFunction : k\n@P0 BRA {target:#x};\n{stores}EXIT;\n......\n")
    };
    for (old, new) in [(0x20, 0x30), (0x30, 0x20), (0x20, 0x50)] {
        assert_eq!(
            rows(&to(old), &to(new), Change::Renamed),
            [(Change::Changed, Some(0))]
        );
    }
}
