//! Applies swaps and judges the result with code of its own.

use cubinscope::analysis::schedule::swaps::pairs::Swap;
use cubinscope::analysis::schedule::swaps::window::{self, Verdict};
use cubinscope::isa::Dual;
use cubinscope::model::{Access, Guard, IdRange, Inst, InstId, Reg, RegFile, RegSet, Unit};
use cubinscope::rules::Checked;

use proptest::prelude::*;

use crate::support::{COMPILED, kernel_of, seeded};

/// Instructions on each side of a pair: more than any latency can span.
const REACH: usize = 40;

fn is_plain(inst: &Inst) -> bool {
    let names = [
        "FADD", "FFMA", "FMUL", "FSETP", "IADD3", "IMAD", "ISETP", "LOP3", "MOV", "SEL", "SHF",
        "SHL", "SHR", "XMAD",
    ];
    let is_narrow = inst.accesses.iter().all(|access| {
        access.count == 1 && !access.carry && access.first.file() != RegFile::Uniform
    });
    names.contains(&inst.name()) && is_narrow && !cubinscope::isa::mnemonic(inst).contains(".HI")
}

fn is_fma(inst: &Inst) -> bool {
    inst.name().starts_with('F') && inst.name() != "FSETP" || inst.name() == "IMAD"
}

/// The fewest and the most cycles that a read can need after its writer. They agree for plain arithmetic.
/// `timing.rs` holds all other distances to those of compiled code.
fn latency(sm: u16, writer: &Inst, reader: &Inst, reg: Reg) -> (u32, u32) {
    let least = match sm {
        _ if matches!(reader.guard, Some(Guard::If(guard, _)) if guard == reg && reg.file() == RegFile::Predicate) => {
            if (70..80).contains(&sm) {
                12
            } else {
                13
            }
        }
        ..70 if reg.file().is_predicate() => 13,
        ..70 => 6,
        120.. if reg.file().is_predicate() => 5,
        _ if is_plain(writer) && is_plain(reader) && is_fma(writer) != is_fma(reader) => 5,
        _ => 4,
    };
    if is_plain(writer) && is_plain(reader) {
        (least, least)
    } else {
        (1, 35)
    }
}

fn set_barriers(inst: &Inst, with_read: bool) -> u8 {
    let control = inst.control().unwrap();
    [control.write, control.read.filter(|_| with_read)]
        .into_iter()
        .flatten()
        .fold(0, |mask, counter| mask | 1 << counter.index())
}

/// What an order of instructions gives two that touch one register.
#[derive(Debug, PartialEq)]
struct Bond {
    cycles: u32,
    is_waited_for: bool,
}

fn bond(order: &[&Inst], from: &Inst, to: &Inst, is_source: bool) -> Option<Bond> {
    let [start, end] = [from, to].map(|inst| {
        order
            .iter()
            .position(|other| other.addr == inst.addr)
            .unwrap()
    });
    // ptxas leaves out the wait where the overwriter queues behind the reader.
    let is_queued = is_source
        && from
            .scoreboard
            .ends_in
            .is_some_and(|queue| queue.keeps_order_with(to.scoreboard.ends_in));
    let (mut covering, mut is_waited_for) = (set_barriers(from, is_source), is_queued);
    for inst in order.get(start + 1..=end)? {
        is_waited_for |= inst.control().unwrap().wait.bits() & u16::from(covering) != 0;
        let is_behind =
            inst.scoreboard.ends_in.is_some() && inst.scoreboard.ends_in == from.scoreboard.ends_in;
        covering |= if is_behind {
            set_barriers(inst, is_source)
        } else {
            0
        };
    }
    Some(Bond {
        cycles: order[start..end]
            .iter()
            .map(|inst| inst.stall().unwrap())
            .sum(),
        is_waited_for,
    })
}

/// For each flagged source, the instruction that next reads through its slot and bank.
fn reuse_targets(order: &[&Inst], banks: u16) -> Vec<(Reg, Option<u8>, Option<u32>)> {
    let flagged = order.iter().enumerate().flat_map(|(at, inst)| {
        inst.reads()
            .filter(|read| read.reuse)
            .map(move |read| (at, read))
    });
    let target = |(at, kept): (usize, &Access)| {
        let shares = |read: &&Access| {
            read.slot == kept.slot && read.first.number() % banks == kept.first.number() % banks
        };
        let next = order[at + 1..].iter().find_map(|inst| {
            inst.reads()
                .find(shares)
                .map(|read| (inst.addr, read.first))
        });
        (
            kept.first,
            kept.slot,
            next.filter(|(_, reg)| *reg == kept.first)
                .map(|(addr, _)| addr),
        )
    };
    flagged.map(target).collect()
}

