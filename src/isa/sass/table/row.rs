//! One row of the opcode table: all that is known of an opcode, and the words in which rows are written.

use bitflags::bitflags;

use super::form::Form;
use crate::isa::facts::FlagSource;
use crate::model::{Effect, Generation, TimingClass, Unit};

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// For a derived opcode such as `FADD32I` or `UIADD3`, the name of the row that it comes from.
    pub name: &'static str,
    pub help: &'static str,
    pub unit: Unit,
    /// `None` where the class follows from the unit.
    pub timing: Option<TimingClass>,
    pub outputs: Outputs,
    pub width: Width,
    pub effect: Effect,
    pub transfer: Transfer,
    pub path: Path,
    pub traits: Traits,
    /// The operand collector's slot for each source.
    pub slots: &'static [u8],
    /// How many of the leading sources can trade places.
    pub commuting: usize,
    /// How it can amount to a plain copy.
    pub copy: Option<CopyRule>,
    pub flag_source: FlagSource,
    /// The bit at which sm_80 to sm_89 encode the memory descriptor that they do not print.
    pub descriptor_bit: Option<u32>,
    /// The only family that has it, which dates a listing that names no chip. `Volta` includes all later ones.
    pub telltale_of: Option<Generation>,
    /// The first that applies holds.
    pub variants: &'static [Variant],
    /// Its encodings from Volta on. The first that fits a word holds.
    pub forms: &'static [Form],
}

/// A modifier that changes an opcode's purpose or timing.
#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub modifier: &'static str,
    pub help: &'static str,
    pub timing: Option<TimingClass>,
}

pub const fn variant(modifier: &'static str, help: &'static str) -> Variant {
    Variant {
        modifier,
        help,
        timing: None,
    }
}

impl Variant {
    pub const fn timing(mut self, class: TimingClass) -> Variant {
        self.timing = Some(class);
        self
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// From Volta on, its predicate results and sources are carries.
        const PREDICATE_CARRY = 1;
        /// Before Volta, the condition code that it writes and reads is a carry.
        const SUMS = 1 << 1;
        /// Before Volta, it finishes a wide compare with the carry of a subtraction.
        const COMPARES_WITH_CARRY = 1 << 2;
        /// Adding a number to the stack pointer with it takes a slot's address.
        const ADDS = 1 << 3;
        /// It reads a special register, which may be a clock.
        const READS_SPECIAL = 1 << 4;
        /// Its result is an address in the code.
        const TAKES_CODE_ADDRESS = 1 << 5;
        /// Before Volta too, its results and sources are each in two operands.
        const FREE_REGISTERS = 1 << 6;
        /// It reads the hidden descriptor only where a bit of the encoding says so.
        const OPTIONAL_DESCRIPTOR = 1 << 7;
        /// A `32I` form, whose immediate leaves no room for a third register.
        const LONG_IMMEDIATE = 1 << 8;
        /// A `U` form, derived from the row for the vector instruction.
        const UNIFORM_TWIN = 1 << 9;
        /// Its guard is a uniform predicate.
        const UNIFORM_GUARD = 1 << 10;
    }
}

/// Which operands are results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outputs {
    None,
    /// Leading predicates, the register or two that take the value, and the carry predicates that directly follow it.
    Value,
    /// Up to two leading predicates.
    Predicates,
    AllButLast,
    All,
}

/// How many registers each operand stands for; `widths` has the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Single,
    /// Pairs throughout with a 64-bit modifier.
    ByType,
    Double,
    /// A 32-bit result from pairs.
    FromDouble,
    /// Data as wide as the size modifier says.
    Memory,
    MultiplyAdd,
    Convert {
        from: Number,
        to: Number,
    },
    /// A code address or a clock: a pair from Volta on.
    Pointer,
    /// Only the source is a pair with a 64-bit modifier.
    WideSource,
    Matrix,
    Transpose,
    /// The bits of one input element, unless a modifier names another type.
    Mma {
        input_bits: u32,
    },
    WarpgroupMma,
    TensorMemoryMma,
    TensorMemory,
    Texture,
    Surface,
    Barrier,
    BulkCopy,
    /// The first operand holds this many shared addresses before the coordinates.
    TensorCopy {
        shared_addresses: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Integer,
}

/// The operation whose neutral operands make a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyRule {
    /// `MOV R0, R1`
    Move,
    /// `IMAD.MOV.U32 R0, RZ, RZ, R1`
    MultiplyAdd,
    /// `IADD3 R0, R1, RZ, RZ`
    Sum,
    /// `LOP.OR R0, R1, RZ`
    Logic,
    /// `LOP3.LUT R0, R1, RZ, RZ, 0xfc, !PT`
    TruthTable,
    /// `SHL R0, R1, 0x0`
    Shift,
    /// `PRMT R0, R1, 0x3210, RZ`
    Permute,
    /// `SEL R0, R1, R1, P0`
    Select,
    /// `HFMA2.MMA R0, -RZ, RZ, 0, 0`, which is how ptxas makes a zero in the half-precision pipe.
    HalfZero,
    /// `R2P PR, RZ, 0x3`, which clears the predicates in its mask.
    ClearPredicates,
}

