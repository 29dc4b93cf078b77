"""Sparse attention: each query keeps its best scores among the keys up to its own position."""

import numpy as np

import tilehist


@tilehist.jit
def causal_topk(scores, positions, k=2048):
    values, indices = tilehist.topk(scores, k, lengths=positions + 1, sorted=False)
    return values, indices.astype(np.int32)
