//! One warp's registers, as far as its branches and addresses need them: a number for each lane.

use std::array;
use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::launch::Launch;
use super::program::{
    Body, Effort, FIRST_INPUT, FIRST_STEP, Inputs, Plain, Slot, Statement, first_source,
};
use super::value::{Lanes, Numbers, Source, Value};
use crate::analysis::Facts;
use crate::analysis::values::lanes::formulas::Formulas;
use crate::analysis::values::lanes::{LOCAL_WINDOW, SHARED_WINDOW};
use crate::isa;
use crate::model::{
    Access, AccessKind, Arithmetic, Guard, Input, InstId, MemoryAccess, Op, Reg, Sign, Space, Step,
    WARP_LANES,
};

const STACK_TOP: u32 = 0x00ff_fc00;
/// The low half of every pointer. It is aligned, and far from wrapping round.
const POINTER: u32 = 0x1000_0000;

pub struct Warp<'a> {
    facts: &'a Facts,
    formulas: &'a Formulas<'a>,
    launch: &'a Launch,
    inputs: &'a [Input],
    /// By `Slot`.
    values: Vec<Value>,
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
    pub fn new(
        facts: &'a Facts,
        formulas: &'a Formulas,
        inputs: &'a Inputs,
        launch: &'a Launch,
    ) -> Warp<'a> {
        let mut warp = Warp {
            facts,
            formulas,
            launch,
            inputs: &inputs.all,
            values: vec![Value::UNKNOWN; FIRST_INPUT + inputs.all.len()],
            stack: FxHashMap::default(),
            thread_index: [Value::UNKNOWN; 3],
            block_index: [Value::UNKNOWN; 3],
            spans_blocks: false,
            steps: Vec::new(),
            results: Vec::new(),
            lanes: Lanes::MAX,
        };
        warp.look_up_inputs(|_| true);
        warp
    }

    fn look_up_inputs(&mut self, is_wanted: impl Fn(Input) -> bool) {
        for (slot, &input) in (FIRST_INPUT..).zip(self.inputs) {
            if is_wanted(input) {
                self.values[slot] = self.read(input);
            }
        }
    }

    fn look_up_indices(&mut self) {
        self.look_up_inputs(|it| {
            matches!(
                it,
                Input::ThreadIndex(_) | Input::BlockIndex(_) | Input::Lane
            )
        });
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
        self.look_up_indices();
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
        self.look_up_indices();
    }

    pub fn register(&self, reg: Reg) -> &Value {
        &self.values[reg.index()]
    }

    /// Adds a multiple of `step` to a register, in each lane.
    pub fn advance(&mut self, reg: Reg, step: &Value, times: u32) {
        let value = &mut self.values[reg.index()];
        let times = Value::uniform(times, Source::Code);
        let distance = Value::apply(Op::Multiply, step, &times, &times);
        *value = Value::apply(Op::Add, value, &distance, &distance);
    }

    /// The lanes that pass a guard. Where data decides, all are taken to.
    #[inline]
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
    pub fn gaps_of_compares(&self, code: &Arithmetic) -> SmallVec<[(Op, Value); 2]> {
        let gap = |step: &Step| match *step {
            Step::EachLane(
                op @ (Op::Equal | Op::Less(Sign::Signed | Sign::Unsigned)),
                [a, b, _],
            ) => {
                let (a, b) = (self.read(a), self.read(b));
                Some((op, Value::apply(Op::Subtract, &a, &b, &b)))
            }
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

    #[inline]
    pub fn execute(&mut self, statement: &Statement, lanes: Lanes) {
        if statement.effort == Effort::None {
            return;
        }
        let (passing, guard_source) = self.passing(statement.guard, lanes);
        match &statement.body {
            _ if passing == 0 => self.skip(statement.at, guard_source),
            Body::Plain(plain) => {
                self.execute_plain(plain, statement.effort, passing, guard_source)
            }
            Body::Unfollowed { results, source } => {
                for &reg in results {
                    self.write(reg, self.unfollowed_result(*source), passing);
                }
            }
            Body::Other => self.execute_other(statement, passing, guard_source),
        }
    }

    /// With other parameters, an instruction that no lane runs might have run.
    fn skip(&mut self, at: InstId, guard_source: Source) {
        if guard_source != Source::Code {
            for reg in self.facts.kernel.insts[at].writes().flat_map(Access::regs) {
                let source = &mut self.values[reg.index()].source;
                *source = guard_source.or(*source);
            }
        }
    }

    #[inline]
    fn execute_plain(
        &mut self,
        plain: &Plain,
        effort: Effort,
        passing: Lanes,
        guard_source: Source,
    ) {
        for (output, &(op, inputs)) in (FIRST_STEP..).zip(&plain.steps) {
            let [a, b, c] = inputs.map(|it: Slot| &self.values[it as usize]);
            let source = a.source.or(b.source).or(c.source);
            self.values[output] = if effort == Effort::FollowUnlessData && source == Source::Data {
                Value::UNKNOWN
            } else {
                Value::apply(op, a, b, c)
            };
        }
        for &(reg, slot) in &plain.results {
            let value = self.values[slot as usize].clone();
            self.write(reg, value.resting_on(guard_source), passing);
        }
    }

    fn execute_other(&mut self, statement: &Statement, passing: Lanes, guard_source: Source) {
        let at = statement.at;
        let inst = &self.facts.kernel.insts[at];
        let code = self
            .formulas
            .arithmetic(at)
            .filter(|_| statement.effort != Effort::Forget);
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
                None => self.unfollowed_result(first_source(inst)),
            };
            self.write(reg, value.resting_on(guard_source), passing);
        }
        results.clear();
        self.results = results;
    }

    fn unfollowed_result(&self, source: Option<Reg>) -> Value {
        let value = source.map_or(Value::UNKNOWN, |it| self.register(it).clone());
        value.resting_on(Source::Data).into_array(0)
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

    #[inline]
    fn write(&mut self, reg: Reg, value: Value, lanes: Lanes) {
        let old = &mut self.values[reg.index()];
        // Lanes that the block does not have keep nothing.
        if lanes == self.lanes || reg.file().is_uniform() {
            *old = value;
        } else {
            *old = value.in_lanes_over(lanes, old);
        }
    }
}
