"""
Any ranks of many short lines: each line takes a lane, and a network sorts all lanes at once.

A *strip* is as many lines as a register has lanes. Columns are read where they lie. Rows are first
transposed, a *panel* at a time. No branch depends on the data, and no rank costs more than a load.

    strip    7 2 5 9    sorted    1 2 0 4    rank 2    3 6 5 8
             1 8 0 4              3 6 5 8
             3 6 5 8              7 8 5 9
"""

from collections.abc import Callable
from functools import partial

from tilehist.dialects.common.types import signless
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Tile
from tilehist.passes.builder import INDEX, Buffer, Constant, Value, Var
from tilehist.passes.host.select.request import Request
from tilehist.passes.host.simd import network
from tilehist.passes.host.simd.blocks import CACHE_LINE
from tilehist.passes.host.simd.loops import covering, lane_bits, local_row
from tilehist.passes.host.simd.order import Order
from tilehist.passes.host.simd.transposes import (
    MOST_CHANNELS,
    ROWS_AHEAD,
    interleaved,
    transpose_tile,
)
from tilehist.passes.kernels.keys import bits_of_key, order_key
from tilehist.runtime.elements import Element, Kind

_LONGEST = 1024
"""A strip's keys then fill 64 KiB of the stack, and its elements as much again."""
_NETWORKS = (4, 6, 8, 10, 12, 16, 24)
"""A length that is not static is rounded up to one of these, which are sorted in registers."""
_INSERTED = 4
"""For up to this many keys from one end, keeping them in order as they come beats sorting."""
_LONGEST_UNROLLED = 32
"""A static length up to this gets a network of its own, of at most 191 exchanges."""
_PANEL_BYTES = 8192
"""Enough to hide the start of a transpose, and a small part of the L1 cache."""
_RANKS_AT_ONCE = 128
"""The results for this many ranks fill a panel."""
_AHEAD_BYTES = 4 * CACHE_LINE
"""The CPU's own prefetcher cannot follow many rows at once."""


def longest_for(element: Element) -> int:
    """The longest line that this kernel takes."""
    places = _shared_keys(element) // 2 if element.kind is Kind.FLOAT else 1 << element.bits
    return min(places, _LONGEST)


def select_in_columns(request: Request, src: Tile) -> None:
    """The tile must be at least a strip wide."""
    strips = _Strips(request)
    with covering(request.lines, strips.width) as col:
        strip = src.buffer + col
        ahead = strip + _AHEAD_BYTES // src.element.size
        strips.select(strip, src.cols, col, b.index(strips.width), ahead, src.cols)


