"""Programs on our own array functions, each beside its peer."""

import re
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
import report
from timing import OURS, Contender, race

import tilehist
from tilehist import source
from tilehist.passes.hist.hist_expand import ExpandHistSelectPass

Race = tuple[str, Contender, str, Contender]
"""A case, our way, the peer's name and the peer's way."""

RANDOM = np.random.default_rng(0)


def picture() -> np.ndarray:
    """1080p of smooth shades and a little noise, so that neighbours are alike, as in a photo."""
    y, x = np.mgrid[:1080, :1920]
    shades = 0.5 + 0.25 * np.sin(x / 170) * np.cos(y / 130) + 0.1 * np.sin((x + y) / 40)
    return ((shades + RANDOM.normal(0, 0.02, shades.shape)).clip(0, 1) * 255).astype(np.uint8)


def differences() -> Iterator[Race]:
    walk = RANDOM.normal(0, 30, (1, 1 << 22)).cumsum(axis=1).astype(np.int64).astype(np.int16)

    def wrapping(x):
        return (np.clip(x[:, 1:] - x[:, :-1], -128, 127) + 128).astype(np.uint8)

    def widened(x):
        wide = x.astype(np.int32)
        return (np.clip(wide[:, 1:] - wide[:, :-1], -128, 127) + 128).astype(np.uint8)

    for name, digits in (("in int16", wrapping), ("in int32", widened)):
        counted = tilehist.jit(
            lambda x, f=digits: tilehist.histogram(f(x), cumulative=False, threads=1)
        )

        def by_numpy(digits=digits):
            return np.bincount(digits(walk)[0], minlength=256)

        np.testing.assert_array_equal(counted(walk)[0], by_numpy())
        yield (
            f"Clipped differences of 4M int16, {name}",
            lambda f=counted: f(walk),
            "NumPy",
            by_numpy,
        )


def equalisation() -> Iterator[Race]:
    @tilehist.jit(threads=1)
    def equalize(image):
        cdf = tilehist.histogram(image).sum(axis=0, keepdims=True)
        table = (cdf * 255 // cdf[:, -1:]).astype(np.uint8)
        return np.take_along_axis(table, image, axis=1)

    image = picture()
    # OpenCV rounds where this truncates, and leaves out the darkest level's count.
    assert np.abs(equalize(image).astype(int) - cv2.equalizeHist(image)).max() <= 1
    for name, ours in (("under `jit`", equalize), ("by its `program`", equalize.program(image))):
        yield (
            f"Equalise 1080p, {name}",
            partial(ours, image),
            "OpenCV",
            partial(cv2.equalizeHist, image),
        )


def steps_of_topk() -> Iterator[Race]:
    scores = RANDOM.standard_normal((8, 131072)).astype(np.float16)
    module = tilehist.trace(lambda x: tilehist.topk(x, 2048, sorted=False), scores)
    whole = tilehist.compile(module)
    ExpandHistSelectPass().apply(source.new_context(), module)
    steps = tilehist.compile(module)
    np.testing.assert_array_equal(steps(scores)[1], whole(scores)[1])
    name = "Top 2,048 of 8x131072 f16, as its steps"
    yield name, lambda: steps(scores), "the whole op", lambda: whole(scores)


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    cv2.setNumThreads(1)
    for name, ours, peer, theirs in (*differences(), *equalisation(), *steps_of_topk()):
        if re.search(wanted, name):
            times = race({OURS: [ours], peer: [theirs]}, seconds=1)
            yield name, {who: 1e3 * time for who, time in times.items()}


def table(results: report.Results) -> str:
    return f"In milliseconds.\n\n{report.table(results, rates=False)}"
