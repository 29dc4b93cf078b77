"""Each share of work runs once and is waited for, whatever happens to the threads."""

import sys
import threading
from functools import partial

import pytest

from tilehist.runtime import threads

from support.processes import HANG_SECONDS, in_new_process


@pytest.mark.parametrize("startable", [0, 1, 7])
def test_each_share_runs_once_however_few_threads_start(startable, monkeypatch):
    pool, started, start = threads._Pool(), [], threads._thread.start_new_thread

    def start_a_few(*arguments):
        if len(started) == startable:
            raise RuntimeError("can't start new thread")
        started.append(start(*arguments))
        return started[-1]

    monkeypatch.setattr(threads, "_pool", lambda: pool)
    monkeypatch.setattr(threads._thread, "start_new_thread", start_a_few)
    for _ in range(20):
        seen = []
        threads.run_all([partial(seen.append, share) for share in range(100)], 8)
        assert sorted(seen) == list(range(100))
    assert len(started) == startable


def count_when_no_thread_can_start():
    import os
    import resource
    import threading

    import numpy as np

    import tilehist

    zeros = np.zeros(1 << 24, np.uint8)
    threading.stack_size(1 << 15)  # Less than the kernel's frame, so workers must not take it.
    assert tilehist.histogram(zeros.view(np.float16), threads=2)[-1] == 1 << 23
    tilehist.histogram(zeros, threads=2, target="scalar")
    threading.stack_size(1 << 28)
    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_AS, (used + (1 << 26),) * 2)
    print({int(tilehist.histogram(zeros, threads=8, target="scalar")[-1]) for _ in range(3)})


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_counts_are_exact_when_no_thread_can_start():
    assert in_new_process(count_when_no_thread_can_start) == "{16777216}\n"


def test_shares_run_side_by_side():
    together, seen = threading.Barrier(4, timeout=HANG_SECONDS), []
    threads.run_all([lambda: seen.append(together.wait())] * 4, 4)
    assert sorted(seen) == [0, 1, 2, 3]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("caller_fails", [True, False])
def test_a_failure_waits_for_the_other_shares(failure, caller_fails):
    together, caller = threading.Barrier(2, timeout=HANG_SECONDS), threading.get_ident()
    finished = []

    def share():
        together.wait()
        if (threading.get_ident() == caller) == caller_fails:
            raise failure
        threading.Event().wait(0.05)  # Time for a caller that does not wait to return too soon.
        finished.append(True)

    with pytest.raises(failure):
        threads.run_all([share, share], 2)
    assert finished == [True]
