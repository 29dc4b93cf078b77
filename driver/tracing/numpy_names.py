"""NumPy's names for the functions of `tilehist.numpy`."""

import numpy as np

import tilehist.numpy as tnp
from tilehist.graph.recorder import RULES

for _name in tnp.__all__:
    RULES.setdefault(getattr(np, _name), getattr(tnp, _name))
RULES[np.ndarray.searchsorted] = tnp.searchsorted
