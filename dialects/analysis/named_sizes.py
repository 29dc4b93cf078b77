"""
The attribute `tilehist.shape`, by which an argument says what array its tile stands for.

    %scores: !hist.tile<?x?xf32> {tilehist.shape = "batch, heads, keys"}

The tile has a row for each place in the leading axes. The names become the function's run-time
sizes, and several arguments may share one.
"""

import re
from collections.abc import Sequence
from functools import partial, reduce

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr
from xdsl.dialects.func import FuncOp

from tilehist.runtime.signature import Shape
from tilehist.runtime.sizes import Size, formula

ATTRIBUTE = "tilehist.shape"
PLAIN_NAME = re.compile(r"(?!arg\d|result\d)[A-Za-z][A-Za-z0-9_]*")
_MOST_AXES = 64
"""As in NumPy."""


def parse_dims(text: str) -> tuple[Size, ...]:
    parts = [part.strip() for part in text.split(",")]
    if len(parts) > _MOST_AXES or not all(
        PLAIN_NAME.fullmatch(part) or re.fullmatch(r"[0-9]{1,13}", part) for part in parts
    ):
        raise ValueError(f"a shape has names and numbers, as in 'rows, 8'; found {text[:60]!r}")
    return tuple(int(part) if part.isdigit() else part for part in parts)


def matrix_of(dims: Sequence[Size]) -> Shape:
    rows = reduce(partial(formula, "mul"), dims[:-1], 1)
    return Shape(rows, dims[-1], rows, dims[-1])


def dims_of(function: FuncOp) -> list[tuple[Size, ...]]:
    """For each argument its shape, which is empty if it states none."""
    stated = [attributes.data.get(ATTRIBUTE) for attributes in function.arg_attrs or ()]
    stated += [None] * (len(function.args) - len(stated))
    return [() if text is None else parse_dims(str(getattr(text, "data", text))) for text in stated]


def name_shapes(function: FuncOp, shapes: Sequence[Sequence[Size] | None]) -> None:
    """State those of the arguments' shapes that their types cannot."""

    def attributes(shape: Sequence[Size]) -> DictionaryAttr:
        is_plain = len(shape) <= 2 and all(isinstance(size, int) for size in shape)
        return DictionaryAttr(
            {} if is_plain else {ATTRIBUTE: StringAttr(", ".join(map(str, shape)))}
        )

    stated = [attributes(shape or ()) for shape in shapes]
    if any(each.data for each in stated):
        function.arg_attrs = ArrayAttr(stated)
