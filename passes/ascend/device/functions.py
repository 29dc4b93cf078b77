"""Building the functions of a kernel: those that kernels share, and those with one caller."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import wraps
from inspect import getdoc, signature
from typing import ParamSpec, TypeVar, cast

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.dialects.analysis.calls import calls_in, functions_of
from tilehist.dialects.ascend.functions import SCALAR_FUNCTION
from tilehist.dialects.common.locations import with_note, without_notes
from tilehist.passes import builder as b
from tilehist.passes.builder import Value
from tilehist.passes.builder.scopes import current_module, current_scope, located

P = ParamSpec("P")
Returned = TypeVar("Returned", bound=tuple[Value, ...] | None)


def scalar_function(body: Callable[P, Returned]) -> Callable[P, Returned]:
    """Make each use of `body` a call. It returns new values for its last parameters."""
    return shared_function(body, SCALAR_FUNCTION, keep_constants=False)


def shared_function(
    body: Callable[P, Returned], kind: str, *, keep_constants: bool
) -> Callable[P, Returned]:
    """The first line of the docstring becomes the function's note."""
    parameters, note = list(signature(body).parameters), (getdoc(body) or "").partition("\n")[0]

    def named_body(*arguments: object) -> Returned:
        for name, argument in zip(parameters, arguments, strict=True):
            if isinstance(argument, Value):
                argument.named(name)
        return _with_own_note(note, lambda: cast(Callable[..., Returned], body)(*arguments))

    @wraps(body)
    def call(*args: P.args, **kwargs: P.kwargs) -> Returned:
        assert not kwargs, "these functions take positional arguments"
        name = body.__name__.lstrip("_")
        attributes: dict[str, Attribute] = {kind: UnitAttr()}
        results = b.call_outlined(
            name, body, named_body, args, attributes, keep_constants=keep_constants
        )
        return cast(Returned, results or None)

    return call


def _with_own_note(note: str, body: Callable[[], Returned]) -> Returned:
    function, bare = current_scope().block.parent_op(), without_notes(current_module().location)
    assert function is not None
    function.location = with_note(bare, note) if note else bare
    with located(bare):
        return body()


def call_closure(
    name: str, kind: str, note: str, body: Callable[[], None], names: Mapping[SSAValue, str]
) -> CallOp:
    """
    Build `body` as a function of its own, and call that.

    It takes those of `names` that it uses, in their order and by those names. Any other value from
    outside it computes anew, so all such must be pure, and stand in the entry block.
    """
    b.call_outlined(name, object(), lambda: _with_own_note(note, body), (), {kind: UnitAttr()})
    call, callee = current_scope().block.last_op, current_module().module.ops.last
    assert isinstance(call, CallOp)
    assert isinstance(callee, FuncOp)
    block, first = callee.body.block, callee.body.block.first_op
    assert first is not None
    used = _from_outside(block)
    needed, recomputed = set(used), list[Operation]()
    if (outer := next((v.owner for v in used if v not in names), None)) is not None:
        assert isinstance(outer, Operation)
        assert outer.parent is not None
        for op in reversed(outer.parent.ops):
            if any(value in needed and value not in names for value in op.results):
                needed.update(op.operands)
                recomputed.append(op)
    call.operands = [value for value in names if value in needed]
    inner = {value: block.insert_arg(value.type, len(block.args)) for value in call.operands}
    for value, argument in inner.items():
        argument.name_hint = names[value]
    copies = dict[SSAValue, SSAValue](inner)
    block.insert_ops_before([op.clone(copies) for op in reversed(recomputed)], first)
    for value in used:
        value.replace_uses_with_if(copies[value], lambda use: callee.is_ancestor(use.operation))
    callee.function_type = FunctionType.from_lists(block.arg_types, [])
    return call


def _from_outside(block: Block) -> set[SSAValue]:
    ops = list(block.walk())
    return {value for op in ops for value in op.operands}.difference(_defined_in(block, ops))


def _defined_in(block: Block, ops: Iterable[Operation]) -> list[SSAValue]:
    values: list[SSAValue] = [*block.args]
    for op in ops:
        values += op.results
        values += (arg for region in op.regions for inner in region.blocks for arg in inner.args)
    return values


def merge_equal_functions(module: ModuleOp, older: Iterable[str]) -> None:
    """Of new functions with the same code and the same name but for a number, keep one."""
    functions, taken = functions_of(module), set(older)
    new = {name: re.sub(r"_\d+_*$", "", name) for name in functions if name not in taken}
    stems = Counter(new.values())
    kept: dict[Hashable, str] = {}
    renamed: dict[str, str] = {}
    numbers = Counter[str]()
    # A function is added to the module after all that it calls.
    for old, stem in new.items():
        function = functions[old]
        _rename_callees(function, renamed)
        if (form := (stem, *(_form(function) if stems[stem] > 1 else ()))) in kept:
            module.body.block.erase_op(function)
        else:
            name = stem
            while name in taken:
                numbers[stem] += 1
                name = f"{stem}_{numbers[stem] + 1}"
            taken.add(name)
            kept[form], function.sym_name = name, StringAttr(name)
        renamed[old] = kept[form]
    for name in functions.keys() - new.keys():
        _rename_callees(functions[name], renamed)


def _rename_callees(function: FuncOp, renamed: Mapping[str, str]) -> None:
    for call in calls_in(function):
        if (name := renamed.get(call.callee.string_value())) is not None:
            call.callee = SymbolRefAttr(name)


def _form(function: FuncOp) -> Iterable[Hashable]:
    block, ops = function.body.block, list(function.body.walk())
    numbers = {value: number for number, value in enumerate(_defined_in(block, ops))}
    yield *function.attributes, *block.arg_types
    for op in ops:
        operands, sizes = map(numbers.get, op.operands), (len(r.blocks) for r in op.regions)
        yield op.name, *operands, *op.properties.items(), *op.result_types, *sizes
