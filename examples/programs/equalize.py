"""Spreads the grey levels of an 8-bit image, so that its cumulative histogram is a line."""

import numpy as np

import tilehist


@tilehist.jit
def equalize(image):
    cdf = tilehist.histogram(image).sum(axis=0, keepdims=True)
    table = (cdf * 255 // cdf[:, -1:]).astype(np.uint8)
    return np.take_along_axis(table, image, axis=1)
