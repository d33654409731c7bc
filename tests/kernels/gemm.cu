// A register-tiled SGEMM, with switches for the edits that someone tuning it would make.
#ifndef INDEX
#define INDEX long
#endif
#ifndef PATCH
#define PATCH 8
#endif

template <int N>
__global__ void __launch_bounds__(256)
sgemm(const float* __restrict__ a, const float* __restrict__ b, float* c, int n, int depth, float alpha)
{
    constexpr int TILE = 16 * N, DEPTH = 8;
    __shared__ __align__(16) float a_tile[DEPTH][TILE], b_tile[DEPTH][TILE];
    const int tx = threadIdx.x % 16, ty = threadIdx.x / 16;
    const INDEX row = INDEX(blockIdx.y) * TILE, column = INDEX(blockIdx.x) * TILE;
    float sum[N][N] = {};

    for (INDEX start = 0; start < depth; start += DEPTH) {
#pragma unroll
        for (int part = 0; part < DEPTH * TILE / 256; ++part) {
            const int i = part * 256 + threadIdx.x;
            a_tile[i % DEPTH][i / DEPTH] = a[(row + i / DEPTH) * depth + start + i % DEPTH];
            b_tile[i / TILE][i % TILE] = b[(start + i / TILE) * n + column + i % TILE];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; ++k)
            for (int y = 0; y < N; ++y)
                for (int x = 0; x < N; ++x)
                    sum[y][x] += a_tile[k][ty * N + y] * b_tile[k][tx * N + x];
        __syncthreads();
    }

    for (int y = 0; y < N; ++y)
        for (int x = 0; x < N; ++x) {
#ifdef RELU
            sum[y][x] = fmaxf(alpha * sum[y][x], 0);
#endif
            c[(row + ty * N + y) * n + column + tx * N + x] = sum[y][x];
        }
}

template __global__ void sgemm<PATCH>(const float*, const float*, float*, int, int, float);

extern "C" __global__ void scale(float* data, float factor) { data[threadIdx.x] *= factor; }
