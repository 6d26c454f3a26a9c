#!/bin/sh
# Cubes from 64 to 8192. Saves square.json. Arguments go to mmbench.
set -eu
PATH=$(dirname "$0")/../..:$(dirname "$0")/../../../bin:$PATH # in a checkout, or installed
exec mmbench --shapes 64..8192 --json square.json "$@"
