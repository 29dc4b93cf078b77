"""
The values of `hist.kth_values`, along rows and down columns, against NumPy's stable sort.

pytest tries a few programs. For many at random: `PYTHONPATH=tests python` and this file.
"""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from tilehist.runtime.cpus import find_cpu

from support import reference
from support.cases import DTYPES
from support.engines import prepare, run_on_junk
from support.host_selection import awkward_rows
from support.reference import assert_same_bits

CPUS = ["znver4", "x86-64-v4", "x86-64-v3", "x86-64"]

# Either side of where one kernel hands over to the next.
SHAPES = [(65, length) for length in (1, 3, 4, 5, 9, 13, 16, 17, 33, 128, 129, 256, 257)]
SHAPES += [(1, 40), (3, 2), (2, 300), (14, 1600), (14, 5200)]
LONG_SHAPES = [(130, 1100), (1100, 10), (14, 20_000), (14, 150_000)]


@dataclass(frozen=True)
class Program:
    element: str
    cpu: str
    count: int | str = "?"
    shares_ranks: bool = False
    on_columns: bool = False
    largest: bool = False
    has_lengths: bool = False
    length: int | str = "?"

    def text(self):
        rows = f"!hist.tile<?x{self.length}x{self.element}>"
        memory = f"!hist.tile<{self.length}x?x{self.element}>" if self.on_columns else rows
        ranks = f"!hist.tile<{1 if self.shares_ranks else '?'}x{self.count}xui64>"
        values, lengths = f"!hist.tile<?x{self.count}x{self.element}>", "!hist.tile<?x1xui64>"
        clauses = " largest" * self.largest + " lengths %lengths" * self.has_lengths
        return f"""
        func.func @f(%memory: {memory}, %ranks: {ranks}, %lengths: {lengths}) -> {values} {{
          %x = hist.{"transpose" if self.on_columns else "copy"} %memory : ({memory}) -> {rows}
          %values, %indices = hist.kth_values %x, %ranks{clauses}
              : ({rows}, {ranks}{f", {lengths}" * self.has_lengths})
              -> ({values}, !hist.tile<?x{self.count}xsi64>)
          func.return %values : {values}
        }}"""

    def check(self, shapes, seed=0, interpret=False):
        function = prepare(self.text(), "host", cpu=self.cpu, interpret=interpret)
        rng = np.random.default_rng(seed)
        for lines, length in shapes:
            kinds = awkward_rows(rng, length, np.dtype(DTYPES[self.element]))
            x = kinds[np.arange(lines) % len(kinds)]
            lengths = rng.integers(0, 2 * length, lines) if self.has_lengths else [length] * lines
            lengths = np.minimum(lengths, length)
            ordered = np.zeros((lines, length + 1), x.dtype)
            for out, line, own in zip(ordered, x, lengths, strict=True):
                out[1 : own + 1] = line[reference.stable_order(line[:own], self.largest)]
            memory = x.T.copy() if self.on_columns else x
            lists = list(self.rank_lists(rng, lines, length))
            for ranks in lists[1:2] if interpret else lists:
                (found,) = run_on_junk(function, [memory, ranks.view("u8"), lengths.astype("u8")])
                capped = np.minimum(ranks, lengths[:, None])
                assert_same_bits(found, np.take_along_axis(ordered, capped, 1))

    def rank_lists(self, rng, lines, length):
        """Any ranks; pairs of neighbours and the last, as quantiles have; and those near an end."""
        for count in (3, 0, 1, 2, 5, 13, 40) if self.count == "?" else [self.count] * 3:
            shape = (1 if self.shares_ranks else lines, count)
            yield rng.integers(0, length + 2, shape)
            pairs = rng.integers(0, length, shape).repeat(2, axis=1)[:, :count]
            pairs[:, 1::2] += rng.random(pairs[:, 1::2].shape) < 0.8
            pairs[:, count // 2 * 2 :] = length
            yield pairs
            yield pairs % 9
            yield np.maximum(length - pairs % 9, 0)[:, ::-1].copy()


@pytest.mark.parametrize(
    "program",
    [
        Program("f32", "znver4", on_columns=True),
        Program("f64", "x86-64-v3", 3, shares_ranks=True),
        Program("bf16", "x86-64", largest=True, has_lengths=True),
        Program("si8", "x86-64-v3", 2, shares_ranks=True, on_columns=True, largest=True),
    ],
)
def test_every_kernel(program):
    if find_cpu(program.cpu).runs_here:
        program.check(SHAPES + LONG_SHAPES)
    else:
        program.check(SHAPES[::4], interpret=True)


@pytest.mark.parametrize("length", [3, 25])
def test_a_static_length_has_a_network_of_its_own(length):
    Program("f16", "x86-64-v3", 2, True, length=length).check([(1, length), (200, length)])


@pytest.mark.parametrize("on_columns", [False, True])
def test_the_sanitizer_passes(on_columns):
    program = Program("f32", "znver4", 3, on_columns=on_columns, has_lengths=not on_columns)
    program.check([(17, 5), (3, 20), (65, 33), (2, 300), (1, 9000)], interpret=True)


def main():
    for seed in itertools.count():
        rng = np.random.default_rng(seed)
        names = (str(rng.choice(options)) for options in (list(DTYPES), CPUS))
        count = ["?", "?", 1, 2, 3, 4, 9][rng.integers(7)]
        program = Program(*names, count, *(rng.random(4) < [0.5, 0.5, 0.5, 0.2]).tolist())
        program.check(SHAPES + LONG_SHAPES, seed)
        print(seed, program, "agrees", flush=True)


if __name__ == "__main__":
    main()
