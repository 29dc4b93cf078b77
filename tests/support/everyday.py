"""
Fourteen everyday tasks in plain NumPy, with inputs for them. Nothing here knows of tilehist.

At scale 1 an input has about 4,000 elements, and at scale 1000 about four million.
"""

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np

Random = np.random.Generator


def equalize(image: Any) -> Any:
    running = np.histogram(image.flatten(), 256, (0, 256))[0].cumsum()
    low, high = running.min(), running.max()
    table = ((running - low) * 255 / (high - low)).astype(np.uint8)
    return table[image]


def otsu(image: Any) -> Any:
    counts, edges = np.histogram(image.ravel(), 256)
    levels = (edges[1:] + edges[:-1]) / 2
    below, mass = np.cumsum(counts)[:-1], np.cumsum(counts * levels)
    above = counts.sum() - below
    gap = mass[:-1] / below - (mass[-1] - mass[:-1]) / above
    return levels[np.argmax(below * above * gap**2)]


def contrast_stretch(image: Any) -> Any:
    dark, bright = np.percentile(image, [2, 98])
    unit = np.clip((image - dark) / (bright - dark), 0, 1)
    return (255 * unit).astype(np.uint8)


def entropy(image: Any) -> Any:
    counts = np.bincount(image.ravel(), minlength=256)
    shares = counts[counts > 0] / image.size
    return -(shares * np.log2(shares)).sum()


def mutual_information(first: Any, second: Any) -> Any:
    shares = np.histogram2d(first.ravel(), second.ravel(), 32)[0] / first.size
    independent = shares.sum(1).reshape(-1, 1) * shares.sum(0)
    seen = shares != 0
    return (shares[seen] * np.log(shares[seen] / independent[seen])).sum()


def mean_iou(labels: Any, guesses: Any) -> Any:
    classes = 19
    known = (labels >= 0) & (labels < classes)
    pairs = labels[known].astype(np.int64) * classes + guesses[known]
    confusion = np.bincount(pairs, minlength=classes * classes).reshape(classes, classes)
    hits = np.diag(confusion)
    return confusion, np.nanmean(hits / (confusion.sum(0) + confusion.sum(1) - hits))


def ks_statistic(first: Any, second: Any) -> Any:
    first, second = np.sort(first), np.sort(second)
    pooled = np.concatenate((first, second))
    lead = np.searchsorted(first, pooled, side="right") / first.size
    lag = np.searchsorted(second, pooled, side="right") / second.size
    return np.abs(lead - lag).max()


def top_k_softmax(logits: Any) -> Any:
    warmed = logits / 0.8
    cut = np.partition(warmed, -50, axis=-1)[:, -50, None]
    kept = np.where(warmed < cut, -np.inf, warmed)
    odds = np.exp(kept - kept.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def route_to_experts(gates: Any) -> Any:
    chosen = np.argsort(-gates, axis=1)[:, :2].ravel()
    loads = np.bincount(chosen, minlength=gates.shape[1])
    return loads, np.cumsum(loads) - loads, np.argsort(chosen, kind="stable") // 2


def prune(weights: Any) -> Any:
    cut = np.percentile(np.abs(weights), 90)
    return weights * (np.abs(weights) > cut)


def median_of_frames(frames: Any) -> Any:
    return np.nanmedian(frames, axis=0)


def histogram_with_errors(events: Any, weights: Any) -> Any:
    sums = np.histogram(events, 50, (-4, 4), weights=weights)[0]
    squares = np.histogram(events, 50, (-4, 4), weights=weights**2)[0]
    return sums, np.sqrt(squares)


def group_means(groups: Any, values: Any) -> Any:
    sizes = np.bincount(groups, minlength=100)
    return np.bincount(groups, values, 100) / np.maximum(sizes, 1)


def most_common(tokens: Any) -> Any:
    distinct, counts = np.unique(tokens, return_counts=True)
    leaders = np.argsort(-counts, kind="stable")[:10]
    return distinct[leaders], counts[leaders]


def _photo(random: Random, size: int) -> Any:
    return random.normal(110, 30, [isqrt(size)] * 2).clip(0, 255).astype(np.uint8)


def _two_photos(random: Random, size: int) -> Any:
    first = _photo(random, size)
    return first, first // 2 + _photo(random, size) // 2


def _labels_and_guesses(random: Random, size: int) -> Any:
    shape = [isqrt(size)] * 2
    labels = random.integers(19, size=shape, dtype=np.uint8)
    guesses = np.where(random.random(shape) < 0.8, labels, random.integers(19, size=shape))
    return np.where(random.random(shape) < 0.05, np.uint8(255), labels), guesses


def _frames_with_gaps(random: Random, size: int) -> Any:
    frames = _normal(random, 9, isqrt(size), isqrt(size))
    later = frames[1:]
    later[random.random(later.shape, np.float32) < 0.03] = np.nan
    return (frames,)


def _normal(random: Random, *shape: int) -> Any:
    return random.standard_normal(shape, np.float32)


_INPUTS: dict[Callable[..., Any], Callable[[Random, int], Any]] = {
    **dict.fromkeys([equalize, otsu, contrast_stretch, entropy], lambda r, n: (_photo(r, n),)),
    mutual_information: _two_photos,
    mean_iou: _labels_and_guesses,
    ks_statistic: lambda r, n: (r.normal(0, 1, n), r.normal(0.1, 1, n // 2)),
    top_k_softmax: lambda r, n: (_normal(r, 4, n),),
    route_to_experts: lambda r, n: (_normal(r, n // 8, 64),),
    prune: lambda r, n: (_normal(r, isqrt(n), isqrt(n)),),
    median_of_frames: _frames_with_gaps,
    histogram_with_errors: lambda r, n: (r.normal(0, 1, n), r.random(n)),
    group_means: lambda r, n: (r.integers(100, size=n), r.normal(0, 1, n)),
    most_common: lambda r, n: (r.zipf(1.3, n) % 50_000,),
}
FUNCTIONS = list(_INPUTS)


def inputs_for(function: Callable[..., Any], scale: int) -> tuple[Any, ...]:
    return _INPUTS[function](np.random.default_rng(0), 4096 * scale)
