//! A kernel with all that has to be known before it is shown.

use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;

use crate::analysis::Analysis;
use crate::diff::Diff;
use crate::diff::loops::{self, LoopChange};
use crate::estimate::{Change, Estimate, Given, NoEstimate};
use crate::explain::cost_change::CostChange;
use crate::explain::estimated;
use crate::explain::figures::Figures;
use crate::explain::mix::Mixes;
use crate::explain::outline::Tree;
use crate::explain::overview::{self, Worst};
use crate::explain::profile::change::{MeasuredChange, Side};
use crate::explain::profile::hot::Measured;
use crate::explain::verdict::Performance;
use crate::explain::{peak, ptx};
use crate::interrupt;
use crate::load::Entry;
use crate::model::timeline::Timeline;
use crate::model::{Extent, Kernel, LoopId, Profile, short_name};
use crate::rules::{Checked, FindingKind};

#[derive(Clone, Debug)]
pub struct Analysed {
    pub entry: Arc<Entry>,
    /// Demangled, without its parameters.
    pub short_name: String,
    /// Shared by all profiles of the kernel. Its costs have no prices.
    pub(super) unpriced: Arc<Checked>,
    pub mixes: Mixes,
    pub outline: Arc<Tree>,
    pub figures: Figures,
    pub virtual_registers: Option<usize>,
    pub budgets: Vec<u32>,
    pub peak_values: Vec<peak::Value>,
    /// Only these two depend on the entry's recording.
    pub measured: Option<Arc<Measured>>,
    pub(super) worst: Vec<Worst>,
    /// Filled in by a later job, so that nothing waits for it.
    pub(super) estimated: Arc<OnceLock<Estimated>>,
    /// Later still, so that the verdict does not wait for the prices.
    pub(super) priced: Arc<OnceLock<Priced>>,
}

#[derive(Debug)]
pub struct Priced {
    checked: Checked,
    notable_count: usize,
    worst: Vec<Worst>,
}

#[derive(Debug)]
pub struct Estimated {
    result: Result<Estimate, NoEstimate>,
    /// Its samples, where no profile has real ones.
    heat: Option<Measured>,
}

/// Does now what an analysis otherwise does on first use, so that no key has to wait for it.
fn work_out_all(analysis: &Analysis) {
    analysis.roles();
    analysis.frames();
    analysis.mbarriers();
    analysis.tensor_memory();
    analysis.spills.partners(&analysis.kernel, &analysis.cfg);
    if let Some(any_loop) = analysis.loops.all.indices().next() {
        analysis.bound(any_loop);
    }
}

impl Analysed {
    pub fn of(entry: Arc<Entry>, kernel: Kernel, profile: Option<Arc<Profile>>) -> Analysed {
        let analysis = Arc::new(Analysis::with_pairs(kernel, profile.as_deref()));
        let mut peak_values = Vec::new();
        let aside = || {
            peak_values = peak::values(&analysis, analysis.liveness.peak_at);
            work_out_all(&analysis);
        };
        let analysis = interrupt::join(aside, || Checked::of_analysis(analysis.clone()));
        // These take too long, so they come with the prices.
        analysis.put_off_fixes();
        let measured = profile.map(|it| Arc::new(Measured::of(&analysis, it)));
        Analysed {
            worst: overview::worst(
                &analysis,
                measured.as_deref(),
                &Performance::of(entry.recording.as_deref(), None),
            ),
            measured,
            estimated: Arc::default(),
            short_name: short_name(&entry.name),
            entry,
            virtual_registers: ptx::virtual_registers(&analysis.kernel),
            budgets: peak::budgets(&analysis),
            peak_values,
            mixes: Mixes::of(&analysis),
            outline: Arc::new(Tree::of(&analysis)),
            figures: Figures::of(&analysis),
            priced: Arc::default(),
            unpriced: Arc::new(analysis),
        }
    }

    /// The same kernel with the profile of `entry`. Nothing is analysed again.
    pub(super) fn with_profile(
        &self,
        entry: Arc<Entry>,
        profile: Option<Arc<Profile>>,
    ) -> Analysed {
        debug_assert_eq!(entry.key, self.entry.key);
        let measured = profile.map(|it| Arc::new(Measured::of(&self.unpriced, it)));
        Analysed {
            worst: overview::worst(
                &self.unpriced,
                measured.as_deref(),
                &Performance::of(entry.recording.as_deref(), None),
            ),
            measured,
            entry,
            estimated: Arc::default(),
            priced: Arc::default(),
            ..self.clone()
        }
    }

    /// With prices, once they are there.
    pub fn analysis(&self) -> &Checked {
        self.priced.get().map_or(&self.unpriced, |it| &it.checked)
    }

