//! The fields that several families of opcodes share. Bits count from the low end of the word.

use super::vocabulary::*;

// Where the second and third sources may come from.
pub const ANY_B: Layouts = Layouts::REGISTERS
    .and(Layouts::B_IMMEDIATE)
    .and(Layouts::B_CONSTANT)
    .and(Layouts::B_UNIFORM);
pub const ANY_C: Layouts = Layouts::REGISTERS
    .and(Layouts::C_IMMEDIATE)
    .and(Layouts::C_CONSTANT)
    .and(Layouts::C_UNIFORM);
pub const ANY_B_OR_C: Layouts = ANY_B.and(ANY_C);
pub const B_NO_IMMEDIATE: Layouts = ANY_B.except(Layouts::B_IMMEDIATE);

// The result, and the three sources with their reuse flags.
pub const D: Part = reg(16);
pub const A: Part = reg(24).reuse_at(122);
pub const B: Part = operand(Kind::Source(Source::B)).reuse_at(123);
pub const C: Part = operand(Kind::Source(Source::C)).reuse_at(124);
pub const SIGNED_B: Part = B.immediate(Immediate::Signed);
pub const SIGNED_C: Part = C.immediate(Immediate::Signed);
pub const FLOAT_A: Part = A.signs();
pub const FLOAT_B: Part = B.signs().immediate(Immediate::Float);
pub const FLOAT_C: Part = C.signs().immediate(Immediate::Float);

// The fields of registers that are compared with RZ, and of the immediate.
pub const A_FIELD: Field = bits(24, 8);
pub const B_FIELD: Field = bits(32, 8);
pub const C_FIELD: Field = bits(64, 8);
pub const IMMEDIATE: Field = bits(32, 32);
pub const RZ: u64 = 0xff;

// Predicates.
pub const P_OUT: Part = pred(81);
pub const P_OUT_2: Part = pred(84);
pub const P_IN: Part = pred_source(87);
pub const P_IN_2: Part = pred_source(77);
pub const P_IN_3: Part = pred_source(68);
pub const PT: u64 = 7;
pub const NOT_PT: u64 = 0xf;
pub const NO_P_OUT: Part = is(bits(81, 3), PT);
pub const P_IN_FALSE: Part = is(bits(87, 4), NOT_PT);
/// Most forms that name a uniform register set this bit.
pub const UNIFORM_FORM: Part = set(91);

// Modifiers.
pub const ROUNDING: Part = pick(bits(78, 2), &["", ".RM", ".RP", ".RZ"]);
pub const FTZ: Part = flag(80, ".FTZ");
pub const SAT: Part = flag(77, ".SAT");
pub const U32: Part = pick(bit(73), &[".U32", ""]);
/// How a compare's result is combined with a predicate.
pub const COMBINE: Part = pick(bits(74, 2), &[".AND", ".OR", ".XOR"]);
pub const BYTE_SELECT: &[&str] = &["", ".B1", ".B2", ".B3"];

// Addresses.
pub const OFFSET: Field = bits(40, 24);
pub const ADDRESS: Part = brackets(AddressKind::Memory).base(24).plus_offset(OFFSET);
pub const SHARED_ADDRESS: Part = group(&[
    on(TURING_TO_ADA, &[ADDRESS.stride_at(78)]),
    on(VOLTA.and(SINCE_HOPPER), &[ADDRESS]),
]);
pub const SIZE: Part = pick(
    bits(73, 3),
    &[".U8", ".S8", ".U16", ".S16", "", ".64", ".128"],
);

/// `[UR4]`
pub const fn at_uniform(start: u8) -> Part {
    brackets(AddressKind::Memory).plus_uniform(start)
}

/// A branch's distance. From Hopper on, it has eight more bits at the low end.
pub const TARGET: Part = group(&[
    on(BEFORE_HOPPER, &[NARROW_TARGET]),
    on(SINCE_HOPPER, &[WIDE_TARGET]),
]);
pub const NARROW_TARGET: Part = operand(Kind::Target(bits(34, 48)));
pub const WIDE_TARGET: Part = operand(Kind::Target(bits(16, 8).then(bits(34, 48))));

/// The predicate that tells a load whether to read memory or to give zeros.
pub const fn load_predicate(start: u8) -> Part {
    operand(Kind::InvertedPredicate(RegFile::Predicate, start))
        .not_at(start + 3)
        .optional()
}

/// The half of a register that is read, from bit 60.
pub const HALF_SELECT: &[&str] = &["", ".H1"];
/// A source that is one half of a register or a constant: `|R2.H1|`.
pub const HALF_SOURCE: Part = FLOAT_B
    .no_reuse()
    .suffix(bit(60), HALF_SELECT)
    .style(Style::SPACED_BANK)
    .style(Style::SUFFIX_INSIDE);
