"""`tilehist.jit`."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial, update_wrapper
from time import perf_counter
from types import MethodType
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from tilehist.api.engine.journal import listening
from tilehist.api.engine.rows import How
from tilehist.graph.recorder import ACTIVE
from tilehist.graph.tile import Tile
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.locks import compiling, import_late
from tilehist.runtime.threads import threads_for
from tilehist.targets import check_target
from tilehist.targets.options import Choices, chosen, runs_beside_numpy, shows_options
from tilehist.tracing.arguments import Spec, arrays_within_reach, as_numpy, is_tensor, replaced
from tilehist.tracing.calls import LARGE
from tilehist.tracing.deferral import Deferral
from tilehist.tracing.explanation import Explaining, Explanation, steps_of
from tilehist.tracing.whole import record, trace

if TYPE_CHECKING:
    from tilehist.explore.webpage import Page
    from tilehist.program import Program

_SIMPLE = frozenset([int, float, bool, str, type(None)])
_WANTS_REAL_ARRAY = re.compile(r"(?i)not a numpy array|unbox array|buffer API|output array must")
"""How OpenCV, Arrow, numba, hashlib and `np.random` say so. Most others name our class."""


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    whole: bool | None = None,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Jitted: ...
@overload
def jit(
    *, whole: bool | None = None, threads: int | None = None, **options: Unpack[Choices]
) -> Callable[[Callable[..., Any]], Jitted]: ...
@shows_options
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    whole: bool | None = None,
    threads: int | None = None,
    **options: Unpack[Choices],
) -> Any:
    """
    Speed up a NumPy function, unchanged: `@jit`, or `@jit(...)` with `compile`'s options.

    The result gives what the function gives. Its Python runs on every call. The counting, selecting
    and element-wise work on large arrays is compiled, and NumPy does the rest: see `explain`.

    With `whole`, the function becomes one compiled program, or is refused with its line. That is
    the default wherever the code does not run natively on `host`.
    """
    check_target(chosen(options)[0])
    threads_for(0, threads)
    if function is None:
        return partial(jit, whole=whole, threads=threads, **options)
    if not callable(function):
        found = type(function).__name__
        raise Error(f"expected a function, found {found}; name an option, as in target='sve2'")
    return Jitted(function, options, whole, threads)


class Jitted:
    """What `jit` returns. It may be called from several threads at once, and pickled."""

    def __init__(
        self,
        function: Callable[..., Any],
        options: Choices,
        whole: bool | None = None,
        threads: int | None = None,
    ) -> None:
        update_wrapper(self, function)
        self.undecorated, self._made_from = function, (options, whole, threads)
        self._how = How(threads, tuple(options.items()), for_any_shape=True)
        self._is_whole = not runs_beside_numpy(self._how.choices) if whole is None else whole
        self._bound: tuple[object, ...] = ()
        self._divisors: dict[object, object] = {}
        self._latest: list[Any] = [None]
        """The last call's arguments, with only the shapes and types of its arrays."""

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        arguments = (*self._bound, *arguments)
        is_small, outline = not self._is_whole, list[Any]()
        for x in (*arguments, *keywords.values()):
            if type(x) is np.ndarray:
                is_small = is_small and x.size < LARGE
                outline.append(_Outline((x.shape, x.dtype)))
            elif type(x) is Tile:
                return self.undecorated(*arguments, **keywords)  # It becomes a part of its caller.
            else:
                is_simple = type(x) in _SIMPLE
                outline.append(x if is_simple else replaced(x, _outlined))
                is_small = is_small and (is_simple or isinstance(x, np.generic))
        self._latest[0] = outline, tuple(keywords)
        if is_small or ((recorder := ACTIVE.get()) is not None and recorder.is_whole):
            return self.undecorated(*arguments, **keywords)
        if not self._is_whole:
            return self._beside_numpy(Deferral(self._how, self._divisors), arguments, keywords)
        try:
            traced = record(self.undecorated, arguments, keywords, for_people=False)
            return traced.run(self._how.choices)
        except Error as error:
            raise error.with_traceback(None) from None  # Its message says where it points.
        except MemoryError:
            raise error_like(MemoryError, "there is not enough memory for this call") from None

    def _beside_numpy(
        self, recorder: Deferral, arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        tiles: dict[int, Any] = {}
        others: list[Any] = []

        def tile_for(value: Any) -> Any:
            if type(value := replaced(value, _read_tensor)) is not np.ndarray:
                others.append(value)
                return value
            if id(value) not in tiles:
                tiles[id(value)] = recorder.tile_for(value)
            return tiles[id(value)]

        # A list or a dictionary must stay the object that it is, so its arrays stay plain.
        given = replaced(tuple(arguments), tile_for, kinds=())
        named = {name: replaced(value, tile_for, kinds=()) for name, value in keywords.items()}
        for array in arrays_within_reach(self.undecorated, others):
            recorder.expose(array)
        try:
            returned = self.undecorated(*given, **named)
        except Exception as error:
            recorder.close(None)
            if _WANTS_REAL_ARRAY.search(str(error)):
                error.add_note(f"It may have been given a {Tile.__name__}.")
            raise
        return recorder.close(returned)

    def explain(self, /, *arguments: Any, **keywords: Any) -> Explanation:
        """Make one call, and show by line what was compiled, what NumPy did, why, and how fast."""
        arguments, start = (*self._bound, *arguments), perf_counter()
        title = getattr(self, "__name__", "the function")
        if not self._is_whole:
            recorder = Explaining(self._how, self._divisors)
            result = self._beside_numpy(recorder, arguments, keywords)
            seconds = perf_counter() - start
            return Explanation(title, result, recorder.steps, seconds, recorder.compile_seconds)
        with listening() as heard:
            traced = record(self.undecorated, arguments, keywords, for_people=False)
            result = traced.run(self._how.choices)
        title += f", as one program for {chosen(self._how.choices)[0]}"
        seconds = perf_counter() - start
        return Explanation(title, result, steps_of(traced), seconds, heard.compile_seconds)

    def __get__(self, instance: object, owner: object = None) -> Any:
        if instance is None:
            return self
        bound = object.__new__(Jitted)
        method = MethodType(self.undecorated, instance)
        vars(bound).update(vars(self), _bound=(instance,), __wrapped__=method, __self__=instance)
        return bound

    def program(self, /, *arguments: Any, **keywords: Any) -> Program:
        """What `compile` makes of `trace` on these arguments. It holds all its constants."""
        module = trace(self.undecorated, *self._bound, *arguments, **keywords)
        with compiling:
            program = import_late("tilehist.program")
            return program.compiled(module, *chosen(self._how.choices), keeps=False)

    def explore(self, /, *arguments: Any, **keywords: Any) -> Page:
        """The page of `tilehist explore` for this call, with the Python function as its source."""
        return self._explore((*self._bound, *arguments), keywords)

    def _explore(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Page:
        traced = record(self.undecorated, arguments, keywords, for_people=True)
        has_specs = any(isinstance(x, Spec) for x in traced.inputs)
        notebook = import_late("tilehist.explore.notebook")
        inputs = None if has_specs else traced.inputs
        return notebook.explore_trace(traced.module(), *chosen(self._how.choices), inputs)

    def _repr_html_(self) -> str | None:
        """The page for the last call, if there was one, and the function is a whole program."""
        if self._latest[0] is not None:
            outline, names = self._latest[0]
            with suppress(Exception):  # The function may raise anything on tiles.
                values = replaced(outline, lambda x: Spec(*x) if type(x) is _Outline else x)
                count = len(values) - len(names)
                keywords = dict(zip(names, values[count:], strict=True))
                page = self._explore(values[:count], keywords)
                return page._repr_html_()  # pyright: ignore[reportPrivateUsage]
        return None

    def __reduce__(self) -> str | tuple[object, ...]:
        if self._bound:
            return getattr, (*self._bound, self.undecorated.__name__)
        # Where this has taken its function's name, the function cannot be pickled by that name.
        name: str = getattr(self, "__qualname__", "")
        found: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (Jitted, (self.undecorated, *self._made_from))

    def __repr__(self) -> str:
        return f"<tilehist.jit of {getattr(self, '__qualname__', self.undecorated)}>"


class _Outline(tuple[Any, ...]):
    """An array's shape and type."""


def _outlined(value: Any) -> Any:
    return _Outline((value.shape, value.dtype)) if type(value) is np.ndarray else value


def _read_tensor(value: Any) -> Any:
    return as_numpy(value, "an argument") if is_tensor(value) else value
