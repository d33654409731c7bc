#!/usr/bin/env bash
# Builds a static binary and a wheel that holds it, in target/dist/CPU, for this CPU and for any other whose toolchain
# is installed. The licences, the man page and the completions lie beside them. It needs `pip install maturin`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
host=$(rustc --print host-tuple)
built=${CARGO_TARGET_DIR:-target}

# maturin puts each LICENSE-* in the wheel.
trap 'rm -f LICENSE-THIRD-PARTY' EXIT

for cpu in "${host%%-*}" $(printf '%s\n' x86_64 aarch64 | grep -vx "${host%%-*}"); do
    target=$cpu-unknown-linux-gnu dist=target/dist/$cpu
    if [ "$target" != "$host" ]; then
        if [ ! -d "$(rustc --print target-libdir --target "$target")" ] || ! command -v "$cpu-linux-gnu-gcc" >/dev/null; then
            echo "$cpu is left out: it needs \`rustup target add $target\` and $cpu-linux-gnu-gcc" >&2
            continue
        fi
        export "CARGO_TARGET_${cpu^^}_UNKNOWN_LINUX_GNU_LINKER=$cpu-linux-gnu-gcc"
    fi
    python3 scripts/licences.py "$target" >LICENSE-THIRD-PARTY
    # Linking the C library in frees the binary from the server's version of it.
    RUSTFLAGS=-Ctarget-feature=+crt-static maturin build --release --target "$target" --compatibility manylinux2014 --out "$dist"
    install -t "$dist" "$built/$target/release/cubinscope"
    cp LICENSE-* "$dist"

    own=target/dist/${host%%-*}/cubinscope
    "$own" man >"$dist/cubinscope.1"
    for shell in bash zsh fish; do "$own" completions "$shell" >"$dist/cubinscope.$shell"; done
done
ls -l target/dist/*
