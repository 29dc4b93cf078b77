"""Quantiles and `bincount` of long arrays beside their peers, in milliseconds."""

import re
from collections.abc import Iterator
from functools import partial

import cv2
import ihist
import numba
import numpy as np
from report import Row
from timing import Array, race

import tilehist

_QUANTILES = {
    "1 quantile": [0.5],
    "5 quantiles": [0.01, 0.25, 0.5, 0.75, 0.99],
    "99 quantiles": np.arange(1, 100) / 100,
}


@numba.njit(nogil=True)
def _count(pixels: Array, bins: int) -> Array:
    """It trusts that every pixel has a bin."""
    counts = np.zeros(bins, np.uint32)
    for pixel in pixels:
        counts[pixel] += np.uint32(1)
    return counts


def _cases() -> Iterator[tuple[str, partial, dict[str, partial]]]:
    """The first peer gives the result. `np.sort` does less."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal(1 << 22, np.float32)
    for name, q in _QUANTILES.items():
        peers = {"NumPy": partial(np.quantile, x, q), "np.sort": partial(np.sort, x)}
        if len(q) == 1:
            peers["np.partition"] = partial(np.partition, x, len(x) // 2)
        yield f"{name} of 4M f32", partial(tilehist.quantile, x, q), peers
    for bits in (12, 16):
        bins = 1 << bits
        for kind, pixels in {
            "uniform": rng.integers(0, bins, (1080, 1920)),
            "bell-shaped": rng.normal(bins / 2, bins / 16, (1080, 1920)).clip(0, bins - 1),
            "flat": np.full((1080, 1920), bins - 1),
        }.items():
            image = pixels.astype(np.uint16)
            peers = {
                "NumPy": partial(np.bincount, image.ravel(), minlength=bins),
                "OpenCV": partial(cv2.calcHist, [image], [0], None, [bins], [0, bins]),
                "ihist": partial(ihist.histogram, image, bits=bits, parallel=False),
                "numba": partial(_count, image.ravel(), bins),
            }
            ours = partial(tilehist.bincount, image, minlength=bins, axis=None)
            yield f"bincount, {kind} {bits}-bit 1080p", ours, peers


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, Row]]:
    cv2.setNumThreads(1)
    for name, ours, peers in _cases():
        if not re.search(wanted, name):
            continue
        entries = {who: partial(ours, threads=1, cpu=cpu) for who, cpu in cpus.items()} | peers
        expected = peers["NumPy"]()
        for who, call in entries.items():
            if not who.startswith("np."):
                np.testing.assert_array_equal(call().ravel(), expected, f"{who}, {name}")
        seconds = race({who: [call] for who, call in entries.items()})
        yield name, {who: 1e3 * time for who, time in seconds.items()}
