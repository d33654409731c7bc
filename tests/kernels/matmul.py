"""Compiles a matrix product with Triton, for an A100 and with no GPU."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def matmul(a, b, c, M, N, K, BM: tl.constexpr, BN: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    cols = tl.program_id(1) * BN + tl.arange(0, BN)
    ks = tl.arange(0, 32)
    sums = tl.zeros((BM, BN), tl.float32)
    for k in range(0, K, 32):
        x = tl.load(a + rows[:, None] * K + (k + ks)[None, :])
        y = tl.load(b + (k + ks)[:, None] * N + cols[None, :])
        sums = tl.dot(x, y, sums)
    tl.store(c + rows[:, None] * N + cols[None, :], sums.to(tl.float16))


types = dict(a="*fp16", b="*fp16", c="*fp16", M="i32", N="i32", K="i32", BM="constexpr", BN="constexpr")
hints = {(position,): [["tt.divisibility", 16]] for position in range(6)}
source = triton.compiler.ASTSource(matmul, types, dict(BM=16, BN=16), hints)
triton.compile(source, target=GPUTarget("cuda", 80, 32), options=dict(num_warps=4))
print("compiled")
