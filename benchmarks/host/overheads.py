"""What surrounds the kernels: compiling, calling, threads, scaling and memory."""

import subprocess
import sys
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from histogram_peers import plain_reads
from histograms import normal_keys
from timing import race

import tilehist

_FIRST_CALL = """
import time, numpy
x = numpy.linspace(-1, 1, 1000, dtype="float32")
start = time.perf_counter()
from tilehist import histogram, topk
imported = time.perf_counter()
{call}
print(imported - start, time.perf_counter() - imported)
"""


def measure() -> Iterator[tuple[str, str]]:
    for call in ("histogram(x)", "topk(x, 5)"):
        command = [sys.executable, "-c", _FIRST_CALL.format(call=call)]
        runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(7)]
        importing, calling = np.median(runs, axis=0)
        yield (
            f"First `{call}` in a process, and the import before it (medians of 7)",
            f"{calling:.2f} s, {importing:.2f} s",
        )
    x = np.linspace(-1, 1, 16, dtype=np.float32)
    for name, later in (("histogram", (x,)), ("topk", (x, 5))):
        seconds = min(
            timeit.repeat(partial(getattr(tilehist, name), *later), number=1000, repeat=20)
        )
        yield f"A later `{name}` of 16 elements", f"{seconds * 1e3:.1f} µs"

    rng = np.random.default_rng(0)
    uniform = rng.integers(0, 256, 1 << 24, np.uint8)
    # Many rounds, because a virtual machine's two cores are at times one.
    times = race({str(n): [partial(tilehist.histogram, uniform, threads=n)] for n in (1, 2)}, 500)
    yield "Two threads over one, histogram of 1x16M uniform u8", f"{times['1'] / times['2']:.2f}x"

    small = normal_keys(rng, (1, 1 << 24), 32)
    large = np.tile(small, 10)
    ours, read = {}, {}
    for keys in (small, large):
        times = race(
            {"ours": [partial(tilehist.histogram, keys, threads=1)], "read": plain_reads(keys)}
        )
        ours[keys.size], read[keys.size] = times["ours"], times["read"]
    growth = (times[large.size] / times[small.size] for times in (ours, read))
    yield (
        "Time for 160M u32 normal keys over 16M: histogram, plain read",
        ", ".join(f"{g:.1f}x" for g in growth),
    )
    heap = _peak_heap(partial(tilehist.histogram, large, threads=1))
    yield "Heap used by that histogram of 160M", f"{heap / 1024:.0f} KiB"
    scores = rng.standard_normal(1 << 24, np.float32)
    for name, k in (("topk", 1000), ("kth_value", 1 << 23)):
        heap = _peak_heap(partial(getattr(tilehist, name), scores, k, threads=1))
        yield (
            f"Heap reserved by `{name}` of 1x16M f32, over the input's size",
            f"{heap / scores.nbytes:.2f}",
        )


def _peak_heap(call: Callable[[], object]) -> int:
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
