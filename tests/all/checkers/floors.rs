//! The distances that ptxas keeps, learnt from compiled code. Nothing here knows the product's tables or classes.

use std::collections::{BTreeSet, HashMap};

use cubinscope::isa;
use cubinscope::model::{Guard, Hazard, Inst, InstId, Kernel, Reg, RegFile, Role};
use cubinscope::rules::Checked;

/// Longer distances are not followed.
pub const HORIZON: u32 = 20;

/// What a floor holds for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    sm: u16,
    hazard: &'static str,
    file: RegFile,
    /// The later instruction reads it as its guard, or the earlier one's write is guarded.
    has_guard: bool,
    /// The register is the second of a pair, for the earlier instruction and for the later one.
    is_high_half: [bool; 2],
    earlier: String,
    later: String,
}

/// A dependence on a register's nearest writer, or on a reader since then.
pub struct Dependence {
    pub kind: Kind,
    pub earlier: InstId,
    pub later: InstId,
    pub cycles: u32,
    /// No other dependence of the later instruction is so near that it could explain the distance.
    is_alone: bool,
}

/// The opcode, with the modifiers that may change its timing.
fn name(inst: &Inst) -> String {
    let mnemonic = isa::mnemonic(inst);
    if inst.name().contains("MMA") {
        return mnemonic;
    }
    let is_timed = |word: &&str| [inst.name(), "WIDE", "HI", "MMA", "64", "F32"].contains(word);
    mnemonic
        .split('.')
        .filter(is_timed)
        .collect::<Vec<_>>()
        .join(".")
}

fn is_high_half(inst: &Inst, reg: Reg) -> bool {
    let mut accesses = inst.accesses.iter();
    accesses.any(|access| access.count == 2 && access.first.plus(1) == reg)
}

fn share_no_lane(a: &Inst, b: &Inst) -> bool {
    match (a.guard, b.guard) {
        (Some(Guard::Never), _) | (_, Some(Guard::Never)) => true,
        (Some(Guard::If(ours, wanted)), Some(theirs)) => theirs == Guard::If(ours, !wanted),
        _ => false,
    }
}

/// The dependences that no barrier covers, among instructions that run in this order.
pub fn dependences(analysis: &Checked, order: &[InstId]) -> Vec<Dependence> {
    let insts = &analysis.kernel.insts;
    let mut found = Vec::new();
    let mut now = 0;
    let mut writer: HashMap<Reg, (InstId, u32)> = HashMap::new();
    let mut readers: HashMap<Reg, Vec<(InstId, u32)>> = HashMap::new();
    for &later in order {
        let inst = &insts[later];
        let mut candidates = Vec::new();
        // What a call or a return touches unprinted is touched by other code, later.
        let accesses = inst.accesses.iter();
        for access in accesses.filter(|it| it.operand.is_some() || !inst.flow.ends_block()) {
            for reg in access.regs() {
                let hazard = match access.role {
                    Role::Write => Hazard::WriteAfterWrite,
                    Role::Read | Role::Guard => Hazard::ReadAfterWrite,
                };
                candidates.extend(
                    writer
                        .get(&reg)
                        .map(|&from| (hazard, access.role, reg, from)),
                );
                if access.role == Role::Write {
                    for &from in readers.get(&reg).into_iter().flatten() {
                        candidates.push((Hazard::WriteAfterRead, access.role, reg, from));
                    }
                }
            }
        }
        candidates.retain(|&(.., (_, then))| now - then <= HORIZON);
        for &(hazard, role, reg, (earlier, then)) in &candidates {
            let from = &insts[earlier];
            if from.scoreboard.ends_in.is_some() && !from.name().starts_with('D')
                || share_no_lane(from, inst)
            {
                continue;
            }
            found.push(Dependence {
                kind: Kind {
                    sm: analysis.kernel.target.sm().unwrap(),
                    hazard: hazard.name(),
                    file: reg.file(),
                    has_guard: role == Role::Guard
                        || (hazard == Hazard::WriteAfterWrite && from.guard.is_some()),
                    is_high_half: [from, inst].map(|it| is_high_half(it, reg)),
                    earlier: name(from),
                    later: name(inst),
                },
                earlier,
                later,
                cycles: now - then,
                is_alone: inst.scoreboard.waits.is_empty()
                    && candidates.iter().all(|&(other_hazard, .., (other, _))| {
                        other == earlier && other_hazard >= hazard
                            || hazard == Hazard::ReadAfterWrite && other < earlier
                    }),
            });
        }
        for reg in inst.uses().iter() {
            let since = readers.entry(reg).or_default();
            since.retain(|&(_, then)| now - then <= HORIZON);
            since.push((later, now));
        }
        for reg in inst.defs().iter() {
            writer.insert(reg, (later, now));
            readers.remove(&reg);
        }
        now += if inst.drains() {
            HORIZON + 1
        } else {
            inst.stall().unwrap()
        };
    }
    found
}

