//! Loads, stores and atomics.

use super::fields::*;
use super::vocabulary::*;

/// Generic accesses with no uniform register have room for a longer offset.
const LONG_ADDRESS: Part = ADDRESS.plus_offset(bits(32, 32));
const LOAD_ADDRESS: Part = uniform_address!(ADDRESS, uniform: 32, is_pair: 90, is_descriptor: 76);
const STORE_ADDRESS: Part = uniform_address!(ADDRESS, uniform: 64, is_pair: 90, is_descriptor: 76);
const PREFETCH: Part = group(&[
    on(TURING, &[pick(bits(68, 2), &["", ".LTC64B", ".LTC128B"])]),
    on(SINCE_AMPERE, &[pick(bits(68, 2), PREFETCH_SIZES)]),
]);
const OLD_SIZE: Part = pick(
    bits(73, 3),
    &[".U8", ".S8", ".U16", ".S16", "", ".64", ".128", ".U.128"],
);
const LOAD_MODES: Part = group(&[
    EVICTION,
    PREFETCH,
    on(BEFORE_AMPERE, &[OLD_SIZE]),
    on(SINCE_AMPERE, &[SIZE]),
    LOAD_ORDER,
]);
const STORE_MODES: Part = group(&[EVICTION, SIZE, STORE_ORDER]);
const LOAD_PREDICATE: Part = on(SINCE_TURING, &[load_predicate(64)]);
const ALWAYS_EXTENDED: Part = group(&[set(72), text(".E")]);

// The 256-bit accesses of Blackwell have two data operands, and count their offset in steps of 32 bytes.
const L2_EVICTION: Part = pick(bits(81, 2), &[".EFL2", ".ENL2", ".ELL2"]);
const LOAD_256_ADDRESS: Part = uniform_address!(ADDRESS.plus_offset(bits(40, 17)).in_steps_of(32), uniform: 32, is_pair: 75, is_descriptor: 76);
const STORE_256_ADDRESS: Part = uniform_address!(ADDRESS.plus_offset(bits(40, 19)).in_steps_of(32), uniform: 64, is_pair: 75, is_descriptor: 76);

const SHARED_LOAD_ADDRESS: Part = group(&[
    if_clear(91, &[SHARED_ADDRESS]),
    if_set(
        91,
        &[
            on(TURING_TO_ADA, &[ADDRESS.stride_at(78).plus_uniform(32)]),
            on(VOLTA.and(SINCE_HOPPER), &[ADDRESS.plus_uniform(32)]),
        ],
    ),
]);
const SHARED_STORE_ADDRESS: Part = group(&[
    UNIFORM_FORM,
    on(TURING_TO_ADA, &[ADDRESS.stride_at(78).plus_uniform(64)]),
    on(VOLTA.and(SINCE_HOPPER), &[ADDRESS.plus_uniform(64)]),
]);
const UNSCALED_LOAD_ADDRESS: Part = group(&[
    if_clear(91, &[ADDRESS]),
    if_set(91, &[ADDRESS.plus_uniform(32)]),
]);
const TILE_COUNT: Part = pick(bits(72, 2), &["", ".2", ".4"]);

