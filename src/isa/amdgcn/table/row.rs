//! One row of the opcode table: all that is known of an opcode, and the words in which rows are written.

use bitflags::bitflags;

use crate::isa::facts::FlagSource;
use crate::machine::AmdFamily;
use crate::model::{Effect, Unit};

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Starts of names, separated by spaces. A name belongs to the longest stem that it starts with,
    /// word by word: `v_add_co_u32_e32` is a `v_add_co`, and not a `v_add`.
    pub stems: &'static str,
    pub help: &'static str,
    pub unit: Unit,
    pub effect: Effect,
    pub traits: Traits,
    pub path: Path,
    pub transfer: Transfer,
    pub waits_for: WaitsFor,
    /// How it can amount to a plain copy.
    pub copy: Option<CopyRule>,
    pub narrowing: Narrowing,
    /// Its sources as a half of a VOPD instruction; `None` where it cannot be one.
    pub vopd: Option<VopdSources>,
    pub flag_source: FlagSource,
    /// The first family that has it, where that dates a listing which names no chip.
    pub telltale_of: Option<AmdFamily>,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u64 {
        // Which operands are results.
        const NO_RESULT = 1;
        /// The second operand is a result too.
        const TWO_RESULTS = 1 << 1;
        /// The results are read as well.
        const TIED = 1 << 2;
        /// It writes a carry: to SCC if it is scalar, and otherwise to its second operand.
        const CARRY_OUT = 1 << 3;
        /// It reads a carry: from SCC if it is scalar, and otherwise from its fifth operand.
        const CARRY_IN = 1 << 4;

        // Registers that no operand names.
        const READS_SCC = 1 << 5;
        const SETS_SCC = 1 << 6;
        const READS_VCC = 1 << 7;
        const SETS_VCC = 1 << 8;
        const READS_M0 = 1 << 9;
        const SETS_M0 = 1 << 10;
        const READS_EXEC = 1 << 11;
        const SETS_EXEC = 1 << 12;

        // What the operands and the modifiers decide.
        /// With four operands it has a carry out, as every vector add has up to gfx8.
        const OPTIONAL_CARRY = 1 << 13;
        /// It picks by a mask of lanes, which is VCC where no operand names one.
        const SELECTS = 1 << 14;
        /// It compares in each lane, and may leave the mask that it sets unnamed.
        const COMPARES = 1 << 15;
        /// An atomic that returns the old value in the register that held its data.
        const RETURNS_IN_PLACE = 1 << 16;
        /// Its first word is a modifier already, as in `buffer_inv sc1`.
        const NO_OPERANDS = 1 << 17;

        // What it is used for.
        /// Its first two sources can trade places.
        const COMMUTES = 1 << 18;
        /// Its result is the address of the next instruction.
        const READS_PC = 1 << 19;
        /// A scalar add, which can turn that address into another.
        const ADDS = 1 << 20;
        /// Before `scratch_` instructions, the stack was reached with it.
        const MAY_USE_STACK = 1 << 21;
        /// Its operand is one less than the number of memory instructions that it groups.
        const STARTS_CLAUSE = 1 << 22;
        /// Assemblers and linkers fill the space after a function with it.
        const FILLER = 1 << 23;
        /// M0 is added to the number of its source's register.
        const INDEXED_SOURCE = 1 << 24;
        const INDEXED_RESULT = 1 << 31;
        /// M0 indexes the registers of the vector instructions that follow it.
        const STARTS_INDEXING = 1 << 25;
        const STOPS_INDEXING = 1 << 26;
        /// It can only be the second half of a VOPD instruction.
        const VOPD_SECOND_ONLY = 1 << 27;
        /// Its last operand says which operands M0 indexes from here on.
        const SETS_INDEX_MODE = 1 << 32;
        /// Its operand picks the banks of the vector registers that follow.
        const SETS_BANKS = 1 << 33;
        /// It writes a field of a hardware register.
        const SETS_STATE = 1 << 34;
        /// With an attribute as an operand it reads M0, which says where the attributes lie in LDS.
        const INTERPOLATES = 1 << 35;
        /// The second step of an interpolation. With an attribute as an operand, it adds to its result.
        const FINISHES_INTERPOLATION = 1 << 36;
        /// A scalar subtraction.
        const SUBTRACTS = 1 << 37;
        /// The magnitude of a scalar.
        const MAGNITUDE = 1 << 38;
        /// Its first operand lies in the encoding's field for a result, even where it is read.
        const DATA_FIRST = 1 << 39;
        /// The lane's number takes the place of an address operand.
        const NO_ADDRESS = 1 << 40;
        /// Its operand is a list of named fields, as in `instid0(VALU_DEP_1) | instskip(NEXT)`.
        const TAKES_FIELDS = 1 << 41;

        // What the rest of the name says. No listed row has these.
        /// `_rtn`: an atomic in LDS that returns the old value.
        const RETURNS = 1 << 28;
        /// `_dpp`: its first source comes from another lane.
        const DPP = 1 << 29;
        /// It has a 16-bit type, so `op_sel` can put the result in half a register.
        const HALF_WIDTH = 1 << 30;
    }
}

