"""What surrounds the kernels: compiling, calling, scaling, memory, Dask's passes and Ctrl-C."""

import os
import re
import signal
import tempfile
import threading
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

import dask.array as da
import numpy as np
from goals import first_call, peak_heap
from histogram_peers import plain_reads
from histograms import normal_keys
from report import Results, Row, figure, markdown
from timing import OURS, Array, race

import tilehist

Lines = Iterator[tuple[str, Row]]
"""A row has a figure for each of its units."""

_FIVE = [0.01, 0.25, 0.5, 0.75, 0.99]


def measure(wanted: str, cpus: dict[str, str | None]) -> Lines:
    for part in (_calls, _scaling, _dask, _ctrl_c):
        if re.search(wanted, part.__name__):
            yield from part()


def table(results: Results) -> str:
    rows = (
        [name, ", ".join(f"{figure(value)} {unit}" for unit, value in row.items())]
        for name, row in results.items()
    )
    return markdown(["Measure", "Result"], rows)


def _calls() -> Lines:
    for call in ("histogram(x)", "topk(x, 5)", "median(x)"):
        with tempfile.TemporaryDirectory() as cache:
            cold = min(first_call(call, folder) for folder in ("", cache))
            warm = min(first_call(call, cache) for _ in range(3))
        times = {"s with no kernel cache": cold, "s with one": warm}
        yield f"Import and first `{call}` of 1,000 f32", times
    x = np.linspace(-1, 1, 16, dtype=np.float32)
    for name, later in (("histogram", (x,)), ("topk", (x, 5))):
        call = partial(getattr(tilehist, name), *later)
        seconds = min(timeit.repeat(call, number=1000, repeat=20))
        yield f"A later `{name}` of 16 elements", {"µs": seconds * 1e3}


def _scaling() -> Lines:
    rng = np.random.default_rng(0)
    small = normal_keys(rng, (1, 1 << 24), 32)
    large = np.tile(small, 10)
    short, long = (
        race({OURS: [partial(tilehist.histogram, keys, threads=1)], "a read": plain_reads(keys)})
        for keys in (small, large)
    )
    growth = {f"for {who}": long[who] / short[who] for who in long}
    yield "Time for a histogram of 160M u32 normal keys, over that for 16M", growth
    heap = peak_heap(partial(tilehist.histogram, large, threads=1))
    yield "Heap used by that histogram of 160M", {"KiB": heap / 1024}
    scores = rng.standard_normal(1 << 24, np.float32)
    for name, k in (("topk", 1000), ("kth_value", 1 << 23)):
        heap = peak_heap(partial(getattr(tilehist, name), scores, k, threads=1))
        yield f"Heap reserved by `{name}` of 16M f32", {"of the input": heap / scores.nbytes}


def _dask() -> Lines:
    """The chunks are read from a file in the page cache, on Dask's threads."""
    reads = []

    def load(path: Path, size: int, block_id: tuple[int]) -> Array:
        reads.append(block_id)
        return np.fromfile(path, np.float32, size, offset=4 * size * block_id[0])

    rng, piece = np.random.default_rng(0), 8_000_000
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "values")
        with open(path, "wb") as file:
            for _ in range(50):
                rng.standard_normal(piece, np.float32).tofile(file)
        for count in (50, 500):
            size, meta = 50 * piece // count, np.empty(0, np.float32)
            x = da.map_blocks(load, path=path, size=size, chunks=((size,) * count,), meta=meta)
            call = partial(tilehist.quantile, x, _FIVE)
            heap = peak_heap(call)
            reads.clear()
            call()
            row = {"passes": len(reads) / count, "chunks of heap": heap / (4 * size)}
            times = race({OURS: [call], "max": [x.max().compute]})
            row |= {"s": times[OURS], "times `x.max()`": times[OURS] / times["max"]}
            yield f"5 quantiles of a Dask array of 400M f32 in {count} chunks", row


def _ctrl_c() -> Lines:
    """This comes last, because the sort goes on unseen."""
    row, sent = np.random.default_rng(0).standard_normal(1 << 26, np.float32), []
    tilehist.argsort(row[:100])
    tilehist.argsort(row[:200])  # A second shape makes the kernel for all.

    def interrupt() -> None:
        sent.append(perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, interrupt).start()
    try:
        tilehist.argsort(row, threads=1)
    except KeyboardInterrupt:
        waited = perf_counter() - sent[0]
        yield "From Ctrl-C to the end of an `argsort` of 64M f32", {"ms": waited * 1e3}
