from collections import Counter
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, func, scf, vector
from xdsl.dialects.builtin import IntegerType, ModuleOp, StringAttr, i16
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass

from tilehist.dialects.analysis import signatures
from tilehist.dialects.analysis.calls import Functions, functions_of
from tilehist.dialects.ascend import hardware
from tilehist.dialects.ascend.base import (
    LocalType,
    RegisterOp,
    StreamType,
    is_mask,
)
from tilehist.dialects.ascend.functions import (
    KERNEL,
    SCALAR_FUNCTION,
    VECTOR_FUNCTION,
    is_vector_function,
    launches_in,
)
from tilehist.dialects.ascend.kernel import FlagOp, LocalBufferOp
from tilehist.dialects.ascend.liveness import live_after, underlying
from tilehist.dialects.common.types import INDEX, as_vector, constant_of
from tilehist.runtime.errors import Error

_BRANCHES = (scf.IfOp, arith.SelectOp, arith.MinUIOp, arith.MaxUIOp, arith.MinSIOp, arith.MaxSIOp)
_VECTOR_CODE = (RegisterOp, scf.ForOp, scf.IfOp, scf.YieldOp, func.ReturnOp, vector.BitcastOp)
_SCALAR_MARKS = {signatures.ATTRIBUTE, KERNEL, SCALAR_FUNCTION}
_REGISTER_FILES = {
    "vector": hardware.VECTOR_REGISTERS,
    "mask": hardware.MASK_REGISTERS,
    "stream": hardware.STREAM_REGISTERS,
}


@dataclass(frozen=True)
class VerifyAscendLimitsPass(ModulePass):
    """
    Refuses Ascend IR that does not fit the device, naming the limit that it breaks.

    - Local buffers end within 248 KiB, and flags are numbered 0 to 5.
    - At most 32 vector, 8 mask and 4 stream registers are live at once.
    - A vector function takes only local pointers and scalars, returns nothing, and holds only
      register ops, scalar arithmetic, loops and branches. A kernel holds no register op.
    - Its loops are hardware loops: an `i16` counter from 0 in steps of 1, at most 4 deep, with no
      branch or select inside.
    - A function that launches kernels runs on the host, and does nothing else.
    """

    name = "verify-ascend-limits"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        functions = functions_of(op)
        for function in functions.values():
            _check_launches(function, functions)
            is_scalar = not _SCALAR_MARKS.isdisjoint(function.attributes)
            for nested in function.walk():
                _check_resources(nested)
                if isinstance(nested, RegisterOp) and is_scalar:
                    message = f"{nested.name} must stand in a function marked {VECTOR_FUNCTION}"
                    raise Error(message, nested)
            if is_vector_function(function):
                _check_interface(function)
            for block in function.body.blocks:
                if is_vector_function(function):
                    _check_vector_code(block, depth=0)
                _check_pressure(block)


def _check_launches(function: func.FuncOp, functions: Functions) -> None:
    if not (launches := launches_in(function, functions)):
        return
    if function.sym_visibility == StringAttr("private"):
        raise Error("only a public function can launch a kernel", launches[0])
    for op in function.body.ops:
        if (op not in launches and not isinstance(op, func.ReturnOp)) or op.results:
            message = "a function that launches kernels only passes its arguments to them"
            raise Error(f"{message}, found {op.name}{' with a result' * bool(op.results)}", op)


def _check_resources(op: Operation) -> None:
    if isinstance(op, LocalBufferOp) and op.end > hardware.LOCAL_MEMORY_BYTES:
        limit = hardware.LOCAL_MEMORY_BYTES
        raise Error(f"this buffer ends at byte {op.end:,}, but local memory has {limit:,}", op)
    event = constant_of(op.event) if isinstance(op, FlagOp) else None
    if event is not None and event not in range(hardware.EVENTS):
        raise Error(f"flags are numbered 0 to {hardware.EVENTS - 1}, found {event}", op)


def _check_interface(function: func.FuncOp) -> None:
    if function.function_type.outputs:
        raise Error("a vector function returns nothing: registers do not outlive it", function)
    for kind in function.function_type.inputs:
        if not isinstance(kind, LocalType | IntegerType) and kind != INDEX:
            raise Error(
                f"a vector function takes local pointers and scalars, found {kind}", function
            )


def _check_vector_code(block: Block, depth: int) -> None:
    for op in block.ops:
        is_scalar = op.dialect_name() == "arith" and not any(map(as_vector, op.result_types))
        if not (is_scalar or isinstance(op, _VECTOR_CODE)):
            raise Error(f"{op.name} cannot stand in a vector function", op)
        if depth and isinstance(op, _BRANCHES):
            raise Error(f"a hardware loop holds no branch or select, found {op.name}", op)
        if isinstance(op, scf.ForOp):
            _check_hardware_loop(op, depth + 1)
        for nested in (nested for region in op.regions for nested in region.blocks):
            _check_vector_code(nested, depth + isinstance(op, scf.ForOp))


def _check_hardware_loop(op: scf.ForOp, depth: int) -> None:
    if op.lb.type != i16:
        raise Error(f"a hardware loop counts in i16, found {op.lb.type}", op)
    if (constant_of(op.lb), constant_of(op.step)) != (0, 1):
        raise Error("a hardware loop counts from the constant 0 in steps of the constant 1", op)
    if (constant_of(op.ub) or 0) < 0:
        raise Error("a hardware loop here turns at most 32,767 times, as scf.for is signed", op)
    outer = op.ub.owner.parent_op() if isinstance(op.ub.owner, Block) else None
    if isinstance(outer, scf.ForOp) and op.ub is outer.body.block.args[0]:
        raise Error("a hardware loop cannot be bounded by the counter of another", op)
    if depth > hardware.LOOP_DEPTH:
        raise Error(f"hardware loops nest at most {hardware.LOOP_DEPTH} deep", op)


def _file_of(value: SSAValue) -> str | None:
    if isinstance(value.type, StreamType):
        return "stream"
    if as_vector(value.type) is None:
        return None
    return "mask" if is_mask(value.type) else "vector"


def _registers_read(op: Operation) -> list[SSAValue]:
    if isinstance(op, vector.BitcastOp):
        return []
    return [underlying(value) for value in op.operands if _file_of(value)]


def _check_pressure(body: Block) -> None:
    values = [*body.args, *(value for op in body.walk() for value in (*op.operands, *op.results))]
    files = {
        value: _file_of(value) for value in dict.fromkeys(values) if underlying(value) is value
    }
    if not any(files.values()):
        return
    live = live_after(body, _registers_read)
    for op in body.walk():
        before = live[op].difference(op.results).union(_registers_read(op))
        for registers in (before, live[op].union(op.results)):
            needed = Counter(map(files.get, registers))
            for name, limit in _REGISTER_FILES.items():
                if needed[name] > limit:
                    message = f"{needed[name]} {name} registers are live here"
                    raise Error(f"{message}, but the core has {limit}", op)