/// The halves that go to a packed operation's two lanes.
pub const SWIZZLES: &[&str] = &["", NO, ".H0_H0", ".H1_H1"];
pub const WIDE_OR_C_IMMEDIATE: Layouts = Layouts::REGISTERS.and(Layouts::C_IMMEDIATE);
pub const TWIN_B: Layouts = Layouts::REGISTERS.and(Layouts::B_IMMEDIATE);

// Global addresses that name a uniform register: a base to add, or a descriptor of the cache policy.
pub const WIDE_ADDRESS: Part = ADDRESS.base_as(TermUsage::Pair);
pub const NARROW_ADDRESS: Part = ADDRESS.base_as(TermUsage::Unsigned32);
/// Before Hopper, the descriptor is printed only where the compiler sets this bit.
pub const SHOWS_DESCRIPTOR: Field = bit(101);
pub const EVICTION: Part = pick(bits(84, 3), &[".EF", "", ".EL", ".LU", ".EU", ".NA"]);
pub const CONSTANT_SIZE: Part = pick(bits(73, 3), &[".U8", ".S8", ".U16", ".S16", "", ".64"]);
pub const EXTENDED: Part = flag(72, ".E");
pub const PREFETCH_SIZES: &[&str] = &["", ".LTC64B", ".LTC128B", ".LTC256B"];

// How an access is ordered with others, and for whom. Ampere renumbered these.
const OLD_SCOPE: Part = pick(bits(77, 2), &[".CTA", ".SM", ".GPU", ".SYS"]);
#[rustfmt::skip]
pub const LOAD_ORDER: Part = group(&[
    on(BEFORE_AMPERE, &[pick(bits(79, 2), &[".CONSTANT", "", ".STRONG", ".MMIO"]), OLD_SCOPE]),
    on(SINCE_AMPERE, &[pick(bits(77, 4), &[
        "", ".CONSTANT.PRIVATE", ".CONSTANT.CTA", ".CONSTANT.CTA.PRIVATE", ".CONSTANT", ".STRONG.SM", ".STRONG.GPU.PRIVATE",
        ".STRONG.GPU", ".MMIO.GPU", ".CONSTANT.SM", ".STRONG.SYS", ".CONSTANT.SM.PRIVATE", ".MMIO.SYS",
    ])]),
]);
#[rustfmt::skip]
pub const STORE_ORDER: Part = group(&[
    on(BEFORE_AMPERE, &[pick(bits(79, 2), &[NO, "", ".STRONG", ".MMIO"]), OLD_SCOPE]),
    on(SINCE_AMPERE, &[pick(bits(77, 4), &[
        "", NO, NO, NO, ".STRONG.SM.PRIVATE", ".STRONG.SM", ".STRONG.GPU.PRIVATE", ".STRONG.GPU", ".MMIO.GPU", NO,
        ".STRONG.SYS", NO, ".MMIO.SYS",
    ])]),
]);
#[rustfmt::skip]
pub const ATOMIC_ORDER: Part = group(&[
    on(BEFORE_AMPERE, &[pick(bits(79, 2), &[NO, "", ".STRONG"]), OLD_SCOPE]),
    on(SINCE_AMPERE, &[pick(bits(77, 4), &[
        "", NO, NO, NO, ".STRONG.SM.PRIVATE", ".STRONG.SM", ".STRONG.GPU.PRIVATE", ".STRONG.GPU", NO, NO, ".STRONG.SYS",
    ])]),
]);

/// `[R2.64]` with a descriptor whose register starts at the given bit.
macro_rules! described {
    ($address:expr, $start:literal) => {
        group(&[
            on(
                AMPERE_AND_ADA,
                &[
                    when(SHOWS_DESCRIPTOR, 0, &[unprinted(bits($start, 6)), $address]),
                    when(SHOWS_DESCRIPTOR, 1, &[$address.descriptor($start)]),
                ],
            ),
            on(SINCE_HOPPER, &[$address.descriptor($start)]),
        ])
    };
}

/// A global address with a uniform register: `[R2.U32+UR4]`, `[R2.64+UR4]` or `desc[UR4][R2.64]`.
/// It is given by the first bit of that register, and the bits that say that the base is a pair, and that
/// the register is a descriptor.
macro_rules! uniform_address {
    ($address:expr, uniform: $start:literal, is_pair: $pair:literal, is_descriptor: $descriptor:literal) => {
        group(&[
            UNIFORM_FORM,
            if_clear(
                $descriptor,
                &[
                    if_clear(
                        $pair,
                        &[$address.base_as(TermUsage::Unsigned32).plus_uniform($start)],
                    ),
                    if_set(
                        $pair,
                        &[$address.base_as(TermUsage::Pair).plus_uniform($start)],
                    ),
                ],
            ),
            if_set(
                $descriptor,
                &[
                    on(BEFORE_AMPERE, &[REFUSED]),
                    set($pair),
                    described!($address.base_as(TermUsage::Pair), $start),
                ],
            ),
        ])
    };
}
pub(super) use {described, uniform_address};

pub const REFUSED: Part = only(|_| false);
