"""
Prints lowered IR in upstream MLIR's dialects only.

Stock ops stand as they are, `vec` ops become stock ones, and instructions become calls of LLVM's
intrinsics. It is text, because xDSL cannot hold several of these forms.
"""

from __future__ import annotations

from collections.abc import Callable
from io import StringIO
from typing import Any

from xdsl.dialects.builtin import IndexType, ModuleOp, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.backends.intrinsics import Immediate, Intrinsic, intrinsic_of
from tilehist.backends.mlir.printer import MendedPrinter
from tilehist.backends.rules import Rules
from tilehist.dialects.common.types import as_vector, bits_of
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error

upstream_form: Rules[Callable[[Any, UpstreamPrinter], str]] = Rules("tilehist.backends.mlir")
"""Registers `rule(op, printer)`, which returns the upstream op without its result's name."""

TO_LLVM = (
    # Rows may be longer than 32 bits can count.
    "--convert-vector-to-llvm=force-32bit-vector-indices=false",
    "--expand-strided-metadata",
    "--convert-scf-to-cf",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


def upstream_text(module: ModuleOp, cpu: Cpu, *, print_debuginfo: bool = False) -> str:
    """The module, under a comment with the commands that compile it for `cpu`."""
    features = f" -mattr={cpu.feature_string}" if cpu.features else ""
    text = StringIO()
    text.write(
        f"// mlir-opt FILE {' '.join(TO_LLVM)} \\\n"
        "//   | mlir-translate --mlir-to-llvmir \\\n"
        f"//   | llc -O2 -relocation-model=pic -mtriple={cpu.triple}{features}\n"
    )
    UpstreamPrinter(text, print_debuginfo=print_debuginfo).print_op(module)
    return text.getvalue() + "\n"


def has_upstream_form(op: Operation) -> bool:
    """Whether the op is stock, or one of ours that can be written in stock ops."""
    is_stock = not type(op).__module__.startswith("tilehist.")
    return is_stock or bool(upstream_form.find(op) or intrinsic_of.find(op))


class UpstreamPrinter(MendedPrinter):
    _op: Operation

    def print_op(self, op: Operation) -> None:
        self._op = op
        if (rule := upstream_form.find(op)) is not None:
            self._print_line(rule(op, self), *op.results)
        elif (describe := intrinsic_of.find(op)) is not None:
            self._print_line(self._call(describe(op), op.results[0].type), *op.results)
        elif has_upstream_form(op):
            super().print_op(op)
        else:
            raise Error(f"{op.name} has no form in upstream MLIR", op)

    def names(self, *values: SSAValue) -> str:
        """The values as an op's operands."""
        return ", ".join(f"%{self._ssa_values[value]}" for value in values)

    def let(self, text: str, kind: Attribute) -> SSAValue:
        """Print an op of one result, ahead of the op that is being translated."""
        value = Block(arg_types=[kind]).args[0]
        self._print_line(text, value)
        self.print_string("\n")
        return value

    def _print_line(self, text: str, result: SSAValue | None = None) -> None:
        if result is not None:
            self.print_ssa_value(result)
            self.print_string(" = ")
        self.print_string(text)
        if self.print_debuginfo:
            self.print_string(" ")
            self.print_attribute(self._op.location)

    def _call(self, intrinsic: Intrinsic, result: Attribute) -> str:
        arguments = [self._argument(argument) for argument in intrinsic.arguments]
        types = ", ".join(str(argument.type) for argument in arguments)
        call = f'llvm.call_intrinsic "llvm.{intrinsic.name}"({self.names(*arguments)}) : ({types})'
        if not isinstance(result, IndexType):
            return f"{call} -> {result}"
        return f"arith.index_castui {self.names(self.let(f'{call} -> i64', i64))} : i64 to index"

    def _argument(self, argument: SSAValue | Immediate) -> SSAValue:
        kind = argument.type
        if isinstance(argument, Immediate):
            number = str(bool(argument.number)).lower() if bits_of(kind) == 1 else argument.number
            literal = f"dense<{number}>" if as_vector(kind) else number
            return self.let(f"arith.constant {literal} : {kind}", kind)
        if isinstance(kind, IndexType):
            return self.let(f"arith.index_castui {self.names(argument)} : index to i64", i64)
        return argument
