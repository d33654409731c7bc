//! Swaps and `short-stall`, held to the distances that ptxas keeps.

use std::collections::HashMap;
use std::sync::LazyLock;

use cubinscope::analysis::schedule::swaps::pairs::Swap;
use cubinscope::load::folder::files_under;
use cubinscope::load::{Options, Tool};
use cubinscope::model::{Caveat, IdRange, InstId, Kernel};
use cubinscope::rules::Checked;
use cubinscope::rules::FindingKind;

use crate::analysis::waits::coded;
use crate::checkers::floors::{self, HORIZON, Kind};
use crate::support::{COMPILED, Folder, found, kernel_of, read_with};
use crate::vendor::{bin, nvcc};

static FLOORS: LazyLock<HashMap<Kind, u32>> = LazyLock::new(|| floors::learn(&COMPILED));

/// Applies every safe swap. Gives their number, and each that goes below a floor.
fn swaps_below_floors(analyses: &[Checked], floors: &HashMap<Kind, u32>) -> (usize, Vec<String>) {
    let mut tried = 0;
    let mut wrong = Vec::new();
    for analysis in analyses {
        let kernel = &analysis.kernel;
        for pair in analysis
            .pairs()
            .iter()
            .filter(|pair| pair.swap == Swap::Safe)
        {
            let block = analysis.cfg.block_around(pair.first).insts;
            let reach = HORIZON as usize;
            let start = InstId::new(pair.first.index().saturating_sub(reach)).max(block.start);
            let near = IdRange::new(start, block.end.min(pair.first + reach));
            let mut order: Vec<InstId> = near.iter().collect();
            let position = pair.first.index() - start.index();
            order.swap(position, position + 1);
            for dependence in floors::dependences(analysis, &order) {
                if floors
                    .get(&dependence.kind)
                    .is_some_and(|&floor| dependence.cycles < floor)
                {
                    let place = kernel.addr_text(pair.first);
                    wrong.push(format!(
                        "{} {place}: {:?} at {}",
                        kernel.name, dependence.kind, dependence.cycles
                    ));
                }
            }
            tried += 1;
        }
    }
    (tried, wrong)
}

#[test]
fn no_safe_swap_goes_below_a_distance_that_ptxas_keeps() {
    let (tried, wrong) = swaps_below_floors(&COMPILED, &FLOORS);
    let pairs: usize = COMPILED.iter().map(|it| it.pair_count()).sum();
    println!("{} floors; {tried} of {pairs} pairs are safe", FLOORS.len());
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(FLOORS.len() > 150 && 100 * tried >= 35 * pairs);
}

/// How many of some seeded faults give a finding.
#[derive(Debug, Default)]
struct Catch {
    seeded: usize,
    caught: usize,
}

impl Catch {
    fn add(&mut self, kernel: Kernel, kind: FindingKind) {
        self.seeded += 1;
        if !found(&Checked::of(kernel), kind).is_empty() {
            self.caught += 1;
        }
    }

    fn percent(&self) -> usize {
        100 * self.caught / self.seeded
    }
}

/// One of a kernel's places for a fault, the same on every run.
fn pick<T: Copy>(places: &[T], seed: &mut u64) -> Option<T> {
    *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    let index = ((*seed >> 33) as usize).checked_rem(places.len())?;
    Some(places[index])
}

/// In each kernel, takes one cycle from a dependence that sits on its floor, and clears one wait.
fn seed_faults(analyses: &[Checked], floors: &HashMap<Kind, u32>) -> (Catch, Catch) {
    let mut seed = 0x5a55;
    let mut stalls = Catch::default();
    let mut waits = Catch::default();
    for analysis in analyses {
        let insts = &analysis.kernel.insts;
        let mut tight = Vec::new();
        for dependence in floors::dependences_of(analysis) {
            if floors.get(&dependence.kind) == Some(&dependence.cycles) {
                let between = IdRange::new(dependence.earlier, dependence.later);
                tight.extend(between.iter().rfind(|&at| insts[at].stall() > Some(1)));
            }
        }
        if let Some(at) = pick(&tight, &mut seed) {
            let mut kernel = analysis.kernel.clone();
            kernel.insts[at].issue.stall = insts[at].issue.stall.map(|stall| stall - 1);
            stalls.add(kernel, FindingKind::ShortStall);
        }
        let mut bits = Vec::new();
        for at in analysis.kernel.code() {
            bits.extend(
                insts[at]
                    .control()
                    .unwrap()
                    .wait
                    .iter()
                    .map(|counter| (at, counter)),
            );
        }
        if let Some((at, counter)) = pick(&bits, &mut seed) {
            let mut kernel = analysis.kernel.clone();
            let own = &mut kernel.insts[at].scoreboard.waits;
            own.retain(|wait| wait.counter != counter || wait.is_operand);
            waits.add(kernel, FindingKind::MissingWait);
        }
    }
    println!("lowered stalls: {stalls:?}; cleared waits: {waits:?}");
    (stalls, waits)
}

