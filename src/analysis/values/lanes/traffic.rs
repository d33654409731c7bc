//! Collects the requests that each access makes, and adds up what they cost.

use std::collections::{BTreeMap, BTreeSet};

use super::basis::Basis;
use super::execute::Executor;
use super::launch::SAMPLE;
use super::path::{passing_lanes, pattern_on_detour};
use super::value::Value;
use super::walk::Observer;
use crate::machine::{Cost, Request};
use crate::model::{InstId, Kernel, MemoryAccess, Op, Space, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory {
    Global,
    Shared,
}

/// How far the lanes of a request can be trusted, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// They get here with the samples.
    Sampled,
    /// None gets here with the samples, so all are taken to.
    Assumed,
    /// Loaded data decides which get here, and all are taken to.
    ByData,
}

/// The cost of an access, over the warps and the iterations of its loops that were evaluated.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub reach: Reach,
    requests: u32,
    total: Cost,
    latest: Cost,
    worst: Cost,
    /// The request that wastes the most.
    pub example: Request,
    /// What the addresses rest on, what their differences do, and what the choice of lanes does.
    pub basis: Basis,
    pub pattern: Basis,
    pub lane_basis: Basis,
    /// How far the addresses move from the first request to the next of the same warp.
    pub iteration_step: Option<i32>,
    /// Where a sample scales the stride, the code shows that the waste does not hang on it.
    pub is_waste_shown: bool,
    /// The first lane's address in the first request, and whether a later one was no multiple of a sample away.
    first_address: u32,
    has_unscaled_step: bool,
}

impl Prediction {
    /// The mean sectors or wavefronts of a request.
    pub fn actual(&self) -> f64 {
        f64::from(self.total.actual) / f64::from(self.requests)
    }

    pub fn ideal(&self) -> f64 {
        f64::from(self.total.ideal) / f64::from(self.requests)
    }

    /// Whether it costs well over its ideal.
    pub fn is_wasteful(&self) -> bool {
        /// A row that is not aligned takes 5 sectors for 4, or 3 for 2, which is no cause for alarm.
        const WASTEFUL_FROM: f64 = 1.7;
        self.actual() >= WASTEFUL_FROM * self.ideal()
    }

    /// Whether it is wasteful, and would be with other samples too.
    pub fn is_alarming(&self) -> bool {
        self.is_wasteful() && !self.rests_on_guess() && self.reach != Reach::ByData
    }

    /// A stride that is a parameter may well be one element. In shared memory, any odd one is free.
    pub fn rests_on_guess(&self) -> bool {
        self.pattern.contains(Basis::SCALED) && !self.is_waste_shown
    }

    /// Where a whole warp has one stride, the other warps are assumed to have it too.
    fn holds_for_other_warps(&self) -> bool {
        let addresses = &self.example.addresses;
        let gap = |lane: usize| addresses[lane].wrapping_sub(addresses[lane - 1]);
        self.reach == Reach::Sampled
            && self.example.is_of_all_lanes()
            && (2..addresses.len()).all(|lane| gap(lane) == gap(1))
    }

    /// Takes in one more request, and tells whether it cost something else than the one before.
    fn add(&mut self, other: Prediction, is_first_warp: bool) -> bool {
        if other.reach != self.reach {
            if other.reach < self.reach {
                *self = other;
            }
            return false;
        }
        let is_news = other.latest != self.latest;
        let step = other.first_address.wrapping_sub(self.first_address);
        self.has_unscaled_step |= !step.is_multiple_of(SAMPLE);
        self.iteration_step = self.iteration_step.or(is_first_warp.then_some(step as i32));
        self.requests += 1;
        self.total.actual += other.latest.actual;
        self.total.ideal += other.latest.ideal;
        self.latest = other.latest;
        self.basis |= other.basis;
        self.pattern |= other.pattern;
        self.lane_basis |= other.lane_basis;
        if other.worst.actual * self.worst.ideal > self.worst.actual * other.worst.ideal {
            self.worst = other.worst;
            self.example = other.example;
        }
        is_news
    }
}

