"""NumPy's histograms, searches, sorts and quantiles: its names, signatures and results."""

from tilehist.numpy.sorts import argsort, sort

__all__ = ["argsort", "sort"]
