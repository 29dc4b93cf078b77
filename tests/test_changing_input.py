"""Kernels stay within bounds even if a second read of the input differs from the first."""

import os

import numpy as np
import pytest

import tilehist
from tilehist.backends.interpreter.memory import Memory

from support import processes


@pytest.fixture
def restless_input(monkeypatch):
    """Makes the interpreter's inputs change between reads. Its sanitizer checks every access."""
    generator = np.random.default_rng(0)
    state = {"reads_left": 0, "mask": 0}

    def restless(read):
        def changed(memory, *place):
            found = read(memory, *place)
            if memory.writable:
                return found
            if state["reads_left"] == 0:  # For a while, values are all equal, few, or any.
                state["reads_left"] = 1 << int(generator.integers(8))
                state["mask"] = (0, 0x0101_0101_0101_0101, (1 << 64) - 1)[generator.integers(3)]
            state["reads_left"] -= 1
            bits = generator.bit_generator.random_raw(np.shape(found) or None) & state["mask"]
            return bits & memory.all_ones if isinstance(found, int) else bits.astype(found.dtype)

        return changed

    for name in ("load", "load_many", "gather"):
        monkeypatch.setattr(Memory, name, restless(getattr(Memory, name)))


@pytest.mark.usefixtures("restless_input")
@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3", "x86-64-v4", "znver4"])
def test_host_histograms(cpu):
    for shape, dtype, prefix in [(17_000, "u1", None), (3000, "u2", 0), ((3, 40), "u2", 0)]:
        counts = tilehist.histogram(np.zeros(shape, dtype), 0, prefix, cpu=cpu, interpret=True)
        assert counts.max() <= np.atleast_1d(shape)[-1]


@pytest.mark.usefixtures("restless_input")
@pytest.mark.parametrize("target", ["scalar", "sve2"])
def test_radix_select_and_sort(target):
    x, options = np.zeros((2, 300), np.uint16), {"target": target, "interpret": True}
    assert tilehist.kth_value(x, 150, **options).shape == (2,)
    for indices in (tilehist.topk(x, 40, **options)[1], tilehist.argsort(x, **options)):
        assert indices.min() >= -1
        assert indices.max() < 300


@pytest.mark.usefixtures("restless_input")
@pytest.mark.parametrize(("cpu", "dtype"), [("x86-64-v3", "f8"), ("znver4", "u1")])
def test_host_selection_and_sorting(cpu, dtype):
    options = {"cpu": cpu, "interpret": True}
    for shape, k in [((9, 20), 3), ((2, 300), 1), ((3, 400), 4), ((1, 5200), 130)]:
        x = np.zeros(shape, dtype)
        assert tilehist.kth_value(x, k, **options).shape == shape[:1]
        for indices in (tilehist.topk(x, k, **options)[1], tilehist.argsort(x[:, :400], **options)):
            assert 0 <= indices.min() <= indices.max() < shape[1]


def call_while_a_thread_rewrites(seconds):
    """Call each function on each layout, for `seconds`. With none, call a few of them once."""
    import itertools
    import threading
    import time

    import numpy as np

    import tilehist

    calls = {
        "histogram": tilehist.histogram,
        "topk": lambda x: tilehist.topk(x, min(2048, x.shape[1] // 4)),
        "nanquantile": lambda x: tilehist.nanquantile(x, [0.1, 0.5, 0.99], axis=1),
        "bincount": lambda x: tilehist.bincount(x[:16].view((np.uint16, 2))[..., 1]),
        "kth_value": lambda x: tilehist.kth_value(x, x.shape[1] // 2),
        "argsort": lambda x: tilehist.argsort(x[:, : 1 << 17]),
        "median": lambda x: tilehist.median(x, axis=1),
        "nanmedian": lambda x: tilehist.nanmedian(x, axis=1),
        "quantile": lambda x: tilehist.quantile(x, np.linspace(0, 1, 9), axis=1),
    }
    noise = np.random.default_rng(0).standard_normal(1 << 21, np.float32)
    data, done = noise.copy(), threading.Event()
    layouts = [data.reshape(-1, cols)[: 1 + (1 << 18) // cols] for cols in (1 << 21, 4096, 64, 8)]
    if seconds:
        layouts += [data.reshape(256, -1).T[:1024], data.reshape(-1, 4)[: 1 << 16].T]
    else:
        calls = dict(itertools.islice(calls.items(), 4))
    for call, x in itertools.product(calls.values(), layouts):
        call(x)  # Compiling would have to share the GIL with the thread.

    def rewrite():
        holes = np.where(noise > -2, np.nan, noise)
        for values in itertools.cycle([1.0, noise, np.sort(noise), holes, noise.round()]):
            data[:] = values
            if done.is_set():
                return

    threading.Thread(target=rewrite, daemon=True).start()
    for name, call in calls.items():
        end = time.monotonic() + seconds
        for count, x in enumerate(itertools.cycle(layouts)):
            if count >= len(layouts) and time.monotonic() >= end:
                break
            call(x)
        print(name, count, flush=True)
    done.set()


def test_native_code_against_a_thread_that_rewrites_its_input(monkeypatch):
    seconds = float(os.environ.get("TILEHIST_REWRITING_SECONDS", 0))
    monkeypatch.setattr(processes, "HANG_SECONDS", processes.HANG_SECONDS + 10 * seconds)
    report = processes.in_new_process(
        call_while_a_thread_rewrites,
        seconds,
        TILEHIST_CACHE_DIR=os.environ["TILEHIST_CACHE_DIR"],  # Other tests need these kernels too.
        PYTHONWARNINGS="ignore::RuntimeWarning",  # As NumPy's, of rows that are all NaN.
    )
    print(report)
    assert "topk" in report
