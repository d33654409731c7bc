// Volatile accesses keep the branches from being folded into selects.
#include <assert.h>

extern "C" __global__ void nested_loops(volatile int *data, int rows) {
    int sum = 0;
#pragma unroll 1
    for (int row = threadIdx.x; row < rows; row++) {
        if (data[row] == 1) continue;
#pragma unroll 1
        for (int column = 0; column < data[row + 1]; column++) {
            int value = data[column];
            if (value < 0) break;
            if (value & 1) {
                if (data[value] == 7) return;
                if (data[value + 1] == 8) continue;
                if (data[value + 2] == 9) goto done;
                data[value] = sum;
            }
            sum += data[value + 3];
        }
        if (sum > 1000) break;
        data[row] = sum;
    }
    data[1] = sum;
done:
    __syncwarp();
    data[threadIdx.x] = sum;
}

#define CASE(n, action) case n: action; break;
#define DENSE_SWITCH(selector)                                    \
    switch (selector) {                                           \
        CASE(0, data[1] = x) CASE(1, x += data[2])                \
        CASE(2, x ^= data[3]) CASE(3, x *= data[4])               \
        CASE(4, data[5] = -x) CASE(5, x <<= data[6])              \
        CASE(6, x = min(x, data[7])) CASE(7, x &= data[8])        \
        CASE(8, x |= data[9]) CASE(9, x >>= data[10])             \
        CASE(10, x = max(x, data[11])) CASE(11, return)           \
    }

extern "C" __global__ void two_switches(volatile int *data, int choice) {
    int x = threadIdx.x;
    DENSE_SWITCH(data[x])
    DENSE_SWITCH(choice)
    data[0] = x;
}

// The compiler may turn a switch into comparisons; brx.idx asks for a table.
#define JUMP_TABLE(op, index)                                                      \
    asm volatile("{ table: .branchtargets a, b, c, b; " op " %1, table;"           \
                 "a: ld.volatile.b32 %0, [%2]; bra end; b: st.volatile.b32 [%2], %0;" \
                 "c: atom.exch.b32 %0, [%2+4], %0; end: }"                         \
                 : "+r"(x) : "r"(index), "l"(data) : "memory")

extern "C" __global__ void two_jump_tables(int *data, int choice) {
    int x = threadIdx.x;
    JUMP_TABLE("brx.idx.uni", choice);
    JUMP_TABLE("brx.idx", x);
    data[2] = x;
}

extern "C" __global__ void irreducible_loop(volatile int *data) {
    int x = data[threadIdx.x];
    if (x & 1) goto second;
first:
    x += data[x];
    if (x > 100) goto done;
second:
    data[x] = x;
    if (data[x + 1]) goto first;
done:
    data[0] = x;
}

extern "C" __global__ void uniform_loop(volatile int *data, int rounds, int skip) {
#pragma unroll 1
    for (int i = 0; i < rounds; i++) {
        if (i != skip) __syncthreads();
        data[i + blockIdx.x] = threadIdx.x;
    }
}

extern "C" __global__ void spin_lock(int *lock, volatile int *data) {
    while (atomicCAS(lock + threadIdx.y, 0, 1) != 0) {}
    data[0] = __shfl_xor_sync(~0u, data[threadIdx.x], 1);
    atomicExch(lock + threadIdx.y, 0);
}

extern "C" __global__ void endless_loop(volatile int *data) {
    for (;;) data[threadIdx.x] = 1;
}

extern "C" __global__ void trap_and_breakpoint(volatile int *data) {
    if (data[threadIdx.x] == 1) __trap();
    if (data[threadIdx.y] == 2) __brkpt();
    if (data[threadIdx.z] == 3) asm volatile("exit;");
    data[0] = 0;
}

extern "C" __global__ void ends_in_trap(volatile int *data) {
    data[0] = 0;
    __trap();
}

extern "C" __global__ void assertion(volatile int *data) {
    assert(data[threadIdx.x] > 0);
    data[0] = 0;
}
