#include "common.h"

#define LOADS(op, at)                      \
    OUT(1, op ".u8 d0, [" at "+129]");     \
    OUT(1, op ".s8 d0, [" at "+163]");     \
    OUT(1, op ".u16 d0, [" at "+194]");    \
    OUT(1, op ".s16 d0, [" at "+226]");    \
    OUT(1, op ".b32 d0, [" at "+256]");    \
    OUT64(1, op ".b64 q0, [" at "+288]");  \
    OUT(4, op ".v4.b32 " D4 ", [" at "+320]")
#define STORES(op, at)                  \
    DO(op ".u8 [" at "+513], r0");      \
    DO(op ".u16 [" at "+546], r1");     \
    DO(op ".b32 [" at "+576], r2");     \
    DO(op ".b64 [" at "+608], l1");     \
    DO(op ".v4.b32 [" at "+640], " B4)

KERNEL_AND_UNIFORM(global_widths) { LOADS("ld.global", "l0"); STORES("st.global", "l0"); }
KERNEL_AND_UNIFORM(generic_widths) { LOADS("ld", "l0"); STORES("st", "l0"); }
KERNEL_AND_UNIFORM(shared_widths) { LOADS("ld.shared", "r3"); STORES("st.shared", "r3"); }
KERNEL_AND_UNIFORM(local_widths) { LOADS("ld.local", "l0"); STORES("st.local", "l0"); }
KERNEL_AND_UNIFORM(constant_widths) { LOADS("ld.const", "l0"); }
KERNEL_AND_UNIFORM(read_only_widths) { LOADS("ld.global.nc", "l0"); }

extern "C" __global__ void indexed_addresses(float *out, const float *in, unsigned base) {
    extern __shared__ float tile[];
    float stack[8];
    for (int i = 0; i < 8; i++) stack[i] = base + i;
    tile[threadIdx.x + base] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.y] + stack[threadIdx.z];
}

KERNEL(cache_control) {
    OUT(4, "ld.global.ca.b32 d0, [l0]; ld.global.cg.b32 d1, [l1];"
           "ld.global.cs.b32 d2, [l2]; ld.global.cv.b32 d3, [l3]");
    OUT(3, "ld.global.lu.b32 d0, [l0+64]; ld.volatile.global.b32 d1, [l1+64]; ldu.global.b32 d2, [ul0]");
    DO("st.global.cg.b32 [l0], r0; st.global.cs.b32 [l1], r0; st.global.wt.b32 [l2], r0");
    DO("prefetch.global.L1 [l0]; prefetch.global.L2 [l1+128]; prefetch.local.L1 [l2]");
    DO("prefetch.L2 [l3]; prefetchu.L1 [ul0]");
#if SM >= 75
    OUT(2, "ld.global.L1::no_allocate.L2::128B.b32 d0, [l0+128]; ld.global.L1::evict_last.b32 d1, [l1+128]");
#endif
#if SM >= 80
    DO("prefetch.global.L2::evict_last [l0]; applypriority.global.L2::evict_normal [l1], 128");
    DO("discard.global.L2 [l2], 128");
    OUT(1, "ld.global.L2::cache_hint.b32 d0, [l0+256], ul0");
    DO("st.global.L2::cache_hint.b32 [l1+256], r0, l3");
    OUT64(1, "createpolicy.fractional.L2::evict_last.b64 q0, 0.5");
    OUT64(1, "createpolicy.range.L2::evict_first.b64 q0, [ul0], u0, u1");
#endif
}

KERNEL(fences) {
    DO("membar.cta; st.b32 [l0], r0; membar.gl; st.b32 [l1], r0; membar.sys");
#if SM >= 70
    OUT(2, "ld.acquire.gpu.b32 d0, [l0]; ld.relaxed.sys.global.b32 d1, [l1]");
    DO("st.release.sys.global.b32 [l0], r0; fence.acq_rel.cta; st.mmio.relaxed.sys.global.b32 [l1], r0");
    DO("fence.proxy.alias");
#endif
#if SM >= 90
    DO("fence.acq_rel.cluster; fence.proxy.async; fence.proxy.async.shared::cta");
    DO("fence.mbarrier_init.release.cluster; fence.proxy.tensormap::generic.release.gpu");
    DO("fence.proxy.tensormap::generic.acquire.gpu [ul0], 128");
#endif
}

KERNEL_AND_UNIFORM(address_spaces) {
    OUTP(4, "isspacep.global t0, l0; isspacep.shared t1, l1; isspacep.local t2, l2; isspacep.const t3, l3");
    OUT64(3, "cvta.shared.u64 q0, l0; cvta.local.u64 q1, l1; cvta.to.shared.u64 q2, l2");
#if SM >= 90
    OUTP(1, "isspacep.shared::cluster t0, l0");
#endif
}