    pub fn worst(&self) -> &[Worst] {
        self.priced.get().map_or(&self.worst, |it| &it.worst)
    }

    pub fn performance(&self) -> Performance<'_> {
        Performance::of(
            self.entry.recording.as_deref(),
            self.estimate().and_then(Result::ok),
        )
    }

    pub fn is_priced(&self) -> bool {
        self.priced.get().is_some()
    }

    pub fn notable_count(&self) -> Option<usize> {
        let unpriced = self.figures.findings?;
        Some(self.priced.get().map_or(unpriced, |it| it.notable_count))
    }

    fn given(&self) -> Given<'_> {
        estimated::given(self.entry.recording.as_deref(), self.profile())
    }

    pub(super) fn work_out_prices(&self) -> Priced {
        let checked = self.unpriced.priced(&self.given());
        let mut findings = checked.findings.iter();
        if let Some(conflict) = findings.find(|it| it.kind() == FindingKind::SharedBankConflict) {
            checked.shared_array_of(conflict.at);
        }
        Priced {
            worst: overview::worst(&checked, self.measured(), &self.performance()),
            notable_count: checked.notable_count(),
            checked,
        }
    }

    pub fn profile(&self) -> Option<&Profile> {
        Some(&self.measured()?.profile)
    }

    pub fn measured(&self) -> Option<&Measured> {
        self.measured.as_deref()
    }

    /// The samples of a profile or, once they are there, those of the estimate.
    pub fn heat(&self) -> Option<&Measured> {
        self.measured()
            .or_else(|| self.estimated.get()?.heat.as_ref())
    }

    /// `None` while it is being worked out.
    pub fn estimate(&self) -> Option<Result<&Estimate, NoEstimate>> {
        Some(self.estimated.get()?.result.as_ref().map_err(|&why| why))
    }

    /// That of a thread trace, and else of the estimate. `None` while that is being worked out.
    pub fn timeline(&self) -> Option<Result<&Timeline, NoEstimate>> {
        match self.profile().and_then(|it| it.waves.as_deref()) {
            Some(traced) => Some(Ok(traced)),
            None => Some(self.estimate()?.map(|it| &*it.timeline)),
        }
    }

    /// What the estimates say of the step from an older build to this one.
    pub fn change_since(&self, old: &Analysed) -> Option<Change> {
        Some(Change::between(
            old.estimate()?.ok()?,
            self.estimate()?.ok()?,
        ))
    }

    pub(super) fn work_out_estimate(&self) -> Estimated {
        let result = Estimate::of(&self.unpriced, &self.given());
        let lacking_profile = result.as_ref().ok().filter(|_| self.measured.is_none());
        Estimated {
            heat: lacking_profile.map(|it| Measured::estimated(&self.unpriced, it)),
            result,
        }
    }

    fn as_side(&self) -> Side<'_> {
        Side::of(self.entry.recording.as_deref(), self.measured())
    }

    /// False where the file ends before the kernel does, or holds only an excerpt.
    pub(super) fn is_whole(&self) -> bool {
        self.unpriced.kernel.extent == Extent::Whole
    }
}

/// How a kernel differs from an older one.
#[derive(Debug)]
pub struct Comparison {
    pub old: Arc<Analysed>,
    pub diff: Diff,
    pub loops: IndexVec<LoopId, LoopChange>,
    pub measured: MeasuredChange,
    /// Before both have their prices, and after.
    costs: [OnceLock<CostChange>; 2],
}

impl Comparison {
    pub(super) fn of(old: Arc<Analysed>, new: &Analysed) -> Arc<Comparison> {
        let diff = Diff::of(&old.unpriced, &new.unpriced);
        let loops = loops::changes(&old.unpriced, &new.unpriced, &diff);
        let measured = MeasuredChange::between(old.as_side(), new.as_side());
        Arc::new(Comparison {
            old,
            diff,
            loops,
            measured,
            costs: Default::default(),
        })
    }

    /// The costs that came or went, counted in the same way for both builds.
    pub fn costs(&self, new: &Analysed) -> &CostChange {
        if self.old.is_priced() && new.is_priced() {
            self.costs[1].get_or_init(|| CostChange::between(self.old.analysis(), new.analysis()))
        } else {
            self.costs[0].get_or_init(|| CostChange {
                kinds: Vec::new(),
                ..CostChange::between(&self.old.unpriced, &new.unpriced)
            })
        }
    }
}

/// A kernel that is ready to go on the screen.
pub struct Shown {
    pub kernel: Arc<Analysed>,
    /// The comparison with its baseline.
    pub comparison: Option<Arc<Comparison>>,
    /// The comparison with the kernel that it replaces in the view, which tells where to carry
    /// the cursor.
    pub carry: Option<Arc<Comparison>>,
}