/// Why the exchange of `first` and the next breaks the code. With `is_cautious`, why it might.
fn objection(analysis: &Checked, first: usize, is_cautious: bool) -> Option<String> {
    let (kernel, block) = (
        &analysis.kernel,
        &analysis.cfg.block_around(InstId::new(first)).insts,
    );
    let (start, end, sm) = (
        block.start.index().max(first.saturating_sub(REACH)),
        block.end.index().min(first + REACH),
        kernel.target.sm().unwrap(),
    );
    let before: Vec<&Inst> = kernel.insts.raw[start..end].iter().collect();
    let (mut after, pair) = (
        before.clone(),
        [&kernel.insts[first], &kernel.insts[first + 1]],
    );
    after.swap(first - start, first + 1 - start);
    for (index, &from) in before.iter().enumerate() {
        let is_moved = |inst: &Inst| pair.iter().any(|own| own.addr == inst.addr);
        let (mut written, mut read) = (from.defs(), from.uses());
        for &to in &before[index + 1..] {
            let (flows, clobbers) = (written & to.uses(), (written | read) & to.defs());
            let shares_barrier =
                u16::from(set_barriers(from, true)) & to.control().unwrap().wait.bits() != 0;
            if (is_moved(from) || is_moved(to))
                && (!(flows | clobbers).is_empty() || shares_barrier)
            {
                let is_source = (written & (to.uses() | to.defs())).is_empty();
                let (old, Some(new)) = (
                    bond(&before, from, to, is_source).unwrap(),
                    bond(&after, from, to, is_source),
                ) else {
                    return Some(format!(
                        "{} now comes before {}",
                        cubinscope::isa::text(to),
                        cubinscope::isa::text(from)
                    ));
                };
                let is_slow = from.scoreboard.ends_in.is_some();
                let bounds = flows
                    .iter()
                    .filter(|_| !is_slow)
                    .map(|reg| latency(sm, from, to, reg));
                let overwriting = match (
                    is_plain(from) && is_plain(to),
                    (written & to.defs()).is_empty(),
                ) {
                    (true, true) if is_cautious => 2,
                    (true, true) => 1,
                    _ if is_cautious => 35,
                    _ => 1,
                };
                let needed = bounds
                    .map(|(least, most)| if is_cautious { most } else { least })
                    .max()
                    .unwrap_or(0);
                let needed = needed
                    .max(if clobbers.is_empty() { 0 } else { overwriting })
                    .max(if shares_barrier { 2 } else { 0 });
                if new.cycles < needed.min(old.cycles) || old.is_waited_for && !new.is_waited_for {
                    return Some(format!(
                        "{} to {}: {old:?} becomes {new:?}",
                        cubinscope::isa::text(from),
                        cubinscope::isa::text(to)
                    ));
                }
            }
            if to.guard.is_none() && !is_cautious {
                (written, read) = (written - to.defs(), read - to.defs());
            }
        }
    }
    let banks = if sm < 70 { 4 } else { 2 };
    // Where both of the pair keep one register, they only trade which of them serves the other.
    let served = |order: &[&Inst]| {
        let merge = |addr| {
            if addr == pair[1].addr {
                pair[0].addr
            } else {
                addr
            }
        };
        let targets = reuse_targets(order, banks).into_iter();
        let mut served: Vec<_> = targets
            .map(|(reg, slot, addr)| (reg, slot, addr.map(merge)))
            .collect();
        served.sort_unstable();
        served
    };
    (served(&before) != served(&after)).then(|| "a reuse flag serves another read".into())
}

#[test]
fn every_safe_swap_keeps_writers_waits_latencies_and_reuse() {
    let mut tried = 0;
    for analysis in COMPILED.iter() {
        for pair in analysis
            .pairs()
            .iter()
            .filter(|pair| pair.swap == Swap::Safe)
        {
            let kernel = &analysis.kernel;
            assert_eq!(
                objection(analysis, pair.first.index(), false),
                None,
                "{} {} at {}",
                kernel.target,
                kernel.name,
                kernel.addr_text(pair.first)
            );
            tried += 1;
        }
    }
    assert!(tried > 5000, "only {tried} swaps were tried");
}

