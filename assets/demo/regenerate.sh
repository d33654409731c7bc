#!/usr/bin/env bash
# Rebuilds demo.sass from demo.cu with the nvcc and nvdisasm on PATH (CUDA 13, which prints spill marks).
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

nvcc -cubin -arch=sm_86 -lineinfo -o "$work/demo.cubin" demo.cu
nvdisasm -gi -hex "$work/demo.cubin" | ../../tests/kernels/tidy-listing.sh >demo.sass
