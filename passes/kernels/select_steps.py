"""The steps of radix select around its histograms: `find_bin`, `pick` and `collect`."""

from collections.abc import Callable

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist import BINS
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import (
    I64,
    INDEX,
    Buffer,
    Constant,
    Value,
    Var,
    loop,
    maximum,
    minimum,
    reduce,
    repeat_while,
    step,
    to_bits,
    trailing_zeros,
    when,
    where,
    zeros,
)
from tilehist.passes.kernels.keys import order_key
from tilehist.passes.kernels.registers import Registers, fill
from tilehist.passes.kernels.table import vector_loops_of

_BLOCK = 64
"""The elements that vectors test at once, for a word with a bit for each."""


@vector_loops_of(hist.FindBinOp)
def find_bin(
    registers: Registers, op: hist.FindBinOp, operands: Operands, *, ascending: bool = False
) -> None:
    """`ascending` says that no count is below the one before it."""
    counts, largest = operands[op.counts], op.largest is not None
    with loop(0, counts.valid_rows, name="row") as row:
        cumulative = counts.row(row)
        total = cumulative[BINS - 1]
        rank = minimum(operands.per_row(op.rank, row), total.to(I64))
        if registers.bytes:
            passed_bins, passed = _pass_bins_by_vectors(registers, cumulative, total, rank, largest)
        else:
            search = pass_bins_by_halves if ascending else _pass_bins
            passed_bins, passed = search(cumulative, total.to(I64), rank, largest)
        bin = BINS - 1 - passed_bins if largest else passed_bins
        prefix = bin if op.prefix is None else (operands.per_row(op.prefix, row) << 8) | bin
        operands[op.next_prefix].row(row)[0] = prefix
        operands[op.next_rank].row(row)[0] = rank - passed


def _pass_bins(cumulative: Buffer, total: Value, rank: Value, largest: bool) -> tuple[Value, Value]:
    """How many bins end short of the rank-th element, and the elements in those bins."""
    passed_bins, passed = Var(Constant(0, I64), "passed_bins"), Var(Constant(0, I64), "passed")
    with loop(0, BINS - 1, name="bin") as bin:
        reached = total - cumulative[BINS - 2 - bin].to(I64) if largest else cumulative[bin].to(I64)
        short = reached < rank
        passed_bins += short.to(I64)
        passed.set(where(short, reached, passed))
    return passed_bins.get(), passed.get()


