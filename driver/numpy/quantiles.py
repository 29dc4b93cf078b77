"""`median`, `quantile`, `percentile` and their forms that leave NaNs out."""

import inspect
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from tilehist.api import interpolation
from tilehist.api.dispatch import how_of, is_chunked
from tilehist.api.engine.rows import How
from tilehist.api.handover import is_beside_numpy, is_small, must_hand_over
from tilehist.api.quantiles import medians_of, quantiles_of
from tilehist.graph.dims import same
from tilehist.graph.recorder import ACTIVE
from tilehist.graph.tile import is_tile
from tilehist.numpy.inputs import as_input, exposed, numpy_function, real, without_kernel
from tilehist.runtime.errors import Error, error_like
from tilehist.targets.options import Choices

_FEW = 1 << 13
"""NumPy selects from so many elements in the time that it takes to reach a kernel."""
_UNSAID: Any = inspect.signature(np.nanmedian).parameters["keepdims"].default


def _median_like(original: Any, summary: str) -> Callable[..., Any]:
    skips_nan = original.__name__.startswith("nan")

    def function(
        a: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        keepdims: Any = _UNSAID if skips_nan else False,
        *,
        threads: int | None = None,
        **options: Unpack[Choices],
    ) -> Any:
        how, a = how_of(threads, options), as_input(a)
        if not must_hand_over(_lacking(a, out), how) and not _is_few(a, axis, skips_nan, how):
            found = medians_of(a, axis, _keeps(keepdims), how, skips_nan=skips_nan)
            if (found := _placed(found, out, how)) is not None:
                return found
        return original(real(a), axis, exposed(out), _may_overwrite(overwrite_input), keepdims)

    return _named(function, original, summary)


def _quantile_like(original: Any, summary: str) -> Callable[..., Any]:
    skips_nan, is_percent = original.__name__.startswith("nan"), "percent" in original.__name__

    def function(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: Any = "linear",
        keepdims: Any = _UNSAID if skips_nan else False,
        *,
        weights: Any = None,
        threads: int | None = None,
        **options: Unpack[Choices],
    ) -> Any:
        how, a = how_of(threads, options), as_input(a)
        q = q if type(q) in (int, float) or is_tile(q) else real(as_input(q))
        lacking = _lacking(a, out) or _odd_request(a, q, method, weights, skips_nan)
        is_coarse = getattr(q, "dtype", None) == np.float16  # NumPy may round a rank with it.
        if not must_hand_over(lacking, how) and (is_coarse or not _is_few(a, axis, skips_nan, how)):
            fractions = _as_fractions(q, is_percent)
            found = quantiles_of(
                a, fractions, axis, method, _keeps(keepdims), how, skips_nan=skips_nan
            )
            if (found := _placed(found, out, how)) is not None:
                return found
        rest = exposed(out), _may_overwrite(overwrite_input), method, keepdims
        return original(real(a), q, axis, *rest, weights=real(weights))

    return _named(function, original, summary)


def _named(function: Any, original: Any, summary: str) -> Callable[..., Any]:
    function.__name__ = function.__qualname__ = original.__name__
    function.__doc__ = f"{summary}, as `np.{original.__name__}` gives it."
    return numpy_function(function)


def _odd_request(a: Any, q: Any, method: Any, weights: Any, skips_nan: bool) -> str | None:
    """What we have no kernel for, among the arguments that only a quantile has."""
    if weights is not None:
        return "weighted quantiles"
    if type(method) is not str or method not in interpolation.METHODS:
        return f"the method {method!r}"
    if a.dtype.kind == "b" and method in ("linear", "midpoint"):
        return "interpolating between bools"
    if type(q) in (int, float):
        return None
    return without_kernel(q) or (f"q of shape {q.shape}" if q.ndim > 2 - skips_nan else None)


def _lacking(a: Any, out: Any) -> str | None:
    if out is not None and not hasattr(out, "dtype"):
        raise error_like(TypeError, f"out must be an array, found {type(out).__name__}")
    return without_kernel(a, takes_bfloat16=True) or without_kernel(out)


def _is_few(a: Any, axis: Any, skips_nan: bool, how: How) -> bool:
    """Whether NumPy gets the call for its size. It skips NaNs slowly, one row at a time."""
    if same(a.size, 0):  # There is no work, only NumPy's warnings to give.
        return a.dtype.kind != "V" and is_beside_numpy(how)
    has_rows = axis is not None and a.ndim > 1
    if is_tile(a) or is_chunked(a) or a.size >= _FEW or (skips_nan and has_rows):
        return False
    return _is_moderate(real(a)) and is_small(a.size, _FEW, how, is_repeatable=True)


def _is_moderate(a: Any) -> bool:
    """Whether no sum or difference of two elements overflows, so that NumPy's answer is right."""
    if a.dtype.kind == "i":
        return not np.count_nonzero(((a >> (8 * a.itemsize - 2)) + 1) >> 1)
    if a.dtype.kind == "f":
        return not np.count_nonzero(np.abs(a) > np.finfo(a.dtype).max / 2)
    return a.dtype.kind != "V"


def _as_fractions(q: Any, is_percent: bool) -> Any:
    """A Python number stays one, since its type then does not count."""
    fractions = q / 100 if is_percent else q
    if not is_tile(q) and not np.all((fractions >= 0) & (fractions <= 1)):
        whole = "Percentiles must be in the range [0, 100]"
        raise Error(whole if is_percent else "Quantiles must be in the range [0, 1]")
    return fractions


def _keeps(keepdims: Any) -> bool:
    return keepdims is not _UNSAID and bool(keepdims)


def _placed(found: Any, out: Any, how: How) -> Any:
    """None if `out` is unlike the result. NumPy would then round otherwise, or refuse."""
    if out is None:
        return found
    is_like = (
        not is_tile(found)
        and not is_tile(out)
        and (out.shape, out.dtype) == (found.shape, found.dtype)
    )
    if must_hand_over(None if is_like else "this out=", how):
        return None
    (out := exposed(out))[...] = found
    return out


def _may_overwrite(is_allowed: bool) -> bool:
    return is_allowed and ACTIVE.get() is None


median = _median_like(np.median, "The middle element, or the mean of the middle two")
nanmedian = _median_like(np.nanmedian, "The median of the elements that are not NaN")
quantile = _quantile_like(np.quantile, "Each quantile in `q`, from 0 to 1")
nanquantile = _quantile_like(np.nanquantile, "Each quantile of the elements that are not NaN")
percentile = _quantile_like(np.percentile, "Each percentile in `q`, from 0 to 100")
nanpercentile = _quantile_like(np.nanpercentile, "Each percentile of the elements that are not NaN")
