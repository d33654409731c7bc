//! Textures and surfaces.

use super::fields::*;
use super::vocabulary::*;

const SCATTERED: Part = flag(60, ".SCR");
const HALF_RESULTS: Part = pick(bits(79, 2), &["", ".F16.RN", ".F16.RZ"]);
const NO_DEPENDENCE: Part = flag(90, ".NODEP");
const CHANNEL_MASK: Part = unless(bits(72, 4), 0xf, &[number(bits(72, 4))]);
const GEOMETRY: Field = bits(61, 3);
const ANY_GEOMETRY: Part = keyword(
    GEOMETRY,
    &[
        "1D",
        "2D",
        "3D",
        "CUBE",
        "ARRAY_1D",
        "ARRAY_2D",
        NO,
        "ARRAY_CUBE",
    ],
);
const FETCH_GEOMETRY: Part = keyword(GEOMETRY, &["1D", "2D", "3D", NO, "ARRAY_1D", "ARRAY_2D"]);
const GATHER_GEOMETRY: Part = keyword(
    GEOMETRY,
    &[NO, "2D", NO, "CUBE", NO, "ARRAY_2D", NO, "ARRAY_CUBE"],
);
const GRADIENT_GEOMETRY: Part = keyword(GEOMETRY, &["1D", "2D", NO, NO, "ARRAY_1D", "ARRAY_2D"]);
/// The predicate says whether the texels were resident.
const RESULTS: Part = group(&[P_OUT.optional(), reg(64), D]);
const COORDINATE_VECTOR: Part = group(&[is_not(A_FIELD, RZ), reg(24)]);
const REGISTERS: Part = group(&[RESULTS, COORDINATE_VECTOR, reg(32).optional()]);
const GRADIENT_REGISTERS: Part = group(&[RESULTS, COORDINATE_VECTOR, reg(32)]);
const WITH_UNIFORM_HANDLES: Chips = SINCE_HOPPER.except(SM_107);

// The handle lies in a constant bank, among the sources (`.B`), or from Hopper on in uniform registers.
const HANDLE_IN_BANK: Part = group(&[number(bits(54, 5)), number(bits(40, 14))]);
const BINDLESS: Part = group(&[set(59), text(".B")]);
/// The second vector holds the handle, so it cannot be RZ.
const BINDLESS_REGISTERS: Part = group(&[is_not(B_FIELD, RZ), REGISTERS]);
const UNIFORM_HANDLE: Part = group(&[
    UNIFORM_FORM,
    ureg(40),
    on(HOPPER, &[is_not(bits(40, 6), 0x3f), number(bits(46, 8))]),
    on(SINCE_BLACKWELL, &[is(bits(48, 8), RZ)]),
]);

const TEXEL_OFFSETS: Part = group(&[
    on(BEFORE_BLACKWELL, &[flag(76, ".AOFFI")]),
    on(SINCE_BLACKWELL, &[flag(56, ".AOFFI")]),
]);
#[rustfmt::skip]
const SAMPLE_MODES: Part = group(&[
    on(BEFORE_BLACKWELL, &[pick(bits(87, 3), &["", ".LZ", ".LB", ".LL", ".LC", ".LB.LC"])]),
    on(SINCE_BLACKWELL, &[pick(bit(59).then(bits(87, 3)), &["", ".LZ", ".LB", ".LL"])]),
    TEXEL_OFFSETS, flag(78, ".DC"), EVICTION,
    on(BEFORE_BLACKWELL, &[flag(77, ".NDV")]), on(SINCE_BLACKWELL, &[flag(76, ".NDV")]), NO_DEPENDENCE,
]);
#[rustfmt::skip]
const FETCH_MODES: Part = group(&[
    on(BEFORE_BLACKWELL, &[pick(bits(87, 3), &[NO, ".LZ", NO, ".LL"])]), on(SINCE_BLACKWELL, &[pick(bit(87), &[".LZ", ".LL"])]),
    TEXEL_OFFSETS, EVICTION,
    on(BEFORE_BLACKWELL, &[flag(78, ".MS"), flag(77, ".CL")]), on(SINCE_BLACKWELL, &[flag(77, ".MS"), flag(76, ".CL")]), NO_DEPENDENCE,
]);
const GATHERED_CHANNEL: Part = pick(bits(87, 2), &[".R", ".G", ".B", ".A"]);
const GATHER_MODES: Part = group(&[
    pick(bits(76, 2), &["", ".AOFFI", ".PTP"]),
    flag(78, ".DC"),
    EVICTION,
    NO_DEPENDENCE,
]);
const GRADIENT_MODES: Part = group(&[flag(87, ".LC"), TEXEL_OFFSETS, EVICTION, NO_DEPENDENCE]);
const QUERY: Part = group(&[
    NO_DEPENDENCE,
    reg(64),
    D,
    COORDINATE_VECTOR,
    keyword(
        bits(62, 2),
        &[
            "TEX_HEADER_DIMENSION",
            "TEX_HEADER_TEXTURE_TYPE",
            "TEX_HEADER_SAMPLER_POS",
        ],
    ),
]);

