"""Spreading native calls, which release the GIL, over threads."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any

from tilehist.runtime.arrays import as_integer
from tilehist.runtime.errors import Error

_MAX_THREADS = 256
_WORK_PER_THREAD = 1 << 20
"""Counting fewer elements than this takes less time than waking a thread."""


def threads_for(work: int, requested: Any) -> int:
    """How many threads to use for as much work as counting `work` elements."""
    if requested is not None and as_integer(requested, "threads") < 1:
        raise Error(f"threads must be at least 1, found {requested}")
    if work < 2 * _WORK_PER_THREAD:
        return 1
    return min(int(requested or _usable_cores()), work // _WORK_PER_THREAD, _MAX_THREADS)


def spread(total: int, threads: int, task: Callable[[int, int], None]) -> None:
    """Call `task(start, stop)` on equal shares of `range(total)`, and wait for them all."""
    bounds = [total * share // threads for share in range(threads + 1)]
    first, *others = pairwise(bounds)
    futures: list[Future[None]] = []
    try:
        for share in others:
            try:
                futures.append(_pool().submit(task, *share))
            except RuntimeError:  # The interpreter is shutting down, and starts no more work.
                task(*share)
        task(*first)
    finally:
        wait(futures)
    for future in futures:
        future.result()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="tilehist")


if hasattr(os, "register_at_fork"):  # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
