"""
Prints lowered IR as LLVM text. An index is an `i64`, and a memref is a bare pointer.

Text, because `llvmlite.ir` has no scalable vectors. Intrinsics are never declared: LLVM infers
the declaration, and so reports a wrong name where it would otherwise make an external call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import DYNAMIC_INDEX, ModuleOp, f16, f32, f64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.backends.intrinsics import Immediate, intrinsic_of
from tilehist.backends.listing import origin_of
from tilehist.backends.llvm import line_tables
from tilehist.backends.llvm.settings import settings
from tilehist.backends.names import LocalNames
from tilehist.backends.rules import Rules
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.subset import check_runnable, globals_of
from tilehist.dialects.common.primitive import PrimitiveOp
from tilehist.dialects.common.types import (
    as_memref,
    as_vector,
    bits_of,
    is_scalable,
    lanes_of,
    scalar_of,
)
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error
from tilehist.runtime.llvm import CompiledModule

translation: Rules[Callable[[Any, Writer], str | Sequence[str] | None]] = Rules(
    "tilehist.backends.llvm.ops"
)
"""Registers `rule(op, writer)`, which writes the op and returns how to spell its results."""


_FLOAT_NAMES: dict[Attribute, str] = {f16: "half", f32: "float", f64: "double"}
# Without these, LLVM would call the C library. AArch64 has all of them from the start.
_X86_FEATURES: dict[type[Operation], str] = {
    **dict.fromkeys([math.FloorOp, math.CeilOp, math.TruncOp, math.RoundEvenOp], "sse4.1"),
    math.FmaOp: "fma",
}


def can_compile(module: ModuleOp, cpu: Cpu) -> bool:
    """Whether the CPU has all the features that the module's ops need."""
    return all(_features_of(op, cpu) <= cpu.features for op in module.walk())


def check_features(module: ModuleOp, cpu: Cpu) -> None:
    """LLVM aborts the whole process on an intrinsic or a type whose feature is off."""
    for op in module.walk():
        if missing := _features_of(op, cpu) - cpu.features:
            raise Error(f"{op.name} needs {', '.join(sorted(missing))}, which {cpu.name} lacks", op)


def _features_of(op: Operation, cpu: Cpu) -> frozenset[str]:
    if isinstance(op, PrimitiveOp) and op.features:
        return op.features
    arguments = op.function_type.inputs if isinstance(op, FuncOp) else ()
    if any(map(is_scalable, (*op.result_types, *arguments))):
        return frozenset(["sve"])
    feature = _X86_FEATURES.get(type(op))
    if isinstance(op, arith.ExtFOp | arith.TruncFOp):
        feature = "f16c" if f16 in map(scalar_of, (op.input.type, op.result.type)) else None
    return frozenset([feature] if feature and cpu.architecture == "x86_64" else [])


def export(
    module: ModuleOp,
    cpu: Cpu,
    public: Mapping[str, str],
    *,
    hardened: bool = False,
    with_lines: bool = False,
) -> str:
    """
    The module as LLVM text. Its functions carry the attribute group `#0`.

    `public` gives the symbol for each function to export. These come first, in its order. Code for
    a linker is `hardened`: it has unwind tables and the marks of branch protection. `with_lines`
    makes the assembly name the source line of each instruction.
    """
    check_features(module, cpu)
    functions = functions_of(module)
    names = LocalNames()
    # The dot keeps private symbols apart from every public one.
    symbols = {
        name: public.get(name) or f"tilehist.{names.fresh(name)}"
        for name in (*functions, *globals_of(module))
    }
    variables: dict[str, str] = {}
    definitions = [
        Writer(symbols, variables).function(
            functions[name], name in public, line_tables.scope(n) if with_lines else None
        )
        for n, name in enumerate(dict.fromkeys([*public, *functions]))
    ]
    parts = [f'target triple = "{cpu.triple}"', *variables.values(), *definitions]
    parts.append(settings(cpu, hardened))
    parts += [line_tables.metadata(len(functions))] if with_lines else []
    return "\n\n".join(parts) + "\n"


def compile_text(text: str, cpu: Cpu, *, jit: bool = False) -> CompiledModule:
    return CompiledModule(text, cpu.triple, cpu.baseline, cpu.feature_string, jit=jit)


@cache
def llvm_type(kind: Attribute) -> str:
    if as_memref(kind) is not None:
        return "ptr"
    if as_vector(kind) is None:
        return _FLOAT_NAMES.get(kind) or f"i{bits_of(kind)}"
    return f"<{'vscale x ' * is_scalable(kind)}{lanes_of(kind)} x {llvm_type(scalar_of(kind))}>"


def return_type(kinds: Sequence[Attribute]) -> str:
    if len(kinds) > 1:
        return "{ " + ", ".join(map(llvm_type, kinds)) + " }"
    return llvm_type(kinds[0]) if kinds else "void"


