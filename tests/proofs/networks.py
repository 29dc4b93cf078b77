"""
Sorting networks, by the zero-one principle: one that sorts all zeros and ones sorts everything.

Each wire carries a Boolean function of the inputs, as a reduced decision diagram, in which equal
functions are one node. Place k of a sorted list is 1 just if enough of the inputs are. A wire takes
only minima and maxima, so IR that does anything else to its numbers is not taken for a network.
"""

from functools import partial
from itertools import product

from xdsl.dialects.builtin import MemRefType

from tilehist import source
from tilehist.dialects.common.types import integer
from tilehist.passes import builder as b
from tilehist.passes.host.simd import network
from tilehist.passes.host.simd.isa import Isa

from proofs.programs import module_of
from proofs.solving import PROVED, Claim, refuted
from proofs.symbolic import Lanes, Run, number_of

_MOST_WIRES = 128
"""Such a network takes about a second, and the time grows much faster than the wires."""
_LEAF = 1 << 30
"""Stands for the variable of nodes 0 and 1, which are false and true."""


class _Diagrams:
    def __init__(self, order):
        self.order = order
        """`ui` or `si`: how the numbers compare."""
        self.nodes, self._numbers, self._joins = [(_LEAF, 0, 0), (_LEAF, 1, 1)], {}, {}

    def node(self, variable, if_zero, if_one):
        if if_zero == if_one:
            return if_zero
        if (node := (variable, if_zero, if_one)) not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[node]

    def branches(self, x, y):
        """The first variable that either tests, and what both become when it is 0 and 1."""
        (first, x0, x1), (second, y0, y1) = self.nodes[x], self.nodes[y]
        if first == second:
            return first, (x0, y0), (x1, y1)
        return (first, (x0, y), (x1, y)) if first < second else (second, (x, y0), (x, y1))

    def exchange(self, x, y):
        """The minimum and the maximum."""
        x, y = (x, y) if x < y else (y, x)
        if x < 2 or x == y:
            return (y, x) if x == 1 else (x, y)
        if (x, y) not in self._joins:
            variable, zero, one = self.branches(x, y)
            (low0, high0), (low1, high1) = self.exchange(*zero), self.exchange(*one)
            self._joins[x, y] = self.node(variable, low0, low1), self.node(variable, high0, high1)
        return self._joins[x, y]

    def in_order(self, variables):
        """By counting: `at_least[n]` holds if n of the variables are 1."""
        at_least = [1] + [0] * len(variables)
        for variable in sorted(variables, reverse=True):
            pairs = zip(at_least[1:], at_least, strict=False)
            at_least = [1, *(self.node(variable, *pair) for pair in pairs)]
        return at_least[:0:-1]

    def ones_that_tell_apart(self, x, y):
        while max(x, y) > 1:
            variable, zero, one = self.branches(x, y)
            if zero[0] == zero[1]:
                yield variable
            x, y = one if zero[0] == zero[1] else zero


class _Wire:
    def __init__(self, diagrams, node):
        self.diagrams, self.node = diagrams, node

    def through(self, op, other):
        diagrams, order = self.diagrams, self.diagrams.order
        assert op in (f"min{order}", f"max{order}"), f"{op} is no step of this network"
        both = diagrams.exchange(self.node, _node_of(other, order))
        return _Wire(diagrams, both[op.startswith("max")])


def _node_of(value, order):
    if isinstance(value, _Wire):
        return value.node
    largest = (1 << (value.size() - (order == "si"))) - 1
    assert number_of(value) == largest, f"padding of {value} is not the largest number"
    return 1


def _sorts(body, count, width, lists, wanted=None, bits=64):
    """`body` works on `count` vectors. Each list has the places whose numbers must be in order."""
    room, size = 2 * max(count, network.GROUP) * width + width, bits // 8
    module = module_of([MemRefType(integer(bits), [room])], lambda numbers: body(b.Buffer(numbers)))

    def variable(place):
        """Column after column, as they are merged, which keeps the diagrams small."""
        return place % width * count + place // width

    run, diagrams = Run(module), _Diagrams("si" if bits == 64 else "ui")
    numbers = run.allocate(size)
    inputs = Lanes(count * width, lambda at: _Wire(diagrams, diagrams.node(variable(at), 0, 1)))
    run.memory.write(numbers.address, size, inputs)
    run.call("f", [numbers])
    for places in lists:
        meant = diagrams.in_order(list(map(variable, places)))
        for place, node in list(zip(places, meant, strict=True))[:wanted]:
            found = _node_of(run.memory.read(numbers.address + size * place, size), diagrams.order)
            if found != node:
                ones = set(diagrams.ones_that_tell_apart(found, node))
                row = [int(at < count * width and variable(at) in ones) for at in range(room)]
                raise refuted("run", source.to_text(module), [row], f" at element {place}")
    return PROVED


def _columns(count, width=2):
    return [range(lane, count * width, width) for lane in range(width)]


def _in_registers(count):
    def body(numbers):
        vectors = network.in_order([numbers.load(2 * row, 2) for row in range(count)])
        for row, vector in enumerate(vectors):
            numbers.store(2 * row, vector)

    return _sorts(body, count, 2, _columns(count))


def _by_inserting(count, kept):
    def body(numbers):
        least = [b.Var(b.splat(network.padding_for(numbers), 2)) for _ in range(kept)]
        for row in range(count):
            network.insert(least, numbers.load(2 * row, 2))
        for row, vector in enumerate(least):
            numbers.store(2 * row, vector.get())

    return _sorts(body, count, 2, _columns(count), kept)


def _sort_columns(count):
    body = partial(network.sort_columns, Isa.GENERIC, count=b.index(count))
    return _sorts(body, count, 2, _columns(count))


def _sort_least(count, last):
    body = partial(network.sort_least, Isa.GENERIC, count=b.index(count), wanted=b.index(last))
    return _sorts(body, count, 2, _columns(count), last + 1)


def _sort_whole(isa, count, bits):
    def body(numbers):
        network.sort_whole(isa, numbers, b.index(count))

    width = 8 * isa.register_bytes // bits
    places = [place for column in _columns(count, width) for place in column]
    return _sorts(body, count, width, [places], bits=bits)


def claims():
    for count in range(2, 33):
        check = partial(_in_registers, count)
        yield Claim(f"network of {count} in registers", check, count in (9, 13))
    for count in (*range(1, 34), 47, 48, 49, 64, 65, 128):
        yield Claim(f"network for columns of {count}", partial(_sort_columns, count), count == 19)
    for count, last in ((9, 0), (17, 8), (24, 3), (31, 9), (40, 8), (40, 16), (48, 3), (100, 20)):
        check = partial(_sort_least, count, last)
        yield Claim(f"network for the least {last + 1} of {count}", check, count == 24)
    for count in (*range(1, 10), 32):
        yield Claim(
            f"network that keeps 4 of {count}", partial(_by_inserting, count, 4), count == 9
        )
    for isa, bits in product((Isa.GENERIC, Isa.AVX2, Isa.AVX512), (32, 64)):
        for count in (n for n in (8, 16, 32) if 8 * isa.register_bytes // bits * n <= _MOST_WIRES):
            name = f"network for {count} whole vectors of i{bits}, {isa.value}"
            yield Claim(
                name, partial(_sort_whole, isa, count, bits), (isa, count) == (Isa.GENERIC, 8)
            )