#[test]
fn every_plain_pair_that_the_checker_accepts_is_safe() {
    let (mut accepted, mut refused) = (0, 0);
    for analysis in COMPILED.iter() {
        let insts = &analysis.kernel.insts;
        for first in
            (0..insts.len() - 1).filter(|&at| is_plain(&insts[at]) && is_plain(&insts[at + 1]))
        {
            // The checker sees neither other blocks, nor what is in flight from far back, nor dual issue.
            let block = &analysis.cfg.block_around(InstId::new(first)).insts;
            let cycles = |range: std::ops::Range<usize>| {
                insts.raw[range]
                    .iter()
                    .map(|inst| inst.stall().unwrap())
                    .sum::<u32>()
            };
            let is_inside = first + 2 < block.end.index()
                && cycles(block.start.index()..first) >= 35
                && cycles(first + 2..block.end.index()) >= 35;
            let is_clear = || {
                let is_flagged = |inst: &Inst| inst.reads().any(|read| read.reuse);
                insts.raw[first - 1..first + 2]
                    .iter()
                    .all(|inst| !inst.dual_issued() && !inst.drains())
                    && insts[first].control().unwrap().wait.is_empty()
                    && !insts.raw[first..first + 2].iter().any(is_flagged)
            };
            if !is_inside || !is_clear() {
                continue;
            } else if objection(analysis, first, true).is_some() {
                refused += 1;
                continue;
            }
            let place = format!(
                "{} {} at {}",
                analysis.kernel.target,
                analysis.kernel.name,
                analysis.kernel.addr_text(InstId::new(first))
            );
            assert_eq!(
                analysis.pair_at(InstId::new(first)).map(|pair| pair.swap),
                Some(Swap::Safe),
                "{place}"
            );
            accepted += 1;
        }
    }
    assert!(
        accepted > 30 && refused > 300,
        "{accepted} accepted, {refused} refused"
    );
}

/// Arithmetic on a few registers, with the least stalls that its reads need and then some slack.
fn scheduled(sm: u16, picks: &[(usize, [u8; 3], u32)]) -> Checked {
    let text = |&(opcode, [to, a, b], _): &(usize, [u8; 3], u32)| {
        format!("{} R{to}, R{a}, R{b}, R30;\n", ["FFMA", "IADD3"][opcode])
    };
    let bare = kernel_of(
        &format!("sm_{sm}"),
        &picks.iter().map(text).collect::<String>(),
    )
    .kernel
    .insts
    .clone();
    let mut times: Vec<u32> = Vec::new();
    for (reader, (.., slack)) in bare.iter().zip(picks) {
        let ready = bare.iter().zip(&times).flat_map(|(writer, time)| {
            (writer.defs() & reader.uses())
                .iter()
                .map(move |reg| time + latency(sm, writer, reader, reg).0)
        });
        times.push(
            ready
                .chain(times.last().map(|time| time + 1))
                .max()
                .unwrap_or(0)
                + slack,
        );
    }
    let stalls = times.windows(2).map(|pair| pair[1] - pair[0]).chain([6]);
    let line = |(pick, stall)| format!("[B------:R-:W-:-:S{stall:02}] {}", text(pick));
    let body: String = picks.iter().zip(stalls).map(line).collect();
    kernel_of(&format!("sm_{sm}"), &(body + "[B------:R-:W-:-:S05] EXIT;"))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn in_plain_arithmetic_a_swap_is_safe_between_the_checkers_two_bounds(
        sm in prop::sample::select(&[52_u16, 70, 86, 90][..]),
        picks in prop::collection::vec((0..2_usize, [2..14_u8, 2..14, 2..14], 0..2_u32), 24),
    ) {
        let analysis = scheduled(sm, &picks);
        for first in 0..picks.len() - 1 {
            let is_safe = analysis.pair_at(InstId::new(first)).is_some_and(|pair| pair.swap == Swap::Safe);
            prop_assert!(!is_safe || objection(&analysis, first, false).is_none(), "at {first}");
            prop_assert!(is_safe || objection(&analysis, first, true).is_some(), "at {first}");
        }
    }
}

#[test]
fn a_verdict_gives_every_reason() {
    let cases = [
        (
            "FADD R2, R3, R3;\nFADD R3, R2, R2;",
            "read after write of R2, write after read of R3",
        ),
        ("MOV R2, R3;\nMOV R2, R4;", "write after write of R2"),
        ("IADD R2.CC, R3, R4;\nIADD.X R5, R6, R7;", "carry in CC"),
        ("STS [R2], R3;\nLDS R4, [R5];", "shared memory order"),
        ("LDS R4, [R5];\nBAR.SYNC 0x0;", "synchronisation"),
        (
            "[B------:R-:W1:-:S02] LDS R4, [R5];\n[B-1----:R-:W-:-:S02] MOV R6, R7;",
            "shared barrier 1",
        ),
        ("MOV R2, R3;\nFROB R9;", "unknown instruction"),
    ];
    for (body, reasons) in cases {
        let Verdict::Dependent(dependence) =
            window::judge(&kernel_of("sm_52", body), InstId::new(0), InstId::new(1))
        else {
            panic!("{body}")
        };
        assert_eq!(cubinscope::words::schedule::brief(&dependence), reasons);
    }
    let apart = kernel_of("sm_52", "MOV R2, R3;\n@P0 EXIT;\nMOV R4, R5;\nEXIT;");
    assert!(
        matches!(window::judge(&apart, InstId::new(0), InstId::new(2)), Verdict::Dependent(dependence) if cubinscope::words::schedule::brief(&dependence) == "other block")
    );
    assert_eq!(
        window::judge(
            &kernel_of("sm_52", "STS [R2], R3;\nLDG.E R4, [R6];"),
            InstId::new(0),
            InstId::new(1)
        ),
        Verdict::Unknown
    );
}

