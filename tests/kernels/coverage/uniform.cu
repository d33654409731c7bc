#include "common.h"

// ptxas picks the uniform datapath for a value whose only user wants it there.
#if SM >= 90
#define USER "cp.async.bulk.prefetch.L2.global [ul0], d"
#else
#define USER "st.volatile.shared.b32 [d], s"
#endif
#define UNIFORM(ptx) DO(".reg .b32 d; .reg .b64 q; .reg .pred a, b; " ptx "; " USER)

#if SM >= 75
KERNEL(uniform_integers) {
    UNIFORM("popc.b32 d, u0");
    UNIFORM("brev.b32 d, u1");
    UNIFORM("bfind.u32 d, u2");
    UNIFORM("bmsk.clamp.b32 d, u0, u1");
    UNIFORM("szext.wrap.s32 d, u2, u3");
    UNIFORM("prmt.b32 d, u0, u1, u2");
    UNIFORM("abs.s32 d, u3");
    UNIFORM("min.s32 d, u4, u5");
    UNIFORM("mul.hi.u32 d, u4, u5");
    UNIFORM("mad.wide.s32 q, u0, u1, ul0; mov.b64 {lo, d}, q");
    UNIFORM("setp.lt.u64 a, ul0, ul1; setp.eq.u32 b, u0, u1; xor.pred a, a, b; selp.b32 d, u6, u7, a");
}
#endif

#if SM >= 120
KERNEL(uniform_floats) {
    UNIFORM("add.rn.f32 d, u0, u1");
    UNIFORM("fma.rn.f32 d, u0, u1, u2");
    UNIFORM("min.f32 d, u2, u3");
    UNIFORM("set.lt.f32.f32 d, u4, u5");
    UNIFORM("setp.gt.f32 a, u4, u6; selp.f32 d, u6, u7, a");
    UNIFORM("add.rn.f16x2 d, u0, u1");
}
#endif
