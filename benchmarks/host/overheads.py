"""What surrounds the kernels: compiling, calling, threads, scaling and memory."""

import os
import signal
import subprocess
import sys
import threading
import timeit
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np
from histogram_peers import plain_reads
from histograms import normal_keys
from timing import OURS, race

import tilehist

_FIRST_CALL = """
import time, numpy
x = numpy.linspace(-1, 1, 1000, dtype="float32")
start = time.perf_counter()
import tilehist
tilehist.{call}
print(time.perf_counter() - start)
"""

Lines = Iterator[tuple[str, str]]


def measure() -> Lines:
    for part in (_calls, _threads, _scaling, _ctrl_c):
        yield from part()


def _calls() -> Lines:
    for call in ("histogram(x)", "topk(x, 5)"):
        command = [sys.executable, "-c", _FIRST_CALL.format(call=call)]
        no_cache = os.environ | {"TILEHIST_CACHE_DIR": ""}
        seconds = min(float(subprocess.check_output(command, env=no_cache)) for _ in range(2))
        yield f"Import and first `{call}` in a process, with no kernel cache", f"{seconds:.1f} s"
    x = np.linspace(-1, 1, 16, dtype=np.float32)
    for name, later in (("histogram", (x,)), ("topk", (x, 5))):
        seconds = min(
            timeit.repeat(partial(getattr(tilehist, name), *later), number=1000, repeat=20)
        )
        yield f"A later `{name}` of 16 elements", f"{seconds * 1e3:.1f} µs"


def _threads() -> Lines:
    row = np.random.default_rng(0).standard_normal(1 << 24, np.float32)
    calls = {"histogram": (), "topk": (1000,), "kth_value": (1 << 23,), "argsort": ()}
    for name, arguments in calls.items():
        call = partial(getattr(tilehist, name), row, *arguments)
        call(threads=2)
        # A long race, because a virtual machine's two cores are at times one.
        times = race({OURS: [partial(call, threads=2)], "one": [partial(call, threads=1)]}, 1)
        yield f"Two threads over one, `{name}` of 1x16M f32", f"{times['one'] / times[OURS]:.2f}x"


def _ctrl_c() -> Lines:
    """This comes last, because the sort goes on unseen."""
    row, sent = np.random.default_rng(0).standard_normal(1 << 26, np.float32), []

    def interrupt() -> None:
        sent.append(perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, interrupt).start()
    try:
        tilehist.argsort(row, threads=1)
    except KeyboardInterrupt:
        waited = perf_counter() - sent[0]
        yield "From Ctrl-C to the end of an `argsort` of 1x64M f32", f"{waited * 1e3:.1f} ms"


def _scaling() -> Lines:
    rng = np.random.default_rng(0)
    small = normal_keys(rng, (1, 1 << 24), 32)
    large = np.tile(small, 10)
    ours, read = {}, {}
    for keys in (small, large):
        times = race(
            {OURS: [partial(tilehist.histogram, keys, threads=1)], "plain": plain_reads(keys)}
        )
        ours[keys.size], read[keys.size] = times[OURS], times["plain"]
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
