//! How AMD's waves diverge. They do not branch apart: EXEC switches lanes off, and those keep their registers.
//!
//! A path holds its vector registers as the lanes that are on see them. What the others hold waits in a `Region`.

use rustc_hash::FxHashMap;

use super::basis::Basis;
use super::path::{Location, Path, pattern_on_detour};
use super::value::Value;
use crate::isa::{self, MaskChange};
use crate::model::{Inst, InstId, LaneSet, Reg, WARP_LANES};

/// Past this depth, what the lanes that are off hold is forgotten.
const DEEPEST_REGION: usize = 16;

/// The value of EXEC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    /// Where `basis` has `DATA`, these are those for some data.
    pub bits: LaneSet,
    pub basis: Basis,
}

/// Code that runs with fewer lanes than came to it.
#[derive(Clone, Debug)]
pub struct Region {
    opened_at: InstId,
    outside: Mask,
    lanes_outside: LaneSet,
    /// The vector registers of the lanes that are off.
    values_outside: FxHashMap<Location, Value>,
    /// What it rests on which lanes are on.
    pub basis: Basis,
    /// None is on with the samples, so the path goes on with all of them.
    pub is_empty: bool,
}

impl Path {
    fn exec_words(&self) -> impl Iterator<Item = (Location, usize)> + use<> {
        let words = Reg::EXEC.run((self.width / WARP_LANES) as u8);
        words.map(Location::Reg).zip((0..).step_by(WARP_LANES))
    }

    pub fn mask(&self) -> Mask {
        let mut mask = Mask {
            bits: 0,
            basis: Basis::empty(),
        };
        for (place, first_lane) in self.exec_words() {
            let word = self.get(place);
            mask.bits |= LaneSet::from(word.in_lane(0)) << first_lane;
            mask.basis |= word.basis;
        }
        mask
    }

    pub fn set_mask(&mut self, mask: Mask) {
        for (place, first_lane) in self.exec_words() {
            let word = (mask.bits >> first_lane) as u32;
            self.set(place, Value::uniform(word, mask.basis));
        }
    }

    /// Follows an instruction that has written EXEC, which held `before`.
    pub fn switch_lanes(&mut self, at: InstId, inst: &Inst, before: Mask) {
        let mask = self.mask();
        // Two masks that rest on data may have the same bits here and still differ, so the instruction has to tell.
        let is_restoring = match isa::mask_change(inst) {
            MaskChange::Reconverges => true,
            MaskChange::Sets => !mask.basis.contains(Basis::DATA),
            MaskChange::Narrows | MaskChange::OtherSide => false,
        };
        let mut regions = self.regions.iter();
        let restored = regions.rposition(|it| is_restoring && it.outside.bits == mask.bits);
        if let Some(region) = restored.and_then(|it| self.leave_regions_from(it)) {
            return self.set_mask(region.outside);
        }
        let is_new = self.regions.iter().all(|it| it.opened_at != at);
        let opens = match isa::mask_change(inst) {
            MaskChange::Narrows => is_new,
            MaskChange::Sets => {
                // It may add lanes, as well as open a region.
                self.enter_side(Mask {
                    basis: before.basis | mask.basis,
                    bits: before.bits | mask.bits,
                });
                is_new
            }
            MaskChange::Reconverges | MaskChange::OtherSide => false,
        };
        if self.regions.len() == DEEPEST_REGION {
            self.regions
                .iter_mut()
                .for_each(|it| it.values_outside.clear());
        } else if opens || self.regions.is_empty() {
            self.regions.push(Region {
                opened_at: at,
                outside: before,
                lanes_outside: self.lanes,
                values_outside: self.values.clone(),
                basis: Basis::empty(),
                is_empty: false,
            });
        }
        self.enter_side(mask);
    }

    /// Goes on with other lanes of the innermost region that has them all.
    fn enter_side(&mut self, mask: Mask) {
        let on_data = mask.basis.contains(Basis::DATA);
        let holds_all = |it: &Region| on_data || mask.bits & !it.lanes_outside == 0;
        let around = self.regions.iter().rposition(holds_all).unwrap_or(0);
        let Some(mut region) = self.leave_regions_from(around) else {
            return;
        };
        let on = mask.bits & region.lanes_outside;
        region.values_outside = self.values.clone();
        region.is_empty = on == 0 && !on_data;
        region.basis = if region.is_empty {
            pattern_on_detour(mask.basis)
        } else {
            mask.basis
        };
        if on != 0 && !on_data {
            self.lanes = on;
        }
        self.regions.push(region);
    }

    /// Switches on the lanes of those regions again. Gives the outermost.
    fn leave_regions_from(&mut self, first: usize) -> Option<Region> {
        let mut last = None;
        for region in self.regions.split_off(first).into_iter().rev() {
            let on = if region.is_empty { 0 } else { self.lanes };
            // Only `EQUALITY` has made it `DATA`, and it is no less certain that no lane ran the region.
            let basis = if region.is_empty {
                region.basis - Basis::DATA
            } else {
                region.basis
            };
            let was_on = Value::true_in(on, self.width, basis, basis);
            let is_unchanged =
                |place: &Location| place.reg().is_some_and(Reg::is_one_for_all_lanes);
            let mut places: Vec<Location> = self.values.keys().copied().collect();
            places.extend(
                region
                    .values_outside
                    .keys()
                    .filter(|it| !self.values.contains_key(it)),
            );
            for place in places.into_iter().filter(|it| !is_unchanged(it)) {
                let outside = region.values_outside.get(&place).unwrap_or(&Value::UNKNOWN);
                if self.get(place) != outside
                    || outside.basis.contains(Basis::DATA) && !outside.varies()
                {
                    self.set(place, Value::select(&was_on, self.get(place), outside));
                }
            }
            self.lanes = region.lanes_outside;
            last = Some(region);
        }
        last
    }

    /// On a side of a branch that no lane takes, the lanes of an empty region are taken to be on.
    pub(super) fn assume_lanes_are_on(&mut self) {
        if self.regions.last().is_some_and(|it| it.is_empty) {
            let bits = self.lanes;
            self.set_mask(Mask {
                bits,
                ..self.mask()
            });
        }
    }

    /// Keeps what holds on both of two paths that have each been taken.
    pub(super) fn merge_regions(&mut self, others: &[Region]) {
        for (position, ours) in self.regions.iter_mut().enumerate() {
            let theirs = others.get(position);
            ours.basis |= theirs.map_or(Basis::DATA, |it| it.basis);
            ours.values_outside.retain(|place, value| {
                theirs.is_some_and(|it| it.values_outside.get(place) == Some(value))
            });
        }
    }
}
