"""
The part of the stock dialects that the interpreter and the LLVM exporter take.

xDSL's verifiers let through forms that MLIR's would not, so the back ends ask here first.
"""

from itertools import zip_longest

from xdsl.dialects import arith, memref, scf, vector
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ModuleOp,
    NoneAttr,
    StringAttr,
    UnitAttr,
    f16,
    f32,
    f64,
)
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, BuiltinAttribute, Operation

from tilehist.dialects import vec
from tilehist.dialects.analysis.verification import distinct_ops
from tilehist.dialects.common.types import (
    INDEX,
    as_memref,
    as_vector,
    bits_of,
    integer,
    is_float,
    is_scalable,
    lanes_of,
    like,
    scalar_of,
)
from tilehist.runtime import limits
from tilehist.runtime.errors import Error

ATOMIC_EXCHANGE = 2
"""The `kind` of a `memref.atomic_rmw` that MLIR spells `assign`."""

_I1 = integer(1)
_INTEGERS = (INDEX, *(integer(bits) for bits in (1, 8, 16, 32, 64)))
_FLOATS = (f16, f32, f64)
_FLOAT_RESIZES = {
    arith.ExtFOp: [(f16, f32), (f32, f64)],
    arith.TruncFOp: [(f32, f16), (f64, f32)],
}
_MOVES = (arith.ConstantOp, arith.SelectOp, arith.BitcastOp, vec.SelectOp)
"""What only passes bits on, and so takes any number."""
_REDUCTIONS = ("add", "minui", "maxui", "and", "or", "xor")
_VECTOR_ACCESSES = (vector.LoadOp, vector.StoreOp, vector.MaskedLoadOp, vector.MaskedStoreOp)


def check_runnable(function: FuncOp, *, has_floats: bool = True) -> None:
    """Raise an `Error` at the first op of a lowered function that lies outside the subset."""
    if not function.body.blocks:
        raise Error(f"the function {function.sym_name.data!r} has no body", function)
    if len(function.args) > limits.PARAMETERS:
        raise Error(f"a function has at most {limits.PARAMETERS:,} arguments", function)
    passed = (*function.function_type.inputs, *function.function_type.outputs)
    if function.sym_visibility != StringAttr("private") and any(map(is_float, passed)):
        raise Error("a public function takes and returns floats as their bits", function)
    checked: set[Attribute] = set()
    ops = distinct_ops(function)
    for op in ops:
        if any(len(region.blocks) > 1 for region in op.regions) or op.successors:
            raise Error("lowered IR must keep its control flow in scf ops, not in blocks", op)
        blocks = (block for region in op.regions for block in region.blocks)
        for kind in (*op.result_types, *(kind for block in blocks for kind in block.arg_types)):
            if kind not in checked and (problem := _type_problem(kind, has_floats)):
                raise Error(f"cannot run or compile a value of type {kind}: {problem}", op)
            checked.add(kind)
    for op in ops:
        problem = _control_problem(op) or _memory_problem(op) or _float_problem(op)
        if problem := problem or _lane_problem(op):
            raise Error(f"{op.name}: {problem}", op)


def globals_of(module: ModuleOp) -> dict[str, memref.GlobalOp]:
    return {op.sym_name.data: op for op in module.ops if isinstance(op, memref.GlobalOp)}


def global_of(use: memref.GetGlobalOp) -> memref.GlobalOp | None:
    module = use.get_toplevel_object()
    return (
        globals_of(module).get(use.name_.string_value()) if isinstance(module, ModuleOp) else None
    )


def _type_problem(kind: Attribute, has_floats: bool) -> str | None:
    lanes, buffer, scalar = as_vector(kind), as_memref(kind), scalar_of(kind)
    if not isinstance(kind, BuiltinAttribute):
        return None  # A target's own type, which only that target's ops accept.
    if scalar in _FLOATS and (buffer is not None or not has_floats):
        return f"{'memrefs hold' if has_floats else 'this target has'} floats only as their bits"
    if scalar not in (*_INTEGERS, *_FLOATS):
        return "numbers must be index, i1, i8, i16, i32, i64, f16, f32 or f64"
    if lanes is not None and not (
        lanes.get_num_dims() == 1 and 0 < lanes_of(lanes) <= limits.VECTOR_LANES
    ):
        return f"vectors must have one dimension, of 1 to {limits.VECTOR_LANES} lanes"
    if buffer is not None and (scalar == _I1 or not isinstance(buffer.layout, NoneAttr)):
        return "memrefs must hold whole bytes in the default layout"
    return None


def _ends_with(block: Block, terminator: type[Operation], *types: Attribute) -> bool:
    return isinstance(block.last_op, terminator) and block.last_op.operand_types == types


def _control_problem(op: Operation) -> str | None:
    if isinstance(op, FuncOp):
        fits = _ends_with(op.body.block, ReturnOp, *op.function_type.outputs)
    elif isinstance(op, scf.ForOp):
        fits = _ends_with(op.body.block, scf.YieldOp, *op.result_types)
        fits &= op.body.block.arg_types[1:] == op.operand_types[3:] == op.result_types
    elif isinstance(op, scf.IfOp):
        arms = [block for region in op.regions for block in region.blocks]
        fits = all(_ends_with(arm, scf.YieldOp, *op.result_types) and not arm.args for arm in arms)
        fits &= len(arms) == 2 or not op.results
    elif isinstance(op, scf.WhileOp):
        test, body = op.before_region.block, op.after_region.block
        fits = _ends_with(test, scf.ConditionOp, _I1, *op.result_types)
        fits &= _ends_with(body, scf.YieldOp, *op.operand_types)
        fits &= (test.arg_types, body.arg_types) == (op.operand_types, op.result_types)
    else:
        return None
    return None if fits else "the values that it passes to and from its regions do not match"


