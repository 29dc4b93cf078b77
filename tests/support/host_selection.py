"""Running the host's selection and sorting kernels at the vector width of any family of CPU."""

from dataclasses import replace
from functools import cache
from unittest import mock

import numpy as np
from xdsl.context import Context

from tilehist import source
from tilehist.passes.host.convert_hist_to_host import ConvertHistToHostPass
from tilehist.passes.host.histogram import stage
from tilehist.passes.host.select import radix_select
from tilehist.passes.host.simd.isa import Isa
from tilehist.program import Function
from tilehist.runtime.cpus import this_cpu
from tilehist.targets import find_target
from tilehist.targets.base import Options

from support.cases import crowded, special_floats, uniform
from support.engines import run_on_junk
from support.reference import as_numbers, assert_same_bits
from support.sampler import fooling

KTH, TOP, SORTED_TOP, ARGSORT = (
    ("kth_value", False),
    ("topk", False),
    ("topk", True),
    ("argsort", False),
)


def _count_portably(run, *arguments):
    stage.count_by_compressing(replace(run, isa=Isa.GENERIC), *arguments)


@cache
def kernels(text, isa, interpret=False, kernel=None):
    """
    The text's function, lowered for a family.

    Of `avx512` and `avx2`, only radix select's histogram needs the family's own instructions. With
    that one replaced, the rest runs natively on any machine.
    """
    module, count = source.parse(text), stage.count_by_compressing
    if not interpret and not Isa(isa).features <= this_cpu().features:
        count = _count_portably
    with mock.patch.object(radix_select, "count_by_compressing", count):
        ConvertHistToHostPass(isa, kernel).apply(Context(), module)
    return Function(module, "kernel", find_target("host"), Options(interpret=interpret))


def check(selection, ops, isa, interpret=False, kernel=None):
    for op, sorted in ops:
        function = kernels(selection.text(op, sorted), isa, interpret, kernel)
        found = run_on_junk(function, selection.inputs(op))
        for result, expected in zip(found, selection.expected(op, sorted), strict=True):
            assert_same_bits(result, expected)


def awkward_rows(rng, length, dtype):
    """A row for each way in which some kernel could go wrong."""
    spread = uniform(rng, (1, length), dtype)[0]
    ordered = spread[np.argsort(as_numbers(spread), kind="stable")]
    few = spread[: rng.integers(2, 30)]
    if dtype.kind not in "iu":
        few = np.concatenate([special_floats(dtype), few[:3]])
    nearly_ordered = ordered.copy()
    nearly_ordered[rng.integers(length, size=3)] = rng.choice(spread, 3)
    # Neighbouring bit patterns, which the leading bits of a key cannot tell apart.
    bits = np.dtype(f"u{dtype.itemsize}")
    close = (spread[:1].view(bits) ^ rng.integers(200, size=length).astype(bits)).view(dtype)
    close_but_some = np.where(rng.random(length) < 0.02, spread, close)
    rows = [spread, crowded(rng, (1, length), dtype, 0.2)[0], rng.choice(few, length)]
    rows += [rng.choice(spread[:2], length), ordered, ordered[::-1], np.full(length, spread[0])]
    rows += [nearly_ordered, np.roll(ordered, length // 3), close, close_but_some]
    rows += [np.where(rng.random(length) < 0.01, rng.choice(few, length), spread)]
    if length >= 1536:
        ranks = np.arange(length)[None]
        rows += [ordered[fooling(ranks, rng, largest)[0]] for largest in (False, True)]
    return np.array(rows, dtype)
