#include "common.h"

KERNEL_AND_UNIFORM(integers) {
    OUT(4, "mul.lo.s32 d0, r0, r1; mul.hi.u32 d1, r0, r2; mad.hi.s32 d2, r1, r2, r3; mul24.lo.s32 d3, r4, r5");
    OUT(4, "abs.s32 d0, r0; min.s32 d1, r0, r1; max.u32 d2, r2, 77; sad.s32 d3, r0, r1, r2");
    OUT(2, "add.sat.s32 d0, r0, r1; slct.b32.s32 d1, r0, r1, r2");
    OUT64(3, "mul.wide.s32 q0, r0, r1; mad.wide.u32 q1, r2, r3, l0; mad.wide.s32 q2, r4, 12, l1");
    OUT(3, "add.cc.u32 d0, r0, r1; addc.cc.u32 d1, r2, r3; addc.u32 d2, r4, r5");
    OUT(2, "sub.cc.u32 d0, r6, r7; subc.u32 d1, r8, r9");
    OUT(3, "mad.lo.cc.u32 d0, r0, r3, r4; madc.hi.cc.u32 d1, r0, r3, r5; madc.lo.u32 d2, r1, r6, r7");
    OUTP(2, "setp.lt.and.s32 t0|t1, r0, r1, p0");
    OUT(1, "set.ge.u32.u32 d0, r2, r3");
}

KERNEL_AND_UNIFORM(integers_64) {
    OUT64(4, "add.s64 q0, l0, l1; sub.s64 q1, l2, l3; mul.lo.s64 q2, l0, l1; mul.hi.u64 q3, l2, l3");
    OUT64(4, "min.s64 q0, l0, l1; max.u64 q1, l2, l3; abs.s64 q2, l0; selp.b64 q3, l1, l2, p0");
    OUT64(3, "shl.b64 q0, l0, r0; shr.s64 q1, l1, r1; shr.u64 q2, l2, 7");
    OUT64(2, "shl.b64 q0, l3, 3; add.s64 q0, q0, l0; add.s64 q1, l1, 0x123456789");
    OUT64(2, "add.cc.u64 q0, l0, l2; addc.u64 q1, l1, l3");
    OUTP(2, "setp.lt.s64 t0, l0, l1; setp.ne.u64 t1, l2, 0");
}

KERNEL_AND_UNIFORM(bits) {
    OUT(4, "popc.b32 d0, r0; clz.b32 d1, r1; brev.b32 d2, r2; bfind.shiftamt.s32 d3, r3");
    OUT(4, "bfe.s32 d0, r0, r1, r2; bfe.u32 d1, r0, 3, 9; bfi.b32 d2, r0, r1, r2, r3; lop3.b32 d3, r0, r1, r2, 0xe8");
    OUT(4, "prmt.b32 d0, r0, r1, r2; prmt.b32.f4e d1, r0, r1, r3; shf.l.wrap.b32 d2, r0, r1, r2; shf.r.clamp.b32 d3, r0, r1, 5");
    OUT(3, "shl.b32 d0, r4, r5; shr.s32 d1, r4, r6; xor.b32 d2, r7, 0x12345678");
    OUTP(1, ".reg .pred a, b; setp.eq.u32 a, r0, r1; setp.gt.u32 b, r2, r3; xor.pred t0, a, b; xor.pred t0, t0, p0");
#if SM >= 70
    OUT(3, "bmsk.clamp.b32 d0, r0, r1; szext.wrap.s32 d1, r2, r3; szext.clamp.u32 d2, r4, 9");
    OUT_AND_P(1, "lop3.or.b32 d0|t0, r4, r5, r6, 0x96, p0");
#endif
}

KERNEL(video) {
    OUT(2, "vadd.s32.u32.s32.sat d0, r0.b0, r1.h1; vabsdiff.u32.u32.u32.add d1, r0, r1, r2");
    OUT(2, "vmin.s32.s32.s32.max d0, r0, r1, r2; vmad.s32.s32.u32.sat.shr7 d1, r0.h0, r1.b1, r2");
    OUT(3, "vshl.u32.u32.u32.clamp d0, r0, r1.b0; vshr.s32.s32.u32.wrap d1, r2.h1, r3; vset.s32.u32.lt d2, r0.b1, r1");
    OUT(2, "vabsdiff4.u32.u32.u32.add d0, r0, r1, r2; vadd2.s32.s32.s32.sat d1, r3, r4, r5");
#if SM >= 61
    OUT(3, "dp4a.s32.u32 d0, r0, r1, r2; dp2a.lo.s32.s32 d1, r0, r1, r3; dp2a.hi.u32.u32 d2, r4, r5, r6");
#endif
}

