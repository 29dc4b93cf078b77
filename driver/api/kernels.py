"""
The kernels behind the array functions: compiled once, kept on disk, and called thinly.

Nothing here imports xDSL. `programs.py` does, and is loaded only when a kernel must be compiled.
"""

from collections.abc import Callable, Sequence
from ctypes import c_int64
from functools import lru_cache
from itertools import starmap
from typing import Any

import numpy as np

from tilehist.runtime import cache
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import Array
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling, import_late
from tilehist.runtime.native import NativeFunction
from tilehist.runtime.signature import Signature, TilePort
from tilehist.targets.options import ChoiceKey, chosen

Operand = Array | int
"""An index, or a contiguous matrix with one row per row of the source."""

Runner = Callable[[Sequence[Operand]], Sequence[Array]]
"""Runs a program that is not native code, from its inputs to its results."""

Layout = tuple[tuple[int, ...] | int, Any]
"""The shape and the type of an array."""

_SCRATCH_BYTES = 1 << 20
"""Where scratch grows with the number of rows, each call takes only as many as add this much."""


class Kernel:
    """One tile program on a source of any shape and pitch."""

    def __init__(
        self, signature: Signature, code: NativeFunction | Runner, choices: ChoiceKey
    ) -> None:
        self.choices = choices
        self._signature, self._code = signature, code
        self._native = code.unchecked if isinstance(code, NativeFunction) else None
        self._has_scratch = bool(signature.scratch)
        self._plan = lru_cache(64)(self._plan_scratch)
        self._takes_width = [
            isinstance(port, TilePort) and isinstance(port.shape.cols, str)
            for port in signature.arguments[1:]
        ]

    @property
    def is_native(self) -> bool:
        return self._native is not None

    def __call__(
        self,
        x: Array,
        pitch: int,
        operands: Sequence[Operand],
        results: Sequence[Array],
    ) -> None:
        """
        Fill in `results`, which are contiguous matrices of the right shapes and types.

        The caller has checked the sizes: this is the thin path, and it trusts them.
        """
        native = self._native
        if native is None:
            self._emulate(x, operands, results)
            return
        parameters, rows_at_once, scratch = self._bind(x, pitch, operands)
        if scratch is None:
            native(x, *parameters, *results)
            return
        if rows_at_once >= len(x):
            native(x, *parameters, *results, np.empty(scratch, np.uint8))
            return
        for start in range(0, len(x), rows_at_once):
            some = slice(start, start + rows_at_once)
            own = [operand if isinstance(operand, int) else operand[some] for operand in operands]
            self(x[some], pitch, own, [result[some] for result in results])

    def bound(
        self, x: Array, operands: Sequence[Operand], layouts: list[Layout]
    ) -> Callable[[Array], list[Array]] | None:
        """
        A function from any contiguous array like `x` to new results, with any scratch after them.

        It is None unless one native call takes all the rows.
        """
        native, (given, rows_at_once, scratch) = self._native, self._bind(x, x.shape[1], operands)
        if native is None or rows_at_once < len(x):
            return None
        parameters = [c_int64(part) if isinstance(part, int) else part for part in given]
        layouts = layouts if scratch is None else [*layouts, (scratch, np.uint8)]

        def run(x: Array) -> list[Array]:
            buffers = [*starmap(np.empty, layouts)]
            native(x, *parameters, *buffers)
            return buffers

        return run

    def _bind(
        self, x: Array, pitch: int, operands: Sequence[Operand]
    ) -> tuple[list[Operand], int, int | None]:
        """The parameters that follow the source, the rows for one call, and its scratch bytes."""
        rows, cols = x.shape
        parameters: list[Operand] = [rows, pitch, cols]
        sizes = [rows, pitch, cols]
        for position, operand in enumerate(operands):
            if isinstance(operand, int):
                parameters.append(operand)
                sizes.append(operand)
            else:
                shape = operand.shape if self._takes_width[position] else (rows,)
                parameters += (operand, *shape)
                sizes += shape
        return (parameters, *self._plan(*sizes)) if self._has_scratch else (parameters, rows, None)

    def _emulate(self, x: Array, operands: Sequence[Operand], results: Sequence[Array]) -> None:
        source = self._signature.arguments[0]
        assert isinstance(source, TilePort)
        assert not isinstance(self._code, NativeFunction)
        found = self._code([x.view(dtype_of_element(source.element)), *operands])
        for result, values in zip(results, found, strict=True):
            result.view(values.dtype)[:] = values

    def _plan_scratch(self, rows: int, *others: int) -> tuple[int, int]:
        """How many rows one call should take, and the scratch for that many."""
        sizes = dict(zip(self._signature.run_time_sizes, (rows, *others), strict=True))

        def size(count: int) -> int:
            fewer = {name: count for name in sizes if name.endswith(".rows")}
            return self._signature.scratch_bytes(sizes | fewer)

        works_by_rows = self._signature.results[0].shape.rows == "x.rows"
        growth = size(rows) - size(1)
        if not works_by_rows or growth <= _SCRATCH_BYTES:
            return rows, size(rows)
        count = max(1, (rows - 1) * _SCRATCH_BYTES // growth)
        return count, size(count)


_kernels: dict[tuple[object, ...], Kernel] = {}


def kernel_for(program: str, element: str, choices: ChoiceKey, *variant: int) -> Kernel:
    """The kernel of `programs.<program>(element, *variant)`, from memory, disk or the compiler."""
    key = (program, element, choices, variant)
    try:
        return _kernels[key]
    except KeyError:
        pass
    except TypeError:
        raise Error("each option must be a name, a number or a flag, not a collection") from None
    with compiling:
        if key not in _kernels:  # Another thread may have made it while this one waited.
            _kernels[key] = _load_or_compile(*key)
        return _kernels[key]


def _load_or_compile(
    program: str, element: str, choices: ChoiceKey, variant: tuple[int, ...]
) -> Kernel:
    target, options = chosen(choices)
    key = repr((program, element, variant, target, options))
    if (kept := cache.find(key)) is not None:
        return Kernel(*kept, choices=choices)
    programs = import_late("tilehist.api.programs")
    source = getattr(programs, program)(ELEMENTS[element], *variant)
    function = programs.compile_program(source, target, options, key)
    return Kernel(function.signature, function.native or function.run, choices)
