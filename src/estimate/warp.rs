//! One warp's registers, as far as its branches and addresses need them: a number for each lane.

use std::array;
use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::launch::Launch;
use super::value::{Lanes, Numbers, Source, Value, each_lane};
use crate::analysis::Facts;
use crate::analysis::values::lanes::formulas::Formulas;
use crate::analysis::values::lanes::{LOCAL_WINDOW, SHARED_WINDOW};
use crate::isa;
use crate::model::{
    Access, AccessKind, Arithmetic, Guard, Input, InstId, MemoryAccess, Op, Reg, Role, Sign, Space,
    Step, WARP_LANES,
};

const STACK_TOP: u32 = 0x00ff_fc00;
/// The low half of every pointer. It is aligned, and far from wrapping round.
const POINTER: u32 = 0x1000_0000;

/// How far an instruction's results are worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    None,
    /// They only become data.
    Forget,
    /// Only branches read them, and a branch on data is guessed whatever the numbers.
    FollowUnlessData,
    Follow,
}

pub struct Warp<'a> {
    facts: &'a Facts,
    formulas: &'a Formulas<'a>,
    launch: &'a Launch,
    registers: Vec<Value>,
    /// By address, where all lanes have the same one.
    stack: FxHashMap<u32, Value>,
    thread_index: [Value; 3],
    block_index: [Value; 3],
    /// Each lane stands for the same thread of another block, so lanes exchange nothing.
    spans_blocks: bool,
    /// The results of the last steps that were run.
    steps: Vec<Value>,
    /// Empty between instructions, and kept for its capacity.
    results: Vec<(Reg, Value)>,
    lanes: Lanes,
}

impl<'a> Warp<'a> {
    pub fn new(facts: &'a Facts, formulas: &'a Formulas, launch: &'a Launch) -> Warp<'a> {
        Warp {
            facts,
            formulas,
            launch,
            registers: vec![Value::UNKNOWN; Reg::COUNT],
            stack: FxHashMap::default(),
            thread_index: [Value::UNKNOWN; 3],
            block_index: [Value::UNKNOWN; 3],
            spans_blocks: false,
            steps: Vec::new(),
            results: Vec::new(),
            lanes: Lanes::MAX,
        }
    }

    /// Becomes a warp of a block, and gives its lanes.
    pub fn start(&mut self, block_index: [u32; 3], number: u32) -> Lanes {
        let shape = self.launch.block;
        let [x, y, _] = shape.sizes();
        let first = number * WARP_LANES as u32;
        let threads: Numbers =
            array::from_fn(|lane| (first + lane as u32).min(shape.threads() - 1));
        let along_axes = [
            threads.map(|it| it % x),
            threads.map(|it| it / x % y),
            threads.map(|it| it / (x * y)),
        ];
        self.thread_index = along_axes.map(|it| Value::by_lane(it, Source::Code));
        self.block_index = block_index.map(|it| Value::uniform(it, Source::Code));
        self.stack.clear();
        self.lanes = !Lanes::MAX.unbounded_shl(shape.threads() - first);
        self.lanes
    }

    /// Becomes the first thread of each of 32 blocks, counted in the order of launch.
    pub fn start_across_blocks(&mut self, first: u64) {
        let indices: [[u32; 3]; WARP_LANES] =
            array::from_fn(|lane| self.launch.grid.index_of(first + lane as u64));
        self.block_index =
            [0, 1, 2].map(|axis| Value::by_lane(indices.map(|it| it[axis]), Source::Code));
        self.thread_index = [0; 3].map(|it| Value::uniform(it, Source::Code));
        self.spans_blocks = true;
    }

    pub fn register(&self, reg: Reg) -> &Value {
        &self.registers[reg.index()]
    }

    /// Adds a multiple of `step` to a register, in each lane.
    pub fn advance(&mut self, reg: Reg, step: &Numbers, times: u32) {
        let value = &mut self.registers[reg.index()];
        let distance = Value::by_lane(step.map(|it| it.wrapping_mul(times)), Source::Code);
        *value = Value::apply(Op::Add, value, &distance, &distance);
    }

    /// The lanes that pass a guard. Where data decides, all are taken to.
    pub fn passing(&self, guard: Option<Guard>, lanes: Lanes) -> (Lanes, Source) {
        match guard {
            None => (lanes, Source::Code),
            Some(Guard::Never) => (0, Source::Code),
            Some(Guard::If(predicate, holds)) => {
                let value = self.register(predicate);
                let passing = match (value.source, holds) {
                    (Source::Data, _) => Lanes::MAX,
                    (_, true) => value.true_lanes(),
                    (_, false) => !value.true_lanes(),
                };
                (lanes & passing, value.source)
            }
        }
    }

    /// The value of an input, after `run_steps` where it is a step.
    pub fn read(&self, input: Input) -> Value {
        self.borrow(input).into_owned()
    }

    #[inline(always)]
    fn borrow(&self, input: Input) -> Cow<'_, Value> {
        match input {
            Input::Reg(reg) => Cow::Borrowed(self.register(reg)),
            Input::Step(position) => Cow::Borrowed(&self.steps[position as usize]),
            Input::Number(number) => Cow::Owned(Value::uniform(number, Source::Code)),
            _ => Cow::Owned(self.read_from_launch(input)),
        }
    }

