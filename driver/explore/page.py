"""Putting the page together. It is one file, and asks the network for nothing."""

import base64
import gzip
import json
from collections.abc import Callable, Sequence
from importlib.resources import files
from string import Template
from typing import Any

from tilehist.compiler import pipeline
from tilehist.compiler.function import Function
from tilehist.dialects.analysis.verification import entry_points
from tilehist.explore.charts import chart_of
from tilehist.explore.definitions import definitions_of
from tilehist.explore.lowerings import Lowering, Run, follow, interpreted
from tilehist.explore.results import explain_results
from tilehist.explore.sources import Source
from tilehist.explore.webpage import Page
from tilehist.runtime.locks import compiling
from tilehist.targets import TARGETS, find_target
from tilehist.targets.base import Options, Target

_SCRIPTS = ("text.js", "pane.js", "charts.js", "address.js", "main.js")


def reference_for(source: Source, name: str, options: Options) -> Function:
    """The function as the source has it, interpreted."""
    return interpreted(source.module, name, pipeline.choose_target(source.module), options)


def explore(
    source: Source,
    options: Options,
    *,
    targets: Sequence[str] = (),
    first: str = "",
    call: tuple[str, Sequence[Any]] | None = None,
    before_target: Callable[[str], None] = lambda name: None,
) -> Page:
    """The page opens on the target `first`. A `call` is a function's name and its inputs."""
    run, results = None, []
    if call is not None:
        reference = reference_for(source, call[0], options)
        run = Run(*call, reference.run(call[1]))
        definition = entry_points(source.module)[run.name]
        results = explain_results(definition, reference.signature, run.inputs, list(run.results))
    lowerings: list[Lowering] = []
    for target in _targets(source, targets):
        before_target(target.name)
        with compiling:
            lowerings.append(follow(source, target, target.concerning(options), run))
    listings = [step.listing for lowering in lowerings for step in lowering.steps if step.listing]
    content = {
        "source": source.listing,
        "lowerings": lowerings,
        "first": first,
        "definitions": definitions_of(
            op for each in (source.listing, *listings) for ops in each.ops for op in ops.split()
        ),
        "results": list(map(chart_of, results)),
    }
    packed = gzip.compress(json.dumps(content, default=vars).encode(), mtime=0)
    page = Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        content=base64.b64encode(packed).decode(),  # So no text of the user's is ever markup.
    )
    return Page(page)


def _targets(source: Source, names: Sequence[str]) -> list[Target]:
    own = pipeline.own_target(source.module)
    if own is None:
        return list(map(find_target, dict.fromkeys(names or TARGETS)))
    return [pipeline.choose_target(source.module, name) for name in names or [own]][:1]


def _asset(name: str) -> str:
    return files("tilehist.explore").joinpath("assets", name).read_text("utf-8")
