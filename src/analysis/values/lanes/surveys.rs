//! Closer looks at the lanes, which only some rules need: every request of a block, and where a warp splits.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::basis::Basis;
use super::execute::Executor;
use super::launch::{Warp, evaluated_block, warps_in};
use super::path::passing_lanes;
use super::slice::{Seeds, Slice};
use super::walk::{Observer, Route};
use crate::analysis::facts::Facts;
use crate::isa::{self, Duty};
use crate::machine::Request;
use crate::model::{
    FlowKind, InstId, Kernel, LaneNumbers, LaneSet, MemoryAccess, Space, Unit, lanes_in,
};

/// The top byte of a shared address names a block of the cluster.
const CLUSTER_STRIDE: u32 = 1 << 24;
const MOST_SHARED_BYTES: u32 = 1 << 19;

/// What the warps of the first block ask of one memory, in the iterations that were evaluated.
#[derive(Default)]
pub struct Requests {
    /// Each with its warp. A warp's equal requests are there once.
    pub by_access: BTreeMap<InstId, Vec<(u32, Request)>>,
    /// The accesses whose addresses rest on data, or on a sample that scales them.
    pub uncertain: BTreeSet<InstId>,
}

impl Requests {
    pub fn of(facts: &Facts, space: Space) -> Requests {
        let mut recorder = Recorder {
            kernel: &facts.kernel,
            space,
            warp: 0,
            seen: FxHashSet::default(),
            requests: Requests::default(),
            assumed: BTreeMap::new(),
        };
        if let Some(block) = evaluated_block(facts) {
            let route = Route::of(facts, Slice::for_addresses(facts));
            for warp in 0..warps_in(&facts.kernel, block) {
                recorder.warp = warp;
                recorder.seen.clear();
                route.walk(&Warp::new(&facts.kernel, block, warp, 0), &mut recorder);
            }
        }
        for (at, assumed) in recorder.assumed {
            recorder.requests.by_access.entry(at).or_insert(assumed);
        }
        recorder.requests
    }
}

struct Recorder<'a> {
    kernel: &'a Kernel,
    space: Space,
    warp: u32,
    seen: FxHashSet<(InstId, bool, LaneSet, LaneNumbers)>,
    requests: Requests,
    /// Those of lanes that do not come with these samples. They count only for an access to which none does.
    assumed: BTreeMap<InstId, Vec<(u32, Request)>>,
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, at: InstId, state: &Executor) -> bool {
        let inst = &self.kernel.insts[at];
        if inst.unit != Unit::Memory {
            return false;
        }
        let mut is_news = false;
        for access in state.formulas.memory_accesses(at) {
            if state.space_of(access, inst.guard) == Some(self.space) {
                is_news |= self.record(at, access, state);
            }
        }
        is_news
    }
}

impl Recorder<'_> {
    fn record(&mut self, at: InstId, access: &MemoryAccess, state: &Executor) -> bool {
        let inst = &self.kernel.insts[at];
        let address = state.address(access, inst.guard);
        if !address.is_known() || address.pattern.contains(Basis::SCALED) {
            self.requests.uncertain.insert(at);
        }
        let active = passing_lanes(state.path.lanes, &state.guard_value(inst.guard), true);
        let is_assumed = state.path.assumptions() > 0;
        if !address.is_known()
            || active == 0
            || (is_assumed && self.warp > 0 && self.assumed.contains_key(&at))
        {
            return false;
        }
        // The condition that keeps those lanes out may be what keeps the index within the array.
        let is_outside = |lane: usize| address.in_lane(lane) % CLUSTER_STRIDE > MOST_SHARED_BYTES;
        if is_assumed && self.space == Space::Shared && lanes_in(active).any(is_outside) {
            return false;
        }
        let request = state.request(access, &address, active);
        let is_new = self
            .seen
            .insert((at, is_assumed, active, request.addresses.clone()));
        if is_new {
            let requests = match is_assumed {
                true => &mut self.assumed,
                false => &mut self.requests.by_access,
            };
            requests.entry(at).or_default().push((self.warp, request));
        }
        is_new && self.space == Space::Shared
    }
}

/// Where the lanes of the first warp go different ways by their indices alone.
#[derive(Default)]
pub struct Splits {
    /// For each branch that the whole warp comes to, the lanes that take it.
    pub branches: BTreeMap<InstId, u32>,
    /// For each load of a constant, how many different indices the lanes have; `None` where data decides.
    pub constants: BTreeMap<InstId, Option<u32>>,
    /// Some exit compares a parameter with an index that all lanes share, or with one that they do not.
    pub has_exit_by_warp: bool,
    pub has_exit_by_lane: bool,
}

impl Splits {
    pub fn of(facts: &Facts) -> Splits {
        let mut search = SplitSearch {
            kernel: &facts.kernel,
            splits: Splits::default(),
        };
        if let Some(block) = evaluated_block(facts) {
            let route = Route::of(facts, Slice::of(facts, Seeds::All));
            route.walk(&Warp::new(&facts.kernel, block, 0, 0), &mut search);
        }
        search.splits
    }
}

struct SplitSearch<'a> {
    kernel: &'a Kernel,
    splits: Splits,
}

impl Observer for SplitSearch<'_> {
    fn observe(&mut self, at: InstId, state: &Executor) -> bool {
        let inst = &self.kernel.insts[at];
        if inst.flow.conditional
            && state.path.lanes == LaneSet::from(u32::MAX)
            && state.path.detours == 0
        {
            let condition = state.branch_condition(at);
            if inst.flow.kind == FlowKind::Exit && condition.basis.contains(Basis::POSITION) {
                let is_by_lane = condition.pattern.intersects(Basis::SAMPLES);
                self.splits.has_exit_by_lane |= is_by_lane;
                self.splits.has_exit_by_warp |=
                    !is_by_lane && condition.basis.intersects(Basis::SAMPLES);
            }
            if condition.varies() && !condition.basis.intersects(Basis::SAMPLES | Basis::DATA) {
                self.splits
                    .branches
                    .entry(at)
                    .or_insert(condition.true_lanes() as u32);
            }
        } else if inst.unit == Unit::Memory
            && let Some(Duty::LoadConstant { index }) = isa::duty(inst)
        {
            let index = state.input(index, inst.guard, &Default::default());
            let different: BTreeSet<u32> = lanes_in(state.path.lanes)
                .map(|it| index.in_lane(it))
                .collect();
            if !index.is_known() || different.len() > 1 {
                self.splits
                    .constants
                    .entry(at)
                    .or_insert(index.is_known().then_some(different.len() as u32));
            }
        }
        false
    }
}
