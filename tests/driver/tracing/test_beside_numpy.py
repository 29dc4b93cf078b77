"""On `host`, `jit(f)` gives what `f` gives: results, exceptions, writes and side effects."""

import gc
import os
import warnings
import weakref
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tilehist
from tilehist.tracing.calls import LARGE

from support.processes import in_new_process
from support.reference import assert_same_answer

OFFSET = 1


@pytest.fixture(params=[1, LARGE // 2], ids=["small", "large"])
def x(request):
    return np.tile(np.uint8([1, 2, 3, 200]), request.param)


def outcome(function, arguments):
    arguments = [argument.copy() for argument in arguments]
    try:
        return function(*arguments), arguments
    except Exception as error:
        return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def agrees(function, *arguments):
    assert_same_answer(outcome(tilehist.jit(function), arguments), outcome(function, arguments))


def test_state_is_read_on_every_call(x, monkeypatch):
    table, cell = np.arange(256), [0]

    class Model:
        level = 2

        @tilehist.jit
        def count(self, x, default=table):
            return (x + OFFSET + cell[0] > self.level).sum() + default[x].sum()

    model = Model()
    for change in (
        lambda: monkeypatch.setitem(globals(), "OFFSET", 0),
        lambda: cell.insert(0, 5),
        lambda: table.fill(3),
        lambda: setattr(model, "level", 100),
    ):
        before = model.count(x)
        change()
        assert model.count(x) == Model.count.undecorated(model, x) != before


def test_side_effects_happen_on_every_call(x):
    rng, calls = np.random.default_rng(0), []
    jitted = tilehist.jit(lambda x: calls.append(1) or x + rng.integers(99, size=x.shape))
    assert (jitted(x) != jitted(x)).any()
    assert len(calls) == 2


def test_arguments_that_are_equal_are_not_confused(x):
    jitted = tilehist.jit(lambda x, keys: (x > 2) + next(iter(keys)))
    assert [jitted(x, {key: 0}).dtype for key in (1, True)] == [np.int64, bool]


def handles_its_own_errors(x):
    try:
        return np.sort(x[::-1])
    except ValueError:
        return x


def assigns_through_flat(x):
    y = x + 1
    y.flat = 0
    return y


def writes_to_its_argument(x):
    before = x * 2
    x[::2] = 9
    x += 1
    return before, x * 2


def writes_through_a_view(x):
    y = x + 1
    z = y * 2
    y.reshape(-1, 4)[:, 0] = 7
    return y, z


def writes_through_a_real_array(x):
    real, y = np.asarray(x), x + 1
    real[0] = 77
    return y, x + 1


def swaps_rows(x):
    rows = x.reshape(2, -1)
    rows[0], rows[1] = rows[1] + 1, rows[0]
    rows[1] = rows[0]


def fails_after_a_write(x):
    x[0] = 5
    return x[len(x)]


@pytest.mark.parametrize(
    "function",
    [
        handles_its_own_errors,
        assigns_through_flat,
        writes_to_its_argument,
        writes_through_a_view,
        writes_through_a_real_array,
        swaps_rows,
        fails_after_a_write,
        lambda x: x[:100][x],
        lambda x: np.bincount(x.astype(np.int8)),
        lambda x: np.bincount(x, minlength=4),
        lambda x: tilehist.histogram(x.astype(np.uint16), 0, prefix=999),
        lambda x: tilehist.topk(x, 1, lengths=-1),
        lambda x: (np.isscalar(x.sum()), hasattr(x, "mean"), isinstance(x + 1, np.ndarray)),
        lambda x: x.astype(">u2").view("u2"),
        lambda x: np.where(x > 3, np.nan, x).min(),
        lambda x: bytes(x.astype(np.int16)),
        lambda x: np.asarray(Image.fromarray((x + 1).reshape(2, -1))),
        lambda x: x.astype(complex).conj().sum(),
        lambda x: np.fft.rfft(x - x.mean()).real.argmax(),
    ],
)
def test_the_answer_is_the_functions_own(function, x):
    agrees(function, x)


def test_arguments_keep_their_own_meaning(x):
    with warnings.catch_warnings(action="ignore"):
        matrix = np.matrix(x[:4].reshape(2, 2))
        agrees(lambda m, x: (m * m, x + 1), matrix, x)
    agrees(lambda x: x.view("u2") + 1, x.astype(">u2"))
    first, second = pd.Series(x), pd.Series(x, index=np.arange(len(x))[::-1])
    assert tilehist.jit(lambda a, b: a - b)(first, second).equals(first - second)
    frame = pd.DataFrame({"a": x, "b": x // 2})
    assert tilehist.jit(lambda frame: frame.sum())(frame).equals(frame.sum())


def test_an_error_about_a_value_is_ours_and_numpys(x):
    with pytest.raises(ValueError, match="lengths") as caught:
        tilehist.jit(lambda x: tilehist.topk(x + 1, 1, lengths=-1))(x)
    assert isinstance(caught.value, tilehist.Error)


def as_opencv_does(x):
    if type(x) is not np.ndarray:
        raise TypeError("src is not a numpy array, neither a scalar")


@pytest.mark.filterwarnings("ignore:you are shuffling")
@pytest.mark.parametrize(
    "function",
    [np.ndarray.cumprod, np.random.shuffle, np.random.default_rng(0).shuffle, as_opencv_does],
)
def test_code_that_demands_a_real_array_fails_with_a_hint(function):
    x = np.arange(LARGE).reshape(-1, 4)
    with pytest.raises(TypeError, match=r"np\.asarray\(x\)"):
        tilehist.jit(lambda x: function(x))(x)
    assert (x.ravel() == np.arange(LARGE)).all()


@pytest.mark.parametrize("whole", [False, True])
def test_no_lock_is_held_while_the_function_runs(x, whole):
    def function(x):
        return x > int(tilehist.kth_value(da.arange(40, dtype=np.int8, chunks=9), 38))

    assert_same_answer(tilehist.jit(function, whole=whole)(x), function(x))


@pytest.mark.parametrize("whole", [False, True])
def test_no_arrays_contents_reach_the_disk(whole):
    secret = np.frombuffer(b"sixteen byte key", np.uint8)
    x = np.zeros((LARGE // 16, 16), np.uint8)
    found = tilehist.jit(lambda x: ((x ^ secret) >> 1).max(axis=1), whole=whole)(x)
    assert (found == secret.max() >> 1).all()
    kept = [
        path.read_bytes()
        for path in Path(os.environ["TILEHIST_CACHE_DIR"]).rglob("*")
        if path.is_file()
    ]
    assert kept
    assert not any(secret.tobytes() in file for file in kept)


def share_above(x, level):
    return np.bincount((x > level).ravel()) / x.size


def _tell_if_xdsl_is_needed(shape, level):
    import sys

    import numpy as np

    import tilehist

    x = np.ones(shape, np.float32)
    counts = tilehist.jit(lambda x: np.bincount((x > level).ravel()))(x)
    print(counts[1] == x.size, "xdsl" in sys.modules)


def test_a_warm_call_of_a_new_shape_and_threshold_does_not_import_xdsl(tmp_path):
    call = partial(in_new_process, _tell_if_xdsl_is_needed, TILEHIST_CACHE_DIR=str(tmp_path))
    assert [call((300, 300), 0.5), call((700, 190), 0.25)] == ["True True\n", "True False\n"]


def test_bytearray_takes_no_elements_for_bytes(x):
    jitted = tilehist.jit(lambda x: bytearray(x.astype(np.int16)))
    assert outcome(jitted, [x]) is TypeError or jitted(x) == x.astype(np.int16).tobytes()


def test_explain_tells_by_line_who_did_what():
    def function(x):
        shifted = x - 0.5
        counts = np.histogram(shifted, 10, (-1, 1))[0]
        return np.log(counts + 1), np.exp(x)

    x = np.linspace(0, 1, LARGE)
    call = tilehist.jit(function).explain(x)
    assert_same_answer(call.result, function(x))
    first = function.__code__.co_firstlineno
    told = {step.name: (step.place.line - first, step.by) for step in call.steps}
    assert [told[name] for name in ("np.subtract", "np.histogram", "np.log", "np.exp")] == [
        (1, "fused"),
        (2, "compiled"),
        (3, "NumPy"),
        (3, "NumPy"),
    ]
    assert "np.exp: we have no kernel for np.exp in float64" in str(call)
    assert all(step.seconds > 0 for step in call.steps if step.by != "fused")


def test_a_call_keeps_no_array_alive():
    x = np.ones(LARGE, np.float32)
    jitted = tilehist.jit(share_above)
    jitted(x, 0.5)
    gone = weakref.ref(x)
    gc.disable()
    try:
        jitted(x, 0.5)
        del x
        assert gone() is None
    finally:
        gc.enable()