#[test]
fn a_lowered_stall_and_a_cleared_wait_are_caught() {
    for analysis in COMPILED.iter() {
        assert_eq!(
            found(analysis, FindingKind::ShortStall),
            [0; 0],
            "{}",
            analysis.kernel.name
        );
    }
    let (stalls, waits) = seed_faults(&COMPILED, &FLOORS);
    assert!(stalls.seeded > 400 && stalls.percent() >= 85, "{stalls:?}");
    // ptxas also waits where it need not, so some of these are no faults.
    assert!(waits.seeded > 400 && waits.percent() >= 85, "{waits:?}");
}

/// Checks the cubins in CUBINSCOPE_CUBINS, or else fresh builds for chips that the fixtures lack.
#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn a_folder_of_cubins_has_no_fault_and_keeps_its_own_floors() {
    let own = Folder::new();
    let folder = std::env::var("CUBINSCOPE_CUBINS").unwrap_or_else(|_| {
        for arch in ["sm_80", "sm_103a", "sm_107a", "sm_110a"] {
            for family in ["arithmetic", "mma", "tensor_memory"] {
                let source = format!("tests/kernels/coverage/{family}.cu");
                let cubin = own.path(&format!("{family}.{arch}.cubin"));
                nvcc(13, &["-cubin", "-arch", arch, "-o", &cubin, &source]);
            }
        }
        own.path("")
    });
    let mut options = Options::default();
    options
        .tools
        .insert(Tool::Nvdisasm, bin(13).join("nvdisasm"));
    let mut analyses = Vec::new();
    for (path, _) in files_under(folder.as_ref()) {
        // A family that a target lacks gives a cubin with no code.
        let kernels = read_with(std::fs::read(path).unwrap(), &options).unwrap_or_default();
        analyses.extend(kernels.into_iter().map(Checked::of));
    }
    for analysis in &analyses {
        let fault = analysis.findings.iter().find(|it| it.kind().is_fault());
        assert!(
            fault.is_none(),
            "{} {} {fault:?}",
            analysis.kernel.target,
            analysis.kernel.name
        );
    }
    let floors = floors::learn(&analyses);
    seed_faults(&analyses, &floors);
    let (tried, wrong) = swaps_below_floors(&analyses, &floors);
    assert!(tried > 1000 && wrong.is_empty(), "of {tried}: {wrong:#?}");
}

/// Whether two instructions, so many cycles apart, are a `short-stall`.
fn is_short(arch: &str, earlier: &str, cycles: u32, later: &str) -> bool {
    let codes = format!("- - - {cycles}");
    let lines = [
        (codes.as_str(), earlier),
        ("- - - 5", later),
        ("- - - 5", "EXIT"),
    ];
    found(&coded(arch, &lines), FindingKind::ShortStall) == [1]
}

#[test]
fn a_short_stall_starts_one_cycle_below_the_minimum() {
    #[rustfmt::skip]
    let cases = [
        ("sm_52", "IADD R2, R3, R4", 6, "FADD R5, R2, R2"),
        ("sm_52", "IADD R2.CC, R3, R4", 6, "IADD.X R5, R6, R7"),
        ("sm_75", "ISETP.GE.AND P0, PT, R2, R3, PT", 12, "VOTE.ANY R4, PT, P0"),
        ("sm_75", "DADD R2, R4, R6", 8, "DMUL R8, R2, R2"),
        ("sm_80", "FADD R2, R3, R4", 4, "FMUL R5, R2, R2"),
        ("sm_80", "FADD R2, R3, R4", 5, "STS [R6], R2"),
        ("sm_80", "ISETP.GE.AND P0, PT, R2, R3, PT", 13, "@P0 MOV R4, R5"),
        ("sm_80", "FADD R2, R3, R4", 2, "LDS R3, [R6]"),
        ("sm_80", "@P0 MOV R2, R3", 6, "LDS R2, [R6]"),
        ("sm_80", "DADD R2, R4, R6", 10, "MOV R8, R3"),
        ("sm_80", "HMMA.1688.F32 R4, R8, R10, R4", 15, "STS [R2], R5"),
        ("sm_90", "UIADD3 UR4, UR5, UR6, URZ", 3, "UMOV UR5, 0x1"),
        ("sm_90", "UIADD3 UR4, UR5, UR6, URZ", 6, "UMOV UR7, UR4"),
        ("sm_90", "IMAD.WIDE R2, R4, R5, R6", 6, "IMAD.WIDE R8, R3, R5, RZ"),
        ("sm_90", "IMAD.WIDE R2, R4, R5, R6", 3, "IADD3 R8, R2, R5, RZ"),
        ("sm_107", "DADD R2, R4, R6", 10, "DMUL R8, R2, R2"),
        ("sm_120", "LOP3.LUT R2, R3, R4, RZ, 0xc0, !PT", 4, "PRMT R5, R2, 0x10, RZ"),
        ("sm_120", "MOV R2, R3", 5, "MOV R5, R2"),
    ];
    for (arch, earlier, minimum, later) in cases {
        assert!(
            is_short(arch, earlier, minimum - 1, later),
            "{arch} {earlier}; {later}"
        );
        assert!(
            !is_short(arch, earlier, minimum, later),
            "{arch} {earlier}; {later}"
        );
    }
    assert!(!is_short("sm_80", "@P0 MOV R2, R3", 1, "@!P0 MOV R4, R2"));
    assert!(!is_short(
        "sm_80",
        "VABSDIFF R2, R3, R4, R5",
        1,
        "MOV R4, R2"
    ));
}