class Writer:
    """Writes one function."""

    def __init__(self, symbols: Mapping[str, str], variables: dict[str, str]) -> None:
        self.symbols = symbols
        self.variables = variables
        """The definition of each global buffer that the module's functions use, by its name."""
        self.lines: list[str] = []
        self.allocations: list[str] = []
        self.label = "entry"
        self._spellings: dict[SSAValue, str] = {}
        self._count = 0
        self._hint = "t"
        self._op: Operation | None = None
        self._op_of_line: dict[int, Operation | None] = {}

    def __getitem__(self, value: SSAValue) -> str:
        return self._spellings[value]

    def typed(self, *values: SSAValue) -> str:
        return ", ".join(f"{llvm_type(value.type)} {self[value]}" for value in values)

    def fresh(self, hint: str | None = None) -> str:
        """A new name for a register or a label."""
        self._count += 1
        return f"{hint if hint and hint.isascii() else self._hint}.{self._count}"

    def define(self, value: SSAValue) -> str:
        self._spellings[value] = f"%{self.fresh(value.name_hint)}"
        return self[value]

    def alias(self, values: Sequence[SSAValue], spellings: Sequence[str]) -> None:
        self._spellings.update(zip(values, spellings, strict=True))

    def do(self, instruction: str) -> None:
        self._op_of_line[len(self.lines)] = self._op
        self.lines.append(f"  {instruction}")

    def let(self, instruction: str) -> str:
        """Write an instruction that has a result, and return the result's name."""
        name = f"%{self.fresh()}"
        self.do(f"{name} = {instruction}")
        return name

    def intrinsic(self, name: str, result: Attribute, *arguments: SSAValue | str) -> str:
        """Call `llvm.<name>`. Arguments are values, or LLVM text with its type."""
        spelled = (a if isinstance(a, str) else self.typed(a) for a in arguments)
        return self.let(f"call {llvm_type(result)} @llvm.{name}({', '.join(spelled)})")

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.label = label

    def address(self, base: SSAValue, indices: Sequence[SSAValue], *, inbounds: bool = True) -> str:
        """A pointer to `base[indices]`."""
        kind = as_memref(base.type)
        assert kind is not None
        element = llvm_type(scalar_of(kind))
        for size in reversed(kind.get_shape()[1:]):
            if size == DYNAMIC_INDEX:
                raise Error(f"compiled code needs static sizes after the first, found {kind}")
            element = f"[{size} x {element}]"
        operands = ", ".join([self.typed(base), *map(self.typed, indices)])
        return self.let(f"getelementptr {'inbounds ' * inbounds}{element}, {operands}")

    def block(self, block: Block) -> Sequence[SSAValue]:
        """Write a block's ops, and return what its terminator passes on."""
        *body, terminator = block.ops
        for op in body:
            self._operation(op)
        return terminator.operands

    def function(self, function: FuncOp, public: bool, scope: str | None = None) -> str:
        check_runnable(function)
        for kind in (*function.function_type.inputs, *function.function_type.outputs):
            if kind.name not in ("index", "integer_type", "memref", "vector", "f16", "f32", "f64"):
                raise Error(f"LLVM cannot compile a value of type {kind}", function)
        parameters = ", ".join(f"{llvm_type(a.type)} {self.define(a)}" for a in function.args)
        returned = self.block(function.body.block)
        kind = return_type(function.function_type.outputs.data)
        if len(returned) > 1:
            packed = "poison"
            for position, value in enumerate(returned):
                packed = self.let(f"insertvalue {kind} {packed}, {self.typed(value)}, {position}")
            self.do(f"ret {kind} {packed}")
        else:
            self.do(f"ret {self.typed(*returned) or 'void'}")
        linkage = "" if public else "internal "
        inlining = "noinline " if "no_inline" in function.attributes else ""
        symbol = self.symbols[function.sym_name.data]
        heading = f"define {linkage}{kind} @{symbol}({parameters}) {inlining}#0"
        if scope is not None:
            heading += f" !dbg {scope}"
            for line, op in self._op_of_line.items():
                self.lines[line] += line_tables.attachment(origin_of(op or function), scope)
        return "\n".join([f"{heading} {{", "entry:", *self.allocations, *self.lines, "}"])

    def _operation(self, op: Operation) -> None:
        rule = translation.find(op) or (intrinsic_of.find(op) and _call_intrinsic)
        if rule is None:
            raise Error(f"LLVM cannot compile {op.name}", op)
        hint = op.results[0].name_hint if op.results else None
        self._hint = hint if hint and hint.isascii() else "t"
        outer, self._op = self._op, op
        try:
            spelled = rule(op, self)
        except Error as error:
            raise error if error.location else Error(error.message, op) from None
        self._op = outer
        self.alias(op.results, [spelled] if isinstance(spelled, str) else spelled or ())


def _call_intrinsic(op: Operation, out: Writer) -> str:
    def spell(constant: Immediate) -> str:
        number = f"i{bits_of(constant.type)} {constant.number}"
        return (
            f"{llvm_type(constant.type)} splat ({number})" if as_vector(constant.type) else number
        )

    describe = intrinsic_of.find(op)
    assert describe is not None
    call = describe(op)
    arguments = (spell(a) if isinstance(a, Immediate) else a for a in call.arguments)
    return out.intrinsic(call.name, op.results[0].type, *arguments)
