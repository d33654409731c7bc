#include "common.h"

#if SM >= 80
KERNEL_AND_UNIFORM(mbarriers) {
    DO("mbarrier.init.shared.b64 [r0], r1");
    OUT64(2, "mbarrier.arrive.shared.b64 q0, [r0]; mbarrier.arrive_drop.shared.b64 q1, [r0+8]");
    OUT(1, ".reg .b64 state; mbarrier.arrive.noComplete.shared.b64 state, [r0], r2; mbarrier.pending_count.b64 d0, state");
    // ptxas 12.9 crashes on sm_8x when the state operand of test_wait is uniform.
    OUTP(2, "mbarrier.test_wait.shared.b64 t0, [r0], g; mbarrier.test_wait.parity.shared.b64 t1, [r0], r3");
#if SM >= 90
    OUT64(1, "mbarrier.arrive.expect_tx.shared.b64 q0, [r0], r4");
    DO("mbarrier.expect_tx.shared.b64 [r0], r5; mbarrier.complete_tx.shared.b64 [r0], r6");
    DO("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [r7]");
    DO("mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [r7], r4");
    OUTP(2, "mbarrier.try_wait.shared.b64 t0, [r0], l1; mbarrier.try_wait.parity.shared.b64 t1, [r0], r3, r8");
#endif
    DO("mbarrier.inval.shared.b64 [r0]");
}
#endif

#if SM >= 90
#define SIGNAL ".mbarrier::complete_tx::bytes"
// Multicast is slow or missing without the architecture-specific features.
#define HAS_MULTICAST (SM_A == 90 || HAS_TCGEN05)

KERNEL(bulk_copies) {
    DO("cp.async.bulk.shared::cluster.global" SIGNAL " [us], [ul0], u0, [u1]");
    DO("cp.async.bulk.shared::cta.global" SIGNAL ".L2::cache_hint [us], [ul0], u0, [u1], ul1");
    DO("cp.async.bulk.shared::cluster.shared::cta" SIGNAL " [us], [u2], u0, [u1]");
    DO("cp.async.bulk.global.shared::cta.bulk_group [ul0], [us], u0");
    DO("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f64 [ul0], [us], u0");
    DO("cp.reduce.async.bulk.global.shared::cta.bulk_group.L2::cache_hint.min.bf16 [ul0], [us], u0, ul1");
    DO("cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNAL ".add.u32 [us], [u2], u0, [u1]");
    DO("cp.async.bulk.prefetch.L2.global [ul0], u0; cp.async.bulk.prefetch.L2.global.L2::cache_hint [ul0], u1, ul1");
    DO("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 1; cp.async.bulk.wait_group 0");
#if HAS_MULTICAST
    DO("cp.async.bulk.shared::cluster.global" SIGNAL ".multicast::cluster [us], [ul0], u0, [u1], 3");
#endif
#if SM >= 100
    DO("cp.async.bulk.global.shared::cta.bulk_group.cp_mask [ul0], [us], u0, 0xff");
#endif
}

#define AT1 "[ul0, {u0}]"
#define AT2 "[ul0, {u0,u1}]"
#define AT3 "[ul0, {u0,u1,u2}]"
#define AT4 "[ul0, {u0,u1,u2,u3}]"
#define AT5 "[ul0, {u0,u1,u2,u3,u4}]"
#define LOAD(n, mode, options, at, rest) \
    DO("cp.async.bulk.tensor." #n "d.shared::cluster.global" mode SIGNAL options " [us], " at ", [u7]" rest)
#define STORE(n, mode, at) DO("cp.async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group " at ", [us]")
#define REDUCE(n, mode, at) DO("cp.reduce.async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group " at ", [us]")
#define PREFETCH(n, mode, at, rest) DO("cp.async.bulk.prefetch.tensor." #n "d.L2.global" mode " " at rest)

#define TILED(n)                         \
    KERNEL(tensor_##n##d) {              \
        LOAD(n, ".tile", "", AT##n, ""); \
        STORE(n, ".tile", AT##n);        \
        REDUCE(n, ".add.tile", AT##n);   \
        PREFETCH(n, ".tile", AT##n, ""); \
    }
TILED(1)
TILED(2)
TILED(3)
TILED(4)
TILED(5)

KERNEL(tensor_im2col) {
    LOAD(3, ".im2col", "", AT3, ", {1}");
    LOAD(4, ".im2col", "", AT4, ", {1,2}");
    LOAD(5, ".im2col", "", AT5, ", {1,2,3}");
    STORE(3, ".im2col_no_offs", AT3);
    REDUCE(4, ".max.im2col_no_offs", AT4);
    PREFETCH(5, ".im2col", AT5, ", {1,2,3}");
}

KERNEL(tensor_options) {
    DO("prefetch.tensormap [ul0]");
    LOAD(2, ".tile", ".L2::cache_hint", AT2, ", ul1");
    DO("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint " AT2 ", [us], ul1");
    DO("cp.async.bulk.tensor.2d.shared::cta.global" SIGNAL " [s], [l0, " A2 "], [r2]");
#if HAS_MULTICAST
    LOAD(2, ".tile", ".multicast::cluster", AT2, ", 3");
    LOAD(4, ".im2col", ".multicast::cluster.L2::cache_hint", AT4, ", {1,2}, 3, ul1");
#endif
#if SM_A
    DO("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [us], ul1");
    DO("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [ul0], [us], 128");
#endif
}

#if HAS_TCGEN05
KERNEL(tensor_gather_and_wide) {
    LOAD(2, ".tile::gather4", "", AT5, "");
    LOAD(2, ".tile::gather4", ".multicast::cluster.cta_group::2", AT5, ", 3");
    LOAD(3, ".tile", ".cta_group::2", AT3, "");
    LOAD(3, ".im2col::w", "", AT3, ", {1,2}");
    LOAD(4, ".im2col::w::128", "", AT4, ", {1,2}");
    STORE(2, ".tile::scatter4", AT5);
    PREFETCH(2, ".tile::gather4", AT5, "");
    PREFETCH(3, ".im2col::w", AT3, ", {1,2}");
}
#endif
#endif
