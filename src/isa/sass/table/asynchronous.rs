//! Asynchronous copies and their barriers.

use super::fields::*;
use super::row::Variant;
use super::vocabulary::*;

// An asynchronous copy has two addresses, so each has a short offset.
const TO_SHARED: Part = brackets(AddressKind::Memory)
    .base(16)
    .plus_offset(bits(44, 20));
const FROM_GLOBAL: Part = brackets(AddressKind::Memory)
    .base(24)
    .plus_offset(bits(32, 12))
    .hiding_urz();
const FROM_PAIR: Part = FROM_GLOBAL.base_as(TermUsage::Pair);
#[rustfmt::skip]
const COPY_MODES: Part = group(&[
    text(".E"), pick(bit(81), &[".BYPASS", ""]), EVICTION,
    on(BEFORE_BLACKWELL, &[pick(bits(71, 2), PREFETCH_SIZES), pick(bits(73, 3), &[NO, NO, NO, NO, "", ".64", ".128"])]),
    on(SINCE_BLACKWELL, &[pick(bits(72, 2), PREFETCH_SIZES), pick(bits(74, 2), &["", ".64", ".128"])]),
    flag(82, ".ZFILL"), pick(bits(77, 4), &["", NO, NO, NO, ".CONSTANT"]),
]);
const GLOBAL_SOURCE: Part = group(&[
    // Unlike other accesses of these chips, it would print a base of RZ.
    on(AMPERE_AND_ADA, &[is_not(A_FIELD, RZ)]),
    on(
        BEFORE_BLACKWELL,
        &[uniform_address!(FROM_GLOBAL, uniform: 64, is_pair: 70, is_descriptor: 76)],
    ),
    on(
        SINCE_BLACKWELL,
        &[uniform_address!(FROM_GLOBAL, uniform: 64, is_pair: 83, is_descriptor: 76)],
    ),
]);
/// Where the shared address has the uniform register, the descriptor is the one after it.
const PLAIN_GLOBAL_SOURCE: Part = group(&[
    UNIFORM_FORM,
    on(BEFORE_BLACKWELL, &[set(70)]),
    on(SINCE_BLACKWELL, &[set(83)]),
    if_clear(76, &[FROM_PAIR]),
    if_set(
        76,
        &[
            on(
                AMPERE_AND_ADA,
                &[
                    when(SHOWS_DESCRIPTOR, 0, &[FROM_PAIR]),
                    when(SHOWS_DESCRIPTOR, 1, &[FROM_PAIR.descriptor(64).next()]),
                ],
            ),
            on(SINCE_HOPPER, &[FROM_PAIR.descriptor(64).next()]),
        ],
    ),
]);

const BARRIER: Part = group(&[UNIFORM_FORM, ADDRESS.plus_uniform(64)]);
const UNIFORM_BARRIER: Part = group(&[UNIFORM_FORM, at_uniform(24).plus_offset(OFFSET)]);
const ARRIVAL: Part = group(&[
    text(".ARRIVE.TRANS64"),
    pick(bits(73, 2), &["", ".TMASK", ".RED"]),
    flag(75, ".OPTOUT"),
]);
/// What an arrival adds to the count of arrivals (A) and of bytes (T).
const ARRIVAL_COUNTS: &[&str] = &["", ".A1T0", ".A0T1", ".A0TR", ".A0TX", ".ART0"];
/// In a name such as `A1T0`, `A` is the count of arrivals and `T` that of bytes. `R` is a register's value.
#[rustfmt::skip]
const BARRIER_FORMS: &[Variant] = &[
    variant("EXCH", "initialise an mbarrier, with the arrivals that complete each phase"),
    variant("TRYWAIT", "wait a while for an mbarrier's phase to complete, and tell whether it has"),
    variant("PHASECHK", "tell whether an mbarrier's phase has completed, without waiting"),
    variant("CCTL", "invalidate an mbarrier, so that its memory can hold something else"),
    variant("OPTOUT", "arrive at an mbarrier, and leave it for all later phases"),
    variant("A1T0", "arrive at an mbarrier once"),
    variant("ART0", "arrive at an mbarrier as many times as a register says"),
    variant("ACT0", "arrive at an mbarrier for the whole warp"),
    variant("A0T1", "have an mbarrier also wait for this thread's earlier asynchronous copies"),
    variant("A0TR", "tell an mbarrier how many more bytes to expect, without arriving"),
    variant("A0TX", "tell an mbarrier that some bytes have come, without arriving"),
    variant("ARRIVE", "arrive at an mbarrier, and tell it how many bytes of copies to expect"),
];
const PHASE_CHECK: Part = group(&[
    on(HOPPER, &[set(70)]),
    on(SINCE_BLACKWELL, &[set(76)]),
    text(".PHASECHK.TRANS64"),
    flag(72, ".TRYWAIT"),
]);
/// The pair holds a remote address and the barrier there.
const REMOTE_ADDRESS: Part = group(&[UNIFORM_FORM, WIDE_ADDRESS.plus_uniform(64).hiding_urz()]);

