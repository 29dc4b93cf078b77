"""The k-th smallest uint32 of each row, found a byte at a time from the top, without sorting."""

import numpy as np

import tilehist


@tilehist.jit
def four_pass_select(keys, k):
    found = np.zeros((len(keys), 1), np.uint32)
    for byte in (3, 2, 1, 0):
        cdf = tilehist.histogram(keys, byte, prefix=found)
        passed = cdf < k  # The bins below the one that holds the answer.
        found = found << 8 | passed.sum(axis=1, keepdims=True, dtype=np.uint32)
        k = k - np.where(passed, cdf, 0).max(axis=1, keepdims=True)
    return found
