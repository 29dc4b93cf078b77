"""The xDSL plug-in: it gives stock `xdsl-opt` our dialects, passes and outputs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from xdsl.universe import Universe

from tilehist.targets import SHARED_DIALECTS, SHARED_PASSES, TARGETS, load


def _on_demand(*tables: Mapping[str, str]) -> dict[str, Callable[[], Any]]:
    return {name: partial(load, path) for table in tables for name, path in table.items()}


UNIVERSE = Universe(
    all_dialects=_on_demand(SHARED_DIALECTS, *(row.dialects for row in TARGETS.values())),
    all_passes=_on_demand(SHARED_PASSES, *(row.passes for row in TARGETS.values())),
    all_targets=_on_demand({"tilehist": "cli.opt:EmitTarget"}),
)
