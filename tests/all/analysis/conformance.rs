//! Holds reads, writes and liveness against `nvdisasm -plr`, and edges against `nvdisasm -bbcfg`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use cubinscope::model::{FlowKind, Inst, InstId, Reg, RegFile, RegSet, Target, Unit};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;

use crate::analysis::edges;
use crate::support::{LIFE_RANGES, Outcome, analyse_all, found};

#[derive(Clone, Copy, Default)]
struct Marks {
    defs: RegSet,
    uses: RegSet,
    live: RegSet,
}

/// The register under each character of the table, whose numbers run down its heading.
fn columns(heading: &[&str]) -> Vec<Option<Reg>> {
    let titles: Vec<&str> = heading[0].split('|').map(str::trim).collect();
    let column = |x: usize| {
        let group = heading[0][..x].matches('|').count();
        let (_, prefix) = [("GPR", "R"), ("PRED", "P"), ("UGPR", "UR"), ("UPRED", "UP")]
            .into_iter()
            .find(|(title, _)| *title == titles[group])?;
        let digits: String = heading[1..].iter().map(|line| &line[x..=x]).collect();
        Reg::parse(&format!("{prefix}{}", digits.trim()))
    };
    (0..heading[0].len()).map(column).collect()
}

/// By kernel in order, and then by address.
fn tables(listing: &str) -> Vec<BTreeMap<u32, Marks>> {
    let (mut kernels, mut heading, mut regs, mut addr) = (Vec::new(), Vec::new(), Vec::new(), None);
    for line in listing.lines().map(str::trim_start) {
        if line.starts_with(".section") && line.contains(".text.") {
            kernels.push(BTreeMap::new());
            (heading, regs, addr) = (Vec::new(), Vec::new(), None);
        }
        addr = line
            .get(2..)
            .and_then(|rest| u32::from_str_radix(rest.split_once("*/")?.0, 16).ok())
            .or(addr);
        let Some((code, table)) = line.split_once("// |") else {
            continue;
        };
        if regs.is_empty() {
            heading.push(table);
            regs = if table.contains('#') {
                columns(&heading)
            } else {
                Vec::new()
            };
        } else if let Some(addr) =
            addr.filter(|_| code.starts_with("/*") && table.contains(|c: char| c.is_ascii_digit()))
        {
            let having = |signs: &str| {
                table
                    .chars()
                    .zip(&regs)
                    .filter(|(mark, _)| signs.contains(*mark))
                    .filter_map(|(_, reg)| *reg)
                    .collect()
            };
            let marks = Marks {
                defs: having("^x"),
                uses: having("vx"),
                live: having("^vx:"),
            };
            // From Volta on, the marks stand on an instruction's second line. Before, that is a control word.
            let known = kernels.last_mut().unwrap().entry(addr).or_insert(marks);
            *known = if addr % 16 == 0 { marks } else { *known };
        }
    }
    kernels
}

/// The cases in which the table is wrong; docs/analyses.md gives the evidence.
fn is_misprinted(inst: &Inst, target: Target) -> bool {
    let has_trailing_predicate =
        cubinscope::isa::text(inst)
            .rsplit(' ')
            .next()
            .is_some_and(|last| {
                Reg::parse(last.trim_start_matches('!'))
                    .is_some_and(|reg| reg.file().is_predicate())
            });
    ["P2R", "R2P", "UP2UR", "UR2UP", "LDGSTS"].contains(&inst.name())
        || inst.name() == "LDG" && has_trailing_predicate
        || inst.unit == Unit::Texture && inst.name().starts_with('T') && target.sm() >= Some(100)
        || cubinscope::isa::text(inst).contains("UR79")
}

#[derive(Default)]
struct Tally {
    instructions: usize,
    live_rows: usize,
    dual_issued: usize,
    dual_accepted: usize,
    faults: Vec<String>,
}

impl Tally {
    fn add_listing(&mut self, listing: &str) -> Vec<Checked> {
        let (analyses, tables) = (analyse_all(listing), tables(listing));
        assert_eq!(analyses.len(), tables.len());
        analyses
            .iter()
            .zip(&tables)
            .for_each(|(analysis, table)| self.add(analysis, table));
        analyses
    }

