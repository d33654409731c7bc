//! Arithmetic in each lane, exchanges between lanes, and matrices.

use super::row::CopyRule::{Move, ZeroIsNeutral};
use super::row::VopdSources::{LiteralAddend, LiteralFactor, One, Two, TwoAndMask};
use super::row::{Narrowing, Row, Traits};
use crate::isa::facts::FlagSource::Compare;
use crate::machine::AmdFamily::Gfx10;
use crate::model::{Effect, Unit};

const VECTOR: Row = Row::family(Unit::Alu, Effect::None).with(Traits::READS_EXEC);
const PRODUCT: Row = VECTOR.unit(Unit::Fma);
const SPECIAL: Row = VECTOR.unit(Unit::Special);
/// It names its lane, which may be inactive.
const ONE_LANE: Row = Row::family(Unit::Warp, Effect::Collective);
const LANES: Row = ONE_LANE.with(Traits::READS_EXEC);
const MATRIX: Row = LANES.unit(Unit::Tensor);
const CARRIES: Traits = Traits::TWO_RESULTS.union(Traits::CARRY_OUT);
const EXCHANGES: Traits = Traits::TWO_RESULTS.union(Traits::TIED);

const MOVE: Row = VECTOR.does("copy a value in each lane");
const INDEXED_MOVE: Row = VECTOR
    .with(Traits::READS_M0)
    .does("copy a value whose register is indexed by M0");
const INTERPOLATE: Row = VECTOR
    .with(Traits::INTERPOLATES)
    .does("interpolate a pixel's attribute");
const SELECT: Row = VECTOR
    .with(Traits::SELECTS)
    .does("pick one of two values by a mask of lanes");
const SUM: Row = VECTOR.does("add or subtract");
const HIGH_SUM: Row = VECTOR
    .with(CARRIES)
    .with(Traits::CARRY_IN)
    .does("add or subtract with a carry from a mask");
const MULTIPLY: Row = PRODUCT.does("multiply");
const FMA: Row = PRODUCT.does("multiply and add");
const FMAC: Row = PRODUCT
    .with(Traits::TIED)
    .does("multiply, and add to the result");
const DOT_INTO: Row = FMAC.does("add a dot product of packed values to the result");
const MIN_MAX: Row = VECTOR.does("the smallest, largest or middle value");
const BITWISE: Row = VECTOR.does("combine values bit by bit");
const SHIFT: Row = VECTOR.does("shift; with `rev`, the count comes first");
const COMPARE: Row = VECTOR.with(Traits::COMPARES).sets_flag_as(Compare);

