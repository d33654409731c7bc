// Kernels whose subroutines use the stack.

__device__ __noinline__ float branch_out(float value, int depth)
{
    return depth < 2 ? value : branch_out(value * 2, depth - 1) + branch_out(value + 1, depth - 2) * value;
}

// The recursive function saves its caller's registers.
extern "C" __global__ void recurses(float* out, int depth)
{
    out[0] = branch_out(out[1], depth);
}

// The division's slow path is a routine of the compiler's, which spills too.
extern "C" __global__ void __maxnreg__(32) divides(const double* in, double* out, int count)
{
    double values[16];
    for (int i = 0; i < 16; ++i)
        values[i] = in[threadIdx.x + i * count];
#pragma unroll 1
    for (int turn = 0; turn < count; ++turn)
#pragma unroll
        for (int i = 0; i < 16; ++i)
            values[i] = values[i] / in[turn] + values[(i + 7) % 16];
    for (int i = 0; i < 16; ++i)
        out[threadIdx.x + i * count] = values[i];
}
