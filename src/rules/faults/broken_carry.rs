//! `broken-carry`: carries that are overwritten between the halves of a wide add.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::analysis::Facts;
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::registers::def_use;
use crate::interrupt;
use crate::isa::{self, FlagSource};
use crate::model::{
    Access, BlockId, Caveat, Copied, Extent, FlowKind, IdRange, Inst, InstId, Kernel, Reg, RegFile,
    RegSet, Role,
};
use crate::rules::context::Context;
use crate::rules::finding::{Clobber, Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "broken-carry",
    rank: Rank::Fault,
    help: Help {
        summary: "A carry is overwritten between the two halves of a wide add, or nothing writes it.",
        advice: "A 64-bit add is two instructions, and the first leaves its carry in a flag for the second. \
                 Look for this after moving instructions by hand. Move the instruction that overwrites the \
                 flag, or give it another one.",
        scope: "All code. In SCC, VCC, an SGPR or CC, a compare may stand in for a carry, and so may logic \
                 over compares. From sm_70 on a carry is a predicate, and is broken where no reader gets it \
                 and an add takes another value in its place.",
        example: Example {
            language: Language::Assembly,
            arch: "gfx942",
            bad: "\
s_add_u32 s0, s0, s2
s_and_b32 s4, s4, s5
s_addc_u32 s1, s1, s3",
            good: "\
s_add_u32 s0, s0, s2
s_addc_u32 s1, s1, s3
s_and_b32 s4, s4, s5",
        },
    },
    hindered_by: &[Caveat::UnplacedBranch],
    check,
};

/// How many steps of logic may lie between a compare and the mask that is made of it.
const LOGIC_DEPTH: usize = 4;

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let mut findings = in_flags(context.analysis);
    findings.extend(in_predicates(context.analysis));
    Ok(Outcome::of(findings))
}

/// From Volta on, a carry is an ordinary predicate, which compilers make in any way they like. But
/// they discard a carry that they do not need, so one that nothing reads was meant for the add that
/// takes its overwriter's result.
fn in_predicates(facts: &Facts) -> Vec<Finding> {
    let kernel = &facts.kernel;
    let mut findings = Vec::new();
    for (writer, inst) in kernel.insts.iter_enumerated() {
        for carry in inst
            .writes()
            .filter(|it| it.carry && it.first.file().is_predicate())
        {
            interrupt::check();
            findings.extend(lost_predicate(facts, writer, carry.first));
        }
    }
    findings
}

fn lost_predicate(facts: &Facts, carry_writer: InstId, reg: Reg) -> Option<Finding> {
    let insts = &facts.kernel.insts;
    if def_use::nearest_reader(facts, carry_writer, reg.into()).is_some() {
        return None;
    }
    let by = overwriter(facts, carry_writer, reg)?;
    if insts[by]
        .writes()
        .any(|write| write.carry && write.covers(reg))
    {
        return None;
    }
    let takes_carry = |&at: &InstId| insts[at].reads().any(|read| read.carry && read.covers(reg));
    let reader = def_use::readers(facts, by, reg.into())
        .into_iter()
        .find(takes_carry)?;
    Some(finding(reader, reg, Some(Clobber { by, carry_writer })))
}

/// The nearest instruction that writes a register again. It steps over calls, whose writes may be overwritten in turn.
fn overwriter(facts: &Facts, writer: InstId, reg: Reg) -> Option<InstId> {
    let Facts { kernel, cfg, .. } = facts;
    let rest_of_block = IdRange::new(writer + 1, cfg.block_around(writer).insts.end);
    let mut pending = VecDeque::from([(cfg.block_of(writer), rest_of_block)]);
    let mut seen = FxHashSet::default();
    while let Some((block, insts)) = pending.pop_front() {
        if let Some(at) = insts.iter().find(|&at| kernel.insts[at].writes_reg(reg)) {
            return Some(at);
        }
        let unseen = cfg.blocks[block]
            .succs
            .iter()
            .filter(|&&next| seen.insert(next));
        pending.extend(unseen.map(|&next| (next, cfg.blocks[next].insts)));
    }
    None
}

