//! `dead-write`: results that nothing reads, in view or out of it.

use crate::analysis::Facts;
use crate::analysis::dataflow::{self, Dataflow, Direction, Edge};
use crate::analysis::flow::cfg::Reach;
use crate::analysis::values::copies;
use crate::model::{BlockId, Effect, Guard, Inst, InstId, Reg, RegSet, Unit};
use crate::rules::context::Context;
use crate::rules::coverage::HIDING_REGISTER_USES;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "dead-write",
    rank: Rank::Leftover,
    help: Help {
        summary: "Nothing reads the result, and the instruction has no other effect.",
        advice: "The instruction can go. Removing it can make the writers of its sources dead too.",
        scope: "All code. A value that reaches a call of unseen code, or the end of a fragment, may be read \
                 there.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "\
MOV R2, 0x1 ;
MOV R2, 0x2 ;
STS [R0], R2 ;",
            good: "\
MOV R2, 0x2 ;
STS [R0], R2 ;",
        },
    },
    hindered_by: HIDING_REGISTER_USES,
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let facts = &context.analysis.facts;
    let Facts { kernel, cfg, .. } = facts;
    // Liveness tells that no instruction in view reads these. Unseen code still may.
    let mut suspects = facts.liveness.unused_results.clone();
    suspects.retain(|&at| is_removable(facts, at));
    if suspects.is_empty() {
        return Ok(Outcome::default());
    }
    let mut escapes = Escapes { facts };
    let at_block_ends = dataflow::solve(cfg, &mut escapes);

    let mut findings = Vec::new();
    for in_block in suspects.chunk_by(|&a, &b| cfg.block_of(a) == cfg.block_of(b)) {
        let block = cfg.block_of(in_block[0]);
        let mut escaping = at_block_ends[block];
        for at in cfg.blocks[block].insts.iter().rev() {
            let inst = &kernel.insts[at];
            let is_suspect = in_block.binary_search(&at).is_ok();
            if is_suspect && (inst.defs() & escaping).is_empty() {
                findings.push(Finding::new(at, Detail::DeadWrite));
            }
            escapes.step_back(inst, &mut escaping);
        }
    }
    Ok(Outcome::of(findings))
}

/// Whether an instruction runs, and does nothing but compute results for others to read.
fn is_removable(facts: &Facts, at: InstId) -> bool {
    let inst = &facts.kernel.insts[at];
    let runs =
        facts.cfg.block_around(at).reach == Reach::Reachable && inst.guard != Some(Guard::Never);
    let stack_pointer = facts.kernel.target.stack_pointer();
    let has_side_effect = inst.effect != Effect::None
        || inst.flow.ends_block()
        || inst.changes_lanes()
        || inst.writes_reg(Reg::M0)
        || stack_pointer.is_some_and(|pointer| inst.writes_reg(pointer));
    // A self-copy has a finding of its own.
    runs && !has_side_effect && !copies::is_self_copy(inst)
}

/// Finds the registers that escape: those whose values something that liveness cannot see may read.
/// The lattice is sets of registers, which start empty and are joined by union.
struct Escapes<'a> {
    facts: &'a Facts,
}

impl Escapes<'_> {
    /// Turns the registers that escape after `inst` into those that escape before it.
    fn step_back(&self, inst: &Inst, escaping: &mut RegSet) {
        if inst.unit == Unit::Unknown {
            // Its operands may be wider than the registers that it names.
            *escaping = RegSet::ALL;
        } else if inst.changes_lanes() {
            // Lanes that are switched off here keep their values until they come back on.
            *escaping |= self.facts.liveness.live_at_reconvergence;
        } else if inst.guard.is_none() {
            for write in inst.writes() {
                for reg in write.regs() {
                    escaping.remove(reg);
                }
            }
        }
    }
}

impl Dataflow for Escapes<'_> {
    type State = RegSet;
    const DIRECTION: Direction = Direction::Backward;

    fn initial(&self, block: BlockId) -> RegSet {
        if self.facts.cfg.leaves_view(&self.facts.kernel, block) {
            RegSet::ALL
        } else {
            RegSet::EMPTY
        }
    }

    fn transfer(&mut self, block: BlockId, escaping: &mut RegSet) {
        let Facts { kernel, cfg, .. } = self.facts;
        for inst in kernel.insts_in(cfg.blocks[block].insts).iter().rev() {
            self.step_back(inst, escaping);
        }
    }

    fn join(&mut self, _: Edge, output: &RegSet, input: &mut RegSet) -> bool {
        input.grow(output)
    }
}