#[rustfmt::skip]
pub const ARITHMETIC: &[Row] = &[
    MOVE.named("v_mov v_pk_mov v_accvgpr"),
    MOVE.named("v_mov_b32").can_copy(Move).vopd(One),
    MOVE.named("v_mov_b64 v_accvgpr_read_b32 v_accvgpr_write v_accvgpr_mov_b32").can_copy(Move),
    INDEXED_MOVE.named("v_movrels").with(Traits::INDEXED_SOURCE),
    INDEXED_MOVE.named("v_movreld").with(Traits::INDEXED_RESULT),
    INDEXED_MOVE.named("v_movrelsd").with(Traits::INDEXED_SOURCE).with(Traits::INDEXED_RESULT),
    INDEXED_MOVE.op("v_swaprel", "exchange two registers that are indexed by M0").with(EXCHANGES).with(Traits::INDEXED_SOURCE).with(Traits::INDEXED_RESULT),
    VECTOR.op("v_swap", "exchange two registers").with(EXCHANGES),
    VECTOR.op("v_nop v_pipeflush v_clrexcp", "do nothing in the vector unit").with(Traits::NO_RESULT).with(Traits::NO_OPERANDS),
    SELECT.named("v_cndmask"),
    SELECT.named("v_cndmask_b32").vopd(TwoAndMask),

    SUM.named("v_add v_sub v_subrev v_pk_add v_pk_sub"),
    SUM.named("v_add_f16 v_add_f64 v_add_u16 v_add_u64").commutes(),
    SUM.named("v_add_f32").unit(Unit::Fma).commutes().vopd(Two),
    SUM.named("v_sub_f32 v_subrev_f32").unit(Unit::Fma).vopd(Two),
    SUM.named("v_add_u32").with(Traits::OPTIONAL_CARRY).commutes().can_copy(ZeroIsNeutral),
    SUM.named("v_sub_u32 v_subrev_u32").with(Traits::OPTIONAL_CARRY),
    SUM.named("v_add_nc").commutes().telltale(Gfx10),
    SUM.named("v_add_nc_u32").commutes().can_copy(ZeroIsNeutral).vopd(Two).with(Traits::VOPD_SECOND_ONLY).telltale(Gfx10),
    VECTOR.op("v_add_co v_sub_co v_subrev_co", "add or subtract, with each lane's carry in a mask").with(CARRIES),
    HIGH_SUM.named("v_addc v_subb v_subbrev v_sub_co_ci v_subrev_co_ci"),
    HIGH_SUM.named("v_add_co_ci").telltale(Gfx10),
    VECTOR.op("v_add3 v_xad v_lshl_add v_add_lshl v_lshl_or v_and_or", "two integer operations in one"),

    MULTIPLY.named("v_mul v_pk_mul v_mullit"),
    MULTIPLY.named("v_mul_f16 v_mul_f64").commutes(),
    MULTIPLY.named("v_mul_f32").commutes().vopd(Two),
    MULTIPLY.named("v_mul_dx9_zero_f32").vopd(Two),
    FMA.named("v_fma v_mad v_pk_fma v_pk_mad v_fmaak v_fmamk v_madak v_madmk"),
    FMA.named("v_fma_f16 v_fma_f32 v_fma_f64").commutes(),
    FMA.named("v_fmaak_f32").vopd(LiteralAddend),
    FMA.named("v_fmamk_f32").vopd(LiteralFactor),
    FMAC.named("v_fmac v_mac v_pk_fmac"),
    FMAC.named("v_fmac_f16 v_fmac_f64 v_mac_f16 v_mac_f32").commutes(),
    FMAC.named("v_fmac_f32").commutes().vopd(Two),
    FMAC.op("v_fma_mixlo v_fma_mixhi v_mad_mixlo v_mad_mixhi", "multiply and add into one half of the result"),
    PRODUCT.op("v_mad_u64_u32 v_mad_i64_i32 v_mad_co", "multiply and add a 64-bit value, with a carry").with(CARRIES),
    PRODUCT.op("v_dot2 v_dot4 v_dot8", "add a dot product of packed values"),
    DOT_INTO.named("v_dot2c v_dot4c v_dot8c v_dot2acc"),
    DOT_INTO.named("v_dot2acc_f32_f16 v_dot2acc_f32_bf16").vopd(Two),

    MIN_MAX.named("v_min v_max v_min3 v_max3 v_med3 v_minmax v_maxmin v_pk_min v_pk_max v_pk_min3 v_pk_max3"),
    MIN_MAX.named("v_minimum v_maximum v_minimum3 v_maximum3 v_minimummaximum v_maximumminimum"),
    MIN_MAX.named("v_pk_minimum v_pk_maximum v_pk_minimum3 v_pk_maximum3"),
    MIN_MAX.named("v_min_f32 v_max_f32 v_min_num_f32 v_max_num_f32").vopd(Two),
    COMPARE.op("v_cmp v_cmps", "compare, set a mask of lanes"),
    COMPARE.op("v_cmpx v_cmpsx", "compare, and leave active only the lanes that pass").with(Traits::SETS_EXEC).narrows(Narrowing::Always),

    BITWISE.named("v_and v_or v_xor v_xnor v_not v_or3 v_xor3 v_bitop2 v_bitop3 v_bfi"),
    BITWISE.named("v_and_b16 v_or_b16 v_xor_b16 v_xor_b32").commutes(),
    BITWISE.named("v_and_b32").commutes().vopd(Two).with(Traits::VOPD_SECOND_ONLY),
    BITWISE.named("v_or_b32").commutes().can_copy(ZeroIsNeutral),
    SHIFT.named("v_lshl v_lshr v_ashr v_lshlrev v_lshrrev v_ashrrev v_pk_lshlrev v_pk_lshrrev v_pk_ashrrev"),
    SHIFT.named("v_lshlrev_b32").vopd(Two).with(Traits::VOPD_SECOND_ONLY),
    VECTOR.op("v_alignbit v_alignbyte v_perm v_pack v_bfe v_bfm v_bfrev v_sat", "extract, pack or rearrange bits"),
    VECTOR.op("v_bcnt v_ffbh v_ffbl v_clz v_ctz v_cls", "count bits, or find the first or the last"),
    VECTOR.op("v_mbcnt", "count the mask's bits below this lane"),
    VECTOR.op("v_sad v_msad v_qsad v_mqsad v_lerp", "sum differences of packed values, or average them"),

    VECTOR.op("v_cvt v_trunc v_ceil v_floor v_rndne v_fract v_frexp v_ldexp v_prng", "convert, round, split or scale a number"),
    VECTOR.op("v_cvt_pkaccum v_cvt_pk_fp8 v_cvt_pk_bf8 v_cvt_sr v_cvt_scalef32_pk_fp8 v_cvt_scalef32_pk_bf8 v_cvt_scalef32_pk_fp4 v_cvt_scalef32_sr",
        "convert into a part of the result").with(Traits::TIED),
    VECTOR.op("v_cvt_sr_pk v_cvt_scalef32_sr_pk8 v_cvt_scalef32_sr_pk16 v_cvt_scalef32_sr_pk32", "convert packed values, rounding at random"),
    SPECIAL.op("v_tanh", "approximate a hyperbolic tangent"),
    SPECIAL.op("v_rcp v_rsq v_sqrt v_exp v_log v_sin v_cos v_trig_preop", "approximate a reciprocal, root, power, logarithm or sine"),
    SPECIAL.op("v_s", "approximate a function of a scalar"),
    VECTOR.op("v_div_scale", "scale an operand of a division, and note it in a mask").with(Traits::TWO_RESULTS),
    PRODUCT.op("v_div_fmas", "the last multiply-add of a division, scaled where VCC says").with(Traits::READS_VCC),
    VECTOR.op("v_div_fixup", "handle the special cases of a division"),
    VECTOR.op("v_cubeid v_cubesc v_cubetc v_cubema", "work out a cube map's face and coordinates"),
    VECTOR.op("v_screen_partition", "look up which shader engine draws a part of the screen"),
    INTERPOLATE.named("v_interp"),
    INTERPOLATE.named("v_interp_p2_f32").with(Traits::FINISHES_INTERPOLATION),
];

#[rustfmt::skip]
pub const ACROSS_LANES: &[Row] = &[
    LANES.op("v_readfirstlane", "copy the first active lane's value to a scalar"),
    ONE_LANE.op("v_readlane", "copy one lane's value to a scalar").sets_flag_as(Compare),
    ONE_LANE.op("v_writelane", "copy a scalar to one lane").with(Traits::TIED),
    LANES.op("v_permlane16 v_permlanex16", "read a value of another lane").with(Traits::TIED),
    LANES.op("v_permlane", "read a value of another lane, or work out which lane to read"),
    LANES.op("v_permlane64", "exchange the halves of the wave"),
    LANES.op("v_permlane16_swap v_permlane32_swap", "exchange rows of lanes between two registers").with(EXCHANGES),
    MATRIX.op("v_mfma v_wmma", "multiply and add matrices, across the wave"),
    MATRIX.op("v_mfma_ld v_wmma_ld", "load the scales of the matrix product that follows").effect(Effect::Pinned).with(Traits::NO_RESULT),
    MATRIX.op("v_smfmac v_swmmac", "multiply a sparse matrix and add to the result, across the wave").with(Traits::TIED),
];
