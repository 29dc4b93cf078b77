"""The text of one function, and the C++ expression for each of its values."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.backends.ascendc.variables import Variables, variables_in
from tilehist.backends.listing import mark, origin_of
from tilehist.backends.names import LocalNames
from tilehist.backends.rules import Rules
from tilehist.dialects.ascend.base import (
    KernelOp,
    LocalType,
    RegisterOp,
    StreamType,
    is_mask,
    is_register_or_mask,
    is_vector_function,
    lanes_for,
)
from tilehist.dialects.common.types import (
    INDEX,
    as_memref,
    as_vector,
    bits_of,
    lanes_of,
)
from tilehist.runtime.errors import Error

statements: Rules[Callable[[Any, Writer], None]] = Rules("tilehist.backends.ascendc.ops")
"""Registers `rule(op, writer)`, which prints the op."""

_TOOLCHAIN_NAMES = "AscendC Reg asc_vf_call bfloat16_t block_idx block_num event_t half main pipe_t"
TOOLCHAIN_NAMES = frozenset(_TOOLCHAIN_NAMES.split())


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


class Writer:
    def __init__(self, function: FuncOp, symbols: dict[str, str]) -> None:
        self.symbols = symbols
        """The C++ name of each vector function."""
        self.in_vector_function = is_vector_function(function)
        self._variables = Variables(function.body.block)
        self.lines: list[str] = []
        self.addresses: dict[SSAValue, str] = {}
        """For each memref, its `__gm__ uint8_t*`."""
        self._names = LocalNames(*TOOLCHAIN_NAMES, *symbols.values())
        self._expressions: dict[SSAValue, str] = {}
        self._compound: set[SSAValue] = set()
        self._depth = 1
        self._origin = origin_of(function)

    def __getitem__(self, value: SSAValue) -> str:
        return self._expressions[value]

    def operand(self, value: SSAValue) -> str:
        """The value's expression, in brackets where an operator could split it."""
        return f"({self[value]})" if value in self._compound else self[value]

    def arguments(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(self[value] for value in values)

    def spell(self, value: SSAValue, expression: str, *, compound: bool = False) -> None:
        """Give `value` no variable: its users repeat `expression`."""
        self._expressions[value] = expression
        if compound:
            self._compound.add(value)

    def fresh(self, wish: str) -> str:
        # The toolchain's own names and macros have capitals.
        return self._names.fresh(wish.lower())

    def target(self, value: SSAValue, wish: str | None = None) -> str:
        """The left side of an assignment to `value`, which declares its variable if that is new."""
        if value in self._expressions:
            return self[value]
        group = self._variables.group(value)
        usual = "mask" if is_mask(value.type) else "reg" if as_vector(value.type) else "t"
        hints = (member.name_hint for member in (value, *group) if member.name_hint)
        self._expressions.update(dict.fromkeys(group, self.fresh(next(hints, wish or usual))))
        return f"{self._declared_type(value)} {self[value]}"

    def _declared_type(self, value: SSAValue) -> str:
        return "[[maybe_unused]] " * self._variables.may_go_unread(value) + self.type_of(value)

    def declare(self, *values: SSAValue) -> str:
        """The declaration of those of these values, of one type, that have no variable yet."""
        new = [value for value in values if self.target(value) != self[value]]
        return f"{self._declared_type(new[0])} {self.arguments(new)};" if new else ""

    def assign(self, value: SSAValue, expression: str, wish: str | None = None) -> None:
        self.line(f"{self.target(value, wish)} = {expression};")

    def copy(self, targets: Sequence[SSAValue], sources: Sequence[SSAValue]) -> None:
        """Assign all at once: a source whose variable is about to change is first put aside."""
        pairs = zip(targets, sources, strict=True)
        moves = [(t, s) for t, s in pairs if self._expressions.get(t) != self[s]]
        changing = {self._expressions.get(target) for target, _ in moves}
        texts = [self[source] for _, source in moves]
        for number, (_, source) in enumerate(moves):
            if any(self[variable] in changing for variable in variables_in(source)):
                texts[number] = self.fresh("old")
                self.line(f"{self.type_of(source)} {texts[number]};")
                self.line(_move(texts[number], self[source], source.type))
        for (target, _), text in zip(moves, texts, strict=True):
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
            return f"AscendC::GlobalTensor<{element_type(kind)}>"
        if as_vector(kind) is None:
            return "int64_t" if kind == INDEX else unsigned_type(bits_of(kind))
        if not is_register_or_mask(kind):
            raise Error(
                f"in Ascend C, a vector is a register or a mask, found {kind}", _op_of(value)
            )
        return "Reg::MaskReg" if is_mask(kind) else f"Reg::RegTensor<{element_type(kind)}>"

    def global_tensor(self, value: SSAValue, address: str) -> None:
        self.addresses[value] = address
        view = f"(__gm__ {element_type(value.type)}*){address}"
        self.line(self.declare(value), f"{self[value]}.SetGlobalBuffer({view});")

    def line(self, *parts: str) -> None:
        if text := " ".join(filter(None, parts)):
            self.lines.append("    " * self._depth + text + mark(self._origin))

    @contextmanager
    def braces(self, heading: str) -> Generator[None]:
        """A block. An `else` joins the line before it, and is left out if it stays empty."""
        if heading != "else":
            self.line(heading, "{")
        start = len(self.lines)
        self._depth += 1
        yield
        self._depth -= 1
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
            outer, self._origin = self._origin, origin_of(op)
            rule(op, self)
            self._origin = outer
        return terminator
