#include <stdio.h>
#include <stdlib.h>

#define CALLEE extern "C" __device__ __noinline__

CALLEE int leaf(volatile int *data, int x) {
    if (x < 0) return data[0];
    data[x] = x;
    return x * 3;
}

CALLEE int middle(volatile int *data, int x) { return leaf(data, x) + leaf(data, data[x]); }

CALLEE int recurse(volatile int *data, int x) {
    return x < 2 ? data[x] : recurse(data, x - 1) * recurse(data, x - 2) + 1;
}

CALLEE void never_returns(volatile int *data) {
    data[0] = 1;
    asm volatile("exit;");
}

extern "C" __global__ void shared_callee(int *data) {
    int x = leaf(data, threadIdx.x);
    if (x & 1) x += leaf(data, x);
    if (x == 5) never_returns(data);
    data[1] = middle(data, x);
}

extern "C" __global__ void recursion(int *data) { data[0] = recurse(data, threadIdx.x); }

using Callee = int (*)(volatile int *, int);
__device__ Callee callees[] = {leaf, middle};

extern "C" __global__ void function_pointers(int *data, int choice) {
    data[0] = callees[threadIdx.x & 1](data, 1) + callees[choice](data, 2);
}

struct Shape {
    __device__ virtual float area(float side) const { return side * side; }
};
struct Triangle : Shape {
    __device__ float area(float side) const override { return side * side / 2; }
};

extern "C" __global__ void virtual_call(Shape **shapes, float *out) {
    shapes[0] = new Shape;
    shapes[1] = new Triangle;
    out[threadIdx.x] = shapes[threadIdx.x]->area(out[0]);
}

extern "C" __global__ void runtime_calls(void **blocks, double x) {
    if (threadIdx.x == 0) printf("%d %f\n", blockIdx.x, x);
    free(blocks[threadIdx.x]);
    blocks[threadIdx.x] = malloc(64);
}

extern "C" __global__ void float_slow_paths(float *x) {
    x += threadIdx.x;
    x[0] = x[1] / x[2] + x[3] / x[4] + sqrtf(x[5]) + 1 / x[6];
}

extern "C" __global__ void double_slow_paths(double *x) {
    x += threadIdx.x;
    x[0] = x[1] / x[2] + sqrt(x[3]);
}

extern "C" __global__ void integer_slow_paths(long long *x) {
    x += threadIdx.x;
    x[0] = x[1] / x[2] + int(x[3]) % int(x[4]);
}
