"""Both allocators, on `linx` IR with more pressure than our own lowering makes."""

import random
from itertools import count

import numpy as np
import pytest

import tilehist

ROW = np.array([[3, 1, 4, 1, 5, 9, 2, 6]], np.uint8)
SHAPE = "valid [1, 8] cols 8 of ui8"
REG = "!linx.reg"


class Kernel:
    """Writes IR in which each tile is a known multiple of ROW, and each register a known number."""

    def __init__(self, tile_bytes=8):
        self.lines, self.names, self.tile = [], count(), f"!linx.tile<{tile_bytes}>"

    def op(self, text):
        self.lines.append(f"{(name := f'%v{next(self.names)}')} = linx.{text}")
        return name

    def load(self):
        return self.op(f"tload %in {SHAPE} : ({REG}) -> {self.tile}")

    def add(self, lhs, rhs):
        return self.op(f"tadd {lhs}, {rhs} {SHAPE} : ({self.tile}, {self.tile}) -> {self.tile}")

    def number(self, value):
        return self.op(f"addi {value} : () -> {REG}")

    def plus(self, lhs, rhs):
        return self.op(f"add {lhs}, {rhs} : ({REG}, {REG}) -> {REG}")

    def loop(self, times, initial, body, kind=None):
        kind, times = kind or self.tile, self.number(times)
        types = ", ".join([kind] * len(initial))
        arguments, results = ([f"%v{next(self.names)}" for _ in initial] for _ in range(2))
        self.lines += [
            f"{', '.join(results)} = linx.loop {times}, {', '.join(initial)}",
            f": ({REG}, {types}) -> ({types}) {{",
            f"^body({', '.join(f'{name}: {kind}' for name in arguments)}):",
        ]
        yielded = body(*arguments)
        self.lines += [f"linx.yield {', '.join(yielded)} : {types}", "}"]
        return results

    def run(self, tile, interpret=False, row="%out", rows=1):
        """Stores `tile` at `row`, after filling every row with zeros."""
        stores = [f"linx.tstore {tile}, {row} {SHAPE} : {self.tile}, {REG}"]
        if rows > 1:
            shape = f"valid [{rows}, 8] cols 8 of ui8"
            stores[:0] = [
                f"%none = linx.addi 0 : () -> {REG}",
                f"%all = linx.texpands %none {shape} : ({REG}) -> !linx.tile<4096>",
                f"linx.tstore %all, %out {shape} : !linx.tile<4096>, {REG}",
            ]
        signature = f'{{arguments = ["x: ui8[1, 8]"], results = ["y: ui8[{rows}, 8]"]}}'
        lines = [
            "func.func @f(%x: memref<?xi8>, %y: memref<?xi8>)",
            f"attributes {{tilehist.signature = {signature}}} {{",
            f"%in = linx.address %x : (memref<?xi8>) -> {REG}",
            f"%out = linx.address %y : (memref<?xi8>) -> {REG}",
            *self.lines,
            *stores,
            "func.return\n}",
        ]
        return tilehist.compile("\n".join(lines), interpret=interpret)(ROW)


def sum_of_live_tiles(kernel, tiles):
    total, *rest = [kernel.load() for _ in range(tiles)]
    for tile in rest:
        total = kernel.add(total, tile)
    return total


@pytest.mark.parametrize("tiles", [16, 17, 48])
def test_tiles_overflow_into_other_hands(tiles):
    kernel = Kernel()
    assert (kernel.run(sum_of_live_tiles(kernel, tiles)) == ROW * tiles).all()


@pytest.mark.parametrize(
    ("tile_bytes", "tiles", "message"),
    [(8, 65, "no hand is left"), (8, 70, "more than 64 tiles"), (100_000, 4, "need 640KB")],
)
def test_limits(tile_bytes, tiles, message):
    kernel = Kernel(tile_bytes)
    with pytest.raises(tilehist.Error, match=rf"<string>:\d+:1: .*{message}"):
        kernel.run(sum_of_live_tiles(kernel, tiles))


