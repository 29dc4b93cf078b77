"""Magnitude pruning: nine tenths of a layer's weights, those nearest to zero, become zero."""

import numpy as np

from tilehist import Spec

SPECS = (Spec(("outputs", "inputs"), np.float32),)


def pruning(weights):
    magnitudes = np.abs(weights)
    threshold = np.percentile(magnitudes, 90)
    return np.where(magnitudes > threshold, weights, 0)
