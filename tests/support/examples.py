"""The six programs of examples/programs, each with inputs and its answer in plain NumPy."""

import runpy
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16

import tilehist

from support.cases import crowded
from support.engines import run
from support.reference import assert_same_bits

FOLDER = Path(__file__).parents[2] / "examples" / "programs"
FORMS = ("python", "ir")


def causal_topk(rng, cols):
    k = min(2048, cols // 3)
    scores = rng.normal(size=(3, cols)).astype(bfloat16)
    positions = np.array([[k // 2], [2 * k], [cols - 1]], np.int32)
    values, indices = np.zeros((3, k), bfloat16), np.full((3, k), -1, np.int32)
    for row, (position,) in enumerate(positions):
        visible = scores[row, : position + 1].astype(np.float32)
        best = np.sort(np.argsort(-visible, kind="stable")[:k])
        values[row, : len(best)], indices[row, : len(best)] = scores[row, best], best
    return [scores, positions, k], [values, indices]


def radix_sort(rng, cols):
    keys, payload = crowded(rng, (2, cols), np.uint32), rng.random((2, cols), np.float32)
    order = np.argsort(keys, kind="stable")
    return [keys, payload], [np.sort(keys), np.take_along_axis(payload, order, 1)]


def stream_counts(rng, cols):
    earlier, chunk = rng.integers(0, 200, 99), rng.integers(0, 90, (1, cols), np.uint8)
    whole = np.append(earlier, chunk)
    before, after = (np.bincount(x, minlength=256).astype(np.uint64) for x in (earlier, whole))
    largest = [np.array([[x.max()]], np.uint64) for x in (whole, after)]
    return [before[None], chunk], [after[None], *largest]


def route_tokens(rng, cols):
    experts = np.append(rng.integers(0, 384, cols - 3), [383, 0, 383]).astype(np.int32)
    offsets = np.searchsorted(np.sort(experts), np.arange(384))
    answers = np.bincount(experts), offsets, np.argsort(experts, kind="stable")
    return [experts[None]], [answer[None].astype(np.int32) for answer in answers]


def equalize(rng, cols):
    image = rng.binomial(255, 0.4, (3, cols)).astype(np.uint8)
    cdf = np.bincount(image.ravel()).cumsum()
    return [image], [(cdf * 255 // image.size).astype(np.uint8)[image]]


def four_pass_select(rng, cols):
    keys, k = crowded(rng, (1, cols), np.uint32), cols // 2
    return [keys, k], [np.sort(keys)[:, k - 1 : k]]


EXAMPLES = {
    case.__name__: case
    for case in (causal_topk, radix_sort, stream_counts, route_tokens, equalize, four_pass_select)
}


def function_of(name):
    """The example's jitted function."""
    return runpy.run_path(str(FOLDER / f"{name}.py"))[name]


def example(name, form, cols=70):
    """The example's IR, traced or as it is written; the IR's inputs; and the right results."""
    inputs, expected = EXAMPLES[name](np.random.default_rng(0), cols)
    if form == "ir":
        return (FOLDER / f"{name}.mlir").read_text(), inputs, expected
    arrays = [x for x in inputs if isinstance(x, np.ndarray)]
    return str(tilehist.trace(function_of(name), *inputs)), arrays, expected


def check_example(name, form, target, cols=70, **options):
    text, inputs, expected = example(name, form, cols)
    for found, wanted in zip(run(text, inputs, target, **options), expected, strict=True):
        assert_same_bits(found, wanted)
