"""
`hist.kth_value` and `hist.topk` on the host: a sampled threshold, with an exact fall-back.

A sample brackets the wanted key, one pass gathers the few elements inside the bracket, and radix
select finishes among them. A key that the sample shows to be tied is counted, never gathered. If
the counts show that the sample misled, radix select runs on the whole row.
"""

from dataclasses import replace

from tilehist.dialects import hist
from tilehist.dialects.common.types import signless
from tilehist.dialects.hist.shapes import Shapes
from tilehist.passes.builder import (
    I1,
    INDEX,
    Constant,
    Value,
    Var,
    assign,
    index,
    loop,
    minimum,
    otherwise,
    outlined,
    when,
)
from tilehist.passes.host import sampling
from tilehist.passes.host.blocks import Run
from tilehist.passes.host.isa import Isa
from tilehist.passes.host.order import KeyRange, Order
from tilehist.passes.host.radix_select import select
from tilehist.passes.host.sampling import Sample
from tilehist.passes.host.scans import Hits, gather_range, gather_up_to, locate, tally
from tilehist.passes.host.sorting import sort_indices
from tilehist.passes.keys import bits_of_key
from tilehist.passes.scalar_ops import fill_unused
from tilehist.passes.tiles import Operands
from tilehist.runtime.elements import Kind
from tilehist.runtime.signature import Scratch

ONE_SIDED_RARITY, TWO_SIDED_RARITY = 64, 32

_SPARE_CANDIDATES = 4096
"""Room beyond a share of the row, so that short rows have enough too."""


def scratch_for(op: hist.KthValueOp | hist.TopKOp, shapes: Shapes) -> list[Scratch]:
    """Room for candidates: a fifth of a row's bytes, and a little more."""
    size, cols = op.element.size, shapes[op.src].valid_cols
    parts = [size] if isinstance(op, hist.KthValueOp) else [size, size, 8]
    pieces = [Scratch(part, (cols,), _share(op), _SPARE_CANDIDATES) for part in parts]
    if isinstance(op, hist.TopKOp) and op.sorted is not None:
        pieces.append(Scratch(8, (shapes.number(op.k),)))
    return pieces


def _share(op: hist.KthValueOp | hist.TopKOp) -> int:
    """There is room for one candidate per this many elements."""
    size = op.element.size
    return 5 if isinstance(op, hist.KthValueOp) else 5 * (2 * size + 8) // size


def _work(op: hist.KthValueOp | hist.TopKOp, operands: Operands) -> Hits:
    capacity = operands[op.src].valid_cols // _share(op) + _SPARE_CANDIDATES
    return Hits(operands.scratch[0], None, capacity)


def kth_value(isa: Isa, op: hist.KthValueOp, operands: Operands) -> None:
    src, element = operands[op.src], op.element
    order, work = Order(element, reverse=op.largest is not None), _work(op, operands)
    with loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        value = Var(Constant(0, signless(element)), "value")
        with when(run.length > 0):
            key, nth = _threshold(run, order, minimum(operands.number(op.k), run.length), work)
            plain_key = ~key if order.reverse else key
            value.set(bits_of_key(plain_key, element))
            if element.kind is Kind.FLOAT:  # Zeros and NaNs must be fetched to keep their bits.
                with when((plain_key == element.sign_bit) | (plain_key == element.all_ones)):
                    value.set(run.elements[locate(run, order, key, nth)])
        operands[op.values].row(row)[0] = value


