"""The kernel of a row program: compiled once, kept on disk, and called thinly."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from tilehist.api.engine.code import Code, code_for, keep, kept
from tilehist.graph.plan import Plan
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import compiling
from tilehist.runtime.signature import TilePort
from tilehist.runtime.sizes import names_in, resolve
from tilehist.targets.options import ChoiceKey

Input = Array | int
"""A matrix with contiguous rows, or an index."""
Extents = tuple[int, int] | int
"""An input's shape, or its value if it is an index."""


class Kernel:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.native = code.native and code.native.unchecked
        signature = code.signature
        # For each tile, which of its rows, pitch, rows and columns follow it as parameters.
        self._passed = [
            [port.shape.sizes.index(name) for name in port.run_time_sizes]
            if isinstance(port, TilePort)
            else []
            for port in signature.arguments
        ]
        self.has_scratch = bool(signature.scratch)
        self.scratch_grows = bool(
            names_in(*(f for piece in signature.scratch for f in piece.factors))
        )
        self.measure = lru_cache(64)(self._measure)

    def _measure(self, *inputs: Extents) -> tuple[list[int], int]:
        """The width of each result, and the bytes of scratch."""
        numbers: list[int] = []
        for given, passed in zip(inputs, self._passed, strict=True):
            numbers += [given] if isinstance(given, int) else [given[n % 2] for n in passed]
        signature = self.code.signature
        sizes = dict(zip(signature.run_time_sizes, numbers, strict=True))
        widths = [resolve(port.shape.cols, sizes) for port in signature.results]
        return widths, signature.scratch_bytes(sizes)

    def parameters(self, inputs: Sequence[Input]) -> list[Input]:
        found: list[Input] = []
        for given, passed in zip(inputs, self._passed, strict=True):
            found.append(given)
            if passed and not isinstance(given, int):
                rows, cols = given.shape
                pitch = cols if given.flags.c_contiguous else given.strides[0] // given.itemsize
                found += [(rows, pitch, rows, cols)[n] for n in passed]
        return found

    def __call__(self, inputs: Sequence[Input], results: Sequence[Array]) -> None:
        """Fill in `results`, which are contiguous. This is the thin path: it trusts all sizes."""
        if self.native is None:
            for result, found in zip(results, self.code(inputs), strict=True):
                result[:] = found
        elif self.has_scratch:
            _, size = self.measure(*[x if isinstance(x, int) else x.shape for x in inputs])
            self.native(*self.parameters(inputs), *results, np.empty(size, np.uint8))
        else:
            self.native(*self.parameters(inputs), *results)


Sizes = tuple[Any, ...]
"""The sizes that a kernel is made for, or none if it takes any."""

_kernels: dict[tuple[object, ChoiceKey, Sizes], Kernel] = {}
_first_sizes: dict[tuple[object, ChoiceKey], Sizes] = {}


def kernel_for(
    key: object, choices: ChoiceKey, plan: Callable[[Sizes], Plan], cut: int, sizes: Sizes = ()
) -> Kernel:
    """
    The kernel that `key` stands for, from memory, the disk or the compiler.

    Most of a selection's code is for other shapes than the one at hand, and many programs only ever
    have one. So if `sizes` are given and are the first to be seen, the kernel is for those alone.
    """
    try:
        found = _kernels.get((key, choices, ())) or _kernels.get((key, choices, sizes))
    except TypeError:
        raise Error("each option must be a name, a number or a flag, not a collection") from None
    if found is not None:
        return found
    with compiling:
        if sizes and (key, choices) not in _first_sizes:
            if (first := kept(("first sizes", key), choices)) is None:
                keep(("first sizes", key), choices, first := sizes)
            _first_sizes[key, choices] = first
        if _first_sizes.get((key, choices)) != sizes:
            sizes = ()
        if (key, choices, sizes) not in _kernels:  # Another thread may have made it meanwhile.
            code = code_for((key, sizes), choices, lambda: plan(sizes), cut)
            _kernels[key, choices, sizes] = Kernel(code)
        return _kernels[key, choices, sizes]