    fn read_from_launch(&self, input: Input) -> Value {
        match input {
            Input::ThreadIndex(axis) => self.thread_index[usize::from(axis)].clone(),
            Input::BlockIndex(axis) => self.block_index[usize::from(axis)].clone(),
            Input::Lane if !self.spans_blocks => {
                Value::by_lane(array::from_fn(|it| it as u32), Source::Code)
            }
            Input::SharedWindow => Value::uniform(SHARED_WINDOW, Source::Code),
            Input::Constant { bank, offset } => {
                self.constant(bank, offset).unwrap_or(Value::UNKNOWN)
            }
            // An unknown input is the address of a symbol or of a window, for which any aligned number does.
            _ => Value::uniform(0, Source::Code),
        }
    }

    fn constant(&self, bank: u8, offset: u32) -> Option<Value> {
        const LITERAL_BANK: u8 = 2;
        const ADDRESS_BANK: u8 = 4;
        let kernel = &self.facts.kernel;
        let layout = kernel.target.chip().constants?;
        let is_low_half = offset.is_multiple_of(8);
        let array = if is_low_half {
            u32::from(bank) << 16 | offset
        } else {
            0
        };
        let pair = Some(offset & !4);
        let number = match bank {
            LITERAL_BANK => u32::from_le_bytes(
                *kernel
                    .resources
                    .literals
                    .get(offset as usize..)?
                    .first_chunk()?,
            ),
            ADDRESS_BANK => {
                let pointer = Value::uniform(POINTER * u32::from(is_low_half), Source::Code);
                return Some(pointer.into_array(array));
            }
            1.. => return None,
            _ if offset >= layout.params => {
                let word = self.launch.parameter_word(kernel, offset);
                let array = if word.may_be_pointer { array } else { 0 };
                return Some(Value::uniform(word.number, Source::Parameter).into_array(array));
            }
            _ if let Some(axis) = layout.block_axis(offset) => self.launch.block.sizes()[axis],
            _ if let Some(axis) = layout.grid_axis(offset) => self.launch.grid.sizes()[axis],
            _ if offset == layout.stack_top => STACK_TOP,
            _ if pair == layout.shared_window => SHARED_WINDOW * u32::from(!is_low_half),
            _ if pair == layout.local_window => LOCAL_WINDOW * u32::from(!is_low_half),
            _ => return None,
        };
        Some(Value::uniform(number, Source::Code))
    }

    pub fn run_steps(&mut self, code: &Arithmetic, lanes: Lanes) {
        self.steps.clear();
        for &step in &code.steps {
            let value = match step {
                Step::EachLane(op, [a, b, c]) => {
                    Value::apply(op, &self.borrow(a), &self.borrow(b), &self.borrow(c))
                }
                Step::FromLane { value, lane } => {
                    let mut value = self.read(value);
                    if !value.is_uniform() && !self.spans_blocks {
                        let (own, named) = (value.numbers(), self.read(lane).numbers());
                        let numbers = named.map(|it| own[it as usize % WARP_LANES]);
                        value = Value::by_lane(numbers, value.source).into_array(value.array);
                    }
                    value
                }
                Step::Constant { bank, offset } => {
                    let offset = self.read(offset);
                    let word = self
                        .constant(bank, offset.in_lane_0())
                        .filter(|_| offset.is_uniform());
                    word.map_or(Value::UNKNOWN, |it| it.resting_on(offset.source))
                }
                Step::Ballot(predicate) => {
                    let predicate = self.read(predicate);
                    Value::uniform(predicate.true_lanes() & lanes, predicate.source)
                }
                Step::UpperBallot(_) => Value::UNKNOWN,
            };
            self.steps.push(value);
        }
    }

    /// For each compare among the last steps, by how much its first number lies above its second.
    pub fn gaps_of_compares(&self, code: &Arithmetic) -> SmallVec<[(Op, Numbers); 2]> {
        let gap = |step: &Step| match *step {
            Step::EachLane(
                op @ (Op::Equal | Op::Less(Sign::Signed | Sign::Unsigned)),
                [a, b, _],
            ) => Some((
                op,
                Value::apply(Op::Subtract, &self.read(a), &self.read(b), &Value::UNKNOWN).numbers(),
            )),
            _ => None,
        };
        code.steps.iter().filter_map(gap).collect()
    }

    /// The space that an access really goes to.
    pub fn space_of(&self, access: &MemoryAccess) -> Space {
        if access.space != Space::Generic {
            return access.space;
        }
        match access.high_half.map(|it| self.register(it).in_lane_0()) {
            Some(SHARED_WINDOW) => Space::Shared,
            Some(LOCAL_WINDOW) => Space::Local,
            _ => Space::Global,
        }
    }

