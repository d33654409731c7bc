#include "common.h"

// d, a and b count the registers of each fragment.
#define FRAGMENTS(d, a, b) " " D##d ", " A##a ", " B##b ", " C##d
#define MMA(shape, types, d, a, b) OUT(d, "mma.sync.aligned." shape ".row.col." types FRAGMENTS(d, a, b))
#define SPARSE(shape, types, d, a, b) \
    OUT(d, "mma.sp::ordered_metadata.sync.aligned." shape ".row.col." types FRAGMENTS(d, a, b) ", r12, 0")
#define WMMA(op, shape, types, d, a, b, c) OUT(d, "wmma.mma" op ".sync.aligned.row.col." shape "." types " " D##d ", " a ", " b ", " c)

#if SM >= 70
KERNEL(mma_half) {
    MMA("m8n8k4", "f16.f16.f16.f16", 4, 2, 2);
    MMA("m8n8k4", "f32.f16.f16.f32", 8, 2, 2);
    OUT(8, "mma.sync.aligned.m8n8k4.col.row.f32.f16.f16.f16 " D8 ", " A2 ", " B2 ", " C4);
}

KERNEL(wmma_half) {
    WMMA("", "m16n16k16", "f32.f32", 8, A8, A8, C8);
    WMMA("", "m32n8k16", "f16.f16", 4, A8, A8, C4);
    WMMA("", "m8n32k16", "f32.f16", 8, A8, A8, C4);
}
#endif

#if SM >= 75
KERNEL(mma_turing) {
    MMA("m16n8k8", "f16.f16.f16.f16", 2, 2, 1);
    MMA("m16n8k8", "f32.f16.f16.f32", 4, 2, 1);
    MMA("m8n8k16", "satfinite.s32.s8.u8.s32", 2, 1, 1);
}

// Later targets emulate the narrow types with long sequences, so they stand apart.
KERNEL(mma_four_bits) {
    MMA("m8n8k32", "s32.u4.s4.s32", 2, 1, 1);
#if SM >= 80
    MMA("m16n8k32", "s32.s4.s4.s32", 4, 2, 1);
    MMA("m16n8k64", "s32.s4.u4.s32", 4, 4, 2);
    SPARSE("m16n8k64", "s32.s4.s4.s32", 4, 2, 2);
    SPARSE("m16n8k128", "s32.u4.u4.s32", 4, 4, 4);
#endif
}

KERNEL(mma_one_bit) {
    MMA("m8n8k128", "s32.b1.b1.s32.xor.popc", 2, 1, 1);
#if SM >= 80
    MMA("m16n8k128", "s32.b1.b1.s32.and.popc", 4, 2, 1);
    MMA("m16n8k256", "s32.b1.b1.s32.and.popc", 4, 4, 2);
#endif
}
#endif

#if SM >= 80
KERNEL(mma_dense) {
    MMA("m16n8k16", "f16.f16.f16.f16", 2, 4, 2);
    MMA("m16n8k16", "f32.f16.f16.f32", 4, 4, 2);
    MMA("m16n8k8", "f32.bf16.bf16.f32", 4, 2, 1);
    MMA("m16n8k16", "f32.bf16.bf16.f32", 4, 4, 2);
    MMA("m16n8k4", "f32.tf32.tf32.f32", 4, 2, 1);
    MMA("m16n8k8", "f32.tf32.tf32.f32", 4, 4, 2);
    MMA("m16n8k16", "s32.s8.s8.s32", 4, 2, 1);
    MMA("m16n8k32", "s32.u8.s8.s32", 4, 4, 2);
    WMMA("", "m16n16k8", "f32.tf32.tf32.f32", 8, A4, B4, C8);
    WMMA("", "m16n16k16", "s32.s8.s8.s32", 8, A2, B2, C8);
}

KERNEL(mma_sparse) {
    SPARSE("m16n8k16", "f16.f16.f16.f16", 2, 2, 2);
    SPARSE("m16n8k16", "f32.f16.f16.f32", 4, 2, 2);
    SPARSE("m16n8k32", "f16.f16.f16.f16", 2, 4, 4);
    SPARSE("m16n8k32", "f32.bf16.bf16.f32", 4, 4, 4);
    SPARSE("m16n8k8", "f32.tf32.tf32.f32", 4, 2, 2);
    SPARSE("m16n8k16", "f32.tf32.tf32.f32", 4, 4, 4);
    SPARSE("m16n8k32", "s32.s8.s8.s32", 4, 2, 2);
    SPARSE("m16n8k64", "s32.u8.s8.s32", 4, 4, 4);
}

#define Q4 "{q0,q1,q2,q3}"
#define L4 "{l0,l1,l2,l3}"
KERNEL(mma_double) {
    OUT64(2, "mma.sync.aligned.m8n8k4.row.col.rz.f64.f64.f64.f64 {q0,q1}, {l0}, {l1}, {l2,l3}");
#if SM >= 90
    OUT64(4, "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 " Q4 ", {ul0,l1}, {ul1}, " L4);
    OUT64(4, "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 " Q4 ", {l3,l2,l1,l0}, {ul0,ul1}, " L4);
    OUT64(4, "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 " Q4 ", {l3,l2,l1,l0,l1,l0,l3,l2}, {ul0,ul1,l0,l1}, " L4);
#endif
}
#endif

#if SM >= 89
KERNEL(mma_fp8) {
    MMA("m16n8k32", "f32.e4m3.e5m2.f32", 4, 4, 2);
    MMA("m16n8k32", "f16.e4m3.e4m3.f16", 2, 4, 2);
    MMA("m16n8k16", "f32.e5m2.e4m3.f32", 4, 2, 1);
    MMA("m16n8k16", "f16.e5m2.e5m2.f16", 2, 2, 1);
    SPARSE("m16n8k64", "f32.e4m3.e4m3.f32", 4, 4, 4);
}
#endif

#if SM_A >= 120
#define SCALES ", r13, {0,0}, r14, {0,0}"
#define SCALED(shape, types) OUT(4, "mma.sync.aligned." shape ".row.col." types FRAGMENTS(4, 4, 2) SCALES)
#define SCALED_SPARSE(shape, types) \
    OUT(4, "mma.sp::ordered_metadata.sync.aligned." shape ".row.col." types FRAGMENTS(4, 4, 4) ", r12, 0" SCALES)
KERNEL(mma_fp6_fp4) {
    MMA("m16n8k32", "kind::f8f6f4.f32.e3m2.e2m1.f32", 4, 4, 2);
    MMA("m16n8k32", "kind::f8f6f4.f16.e2m3.e4m3.f16", 2, 4, 2);
    SPARSE("m16n8k64", "kind::f8f6f4.f32.e2m1.e2m3.f32", 4, 4, 4);
    SPARSE("m16n8k64", "kind::f8f6f4.f16.e3m2.e2m3.f16", 2, 4, 4);
    SCALED("m16n8k32", "kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e2m1.f32.ue8m0");
    SCALED("m16n8k64", "kind::mxf4.block_scale.scale_vec::2X.f32.e2m1.e2m1.f32.ue8m0");
    SCALED("m16n8k64", "kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3");
    SCALED_SPARSE("m16n8k64", "kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e3m2.e5m2.f32.ue8m0");
    SCALED_SPARSE("m16n8k128", "kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3");
}
#endif
