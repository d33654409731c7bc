#include "common.h"

KERNEL(shuffle_and_vote) {
    OUT(3, "shfl.sync.idx.b32 d0, r0, r1, 31, -1; shfl.sync.bfly.b32 d1, r0, 1, 31, -1; shfl.sync.down.b32 d2, r0, r1, r2, -1");
    OUT_AND_P(1, "shfl.sync.up.b32 d0|t0, r3, 1, 0, -1");
    OUTP(3, "vote.sync.all.pred t0, p0, -1; vote.sync.any.pred t1, !p0, -1; vote.sync.uni.pred t2, p0, -1");
    OUT(2, "vote.sync.ballot.b32 d0, p0, -1; activemask.b32 d1");
}

// A mask that ptxas cannot see needs explicit convergence.
KERNEL(variable_mask) {
    OUT(2, "shfl.sync.idx.b32 d0, r0, r1, 31, r2; vote.sync.ballot.b32 d1, p0, u0");
    DO("bar.warp.sync r3");
}

#if SM >= 70
KERNEL(match_and_reduce) {
    OUT(2, "match.any.sync.b32 d0, r0, -1; match.any.sync.b64 d1, l0, -1");
    OUT_AND_P(1, "match.all.sync.b32 d0|t0, r1, -1");
    OUT_AND_P(1, "match.all.sync.b64 d0|t0, l1, -1");
#if SM >= 80
    OUT(4, "redux.sync.add.s32 d0, r0, -1; redux.sync.min.u32 d1, r1, -1; redux.sync.xor.b32 d2, r2, -1; redux.sync.or.b32 d3, r3, r4");
#endif
#if SM >= 90
    OUT_AND_P(1, "elect.sync d0|t0, -1");
    OUTP(1, "elect.sync _|t0, r5");
#endif
#if SM_A == 100 || SM_A == 103
    OUT(1, "redux.sync.max.abs.NaN.f32 d0, r0, -1");
#endif
}
#endif

KERNEL(barriers) {
    DO("bar.sync 0; bar.sync 1, 64; bar.arrive 2, 64; bar.sync r0; bar.sync r1, r2; bar.arrive 3, r3; bar.sync u0, 64");
    OUT(2, "bar.red.popc.u32 d0, 0, p0; bar.red.popc.u32 d1, r0, r1, !p0");
    OUTP(2, "bar.red.and.pred t0, 1, p0; bar.red.or.pred t1, 2, 64, p0");
#if SM >= 70
    DO("@p0 barrier.sync 4, 64");
#endif
}

KERNEL(special_registers) {
    OUT(4, "mov.u32 d0, %clock; mov.u32 d1, %laneid; mov.u32 d2, %warpid; mov.u32 d3, %smid");
    OUT(4, "mov.u32 d0, %lanemask_lt; mov.u32 d1, %ctaid.y; mov.u32 d2, %nsmid; mov.u32 d3, %pm0");
    OUT64(4, "mov.u64 q0, %clock64; mov.u64 q1, %globaltimer; mov.u64 q2, %gridid; mov.u64 q3, %pm1_64");
    DO("pmevent 3; pmevent.mask 5");
#if SM >= 70
    DO("nanosleep.u32 100; nanosleep.u32 r0; nanosleep.u32 u0");
#endif
}

#if SM >= 90
KERNEL(clusters_and_grids) {
    DO("griddepcontrol.wait; barrier.cluster.arrive; barrier.cluster.wait");
    OUT(3, "mov.u32 d0, %cluster_ctarank; mov.u32 d1, %clusterid.x; mov.u32 d2, %cluster_ctaid.y");
    DO("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned; griddepcontrol.launch_dependents");
}
#endif

// ptxas ignores setmaxnreg in debug builds.
#if SM_A >= 90 && !defined(__CUDACC_DEBUG__)
KERNEL_WITH(__launch_bounds__(384, 1), register_budget) {
    DO("setmaxnreg.dec.sync.aligned.u32 40; st.global.b32 [g], s; setmaxnreg.inc.sync.aligned.u32 232");
}
#endif

#if SM >= 100
KERNEL(launch_control) {
    DO("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [us], [u0]");
#if SM_A
    DO("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [u1], [u2]");
#endif
    OUT_AND_P(1, ".reg .b128 a; ld.shared.b128 a, [us];"
                 "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 t0, a;"
                 "clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 d0, a");
}
#endif
