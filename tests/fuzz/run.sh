#!/usr/bin/env bash
# Fuzzes the parsers and the decoder with libFuzzer, on stable Rust. An input that fails is left in target/fuzz.
set -euo pipefail
seconds=${1:?usage: ${0##*/} SECONDS sass|amd|csv|trace|waves|project|triton|report|cubin|old-cubin|fatbin|zip|code-object|decoder...}
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
work=$PWD/target/fuzz fixtures=$PWD/tests/fixtures
host=$(rustc --print host-tuple)

coverage=(level=3 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --quiet --release --examples --manifest-path tests/fuzz/Cargo.toml --target "$host" --target-dir "$work"

# Every 40th piece of 40 lines, after a heading: small seeds with many opcodes between them.
pieces() { awk -v heading="$1" -v to="$2" 'int(NR / 40) % 40 == 2 { file = to int(NR / 40); if (!seen[file]++) print heading >file; print >file }'; }

for parser in "${@:2}"; do
    seeds=$work/$parser target=input disassembly=/dev/null longest=4096
    unset LIST_ONLY
    mkdir -p "$seeds" "$seeds.folder"
    case $parser in
    sass)
        for file in "$fixtures"/life-ranges/*; do
            sm=$(basename "$file" .txt.gz)
            zcat "$file" | sed 's, // |.*,,' | pieces "code for $sm\nFunction : k" "$seeds/$sm-"
        done
        for file in "$fixtures"/*.sass; do split --line-bytes 4000 "$file" "$seeds/${file##*/}"; done
        printf 'Function:k\nLBB0:\n01:-:2:Y:4\t@P0 BRA LBB0;\n[B0-----:R1:W2:-:S04] /*0010*/ EXIT;\n' >"$seeds/notations"
        printf 'Dump of assembler code for function k:\n=> 0x0000000202156410 <+16>: MOV R1, R2\n' >"$seeds/debugger"
        ;;
    amd)
        for file in "$fixtures"/amd/*; do
            chip=$(basename "$file" .s.gz)
            zcat "$file" | pieces ".amdgcn_target \"--$chip\"\nk:" "$seeds/$chip-"
        done
        cp "$fixtures"/*.s "$seeds"
        longest=16384
        ;;
    csv)
        {
            printf '"Kernel Name","k(int)"\n"Address","Source","# Samples","Instructions Executed"\n'
            sed -nE 's,^\s*/\*(0[01]..)\*/ +(.*) ;.*,"0x7000\1"\,"\2"\,"3"\,"1\,024",p' "$fixtures/walk.sm_86.cuobjdump.sass"
        } >"$seeds/export"
        ;;
    trace)
        printf 'CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n2,0,; k,0,0,0,0,\n2,0,s_waitcnt 0,1,9,9,0,/k:1\n2,4,s_endpgm,1,4,0,0,\n' >"$seeds/stats"
        printf '{"code":[["; k",0,0,"",2,0,0,0,0,0],["s_endpgm",0,1,"/k:1",2,0,0,0,0,0,1,2,[0,2]]]}' >"$seeds/code"
        ;;
    waves)
        printf '%s\0' '{"code":[["; k",0,0,"",2,0,0,0,0,0],["s_waitcnt vmcnt(0)",0,1,"",2,0,2,9,9,0],["s_cbranch_scc1 65534",0,2,"",2,4,2,8,0,0],["s_endpgm",0,3,"",2,8,1,4,0,0]]}' \
            '{"wave":{"instructions":[[8,9,4,4,1],[12,7,0,4,2],[16,9,5,5,1],[24,8,0,4,2],[28,2,0,4,3]]}}'{,} >"$seeds/two"
        export FILES="code.json se0_sm0_sl0_wv0.json se0_sm0_sl1_wv0.json" OPEN=.
        target=folder
        ;;
    project)
        {
            printf 'gpu = "h100-sxm" # here\ndeny = ["spill"]\n[[kernel]]\nname = "k"\nparams = { N = 4096, 0 = 1.5 }\n'
            printf 'block = ["B * T / (2 + 2)"]\ngrid = ["ceil(N / B)", 2]\nshared-bytes = "floor(S) - 1"\nmax-registers = 32\n\0'
            printf '#define B 64\nconstexpr int S = B * 2; /* k( */\ntemplate <int T> __global__ void k(float *__restrict__ a, int N) {}\n'
        } >"$seeds/both"
        cp "$fixtures/walk.sm_86.cubin" "$seeds.folder/k.cubin"
        printf 'code for sm_86\nFunction : _Z1kILi4EEvPfi\n//## File "k.cu", line 3\n/*0000*/ EXIT;\n......\n' >"$seeds.folder/k.sass"
        export FILES="cubinscope.toml k.cu" OPEN="k.cubin k.sass"
        target=folder
        ;;
    triton)
        # This needs Python with Triton.
        TRITON_CACHE_DIR=$seeds.cache python3 tests/kernels/matmul.py
        for kind in json ttir ttgir ptx; do cat "$seeds.cache"/*/matmul.$kind && printf '\0'; done >"$seeds/matmul"
        cp "$seeds.cache"/*/matmul.cubin "$seeds.folder"
        export FILES="matmul.json matmul.ttir matmul.ttgir matmul.ptx" OPEN=matmul.cubin
        target=folder longest=131072
        ;;
    report)
        rustc --edition 2024 -o "$work/report-seed" tests/fuzz/report_seed.rs
        "$work/report-seed" >"$seeds/plain"
        zstd -qf "$seeds/plain" -o "$seeds/compressed"
        longest=65536
        ;;
    cubin)
        cp "$fixtures/walk.sm_86.cubin" "$seeds"
        longest=32768
        ;;
    old-cubin)
        cp "$fixtures/walk.sm_52.cubin" "$seeds"
        disassembly=$fixtures/walk.sm_52.nvdisasm.sass longest=32768
        ;;
    fatbin)
        cp "$fixtures"/fat/* "$seeds"
        export LIST_ONLY=1
        longest=32768
        ;;
    zip)
        python3 -m zipfile -c "$seeds/wheel" "$fixtures/walk.sm_86.cubin" tests/kernels/matmul.py
        export LIST_ONLY=1
        longest=32768
        ;;
    code-object)
        cp "$fixtures/walk.gfx90a.co" "$fixtures/walk.gfx90a.bundle" "$seeds"
        disassembly=$fixtures/walk.gfx90a.objdump.s longest=16384
        ;;
    decoder)
        # Code starts at a multiple of 128 bytes, so these pieces of a cubin hold whole words.
        cubins=$(mktemp -d)
        (cd "$cubins" && zstd -dq "$fixtures/decoder/cubins.a.zst" -o all.a && ar x all.a)
        for cubin in "$cubins"/*.O3.cubin; do
            name=${cubin##*/} && sm=${name#*.sm_}
            split --bytes 512 "$cubin" "$seeds/$name-"
            printf -v byte '\\x%x' "${sm%%[a.]*}"
            for piece in "$seeds/$name-"*; do printf '%b' "$byte" >>"$piece"; done
        done
        rm -r "$cubins"
        target=words longest=1025
        ;;
    *) echo "there is no parser $parser" >&2 && exit 2 ;;
    esac
    printf '#!/bin/sh\nexec cat "%s"\n' "$disassembly" | install -m 755 /dev/stdin "$seeds.sh"
    STAND_IN=$seeds.sh TMPDIR=$work env -C "$seeds.folder" "$work/$host/release/examples/$target" "$seeds" \
        -max_total_time="$seconds" -max_len="$longest" -timeout=20 -artifact_prefix="$seeds-"
done
