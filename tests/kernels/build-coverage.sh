#!/usr/bin/env bash
# Compiles coverage/*.cu with the nvcc on PATH into OUT_DIR/FAMILY.sm_XX.{O3,G}.cubin.
# A family that a target lacks gives a cubin with no code. MODES=O3 leaves the debug builds out.
set -euo pipefail

if (($# == 0)); then
    echo "usage: ${0##*/} OUT_DIR [TARGET...]   (a target is 75, 90a, ...)" >&2
    exit 2
fi
out=$1
shift
targets=("$@")

if ((${#targets[@]} == 0)); then
    known=$(nvcc --list-gpu-code)
    for target in 50 52 61 70 75 80 86 89 90a 100a 103a 110a 120a 121a; do
        # nvcc lists targets without their suffix.
        if grep -qx "sm_${target%a}" <<<"$known"; then
            targets+=("$target")
        fi
    done
fi

mkdir -p "$out"
out=$(cd "$out" && pwd)
cd "$(dirname "${BASH_SOURCE[0]}")/coverage"

for target in "${targets[@]}"; do
    arch=sm_${target#sm_}
    for source in *.cu; do
        for mode in ${MODES:-O3 G}; do
            nvcc -cubin -arch="$arch" "-$mode" -Wno-deprecated-gpu-targets \
                -o "$out/${source%.cu}.$arch.$mode.cubin" "$source"
        done
    done
done