/// Every dependence inside a block.
pub fn dependences_of(analysis: &Checked) -> Vec<Dependence> {
    let blocks = analysis.cfg.blocks.iter();
    let orders = blocks.map(|block| block.insts.iter().collect::<Vec<_>>());
    orders
        .flat_map(|order| dependences(analysis, &order))
        .collect()
}

/// The shortest stall between two opcodes that are neighbours, by chip.
struct IssueGaps(HashMap<(Option<u16>, String, String), u32>);

impl IssueGaps {
    fn key(kernel: &Kernel, first: InstId, second: InstId) -> (Option<u16>, String, String) {
        (
            kernel.target.sm(),
            name(&kernel.insts[first]),
            name(&kernel.insts[second]),
        )
    }

    fn learn(analyses: &[Checked]) -> IssueGaps {
        let mut gaps = HashMap::new();
        for kernel in analyses.iter().map(|analysis| &analysis.kernel) {
            for second in kernel.code().iter().skip(1) {
                let gap = gaps
                    .entry(IssueGaps::key(kernel, second - 1, second))
                    .or_insert(HORIZON);
                *gap = kernel.insts[second - 1].stall().unwrap().min(*gap);
            }
        }
        IssueGaps(gaps)
    }

    fn is_less_than(&self, kernel: &Kernel, first: InstId, second: InstId, cycles: u32) -> bool {
        self.0
            .get(&IssueGaps::key(kernel, first, second))
            .is_some_and(|&gap| gap < cycles)
    }
}

/// For each kind of dependence, the fewest cycles that the code ever leaves. That counts as a floor only
/// where ptxas, in several different places, idles just long enough to meet it.
pub fn learn(analyses: &[Checked]) -> HashMap<Kind, u32> {
    const WITNESSES: usize = 3;
    let gaps = IssueGaps::learn(analyses);
    let mut fewest: HashMap<Kind, (u32, BTreeSet<String>)> = HashMap::new();
    for analysis in analyses {
        let kernel = &analysis.kernel;
        for dependence in dependences_of(analysis) {
            let Dependence {
                earlier,
                later,
                cycles,
                ..
            } = dependence;
            let (floor, witnesses) = fewest
                .entry(dependence.kind)
                .or_insert((HORIZON, BTreeSet::new()));
            if cycles < *floor {
                *floor = cycles;
                witnesses.clear();
            }
            let last_stall = kernel.insts[later - 1].stall().unwrap();
            if cycles == *floor
                && dependence.is_alone
                && gaps.is_less_than(kernel, later - 1, later, last_stall)
                && gaps.is_less_than(kernel, earlier, later, cycles)
            {
                witnesses.insert(format!(
                    "{}{}",
                    isa::text(&kernel.insts[earlier]),
                    isa::text(&kernel.insts[later])
                ));
            }
        }
    }
    let attested = fewest
        .into_iter()
        .filter(|(_, (_, witnesses))| witnesses.len() >= WITNESSES);
    attested.map(|(kind, (floor, _))| (kind, floor)).collect()
}
