"""
Calls that are like earlier ones go straight to their kernel.

Checking the arguments and planning the work take as long as counting 50,000 elements. Their
outcome often depends only on the array's layout, and on the other arguments.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_int64
from functools import partial
from itertools import starmap
from typing import Any, Literal, cast

import numpy as np

from tilehist.api.engine.journal import Journal, journal
from tilehist.api.engine.layouts import Grid, Lie
from tilehist.api.engine.pieces import Job
from tilehist.runtime.call import Array

_KINDS_OF_CALL = 256
_LONGEST_LIST = 1024
"""A longer list holds data, which is not worth keeping."""
_UNHASHABLE: tuple[Any, ...] = ([],)
_UNCHANGING = (type(None), int, float, str, type, np.dtype, np.generic)
"""An argument of another type, such as a tensor that holds k, may stand for another value later."""

Repeat = Callable[[Array], Any]
"""Gives the result for an array, or None if this one needs the whole call after all."""

known: dict[object, Repeat | None] = {}
"""None marks a kind of call that was seen once."""


def repeatable(constants: int = 0) -> None:
    """
    Say that this call did nothing but run one program, and returns its results in order.

    Any further results were zeros, and the last `constants` that it returns never change.
    """
    journal().constants = constants


def repeatable_as(short_cut: Repeat) -> None:
    """Say what calls like this one can do in its place."""
    journal().short_cut = short_cut


def likeness(
    function: object, x: Array, rest: Sequence[Any], keywords: Mapping[str, Any]
) -> object:
    """All that a call's plan depends on. It may turn out not to be hashable."""
    key: tuple[Any, ...] = function, x.shape, x.strides, x.dtype, x.flags.num
    if keywords:
        key, rest = (*key, *keywords), (*rest, *keywords.values())
    for value in rest:
        kind = cast(object, type(value))
        if kind is tuple or kind is list:
            key += (kind, *value, *map(type, value)) if len(value) <= _LONGEST_LIST else _UNHASHABLE
        else:
            key += (kind, value)
    return key


def learn(key: Any, x: Array, heard: Journal, result: Any) -> None:
    is_new = key not in known  # Many shapes come only once.
    if len(known) >= _KINDS_OF_CALL:
        known.clear()
    if not all(isinstance(part, _UNCHANGING) for part in key[5:]):
        return
    found = heard.short_cut
    if not is_new and heard.constants is not None and len(heard.runs) == 1 and x.dtype != bool:
        found = _repeat(heard.runs[0], x, result, heard.constants)
    known[key] = found if is_new else found or known.get(key) or _no_short_cut


def _no_short_cut(x: Array) -> None:
    return None


def _repeat(job: Job, x: Array, result: Any, constants: int) -> Repeat | None:
    native, grid = job.kernel.native, job.grid
    is_x = len(grid.views) == 1 and np.may_share_memory(grid.views[0], x)
    if native is None or job.only_call is None or not is_x:
        return None
    inputs, outputs = job.only_call
    items: list[Any] = list(cast(Any, result)) if isinstance(result, tuple) else [result]
    fixed = [item.copy() for item in items[len(items) - constants :]]
    del items[len(items) - constants :]
    shaped = [_shaping(item, output) for item, output in zip(items, outputs, strict=False)]
    arrange = _arranging(grid, cast(Array, inputs[0]), x)
    if None in shaped or arrange is False:
        return None
    layouts, finishes = zip(*cast(list[Any], shaped), strict=True)
    layouts += tuple((output.shape, output.dtype) for output in outputs[len(items) :])
    if job.kernel.has_scratch:
        extents = [given if isinstance(given, int) else given.shape for given in inputs]
        layouts += ((job.kernel.measure(*extents)[1], np.uint8),)
    _, *given = job.kernel.parameters(inputs)
    parameters = [c_int64(part) if isinstance(part, int) else part.copy() for part in given]
    count, flags, is_plain = len(items), range(len(items), len(outputs)), not any(finishes)
    make: Any = getattr(cast(Any, result), "_make", tuple) if isinstance(result, tuple) else None

    def repeat(x: Array) -> Any:
        buffers = [*starmap(np.empty, layouts)]
        native(arrange(x) if arrange else x, *parameters, *buffers)
        for position in flags:
            if np.count_nonzero(buffers[position]):
                return None
        if not is_plain:
            for position, finish in enumerate(finishes):
                buffers[position] = finish(buffers[position]) if finish else buffers[position]
        return make([*buffers[:count], *map(np.ndarray.copy, fixed)]) if make else buffers[0]

    return repeat


def _shaping(item: Any, output: Array) -> tuple[Any, Any] | None:
    """The shape and type of a new output, and what then makes a result like `item` of it."""
    if item.dtype != output.dtype or item.size != output.size:
        return None
    if isinstance(item, np.generic):
        return ((), output.dtype), operator.itemgetter(())
    if not np.may_share_memory(item, output):
        return None
    if item.flags.c_contiguous:
        return (item.shape, item.dtype), None
    return (item.size, item.dtype), partial(_strided, item.shape, item.strides)


def _strided(shape: tuple[int, ...], strides: tuple[int, ...], flat: Array) -> Array:
    return np.ndarray(shape, flat.dtype, flat, 0, strides)


def _arranging(grid: Grid, matrix: Array, x: Array) -> Repeat | Literal[False] | None:
    """What gives the kernel's matrix of an array like `x`: None for `x` itself, or else False."""
    turn = grid.turn
    if np.may_share_memory(matrix, x):
        if matrix.ctypes.data == x.ctypes.data:
            return None
        return matrix.ctypes.data == turn(x).ctypes.data and turn  # It is read backwards.
    return grid.lies == [Lie.ROWS] and (lambda x: np.ascontiguousarray(turn(x)))
