//! Conversions between types.

use super::fields::*;
use super::vocabulary::*;

const TO_INTEGER_ROUNDING: Part = pick(bits(78, 2), &["", ".FLOOR", ".CEIL", ".TRUNC"]);
/// Conversions do not pass through the operand cache.
const SOURCE: Part = B.no_reuse();
const FLOAT_SOURCE: Part = FLOAT_B.no_reuse();
const DOUBLE_SOURCE: Part = SOURCE.signs().immediate(Immediate::Double);

// The sizes of the result and of the source: 1 is 16 bits, 2 is 32 and 3 is 64. For a float, 4 is bfloat16.
const RESULT_SIZE: Field = bits(75, 3);
const INTEGER_RESULT_SIZE: Field = bits(75, 2);
const SOURCE_SIZE: Field = bits(84, 3);
const NARROW_INTEGER_RESULT: Part = pick(
    bit(72).then(bits(75, 2)),
    &[".U8", ".S8", ".U16", ".S16", ".U32", ""],
);
const ANY_INTEGER_RESULT: Part = pick(
    bit(72).then(bits(75, 2)),
    &[".U8", ".S8", ".U16", ".S16", ".U32", "", ".U64", ".S64"],
);
const INTEGER_SOURCE_TYPE: Part = pick(
    bit(74).then(bits(84, 2)),
    &[".U8", ".S8", ".U16", ".S16", ".U32", "", ".U64", ".S64"],
);
const HALF_TYPE: &[&str] = &[NO, ".F16", NO, NO, ".BF16"];
/// bfloat16 came to conversions from floats with Ampere, and to the others with Hopper.
const NO_BFLOAT_RESULT: Part = is_not(RESULT_SIZE, 4);
const NO_EARLY_BFLOAT: Part = on(BEFORE_HOPPER, &[NO_BFLOAT_RESULT, is_not(SOURCE_SIZE, 4)]);
const NTZ: Part = flag(77, ".NTZ");

/// A byte or a half is picked from its register. An immediate is signed or not, as its type is.
#[rustfmt::skip]
const INTEGER_SOURCE: Part = group(&[
    when(bits(84, 2), 0, &[only(is_not_immediate), SOURCE.suffix(bits(60, 2), BYTE_SELECT).style(Style::SPACED_BANK)]),
    when(bits(84, 2), 1, &[only(is_not_immediate), SOURCE.suffix(bit(60), HALF_SELECT).style(Style::SPACED_BANK)]),
    if_set(85, &[if_set(74, &[SOURCE.immediate(Immediate::Signed)]), if_clear(74, &[SOURCE])]),
]);
const NARROW_INTEGER_TO_FLOAT: Part = group(&[
    NO_EARLY_BFLOAT,
    is_not(bits(84, 2), 3),
    pick(RESULT_SIZE, &[NO, ".F16", "", NO, ".BF16"]),
    INTEGER_SOURCE_TYPE,
    ROUNDING,
    D,
    INTEGER_SOURCE,
]);
const SINGLE_TO_INTEGER: Part = group(&[
    is(SOURCE_SIZE, 2),
    FTZ,
    NARROW_INTEGER_RESULT,
    TO_INTEGER_ROUNDING,
    NTZ,
    D,
    FLOAT_SOURCE,
]);
const HALF_TO_INTEGER: Part = group(&[
    NO_EARLY_BFLOAT,
    NARROW_INTEGER_RESULT,
    pick(SOURCE_SIZE, HALF_TYPE),
    TO_INTEGER_ROUNDING,
    NTZ,
    D,
    HALF_SOURCE,
]);
const SINGLE_TO_HALF: Part = group(&[
    on(BEFORE_AMPERE, &[NO_BFLOAT_RESULT]),
    is(SOURCE_SIZE, 2),
    FTZ,
    pick(RESULT_SIZE, HALF_TYPE),
    text(".F32"),
    ROUNDING,
    D,
    FLOAT_SOURCE,
]);
const ROUND_SINGLE: Part = group(&[
    is(RESULT_SIZE, 2),
    is(SOURCE_SIZE, 2),
    FTZ,
    TO_INTEGER_ROUNDING,
    D,
    FLOAT_SOURCE,
]);
const ROUND_HALF: Part = group(&[
    pick(RESULT_SIZE, HALF_TYPE),
    when(RESULT_SIZE, 1, &[is(SOURCE_SIZE, 1)]),
    when(RESULT_SIZE, 4, &[is(SOURCE_SIZE, 4)]),
    NO_EARLY_BFLOAT,
    TO_INTEGER_ROUNDING,
    D,
    HALF_SOURCE,
]);
const WORD_TO_SINGLE: Part = group(&[
    is(RESULT_SIZE, 2),
    is(bits(84, 2), 2),
    text(".F32"),
    pick(bit(74), &[".U32", ".S32"]),
    pick(bits(78, 2), &["", NO, NO, ".RZ"]),
    D,
    if_set(74, &[SIGNED_B]),
    if_clear(74, &[B]),
]);
const PACK_BYTES: Part = group(&[
    pick(bits(76, 2), &[".U8", ".S8"]),
    text(".F32"),
    pick(bits(78, 2), &["", NO, NO, ".TRUNC"]),
    flag(74, ".NTZ"),
    flag(75, ".RELU"),
    D,
    A,
    B.immediate(Immediate::Float),
    C.suffix(bit(72), HALF_SELECT),
]);
const SATURATE: Part = group(&[
    pick(bits(76, 2), &[".U8", ".S8", ".U16", ".S16"]),
    text(".S32.SAT"),
    D,
    SIGNED_B,
]);

