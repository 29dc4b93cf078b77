"""Arrays whose rows are not contiguous, beside the peers for each, in milliseconds."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

import bottleneck
import cv2
import ihist
import numba
import numpy as np
import torch
from histogram_peers import peers
from matplotlib.cbook import get_sample_data
from timing import Array, Contender, race

import tilehist

Contenders = tuple[Callable[..., object], dict[str, list[Contender]]]
"""Our call, which still takes options, and each peer's formulations."""


def cases() -> dict[str, Callable[[], Contenders]]:
    rng = np.random.default_rng(0)

    def uniform(*shape: int) -> Array:
        return rng.integers(0, 256, shape, np.uint8)

    def normal(*shape: int) -> Array:
        return rng.standard_normal(shape, np.float32)

    return {
        "histogram per channel, 1080x1920x3 uniform": lambda: _channels(uniform(1080, 1920, 3)),
        "histogram per channel, 1080x1920x3 photo": lambda: _channels(_photo()),
        "histogram of one channel, 1080x1920x3 photo": lambda: _channels(_photo(), (1,)),
        "histogram, axis=None, 2048x2048 u8 transposed": lambda: _whole(uniform(2048, 2048).T),
        "histogram, axis=0, 2048x2048 u8": lambda: _columns(uniform(2048, 2048)),
        "median, axis=0, 9x262000 f32": lambda: _median(normal(9, 262_000)),
        "median, axis=0, 64x65536 f32": lambda: _median(normal(64, 65536)),
        "median, axis=0, 2048x2048 f32": lambda: _median(normal(2048, 2048)),
        "median, axis=0, 25x480x640 u8": lambda: _median(uniform(25, 480, 640)),
        "median as NumPy's, axis=0, 10x262000 f32": lambda: _mean_of_middles(normal(10, 262_000)),
        "top-k, axis=0, 2048x2048 f32, k=8": lambda: _top(normal(2048, 2048), 8),
    }


def _photo() -> Array:
    """Matplotlib's sample portrait, enlarged."""
    return cv2.resize(cv2.imread(str(get_sample_data("grace_hopper.jpg", False))), (1920, 1080))


@numba.njit(nogil=True)
def _count_columns(matrix: Array) -> Array:
    counts = np.zeros((matrix.shape[1], 256), np.uint32)
    for first in range(0, matrix.shape[1], 32):  # As many tables as the L1 cache holds.
        for row in range(matrix.shape[0]):
            for col in range(np.uint64(first), np.uint64(min(first + 32, matrix.shape[1]))):
                counts[col, matrix[row, col]] += np.uint32(1)
    return counts


