"""From a plan to a module. Of this folder, only this file needs xDSL."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects import arith, math
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    IntegerAttr,
    ModuleOp,
    TensorType,
)
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects import hist
from tilehist.dialects.analysis.named_sizes import name_shapes
from tilehist.dialects.common.locations import stamp
from tilehist.dialects.common.types import INDEX, integer, signed, type_of_element
from tilehist.dialects.hist.shapes import ARITHMETIC
from tilehist.graph.bits import Body
from tilehist.graph.bodies import body_of
from tilehist.graph.nodes import element_for
from tilehist.graph.plan import Kind, Plan, Step
from tilehist.runtime.call import unsigned_dtype
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.elements import Kind as ElementKind
from tilehist.runtime.errors import Error, Location

_CONTEXT = Context()
for _dialect in (arith.Arith, math.Math, hist.HIST):
    _CONTEXT.load_dialect(_dialect)
_ON_SIZES = {name: op for op, name in ARITHMETIC.items()}


def module_of(plan: Plan, name: str, place: Location | None = None) -> ModuleOp:
    """`place` is that of a function that is traced for people: its arguments keep their shapes."""
    block, values = Block(), list[SSAValue]()
    shapes: list[Sequence[int | str] | None] = []
    for step, note in zip(plan.steps, plan.notes, strict=True):
        at = note.place.location if note.place else place
        clauses = dict(step.clauses)
        try:
            types = [_type(kind, clauses.get("pitched", False)) for kind in step.results]
        except VerifyException as error:
            raise Error(str(error), at) from None
        if step.op == "argument":
            made: Sequence[SSAValue] = [block.insert_arg(types[0], len(block.args))]
            shapes.append(clauses.get("shape") if place else None)
        else:
            operands = {key: [values[n] for n in numbers] for key, numbers in step.operands}
            block.add_ops(ops := _ops(step, types, operands, clauses))
            for nested in (nested for op in ops for nested in op.walk()):
                if at is not None:
                    stamp(nested, at)
            made = ops[-1].results
        if step.op in ("number", "size"):
            made[0].name_hint = as_name(clauses.get("name") or f"c{clauses['value']}")
        elif step.op not in ("dim", "formula", "reshape", "constant"):
            for value, hint in zip(made, note.names, strict=False):
                value.name_hint = as_name(hint or "")
        values += made
    assert block.last_op is not None
    function = FuncOp(name, (block.arg_types, block.last_op.operand_types), Region(block))
    name_shapes(function, shapes)
    module = ModuleOp([function])
    if place is not None:
        stamp(module, place)
        stamp(function, place)
    return module


def as_name(text: str) -> str | None:
    """A Python name, if IR can spell it."""
    name = text.lstrip("_")
    return name if name.isascii() and name.isidentifier() else None


def _type(kind: Kind | None, is_pitched: bool) -> Attribute:
    if kind is None:
        return INDEX
    dtype, rows, cols = kind
    return hist.TileType.of(
        element_for(dtype),
        (rows, None if is_pitched else cols),
        (rows, cols) if is_pitched else None,
    )


def _ops(
    step: Step, types: list[Any], operands: dict[str, list[SSAValue]], clauses: dict[str, Any]
) -> list[Operation]:
    flat = [value for values in operands.values() for value in values]
    match step.op:
        case "return":
            return [ReturnOp(*flat)]
        case "number":
            return [arith.ConstantOp(IntegerAttr(clauses["value"], INDEX))]
        case "formula":
            return [_ON_SIZES[clauses["operator"]](flat[0], flat[1])]
        case "dim":
            return [hist.DimOp(flat[0], clauses["axis"])]
        case "size":
            return [hist.SizeOp(clauses["name"])]
        case "require":
            return [hist.RequireOp(flat[0], flat[1], clauses["complaint"])]
        case "check":
            return [hist.CheckOp(flat[0], clauses["kind"], clauses["complaint"])]
        case "constant":
            return _constant(clauses["data"], types[0])
        case "map":
            assert step.results[0] is not None
            body = body_of(clauses["rule"], clauses["inputs"], step.results[0][0])
            return [_map(body, flat, types[0])]
        case _:
            kind: Any = _CONTEXT.get_op(f"hist.{step.op}")
            words = {key: hist.Reduction(v) for key, v in clauses.items() if isinstance(v, str)}
            return [kind.of(*types, **operands, **clauses | words)]


def _map(body: Body, srcs: Sequence[SSAValue], result: Attribute) -> hist.MapOp:
    """Operands beyond the body's arguments give only their sizes."""
    block = Block(arg_types=list(map(hist.argument_type, srcs)))
    arguments, values = iter(block.args), list[Any]()
    for name, spelled, positions, detail in body:
        operands = [values[position] for position in positions]
        if name == "argument":
            values.append(next(arguments))
            continue
        if name == "hist.yield":
            op = hist.YieldOp(*operands)
        elif isinstance(detail, int):
            width = int(spelled[1:])
            op = arith.ConstantOp(IntegerAttr(signed(detail, width), width))
        elif isinstance(detail, str):
            op = (arith.CmpiOp if name == "arith.cmpi" else arith.CmpfOp)(*operands, detail)  # pyright: ignore
        else:
            kind = (
                type_of_element(ELEMENTS[spelled])
                if spelled in ELEMENTS
                else integer(int(spelled[1:]))
            )
            op = _CONTEXT.get_op(name).create(operands=operands, result_types=[kind])
        block.add_op(op)
        values.append(op.results[0] if op.results else None)
    return hist.MapOp.of(result, srcs=srcs, body=Region(block))


def _constant(data: bytes, kind: hist.TileType) -> list[Operation]:
    element = kind.element
    bits = np.frombuffer(data, unsigned_dtype(element.bits))
    body = Body()
    if bits.min(initial=element.all_ones) >= (first := int(bits.max(initial=0))):
        body.add("hist.yield", "", (body.constant(first, element.bits).value,))
        return [_map(body, [], kind)]
    # In text, the digits of a NaN would lose its bits.
    stored = ELEMENTS[f"ui{element.bits}"] if element.kind is ElementKind.FLOAT else element
    tensor: Any = TensorType(type_of_element(stored), [size or 0 for size in kind.valid])
    value = DenseIntOrFPElementsAttr(tensor, BytesAttr(bits.astype(f"<u{element.size}").tobytes()))
    op = hist.ConstantOp.of(hist.TileType.of(stored, kind.valid), value=value)
    body.add("hist.yield", "", (body.argument(element.bits).value,))
    return [op] if stored == element else [op, _map(body, [op.dst], kind)]