fn is_not_immediate(word: u128) -> bool {
    bits(9, 3).of(word) != 4
}

// From Ada on, F2FP spells out its types, and a mode says which sources it packs or unpacks.
const MODE: Field = bit(78).then(bits(89, 2));
const PACKED_RESULT: Field = bit(76).then(bits(85, 3));
const PACKED_SOURCE: Field = bits(73, 2).then(bits(82, 2));
const CLAMPS: Part = group(&[flag(77, ".SATFINITE"), flag(75, ".RELU")]);
const PACK_ROUNDING: Part = pick(bits(79, 2), &["", NO, NO, ".RZ"]);
/// Stochastic rounding takes its random bits from C.
const STOCHASTIC: Part = group(&[set(81), text(".RS")]);
const WITH_STOCHASTIC_ROUNDING: Chips = DATACENTRE_BLACKWELL.and(SM_107);
const SCALE_ROUNDING: Part = pick(bits(79, 2), &[NO, NO, ".RP", ".RZ"]);
const HALF_RESULT: Part = pick(PACKED_RESULT, &[".F16", ".BF16"]);
#[rustfmt::skip]
const SMALL_RESULT: Part = group(&[
    on(ADA.and(HOPPER), &[pick(PACKED_RESULT, &[NO, NO, NO, NO, NO, NO, NO, NO, ".E5M2", ".E4M3"])]),
    on(SINCE_BLACKWELL, &[pick(PACKED_RESULT, &[NO, NO, NO, ".E2M1", NO, NO, ".E2M3", ".E3M2", ".E5M2", ".E4M3"])]),
]);
#[rustfmt::skip]
const SMALL_SOURCE: Part = group(&[
    on(ADA.and(HOPPER), &[pick(PACKED_SOURCE, &[NO, NO, ".E5M2", ".E4M3"])]),
    on(SINCE_BLACKWELL, &[pick(PACKED_SOURCE, &[NO, NO, ".E5M2", ".E4M3", NO, NO, ".E2M3", ".E3M2"])]),
]);
/// The codes of E8, the type of a block's scale, as a result and as a source.
const E8_RESULT: u64 = 12;
const E8_SOURCE: u64 = 11;
const PACKED_B: Part = B.immediate(Immediate::Float);
const MERGED_C: Part = C.suffix(bit(72), HALF_SELECT);
const NO_A: Part = unprinted(A_FIELD);
const NO_C: Part = unprinted(C_FIELD);
const UNPACKED_B: Part = PACKED_B
    .suffix(bit(88), HALF_SELECT)
    .style(Style::SPACED_BANK);
