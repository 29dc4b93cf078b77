"""What cannot be a part of a whole program is refused by name, at its line."""

import inspect
import math
import traceback

import numpy as np
import pytest

import tilehist

X = np.arange(12, dtype=np.uint8).reshape(3, 4)
TABLE = np.arange(256)


def changes_its_argument(x):
    x += 1  # <-
    return x


def changes_a_slice_of_its_argument(x):
    row = x[0].view(np.int8)
    row += 1  # <-
    return row


def reads_after_a_slice_changed(x):
    a = x + 1
    row = a[0]
    row += 1
    return a * 2  # <-


def reads_a_slice_after_a_change(x):
    a = x + 1
    row = a.astype(np.uint8, copy=False).T[0]
    a += 1
    return row * 2  # <-


def changes_a_constant(x):
    total = np.zeros((3, 4), np.uint8)
    total += x  # <-
    return total


def assigns(x):
    a = x.copy()
    a[:, 0] = 0  # <-
    return a


def widens_in_place(x):
    a = x.copy()
    a += x.view(np.int8)  # <-
    return a


def catches_the_refusal(x):
    try:
        return np.exp(x)  # <-
    except Exception:
        return x


REFUSED = [
    (changes_its_argument, "changing an argument in place"),
    (changes_a_slice_of_its_argument, "changing an argument in place"),
    (reads_after_a_slice_changed, "changed in place"),
    (reads_a_slice_after_a_change, "changed in place"),
    (changes_a_constant, "changing a NumPy array in place"),
    (assigns, "assigning to a part of a tile"),
    (widens_in_place, "Cannot cast ufunc 'add' output"),
    (catches_the_refusal, "np.exp in float16"),
    (lambda x: np.log(x / 2), "np.log in float64 cannot be traced; we cannot give NumPy's bits"),
    (lambda x: (x / 2).sum(), "np.sum in float64 cannot be traced; NumPy adds floats pairwise"),
    (lambda x: np.unique(x), "its shape would depend on values"),
    (lambda x: np.nonzero(x), "its shape would depend on values"),
    (lambda x: x.astype(np.complex64), "an array of type complex64"),
    (lambda x: x.astype(">u2"), "an array of type >u2"),
    (lambda x: x == None, "an operand of type NoneType"),  # noqa: E711
    (lambda x: x if x.sum() > 3 else -x, "the condition of if"),
    (lambda x: x[:, : x.max()], "using a tile as a Python number"),
    (lambda x: math.sqrt(x[0, 0]), "using a tile as a Python number"),
    (lambda x: tilehist.topk(x, x[0, 0]), "using a tile as a Python number"),
    (lambda x: f"{x[0, 0]:d}", "using a tile as a Python number"),
    (lambda x: np.asarray(x), "np.asarray"),
    (lambda x: TABLE[x], "use np.take_along_axis"),
    (lambda x: np.linalg.norm(x), "np.linalg.norm cannot"),
    (lambda x: x**3, "np.power in uint8 cannot"),
    (lambda x: x @ x.T, "np.matmul cannot"),
    (lambda x: np.add.outer(x, x), "np.add.outer cannot"),
    (lambda x: np.add(x, 1, where=x > 1), "'where'"),
    (lambda x: x.sum(initial=1), "'initial'"),
    (lambda x: np.where(x), "this call of np.where"),
    (lambda x: tilehist.bincount(x), "bincount without minlength"),
    (lambda x: tilehist.topk(x, 5), "k is 5, but a row has only 4"),
    (lambda x: tilehist.topk(x, 1, lengths=x), "lengths has shape (3, 4)"),
    (lambda x: tilehist.topk(x, 1, lengths=5), "lengths must be from 0 to 4, found 5"),
    (lambda x: tilehist.topk(x, 1, larges=False), "unexpected keyword 'larges'"),
    (lambda x: x[x > 1], "indexing with a mask"),
    (lambda x: x[3], "index 3 is out of bounds"),
    (lambda x: x.view(np.uint16), "viewing uint8 as uint16"),
    (lambda x: x + 256, "256 out of bounds for uint8"),
    (lambda x: x + x[:, :3], "could not be broadcast"),
    (lambda x: x[:, :0].max(axis=1), "zero-size array"),
    (lambda x: x.sum(axis=2), "axis 2 is out of bounds"),
]


@pytest.mark.parametrize(("function", "message"), REFUSED)
def test_refusal(function, message):
    with pytest.raises(tilehist.Error) as caught:
        tilehist.jit(function, whole=True)(X)
    lines, first = inspect.getsourcelines(function)
    marked = next((at for at, line in enumerate(lines) if "# <-" in line), 0)
    assert message in caught.value.message
    assert str(caught.value).startswith(f"{__file__}:{first + marked}:")
    assert lines[marked] in str(caught.value)
    assert len(traceback.extract_tb(caught.value.__traceback__)) == 2  # This test, and the call.


def test_the_caret_is_under_the_expression():
    with pytest.raises(tilehist.Error) as caught:
        tilehist.trace(lambda é: (é + 1, é**3), X)
    _, line, caret = str(caught.value).splitlines()
    assert line[caret.index("^") :].startswith("é**3")


def test_a_tile_that_outlives_its_trace():
    kept = []
    tilehist.trace(lambda x: kept.append(x) or x, X)
    for use in (lambda: kept[0] + 1, lambda: tilehist.trace(lambda x: x + kept[0], X)):
        with pytest.raises(tilehist.Error, match="no value outside the call"):
            use()


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (np.zeros(2, complex), "image has elements of type complex128"),
        (np.ma.masked_equal(X, 3), "the MaskedArray in image, which has a meaning of its own"),
        (object(), "there is no array in the result"),
    ],
)
def test_bad_arguments(argument, message):
    with pytest.raises(tilehist.Error, match=message):
        tilehist.trace(lambda image: image, argument)


def test_bad_options_are_refused_at_once():
    for options, message in [({"target": "z80"}, "z80"), ({"taget": "host"}, "taget")]:
        with pytest.raises(tilehist.Error, match=message):
            tilehist.jit(**options)
    with pytest.raises(tilehist.Error, match="name an option"):
        tilehist.jit("sve2")


def test_the_users_own_exceptions_pass_unchanged():
    with pytest.raises(KeyError):
        tilehist.jit(lambda x: {}["missing"], whole=True)(X)
