#!/bin/sh
# Installs what is missing on Debian or Ubuntu: to build, or for `test`, `lint` or `slurm` too.
# The CUDA Toolkit is left to you.
set -eu
cd "$(dirname "$0")/.."

packages="build-essential pkg-config libopenblas-dev libcjson-dev"
case "${1:-build}" in
build) ;;
test) packages="$packages libcmocka-dev python3-venv" ;;
lint) packages="$packages libcmocka-dev python3-venv clang-22 clang-format-22 clang-tidy-22 libomp-22-dev shellcheck libc6-dev-arm64-cross" ;;
slurm) packages="$packages slurm-wlm munge" ;;
*) echo "usage: $0 [build|test|lint|slurm]" >&2 && exit 2 ;;
esac

missing=
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
if [ -n "$missing" ]; then
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # a list of words
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

if { [ "${1:-}" = test ] || [ "${1:-}" = lint ]; } && ! cmp -s tests/requirements.txt .venv/requirements.txt; then
    python3 -m venv .venv
    .venv/bin/pip install -q --disable-pip-version-check -r tests/requirements.txt
    cp tests/requirements.txt .venv/
fi