/// An entry of the reconvergence stack that GPUs had before Volta.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    Sync,
    Break,
    Continue,
    Return,
    LongJump,
}

/// What it does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    None,
    /// Names an address, but goes on to the next instruction.
    Names,
    Branch,
    Indirect,
    Call,
    Return,
    Exit,
    Trap,
    Push(Token),
    Pop(Token),
}

/// Where an operation of variable latency runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    Fixed,
    Global,
    /// From global to shared memory, in groups that end in order.
    Grouped,
    Shared,
    Constant,
    Texture,
    Special,
    Double,
    Tensor,
    Warpgroup,
    SpecialRegister,
    BarrierState,
    Reduction,
    TensorMemory,
    /// No order is known among these.
    Other,
}

impl Row {
    pub const UNKNOWN: Row = Row {
        name: "",
        help: "unknown instruction, whose operands all count as read",
        unit: Unit::Unknown,
        timing: None,
        outputs: Outputs::None,
        width: Width::Single,
        effect: Effect::Pinned,
        transfer: Transfer::None,
        path: Path::Fixed,
        traits: Traits::empty(),
        slots: &[],
        commuting: 0,
        copy: None,
        flag_source: FlagSource::Other,
        descriptor_bit: None,
        telltale_of: None,
        variants: &[],
        forms: &[],
    };

    /// What a family of opcodes has in common.
    pub const fn family(unit: Unit, path: Path, width: Width) -> Row {
        let uses_collector = matches!(
            unit,
            Unit::Alu | Unit::Fma | Unit::Half | Unit::Double | Unit::Tensor
        );
        Row {
            unit,
            path,
            width,
            outputs: Outputs::Value,
            effect: Effect::None,
            slots: if uses_collector { &[0, 1, 2] } else { &[] },
            ..Row::UNKNOWN
        }
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub const fn op(self, name: &'static str, help: &'static str) -> Row {
        Row { name, help, ..self }
    }

    pub const fn outputs(self, outputs: Outputs) -> Row {
        Row { outputs, ..self }
    }

    pub const fn width(self, width: Width) -> Row {
        Row { width, ..self }
    }

    pub const fn converts(self, from: Number, to: Number) -> Row {
        self.width(Width::Convert { from, to })
    }

    pub const fn effect(self, effect: Effect) -> Row {
        Row { effect, ..self }
    }

    pub const fn path(self, path: Path) -> Row {
        Row { path, ..self }
    }

    pub const fn timing(mut self, class: TimingClass) -> Row {
        self.timing = Some(class);
        self
    }

    pub const fn goes(self, transfer: Transfer) -> Row {
        Row { transfer, ..self }
    }

    /// A push changes nothing until the matching pop, so arithmetic may cross it.
    pub const fn pushes(self, token: Token) -> Row {
        self.goes(Transfer::Push(token)).effect(Effect::Fence)
    }

    pub const fn with(mut self, traits: Traits) -> Row {
        self.traits = self.traits.union(traits);
        self
    }

    /// It takes a value from the lanes, so an ordinary predicate guards it though its result is uniform.
    pub const fn vector_guard(mut self) -> Row {
        self.traits = self.traits.difference(Traits::UNIFORM_GUARD);
        self
    }

    /// Its two sources take the slots of an FMA's first factor and addend.
    pub const fn slots_a_c(mut self) -> Row {
        self.slots = &[0, 2];
        self
    }

    /// Its only source takes the second slot.
    pub const fn slot_b(mut self) -> Row {
        self.slots = &[1];
        self
    }

    pub const fn commutes(self, commuting: usize) -> Row {
        Row { commuting, ..self }
    }

    pub const fn can_copy(mut self, rule: CopyRule) -> Row {
        self.copy = Some(rule);
        self
    }

    pub const fn sets_flag_as(self, flag_source: FlagSource) -> Row {
        Row {
            flag_source,
            ..self
        }
    }

    pub const fn descriptor_at(mut self, bit: u32) -> Row {
        self.descriptor_bit = Some(bit);
        self
    }

    pub const fn telltale(mut self, generation: Generation) -> Row {
        self.telltale_of = Some(generation);
        self
    }

    pub const fn forms(self, forms: &'static [Form]) -> Row {
        Row { forms, ..self }
    }

    pub const fn variants(self, variants: &'static [Variant]) -> Row {
        Row { variants, ..self }
    }
}
