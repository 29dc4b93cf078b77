"""The rules for element-wise operations: operators, ufuncs, `astype`, `where` and `clip`."""

import copy
import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from tilehist.graph import bodies
from tilehist.graph.dims import Dim, Shape, at_most, broadcast, same_shape
from tilehist.graph.nodes import BOOL, INT64, DType, Given, Mapped, Node, element_for, is_float
from tilehist.graph.recorder import RULES, Refusal, active, rule_for
from tilehist.graph.tile import (
    COMPARISONS,
    OPERATORS,
    UNARY,
    Memory,
    Tile,
    as_node,
    as_operand,
    as_tile,
    operator_named,
)
from tilehist.runtime.call import Array

_LOGICAL = ("logical_and", "logical_or", "logical_xor", "logical_not")
_BY_A_CONSTANT = ("floor_divide", "remainder", "left_shift", "right_shift")
"""These are several times faster if their second operand is compiled in."""


def mapped(
    rule: str,
    operands: Sequence[Node],
    types: Sequence[DType],
    result: DType,
    shape: Shape | None = None,
) -> Tile:
    """Broadcast the operands, convert each to its one of `types`, and apply the rule."""
    for dtype in (result, *types, *(operand.dtype for operand in operands)):
        element_for(dtype)
    if bodies.rule_named(rule, types[-1]) is None:
        instead = "we cannot give NumPy's bits for it" if is_float(types[-1]) else ""
        raise Refusal(f"np.{rule} in {types[-1]}", instead)
    shape = broadcast(*(operand.shape for operand in operands)) if shape is None else shape
    return Tile(Mapped(shape, result, rule, operands, tuple(types)))


def _is_weak(value: Any) -> bool:
    """Python's own numbers have no width. They take the type of the arrays beside them."""
    return type(value) in (int, float, complex, Dim)


def _typed(value: Any, dtype: DType) -> Node:
    """As in NumPy, a Python integer that the type cannot hold is an error."""
    if isinstance(value, Dim) and dtype.kind in "iu" and dtype.itemsize < 8:
        complaint = f"Python integer {{small}} out of bounds for {dtype}"
        cast(Any, active()).require(value, np.iinfo(dtype).max, complaint)
    if isinstance(value, Tile | Dim):
        return as_node(value)
    return as_node(np.asarray(value, dtype) if _is_weak(value) else value)


