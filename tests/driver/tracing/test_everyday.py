"""Functions as people write them give NumPy's answers under `jit`, on small and large arrays."""

import numpy as np
import pytest

import tilehist
from tilehist.tracing.deferral import Deferral

from support import everyday
from support.reference import assert_same_answer


@pytest.mark.parametrize("function", everyday.FUNCTIONS)
def test_everyday_function(function, monkeypatch):
    close = Deferral.close

    def closing(recorder, returned):
        """A step that is computed for nobody would cost the speed, and change no answer."""
        monkeypatch.setattr(recorder, "_compute_readers_of", lambda _: None)
        returned = close(recorder, returned)
        assert not recorder._pending
        return returned

    monkeypatch.setattr(Deferral, "close", closing)
    for scale in (1, 70):
        inputs = everyday.inputs_for(function, scale)
        assert_same_answer(tilehist.jit(function)(*inputs), function(*inputs))


def triangle_threshold(image):
    counts = np.bincount(image.reshape(-1), minlength=256)
    peak, last = counts.argmax(), np.flatnonzero(counts)[-1]
    line = np.linspace(counts[peak], 0, last - peak + 1)
    return image > peak + np.argmax(line - counts[peak : last + 1])


def match_histograms(image):
    _, inverse, counts = np.unique(image.ravel(), return_inverse=True, return_counts=True)
    return np.interp(np.cumsum(counts) / image.size, [0, 1], [0, 255])[inverse].reshape(image.shape)


def sigma_clip(image):
    values = image.ravel()
    for _ in range(2):
        values = values[np.abs(values - np.median(values)) <= 2 * values.std()]
    return values.size, values.std()


def binarize_in_place(image):
    result = image.copy()
    level = np.quantile(result, 0.5)
    result[result < level] = 0
    result[result >= level] = 255
    return result


def cooccurrence(image):
    levels = image // 32
    matrix = np.zeros((8, 8), int)
    np.add.at(matrix, (levels[:, :-1], levels[:, 1:]), 1)
    return matrix + matrix.T


def channel_histograms(image):
    rgb = np.dstack([image, 255 - image, image >> 1])
    return {name: np.histogram(rgb[..., at], bins=8)[0] for at, name in enumerate("rgb")}


def gini(image):
    ordered = np.sort(image, axis=None).astype(np.int64)
    ranks = np.arange(1, ordered.size + 1)
    return ((2 * ranks - ordered.size - 1) * ordered).sum() / (ordered.size * ordered.sum())


def deciles(image):
    edges = np.percentile(image, np.arange(10, 100, 10))
    return np.digitize(image, edges).astype("u1")


def nearest_five(image):
    distances = np.abs(image.astype(np.int16) - 100) * 512 + np.arange(image.shape[1])
    nearest = np.argpartition(distances, 5, axis=1)[:, :5]
    return np.sort(np.take_along_axis(distances, nearest, 1), 1)


def run_lengths(image):
    bright = image.ravel() > 110
    changes = np.flatnonzero(bright[1:] != bright[:-1])
    return np.bincount(np.diff(changes)).tolist()


@pytest.mark.parametrize(
    "function",
    [
        *(triangle_threshold, match_histograms, sigma_clip, binarize_in_place, cooccurrence),
        *(channel_histograms, gini, deciles, nearest_five, run_lengths),
    ],
)
def test_another_idiom(function):
    (image,) = everyday.inputs_for(everyday.otsu, 40)
    assert_same_answer(tilehist.jit(function)(image), function(image))
