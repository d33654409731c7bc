// Kernels that spill, that keep a local array, and that do both.
#include <cstdio>

template <typename T, int TAPS>
__device__ __forceinline__ void filter(const T* in, T* out, int count, T (*extra)(const float*, int), float* table)
{
    T weight[TAPS], history[TAPS] = {};
    for (int tap = 0; tap < TAPS; ++tap)
        weight[tap] = in[threadIdx.x * TAPS + tap];
#pragma unroll 1
    for (int i = 0; i < count; ++i) {
        const T sample = in[threadIdx.x * count + i] + extra(table, i);
        out[threadIdx.x * count + i] = history[0] + weight[0] * sample;
        for (int tap = 1; tap < TAPS; ++tap)
            history[tap - 1] = history[tap] + weight[tap] * sample;
    }
}

template <typename T> __device__ __forceinline__ T nothing(const float*, int) { return 0; }
__device__ __forceinline__ float look_up(const float* table, int i) { return table[i * 7 % 48]; }

extern "C" __global__ void __maxnreg__(32) spills_floats(const float* in, float* out, int count)
{
    filter<float, 20>(in, out, count, nothing<float>, nullptr);
}

extern "C" __global__ void __maxnreg__(40) spills_doubles(const double* in, double* out, int count)
{
    filter<double, 14>(in, out, count, nothing<double>, nullptr);
}

// The index is not known at compile time, so the array lives on the stack. Nothing spills.
extern "C" __global__ void array_only(const int* in, int* out, int count)
{
    int bins[16];
    for (int bin = 0; bin < 16; ++bin)
        bins[bin] = in[bin];
#pragma unroll 1
    for (int i = 0; i < count; ++i)
        bins[in[i] & 15] += i;
    for (int bin = 0; bin < 16; ++bin)
        out[bin] = bins[bin];
}

extern "C" __global__ void __maxnreg__(32) spills_beside_array(const float* in, float* out, int count)
{
    float table[48];
    for (int i = 0; i < 48; ++i)
        table[i] = in[i + 999];
    filter<float, 20>(in, out, count, look_up, table);
}

extern "C" __global__ void __maxnreg__(32) spills_beside_bins(const float* in, float* out, int count)
{
    float bins[64] = {};
#pragma unroll 1
    for (int i = 0; i < count; ++i)
        bins[int(in[i]) & 63] += i;
    filter<float, 20>(in, out, count, nothing<float>, nullptr);
    out[0] = bins[count & 63] + bins[5];
}

// The arguments of printf go through the stack, and are no spill.
extern "C" __global__ void prints(const float* in, int count)
{
    printf("%d %f\n", count, in[threadIdx.x]);
}
