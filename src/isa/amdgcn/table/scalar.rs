//! Arithmetic that is done once for the wave.

use super::row::{CopyRule, Narrowing, Row, Traits};
use crate::isa::facts::FlagSource::{Compare, ZeroTest};
use crate::machine::AmdFamily::Gfx10;
use crate::model::{Effect, Unit};

const SCALAR: Row = Row::family(Unit::Uniform, Effect::None);
const FLAGGING: Row = SCALAR.with(Traits::SETS_SCC);
const MASKING: Row = FLAGGING.with(Traits::READS_EXEC).with(Traits::SETS_EXEC);

const MOVE: Row = SCALAR.does("copy a scalar");
const INDEXED_MOVE: Row = SCALAR
    .with(Traits::READS_M0)
    .does("copy a scalar whose register is indexed by M0");
const SUM: Row = FLAGGING.does("add or subtract scalars; integers set SCC on overflow");
const WIDE_SUM: Row = SCALAR.does("add or subtract 64-bit scalars");
const LOW_SUM: Row = FLAGGING
    .with(Traits::CARRY_OUT)
    .does("add or subtract scalars, with the carry in SCC");
const HIGH_SUM: Row = LOW_SUM
    .with(Traits::READS_SCC)
    .with(Traits::CARRY_IN)
    .does("add or subtract scalars and the carry in SCC");
const BITWISE: Row = FLAGGING.does("combine scalars bit by bit; SCC tells if any bit is set");
const SAVE_EXEC: Row = MASKING.does("save EXEC, then combine it with a mask");

#[rustfmt::skip]
pub const ARITHMETIC: &[Row] = &[
    MOVE.named("s_mov s_movk"),
    MOVE.named("s_mov_b32 s_mov_b64").can_copy(CopyRule::Move),
    MOVE.named("s_movk_i32").can_copy(CopyRule::ShortMove),
    INDEXED_MOVE.named("s_movrels").with(Traits::INDEXED_SOURCE),
    INDEXED_MOVE.named("s_movreld").with(Traits::INDEXED_RESULT),
    INDEXED_MOVE.named("s_movrelsd").with(Traits::INDEXED_SOURCE).with(Traits::INDEXED_RESULT),
    SCALAR.op("s_cmov s_cmovk", "copy a scalar if SCC is set").with(Traits::READS_SCC).with(Traits::TIED),
    SCALAR.op("s_cselect", "pick one of two scalars by SCC").with(Traits::READS_SCC).sets_flag_as(Compare),

    SUM.named("s_add").with(Traits::ADDS),
    SUM.named("s_sub").with(Traits::SUBTRACTS),
    LOW_SUM.named("s_add_u32 s_add_co_u32").with(Traits::ADDS),
    LOW_SUM.named("s_sub_u32 s_sub_co_u32").with(Traits::SUBTRACTS),
    HIGH_SUM.named("s_addc s_add_co_ci").with(Traits::ADDS),
    HIGH_SUM.named("s_subb s_sub_co_ci"),
    WIDE_SUM.named("s_add_nc").with(Traits::ADDS),
    WIDE_SUM.named("s_sub_nc").with(Traits::SUBTRACTS),
    FLAGGING.op("s_addk", "add a short constant to a scalar").with(Traits::TIED).with(Traits::ADDS),
    SCALAR.op("s_mul s_fmaak s_fmamk", "multiply scalars"),
    SCALAR.op("s_mulk s_fmac", "multiply into a scalar").with(Traits::TIED),
    FLAGGING.op("s_min s_max s_minimum s_maximum", "the smaller or the larger of two scalars"),
    FLAGGING.op("s_abs", "the magnitude of a scalar").with(Traits::MAGNITUDE),
    FLAGGING.op("s_absdiff", "the magnitude of the difference of two scalars"),
    SCALAR.op("s_cvt s_ceil s_floor s_trunc s_rndne", "convert or round a scalar float"),
    FLAGGING.op("s_cmp s_cmpk s_bitcmp0 s_bitcmp1", "compare scalars, set SCC").with(Traits::NO_RESULT).sets_flag_as(Compare),

    BITWISE.named("s_and").sets_flag_as(ZeroTest).narrows(Narrowing::IfEitherSourceIsExec),
    BITWISE.named("s_andn2 s_and_not1").sets_flag_as(ZeroTest).narrows(Narrowing::IfFirstSourceIsExec),
    BITWISE.named("s_or s_xor s_not s_orn2").sets_flag_as(ZeroTest),
    BITWISE.named("s_nand s_nor s_xnor"),
    FLAGGING.op("s_lshl s_lshr s_ashr", "shift a scalar; SCC tells if any bit is set"),
    FLAGGING.op("s_lshl1 s_lshl2 s_lshl3 s_lshl4", "shift a scalar left and add another, with the carry in SCC").with(Traits::CARRY_OUT),
    FLAGGING.op("s_bfe", "extract a bit field of a scalar"),
    FLAGGING.op("s_bcnt0 s_bcnt1", "count the clear or the set bits of a scalar"),
    FLAGGING.op("s_wqm s_quadmask", "spread or gather a mask by quads of lanes"),
    SCALAR.op("s_bfm s_brev s_bitreplicate s_pack s_sext", "make a mask, or rearrange the bits of scalars"),
    SCALAR.op("s_ff0 s_ff1 s_flbit s_ctz s_clz s_cls", "find the first or the last bit of a scalar"),
    SCALAR.op("s_bitset0 s_bitset1", "clear or set one bit of a scalar").with(Traits::TIED),

    SAVE_EXEC.named("s_and_saveexec").sets_flag_as(ZeroTest).narrows(Narrowing::Always),
    SAVE_EXEC.named("s_and_saveexec_b32").sets_flag_as(ZeroTest).narrows(Narrowing::Always).telltale(Gfx10),
    SAVE_EXEC.named("s_or_saveexec s_xor_saveexec s_andn1_saveexec s_andn2_saveexec s_orn1_saveexec s_orn2_saveexec").sets_flag_as(ZeroTest),
    SAVE_EXEC.named("s_and_not0_saveexec s_and_not1_saveexec s_or_not0_saveexec s_or_not1_saveexec").sets_flag_as(ZeroTest),
    SAVE_EXEC.named("s_nand_saveexec s_nor_saveexec s_xnor_saveexec"),
    MASKING.op("s_andn1_wrexec s_andn2_wrexec s_and_not0_wrexec s_and_not1_wrexec", "combine EXEC with a mask, and copy the result").sets_flag_as(ZeroTest),
];
