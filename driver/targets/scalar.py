from tilehist.passes.lowering import TileLowering
from tilehist.passes.scalar.convert_hist_to_scf import ConvertHistToScfPass
from tilehist.targets.base import Options
from tilehist.targets.compiled import CompiledTarget


class ScalarTarget(CompiledTarget):
    name = "scalar"
    summary = "plain loops in stock MLIR dialects"

    def lowering(self, options: Options) -> TileLowering:
        return ConvertHistToScfPass()