const PACKED_INTEGERS: Part = group(&[
    text(".S32.SAT"),
    on(SINCE_HOPPER, &[set(74)]),
    D,
    A,
    SIGNED_B,
]);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    SPECIAL.converts(Float, Float).op("F2F", "convert between float types")
        .forms(&[
            arithmetic(0x104, ANY_B, &[SINGLE_TO_HALF]),
            arithmetic(0x104, B_NO_IMMEDIATE, &[NO_EARLY_BFLOAT, is(RESULT_SIZE, 2), text(".F32"),
                pick(SOURCE_SIZE, HALF_TYPE), D, HALF_SOURCE]),
            arithmetic(0x104, B_NO_IMMEDIATE, &[is(RESULT_SIZE, 1), is(SOURCE_SIZE, 4), text(".F16.BF16"), ROUNDING, D,
                HALF_SOURCE]).on(SINCE_HOPPER),
            arithmetic(0x104, B_NO_IMMEDIATE, &[is(RESULT_SIZE, 4), is(SOURCE_SIZE, 1), text(".BF16.F16"), ROUNDING, D,
                HALF_SOURCE]).on(SINCE_HOPPER),
            arithmetic(0x110, ANY_B, &[NO_EARLY_BFLOAT, is(SOURCE_SIZE, 3), FTZ,
                pick(RESULT_SIZE, &[NO, ".F16", ".F32", NO, ".BF16"]), text(".F64"), ROUNDING, D, DOUBLE_SOURCE]),
            arithmetic(0x110, ANY_B, &[is(RESULT_SIZE, 3), is(SOURCE_SIZE, 2), FTZ, text(".F64.F32"), D, FLOAT_SOURCE]),
            arithmetic(0x110, B_NO_IMMEDIATE, &[NO_EARLY_BFLOAT, is(RESULT_SIZE, 3), text(".F64"),
                pick(SOURCE_SIZE, HALF_TYPE), D, HALF_SOURCE]),
            arithmetic(0x05b, TWIN_B, &[UNIFORM_FORM, SINGLE_TO_HALF]).twin_only().on(SMALL_BLACKWELL),
        ]),
    SPECIAL.converts(Float, Integer).op("F2I", "convert a float to an integer")
        .forms(&[
            arithmetic(0x105, ANY_B, &[SINGLE_TO_INTEGER]),
            arithmetic(0x105, B_NO_IMMEDIATE, &[HALF_TO_INTEGER]),
            arithmetic(0x111, ANY_B, &[is(SOURCE_SIZE, 3), ANY_INTEGER_RESULT, text(".F64"), TO_INTEGER_ROUNDING, D,
                DOUBLE_SOURCE]),
            arithmetic(0x111, ANY_B, &[is(INTEGER_RESULT_SIZE, 3), is(SOURCE_SIZE, 2), FTZ, ANY_INTEGER_RESULT,
                TO_INTEGER_ROUNDING, NTZ, D, FLOAT_SOURCE]),
            arithmetic(0x111, B_NO_IMMEDIATE, &[NO_EARLY_BFLOAT, is(INTEGER_RESULT_SIZE, 3), ANY_INTEGER_RESULT,
                pick(SOURCE_SIZE, HALF_TYPE), TO_INTEGER_ROUNDING, NTZ, D, HALF_SOURCE]),
            arithmetic(0x05c, TWIN_B, &[UNIFORM_FORM, SINGLE_TO_INTEGER]).twin_only().on(SMALL_BLACKWELL),
            arithmetic(0x05c, Layouts::REGISTERS, &[UNIFORM_FORM, HALF_TO_INTEGER]).twin_only().on(SMALL_BLACKWELL),
        ]),
    SPECIAL.converts(Integer, Float).op("I2F", "convert an integer to a float")
        .forms(&[
            arithmetic(0x106, ANY_B, &[NARROW_INTEGER_TO_FLOAT]),
            arithmetic(0x112, ANY_B, &[is(RESULT_SIZE, 3), text(".F64"), INTEGER_SOURCE_TYPE, ROUNDING, D, INTEGER_SOURCE]),
            arithmetic(0x112, ANY_B, &[NO_EARLY_BFLOAT, is(bits(84, 2), 3),
                pick(RESULT_SIZE, &[NO, ".F16", "", NO, ".BF16"]), INTEGER_SOURCE_TYPE, ROUNDING, D, INTEGER_SOURCE]),
            arithmetic(0x05a, TWIN_B, &[UNIFORM_FORM, NARROW_INTEGER_TO_FLOAT]).twin_only().on(SMALL_BLACKWELL),
        ]),
    SPECIAL.converts(Integer, Integer).op("I2I", "convert between integer types")
        .can_copy(CopyRule::Move)
        .forms(&[
            arithmetic(0x038, ANY_B, &[SATURATE]).on(SM_72.and(SINCE_TURING)),
            arithmetic(0x04e, TWIN_B, &[UNIFORM_FORM, SATURATE]).twin_only().on(SMALL_BLACKWELL),
        ]),
    SPECIAL.width(Width::ByType).op("FRND", "round a float to a whole number")
        .forms(&[
            arithmetic(0x107, ANY_B, &[ROUND_SINGLE]),
            arithmetic(0x107, B_NO_IMMEDIATE, &[ROUND_HALF]),
            arithmetic(0x113, ANY_B, &[is(RESULT_SIZE, 3), is(SOURCE_SIZE, 3), text(".F64"), TO_INTEGER_ROUNDING, D,
                DOUBLE_SOURCE]),
            arithmetic(0x05d, Layouts::REGISTERS, &[UNIFORM_FORM, ROUND_HALF]).twin_only().on(SMALL_BLACKWELL),
            arithmetic(0x05d, TWIN_B, &[UNIFORM_FORM, ROUND_SINGLE]).twin_only().on(SMALL_BLACKWELL),
        ]),
    ALU.op("F2FP", "convert floats to or from a packed narrow type")
        .forms(&[
            arithmetic(0x03e, ANY_B, &[CLAMPS, flag(76, ".BF16"), text(".PACK_AB"), PACK_ROUNDING, D, A, PACKED_B,
                NO_C]).on(AMPERE),
            arithmetic(0x03e, ANY_B, &[set(78), CLAMPS, flag(76, ".BF16"), text(".MERGE_C"), PACK_ROUNDING, D, NO_A,
                PACKED_B, C]).on(AMPERE),
            arithmetic(0x03e, ANY_B, &[is(MODE, 0), CLAMPS, HALF_RESULT, text(".F32.PACK_AB"), PACK_ROUNDING, D, A,
                PACKED_B, NO_C]).on(SINCE_ADA),
            arithmetic(0x03e, ANY_B, &[is(MODE, 0), CLAMPS, HALF_RESULT, text(".F32.PACK_AB"), STOCHASTIC, D, A,
                PACKED_B, C]).on(WITH_STOCHASTIC_ROUNDING),
            arithmetic(0x03e, ANY_B, &[is(MODE, 1), CLAMPS, HALF_RESULT, text(".F32.MERGE_C"), PACK_ROUNDING, D, NO_A,
                PACKED_B, C]).on(SINCE_ADA),
            arithmetic(0x03e, ANY_B, &[is(MODE, 2), flag(75, ".RELU"), text(".F16"), SMALL_SOURCE, text(".UNPACK_B"), D,
                NO_A, UNPACKED_B, NO_C]).on(SINCE_ADA),
            arithmetic(0x03e, B_NO_IMMEDIATE, &[is(MODE, 2), is(PACKED_SOURCE, 5), flag(75, ".RELU"),
                text(".F16.E2M1.UNPACK_B"), D, NO_A, B.suffix(bit(72).then(bit(88)), BYTE_SELECT),
                NO_C]).on(SINCE_BLACKWELL),
            arithmetic(0x03e, B_NO_IMMEDIATE, &[is(MODE, 2), is(PACKED_RESULT, 1), is(PACKED_SOURCE, E8_SOURCE),
                text(".BF16.E8.UNPACK_B"), D, NO_A, UNPACKED_B, NO_C]).on(SINCE_BLACKWELL),
            arithmetic(0x03e, ANY_B, &[is(MODE, 3), is(PACKED_RESULT, 5), on(HOPPER, &[is(bit(77), 0)]), CLAMPS,
                text(".TF32.F32.PACK_B"), PACK_ROUNDING, D, NO_A, PACKED_B, NO_C]).on(SINCE_HOPPER),
            arithmetic(0x03e, B_NO_IMMEDIATE, &[is(MODE, 4), is(PACKED_SOURCE, 1), set(77), CLAMPS,
                pick(PACKED_RESULT, &[NO, NO, NO, NO, NO, NO, NO, NO, ".E5M2", ".E4M3"]), text(".F16.UNPACK_B_MERGE_C"),
                D, NO_A, B, MERGED_C]).on(SINCE_ADA),
            arithmetic(0x03e, B_NO_IMMEDIATE, &[is(MODE, 4), is(PACKED_RESULT, E8_RESULT), is(PACKED_SOURCE, 9),
                flag(77, ".SATFINITE"), text(".E8.BF16.UNPACK_B_MERGE_C"), SCALE_ROUNDING, D, NO_A, B,
                MERGED_C]).on(SINCE_BLACKWELL),
            arithmetic(0x03e, ANY_B, &[is(MODE, 5), set(77), CLAMPS, SMALL_RESULT, text(".F32.PACK_AB_MERGE_C"), D, A,
                PACKED_B, when(PACKED_RESULT, 3, &[C]), unless(PACKED_RESULT, 3, &[MERGED_C])]).on(SINCE_ADA),
            arithmetic(0x03e, ANY_B, &[is(MODE, 5), set(77), CLAMPS, SMALL_RESULT, text(".F32.PACK_AB_MERGE_C"),
                STOCHASTIC, D, A, PACKED_B, C]).on(WITH_STOCHASTIC_ROUNDING),
            arithmetic(0x03e, ANY_B, &[is(MODE, 5), is(PACKED_RESULT, E8_RESULT), flag(77, ".SATFINITE"),
                text(".E8.F32.PACK_AB_MERGE_C"), SCALE_ROUNDING, D, A, PACKED_B, MERGED_C]).on(SINCE_BLACKWELL),
            form(0x2ba, &[UNIFORM_FORM, is(bits(72, 19), 0x22058), text(".TF32.F32.PACK_B"), D, NO_A, reg(32),
                NO_C]).twin_only().on(SMALL_BLACKWELL),
            form(0x2ba, &[UNIFORM_FORM, is(bits(76, 15), 0x4246), text(".SATFINITE"), flag(74, ".RELU"),
                pick(bit(75), &[".E5M2", ".E4M3"]), text(".F32.PACK_AB_MERGE_C"), D, A, reg(32),
                reg(64)]).twin_only().on(SMALL_BLACKWELL),
        ]),
    ALU.op("F2IP", "convert two floats to narrow integers and pack them")
        .forms(&[
            arithmetic(0x043, ANY_B, &[PACK_BYTES]).on(SINCE_AMPERE.except(SM_80)),
            arithmetic(0x059, TWIN_B, &[UNIFORM_FORM, PACK_BYTES]).twin_only().on(SMALL_BLACKWELL),
        ]),
    ALU.op("I2FP", "convert a 32-bit integer to a float")
        .slot_b()
        .forms(&[
            arithmetic(0x045, ANY_B, &[WORD_TO_SINGLE]).on(SINCE_AMPERE.except(SM_80)),
            arithmetic(0x05e, TWIN_B, &[UNIFORM_FORM, WORD_TO_SINGLE]).twin_only().on(SMALL_BLACKWELL),
        ]),
    ALU.op("I2IP", "narrow two integers and pack them")
        .forms(&[
            arithmetic(0x039, ANY_B, &[pick(bits(76, 3), &[".U8", ".S8", ".U16", ".S16"]), PACKED_INTEGERS,
                C.suffix(bit(72), HALF_SELECT)]).on(SM_72.and(SINCE_TURING)),
            arithmetic(0x039, ANY_B, &[is(bits(72, 2), 2), pick(bits(76, 3), &[NO, NO, NO, NO, NO, NO, ".U4", ".S4"]),
                PACKED_INTEGERS, C, suffixes(&[text(".24")])]).on(SINCE_TURING),
            arithmetic(0x039, ANY_B, &[is(bits(72, 2), 3), pick(bits(76, 3), &[NO, NO, NO, NO, ".U2", ".S2"]),
                PACKED_INTEGERS, C, suffixes(&[text(".28")])]).on(SINCE_TURING),
        ]),
];
