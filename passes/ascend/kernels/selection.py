"""`hist.pick` and `hist.collect`, and the k-th value and top-k, which put a search before them."""

from collections.abc import Callable

from xdsl.ir import SSAValue

from tilehist.dialects import hist
from tilehist.dialects.ascend.base import Pipe
from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.ascend.device.core import Core
from tilehist.passes.ascend.device.pipes import get_number, hand_over
from tilehist.passes.ascend.device.rows import LAST_PASS, Row, Rows
from tilehist.passes.ascend.device.teams import Solo, team_for
from tilehist.passes.ascend.kernels.cuts import Cut
from tilehist.passes.ascend.kernels.position_lists import LARGEST_PIECE, Pair, Positions, Writer
from tilehist.passes.ascend.kernels.radix_select import RadixSelect
from tilehist.passes.builder import (
    Value,
    Var,
)
from tilehist.passes.kernels.keys import shares_its_key
from tilehist.passes.kernels.rank_lists import list_for
from tilehist.runtime.elements import Element, Kind

_SLOT_BYTES = 64 << 10
"""Two slots and a list of positions of at most as many bytes leave 56 KiB for the results."""
_YES, _NO = b.Constant(1, b.I1), b.Constant(0, b.I1)

PairOfRow = Callable[[Value], Pair]


