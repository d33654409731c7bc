#!/usr/bin/env bash
# Trims a listing on standard input for keeping: no folders, no data sections but those that
# describe kernels, and no padding.
set -euo pipefail
awk '/^\/\/-+ \./ { skip = $2 !~ /^\.(text|nv\.info|nv\.shared)/ } !skip' |
    sed -E 's|"/[^"]*/([^"/]+)"|"\1"|g; s/[[:space:]]+/ /g; s/ $//' |
    grep -v '^$'