#[test]
fn what_lies_between_two_instructions_counts() {
    let analysis = kernel_of(
        "sm_86",
        "MOV R2, R3;\nFADD R4, R2, R2;\nMOV R6, R7;\nMOV R8, R9;\nEXIT;",
    );
    assert!(
        matches!(window::judge(&analysis, InstId::new(0), InstId::new(2)), Verdict::Blocked(dependences) if dependences[0].later == 1)
    );
    assert_eq!(
        window::judge(&analysis, InstId::new(1), InstId::new(3)),
        Verdict::Unknown
    );
}

#[test]
fn nothing_that_writes_the_carry_can_enter_a_chain() {
    let filler = "FADD R20, R21, R22;\n".repeat(500);
    let body = format!(
        "IADD R8.CC, R9, R9;\nIADD R2.CC, R3, R4;\n{filler}@P0 EXIT;\n{filler}IADD.X R5, R6, R7;\nIADD R10.CC, R9, R9;\nEXIT;"
    );
    let analysis = kernel_of("sm_52", &body);
    assert_eq!(
        window::window(&analysis, InstId::new(0)).span,
        IdRange::single(InstId::FIRST)
    );
    assert_eq!(
        window::window(&analysis, InstId::new(1004)).span.start,
        1004
    );
    assert!(
        analysis
            .liveness
            .at(&analysis.kernel, InstId::new(700))
            .live
            .contains(Reg::CC)
    );
}

#[test]
fn a_swap_that_hides_a_stall_has_a_saving() {
    let line = |stall: u8, text: &str| format!("[B------:R-:W-:-:S{stall:02}] {text};\n");
    let body = [
        line(6, "FADD R2, R3, R3"),
        line(1, "FADD R4, R2, R2"),
        line(1, "FADD R6, R7, R7"),
        line(6, "FADD R8, R9, R9"),
        line(5, "EXIT"),
    ];
    let analysis = kernel_of("sm_52", &body.concat());
    assert_eq!(analysis.pair_at(InstId::new(1)).unwrap().saving, Some(1));
    assert!(analysis.pairs().iter().all(|pair| pair.dual == Dual::No));
    let mixed = |arch| {
        kernel_of(arch, "FADD R2, R3, R3;\nLDS R4, [R5];\nEXIT;")
            .pair_at(InstId::new(0))
            .unwrap()
            .dual
            == Dual::Possible
    };
    assert_eq!(["sm_35", "sm_61", "sm_70"].map(mixed), [true, true, false]);
}

#[test]
fn one_block_of_a_hundred_thousand_instructions_is_analysed_whole() {
    let line = |at: usize| {
        format!(
            "[B------:R-:W-:-:S01] FFMA R{0}, R2, R3, R{0};\n",
            8 + at % 200
        )
    };
    let analysis = kernel_of(
        "sm_86",
        &((0..100_000).map(line).collect::<String>() + "[B------:R-:W-:-:S05] EXIT;"),
    );
    assert_eq!(
        (analysis.pairs().len(), analysis.liveness.peak.live),
        (99_999, 203)
    );
    assert!(
        analysis.kernel.insts[0].unit == Unit::Fma && analysis.liveness.ever_live != RegSet::EMPTY
    );
}

#[test]
fn a_pair_beside_a_large_jump_table_is_not_called_safe() {
    let swap = |cases: usize| {
        let line = |text: &str| format!("[B------:R-:W-:-:S01] {text};\n");
        let targets: Vec<String> = (0..cases).map(|case| format!(".L_{case}")).collect();
        let jump = line(&format!(
            "BRX R6 -0x10 (*\"BRANCH_TARGETS {}\"*)",
            targets.join(",")
        ));
        let ends: String = targets
            .iter()
            .map(|target| format!("{target}:\n{}", line("EXIT")))
            .collect();
        kernel_of(
            "sm_86",
            &(line("MOV R2, R3") + &line("MOV R4, R5") + &jump + &ends),
        )
        .pair_at(InstId::new(0))
        .unwrap()
        .swap
    };
    assert!(swap(3) == Swap::Safe && matches!(swap(500), Swap::Retime(_)));
}
