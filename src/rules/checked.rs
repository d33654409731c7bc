//! Runs the rules on a kernel, and keeps what they found with how much they covered.

use std::cmp::Reverse;
use std::ops::Deref;
use std::sync::Arc;

use super::context::{Context, loop_weight};
use super::coverage::{Coverage, Doubt, Gap};
use super::finding::{Finding, FindingKind};
use super::prices;
use super::rule::{Outcome, Rank, Skipped};
use crate::analysis::Analysis;
use crate::estimate::{Baseline, Estimate, Given, Launch, Model, NoEstimate, Scenario, Totals};
use crate::model::{Caveat, IdRange, InstId, Kernel};

/// Under these, code is missing between the instructions that were read, and it may hold anything.
const HINDER_EVERY_RULE: [Caveat; 4] = [
    Caveat::Undecoded,
    Caveat::UndecodedByLlvm,
    Caveat::Gap,
    Caveat::SkippedAddresses,
];

/// An analysed kernel with its findings.
#[derive(Clone, Debug)]
pub struct Checked {
    pub analysis: Arc<Analysis>,
    /// In address order.
    pub findings: Vec<Finding>,
    /// Of each rule that was run, the gravest first.
    pub coverage: Vec<(FindingKind, Coverage)>,
}

/// Lets a `&Checked` stand for its `&Analysis`.
impl Deref for Checked {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        &self.analysis
    }
}

impl Checked {
    pub fn of(kernel: Kernel) -> Checked {
        Checked::of_analysis(Analysis::of(kernel).into())
    }

    pub fn of_analysis(analysis: Arc<Analysis>) -> Checked {
        Checked::down_to(Rank::Leftover, analysis)
    }

    /// Quicker, for a table of figures, which does not count the compiler's leftovers.
    pub fn without_leftovers(kernel: Kernel) -> Checked {
        Checked::down_to(Rank::Cost, Analysis::of(kernel).into())
    }

    /// Runs no rule of a lower rank.
    pub fn down_to(lowest: Rank, analysis: Arc<Analysis>) -> Checked {
        let mut checked = Checked {
            analysis: analysis.clone(),
            findings: Vec::new(),
            coverage: Vec::new(),
        };
        checked.run_again(&Context::of(&analysis, None), |kind| kind.rank() <= lowest);
        checked
    }

    /// The same kernel with a price on each cost, and with the kinds that only a price tells from healthy code.
    /// It simulates only if there is a cost to price. Where there can be no estimate, nothing changes.
    pub fn priced(&self, given: &Given) -> Checked {
        let Ok(mut priced) = self.with_all_costs(given) else {
            return self.clone();
        };
        if !priced
            .findings
            .iter()
            .any(|it| it.kind().rank() == Rank::Cost)
        {
            return priced;
        }
        priced
            .set_prices(given, |_| ())
            .map_or_else(|_| self.clone(), |_| priced)
    }

    /// The same with the estimate, which comes from the same simulation.
    pub fn estimated(&self, given: &Given) -> Result<(Checked, Estimate), NoEstimate> {
        let mut priced = self.with_all_costs(given)?;
        let estimate = priced.set_prices(given, |totals| totals.estimate())?;
        Ok((priced, estimate))
    }

    fn with_all_costs(&self, given: &Given) -> Result<Checked, NoEstimate> {
        let launch = Launch::as_given(&self.analysis, given)?;
        let mut checked = self.clone();
        checked.run_again(&Context::of(&self.analysis, Some(&launch)), |kind| {
            kind.rank() == Rank::Cost
        });
        Ok(checked)
    }

    /// Gives what `read` makes of the simulation of the code as it is.
    fn set_prices<T>(&mut self, given: &Given, read: fn(&Totals) -> T) -> Result<T, NoEstimate> {
        let model = Model::of(&self.analysis, given)?;
        let baseline = Baseline::of(&model, Scenario::AsLaunched);
        prices::set(&self.analysis, &mut self.findings, &model, &baseline);
        Ok(read(&baseline.totals))
    }

    fn run_again(&mut self, context: &Context, is_wanted: impl Fn(FindingKind) -> bool) {
        self.findings.retain(|it| !is_wanted(it.kind()));
        self.coverage.retain(|&(kind, _)| !is_wanted(kind));
        for kind in FindingKind::all().filter(|&kind| is_wanted(kind)) {
            let covered = match run(kind, context) {
                Ok(outcome) => {
                    self.findings.extend(outcome.findings);
                    if outcome.gaps.is_empty() {
                        Coverage::Full
                    } else {
                        Coverage::Partial(outcome.gaps)
                    }
                }
                Err(skipped) => skipped.into(),
            };
            self.coverage.push((kind, covered));
        }
        self.findings
            .sort_by_key(|finding| (finding.at, finding.kind()));
        self.coverage.sort_by_key(|&(kind, _)| kind);
    }

