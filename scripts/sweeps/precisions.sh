#!/bin/sh
# Every type, on each backend that takes it. Saves precisions.json. Arguments go to mmbench.
set -eu
PATH=$(dirname "$0")/../..:$(dirname "$0")/../../../bin:$PATH # in a checkout, or installed
exec mmbench --shapes 512..4096 --dtype f64,f32,tf32,f16,bf16,e4m3,i8 --trans NT --json precisions.json "$@"
