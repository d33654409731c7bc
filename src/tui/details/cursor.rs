//! All that there is to say about the cursor's instruction.

use std::cell::OnceCell;

use super::{lanes, mbarriers, measured, registers, schedule};
use crate::analysis::Analysis;
use crate::analysis::schedule::swaps::window::{self, Dependence};
use crate::analysis::values::lanes::Samples;
use crate::diff::Change;
use crate::explain::movement::Movement;
use crate::explain::waits::WaitLinks;
use crate::isa;
use crate::model::{CounterSet, IdRange, InstId, Kernel, Reg, RegSet};
use crate::rules::{Finding, FindingKind};
use crate::session::{Analysed, Comparison};
use crate::theme::Role;
use crate::tui::text::{Styled, styled};
use crate::words;

/// What the details depend on, apart from the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selection {
    pub cursor: InstId,
    pub mark: Option<InstId>,
    pub picked: Option<Reg>,
    pub shows_pairs: bool,
}

/// The registers and counters that keep the cursor's instruction and the marked one in order.
#[derive(Clone, Copy, Debug)]
pub struct Culprits {
    pub regs: RegSet,
    pub counters: CounterSet,
}

#[derive(Debug, Default)]
pub struct CursorDetails {
    /// What these details were worked out for.
    pub selection: Option<Selection>,
    pub links: WaitLinks,
    /// Known only while pairs are shown.
    pub movement: Option<Movement>,
    /// What keeps the cursor's instruction and the marked one from trading places.
    dependences: Vec<Dependence>,
    /// Answers to what the user asked for come first, since there may be no room for the rest.
    pub sentences: Vec<Styled>,
}

impl CursorDetails {
    pub fn of(
        kernel: &Analysed,
        comparison: Option<&Comparison>,
        selection: Selection,
        samples: &OnceCell<Samples>,
    ) -> CursorDetails {
        let analysis = kernel.analysis();
        let at = selection.cursor;
        let mut details = CursorDetails {
            selection: Some(selection),
            links: WaitLinks::of(analysis, at),
            ..CursorDetails::default()
        };
        if let Some(mark) = selection.mark {
            details.add_verdict(analysis, at, mark);
        }
        if let Some(reg) = selection.picked {
            let live_range = registers::live_range(analysis, at, reg);
            details.sentences.push(live_range);
            let samples = samples.get_or_init(|| Samples::of(analysis));
            let spread = words::lanes::register(analysis, samples, at, reg);
            details
                .sentences
                .extend(spread.map(|it| styled(Role::Accent, it)));
        }
        if selection.shows_pairs {
            details.add_movement(analysis, at);
        }
        details.add_description(kernel, comparison, at);
        details
    }

    fn add_verdict(&mut self, analysis: &Analysis, at: InstId, mark: InstId) {
        if at == mark {
            let hint = "Marked. Move to another instruction to judge the two.";
            self.sentences.push(styled(Role::Accent, hint));
            return;
        }
        let verdict = window::judge(analysis, at, mark);
        let sentences = schedule::verdict(&analysis.kernel, mark, &verdict);
        self.sentences.extend(sentences);
        self.dependences = schedule::dependences_of(&verdict).to_vec();
    }

    fn add_movement(&mut self, analysis: &Analysis, at: InstId) {
        let movement = Movement::of(analysis, at);
        let sentence = schedule::movement(&analysis.kernel, &movement);
        self.sentences.push(sentence);
        if let Some(pair) = analysis.pair_at(at) {
            self.sentences.push(schedule::pair(analysis, pair));
        }
        self.movement = Some(movement);
    }

