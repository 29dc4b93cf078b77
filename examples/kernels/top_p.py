"""Nucleus sampling: keep the likeliest tokens of each row until their probabilities reach p."""

import numpy as np

from tilehist import Spec

SPECS = Spec(("batch", "vocabulary"), np.float32), Spec(("batch", 1), np.float32)


def top_p(probabilities, p):
    ranked = np.sort(probabilities, axis=1)[:, ::-1]
    short = (np.cumsum(ranked, axis=1) < p).sum(axis=1, keepdims=True)
    last = np.minimum(short, probabilities.shape[1] - 1)
    cutoff = np.take_along_axis(ranked, last, axis=1)
    return np.where(probabilities >= cutoff, probabilities, 0)
