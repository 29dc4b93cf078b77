"""The one-op programs behind the array functions: built as IR, compiled once, called thinly."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, ParamSpec

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute

from tilehist.backends.llvm.native import NativeFunction
from tilehist.dialects import hist
from tilehist.program import Function
from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, unsigned
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling
from tilehist.runtime.threads import spread
from tilehist.targets import find_target
from tilehist.targets.options import ChoiceKey, chosen

P = ParamSpec("P")

Operand = Array | int
"""An index, or a contiguous matrix with one row per row of the source."""

COLUMN = hist.TileType.of(unsigned(64), (None, 1))

_SCRATCH_BYTES = 1 << 20
"""Where scratch grows with the number of rows, each call takes only as many as fit in this."""


def matrix_of(element: Element, cols: int | None = None) -> hist.TileType:
    return hist.TileType.of(element, (None, cols))


def compiled_once(build: Callable[P, "Kernel"]) -> Callable[P, "Kernel"]:
    """Keep the kernel that `build` makes for each set of arguments."""
    kernels: dict[tuple[object, ...], Kernel] = {}

    def find(*args: P.args, **kwargs: P.kwargs) -> Kernel:
        try:
            return kernels[args]
        except KeyError:
            pass
        except TypeError:
            raise Error(
                "each option must be a name, a number or a flag, not a collection"
            ) from None
        with compiling:
            if args not in kernels:
                kernels[args] = build(*args, **kwargs)
            return kernels[args]

    return find


class Kernel:
    """One tile op on a source of any shape and pitch."""

    def __init__(
        self,
        op: type[hist.TileOp],
        element: Element,
        operands: Mapping[str, Attribute | None],
        results: Sequence[hist.TileType],
        clauses: Mapping[str, int | bool],
        choices: ChoiceKey,
    ) -> None:
        source = hist.TileType.of(element, (None, None), (None, None))
        types = {name: kind for name, kind in operands.items() if kind is not None}
        names = [op.POSITIONAL[0], *types]
        function = FuncOp("kernel", ([source, *types.values()], results))
        for argument, name in zip(function.args, ["x", *types], strict=True):
            argument.name_hint = name
        built = op.of(*results, **dict(zip(names, function.args, strict=True)), **clauses)
        function.body.block.add_ops([built, ReturnOp(*built.results)])

        target, options = chosen(choices)
        self._function = Function(ModuleOp([function]), "kernel", find_target(target), options)
        self._dtype = dtype_of_element(element)
        engine, signature = self._function.engine, self._function.signature
        assert signature is not None
        self._signature = signature
        self._has_scratch = bool(signature.scratch)
        self._plan = lru_cache(64)(self._plan_scratch)
        self._native: Callable[..., None] | None = None
        if engine is not None and isinstance(engine.run, NativeFunction):
            self._native = engine.run.unchecked

    @property
    def is_native(self) -> bool:
        return self._native is not None

    def __call__(
        self,
        x: Array,
        pitch: int,
        operands: Sequence[Operand],
        results: Sequence[Array],
        threads: int = 1,
    ) -> None:
        """
        Fill in `results`, which are contiguous matrices of the right shapes and types.

        The caller has checked the sizes: this is the thin path, and it trusts them.
        """
        native = self._native
        if native is None:
            found = self._function.run([x.view(self._dtype), *operands])
            for result, values in zip(results, found, strict=True):
                result.view(values.dtype)[:] = values
            return
        rows, cols = x.shape
        if threads > 1 and rows > 1:
            spread(rows, min(threads, rows), self._on_rows(x, pitch, operands, results))
            return
        parameters: list[Any] = [x, rows, pitch, cols]
        for operand in operands:
            parameters += (operand,) if isinstance(operand, int) else (operand, rows)
        if not self._has_scratch:
            native(*parameters, *results)
            return
        rows_at_once, size = self._plan(rows, cols, results[0].shape[1])
        if rows_at_once >= rows:
            native(*parameters, *results, np.empty(size, np.uint8))
            return
        run = self._on_rows(x, pitch, operands, results)
        for start in range(0, rows, rows_at_once):
            run(start, start + rows_at_once)

    def _on_rows(
        self, x: Array, pitch: int, operands: Sequence[Operand], results: Sequence[Array]
    ) -> Callable[[int, int], None]:
        def run(start: int, stop: int) -> None:
            some = [item if isinstance(item, int) else item[start:stop] for item in operands]
            self(x[start:stop], pitch, some, [result[start:stop] for result in results])

        return run

    def _plan_scratch(self, rows: int, cols: int, k: int) -> tuple[int, int]:
        """How many rows one call should take, and the scratch for that many."""

        def size(count: int) -> int:
            return self._signature.scratch_bytes({"x.rows": count, "x.valid_cols": cols, "k": k})

        if size(rows) <= max(size(1), _SCRATCH_BYTES):
            return rows, size(rows)
        count = max(1, _SCRATCH_BYTES // size(1))
        return count, size(count)
