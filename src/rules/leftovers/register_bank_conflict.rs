//! `register-bank-conflict`.

use smallvec::SmallVec;

use crate::analysis::schedule::reuse::ReuseCache;
use crate::model::{Caveat, Generation, Inst, Reg, Target, Unit};
use crate::rules::context::Context;
use crate::rules::coverage::Gap;
use crate::rules::finding::{Detail, Finding};
use crate::rules::rule::{Example, Help, Language, Outcome, Rank, Rule, Skipped};

pub static RULE: Rule = Rule {
    name: "register-bank-conflict",
    rank: Rank::Leftover,
    help: Help {
        summary: "After reuse, more sources come from one register bank than it gives in a cycle.",
        advice: "From sm_70 on, even and odd registers lie in two banks, each of which gives two sources a \
                 cycle. A third source from the same bank can cost a cycle. Move one source to the other \
                 bank, or mark it .reuse in the instruction before.",
        scope: "NVIDIA's chips from sm_30 on.",
        example: Example {
            language: Language::Assembly,
            arch: "sm_86",
            bad: "FFMA R0, R2, R4, R6 ;\nSTS [R8], R0 ;",
            good: "FFMA R0, R2, R5, R6 ;\nSTS [R8], R0 ;",
        },
    },
    hindered_by: &[Caveat::NoArchitecture],
    check,
};

fn check(context: &Context) -> Result<Outcome, Skipped> {
    let kernel = &context.analysis.kernel;
    let target = kernel.target;
    context.require_listed_nvidia_chip()?;
    if target.generation() == Some(Generation::Fermi) {
        return Err(Gap::BeforeSm(30).into());
    }
    let mut findings = Vec::new();
    for block in &context.analysis.cfg.blocks {
        let mut cache = ReuseCache::default();
        for at in block.insts {
            let inst = &kernel.insts[at];
            findings.extend(conflict(target, inst, &cache).map(|detail| Finding::new(at, detail)));
            cache.run(target, inst);
        }
    }
    Ok(Outcome::of(findings))
}

/// The bank from which an instruction needs more registers than it can give at once, if there is one.
fn conflict(target: Target, inst: &Inst, cache: &ReuseCache) -> Option<Detail> {
    if !matches!(inst.unit, Unit::Alu | Unit::Fma | Unit::Half) {
        return None;
    }
    // The different registers that come from the banks, and not from the cache.
    let mut fetched: SmallVec<[Reg; 4]> = SmallVec::new();
    for source in inst.reads() {
        // Wider operands are fetched over several cycles, from each bank in turn.
        let is_fetched = source.slot.is_some() && source.count == 1 && !cache.holds(target, source);
        if is_fetched && !fetched.contains(&source.first) {
            fetched.push(source.first);
        }
    }
    if fetched.len() <= target.reads_per_bank() {
        return None;
    }
    for bank in fetched.iter().filter_map(|&reg| target.bank(reg)) {
        let in_bank = fetched
            .iter()
            .filter(|&&reg| target.bank(reg) == Some(bank));
        if in_bank.clone().count() > target.reads_per_bank() {
            let regs = in_bank.copied().collect();
            return Some(Detail::RegisterBankConflict { regs, bank });
        }
    }
    None
}