    pub fn address_of(&mut self, access: &MemoryAccess, lanes: Lanes) -> Value {
        self.run_steps(&access.code, lanes);
        self.read(access.address)
    }

    pub fn execute(&mut self, at: InstId, lanes: Lanes, effort: Effort) {
        if effort == Effort::None {
            return;
        }
        let inst = &self.facts.kernel.insts[at];
        let (passing, guard_source) = self.passing(inst.guard, lanes);
        if passing == 0 {
            if guard_source != Source::Code {
                for reg in inst.writes().flat_map(Access::regs) {
                    let source = &mut self.registers[reg.index()].source;
                    *source = guard_source.max(*source);
                }
            }
            return;
        }
        let code = self
            .formulas
            .arithmetic(at)
            .filter(|_| effort != Effort::Forget);
        // Most instructions have one result.
        if let Some(code) = code
            && let [(reg, result)] = code.results[..]
            && inst.writes().all(|it| it.count == 1 && it.first == reg)
        {
            if effort == Effort::FollowUnlessData && self.rests_on_data(code) {
                self.registers[reg.index()] = Value::UNKNOWN;
            } else {
                self.run_steps(code, passing);
                self.write(reg, self.read(result).resting_on(guard_source), passing);
            }
            return;
        }
        let mut results = std::mem::take(&mut self.results);
        if let Some(code) = code {
            self.run_steps(code, passing);
            results.extend(
                code.results
                    .iter()
                    .map(|&(reg, input)| (reg, self.read(input))),
            );
        } else if let Some(access) = self.formulas.memory_accesses(at).last() {
            self.access_memory(at, access, passing, &mut results);
        }
        for reg in inst.writes().flat_map(Access::regs) {
            let value = match results.iter().position(|(written, _)| *written == reg) {
                Some(position) => results.swap_remove(position).1,
                // What is polled for is there when the warp goes on.
                None if reg.file().is_predicate() && isa::is_poll(inst) => {
                    Value::uniform(1, Source::Code)
                }
                None => self.unfollowed_result(at),
            };
            self.write(reg, value.resting_on(guard_source), passing);
        }
        results.clear();
        self.results = results;
    }

    fn rests_on_data(&self, code: &Arithmetic) -> bool {
        let is_data = |input: &Input| matches!(*input, Input::Reg(reg) if self.register(reg).source == Source::Data);
        let mut steps = code.steps.iter();
        steps.any(|step| matches!(step, Step::EachLane(_, inputs) if inputs.iter().any(is_data)))
    }

    /// It differs from lane to lane where its first source does.
    fn unfollowed_result(&self, at: InstId) -> Value {
        let mut sources = self.facts.kernel.insts[at].accesses.iter();
        match sources.find(|it| it.role == Role::Read) {
            Some(source) => self
                .register(source.first)
                .clone()
                .resting_on(Source::Data)
                .into_array(0),
            None => Value::UNKNOWN,
        }
    }

    /// The stack is followed. Any other word is taken to hold its own position, so that a loaded index
    /// is as regular as the access that loads it.
    fn access_memory(
        &mut self,
        at: InstId,
        access: &MemoryAccess,
        lanes: Lanes,
        results: &mut Vec<(Reg, Value)>,
    ) {
        let space = self.space_of(access);
        let is_store = access.kind == AccessKind::Store;
        let Some(data) = access.data.filter(|_| !is_store || space == Space::Local) else {
            return;
        };
        let address = self.address_of(access, lanes);
        let is_on_stack = space == Space::Local && address.is_uniform();
        let number = |it: u32| Value::uniform(it, Source::Data);
        let offset = Value::apply(Op::AND, &address, &number(POINTER - 1), &Value::UNKNOWN);
        let shift = number(access.bytes.min(4).ilog2());
        let position = Value::apply(
            Op::ShiftRight(Sign::Unsigned),
            &offset,
            &shift,
            &Value::UNKNOWN,
        );
        let array = if access.bytes >= 8 {
            1 << 20 | at.index() as u32
        } else {
            0
        };
        for (word, reg) in (0..).zip(data.regs()) {
            let slot = address.in_lane_0().wrapping_add(4 * word);
            if is_store {
                if is_on_stack {
                    self.stack.insert(slot, self.register(reg).clone());
                }
            } else if is_on_stack && let Some(stored) = self.stack.get(&slot) {
                results.push((reg, stored.clone()));
            } else {
                let value = Value::apply(Op::Add, &position, &number(word), &Value::UNKNOWN);
                results.push((reg, value.into_array(array)));
            }
        }
    }

    fn write(&mut self, reg: Reg, value: Value, lanes: Lanes) {
        let old = &mut self.registers[reg.index()];
        // Lanes that the block does not have keep nothing.
        if lanes == self.lanes || reg.file().is_uniform() {
            *old = value;
            return;
        }
        let (mut numbers, new) = (old.numbers(), value.numbers());
        for lane in each_lane(lanes) {
            numbers[lane] = new[lane];
        }
        *old = Value::by_lane(numbers, value.source).into_array(value.array);
    }
}
