#include "common.h"

#if HAS_TCGEN05
#define LOAD(n, shape, rest) \
    OUT(n, "tcgen05.ld.sync.aligned." shape ".b32 " D##n ", [u0]" rest "; tcgen05.wait::ld.sync.aligned")
#define STORE(shape, operands) DO("tcgen05.st.sync.aligned." shape ".b32 [u0], " operands)

KERNEL(tmem_loads) {
    LOAD(1, "32x32b.x1", "");
    LOAD(16, "32x32b.x16", "");
    LOAD(2, "32x32b.x2.pack::16b", "");
    LOAD(2, "16x64b.x2", "");
    LOAD(2, "16x128b.x1", "");
    LOAD(4, "16x128b.x2.pack::16b", "");
    LOAD(4, "16x256b.x1", "");
    LOAD(8, "16x256b.x2", "");
    LOAD(4, "16x32bx2.x4", ", 8");
#if SM_A != 100
    OUT(3, "tcgen05.ld.red.sync.aligned.32x32b.x2.max.f32 " D2 ", d2, [u0]; tcgen05.wait::ld.sync.aligned");
    OUT(3, "tcgen05.ld.red.sync.aligned.16x32bx2.x2.min.s32 " D2 ", d2, [u0], 8; tcgen05.wait::ld.sync.aligned");
#endif
}

KERNEL(tmem_stores) {
    STORE("32x32b.x1", A1);
    STORE("32x32b.x4.unpack::16b", B4);
    STORE("16x64b.x2", A2);
    STORE("16x128b.x2", A4);
    STORE("16x256b.x1", B4);
    STORE("16x256b.x2", C8);
    STORE("16x32bx2.x2", "8, " A2);
    DO("tcgen05.wait::st.sync.aligned; tcgen05.fence::before_thread_sync; bar.sync 0; tcgen05.fence::after_thread_sync");
}

#define MMA(form, operands) DO(".reg .pred add; setp.ne.u32 add, u7, 0; tcgen05.mma" form " [u0], " operands)
#define COMMIT(group) "tcgen05.commit" group ".mbarrier::arrive::one.shared::cluster"

// A kernel must keep to one CTA group size.
#define GROUP(n, group, lanes)                                                                          \
    KERNEL(tmem_allocate_##n) {                                                                         \
        DO("tcgen05.alloc" group ".sync.aligned.shared::cta.b32 [us], 32");                             \
        DO("tcgen05.relinquish_alloc_permit" group ".sync.aligned");                                    \
        DO("tcgen05.dealloc" group ".sync.aligned.b32 u0, 32");                                         \
    }                                                                                                   \
    KERNEL(tmem_copy_##n) {                                                                             \
        DO("tcgen05.cp" group ".128x256b [u0], ul0; tcgen05.cp" group ".4x256b [u1], ul0");             \
        DO("tcgen05.cp" group ".128x128b.b8x16.b6x16_p32 [u0], ul1");                                   \
        DO("tcgen05.cp" group ".64x128b.warpx2::02_13 [u0], ul0");                                      \
        DO("tcgen05.cp" group ".32x128b.warpx4.b8x16.b4x16_p64 [u0], ul0");                             \
        DO("tcgen05.shift" group ".down [u0]");                                                         \
        DO(COMMIT(group) ".b64 [us]; " COMMIT(group) ".multicast::cluster.b64 [us], h0");               \
    }                                                                                                   \
    KERNEL(tmem_mma_##n) {                                                                              \
        MMA(group ".kind::f16", "ul0, ul1, u1, add");                                                   \
        MMA(group ".kind::tf32", "[u2], ul1, u1, " lanes ", add");                                      \
        MMA(group ".kind::f8f6f4.collector::a::fill", "ul0, ul1, u1, 1");                               \
        MMA(group ".kind::f16.ashift", "[u2], ul1, u1, add");                                           \
        MMA(".sp" group ".kind::f16", "ul0, ul1, [u3], u1, add");                                       \
        MMA(".sp" group ".kind::f8f6f4", "[u2], ul1, [u3], u1, " lanes ", add");                        \
    }                                                                                                   \
    KERNEL(tmem_mma_scaled_##n) {                                                                       \
        MMA(group ".kind::mxf8f6f4.block_scale", "ul0, ul1, u1, [u4], [u5], add");                      \
        MMA(group ".kind::mxf4.block_scale.block32", "[u2], ul1, u1, [u4], [u5], add");                 \
        MMA(group ".kind::mxf4nvf4.block_scale.block16", "ul0, ul1, u1, [u4], [u5], add");              \
        MMA(".sp" group ".kind::mxf8f6f4.block_scale", "ul0, ul1, [u3], u1, [u4], [u5], add");          \
        MMA(".sp" group ".kind::mxf4nvf4.block_scale.block16", "[u2], ul1, [u3], u1, [u4], [u5], add"); \
    }
GROUP(1, ".cta_group::1", "{u3,u4,u5,u6}")
GROUP(2, ".cta_group::2", "{u3,u4,u5,u6,u6,u5,u4,u3}")

KERNEL(tmem_mma_special) {
    MMA(".ws.cta_group::1.kind::f16", "ul0, ul1, u1, add");
    MMA(".ws.cta_group::1.kind::tf32.collector::b1::fill", "[u2], ul1, u1, add, ul0");
    MMA(".ws.sp.cta_group::1.kind::f8f6f4.collector::b2::lastuse", "ul0, ul1, [u3], u1, add");
#if SM_A == 100 || SM_A == 103
    MMA(".cta_group::1.kind::f16", "ul0, ul1, u1, add, 3");
#endif
#if SM_A == 100 || SM_A == 101 || SM_A == 110
    MMA(".cta_group::1.kind::i8", "ul0, ul1, u1, add");
    MMA(".ws.cta_group::1.kind::i8", "[u2], ul1, u1, add");
#endif
}
#endif
