"""Spreading native calls, which release the GIL, over threads."""

import _thread
import os
from collections.abc import Callable, Iterable
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

from tilehist.runtime.arrays import as_integer
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling
from tilehist.runtime.resources import usable_cores

_MAX_THREADS = 256
_STACK_BYTES = 8 << 20
_WORK_PER_THREAD = 1 << 20
"""Counting fewer elements than this takes less time than waking a thread."""


def threads_for(work: int, requested: Any) -> int:
    """How many threads to use for as much work as counting `work` elements."""
    if requested is not None and as_integer(requested, "threads") < 1:
        raise Error(f"threads must be at least 1, found {requested}")
    if work < 2 * _WORK_PER_THREAD:
        return 1
    return min(int(requested or usable_cores()), work // _WORK_PER_THREAD, _MAX_THREADS)


def run_all(shares: Iterable[Callable[[], None]], threads: int) -> None:
    """
    Call each share once, on up to `threads` threads, of which the caller is one.

    Whichever thread is free takes the next share, so the work gets done even if no other thread
    can start. After an error or Ctrl-C no share is begun, and none is running when this returns.
    """
    job, pool = _Job(shares, threads - 1), _pool()
    try:
        pool.offer(job)
        job.work()
    finally:
        pool.jobs.discard(job)
        job.stop()
    if job.errors:
        raise job.errors[0]


def start_thread(body: Callable[[], None]) -> int | None:
    """Start a thread whose stack any kernel fits in. Returns its id, or None if none can start."""
    with compiling:  # The size of new stacks is one setting for the whole process.
        asked = _thread.stack_size()
        try:
            _thread.stack_size(max(asked, _STACK_BYTES))
            # `Thread.start` would wait for ever for a thread that dies for want of memory.
            return _thread.start_new_thread(body, ())
        except (RuntimeError, MemoryError):  # A limit is reached, or Python is shutting down.
            return None
        finally:
            _thread.stack_size(asked)


class _Job:
    """The shares of one call. A worker holds one of its `seats` while it works on them."""

    def __init__(self, shares: Iterable[Callable[[], None]], workers: int) -> None:
        self._shares, self._taking = iter(shares), _thread.allocate_lock()
        self.seats = [_thread.allocate_lock() for _ in range(workers)]
        self.errors: list[BaseException] = []

    def work(self) -> None:
        while True:
            with self._taking:  # Shares are made as they are taken, so they take no memory before.
                share = next(self._shares, None)
            if share is None:
                return
            share()

    def work_from(self, seat: _thread.LockType) -> None:
        with seat:
            try:
                self.work()
            except BaseException as error:
                self._shares = iter(())
                self.errors.append(error)

    def stop(self) -> None:
        """Wait for the workers that have begun. One that comes later finds nothing to do."""
        try:
            self._shares = iter(())
            for seat in self.seats:
                with seat:
                    pass
        except BaseException:  # Even after Ctrl-C, none may go on writing to the caller's arrays.
            self.stop()
            raise


class _Pool:
    """Workers that sleep between jobs. There are as many as were ever wanted at one time."""

    def __init__(self) -> None:
        self.jobs: set[_Job] = set()
        self._workers: list[int] = []
        self._offers: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def offer(self, job: _Job) -> None:
        self.jobs.add(job)
        wanted = min(sum(len(other.seats) for other in self.jobs.copy()), _MAX_THREADS)
        while len(self._workers) < wanted and (worker := start_thread(self._serve)) is not None:
            self._workers.append(worker)
        for seat in job.seats[: len(self._workers)]:
            self._offers.put(partial(job.work_from, seat))

    def _serve(self) -> None:
        while True:
            self._offers.get()()


_pool = cache(_Pool)

if hasattr(os, "register_at_fork"):  # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
