//! The instructions that a walk looks at, in a form that is quick to run many times.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::analysis::values::lanes::formulas::Formulas;
use crate::model::{
    Access, Arithmetic, BlockId, Guard, Input, Inst, InstId, LoopId, Op, Reg, RegSet, Role, Step,
};

/// A position among a warp's values: its registers, then the results of one instruction's steps, then `Inputs`.
pub type Slot = u32;
pub const FIRST_STEP: usize = Reg::COUNT;
pub const FIRST_INPUT: usize = FIRST_STEP + 32;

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

pub struct Statement {
    pub at: InstId,
    pub guard: Option<Guard>,
    pub effort: Effort,
    /// It accesses memory, polls, has a duty, or is a compare that can end a loop.
    pub is_observed: bool,
    pub body: Body,
}

pub enum Body {
    Plain(Plain),
    /// Its results are not worked out. Each differs from lane to lane where its first source does.
    Unfollowed {
        results: Box<[Reg]>,
        source: Option<Reg>,
    },
    /// An access, a poll, or arithmetic that is not plain.
    Other,
}

/// Arithmetic in which each lane works on its own numbers, and of which every result is followed.
pub struct Plain {
    pub steps: Box<[(Op, [Slot; 3])]>,
    pub results: Box<[(Reg, Slot)]>,
}

/// The numbers, constants and indices that plain arithmetic reads. A warp looks each up once.
#[derive(Default)]
pub struct Inputs {
    pub all: Vec<Input>,
    slots: FxHashMap<Input, Slot>,
}

impl Inputs {
    fn slot_of(&mut self, input: Input) -> Slot {
        match input {
            Input::Reg(reg) => reg.index() as Slot,
            Input::Step(position) => FIRST_STEP as Slot + position,
            _ => *self.slots.entry(input).or_insert_with(|| {
                self.all.push(input);
                (FIRST_INPUT + self.all.len() - 1) as Slot
            }),
        }
    }

    fn plain(&mut self, inst: &Inst, code: &Arithmetic) -> Option<Plain> {
        let written = inst.writes().flat_map(Access::regs);
        let results = code.results.iter();
        // Results are written one by one, so none may be a copy of another's register.
        let is_other_result = |&(own, input): &(Reg, Input)| {
            let mut others = results.clone().filter(|it| it.0 != own);
            others.any(|it| input == Input::Reg(it.0))
        };
        let is_plain = code.steps.len() <= FIRST_INPUT - FIRST_STEP
            && written.clone().count() == results.len()
            && written
                .clone()
                .all(|reg| results.clone().any(|it| it.0 == reg))
            && !results.clone().any(is_other_result);
        is_plain.then_some(())?;
        let with_slots = |step: &Step| match *step {
            Step::EachLane(op, inputs) => Some((op, inputs.map(|it| self.slot_of(it)))),
            _ => None,
        };
        Some(Plain {
            steps: code.steps.iter().map(with_slots).collect::<Option<_>>()?,
            results: results.map(|&(reg, it)| (reg, self.slot_of(it))).collect(),
        })
    }
}

pub fn first_source(inst: &Inst) -> Option<Reg> {
    let mut accesses = inst.accesses.iter();
    Some(accesses.find(|it| it.role == Role::Read)?.first)
}

pub struct Program {
    pub blocks: IndexVec<BlockId, Vec<Statement>>,
    /// The registers that it writes in each loop, predicates aside.
    pub written: IndexVec<LoopId, Vec<Reg>>,
}

impl Program {
    /// It leaves out the instructions that have no `effort`.
    pub fn of(
        analysis: &Analysis,
        formulas: &Formulas,
        inputs: &mut Inputs,
        is_observed: &IndexVec<InstId, bool>,
        effort: impl Fn(InstId) -> Option<Effort>,
    ) -> Program {
        let (insts, loops) = (&analysis.kernel.insts, &analysis.loops);
        let mut statement = |at: InstId| {
            let (inst, effort) = (&insts[at], effort(at)?);
            let code = (effort > Effort::Forget).then(|| formulas.arithmetic(at));
            let body = match code.flatten() {
                Some(code) => inputs.plain(inst, code).map_or(Body::Other, Body::Plain),
                None if is_observed[at] => Body::Other,
                None => Body::Unfollowed {
                    results: inst.writes().flat_map(Access::regs).collect(),
                    source: first_source(inst),
                },
            };
            Some(Statement {
                at,
                guard: inst.guard,
                effort,
                is_observed: is_observed[at],
                body,
            })
        };
        let blocks = analysis.cfg.blocks.iter();
        let blocks: IndexVec<BlockId, Vec<Statement>> = blocks
            .map(|block| block.insts.iter().filter_map(&mut statement).collect())
            .collect();

        let mut written = index_vec![RegSet::EMPTY; loops.all.len()];
        for (block, statements) in blocks.iter_enumerated() {
            if let Some(id) = loops.innermost(block) {
                let writes = statements.iter().flat_map(|it| insts[it.at].writes());
                written[id].extend(writes.flat_map(Access::regs));
            }
        }
        for (id, inner) in loops.all.iter_enumerated() {
            if let Some(parent) = inner.parent {
                written[parent] = written[parent] | written[id];
            }
        }
        let listed = |regs: &RegSet| regs.iter().filter(|it| !it.file().is_predicate()).collect();
        Program {
            blocks,
            written: written.iter().map(listed).collect(),
        }
    }
}