const CACHE_POLICY: Part = if_set(76, &[brackets(AddressKind::Descriptor).plus_uniform(40)]);
const BULK_OPERANDS: Part = group(&[
    UNIFORM_FORM,
    at_uniform(32),
    at_uniform(24),
    ureg(64),
    CACHE_POLICY,
]);
const BULK_PREFETCH: Part = group(&[UNIFORM_FORM, at_uniform(24), ureg(64), CACHE_POLICY]);
const REDUCTION: Part = pick(
    bits(87, 3),
    &[
        ".ADD", ".MIN", ".MAX", ".INC", ".DEC", ".AND", ".OR", ".XOR",
    ],
);
const DIMENSIONS: Part = pick(bits(79, 3), &[".1D", ".2D", ".3D", ".4D", ".5D"]);
const TILE: Part = group(&[UNIFORM_FORM, at_uniform(32), at_uniform(24)]);
const GATHER: Part = on(SINCE_BLACKWELL, &[flag(84, ".GATHER4")]);
const IMAGE_MODE: Part = group(&[
    on(HOPPER, &[flag(82, ".IM2COL")]),
    on(
        SMALL_BLACKWELL,
        &[pick(bits(82, 3), &["", ".IM2COL", NO, ".W", ".GATHER4"])],
    ),
    on(
        WITH_TENSOR_MEMORY,
        &[pick(
            bits(82, 3),
            &["", ".IM2COL", ".W128", ".W", ".GATHER4"],
        )],
    ),
]);
const TWO_BLOCKS: Part = on(WITH_TENSOR_MEMORY, &[flag(85, ".2CTA")]);
const BEFORE_SM_107: Chips = SINCE_HOPPER.except(SM_107);
const RELEASED_STORE: Part = group(&[
    UNIFORM_FORM,
    is(bits(83, 2), 1),
    pick(
        bits(77, 4),
        &[
            NO,
            NO,
            NO,
            NO,
            NO,
            NO,
            NO,
            ".STRONG.GPU",
            NO,
            NO,
            ".STRONG.SYS",
        ],
    ),
    at_uniform(24).plus_offset(OFFSET).hiding_urz(),
    ureg(32),
]);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    GLOBAL.effect(Copy(Global, Shared)).path(Path::Grouped).op("LDGSTS", "start a copy from global to shared memory")
        .descriptor_at(64).with(Traits::OPTIONAL_DESCRIPTOR)
        .forms(&[
            form(0xfae, &[COPY_MODES, TO_SHARED, GLOBAL_SOURCE, P_IN.optional()]).on(SINCE_AMPERE),
            form(0xdae, &[COPY_MODES, TO_SHARED.plus_uniform(64), PLAIN_GLOBAL_SOURCE, P_IN.optional()]).on(SINCE_AMPERE),
        ]),
    GLOBAL.effect(Fence).path(Path::Grouped).op("LDGDEPBAR", "close a group of asynchronous copies")
        .forms(&[
            form(0x9af, &[]).on(SINCE_AMPERE),
        ]),
    ASYNC.op("ARRIVES", "arrive at a barrier in shared memory once earlier copies end")
        .forms(&[
            form(0x9b0, &[is(bits(73, 3), 5), text(".LDGSTSBAR.64"),
                on(HOPPER, &[pick(bits(70, 2), &["", ".ARVCNT", ".TRANSCNT"])]),
                on(SINCE_BLACKWELL, &[pick(bits(76, 2), &[NO, ".ARVCNT", ".TRANSCNT"])]), BARRIER]).on(SINCE_AMPERE),
        ]),
    ASYNC.path(Path::Shared).width(Width::Barrier).timing(TimingClass::Special).op("SYNCS", "operate on a barrier in shared memory")
        .variants(BARRIER_FORMS)
        .forms(&[
            form(0x5a7, &[PHASE_CHECK, P_OUT, BARRIER, reg(32)]).on(SINCE_HOPPER),
            form(0x9a7, &[ARRIVAL, pick(bits(84, 3), ARRIVAL_COUNTS), D, BARRIER, reg(32)]).on(SINCE_HOPPER),
            form(0x9b1, &[text(".CCTL.IVALL")]).on(SINCE_HOPPER),
            form(0x9b1, &[text(".CCTL.IV"), BARRIER]).on(SINCE_HOPPER),
            form(0x5b2, &[set(72), text(".EXCH.64"), ureg(16), UNIFORM_BARRIER,
                ureg(32)]).uniform_guard().on(BEFORE_SM_107),
        ]),
    ASYNC.path(Path::Shared).width(Width::Barrier).op("USYNCS", "operate on a barrier in shared memory, once for the warp")
        .variants(BARRIER_FORMS)
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x5bf, &[PHASE_CHECK, upred(81), UNIFORM_BARRIER, ureg(24).next()]).on(SM_107),
            form(0x9bf, &[ARRIVAL, pick(bits(84, 3), &[NO, NO, NO, NO, NO, NO, ".ACT0"]), ureg(16), UNIFORM_BARRIER,
                ureg(24).next()]).on(SM_107),
            form(0x9bf, &[ARRIVAL, pick(bits(84, 3), ARRIVAL_COUNTS), ureg(16), UNIFORM_BARRIER,
                ureg(24).next()]).on(SM_107),
            form(0xdb2, &[text(".CCTL.IV"), UNIFORM_BARRIER]).on(SM_107),
            form(0x5b2, &[set(72), text(".EXCH.64"), ureg(16), UNIFORM_BARRIER, ureg(32)]).on(SM_107),
        ]),
    ASYNC.op("STAS", "store to another block's shared memory, and signal its barrier")
        .forms(&[
            form(0xdbd, &[set(90), pick(bits(73, 3), &[NO, NO, NO, NO, "", ".64", ".128"]), REMOTE_ADDRESS,
                reg(32)]).on(SINCE_HOPPER),
        ]),
    ASYNC.op("REDAS", "update another block's shared memory, and signal its barrier")
        .forms(&[
            form(0xdbe, &[set(72), REDUCTION, pick(bits(73, 3), &["", ".S32", ".64"]), REMOTE_ADDRESS,
                reg(32)]).on(SINCE_HOPPER),
        ]),
    BULK.op("UBLKCP", "start a bulk copy")
        .forms(&[
            form(0x3ba, &[pick(bits(73, 2), &[NO, ".S.G", ".G.S", ".S.S"]), flag(75, ".MULTICAST"),
                on(SINCE_BLACKWELL, &[flag(84, ".DST_G_BYTE_MASK")]), BULK_OPERANDS]).on(SINCE_HOPPER),
        ]),
    BULK.op("UBLKPF", "start a bulk prefetch")
        .forms(&[
            form(0x3bc, &[text(".L2"), BULK_PREFETCH]).on(BEFORE_SM_107),
        ]),
    BULK.op("UBLKL2CCTL", "prefetch a range of bytes into the L2 cache, or change how it is kept there")
        .forms(&[
            form(0x3bc, &[text(".PF"), BULK_PREFETCH]).on(SM_107),
        ]),
    BULK.op("UBLKRED", "start a bulk reduction")
        .forms(&[
            form(0x3bb, &[pick(bits(73, 2), &[NO, NO, ".G.S", ".S.S"]), REDUCTION,
                pick(bits(81, 4), &["", ".S32", ".U64", ".S64", ".F16.RN", ".F32.RN", ".F32.FTZ.RN", ".F64.RN",
                ".BF16.RN"]), BULK_OPERANDS]).on(SINCE_HOPPER),
        ]),
    ASYNC.width(Width::Single).op("UMEMSETS", "fill a range of shared memory with zeros")
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x3cb, &[is(B_FIELD, RZ), text(".64"), UNIFORM_FORM, at_uniform(24).plus_offset(OFFSET).hiding_urz(),
                ureg(32), ureg(64)]).on(SINCE_BLACKWELL),
        ]),
    ASYNC.op("UREDGR", "update global memory after earlier writes, without waiting")
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x378, &[text(".E.ADD.NA"), pick(bits(73, 3), &["", ".S32", ".64"]),
                RELEASED_STORE]).on(WITH_TENSOR_MEMORY),
        ]),
    ASYNC.op("USTGR", "store to global memory after earlier writes, without waiting")
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x377, &[text(".E.NA"), CONSTANT_SIZE, RELEASED_STORE]).on(WITH_TENSOR_MEMORY),
        ]),
    ASYNC.op("UGETNEXTWORKID", "try to take over a cluster that has not started")
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x3ca, &[UNIFORM_FORM, pick(bit(72), &[".SELFCAST", ".BROADCAST"]), at_uniform(24),
                at_uniform(24).next()]).on(SINCE_BLACKWELL),
        ]),
    TMA.op("UTMALDG", "start copying a tensor tile from global to shared memory")
        .width(Width::TensorCopy { shared_addresses: 2 })
        .forms(&[
            form(0x5b4, &[DIMENSIONS, GATHER, TWO_BLOCKS, TILE, CACHE_POLICY]).on(SINCE_HOPPER),
            form(0x3b4, &[DIMENSIONS, IMAGE_MODE, flag(75, ".MULTICAST"), TWO_BLOCKS, TILE, ureg(64),
                CACHE_POLICY]).on(SINCE_HOPPER),
        ]),
    TMA.op("UTMASTG", "start copying a tensor tile from shared to global memory")
        .forms(&[
            form(0x3b5, &[DIMENSIONS, on(HOPPER, &[flag(82, ".IM2COL")]),
                on(SINCE_BLACKWELL, &[pick(bits(82, 2), &["", ".IM2COL", ".SCATTER4"])]), TILE,
                CACHE_POLICY]).on(SINCE_HOPPER),
        ]),
    TMA.op("UTMAREDG", "start reducing a tensor tile into global memory")
        .forms(&[
            form(0x3b6, &[DIMENSIONS, flag(82, ".IM2COL"), REDUCTION, TILE, CACHE_POLICY]).on(SINCE_HOPPER),
        ]),
    TMA.op("UTMAPF", "start prefetching a tensor tile")
        .width(Width::TensorCopy { shared_addresses: 0 })
        .forms(&[
            form(0x5b8, &[text(".L2"), DIMENSIONS, GATHER, TILE, CACHE_POLICY]).on(BEFORE_SM_107),
            form(0x3b8, &[is_not(bits(82, 2), 0), text(".L2"), DIMENSIONS, IMAGE_MODE, TILE, ureg(64),
                CACHE_POLICY]).on(BEFORE_SM_107),
        ]),
    TMA.op("UTMAL2CCTL", "prefetch a tensor tile into the L2 cache, or change how it is kept there")
        .width(Width::TensorCopy { shared_addresses: 0 })
        .forms(&[
            form(0x5b8, &[text(".PF"), DIMENSIONS, GATHER, TILE, CACHE_POLICY]).on(SM_107),
            form(0x3b8, &[is_not(bits(82, 2), 0), is_not(bits(79, 3), 0), text(".PF"), DIMENSIONS, IMAGE_MODE, TILE,
                ureg(64), CACHE_POLICY]).on(SM_107),
        ]),
    TMA.op("UTMACCTL", "prefetch or invalidate a tensor's descriptor")
        .forms(&[
            form(0x9b9, &[UNIFORM_FORM, pick(bit(82), &[".IV", ".PF"]), at_uniform(24)]).on(SINCE_HOPPER),
        ]),
    TMA.op("UTMACMDFLUSH", "close a group of bulk copies")
        .forms(&[
            form(0x9b7, &[]).on(SINCE_HOPPER),
        ]),
];
