"""
Running a user's NumPy function on tiles, by one rule: it means what it means on NumPy arrays.

The function's Python runs on every call. `whole.py` records it as one program. `deferral.py` puts
off the work that grows with the data until a kernel can take it in, and leaves the rest to NumPy.
Both apply the same rules: those of `tilehist.graph`, and those here that reach the array functions.
"""

from tilehist.tracing import lookups, numpy_names, order, reductions

__all__ = ["lookups", "numpy_names", "order", "reductions"]