@cache
def _pixel_counter(first: int, channels: int) -> Callable[[Array], Array]:
    """The channels are compiled in. Neighbouring pixels have tables of their own."""

    @numba.njit(nogil=True)
    def count(flat: Array) -> Array:
        counts = np.zeros((2, channels, 272), np.uint32)
        for pair in range(flat.size // 6):
            for half in range(2):
                for number in range(channels):
                    value = flat[np.uint64(6 * pair + 3 * half + first + number)]
                    counts[half, number, value] += np.uint32(1)
        return (counts[0] + counts[1])[:, :256]

    return count


@numba.njit(nogil=True)
def _rank_by_exchanges(x: Array, rank: int) -> Array:
    """Batcher's odd-even merge sort down a strip of columns, with vector loops. No NaNs."""
    rows, width = len(x), 256
    out, strip = np.empty(x.shape[1], x.dtype), np.zeros((rows, width), x.dtype)
    for first in range(0, x.shape[1], width):
        count, run = min(width, x.shape[1] - first), 1
        for row in range(rows):
            line = x[row, first:]
            for col in range(count):
                strip[row, col] = line[col]
        while run < rows:
            gap = run
            while gap:
                for start in range(gap % run, rows - gap, 2 * gap):
                    for low in range(start, min(start + gap, rows - gap)):
                        if low // (2 * run) == (low + gap) // (2 * run):
                            above, below = strip[low], strip[low + gap]
                            for col in range(width):
                                one, other = above[col], below[col]
                                above[col], below[col] = min(one, other), max(one, other)
                gap //= 2
            run *= 2
        for col in range(count):
            out[first + col] = strip[rank, col]
    return out


def _channels(image: Array, wanted: tuple[int, ...] = (0, 1, 2)) -> Contenders:
    pixels = image.reshape(-1, 3)[:, wanted[0] : wanted[-1] + 1]

    def opencv() -> Array:
        return np.array([cv2.calcHist([image], [c], None, [256], [0, 256]).ravel() for c in wanted])

    ways = {
        "NumPy": lambda: np.array([np.bincount(plane, minlength=256) for plane in pixels.T]),
        "numba": partial(_pixel_counter(wanted[0], len(wanted)), image.reshape(-1)),
        "OpenCV": opencv,
        "ihist": partial(ihist.histogram, image, components=list(wanted), parallel=False),
    }
    ours = partial(tilehist.histogram, pixels.T, cumulative=False)
    return ours, {name: [way] for name, way in ways.items()}


def _whole(x: Array) -> Contenders:
    """The order does not matter, so every peer is given the memory as it lies."""
    flat = x.T.reshape(1, -1)
    ways = peers(flat, 0, None)
    ways["numba"] = ways.pop("numba 1") + ways.pop("numba 4")
    ways["contiguous"] = [partial(tilehist.histogram, flat, threads=1)]
    return lambda **options: tilehist.histogram(x, axis=None, **options)[None], ways


def _columns(x: Array) -> Contenders:
    def numpy() -> Array:
        bins = x + 256 * np.arange(x.shape[1])
        return np.bincount(bins.ravel(), minlength=256 * x.shape[1]).reshape(-1, 256).T

    ours = partial(tilehist.histogram, x, axis=0, cumulative=False)
    return ours, {"NumPy": [numpy], "numba": [lambda: _count_columns(x).T]}


def _median(x: Array) -> Contenders:
    """The lower of the two middle elements, as PyTorch's `median` gives it."""
    middle, tensor = (len(x) - 1) // 2, torch.from_numpy(x)
    ways = {
        "NumPy": [lambda: np.partition(x, middle, axis=0)[middle], lambda: np.sort(x, 0)[middle]],
        "numba": [lambda: _rank_by_exchanges(x.reshape(len(x), -1), middle).reshape(x.shape[1:])],
        "PyTorch": [lambda: tensor.median(dim=0).values],
    }
    return partial(tilehist.kth_value, x, middle + 1, axis=0), ways


def _mean_of_middles(x: Array) -> Contenders:
    def by_sorting() -> Array:
        return np.sort(x, axis=0)[len(x) // 2 - 1 : len(x) // 2 + 1].mean(axis=0)

    return partial(tilehist.median, x, axis=0), {
        "NumPy": [partial(np.median, x, axis=0), by_sorting],
        "bottleneck": [partial(bottleneck.median, x, axis=0)],
    }


def _top(x: Array, k: int) -> Contenders:
    def numpy() -> Array:
        best = np.take_along_axis(x, np.argpartition(x, -k, axis=0)[-k:], axis=0)
        return np.sort(best, axis=0)[::-1]

    ways = {"NumPy": [numpy], "PyTorch": [lambda: torch.from_numpy(x).topk(k, dim=0).values]}
    return lambda **options: tilehist.topk(x, k, axis=0, **options).values, ways


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    for case, make in cases().items():
        if not re.search(wanted, case):
            continue
        ours, ways = make()
        entries = {name: [partial(ours, threads=1, cpu=cpu)] for name, cpu in cpus.items()} | ways
        expected = ways["NumPy"][0]()
        for name, formulations in entries.items():
            for way in formulations:
                np.testing.assert_array_equal(way(), expected, f"{name}, {case}")
        yield case, {name: 1e3 * seconds for name, seconds in race(entries).items()}
