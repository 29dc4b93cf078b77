"""Histogram equalisation: spread an image's grey levels evenly over all 256."""

import numpy as np

from tilehist import Spec

SPECS = (Spec(("height", "width"), np.uint8),)


def equalisation(image):
    counts, _ = np.histogram(image, bins=256, range=(0, 256))
    cdf = counts.cumsum()
    table = (255 * cdf / cdf[-1]).astype(np.uint8)
    return table[image]
