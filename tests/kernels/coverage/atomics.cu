#include "common.h"

#define INTEGERS(name, space, at)                                    \
    KERNEL(name##_integer) {                                         \
        OUT(1, "atom" space ".add.u32 d0, [" at "], r0");            \
        OUT(1, "atom" space ".min.s32 d0, [" at "+4], r0");          \
        OUT(1, "atom" space ".inc.u32 d0, [" at "+8], r0");          \
        OUT(1, "atom" space ".dec.u32 d0, [" at "+12], r0");         \
        OUT(1, "atom" space ".exch.b32 d0, [" at "+16], r0");        \
        OUT(1, "atom" space ".cas.b32 d0, [" at "+20], r0, r1");     \
        OUT64(1, "atom" space ".add.u64 q0, [" at "+24], l1");       \
        OUT64(1, "atom" space ".max.s64 q0, [" at "+32], l1");       \
        OUT64(1, "atom" space ".exch.b64 q0, [" at "+40], l1");      \
        OUT64(1, "atom" space ".cas.b64 q0, [" at "+48], l1, l2");   \
        DO("red" space ".and.b32 [" at "+56], r0");                  \
        DO("red" space ".add.u32 [" at "+60], 1");                   \
        DO("red" space ".xor.b64 [" at "+64], l1");                  \
    }
INTEGERS(global, ".global", "l0")
INTEGERS(shared, ".shared", "s")
INTEGERS(generic, "", "l0")

#if SM >= 60
#define DOUBLES(space, at) \
    OUT64(1, "atom" space ".add.f64 q0, [" at "+8], l1"); DO("red" space ".add.f64 [" at "+16], l1"); \
    OUT(1, "atom" space ".add.noftz.f16x2 d0, [" at "+24], r0")
#else
#define DOUBLES(space, at)
#endif
#define FLOATS(name, space, at)                           \
    KERNEL(name##_float) {                                \
        OUT(1, "atom" space ".add.f32 d0, [" at "], r0"); \
        DO("red" space ".add.f32 [" at "+4], r0");        \
        DOUBLES(space, at);                               \
    }
FLOATS(global, ".global", "l0")
FLOATS(shared, ".shared", "s")
FLOATS(generic, "", "l0")

KERNEL(uniform_address) {
    OUT(1, "atom.global.add.u32 d0, [ul0], 1");
    OUT(1, "atom.shared.or.b32 d0, [us], r0");
    OUT64(1, "atom.global.cas.b64 q0, [ul1], l0, l1");
    DO("red.global.max.u32 [ul0+4], r0; red.shared.add.u32 [us+4], 1");
}

#if SM >= 70
KERNEL(scopes_and_halves) {
    OUT(1, "atom.acq_rel.sys.global.add.u32 d0, [l0], r0");
    DO("red.release.cta.global.or.b32 [l1], r0; red.global.add.noftz.f16x2 [l2], r0");
    OUT16(1, "atom.global.cas.b16 e0, [l2], h0, h1");
    OUT16(1, "atom.shared.cas.b16 e0, [s], h0, h1");
    OUT16(1, "atom.global.add.noftz.f16 e0, [l3], h0");
#if SM >= 80
    OUT(1, "atom.global.add.L2::cache_hint.u32 d0, [l0+4], r0, ul0");
#endif
}
#endif

#if SM >= 90
#define WIDE(ptx) OUT64(2, ".reg .b128 a, b, c; mov.b128 a, {l0,l1}; mov.b128 b, {l2,l3}; " ptx "; mov.b128 {q0,q1}, c")
KERNEL(bits_128) {
    WIDE("atom.global.cas.b128 c, [g], a, b");
    WIDE("atom.global.exch.b128 c, [g+16], a");
    WIDE("atom.shared.cas.b128 c, [s], a, b");
    WIDE("atom.shared.exch.b128 c, [s+16], a");
    WIDE("atom.cas.b128 c, [ul0], a, b");
    WIDE("atom.exch.b128 c, [ul1], a");
}

KERNEL(vectors) {
    OUT(2, "atom.global.add.v2.f32 " D2 ", [l0], " A2);
    OUT(4, "atom.global.add.v4.f32 " D4 ", [l1], " A4);
    OUT(1, "atom.global.add.noftz.bf16x2 d0, [l2], r0");
    OUT(2, "atom.global.min.noftz.v2.f16x2 " D2 ", [l2+16], " B2);
    OUT(4, "atom.global.add.noftz.v4.bf16x2 " D4 ", [l3], " B4);
    OUT(4, "atom.add.v4.f32 " D4 ", [l3+16], " A4);
    DO("red.global.add.v2.f32 [l0+32], " A2 "; red.global.add.v4.f32 [l1+32], " A4);
    DO("red.global.max.noftz.v2.bf16x2 [l2+32], " B2 "; red.global.add.noftz.v4.f16x2 [l3+32], " B4);
    OUT(1, "atom.cluster.shared::cluster.add.u32 d0, [r8], r0");
}
#endif