def select_in_rows(request: Request, src: Tile) -> None:
    strips, size, length = _Strips(request), src.element.size, request.longest
    width = strips.width
    room = local_row(_LONGEST * CACHE_LINE // size, src.buffer.element, "panel")
    height = b.maximum(b.index(_PANEL_BYTES // CACHE_LINE) // length, 1) * (CACHE_LINE // size)
    with b.loop(0, request.lines, height, name="panel") as first:
        count = b.minimum(request.lines - first, height)
        with b.when(count % width != 0), b.loop(0, length, name="place") as place:
            room.store(place * height + b.round_down(count, width), b.zeros(width, room.element))
        panel = Tile(src.element, room, length, height, length, count)
        transpose_tile(request.isa, src.part(first, 0, count, length), panel)
        with b.loop(0, count, width, name="strip") as start:
            some = b.minimum(count - start, width)
            # The rows that the next transpose would prefetch all at once, and so wait for.
            ahead = src.row(first + start + height + ROWS_AHEAD)
            strips.select(room + start, height, first + start, some, ahead, b.index(width))


def _shared_keys(element: Element) -> int:
    """How many keys the zeros get, and the NaNs too: half of the bit patterns that those have."""
    return element.sign_bit - element.infinity


def _distinct_key(bits: Value, twice_place: Value, order: Order) -> Value:
    """
    A key from which the element can be found again, though zeros are equal and so are NaNs.

    From the least key up come negative floats, zeros, positive floats and NaNs. Zeros and NaNs
    have two keys for each place in the line, which keeps them in order. The odd one is for a set
    sign bit.
    """
    element = order.element
    if element.kind is not Kind.FLOAT:
        return order_key(bits, element)
    sign, infinity = element.sign_bit, element.infinity
    size = bits & (sign - 1)
    of_zero = (sign - 2) - twice_place if order.reverse else twice_place + infinity
    positive = size + (sign - 1)  # Its sign bit is set unless the element is a zero.
    key = b.where(b.compare(Predicate.SLT, bits, 0), infinity - size, positive)
    shared = (of_zero + (bits >> (element.bits - 1))) ^ (positive & sign)
    return b.where(b.compare(Predicate.SGE, positive, infinity | sign), shared, key)


class _Strips:
    def __init__(self, request: Request) -> None:
        self._request, self._element = request, request.order.element
        self._kind = kind = signless(self._element)
        self.width = width = request.isa.register_bytes // self._element.size
        self._keys = local_row(_LONGEST * width, kind, "keys")
        self._lanes = b.local(width, kind, "lanes")
        self._lengths = b.local(width, INDEX, "lengths")
        self._is_uniform = request.shares_ranks and request.length_of is None
        self._is_backwards, self._depth = request.nearer_end()
        self._padding = b.splat(network.padding_for(self._keys), width)
        flip = b.where(self._is_backwards, Constant(-1, kind), 0)
        self._flip = (~flip if request.order.reverse else flip) ^ network.bias_for(self._keys)
        self._step = 2 if self._element.kind is Kind.FLOAT else 1
        # A network in registers takes these along, and leaves them where they are.
        with b.loop(
            b.minimum(request.longest, self._depth),
            b.maximum(request.longest, max(_NETWORKS)),
            name="padding",
        ) as place:
            self._keys.store(place * width, self._padding)

    def select(
        self, strip: Buffer, pitch: Value, first: Value, count: Value, ahead: Buffer, step: Value
    ) -> None:
        """
        Write the results of `count` lines from `first` on, whose elements are `pitch` apart.

        With each vector that is read, one from `ahead` is prefetched. Those are `step` apart.
        """
        request, width = self._request, self.width
        last_places = self._read_lengths(first, count)

        def each_key(visit: Callable[[Value, Value], None]) -> None:
            places = Var(b.zeros(width, self._kind), "places")
            with b.loop(0, request.longest, name="place") as place:
                elements = strip + place * pitch
                ahead.prefetch(place * step)
                keys = _distinct_key(elements.load(0, width), places, request.order) ^ self._flip
                if last_places is not None:
                    keys = b.where(places <= last_places, keys, self._padding)
                visit(place, keys)
                places += self._step

        def by_inserting() -> None:
            least = [Var(self._padding, "least") for _ in range(_INSERTED)]
            each_key(lambda _, keys: network.insert(least, keys))
            for place, keys in enumerate(least):
                self._keys.store(place * width, keys)

        def by_sorting() -> None:
            each_key(lambda place, keys: self._keys.store(place * width, keys))
            self._sort()

        b.either(self._depth <= _INSERTED, by_inserting, by_sorting)

        def values_of(number: Value) -> Value:
            keys, is_wanted = self._keys_of_rank(first, count, number)
            return b.where(is_wanted, self._elements(keys ^ self._flip, strip, pitch), 0)

        self._write(values_of, first, count)

    def _read_lengths(self, first: Value, count: Value) -> Value | None:
        """Keep each line's length, and return its last place. That fits a lane, as 256 may not."""
        if self._request.length_of is None:
            return None
        with b.loop(0, self.width, name="lane") as lane:
            self._lengths[lane] = length = self._request.length(first + b.minimum(lane, count - 1))
            self._lanes[lane] = ((length - 1) * self._step).to(self._kind)
        return self._lanes.load(0, self.width)

    def _sort(self) -> None:
        isa, length, width = self._request.isa, self._request.longest, self.width

        def in_registers(size: int) -> None:
            places = range(0, size * width, width)
            vectors = network.in_order([self._keys.load(place, width) for place in places])
            for place, vector in zip(places, vectors, strict=True):
                self._keys.store(place, vector)

        def by_size(sizes: tuple[int, ...]) -> None:
            if sizes:
                smallest = partial(in_registers, sizes[0])
                b.either(length <= sizes[0], smallest, partial(by_size, sizes[1:]))
            else:
                network.sort_least(isa, self._keys, length, self._depth)

        is_unrolled = length.known is not None and length.known <= _LONGEST_UNROLLED
        by_size((length.known or 0,) if is_unrolled else _NETWORKS)

    def _keys_of_rank(self, first: Value, count: Value, number: Value) -> tuple[Value, Value]:
        """Each line's key of one of its ranks, and whether that rank is not 0."""
        request, width, longest = self._request, self.width, self._request.longest
        if self._is_uniform:
            rank = request.rank(0, number, longest)
            place = b.where(
                self._is_backwards, longest - b.maximum(rank, 1), b.maximum(rank, 1) - 1
            )
            return self._keys.load(place * width, width), rank != 0
        wanted = b.local(width, self._kind, "wanted")
        with b.loop(0, width, name="lane") as lane:
            length = longest if request.length_of is None else self._lengths[lane]
            rank = request.rank(first + b.minimum(lane, count - 1), number, length)
            self._lanes[lane] = self._keys[(b.maximum(rank, 1) - 1) * width + lane]
            wanted[lane] = (rank != 0).to(self._kind)
        return self._lanes.load(0, width), wanted.load(0, width) != 0

    def _elements(self, keys: Value, strip: Buffer, pitch: Value) -> Value:
        """The inverse of `_distinct_key`."""
        element = self._element
        if element.kind is not Kind.FLOAT:
            return bits_of_key(keys, element)
        sign, infinity = element.sign_bit, element.infinity
        values = b.where(keys < infinity, (sign | infinity) - keys, keys - (sign - 1))
        is_zero = keys - infinity < _shared_keys(element)
        values = Var(b.where(is_zero, keys << (element.bits - 1), values), "values")
        nans = Var(lane_bits(keys >= (sign | infinity)), "nans")
        with b.when(nans != 0):
            places = b.local(self.width, self._kind, "places")
            places.store(
                0, (~keys if self._request.order.reverse else keys - (sign | infinity)) >> 1
            )
            self._lanes.store(0, values)
            with b.repeat_while(lambda: nans != 0):
                lane = b.trailing_zeros(nans).to(INDEX)
                # Padding has no place. It comes up in an empty line, or if a rank is overwritten.
                place = b.minimum(places[lane].to(INDEX), self._request.longest - 1)
                self._lanes[lane] = strip[place * pitch + lane]
                nans &= nans - 1
            values.set(self._lanes.load(0, self.width))
        return values.get()

    def _write(self, values_of: Callable[[Value], Value], first: Value, count: Value) -> None:
        """Results that lie side by side, or in a few channels, are stored as whole vectors."""
        request, width, out = self._request, self.width, self._request.values
        channels = out.line_pitch.known or 0

        def scatter(values: Value, number: Value) -> None:
            self._lanes.store(0, values)
            with b.loop(0, count, name="lane") as lane:
                out.at(first + lane, number)[0] = self._lanes[lane]

        if 1 < channels <= MOST_CHANNELS and request.count.known == channels:
            planes = [values_of(b.index(number)) for number in range(channels)]
            with b.when(count == width):
                out.at(first, 0).store(0, interleaved(planes))
            with b.otherwise():
                for number, values in enumerate(planes):
                    scatter(values, b.index(number))
            return

        def side_by_side() -> None:
            with b.loop(0, request.count, name="number") as number:
                values = values_of(number)
                with b.when(count == width):
                    out.at(first, number).store(0, values)
                with b.otherwise():
                    scatter(values, number)

        def along_rows() -> None:
            found = b.local(_RANKS_AT_ONCE * width, self._kind, "found")
            with b.loop(0, request.count, _RANKS_AT_ONCE, name="start") as start:
                some = b.minimum(request.count - start, _RANKS_AT_ONCE)
                with b.loop(0, some, name="number") as number:
                    found.store(number * width, values_of(start + number))
                src = Tile(self._element, found, some, b.index(width), some, count)
                dst = Tile(self._element, out.at(first, start), count, out.line_pitch, count, some)
                transpose_tile(request.isa, src, dst)

        (side_by_side if channels == 1 else along_rows)()
