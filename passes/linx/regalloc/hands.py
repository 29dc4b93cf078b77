"""Choosing a hand for each tile, so that a fixed `#n` finds it at every read."""

from collections import Counter, defaultdict

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.utils.disjoint_set import DisjointSet

from tilehist.dialects import linx
from tilehist.dialects.linx.isa import HAND_DEPTH, HANDS
from tilehist.passes.linx.regalloc.lifetimes import Lifetimes
from tilehist.runtime.errors import Error


def origin(tile: SSAValue) -> Operation:
    op = tile.owner if isinstance(tile.owner, Operation) else tile.owner.parent_op()
    assert op is not None
    return op


class Hands:
    """
    Every write to a hand pushes its tiles one place back. Hence three rules:

    - A tile must be read before 16 more are written to its hand.
    - A tile that outlives a loop or a branch keeps out of the hands that are written in there, or
      its number would change from run to run.
    - A carried tile is the newest of its hand both when the loop starts and when a run ends, and
      all its versions, a *family*, share that hand.
    """

    def __init__(self, function: FuncOp, lifetimes: Lifetimes) -> None:
        self._lifetimes = lifetimes
        self._tiles = list(lifetimes.start)
        self._families = DisjointSet(self._tiles)
        self._rivals: dict[SSAValue, set[SSAValue]] = defaultdict(set)
        """The families that may not share a hand with each family."""
        self._pushes: dict[SSAValue, Counter[SSAValue]] = defaultdict(Counter)
        """How far each family would push each tile that is live when it is written."""
        self._outlives_a_loop: set[SSAValue] = set()
        self._handed_on: set[SSAValue] = set()
        for loop in function.walk():
            if isinstance(loop, linx.CarryingOp):
                self._join_families(loop)
        self._find_overlaps()

    def choose(self) -> dict[SSAValue, str]:
        members: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        for tile in self._tiles:
            members[self._families.find(tile)].append(tile)
        chosen: dict[SSAValue, str] = {}
        pushed: dict[str, Counter[SSAValue]] = {hand: Counter() for hand in HANDS}

        def fits(family: SSAValue, hand: str) -> bool:
            if any(chosen.get(rival) == hand for rival in self._rivals[family]):
                return False
            pushes = self._pushes[family]
            neighbours = [tile for tile in pushes if chosen.get(tile) == hand]
            return all(
                pushed[hand][tile] + pushes[tile] < HAND_DEPTH
                for tile in (*neighbours, *members[family])
            )

        for family, tiles in members.items():
            hand = next((hand for hand in self._wishes(tiles[0]) if fits(family, hand)), None)
            if hand is None:
                raise Error(
                    f"no hand is left for this tile: each of the {len(HANDS)} holds {HAND_DEPTH}, "
                    "and a tile that a loop carries or keeps needs one to itself there",
                    origin(tiles[0]),
                )
            chosen.update(dict.fromkeys(tiles, hand))
            pushed[hand].update(self._pushes[family])
        return chosen

    def _wishes(self, tile: SSAValue) -> str:
        """Data in T, what stays put in U, and results in M keep listings easy to follow."""
        users = (use.operation for use in tile.uses)
        is_idx = any(isinstance(op, linx.HistogramOp) and op.tiles[1] is tile for op in users)
        if is_idx or tile in self._outlives_a_loop:
            return "unmt"
        return "tnmu" if isinstance(tile.owner, linx.LoadOp) else "mntu"

    def _join_families(self, loop: linx.CarryingOp) -> None:
        for initial, *later in loop.carried:
            if isinstance(initial.type, linx.TileType):
                self._handed_on.update((initial, later[1]))
                for version in later:
                    self._families.union(initial, version)

    def _find_overlaps(self) -> None:
        start, end, time = self._lifetimes.start, self._lifetimes.end, self._lifetimes.time
        live: list[SSAValue] = []
        for tile in self._tiles:
            live = [older for older in live if end[older] > start[tile]]
            if len(live) > len(HANDS) * HAND_DEPTH:
                message = f"more than {len(HANDS) * HAND_DEPTH} tiles are live at once"
                raise Error(message, origin(tile))
            family, op = self._families.find(tile), origin(tile)
            around = op if op.regions else op.parent_op()
            for older in live:
                outlives = around is not None and start[older] < time.get(around, 0)
                if outlives:
                    self._outlives_a_loop.add(older)
                if outlives or older in self._handed_on:
                    self._rivals[family].add(self._families.find(older))
                    self._rivals[self._families.find(older)].add(family)
                elif not isinstance(op, linx.CarryingOp):
                    self._pushes[family][older] += 1
            if family in self._rivals[family]:
                raise Error("a tile that a loop carries on must not be read again afterwards", op)
            live.append(tile)
