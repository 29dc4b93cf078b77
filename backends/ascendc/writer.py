"""The text of one function, and the C++ expression for each of its values."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from typing import Any

from xdsl.ir import Attribute, Block, Operation, SSAValue

from tilehist.backends.names import LocalNames
from tilehist.backends.rules import Rules
from tilehist.dialects.ascend.base import (
    KernelOp,
    LocalType,
    RegisterOp,
    StreamType,
    is_mask,
    lanes_for,
)
from tilehist.dialects.errors import Error
from tilehist.dialects.types import (
    INDEX,
    as_memref,
    as_vector,
    bits_of,
    is_scalable,
    lanes_of,
)

statements: Rules[Callable[[Any, Writer], None]] = Rules("tilehist.backends.ascendc.ops")
"""Registers `rule(op, writer)`, which prints the op."""

TOOLCHAIN_NAMES = frozenset(
    ["AscendC", "Reg", "asc_vf_call", "block_idx", "block_num", "event_t", "half", "bfloat16_t", "main", "pipe_t"]
)


def unsigned_type(bits: int) -> str:
    return "bool" if bits == 1 else f"uint{bits}_t"


def element_type(kind: Attribute) -> str:
    """The C++ type of the elements of a register or a buffer."""
    return unsigned_type(bits_of(kind.element if isinstance(kind, LocalType) else kind))


def governed_type(mask: Attribute) -> str:
    """The C++ type of the lanes that a mask governs."""
    return unsigned_type(lanes_for(1) // lanes_of(mask))


class Writer:
    def __init__(self, symbols: dict[str, str], *, in_vector_function: bool) -> None:
        self.symbols = symbols
        """The C++ name of each vector function."""
        self.in_vector_function = in_vector_function
        self.lines: list[str] = []
        self.addresses: dict[SSAValue, str] = {}
        """For each memref, its `__gm__ uint8_t*`."""
        self._names = LocalNames(*TOOLCHAIN_NAMES, *symbols.values())
        self._expressions: dict[SSAValue, str] = {}
        self._compound: set[SSAValue] = set()
        self._depth = 1

    def __getitem__(self, value: SSAValue) -> str:
        return self._expressions[value]

    def operand(self, value: SSAValue) -> str:
        """The value's expression, in brackets where an operator could split it."""
        return f"({self[value]})" if value in self._compound else self[value]

    def arguments(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(self[value] for value in values)

    def bind(self, value: SSAValue, expression: str, *, compound: bool = False) -> str:
        self._expressions[value] = expression
        if compound:
            self._compound.add(value)
        return expression

    def fresh(self, wish: str) -> str:
        # The toolchain's own names and macros have capitals.
        return self._names.fresh(wish.lower())

    def name(self, value: SSAValue, wish: str | None = None) -> str:
        usual = "mask" if is_mask(value.type) else "reg" if as_vector(value.type) else "t"
        return self.bind(value, self.fresh(value.name_hint or wish or usual))

    def declare(self, *values: SSAValue) -> str:
        """Name values of one type, and return their declaration."""
        return f"{self.type_of(values[0])} {', '.join(map(self.name, values))};"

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
        assert not is_scalable(kind)
        return "Reg::MaskReg" if is_mask(kind) else f"Reg::RegTensor<{element_type(kind)}>"

    def global_tensor(self, value: SSAValue, address: str) -> None:
        self.addresses[value] = address
        view = f"(__gm__ {element_type(value.type)}*){address}"
        self.line(self.declare(value), f"{self[value]}.SetGlobalBuffer({view});")

    def line(self, *parts: str) -> None:
        self.lines.append("    " * self._depth + " ".join(parts))

    @contextmanager
    def braces(self, heading: str) -> Generator[None]:
        if heading == "else":
            self.lines[-1] += " else {"
        else:
            self.line(heading, "{")
        self._depth += 1
        yield
        self._depth -= 1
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
            rule(op, self)
        return terminator