/// What has been seen of one access.
#[derive(Default)]
struct Record {
    prediction: Option<Prediction>,
    /// The fewest detours on which its addresses were unknown.
    unknown_from: Option<u32>,
    /// The fewest on which they were known.
    known_from: Option<u32>,
}

impl Record {
    /// One unknown request spoils the figure, unless it lies further from the samples than the known ones.
    fn prediction(&self) -> Option<&Prediction> {
        let is_spoilt = self.unknown_from.is_some() && self.unknown_from <= self.known_from;
        self.prediction.as_ref().filter(|_| !is_spoilt)
    }
}

pub struct Traffic<'a> {
    kernel: &'a Kernel,
    records: BTreeMap<(InstId, Memory), Record>,
    /// The generic accesses that go to local memory.
    pub local: BTreeSet<InstId>,
    /// The only accesses that are still recorded.
    focus: Option<BTreeSet<InstId>>,
    /// Those of them that have had a request which counted towards their means.
    reached: BTreeSet<InstId>,
}

impl<'a> Traffic<'a> {
    pub fn new(kernel: &'a Kernel) -> Traffic<'a> {
        Traffic {
            kernel,
            records: BTreeMap::new(),
            local: BTreeSet::new(),
            focus: None,
            reached: BTreeSet::new(),
        }
    }

    fn alarms(&self) -> impl Iterator<Item = &Prediction> {
        self.records
            .values()
            .filter_map(Record::prediction)
            .filter(|it| {
                // Where no lane of this warp equals a number, those of another may.
                it.is_wasteful()
                    && (it.reach != Reach::ByData || it.lane_basis.contains(Basis::EQUALITY))
                    && !it.pattern.contains(Basis::FIELD | Basis::SCALED)
            })
    }

    /// From now on, records only the accesses that may have another stride in another warp or block,
    /// or of whose stride those may tell more. Tells whether there are any.
    pub fn focus_on_strides_by_position(&mut self) -> bool {
        let mut focus = BTreeSet::new();
        for (&(at, _), record) in &self.records {
            if let Some(it) = record.prediction()
                && (it.pattern.contains(Basis::STRIDE_BY_POSITION)
                    || (it.is_wasteful() && it.rests_on_guess() && !it.has_unscaled_step))
            {
                focus.insert(at);
            }
        }
        !self.focus.insert(focus).is_empty()
    }

    /// Whether each of those has had a request since this was last asked.
    pub fn take_has_reached_focus(&mut self) -> bool {
        self.focus.as_ref() == Some(&std::mem::take(&mut self.reached))
    }

    pub fn has_stride_by_position(&self) -> bool {
        let mut predictions = self.records.values().filter_map(Record::prediction);
        predictions.any(|it| it.pattern.contains(Basis::STRIDE_BY_POSITION))
    }

    pub fn has_doubtful_alarm(&self) -> bool {
        self.alarms().any(|it| !it.holds_for_other_warps())
    }

    /// False while an alarm lies in code that none of the warps so far runs, such as another role's.
    pub fn reaches_every_alarm(&self) -> bool {
        self.alarms().all(|it| it.reach == Reach::Sampled)
    }

    /// The mean of each access so far. They stay the same if the next warp is like those before it.
    pub fn means(&self) -> Vec<Option<(Reach, [f64; 2])>> {
        let mean = |it: &Prediction| (it.reach, [it.actual(), it.ideal()]);
        let predictions = self.records.values().map(Record::prediction);
        predictions.map(|known| known.map(mean)).collect()
    }

    pub fn into_predictions(self) -> BTreeMap<(InstId, Memory), Prediction> {
        let mut predictions = BTreeMap::new();
        for ((at, memory), record) in self.records {
            if record.prediction().is_some()
                && let Some(mut prediction) = record.prediction
            {
                // In `a[row * n + column]`, the column shows that n is the length of a row, and so not 1.
                prediction.is_waste_shown = memory == Memory::Global
                    && prediction.has_unscaled_step
                    && !prediction.pattern.contains(Basis::FIELD);
                predictions.insert((at, memory), prediction);
            }
        }
        predictions
    }

    /// `source` is the global address of a copy, where `access` is its shared side.
    fn record(
        &mut self,
        at: InstId,
        access: &MemoryAccess,
        source: Option<Value>,
        state: &Executor,
    ) -> bool {
        if access.space == Space::Local {
            return false;
        }
        let guard = self.kernel.insts[at].guard;
        let steps = state.run_steps(&access.code, guard);
        let address = state.input(access.address, guard, &steps);
        let enabled = state.input(access.enabled, guard, &steps);
        let unused = Value::uniform(0, Basis::empty());
        let passes = Value::apply(Op::AND, &state.guard_value(guard), &enabled, &unused);

        let mut detours = state.path.assumptions();
        let mut lane_basis = passes.pattern;
        let mut active = passing_lanes(state.path.lanes, &passes, true);
        if active == 0 {
            active = state.path.lanes;
            detours += 1;
            lane_basis = pattern_on_detour(lane_basis);
        }
        lane_basis |= state.path.lane_basis();

        let space = state.space_of(access, guard);
        let memory = match space {
            Some(Space::Shared) => Memory::Shared,
            Some(Space::Global) | None => Memory::Global,
            Some(_) => {
                self.local.insert(at);
                return false;
            }
        };
        let record = self.records.entry((at, memory)).or_default();
        let is_known = address.is_known() && space.is_some();
        let fewest = if is_known {
            &mut record.known_from
        } else {
            &mut record.unknown_from
        };
        *fewest = Some(fewest.map_or(detours, |earlier| earlier.min(detours)));
        if !is_known {
            return false;
        }

        let mut request = state.request(access, &address, active);
        request.sources = source
            .as_ref()
            .map(|it| it.numbers(state.path.width).into());
        // Only whether a row's length is a whole cache line matters, which any sample stands for.
        let source_pattern = source.map_or(Basis::empty(), |it| it.pattern - Basis::SCALED);
        let mut cost = match memory {
            Memory::Global => request.sectors(),
            Memory::Shared => request.wavefronts(),
        };
        // The second access of AMD's `ds_read2` is a fixed distance away, so it conflicts as the first does.
        if let [first, second] = state.formulas.memory_accesses(at)
            && first.space == second.space
        {
            cost = Cost {
                actual: 2 * cost.actual,
                ideal: 2 * cost.ideal,
            };
        }
        if cost.ideal == 0 {
            return false;
        }
        let prediction = Prediction {
            reach: if lane_basis.contains(Basis::DATA) {
                Reach::ByData
            } else if detours > 0 {
                Reach::Assumed
            } else {
                Reach::Sampled
            },
            requests: 1,
            total: cost,
            latest: cost,
            worst: cost,
            iteration_step: None,
            is_waste_shown: false,
            first_address: request.addresses[active.trailing_zeros() as usize],
            has_unscaled_step: false,
            example: request,
            basis: address.basis,
            pattern: address.pattern | source_pattern,
            lane_basis,
        };
        match &mut record.prediction {
            Some(earlier) => {
                if self.focus.is_some() && prediction.reach <= earlier.reach {
                    self.reached.insert(at);
                }
                earlier.add(prediction, state.is_first_warp())
            }
            None => {
                record.prediction = Some(prediction);
                false
            }
        }
    }
}

impl Observer for Traffic<'_> {
    fn observe(&mut self, at: InstId, state: &Executor) -> bool {
        let inst = &self.kernel.insts[at];
        if inst.unit != Unit::Memory || self.focus.as_ref().is_some_and(|it| !it.contains(&at)) {
            return false;
        }
        match state.formulas.memory_accesses(at) {
            [only] => self.record(at, only, None, state),
            [first, second] if first.space == second.space => self.record(at, first, None, state),
            [target, source] => {
                let address = Some(state.address(source, inst.guard)).filter(Value::is_known);
                let is_news = self.record(at, target, address, state);
                self.record(at, source, None, state) || is_news
            }
            _ => false,
        }
    }
}