    /// Adds what is said of every instruction, whatever the user has selected.
    fn add_description(
        &mut self,
        analysed: &Analysed,
        comparison: Option<&Comparison>,
        at: InstId,
    ) {
        let analysis = analysed.analysis();
        let kernel = &analysis.kernel;
        let sentences = &mut self.sentences;
        let findings = analysis.findings_in(IdRange::single(at));
        for finding in findings {
            sentences.push(describe_finding(analysis, finding));
        }
        let access_kinds = [
            FindingKind::UncoalescedAccess,
            FindingKind::SharedBankConflict,
        ];
        let is_told = findings.iter().any(|it| access_kinds.contains(&it.kind()));
        if let Some(measured) = analysed.heat().filter(|it| it.is_worth_telling(at)) {
            sentences.extend(measured::of_instruction(analysis, measured, at));
        }
        sentences.extend(lanes::sentences(analysis, at, is_told));
        sentences.push(styled(Role::Text, isa::explain(kernel, at).join(" ")));
        sentences.extend(words::lanes::branch(analysis, at).map(|it| styled(Role::Text, it)));
        sentences.extend(mbarriers::sentence(analysis, at));
        sentences.extend(schedule::waits(kernel, at, &self.links));
        if let Some(comparison) = comparison
            && let Some(change) = describe_change(comparison, at)
        {
            sentences.push(styled(Role::Warning, change));
        }
        if findings.is_empty()
            && let Some(purpose) = words::copies::purpose(analysis, at)
        {
            sentences.push(styled(Role::Text, purpose));
        }
        sentences.extend(registers::reuse(kernel, at));
        sentences.extend(describe_source(kernel, at));
    }

    /// The dependences that have an end among some instructions.
    fn dependences_in(&self, insts: IdRange<InstId>) -> impl Iterator<Item = &Dependence> {
        let dependences = self.dependences.iter();
        dependences.filter(move |it| insts.contains(it.earlier) || insts.contains(it.later))
    }

    pub fn has_dependence_in(&self, insts: IdRange<InstId>) -> bool {
        self.dependences_in(insts).next().is_some()
    }

    pub fn culprits_in(&self, insts: IdRange<InstId>) -> Culprits {
        let mut regs = RegSet::EMPTY;
        let mut counters = CounterSet::EMPTY;
        for dependence in self.dependences_in(insts) {
            regs |= dependence.regs();
            counters |= dependence.counters();
        }
        Culprits { regs, counters }
    }
}

fn describe_finding(analysis: &Analysis, finding: &Finding) -> Styled {
    let role = if finding.kind().is_fault() {
        Role::Fault
    } else if finding.is_minor() {
        Role::Dim
    } else {
        Role::Warning
    };
    let message = words::findings::fix_first(analysis, finding);
    let price = words::findings::price(finding).map_or(String::new(), |it| format!(", {it}"));
    styled(
        role,
        format!("{}{price}: {message}.", finding.kind().name()),
    )
}

/// How an instruction differs from the baseline, if it does in more than its registers' names.
fn describe_change(comparison: &Comparison, at: InstId) -> Option<String> {
    let row = comparison.diff.rows[comparison.diff.row_of_new(at)?];
    let verb = match row.change {
        Change::Same | Change::Renamed | Change::Removed => return None,
        Change::Added => return Some("Added in this build.".into()),
        Change::Control => return Some("Only its control codes have changed.".into()),
        Change::Moved => "Moved",
        Change::Changed => "Changed",
    };
    let old_kernel = &comparison.old.analysis().kernel;
    let old = row.old?;
    let text = isa::shown_text(old_kernel, old);
    let addr = old_kernel.addr_text(old);
    Some(format!("{verb}; it was {text} at {addr}."))
}

/// `From reduce.h:12, inlined at k.cu:40.`
fn describe_source(kernel: &Kernel, at: InstId) -> Option<Styled> {
    let chain = kernel.source_of(at);
    if chain.is_empty() {
        return None;
    }
    let lines: Vec<String> = chain.iter().map(ToString::to_string).collect();
    let text = format!("From {}.", lines.join(", inlined at "));
    Some(styled(Role::Dim, text))
}
