"""Memory for the tiles between a function's ops, and for what a kernel needs while it runs."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, reduce
from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX, FunctionType, MemRefType
from xdsl.ir import Block, Operation, SSAValue

from tilehist.dialects.analysis.buffer_function import BufferFunction
from tilehist.dialects.analysis.signatures import attach_signature
from tilehist.dialects.common.types import integer
from tilehist.passes import builder
from tilehist.passes.builder import I8, Buffer, Editor, Value, as_value, index
from tilehist.runtime.signature import SCRATCH_ALIGNMENT, Scratch
from tilehist.runtime.sizes import Size, evaluate, formula, names_in

_STACK_BYTES = 16 << 10
"""Several such pieces still fit in the 256 KiB of stack that a call may take."""

_OPERATORS: dict[str, Callable[[Value, Value], Value]] = {
    "add": Value.__add__,
    "sub": Value.__sub__,
    "mul": Value.__mul__,
    "div": Value.__floordiv__,
    "rem": Value.__mod__,
    "min": builder.minimum,
    "max": builder.maximum,
}


def size_from(size: Size, sources: Mapping[str, SSAValue]) -> Value:
    """Builds the size from the index behind each of its names."""

    def leaf(part: Size) -> Value:
        return as_value(part if isinstance(part, int) else sources[part])

    return evaluate(size, leaf, lambda operator, a, b: _OPERATORS[operator](a, b))


class Arena:
    """
    Lends buffers, in the order of the function's ops.

    Where the signature can state a buffer's size, it is a piece of the caller's scratch, and is
    lent again once it is released. In a function that was written by hand, a small one lies on
    the stack and any other on the heap.
    """

    def __init__(self, source: BufferFunction, editor: Editor) -> None:
        self._source, self._editor = source, editor
        self._entry = source.function.body.block
        self._signature = source.signature
        self._sizes: dict[tuple[Block | None, Size], Value] = {}
        self._free: dict[Scratch, list[Buffer]] = defaultdict(list)
        self._pieces: dict[Buffer, Scratch] = {}
        self._on_heap: set[Buffer] = set()
        self._passed_pieces, self._passed_bytes = 0, index(0)

    def size(self, size: Size, before: Operation) -> Value:
        """A size as an index that is known before the op."""

        if (key := (before.parent, size)) not in self._sizes:
            with self._editor.before(before):
                self._sizes[key] = size_from(size, self._source.shapes.sources)
        return self._sizes[key]

    def borrow(self, piece: Scratch, before: Operation) -> Buffer:
        names, element = names_in(*piece.factors), integer(8 * piece.item_bytes)
        if self._signature is not None and names.issubset(self._signature.run_time_sizes):
            return self._free[piece].pop() if self._free[piece] else self._new_piece(piece, before)
        items = self.size(_items(piece), before)
        with self._editor.before(before):
            if items.known is not None and items.known * piece.item_bytes <= _STACK_BYTES:
                return builder.local(items.known, element, "piece")
            self._on_heap.add(buffer := builder.on_heap(items, element, "piece"))
            return buffer

    def reserve(self) -> None:
        """Make the function take scratch, even if nothing borrows any."""
        assert self._entry.last_op is not None
        self.borrow(Scratch(1, (1,)), self._entry.last_op)

    def release(self, buffer: Buffer, before: Operation) -> None:
        if buffer in self._pieces:
            self._free[self._pieces[buffer]].append(buffer)
        elif buffer in self._on_heap:
            with self._editor.before(before):
                builder.free(buffer)

    def finish(self) -> None:
        """Record the pieces in the function's type and signature."""
        if self._pieces and self._signature is not None:
            self._source.function.function_type = FunctionType.from_lists(self._entry.arg_types, [])
            attach_signature(self._source.function, self._signature)

    def _new_piece(self, piece: Scratch, user: Operation) -> Buffer:
        assert self._signature is not None
        # Outside any loop, so that all later ops can use it too.
        before = self._entry.find_ancestor_op_in_block(user)
        assert before is not None
        earlier = self._signature.scratch
        if not earlier:
            kind = MemRefType(I8, [DYNAMIC_INDEX])
            self._entry.insert_arg(kind, len(self._entry.args)).name_hint = "scratch"
        for other in earlier[self._passed_pieces :]:
            size = self.size(_bytes(other), before)
            with self._editor.before(before):
                self._passed_bytes += size
        self._passed_pieces = len(earlier)
        self._signature = replace(self._signature, scratch=(*earlier, piece))

        scratch, items = Buffer(self._entry.args[-1]), self.size(_items(piece), before)
        with self._editor.before(before):
            buffer = builder.view(scratch, self._passed_bytes, items, integer(8 * piece.item_bytes))
        buffer.memref.name_hint = f"piece{len(earlier)}"
        self._pieces[buffer] = piece
        return buffer


def _items(piece: Scratch) -> Size:
    product = reduce(partial(formula, "mul"), piece.factors, 1)
    return formula("add", formula("div", product, piece.divisor), piece.extra)


def _bytes(piece: Scratch) -> Size:
    """As `Scratch.bytes` computes it."""
    size = formula("mul", _items(piece), piece.item_bytes)
    unit = prod(factor for factor in piece.factors if isinstance(factor, int)) * piece.item_bytes
    if unit % SCRATCH_ALIGNMENT == 0 and (piece.divisor, piece.extra) == (1, 0):
        return size
    blocks = formula("div", formula("add", size, SCRATCH_ALIGNMENT - 1), SCRATCH_ALIGNMENT)
    return formula("mul", blocks, SCRATCH_ALIGNMENT)
