"""A mixture of experts: each token goes to its best 8 experts, and the copies are put in order."""

import numpy as np

from tilehist import Spec

SPECS = (Spec(("tokens", 256), np.float32),)


def routing(gates):
    experts = np.argsort(-gates, axis=1, kind="stable")[:, :8].astype(np.int32)
    loads = np.bincount(experts.ravel(), minlength=gates.shape[1])
    permutation = np.argsort(experts.ravel(), kind="stable")
    return experts, loads, permutation
