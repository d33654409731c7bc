//! Instructions, registers, kernels and targets, in terms that hold for every vendor.

mod access;
mod arithmetic;
mod bottleneck;
mod caveat;
mod demangle;
mod effect;
mod flow;
mod ids;
mod inst;
mod kernel;
mod launch;
mod launch_shape;
mod memory_access;
mod name;
mod operand;
mod pipe;
mod profile;
mod reg;
mod reg_set;
mod resources;
mod scoreboard;
mod source;
mod stall;
mod target;
pub mod timeline;
mod timing_class;

pub use self::access::{Access, Hazard, Role};
pub use self::arithmetic::{
    Arithmetic, Input, LaneNumbers, LaneSet, Op, Sign, Step, WARP_LANES, lanes_in,
};
pub use self::bottleneck::{Bottleneck, Resource};
pub use self::caveat::{Caveat, SearchLimit};
pub use self::demangle::{base_name, demangle, short_name};
pub use self::effect::{Effect, Space, Unit};
pub use self::flow::{Flow, FlowKind};
pub use self::ids::{BlockId, IdRange, InstId, LoopId};
pub use self::inst::{Copied, Encoding, Guard, Inst, Opcode};
pub use self::kernel::{Extent, Kernel};
pub use self::launch::{LaunchTotals, MeasuredLaunch};
pub use self::launch_shape::{Argument, BlockShape, Gpu, GpuFigures, Grid};
pub use self::memory_access::{AccessKind, MemoryAccess};
pub use self::name::{Modifiers, Name};
pub use self::operand::{
    Address, AddressKind, Bank, Constant, Marks, Offset, Operand, OperandId, Register, Setting,
    SettingValue, Style, Symbol, SymbolPart, Term, TermUsage, Value,
};
pub use self::pipe::{Mma, Pipe, PipeCycles, Work};
pub use self::profile::{Heat, Profile, Traffic};
pub use self::reg::{Reg, RegFile};
pub use self::reg_set::RegSet;
pub use self::resources::{Declared, Param, Resources, WaveStart};
pub use self::scoreboard::{
    Control, Counter, CounterSet, Event, Issue, Queue, Scoreboard, Signal, Wait,
};
pub use self::source::{Intermediate, SourceChain, SourceLine, file_name};
pub use self::stall::{Awaited, Stall, StallGroup, StallReason, Stalls};
pub use self::target::{Generation, Target, Vendor};
pub use self::timing_class::TimingClass;
