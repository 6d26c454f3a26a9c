#!/bin/sh
# The same work, from one long dot product to a wide outer product. Saves constant-work.json. Arguments go to mmbench.
set -eu
PATH=$(dirname "$0")/../..:$(dirname "$0")/../../../bin:$PATH # in a checkout, or installed
exec mmbench --shapes work20,work25 --json constant-work.json "$@"
