// C = A * B, where A is M x K and B is K x N. The walk in tuning.md starts here.
#ifndef TILE
#define TILE 32
#endif
#ifndef ROWS
#define ROWS 1
#endif

__global__ void sgemm(int M, int N, int K, const float *A, const float *B, float *C) {
    const int row = blockIdx.x * TILE + threadIdx.x;
    const int col = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < K; ++k) {
        sum += A[row * K + k] * B[k * N + col];
    }
    C[row * N + col] = sum;
}
