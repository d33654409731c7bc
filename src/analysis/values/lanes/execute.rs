//! Takes a path through the instructions of one block.

use smallvec::SmallVec;

use super::basis::Basis;
use super::formulas::Formulas;
use super::launch::{self, Warp};
use super::path::{Location, Path, passing_lanes};
use super::value::Value;
use crate::analysis::facts::Facts;
use crate::isa;
use crate::machine::Request;
use crate::model::{
    Access, AccessKind, Arithmetic, Guard, Input, Inst, InstId, LaneSet, MemoryAccess, Reg, Role,
    Space, Step, WARP_LANES, lanes_in,
};

const WORD_BYTES: u32 = 4;

/// The results of the steps of one `Arithmetic`.
pub type Steps = SmallVec<[Value; 3]>;
type Results = SmallVec<[(Location, Value); 2]>;

pub struct Executor<'a> {
    facts: &'a Facts,
    pub formulas: &'a Formulas<'a>,
    warp: &'a Warp<'a>,
    pub path: Path,
    /// What was written under a guard. A reader under the same guard gets it, whatever the other lanes hold.
    guarded_writes: SmallVec<[(Guard, Reg, Value); 4]>,
}

impl<'a> Executor<'a> {
    pub fn new(
        facts: &'a Facts,
        formulas: &'a Formulas,
        warp: &'a Warp,
        path: Path,
    ) -> Executor<'a> {
        Executor {
            facts,
            formulas,
            warp,
            path,
            guarded_writes: SmallVec::new(),
        }
    }

    pub fn is_first_warp(&self) -> bool {
        self.warp.is_first
    }

    /// The predicate that holds in the lanes that take a branch.
    pub fn branch_condition(&self, at: InstId) -> Value {
        let inst = &self.facts.kernel.insts[at];
        if !inst.flow.conditional && inst.flow.targets.len() <= 1 {
            return self.guard_value(None);
        }
        match self.formulas.branch_condition(at) {
            Some((code, condition)) => self.input(*condition, None, &self.run_steps(code, None)),
            None => Value::UNKNOWN,
        }
    }

    pub fn address(&self, access: &MemoryAccess, guard: Option<Guard>) -> Value {
        self.input(access.address, guard, &self.run_steps(&access.code, guard))
    }

    /// A register as an instruction with this guard sees it.
    #[inline]
    pub fn register(&self, reg: Reg, guard: Option<Guard>) -> &Value {
        const UNKNOWN_UNIFORM: &Value = &Value::UNKNOWN_UNIFORM;
        if let Some(guard) = guard {
            let mut writes = self.guarded_writes.iter();
            if let Some((.., value)) = writes.find(|it| it.0 == guard && it.1 == reg) {
                return value;
            }
        }
        let value = self.path.get(Location::Reg(reg));
        if !value.is_known() && reg.is_one_for_all_lanes() && !self.path.is_split {
            return UNKNOWN_UNIFORM;
        }
        value
    }

    /// The predicate that holds in the lanes that pass a guard.
    pub fn guard_value(&self, guard: Option<Guard>) -> Value {
        match guard {
            None => Value::uniform(1, Basis::empty()),
            Some(Guard::Never) => Value::uniform(0, Basis::empty()),
            Some(Guard::If(predicate, true)) => self.register(predicate, None).clone(),
            Some(Guard::If(predicate, false)) => {
                let value = self.register(predicate, None);
                Value::true_in(
                    !value.true_lanes(),
                    self.path.width,
                    value.basis,
                    value.pattern,
                )
            }
        }
    }

    pub fn input(&self, input: Input, guard: Option<Guard>, steps: &Steps) -> Value {
        match input {
            Input::Reg(reg) => self.register(reg, guard).clone(),
            Input::Step(position) => steps[position as usize].clone(),
            Input::FirstActiveLane => {
                Value::uniform(self.path.lanes.trailing_zeros(), self.path.lane_basis())
            }
            _ => self.warp.read(input),
        }
    }

    pub fn run_steps(&self, code: &Arithmetic, guard: Option<Guard>) -> Steps {
        let mut steps = Steps::new();
        for &step in &code.steps {
            let read = |input| self.input(input, guard, &steps);
            let value = match step {
                Step::EachLane(op, [a, b, c]) => Value::apply(op, &read(a), &read(b), &read(c)),
                Step::FromLane { value, lane } => read(value).read_from(&read(lane)),
                Step::Constant { bank, offset } => {
                    let offset = read(offset);
                    if !offset.is_known() || offset.varies() {
                        Value::UNKNOWN
                    } else if offset.basis.is_exact() {
                        let offset = offset.in_lane(0);
                        read(Input::Constant { bank, offset })
                    } else {
                        Value::UNKNOWN_UNIFORM.resting_on(offset.basis, offset.pattern)
                    }
                }
                Step::Ballot(_) if self.path.is_split => Value::UNKNOWN,
                Step::Ballot(predicate) | Step::UpperBallot(predicate) => {
                    let predicate = read(predicate);
                    let guard = self.guard_value(guard);
                    let lanes = self.active_lanes(&guard) & predicate.true_lanes();
                    let basis = predicate.basis | guard.pattern | self.path.basis_of_branches();
                    let is_upper = matches!(step, Step::UpperBallot(_));
                    let first = if is_upper { WARP_LANES } else { 0 };
                    Value::uniform((lanes >> first) as u32, basis)
                }
            };
            steps.push(value);
        }
        steps
    }

    /// The lanes that pass a guard, or all of the path's where none does.
    fn active_lanes(&self, guard: &Value) -> LaneSet {
        match passing_lanes(self.path.lanes, guard, true) {
            0 => self.path.lanes,
            lanes => lanes,
        }
    }

    pub fn execute(&mut self, at: InstId) {
        let inst = &self.facts.kernel.insts[at];
        if let Some(mask) = isa::synchronised_lanes(inst) {
            let mask = self.input(mask, inst.guard, &Steps::new());
            self.path.is_split = !mask.is_known() || !self.is_same_in_active_lanes(&mask);
        }
        let mut results = Results::new();
        let spaces = [inst.effect.reads(), inst.effect.writes()];
        if spaces.contains(&Some(Space::Local)) || spaces.contains(&Some(Space::Generic)) {
            self.access_stack(at, &mut results);
        } else if inst.writes().next().is_none() {
            return;
        } else if !self.is_worth_evaluating(inst) {
            if !inst.changes_lanes() {
                return self.forget_results(at);
            }
        } else if let Some(code) = self.formulas.arithmetic(at) {
            let steps = self.run_steps(code, inst.guard);
            for &(reg, input) in &code.results {
                results.push((Location::Reg(reg), self.input(input, inst.guard, &steps)));
            }
        }
        // The results that are left are not followed.
        let mut fallback = None;
        for reg in inst.writes().flat_map(Access::regs) {
            if !results
                .iter()
                .any(|(place, _)| *place == Location::Reg(reg))
            {
                let value = fallback.get_or_insert_with(|| self.unfollowed_result(inst));
                results.push((Location::Reg(reg), value.clone()));
            }
        }
        if inst.changes_lanes() {
            let before = self.path.mask();
            self.write(None, results.drain(..));
            return self.path.switch_lanes(at, inst, before);
        }
        self.write(inst.guard, results.drain(..));
    }

    /// Forgets what an instruction overwrites, in place of working it out.
    pub fn forget_results(&mut self, at: InstId) {
        let inst = &self.facts.kernel.insts[at];
        let regs = inst.writes().flat_map(Access::regs);
        if inst.guard.is_some() {
            let results = regs.map(|reg| (Location::Reg(reg), Value::UNKNOWN));
            return self.write(inst.guard, results);
        }
        for reg in regs {
            self.path.set(Location::Reg(reg), Value::UNKNOWN);
            self.forget_guarded_writes(reg);
        }
    }

    fn forget_guarded_writes(&mut self, reg: Reg) {
        if !self.guarded_writes.is_empty() {
            self.guarded_writes
                .retain(|(guard, written, _)| *written != reg && guard.predicate() != Some(reg));
        }
    }

    /// Most instructions work on loaded data, and are quicker to skip than to look into.
    fn is_worth_evaluating(&self, inst: &Inst) -> bool {
        let mut has_source = false;
        for source in inst.accesses.iter().filter(|it| it.role == Role::Read) {
            if source.first.is_one_for_all_lanes()
                || self.register(source.first, inst.guard).is_known()
            {
                return true;
            }
            has_source = true;
        }
        // An exchange can make a value that all lanes share from one that is unknown.
        !has_source || isa::involves_other_lanes(inst)
    }

    /// Unknown, and the same in all lanes if the sources are.
    fn unfollowed_result(&self, inst: &Inst) -> Value {
        let mut pattern = Basis::empty();
        for source in inst.accesses.iter().filter(|it| it.role == Role::Read) {
            for reg in source.regs() {
                let value = self.register(reg, inst.guard);
                if !value.is_known() || !self.is_same_in_active_lanes(value) {
                    return Value::UNKNOWN;
                }
                pattern |= value.pattern;
            }
        }
        if !isa::is_same_for_same_sources(inst) {
            return Value::UNKNOWN;
        }
        Value::UNKNOWN_UNIFORM.resting_on(pattern, pattern)
    }

    fn is_same_in_active_lanes(&self, value: &Value) -> bool {
        if !value.varies() {
            return true;
        }
        let first = value.in_lane(self.path.lanes.trailing_zeros() as usize);
        lanes_in(self.path.lanes).all(|lane| value.in_lane(lane) == first)
    }

    /// What some lanes ask of memory.
    pub fn request(&self, access: &MemoryAccess, address: &Value, active: LaneSet) -> Request {
        Request {
            kind: access.kind,
            bytes: access.bytes,
            banks: self.warp.banks,
            active,
            addresses: address.numbers(self.path.width),
            sources: None,
        }
    }

    /// The space that an access really goes to; `None` where that is not known.
    pub fn space_of(&self, access: &MemoryAccess, guard: Option<Guard>) -> Option<Space> {
        if access.space != Space::Generic {
            return Some(access.space);
        }
        let high_half = self.register(access.high_half?, guard);
        if !high_half.is_known() {
            return None;
        }
        match high_half.in_lane(0) {
            launch::SHARED_WINDOW => Some(Space::Shared),
            launch::LOCAL_WINDOW => Some(Space::Local),
            _ if high_half.basis.contains(Basis::DATA) => None,
            // It comes from a parameter, and the host has no other pointers to pass.
            _ => Some(Space::Global),
        }
    }

    /// Follows values through the stack, where spills go, and where debug builds keep their pointers.
    fn access_stack(&mut self, at: InstId, results: &mut Results) {
        let inst = &self.facts.kernel.insts[at];
        let Some(access) = self.formulas.memory_accesses(at).last() else {
            return;
        };
        if self.space_of(access, inst.guard) != Some(Space::Local) {
            return;
        }
        let address = self.address(access, inst.guard);
        let is_fixed = !address.varies() && address.basis.is_exact();
        let is_store = access.kind != AccessKind::Load;
        if !is_fixed {
            if is_store {
                self.path.forget_stack();
            }
            return;
        }
        let first_word = address.in_lane(0) & !(WORD_BYTES - 1);
        for index in 0..access.bytes.div_ceil(WORD_BYTES) {
            let word = first_word.wrapping_add(index * WORD_BYTES);
            let place = match self.facts.spills.at(at) {
                Some(_) => Location::Spill(word),
                None => Location::Stack(word),
            };
            let data = access.data.filter(|_| access.bytes >= WORD_BYTES);
            match data.and_then(|it| it.regs().nth(index as usize)) {
                Some(reg) if is_store => {
                    results.push((place, self.register(reg, inst.guard).clone()))
                }
                Some(reg) => results.push((Location::Reg(reg), self.path.get(place).clone())),
                None if is_store => results.push((place, Value::UNKNOWN)),
                None => {}
            }
        }
    }

    fn write(&mut self, guard: Option<Guard>, results: impl Iterator<Item = (Location, Value)>) {
        let passes = guard.map(|guard| self.guard_value(Some(guard)));
        for (place, value) in results {
            let merged = match &passes {
                Some(passes) => Value::select(passes, &value, self.path.get(place)),
                None => value.clone(),
            };
            let tells_more = value.is_known() || merged.is_known();
            self.path.set(place, merged);
            let Some(reg) = place.reg() else {
                continue;
            };
            self.forget_guarded_writes(reg);
            if let Some(guard) = guard.filter(|it| it.predicate() != Some(reg))
                && (tells_more || reg.is_one_for_all_lanes())
            {
                self.guarded_writes.push((guard, reg, value));
            }
        }
    }
}