const SURFACE_SHAPE: Part = pick(
    GEOMETRY,
    &[".1D", ".1D_BUFFER", ".1D_ARRAY", ".2D", ".2D_ARRAY", ".3D"],
);
const OUT_OF_BOUNDS: Part = pick(bits(59, 2), &[".IGN", "", ".TRAP"]);
const RAW_DATA: Part = group(&[text(".D"), flag(72, ".BA"), SURFACE_SHAPE]);
const COORDINATES: Part = group(&[is_not(A_FIELD, RZ), brackets(AddressKind::Memory).base(24)]);
const HANDLE_IN_REGISTER: Part = group(&[is_not(C_FIELD, RZ), reg(64)]);
const SURFACE_LOAD: Part = group(&[
    RAW_DATA,
    EVICTION,
    SIZE,
    on(BEFORE_AMPERE, &[STORE_ORDER]),
    on(SINCE_AMPERE, &[LOAD_ORDER]),
    OUT_OF_BOUNDS,
    P_OUT.optional(),
    D,
    COORDINATES,
]);
const SURFACE_STORE: Part = group(&[
    RAW_DATA,
    EVICTION,
    SIZE,
    STORE_ORDER,
    OUT_OF_BOUNDS,
    COORDINATES,
    reg(32),
]);
#[rustfmt::skip]
const FORMATTED_STORE: Part = group(&[
    text(".P"), SURFACE_SHAPE, EVICTION, STORE_ORDER,
    when(bits(72, 4), 1, &[text(".R")]), when(bits(72, 4), 3, &[text(".RG")]), only(has_channels_from_red),
    OUT_OF_BOUNDS, COORDINATES, reg(32),
]);
#[rustfmt::skip]
const SURFACE_REDUCTION: Part = group(&[
    RAW_DATA, pick(bits(87, 3), &[".ADD", ".MIN", ".MAX", ".INC", ".DEC", ".AND", ".OR", ".XOR"]), EVICTION,
    pick(bits(73, 3), &["", ".S32", ".U64", NO, NO, ".S64", ".SD32", ".SD64"]), ATOMIC_ORDER, OUT_OF_BOUNDS, COORDINATES, reg(32),
]);

