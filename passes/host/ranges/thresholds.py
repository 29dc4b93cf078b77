"""A row of edges as the kernels keep it: rising keys, in scratch."""

from collections.abc import Iterator
from dataclasses import dataclass

from tilehist.dialects.common.types import signless
from tilehist.passes import builder as b
from tilehist.passes.builder import Buffer, Value, Var
from tilehist.passes.host.simd.isa import Isa
from tilehist.passes.kernels.keys import bits_of_key
from tilehist.passes.kernels.registers import Registers
from tilehist.passes.kernels.rulers import Ruler, wide_key
from tilehist.runtime.elements import Element, Kind

LANES = 16
"""So many elements take a step together. The last key is repeated as often, as padding."""


@dataclass(frozen=True, eq=False)
class Thresholds:
    """An element's slot is the number of these that it *passes*."""

    isa: Isa
    element: Element
    right: bool
    keys: Buffer
    count: Value

    def passed_by(self, keys: Value, own: Value) -> Value:
        return own <= keys if self.right else own < keys

    def vectors(self) -> Iterator[tuple[Value, Value]]:
        """A loop that gives the position and the keys of each vector."""
        with b.loop(0, self.count, LANES, name="edge") as edge:
            yield edge, self.keys.load(edge, LANES)

    def bits_of(self, keys: Value) -> Value:
        return bits_of_key(keys.to(signless(self.element)), self.element)

    def places(self, ruler: Ruler, keys: Value) -> tuple[Value, Value]:
        """For each: no place above the first fails it, and none below the second passes it."""
        if not self.right:
            above = b.minimum(keys, self.element.all_ones - 1) + 1
            return ruler.place(self.bits_of(keys)), ruler.place(self.bits_of(above))
        can_fail, passing = keys > self._least_key, ruler.place(self.bits_of(keys))
        return b.where(can_fail, ruler.place(self.bits_of(keys - 1)), passing - 1), passing

    def finite_span(self) -> tuple[Value, Value]:
        """The first key and the last, apart from infinities and NaNs if there are others."""
        first, last = Var(0, "first"), Var(b.maximum(self.count, 1) - 1, "last")
        if self.element.kind is Kind.FLOAT:
            infinity = self.element.sign_bit | self.element.infinity
            with b.repeat_while(lambda: (first < last) & (self.keys[first] == self._least_key)):
                first += 1
            with b.repeat_while(lambda: (first < last) & (self.keys[last] >= infinity)):
                last -= 1
        return self.keys[first], self.keys[last]

    @property
    def _least_key(self) -> int:
        is_float = self.element.kind is Kind.FLOAT
        return self.element.sign_bit - 1 - self.element.infinity if is_float else 0


@b.outlined
def load_thresholds(thresholds: Thresholds, edges: Buffer) -> None:
    """The first edge to reach a key is also the first whose running maximum does."""
    isa, keys, count = thresholds.isa, thresholds.keys, thresholds.count
    keys[0] = 0
    for step in Registers(isa.register_bytes).steps(count, 8 * keys.element_bytes):
        step.store(keys, wide_key(step.load(edges), thresholds.element))
    keys.store(count, b.splat(keys[b.maximum(count, 1) - 1], LANES))
    falls = Var(b.zeros(LANES, b.I1), "falls")
    for edge, own in thresholds.vectors():
        falls |= own > keys.load(edge + 1, LANES)
    with b.when(b.to_bits(falls) != 0), b.loop(1, count + LANES, name="edge") as edge:
        keys[edge] = b.maximum(keys[edge], keys[edge - 1])
