"""Sorts each row of uint32 keys stably, a byte at a time, and moves a payload with them."""

import numpy as np

import tilehist


@tilehist.jit
def radix_sort(keys, payload):
    for shift in (0, 8, 16, 24):
        order = tilehist.argsort((keys >> shift).astype(np.uint8))
        keys = np.take_along_axis(keys, order, axis=1)
        payload = np.take_along_axis(payload, order, axis=1)
    return keys, payload
