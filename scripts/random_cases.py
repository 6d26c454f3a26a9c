#!/usr/bin/env python3
"""Prints seeded random cases as a table for `mmbench --shapes-file -`."""

import argparse
import math
import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    smallest: int
    largest: int  # of any dimension
    longest: int  # of one dimension, when the other two are small
    odd: bool = False
    round: bool = False  # each size is a power of two, or one and a half
    thinnest: int = 0  # if not 0, M or N or both are at most this


PROFILES = {
    "gpu": Limits(1, 16384, 2**22),
    "round": Limits(1, 16384, 2**24, round=True),
    "streaming": Limits(1024, 16384, 0, round=True, thinnest=128),
    "cpu": Limits(1, 2048, 2**20, odd=True),
    "large": Limits(1500, 10000, 0),
}
SMALL = 64
LONG_SHARE = BATCHED_SHARE = 0.2
MOST_BATCHED_ELEMENTS = 2**26


def log_uniform(draw: random.Random, low: int, high: int) -> int:
    return min(high, int(math.exp(draw.uniform(math.log(low), math.log(high + 1)))))


def random_case(draw: random.Random, limits: Limits) -> tuple[int, int, int, int, str]:
    if limits.longest and draw.random() < LONG_SHARE:
        sizes = [log_uniform(draw, 1, SMALL), log_uniform(draw, 1, SMALL)]
        sizes.insert(draw.randrange(3), log_uniform(draw, limits.largest, limits.longest))
    else:
        sizes = [log_uniform(draw, limits.smallest, limits.largest) for _ in range(3)]
    if limits.thinnest:
        for side in draw.choice([[0], [0], [1], [0, 1]]):
            sizes[side] = log_uniform(draw, 1, limits.thinnest)
        sizes[2] *= 1 if max(sizes[:2]) > limits.thinnest else log_uniform(draw, 1, 64)
    if limits.round:
        sizes = [size & (draw.choice([2, 2, 3]) << size.bit_length() >> 2) for size in sizes]
    m, n, k = (size | limits.odd for size in sizes)
    most_batches = min(1024, MOST_BATCHED_ELEMENTS // (m * k + k * n + m * n))
    batched = draw.random() < BATCHED_SHARE and most_batches >= 2
    batch = log_uniform(draw, 2, most_batches) if batched else 1
    return m, n, k, batch, draw.choice(["NN", "NT", "TN", "TT"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", help="any text, such as a commit's hash")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--dtype", default="f64,f32", help="taken in turn (default: %(default)s)")
    parser.add_argument("--profile", choices=PROFILES, default="gpu")
    arguments = parser.parse_args()
    draw, dtypes = random.Random(arguments.seed), arguments.dtype.split(",")
    print("m,n,k,batch,trans,dtype")
    for index in range(arguments.count):
        case = random_case(draw, PROFILES[arguments.profile])
        print(*case, dtypes[index % len(dtypes)], sep=",")


if __name__ == "__main__":
    main()
