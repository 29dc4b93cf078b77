"""Where a function's own buffers lie in its stack frame."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tilehist.dialects.common.types import as_memref, bits_of
from tilehist.runtime.errors import Error

_ALIGNMENT = 8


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


def _bytes_of(buffer: SSAValue) -> int:
    kind = as_memref(buffer.type)
    assert kind is not None
    if DYNAMIC_INDEX in kind.get_shape():
        message = "a LinxISA kernel has no heap, so each buffer of its own needs a static size"
        raise Error(message, buffer.owner)
    return -(-kind.element_count() * bits_of(kind) // (8 * _ALIGNMENT)) * _ALIGNMENT
