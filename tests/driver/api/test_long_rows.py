"""Threads that share one row, and Ctrl-C during a long call."""

import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import tilehist
from tilehist.api.engine import kernels, long_rows, pieces
from tilehist.runtime import interrupts, native, threads

from support import reference
from support.cases import Case, special_floats
from support.reference import assert_same_bits

LENGTH = 100_003
RNG = np.random.default_rng(0)
NORMAL = RNG.standard_normal(LENGTH, np.float32)


def with_specials():
    row = NORMAL.copy()
    row[::50] = RNG.choice(special_floats(np.float32), len(row[::50]))
    return row


def fooling_the_sample():
    row = NORMAL.copy()
    row[long_rows.sample_of(np.arange(LENGTH))] += 9
    return row


# Each row, and the functions that must share it. The others may leave it to one thread.
ROWS = {
    "zeros and NaNs": (with_specials(), {"topk", "kth_values", "argsort"}),
    "ties": (np.round(NORMAL * 3000), {"topk", "kth_values", "argsort"}),
    "sorted": (np.sort(NORMAL), {"topk", "kth_values"}),
    "all equal": (np.ones(LENGTH, np.float32), {"topk"}),
    "fooling the sample": (fooling_the_sample(), {"topk", "argsort"}),
}


@pytest.fixture
def shared(monkeypatch):
    """Makes short rows count as long. Holds the functions that have shared a row."""
    monkeypatch.setattr(threads, "_WORK_PER_THREAD", 1)
    monkeypatch.setattr(long_rows, "SHORTEST", LENGTH)
    names = set()

    def watch(name, function):
        def watched(*arguments):
            if (did_share := function(*arguments)) is not None:
                names.add(name)
            return did_share

        monkeypatch.setattr(long_rows, name, watched)

    for name in ("topk", "kth_values", "argsort"):
        watch(name, getattr(long_rows, name))
    return names


@pytest.mark.parametrize("name", ROWS)
@pytest.mark.parametrize(("largest", "target"), [(False, "scalar"), (True, "host")])
def test_threads_change_no_bit(shared, name, largest, target):
    row, sharing = ROWS[name]
    order = reference.stable_order(row, largest)
    assert_same_bits(tilehist.argsort(row, descending=largest, threads=4, target=target), order)
    values, indices = tilehist.topk(
        row, 40, largest=largest, sorted=largest, threads=3, target=target
    )
    expected = order[:40] if largest else np.sort(order[:40])
    assert_same_bits(indices, expected)
    assert_same_bits(values, row[expected])
    for k in (1, 9, LENGTH // 3, LENGTH // 2, LENGTH):
        found = tilehist.kth_value(row, k, largest=largest, threads=3, target=target)
        assert_same_bits(np.array([found]), row[order[k - 1 : k]])
    assert shared >= sharing


@pytest.fixture
def ctrl_c():
    """A job in a shell's background starts with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_leaves_a_share_behind_and_begins_no_other(monkeypatch):
    released, returned, ran = threading.Event(), threading.Event(), []

    def interrupt():
        signal.raise_signal(signal.SIGINT)
        ran.append(released.wait(60))

    def run_all(*arguments):
        threads.run_all(*arguments)
        returned.set()

    monkeypatch.setattr(interrupts, "run_all", run_all)
    with pytest.raises(KeyboardInterrupt):
        interrupts.run_interruptibly([interrupt, lambda: ran.append("second")], 1)
    assert not ran
    released.set()
    assert returned.wait(60)
    assert ran == [True]


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_between_slices_leaves_out_untouched(monkeypatch):
    x, out, call = np.zeros(10**5, np.uint16), np.ones(256, np.uint32), kernels.Kernel.__call__
    calls = []

    def interrupting(*arguments):
        calls.append(call(*arguments))
        if len(calls) == 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(pieces, "PIECE_WORK", 10**4)
    monkeypatch.setattr(pieces, "LONG_WORK", 10**4)
    monkeypatch.setattr(kernels.Kernel, "__call__", interrupting)
    with pytest.raises(KeyboardInterrupt):
        tilehist.histogram(x, out=out)
    assert len(calls) == 3
    assert (out == 1).all()


def test_an_error_reaches_the_waiting_caller():
    with pytest.raises(ZeroDivisionError):
        interrupts.run_interruptibly([lambda: 1 // 0], 1)


INTERRUPTED = """
import signal, numpy as np, tilehist
from tilehist.api.engine import kernels
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).integers(0, 1 << 16, 1 << 25, np.uint16)
tilehist.argsort(x.ravel()[:9])
call = kernels.Kernel.__call__
def interrupting(*arguments):
    signal.raise_signal(signal.SIGINT)
    call(*arguments)
kernels.Kernel.__call__ = interrupting
try:
    tilehist.argsort(x, threads=1)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_python_exits_cleanly_while_a_sort_is_left_running():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"interrupted\n", b"")


def test_a_compiled_program_on_a_large_input_runs_beside_the_caller(monkeypatch):
    case, calls = Case("", np.zeros((2, 9), np.uint16), 1), []
    program = tilehist.compile(case.text, target="scalar")
    monkeypatch.setattr(native, "_MANY_ELEMENTS", 1)
    monkeypatch.setattr(interrupts, "run_all", lambda *given: calls.append(threads.run_all(*given)))
    assert program(*case.inputs)[:, 0].tolist() == [9, 9]
    assert len(calls) == 1
