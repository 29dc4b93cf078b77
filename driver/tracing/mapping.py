"""One NumPy operation as one `hist.map`: broadcasting, and converting between types."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.runtime.call import unsigned_dtype
from tilehist.runtime.elements import Kind
from tilehist.tracing import floats
from tilehist.tracing.bits import Bits, Body
from tilehist.tracing.places import refusal
from tilehist.tracing.recording import DType, element_for, extents_of, is_float, recording, tile_of
from tilehist.tracing.tile import Memory, Operand, Shape, Tile, as_matrix, traces, value_of

BOOL, UINT8 = np.dtype(bool), np.dtype(np.uint8)


def mapped(
    rule: Callable[..., Bits],
    operands: Sequence[Operand],
    types: Sequence[DType],
    result: DType,
    shape: Shape | None = None,
) -> Tile:
    """Broadcast the operands, convert each to its one of `types`, and apply the rule."""
    if shape is None:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    tiles = (extents_of(operand.value) for operand in operands if isinstance(operand, Tile))
    in_columns = len(shape) == 1 and any(rows != 1 for rows, _ in tiles)
    step = -1 if in_columns else 1

    body, srcs, elements = Body(), list[SSAValue](), list[Bits]()
    for operand, dtype in zip(operands, types, strict=True):
        if not isinstance(operand, Tile):
            operand = operand.astype(dtype)
        width = element_for(operand.dtype).bits
        if isinstance(operand, Tile) or operand.size != 1:
            rows, cols = as_matrix(operand.shape)[::step]
            srcs.append(value_of(operand, (rows, cols)))
            bits = body.argument(width)
        else:
            bits = body.constant(operand.view(unsigned_dtype(width)).item(), width)
        bits = bits.is_nonzero() if operand.dtype == BOOL else bits.signed(_is_signed(operand))
        elements.append(_converted(bits, operand.dtype, dtype))
    rows, cols = as_matrix(shape)[::step]
    kind = tile_of(result, (rows, cols))
    region = body.ending_in(rule(*elements).resized(kind.element.bits))
    return Tile(recording().emit(hist.MapOp, kind, srcs=srcs, body=region), shape, result)


def _is_signed(operand: Operand) -> bool:
    return operand.dtype.kind == "i"


def _converted(x: Bits, source: DType, target: DType) -> Bits:
    """A bool is a flag here, and a float is its bits."""
    if source == target:
        return x
    old, new = element_for(source), element_for(target)
    if target == BOOL:
        return (floats.magnitude(x, old) if is_float(source) else x).is_nonzero()
    if old.kind is not Kind.FLOAT:
        if new.kind is not Kind.FLOAT:
            return x.resized(new.bits).signed(new.kind is Kind.SIGNED)
        return floats.from_integer(x.resized(old.bits), new)
    if new.kind is not Kind.FLOAT or new.bits <= old.bits:
        raise refusal(f"converting {source} to {target}", "a float can only be widened, or viewed")
    return floats.widened(x, old, new)


def unchanged(x: Bits) -> Bits:
    return x


def converted(x: Operand, dtype: DType) -> Operand:
    if not isinstance(x, Tile):
        return x.astype(dtype, copy=False)
    return x if x.dtype == dtype else mapped(unchanged, [x], [dtype], dtype)


def as_numbers(x: Operand) -> Operand:
    """Bools as bytes of 0 and 1. NumPy takes any other byte for True as well."""
    if x.dtype != BOOL:
        return x
    op = x.value.owner if isinstance(x, Tile) else None
    if isinstance(op, hist.MapOp) and isinstance(op.yielded.owner, arith.ExtUIOp):
        return Tile(op.dst, x.shape, UINT8)  # It was made from flags.
    return converted(x, UINT8)


def new_array(x: Tile) -> Tile:
    """The same elements in memory of their own, even if there are no dimensions."""
    return Tile(x.value, x.shape, x.dtype, Memory())


@traces(np.astype)
def astype(x: Tile, dtype: Any, *, casting: Any = "unsafe", copy: bool = True) -> Tile:
    wanted = np.empty(0, x.dtype).astype(dtype, casting=casting).dtype
    if wanted == x.dtype and not copy:
        return x
    result = converted(x, wanted)
    assert isinstance(result, Tile)
    return Tile(result.value, x.shape, wanted, x.memory and Memory())


@traces(np.copy)
def copy(x: Tile) -> Tile:
    return astype(x, x.dtype)


@traces(np.ndarray.view)
def view(x: Tile, dtype: Any = None) -> Tile:
    wanted: DType = x.dtype if dtype is None else np.dtype(dtype)
    if element_for(wanted).size != x.itemsize:
        raise refusal(f"viewing {x.dtype} as {wanted}", "the two types must be equally wide")
    return Tile(recording().reinterpreted(x.value, wanted), x.shape, wanted, x.memory)
