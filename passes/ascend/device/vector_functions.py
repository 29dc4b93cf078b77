"""Building vector functions, and their loops over elements in local memory."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec

from tilehist.dialects.ascend.base import lanes_for
from tilehist.dialects.ascend.functions import VECTOR_FUNCTION
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.functions import shared_function
from tilehist.passes.builder import Operand, Value

P = ParamSpec("P")


def vector_function(body: Callable[P, None]) -> Callable[P, None]:
    """Make each use of `body` a call to a vector function, specialised for its constants."""
    return shared_function(body, VECTOR_FUNCTION, keep_constants=True)


Repeats = tuple[Value, Value, Value]
"""The whole repeats, the partial ones (0 or 1) and the lanes of the partial one."""


def repeats_for(count: Operand, lanes: int) -> Repeats:
    """Worked out by the kernel, so that the vector function gets plain loop bounds."""
    count = b.index(count).to(b.I32).named("elements")
    whole, rest = (count // lanes).to(b.I16).named("whole"), (count % lanes).named("rest")
    return whole, (rest != 0).to(b.I16).named("partial"), rest


def each_repeat(repeats: Repeats, bits: int) -> Iterator[tuple[Value, Value]]:
    """
    Loop over elements a register of `bits`-wide lanes at a time, giving the offset and the mask.

    The tail is peeled, so that the main loop spends nothing on masks. It is a loop of at most one
    turn, because a branch would not be a hardware loop.
    """
    whole, tails, rest = repeats
    with b.loop(0, whole.named("whole"), name="repeat") as repeat:
        yield (repeat.to(b.I32) * lanes_for(bits)).named("offset"), reg.all_lanes(bits)
    with (
        b.noted("The last elements, if they fill only part of a repeat."),
        b.loop(0, tails.named("partial"), name="repeat"),
    ):
        offset = (whole.to(b.I32) * lanes_for(bits)).named("offset")
        yield offset, reg.first_lanes(rest.named("rest"), bits).named("tail")


def registers_for(count: Operand, bits: int) -> Value:
    """How many registers of `bits`-wide lanes hold `count` elements."""
    return b.ceil_div(count, lanes_for(bits)).to(b.I16)


@contextmanager
def each_register(registers: Value, bits: int) -> Generator[Value]:
    """Loop without a mask, giving the offset: for work whose results past the end are not used."""
    with b.loop(0, registers, name="repeat") as repeat:
        yield (repeat.to(b.I32) * lanes_for(bits)).named("offset")


def fill(buffer: Value, value: Value, count: Operand) -> None:
    """Put `value` in `count` elements of `buffer`, and in the rest of the last register's worth."""
    _fill(buffer, value, registers_for(count, value.bits))


@partial(shared_function, kind=VECTOR_FUNCTION, keep_constants=False)
def _fill(buffer: Value, value: Value, registers: Value) -> None:
    """Puts one value in so many registers' worth of a buffer."""
    filled = reg.duplicate(value).named("filled")
    with each_register(registers, value.bits) as offset:
        reg.store(buffer, offset, [filled])