    /// The rules that may have missed a finding.
    pub fn unchecked(&self) -> impl Iterator<Item = (FindingKind, &Coverage)> {
        let coverage = self.coverage.iter();
        coverage
            .filter(|(_, coverage)| !coverage.gaps().is_empty())
            .map(|(kind, coverage)| (*kind, coverage))
    }

    /// Whether a rule was run, in full or in part.
    pub fn was_checked(&self, kind: FindingKind) -> bool {
        let mut coverage = self.coverage.iter();
        coverage.any(|(run, coverage)| *run == kind && !matches!(coverage, Coverage::NotChecked(_)))
    }

    /// Whether a finding is shown without being asked for. A debug build is full of waste by
    /// design, so of its costs only the spills are.
    pub fn is_notable(&self, finding: &Finding) -> bool {
        match finding.kind().rank() {
            _ if self
                .kernel
                .resources
                .allowed
                .contains(&finding.kind().name()) =>
            {
                false
            }
            Rank::Fault => true,
            Rank::Cost if finding.is_minor() => false,
            Rank::Cost => self.debug_build.is_none() || finding.kind() == FindingKind::Spill,
            Rank::Leftover => false,
        }
    }

    pub fn notable_count(&self) -> usize {
        self.findings
            .iter()
            .filter(|it| self.is_notable(it))
            .count()
    }

    /// Every finding by its rank, and within that the costliest first.
    pub fn ranked_findings(&self) -> Vec<&Finding> {
        let mut ranked: Vec<&Finding> = self.findings.iter().collect();
        // Spills are found one at a time, and go together.
        let spills = self
            .findings
            .iter()
            .filter(|it| it.kind() == FindingKind::Spill);
        let of_all_spills: f64 = spills.filter_map(|it| it.cycles).sum();
        ranked.sort_by_cached_key(|finding| {
            let cycles = finding
                .cycles
                .unwrap_or_else(|| loop_weight(self, finding.at));
            let of_cause = if finding.kind() == FindingKind::Spill {
                of_all_spills
            } else {
                cycles
            };
            (
                finding.kind().rank(),
                finding.is_minor(),
                Reverse(finding.price.map(|it| (it.saving * 1e6) as u64)),
                Reverse((of_cause as u64, cycles as u64)),
                finding.kind(),
            )
        });
        ranked
    }

    pub fn findings_in(&self, insts: IdRange<InstId>) -> &[Finding] {
        let count_before = |at: InstId| self.findings.partition_point(|finding| finding.at < at);
        &self.findings[count_before(insts.start)..count_before(insts.end)]
    }
}

/// Runs one rule, and adds the gaps that follow from the input.
fn run(kind: FindingKind, context: &Context) -> Result<Outcome, Skipped> {
    let rule = kind.rule();
    let caveats = &context.analysis.kernel.caveats;
    let is_about_unknown_code = kind == FindingKind::UnknownInstruction;
    if !is_about_unknown_code && let Some(caveat) = too_little_was_read(kind, context) {
        return Err(Gap::Caveat(caveat).into());
    }
    let mut outcome = (rule.check)(context)?;
    for finding in &mut outcome.findings {
        finding.line = finding
            .line
            .take()
            .or_else(|| context.line_of(finding.at).cloned());
    }
    let hindrances = HINDER_EVERY_RULE.iter().chain(rule.hindered_by);
    let present = hindrances.filter(|caveat| caveats.contains(caveat));
    outcome.gaps.splice(..0, present.copied().map(Gap::Caveat));
    if !is_about_unknown_code {
        outcome.doubt(Doubt::UnknownInstruction, context.unknown.iter().copied());
    }
    Ok(outcome)
}

/// The caveat under which a rule's findings could not be trusted.
fn too_little_was_read(kind: FindingKind, context: &Context) -> Option<Caveat> {
    let kernel = &context.analysis.kernel;
    if kernel.caveats.contains(&Caveat::UndecodedByLlvm) {
        // The instructions after such a word may be misread, since its length is not known. Waits
        // are safe from that, as nothing counts as in flight after it.
        (kind != FindingKind::MissingWait).then_some(Caveat::UndecodedByLlvm)
    } else {
        (context.undecoded.len() == kernel.insts.len() && !kernel.insts.is_empty())
            .then_some(Caveat::Undecoded)
    }
}