#if SM >= 75
KERNEL(matrix_moves) {
    OUT(1, "ldmatrix.sync.aligned.m8n8.x1.shared.b16 " D1 ", [s]");
    OUT(2, "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 " D2 ", [s+16]");
    OUT(4, "add.u32 lo, s, us; ldmatrix.sync.aligned.m8n8.x4.shared.b16 " D4 ", [lo]");
    OUT(1, "movmatrix.sync.aligned.m8n8.trans.b16 d0, r0");
#if SM >= 90
    DO("stmatrix.sync.aligned.m8n8.x1.shared.b16 [s], " A1);
    DO("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [s+16], " B2);
    DO("stmatrix.sync.aligned.m8n8.x4.shared.b16 [s+32], " C4);
#endif
#if SM_A >= 100
    OUT(2, "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 " D2 ", [s]");
    OUT(4, "ldmatrix.sync.aligned.m16n16.x2.trans.shared.b8 " D4 ", [s+16]");
    OUT(2, "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8x16.b6x16_p32 " D2 ", [s+32]");
    OUT(1, "ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 " D1 ", [s+48]");
    OUT(4, "ldmatrix.sync.aligned.m8n16.x4.shared.b8x16.b6x16_p32 " D4 ", [s+64]");
    DO("stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [s], " A1);
    DO("stmatrix.sync.aligned.m16n8.x2.trans.shared.b8 [s+16], " B2);
    DO("stmatrix.sync.aligned.m16n8.x4.trans.shared.b8 [s+32], " C4);
#endif
}
#endif

#if SM >= 80
KERNEL(copy_async) {
    DO("cp.async.ca.shared.global [s], [l0], 4; cp.async.ca.shared.global [s+8], [l1+8], 8");
    DO("cp.async.cg.shared.global.L2::128B [us], [l2], 16; cp.async.commit_group");
    DO("cp.async.cg.shared.global [s+16], [l0], 16, r0; cp.async.ca.shared.global [s+32], [l1], 16, p0");
    DO("cp.async.cg.shared.global.L2::cache_hint [s+48], [l3], 16, ul0; cp.async.commit_group");
    DO("cp.async.wait_group 1; cp.async.ca.shared.global [s+64], [ul1], 4");
    DO("cp.async.mbarrier.arrive.shared.b64 [us]; cp.async.mbarrier.arrive.noinc.shared.b64 [s]");
    DO("cp.async.wait_all");
}
#endif

#if SM >= 90
KERNEL(cluster_memory) {
    OUT(2, "mapa.shared::cluster.u32 d0, s, r0; getctarank.shared::cluster.u32 d1, r1");
    OUT64(1, "mapa.u64 q0, l0, r0");
    OUT(2, "ld.shared::cluster.v2.b32 " D2 ", [r2]");
    DO("st.shared::cluster.v4.b32 [r3], " B4);
    DO("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [r0], r4, [r1]");
    DO("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [r0+8], l0, [r1]");
    DO("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [us], " B4 ", [u1]");
    DO("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.min.s32 [r2], r4, [r1]");
    DO("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u64 [r3], l0, [r1]");
}

KERNEL(multimem) {
    OUT(1, "multimem.ld_reduce.global.add.u32 d0, [l0]");
    OUT64(1, "multimem.ld_reduce.global.min.s64 q0, [l0+8]");
    OUT64(1, "multimem.ld_reduce.global.add.f64 q0, [l0+16]");
    OUT(2, "multimem.ld_reduce.global.add.v2.f32 " D2 ", [l1]");
    OUT(4, "multimem.ld_reduce.global.add.v4.f32 " D4 ", [ul0]");
    OUT(1, "multimem.ld_reduce.global.max.f16x2 d0, [l1+32]");
    OUT(2, "multimem.ld_reduce.global.add.v2.f16x2 " D2 ", [l1+48]");
    OUT(4, "multimem.ld_reduce.global.add.acc::f32.v4.bf16x2 " D4 ", [l2]");
    DO("multimem.st.global.v4.f32 [l3], " A4 "; multimem.red.global.add.u64 [l2], l0");
#if SM_A >= 100
    OUT(4, "multimem.ld_reduce.global.add.acc::f16.v4.e4m3x4 " D4 ", [l2+16]");
    OUT(1, "multimem.ld_reduce.global.min.e5m2x4 d0, [l2+32]");
#endif
}
#endif

#if SM >= 100
KERNEL(wide_and_bulk) {
    OUT(8, "ld.global.v8.b32 " D8 ", [l0]");
    OUT64(4, "ld.global.nc.v4.b64 {q0,q1,q2,q3}, [ul0]");
    DO("st.global.v8.b32 [l1], " A8);
    DO("st.bulk.weak.shared::cta [us], ul1, 0");
    DO("st.async.release.gpu.global.b64 [l2], l3; red.async.release.gpu.global.add.u32 [l3], r0");
}
#endif