class _Chooser:
    """The rows of a source, and the passes that take elements out of them."""

    def __init__(self, core: Core, team: Solo, src: SSAValue, lengths: SSAValue | None) -> None:
        self._element: Element = core.operands[src].element
        piece = min(_SLOT_BYTES // self._element.size, LARGEST_PIECE)
        self.rows = Rows(core, team, src, lengths, piece)
        self.positions = Positions(core, self.rows.piece)

    def pick(self, row: Row, key: Value, nth: Value) -> Value:
        """The column of the `nth` element with this key, counting from 1; or -1."""
        column, ties = Var(-1, "column"), Var(nth, "ties")
        from_key, above_key = (Cut.beyond(self._element, key, True, both) for both in (_YES, _NO))
        note = "Find the column of the wanted one among the elements that have the key."
        with b.noted(note), row.pieces(LAST_PASS, only_while=lambda: ties != 0) as piece:
            listed = self.positions.find(piece, from_key)
            listed = self.positions.thin(piece, listed, above_key, ties, keep_sure=False)
            with b.when(ties == 0):
                column.set(piece.start + get_number(self.positions.list, listed - 1))
                hand_over(Pipe.S, Pipe.V)
        return column.get()

    def collect(
        self,
        row: Row,
        key: Value,
        largest: bool,
        ties: tuple[Value, Value],
        output: tuple[Writer, Pair],
        columns: tuple[Value, Value],
    ) -> Value:
        """
        Write the elements beyond `key`, and some equal to it, to a range of the output's columns.
        `ties` is how many equal ones, and whether there may be more. Returns the first free column.
        """
        (writer, target), (first, limit) = output, columns
        ties_left, column = Var(ties[0], "ties"), Var(first, "column")
        note = "List each piece's elements that pass the threshold, and write them out."
        with b.noted(note), row.pieces(LAST_PASS, only_while=lambda: column < limit) as piece:
            takes_ties = (ties_left != 0).named("takes_ties")
            cut = Cut.beyond(self._element, key, largest, takes_ties)
            listed = Var(self.positions.find(piece, cut), "listed")
            with b.noted("Keep only the first ties."), b.when(takes_ties & ties[1]):
                sure = Cut.beyond(self._element, key, largest, _NO)
                listed.set(self.positions.thin(piece, listed, sure, ties_left, keep_sure=True))
            count = b.minimum(listed, limit - column).named("chosen")
            writer.write(target, column.get(), self.positions.list, (0, count), piece)
            column += count
        return column.get()


def pick(op: hist.PickOp, core: Core) -> None:
    operands = core.operands
    chooser = _Chooser(core, Solo(core, operands[op.src]), op.src, op.lengths)
    with chooser.rows.each() as row:
        key = operands.per_row(op.key, row.number).to(signless(op.element))
        nth = operands.per_row(op.nth, row.number).to(b.INDEX)
        column, bits = chooser.pick(row, key, nth), Var(b.Constant(0, key.type), "bits")
        with b.when(column >= 0):
            bits.set(row.elements[column])
        operands[op.values].row(row.number)[0] = bits


def kth_values(op: hist.KthValueOp | hist.KthValuesOp, core: Core) -> None:
    """One search for each rank. The element is looked for only if its bits or column need that."""
    operands, largest = core.operands, op.largest is not None
    team = team_for(core, operands[op.src])
    chooser = _Chooser(core, team, op.src, op.lengths)
    select = RadixSelect(core, team, chooser.positions, op, largest=largest, stops_early=False)
    with chooser.rows.each() as row, b.loop(0, operands[op.values].valid_cols, name="nth") as place:
        if isinstance(op, hist.KthValueOp):
            k, indices = operands.number(op.k), None
        else:
            k = list_for(operands, op.ranks, row.number)[place].to(b.INDEX)
            indices = results_of(op, core)(row.number).indices
        k, values = b.minimum(k, row.length).named("k"), operands[op.values].row(row.number)
        if indices is None and op.element.kind is not Kind.FLOAT:
            bits = select.bits(row, k)
            with b.when(team.leads):
                values[place] = bits
            return
        found = select.threshold(row, k)
        with b.when((k > 0) & (shares_its_key(found.key, op.element) | int(indices is not None))):
            with b.when(found.has_last_tie):
                column = chooser.pick(row, found.key, found.ties)
                values[place] = row.elements[column]
                if indices is not None:
                    indices[place] = column.to(indices.element)
        with b.otherwise(), b.when(team.leads):
            values[place] = found.bits
            if indices is not None:
                indices[place] = -1


def collect(op: hist.CollectOp, core: Core) -> None:
    operands, k = core.operands, core.operands.number(op.k)
    chooser = _Chooser(core, Solo(core, operands[op.src]), op.src, op.lengths)
    writer = Writer(core, op.element, operands[op.indices].element, k, pads=True)
    with chooser.rows.each() as row:
        key = operands.per_row(op.key, row.number).to(signless(op.element))
        ties = operands.per_row(op.ties, row.number).to(b.INDEX), _YES
        target, largest = results_of(op, core)(row.number), op.largest is not None
        end = chooser.collect(row, key, largest, ties, (writer, target), (b.index(0), k))
        writer.pad(target, end, k)


def unsorted_topk(op: hist.TopKOp, core: Core, targets: PairOfRow, *, pads: bool) -> None:
    team, k = team_for(core, core.operands[op.src]), core.operands.number(op.k)
    chooser, largest = _Chooser(core, team, op.src, op.lengths), op.smallest is None
    select = RadixSelect(core, team, chooser.positions, op, largest=largest, stops_early=True)
    writer = Writer(core, op.element, core.operands[op.indices].element, k, pads=pads)
    with chooser.rows.each() as row:
        wanted, target = b.minimum(k, row.length).named("wanted"), targets(row.number)
        found = select.threshold(row, wanted)
        ties, columns = (
            (found.ties, found.leaves_ties),
            (found.first, (found.first + found.count).named("end")),
        )
        chooser.collect(row, found.key, largest, ties, (writer, target), columns)
        if pads:
            with b.when(team.leads):
                writer.pad(target, wanted, k)


def results_of(
    op: hist.TopKOp | hist.KthValuesOp | hist.CollectOp | hist.ScatterOp, core: Core
) -> PairOfRow:
    operands = core.operands

    def pair(row: Value) -> Pair:
        tiles = (op.values, op.indices)
        return Pair.of(*(operands[t].row(row) if operands.is_read(t) else None for t in tiles))

    return pair