/// Where an operation of variable latency runs, which decides the counter that it raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// It raises no counter that is followed.
    Uncounted,
    ScalarMemory,
    Message,
    Lds,
    Export,
    VectorMemory,
    /// Vector memory, or LDS where the address lies there.
    Flat,
    Sampler,
    RayTracing,
    /// Drops a vector cache's lines.
    Invalidate,
    /// Writes a vector cache's lines to memory.
    WriteBack,
    /// A copy between global memory and LDS that has a counter of its own.
    Asynchronous,
    /// A copy of a whole tile, by the tensor data mover.
    Tensor,
}

/// What it does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    None,
    Branch,
    ConditionalBranch,
    /// To an address in registers: a return, or the end of a long branch.
    Indirect,
    /// By the distance in its operand.
    Relative,
    Call,
    Exit,
    Trap,
}

/// The counters that it waits on, by the names that `Counter::named` knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitsFor {
    Nothing,
    /// Those that its operands name, or that its immediate has a field for.
    Operands,
    /// Its immediate is this counter's count.
    One(&'static str),
    /// Its immediate has a byte for each.
    Two {
        high: &'static str,
        low: &'static str,
    },
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyRule {
    Move,
    /// Its immediate has 16 bits, and is sign-extended.
    ShortMove,
    /// With a first source of zero, it copies the second.
    ZeroIsNeutral,
}

/// When its write of EXEC can only switch lanes off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Narrowing {
    Never,
    Always,
    IfEitherSourceIsExec,
    IfFirstSourceIsExec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VopdSources {
    One,
    /// With `Traits::TIED`, the result is a third.
    Two,
    /// Two, and a mask that must be VCC.
    TwoAndMask,
    /// `a * b + K`
    LiteralAddend,
    /// `a * K + c`
    LiteralFactor,
}

impl Row {
    pub const UNKNOWN: Row = Row::family(Unit::Unknown, Effect::Pinned)
        .with(Traits::NO_RESULT)
        .does("unknown instruction, whose operands all count as read");

    /// What a family of opcodes has in common.
    pub const fn family(unit: Unit, effect: Effect) -> Row {
        Row {
            stems: "",
            help: "",
            unit,
            effect,
            traits: Traits::empty(),
            path: Path::Uncounted,
            transfer: Transfer::None,
            waits_for: WaitsFor::Nothing,
            copy: None,
            narrowing: Narrowing::Never,
            vopd: None,
            flag_source: FlagSource::Other,
            telltale_of: None,
        }
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub const fn op(self, stems: &'static str, help: &'static str) -> Row {
        self.named(stems).does(help)
    }

    pub const fn named(self, stems: &'static str) -> Row {
        Row { stems, ..self }
    }

    pub const fn does(self, help: &'static str) -> Row {
        Row { help, ..self }
    }

    pub const fn with(mut self, traits: Traits) -> Row {
        self.traits = self.traits.union(traits);
        self
    }

    pub const fn commutes(self) -> Row {
        self.with(Traits::COMMUTES)
    }

    pub const fn unit(self, unit: Unit) -> Row {
        Row { unit, ..self }
    }

    pub const fn effect(self, effect: Effect) -> Row {
        Row { effect, ..self }
    }

    pub const fn path(self, path: Path) -> Row {
        Row { path, ..self }
    }

    pub const fn goes(self, transfer: Transfer) -> Row {
        Row { transfer, ..self }
    }

    pub const fn waits_for(self, waits_for: WaitsFor) -> Row {
        Row { waits_for, ..self }
    }

    pub const fn can_copy(mut self, rule: CopyRule) -> Row {
        self.copy = Some(rule);
        self
    }

    pub const fn narrows(self, narrowing: Narrowing) -> Row {
        Row { narrowing, ..self }
    }

    pub const fn vopd(mut self, sources: VopdSources) -> Row {
        self.vopd = Some(sources);
        self
    }

    pub const fn sets_flag_as(mut self, flag_source: FlagSource) -> Row {
        self.flag_source = flag_source;
        self
    }

    pub const fn telltale(mut self, family: AmdFamily) -> Row {
        self.telltale_of = Some(family);
        self
    }
}
