"""Adds a chunk of bytes to a stream's counts, and gives the largest symbol and count so far."""

import numpy as np

import tilehist


@tilehist.jit
def stream_counts(counts, chunk):
    counts = counts + tilehist.histogram(chunk, cumulative=False, dtype=np.uint64)
    seen = np.where(counts > 0, np.arange(256, dtype=np.uint64), 0)
    return counts, seen.max(axis=1, keepdims=True), counts.max(axis=1, keepdims=True)
