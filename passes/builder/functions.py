"""Building functions, and sharing one body among many calls."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from functools import wraps
from inspect import signature
from itertools import count
from typing import ParamSpec, TypeVar, cast

from xdsl.dialects import func, memref, vector
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    UNKNOWN_LOC,
    FunctionType,
    ModuleOp,
    StringAttr,
    UnitAttr,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.transforms.dead_code_elimination import result_only_effects

from tilehist.dialects import vec
from tilehist.dialects.common.types import as_memref
from tilehist.passes.builder.memory import Buffer
from tilehist.passes.builder.scopes import (
    FunctionState,
    ModuleState,
    Scope,
    current_module,
    emit,
    inside,
    inside_module,
)
from tilehist.passes.builder.values import Constant, Value, index

P = ParamSpec("P")
Returned = TypeVar("Returned", bound=Value | tuple[Value, ...] | None)


@contextmanager
def building(module: ModuleOp) -> Generator[None]:
    """Let the builder add functions to `module`. Afterwards, whatever went unused is removed."""
    names = {op.sym_name.data for op in module.ops if isinstance(op, func.FuncOp)}
    state = ModuleState(module, names, UNKNOWN_LOC)
    with inside_module(state):
        yield
    # Callers were finished after their callees, so one backward sweep finds every dead function.
    helpers = list(state.outlined.values())
    called = {name for op in set(module.ops).difference(helpers) for name in _callees(op)}
    for helper in reversed(helpers):
        if helper.sym_name.data in called:
            called.update(_callees(helper))
        else:
            module.body.block.erase_op(helper)


@contextmanager
def function(name: str, argument_types: Sequence[Attribute]) -> Generator[func.FuncOp]:
    """Build a function, not yet in any module. Its body must end with `give_back`."""
    entry = Block(arg_types=argument_types)
    op = func.FuncOp(name, (argument_types, ()), Region(entry))
    op.location = current_module().location
    with inside(Scope(FunctionState(current_module(), entry), entry, None)):
        yield op
    assert isinstance(entry.last_op, func.ReturnOp)
    op.function_type = FunctionType.from_lists(entry.arg_types, entry.last_op.operand_types)
    erase_unused(entry)


def give_back(*values: Value) -> None:
    emit(func.ReturnOp(*(value.ssa for value in values)))


def outlined(body: Callable[P, Returned]) -> Callable[P, Returned]:
    """
    Make each use of `body` a call to one private function, which LLVM compiles once.

    Values and buffers, also inside tuples, dicts and dataclasses, become the function's arguments,
    named after `body`'s parameters or the dict's keys. Any other argument must be hashable: each
    distinct one gets a function of its own.
    """

    @wraps(body)
    def call(*args: P.args, **kwargs: P.kwargs) -> Returned:
        assert not kwargs, "outlined functions take positional arguments"
        name = body.__name__.lstrip("_")
        results = call_outlined(name, body, body, args)
        return cast(Returned, results[0] if len(results) == 1 else results or None)

    return call


def call_outlined(
    name: str,
    identity: Hashable,
    body: Callable[..., Value | tuple[Value, ...] | None],
    arguments: tuple[object, ...],
    attributes: dict[str, Attribute] | None = None,
    *,
    keep_constants: bool = False,
) -> tuple[Value, ...]:
    """
    Call `body` as a private function, which is built once per identity and kind of arguments.

    Unless given other attributes it is never inlined, which keeps LLVM's time linear.
    """
    state = current_module()
    packing = _Packing(keep_constants)
    key = (identity, packing.describe(arguments))
    if key not in state.outlined:
        with function(_fresh_name(name), [value.type for value in packing.passed]) as callee:
            received = iter(callee.args)
            named = zip(arguments, _parameter_names(body), strict=False)
            returned = body(*(packing.rebuild(item, name, received) for item, name in named))
            give_back(*([returned] if isinstance(returned, Value) else returned or ()))
        for value, numbered_name in packing.numbered:
            value.named(numbered_name)
        callee.sym_visibility = StringAttr("private")
        callee.attributes.update(attributes or {"no_inline": UnitAttr()})
        state.module.body.block.add_op(callee)
        state.outlined[key] = callee
    callee = state.outlined[key]
    call = emit(func.CallOp(callee.sym_name, packing.passed, callee.function_type.outputs.data))
    return tuple(map(Value, call.results))


class _Packing:
    """Takes nested arguments apart into SSA values, and puts them together again in the callee."""

    def __init__(self, keep_constants: bool) -> None:
        self.keep_constants = keep_constants
        self.passed: list[SSAValue] = []
        self.numbered: list[tuple[Value, str]] = []

    def describe(self, item: object) -> Hashable:
        """Collect the values in `item`, and return all else that distinguishes it."""
        if isinstance(item, Buffer):
            self.passed.append(item.memref)
            return item.memref.type, 0 if self._at_start(item) else self.describe(
                index(item.offset)
            )
        if isinstance(item, Value):
            if self._stays(item):
                return item.type, item.known
            self.passed.append(item.ssa)
            return item.type
        if isinstance(item, tuple):
            return tuple(map(self.describe, cast(tuple[object, ...], item)))
        if isinstance(item, dict):
            return self.describe(tuple(cast(dict[str, object], item).items()))
        if parts := _parts(item):
            return type(item), *map(self.describe, parts.values())
        return item

    def rebuild(self, item: object, name: str, received: Iterator[SSAValue]) -> object:
        """`item` as the callee sees it. Fields are called `name_field`; a lone buffer, `name`."""
        if isinstance(item, Buffer):
            base = Value(next(received)).named(name).ssa
            if self._at_start(item):
                return Buffer(base)
            offset = self.rebuild(index(item.offset), f"{name}_start", received)
            return Buffer(base, cast(Value, offset))
        if isinstance(item, Value):
            if self._stays(item):
                return item
            value = Value(next(received))
            if name[-1].isdigit():  # The body may know a better name than a place in a tuple.
                self.numbered.append((value, name))
                return value
            return value.named(name)
        if isinstance(item, tuple):
            numbered = enumerate(cast(tuple[object, ...], item))
            return tuple(self.rebuild(part, f"{name}{n}", received) for n, part in numbered)
        if isinstance(item, dict):
            named = cast(dict[str, object], item).items()
            return {key: self.rebuild(part, key, received) for key, part in named}
        if is_dataclass(item) and not isinstance(item, type) and (parts := _parts(item)):
            buffers = [field for field, part in parts.items() if isinstance(part, Buffer)]
            for field, part in parts.items():
                own_name = name if buffers == [field] else f"{name}_{field.lstrip('_')}"
                parts[field] = self.rebuild(part, own_name, received)
            return replace(item, **parts)
        return item

    def _stays(self, value: Value) -> bool:
        return self.keep_constants and isinstance(value, Constant) and value.known is not None

    def _at_start(self, buffer: Buffer) -> bool:
        """Whether to pass no offset. A row passes even 0, so that all rows share a function."""
        kind = as_memref(buffer.memref.type)
        assert kind is not None
        is_table = DYNAMIC_INDEX not in kind.get_shape()
        return (is_table or self.keep_constants) and index(buffer.offset).known == 0


def _parameter_names(body: Callable[..., object]) -> Iterator[str]:
    for name, parameter in signature(body).parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield from (f"{name}{n}" for n in count())
        yield name


def _parts(item: object) -> dict[str, object]:
    if not is_dataclass(item) or isinstance(item, type | Attribute):
        return {}
    return {field.name: getattr(item, field.name) for field in fields(item)}


def _fresh_name(wish: str) -> str:
    names = current_module().names
    name = wish if wish not in names else f"{wish}_{len(names)}"
    while name in names:
        name += "_"
    names.add(name)
    return name


def _callees(op: Operation) -> set[str]:
    return {call.callee.string_value() for call in op.walk() if isinstance(call, func.CallOp)}


# Harmless when unused, though xDSL does not mark them so.
_HARMLESS = (
    memref.AllocaOp,
    memref.LoadOp,
    vec.GatherOp,
    vector.BitcastOp,
    vector.CreateMaskOp,
    vector.LoadOp,
    vector.MaskedLoadOp,
    vector.ReductionOp,
)


def erase_unused(block: Block) -> None:
    for op in list(reversed(block.ops)):
        for region in op.regions:
            for nested in region.blocks:
                erase_unused(nested)
        unused = op.results and all(value.first_use is None for value in op.results)
        if unused and (isinstance(op, _HARMLESS) or (not op.regions and result_only_effects(op))):
            block.erase_op(op)
