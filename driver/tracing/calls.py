"""What can be told of a call on tiles from its function and its arguments, before it is made."""

import operator
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from tilehist.graph.recorder import RULES, Recorder
from tilehist.graph.tile import Tile
from tilehist.tracing import views

LARGE = 1 << 16
"""On fewer elements, NumPy's step takes less time than recording it and reaching a kernel."""

_LONGEST_LIST = 48
"""A longer one holds numbers, not arrays."""
_NUMBERS = frozenset([int, float, bool, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")])
_SCALARS = _NUMBERS | {type}
"""A class stands for a dtype."""
_OPERATORS = RULES.keys() & filter(callable, vars(operator).values())
_REDUCTIONS = ("sum", "min", "max", "cumsum", "argmin", "argmax")
_ANEW = {
    *_OPERATORS,
    *(f for f in RULES if isinstance(f, np.ufunc) and f.nout == 1),
    *(getattr(owner, name) for name in _REDUCTIONS for owner in (np, np.ndarray)),
    *(np.ndarray.astype, np.where),
}
"""In a plain call, these write to nothing, and return a scalar or a new array."""
_PLAIN_KEYWORDS = frozenset(["axis", "keepdims", "dtype"])
_READING = {
    *(operator.getitem, operator.contains, bool, int, float, repr, str, format, iter),
    *views.VIEWS,
}


def small_operands(
    function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any], recorder: Recorder
) -> list[Any] | None:
    """The real operands of plain arithmetic on small arrays, or of plain indexing; or None."""
    is_indexing = function is operator.getitem or function is operator.setitem
    if not is_indexing and not (function in _ANEW and _is_plain(function, arguments, keywords)):
        return None
    operands: list[Any] = []
    for value in arguments:
        if type(value) is Tile and value.recorder is recorder:
            value = value.held.array
            if value is None or (value.size >= LARGE and (operands or not is_indexing)):
                return None
        elif type(value) not in _SCALARS and not (is_indexing and _is_basic(value)):
            return None
        operands.append(value)
    return operands


def _is_plain(function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
    """A third argument is most often an `out`."""
    return len(arguments) <= 2 + (function is np.where) and keywords.keys() <= _PLAIN_KEYWORDS


def _is_basic(key: Any) -> bool:
    if type(key) is tuple:
        return all(map(_is_basic, cast(Any, key)))
    return key is None or type(key) in _NUMBERS or type(key) is slice


def has_large(values: Sequence[Any]) -> bool:
    for value in values:
        if type(value) is Tile:
            if value.held.array is None or value.held.array.size >= LARGE:
                return True
        elif type(value) is np.ndarray:
            if cast(Any, value).size >= LARGE:
                return True
        elif type(value) in (tuple, list) and len(value) <= _LONGEST_LIST and has_large(value):
            return True
    return False


def only_reads(function: Any, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
    """Whether it is known to write to nothing."""
    if isinstance(function, np.ufunc):
        return "out" not in keywords
    return function in _READING or (function in RULES and _is_plain(function, arguments, keywords))


def watches_floats() -> bool:
    """Whether an overflow or a NaN would do more than print a warning. Kernels report none."""
    if set(np.geterr().values()) - {"warn", "ignore"}:
        return True
    actions = (
        action
        for action, text, category, *_ in warnings.filters
        if issubclass(RuntimeWarning, category) and (text is None or action != "ignore")
    )
    return next(actions, "default") in ("error", "always")