def pass_bins_by_halves(
    cumulative: Buffer, total: Value, rank: Value, largest: bool
) -> tuple[Value, Value]:
    """As `_pass_bins`, in eight probes of counts that ascend."""
    passed_bins, passed = Var(0, "passed_bins"), Var(Constant(0, I64), "passed")
    half = Var(BINS // 2, "half")
    with repeat_while(lambda: half != 0):
        bins = passed_bins + half
        count = cumulative[BINS - 1 - bins if largest else bins - 1].to(I64)
        reached = total - count if largest else count
        with when(reached < rank):
            passed_bins.set(bins)
            passed.set(reached)
        half >>= 1
    return passed_bins.to(I64), passed.get()


def _pass_bins_by_vectors(
    registers: Registers, cumulative: Buffer, total: Value, rank: Value, largest: bool
) -> tuple[Value, Value]:
    """As `_pass_bins`, in the counts' own width: each lane tallies its bins, and keeps its last."""
    kind, lanes = cumulative.element, 8 * registers.bytes // total.bits
    # From the top down, XOR with 255 turns a bin's number into its place in the search.
    flip = (BINS - 1) * largest
    tally, last = Var(zeros(lanes, kind), "tally"), Var(zeros(lanes, kind), "last")
    with loop(0, BINS, lanes, name="bin") as bin:
        counts, places = cumulative.load(bin, lanes), (step(lanes, kind) + bin.to(kind)) ^ flip
        short = (total - counts if largest else counts) < rank.to(kind)
        if largest:  # The top bin's own count passes over nothing, nor does one above the total.
            short &= (places != 0) & (counts <= total)
        tally += where(short, Constant(1, kind), 0)
        last.set(maximum(last, where(short, places, 0)))
    passed_bins = reduce("add", tally).to(I64)
    count = cumulative[reduce("maxui", last).to(INDEX) ^ flip]
    passed = (total - count if largest else count).to(I64)
    return passed_bins, where(passed_bins == 0, 0, passed)


def _visit(
    registers: Registers,
    elements: Buffer,
    length: Value,
    unfinished: Callable[[], Value],
    may_matter: Callable[[Value], Value],
    consider: Callable[[Value], None],
) -> None:
    """`consider` each column in order while `unfinished`, skipping most that cannot matter."""
    start = Var(0, "start")
    if not registers.bytes:  # An element that cannot matter costs just two comparisons.
        stop = Var(where(unfinished(), length, 0), "stop")
        with repeat_while(lambda: start < stop):
            with when(may_matter(elements[start])):
                consider(start.get())
                stop.set(where(unfinished(), stop, 0))
            start += 1
        return
    with repeat_while(lambda: unfinished() & (start + _BLOCK <= length)):
        hits = Var(to_bits(may_matter(elements.load(start, _BLOCK))), "hits")
        with repeat_while(lambda: (hits != 0) & unfinished()):
            consider(start + trailing_zeros(hits).to(INDEX))
            hits &= hits - 1
        start += _BLOCK
    with repeat_while(lambda: unfinished() & (start < length)):
        consider(start.get())
        start += 1


def nth_with_key(registers: Registers, op: hist.PickOp, operands: Operands, row: Value) -> Value:
    src = operands[op.src]
    elements, length = src.row(row), operands.row_length(op.src, op.lengths, row)
    key = operands.per_row(op.key, row).to(signless(src.element))
    wanted = Var(operands.per_row(op.nth, row), "wanted")
    last = Var(Constant(0, signless(src.element)), "last")

    def matches(bits: Value) -> Value:
        return order_key(bits, src.element) == key

    def consider(col: Value) -> None:
        last.set(elements[col])
        wanted.set(wanted - matches(last).to(I64))

    _visit(registers, elements, length, lambda: wanted != 0, matches, consider)
    return where(wanted == 0, last, 0)


@vector_loops_of(hist.PickOp)
def pick(registers: Registers, op: hist.PickOp, operands: Operands) -> None:
    with loop(0, operands[op.src].valid_rows, name="row") as row:
        operands[op.values].row(row)[0] = nth_with_key(registers, op, operands, row)


@vector_loops_of(hist.CollectOp)
def collect(registers: Registers, op: hist.CollectOp, operands: Operands) -> None:
    src, k = operands[op.src], operands.number(op.k)
    # With keys inverted for the smallest, the wanted ones are always the larger.
    flip = 0 if op.largest is not None else src.element.all_ones
    with loop(0, src.valid_rows, name="row") as row:
        elements, length = src.row(row), operands.row_length(op.src, op.lengths, row)
        values, indices = operands[op.values].row(row), operands[op.indices].row(row)
        threshold = operands.per_row(op.key, row).to(signless(src.element)) ^ flip
        found, ties = Var(0, "found"), Var(operands.per_row(op.ties, row), "ties")
        above = maximum(threshold + 1, threshold)  # It does not wrap.
        least = Var(where(ties == 0, above, threshold), "least")

        def may_matter(bits: Value) -> Value:
            return order_key(bits, src.element) ^ flip >= least

        def consider(col: Value) -> None:
            bits = elements[col]
            key = order_key(bits, src.element) ^ flip
            wanted_tie = (key == threshold) & (ties != 0)
            # Written in any case and kept by counting it, which takes no branch.
            if operands.is_read(op.values):
                values[found] = bits
            if operands.is_read(op.indices):
                indices[found] = col.to(indices.element)
            found.set(found + ((key > threshold) | wanted_tie).to(INDEX))
            ties.set(ties - wanted_tie.to(I64))
            least.set(where(ties == 0, above, threshold))

        _visit(registers, elements, length, lambda: found < k, may_matter, consider)
        for result, out, unused in ((op.values, values, 0), (op.indices, indices, -1)):
            if operands.is_read(result):
                fill(out, found, k, unused)