    fn add(&mut self, analysis: &Checked, table: &BTreeMap<u32, Marks>) {
        let kernel = &analysis.kernel;
        let charted = [
            RegFile::General,
            RegFile::Uniform,
            RegFile::Predicate,
            RegFile::UniformPredicate,
        ]
        .map(RegFile::regs);
        let charted = charted.into_iter().fold(RegSet::EMPTY, RegSet::union);
        let crosses_call = |inst: &Inst| {
            matches!(inst.flow.kind, FlowKind::Call | FlowKind::Return) || inst.name() == "CALL"
        };
        let is_comparable =
            |inst: &Inst| !crosses_call(inst) && !is_misprinted(inst, kernel.target);
        // nvdisasm ends some ranges at a guarded write, even where the old value is read, so there it is a lower bound.
        let has_true_ranges = kernel.insts.iter().all(is_comparable);
        let (unguarded, pointer) = (
            kernel
                .insts
                .iter()
                .all(|inst| inst.guard.is_none() || inst.defs().is_empty()),
            RegFile::General.range(1, 2),
        );
        for (at, row) in analysis
            .rows()
            .take(kernel.code().len())
            .filter(|(at, _)| is_comparable(&kernel.insts[*at]))
        {
            let inst = &kernel.insts[at];
            let Some(marks) = table.get(&inst.addr) else {
                continue;
            };
            let mut expect = |what: &str, ours: RegSet, theirs: RegSet| {
                let place = format!(
                    "{} {} {:#x} {}",
                    kernel.target,
                    kernel.name,
                    inst.addr,
                    cubinscope::isa::text(inst)
                );
                self.faults.extend(
                    (ours != theirs)
                        .then(|| format!("{place}: {what} {ours:?}, nvdisasm {theirs:?}")),
                );
            };
            expect("writes", inst.defs() & charted, marks.defs);
            expect("reads", inst.uses() & charted, marks.uses);
            let [live, theirs] = [row.live, marks.live].map(|regs| (regs & charted) - pointer);
            if has_true_ranges {
                expect("live", if unguarded { live } else { live & theirs }, theirs);
            }
            self.instructions += 1;
            self.live_rows += usize::from(has_true_ranges);
        }
        for kind in [FindingKind::UnknownInstruction, FindingKind::MissingWait] {
            self.faults.extend(found(analysis, kind).iter().map(|&at| {
                format!(
                    "{} {}: {} at {}",
                    kernel.target,
                    kernel.name,
                    kind.name(),
                    kernel.addr_text(InstId::new(at))
                )
            }));
        }
        for pair in analysis
            .pairs()
            .iter()
            .filter(|pair| kernel.insts[pair.first].dual_issued())
        {
            self.dual_issued += 1;
            self.dual_accepted += usize::from(pair.dual == cubinscope::isa::Dual::Possible);
        }
    }

    fn assert_clean(&self) {
        println!(
            "{} instructions; {} of {} dual-issued pairs accepted",
            self.instructions, self.dual_accepted, self.dual_issued
        );
        assert!(
            self.faults.is_empty(),
            "{} mismatches:\n{}",
            self.faults.len(),
            self.faults[..self.faults.len().min(20)].join("\n")
        );
        assert!(self.instructions > 0 && 100 * self.dual_accepted >= 99 * self.dual_issued);
    }
}

#[test]
fn every_generation_agrees_with_nvdisasm() {
    let mut tally = Tally::default();
    for listing in LIFE_RANGES.iter() {
        tally.add_listing(listing);
    }
    tally.assert_clean();
    assert!(tally.instructions > 40_000 && tally.live_rows > 15_000 && tally.dual_issued > 150);
}

#[test]
fn a_wrong_mark_is_noticed() {
    let mut tally = Tally::default();
    tally.add_listing(&LIFE_RANGES[3].replace("LDG.E.64 ", "LDG.E.32 "));
    assert!(
        tally
            .faults
            .iter()
            .any(|fault| fault.contains("LDG.E.32") && fault.contains("writes"))
    );
}

/// Checks the cubins in CUBINSCOPE_CUBINS, or else fresh debug builds.
#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_folder_of_cubins_agrees_with_nvdisasm() {
    let own = crate::support::Folder::new();
    let folder = std::env::var("CUBINSCOPE_CUBINS").unwrap_or_else(|_| {
        for (toolkit, arch, family) in [
            (12, "sm_61", "control"),
            (12, "sm_80", "memory"),
            (13, "sm_121", "warp"),
        ] {
            let source = format!("tests/kernels/coverage/{family}.cu");
            crate::vendor::nvcc(
                toolkit,
                &[
                    "-cubin",
                    "-G",
                    "-arch",
                    arch,
                    "-o",
                    &own.path(&format!("{arch}.cubin")),
                    &source,
                ],
            );
        }
        own.path("")
    });
    let mut tally = Tally::default();
    let mut block_ends = 0;
    for path in Path::new(&folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        // Each nvdisasm gives life ranges only for the ELF layout of its own major version.
        let toolkit = if std::fs::read(&path).unwrap()[8] >= 8 {
            13
        } else {
            12
        };
        let nvdisasm = |flags: &[&str]| {
            let mut command = Command::new(crate::vendor::bin(toolkit).join("nvdisasm"));
            Outcome::of(command.arg("-novliw").args(flags).arg(&path))
        };
        let table = nvdisasm(&["-c", "-hex", "-plr", "-lrm", "narrow"]);
        // It cannot chart some kernels of 255 registers.
        if table.err.contains("Invalid register count") {
            println!("{} is left out", path.display());
            continue;
        }
        let analyses = tally.add_listing(&table.passed().out);
        let graph = nvdisasm(&["-bbcfg", "-poff"]).passed().out;
        block_ends += edges::compare(&analyses, &graph, &mut tally.faults);
    }
    println!("{block_ends} ends of blocks");
    assert!(block_ends > 0);
    tally.assert_clean();
}
