"""The meaning of the ops that put elements in bins."""

import numpy as np
from xdsl.ir import SSAValue

from tilehist.backends.interpreter.tiles.frame import Frame, meaning_of
from tilehist.dialects import hist
from tilehist.runtime.call import Array
from tilehist.runtime.keys import keys_of


def _slots(frame: Frame, edges: SSAValue, src: SSAValue, row: int, *, right: bool) -> Array:
    element = hist.element_of(src)
    keys = keys_of(frame[edges][0 if hist.is_shared(edges) else row], element)
    # The first edge to reach a key is also the first whose running maximum does.
    rising = np.maximum.accumulate(keys)
    return rising.searchsorted(keys_of(frame[src][row], element), "right" if right else "left")


def _add_up(op: hist.Binning, frame: Frame, row: int, bins: Array, dst: Array) -> None:
    (cols,) = np.nonzero((bins >= 0) & (bins < dst.shape[1]))
    sums, bins = dst[row], bins[cols].astype(np.intp)
    if op.onto is not None:
        sums[:] = frame[op.onto][row]
    if op.weights is None:
        sums += np.bincount(bins, minlength=len(sums)).astype(sums.dtype)
    elif op.sums_floats:
        sums, weights = sums.view(np.float64), frame[op.weights][row, cols]
        with np.errstate(all="ignore"):
            np.add.at(sums, bins, weights.view(f"f{weights.itemsize}").astype(np.float64))
        sums[np.isnan(sums)] = np.nan
    else:
        np.add.at(sums, bins, frame.integers(op.weights)[row, cols].astype(sums.dtype))


@meaning_of(hist.BincountOp)
def bincount(op: hist.BincountOp, frame: Frame, dst: Array) -> None:
    for row, bits in frame.rows(op.src, op.lengths):
        _add_up(op, frame, row, frame.integers(op.src)[row, : len(bits)], dst)


@meaning_of(hist.SearchOp)
def search(op: hist.SearchOp, frame: Frame, dst: Array) -> None:
    for row in range(len(dst)):
        dst[row] = _slots(frame, op.edges, op.src, row, right=op.right is not None)


@meaning_of(hist.CountRangesOp)
def count_ranges(op: hist.CountRangesOp, frame: Frame, dst: Array) -> None:
    for row in range(len(dst)):
        bins = np.zeros(frame[op.src].shape[1], np.int64)
        for src, edges in op.pairs:
            own = _slots(frame, edges, src, row, right=True) - 1
            bins = np.where((bins < 0) | (own < 0), -1, bins * frame[edges].shape[1] + own)
        _add_up(op, frame, row, bins, dst)