fn finding(at: InstId, reg: Reg, clobber: Option<Clobber>) -> Finding {
    let related = clobber.map_or(Vec::new(), |it| vec![it.by, it.carry_writer]);
    Finding::new(at, Detail::BrokenCarry { reg, clobber }).with_related(related)
}

fn in_flags(facts: &Facts) -> Vec<Finding> {
    let Facts { kernel, cfg, .. } = facts;
    let carry_regs = carry_regs(kernel);
    if carry_regs.is_empty() {
        return Vec::new();
    }
    let mut carries = Carries {
        facts,
        regs: carry_regs.iter().collect(),
        reg_set: carry_regs,
        is_function: kernel
            .insts
            .iter()
            .any(|inst| inst.flow.kind == FlowKind::Return),
    };
    let at_block_starts = dataflow::solve(cfg, &mut carries);
    let mut findings = Vec::new();
    for (block, mut state) in cfg.blocks.iter().zip(at_block_starts) {
        for at in block.insts {
            if let Some(finding) = carries.check(&state, at) {
                findings.push(finding);
            }
            carries.step(&mut state, at);
        }
    }
    findings
}

/// The registers that carries pass through, but for predicates.
fn carry_regs(kernel: &Kernel) -> RegSet {
    let mut regs = RegSet::EMPTY;
    for inst in &kernel.insts {
        for access in &inst.accesses {
            if access.carry && !access.first.file().is_predicate() {
                regs.extend(access.regs());
            }
        }
    }
    regs
}

/// What a register may hold. Each field speaks of some path, not of all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Contents {
    is_written: bool,
    /// It is a carry or a condition.
    is_flag: bool,
    /// The writer of a carry that nothing has read yet.
    unread_carry: Option<InstId>,
    clobber: Option<Clobber>,
}

impl Contents {
    /// Where two paths name different instructions, the one with the higher address is kept.
    fn join(self, other: Contents) -> Contents {
        Contents {
            is_written: self.is_written || other.is_written,
            is_flag: self.is_flag || other.is_flag,
            unread_carry: self.unread_carry.max(other.unread_carry),
            clobber: self.clobber.max(other.clobber),
        }
    }
}

/// Follows the registers that carries pass through. The lattice is a `Contents` for each of them,
/// which starts with nothing set and is joined by the maximum of each field.
struct Carries<'a> {
    facts: &'a Facts,
    /// Sorted. A state has an entry for each.
    regs: Vec<Reg>,
    /// The same registers, to pass over the others quickly.
    reg_set: RegSet,
    /// The code returns, so it has a caller that may have set registers.
    is_function: bool,
}

