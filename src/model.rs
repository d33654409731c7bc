//! Instructions, registers, kernels and targets, in terms that hold for every vendor.

mod access;
mod arithmetic;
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
mod timing_class;

pub use access::{Access, Hazard, Role};
pub use arithmetic::{Arithmetic, Input, Op, Sign, Step, WARP_LANES};
pub use caveat::{Caveat, SearchLimit};
pub use demangle::{base_name, demangle, short_name};
pub use effect::{Effect, Space, Unit};
pub use flow::{Flow, FlowKind};
pub use ids::{BlockId, IdRange, InstId, LoopId};
pub use inst::{Copied, Encoding, Guard, Inst, Opcode};
pub use kernel::{Extent, Kernel};
pub use launch::{LaunchTotals, MeasuredLaunch};
pub use launch_shape::{Argument, BlockShape, Gpu};
pub use memory_access::{AccessKind, MemoryAccess};
pub use name::{Modifiers, Name};
pub use operand::{
    Address, AddressKind, Bank, Constant, Marks, Offset, Operand, OperandId, Register, Setting,
    SettingValue, Style, Symbol, SymbolPart, Term, TermUsage, Value,
};
pub use pipe::{Mma, Pipe, PipeCycles, Work};
pub use profile::{Heat, Profile, Traffic};
pub use reg::{Reg, RegFile};
pub use reg_set::RegSet;
pub use resources::{Param, Resources};
pub use scoreboard::{Control, Counter, CounterSet, Event, Issue, Queue, Scoreboard, Signal, Wait};
pub use source::{Ptx, SourceChain, SourceLine, file_name};
pub use stall::{Awaited, Stall, StallGroup, StallReason, Stalls};
pub use target::{Generation, Target, Vendor};
pub use timing_class::TimingClass;
