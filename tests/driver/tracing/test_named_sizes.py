"""A function that is traced with named sizes serves for every shape."""

import numpy as np
import pytest

import tilehist
from tilehist import Spec

from support.engines import run
from support.reference import assert_same_bits

MATRIX = Spec(("rows", "cols"), np.int16)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[:, 1:] - x[:, :-1],
        lambda x: x[1:, : x.shape[1] // 2],
        lambda x: x.ravel().cumsum() + x.size,
        lambda x: np.concatenate([x, x[:, -2:]], axis=1).T,
        lambda x: x[:, None, :].max(axis=-1) * x.shape[0],
        lambda x: np.sort(x)[:, ::-1],
        lambda x: np.argsort(x, axis=0, kind="stable"),
        lambda x: np.argmax(x, axis=1),
        lambda x: np.median(x, axis=1),
        lambda x: np.percentile(x, 30),
        lambda x: np.searchsorted(np.sort(x[0]), x),
        lambda x: np.histogram(x / 3, 7, (-20, 20))[0],
        lambda x: np.cumsum(x / 7, axis=1),
    ],
)
def test_one_trace_serves_every_shape(function):
    text, rng = str(tilehist.trace(function, MATRIX)), np.random.default_rng(0)
    for shape in [(2, 2), (3, 9), (6, 4)]:
        x = rng.integers(-99, 99, shape, np.int16)
        assert_same_bits(run(text, [x], "tile")[0], np.atleast_2d(function(x)))


def test_the_names_are_the_kernels_parameters():
    def shifted(x, offsets):
        return x + offsets

    program = tilehist.jit(shifted, target="scalar").program(MATRIX, Spec("cols", np.int16))
    header = " ".join(program.emit("header").split())
    assert "const int16_t *x, int64_t rows, int64_t cols, const int16_t *offsets, int16_t" in header
    x = np.arange(6, dtype=np.int16).reshape(2, 3)
    assert_same_bits(program(x, x[0]), x + x[0])
    with pytest.raises(tilehist.Error, match="cols"):
        program(x, x[0, :2])


@pytest.mark.parametrize(
    "function",
    [lambda x: x if x.shape[0] > 2 else -x, lambda x: sum(x), lambda x: x + len(x)],
)
def test_python_cannot_depend_on_a_named_size(function):
    with pytest.raises(tilehist.Error, match="using a named size in `if`") as caught:
        tilehist.trace(function, MATRIX)
    assert str(caught.value).startswith(f"{__file__}:")


def test_a_size_too_small_for_the_function_is_refused_at_the_call():
    program = tilehist.jit(lambda x: x[:, 3], target="scalar").program(MATRIX)
    with pytest.raises(tilehist.Error, match="index 3 is out of bounds"):
        program(np.zeros((2, 3), np.int16))


@pytest.mark.parametrize(
    ("shape", "dtype", "message"),
    [
        (("rows", -1), np.uint8, "must not be negative"),
        (("two words",), np.uint8, "a plain one"),
        ((2.5,), np.uint8, "integer"),
        (("rows",), complex, "cannot hold"),
        (("rows",), "nonsense", "must be a NumPy type"),
    ],
)
def test_bad_specs(shape, dtype, message):
    with pytest.raises(tilehist.Error, match=message):
        Spec(shape, dtype)