@outlined
def _threshold(run: Run, order: Order, rank: Value, work: Hits) -> tuple[Value, Value]:
    """The key of the element of `rank`, and that element's rank among its equals; both from 1."""
    kind = signless(order.element)
    key, nth = Var(Constant(0, kind), "key"), Var(0, "nth")

    def settle(source: Run, rank: Value, *, tight: bool = True) -> None:
        answer = select(source, order, rank, work, tight=tight)
        assign((key, nth), (answer.key, answer.nth))

    def try_tie(edge: Value) -> None:
        below, equal = tally(run, order, edge)
        with when((below < rank) & (rank <= below + equal)):
            assign((key, nth), (edge, rank - below))

    with when(run.length < sampling.MIN_LENGTH):
        settle(run, rank)
    with otherwise():
        sample = Sample.plan(run, rank, TWO_SIDED_RARITY, work)
        low, low_tied = Var(Constant(0, kind), "low"), Var(Constant(0, I1))
        high, high_tied = Var(Constant(-1, kind), "high"), Var(Constant(0, I1))
        with when(sample.expected_rank > sample.margin):
            assign(
                (low, low_tied), sample.key_at(sample.expected_rank - sample.margin, order, work)
            )
        with when(sample.expected_rank + sample.margin <= sample.size):
            assign(
                (high, high_tied), sample.key_at(sample.expected_rank + sample.margin, order, work)
            )

        between = KeyRange(order, low + low_tied.to(kind), high - high_tied.to(kind))
        below = Var(rank, "below")
        with when((low < high) & (between.low <= between.high)):
            found, under = gather_range(run, between, work)
            below.set(under)
            with when((found <= work.capacity) & (below < rank) & (rank <= below + found)):
                settle(replace(run, elements=work.values, length=found), rank - below)
        with when((nth == 0) & low_tied & (rank <= below)):
            try_tie(low)
        with when((nth == 0) & high_tied):
            try_tie(high)
        with when(nth == 0):
            settle(run, rank, tight=False)
    return key.get(), nth.get()


def topk(isa: Isa, op: hist.TopKOp, operands: Operands) -> None:
    src, k = operands[op.src], operands.number(op.k)
    order, work = Order(op.element, reverse=op.smallest is None), _work(op, operands)
    candidates = Hits(operands.scratch[1], operands.scratch[2], work.capacity)
    with loop(0, src.valid_rows, name="row") as row:
        run = Run(isa, src.row(row), operands.row_length(op.src, op.lengths, row))
        values, indices = operands[op.values].row(row), operands[op.indices].row(row)
        wanted = minimum(k, run.length)
        with when(wanted > 0):
            _top(run, order, Hits(values, indices, wanted), candidates, work)
            if op.sorted is not None:
                chosen = Run(isa, values, wanted)
                sort_indices(run, order, chosen, indices, operands.scratch[3])
                with loop(0, wanted) as place:
                    values[place] = run.elements[indices[place].to(INDEX)]
        fill_unused(values, indices, wanted, k)


@outlined
def _top(run: Run, order: Order, best: Hits, candidates: Hits, work: Hits) -> None:
    """Fill `best` with the elements of least key, in the row's order."""
    k, kind = best.capacity, signless(order.element)
    sample = Sample.plan(run, k, ONE_SIDED_RARITY, work)
    sample_rank = sample.expected_rank + sample.margin
    likely = sample_rank * run.length // sample.size
    has_room = (sample_rank <= sample.size) & (likely * 5 // 4 <= candidates.capacity)

    with when((run.length >= sampling.MIN_LENGTH) & has_room):
        last, tied = sample.key_at(sample_rank, order, work)
        found, done = Var(0, "found"), Var(Constant(0, I1), "done")
        with when(~tied | (last > 0)):
            found.set(gather_up_to(run, order, last - tied.to(kind), candidates, index(0)))
        with when((k <= found) & (found <= candidates.capacity)):
            shortlist = replace(run, elements=candidates.values, length=found.get())
            answer = select(shortlist, order, k, work)
            done.set(_collect(shortlist, order, answer.key, answer.nth, best))
            _look_up_indices(best, candidates)
        with when((found < k) & tied):
            done.set(_collect(run, order, last, k - found, best))
        with when(~done):
            answer = select(run, order, k, work, tight=False)
            _collect(run, order, answer.key, answer.nth, best)
    with otherwise():
        _collect(run, order, *_threshold(run, order, k, work), best)


@outlined
def _collect(run: Run, order: Order, key: Value, ties: Value, best: Hits) -> Value:
    """Gather all keys below `key` and the first `ties` equal to it. Were there that many ties?"""
    cut = locate(run, order, key, ties) + 1
    enough = cut <= run.length
    with when(enough):
        found = gather_up_to(run.part(0, cut), order, key, best, index(0))
        with when(found < best.capacity):
            rest = run.part(cut, run.length - cut)
            gather_up_to(rest, order, key - 1, best.after(found), cut)
    return enough


def _look_up_indices(best: Hits, candidates: Hits) -> None:
    """Turn places among the candidates into places in the row."""
    places = best.indices
    assert places is not None
    assert candidates.indices is not None
    with loop(0, best.capacity) as number:
        places[number] = candidates.indices[places[number].to(INDEX)]
