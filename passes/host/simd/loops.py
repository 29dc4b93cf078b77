"""Small pieces that the sorting and selection kernels share."""

from collections.abc import Callable, Generator
from contextlib import contextmanager

from xdsl.ir import Attribute

from tilehist.dialects.common.types import bits_of
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I64, INDEX, Buffer, Constant, Value, Var

_UNROLLED = 4


@contextmanager
def covering(count: Value, width: int) -> Generator[Value]:
    """
    A loop over `count` elements, `width` at a time, which needs no tail: the last step moves back
    to overlap the one before it. There must be at least `width` elements.
    """
    with b.loop(0, count, width) as position:
        is_exact = count.known is not None and count.known % width == 0
        yield position if is_exact else b.minimum(position, count - width)


def only_if(condition: Value, then: Callable[[], object]) -> None:
    """`when`, for a body that is large: it is not even built if it cannot be reached."""
    b.either(condition, then, lambda: None)


def insert_sorted(words: Buffer, count: Value, new: Value) -> None:
    """Add a word to `count` ascending ones. It sinks through them all, which takes no branch."""
    word = Var(new, "word")
    with b.loop(0, count) as place:
        other = words[place]
        words[place] = b.minimum(word, other)
        word.set(b.maximum(word, other))
    words[count] = word


def in_groups(count: Value, visit: Callable[[list[Value]], None]) -> None:
    """
    An unrolled loop, which gives `visit` a few positions at a time. It should do all their loads
    before their stores: a load may have to wait until the addresses of earlier stores are known.
    """
    whole = b.round_down(count, _UNROLLED)
    with b.loop(0, whole, _UNROLLED) as position:
        visit([position + number for number in range(_UNROLLED)])
    with b.loop(whole, count) as position:
        visit([position])


def lane_bits(mask: Value) -> Value:
    """A mask of up to 64 lanes, as a 64-bit number."""
    while b.lanes(mask) < 8:
        mask = b.concatenate([mask, Constant(0, mask.type)])
    return b.to_bits(mask).to(I64)


def bit_length(number: Value) -> Value:
    if number.known is not None:
        return b.index(number.known.bit_length())
    return (64 - b.leading_zeros(number.to(I64))).to(INDEX)


def low_bits(count: Value) -> Value:
    """A 64-bit number whose lowest `count` bits are set, for a count below 64."""
    return (Constant(1, I64) << count.to(I64)) - 1


def local_row(count: int, element: Attribute, name: str) -> Buffer:
    """A buffer on the stack whose type has no size, so that it shares the code for rows."""
    return b.view(b.local(count * bits_of(element) // 8, I8, name), 0, count, element)
