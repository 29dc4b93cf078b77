"""Mixture of experts: how many tokens each expert gets, where they start, and which they are."""

import numpy as np

import tilehist


@tilehist.jit
def route_tokens(experts):
    counts = tilehist.bincount(experts, minlength=384).astype(np.int32)
    offsets = counts.cumsum(axis=1, dtype=np.int32) - counts
    return counts, offsets, tilehist.argsort(experts).astype(np.int32)
