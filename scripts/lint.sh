#!/bin/sh
# Runs every linter over the tracked files.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh lint

git ls-files -z '*.c' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format-22 --dry-run -Werror
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
.venv/bin/ruff check -q
.venv/bin/ruff format -q --check
.venv/bin/mypy
make -s tidy
