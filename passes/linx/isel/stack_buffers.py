"""Where a function's own buffers lie in its stack frame."""

from math import prod

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tilehist.dialects.common.types import as_memref, bits_of, constant_of
from tilehist.runtime.errors import Error

NO_HEAP = "a LinxISA kernel has no heap, so each buffer of its own needs a static size"
_ALIGNMENT = 8
"""That of the widest scalar load."""


def stack_offsets(function: FuncOp) -> tuple[dict[SSAValue, int], int]:
    """
    The offset of each buffer, and the bytes that all of them need.

    Buffers share memory where the statements of the function that use them do not overlap, so the
    stack does not grow with the number of tile ops.
    """
    statements = {op: number for number, op in enumerate(function.body.ops)}

    def statement_of(op: Operation | None) -> int:
        while op is not None and op not in statements:
            op = op.parent_op()
        assert op is not None
        return statements[op]

    spans: dict[SSAValue, tuple[int, int]] = {}
    for op in function.walk():
        if isinstance(op, memref.AllocaOp | memref.AllocOp):
            users = [use.operation for use in op.memref.uses] or [op]
            numbers = list(map(statement_of, users))
            # Any other user may hand the buffer on under another name.
            is_plain = all(isinstance(user, memref.LoadOp | memref.StoreOp) for user in users)
            spans[op.memref] = min(numbers), max(numbers) if is_plain else len(statements)

    offsets: dict[SSAValue, int] = {}
    live: list[tuple[int, int]] = []  # The last statement and the end of each buffer in use.
    needed = 0
    for buffer, (first, last) in sorted(spans.items(), key=lambda item: item[1]):
        live = [(until, end) for until, end in live if until >= first]
        offsets[buffer] = max((end for _, end in live), default=0)
        live.append((last, offsets[buffer] + _bytes_of(buffer)))
        needed = max(needed, live[-1][1])
    return offsets, needed


def static_count(allocation: memref.AllocaOp | memref.AllocOp) -> int | None:
    """How many elements it has; None if that is known only at run time."""
    kind = as_memref(allocation.memref.type)
    assert kind is not None
    given = [constant_of(size) for size in allocation.dynamic_sizes]
    if None in given:
        return None
    stated = (size for size in kind.get_shape() if size != DYNAMIC_INDEX)
    return prod(stated) * prod(size or 0 for size in given)


def _bytes_of(buffer: SSAValue) -> int:
    assert isinstance(buffer.owner, memref.AllocaOp | memref.AllocOp)
    if (count := static_count(buffer.owner)) is None:
        raise Error(NO_HEAP, buffer.owner)
    return -(-max(count, 0) * bits_of(buffer.type) // (8 * _ALIGNMENT)) * _ALIGNMENT
