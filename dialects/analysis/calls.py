"""Calls between functions: how deep they may go, and a call as its callee's ops."""

from collections.abc import Iterable, Mapping

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter

from tilehist.runtime import limits
from tilehist.runtime.errors import Error

Functions = Mapping[str, FuncOp]


def functions_of(module: Operation) -> dict[str, FuncOp]:
    ops = module.regions[0].ops
    return {op.sym_name.data: op for op in ops if isinstance(op, FuncOp)}


def function_around(op: Operation) -> FuncOp | None:
    holder = op.parent_op()
    while holder is not None and not isinstance(holder, FuncOp):
        holder = holder.parent_op()
    return holder


def calls_in(op: Operation | Block) -> list[CallOp]:
    return [nested for nested in op.walk() if isinstance(nested, CallOp)]


def reachable_from(name: str, functions: Functions) -> set[str]:
    """The named function, and all that it calls, directly or not."""
    reached, waiting = {name}, [name]
    while waiting:
        callees = {call.callee.string_value() for call in calls_in(functions[waiting.pop()])}
        waiting += callees - reached
        reached |= callees
    return reached


def check_depth(functions: Functions) -> None:
    """Refuse recursion, and calls and regions that together nest beyond the limit."""
    depths: dict[FuncOp, int] = {}

    def depth(op: Operation, above: int) -> int:
        if isinstance(op, CallOp):
            callee = functions[op.callee.string_value()]
            if callee not in depths and above < limits.NESTING:
                depths[callee] = depth(callee, above)
            if above + depths.get(callee, 1) > limits.NESTING:
                message = f"calls recurse, or with their regions nest over {limits.NESTING} deep"
                raise Error(message, op)
            return depths[callee]
        if not op.regions:
            return 0
        nested = (inner for region in op.regions for block in region.blocks for inner in block.ops)
        return 1 + max([depth(inner, above + 1) for inner in nested], default=0)

    for function in functions.values():
        if function not in depths:
            depths[function] = depth(function, 0)


def check_inlined_size(callers: Iterable[FuncOp], functions: Functions) -> None:
    """Refuse, before copying anything, calls that multiply into too many ops."""
    sizes: dict[str, int] = {}

    def size(call: CallOp) -> int:
        if (name := call.callee.string_value()) not in sizes:
            callee = functions[name]
            sizes[name] = sum(1 for _ in callee.body.walk()) + sum(map(size, calls_in(callee)))
        return sizes[name]

    total = 0
    for call in (call for caller in callers for call in calls_in(caller)):
        total += size(call)
        if total > limits.INLINED_OPS:
            raise Error(f"inlining the calls would copy over {limits.INLINED_OPS:,} ops", call)


def inline_calls(caller: FuncOp | Block, functions: Functions) -> None:
    """Replace each call of one of `functions` by a copy of its ops, until none is left."""
    waiting = calls_in(caller)
    while waiting:
        call = waiting.pop()
        if (callee := functions.get(call.callee.string_value())) is None:
            continue
        if len(callee.body.blocks) != 1:
            raise Error(f"{call.callee} needs a body of exactly one block to be inlined", call)
        if any(op.name == "hist.size" for op in callee.body.ops):
            raise Error(f"{call.callee} reads a size by its name, which a caller cannot give", call)
        copies: dict[SSAValue, SSAValue] = dict(zip(callee.args, call.operands, strict=True))
        *body, terminator = callee.body.block.ops
        ops = [op.clone(copies) for op in body]
        Rewriter.replace_op(call, ops, [copies[value] for value in terminator.operands])
        waiting += (nested for op in ops for nested in calls_in(op))
