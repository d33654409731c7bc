//! One machine instruction: what it is, what it touches, and where control goes after it.

use smallvec::SmallVec;

use super::access::{Access, Hazard, Role};
use super::effect::{Effect, Unit};
use super::flow::Flow;
use super::name::{Modifiers, Name};
use super::operand::{Operand, OperandId, Setting, SettingValue};
use super::reg::Reg;
use super::reg_set::RegSet;
use super::scoreboard::{Control, Issue, Scoreboard};
use super::target::Vendor;
use super::timing_class::TimingClass;

/// The fields up to `encoding` say what the instruction is. `isa` works out the others from them.
#[derive(Clone, Debug)]
pub struct Inst {
    pub addr: u32,
    pub opcode: Opcode,
    pub modifiers: Modifiers,
    /// AMD's modifiers that have a value. Those that have none, its flags, are in `modifiers`.
    pub settings: Box<[Setting]>,
    pub guard: Option<Guard>,
    pub operands: Box<[Operand]>,
    /// The two operations of a VOPD line, which has the opcode of the first and the operands of both.
    pub halves: Option<Box<[Inst; 2]>>,
    pub encoding: Encoding,

    pub accesses: SmallVec<[Access; 4]>,
    pub unit: Unit,
    pub timing: TimingClass,
    pub effect: Effect,
    pub flow: Flow,
    /// What it puts in its result, where it is a plain copy.
    pub copies: Option<Copied>,
    /// Where it writes EXEC, it can only switch lanes off.
    pub narrows_lanes: bool,
    pub issue: Issue,
    pub scoreboard: Scoreboard,

    /// Index into `Kernel::sources`.
    pub source: Option<u32>,
    /// The compiler marked this as the store or the reload of a spill.
    pub spill_mark: bool,
    /// The listing's own text, which views show. Where it is `None`, they print the fields.
    pub spelling: Option<Box<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub vendor: Vendor,
    /// Its place in the vendor's table; `None` for an instruction that is not understood.
    pub row: Option<u16>,
    /// `LDG` or `v_add_f32_e32`
    pub name: Name,
}

/// An instruction's own bits, as 32-bit words from the lowest. Empty where the input does not show them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoding(pub SmallVec<[u32; 4]>);

impl Encoding {
    pub fn from_u64(bits: u64) -> Encoding {
        Encoding(SmallVec::from_slice(&[bits as u32, (bits >> 32) as u32]))
    }

    pub fn from_u128(bits: u128) -> Encoding {
        Encoding(SmallVec::from_buf([
            bits as u32,
            (bits >> 32) as u32,
            (bits >> 64) as u32,
            (bits >> 96) as u32,
        ]))
    }

    /// `None` unless it is 128 bits long.
    pub fn as_u128(&self) -> Option<u128> {
        let words: [u32; 4] = self.0.as_slice().try_into().ok()?;
        let [a, b, c, d] = words.map(u128::from);
        Some(a | b << 32 | c << 64 | d << 96)
    }
}

impl Inst {
    /// An instruction of which nothing is worked out yet, so that nothing may cross it.
    pub fn new(addr: u32, opcode: Opcode, modifiers: Modifiers, operands: Box<[Operand]>) -> Inst {
        Inst {
            addr,
            opcode,
            modifiers,
            settings: Box::default(),
            guard: None,
            operands,
            encoding: Encoding::default(),
            accesses: SmallVec::new(),
            unit: Unit::Unknown,
            timing: TimingClass::Unknown,
            effect: Effect::Pinned,
            flow: Flow::default(),
            copies: None,
            halves: None,
            narrows_lanes: false,
            issue: Issue::default(),
            scoreboard: Scoreboard::default(),
            source: None,
            spill_mark: false,
            spelling: None,
        }
    }

