"""A function as one program: its IR for people, or a call of its compiled code."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tilehist.api.engine.code import Code, code_for
from tilehist.graph.dims import Dim
from tilehist.graph.nodes import as_matrix
from tilehist.graph.places import definition_of
from tilehist.graph.plan import Plan, plan_of
from tilehist.graph.recorder import Refusal
from tilehist.graph.recording import Recording
from tilehist.graph.tile import Tile, as_tile, is_tile
from tilehist.runtime.arrays import as_array, element_of_dtype
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.locks import compiling, import_late
from tilehist.targets.options import ChoiceKey
from tilehist.tracing.arguments import (
    Spec,
    as_numpy,
    class_of,
    is_tensor,
    replace_in_place,
    replaced,
)

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

_PROGRAMS_KEPT = 256


def trace(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> "ModuleOp":
    """
    The tile IR of a NumPy function, for arrays like these arguments, or as a `Spec` describes.

    It means what the function means on NumPy arrays. The IR takes and returns just the arrays, in
    order, each as a matrix: a vector is one row, and bool is `ui8`. Other arguments, such as Python
    numbers, are fixed in it. `str(module)` is text that the commands take.
    """
    try:
        return record(function, arguments, keywords, for_people=True).module()
    except Error as error:
        raise error.with_traceback(None) from None  # Its message says where the user went wrong.


@dataclass(frozen=True)
class Trace:
    function: Callable[..., Any]
    recording: Recording
    inputs: list[Array | Spec]
    returned: Any
    results: list[Tile]
    """The tiles in what was returned."""
    plan: Plan

    def module(self) -> "ModuleOp":
        with compiling:
            ir = import_late("tilehist.graph.ir")
            name = ir.as_name(getattr(self.function, "__name__", "")) or "traced"
            return ir.module_of(self.plan, name, definition_of(self.function))

    def run(self, choices: ChoiceKey) -> Any:
        if any(isinstance(x, Spec) for x in self.inputs):
            raise Error("a Spec has no elements; it is for `trace`, `program` and `explore`")
        checks, found = self.recording.checks, list[Array]()
        if self.results or checks:
            matrices = [np.reshape(x, as_matrix(x.shape)) for x in self.inputs]  # pyright: ignore
            code = _code_for(self.plan, choices)
            found = code([*matrices, *self.plan.hidden])
        if checks and (status := found.pop().item()):
            _, kind, complaint, place = checks[int(status) - 1]
            raise error_like(kind, complaint, place and place.location)
        arrays = {
            id(tile): array.reshape(tile.held.shape) if tile.memory else array.reshape(())[()]  # pyright: ignore
            for tile, array in zip(self.results, found, strict=True)
        }
        return replace_in_place(self.returned, lambda value: arrays.get(id(value), value))


_codes: dict[object, Code] = {}


def _code_for(plan: Plan, choices: ChoiceKey) -> Code:
    key = tuple(plan.steps)
    if (code := _codes.get((key, choices))) is None:
        if len(_codes) >= _PROGRAMS_KEPT:
            _codes.clear()
        code = _codes[key, choices] = code_for(key, choices, lambda: plan)
    return code


def record(
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    *,
    for_people: bool,
) -> Trace:
    """For people, sizes and constants are in the plan. Otherwise it serves for any."""
    if not callable(function):
        raise Error(f"expected a function to trace, found {type(function).__name__}")
    recording, inputs = Recording(is_users=True), list[Array | Spec]()

    def with_tiles(argument: Any, name: str) -> Any:
        def tile_for(value: Any) -> Any:
            if (given := _as_input(value, name)) is None:
                return value
            inputs.append(given)
            recording.has_swapped_bytes |= type(value) is np.ndarray and not value.dtype.isnative
            shape = tuple(Dim.named(n) if isinstance(n, str) else n for n in given.shape)
            is_scalar = isinstance(value, np.generic)
            return recording.argument(shape, given.dtype, name, is_scalar=is_scalar)

        return replaced(argument, tile_for)

    names = _parameters(function)
    in_order = sorted(keywords, key=lambda name: names.index(name) if name in names else len(names))
    results: list[Tile] = []

    def collect(value: Any) -> Any:
        if for_people:
            is_result = isinstance(value, np.ndarray | np.generic | Dim)
        else:
            is_result = is_tile(value) and not any(value is known for known in results)
        results.extend([as_tile(value)] if is_result else [])
        return value

    with recording.activated():
        given = [
            with_tiles(*pair)
            for pair in zip(arguments, [*names, *["arg"] * len(arguments)], strict=False)
        ]
        named = {name: with_tiles(keywords[name], name) for name in in_order}
        returned = function(*given, **{name: named[name] for name in keywords})
        replace_in_place(returned, collect)
        if for_people and not results:
            message = "there is no array in the result, so there is nothing to compile"
            raise Error(message, definition_of(function))
        nodes = [tile.node for tile in results]
    plan = plan_of(recording, nodes, is_generic=not for_people)
    return Trace(function, recording, inputs, returned, results, plan)


def _as_input(value: Any, name: str) -> Array | Spec | None:
    """An array as NumPy's own, aligned and in this machine's byte order. None for anything else."""
    if isinstance(value, Spec):
        return value
    if isinstance(value, np.generic):
        array: Array = np.asarray(cast(Any, value))
        return array if element_of_dtype(array.dtype) else None
    if type(value) in (np.ndarray, np.memmap, Tile):
        array = np.asarray(value)  # `as_array` would change the bytes of bools, which a view sees.
        return array if array.dtype == bool else as_array(array, name)[0]
    if is_tensor(value):
        return as_numpy(value, name)
    if hasattr(class_of(value), "__array__"):
        what = f"the {type(value).__name__} in {name}, which has a meaning of its own,"
        raise Refusal(what, f"pass np.asarray({name}) if that is what you mean")
    return None


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []
