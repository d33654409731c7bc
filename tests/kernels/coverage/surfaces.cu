#include "common.h"

#define GEOMETRY(name, at)                                         \
    KERNEL(surface_##name) {                                       \
        OUT16(1, "suld.b." #name ".b8.trap {e0}, " at);            \
        OUT16(1, "suld.b." #name ".b16.clamp {e0}, " at);          \
        OUT(1, "suld.b." #name ".b32.zero " D1 ", " at);           \
        OUT(2, "suld.b." #name ".cg.v2.b32.trap " D2 ", " at);     \
        OUT(4, "suld.b." #name ".v4.b32.trap " D4 ", " at);        \
        DO("sust.b." #name ".b8.trap " at ", {h0}");               \
        DO("sust.b." #name ".b16.clamp " at ", {h0}");             \
        DO("sust.b." #name ".b32.zero " at ", " B1);               \
        DO("sust.b." #name ".cg.v2.b32.trap " at ", " B2);         \
        DO("sust.b." #name ".v4.b32.trap " at ", " B4);            \
    }
GEOMETRY(1d, "[ul0, " A1 "]")
GEOMETRY(2d, "[ul0, " A2 "]")
GEOMETRY(3d, "[ul0, " A4 "]")
GEOMETRY(a1d, "[ul0, " A2 "]")
GEOMETRY(a2d, "[ul0, " A4 "]")

KERNEL(surface_formatted) {
    DO("sust.p.1d.b32.trap [ul0, " A1 "], " B1);
    DO("sust.p.2d.v2.b32.clamp [ul0, " A2 "], " B2);
    DO("sust.p.3d.v4.b32.zero [ul0, " A4 "], " B4);
}

KERNEL(surface_reduce) {
    DO("sured.b.add.1d.u32.trap [ul0, " A1 "], r4");
    DO("sured.b.min.2d.s32.clamp [ul0, " A2 "], r4");
    DO("sured.b.and.3d.b32.zero [ul0, " A4 "], r4");
    DO("sured.b.add.2d.u64.trap [ul0, " A2 "], l0");
    DO("sured.b.max.1d.s64.trap [ul0, " A1 "], l0");
    DO("sured.p.or.2d.b32.trap [ul0, " A2 "], r4");
    DO("sured.p.max.3d.b64.trap [ul0, " A4 "], l0");
}

KERNEL(surface_per_thread_handle) {
    OUT(2, "suld.b.2d.v2.b32.trap " D2 ", [l0, " A2 "]");
    DO("sust.b.3d.v4.b32.trap [l0, " A4 "], " B4);
    DO("sured.b.add.1d.u32.trap [l0, " A1 "], r4");
}

KERNEL(surface_query) {
    OUT(1, "suq.width.b32 d0, [ul0]");
    OUT(1, "suq.height.b32 d0, [ul0]");
    OUT(1, "suq.depth.b32 d0, [ul1]");
    OUT(1, "suq.array_size.b32 d0, [ul1]");
}
