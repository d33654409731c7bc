//! Branches, waits, and the state of the wave.

use super::row::WaitsFor::{Everything, One, Operands, Two};
use super::row::{Path, Row, Traits, Transfer};
use crate::machine::AmdFamily::{Gfx10, Gfx11, Gfx12, Gfx12_5};
use crate::model::{Effect, Unit};

const CONTROL: Row = Row::family(Unit::Control, Effect::Pinned).with(Traits::NO_RESULT);
const CONDITIONAL: Row = CONTROL.goes(Transfer::ConditionalBranch);
const BARRIER: Row = CONTROL.effect(Effect::Fence);

const SWITCHES_LANES: Traits = Traits::READS_EXEC.union(Traits::SETS_EXEC);

const JUMP: Row = CONTROL.does("jump or return to an address in registers");
const WAIT: Row = CONTROL.does("wait until a counter shows at most this many pending operations");
const HINT: Row = CONTROL.does("a hint about the instructions that follow");
const MESSAGE: Row = CONTROL
    .with(Traits::READS_M0)
    .does("send a message to the rest of the chip");
const READ_STATE: Row = Row::family(Unit::Warp, Effect::Pinned).does("read machine state");
const SET_INDEX: Row = CONTROL
    .with(Traits::READS_M0)
    .with(Traits::SETS_M0)
    .does("index vector registers through M0");

#[rustfmt::skip]
pub const FLOW: &[Row] = &[
    CONTROL.op("s_branch", "branch to an address").goes(Transfer::Branch),
    CONDITIONAL.op("s_cbranch_scc0 s_cbranch_scc1", "branch if SCC is clear, or set").with(Traits::READS_SCC),
    CONDITIONAL.op("s_cbranch_vccz s_cbranch_vccnz", "branch if VCC is zero, or not").with(Traits::READS_VCC),
    CONDITIONAL.op("s_cbranch_execz s_cbranch_execnz", "branch if no lane is active, or some is").with(Traits::READS_EXEC),
    CONDITIONAL.op("s_cbranch_cdbgsys s_cbranch_cdbguser", "branch if a debugger asks for it"),
    Row::family(Unit::Uniform, Effect::Pinned).op("s_getpc s_get_pc", "read the address of the next instruction").with(Traits::READS_PC),
    JUMP.named("s_setpc s_set_pc").goes(Transfer::Indirect),
    CONTROL.op("s_add_pc", "branch by a 64-bit distance").goes(Transfer::Relative),
    Row::family(Unit::Control, Effect::Pinned).op("s_subvector_loop", "run a loop once for each half of the wave")
        .goes(Transfer::ConditionalBranch).with(SWITCHES_LANES).with(Traits::TIED),
    CONDITIONAL.op("s_cbranch_i_fork", "split the lanes between two paths").with(SWITCHES_LANES),
    CONTROL.op("s_cbranch_g_fork s_cbranch_join", "split or join the lanes, with a target that is not followed").with(SWITCHES_LANES),
    JUMP.named("s_rfe").goes(Transfer::Exit),
    Row::family(Unit::Control, Effect::Pinned).op("s_swappc s_swap_pc s_call", "call a function, saving the return address").goes(Transfer::Call),
    CONTROL.op("s_endpgm", "end the wave").goes(Transfer::Exit),
    CONTROL.op("s_trap", "enter the trap handler").goes(Transfer::Trap),
    CONTROL.op("s_code_end", "padding that marks the end of the code").with(Traits::FILLER),
    CONTROL.op("v_illegal", "a word of zeros, with which a linker pads the code; it faults if it runs").with(Traits::FILLER),
];

