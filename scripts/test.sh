#!/bin/sh
# Installs what the tests need, builds, and runs them. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh test
make -s -j"$(nproc)" all units
exec .venv/bin/pytest -q "$@"
