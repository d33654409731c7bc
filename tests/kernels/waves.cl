// Kernels for AMD targets, from a few registers to more than there are. They need no device library.

#define LANE __builtin_amdgcn_workitem_id_x()
#define GROUP __builtin_amdgcn_workgroup_id_x()

// A loop with a divergent branch, 64-bit scalar adds and a barrier.
kernel void walk(global const float *in, global float *out, long stride, int rows) {
    local float shared[256];
    float sum = 0;
    in += GROUP * stride;
    for (int row = 0; row < rows; row++, in += stride) {
        float value = in[LANE];
        if (value > 0) sum += value * value; else out[row] = value;
    }
    shared[LANE] = sum;
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    out[GROUP * 256 + LANE] = shared[255 - LANE] / sum;
}

#ifndef ONLY_WALK
#define HOLDING(name, count, bounds)                                                      \
    bounds kernel void name(global float *data, int turns) {                              \
        float held[count];                                                                \
        _Pragma("unroll") for (int i = 0; i < count; i++) held[i] = data[LANE * count + i]; \
        _Pragma("nounroll") for (int turn = 0; turn < turns; turn++) {                    \
            _Pragma("unroll") for (int i = 0; i < count; i++)                             \
                held[i] = held[i] * held[(i + 7) % count] + data[turn];                   \
        }                                                                                 \
        _Pragma("unroll") for (int i = 0; i < count; i++) data[LANE * count + i] = held[i]; \
    }
HOLDING(holds_24, 24, )
HOLDING(holds_60, 60, )
HOLDING(holds_100, 100, )
HOLDING(holds_200, 200, )
HOLDING(spills, 48, __attribute__((amdgpu_num_vgpr(20))))

#define SHARING(name, words, lanes)                                                  \
    __attribute__((reqd_work_group_size(lanes, 1, 1))) kernel void name(global int *data) { \
        local int shared[words];                                                     \
        shared[data[LANE]] = LANE;                                                   \
        __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");                       \
        __builtin_amdgcn_s_barrier();                                                \
        data[LANE] = shared[data[GROUP]];                                            \
    }
SHARING(shares_10k, 2500, 64)
SHARING(shares_20k, 5000, 256)
SHARING(shares_40k, 10000, 512)
SHARING(shares_1k, 256, 768)

__attribute__((noinline)) float callee(float x, global float *table) { return x * table[(int)x]; }

kernel void calls(global float *data) { data[LANE] = callee(data[LANE], data) + data[LANE + 64]; }

#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__)
typedef float Tile __attribute__((ext_vector_type(32)));

kernel void multiplies(global const float *a, global Tile *c, int depth) {
    Tile left = c[LANE], right = c[LANE + 64], last = c[LANE + 128];
    for (int k = 0; k < depth; k++) {
        left = __builtin_amdgcn_mfma_f32_32x32x1f32(a[k], a[k + LANE], left, 0, 0, 0);
        right = __builtin_amdgcn_mfma_f32_32x32x1f32(a[k + LANE], a[k], right, 0, 0, 0);
        last = __builtin_amdgcn_mfma_f32_32x32x1f32(a[k], a[k], last, 0, 0, 0);
    }
    c[LANE] = left, c[LANE + 64] = right, c[LANE + 128] = last;
}
#endif
#endif
