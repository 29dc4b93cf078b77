"""The ops of `dialects/hist/rank_lists.py` as plain loops, for any target."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.dialects.hist.rank_lists import WIDEST_DIGIT
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import (
    I64,
    INDEX,
    Buffer,
    Constant,
    Value,
    Var,
    index,
    local,
    loop,
    minimum,
    repeat_while,
    when,
    where,
)
from tilehist.passes.kernels.keys import bits_of_key, has_one_pattern, order_key
from tilehist.passes.kernels.registers import fill
from tilehist.passes.kernels.table import loops_of
from tilehist.runtime.elements import Element


def list_for(operands: Operands, tile: SSAValue, row: Value) -> Buffer:
    """A row's ranks or prefixes."""
    return operands[tile].row(0 if hist.is_shared(tile) else row)


def prefix_mask(element: Element, low: Value) -> Value:
    """The bits of a key above its `low` lowest, in 64 bits."""
    ones = Constant(element.all_ones, I64)
    return where(low < element.bits, (ones << minimum(low, 63).to(I64)) & ones, 0)


def digit_bits(low: Value, bins: Value) -> Value:
    """log2(bins), rounded down, or `low` if that is less."""
    bits = Var(0, "bits")
    with loop(1, WIDEST_DIGIT + 1) as wider:
        bits.set(where(bins >> wider != 0, wider, bits))
    return minimum(bits, low)


RadixSelect = Callable[[hist.KthValuesOp, Buffer, Value, Value], tuple[Value, Value]]


@loops_of(hist.KthValuesOp)
def kth_values(op: hist.KthValuesOp, operands: Operands, select: RadixSelect | None = None) -> None:
    """A target that counts faster gives its own `select`, in place of `_radix_select`."""
    src = operands[op.src]
    with loop(0, src.valid_rows, name="row") as row:
        elements, length = src.row(row), operands.row_length(op.src, op.lengths, row)
        ranks = list_for(operands, op.ranks, row)
        with loop(0, operands[op.ranks].valid_cols, name="number") as number:
            key, nth = (select or _radix_select)(op, elements, length, ranks[number].to(I64))
            col, wanted = Var(0, "col"), Var(nth, "wanted")
            last = Var(Constant(0, signless(op.element)), "last")
            if not operands.is_read(op.indices):  # Most keys give their element without a search.
                own_key = key.to(signless(op.element))
                with when((nth != 0) & has_one_pattern(own_key, op.element)):
                    last.set(bits_of_key(own_key, op.element))
                    wanted.set(0)
            with repeat_while(lambda: (wanted != 0) & (col < length)):
                last.set(elements[col])
                wanted -= (order_key(last, op.element).to(I64) == key).to(I64)
                col += 1
            operands[op.values].row(row)[number] = last
            operands[op.indices].row(row)[number] = (col - 1).to(
                signless(hist.element_of(op.indices))
            )


def _radix_select(
    op: hist.KthValuesOp, elements: Buffer, length: Value, rank: Value
) -> tuple[Value, Value]:
    """The key that has the rank, a byte at a time from the top, and its rank among its equals."""
    counts = local(BINS + 1, I64, "counts")
    prefix, rank = Var(Constant(0, I64), "prefix"), Var(minimum(rank, length.to(I64)), "rank")
    with loop(0, op.element.size, name="step") as step:
        shift = (8 * (op.element.top_byte - step)).to(I64)
        fill(counts, 0, BINS + 1, 0)
        with loop(0, length, name="col") as col:
            key = order_key(elements[col], op.element).to(I64)
            counts[minimum((key ^ prefix) >> shift, BINS).to(INDEX)] += 1
        # Walk past the bins that come before the rank, from the end that is counted from.
        flip, passed = BINS - 1 if op.largest is not None else 0, Var(0, "passed")
        with repeat_while(lambda: (passed < BINS - 1) & (counts[passed ^ flip] < rank)):
            rank -= counts[passed ^ flip]
            passed += 1
        prefix |= (passed ^ flip).to(I64) << shift
    return prefix.get(), rank.get()


