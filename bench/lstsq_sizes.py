#!/usr/bin/env python3
"""Times the fits of lstsq_sizes.lua in NumPy or CuPy.

Usage: lstsq_sizes.py numpy|cupy
Prints `rows <tab> segments <tab> library <tab> median seconds`, warm, until the result is ready.
"""

import importlib
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np


def median_seconds(job: Callable[[], None]) -> float:
    job()
    times: list[float] = []
    while len(times) < 3 or (sum(times) < 0.2 and len(times) < 2000):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(name: str, rows: int, segments: int) -> float:
    library = importlib.import_module(name)
    x = library.linspace(0, 10, rows)
    y = library.sin(x * np.pi / 2) + library.asarray(np.random.default_rng(1).normal(0, 0.05, rows))
    a = library.ones((rows, segments + 1))
    for k in range(segments):
        a[:, k + 1] = library.maximum(x - 10 * k / segments, 0)

    def fit() -> None:
        library.linalg.lstsq(a, y, rcond=None)
        if name == "cupy":
            library.cuda.get_current_stream().synchronize()

    return median_seconds(fit)


def main(name: str) -> None:
    for segments in (6, 20):
        for rows in (10**power for power in range(2, 8)):
            try:
                seconds = measure(name, rows, segments)
            except RuntimeError as error:  # cuSOLVER refuses CuPy's largest systems
                print(f"# {rows} rows, {segments} segments failed: {error}", file=sys.stderr)
            else:
                print(f"{rows}\t{segments}\t{name}\t{seconds:.4g}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] not in (["numpy"], ["cupy"]):
        sys.exit(__doc__)
    main(sys.argv[1])
