"""Sparse attention: each query picks its best 2,048 keys, among those up to its own position."""

import numpy as np

import tilehist
from tilehist import Spec

SPECS = Spec(("queries", "keys"), np.float32), Spec(("queries", 1), np.int32)


def indexer(scores, positions):
    lengths = positions + 1
    _, chosen = tilehist.topk(scores, 2048, lengths=lengths, sorted=False)
    return chosen.astype(np.int32)