def call(
    ufunc: np.ufunc, *inputs: Any, out: Any = None, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    name, (target,) = ufunc.__name__, out or (None,)
    if ufunc.nout != 1 or ufunc.signature is not None:
        raise Refusal(f"np.{name}")
    if target is not None and not (active().is_whole and isinstance(target, Tile)):
        instead = "write `a = a + b` for `a += b`"
        raise Refusal("changing a NumPy array in place, by a tile,", instead)
    if target is not None and target.memory is None:
        target = None  # On a NumPy scalar, `a += b` is `a = a + b`.
    operands = [x if _is_weak(x) else as_operand(x) for x in inputs]
    given: Any = [int if type(x) is Dim else type(x) if _is_weak(x) else x.dtype for x in operands]
    wanted: Any = (*[None] * ufunc.nin, None if dtype is None else np.dtype(dtype))
    written: Any = None if target is None else target.dtype
    *types, kind = ufunc.resolve_dtypes((*given, written), signature=wanted, casting=casting)

    if name == "square" or (name == "power" and _is_weak(inputs[1]) and str(inputs[1]) == "2"):
        name, operands, types = "multiply", [operands[0]] * 2, [types[0]] * 2
    elif name in _LOGICAL:
        types = [BOOL] * ufunc.nin
        operands = [np.asarray(x, bool) if type(x) in (int, float) else x for x in operands]
    elif name in bodies.RELATIONS:
        name, operands, types = _comparison(name, operands, types)
    nodes = list(map(_typed, operands, types))
    if name in _BY_A_CONSTANT and type(inputs[1]) is int and isinstance(nodes[1], Given):
        nodes[1].is_fixed = True
    result = mapped(name, nodes, types, kind)
    if kind.kind in "iu" and type(inputs[-1]) is int:
        result.held.below = _bound(name, inputs[-1])
    return result if target is None else stored(result, target)


def _bound(name: str, number: int) -> int | None:
    """What a mask or a remainder keeps its result below. As an index, that needs no check."""
    return {"bitwise_and": number + 1, "remainder": number}.get(name) if number > 0 else None


def _comparison(
    name: str, operands: list[Any], types: list[DType]
) -> tuple[str, list[Any], list[DType]]:
    """NumPy compares integers with any number. Do that in the integers' type, if it is exact."""
    relation, (x, number) = bodies.RELATIONS[name], operands
    if not isinstance(x, Tile):
        relation, x, number = bodies.MIRRORED[relation], number, x
    if isinstance(number, Dim) and not is_float(types[0]):
        return (
            name,
            operands,
            [np.dtype("u8") if t == "u8" else INT64 for t in map(_type, operands)],
        )
    if isinstance(number, Tile | Dim) or np.ndim(number) or x.dtype.kind not in "iu":
        return name, operands, types
    if is_float(types[0]):
        if x.itemsize >= types[0].itemsize or not abs(number := types[0].type(number)) < math.inf:
            return name, operands, types
        number = float(number)
    number = cast(Any, number).item() if hasattr(number, "item") else number
    limits, never = np.iinfo(x.dtype), relation in ("eq", "ne") and number % 1 != 0
    bound = math.ceil(number) if relation in ("lt", "ge") else math.floor(number)
    if never or not limits.min <= bound <= limits.max:  # The outcome is the same for all.
        relation, bound = "le" if operator_named(relation)(0, number) else "gt", limits.max
    return COMPARISONS[relation].__name__, [x, bound], [x.dtype] * 2


def _type(operand: Any) -> DType:
    return INT64 if isinstance(operand, Dim) else operand.dtype


def stored(result: Tile, target: Tile) -> Tile:
    """Give `target` new elements. Other tiles that share its memory can no longer be read."""
    if not same_shape(broadcast(result.shape, target.shape), target.shape):
        raise ValueError(f"a result of shape {result.shape} does not fit in shape {target.shape}")
    assert target.memory is not None
    if target.memory.is_argument:
        instead = "write `a = a + b` for `a += b`, and return the result"
        raise Refusal("changing an argument in place", instead)
    if result.dtype != target.dtype or not same_shape(result.shape, target.shape):
        result = mapped("positive", [result.node], [target.dtype], target.dtype, target.shape)
    target.memory.writes += 1
    vars(target).update(held=result.node, writes_seen=target.memory.writes)
    return target


def _in_place(ufunc: np.ufunc, target: Tile, other: Any) -> Any:
    return call(ufunc, target, other, out=(target,))


def _power(base: Any, exponent: Any) -> Any:
    """The operator has short cuts that the ufunc lacks."""
    if isinstance(base, Tile) and base.memory and type(exponent) in (int, float):
        if (exponent, type(exponent)) == (2, int) or (exponent == 2 and base.dtype.kind == "f"):
            return call(np.square, base)
        if exponent == 0.5 and base.dtype.kind == "f":
            return call(np.sqrt, base)
    return call(np.power, base, exponent)


for _ufunc in (found for found in vars(np).values() if isinstance(found, np.ufunc)):
    RULES[_ufunc] = partial(call, _ufunc)
for _name, _ufunc in (OPERATORS | COMPARISONS | UNARY).items():
    RULES[operator_named(_name)] = RULES[_ufunc]
    if _name in OPERATORS:
        rule_for(operator_named(f"i{_name}"), whole_only=True)(partial(_in_place, _ufunc))
RULES[operator_named("pow")] = _power


@rule_for(divmod, np.divmod, whole_only=True)
def quotient_and_remainder(a: Any, b: Any, /) -> tuple[Tile, Tile]:
    return call(np.floor_divide, a, b), call(np.remainder, a, b)


@rule_for(np.astype, np.ndarray.astype)
def astype(x: Tile, dtype: Any, *, casting: Any = "unsafe", copy: bool = True) -> Tile:
    wanted = np.empty(0, x.dtype).astype(dtype, casting=casting).dtype
    if wanted == x.dtype and not copy:
        return x
    node = x.node
    if wanted != x.dtype or not active().is_whole:
        node = mapped("view" if wanted == x.dtype else "positive", [node], [wanted], wanted).held
        if wanted.kind in "iu" and (below := x.node.below) is not None:
            fits = wanted.itemsize > x.itemsize or at_most(below, np.iinfo(wanted).max + 1)
            node.below = below if fits or wanted.itemsize == 8 else None
    return Tile(node, x.memory and Memory())


@rule_for(np.copy, np.ndarray.copy, copy.copy)
def copy_of(x: Tile) -> Tile:
    return astype(x, x.dtype)


@rule_for(copy.deepcopy, whole_only=True)
def deep_copy(x: Tile, memo: object) -> Tile:
    return copy_of(x)


@rule_for(np.ndarray.view, whole_only=True)
def view(x: Tile, dtype: Any = None) -> Tile:
    wanted: DType = x.dtype if dtype is None else np.dtype(dtype)
    if element_for(wanted).size != x.itemsize:
        raise Refusal(f"viewing {x.dtype} as {wanted}", "the two types must be equally wide")
    if cast(Any, active()).has_swapped_bytes:
        raise Refusal("a view beside an argument in the other byte order", "convert that first")
    return Tile(mapped("view", [x.node], [x.dtype], wanted).held, x.memory)


def _one_element(operand: Any) -> Any:
    if isinstance(operand, Dim):
        return 0
    return (
        operand if operand is None or _is_weak(operand) else np.zeros(1, as_operand(operand).dtype)
    )


@rule_for(np.where)
def where(condition: Any, x: Any, y: Any, /) -> Tile:
    # Unlike a ufunc, np.where may wrap a Python integer that is out of range. So it converts them.
    both = cast(Array, np.where([True, False], _one_element(x), _one_element(y)))
    choices = [
        both[position, ...] if _is_weak(choice) and not isinstance(choice, Dim) else choice
        for position, choice in enumerate((x, y))
    ]
    nodes = [as_node(condition), *(_typed(choice, both.dtype) for choice in choices)]
    return Tile(mapped("where", nodes, [BOOL, both.dtype, both.dtype], both.dtype).held, Memory())


@rule_for(operator.setitem, whole_only=True)
def assign_under_mask(x: Tile, mask: Any, value: Any) -> None:
    is_mask = getattr(mask, "dtype", None) == BOOL and same_shape(mask.shape, x.shape)
    if not is_mask or getattr(value, "ndim", np.iterable(value)):
        raise Refusal("assigning to a part of a tile", "use np.where or np.concatenate")
    one = as_tile(value if isinstance(value, Tile | Dim) else np.array(value, x.dtype))
    stored(where(mask, astype(one, x.dtype), x), x)


@rule_for(np.clip, np.ndarray.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    dtype: DType = np.clip(_one_element(a), _one_element(low), _one_element(high)).dtype
    if (x := as_tile(a)).dtype.kind in "iu":  # A bound that none can pass may be out of range.
        limits = np.iinfo(x.dtype)
        is_needless = (
            type(low) is int and low <= limits.min,
            type(high) is int and high >= limits.max,
        )
        low, high = (None if gone else b for b, gone in zip((low, high), is_needless, strict=True))
    # With two single bounds, NumPy's loop keeps the element's zero and not the bound's.
    single = [b is not None and not getattr(b, "shape", np.iterable(b)) for b in (low, high)]
    keeps_zero = all(single) and dtype.name in ("float32", "float64")
    result = astype(x, dtype, copy=low is high is None)
    for ufunc, bound in ((np.maximum, low), (np.minimum, high)):
        if bound is not None:
            result = call(ufunc, *((bound, result) if keeps_zero else (result, bound)), dtype=dtype)
    is_positive = x.dtype.kind == "u" or (type(low) is int and low >= 0)
    if dtype.kind in "iu" and is_positive and high is not None and type(high) in (int, Dim):
        result.held.below = high + 1 if type(high) is Dim or high >= 0 else None
    return result


@rule_for(np.round, np.around, np.ndarray.round)
def round_to_whole(a: Tile, decimals: Any = 0) -> Tile:
    if decimals != 0 or a.dtype.kind != "f":
        raise Refusal("rounding anything but floats to whole numbers")
    return call(np.rint, a)


def is_elementwise(function: object) -> bool:
    rule = RULES.get(function)
    return getattr(rule, "func", rule) in (call, _power, astype, clip)
