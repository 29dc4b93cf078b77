"""`tilehist.jit`: trace and compile on the first call, and call thinly after that."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, Unpack, overload

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tilehist.explore.webpage import Page
from tilehist.program import Program, compile, only_function
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory
from tilehist.runtime.locks import compiling, import_late
from tilehist.targets import find_target
from tilehist.targets.options import Choices, chosen, shows_options
from tilehist.tracing.function import Trace, as_input, record, trace
from tilehist.tracing.nesting import flatten, rebuild
from tilehist.tracing.recording import ACTIVE

_LARGEST_CONSTANT = 64
"""A constant of more elements is passed to the code. A smaller one is compiled into it."""

_TRACES_KEPT = 256

_SIMPLE = (int, bool, str, type(None))
"""Equal values of one of these types mean the same. That is not so for 0.0 and -0.0."""


@overload
def jit(function: Callable[..., Any], /, **options: Unpack[Choices]) -> Jitted: ...
@overload
def jit(**options: Unpack[Choices]) -> Callable[[Callable[..., Any]], Jitted]: ...
@shows_options
def jit(function: Callable[..., Any] | None = None, /, **options: Unpack[Choices]) -> Any:
    """
    Compile a NumPy function when it is called: `@jit`, or `@jit(...)` with `compile`'s options.

    The result returns what the function returns on NumPy arrays. It is traced again for arrays of
    other shapes or types, and for other Python numbers. Its `program(*arguments)` is the `Program`
    for such arguments, and `undecorated` is the function itself.
    """
    find_target(chosen(options)[0])
    if function is None:
        return partial(jit, **options)
    if not callable(function):
        found = type(function).__name__
        raise Error(f"expected a function, found {found}; name an option, as in target='sve2'")
    return Jitted(function, options)


class Jitted:
    """What `jit` returns. It may be called from several threads at once, and pickled."""

    def __init__(self, function: Callable[..., Any], options: Choices) -> None:
        update_wrapper(self, function)
        self.undecorated, self._options = function, options
        self._compiled: dict[object, _Compiled] = {}
        self._latest: ModuleOp | None = None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if ACTIVE.get() is not None:
            return self.undecorated(*arguments, **keywords)  # It becomes a part of its caller.
        try:
            key, arrays = _key_and_arrays(arguments, keywords)
            compiled = self._compiled.get(key) or self._compile(key, arguments, keywords)
            return compiled(arrays)
        except Error as error:
            raise error.with_traceback(None) from None  # Its message says where it points.
        except MemoryError:
            raise Error("there is not enough memory for this call") from None

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def _compile(self, key: object, arguments: Sequence[Any], keywords: Any) -> _Compiled:
        with compiling:
            if key not in self._compiled:  # Another thread may have made it while this one waited.
                traced = record(self.undecorated, arguments, keywords, _LARGEST_CONSTANT)
                self._compiled[key] = _Compiled(traced, compile(traced.module, **self._options))
                self._latest = traced.module
                if len(self._compiled) > _TRACES_KEPT:
                    del self._compiled[next(iter(self._compiled))]
            return self._compiled[key]

    def program(self, /, *arguments: Any, **keywords: Any) -> Program:
        """What `compile` makes of `trace` on these arguments. It holds all its constants."""
        return compile(trace(self.undecorated, *arguments, **keywords), **self._options)

    def explore(self, /, *arguments: Any, **keywords: Any) -> Page:
        """The page of `tilehist explore` for this call, with the Python function as its source."""
        with compiling:
            traced = record(self.undecorated, arguments, keywords, _LARGEST_CONSTANT)
        inputs = [*map(_plain, _key_and_arrays(arguments, keywords)[1]), *traced.hidden]
        return self._page(traced.module, inputs)

    def _repr_html_(self) -> str | None:
        if self._latest is None:  # Before the first call, there are no shapes to trace with.
            return None
        return self._page(self._latest, None)._repr_html_()  # pyright: ignore[reportPrivateUsage]

    def _page(self, module: ModuleOp, inputs: Sequence[Array] | None) -> Page:
        notebook = import_late("tilehist.explore.notebook")
        return notebook.explore_trace(module, *chosen(self._options), inputs)

    def __reduce__(self) -> str | tuple[object, ...]:
        # Where this has taken its function's name, the function cannot be pickled by that name.
        name: str = getattr(self, "__qualname__", "")
        found: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (Jitted, (self.undecorated, self._options))

    def __repr__(self) -> str:
        return f"<tilehist.jit of {getattr(self, '__qualname__', self.undecorated)}>"


def _key_and_arrays(arguments: Sequence[Any], keywords: Any) -> tuple[object, Sequence[Any]]:
    """All that a trace depends on, and the arrays among the arguments."""
    key: list[object] = [*keywords]
    arrays: list[Array] = []
    for x in (*arguments, *keywords.values()):
        if x.__class__ is np.ndarray:
            key.append((x.shape, x.dtype))
            arrays.append(x)
        elif x.__class__ in _SIMPLE:
            key.append((x.__class__, x))
        else:
            return _general_key_and_arrays(arguments, keywords)
    return tuple(key), arrays


def _general_key_and_arrays(arguments: Sequence[Any], keywords: Any) -> tuple[object, list[Any]]:
    given: list[Any] = []
    layout = flatten((arguments, keywords), given)
    arrays = [x if type(x) is np.ndarray else as_input(x, "an argument") for x in given]
    kinds = zip(arrays, given, strict=True)
    return (layout, *[(x.shape, x.dtype, isinstance(y, np.generic)) for x, y in kinds]), arrays


class _Compiled:
    """One trace, ready to run. Its sizes are all known, so a call has nothing left to check."""

    def __init__(self, traced: Trace, program: Program) -> None:
        self._hidden, self._results, self._layout = traced.hidden, traced.results, traced.layout
        self._function = function = only_function(program)
        assert function.signature is not None
        tiles = (port for port in function.signature.parameters if not isinstance(port, str))
        elements = sum(int(np.prod(port.extents({})[:2])) for port in tiles)
        self._native = function.native and function.native.entry_for(elements)
        self._scratch = [function.signature.scratch_bytes({})] if function.signature.scratch else []
        sizes = (int(np.prod(result.shape)) * result.dtype.itemsize for result in traced.results)
        check_memory(sum(self._scratch) + sum(sizes))

    def __call__(self, arrays: Sequence[Array]) -> Any:
        inputs = [x if x.flags.carray and x.dtype.isnative else _plain(x) for x in arrays]
        if self._native is None:
            found = self._function.run([*inputs, *self._hidden])
            pairs = zip(found, self._results, strict=True)
            outputs = [x.view(result.dtype).reshape(result.shape) for x, result in pairs]
        else:
            outputs = [np.empty(result.shape, result.dtype) for result in self._results]
            scratch = [np.empty(size, np.uint8) for size in self._scratch]
            self._native(*inputs, *self._hidden, *outputs, *scratch)
        if self._layout is None:
            return outputs[0][()] if self._results[0].is_scalar else outputs[0]
        pairs = zip(outputs, self._results, strict=True)
        return rebuild(self._layout, (x[()] if result.is_scalar else x for x, result in pairs))


def _plain(array: Array) -> Array:
    """Contiguous, aligned and in this machine's byte order, and copied only if it must be."""
    if not array.flags.c_contiguous:
        check_memory(array.nbytes)  # A broadcast view can stand for more than any memory.
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])
