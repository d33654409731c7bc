// A small kernel with a loop, a divergent branch and a subroutine, for the tests of each dialect.
extern "C" __global__ void walk(const float* in, float* out, int count)
{
    float sum = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += 32) {
        if (in[i] > sum)
            sum += in[i + count];
        else
            out[i] = sum;
    }
    out[threadIdx.x] = sum / count;
}