def _memory_problem(op: Operation) -> str | None:
    if isinstance(op, memref.AllocaOp):
        kind = as_memref(op.memref.type)
        assert kind is not None
        if op.operands or DYNAMIC_INDEX in kind.get_shape():
            return "a buffer on the stack needs a static size"
        if kind.element_count() * bits_of(kind) > 8 * limits.LOCAL_BUFFER_BYTES:
            return f"a buffer on the stack holds at most {limits.LOCAL_BUFFER_BYTES:,} bytes"
    elif isinstance(op, memref.CastOp):
        return _cast_problem(op)
    elif isinstance(op, memref.GetGlobalOp):
        return _global_problem(op)
    elif isinstance(op, memref.AtomicRMWOp):
        kind = as_memref(op.memref.type)
        assert kind is not None
        if op.kind.value.data != ATOMIC_EXCHANGE or len(op.indices) != kind.get_num_dims():
            return "it takes only `assign`, with an index for each dimension"
    elif isinstance(op, memref.AllocOp):
        if op.alignment is not None or op.symbol_operands:
            return "a buffer on the heap takes no alignment and no symbols"
    elif isinstance(op, _VECTOR_ACCESSES):
        kind = as_memref(op.base.type)
        assert kind is not None
        if len(op.indices) != kind.get_num_dims():
            return f"it needs {kind.get_num_dims()} indices"
        *others, data = (t for t in (*op.operand_types, *op.result_types) if as_vector(t))
        if scalar_of(data) != kind.element_type:
            return "the vector and the memref must have the same element type"
        if others and others not in ([like(data, _I1)], [like(data, _I1), data]):
            return "its vectors must have the same lanes"
    return None


def _cast_problem(op: memref.CastOp) -> str | None:
    source, result = as_memref(op.source.type), as_memref(op.dest.type)
    if source is None or result is None or source.element_type != result.element_type:
        return "it takes ranked memrefs of one element type"
    sizes = list(zip_longest(source.get_shape(), result.get_shape()))
    if any(None in pair or (pair[0] != pair[1] and DYNAMIC_INDEX not in pair) for pair in sizes):
        return "the two shapes must agree"
    return None


def _global_problem(use: memref.GetGlobalOp) -> str | None:
    definition = global_of(use)
    if definition is None or definition.type != use.memref.type:
        return f"there is no global {use.name_} of this type"
    if DYNAMIC_INDEX in definition.type.get_shape():
        return "a global needs a static size"
    initial = definition.initial_value
    if not isinstance(initial, UnitAttr) and any(initial.data.data):
        return "a global must start as zeros, or uninitialised"
    return None


def _float_problem(op: Operation) -> str | None:
    scalars = tuple(map(scalar_of, (*op.operand_types, *op.result_types)))
    if isinstance(op, arith.BitcastOp) and INDEX in scalars:
        return "it takes no index"
    if not any(scalar in _FLOATS for scalar in scalars):
        return None
    if getattr(op, "fastmath", None) not in (None, arith.FastMathFlagsAttr("none")):
        return "it takes no fastmath flags, which would change its bits"
    if isinstance(op, vector.ReductionOp | vector.BitcastOp):
        return "it takes only integers here"
    if isinstance(op, arith.ExtFOp | arith.TruncFOp):
        source, result = *op.operand_types, *op.result_types
        if scalars not in _FLOAT_RESIZES[type(op)] or like(source, scalars[1]) != result:
            return "it goes one step among f16, f32 and f64, and keeps the lanes"
    elif op.dialect_name() in ("arith", "math", "vec") and not isinstance(op, _MOVES):
        if f16 in scalars:
            return "an f16 can only be converted, to and from f32"
        if _I1 in scalars and not isinstance(op, arith.CmpfOp | vec.CompareFloatsOp):
            return "it takes no i1"
    return None


def _lane_problem(op: Operation) -> str | None:
    types = (*op.operand_types, *op.result_types)
    computes = op.dialect_name() in ("arith", "math") and not isinstance(op, arith.SelectOp)
    if computes and any(map(as_memref, types)):
        return "it takes no memrefs here"
    if isinstance(op, arith.CmpiOp | arith.CmpfOp | arith.IndexCastOp) and any(
        map(as_vector, types)
    ):
        return "it takes only scalars here; for vectors, see the vec dialect"
    if isinstance(op, vector.BroadcastOp) and types[0] != scalar_of(types[1]):
        return "the source must be a scalar of the vector's element type"
    if isinstance(op, vector.CreateMaskOp) and len(op.operands) != 1:
        return "it takes one size"
    if isinstance(op, vector.BitcastOp) and (
        1 in map(bits_of, types) or is_scalable(types[0]) != is_scalable(types[1])
    ):
        return "it converts whole bytes, between two fixed or two scalable vectors"
    if isinstance(op, vector.ShuffleOp) and (
        types[0] != types[1] or any(map(is_scalable, types)) or min(op.mask.get_values()) < 0
    ):
        return "it takes two fixed-length vectors of one type, and no negative lane"
    if isinstance(op, vector.ExtractOp) and len(op.static_position) != 1:
        return "it takes one position"
    if isinstance(op, vector.ReductionOp) and (
        op.acc or op.kind.data not in _REDUCTIONS or (bits_of(types[0]), op.kind.data) == (1, "add")
    ):
        return f"it takes no accumulator, and one of {', '.join(_REDUCTIONS)}"
    return None