impl Carries<'_> {
    /// Where a register stands in a state; `None` for one that is not followed.
    fn position(&self, reg: Reg) -> Option<usize> {
        if !self.reg_set.contains(reg) {
            return None;
        }
        self.regs.binary_search(&reg).ok()
    }

    /// Turns the state before an instruction into the state after it.
    fn step(&self, state: &mut [Contents], at: InstId) {
        let inst = &self.facts.kernel.insts[at];
        for read in inst.reads() {
            for position in read.regs().filter_map(|reg| self.position(reg)) {
                state[position].unread_carry = None;
            }
        }
        for write in inst.writes() {
            for position in write.regs().filter_map(|reg| self.position(reg)) {
                state[position] = self.after_write(state, state[position], at, write);
            }
        }
    }

    /// What a register that held `old` holds once the instruction at `at` has written it.
    fn after_write(
        &self,
        state: &[Contents],
        old: Contents,
        at: InstId,
        write: &Access,
    ) -> Contents {
        let inst = &self.facts.kernel.insts[at];
        let flag = Contents {
            is_written: true,
            is_flag: true,
            unread_carry: None,
            clobber: None,
        };
        if write.carry {
            return Contents {
                unread_carry: Some(at),
                ..flag
            };
        }
        if self.restores_flag(state, inst) {
            return flag;
        }
        let clobber = old.unread_carry.map(|carry_writer| Clobber {
            by: at,
            carry_writer,
        });
        match isa::flag_source(inst) {
            FlagSource::Compare => flag,
            FlagSource::ZeroTest => Contents { clobber, ..flag },
            FlagSource::Other => Contents {
                is_flag: false,
                clobber: clobber.or(old.clobber),
                ..flag
            },
        }
    }

    /// Whether an instruction puts back a carry or a condition that was saved in another register.
    fn restores_flag(&self, state: &[Contents], inst: &Inst) -> bool {
        let holds_flag = |reg| {
            self.position(reg)
                .is_some_and(|position| state[position].is_flag)
        };
        matches!(inst.copies, Some(Copied::Reg(_)))
            && inst.reads().any(|read| read.regs().all(holds_flag))
    }

    /// The first fault in the carries that an instruction takes in, given the state before it.
    fn check(&self, state: &[Contents], at: InstId) -> Option<Finding> {
        let kernel = &self.facts.kernel;
        let carries_in = kernel.insts[at]
            .reads()
            .filter(|read| read.carry && read.role == Role::Read);
        for reg in carries_in.flat_map(Access::regs) {
            let Some(position) = self.position(reg) else {
                continue;
            };
            let Contents {
                clobber,
                is_written,
                ..
            } = state[position];
            let clobber =
                clobber.filter(|it| !builds_condition(self.facts, it.by, reg, LOGIC_DEPTH));
            if clobber.is_some() || !is_written {
                return Some(finding(at, reg, clobber));
            }
        }
        None
    }

    /// Whether code that is not in view may have written a register before a block.
    fn may_be_written_outside(&self, block: BlockId, reg: Reg) -> bool {
        let Facts { kernel, cfg, .. } = self.facts;
        if block == BlockId::FIRST && kernel.extent == Extent::Whole {
            // A kernel starts with no carry, but a function may be passed one in a scalar register.
            self.is_function && reg.file() == RegFile::Scalar
        } else {
            cfg.is_entered_from_outside(kernel, block)
        }
    }
}

impl Dataflow for Carries<'_> {
    type State = Vec<Contents>;
    const DIRECTION: Direction = Direction::Forward;

    fn initial(&self, block: BlockId) -> Vec<Contents> {
        let contents_of = |&reg: &Reg| Contents {
            is_written: self.may_be_written_outside(block, reg),
            ..Contents::default()
        };
        self.regs.iter().map(contents_of).collect()
    }

    fn transfer(&mut self, block: BlockId, state: &mut Vec<Contents>) {
        for at in self.facts.cfg.blocks[block].insts {
            self.step(state, at);
        }
    }

    fn join(&mut self, _: Edge, output: &Vec<Contents>, input: &mut Vec<Contents>) -> bool {
        let mut changed = false;
        for (known, &new) in input.iter_mut().zip(output) {
            let joined = known.join(new);
            changed |= joined != *known;
            *known = joined;
        }
        changed
    }
}

/// Whether an instruction leaves in `result` a mask of lanes that is made of compares, through at
/// most `depth` steps of logic. A flag that logic sets in passing is no such mask.
fn builds_condition(facts: &Facts, at: InstId, result: Reg, depth: usize) -> bool {
    let inst = &facts.kernel.insts[at];
    match isa::flag_source(inst) {
        FlagSource::Compare => true,
        FlagSource::Other => false,
        FlagSource::ZeroTest => {
            let names_result = inst
                .writes()
                .any(|write| write.covers(result) && write.operand.is_some());
            let is_condition = |source: &Access| {
                def_use::nearest_writer(facts, at, source.first.into())
                    .is_some_and(|writer| builds_condition(facts, writer, source.first, depth - 1))
            };
            names_result && depth > 0 && inst.reads().any(is_condition)
        }
    }
}