#[test]
fn a_barrier_takes_two_cycles_to_rise_and_excuses_no_fixed_delay() {
    let short = |arch, stall: u32, earlier| {
        let codes = format!("- - 0 {stall}");
        let lines = [
            (codes.as_str(), earlier),
            ("0 - - 5", "MOV R8, R2"),
            ("- - - 5", "EXIT"),
        ];
        found(&coded(arch, &lines), FindingKind::ShortStall)
    };
    assert_eq!(short("sm_86", 1, "LDS R2, [R4]"), [1]);
    assert_eq!(short("sm_86", 2, "LDS R2, [R4]"), [0; 0]);
    assert_eq!(short("sm_80", 2, "DADD R2, R4, R6"), [1]);
    assert_eq!(short("sm_120", 2, "DADD R2, R4, R6"), [0; 0]);
}

#[test]
fn a_short_stall_is_followed_round_a_loop() {
    let looped = |codes| {
        let lines = [
            ("", "top"),
            ("- - - 2", "@P1 MOV R2, R3"),
            ("- - - 2", "ISETP.GE.AND P1, PT, R4, R5, PT"),
            (codes, "@P0 BRA top"),
            ("- - - 5", "EXIT"),
        ];
        found(&coded("sm_86", &lines), FindingKind::ShortStall)
    };
    assert_eq!(looped("- - - 10"), [0]);
    assert_eq!(looped("- - - 11"), [0; 0]);
}

#[test]
fn a_dependence_that_no_table_covers_is_never_safe_to_shorten() {
    let swap = |writer| {
        let lines = [
            ("- - - 8", writer),
            ("- - - 2", "MOV R8, R9"),
            ("- - - 2", "MOV R10, R2"),
            ("- - - 5", "EXIT"),
        ];
        coded("sm_86", &lines)
            .pair_at(InstId::new(1))
            .unwrap()
            .swap
            .name()
    };
    assert_eq!(swap("IADD3 R2, R3, R4, R5"), "safe");
    assert_eq!(swap("VABSDIFF R2, R3, R4, R5"), "retime");
}

#[test]
fn a_chip_that_is_not_in_the_tables_gets_a_caveat_and_no_verdicts() {
    let lines = [
        ("- - 0 1", "LDS R2, [R4]"),
        ("- - - 1", "FFMA R6, R2, R8, R10"),
        ("- - - 1", "FADD R7, R6, R6"),
        ("- - - 1", "STS [R4], R7"),
        ("- - - 1", "MOV R9, R11"),
        ("- - - 5", "EXIT"),
    ];
    let is_judged =
        |finding: &&cubinscope::rules::Finding| finding.kind() != FindingKind::DeadWrite;
    assert_eq!(
        coded("sm_120", &lines)
            .findings
            .iter()
            .filter(is_judged)
            .count(),
        4
    );
    let unlisted = coded("sm_130", &lines);
    assert!(unlisted.kernel.caveats.contains(&Caveat::UnlistedChip));
    assert_eq!(unlisted.findings.iter().filter(is_judged).count(), 0);
    assert_eq!(
        unlisted.pair_at(InstId::new(3)).unwrap().swap,
        Swap::Unknown
    );
}

#[test]
fn no_safe_swap_brings_an_instruction_right_before_a_call() {
    let analysis = kernel_of(
        "sm_86",
        "[B------:R-:W-:-:S01] IMAD.MOV.U32 R11, RZ, RZ, R3;\n[B------:R-:W-:-:S04] MOV R12, R2;\n\
         [B------:R-:W-:-:S05] CALL.REL.NOINC callee;\n[B------:R-:W-:-:S05] EXIT;\n\
         callee:\n[B------:R-:W-:-:S05] RET.REL.NODEC R6 0x0;",
    );
    assert_eq!(analysis.pairs()[0].swap.name(), "retime");
}

#[test]
fn nor_before_a_call_that_is_only_a_jump() {
    let analysis = kernel_of(
        "sm_86",
        "[B------:R-:W-:-:S01] IMAD.MOV.U32 R11, RZ, RZ, R3;\n[B------:R-:W-:-:S04] MOV R12, R2;\n\
         [B------:R-:W-:-:S05] @P1 CALL.REL.NOINC end;\n[B------:R-:W-:-:S05] NOP;\nend:\n[B------:R-:W-:-:S05] EXIT;",
    );
    assert_eq!(analysis.pairs()[0].swap.name(), "retime");
}