KERNEL_AND_UNIFORM(dynamic_programming) {
    OUT(2, "max.s32 d0, r0, r1; max.s32 d0, d0, r2; add.s32 d1, r3, r4; min.s32 d1, d1, r5");
#if SM >= 90
    OUT(3, "add.s16x2 d0, r0, r1; min.relu.s16x2 d1, r2, r3; max.relu.s32 d2, r4, r5");
    OUT(2, "max.u16x2 d0, r6, r7; max.u16x2 d0, d0, r8; add.s16x2 d1, r9, r10; max.s16x2 d1, d1, r11");
    OUT_AND_P(1, "min.s32 d0, r8, r9; setp.le.s32 t0, r8, r9");
#endif
}

KERNEL_AND_UNIFORM(floats) {
    OUT(4, "add.rz.ftz.f32 d0, r0, r1; mul.sat.f32 d1, r0, r2; fma.rm.f32 d2, r0, r1, r2; min.f32 d3, r3, r4");
    OUT(3, "add.rn.f32 d0, r5, 0f3f812345; mul.rn.f32 d1, r6, 0f3f812345; fma.rn.f32 d2, r7, 0f3f812345, r8");
    OUT(4, "sin.approx.ftz.f32 d0, r0; cos.approx.ftz.f32 d1, r1; ex2.approx.ftz.f32 d2, r2; lg2.approx.ftz.f32 d3, r3");
    OUT(3, "rcp.approx.ftz.f32 d0, r0; rsqrt.approx.ftz.f32 d1, r1; sqrt.approx.ftz.f32 d2, r2");
    OUT(4, "set.ltu.f32.f32 d0, r0, r1; slct.f32.f32 d1, r0, r1, r2; copysign.f32 d2, r3, r4; selp.f32 d3, r5, r6, p0");
    OUTP(2, "setp.nan.or.f32 t0|t1, r0, r1, p0");
#if SM >= 80
    OUT(2, "tanh.approx.f32 d0, r0; max.NaN.f32 d1, r1, r2");
#endif
#if SM >= 86
    OUT(1, "min.xorsign.abs.f32 d0, r3, r4");
#endif
#if SM >= 100
    OUT(1, "max.f32 d0, r5, r6, r7");
    OUT64(3, "add.rn.f32x2 q0, l0, l1; mul.rz.f32x2 q1, l1, l2; fma.rn.ftz.f32x2 q2, l0, l2, l3");
    OUT64(1, "mov.b64 q0, {r0,r0}; fma.rn.f32x2 q0, l1, q0, l2");
    OUT(2, "add.f32.f16 d0, h0, r0; fma.rn.f32.bf16 d1, h0, h1, r1");
#endif
}

KERNEL_AND_UNIFORM(doubles) {
    OUT64(4, "add.rp.f64 q0, l0, l1; mul.rn.f64 q1, l0, 0d4008000000000000; fma.rn.f64 q2, l0, l1, l2; min.f64 q3, l2, l3");
    OUT64(3, "rcp.approx.ftz.f64 q0, l0; rsqrt.approx.ftz.f64 q1, l1; fma.rn.f64 q2, l2, l3, 0d400921fb54442d18");
    OUTP(2, "setp.geu.f64 t0|t1, l0, l1");
    OUT(1, "set.lt.u32.f64 d0, l2, l3");
}

#if SM >= 53
KERNEL_AND_UNIFORM(halves) {
    OUT(4, "add.rn.f16x2 d0, r0, r1; mul.sat.f16x2 d1, r0, r2; fma.rn.ftz.f16x2 d2, r0, r1, r2; set.lt.f16x2.f16x2 d3, r3, r4");
    OUT(2, "mov.b32 lo, 0x3c014001; add.rn.f16x2 d0, r5, lo; fma.rn.f16x2 d1, r6, lo, r7");
    OUT16(2, "sub.f16 e0, h0, h1; fma.rn.f16 e1, h0, h1, h0");
    OUTP(2, "setp.gt.f16x2 t0|t1, r0, r1");
#if SM >= 75
    OUT(2, "ex2.approx.f16x2 d0, r0; tanh.approx.f16x2 d1, r1");
#endif
#if SM >= 80
    OUT(4, "min.f16x2 d0, r0, r1; max.NaN.bf16x2 d1, r0, r1; fma.rn.relu.f16x2 d2, r2, r3, r4; fma.rn.bf16x2 d3, r2, r3, r4");
#endif
#if SM >= 90
    OUT(4, "add.bf16x2 d0, r0, r1; mul.bf16x2 d1, r2, r3; tanh.approx.bf16x2 d2, r4; fma.rn.oob.f16x2 d3, r5, r6, r7");
    OUT(2, "min.f16x2 d0, r5, r6; min.f16x2 d0, d0, r7; ex2.approx.ftz.bf16x2 d1, r8");
    OUTP(2, "setp.ne.bf16x2 t0|t1, r2, r3");
#endif
}
#endif

