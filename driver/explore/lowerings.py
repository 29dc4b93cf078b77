"""A program taken through one target, with a listing for each step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tilehist.backends.interpreter.machine import Monitor
from tilehist.backends.listing import origin_of
from tilehist.compiler import pipeline
from tilehist.compiler.function import Function
from tilehist.dialects.analysis.buffer_function import holds_tiles
from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.tile_function import is_tile_function
from tilehist.explore.listings import Listing, ir_listing, output_listing
from tilehist.explore.sources import Source
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error
from tilehist.targets.base import Options, Target

MOST_STEPS = 3_000_000
"""Counting stops after this many ops in one listing, which take a few seconds."""


@dataclass(frozen=True)
class Run:
    """One call of one function, and the results that every step must give."""

    name: str
    inputs: Sequence[Any]
    results: Sequence[Array]


@dataclass
class Step:
    title: str
    listing: Listing | None
    """None where the pass has changed nothing."""


@dataclass
class Lowering:
    target: str
    summary: str
    conversion: str
    """The pass that leaves tile level, at which the page opens."""
    instruction: str
    """The op that is the chip's histogram instruction, if it has one."""
    steps: list[Step] = field(default_factory=list[Step])
    error: str = ""
    """Why the target stopped before its final output."""


def interpreted(
    module: ModuleOp, name: str, target: Target, options: Options, monitor: Monitor | None = None
) -> Function:
    """A function at the module's own level. The target matters only once no tile op is left."""
    options = Options(interpret=True, cpu=options.cpu)
    return Function(module, name, None if holds_tiles(module) else target, options, monitor)


def follow(source: Source, target: Target, options: Options, run: Run | None) -> Lowering:
    conversion = target.lowering(options).name
    lowering = Lowering(target.name, target.summary, conversion, target.histogram_op)
    module = source.module.clone()
    last, numbered = ir_listing("input", module)
    lowering.steps.append(Step("input", last))

    def count() -> None:
        # In a function of tiles, each op runs once.
        if run is not None and not is_tile_function(functions_of(numbered)[run.name]):
            _count_runs(last, numbered, target, options, run)

    def record(title: str, module: ModuleOp) -> None:
        nonlocal last, numbered
        if _are_same(module, numbered):
            lowering.steps.append(Step(title, None))
        else:
            last, numbered = ir_listing(title, module)
            lowering.steps.append(Step(title, last))
            count()

    count()
    try:
        pipeline.lower(module, target, options, record)
        pipeline.prepare(module, target, target.listed_output, record)
        lines = target.listing(numbered, pipeline.with_own_cpu(module, options))
        final = output_listing(target.listed_output, lines, last)
        lowering.steps.append(Step(final.title, final))
    except Error as error:
        lowering.error = error.message
        if (place := error.location) is not None and 0 < place.line <= len(source.listing.lines):
            numbers = source.listing.numbers or range(1, place.line + 1)
            lowering.error = f"Line {numbers[place.line - 1]}: {error.message}"
    return lowering


def _are_same(a: ModuleOp, b: ModuleOp) -> bool:
    # xDSL's comparison leaves out the types of results, which allocating registers changes.
    pairs = zip(a.walk(), b.walk(), strict=True)
    return a.is_structurally_equivalent(b) and all(
        x.result_types == y.result_types for x, y in pairs
    )


def _count_runs(
    listing: Listing, numbered: ModuleOp, target: Target, options: Options, run: Run
) -> None:
    runs = Counter[Operation]()
    monitor = Monitor(step_limit=MOST_STEPS, runs=runs)
    try:
        results = interpreted(numbered, run.name, target, options, monitor).run(run.inputs)
    except Error as error:
        listing.note = f"Not counted: {error.message}."
        return
    listing.runs = [0] * len(listing.lines)
    for op, times in runs.items():
        if (row := origin_of(op) - 1) >= 0:  # Later passes may have made several ops of one.
            listing.runs[row] = max(listing.runs[row], times)
    same = all(a.tobytes() == b.tobytes() for a, b in zip(results, run.results, strict=True))
    verdict = "the same results as the source" if same else "results that DIFFER from the source's"
    listing.note = f"{monitor.profile.total():,} ops interpreted, with {verdict}."
