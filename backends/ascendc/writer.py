"""The text of one function, and the C++ expression for each of its values."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from enum import IntEnum, auto
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.backends.ascendc.prelude import TAKEN_NAMES
from tilehist.backends.ascendc.variables import Variables, variables_in
from tilehist.backends.listing import comments, mark, origin_of
from tilehist.backends.names import LocalNames
from tilehist.backends.rules import Rules
from tilehist.dialects.analysis.calls import Functions
from tilehist.dialects.ascend.base import (
    KernelOp,
    LocalType,
    RegisterOp,
    StreamType,
    is_mask,
    is_register_or_mask,
    lanes_for,
)
from tilehist.dialects.ascend.functions import is_vector_function
from tilehist.dialects.common.locations import notes_in
from tilehist.dialects.common.types import (
    INDEX,
    as_memref,
    as_vector,
    bits_of,
    constant_of,
    lanes_of,
)
from tilehist.runtime.errors import Error

statements: Rules[Callable[[Any, Writer], None]] = Rules("tilehist.backends.ascendc.ops")
"""Registers `rule(op, writer)`, which prints the op."""

WIDTH = 120
"""That of the vendor's sources."""
_BREAK = re.compile(r"(?<=,) (?![^<>()]*>\()| (?=[?:] |&& |\|\| )")
"""Where a long line may be broken: at a comma outside template arguments, or a weak operator."""


class Binding(IntEnum):
    """How loosely an expression holds together."""

    WHOLE = auto()
    PRODUCT = auto()
    SUM = auto()
    COMPARISON = auto()
    AND = auto()
    OR = auto()
    LOOSE = auto()
    """Choices, shifts and logic on bits, which are always bracketed."""


def unsigned_type(bits: int) -> str:
    return "bool" if bits == 1 else f"uint{bits}_t"


def element_type(kind: Attribute) -> str:
    """The C++ type of the elements of a register or a buffer."""
    return unsigned_type(bits_of(kind.element if isinstance(kind, LocalType) else kind))


