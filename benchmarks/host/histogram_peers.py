"""Each peer's ways to get the same cumulative histogram. The race keeps the fastest."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import ihist
import numba
import numpy as np
import torch
from timing import Array

Ways = list[Callable[[], Array]]

cv2.setNumThreads(1)
torch.set_num_threads(1)


def peers(x: Array, byte: int, prefix: int | None) -> dict[str, Ways]:
    """Cases here filter by at most one byte, so the two that matter are a uint16 in memory."""
    digits = x.view(np.uint8).reshape(*x.shape, x.itemsize)
    pairs = None if prefix is None else x.view(np.uint16).reshape(*x.shape, -1)
    return {
        "NumPy": _numpy(digits, pairs, byte, prefix),
        "numba 1": [partial(loop, x) for loop in _loops(byte, prefix, 1)],
        "numba 4": [partial(loop, x) for loop in _loops(byte, prefix, 4)],
        "OpenCV": _opencv(digits, pairs, byte, prefix),
        "ihist": _ihist(digits, pairs, byte, prefix),
        "PyTorch": _torch(digits, byte, prefix),
    }


def plain_reads(x: Array) -> list[Callable[[], object]]:
    words = x.reshape(-1).view(np.uint64)
    return [words.max, partial(_xor_all, words)]


@numba.njit(nogil=True)
def _xor_all(words: Array) -> int:
    total = np.uint64(0)
    for position in range(words.size):
        total ^= words[position]
    return total


def _by_row(count: Callable[[int], Array], rows: int) -> Callable[[], Array]:
    def run() -> Array:
        counts = np.empty((rows, 256), np.uint32)
        for row in range(rows):
            counts[row] = count(row)
        return counts.cumsum(axis=1, dtype=np.uint32)

    return run


def _numpy(digits: Array, pairs: Array | None, byte: int, prefix: int | None) -> Ways:
    rows = len(digits)

    def passing(bins: Array, above: Array) -> Array:
        return bins.reshape(-1) if prefix is None else bins[above[..., byte + 1] == prefix]

    def one_call() -> Array:
        bins = digits[..., byte] + 256 * np.arange(rows)[:, None]
        counts = np.bincount(passing(bins, digits), minlength=256 * rows)
        return counts.reshape(rows, 256).cumsum(axis=1, dtype=np.uint32)

    def masked(row: int) -> Array:
        return np.bincount(passing(digits[row, :, byte], digits[row]), minlength=256)

    def all_pairs(row: int) -> Array:
        return np.bincount(pairs[row, :, -1], minlength=65536).reshape(256, 256)[prefix]

    wide = [_by_row(all_pairs, rows)] if pairs is not None and rows == 1 else []
    return [one_call, _by_row(masked, rows), *wide]


@cache
def _loops(byte: int, prefix: int | None, tables: int) -> list[Callable[..., Array]]:
    """
    Loops with the shift and the prefix compiled in. A filter comes branch-free, and also with a
    branch. One table comes unrolled by four, and also as the plainest loop.
    """
    shift, filtered, above = np.uint32(8 * byte), prefix is not None, np.uint32(prefix or 0)

    @numba.njit(inline="always")
    def branch_free(counts: Array, start: int, value: int) -> None:
        digit = np.uint32(value) >> shift
        if filtered:
            digit = min(np.uint32(digit ^ np.uint32(above << 8)), np.uint32(256))
        counts[np.uint64(start) + np.uint64(digit)] += np.uint32(1)

    @numba.njit(inline="always")
    def branching(counts: Array, start: int, value: int) -> None:
        digit = np.uint32(value) >> shift
        if digit >> 8 == above:
            counts[np.uint64(start) + np.uint64(digit & 255)] += np.uint32(1)

    def compiled(count: Callable[..., None], unrolled: int) -> Callable[..., Array]:
        @numba.njit(nogil=True)
        def histogram(x: Array) -> Array:
            out = np.empty((x.shape[0], 256), np.uint32)
            counts = np.empty(tables * 272, np.uint32)
            whole = x.shape[1] // unrolled
            for row in range(x.shape[0]):
                values = x[row]
                counts[:] = 0
                for group in range(whole):
                    for lane in range(unrolled):
                        value = values[np.uint64(unrolled * group + lane)]
                        count(counts, lane % tables * 272, value)
                for position in range(unrolled * whole, values.size):
                    count(counts, 0, values[position])
                total = np.uint32(0)
                for bin in range(256):
                    for table in range(tables):
                        total += counts[table * 272 + bin]
                    out[row, bin] = total
            return out

        return histogram

    counters = [branch_free, branching] if filtered else [branch_free]
    return [compiled(count, unrolled) for count in counters for unrolled in {tables, 4}]


def _opencv(digits: Array, pairs: Array | None, byte: int, prefix: int | None) -> Ways:
    def channel(row: int) -> Array:
        mask = None if prefix is None else (digits[row, None, :, byte + 1] == prefix).view(np.uint8)
        return cv2.calcHist([digits[row, None]], [byte], mask, [256], [0, 256]).ravel()

    def bin_range(row: int) -> Array:
        limits = [256 * prefix, 256 * prefix + 256]
        return cv2.calcHist([pairs[row, None]], [pairs.shape[2] - 1], None, [256], limits).ravel()

    return [
        _by_row(way, len(digits)) for way in ([channel] if pairs is None else [channel, bin_range])
    ]


def _ihist(digits: Array, pairs: Array | None, byte: int, prefix: int | None) -> Ways:
    def mask(row: int) -> Array | None:
        return None if prefix is None else (digits[row, None, :, byte + 1] == prefix).view(np.uint8)

    def component(row: int) -> Array:
        image = digits[row, None]
        return ihist.histogram(image, mask=mask(row), components=[byte], parallel=False).ravel()

    def plane(row: int) -> Array:
        return ihist.histogram(digits[row, None, :, byte], mask=mask(row), parallel=False)

    def all_pairs(row: int) -> Array:
        counts = ihist.histogram(pairs[row, None, :, -1], parallel=False)
        return counts.reshape(256, 256)[prefix]

    wide = [all_pairs] if pairs is not None and len(digits) == 1 else []
    return [_by_row(way, len(digits)) for way in (component, plane, *wide)]


def _torch(digits: Array, byte: int, prefix: int | None) -> Ways:
    tensor, rows = torch.from_numpy(digits), len(digits)

    def passing(bins: torch.Tensor, above: torch.Tensor) -> torch.Tensor:
        return bins.reshape(-1) if prefix is None else bins[above[..., byte + 1] == prefix]

    def one_call() -> Array:
        bins = tensor[..., byte] + 256 * torch.arange(rows, dtype=torch.int32)[:, None]
        counts = torch.bincount(passing(bins, tensor), minlength=256 * rows)
        return counts.reshape(rows, 256).cumsum(1).numpy()

    def one_row(row: int) -> Array:
        return torch.bincount(passing(tensor[row, :, byte], tensor[row]), minlength=256).numpy()

    return [one_call, _by_row(one_row, rows)]