def _first_prefix(key: Value, mask: Value, prefixes: Buffer, count: Value) -> Value:
    """The number of the first prefix that the key has; `count` if it has none."""
    first = Var(count, "first")
    with loop(0, count, name="number") as number:
        agrees = (prefixes[number].to(I64) ^ key) & mask == 0
        first.set(where(agrees, minimum(first, number), first))
    return first.get()


@loops_of(hist.CountDigitsOp)
def count_digits(op: hist.CountDigitsOp, operands: Operands) -> None:
    src, count, bins = operands[op.src], operands[op.prefixes].valid_cols, operands.number(op.bins)
    low = minimum(operands.number(op.low), op.element.bits)
    mask, bits = prefix_mask(op.element, low), digit_bits(low, bins)
    shift, last_digit = minimum(low - bits, 63).to(I64), (index(1) << bits) - 1
    with loop(0, src.valid_rows, name="row") as row:
        elements, counts = src.row(row), operands[op.counts].row(row)
        fill(counts, 0, count * bins, 0)
        with loop(0, operands.row_length(op.src, op.lengths, row), name="col") as col:
            key = order_key(elements[col], op.element).to(I64)
            number = _first_prefix(key, mask, list_for(operands, op.prefixes, row), count)
            with when(number < count):
                counts[number * bins + ((key >> shift).to(INDEX) & last_digit)] += 1


@loops_of(hist.SiftOp)
def sift(op: hist.SiftOp, operands: Operands) -> None:
    src, count, k = operands[op.src], operands[op.prefixes].valid_cols, operands.number(op.k)
    mask = prefix_mask(op.element, operands.number(op.low))
    with loop(0, src.valid_rows, name="row") as row:
        elements, values, found = src.row(row), operands[op.values].row(row), Var(0, "found")
        with loop(0, operands.row_length(op.src, op.lengths, row), name="col") as col:
            bits = elements[col]
            key = order_key(bits, op.element).to(I64)
            matches = _first_prefix(key, mask, list_for(operands, op.prefixes, row), count) < count
            with when(matches & (found < k)):
                values[found] = bits
            found += matches.to(INDEX)
        fill(values, found, k, 0)
        operands[op.found].row(row)[0] = found.to(I64)


@loops_of(hist.BetweenOp)
def between(op: hist.BetweenOp, operands: Operands) -> None:
    src, k = operands[op.src], operands.number(op.k)
    with loop(0, src.valid_rows, name="row") as row:
        values, indices, counts = (operands[result].row(row) for result in op.outputs)
        low, high = (operands.per_row(key, row).to(values.element) for key in (op.low, op.high))
        below, found = Var(0, "below"), Var(0, "found")
        with loop(0, src.valid_cols, name="col") as col:
            bits = src.row(row)[col]
            key = order_key(bits, src.element)
            is_inside = (low <= key) & (key <= high)
            with when(is_inside & (found < k)):
                values[found], indices[found] = bits, col.to(I64)
            below += (key < low).to(INDEX)
            found += is_inside.to(INDEX)
        with loop(found, k) as position:
            values[position], indices[position] = 0, -1
        counts[0], counts[1] = below.to(I64), found.to(I64)
        if op.sorts:
            _shell_sort(op, values, indices, minimum(found, k))


def _shell_sort(op: hist.BetweenOp, values: Buffer, indices: Buffer, count: Value) -> None:
    """Insertion sort over shrinking gaps, which needs no scratch. The indices settle ties."""

    def follows(position: Value, bits: Value, origin: Value) -> Value:
        there, own = order_key(values[position], op.element), order_key(bits, op.element)
        is_later = there > own if op.descending is None else there < own
        return is_later | ((there == own) & (indices[position] > origin))

    gap = Var(count, "gap")
    with repeat_while(lambda: gap > 1):
        gap.set((gap + 1) // 3 | 1)
        with loop(gap, count) as start:
            bits, origin, place = values[start], indices[start], Var(start, "place")
            with repeat_while(
                lambda: (place >= gap) & follows(place - minimum(gap, place), bits, origin)
            ):
                values[place], indices[place] = values[place - gap], indices[place - gap]
                place -= gap
            values[place], indices[place] = bits, origin