def test_a_tile_is_not_pushed_out_while_it_waits():
    kernel = Kernel()
    waiting, total = kernel.load(), kernel.load()
    for _ in range(40):
        total = kernel.add(total, kernel.load())
    assert (kernel.run(kernel.add(total, waiting)) == ROW * 42).all()


def test_tiles_left_behind_by_a_loop_count_as_live():
    kernel = Kernel(65_536)
    (total,) = kernel.loop(20, [kernel.load()], lambda t: [kernel.load() and kernel.add(t, t)])
    with pytest.raises(tilehist.Error, match=r"the live tiles need .* here"):
        kernel.run(total)


@pytest.mark.parametrize("interpret", [False, True])
def test_tiles_live_across_nested_loops(interpret):
    kernel = Kernel()
    kept = kernel.load()

    def outer(a, b):
        (a,) = kernel.loop(3, [a], lambda t: [kernel.add(kernel.add(t, kept), kernel.load())])
        return [a, kernel.add(b, a)]

    a, b = kernel.loop(2, [kernel.load(), kernel.load()], outer)
    assert (kernel.run(kernel.add(a, b), interpret) == ROW * (13 + 21)).all()


def test_random_tile_loops_are_right_or_refused():
    allocated = 0
    for seed in range(80):
        kernel, rng = Kernel(), random.Random(seed)
        steps = random_steps(rng, depth=2)
        tiles = follow(steps, [kernel.load()], kernel.load, kernel.add, kernel.loop)
        multiples = follow(steps, [1], lambda: 1, int.__add__, repeat)
        try:
            found = kernel.run(tiles[-1])
        except tilehist.Error as error:
            assert error.message.startswith(("no hand is left", "a tile that a loop")), seed  # noqa: PT017
            continue
        allocated += 1
        assert (found == ROW * (multiples[-1] % 256)).all(), seed
    assert allocated > 25


def test_random_scalar_loops():
    """Loops that permute their registers, and read what they also carry."""
    for seed in range(60):
        kernel, rng = Kernel(), random.Random(seed)
        steps = random_steps(rng, depth=1)
        numbers = follow(steps, [8], lambda: 16, int.__add__, repeat)
        if numbers[-1] >= 4096:
            continue
        offset = follow(
            steps,
            [kernel.number(8)],
            lambda kernel=kernel: kernel.number(16),
            kernel.plus,
            lambda *loop, kernel=kernel: kernel.loop(*loop, kind=REG),
        )[-1]
        doubled = kernel.add(kernel.load(), kernel.load())
        found = kernel.run(doubled, seed % 2 == 0, kernel.plus("%out", offset), rows=512)
        assert np.flatnonzero(found[:, 0]).tolist() == [numbers[-1] // 8], seed


def random_steps(rng, depth):
    def picks(count):
        return [-1 - int(rng.expovariate(0.7)) for _ in range(count)]

    steps = []
    for _ in range(rng.randrange(1, 5)):
        if depth and rng.random() < 0.35:
            carried = rng.choice((1, 1, 2, 3))
            body = random_steps(rng, depth - 1)
            steps += [("new",)] * rng.randrange(carried + 1)
            steps.append(("loop", rng.randrange(1, 4), picks(carried), body, picks(carried)))
        else:
            steps.append(rng.choice((("new",), ("add", picks(2)), ("add", picks(2)))))
    return steps


def follow(steps, values, new, add, loop):
    """The values after some steps, which pick their operands from the end of the list."""

    def pick(values, positions):
        return [values[max(position, -len(values))] for position in positions]

    values = list(values)
    for kind, *details in steps:
        if kind == "loop":
            times, initial, body, yielded = details

            def run(*carried, outer=tuple(values), body=body, yielded=yielded):
                return pick(follow(body, [*outer, *carried], new, add, loop), yielded)

            values += loop(times, pick(values, initial), run)
        else:
            values.append(new() if kind == "new" else add(*pick(values, *details)))
    return values


def repeat(times, carried, body):
    for _ in range(times):
        carried = body(*carried)
    return carried