KERNEL_AND_UNIFORM(conversions) {
    OUT(4, "cvt.rn.f32.s32 d0, r0; cvt.rz.f32.u64 d1, l0; cvt.rn.f32.s8 d2, r1; cvt.rn.f32.f64 d3, l1");
    OUT(4, "cvt.rzi.s32.f32 d0, r0; cvt.rni.u32.f64 d1, l0; cvt.rmi.f32.f32 d2, r1; cvt.f32.f16 d3, h1");
    OUT(4, "cvt.sat.s8.s32 d0, r0; cvt.sat.u16.s32 d1, r1; cvt.sat.s32.s64 d2, l0; cvt.rzi.s32.f16 d3, h0");
    OUT(3, "cvt.rn.f32.u32 d0, r2; cvt.rzi.u8.f32 d1, r3; cvt.rn.f32.u16 d2, h1");
    OUT64(4, "cvt.rn.f64.u32 q0, r0; cvt.rm.f64.s64 q1, l0; cvt.f64.f32 q2, r1; cvt.f64.f16 q3, h0");
    OUT64(4, "cvt.rzi.s64.f32 q0, r0; cvt.rpi.u64.f64 q1, l0; cvt.rni.f64.f64 q2, l1; cvt.rzi.s64.f16 q3, h0");
    OUT16(4, "cvt.rn.f16.f32 e0, r0; cvt.rn.f16.f64 e1, l0; cvt.rn.f16.s32 e2, r1; cvt.rn.f16.u64 e3, l1");
    OUT16(2, "cvt.rni.f16.f16 e0, h0; cvt.rzi.s16.f64 e1, l2");
}

#if SM >= 75
KERNEL_AND_UNIFORM(packed_conversions) {
    OUT(3, "cvt.pack.sat.s16.s32 d0, r0, r1; cvt.pack.sat.u8.s32.b32 d1, r0, r1, r2; cvt.pack.sat.s4.s32.b32 d2, r3, r4, r5");
#if SM >= 80
    OUT(3, "cvt.rn.f16x2.f32 d0, r0, r1; cvt.rz.relu.bf16x2.f32 d1, r2, r3; cvt.rna.tf32.f32 d2, r4");
    OUT16(1, "cvt.rn.bf16.f32 e0, r5");
#endif
#if SM >= 89
    OUT16(2, "cvt.rn.satfinite.e4m3x2.f32 e0, r0, r1; cvt.rn.satfinite.relu.e5m2x2.f16x2 e1, r2");
    OUT(2, "cvt.rn.f16x2.e4m3x2 d0, h0; cvt.rn.f16x2.e5m2x2 d1, h1");
#endif
#if SM >= 90
    OUT16(4, "cvt.rn.bf16.f64 e0, l0; cvt.rn.bf16.s64 e1, l1; cvt.rn.bf16.f16 e2, h0; cvt.rni.bf16.bf16 e3, h1");
    OUT(2, "cvt.rn.tf32.f32 d0, r6; cvt.rzi.s32.bf16 d1, h0");
    OUT64(2, "cvt.f64.bf16 q0, h0; cvt.rzi.u64.bf16 q1, h1");
#endif
#if SM_A >= 100
    OUT16(4, "cvt.rn.satfinite.e2m3x2.f32 e0, r0, r1; cvt.rn.satfinite.e3m2x2.f32 e1, r2, r3;"
             "cvt.rz.satfinite.ue8m0x2.f32 e2, r4, r5; cvt.rp.ue8m0x2.bf16x2 e3, r6");
    OUT(3, "cvt.rn.f16x2.e2m3x2 d0, h0; cvt.rn.f16x2.e3m2x2 d1, h1; cvt.rn.bf16x2.ue8m0x2 d2, h0");
    OUT(1, ".reg .b8 b; cvt.rn.satfinite.e2m1x2.f32 b, r7, r8; cvt.rn.f16x2.e2m1x2 d0, b");
#endif
#if SM_A == 100 || SM_A == 103
    OUT(2, "cvt.rs.f16x2.f32 d0, r0, r1, r2; cvt.rs.satfinite.e4m3x4.f32 d1, " B4 ", r8");
    OUT16(1, "cvt.rs.satfinite.e2m1x4.f32 e0, " A4 ", r9");
#endif
}
#endif

// Tests of neighbouring bits become R2P.
extern "C" __global__ void register_to_predicates(volatile int *data) {
    int mask = data[threadIdx.x];
#pragma unroll
    for (int i = 0; i < 7; i++)
        if (mask & (1 << i)) data[i] = mask;
}

// More live predicates than there are registers for them: P2R spills the rest.
extern "C" __global__ void predicates_to_register(volatile int *data, int rounds) {
    bool live[10];
#pragma unroll
    for (int i = 0; i < 10; i++) live[i] = data[threadIdx.x + i] > rounds;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 10; i++)
            if (live[i]) data[i] = round;
    }
}
