"""The xDSL plug-in: it gives stock `xdsl-opt` our dialects, passes and outputs."""

from xdsl.universe import Universe

from tilehist.targets import DIALECTS, PASSES, on_demand

UNIVERSE = Universe(
    all_dialects=on_demand(DIALECTS),
    all_passes=on_demand(PASSES),
    all_targets=on_demand({"tilehist": "cli.opt:EmitTarget"}),
)
