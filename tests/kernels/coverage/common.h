// These kernels exist to be disassembled. Their operands are arbitrary: never launch them.
//
// A KERNEL body is a list of PTX instructions over these registers:
//   r0-r15, l0-l3, h0-h1, p0   per-thread inputs of 32, 64, 16 and 1 bits
//   u0-u7, ul0-ul1             warp-uniform inputs of 32 and 64 bits
//   g, s, us                   addresses: global, shared, uniform shared
//   d0.., q0.., e0.., t0..     results of OUT, OUT64, OUT16 and OUTP
// Results are summed and stored, so that ptxas keeps every instruction.
#pragma once

#define SM (__CUDA_ARCH__ / 10)
#ifdef __CUDA_ARCH_SPECIFIC__
#define SM_A (__CUDA_ARCH_SPECIFIC__ / 10)
#else
#define SM_A 0
#endif
#define HAS_TCGEN05 (SM_A >= 100 && SM_A < 120)

#define DO(ptx) asm volatile("{ " ptx "; }" ::: "memory")
#define OUT(n, ptx) DO(".reg .b32 d<" #n ">; " ptx EACH_##n(SUM32))
#define OUT64(n, ptx) DO(".reg .b64 q<" #n ">; " ptx EACH_##n(SUM64))
#define OUT16(n, ptx) DO(".reg .b16 e<" #n ">; " ptx EACH_##n(SUM16))
#define OUTP(n, ptx) DO(".reg .pred t<" #n ">; " ptx EACH_##n(SUMP))
// n words and the predicate t0.
#define OUT_AND_P(n, ptx) OUT(n, ".reg .pred t0; " ptx SUMP(0))

#define SUM32(i) "; add.u32 sum, sum, d" #i
#define SUM64(i) "; mov.b64 {lo, hi}, q" #i "; add.u32 sum, sum, lo; add.u32 sum, sum, hi"
#define SUM16(i) "; cvt.u32.u16 lo, e" #i "; add.u32 sum, sum, lo"
#define SUMP(i) "; @t" #i " xor.b32 sum, sum, r15"
#define EACH_1(f) f(0)
#define EACH_2(f) f(0) f(1)
#define EACH_3(f) f(0) f(1) f(2)
#define EACH_4(f) f(0) f(1) f(2) f(3)
#define EACH_8(f) EACH_4(f) f(4) f(5) f(6) f(7)
#define EACH_16(f) EACH_8(f) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15)

// Vector operands: three that do not overlap (A, B, C) and the result (D).
#define A1 "{r0}"
#define A2 "{r0,r1}"
#define A4 "{r0,r1,r2,r3}"
#define A8 "{r0,r1,r2,r3,r4,r5,r6,r7}"
#define B1 "{r4}"
#define B2 "{r4,r5}"
#define B4 "{r4,r5,r6,r7}"
#define C2 "{r8,r9}"
#define C4 "{r8,r9,r10,r11}"
#define C8 "{r8,r9,r10,r11,r12,r13,r14,r15}"
#define D1 "{d0}"
#define D2 "{d0,d1}"
#define D4 "{d0,d1,d2,d3}"
#define D8 "{d0,d1,d2,d3,d4,d5,d6,d7}"
#define D16 "{d0,d1,d2,d3,d4,d5,d6,d7,d8,d9,d10,d11,d12,d13,d14,d15}"

#define INLINE static __device__ __forceinline__

struct Inputs {
    unsigned r[16];
    unsigned long long l[4];
};

INLINE void declare(unsigned *out, const Inputs &in) {
    asm volatile(".reg .b32 r<16>, u<8>, s, us, sum, lo, hi; .reg .b64 l<4>, ul<2>, g;"
                 ".reg .b16 h<2>; .reg .pred p0; mov.b32 sum, 0;");
    asm volatile("mov.b32 u0, %0; mov.b32 u1, %1; mov.b32 u2, %2; mov.b32 u3, %3;"
                 "mov.b32 u4, %4; mov.b32 u5, %5; mov.b32 u6, %6; mov.b32 u7, %7;"
                 "mov.b32 us, %8; mov.b64 ul0, %9; mov.b64 ul1, %10;"
                 :: "r"(in.r[0]), "r"(in.r[1]), "r"(in.r[2]), "r"(in.r[3]), "r"(in.r[4]),
                    "r"(in.r[5]), "r"(in.r[6]), "r"(in.r[7]), "r"(in.r[8]), "l"(in.l[0]), "l"(in.l[1]));
    asm volatile("mov.u32 s, %%tid.x; mad.wide.u32 g, s, 128, %0;" :: "l"(out));
}

INLINE void load_per_thread() {
    DO("ld.global.v4.b32 " A4 ", [g]; ld.global.v4.b32 " B4 ", [g+16];"
       "ld.global.v4.b32 " C4 ", [g+32]; ld.global.v4.b32 {r12,r13,r14,r15}, [g+48];"
       "ld.global.v2.b64 {l0,l1}, [g+64]; ld.global.v2.b64 {l2,l3}, [g+80];"
       "mov.b32 {h0,h1}, r14; setp.lt.s32 p0, r13, 0");
}

#define COPY_WORD(i) asm volatile("mov.b32 r" #i ", %0;" :: "r"(in.r[i]));
#define COPY_PAIR(i) asm volatile("mov.b64 l" #i ", %0;" :: "l"(in.l[i]));
INLINE void load_uniform(const Inputs &in) {
    EACH_16(COPY_WORD)
    EACH_4(COPY_PAIR)
    DO("mov.b32 {h0,h1}, r14; setp.lt.s32 p0, r13, 0");
}

#define KERNEL_WITH(attributes, name)                                       \
    INLINE void name##_body();                                              \
    extern "C" __global__ void attributes name(unsigned *out, Inputs in) { \
        declare(out, in);                                                   \
        load_per_thread();                                                  \
        name##_body();                                                      \
        DO("st.global.b32 [g+96], sum");                                    \
    }                                                                       \
    INLINE void name##_body()
#define KERNEL(name) KERNEL_WITH(, name)

// Adds NAME_uniform, whose inputs are parameters and whose sum is an address:
// that brings out constant-bank operands and the uniform datapath.
#define KERNEL_AND_UNIFORM(name)                                          \
    INLINE void name##_body();                                            \
    extern "C" __global__ void name##_uniform(unsigned *out, Inputs in) { \
        declare(out, in);                                                 \
        load_uniform(in);                                                 \
        name##_body();                                                    \
        DO("st.shared.b32 [sum], s");                                     \
    }                                                                     \
    KERNEL(name)
