#!/usr/bin/env bash
# Builds target/dist/cubinscope: stripped and static, to copy to a Linux server of the same CPU.
# Completions and the man page are put beside it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
host=$(rustc --print host-tuple)

# Linking the C library in frees the binary from the server's version of it.
RUSTFLAGS="-Ctarget-feature=+crt-static -Cstrip=symbols" cargo build --locked --release --target "$host"
install -D "target/$host/release/cubinscope" target/dist/cubinscope

cd target/dist
./cubinscope man >cubinscope.1
for shell in bash zsh fish; do ./cubinscope completions "$shell" >"cubinscope.$shell"; done
ls -l
