"""Kernels for `hist.search`, `hist.count_ranges` and `hist.bincount`. Start with `plan`."""
