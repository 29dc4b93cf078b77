"""Listing where the chosen elements of a piece stand, and fetching those elements."""

from tilehist.dialects.ascend.base import Half, lanes_for
from tilehist.dialects.ascend.kernel import StreamBytesOp
from tilehist.dialects.common.types import INDEX
from tilehist.passes.ascend import registers as reg
from tilehist.passes.ascend.core import Core, advance, get_value, reading_results
from tilehist.passes.ascend.planes import REPEAT, load_keys, matching
from tilehist.passes.ascend.registers import Repeats, Stream, repeats_for, vector_function
from tilehist.passes.ascend.rows import Piece
from tilehist.passes.builder import I16, Value, Var, minimum, result, when
from tilehist.runtime.elements import Element

Key = tuple[Value, ...]
"""The bytes of a key, the lowest first."""

_LANES = lanes_for(16)


class Positions:
    """A list in local memory of 16-bit positions within one piece, in ascending order."""

    def __init__(self, core: Core, element: Element, piece: int) -> None:
        self._element = element
        self._list = core.buffer(16, piece, "positions")

    def end_of_ties(self, piece: Piece, key: Key, ties: Var) -> Value:
        """Take up to `ties` more elements equal to `key`. Returns where that stops in the piece."""
        _list_equal(self._list, piece.data, repeats_for(piece.count, REPEAT), self._element, key)
        end = Var(piece.count, "end")
        with reading_results():
            equal = self._length().named("equal")
            with when(ties <= equal):
                end.set(get_value(self._list, ties - 1).to(INDEX) + 1)
        ties -= minimum(ties, equal)
        return end.get()

    def choose(self, piece: Piece, key: Key, end_of_ties: Value, largest: bool) -> Value:
        """List the elements beyond `key`, and its equals before `end_of_ties`. Returns how many."""
        repeats, end = repeats_for(piece.count, REPEAT), end_of_ties.to(I16)
        _list_chosen(self._list, piece.data, repeats, self._element, key, end, largest)
        with reading_results():
            return self._length().named("chosen")

    def fetch(
        self, values: Value, indices: Value, piece: Piece, first: Value, count: Value
    ) -> None:
        """Write out the elements and the columns for a stretch of the list."""
        start = tuple((piece.start >> shift).to(I16) for shift in range(0, 64, 16))
        listed, repeats = advance(self._list, first).named("listed"), repeats_for(count, _LANES)
        _fetch(values, indices, listed, piece.data, repeats, self._element, start)

    @staticmethod
    def _length() -> Value:
        return result(StreamBytesOp(result_types=[INDEX])).named("listed_bytes") // 2


def _positions(offset: Value, half: Half) -> Value:
    start = offset if half is Half.LOW else offset + _LANES
    return reg.arange(start.to(I16)).named("here")


@vector_function
def _list_equal(
    positions: Value, data: Value, repeats: Repeats, element: Element, key: Key
) -> None:
    stream = Stream(positions)
    for offset, active in reg.each_repeat(repeats, 8):
        equal = matching(load_keys(data, offset, element), key, active)
        for half in Half:
            stream.append(_positions(offset, half), reg.unpack_mask(equal, half))
    stream.flush()


@vector_function
def _list_chosen(
    positions: Value,
    data: Value,
    repeats: Repeats,
    element: Element,
    key: Key,
    end_of_ties: Value,
    largest: bool,
) -> None:
    stream = Stream(positions)
    for offset, equal in reg.each_repeat(repeats, 8):
        beyond: Value | None = None
        for plane, byte in zip(load_keys(data, offset, element)[::-1], key[::-1], strict=True):
            decided = reg.compare(plane, "gt" if largest else "lt", byte, among=equal)
            beyond = (decided if beyond is None else reg.either(beyond, decided)).named("beyond")
            equal = matching([plane], [byte], equal)
        assert beyond is not None
        for half in Half:
            here = _positions(offset, half)
            ties = reg.compare(here, "lt", end_of_ties, reg.unpack_mask(equal, half)).named("ties")
            stream.append(here, reg.either(reg.unpack_mask(beyond, half), ties).named("chosen"))
    stream.flush()


@vector_function
def _fetch(
    values: Value,
    indices: Value,
    positions: Value,
    data: Value,
    repeats: Repeats,
    element: Element,
    start: tuple[Value, ...],
) -> None:
    """Wide numbers are made of 16-bit words. A piece never crosses a multiple of 65,536."""
    low_start, *high_start = (reg.duplicate(word.named("start")).named("start") for word in start)
    for offset, active in reg.each_repeat(repeats, 16):
        here = reg.load(positions, offset).named("here")
        reg.store(indices, offset, reg.join([reg.add(here, low_start), *high_start]))
        if element.size == 1:
            gathered = reg.gather(data, here, active).named("word")
            packed = reg.deinterleave(gathered, gathered, 8)[0].named("packed")
            reg.store_lanes(values, offset, packed, _LANES)
            continue
        words, first_word = element.size // 2, here
        for _doubling in range(words.bit_length() - 1):
            first_word = reg.add(first_word, first_word).named("first_word")
        places = (reg.add(first_word, word) if word else first_word for word in range(words))
        gathered_words = [reg.gather(data, place, active).named("word") for place in places]
        reg.store(values, offset, reg.join(gathered_words))