const OPERATIONS: &[&str] = &[
    ".ADD", ".MIN", ".MAX", ".INC", ".DEC", ".AND", ".OR", ".XOR", ".EXCH",
];
const ATOMIC_OPERATION: Part = pick(bits(87, 4), OPERATIONS);
const REDUCTION: Part = pick(bits(87, 3), OPERATIONS);
/// From Hopper on, atomics on floats have codes of their own.
#[rustfmt::skip]
const ATOMIC_TYPE: Part = group(&[
    on(BEFORE_HOPPER, &[pick(bits(73, 3), &["", ".S32", ".64", ".F32.FTZ.RN", ".F16x2.RN", ".S64", ".F64.RN"])]),
    on(SINCE_HOPPER, &[pick(bits(73, 3), &["", ".S32", ".64", ".S64", ".128"])]),
]);
const SWAP_TYPE: Part = group(&[
    on(BEFORE_HOPPER, &[pick(bits(73, 3), &["", ".S32", ".64"])]),
    on(
        SINCE_HOPPER,
        &[pick(bits(73, 3), &["", ".S32", ".64", NO, ".128"])],
    ),
]);
const SWAP: Part = pick(bits(87, 2), &[".CAS", ".CAST", NO, ".CAST.SPIN"]);
const FLOAT_OPERATION: Part = pick(bits(88, 2), &[".ADD", ".MIN", ".MAX"]);
#[rustfmt::skip]
const FLOAT_TYPE: Part = pick(bits(73, 4), &[
    ".F16x2.RN", ".F16x4.RN", ".F16x8.RN", ".BF16x2.RN", ".BF16x4.RN", ".BF16x8.RN", NO, NO, NO,
    ".F32.FTZ.RN", ".F32x2.FTZ.RN", ".F32x4.FTZ.RN", ".F32.RN", ".F32x2.RN", ".F32x4.RN", ".F64.RN",
]);
const ATOMIC_MODES: Part = group(&[
    EXTENDED,
    ATOMIC_OPERATION,
    EVICTION,
    ATOMIC_TYPE,
    ATOMIC_ORDER,
]);
const FLOAT_MODES: Part = group(&[FLOAT_OPERATION, EVICTION, FLOAT_TYPE, ATOMIC_ORDER]);
const ATOMIC_ADDRESS: Part = group(&[
    set(72),
    on(
        BEFORE_BLACKWELL,
        &[uniform_address!(ADDRESS, uniform: 64, is_pair: 70, is_descriptor: 71)],
    ),
    on(
        SINCE_BLACKWELL,
        &[
            uniform_address!(ADDRESS.plus_offset(bits(40, 23)), uniform: 64, is_pair: 63, is_descriptor: 76),
        ],
    ),
]);
const REDUCTION_ADDRESS: Part = group(&[
    set(72),
    on(
        BEFORE_BLACKWELL,
        &[uniform_address!(ADDRESS, uniform: 64, is_pair: 90, is_descriptor: 71)],
    ),
    on(
        SINCE_BLACKWELL,
        &[uniform_address!(ADDRESS, uniform: 64, is_pair: 90, is_descriptor: 81)],
    ),
]);
/// Before Ampere, the field of the second data register holds RZ.
const NO_SECOND_DATA: Part = on(BEFORE_AMPERE, &[unprinted(C_FIELD)]);
const STSM_ADDRESS: Part = group(&[
    if_clear(91, &[ADDRESS]),
    if_set(91, &[ADDRESS.plus_uniform(64)]),
]);
const CACHE_OPERATION: Part = pick(bits(87, 4), &[".PF1", ".PF2", ".WB", ".IV", NO, ".RS"]);
const SPACE: Part = group(&[
    on(BEFORE_HOPPER, &[pick(bits(73, 2), &[".G", ".L", ".S"])]),
    on(
        SINCE_HOPPER,
        &[pick(bits(73, 2), &[".G", ".L", ".S", ".D"])],
    ),
]);
const FLOAT_ATOMIC_ADDRESS: Part = group(&[
    on(HOPPER, &[ATOMIC_ADDRESS]),
    on(
        SINCE_BLACKWELL,
        &[
            set(72),
            uniform_address!(ADDRESS.plus_offset(bits(40, 23)), uniform: 64, is_pair: 63, is_descriptor: 90),
        ],
    ),
]);
const REDUCTION_MODES: Part = group(&[
    EXTENDED,
    REDUCTION,
    EVICTION,
    on(SINCE_HOPPER, &[is(bit(75), 0)]),
    ATOMIC_TYPE,
    ATOMIC_ORDER,
]);
#[rustfmt::skip]
const MULTICAST_TYPE: Part = pick(bits(73, 4), &[
    ".F16x2.RN", ".F16x4.RN", ".F16x8.RN", ".BF16x2.RN", ".BF16x4.RN", ".BF16x8.RN", NO, NO, NO, NO, NO, NO,
    ".F32.RN", ".F32x2.RN", ".F32x4.RN", ".F64.RN",
]);
const BYTE_FLOAT_TYPE: Part = pick(
    bits(73, 4),
    &[
        NO,
        ".E5M2x4.RN",
        ".E5M2x8.RN",
        ".E5M2x16.RN",
        ".E4M3x4.RN",
        ".E4M3x8.RN",
        ".E4M3x16.RN",
    ],
);
#[rustfmt::skip]
const MULTICAST_LOAD: Part = group(&[
    set(72), is(bits(77, 4), 10), text(".STRONG.SYS"), D,
    on(HOPPER, &[uniform_address!(ADDRESS, uniform: 64, is_pair: 70, is_descriptor: 71)]),
    on(SINCE_BLACKWELL, &[uniform_address!(ADDRESS, uniform: 64, is_pair: 81, is_descriptor: 82)]),
]);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    GLOBAL.effect(Load(Generic)).op("LD", "load from a generic address")
        .descriptor_at(32)
        .forms(&[
            form(0x980, &[is(bit(91), 0), EXTENDED, LOAD_MODES, D, LONG_ADDRESS, LOAD_PREDICATE]),
            form(0x980, &[ALWAYS_EXTENDED, LOAD_MODES, D, LOAD_ADDRESS, LOAD_PREDICATE]).on(SINCE_TURING),
        ]),
    GLOBAL.effect(Load(Global)).op("LDG", "load from global memory")
        .descriptor_at(32).with(Traits::OPTIONAL_DESCRIPTOR)
        .forms(&[
            form(0x381, &[EXTENDED, LOAD_MODES, P_OUT.optional(), D, ADDRESS, LOAD_PREDICATE]),
            form(0x981, &[ALWAYS_EXTENDED, LOAD_MODES, P_OUT.optional(), D, LOAD_ADDRESS, LOAD_PREDICATE]).on(SINCE_TURING),
            form(0x97e, &[text(".E"), EVICTION, L2_EVICTION, pick(bits(73, 2), PREFETCH_SIZES), text(".256"), LOAD_ORDER,
                reg(64), D, LOAD_256_ADDRESS, is(bits(57, 7).then(bit(72)), 0xff), load_predicate(87)]).on(SINCE_BLACKWELL),
        ]),
    GLOBAL.effect(Load(Global)).op("LDU", "load one global value for the whole warp"),
    GLOBAL.effect(Effect::OrderedLoad(Global)).op("LDGMC", "load and reduce the copies of a value on several GPUs")
        .forms(&[
            form(0x9a4, &[text(".E"), pick(bits(87, 3), &[".ADD", ".MIN", ".MAX", NO, NO, ".AND", ".OR", ".XOR"]),
                pick(bits(73, 3), &[".32", ".S32", ".64", ".S64"]), MULTICAST_LOAD]).on(SINCE_HOPPER),
            form(0x9a5, &[text(".E"), on(HOPPER, &[pick(bits(88, 2), &[".ADD", ".MIN", ".MAX", ".F32ADD"])]),
                on(SINCE_BLACKWELL, &[pick(bits(88, 2), &[".ADD", ".MIN", ".MAX", ".HPADD"])]), MULTICAST_TYPE,
                MULTICAST_LOAD]).on(SINCE_HOPPER),
            form(0x9a5, &[text(".E"), set(87), pick(bits(88, 2), &[".ADD", ".MIN", ".MAX", ".HPADD"]), BYTE_FLOAT_TYPE,
                MULTICAST_LOAD]).on(SINCE_BLACKWELL),
        ]),
    GLOBAL.effect(Load(Local)).op("LDL", "load from the thread's stack")
        .forms(&[
            form(0x983, &[EVICTION, SIZE, D, UNSCALED_LOAD_ADDRESS]),
        ]),
    SHARED.effect(Load(Shared)).op("LDS", "load from shared memory")
        .forms(&[
            form(0x984, &[on(BEFORE_AMPERE, &[flag(76, ".U")]), SIZE, D, SHARED_LOAD_ADDRESS]),
        ]),
    SHARED.effect(Load(Shared)).width(Width::Matrix).op("LDSM", "load matrix tiles from shared memory, across the warp")
        .forms(&[
            form(0x83b, &[pick(bits(78, 2), &[".16.M88", ".16.MT88"]), TILE_COUNT, D,
                UNSCALED_LOAD_ADDRESS]).on(SINCE_TURING),
            form(0x83b, &[pick(bits(75, 3), &[NO, NO, NO, NO, NO, ".U4x16P64TO8", ".U6x16P32TO8", ".8"]),
                pick(bits(78, 3), &[NO, NO, ".M816", NO, ".MT1616"]), TILE_COUNT, D,
                UNSCALED_LOAD_ADDRESS]).on(SINCE_BLACKWELL),
        ]),
    SHARED.effect(Atomic(Shared)).op("LDSLK", "load from shared memory and try to lock the address")
        .telltale(Generation::Kepler),
    GLOBAL.effect(Atomic(Generic)).op("LDLK", "load and try to lock the address"),
    CONSTANT.timing(TimingClass::Special).op("LDC", "load from a constant bank")
        .can_copy(CopyRule::Move)
        .forms(&[
            form(0xb82, &[CONSTANT_SIZE, pick(bits(78, 2), &["", ".IL", ".IS", ".ISL"]), D,
                constant(bits(38, 16), 1).indexed_by(RegFile::General, 24)]),
        ]),
    CONSTANT.timing(TimingClass::ToUniform).op("LDCU", "load from a constant bank into uniform registers")
        .can_copy(CopyRule::Move).telltale(Generation::Volta)
        .with(Traits::UNIFORM_GUARD)
        .forms(&[
            form(0x7ac, &[UNIFORM_FORM, SIZE, ureg(16),
                constant(bits(37, 17), 1).indexed_by(RegFile::Uniform, 24)]).on(SINCE_BLACKWELL),
        ]),
    GLOBAL.effect(Store(Generic)).op("ST", "store to a generic address")
        .descriptor_at(64)
        .forms(&[
            form(0x385, &[EXTENDED, STORE_MODES, LONG_ADDRESS, reg(64)]),
            form(0x985, &[ALWAYS_EXTENDED, STORE_MODES, STORE_ADDRESS, reg(32)]).on(SINCE_TURING),
        ]),
    GLOBAL.effect(Store(Global)).op("STG", "store to global memory")
        .descriptor_at(64).with(Traits::OPTIONAL_DESCRIPTOR)
        .forms(&[
            form(0x386, &[EXTENDED, STORE_MODES, ADDRESS, reg(32)]),
            form(0x986, &[ALWAYS_EXTENDED, STORE_MODES, STORE_ADDRESS, reg(32)]).on(SINCE_TURING),
            form(0x97f, &[text(".E"), EVICTION, L2_EVICTION, text(".256"), STORE_ORDER, STORE_256_ADDRESS, reg(32), D,
                is(bits(59, 5).then(bits(88, 3)), 0xff)]).on(SINCE_BLACKWELL),
        ]),
    GLOBAL.effect(Store(Local)).op("STL", "store to the thread's stack")
        .forms(&[
            form(0x387, &[EVICTION, SIZE, ADDRESS, reg(32)]),
            form(0x987, &[UNIFORM_FORM, EVICTION, SIZE, ADDRESS.plus_uniform(64), reg(32)]).on(SINCE_TURING),
        ]),
    SHARED.effect(Store(Shared)).op("STS", "store to shared memory")
        .forms(&[
            form(0x388, &[SIZE, SHARED_ADDRESS, reg(32)]),
            form(0x988, &[SIZE, SHARED_STORE_ADDRESS, reg(32)]).on(SINCE_TURING),
        ]),
    SHARED.effect(Store(Shared)).width(Width::Matrix).op("STSM", "store matrix tiles to shared memory, across the warp")
        .forms(&[
            form(0x844, &[pick(bit(78), &[".16.M88", ".16.MT88"]), TILE_COUNT, STSM_ADDRESS, reg(32)]).on(SINCE_HOPPER),
            form(0x844, &[set(75), set(79), text(".8.MT168"), TILE_COUNT, STSM_ADDRESS, reg(32)]).on(SINCE_BLACKWELL),
        ]),
    SHARED.effect(Atomic(Shared)).op("STSCUL", "store to shared memory if it is locked, and unlock it"),
    SHARED.effect(Atomic(Shared)).op("STSUL", "store to shared memory and unlock the address"),
    GLOBAL.effect(Atomic(Generic)).op("STUL", "store and unlock the address"),
    GLOBAL.effect(Atomic(Generic)).op("ATOM", "update a generic address atomically, and return the old value")
        .descriptor_at(64)
        .forms(&[
            form(0x38a, &[ATOMIC_MODES, NO_SECOND_DATA, P_OUT, D, ADDRESS, reg(32)]),
            form(0x98a, &[ATOMIC_MODES, P_OUT, D, ATOMIC_ADDRESS, reg(32)]).on(SINCE_TURING),
            form(0x38b, &[EXTENDED, SWAP, EVICTION, SWAP_TYPE, ATOMIC_ORDER, P_OUT, D, ADDRESS, reg(32), reg(64)]),
            form(0x3a2, &[EXTENDED, FLOAT_MODES, P_OUT, D, ADDRESS, reg(32)]).on(SINCE_HOPPER),
            form(0x9a2, &[text(".E"), FLOAT_MODES, P_OUT, D, FLOAT_ATOMIC_ADDRESS, reg(32)]).on(SINCE_HOPPER),
        ]),
    GLOBAL.effect(Atomic(Global)).op("ATOMG", "update global memory atomically, and return the old value")
        .descriptor_at(64)
        .forms(&[
            form(0x3a8, &[ATOMIC_MODES, NO_SECOND_DATA, P_OUT, D, ADDRESS, reg(32)]),
            form(0x9a8, &[ATOMIC_MODES, P_OUT, D, ATOMIC_ADDRESS, reg(32)]).on(SINCE_TURING),
            form(0x3a9, &[is_not(B_FIELD, RZ), is_not(C_FIELD, RZ), EXTENDED, text(".CAS"), EVICTION, SWAP_TYPE,
                ATOMIC_ORDER, P_OUT, D, ADDRESS, reg(32), reg(64)]),
            form(0x3a3, &[EXTENDED, FLOAT_MODES, P_OUT, D, ADDRESS, reg(32)]).on(SINCE_HOPPER),
            form(0x9a3, &[text(".E"), FLOAT_MODES, P_OUT, D, FLOAT_ATOMIC_ADDRESS, reg(32)]).on(SINCE_HOPPER),
        ]),
    SHARED.effect(Atomic(Shared)).op("ATOMS", "update shared memory atomically, and return the old value")
        .forms(&[
            form(0x38c, &[ATOMIC_OPERATION, SWAP_TYPE, NO_SECOND_DATA, D, SHARED_ADDRESS, reg(32)]),
            form(0x98c, &[ATOMIC_OPERATION, SWAP_TYPE, D, SHARED_STORE_ADDRESS, reg(32)]).on(SINCE_TURING),
            form(0x38d, &[SWAP, SWAP_TYPE, D, SHARED_ADDRESS, reg(32), reg(64)]),
            form(0x58d, &[set(87), text(".CAST"), flag(88, ".SPIN"), SWAP_TYPE, P_OUT, SHARED_ADDRESS, reg(32),
                reg(64)]).on(SINCE_BLACKWELL),
            form(0xf8c, &[is(bits(87, 4), 0xa), text(".POPC.INC.32"), D, SHARED_STORE_ADDRESS]).on(AMPERE_AND_ADA),
            form(0xf8c, &[is(bits(87, 4), 0xb), text(".POPC.INC.32"), D, SHARED_STORE_ADDRESS]).on(SINCE_HOPPER),
            form(0xf8c, &[is(bits(87, 4), 9), is(bits(73, 2), 2), text(".ARRIVE.64"), D,
                SHARED_STORE_ADDRESS]).on(AMPERE_AND_ADA),
        ]),
    GLOBAL.effect(Atomic(Generic)).op("RED", "update memory atomically, with no result")
        .descriptor_at(64)
        .forms(&[
            form(0x98e, &[REDUCTION_MODES, if_clear(91, &[ADDRESS]), if_set(91, &[REDUCTION_ADDRESS]),
                reg(32)]).on(BEFORE_HOPPER),
        ]),
    GLOBAL.effect(Atomic(Global)).op("REDG", "update global memory atomically, with no result")
        .forms(&[
            form(0x98e, &[REDUCTION_MODES, if_clear(91, &[ADDRESS]), if_set(91, &[REDUCTION_ADDRESS]),
                reg(32)]).on(SINCE_HOPPER),
            form(0x9a6, &[EXTENDED, FLOAT_MODES, if_clear(91, &[ADDRESS]), if_set(91, &[REDUCTION_ADDRESS]),
                reg(32)]).on(SINCE_HOPPER),
        ]),
    GLOBAL.width(Width::Single).op("QSPC", "test which memory space an address lies in")
        .forms(&[
            form(0x3aa, &[EXTENDED, SPACE, P_OUT, D, ADDRESS]),
            form(0x9aa, &[UNIFORM_FORM, ALWAYS_EXTENDED, SPACE, P_OUT, D,
                if_clear(90, &[NARROW_ADDRESS.plus_uniform(32)]),
                if_set(90, &[WIDE_ADDRESS.plus_uniform(32)])]).on(SINCE_TURING),
        ]),
    GLOBAL.effect(Fence).op("CCTL", "prefetch, write back or invalidate cache lines")
        .forms(&[
            form(0x98f, &[is(A_FIELD, RZ), is(bits(87, 4), 4), text(".IVALL")]),
            form(0x98f, &[EXTENDED, CACHE_OPERATION, LONG_ADDRESS]),
            form(0x98f, &[EXTENDED, pick(bits(87, 4), &[NO, NO, NO, NO, NO, NO, NO, NO, NO, ".PML2", ".DML2", ".RML2"]),
                LONG_ADDRESS]).on(SINCE_AMPERE),
            form(0x540, &[UNIFORM_FORM, is(bits(78, 3), 2), is(bits(87, 4), 3), text(".E.C.LDCU.IV"), flag(86, ".DEEP"),
                at_uniform(24).plus_offset(bits(32, 32)).hiding_urz()]).on(SINCE_BLACKWELL),
        ]),
    GLOBAL.effect(Fence).op("CCTLL", "prefetch, write back or invalidate cache lines of the stack")
        .forms(&[
            form(0x990, &[CACHE_OPERATION, ADDRESS]),
        ]),
    GLOBAL.effect(Fence).outputs(Outputs::None).op("CCTLT", "invalidate the texture cache"),
    ASYNC.op("UCCTL", "prefetch or invalidate cache lines, once for the warp"),
];
