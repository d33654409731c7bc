#!/usr/bin/env bash
# Installs what the ignored tests and the fixtures need: two CUDA toolkits, Nsight Compute, LLVM 22 and Triton under
# FOLDER, and LLVM 19.
# It needs micromamba and pip, and apt-get where LLVM 19 is missing. No GPU is needed.
set -euo pipefail
mkdir -p "${1:?usage: ${0##*/} FOLDER}"
cd "$1"

# Only CUDA 12 still compiles for Maxwell, Pascal and Volta, and its wheels have no nvcc.
[ -x cuda12/bin/nvdisasm ] || micromamba create --yes --quiet --prefix "$PWD/cuda12" --channel conda-forge \
    cuda-version=12.9 cuda-nvcc-tools cuda-nvcc-dev_linux-64 cuda-cudart-dev cuda-nvvm-impl cuda-nvdisasm cuda-cuobjdump

# Its sample reports, and its own reading of them. Without its dependencies it has no window, but `ncu` runs.
[ -x nsight/bin/ncu ] || micromamba create --yes --quiet --prefix "$PWD/nsight" --channel conda-forge --no-deps \
    nsight-compute=2026.1

# LLVM 19 knows neither gfx950 nor gfx1250.
[ -x llvm22/bin/llvm-mc ] || micromamba create --yes --quiet --prefix "$PWD/llvm22" --channel conda-forge llvm-tools=22

if [ ! -x cuda13/bin/tileiras ]; then
    python3 -m pip install --quiet --upgrade --target wheels nvidia-cuda-cccl \
        nvidia-cuda-{nvcc,nvdisasm,cuobjdump,runtime,crt,tileiras}'==13.5.*' 'nvidia-nvvm==13.5.*'
    ln -sfn wheels/nvidia/cu13 cuda13
fi

# Triton compiles with no GPU.
[ -d python/triton ] || python3 -m pip install --quiet --upgrade --target python 'triton==3.9.*'

if ! command -v clang-offload-bundler-19 llvm-objdump-19 ld.lld-19 | grep -c . | grep -qx 3; then
    apt-get update -qq
    apt-get install --yes -qq --no-install-recommends clang-19 clang-tools-19 llvm-19 lld-19 >/dev/null
fi
