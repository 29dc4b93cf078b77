from tilehist.passes.convert_hist_to_host import ConvertHistToHostPass
from tilehist.passes.lowering import TileLowering
from tilehist.targets.base import Options
from tilehist.targets.compiled import CompiledTarget


class HostTarget(CompiledTarget):
    name = "host"
    summary = "plain loops in stock MLIR dialects"
    expands_select = True

    def lowering(self, options: Options) -> TileLowering:
        return ConvertHistToHostPass()