def governed_type(mask: Attribute) -> str:
    """The C++ type of the lanes that a mask governs."""
    return unsigned_type(lanes_for(1) // lanes_of(mask))


def _is_register(kind: Attribute) -> bool:
    return as_vector(kind) is not None and not is_mask(kind)


def _move(target: str, source: str, kind: Attribute) -> str:
    if _is_register(kind):
        return f"Reg::Move<{element_type(kind)}>({target}, {source});"
    return f"{target} = {source};"


def _op_of(value: SSAValue) -> Operation | None:
    return value.owner.parent_op() if isinstance(value.owner, Block) else value.owner


def broken(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for word in _BREAK.split(text):
        if lines and len(lines[-1]) + len(word) < width:
            lines[-1] += f" {word}"
        else:
            lines.append("    " * bool(lines) + word)
    return lines


class Writer:
    def __init__(self, function: FuncOp, functions: Functions, symbols: dict[str, str]) -> None:
        self.functions, self.symbols = functions, symbols
        """`symbols` has the C++ name of each function."""
        self.in_vector_function = is_vector_function(function)
        self._variables = Variables(function.body.block)
        self.lines: list[str] = []
        self.names = LocalNames(*TAKEN_NAMES, *symbols.values())
        self._expressions: dict[SSAValue, str] = {}
        self._bindings: dict[SSAValue, Binding] = {}
        self._depth = 1
        self._origin = origin_of(function)
        self._notes: list[str] = []
        self._printed_notes: list[str] = []
        self._follows_brace = True

    def __getitem__(self, value: SSAValue) -> str:
        return self._expressions[value]

    def operand(self, value: SSAValue, loosest: Binding = Binding.WHOLE) -> str:
        """The value's expression, in brackets if it is looser than `loosest`."""
        is_bare = self._bindings.get(value, Binding.WHOLE) <= loosest
        return self[value] if is_bare else f"({self[value]})"

    def address(self, pointer: SSAValue, offset: SSAValue | None) -> str:
        if offset is None or constant_of(offset) == 0:
            return self[pointer]
        return f"{self[pointer]} + {self.operand(offset, Binding.PRODUCT)}"

    def arguments(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(self[value] for value in values)

    def spell(self, value: SSAValue, expression: str, binding: Binding = Binding.WHOLE) -> None:
        """Give `value` no variable: its users repeat `expression`."""
        self._expressions[value], self._bindings[value] = expression, binding

    def fresh(self, wish: str) -> str:
        # The toolchain's own names and macros have capitals.
        return self.names.fresh(wish.lower())

    def target(self, value: SSAValue, wish: str | None = None) -> str:
        """The left side of an assignment to `value`, which declares its variable if that is new."""
        if value in self._expressions:
            return self[value]
        web = self._variables.web(value)
        usual = "mask" if is_mask(value.type) else "reg" if as_vector(value.type) else "t"
        hints = (member.name_hint for member in (value, *web) if member.name_hint)
        self._expressions.update(dict.fromkeys(web, self.fresh(next(hints, wish or usual))))
        return f"{self._declared_type(value)} {self[value]}"

    def name(self, parameter: SSAValue) -> str:
        self.target(parameter)
        return self[parameter]

    def _declared_type(self, value: SSAValue) -> str:
        return "[[maybe_unused]] " * self._variables.may_go_unread(value) + self.type_of(value)

    def declare(self, *values: SSAValue) -> str:
        """The declaration of those of these values, of one type, that have no variable yet."""
        new = [value for value in values if self.target(value) != self[value]]
        return f"{self._declared_type(new[0])} {self.arguments(new)};" if new else ""

    def assign(self, value: SSAValue, expression: str, wish: str | None = None) -> None:
        self.line(f"{self.target(value, wish)} = {expression};")

    def copy(self, targets: Sequence[SSAValue], sources: Sequence[SSAValue]) -> None:
        """Assign all at once: no variable changes before the others have read it."""
        moves = {
            target: (self[source], {self[variable] for variable in variables_in(source)})
            for target, source in zip(targets, sources, strict=True)
            if self._expressions.get(target) != self[source]
        }

        def is_needed(target: SSAValue) -> bool:
            name = self._expressions.get(target)
            return any(name in read for other, (_, read) in moves.items() if other is not target)

        while moves:
            target = min(moves, key=is_needed)
            text, _ = moves[target]
            if is_needed(target):  # They read each other in a circle, so this one must wait.
                kind, waiting = self.type_of(target), self.fresh(f"new_{self[target]}")
                if _is_register(target.type):
                    self.line(f"{kind} {waiting};", _move(waiting, text, target.type))
                else:
                    self.line(f"{kind} {waiting} = {text};")
                del moves[target]
                moves[target] = waiting, set()
                continue
            del moves[target]
            if _is_register(target.type):
                self.line(self.declare(target), _move(self[target], text, target.type))
            else:
                self.assign(target, text)

    def type_of(self, value: SSAValue) -> str:
        kind = value.type
        if isinstance(kind, LocalType):
            pointer = "__ubuf__ {}*" if self.in_vector_function else "AscendC::LocalTensor<{}>"
            return pointer.format(element_type(kind))
        if isinstance(kind, StreamType):
            return "Reg::UnalignRegForStore"
        if as_memref(kind) is not None:
            return f"__gm__ {element_type(kind)}*"
        if as_vector(kind) is None:
            return "int64_t" if kind == INDEX else unsigned_type(bits_of(kind))
        if not is_register_or_mask(kind):
            raise Error(
                f"in Ascend C, a vector is a register or a mask, found {kind}", _op_of(value)
            )
        return "Reg::MaskReg" if is_mask(kind) else f"Reg::RegTensor<{element_type(kind)}>"

    def line(self, *parts: str) -> None:
        """A vector function has one instruction on each line, however long."""
        if not (text := " ".join(filter(None, parts))):
            return
        indent = "    " * self._depth
        if self._notes != self._printed_notes and not self._follows_brace and text != "}":
            self.lines.append("")
        self.lines += (indent + line for line in comments(self._notes, self._printed_notes))
        lines = [text] if self.in_vector_function else broken(text, WIDTH - len(indent))
        self.lines += (indent + line + mark(self._origin) for line in lines)
        self._printed_notes, self._follows_brace = self._notes, text.endswith("{")

    @contextmanager
    def braces(self, heading: str) -> Generator[None]:
        """An `else` joins the line before it, and is left out if it stays empty."""
        if heading != "else":
            self.line(heading, "{")
        start, self._follows_brace = len(self.lines), True
        self._depth += 1
        with self.names.scope():
            yield
        self._depth -= 1
        self._follows_brace = False
        if heading == "else":
            if len(self.lines) == start:
                return
            self.lines[start - 1] += " else {"
        self.line("}")

    def block(self, block: Block) -> Operation:
        """Print all but the terminator, and return that."""
        *body, terminator = block.ops
        for op in body:
            rule = statements.find(op)
            if rule is None:
                raise Error(f"{op.name} has no form in Ascend C", op)
            if isinstance(op, KernelOp if self.in_vector_function else RegisterOp):
                place = "a kernel" if self.in_vector_function else "a vector function"
                raise Error(f"in Ascend C, {op.name} must stand in {place}", op)
            outer = self._origin, self._notes
            self._origin, self._notes = origin_of(op), notes_in(op.location)
            rule(op, self)
            self._origin, self._notes = outer
        return terminator
