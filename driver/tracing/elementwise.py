"""Operators and ufuncs, `np.where` and `np.clip`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element
from tilehist.runtime.errors import Error
from tilehist.tracing import floats
from tilehist.tracing.bits import Bits
from tilehist.tracing.comparing import RELATIONS, compared
from tilehist.tracing.mapping import BOOL, converted, mapped, new_array, unchanged
from tilehist.tracing.places import refusal
from tilehist.tracing.recording import DType, element_for, is_float
from tilehist.tracing.tile import Operand, Tile, as_operand, traces

Rule = Callable[..., Bits]


def _clip(x: Bits, low: Bits, high: Bits) -> Bits:
    return x.maximum(low).minimum(high)


def _clip_flags(x: Bits, low: Bits, high: Bits) -> Bits:
    return (x | low) & high


def _never(x: Bits) -> Bits:
    return x.compare("ne", x)


_ON_INTEGERS: dict[str, Rule] = {
    "add": Bits.__add__,
    "subtract": Bits.__sub__,
    "multiply": Bits.__mul__,
    "floor_divide": Bits.__floordiv__,
    "remainder": Bits.__mod__,
    "bitwise_and": Bits.__and__,
    "bitwise_or": Bits.__or__,
    "bitwise_xor": Bits.__xor__,
    "left_shift": Bits.__lshift__,
    "right_shift": Bits.__rshift__,
    "minimum": Bits.minimum,
    "maximum": Bits.maximum,
    "clip": _clip,
    "invert": Bits.__invert__,
    "negative": Bits.__neg__,
    "positive": unchanged,
    "absolute": Bits.__abs__,
    "isnan": _never,
}
_LOGICAL: dict[str, Rule] = {
    "logical_and": Bits.__and__,
    "logical_or": Bits.__or__,
    "logical_xor": Bits.__xor__,
    "logical_not": Bits.__invert__,
}
_ON_BOOLS: dict[str, Rule] = {
    **_ON_INTEGERS,
    **dict.fromkeys(["add", "maximum"], Bits.__or__),
    **dict.fromkeys(["multiply", "minimum"], Bits.__and__),
    "clip": _clip_flags,
}
_ON_FLOATS: dict[str, Callable[[Element, Bits], Bits]] = {
    "negative": lambda element, x: x ^ element.sign_bit,
    "positive": lambda _, x: x,
    "absolute": lambda element, x: floats.magnitude(x, element),
    "isnan": lambda element, x: floats.magnitude(x, element) > element.infinity,
}


def _rule_for(name: str, dtype: DType, operands: Sequence[Any]) -> Rule:
    """What the ufunc does, once NumPy has chosen the type that it works in."""
    if not is_float(dtype) and name in _ON_INTEGERS:
        return (_ON_BOOLS if dtype == BOOL else _ON_INTEGERS)[name]
    if is_float(dtype) and name in _ON_FLOATS:
        return partial(_ON_FLOATS[name], element_for(dtype))
    if name not in (*_ON_INTEGERS, "divide"):
        raise refusal(f"np.{name}")
    kinds = " and ".join(str(getattr(x, "dtype", type(x).__name__)) for x in operands)
    advice = "use // on integers" if name == "divide" else f"NumPy computes it in {dtype}"
    raise refusal(f"float arithmetic (np.{name} of {kinds})", advice)


def _operand_or_number(value: Any) -> Any:
    """Python's own numbers have no width. They take the type of the arrays beside them."""
    return value if type(value) in (int, float, complex) else as_operand(value)


@traces((np.ufunc, "__call__"))
def call(
    ufunc: np.ufunc, *inputs: Any, out: Any = None, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    name, operands = ufunc.__name__, list(map(_operand_or_number, inputs))
    if name == "divmod" and out is None:
        parts = (np.floor_divide, np.remainder)
        return tuple(call(part, *inputs, dtype=dtype, casting=casting) for part in parts)
    if ufunc.nout != 1 or ufunc.signature is not None:
        raise refusal(f"np.{name}")
    (target,) = out or (None,)
    if target is not None and not isinstance(target, Tile):
        what = "changing a NumPy array in place, by a tile,"
        raise refusal(what, "write `a = a + b` for `a += b`")
    if target is not None and target.memory is None:
        target = None  # On a NumPy scalar, `a += b` is `a = a + b`.

    given: Any = [getattr(operand, "dtype", operand.__class__) for operand in operands]
    wanted: Any = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype))
    written: Any = None if target is None else target.dtype
    *types, kind = ufunc.resolve_dtypes((*given, written), signature=wanted, casting=casting)
    if name in RELATIONS:
        result = compared(ufunc, operands, types)
    elif name in _LOGICAL:
        result = mapped(_LOGICAL[name], list(map(as_operand, operands)), [BOOL] * ufunc.nin, BOOL)
    else:
        rule = _rule_for(name, types[0], operands)
        result = mapped(rule, list(map(_as_typed, operands, types)), types, kind)
    return result if target is None else _stored(result, target)


def _as_typed(operand: Any, dtype: DType) -> Operand:
    """As in NumPy, a Python integer that the type cannot hold is an error."""
    return operand if isinstance(operand, Tile) else np.asarray(operand, dtype)


def _stored(result: Tile, target: Tile) -> Tile:
    if np.broadcast_shapes(result.shape, target.shape) != target.shape:
        raise Error(f"a result of shape {result.shape} does not fit in shape {target.shape}")
    if (result.shape, result.dtype) != (target.shape, target.dtype):
        result = mapped(unchanged, [result], [target.dtype], target.dtype, target.shape)
    target.overwrite(result)
    return target


def _one_element(operand: Any) -> Any:
    return np.zeros(1, operand.dtype) if hasattr(operand, "dtype") else operand


@traces(np.where)
def where(condition: Any, x: Any, y: Any, /) -> Tile:
    choices = [_operand_or_number(x), _operand_or_number(y)]
    # Unlike a ufunc, np.where may wrap a Python integer that is out of range. So it converts them.
    both = cast(Array, np.where([True, False], _one_element(choices[0]), _one_element(choices[1])))
    operands = [
        choice if hasattr(choice, "dtype") else both[position, ...]
        for position, choice in enumerate(choices)
    ]
    types = [BOOL, both.dtype, both.dtype]
    return new_array(mapped(Bits.choose, [as_operand(condition), *operands], types, both.dtype))


@traces(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    x = as_operand(a)
    low, high = (
        bound if bound is None else _operand_or_number(bound)
        for bound in (min if a_min is None else a_min, max if a_max is None else a_max)
    )
    dtype = np.clip(_one_element(x), _one_element(low), _one_element(high)).dtype
    _rule_for("clip", dtype, [part for part in (x, low, high) if part is not None])
    if x.dtype.kind in "iu":  # A bound that no element can pass may be out of the type's range.
        limits = np.iinfo(x.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    result = converted(x, dtype)
    if low is high is None:
        return np.positive(result)
    if low is not None:
        result = np.maximum(result, low)
    return result if high is None else np.minimum(result, high)
