"""
NumPy's histograms, searches, sorts and quantiles: its names, signatures and results.

Each function also takes `threads` and the options of `tilehist.compile`. docs/numpy.md says what
is left to NumPy, and where the results differ because NumPy's overflow or lose an element.
"""

from tilehist.numpy.histograms import bincount, histogram, histogram_bin_edges
from tilehist.numpy.joint_histograms import histogram2d, histogramdd
from tilehist.numpy.quantiles import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from tilehist.numpy.searches import digitize, searchsorted
from tilehist.numpy.sorts import argsort, sort
from tilehist.numpy.uniques import unique, unique_counts

__all__ = [
    "argsort",
    "bincount",
    "digitize",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "quantile",
    "searchsorted",
    "sort",
    "unique",
    "unique_counts",
]
