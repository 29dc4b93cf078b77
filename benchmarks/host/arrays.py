"""
The first call, quantiles, `bincount` and Dask, each beside its peers.

Run `python benchmarks/host/arrays.py [start] [quantiles] [bincount] [dask]`. The last writes 1.6 GB
to a temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from timing import OURS, keep_freed_memory, race

import tilehist

FIVE = [0.01, 0.25, 0.5, 0.75, 0.99]
PERCENTILES = np.arange(1, 100) / 100

_TIMED = """
import time, numpy
x = numpy.linspace(-1, 1, 1000, dtype="float32")
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""
_TOPK = "import tilehist\ntilehist.topk(x, 5)"
_NUMBA = """import numba
@numba.njit(cache=True)
def total(x):
    result = 0.0
    for value in x:
        result += value
    return result
total(x)"""


def start() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(name: str, code: str, cache: str) -> float:
            script = Path(folder, f"{name}.py")
            if not script.exists():  # numba would take a new file for a changed one.
                script.write_text(_TIMED.format(code))
            environment = os.environ | {"TILEHIST_CACHE_DIR": f"{folder}/{cache}"}
            return float(subprocess.check_output([sys.executable, script], env=environment))

        cold = min(seconds("ours", _TOPK, f"cache{number}") for number in range(2))
        warm = min(seconds("ours", _TOPK, "cache0") for _ in range(5))
        numba = min(seconds("peer", _NUMBA, "") for _ in range(4))
    yield f"Import and first topk: {cold:.2f} s on an empty cache, then {warm:.3f} s"
    yield f"Import and first call of a small numba function, warm cache: {numba:.2f} s"


def quantiles() -> Iterator[str]:
    x = np.random.default_rng(0).standard_normal(1 << 22, np.float32)
    ours = partial(tilehist.quantile, x, threads=1)
    for case, call, peer, peers_call in [
        ("median", partial(tilehist.median, x, threads=1), "np.median", partial(np.median, x)),
        ("5 quantiles", partial(ours, FIVE), "np.quantile", partial(np.quantile, x, FIVE)),
        ("99 quantiles", partial(ours, PERCENTILES), "np.sort", partial(np.sort, x)),
    ]:
        yield _compare(f"{case} of 4M f32", call, peer, peers_call)


def bincount() -> Iterator[str]:
    import cv2

    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    for bits in (12, 16):
        bins = 1 << bits
        for kind, pixels in {
            "uniform": rng.integers(0, bins, (1080, 1920)),
            "bell-shaped": rng.normal(bins / 2, bins / 16, (1080, 1920)).clip(0, bins - 1),
            "flat": np.full((1080, 1920), bins - 1),
        }.items():
            image = pixels.astype(np.uint16)
            call = partial(tilehist.bincount, image, minlength=bins, axis=None, threads=1)
            opencv = partial(cv2.calcHist, [image], [0], None, [bins], [0, bins])
            yield _compare(f"bincount, {kind} {bits}-bit 1080p", call, "OpenCV", opencv)


def dask() -> Iterator[str]:
    import dask.array as da

    reads = []

    def load(path: Path, size: int, block_id: tuple[int]) -> np.ndarray:
        reads.append(block_id)
        return np.fromfile(path, np.float32, size, offset=4 * size * block_id[0])

    rng, piece = np.random.default_rng(0), 8_000_000
    with tempfile.TemporaryDirectory() as folder:
        for kind, make in {
            "normal": partial(rng.standard_normal, piece, np.float32),
            "equal": partial(np.ones, piece, np.float32),
        }.items():
            path = Path(folder, "values")
            with open(path, "wb") as file:
                for _ in range(50):
                    make().tofile(file)
            for count in (50, 500):
                size, meta = 50 * piece // count, np.empty(0, np.float32)
                x = da.map_blocks(load, path=path, size=size, chunks=((size,) * count,), meta=meta)
                call = partial(tilehist.quantile, x, FIVE)
                case = f"5 quantiles of 400M {kind} f32 in {count} chunks"
                yield _compare(case, call, "max", x.max().compute)
                reads.clear()
                tracemalloc.start()
                call()
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                yield f"  {len(reads) / count:.0f} passes, {peak / (4 * size):.1f} chunks of memory"


def _compare(case: str, ours: Callable[[], object], name: str, peer: Callable[[], object]) -> str:
    ours()
    peer()
    mine, theirs = race({OURS: [ours], name: [peer]}, seconds=0.6).values()
    return f"{case}: {mine * 1e3:.2f} ms, {name} {theirs * 1e3:.2f} ms ({theirs / mine:.2f}x)"


if __name__ == "__main__":
    keep_freed_memory()
    sections = {section.__name__: section for section in (start, quantiles, bincount, dask)}
    for name in sys.argv[1:] or sections:
        for line in sections[name]():
            print(line)
