#include "common.h"

#define TEX(form, operands) OUT(4, form " " D4 ", " operands)
// Leaves components unread, which narrows the write mask.
#define PART(n, form, results, operands) OUT(n, ".reg .b32 x, y, z; " form " " results ", " operands)

#define GEOMETRIES(op, h, rest)                   \
    TEX(op ".1d.v4.f32.f32", "[" h ", " A1 "]" rest);   \
    TEX(op ".2d.v4.f32.f32", "[" h ", " A2 "]" rest);   \
    TEX(op ".3d.v4.f32.f32", "[" h ", " A4 "]" rest);   \
    TEX(op ".a1d.v4.f32.f32", "[" h ", " A2 "]" rest);  \
    TEX(op ".a2d.v4.f32.f32", "[" h ", " A4 "]" rest);  \
    TEX(op ".cube.v4.f32.f32", "[" h ", " A4 "]" rest); \
    TEX(op ".acube.v4.f32.f32", "[" h ", " A4 "]" rest)

KERNEL(tex_plain) { GEOMETRIES("tex", "ul0", ""); }
KERNEL(tex_level) { GEOMETRIES("tex.level", "ul0", ", r4"); }
KERNEL(tex_per_thread_handle) {
    TEX("tex.2d.v4.f32.f32", "[l0, " A2 "]");
    TEX("tex.level.a2d.v4.f32.f32", "[l0, " A4 "], r4, " C2 ", r5");
    TEX("tex.1d.v4.s32.s32", "[l0, " A1 "]");
    TEX("tex.grad.2d.v4.f32.f32", "[l0, " A2 "], " B2 ", " C2);
    TEX("tld4.r.2d.v4.f32.f32", "[l0, " A2 "]");
    OUT(1, "txq.width.b32 d0, [l0]");
}

KERNEL(tex_gradient) {
    TEX("tex.grad.1d.v4.f32.f32", "[ul0, " A1 "], " B1 ", {r8}");
    TEX("tex.grad.2d.v4.f32.f32", "[ul0, " A2 "], " B2 ", " C2);
    TEX("tex.grad.a1d.v4.f32.f32", "[ul0, " A2 "], " B1 ", {r8}");
    TEX("tex.grad.a2d.v4.f32.f32", "[ul0, " A4 "], " B2 ", " C2);
    TEX("tex.grad.1d.v4.f32.f32", "[ul0, " A1 "], " B1 ", {r8}, {r12}");
    TEX("tex.grad.2d.v4.f32.f32", "[ul0, " A2 "], " B2 ", " C2 ", {r12,r13}");
    TEX("tex.grad.a2d.v4.f32.f32", "[ul0, " A4 "], " B2 ", " C2 ", {r12,r13}");
}
KERNEL(tex_gradient_3d) { TEX("tex.grad.3d.v4.f32.f32", "[ul0, " A4 "], " B4 ", " C4); }
KERNEL(tex_gradient_cube) { TEX("tex.grad.cube.v4.f32.f32", "[ul0, " A4 "], " B4 ", " C4); }

KERNEL(tex_offset) {
    TEX("tex.1d.v4.f32.f32", "[ul0, " A1 "], " B1);
    TEX("tex.2d.v4.f32.f32", "[ul0, " A2 "], " B2);
    TEX("tex.3d.v4.f32.f32", "[ul0, " A4 "], " B4);
    TEX("tex.a2d.v4.f32.f32", "[ul0, " A4 "], " B2);
    TEX("tex.level.2d.v4.f32.f32", "[ul0, " A2 "], r8, " B2);
    TEX("tex.level.3d.v4.f32.f32", "[ul0, " A4 "], r8, " B4);
}

KERNEL(tex_depth_compare) {
    TEX("tex.1d.v4.f32.f32", "[ul0, " A1 "], r8");
    TEX("tex.2d.v4.f32.f32", "[ul0, " A2 "], r8");
    TEX("tex.a2d.v4.f32.f32", "[ul0, " A4 "], r8");
    TEX("tex.cube.v4.f32.f32", "[ul0, " A4 "], r8");
    TEX("tex.acube.v4.f32.f32", "[ul0, " A4 "], r8");
    TEX("tex.2d.v4.f32.f32", "[ul0, " A2 "], " B2 ", r8");
    TEX("tex.level.2d.v4.f32.f32", "[ul0, " A2 "], r9, r8");
    TEX("tex.level.a2d.v4.f32.f32", "[ul0, " A4 "], r9, " B2 ", r8");
}

KERNEL(tex_gather) {
    TEX("tld4.r.2d.v4.f32.f32", "[ul0, " A2 "]");
    TEX("tld4.g.a2d.v4.f32.f32", "[ul0, " A4 "]");
    TEX("tld4.b.cube.v4.f32.f32", "[ul0, " A4 "]");
    TEX("tld4.a.acube.v4.f32.f32", "[ul0, " A4 "]");
    TEX("tld4.g.2d.v4.u32.f32", "[ul0, " A2 "], " B2);
    TEX("tld4.r.2d.v4.f32.f32", "[ul0, " A2 "], r8");
    TEX("tld4.r.2d.v4.f32.f32", "[ul0, " A2 "], " B2 ", r8");
    TEX("tld4.r.a2d.v4.f32.f32", "[ul0, " A4 "], " B2 ", r8");
}

