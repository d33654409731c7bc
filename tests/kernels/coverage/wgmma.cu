#include "common.h"

#if SM_A == 90
#define SEED(i) "mov.b32 d" #i ", r" #i "; "
#define WGMMA(n, form, operands)                                                      \
    OUT(n, EACH_##n(SEED) "wgmma.fence.sync.aligned; wgmma.mma_async" form " " D##n ", " operands \
           "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0")
#define DENSE(n, form, operands) WGMMA(n, ".sync.aligned." form, operands)
#define SPARSE(n, form, operands) WGMMA(n, ".sp.sync.aligned." form, operands)

KERNEL(wgmma_from_shared) {
    DENSE(4, "m64n8k16.f32.f16.f16", "ul0, ul1, 1, 1, 1, 0, 0");
    DENSE(2, "m64n8k16.f16.f16.f16", "ul0, ul1, 0, -1, 1, 1, 1");
    DENSE(16, "m64n32k16.f32.bf16.bf16", "ul0, ul1, p0, 1, -1, 0, 1");
    DENSE(8, "m64n16k8.f32.tf32.tf32", "ul0, ul1, 1, 1, 1");
    DENSE(4, "m64n8k32.f32.e4m3.e5m2", "ul0, ul1, 1, 1, 1");
    DENSE(4, "m64n16k32.f16.e5m2.e4m3", "ul0, ul1, 1, 1, 1");
    DENSE(4, "m64n8k32.satfinite.s32.s8.u8", "ul0, ul1, 1");
    DENSE(4, "m64n8k256.s32.b1.b1.and.popc", "ul0, ul1, 1");
}

KERNEL(wgmma_from_registers) {
    DENSE(4, "m64n8k16.f32.f16.f16", C4 ", ul1, 1, 1, 1, 0");
    DENSE(8, "m64n32k16.f16.f16.f16", C4 ", ul1, p0, 1, 1, 1");
    DENSE(4, "m64n8k8.f32.tf32.tf32", C4 ", ul1, 0, 1, 1");
    DENSE(4, "m64n8k32.f32.e4m3.e4m3", C4 ", ul1, 1, 1, 1");
    DENSE(8, "m64n16k32.s32.u8.u8", C4 ", ul1, 1");
    DENSE(4, "m64n8k256.s32.b1.b1.and.popc", C4 ", ul1, 1");
}

KERNEL(wgmma_sparse) {
    SPARSE(4, "m64n8k32.f32.f16.f16", "ul0, ul1, r12, 0, 1, 1, 1, 0, 0");
    SPARSE(8, "m64n16k32.f32.bf16.bf16", C4 ", ul1, r12, 1, p0, 1, 1, 0");
    SPARSE(4, "m64n8k16.f32.tf32.tf32", "ul0, ul1, r12, 0, 1, 1, 1");
    SPARSE(2, "m64n8k64.f16.e4m3.e4m3", C4 ", ul1, r12, 0, 1, 1, 1");
    SPARSE(4, "m64n8k64.s32.s8.s8", "ul0, ul1, r12, 0, 1");
}

KERNEL(wgmma_two_groups_in_flight) {
    OUT(8, "wgmma.fence.sync.aligned;"
           "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 " D4 ", ul0, ul1, 0, 1, 1, 0, 0;"
           "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 " D4 ", ul1, ul0, 1, 1, 1, 0, 0;"
           "wgmma.commit_group.sync.aligned;"
           "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d4,d5,d6,d7}, ul0, ul0, 0, 1, 1, 0, 0;"
           "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;"
           "st.global.b32 [g], d0; wgmma.wait_group.sync.aligned 0");
}
#endif
