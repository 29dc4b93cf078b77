"""The function of tiles that a trace is building."""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import BytesAttr, DenseIntOrFPElementsAttr, IntegerAttr, TensorType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects import hist
from tilehist.dialects.common.locations import stamp
from tilehist.dialects.common.types import INDEX, type_of_element
from tilehist.dialects.hist.clauses import Part
from tilehist.runtime.arrays import element_of_dtype
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.errors import Error
from tilehist.tracing.bits import Body
from tilehist.tracing.places import here, refusal

DType = np.dtype[Any]
Extents = tuple[int, int]

ACTIVE: ContextVar["Recording | None"] = ContextVar("recording", default=None)
"""What this thread is tracing into, if anything."""


def element_for(dtype: DType) -> Element:
    if (element := element_of_dtype(dtype)) is None or not dtype.isnative:
        raise refusal(f"an array of type {dtype}")
    return element


def is_float(dtype: DType) -> bool:
    return element_for(dtype).kind is Kind.FLOAT


def tile_of(dtype: DType, extents: Extents) -> hist.TileType:
    try:
        return hist.TileType.of(element_for(dtype), extents)
    except VerifyException as error:
        raise Error(str(error), here()) from None


def extents_of(value: SSAValue) -> Extents:
    rows, cols = hist.tile_type(value).valid
    assert rows is not None
    assert cols is not None
    return rows, cols


def as_name(text: str) -> str | None:
    """A Python name, if IR can spell it."""
    name = text.lstrip("_")
    return name if name.isascii() and name.isidentifier() else None


class Recording:
    """
    The ops so far, in one block.

    A constant of more than `largest_constant` elements becomes a further argument, since its op
    would compile to one store per element.
    """

    def __init__(self, largest_constant: float) -> None:
        self.block = Block()
        self.hidden: list[Array] = []
        """The values of those further arguments."""
        self._largest_constant = largest_constant
        self._constants: dict[object, SSAValue] = {}

    @contextmanager
    def activated(self) -> Generator[None]:
        token = ACTIVE.set(self)
        try:
            yield
        finally:
            ACTIVE.reset(token)

    def argument(self, kind: hist.TileType, name: str) -> SSAValue:
        value = self.block.insert_arg(kind, len(self.block.args))
        value.name_hint = as_name(name)
        return value

    def add(self, op: Operation) -> None:
        place = here()
        for part in op.walk():
            stamp(part, place)
        self.block.add_op(op)

    def emit(self, op: type[hist.TileOp], result: hist.TileType, **parts: Part) -> SSAValue:
        self.add(built := op.of(result, **parts))
        return built.results[0]

    def index(self, number: int) -> SSAValue:
        if number not in self._constants:
            self.add(op := arith.ConstantOp(IntegerAttr(number, INDEX)))
            op.result.name_hint = f"c{number}"
            self._constants[number] = op.result
        return self._constants[number]

    def constant(self, matrix: Array) -> SSAValue:
        """A tile of the elements that the matrix holds now."""
        key = (matrix.dtype, matrix.shape, matrix.tobytes())
        if key not in self._constants:
            self._constants[key] = self._new_constant(matrix)
        return self._constants[key]

    def _new_constant(self, matrix: Array) -> SSAValue:
        kind = tile_of(matrix.dtype, matrix.shape)
        bits = matrix.view(unsigned_dtype(kind.element.bits))
        if bits.min(initial=kind.element.all_ones) >= (first := int(bits.max(initial=0))):
            body = Body()
            filled = body.ending_in(body.constant(first, kind.element.bits))
            return self.emit(hist.MapOp, kind, srcs=[], body=filled)
        if matrix.size > self._largest_constant:
            self.hidden.append(np.array(matrix, order="C"))
            return self.argument(kind, "constant")
        if kind.element.kind is Kind.FLOAT:  # In text, the digits of a NaN would lose its bits.
            return self.reinterpreted(self.constant(bits), matrix.dtype)
        data = BytesAttr(bits.astype(bits.dtype.newbyteorder("<")).tobytes())
        tensor: Any = TensorType(type_of_element(kind.element), matrix.shape)
        return self.emit(hist.ConstantOp, kind, value=DenseIntOrFPElementsAttr(tensor, data))

    def reinterpreted(self, value: SSAValue, dtype: DType) -> SSAValue:
        """The same bits as another type."""
        kind = tile_of(dtype, extents_of(value))
        if kind == value.type:
            return value
        body = Body()
        same = body.ending_in(body.argument(kind.element.bits))
        return self.emit(hist.MapOp, kind, srcs=[value], body=same)

    def transposed(self, value: SSAValue) -> SSAValue:
        rows, cols = extents_of(value)
        if rows == cols == 1:
            return value
        if isinstance(value.owner, hist.TransposeOp):
            return value.owner.src
        kind = hist.TileType.of(hist.element_of(value), (cols, rows))
        return self.emit(hist.TransposeOp, kind, src=value)


def recording() -> Recording:
    if (active := ACTIVE.get()) is None:
        raise left_over()
    return active


def left_over() -> Error:
    return Error("a tile has no value outside the call, and the thread, that traces it", here())