KERNEL(tex_fetch) {
    TEX("tex.1d.v4.s32.s32", "[ul0, " A1 "]");
    TEX("tex.2d.v4.s32.s32", "[ul0, " A2 "]");
    TEX("tex.3d.v4.s32.s32", "[ul0, " A4 "]");
    TEX("tex.a1d.v4.s32.s32", "[ul0, " A2 "]");
    TEX("tex.a2d.v4.s32.s32", "[ul0, " A4 "]");
    TEX("tex.level.1d.v4.s32.s32", "[ul0, " A1 "], r8");
    TEX("tex.level.2d.v4.s32.s32", "[ul0, " A2 "], r8");
    TEX("tex.level.3d.v4.s32.s32", "[ul0, " A4 "], r8, " B4);
    TEX("tex.2d.v4.s32.s32", "[ul0, " A2 "], " B2);
    TEX("tex.2dms.v4.s32.s32", "[ul0, " A4 "]");
    TEX("tex.a2dms.v4.s32.s32", "[ul0, " A4 "]");
    TEX("tex.2dms.v4.s32.s32", "[ul0, " A4 "], " B2);
}

KERNEL(tex_some_components) {
    PART(1, "tex.2d.v4.f32.f32", "{d0,x,y,z}", "[ul0, {r0,r1}]");
    PART(1, "tex.2d.v4.f32.f32", "{x,y,z,d0}", "[ul0, {r1,r2}]");
    PART(2, "tex.2d.v4.f32.f32", "{d0,d1,x,y}", "[ul0, {r2,r3}]");
    PART(2, "tex.2d.v4.f32.f32", "{d0,x,d1,y}", "[ul0, {r3,r4}]");
    PART(3, "tex.2d.v4.f32.f32", "{d0,d1,d2,x}", "[ul0, {r4,r5}]");
    PART(3, "tex.a2d.v4.f32.f32", "{d0,x,d1,d2}", "[ul0, " A4 "]");
    PART(1, "tex.1d.v4.s32.s32", "{d0,x,y,z}", "[ul0, {r0}]");
    PART(3, "tex.1d.v4.s32.s32", "{x,d0,d1,d2}", "[ul0, {r1}]");
    PART(2, "tld4.r.2d.v4.f32.f32", "{x,d0,y,d1}", "[ul0, " A2 "]");
    PART(1, "tex.grad.2d.v4.f32.f32", "{x,d0,y,z}", "[ul0, " A2 "], " B2 ", " C2);
}

KERNEL(tex_query) {
    OUT(1, "txq.width.b32 d0, [ul0]");
    OUT(2, "txq.height.b32 d0, [ul1]; txq.depth.b32 d1, [ul1]");
    OUT(1, "txq.level.width.b32 d0, [ul0], r0");
    OUT(1, "txq.num_mipmap_levels.b32 d0, [ul0]");
    OUT(1, "txq.num_samples.b32 d0, [ul0]");
    OUT(1, "txq.array_size.b32 d0, [ul0]");
}

#if SM >= 53
KERNEL(tex_half) {
    OUT(2, "tex.2d.v2.f16x2.f32 " D2 ", [ul0, " A2 "]");
    OUT(2, "tex.level.a2d.v2.f16x2.f32 " D2 ", [ul0, " A4 "], r4");
    OUT(2, "tex.1d.v2.f16x2.s32 " D2 ", [ul0, " A1 "]");
    OUT(2, "tex.grad.2d.v2.f16x2.f32 " D2 ", [ul0, " A2 "], " B2 ", " C2);
    PART(1, "tex.2d.v2.f16x2.f32", "{d0,x}", "[ul0, " B2 "]");
    OUT16(4, "tex.3d.v4.f16.f32 {e0,e1,e2,e3}, [ul0, " A4 "]");
}
#endif

#if SM >= 60
KERNEL(tex_residency) {
    OUT_AND_P(4, "tex.2d.v4.f32.f32 " D4 "|t0, [ul0, " A2 "]");
    OUT_AND_P(4, "tex.level.3d.v4.f32.f32 " D4 "|t0, [ul0, " A4 "], r4");
    OUT_AND_P(4, "tex.2d.v4.s32.s32 " D4 "|t0, [ul0, " A2 "]");
    OUT_AND_P(4, "tex.grad.2d.v4.f32.f32 " D4 "|t0, [ul0, " A2 "], " B2 ", " C2);
    OUT_AND_P(4, "tld4.r.2d.v4.f32.f32 " D4 "|t0, [ul0, " A2 "]");
}
#endif