#[rustfmt::skip]
pub const WAITS: &[Row] = &[
    CONTROL.op("s_nop", "wait some cycles, for a hazard that the hardware does not check").with(Traits::FILLER),
    WAIT.named("s_waitcnt").waits_for(Operands),
    WAIT.named("s_waitcnt_vmcnt").waits_for(One("vmcnt")),
    WAIT.named("s_waitcnt_lgkmcnt").waits_for(One("lgkmcnt")),
    WAIT.named("s_waitcnt_expcnt s_wait_expcnt").waits_for(One("expcnt")),
    WAIT.named("s_waitcnt_vscnt").waits_for(One("vscnt")).telltale(Gfx10),
    WAIT.named("s_wait_loadcnt").waits_for(One("loadcnt")).telltale(Gfx12),
    WAIT.named("s_wait_kmcnt").waits_for(One("kmcnt")).telltale(Gfx12),
    WAIT.named("s_wait_dscnt").waits_for(One("dscnt")).telltale(Gfx12),
    WAIT.named("s_wait_storecnt").waits_for(One("storecnt")),
    WAIT.named("s_wait_samplecnt").waits_for(One("samplecnt")),
    WAIT.named("s_wait_loadcnt_dscnt").waits_for(Two { high: "loadcnt", low: "dscnt" }).telltale(Gfx12),
    WAIT.named("s_wait_storecnt_dscnt").waits_for(Two { high: "storecnt", low: "dscnt" }),
    WAIT.named("s_wait_asynccnt").waits_for(One("asynccnt")).telltale(Gfx12_5),
    WAIT.named("s_wait_tensorcnt").waits_for(One("tensorcnt")).telltale(Gfx12_5),
    WAIT.named("s_wait_idle").waits_for(Everything).with(Traits::NO_OPERANDS),
    // The counters of these are not followed.
    WAIT.named("s_wait"),
    WAIT.named("s_wait_alu s_waitcnt_depctr s_wait_event").with(Traits::TAKES_FIELDS),
    BARRIER.op("s_barrier", "synchronise the waves of the workgroup").with(Traits::NO_OPERANDS),
    BARRIER.op("s_barrier_signal s_barrier_wait s_barrier_init s_barrier_join", "set up, arrive at or wait for a barrier"),
    BARRIER.op("s_barrier_signal_isfirst s_barrier_leave", "signal or leave a barrier, set SCC").with(Traits::SETS_SCC),
];

#[rustfmt::skip]
pub const MACHINE_STATE: &[Row] = &[
    HINT.named("s_inst_prefetch s_set_inst_prefetch_distance s_singleuse"),
    HINT.named("s_clause").with(Traits::STARTS_CLAUSE).telltale(Gfx10),
    HINT.named("s_delay_alu").with(Traits::TAKES_FIELDS).telltale(Gfx11),
    CONTROL.op("s_sleep s_monitor_sleep s_wakeup s_setprio s_sethalt s_setkill", "change how the wave is scheduled"),
    MESSAGE.named("s_sendmsg s_sendmsghalt").path(Path::Message),
    MESSAGE.named("s_ttracedata"),
    READ_STATE.named("s_sendmsg_rtn").path(Path::Message),
    READ_STATE.named("s_getreg s_get_barrier_state s_get_waveid s_get_shader_cycles"),
    CONTROL.op("s_alloc_vgpr", "ask for another number of vector registers; SCC tells if that worked").with(Traits::SETS_SCC),
    CONTROL.op("s_set_vgpr_msb", "pick a bank of 256 vector registers for the result and for each source").with(Traits::SETS_BANKS).telltale(Gfx12_5),
    CONTROL.op("s_setreg", "write machine state").with(Traits::SETS_STATE),
    CONTROL.op("s_denorm_mode s_round_mode s_setvskip s_incperflevel s_decperflevel s_version", "write machine state"),
    SET_INDEX.named("s_set_gpr_idx_on").with(Traits::STARTS_INDEXING).with(Traits::SETS_INDEX_MODE),
    SET_INDEX.named("s_set_gpr_idx_mode").with(Traits::SETS_INDEX_MODE),
    SET_INDEX.named("s_set_gpr_idx_idx"),
    CONTROL.op("s_set_gpr_idx_off", "stop indexing vector registers").with(Traits::STOPS_INDEXING).with(Traits::NO_OPERANDS),
];