fn has_channels_from_red(word: u128) -> bool {
    matches!(bits(72, 4).of(word), 0x1 | 0x3 | 0xf)
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    TEXTURE.op("TEX", "sample a texture")
        .forms(&[
            form(0xb60, &[SCATTERED, HALF_RESULTS, SAMPLE_MODES, REGISTERS, HANDLE_IN_BANK, ANY_GEOMETRY,
                CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0x361, &[SCATTERED, BINDLESS, HALF_RESULTS, SAMPLE_MODES, BINDLESS_REGISTERS, ANY_GEOMETRY,
                CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0xf60, &[SCATTERED, HALF_RESULTS, SAMPLE_MODES, REGISTERS, UNIFORM_HANDLE, ANY_GEOMETRY,
                CHANNEL_MASK]).on(WITH_UNIFORM_HANDLES),
        ]),
    TEXTURE.op("TEXS", "sample a texture, with freely placed registers")
        .with(Traits::FREE_REGISTERS),
    TEXTURE.op("TLD", "fetch a texel, unfiltered")
        .forms(&[
            form(0xb66, &[SCATTERED, HALF_RESULTS, FETCH_MODES, REGISTERS, HANDLE_IN_BANK, FETCH_GEOMETRY,
                CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0x367, &[SCATTERED, BINDLESS, HALF_RESULTS, FETCH_MODES, BINDLESS_REGISTERS, FETCH_GEOMETRY,
                CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0xf66, &[SCATTERED, HALF_RESULTS, FETCH_MODES, REGISTERS, UNIFORM_HANDLE, FETCH_GEOMETRY,
                CHANNEL_MASK]).on(WITH_UNIFORM_HANDLES),
        ]),
    TEXTURE.op("TLDS", "fetch a texel, with freely placed registers")
        .with(Traits::FREE_REGISTERS),
    TEXTURE.op("TLD4", "gather one channel of four neighbouring texels")
        .forms(&[
            form(0xb63, &[SCATTERED, GATHERED_CHANNEL, HALF_RESULTS, GATHER_MODES, REGISTERS, HANDLE_IN_BANK,
                GATHER_GEOMETRY, CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0x364, &[SCATTERED, GATHERED_CHANNEL, BINDLESS, HALF_RESULTS, GATHER_MODES, BINDLESS_REGISTERS,
                GATHER_GEOMETRY, CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0xf63, &[SCATTERED, GATHERED_CHANNEL, HALF_RESULTS, GATHER_MODES, REGISTERS, UNIFORM_HANDLE,
                GATHER_GEOMETRY, CHANNEL_MASK]).on(WITH_UNIFORM_HANDLES),
        ]),
    TEXTURE.op("TLD4S", "gather one channel of four texels, with freely placed registers")
        .with(Traits::FREE_REGISTERS),
    TEXTURE.op("TXD", "sample a texture with given gradients")
        .forms(&[
            form(0xb6c, &[HALF_RESULTS, GRADIENT_MODES, GRADIENT_REGISTERS, HANDLE_IN_BANK, GRADIENT_GEOMETRY,
                CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0x36d, &[BINDLESS, HALF_RESULTS, GRADIENT_MODES, GRADIENT_REGISTERS, GRADIENT_GEOMETRY,
                CHANNEL_MASK]).on(BEFORE_HOPPER),
            form(0xf6c, &[HALF_RESULTS, GRADIENT_MODES, GRADIENT_REGISTERS, UNIFORM_HANDLE, GRADIENT_GEOMETRY,
                CHANNEL_MASK]).on(WITH_UNIFORM_HANDLES),
        ]),
    TEXTURE.op("TMML", "find the mipmap level that a sample would use"),
    TEXTURE.op("TXQ", "ask for a texture's size or layout")
        .forms(&[
            form(0xb6f, &[QUERY, HANDLE_IN_BANK, number(bits(72, 4))]).on(BEFORE_HOPPER),
            form(0x370, &[BINDLESS, QUERY, number(bits(72, 4))]).on(BEFORE_HOPPER),
            form(0xf6f, &[UNIFORM_FORM, QUERY, ureg(40), on(HOPPER, &[number(bits(46, 8))]),
                on(SINCE_BLACKWELL, &[number(bits(0, 0))]), number(bits(72, 4))]).on(WITH_UNIFORM_HANDLES),
        ]),
    CONTROL.op("TEXDEPBAR", "wait until at most this many texture fetches are pending")
        .telltale(Generation::Kepler),
    SURFACE.effect(Load(Global)).op("SULD", "load from a surface")
        .forms(&[
            form(0xb99, &[SURFACE_LOAD, HANDLE_IN_BANK]).on(BEFORE_HOPPER),
            form(0x99a, &[SURFACE_LOAD, HANDLE_IN_REGISTER]).on(BEFORE_HOPPER),
            form(0xf99, &[SURFACE_LOAD, UNIFORM_HANDLE]).on(WITH_UNIFORM_HANDLES),
        ]),
    SURFACE.effect(Store(Global)).op("SUST", "store to a surface")
        .forms(&[
            form(0xb9d, &[SURFACE_STORE, HANDLE_IN_BANK]).on(BEFORE_HOPPER),
            form(0x99e, &[SURFACE_STORE, HANDLE_IN_REGISTER]).on(BEFORE_HOPPER),
            form(0xf9d, &[SURFACE_STORE, UNIFORM_HANDLE]).on(WITH_UNIFORM_HANDLES),
            form(0xb9b, &[FORMATTED_STORE, HANDLE_IN_BANK]).on(BEFORE_HOPPER),
            form(0x99c, &[FORMATTED_STORE, HANDLE_IN_REGISTER]).on(BEFORE_HOPPER),
            form(0xf9b, &[FORMATTED_STORE, UNIFORM_HANDLE]).on(WITH_UNIFORM_HANDLES),
        ]),
    SURFACE.effect(Atomic(Global)).op("SUATOM", "update a surface atomically, and return the old value"),
    SURFACE.effect(Atomic(Global)).op("SURED", "update a surface atomically, with no result")
        .forms(&[
            form(0x59f, &[SURFACE_REDUCTION, HANDLE_IN_BANK]).on(BEFORE_HOPPER),
            form(0x3a0, &[SURFACE_REDUCTION, HANDLE_IN_REGISTER]).on(BEFORE_HOPPER),
            form(0xf9f, &[SURFACE_REDUCTION, UNIFORM_HANDLE]).on(WITH_UNIFORM_HANDLES),
        ]),
    SURFACE.effect(Load(ReadOnly)).op("SUQUERY", "ask for a surface's size or layout"),
    GLOBAL.effect(Load(Global)).op("SULDGA", "load from a surface by its global address"),
    GLOBAL.effect(Store(Global)).op("SUSTGA", "store to a surface by its global address"),
    ALU.op("SUCLAMP", "clamp a surface coordinate")
        .telltale(Generation::Kepler),
    ALU.op("SUBFM", "merge surface coordinates into a bit field"),
    ALU.op("SUEAU", "form the upper part of a surface address"),
];