    /// The opcode's name, for messages: `LDG`.
    pub fn name(&self) -> &'static str {
        self.opcode.name.as_str()
    }

    /// `16` in `offset:16`.
    pub fn setting(&self, name: &str) -> Option<SettingValue> {
        let found = self.settings.iter().find(|it| it.name.as_str() == name)?;
        Some(found.value)
    }

    pub fn has_flags_or_settings(&self) -> bool {
        !self.modifiers.is_empty() || !self.settings.is_empty()
    }

    /// The halves of a VOPD line, or else the instruction itself.
    pub fn written_operations(&self) -> &[Inst] {
        match self.halves.as_deref() {
            Some(halves) => halves,
            None => std::slice::from_ref(self),
        }
    }

    /// The steps in which to follow copies: a VOPD line's halves, where one is a copy and they do
    /// the same one after the other, or else the instruction itself.
    pub fn operations(&self) -> &[Inst] {
        if let Some(halves @ [first, second]) = self.halves.as_deref() {
            let has_copy = first.copies.is_some() || second.copies.is_some();
            if has_copy && !second.reads_result_of(first) {
                return halves;
            }
        }
        std::slice::from_ref(self)
    }

    /// With the guard.
    pub fn reads(&self) -> impl Iterator<Item = &Access> + Clone {
        self.accesses
            .iter()
            .filter(|access| access.role != Role::Write)
    }

    pub fn writes(&self) -> impl Iterator<Item = &Access> + Clone {
        self.accesses
            .iter()
            .filter(|access| access.role == Role::Write)
    }

    /// The registers that it reads.
    pub fn uses(&self) -> RegSet {
        self.reads().flat_map(Access::regs).collect()
    }

    /// The registers that it writes.
    pub fn defs(&self) -> RegSet {
        self.writes().flat_map(Access::regs).collect()
    }

    pub fn reads_reg(&self, reg: Reg) -> bool {
        self.reads().any(|access| access.covers(reg))
    }

    pub fn writes_reg(&self, reg: Reg) -> bool {
        self.writes().any(|access| access.covers(reg))
    }

    /// Whether it reads a register that the other instruction writes.
    pub fn reads_result_of(&self, other: &Inst) -> bool {
        self.reads()
            .any(|read| other.writes().any(|write| write.overlaps(read)))
    }

    /// Each access of this instruction that clashes with one of a later instruction.
    pub fn hazards<'a>(
        &'a self,
        later: &'a Inst,
    ) -> impl Iterator<Item = (Hazard, &'a Access, &'a Access)> {
        self.accesses.iter().flat_map(move |ours| {
            let clash = move |theirs| Some((Hazard::between(ours, theirs)?, ours, theirs));
            later.accesses.iter().filter_map(clash)
        })
    }

    /// The operand that names one of its accesses; `None` for a guard or an implicit access.
    pub fn operand_of(&self, access: &Access) -> Option<&Operand> {
        match access.operand? {
            OperandId::At(position) => self.operands.get(usize::from(position)),
            OperandId::Guard => None,
        }
    }

    /// Whether it adds to this source, or fills part of it, in place.
    pub fn accumulates(&self, source: &Access) -> bool {
        self.writes().any(|result| {
            result.first == source.first
                && (self.unit == Unit::Tensor || result.operand == source.operand)
        })
    }

    /// Whether another register could be named in place of this source, with no other change.
    pub fn can_rename(&self, source: &Access) -> bool {
        if source.count != 1 || source.operand.is_none() {
            return false;
        }
        if source.tied_to_result || self.writes().any(|result| result.operand == source.operand) {
            return false;
        }
        // Inactive lanes may hold something else, and VOPD has rules for its registers.
        let is_particular = self.effect == Effect::Collective || self.dual_issued();
        !(is_particular && source.first.file().is_masked())
    }

    /// Whether something must wait for a value that it loads, copies or computes.
    pub fn has_late_result(&self) -> bool {
        let has_result = self.writes().next().is_some() || matches!(self.effect, Effect::Copy(..));
        self.scoreboard.ends_in.is_some() && has_result
    }

    /// NVIDIA's control codes, where the input shows them.
    pub fn control(&self) -> Option<Control> {
        Control::of(self.issue, &self.scoreboard)
    }

    /// Cycles from this instruction's issue to the next one's, where the encoding tells.
    pub fn stall(&self) -> Option<u32> {
        self.issue.stall.map(u32::from)
    }

    /// The warp sleeps after it until all that it has issued is done. Debug builds rely on that.
    pub fn drains(&self) -> bool {
        self.issue.stall == Some(0) && self.issue.yields
    }

    /// It issues in one cycle with the next instruction or, as a VOPD line, holds two operations.
    pub fn dual_issued(&self) -> bool {
        self.issue.dual
    }

    /// Whether it writes EXEC, AMD's mask of active lanes.
    pub fn changes_lanes(&self) -> bool {
        let exec = Access::implicit(Reg::EXEC, 2, Role::Write);
        self.opcode.vendor == Vendor::Amd && self.writes().any(|write| write.overlaps(&exec))
    }

    pub fn may_add_lanes(&self) -> bool {
        self.changes_lanes() && !self.narrows_lanes
    }
}

/// What a plain copy puts in its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Copied {
    Reg(Reg),
    Immediate(u32),
    Constant { bank: u8, offset: u32 },
}

impl Copied {
    /// What a wide copy puts in a later register of its result.
    pub fn part(self, index: u8) -> Copied {
        match self {
            Copied::Reg(reg) => Copied::Reg(reg.plus(index)),
            Copied::Constant { bank, offset } => Copied::Constant {
                bank,
                offset: offset.wrapping_add(4 * u32::from(index)),
            },
            Copied::Immediate(_) => self,
        }
    }
}

/// The predicate before an instruction, as in `@!P0 EXIT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    /// Runs in the lanes where the predicate has this value.
    If(Reg, bool),
    /// `@!PT`
    Never,
}

impl Guard {
    /// `P0` for both `@P0` and `@!P0`.
    pub fn predicate(self) -> Option<Reg> {
        match self {
            Guard::If(predicate, _) => Some(predicate),
            Guard::Never => None,
        }
    }

    /// Whether no lane passes both guards.
    pub fn excludes(self, other: Guard) -> bool {
        match (self, other) {
            (Guard::If(a, a_value), Guard::If(b, b_value)) => a == b && a_value != b_value,
            _ => true,
        }
    }
}
