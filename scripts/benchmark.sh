#!/bin/sh
# Measures the named sets into FOLDER/SET.json: scripts/benchmark.sh FOLDER SET...
# SEED seeds the random draws; it defaults to the hash of the current commit.
# For the set `peers`, OPENBLAS and MKL name those two libraries.
set -eu
[ $# -ge 2 ] || { sed -n '2,4s/^# //p' "$0" >&2 && exit 2; }
root=$(dirname "$0")/..
folder=$1
shift
mkdir -p "$folder"

run() { "$root/mmbench" --overwrite --json "$folder/$set.json" "$@"; }
on_gpu() { run --backend cuda,cublas,cublaslt "$@"; }
on_cpu() { run --backend openmp,openblas --dtype f32,f64 "$@"; }
split() { run --backend cuda-split,cublas,cublaslt "$@"; }
every_backend() { run --backend all --dtype f32,f64 --runs 3 --timeout 1.5 "$@"; }
draw() { "$root/scripts/random_cases.py" "$SEED" "$@"; }
seed() { SEED=${SEED:-$(git -C "$root" rev-parse --short HEAD)}; }

for set; do
    case $set in
    cublas) run --backend cublas,again=cublas --shapes 8192x8192,work25:5 ;;
    futhark) run --backend cublas --shapes work25 --futhark-program benchmarks/matmul.fut ;;
    all-large) every_backend --shapes 512x1024,485776x16x120,work25:0..2 ;;
    all-small) every_backend --shapes work25:3..10,work20 ;;
    skinny) on_gpu --dtype f32,f64,bf16 \
        --shapes work25,work20,485776x16x120,200003x11x90,6x3x1000003,1x4kx4k,4x4kx4k,16x4kx4k,64x4kx4k ;;
    native) on_gpu --dtype f32,f64 --shapes 512x1024,1024..8192 ;;
    random) seed && draw | on_gpu --shapes-file - --runs 6 --label "$SEED" ;;
    split) split --shapes 2048,4096,4097,8192 ;;
    split-random) seed && draw --profile large --count 20 --dtype f32 | split --shapes-file - --runs 3 --label "$SEED" ;;
    odd) on_gpu --dtype bf16,f16 --shapes 4097,4096x50257x768 ;;
    aligned) on_gpu --dtype bf16,f16 --shapes 4096,8192 --trans NN,NT ;;
    medium) on_gpu --dtype bf16,f16 --shapes 1024,2048 ;;
    tf32) on_gpu --dtype tf32 --shapes 4096,8192 ;;
    random-bf16) seed && draw --dtype bf16 | on_gpu --shapes-file - --runs 6 --label "$SEED" ;;
    transfer) run --backend cublas,openblas --transfer none,pageable,pinned --shapes 32..4096 --runs 12 ;;
    series) run --backend cublas --dtype bf16 --shapes 8192 --time 10 ;;
    cubes) on_cpu --shapes 4..4096 ;;
    large-cubes) on_cpu --shapes 1024..4096 ;;
    thin) on_cpu --shapes work25,485776x16x120,16x4kx4k ;;
    peers) run --backend "openmp,current=blas:${OPENBLAS:?},mkl=blas:${MKL:?}" --dtype f32,f64 --shapes work25 ;;
    random-cpu) seed && draw --profile cpu --count 100 | run --backend openmp,openblas --shapes-file - --label "$SEED" ;;
    *) echo "$0: unknown set $set" >&2 && exit 2 ;;
    esac
done
