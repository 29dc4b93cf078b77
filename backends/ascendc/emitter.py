"""A lowered module as one `.asc` file: its kernels, what they call, and their launchers."""

import re

from xdsl.dialects.builtin import IntegerType, ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.ascendc.launcher import Launcher, header_of
from tilehist.backends.ascendc.prelude import PRELUDE, TAKEN_NAMES
from tilehist.backends.ascendc.variables import changed_by
from tilehist.backends.ascendc.writer import WIDTH, Writer
from tilehist.backends.listing import Line, comments, unmark
from tilehist.backends.names import LocalNames, symbol_of
from tilehist.dialects.analysis.calls import Functions, calls_in, functions_of
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.analysis.verification import entry_points
from tilehist.dialects.ascend.functions import (
    KERNEL,
    SCALAR_FUNCTION,
    is_vector_function,
    launches_in,
    waits_for_other_cores,
)
from tilehist.dialects.common.locations import notes_in
from tilehist.dialects.common.types import INDEX, as_memref
from tilehist.runtime.errors import Error

_TOOLCHAIN_CONSTANT = re.compile(r"EVENT_ID\d|PIPE_\w+")
_BYTES = "__gm__ uint8_t*"
_WAITING_KERNEL = "__schedmode__(1) __global__ __mix__(0, 1)"
"""`SyncAll` needs the mixed kind, and all cores at once, or two streams could deadlock."""


def emit_ascend_c(module: ModuleOp) -> str:
    return "".join(f"{line.text}\n" for line in ascend_c_listing(module))


def ascend_c_listing(module: ModuleOp) -> list[Line]:
    functions, launchers = functions_of(module), _launchers(module)
    symbols = {launcher.entry.sym_name.data: launcher.symbol for launcher in launchers}
    names = LocalNames(*TAKEN_NAMES, *(n for each in launchers for n in (each.symbol, *each.names)))
    parts = [PRELUDE]
    for name in _callees_first(functions):
        function = functions[name]
        is_called = is_vector_function(function) or SCALAR_FUNCTION in function.attributes
        if name not in symbols and (is_called or KERNEL in function.attributes):
            symbols[name] = names.fresh(name)
        if name in symbols and not launches_in(function, functions):
            define = _called_function if is_called else _kernel
            parts.append(define(function, Writer(function, functions, symbols)))
    parts += (part for launcher in launchers for part in launcher.definitions(symbols))
    return unmark("\n".join(parts))


def _callees_first(functions: Functions) -> list[str]:
    ordered: dict[str, None] = {}

    def visit(name: str) -> None:
        if name not in ordered:
            for call in calls_in(functions[name]):
                visit(call.callee.string_value())
            ordered[name] = None

    for name in functions:
        visit(name)
    return list(ordered)


def emit_header(module: ModuleOp) -> str:
    if not (launchers := _launchers(module)):
        raise Error("there is no kernel for a header to declare", module)
    return header_of(launchers)


def _launchers(module: ModuleOp) -> list[Launcher]:
    functions = functions_of(module)
    for function in functions.values():
        check_runnable(function, has_floats=False)
    entries = [
        function
        for function in entry_points(module).values()
        if not is_vector_function(function) and SCALAR_FUNCTION not in function.attributes
    ]
    launchers = {_kernel_symbol(f): Launcher(f, _kernel_symbol(f), functions) for f in entries}
    for launcher in launchers.values():
        if launcher.entry.function_type.outputs:
            message = "a kernel returns nothing; it writes its results to memrefs"
            raise Error(message, launcher.entry)
        for name in launchers.keys() & launcher.names:
            message = f"the name {name!r} is needed for launching {launcher.symbol!r}"
            raise Error(message, launchers[name].entry)
    return list(launchers.values())


def _kernel_symbol(function: FuncOp) -> str:
    name = symbol_of(function)
    if name in TAKEN_NAMES or _TOOLCHAIN_CONSTANT.fullmatch(name):
        raise Error(f"the function name {name!r} is taken in Ascend C", function)
    return name


def _definition(function: FuncOp, kind: str, parameters: list[str], writer: Writer) -> str:
    heading = f"{kind} void {writer.symbols[function.sym_name.data]}"
    opening = [f"{heading}({', '.join(parameters)})"]
    if len(opening[0]) > WIDTH:
        opening = [f"{heading}(", ",\n".join(f"    {parameter}" for parameter in parameters) + ")"]
    notes = comments(notes_in(function.location))
    return "\n".join([*notes, *opening, "{", *writer.lines, "}", ""])


def _called_function(function: FuncOp, writer: Writer) -> str:
    """What a scalar function gives back, it takes by reference."""
    outputs = function.function_type.outputs.data
    changed = changed_by(function.args, outputs)
    are_numbers = all(kind == INDEX or isinstance(kind, IntegerType) for kind in outputs)
    if not are_numbers or tuple(argument.type for argument in changed) != outputs:
        message = "a scalar function returns only numbers, as new values for its last parameters"
        raise Error(message, function)
    parameters = [
        f"{writer.type_of(argument)}{'&' * (argument in changed)} {writer.name(argument)}"
        for argument in function.args
    ]
    writer.copy(changed, writer.block(function.body.block).operands)
    unit = "__simd_vf__" if is_vector_function(function) else "__aicore__"
    return _definition(function, f"static {unit} inline", parameters, writer)


def _kernel(function: FuncOp, writer: Writer) -> str:
    writer.line("AscendC::InitSocState();")
    parameters: list[str] = []
    for argument in function.args:
        if as_memref(argument.type) is None:
            if argument.type != INDEX and not isinstance(argument.type, IntegerType):
                raise Error(f"a kernel takes memrefs and scalars, found {argument.type}", function)
            parameters.append(writer.target(argument))
        elif (kind := writer.type_of(argument)) == _BYTES or argument.first_use is None:
            parameters.append(f"{_BYTES} {writer.name(argument)}")
        else:
            name = writer.fresh(f"{argument.name_hint or 'buffer'}_gm")
            writer.assign(argument, f"({kind}){name}", "buffer")
            parameters.append(f"{_BYTES} {name}")
    writer.block(function.body.block)
    waits = waits_for_other_cores(function, writer.functions)
    kind = _WAITING_KERNEL if waits else "__global__ __vector__"
    return _definition(function, kind, parameters, writer)
